"""A column's robust centre and scale, the step it was rounded to, and the least variance a component may have in it."""

from dataclasses import dataclass

import numpy as np

from gmmviz.arrays import Booleans, Floats, Integers

# A large table is judged on a sample of about this many cells, within these numbers of rows.
SAMPLE_CELLS = 100_000
SAMPLE_ROWS = 20_000
LEAST_SAMPLE_ROWS = 3000
# The least standard deviation, as a share of the column's scale: a floor of 1e-10 on scaled eigenvalues.
LEAST_WIDTH = 1e-5
# A column with fewer distinct values or repeats than these, such as a typed exercise, is not taken as rounded.
LEAST_LEVELS = 4
LEAST_REPEATS = 10
# A rounded column may have a few values off its grid, such as a mean put in place of a gap. Each spoils two gaps.
MOST_STRAY_GAPS = 6
# A repeated value this many scales from the other rows is a code for missing data, such as 1e30.
FAR_CODE = 1e4
# The distinct values are cut at this many quantiles. The median slice's width times their number is about 4.7 times
# the scale for one Gaussian, and far less than the scale for narrow groups that lie far apart.
SLICES = 50


@dataclass(frozen=True, eq=False)
class Spread:
    """One value per column, in the data's own units."""

    centre: Floats  # median
    scale: Floats  # median absolute deviation
    rounding: Floats  # the step between values, or 0
    floor: Floats  # every covariance is held at or above the diagonal matrix of these variances
    varied: Booleans  # false for a constant column
    group_scale: Floats  # `scale`, or less where the values lie in groups far narrower than that

    @classmethod
    def of(cls, values: Floats, weights: Floats | None) -> "Spread":
        """Missing cells are passed over. A large table is judged on a fixed random sample of its rows."""
        size = min(max(SAMPLE_CELLS // values.shape[1], LEAST_SAMPLE_ROWS), SAMPLE_ROWS)
        if weights is not None and weights.sum() < len(weights):
            weights = weights / weights.mean()  # every row was seen at least once
        sample, counts = values, weights
        if len(values) > size:
            rows, counts = drawn_rows(len(values), weights, size, np.random.default_rng(0))
            sample = values.take(rows, axis=0)
        summaries = np.array([_summarise(column, counts) for column in sample.T])
        if sample is not values:
            # A sample can miss all that varies in a column.
            for column in (summaries[:, 1] == 0).nonzero()[0]:
                summaries[column] = _summarise(values[:, column], weights)
        centre, scale, group_scale, rounding, width = summaries.T.copy()
        # A constant column has no scale of its own, and must not raise a floor that it shares with others.
        varied = scale > 0
        scale[~varied] = scale[varied].min() if varied.any() else 1.0
        width[~varied] = LEAST_WIDTH * scale[~varied]
        return cls(centre, scale, rounding, np.maximum(width, rounding / 2) ** 2, varied, group_scale)


def drawn_rows(
    rows: int, weights: Floats | None, size: int, random: np.random.Generator
) -> tuple[Integers, Floats | None]:
    """At most `size` different rows with weights, by stratified sampling, which always includes the heavy rows."""
    if weights is None:
        return random.choice(rows, size, replace=False, shuffle=False), None
    reached = weights.cumsum()
    marks = (np.arange(size) + random.random(size)) * (reached[-1] / size)
    places, counts = np.unique(reached.searchsorted(marks).clip(max=rows - 1), return_counts=True)
    return places, counts.astype(float)


def weighted_median(values: Floats, weights: Floats) -> float:
    order = values.argsort(kind="stable")  # the quickest on values that are already in runs
    reached = weights[order].cumsum()
    # A tie at exactly half must not depend on rounding error in the weights.
    low, high = order[reached.searchsorted((reached[-1] * (0.5 - 1e-12), reached[-1] * (0.5 + 1e-12)))]
    return float(values[low] + values[high]) / 2


def _levels(column: Floats, weights: Floats | None) -> tuple[Floats, Floats]:
    """The different values in order, and the weight of each."""
    present = ~np.isnan(column)
    if weights is None:
        levels, counts = np.unique(column[present], return_counts=True)
        return levels, counts.astype(float)
    levels, places = np.unique(column[present], return_inverse=True)
    return levels, np.bincount(places, weights[present]).astype(float)


def _centre_and_scale(levels: Floats, counts: Floats) -> tuple[float, float]:
    centre = weighted_median(levels, counts)
    if scale := weighted_median(np.abs(levels - centre), counts):
        return centre, scale
    # Where most rows have one value, the rest give the scale.
    levels, counts = levels[levels != centre], counts[levels != centre]
    scale, elsewhere = weighted_median(np.abs(levels - centre), counts), weighted_median(levels, counts)
    own_scale = weighted_median(np.abs(levels - elsewhere), counts)
    return (elsewhere, own_scale) if scale > FAR_CODE * own_scale > 0 else (centre, scale)


def _summarise(column: Floats, weights: Floats | None) -> tuple[float, float, float, float, float]:
    """A column's centre, scale, group scale, rounding step and least standard deviation."""
    levels, counts = _levels(column, weights)
    if len(levels) < 2:
        return float(levels.sum()), 0.0, 0.0, 0.0, 0.0
    centre, scale = _centre_and_scale(levels, counts)
    gaps = levels[1:] - levels[:-1]
    middle = len(gaps) // 2
    # The middle level, unlike the median, stays among the real values however many rows hold a code such as 1e30.
    resolution = 16 * float(np.spacing(np.abs(levels[middle : middle + 2]).max()))
    typical = float(np.partition(gaps, middle)[middle])
    # Groups far narrower than the distance between them show in the gaps, and must stay above the floor.
    width = max(min(LEAST_WIDTH * scale, 0.1 * typical), resolution)
    rounding = 0.0
    if len(levels) >= LEAST_LEVELS and counts.sum() - len(levels) >= LEAST_REPEATS and typical > resolution:
        real = gaps > resolution
        rounding = _common_step(gaps[real], np.minimum(counts[1:], counts[:-1])[real] / counts.sum(), typical)
    # Slices of the different values, so that a repeated value is not taken for a narrow group.
    edges = levels[:: max(len(levels) // SLICES, 1)]
    slices = np.sort(edges[1:] - edges[:-1])
    return centre, scale, min(scale, float(slices[len(slices) // 2]) * len(slices)), rounding, width


def _common_step(gaps: Floats, shares: Floats, typical: float) -> float:
    """The typical gap, or else the smallest, if the others are whole multiples of it; otherwise 0."""
    for step in (typical, gaps.min()):
        multiples = np.minimum(gaps, 99 * step) / step
        # The error of a long gap's multiple grows with it, so only short ones can tell.
        short = multiples < 50
        stray = short & (np.abs(multiples - np.maximum(np.rint(multiples), 1)) > 0.02)
        strays, fitting = int(stray.sum()), int((short & ~stray).sum())
        if fitting >= max(LEAST_LEVELS - 1, 2 * strays) and strays <= MOST_STRAY_GAPS and shares[stray].sum() < 0.25:
            return float(np.median(gaps[~stray & (multiples < 1.5)]))
    return 0.0
