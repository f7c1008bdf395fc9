"""Watch EM fit a Gaussian mixture. Each name here is imported on first use, so that the program starts quickly."""

import importlib
from typing import TYPE_CHECKING, Any

from gmmviz.errors import InputError
from gmmviz.version import __version__

if TYPE_CHECKING:
    from gmmviz.api import bootstrap, fit, load, ratio_test, read, steps
    from gmmviz.data.examples import load_example
    from gmmviz.explain.bound import lower_bound
    from gmmviz.explain.printed import summary
    from gmmviz.figures.plotting import animate, plot, report
    from gmmviz.files.classes_file import load_classes
    from gmmviz.fitting.application.reporting import describe, fit_table
    from gmmviz.fitting.application.samples import compare_samples
    from gmmviz.fitting.application.within import within
    from gmmviz.fitting.classes import train
    from gmmviz.fitting.fit import Fit
    from gmmviz.fitting.limits import between
    from gmmviz.gui.app import show
    from gmmviz.gui.homework.watching import watch_step
    from gmmviz.homework.checker import check
    from gmmviz.homework.functions import check_step
    from gmmviz.model.gaussians import Noise
    from gmmviz.model.mixture import Mixture
    from gmmviz.model.textbook import e_step, m_step

__all__ = [
    "Fit",
    "InputError",
    "Mixture",
    "Noise",
    "__version__",
    "animate",
    "between",
    "bootstrap",
    "check",
    "check_step",
    "compare_samples",
    "describe",
    "e_step",
    "fit",
    "fit_table",
    "load",
    "load_classes",
    "load_example",
    "lower_bound",
    "m_step",
    "plot",
    "ratio_test",
    "read",
    "report",
    "show",
    "steps",
    "summary",
    "train",
    "watch_step",
    "within",
]

# Every other name is in `api`.
_HOMES = {
    "Fit": "fitting.fit",
    "Mixture": "model.mixture",
    "Noise": "model.gaussians",
    "animate": "figures.plotting",
    "plot": "figures.plotting",
    "report": "figures.plotting",
    "summary": "explain.printed",
    "load_example": "data.examples",
    "between": "fitting.limits",
    "compare_samples": "fitting.application.samples",
    "within": "fitting.application.within",
    "check": "homework.checker",
    "check_step": "homework.functions",
    "describe": "fitting.application.reporting",
    "fit_table": "fitting.application.reporting",
    "e_step": "model.textbook",
    "m_step": "model.textbook",
    "load_classes": "files.classes_file",
    "lower_bound": "explain.bound",
    "show": "gui.app",
    "train": "fitting.classes",
    "watch_step": "gui.homework.watching",
}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'gmmviz' has no attribute {name!r}")
    return getattr(importlib.import_module(f"gmmviz.{_HOMES.get(name, 'api')}"), name)


def __dir__() -> list[str]:
    return list(__all__)
