"""Whether the log or arcsinh of a column is better described by a Gaussian mixture than the column itself."""

from collections import deque
from collections.abc import Collection, Iterator, Sequence
from itertools import islice
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from gmmviz.arrays import Floats, Integers
from gmmviz.model import em
from gmmviz.model.diagnostics.column_findings import survey_of
from gmmviz.model.diagnostics.messages import Finding, Remedy, finding
from gmmviz.model.method import Method
from gmmviz.model.mixture import Mixture
from gmmviz.model.observations.bounded import ends_of, within
from gmmviz.model.observations.errors import WithErrors
from gmmviz.model.observations.points import Points
from gmmviz.model.search.starts import make_start
from gmmviz.model.selection.criteria import information

LEAST_SKEWNESS = 1.0
LEAST_ROWS = 30
# Kass and Raftery (1995) call this difference in BIC very strong evidence.
LEAST_GAIN = 10.0
# This share of the rows at each end is left out, so that a few strays cannot decide.
TRIMMED = 0.002
MOST_K, ITERATIONS = 4, 25
# In a wide table this many skewed columns are tried. If nearly all of them gain, the offer is for the rest too.
MOST_TRIED, NEARLY_ALL = 12, 0.8


class Comparison(NamedTuple):
    """A column's sampled rows, and their lowest BIC as they are and transformed."""

    column: Points
    raw: float
    transformed: float


class Skewed(NamedTuple):
    skewness: float
    cofactor: float  # for the arcsinh, or 0 where the column is positive and so has a log
    comparison: Comparison | None  # None if it was not tried


_skewed: WeakKeyDictionary[Points, dict[int, Skewed]] = WeakKeyDictionary()


def skewed_columns(points: Points, columns: Sequence[str], mixture: Mixture, raw: Collection[str]) -> Iterator[Finding]:
    """Skewed columns among the `raw` ones whose logs have a much lower BIC, with the Jacobian to make them comparable.

    A column with zeros or negative values is offered the arcsinh instead. Each scale has its own small mixtures, so
    the offer does not depend on how many components follow the tail now.
    """
    if points not in _skewed:
        _skewed[points] = _find_skewed(points, [place for place, name in enumerate(columns) if name in raw])
    found, gains = _skewed[points], {}
    tried = {place: each.comparison for place, each in found.items() if each.comparison}
    some = mixture.mapped(np.eye(points.columns)[:, list(tried)]) if tried else mixture
    for at, (place, (column, as_is, transformed)) in enumerate(tried.items()):
        marginal = some.mapped(np.eye(len(tried), 1, -at))
        fitted = _bic(column, float(column.row_weights @ column.log_density(marginal)), mixture.k)
        gains[place] = min(as_is, fitted) - transformed
    better = [place for place, gain in gains.items() if gain > LEAST_GAIN]
    is_general = len(better) >= NEARLY_ALL * MOST_TRIED
    offered = [place for place in found if place in better or (is_general and place not in gains)]
    for kind in ("log", "arcsinh"):
        if places := [place for place in offered if bool(found[place].cofactor) == (kind == "arcsinh")]:
            names, cofactors = tuple(columns[at] for at in places), tuple(found[at].cofactor for at in places)
            remedy = Remedy(kind, columns=names, values=cofactors if kind == "arcsinh" else ())
            gain = min(gains[at] for at in places) if gains.keys() >= set(places) else None
            yield finding(
                "skewed_column", (), names, remedy, skewness=max(found[at].skewness for at in places), gain=gain
            )


def _find_skewed(points: Points, places: Sequence[int]) -> dict[int, Skewed]:
    survey, found, trimmed = survey_of(points), {}, {}
    cells, weights = np.ascontiguousarray(points.values[survey.sampled].T), points.row_weights[survey.sampled]
    for place in places:
        usable = ~np.isnan(cells[place])
        if isinstance(known := points.observations, WithErrors):
            # A large error says nothing of the true values' shape, unless it is small beside its own value.
            largest = np.maximum(points.spread.scale[place], cells[place] / 5)
            usable &= known.variances[survey.sampled, place] < largest**2
        values = cells[place, usable]
        if place in survey.codes or max(len(values), weights[usable].sum()) < LEAST_ROWS:
            continue
        if (skewness := _skewness(values, weights[usable])) > LEAST_SKEWNESS:
            low, high = np.quantile(values, [TRIMMED, 1 - TRIMMED], method="nearest")
            usable &= (cells[place] >= low) & (cells[place] <= high)
            if len(np.unique(values := cells[place, usable])) > 2 * MOST_K:
                found[place] = Skewed(skewness, 0.0 if survey.low[place] > 0 else _cofactor(values), None)
                trimmed[place] = survey.sampled[usable]
    for place in list(found)[:: max(len(found) // MOST_TRIED, 1)][:MOST_TRIED]:
        found[place] = found[place]._replace(comparison=_compared(points, trimmed[place], place, found[place].cofactor))
    return found


def _cofactor(values: Floats) -> float:
    """To one digit, the size of the small values or, if larger, of the noise that takes some below zero."""
    small, negative = np.quantile(np.abs(values[values != 0]), 0.1), values[values < 0]
    return float(f"{max(small, -2 * np.median(negative) if len(negative) else 0):.0e}")


def _compared(points: Points, rows: Integers, place: int, cofactor: float) -> Comparison:
    weights = points.row_weights[rows]
    weights = weights * max(1 / weights.mean(), 1)
    ends = np.array([end[rows, place] for end in ends_of(points.observations)])[:, :, None]
    exact = (ends[0] == ends[1])[:, 0]  # a probability needs no Jacobian
    jacobian = -float(weights[exact] @ np.log(np.hypot(cofactor, ends[0, exact, 0])))
    warped = np.arcsinh(ends / cofactor) if cofactor else np.log(ends, where=ends > 0, out=np.full(ends.shape, -np.inf))
    column = Points(within(*ends), weights)
    return Comparison(column, _lowest_bic(column), _lowest_bic(Points(within(*warped), weights)) - 2 * jacobian)


def _lowest_bic(column: Points) -> float:
    """Of brief fits with a few components. One that has collapsed onto a repeated value is passed over."""
    scores, method = [], Method()
    for k in range(1, MOST_K + 1):
        step = deque(islice(em.steps(column, make_start(column, k, method, "k-means", 0), method), ITERATIONS), 1)[0]
        if k == 1 or not step.floored:
            scores.append(_bic(column, step.log_likelihood, k))
    return min(scores)


def _bic(column: Points, log_likelihood: float, k: int) -> float:
    return information(log_likelihood, Method().n_parameters(k, 1), column.total)[0]


def _skewness(values: Floats, weights: Floats) -> float:
    weights = weights / weights.sum()
    offsets = (values - weights @ values) / (np.abs(values).max() or 1)
    squares = offsets * offsets
    return float(weights @ (squares * offsets) / variance**1.5) if (variance := weights @ squares) > 0 else 0.0
