"""Watch a student's own step function run beside EM."""

from typing import Any

from numpy.typing import ArrayLike

from gmmviz.gui.app import run_until_closed, show
from gmmviz.homework.functions import StepFunction, watched
from gmmviz.language import _
from gmmviz.model.mixture import Mixture


def watch_step(step: StepFunction, X: ArrayLike | None = None, start: Mixture | None = None, block: bool = True) -> Any:
    """Open the window on EM, with the run of a student's own function drawn dashed beside it.

    Parameters
    ----------
    step : callable
        As for `check_step`. Its run is drawn until it fails, or for 200 iterations.
    X : array-like of shape (N, D) or (N,), optional
    start : Mixture, optional
        The rows and the start, both or neither. The default is the first trial of `check_step`.
    block : bool, default True
        As for `show`.

    Returns
    -------
    QMainWindow
    """
    document = watched(step, X, start)
    window = show(block=False)
    window.attempt(lambda: window.bench.open_document(_("Watch your step"), document))
    if block:
        run_until_closed(window)
    return window
