"""Drive a real window and watch its event loop."""

import os
import tempfile
import time

# The benchmark's windows must not touch the user's settings or recovery copies.
_HOME = tempfile.TemporaryDirectory()
os.environ["XDG_CONFIG_HOME"] = os.environ["XDG_DATA_HOME"] = _HOME.name

import numpy as np  # noqa: E402
from PySide6.QtCore import QEvent, QEventLoop, QPointF, Qt, QTimer  # noqa: E402
from PySide6.QtGui import QMouseEvent  # noqa: E402
from PySide6.QtWidgets import QApplication  # noqa: E402

import gmmviz  # noqa: E402
from gmmviz.gui.app import warm_up  # noqa: E402

LEFT, MIDDLE = Qt.MouseButton.LeftButton, Qt.MouseButton.MiddleButton


def watch(until, each_frame=None):
    """Run the event loop until `until(seconds so far)`; return the gaps between its turns, in milliseconds."""
    loop, times, began, framed = QEventLoop(), [], time.perf_counter(), [0.0]

    def beat():
        times.append(now := time.perf_counter())
        if each_frame is not None and now - framed[0] > 1 / 60:
            framed[0] = now
            each_frame(now - began)
        if until(now - began):
            loop.quit()

    timer = QTimer(interval=2, timerType=Qt.TimerType.PreciseTimer)
    timer.timeout.connect(beat)
    timer.start()
    loop.exec()
    timer.stop()
    return 1e3 * np.diff([began, *times])


def settle(window):
    calm = []

    def rested(_):
        calm[:] = [] if window.bench.busy else [*calm, True]
        return len(calm) > 3

    return watch(rested)


def open_window(X=None, k=None):
    window = gmmviz.show(X, k, block=False)
    warm_up()
    settle(window)
    return window


def trigger(window, *names):
    for name in names:
        window.commands.actions[name].trigger()


def mouse(view, kind, button, across, down):
    """An event at a place given as shares of the view's size."""
    place = QPointF(across * view.width(), down * view.height())
    kinds = {"press": QEvent.Type.MouseButtonPress, "move": QEvent.Type.MouseMove}
    changed = Qt.MouseButton.NoButton if kind == "move" else button
    held = Qt.MouseButton.NoButton if kind == "release" else button
    event_type, none = kinds.get(kind, QEvent.Type.MouseButtonRelease), Qt.KeyboardModifier.NoModifier
    QApplication.sendEvent(view.viewport(), QMouseEvent(event_type, place, place, changed, held, none))
