"""The Samples view: the model over other tables, one at a time or overlaid, under each one's shares."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from gmmviz.arrays import Floats
from gmmviz.data.tabular import display_width
from gmmviz.errors import InputError
from gmmviz.explain.responsibilities import EStep
from gmmviz.fitting.application.samples import Sample, sample_of
from gmmviz.fitting.fit import Fit
from gmmviz.language import _, pgettext
from gmmviz.model.diagnostics.misfit import Baseline
from gmmviz.model.mixture import Mixture
from gmmviz.model.observations.bounded import ends_of
from gmmviz.scene.frame import Frame, Limits, Line, Shape, Text
from gmmviz.scene.labels import LETTER_PIXELS, Labels, shortened
from gmmviz.scene.layers import ellipses
from gmmviz.scene.layers.histogram import bars, bins, curve_points
from gmmviz.scene.layers.plane import Projection
from gmmviz.scene.layers.raw_axes import with_raw_axes
from gmmviz.scene.scene import Scene
from gmmviz.scene.stage import Option
from gmmviz.scene.theme import rgba
from gmmviz.scene.viewport import Cache, Viewport, round_ticks, span
from gmmviz.scene.views import data

OVERLAY = 0
MOST_OVERLAID, MOST_ROWS_EACH = 6, 5000
BAR_PIXELS, LINE_PIXELS = 15, 20
# Samples take their colours from further along the palette than components usually reach.
FIRST_COLOUR = 12


def _choice(scene: Scene) -> Option:
    names = {number: each.table.name or _("These points") for number, each in enumerate(scene.tables, start=1)}
    tip = _("Which sample to draw under the model. The arrow keys flip between them.")
    return Option("samples_show", _("Show"), tip, min(len(names), 2), {OVERLAY: _("All, overlaid"), **names})


def controls(scene: Scene) -> Sequence[Option]:
    return (_choice(scene),) if len(scene.tables) > 1 else ()


def draw(scene: Scene, viewport: Viewport, cache: Cache) -> Frame:
    if len(scene.tables) < 2 or scene.step is None or scene.class_of is not None:
        raise InputError(_("Fit a model, and then choose Data > Apply to other samples."))
    chosen, mixture, tables = _choice(scene).value(scene), scene.step.mixture, scene.tables
    shown = range(min(len(tables), MOST_OVERLAID)) if chosen == OVERLAY else [chosen - 1]
    samples = cache.get("shares", scene.step, (tables, shown, scene.grouping), lambda: _samples(scene, shown))
    warnings = [*_warnings(samples)]
    strip = LINE_PIXELS * (len(samples) + 1 + len(warnings)) + 12
    room = replace(viewport, height=max(viewport.height - strip, viewport.height / 3))
    projection, limits = cache.get("range", scene.values, (tables, scene.view.pair), lambda: _range(scene))
    view = replace(scene.view, limits=limits, matrix=False, equal_scales=False, colouring="blend", contours=False)
    plain = Scene(scene.values, scene.columns, view=view, theme=scene.theme, transform=scene.transform)
    plain = replace(plain, projected_by=scene.values)
    if chosen != OVERLAY:
        own = tables[chosen - 1]
        model = replace(plain, mixture=scene.mixture, colours_from=mixture, names=scene.names, grouping=scene.grouping)
        model = replace(model, cut_off=scene.cut_off, e_step=EStep(scene.method, scene.points))
        frame = data.draw(
            replace(model, values=own.values, observations=own.observations, weights=own.weights), room, cache
        )
    else:
        palette = scene.theme.palette
        plain = replace(plain, theme=replace(scene.theme, palette=palette[FIRST_COLOUR:] + palette[:FIRST_COLOUR]))
        plain = replace(plain, tables=tables[:MOST_OVERLAID])
        if projection is None:
            frame = with_raw_axes(_overlaid_on_line(plain, mixture, limits), plain, room)
        else:
            frame = _overlaid(plain, projection.flatten(mixture), room, cache)
    return _with_shares(frame, scene, samples, warnings, viewport, room)


def _samples(scene: Scene, shown: Sequence[int]) -> list[Sample]:
    step, points = scene.step, scene.points
    assert step is not None and points is not None
    baseline = Baseline(points.total, step.log_likelihood / points.total)
    fit = Fit(
        step.mixture, scene.method, grouping=scene.grouping, fitted_to=baseline, **scene.tables[0].model_variables
    )
    found = [sample_of(fit, scene.tables[at], groups=True) for at in shown]
    # A model that EM is still moving fits nothing yet.
    return found if step.converged or len(scene.steps) == 1 else [replace(each, misfit=None) for each in found]


def _warnings(samples: Sequence[Sample]) -> list[str]:
    return [
        (
            _("The model does not fit {name} in {columns}") if found.columns else _("The model does not fit {name}")
        ).format(name=each.name, columns=", ".join(found.columns))
        for each in samples
        if (found := each.misfit)
    ][:2]


def _range(scene: Scene) -> tuple[Projection | None, Limits]:
    """One range for every sample, so that flipping moves only the points."""
    if len(scene.columns) == 1:
        return None, Limits(*span(*(each.values[:, 0] for each in scene.tables)), 0.0, 1.0)
    projection = Projection.of(scene.values, scene.columns, scene.view.pair)
    places = [projection.place(each.values) for each in scene.tables]
    return projection, Limits(*span(*(each[:, 0] for each in places)), *span(*(each[:, 1] for each in places)))


def _names(scene: Scene) -> tuple[str, ...]:
    return tuple(each.table.name or _("These points") for each in scene.tables)


def _overlaid(scene: Scene, flat: Mixture, viewport: Viewport, cache: Cache) -> Frame:
    def pooled() -> tuple[Floats, np.ndarray]:
        """Shuffled, so that no sample lies over the others."""
        random = np.random.default_rng(0)
        parts = [each.values[random.permutation(each.rows)[:MOST_ROWS_EACH]] for each in scene.tables]
        order = random.permutation(sum(map(len, parts)))
        return np.concatenate(parts)[order], np.repeat(np.arange(len(parts)), list(map(len, parts)))[order]

    values, owners = cache.get("pooled", scene.values, scene.tables, pooled)
    view = replace(scene.view, colouring="label")
    frame = data.draw(replace(scene, values=values, labels=(_names(scene), owners), view=view), viewport, cache)
    outline = Line(ellipses.joined(ellipses.outlines(flat, 0.95)), rgba(scene.theme.ink), 1.4)
    caption = ellipses.mass_caption([0.95])
    if any(each.rows > MOST_ROWS_EACH for each in scene.tables):
        caption = _("At most {count:,} random rows of each").format(count=MOST_ROWS_EACH)
    curves = ((_("95% ellipses"), outline.colour, False),)
    return replace(
        frame,
        shapes=(*frame.shapes, outline),
        caption=caption,
        key_heading=pgettext("one of several tables", "Sample"),
        curves=curves,
    )


def _overlaid_on_line(scene: Scene, mixture: Mixture, limits: Limits) -> Frame:
    low, high, theme = limits.left, limits.right, scene.theme
    # A value beyond a limit counts in its sample's total, but has no place among the bins.
    ends = [ends_of(each.observations) for each in scene.tables]
    columns = [
        np.where(np.isinf(upper - lower), 2 * high - low, each.values)[:, 0]
        for each, (lower, upper) in zip(scene.tables, ends, strict=True)
    ]
    counted = [bins(column, each.weights, low, high, 60) for column, each in zip(columns, scene.tables, strict=True)]
    x = curve_points(mixture, low, high, 300)
    curve = np.column_stack((x, np.exp(mixture.score_samples(x[:, None]))))
    shapes = [
        Line(bars(edges, densities, 0, theme).points, rgba(theme.component(at)), 1.6, rgba(theme.component(at), 0.12))
        for at, (edges, densities) in enumerate(counted)
    ]
    return Frame(
        Limits(low, high, 0, 1.15 * max(float(densities.max()) for _edges, densities in counted) or 1.0),
        scene.columns[0],
        _("Density"),
        (*shapes, Line(curve, rgba(theme.ink), 1.6)),
        key=tuple((name, rgba(theme.component(at))) for at, name in enumerate(_names(scene))),
        key_heading=pgettext("one of several tables", "Sample"),
        curves=((_("Mixture"), rgba(theme.ink), False),),
    )


def _with_shares(
    frame: Frame, scene: Scene, samples: Sequence[Sample], warnings: Sequence[str], viewport: Viewport, room: Viewport
) -> Frame:
    """The frame made taller, for a bar of the model's weights and one of each sample's shares."""
    assert scene.step is not None
    inner, theme, mixture = frame.limits, scene.theme, scene.step.mixture
    limits = inner._replace(top=inner.bottom + inner.height * viewport.height / room.height)
    scale, corner = Labels(limits, viewport).scale, np.array([limits.left, limits.top])

    def box(left: float, right: float, top: float, bottom: float, code: str) -> Line:
        """In pixels from the top left corner."""
        corners = np.array([(left, -top), (right, -top), (right, -bottom), (left, -bottom)])
        return Line(corner + corners / scale, rgba(code), 0, rgba(code))

    def text(words: str, across: float, line: int, code: str) -> Text:
        return Text(
            limits.left, limits.top, words, rgba(code), "left", 0.92, shift=(across, -LINE_PIXELS * (line + 0.6))
        )

    weights = mixture.priors if scene.grouping is None else scene.grouping.summed(mixture.priors)
    lines = [(_("Model"), weights.tolist()), *((each.name or _("These points"), list(each.shares)) for each in samples)]
    margin = min(1.05 * LETTER_PIXELS * max(display_width(name) for name, _shares in lines), viewport.width / 3) + 12
    shapes: list[Shape] = [box(0, viewport.width, 0, viewport.height - room.height, theme.canvas)]
    for line, (name, shares) in enumerate(lines):
        label = text(shortened(name, int(margin / LETTER_PIXELS)), 6, line, theme.ink)
        shapes.append(replace(label, colour=frame.key[line - 1][1], bold=True) if line and frame.key else label)
        edges = (margin + (viewport.width - margin - 4) * np.cumsum([0, *shares])).tolist()
        top = LINE_PIXELS * (line + 0.6) - BAR_PIXELS / 2
        for at, share in enumerate(shares):
            code = theme.component(-1 if mixture.noise is not None and at == len(shares) - 1 else at)
            shapes.append(box(edges[at], max(edges[at + 1] - 1, edges[at]), top, top + BAR_PIXELS, code))
            if edges[at + 1] - edges[at] > LETTER_PIXELS * (len(words := f"{share:.0%}") + 0.8):
                shapes.append(replace(text(words, edges[at] + 3, line, theme.canvas), bold=True))
    for line, warning in enumerate(warnings, start=len(lines)):
        shapes.append(text(shortened(warning, int(1.15 * viewport.width / LETTER_PIXELS)), 6, line, theme.warning))
    frame = replace(frame, key=()) if viewport.live else frame  # the names above are the key
    ticks = round_ticks(inner.bottom, inner.top, 7) if frame.y_ticks is None else frame.y_ticks
    return replace(frame, limits=limits, shapes=(*frame.shapes, *shapes), y_ticks=ticks, places=None, badges=None)
