"""The Landscape view: the objective over two parameters, with EM's path, its bound, the optima and their basins."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from gmmviz.arrays import Floats
from gmmviz.errors import InputError
from gmmviz.explain.landscape.basins import Basins
from gmmviz.explain.landscape.plane import LEAST_WEIGHT, Parameter, Plane
from gmmviz.explain.landscape.surface import Surface, sample_of, surfaces
from gmmviz.language import _
from gmmviz.model.mixture import Mixture
from gmmviz.scene.banner import banner, banner_height
from gmmviz.scene.frame import Frame, Limits, Shape, Ticks
from gmmviz.scene.labels import SUBSCRIPTS, Labels, shortened
from gmmviz.scene.layers import terrain
from gmmviz.scene.scene import Scene
from gmmviz.scene.stage import Button, Change, Control, Option, Pointer
from gmmviz.scene.viewport import Cache, Viewport, round_ticks, span_of_rows

BASINS = Option("landscape_basins", _("Basins"), _("Colour each start by the optimum that EM reaches from it"))
MOST_COMPONENTS, MOST_COLUMNS = 20, 16  # in the lists of parameters, besides the columns on show
FEW_VALUES = 30  # with no more than these, the spike at each one is traced
SNAP = 0.012  # a click this near the diagonal, as a share of the axis, is on it


def controls(scene: Scene) -> Sequence[Control]:
    if scene.step is None or scene.class_of is not None:
        return ()
    plane, shown = _plane(scene), (*_choices(scene)[1], BASINS)
    if scene.method.variational or (plane.exact and not scene.method.locks):
        return shown
    if plane.exact:
        change = Change(start=scene.step.mixture, method=replace(scene.method, locks=frozenset()), label=_("Unlock"))
        return (*shown, Button("landscape_lock", _("Free all"), _("Unlock the other parameters"), change))
    (start,) = plane.mixtures(plane.place(scene.steps[0].mixture))
    change = Change(start=start, method=replace(scene.method, locks=plane.locks), label=_("Lock the rest"))
    tip = _("Lock every other parameter, so that EM stays on this surface and the picture is exact")
    return (*shown, Button("landscape_lock", _("Lock the rest"), tip, change))


def respond(scene: Scene, pointer: Pointer) -> Change | None:
    if pointer.phase != "click" or scene.step is None or not pointer.frame.x_label:
        return None
    plane, place = _plane(scene), pointer.place
    if terrain.has_diagonal(plane) and abs(place[0] - place[1]) < SNAP * pointer.frame.limits.width:
        place = np.full(2, place.mean())
    return Change(start=plane.mixtures(place)[0], method=scene.method, run=True, label=_("Start here"))


def draw(scene: Scene, viewport: Viewport, cache: Cache) -> Frame:
    if scene.step is None or (points := scene.points) is None:
        raise InputError(_("Add some points and press Step, to see the hills that EM climbs."))
    if scene.class_of is not None:
        raise InputError(_("Each class was fitted on its own rows, so there is no single landscape to show."))
    plane = _kept(cache, "plane", _plane(scene))
    sample = cache.get("sample", points, plane.held.k, lambda: sample_of(points, plane.held))
    ends, by_basin = _ends(scene, plane, cache), BASINS.value(scene)
    extra = tuple(_spikes(scene, plane, ends, at) for at in (0, 1))
    settings = (points, ends.tolist(), [nodes.tolist() for nodes in extra])
    surface, unfinished = cache.advance(
        "surface", plane, settings, lambda: surfaces(plane, points, sample, ends, (extra[0], extra[1]))
    )
    # The optima are sought from the run's first plane, so that they hold still while it goes on.
    first = _kept(cache, "first", replace(plane, held=scene.steps[0].mixture))
    basins = cache.get("basins", first, settings[:2], lambda: Basins(first, sample, ends))
    if surface is not None:
        peaks = surface.peaks if plane.exact else np.empty((0, 2))
        unfinished |= cache.advance("optima", basins, None, lambda: basins.explore(points, peaks))[1]
        if by_basin and basins.optima and not unfinished:
            unfinished |= cache.advance("starts", basins, None, lambda: basins.refine(points))[1]

    # Most slices of work change nothing that is drawn, and the window then has nothing to paint.
    found = (len(basins.optima), len(basins.polished), basins.reached is not None and len(basins.reached), unfinished)
    return cache.get(
        "frame",
        scene,
        (viewport, surface, found),
        lambda: _frame(scene, viewport, cache, plane, surface, basins, unfinished),
    )


def _frame(
    scene: Scene,
    viewport: Viewport,
    cache: Cache,
    plane: Plane,
    surface: Surface | None,
    basins: Basins,
    unfinished: bool,
) -> Frame:
    ends, by_basin = basins.ends, BASINS.value(scene)
    shown: list[Surface] = cache.get("shown", scene.points, (plane.axes, ends.tolist()), list)
    shown[:] = shown if surface is None else [surface]  # the last one stays until there is another
    words = _statement(scene, plane, surface, by_basin, basins.sample.rows, viewport.live)
    strip = banner_height(words, viewport) / viewport.height
    limits = Limits(ends[0, 0], ends[0, 1], ends[1, 0], ends[1, 0] + np.ptp(ends[1]) / max(1 - strip, 0.5))
    labels = Labels(limits, viewport)
    cover = banner(words, scene.theme, labels, viewport)
    shapes: list[Shape] = []
    for surface in shown:
        ground = terrain.ground(scene, surface, basins if by_basin else None, cache)
        labels.avoid(terrain.optimum_places(plane, surface, basins, labels), 14)
        path, names = terrain.climb(scene, plane, surface, labels, cache, bound=not by_basin)
        marks, more_names = terrain.landmarks(scene, plane, surface, basins, labels, by_basin)
        shapes += [*ground, *marks, *path, *names, *more_names]
    across, up = (_name(axis, scene) for axis in plane.axes)
    x_ticks, y_ticks = (_ticks(axis, each) for axis, each in zip(plane.axes, ends, strict=True))
    return Frame(limits, across, up, (*shapes, *cover), x_ticks=x_ticks, y_ticks=y_ticks, unfinished=unfinished)


def _choices(scene: Scene) -> tuple[dict[str, Parameter], tuple[Option, Option]]:
    """The parameters by name, such as mean1, sd2 and weight1, or mean1.3 for column 3; and the two drop-downs."""
    assert scene.step is not None
    mixture, method, first = scene.step.mixture, scene.method, (scene.view.pair or (0,))[0] % len(scene.columns)
    components, single = range(min(mixture.k, MOST_COMPONENTS)), mixture.columns == 1
    columns = sorted({*range(min(mixture.columns, MOST_COLUMNS)), first})
    found = {f"mean{k + 1}" + f".{d + 1}" * (not single): Parameter("mean", k, d) for d in columns for k in components}
    found |= {f"sd{k + 1}": Parameter("sd", k) for k in components[: 1 if method.family.volume == "equal" else None]}
    if len(mixture.priors) > 1 and not method.k_means:
        found |= {f"weight{k + 1}": Parameter("weight", k) for k in components}

    def option(name: str, label: str, tip: str, wanted: list[Parameter], offered: dict[str, Parameter]) -> Option:
        default = next(key for each in (*wanted, *offered.values()) for key in offered if offered[key] == each)
        return Option(name, label, tip, default, {key: _symbol(each, scene) for key, each in offered.items()})

    usual = [Parameter("mean", 0, first), Parameter("mean", 1, first)]
    across = option("landscape_across", _("x"), _("The parameter across"), usual, found)
    taken = found[across.value(scene)]
    # Of two weights that sum to 1, one decides the other.
    tied = "weight" if taken.kind == "weight" and len(mixture.priors) == 2 else None
    others = {key: each for key, each in found.items() if each != taken and each.kind != tied}
    return found, (across, option("landscape_up", _("y"), _("The parameter up"), usual, others))


def _symbol(axis: Parameter, scene: Scene) -> str:
    letter = {"mean": "μ", "sd": "σ", "weight": "π"}[axis.kind] + str(axis.component + 1).translate(SUBSCRIPTS)
    in_column = axis.kind == "mean" and len(scene.columns) > 1
    return f"{letter} {shortened(scene.columns[axis.column], 9)}" if in_column else letter


def _name(axis: Parameter, scene: Scene) -> str:
    if axis.kind == "mean":
        words = _("Mean of component {number} ({column})")
    elif axis.kind == "weight":
        words = _("Weight of component {number}")
    elif scene.method.family.volume == "equal":
        words = _("SD of every component")
    else:
        words = _("SD of component {number}") if len(scene.columns) == 1 else _("Overall SD of component {number}")
    return words.format(number=axis.component + 1, column=scene.columns[axis.column])


def _plane(scene: Scene) -> Plane:
    """Through the mixture of the last E-step, so that its bound touches the surface; for basins, through the start."""
    found, (across, up) = _choices(scene)
    held = scene.steps[0 if BASINS.value(scene) else max(scene.half - 1, 0) // 2].mixture
    return Plane(held, (found[across.value(scene)], found[up.value(scene)]), scene.method)


def _kept(cache: Cache, name: str, plane: Plane) -> Plane:
    """The last plane if this is the same one, so that what was worked out on it is kept."""
    kept: list[Plane] = cache.get(name, None, (plane.axes, plane.method), list)
    if not (kept and kept[0].contains(plane.held)):
        kept[:] = [plane]
    return kept[0]


def _ends(scene: Scene, plane: Plane, cache: Cache) -> Floats:
    """The ranges (2, 2) of the axes. They come from the data, and widen only for a run that lies outside them."""
    points, last = scene.points, scene.steps[-1]
    assert points is not None
    shown: list[Mixture] = [scene.steps[0].mixture, *([last.mixture] if last.converged and not last.floored else [])]
    ranges = []
    for at, axis in enumerate(plane.axes):
        if axis.kind == "weight":
            ranges.append((LEAST_WEIGHT, 1 - LEAST_WEIGHT))
            continue
        if axis.kind == "mean":
            column = points.values[:, axis.column]
            low, high = cache.get(f"range {at}", points, axis, lambda: span_of_rows(column))  # noqa: B023
        else:
            usual = np.log(np.where(points.spread.varied, points.spread.scale, np.sqrt(points.spread.floor))).mean()
            low, high = usual - np.log(200 if points.rows <= FEW_VALUES else 30), usual + np.log(4)
        values = np.array([axis.value(each) for each in shown])
        outside = values[(values < low) | (values > high)]
        margin = 0.08 * (high - low)
        ranges.append((min([low, *outside - margin]), max([high, *outside + margin])))
    if terrain.has_diagonal(plane):
        ranges = [(np.min(ranges), np.max(ranges))] * 2
    return np.array(ranges)


def _spikes(scene: Scene, plane: Plane, ends: Floats, at: int) -> Floats:
    """Extra nodes on axis `at`, around the values on which a narrow component makes a spike in the likelihood."""
    axis, other, points, last = plane.axes[at], plane.axes[1 - at], scene.points, scene.steps[-1]
    if axis.kind != "mean" or other.kind != "sd" or points is None:
        return np.empty(0)
    if points.rows <= FEW_VALUES:
        centres = points.complete_values[:, axis.column]
    else:
        centres = np.array([axis.value(last.mixture)] if axis.component in last.floored else [])
    offsets = np.exp(ends[1 - at, 0]) * np.array([-6, -3, -1.5, 0, 1.5, 3, 6])
    return (centres[:, None] + offsets).ravel().clip(*ends[at])


def _ticks(axis: Parameter, ends: Floats) -> Ticks:
    if axis.kind == "sd":
        decades = 10.0 ** np.arange(np.floor(ends[0] / np.log(10)), ends[1] / np.log(10))
        values = np.outer(decades[:: 1 + len(decades) // 8], (1, 3) if len(decades) < 6 else (1,)).ravel()
        return tuple((float(np.log(value)), f"{value:g}") for value in values if ends[0] <= np.log(value) <= ends[1])
    return round_ticks(ends[0], ends[1], 7)


def _statement(
    scene: Scene, plane: Plane, surface: Surface | None, by_basin: bool, sampled: int, live: bool
) -> list[str]:
    """What is held fixed, and what a click does."""
    assert scene.points is not None
    if plane.exact:
        words = _("Exact: only these two parameters are free.")
    elif by_basin:
        words = _("All else is held at its start, though EM moves it.")
    else:
        iteration = scene.steps[max(scene.half - 1, 0) // 2].iteration
        words = _("All else is held as at iteration {number}, though EM moves it.")
        words = words.format(number=iteration)
    rows = sampled if by_basin or surface is None else surface.rows
    if by_basin:
        meaning = _("Each colour is the starts that reach one optimum.")
    else:
        meaning = _("Hills of {objective}. Click to start anywhere.") if live else _("Hills of {objective}.")
        meaning = meaning.format(objective=scene.method.objective_name)
    return [
        meaning,
        words,
        *([_("Estimated from {count:,} of the rows.").format(count=rows)] * (rows < scene.points.rows)),
    ]
