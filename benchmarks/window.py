"""The window against a scikit-learn and matplotlib loop, and its launch against an empty pyqtgraph plot.

With --large, the window at ten million points instead.
"""

import subprocess
import sys
import tempfile
import warnings
from itertools import islice
from pathlib import Path

import numpy as np
from driving import LEFT, MIDDLE, mouse, open_window, settle, trigger, watch
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.patches import Ellipse
from sklearn.mixture import GaussianMixture
from timing import overlapping, seconds

from gmmviz.workbench.document import Document

K, SECONDS = 8, 4.0
TARGETS = {100_000: 20, 1_000_000: 100}
EMPTY_PLOT = """
import os, PySide6, pyqtgraph as pg
app = pg.mkQApp(); plot = pg.PlotWidget(); plot.resize(1280, 820); plot.show(); app.processEvents(); plot.grab()
os._exit(0)
"""
LAUNCH = """
import os, gmmviz
window = gmmviz.show(block=False)
from PySide6.QtWidgets import QApplication
while window.canvas.frame is None:
    QApplication.processEvents()
window.grab()
os._exit(0)
"""


def peer_rate(X):
    """Iterations drawn a second by the usual loop. It reuses its scatter, which flatters it."""
    model = GaussianMixture(K, max_iter=1, warm_start=True, init_params="random_from_data", random_state=0)
    figure = Figure((9.4, 6), 100)
    canvas, ax = FigureCanvasAgg(figure), figure.add_subplot()
    dots, palette = ax.scatter(*X.T, s=2, linewidths=0), np.random.default_rng(0).random((K, 3))
    x, y = np.meshgrid(np.linspace(*ax.get_xlim(), 160), np.linspace(*ax.get_ylim(), 110))

    def frame():
        dots.set_facecolor((model.fit(X).predict_proba(X) @ palette).clip(0, 1))
        drawn = [ax.contour(x, y, -model.score_samples(np.column_stack((x.ravel(), y.ravel()))).reshape(x.shape), 10)]
        for mean, covariance in zip(model.means_, model.covariances_, strict=True):
            variances, axes = np.linalg.eigh(covariance)
            angle = np.degrees(np.arctan2(axes[1, 0], axes[0, 0]))
            drawn.append(ax.add_patch(Ellipse(mean, *4.9 * np.sqrt(variances), angle=angle, fill=False)))
        canvas.draw()
        for artist in drawn:
            artist.remove()

    with warnings.catch_warnings(action="ignore"):
        return 1 / seconds(frame, 2)


def keep_running(window):
    if window.bench.document.at_end:
        trigger(window, "new_start")
    if not window.bench.player.running:
        trigger(window, "run")


def our_rate(window):
    """Distinct iterations that were painted, a second."""
    painted, paint = set(), window.canvas.paintEvent

    def counting(event):
        paint(event)
        if window.canvas.frame is window.bench.picture.frame:
            painted.add(window.bench.picture.document.step)

    window.canvas.paintEvent = counting
    trigger(window, "speed_max")
    gaps = watch(lambda elapsed: elapsed > SECONDS, lambda _: keep_running(window))
    del window.canvas.paintEvent
    return len(painted) / SECONDS, gaps


def dragging(window, view, button):
    def move(elapsed):
        mouse(view, "move", button, 0.4 + 0.25 * np.sin(3 * elapsed), 0.5 + 0.2 * np.sin(2 * elapsed))

    mouse(view, "press", button, 0.4, 0.5)
    gaps = watch(lambda elapsed: elapsed > SECONDS, move)
    mouse(view, "release", button, 0.4, 0.5)
    return gaps


def stalls(window):
    """EM runs flat out beneath everything but the scrubbing."""
    yield "scrubbing", dragging(window, window.timeline, LEFT)
    keep_running(window)
    yield "panning", dragging(window, window.canvas, MIDDLE)
    keep_running(window)
    yield "zooming", watch(lambda t: t > SECONDS, lambda t: window.canvas.zoom_by(1.05 if t % 2 < 1 else 1 / 1.05))
    trigger(window, "fit_view", "spray")
    keep_running(window)
    yield "spraying", dragging(window, window.canvas, LEFT)


def main():
    empty, ours = (
        seconds(lambda code=code: subprocess.run([sys.executable, "-c", code], check=True, capture_output=True), 7)
        for code in (EMPTY_PLOT, LAUNCH)
    )
    print(f"Launch: {ours:.2f} s against {empty:.2f} s for an empty plot, ratio {ours / empty:.2f} (target 1.4)")
    for rows, target in TARGETS.items():
        X = overlapping(rows, 2, K)
        theirs, window = peer_rate(X), open_window(X, K)
        rate, gaps = our_rate(window)
        print(f"{rows:,} points: {rate:.1f} iterations drawn a second against {theirs:.2f}", end=", ")
        print(f"ratio {rate / theirs:.0f} (target {target})")
        report(window, (("running", gaps), *stalls(window)))


def large(rows=10_000_000):
    """From opening a file onwards. The targets are 3 iterations a second, and no stall over 50 ms."""
    window = open_window()
    with tempfile.TemporaryDirectory() as folder:
        np.save(path := Path(folder) / "large.npy", overlapping(rows, 2, K))
        window.begin(None, path, None, K)
        opening = settle(window)
    rate, gaps = our_rate(window)
    print(f"{rows:,} points: open in {opening.sum() / 1e3:.1f} s, {rate:.1f} iterations drawn a second (target 3)")
    report(window, (("opening", opening), ("running", gaps), *islice(stalls(window), 3)))


def report(window, gaps):
    for name, waits in gaps:
        print(f"  stall while {name:<10} 99th percentile {np.percentile(waits, 99):5.1f} ms, most {waits.max():5.1f}")
    window.bench.pause()
    settle(window)
    window.bench.edit("", lambda _: Document())  # so that closing has no table to copy
    window.projects.works.clear()
    window.close()


if __name__ == "__main__":
    large() if "--large" in sys.argv else main()
