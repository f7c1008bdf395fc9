"""How the inner loops are compiled and cached. Importing numba takes a while, so import this on first use only."""

import hashlib
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numba
from numba import types
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

# These let sums be reordered and so vectorised. Callers pass finite numbers only.
_FAST_MATH = {"contract", "reassoc", "nsz", "nnan", "ninf"}
_OPTIONS: dict[str, Any] = {"nogil": True, "fastmath": _FAST_MATH, "error_model": "numpy"}
# For functions that only compiled code calls.
_INTERNAL: dict[str, Any] = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}

# numba notices changes only in a function's own file, but the machine code includes what it calls in other files.
# So the names of the cache files carry a digest of every source in this folder.
_DIGEST = hashlib.sha256(b"".join(map(Path.read_bytes, sorted(Path(__file__).parent.glob("*.py"))))).hexdigest()[:12]


# In seconds: between looks at another process's progress, and after which it is taken to have failed.
POLL, PATIENCE = 0.5, 90

# The loops that have been imported but were not in the cache, with their argument types, callees first.
_pending: dict[Any, tuple[Any, ...]] = {}
_compiling = threading.RLock()


class _Cache(FunctionCache):
    """numba's cache, except that a damaged file or a full disk costs only a compilation."""

    may_miss = True

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        # numba's own method first loads the whole compiler, which takes twice as long as importing numba.
        rtsys.initialize(target_context)
        try:
            found = self._load_overload(sig, target_context)
        except Exception:  # reading a damaged file can raise anything
            found = None
            try:
                self.flush()
            except OSError:
                self.disable()
        if found is None and not self.may_miss:
            raise LookupError
        return found

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(OSError):
            super().save_overload(sig, data)


def given(dimensions: int, kind: Any = types.float64) -> Any:
    """The type of a C-ordered array that a loop only reads."""
    return types.Array(kind, dimensions, "C", readonly=True)


def filled(dimensions: int, kind: Any = types.float64) -> Any:
    """The type of a C-ordered array that a loop writes."""
    return types.Array(kind, dimensions, "C")


def compiled(*arguments: Any) -> Callable[[Callable[..., Any]], Any]:
    """Compile for exactly these argument types, or for the caller's if none are given. Loops release the GIL.

    One with types is taken from the cache at once or, failing that, waits for `compile_pending`.
    """

    def decorate(function: Callable[..., Any]) -> Any:
        if not arguments or numba.config.DISABLE_JIT:  # type: ignore[attr-defined]
            return numba.njit(**_OPTIONS, **_INTERNAL)(function)
        function.__qualname__ += f"_{_DIGEST}"
        dispatcher = numba.njit(**_OPTIONS)(function)
        with suppress(RuntimeError, OSError):  # there may be nowhere to keep the machine code
            dispatcher._cache = _Cache(function)
        if not _from_cache(dispatcher, arguments):
            _pending[dispatcher] = arguments
        return dispatcher

    return decorate


def _from_cache(dispatcher: Any, arguments: tuple[Any, ...]) -> bool:
    if not isinstance(cache := dispatcher._cache, _Cache):
        return False
    cache.may_miss = False
    with suppress(LookupError):
        dispatcher.compile(arguments)
        dispatcher.disable_compile()
    cache.may_miss = True
    return bool(dispatcher.overloads)


def any_pending() -> bool:
    return bool(_pending)


def compile_pending() -> None:
    with _compiling:
        for dispatcher, arguments in list(_pending.items()):
            dispatcher.compile(arguments)
            dispatcher.disable_compile()
            del _pending[dispatcher]


class Compilation:
    """The loops that are pending now, compiled by another process that runs `program`.

    A thread would hold the GIL, and would end with a short command, whose next run would then be no quicker.
    """

    def __init__(self, name: str, program: str) -> None:
        self._awaited = list(_pending)
        self._begun = self._looked = time.monotonic()
        if not self._awaited:
            return
        try:
            # This file keeps commands that are run one after another from each starting a compiler.
            begun = Path(self._awaited[0]._cache.cache_path) / f"compiling_{name}_{_DIGEST}"
            if not begun.exists() or time.time() - begun.stat().st_mtime > PATIENCE:
                begun.touch()
                quiet, root = subprocess.DEVNULL, Path(__file__).parents[__name__.count(".")]
                child = subprocess.Popen(
                    [sys.executable, "-c", program], cwd=root, stdin=quiet, stdout=quiet, stderr=quiet
                )
                threading.Thread(target=child.wait, name="gmmviz-compiler", daemon=True).start()
        except (OSError, TypeError):  # there is no cache to share, or no process can be started
            compile_pending()

    def is_done(self) -> bool:
        if not self._awaited:
            return True
        if time.monotonic() > self._looked + POLL and _compiling.acquire(blocking=False):
            try:
                for dispatcher in self._awaited:
                    if dispatcher in _pending and _from_cache(dispatcher, _pending[dispatcher]):
                        del _pending[dispatcher]
            finally:
                _compiling.release()
            self._looked = time.monotonic()
            if self._looked > self._begun + PATIENCE:
                compile_pending()
        if not any(dispatcher in _pending for dispatcher in self._awaited):
            self._awaited = []
        return not self._awaited
