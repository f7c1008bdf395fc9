"""The cache of machine code, tried on a copy of `jit.py` beside two small kernels."""

import importlib
import shutil
import subprocess
import sys

import pytest

from gmmviz.model.kernels import jit

CALLEE = "from upgraded.jit import compiled\n@compiled()\ndef offset():\n    return {}\n"
CALLER = """
from numba import types
from upgraded.callee import offset
from upgraded.jit import compiled
@compiled(types.int64)
def shifted(x):
    return x + offset()
"""


@pytest.fixture
def package(tmp_path, monkeypatch):
    folder = tmp_path / "upgraded"
    folder.mkdir()
    shutil.copy(jit.__file__, folder)
    (folder / "callee.py").write_text(CALLEE.format(1))
    (folder / "caller.py").write_text(CALLER)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(jit.numba.config, "CACHE_DIR", "")
    return folder


def launch():
    """What the kernel gives in a fresh import, and whether it came from the cache."""
    try:
        shifted = importlib.import_module("upgraded.caller").shifted
        sys.modules["upgraded.jit"].compile_pending()
        return shifted(10), bool(shifted.stats.cache_hits)
    finally:
        for name in [name for name in sys.modules if name.partition(".")[0] == "upgraded"]:
            del sys.modules[name]


def test_a_change_in_another_file_is_compiled(package):
    assert [launch(), launch()] == [(11, False), (11, True)]
    (package / "callee.py").write_text(CALLEE.format(200))
    assert launch() == (210, False)


@pytest.mark.parametrize(("pattern", "kept"), [("*.nbi", 0), ("*.nbi", 40), ("*.nbc", 100)])
def test_a_damaged_cache_is_rebuilt(package, pattern, kept):
    launch()
    (file,) = package.rglob(pattern)
    file.write_bytes(file.read_bytes()[:kept])
    assert [launch(), launch()] == [(11, False), (11, True)]


def test_another_process_compiles_once_and_this_one_takes_its_work(package, monkeypatch):
    shifted, own = importlib.import_module("upgraded.caller").shifted, sys.modules["upgraded.jit"]
    started, popen = [], subprocess.Popen
    monkeypatch.setattr(
        subprocess, "Popen", lambda *given, **named: started.append(popen(*given, **named)) or started[-1]
    )
    monkeypatch.setattr(own, "POLL", 0)
    monkeypatch.setenv("NUMBA_CACHE_DIR", "")
    program = "import upgraded.caller, upgraded.jit; upgraded.jit.compile_pending()"
    compilation, _second = own.Compilation("caller", program), own.Compilation("caller", program)
    assert len(started) == 1 and not shifted.overloads
    started[0].wait()
    assert compilation.is_done() and shifted.stats.cache_hits
    assert launch() == (11, True)
