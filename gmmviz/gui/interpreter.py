"""Two settings of Python that a window with worker threads needs, put back when the last window closes."""

import gc
import sys
from functools import cache

from pyqtgraph.util.garbage_collector import GarbageCollector

# How long a thread in pure Python may keep the GUI thread waiting, each time that it wants the interpreter back.
SWITCH_SECONDS = 0.0005

# Holding the windows here also keeps one alive whose caller has dropped it.
_windows: list[object] = []
_before: list[tuple[bool, float]] = []


@cache
def _collector() -> GarbageCollector:
    """Collects on the GUI thread's timer, since a Qt object destroyed on a worker thread crashes the process.

    It is never destroyed: a collection that began inside its timer's destructor would deadlock on a Qt mutex.
    """
    return GarbageCollector()


def hold(window: object) -> None:
    if not _windows:
        _before.append((gc.isenabled(), sys.getswitchinterval()))
        _collector().timer.start()
        gc.disable()
        sys.setswitchinterval(SWITCH_SECONDS)
    _windows.append(window)


def release(window: object) -> None:
    _windows.remove(window)
    if not _windows:
        was_collecting, interval = _before.pop()
        _collector().timer.stop()
        sys.setswitchinterval(interval)
        if was_collecting:
            gc.collect(0)  # or one would be overdue, and begin in the middle of whatever Qt does next
            gc.enable()
