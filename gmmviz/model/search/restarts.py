"""Starts that differ in kind as well as in seed, since each kind has shapes of data that mislead it."""

from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from itertools import cycle, islice

import numpy as np

from gmmviz.model.covariance.constraints import whole
from gmmviz.model.gaussians import WIDE_COLUMNS
from gmmviz.model.method import Method
from gmmviz.model.mixture import Mixture, seeded
from gmmviz.model.observations.points import MOST_COLUMNS, Points
from gmmviz.model.observations.spread import Spread
from gmmviz.model.search.directions import AXES, leading_coordinates
from gmmviz.model.search.remembering import remembered
from gmmviz.model.search.runs import Run
from gmmviz.model.search.starts import from_groups, make_start

# k-means on decorrelated columns, which sees groups that differ across a strong common trend.
WHITENED = "whitened"
# Each kind of start, and any simpler family that runs from it first.
KINDS = (
    ("k-means", None),
    (WHITENED, "tied"),
    ("k-means++", None),
    ("k-means++", "tied"),
    ("random points", None),
    ("k-means++", "diag"),
    (WHITENED, None),
    ("random points", "tied"),
)
SIMPLER_TOLERANCE, SIMPLER_PASSES = 2e-3, 12
FITS_A_WIDE_START, WIDE_TOLERANCE = 4, 2e-4


def varied_starts(points: Points, k: int, method: Method, seed: int) -> Iterator[Mixture]:
    """Endless and seeded. They need not obey the method's family."""
    if k > 1 and points.columns > WIDE_COLUMNS >= 2 * k:
        yield from _from_leading_axes(points, k, method, seed)
    random = seeded(seed, 2, k)
    for kind, simpler in cycle(KINDS):
        own_seed = int(random.integers(2**32))
        kind = "k-means" if kind == WHITENED and (points.columns == 1 or k == 1) else kind
        if simpler is None or simpler == method.covariance or points.columns == 1 or k == 1:
            yield _start(points, k, method, kind, own_seed)
        else:
            yield _run_briefly(points, k, Method(simpler, noise=method.noise), kind, own_seed)


def _from_leading_axes(points: Points, k: int, method: Method, seed: int) -> Iterator[Mixture]:
    """In very many columns EM can hardly move a row, so each start is the best of a few fits along the longest axes."""
    few, simpler = _leading(points, max(AXES, 2 * k)), Method("diag" if method.family.diagonal else "tied")
    starts = varied_starts(few, k, simpler, seed) if few.distinct_rows(k) == k else iter(())
    while runs := [Run(few, start, simpler) for start in islice(starts, FITS_A_WIDE_START)]:
        for run in runs:
            deque(run.advance(WIDE_TOLERANCE * few.total, 4 * SIMPLER_PASSES), maxlen=0)
        groups = max(runs, key=lambda run: run.step.objective).step.mixture.predict(few.observations)
        whole_groups = np.bincount(groups, minlength=k).all()
        yield from_groups(points, groups, k, method) if whole_groups else make_start(points, k, method, seed=seed)


def _along_leading_axes(points: Points, count: int) -> Points:
    """The rows along their longest axes, which share one scale."""
    rows = leading_coordinates(points.complete_values, points.row_weights, points.spread.scale, count)
    spread = Spread.of(rows, points.weights)
    return Points(rows, points.weights, replace(spread, scale=np.full(rows.shape[1], spread.scale.max())))


_leading = remembered(_along_leading_axes, 1, MOST_COLUMNS)


def _start(points: Points, k: int, method: Method, kind: str, seed: int) -> Mixture:
    return _whitened(points, k, seed) if kind == WHITENED else make_start(points, k, method, kind, seed)


@remembered
def _run_briefly(points: Points, k: int, method: Method, kind: str, seed: int) -> Mixture:
    """A simpler family moves rows between components freely, where a flexible one stays near its start."""
    run = Run(points, _start(points, k, method, kind, seed), method)
    deque(run.advance(SIMPLER_TOLERANCE * points.total, SIMPLER_PASSES), maxlen=0)
    return run.step.mixture


@remembered
def _whitened(points: Points, k: int, seed: int) -> Mixture:
    overall = whole(points, Method())
    whitening, ones = overall.factors.whitening[0].T, np.ones(points.columns)
    white = (points.complete_values - overall.means[0]) @ whitening
    rows = Points(white, points.weights, replace(points.spread, centre=0 * ones, scale=ones, floor=1e-6 * ones))
    if rows.distinct_rows(max(k, 2)) < max(k, 2):  # rows that differ only in their last digits have become one
        return make_start(points, k, Method("tied"), "k-means", seed)
    start = make_start(rows, k, Method("tied"), "k-means", seed).mapped(overall.factors.roots[0])
    return start.replace(means=start.means + overall.means[0])
