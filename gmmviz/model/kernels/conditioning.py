"""The gaps' conditional moments for a tile of rows whose patterns differ, so that no marginal would repay making.

Given a row's other cells, its gaps have the covariance C = inverse(P[gaps, gaps]) and the mean μ - C P[gaps](x - μ),
where P is the precision and x has μ in its gaps. The rows of a tile have equally many gaps, so all their small
matrices are inverted at once, by the sweep operator, with the innermost loops running along the rows.
"""

import math

import numpy as np

from gmmviz.arrays import Booleans, Floats, Integers
from gmmviz.model.kernels.jit import compiled

HALF_LOG_2PI = 0.5 * math.log(2 * math.pi)
# Inverting a block of the precision magnifies rounding error. Beyond this factor the caller must use a marginal.
MOST_MAGNIFICATION = 1e6
PIVOTS_PER_LOGARITHM = 32


@compiled()
def unit_precisions(whitening: Floats, diagonal: bool) -> tuple[Floats, Floats, Floats]:
    """Each precision scaled to a unit diagonal, the widths (K, D) that scale it, and log(width × sqrt(2π))."""
    components, columns = len(whitening), whitening.shape[2]
    precisions = np.zeros((components, 0 if diagonal else columns, columns))
    widths, logs = np.empty((components, columns)), np.empty((components, columns))
    for k in range(components):
        for i in range(0 if diagonal else columns):
            for j in range(i + 1):
                for m in range(i + 1):
                    precisions[k, j, m] += whitening[k, i, j] * whitening[k, i, m]
        for j in range(columns):
            root = whitening[k, min(j, whitening.shape[1] - 1), j] if diagonal else math.sqrt(precisions[k, j, j])
            widths[k, j], logs[k, j] = 1 / root, HALF_LOG_2PI - math.log(root)
        for j in range(0 if diagonal else columns):
            for m in range(columns):
                precisions[k, j, m] *= widths[k, j] * widths[k, m]
    return precisions, widths, logs


@compiled()
def lay_out(rows: Floats, present: Booleans, x: Floats, absent: Floats, gaps: Integers) -> None:
    """Fill `x` with the rows transposed, `absent` with 1 in their gaps, and `gaps` (n, m) with the gaps' columns."""
    for b in range(len(rows)):
        found = 0
        for j in range(rows.shape[1]):
            x[j, b], absent[j, b] = rows[b, j], 1.0 - present[b, j]
            gaps[b, found] = j
            found += 1 - present[b, j]


@compiled()
def fill_means(x: Floats, absent: Floats, n: int, mean: Floats, logs: Floats, filled: Floats, line: Floats) -> None:
    """Copy `x` to `filled` with `mean` in its gaps, and add each gap's `logs` to `line`."""
    for j in range(len(mean)):
        centre, log = mean[j], logs[j]
        for b in range(n):
            filled[j, b] = x[j, b] + absent[j, b] * centre
            line[b] += absent[j, b] * log


@compiled()
def regress(
    rows: Floats, present: Booleans, gaps: Integers, mean: Floats, precision: Floats, widths: Floats,
    swept: Floats, filled: Floats, line: Floats,
) -> bool:  # fmt: skip
    """Finish `fill_means` for a covariance that is not diagonal. Returns False if that would lose too many digits.

    `swept`, (m + 2, m + 1, tile), gets -C in units of `widths` in the lower triangle of its first m lines.
    """
    n, m, offsets = len(rows), swept.shape[1] - 1, np.empty(len(mean))
    for b in range(n):
        for j in range(len(mean)):
            offsets[j] = (rows[b, j] - mean[j]) / widths[j] * present[b, j]
        for a in range(m):
            i, pull = np.uint32(gaps[b, a]), 0.0
            for j in range(len(mean)):
                pull += precision[i, j] * offsets[j]
            swept[m, a, b] = pull
            for c in range(a + 1):
                swept[a, c, b] = precision[i, np.uint32(gaps[b, c])]
    if not _sweep(swept, n, line):
        return False
    for b in range(n):
        for a in range(m):
            i = np.uint32(gaps[b, a])
            filled[i, b] -= swept[m, a, b] * widths[i]
    return True


@compiled()
def _sweep(swept: Floats, n: int, line: Floats) -> bool:
    """Sweep the first m pivots, and take half of the log of their product from `line`. The last line is spare."""
    m = swept.shape[1] - 1
    column, inverses, products, largest = swept[m + 1], np.empty(n), np.ones(n), 0.0
    for p in range(m):
        for b in range(n):
            pivot = max(swept[p, p, b], 0.01 / MOST_MAGNIFICATION)
            inverses[b] = 1 / pivot
            products[b] *= pivot
        for a in range(m + 1):
            for b in range(n):
                column[a, b] = swept[max(a, p), min(a, p), b]
        for a in range(m + 1):
            for c in range(0 if a == p else min(a + 1, m)):
                if c != p:
                    for b in range(n):
                        swept[a, c, b] -= column[a, b] * column[c, b] * inverses[b]
            for b in range(n):
                swept[max(a, p), min(a, p), b] = (-1.0 if a == p else column[a, b]) * inverses[b]
        if p == m - 1 or (p + 1) % PIVOTS_PER_LOGARITHM == 0:
            for b in range(n):
                line[b] -= 0.5 * math.log(products[b])
                products[b] = 1.0
    for a in range(m):
        for b in range(n):
            largest = max(largest, -swept[a, a, b])
    return largest < MOST_MAGNIFICATION


@compiled()
def add_variances(absent: Floats, n: int, weights: Floats, widths: Floats, sums: Floats) -> None:
    """Add the gaps' weighted variances to `sums`, for a diagonal covariance."""
    for j in range(len(widths)):
        total = 0.0
        for b in range(n):
            total += weights[b] * absent[j, b]
        sums[min(j, len(sums) - 2), j] += total * widths[j] ** 2


@compiled()
def add_covariances(gaps: Integers, n: int, weights: Floats, widths: Floats, swept: Floats, sums: Floats) -> None:
    """Add the gaps' weighted covariances, which `regress` left in `swept`, to `sums`."""
    for b in range(n):
        for a in range(swept.shape[1] - 1 if weights[b] > 0 else 0):
            i = np.uint32(gaps[b, a])
            factor = weights[b] * widths[i]
            for c in range(a + 1):
                j = np.uint32(gaps[b, c])
                sums[i, j] -= factor * widths[j] * swept[a, c, b]
