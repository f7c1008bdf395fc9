"""`gmmviz.plot`, `gmmviz.animate` and `gmmviz.report`. They load matplotlib only when called."""

from collections.abc import Sequence
from dataclasses import replace
from inspect import signature
from typing import TYPE_CHECKING, Any

from numpy.typing import ArrayLike

from gmmviz.data.table import Table
from gmmviz.errors import InputError, refuse_keywords
from gmmviz.files.atomic import Destination, Protected, check_destination
from gmmviz.fitting.fit import Fit
from gmmviz.fitting.solve import Follow, quietly
from gmmviz.language import _
from gmmviz.model.mixture import Mixture
from gmmviz.model.selection.sweep import finish_reported

if TYPE_CHECKING:
    from gmmviz.figures.animation import Animation


def plot(
    fit: Fit | Mixture,
    X: Table | ArrayLike | None = None,
    ax: Any = None,
    view: str | Sequence[str] = "data",
    **settings: Any,
) -> Any:
    """Draw rows and a model with matplotlib.

    Parameters
    ----------
    fit : Fit or Mixture
    X : array-like of shape (N, D), data frame or table, optional
        Raw rows. The default is the fit's own.
    ax : matplotlib.axes.Axes, optional
        Where to draw; for two views, a pair. The default is a new pyplot figure.
    view : str or pair of str
        The view of the stage to draw, such as "data", "bound" or "landscape", or two to draw side by side.
    **settings
        `options`: a dict of values for the view's own controls. The others are for the Data view.
        `pair`: the two columns to show, by name or place. `principal`: show the first two principal components.
        `matrix`: show every pair. `colouring`: "blend", "likeliest", "uncertainty", or "label" with `label`, a column.
        `masses`: the share of its component inside each ellipse. `contours`, `shading`, `regions`, `trails` and
        `equal_scales`: True or False. `theme`: "light" or "dark". `caption`: True adds an explanation.
        `samples`: for the view "samples", a dict or list of other tables.
        `truth`: the mixture that made the rows, drawn beside the fit and measured against in the Truth view.

    Returns
    -------
    matplotlib.axes.Axes, or a pair of them
    """
    from gmmviz.figures.figure import plot_on
    from gmmviz.figures.scenes import scene_of

    if not isinstance(fit, Fit | Mixture):
        raise InputError(_("Give the fit or mixture first and then the rows, as in gmmviz.plot(fit, X)."))
    refuse_keywords("plot", settings, [*signature(scene_of).parameters, "caption"])
    caption = settings.pop("caption", False)
    return plot_on(scene_of(Fit.typed(fit) if isinstance(fit, Mixture) else fit, X, view=view, **settings), ax, caption)


def animate(
    fit: Fit, X: Table | ArrayLike | None = None, view: str | Sequence[str] = "data", **settings: Any
) -> "Animation":
    """A fit's run of EM, half-step by half-step.

    Parameters
    ----------
    fit : Fit
        One with its run. ``fit(X, k, start="k-means++")`` is plain EM; a search keeps only the end of its best run.
    X : array-like of shape (N, D), data frame or table, optional
        Raw rows to draw. The default is the fit's own.
    view : str or pair of str
        The view of the stage to play, such as "data" or "bound", or two to play side by side.
    **settings
        As for `plot`.

    Returns
    -------
    Animation
        A notebook shows it as a player. `save(path)` writes .html, .gif or .pdf, and `html()` is the page's text.
    """
    from gmmviz.figures.animation import Animation
    from gmmviz.figures.scenes import scene_of

    if not isinstance(fit, Fit) or fit.points is None or not fit.steps:
        raise InputError(_("Give a fit that has its run, as in gmmviz.animate(gmmviz.fit(X, start=model))."))
    settings.pop("caption", None)  # an animation always has one
    refuse_keywords("animate", settings, signature(scene_of).parameters)
    return Animation(scene_of(fit, X, view=view, **settings), fit.protected)


def report(fit: Fit, path: Destination, protect: Protected = (), follow: Follow = quietly) -> None:
    """Write one HTML file with a fit's figures, parameters, findings and a methods paragraph.

    Parameters
    ----------
    fit : Fit
        If it compared models, those that the report lists are first searched in full.
    path : str or path
        It must end in .html.
    protect : iterable of paths, optional
        Further files that must not be overwritten, beside the fit's own table.
    follow : callable, optional
        As for `fit`.
    """
    from gmmviz.figures.report import save_report
    from gmmviz.figures.scenes import scene_of
    from gmmviz.scene.layers.matrix import MOST_COLUMNS

    if not isinstance(fit, Fit):
        raise InputError(_("Give the fit first and then the path, as in gmmviz.report(fit, 'report.html')."))
    check_destination(path, (), ("html", "htm"))
    fit = finished_for_report(fit, follow)
    scene = scene_of(fit, matrix=len(fit.outputs) <= MOST_COLUMNS)
    save_report(fit, fit.problem.table if fit.problem else None, scene, path, protect)


def finished_for_report(fit: Fit, follow: Follow) -> Fit:
    if fit.sweep is None or fit.points is None or fit.record is None:
        return fit
    finishing = finish_reported(fit.points, fit.sweep, fit.covariance, fit.record.seed)
    return replace(fit, sweep=follow(finishing, _("Finishing models")))
