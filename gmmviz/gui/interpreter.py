"""Two settings of Python that a window with worker threads needs, put back when the last window closes."""

import gc
import sys

from pyqtgraph.util.garbage_collector import GarbageCollector

# How long a thread in pure Python may keep the GUI thread waiting, each time that it wants the interpreter back.
SWITCH_SECONDS = 0.0005

# Holding the windows here also keeps one alive whose caller has dropped it.
_windows: list[object] = []
_before: list[tuple[GarbageCollector, bool, float]] = []


def hold(window: object) -> None:
    if not _windows:
        was_collecting = gc.isenabled()
        # A collection on a worker thread could destroy a Qt object there, which crashes; this one runs on a timer.
        _before.append((GarbageCollector(), was_collecting, sys.getswitchinterval()))
        sys.setswitchinterval(SWITCH_SECONDS)
    _windows.append(window)


def release(window: object) -> None:
    _windows.remove(window)
    if not _windows:
        collector, was_collecting, interval = _before.pop()
        collector.timer.stop()
        sys.setswitchinterval(interval)
        if was_collecting:
            gc.enable()
