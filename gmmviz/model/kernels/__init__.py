"""The inner loops, compiled by numba. They check no bounds and take no NaN, so their callers must.

Compiling takes some seconds, once after installing. A small table does not wait for that: while another process
compiles, `textbook` does its E-step, and the loops over parameters run as plain Python.
"""

import importlib
from functools import cache
from types import SimpleNamespace
from typing import Any

# What a table of exact rows needs, to be fitted and drawn.
ESSENTIAL = ("factors", "families", "extrapolation", "raster", "complete")
# The largest table that is fitted without them.
SMALL_ROWS, SMALL_COLUMNS = 5000, 16


@cache
def load(name: str) -> Any:
    """A module of this package, with its machine code. numba is imported only now, since that takes a while."""
    module = _imported(name)
    _imported("jit").compile_pending()
    return module


def must_interpret(shape: tuple[int, ...], name: str = "complete") -> bool:
    """Whether a table is small, and the machine code of its kernel is still being compiled."""
    return shape[0] <= SMALL_ROWS and shape[1] <= SMALL_COLUMNS and not _compilation(name).is_done()


def load_or_interpret(name: str, columns: int, rows: int = 0) -> Any:
    """As `load`, for loops that are quick enough uncompiled if the table is small."""
    return _interpreted(name) if must_interpret((rows, columns)) else load(name)


def _imported(name: str) -> Any:
    return importlib.import_module(f"{__name__}.{name}")


@cache
def _compilation(name: str) -> Any:
    """`complete` is compiled last, so if it is in the cache the other essential loops are taken to be there too."""
    jit, names = _imported("jit"), ESSENTIAL if name in ESSENTIAL else (name,)
    _imported(name)
    for each in names if jit.any_pending() else ():
        _imported(each)
    return jit.Compilation(name, f"from {__name__} import load; list(map(load, {names}))")


@cache
def _interpreted(name: str) -> Any:
    return SimpleNamespace(**{key: getattr(each, "py_func", each) for key, each in vars(_imported(name)).items()})
