"""The classes' means or shares of a column that was not fitted, by the method of Bolck, Croon and Hagenaars (BCH).

Rows assigned to the wrong class make the classes look more alike than they are. The model says how often that happens,
so each row is weighted by the inverse of the matrix of those errors. The standard errors are sandwich estimates that
take the mixture as known. The column is assumed to be independent of the fitted ones within each class.
"""

from dataclasses import dataclass

import numpy as np

from gmmviz.arrays import Booleans, Floats, Integers
from gmmviz.model.membership.classification import Classification
from gmmviz.model.observations.points import Points
from gmmviz.model.tails import chi_squared_tail, interval_width


@dataclass(frozen=True, eq=False)
class Comparison:
    """One column in each of C classes. It has L levels, or L = 1 for a mean.

    Attributes
    ----------
    estimates, standard_errors : ndarray of shape (C, L)
        NaN for a class that has too few rows to say.
    intervals : ndarray of shape (C, L, 2)
    statistic, degrees_of_freedom, p_value
        The chi-squared test that the classes are all alike: Wald's for means, and the score test for shares.
        With fewer than two classes to compare there is no test, and `p_value` is NaN.
    rows : int
        How many of the fitted rows have a value.
    """

    estimates: Floats
    standard_errors: Floats
    intervals: Floats
    statistic: float
    degrees_of_freedom: int
    p_value: float
    rows: int


class _Rows:
    """The rows that have a value, and their BCH weights."""

    def __init__(self, points: Points, classification: Classification, present: Booleans) -> None:
        self.assigned, self.weights = classification.assigned[present].astype(np.intp), points.row_weights[present]
        # A row's part in a variance: a count stands for so many independent rows, and a sampling weight scales one.
        self.squares = self.weights**2 if points.sampling else self.weights
        self.classes = len(classification.joint)
        self.counts = self.by_class(self.weights)
        used = np.ix_(*[classification.counts > 0] * 2)  # nothing can be known of a class to which no row goes
        errors = classification.joint[used].T
        self.inverse = np.zeros_like(classification.joint)  # at [s, t], the weight in t of a row assigned to s
        self.inverse[used] = np.linalg.pinv(errors / errors.sum(axis=1, keepdims=True))
        self.sizes = self.counts @ self.inverse
        self.known = (self.sizes > 0) & (self.counts > 0)
        self.inverse = self.inverse / np.where(self.known, self.sizes, np.nan)

    def by_class(self, values: Floats) -> Floats:
        return np.bincount(self.assigned, values, self.classes).astype(float)


def compare_means(points: Points, classification: Classification, values: Floats, level: float = 0.95) -> Comparison:
    """The mean of `values` (N,), which are NaN where missing, in each class."""
    present = np.isfinite(values)
    rows, values = _Rows(points, classification, present), values[present]
    centre = float(np.median(values[:: 1 + len(values) // 1000]))
    scale = float(np.abs(values - centre).max()) or 1.0
    values, inverse = (values - centre) / scale, rows.inverse
    sums = rows.by_class(rows.weights * values)
    means, own = sums @ inverse, sums / np.where(rows.counts > 0, rows.counts, 1)
    residuals = values - own[rows.assigned]
    pulls = rows.squares * residuals
    zeroth, first, second = (rows.by_class(each)[:, None] for each in (rows.squares, pulls, pulls * residuals))
    offsets = inverse * (own[:, None] - means)
    mixed = (first * inverse).T @ offsets
    covariance = (second * inverse).T @ inverse + mixed + mixed.T + (zeroth * offsets).T @ offsets
    # One row has a mean but no spread, so its class has no interval and stays out of the test.
    tested = rows.known & (
        np.maximum(rows.counts * (not points.sampling), np.bincount(rows.assigned, minlength=rows.classes)) > 1
    )
    contrasts = np.diff(np.eye(rows.classes)[tested][:, tested], axis=0)
    gaps, spread = contrasts @ means[tested], contrasts @ covariance[np.ix_(tested, tested)] @ contrasts.T
    # The small ridge keeps the statistic finite where the column is constant within the classes.
    statistic = gaps @ np.linalg.solve(spread + (1e-12 * spread.trace() + 1e-24) * np.eye(len(gaps)), gaps)
    estimates = (centre + scale * means)[:, None]
    errors = scale * np.sqrt(np.where(tested, np.maximum(covariance.diagonal(), 0), np.nan))[:, None]
    intervals = estimates[..., None] + interval_width(level) * errors[..., None] * (-1, 1)
    return _tested(estimates, errors, intervals, float(statistic), len(gaps), len(values))


def compare_shares(
    points: Points, classification: Classification, codes: Integers, levels: int, level: float = 0.95
) -> Comparison:
    """The share of each of `levels` categories in each class. `codes` (N,) are from 0, and -1 where missing.

    The intervals are Wilson's, with the sandwich variance. A corrected share can fall outside 0 to 1, and is clipped.
    """
    rows = _Rows(points, classification, codes >= 0)
    cells, inverse = rows.assigned * levels + codes[codes >= 0], rows.inverse
    table, squares = (
        np.bincount(cells, each, rows.classes * levels).reshape(-1, levels).astype(float)
        for each in (rows.weights, rows.squares)
    )
    shares, hits = inverse.T @ table, (inverse**2).T @ squares
    per_row = hits.sum(axis=1, keepdims=True)  # 1 / the class's effective number of rows
    variances = hits * (1 - shares) ** 2 + (per_row - hits) * shares**2
    z, shares = interval_width(level), shares.clip(0, 1)
    pull, reach = z**2 * per_row, z * np.sqrt(variances + (z * per_row / 2) ** 2)
    intervals = ((shares + pull / 2)[..., None] + reach[..., None] * (-1, 1)) / (1 + pull[..., None])
    statistic, freedom = _score_test(table, squares)
    return _tested(shares, np.sqrt(variances), intervals.clip(0, 1), statistic, freedom, len(cells))


def _score_test(table: Floats, squares: Floats) -> tuple[float, int]:
    """Pearson's test of the assigned classes by level, extended to sampling weights.

    The corrected shares are all alike exactly when the assigned classes' are. Unlike Wald's test, this one holds when
    a class has no row of some level.
    """
    used = np.ix_(table.any(axis=1), table.any(axis=0))
    table, squares = table[used], squares[used]
    shares, sizes = table / table.sum(axis=1, keepdims=True), table.sum(axis=1) ** 2 / squares.sum(axis=1)
    deviations = np.eye(table.shape[1]) - table.sum(axis=0) / table.sum()
    covariance = (deviations.T * squares.sum(axis=0) / squares.sum()) @ deviations
    gaps = (shares - sizes @ shares / sizes.sum())[:, 1:]
    statistic = sizes @ (gaps * np.linalg.solve(covariance[1:, 1:], gaps.T).T).sum(axis=1)
    return float(statistic), (table.shape[0] - 1) * (table.shape[1] - 1)


def _tested(
    estimates: Floats, errors: Floats, intervals: Floats, statistic: float, freedom: int, rows: int
) -> Comparison:
    p_value = chi_squared_tail(freedom, statistic) if freedom else np.nan
    return Comparison(estimates, errors, intervals, statistic, freedom, p_value, rows)
