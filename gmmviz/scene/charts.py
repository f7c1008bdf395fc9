"""The small charts, as frames: the likelihood curve, the comparison of models and the evidence for a speaker."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from gmmviz.arrays import Floats
from gmmviz.errors import InputError
from gmmviz.language import _
from gmmviz.model.em import Step
from gmmviz.model.selection.criteria import CRITERION_NAMES
from gmmviz.model.selection.sweep import NEAR_TIE, Sweep
from gmmviz.scene.frame import Dots, Frame, Limits, Line, Shape, Ticks
from gmmviz.scene.layers.cloud import plain_dots
from gmmviz.scene.layers.ellipses import joined
from gmmviz.scene.theme import LIGHT, Theme, rgba
from gmmviz.scene.viewport import round_values, signed, span

MOST_CURVE_POINTS = 400
MOST_DOTTED = 60
MOST_COLOURED_FAMILIES = 4


def curve_of(steps: Sequence[Step]) -> Floats:
    """(n, 2) iterations and objectives (under k-means, distortions), thinned to what a screen can show."""
    some = [*steps[: -1 : 1 + len(steps) // MOST_CURVE_POINTS], steps[-1]]
    return np.array([(s.iteration, s.objective if s.distortion is None else s.distortion) for s in some], dtype=float)


def _whole_ticks(low: float, high: float, most: int) -> Ticks:
    return tuple((value, f"{value:.0f}") for value in round_values(low, high, most).tolist() if value % 1 == 0)


def likelihood_chart(
    steps: Sequence[Step], theme: Theme, label: str, shown: Step | None = None, branches: Sequence[Sequence[Step]] = ()
) -> Frame:
    """The objective by iteration, with the playhead on `shown` and earlier runs as faint curves."""
    curve, faint = curve_of(steps), [curve_of(branch) for branch in branches]
    together = np.concatenate((curve, *faint))
    first, last = together[:, 0].min(), together[:, 0].max()
    if shown is not None:  # leave room to grow into, so that the axis changes only now and then
        last = first + 10 * 2 ** np.ceil(np.log2(max(last - first, 10) / 10))
    margin = 0.015 * max(last - first, 1)
    low, high = span(together[:, 1])
    room = max(0.12 * (high - low), 0.01, 1e-6 * abs(high))  # a flat curve must not magnify rounding error
    limits = Limits(first - margin, last + margin, low - room, high + room)
    shapes: list[Shape] = [Line(branch, rgba(theme.grey, 0.6)) for branch in faint]
    shapes += [plain_dots(branch[-1:], theme.grey, 6, hollow=True) for branch in faint]
    shapes.append(Line(curve, rgba(theme.ink), 1.5 if len(curve) <= MOST_DOTTED else 1.0))
    if len(curve) <= MOST_DOTTED:
        shapes.append(plain_dots(curve, theme.ink, 4))
    if shown is not None:
        playhead = np.array([(shown.iteration, limits.bottom), (shown.iteration, limits.top)])
        shapes += [Line(playhead, rgba(theme.accent)), plain_dots(curve_of([shown]), theme.accent, 10)]
    return Frame(limits, _("Iteration"), label, tuple(shapes), x_ticks=_whole_ticks(first, limits.right, 11))


def convergence_chart(steps: Sequence[Step], name: str) -> Frame:
    """The likelihood chart of a whole run, captioned so that it stands alone on a page."""
    if not steps:
        raise InputError(_("There is no run to chart yet. Take a step first."))
    last = steps[-1]
    state = _("Converged at iteration {number:,}") if last.converged else _("Not yet converged at iteration {number:,}")
    caption = " · ".join((state.format(number=last.iteration), signed(last.score)))
    return replace(likelihood_chart(steps, LIGHT, name), caption=caption)


def _height(excess: Floats) -> Floats:
    """Nearly linear up to a near-tie and logarithmic beyond, so that the contenders stay apart."""
    return np.log1p(np.maximum(excess, -NEAR_TIE / 2) / NEAR_TIE)


def sweep_chart(sweep: Sweep, theme: Theme, ks: Sequence[int] = ()) -> Frame:
    """Each candidate's score above the best. `Frame.places` has the candidates' places, in order."""
    candidates, best = sweep.candidates, sweep.best
    assert best is not None
    excess = np.array([candidate.scores[sweep.criterion] for candidate in candidates]) - best.scores[sweep.criterion]
    places = np.column_stack(([candidate.k for candidate in candidates], _height(np.minimum(excess, 1e12))))
    sound = np.array([candidate.flaw is None for candidate in candidates])
    families = np.array([candidate.method.covariance for candidate in candidates])
    ranked = list(dict.fromkeys(families[np.lexsort((excess, ~sound))].tolist()))
    leading = [name for name in dict.fromkeys(families.tolist()) if name in ranked[:MOST_COLOURED_FAMILIES]]
    ends = [*ks, *places[:, 0].tolist()]
    margin = max(0.04 * (max(ends) - min(ends)), 0.4)
    limits = Limits(min(ends) - margin, max(ends) + margin, -0.9, max(1.05 * places[:, 1].max(), 2.0))

    band = np.array([(limits.left, 0), (limits.right, 0), (limits.right, np.log(2)), (limits.left, np.log(2))])
    shapes: list[Shape] = [Line(band, rgba(theme.grey), 0, rgba(theme.grey, 0.14))]
    shapes.append(plain_dots(places[~sound], theme.grey, 6, hollow=True))
    # The marks of all families share their shapes, since each shape costs the window a millisecond.
    leads, others = np.isin(families, leading), [name for name in ranked if name not in leading]
    codes = {name: theme.component(at) for at, name in enumerate(leading)} | dict.fromkeys(others, theme.grey)
    curves = {name: own[own[:, 0].argsort()] for name in ranked for own in [places[sound & (families == name)]]}
    shapes += [Line(joined([curves[name] for name in others]), rgba(theme.grey, 0.35))] if others else []
    shapes += [Line(curves[name], rgba(codes[name]), 1.5) for name in ranked[::-1] if name in leading]
    colours = np.array([rgba(codes[name]) for name in families.tolist()], dtype=np.uint8)
    final, lowest_last = np.array([candidate.final for candidate in candidates]), np.lexsort((-excess, leads))
    for chosen, symbol, size in ((sound & final, "circle", 4), (sound & ~final, "cross", 5)):
        own = lowest_last[chosen[lowest_last]]
        shapes.append(Dots(places[own], colours[own], size + 3.0 * leads[own], symbol=symbol))
    ties = [candidates.index(candidate) for candidate in sweep.near_ties]
    shapes.append(plain_dots(places[ties], theme.muted, 12, hollow=True))
    shapes.append(plain_dots(places[[candidates.index(best)]], theme.ink, 16, hollow=True))

    levels = np.array([0, *[2] * int(limits.top < 6), *10.0 ** np.arange(1, 13)])
    ticks = tuple(
        (at, f"{level:g}") for at, level in zip(_height(levels).tolist(), levels, strict=True) if at < limits.top
    )
    key = tuple((name, rgba(codes[name])) for name in leading)
    return Frame(
        limits,
        _("Components"),
        _("{criterion} above the best").format(criterion=CRITERION_NAMES[sweep.criterion]),
        tuple(shapes),
        key=key + ((_("others"), rgba(theme.grey)),) * bool(others),
        key_heading=_("Covariance"),
        x_ticks=_whole_ticks(min(ends), limits.right, 10),
        y_ticks=ticks,
        places=places,
    )


def comparison_chart(sweep: Sweep) -> Frame:
    """The sweep chart, captioned so that it stands alone on a page."""
    if (best := sweep.best) is None:
        raise InputError(_("There are no models to chart yet. Compare some first."))
    notes = [
        _("Ringed: K = {k}, {covariance}, {criterion} {score:.1f}").format(
            k=best.k,
            covariance=best.method.covariance,
            criterion=CRITERION_NAMES[sweep.criterion],
            score=best.scores[sweep.criterion],
        ),
        _("Shaded: within {difference:g} of it").format(difference=NEAR_TIE),
    ]
    notes += [_("Small hollow marks: degenerate fits")] * any(candidate.flaw for candidate in sweep.candidates)
    notes += [_("Crosses: not finished, so the score may be lower")] * bool(sweep.unfinished)
    return replace(sweep_chart(sweep, LIGHT), caption=" · ".join(notes))


def evidence_chart(times: Floats, evidence: Floats, colours: Sequence[str], theme: Theme, share: float = 1.0) -> Frame:
    """A curve from zero for each column of `evidence` (frames, speakers), drawn for the first `share` of the frames."""
    limits = Limits(0.0, 1.04 * float(times[-1]), *span(evidence.ravel(), np.zeros(1)))
    last = round(share * (len(times) - 1))
    shown = np.append(np.arange(0, last, 1 + len(times) // MOST_CURVE_POINTS), last)
    shapes: list[Shape] = [Line(np.array([(limits.left, 0.0), (limits.right, 0.0)]), rgba(theme.border))]
    order = evidence[last].argsort().tolist()
    for speaker in order:
        curve = np.vstack(((0.0, 0.0), np.column_stack((times[shown], evidence[shown, speaker]))))
        leading = speaker == order[-1]
        shapes.append(Line(curve, rgba(colours[speaker]), 2.5 if leading else 1.5))
        shapes.append(plain_dots(curve[-1:], colours[speaker], 8 if leading else 5))
    return Frame(limits, _("Seconds"), _("Evidence"), tuple(shapes))
