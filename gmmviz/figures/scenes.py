"""The scene of a fit, for those who have no window to choose the view in."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from gmmviz.data.images import ImageRows
from gmmviz.data.table import Table
from gmmviz.errors import InputError
from gmmviz.explain.responsibilities import EStep
from gmmviz.files.atomic import Destination
from gmmviz.files.model_file import load_model
from gmmviz.fitting.application.samples import Samples, named_tables
from gmmviz.fitting.fit import Fit
from gmmviz.fitting.matching import as_table, has_columns
from gmmviz.language import _
from gmmviz.model import em
from gmmviz.model.mixture import Mixture
from gmmviz.model.observations.points import Points
from gmmviz.scene.scene import COLOURINGS, Scene, View
from gmmviz.scene.stage import Option
from gmmviz.scene.theme import THEMES
from gmmviz.scene.views import VIEWS, checked_stage


def scene_of(
    fit: Fit,
    X: Table | ArrayLike | None = None,
    *,
    view: str | Sequence[str] = "data",
    options: Mapping[str, Any] | None = None,
    columns: Sequence[str] = (),
    pair: Sequence[str | int] = (),
    principal: bool = False,
    matrix: bool = False,
    colouring: str = "blend",
    label: str | None = None,
    masses: Sequence[float] = View.masses,
    contours: bool = True,
    shading: bool = False,
    regions: bool = False,
    trails: bool = False,
    equal_scales: bool = False,
    theme: str = "light",
    truth: Mixture | Fit | Destination | None = None,
    samples: Samples = (),
) -> Scene:
    """Without X, the scene holds the fit's own rows, if it has them."""
    if colouring not in COLOURINGS:
        message = _("There is no colouring {name!r}. Choose from {choices}.")
        raise InputError(message.format(name=colouring, choices=", ".join(COLOURINGS)))
    if theme not in THEMES:
        raise InputError(
            _("There is no theme {name!r}. Choose from {choices}.").format(name=theme, choices=", ".join(THEMES))
        )
    if regions and fit.mixture.columns != 2:
        raise InputError(_("Regions can be drawn only for a model of exactly two columns."))
    masses = np.ravel(masses).tolist()
    if not all(0 < mass < 1 for mass in masses):
        raise InputError(_("An ellipse holds a share of its component between 0 and 1, such as 0.95."))
    if X is None and colouring == "label" and fit.problem is not None:
        X = fit.problem.table
    table = as_table(X) if has_columns(X) else None
    if table is not None:
        problem = fit.problem_for(table, columns)
        observations, weights = problem.observations, problem.weights
        if fit.transform is None:
            fit = replace(fit, columns=problem.columns)  # the axes bear the table's names, which a typed model lacks
    elif X is not None:
        observations, weights = fit.observations(X), None
    elif fit.points is not None:
        observations, weights = fit.points.observations, fit.points.weights
    else:
        observations, weights = fit.observations(np.empty((0, len(fit.columns)))), None

    labels = None
    if colouring == "label":
        if table is None or not (label or table.labels):
            raise InputError(_("Colouring by label needs a table with a label column. Name one (--label)."))
        labels = table.column(label or table.labels[0]).classes()
    shown = None if principal and fit.mixture.columns > 1 else _pair(fit, pair)
    stage, points, steps = checked_stage(view), fit.points, fit.steps if fit.points is not None else ()
    if not steps and (stage != ("data",) or fit.method.variational) and len(observations.values):
        # A loaded model is a run of one step on the rows given.
        points = Points(observations, weights)
        steps = (next(em.steps(points, fit.mixture, fit.method)),)
    tables = [fit.problem_for(each, columns) for each in named_tables(samples)]
    if first := (fit.problem if X is None else fit.problem_for(as_table(X), columns)) if tables else None:
        tables.insert(0, first)
    images = None
    if "images" in stage:
        rows = fit.problem if X is None else fit.problem_for(table or Table.from_array(X, fit.columns), columns)
        images = ImageRows.of(rows.table, rows.columns, fit.transform) if rows else None
    scene = Scene(
        observations.values,
        fit.outputs,
        fit.mixture,
        fit.mixture,
        View(
            pair=shown,
            matrix=matrix,
            equal_scales=equal_scales,
            colouring=colouring,
            masses=tuple(sorted(masses)),
            contours=contours,
            shading=shading,
            regions=regions,
            trails=trails,
            stage=stage,
            options=dict(options or {}),
        ),
        THEMES[theme],
        e_step=EStep(fit.method, points),
        start=steps[0].mixture if steps else None,
        steps=steps,
        searched=fit.record is not None and fit.record.searched,
        names=fit.names,
        grouping=fit.notable_groups,
        labels=labels,
        images=images,
        transform=fit.transform,
        cut_off=fit.cut_off_rule,
        tables=tuple(tables),
        truth=None if truth is None else _truth(truth, fit),
        observations=observations,
        weights=None if weights is None else np.nan_to_num(weights).clip(0),
        marked=tuple(k for found in fit.findings if found.code == "collapsed_component" for k in found.components),
    )
    scene = scene.at(2 * len(steps) - 1) if steps else scene
    _check_options(scene)
    return scene


def _truth(given: Mixture | Fit | Destination, fit: Fit) -> Mixture:
    model = given if isinstance(given, Mixture | Fit) else load_model(given)
    truth = model.mixture if isinstance(model, Fit) else model
    if truth.columns != fit.mixture.columns:
        message = _("The truth has {given} columns, but the model has {wanted}.")
        raise InputError(message.format(given=truth.columns, wanted=fit.mixture.columns))
    return truth


def _check_options(scene: Scene) -> None:
    controls = (control for view in scene.view.stage for control in VIEWS[view].controls(scene))
    known = {control.name: control for control in controls if isinstance(control, Option)}
    for name, value in scene.view.options.items():
        if name not in known:
            message = _("The view has no option {name!r}. Its options are: {choices}.")
            raise InputError(message.format(name=name, choices=", ".join(known) or _("none")))
        if not (option := known[name]).allows(value):
            allowed = option.choices or (["{}–{}".format(*option.bounds)] if option.bounds else [True, False])
            message = _("The option {name} cannot be {value!r}. Choose from {choices}.")
            raise InputError(message.format(name=name, value=value, choices=", ".join(map(str, allowed))))


def _pair(fit: Fit, pair: Sequence[str | int]) -> tuple[int, int]:
    """Two of the mixture's columns, by place or by name. Unless PCA mixed them, their raw names will do."""
    if not len(pair):
        return 0, 1
    rotated = fit.transform is not None and fit.transform.recipe.rotates
    places: dict[object, int] = {name.casefold(): at for at, name in enumerate(() if rotated else fit.columns)}
    places |= {name.casefold(): at for at, name in enumerate(fit.outputs)}
    places |= {name: at for at, name in enumerate(fit.outputs)} | {at: at for at in range(len(fit.outputs))}
    found = [
        places.get(name, None if isinstance(name, Integral) else places.get(str(name).casefold())) for name in pair
    ]
    if len(found) != 2 or found[0] is None or found[1] is None or found[0] == found[1]:
        message = _("The pair must be two different columns of the model: {columns}.")
        raise InputError(message.format(columns=", ".join(fit.outputs[:20])))
    return found[0], found[1]
