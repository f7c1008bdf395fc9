"""A column's robust centre and scale, the step it was rounded to, and the least variance a component may have in it."""

from dataclasses import dataclass

import numpy as np

from gmmviz.arrays import Floats

SURVEY_ROWS = 20_000
# The least standard deviation, as a share of the column's scale: a floor of 1e-10 on scaled eigenvalues.
LEAST_WIDTH = 1e-5
# Fewer levels or repeats than these are a few piles or a typed exercise, and no evidence of rounding.
LEAST_LEVELS = 4
LEAST_REPEATS = 10


@dataclass(frozen=True, eq=False)
class Spread:
    """One value per column, in the data's own units."""

    centre: Floats  # median
    scale: Floats  # median absolute deviation
    rounding: Floats  # the step between values, or 0
    floor: Floats  # every covariance is held at or above the diagonal matrix of these variances

    @classmethod
    def of(cls, values: Floats, weights: Floats | None) -> "Spread":
        """Missing cells are passed over. A large table is judged on a fixed random sample of its rows."""
        rows: slice | np.ndarray = slice(None)
        if len(values) > SURVEY_ROWS:
            rows = np.random.default_rng(0).integers(len(values), size=SURVEY_ROWS)
        surveyed, counts = values[rows], np.ones(len(values[rows])) if weights is None else weights[rows]
        centre, scale, rounding, width = np.array([_survey(column, counts) for column in surveyed.T]).T
        # A constant column has no scale of its own, and must not raise a floor that it shares with others.
        varied = scale > 0
        scale[~varied] = scale[varied].min() if varied.any() else 1.0
        width[~varied] = LEAST_WIDTH * scale[~varied]
        return cls(centre.copy(), scale.copy(), rounding.copy(), np.maximum(width, rounding / 2) ** 2)


def _median(ordered: Floats, counts: Floats) -> float:
    reached = np.cumsum(counts)
    half = reached[-1] / 2
    return float(ordered[reached.searchsorted(half, "left")] + ordered[reached.searchsorted(half, "right")]) / 2


def _survey(column: Floats, counts: Floats) -> tuple[float, float, float, float]:
    present = ~np.isnan(column)
    levels, places = np.unique(column[present], return_inverse=True)
    if len(levels) < 2:
        return float(levels.sum()), 0.0, 0.0, 0.0
    counts = np.bincount(places, counts[present])
    centre = _median(levels, counts)
    deviations = np.abs(levels - centre)
    order = deviations.argsort()
    # Where most rows are one pile, the rest give the scale.
    scale = _median(deviations[order], counts[order]) or _median(deviations[order[1:]], counts[order[1:]])
    gaps = np.diff(levels)
    resolution = 16 * float(np.spacing(abs(centre) + scale))
    # Groups far narrower than the distance between them show in the gaps, and must stay above the floor.
    width = max(min(LEAST_WIDTH * scale, 0.1 * float(np.median(gaps))), resolution)
    repeated = len(levels) >= LEAST_LEVELS and counts.sum() - len(levels) >= LEAST_REPEATS
    return centre, scale, _common_step(gaps[gaps > resolution]) if repeated else 0.0, width


def _common_step(gaps: Floats) -> float:
    """The smallest gap if the others are whole multiples of it, or else 0."""
    if not len(gaps):
        return 0.0
    multiples = gaps / gaps.min()
    # The error of a long gap's multiple grows with it, so only short ones can tell.
    short = multiples[multiples < 50]
    if len(short) < LEAST_LEVELS - 1 or np.abs(short - np.rint(short)).max() > 0.02:
        return 0.0
    return float(np.median(gaps[multiples < 1.5]))
