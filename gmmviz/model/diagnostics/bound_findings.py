"""Findings about limits and bins: a pile that may be a detection limit, and a component that the bounds hide."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from gmmviz.arrays import Booleans, Floats
from gmmviz.model.diagnostics.column_findings import survey_of
from gmmviz.model.diagnostics.messages import Finding, Remedy, finding
from gmmviz.model.mixture import Mixture
from gmmviz.model.observations.bounded import Bounded, ends_of
from gmmviz.model.observations.points import Points
from gmmviz.model.tails import normal_tail

# A pile has at least this many rows and this share of them, and this many times as many as each of the next values.
PILE_ROWS, PILE_SHARE, PILE_RATIO = 10, 0.02, 5
# A column with fewer different values than this is a scale or a count, whose ends are no limits.
LEAST_LEVELS = 15
# The next value lies within this many of the other values' standard deviations, as it does beside a limit.
MOST_GAP = 0.5
# With more than this share of a component in one bin, or beyond one limit, its place and width are a guess.
HIDDEN_SHARE = 0.95


def with_piles(found: list[Finding], points: Points, columns: Sequence[str]) -> list[Finding]:
    """The findings, with an offer to treat piles as limits. A collapse onto a pile takes the offer as its remedy."""
    if not (piles := list(_piles(points))):
        return found
    names, sides = tuple(columns[place] for place, _side in piles), tuple(side for _place, side in piles)
    remedy = Remedy("limit", columns=names, sides=sides)
    for at, each in enumerate(found):
        if each.code in ("collapsed_component", "rounded_values") and set(each.columns) & set(names):
            offer = finding(each.code, each.components, each.columns, remedy, **each.arguments)
            return [*found[:at], replace(offer, note=each.note), *found[at + 1 :]]
    return [*found, finding("pile_at_end", (), tuple(dict.fromkeys(names)), remedy)]


def piled_rows(points: Points) -> Booleans:
    """Which rows, (N,), are in a pile at the end of a column."""
    survey, piled = survey_of(points), np.zeros(points.rows, dtype=bool)
    for place, side in _piles(points):
        piled |= points.values[:, place] == (survey.low if side == "<" else survey.high)[place]
    return piled


def hidden_components(points: Points, mixture: Mixture, present: Booleans, columns: Sequence[str]) -> Iterator[Finding]:
    """The `present` components that lie almost wholly in one bin or beyond one limit."""
    if not isinstance(known := points.observations, Bounded):
        return
    present = present & (mixture.weights * points.total >= 1)  # variational Bayes lets spare components fade
    hidden, sampled = np.zeros(mixture.means.shape, dtype=bool), survey_of(points).sampled
    for place in np.flatnonzero(known.inexact[sampled].any(axis=0)):
        rows = sampled[known.inexact[sampled, place]]
        ends, which = np.unique([known.lower[rows, place], known.upper[rows, place]], return_inverse=True)
        below = normal_tail((mixture.means[:, place] - ends[:, None]) / mixture.standard_deviations[:, place])
        low, high = below[which.reshape(2, -1)]
        # A wide range or a high limit in a few rows hides nothing that the other rows measure.
        owned = mixture.predict_proba(known.take(rows))[:, : mixture.k] * points.row_weights[rows, None]
        share = (owned * (high - low > HIDDEN_SHARE)).sum(axis=0) / points.row_weights[sampled].sum()
        hidden[:, place] = present & (share > 0.8 * mixture.weights)
    if hidden.any():
        names = tuple(columns[place] for place in np.flatnonzero(hidden.any(axis=0)).tolist())
        yield finding("hidden_component", tuple(np.flatnonzero(hidden.any(axis=1)).tolist()), names)


def _piles(points: Points) -> Iterator[tuple[int, str]]:
    """Each column's place, with "<" for a pile of exact values at its least and ">" at its greatest."""
    if points.observations.typical_error is not None:  # errors cannot be combined with limits
        return
    survey = survey_of(points)
    lower, upper = (np.asfortranarray(ends[survey.sampled]) for ends in ends_of(points.observations))
    weights = np.ones(len(lower)) if points.sampling else points.row_weights[survey.sampled]
    for place in range(points.columns):
        exact = lower[:, place] == upper[:, place]
        if max(weights @ (lower[:, place] == end[place]) for end in (survey.low, survey.high)) < PILE_ROWS:
            continue
        levels, codes = np.unique(lower[exact, place], return_inverse=True)
        if len(levels) >= LEAST_LEVELS and place not in survey.codes:
            counts = np.bincount(codes, weights[exact]).astype(float)
            if levels[0] == survey.low[place] and _begins_with_pile(levels, counts):
                yield place, "<"
            if levels[-1] == survey.high[place] and _begins_with_pile(levels[::-1], counts[::-1]):
                yield place, ">"


def _begins_with_pile(levels: Floats, counts: Floats) -> bool:
    least = max(PILE_ROWS, PILE_SHARE * counts.sum(), PILE_RATIO * counts[1:6].max())
    return bool(counts[0] >= least and abs(levels[1] - levels[0]) < MOST_GAP * levels[1:].std())
