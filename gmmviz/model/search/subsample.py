"""A small weighted table that represents a large one during a search."""

import numpy as np

from gmmviz.model.method import Method
from gmmviz.model.mixture import seeded
from gmmviz.model.observations.points import Points
from gmmviz.model.search.remembering import remembered
from gmmviz.model.search.starts import make_start

LEAST_ROWS = 5000
ROWS_PER_COMPONENT_AND_COLUMN = 40
PILOT_COMPONENTS = 12
LEAST_PILOT_WEIGHT = 0.02
# Of the sample, the shares given to the very least likely rows and to the table's least likely twentieth.
OUTLIER_SHARE, TAIL_SHARE = 0.08, 0.2


def subsample(points: Points, k: int, seed: int, least_rows: int = LEAST_ROWS) -> Points:
    """The points themselves unless they are many. A sample keeps outliers and rare groups, with small weights."""
    size = max(least_rows, ROWS_PER_COMPONENT_AND_COLUMN * k * (points.columns + 1))
    if points.rows < 3 * size:
        return points
    sample = _sample(points, size, seed)
    return sample if sample.distinct_rows(max(k, 2)) == max(k, 2) else points


def _stratified(points: Points, size: int, seed: int) -> Points:
    random = seeded(seed, 1)
    weights = points.row_weights
    surprise = -_pilot_log_density(points, random.choice(points.rows, LEAST_ROWS, replace=False), seed)
    outliers = int(OUTLIER_SHARE * size)
    tail = outliers + points.rows // 20
    order = np.argpartition(-surprise, [outliers, tail])
    chances = np.ones(points.rows)
    for stratum, share in ((order[outliers:tail], TAIL_SHARE), (order[tail:], 1 - OUTLIER_SHARE - TAIL_SHARE)):
        chances[stratum] = np.minimum(weights[stratum] * (share * size / weights[stratum].sum()), 1.0)
    rows = np.flatnonzero(random.random(points.rows) < chances)
    stood_for = weights[rows] / chances[rows]
    return points.take(rows, stood_for * (points.total / stood_for.sum()))


_sample = remembered(_stratified, 2)


def _pilot_log_density(points: Points, rows: np.ndarray, seed: int) -> np.ndarray:
    """Of all rows, under a rough fit to some. Its components share one shape, so none can stretch to cover outliers.

    Components of little weight are dropped, or an outlier among the rows would get one and seem likely.
    """
    some = Points(points.complete_values[rows], spread=points.spread)
    k = some.distinct_rows(PILOT_COMPONENTS)
    if k == 1:
        return -(points.complete_values != some.values[0]).sum(axis=1, dtype=float)
    pilot = make_start(some, k, Method("tied"), "k-means", seed)
    return pilot.reordered(np.flatnonzero(pilot.weights > LEAST_PILOT_WEIGHT)).score_samples(points.complete_values)
