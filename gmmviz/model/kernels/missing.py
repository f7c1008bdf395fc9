"""The kernel for rows with gaps. Many rows with one pattern of gaps are run by `complete` on their marginal of the
mixture, and the others by `conditioning`.

Rows come sorted, with 0 in the gaps. Those between two `edges` have equally many gaps, and are sorted by pattern.
"""

import math

import numpy as np
from numba import types

from gmmviz.arrays import Booleans, Floats, Integers
from gmmviz.model.kernels import complete, conditioning
from gmmviz.model.kernels.conditioning import HALF_LOG_2PI
from gmmviz.model.kernels.jit import compiled, filled, given
from gmmviz.model.kernels.products import add_moments, lines, subtract_distances

TILE_ROWS = 128
MOST_SWEPT_NUMBERS = 2**20


@compiled()
def _present_first(present: Booleans, order: Integers) -> int:
    """Fill `order` with the columns present and then those missing; return how many are present."""
    seen = 0
    for j in range(len(present)):
        seen += present[j]
    first, second = 0, seen
    for j in range(len(present)):
        order[first if present[j] else second] = j
        first, second = first + present[j], second + 1 - present[j]
    return seen


@compiled()
def _taken(matrix: Floats, order: Integers, seen: int) -> Floats:
    part = np.empty((len(matrix), seen))
    for i in range(len(matrix)):
        for j in range(seen):
            part[i, j] = matrix[i, order[j]]
    return part


@compiled()
def reordered(whitening: Floats, order: Integers) -> Floats:
    """The lower triangular whitening of the columns in `order`, whose leading block whitens their marginal.

    Plane rotations of neighbouring rows restore the triangle, which keeps thin directions and skips most of the work.
    """
    lower = _taken(whitening, order, len(order))
    for column in range(len(order) - 1, 0, -1):
        for i in range(column):
            above, below = lower[i, column], lower[i + 1, column]
            if above != 0.0:
                length = math.sqrt(above * above + below * below)
                cos, sin = below / length, above / length
                for j in range(column + 1):
                    a, b = lower[i, j], lower[i + 1, j]
                    lower[i, j], lower[i + 1, j] = cos * a - sin * b, cos * b + sin * a
                lower[i, column] = 0.0
    return lower


@compiled()
def _split(
    log_peaks: Floats, whitening: Floats, log_extents: Floats, order: Integers, seen: int
) -> tuple[Floats, Floats, Floats]:
    """The marginal's log-peaks and whitening, and each component's regression (K, missing, D).

    A regression is [B, G]: the gaps' offsets from the mean are B times the present ones, with covariance GG'.
    """
    components, columns = len(whitening), len(order)
    peaks, marginal = np.empty(len(log_peaks)), np.empty((components, seen, seen))
    regressions = np.zeros((components, columns - seen, columns))
    for k in range(len(log_peaks)):
        peaks[k] = log_peaks[k]
        if k == components:
            for i in range(seen, columns):
                peaks[k] += log_extents[order[i]]
            break
        lower, regression = reordered(whitening[k], order), regressions[k]
        for i in range(seen):
            for j in range(seen):
                marginal[k, i, j] = lower[i, j]
        for i in range(seen, columns):
            peaks[k] += HALF_LOG_2PI - math.log(abs(lower[i, i]))
            for j in range(i + 1):
                value = -lower[i, j] if j < seen else 1.0 if j == i else 0.0
                for earlier in range(seen, i):
                    value -= lower[i, earlier] * regression[earlier - seen, j]
                regression[i - seen, j] = value / lower[i, i]
    return peaks, marginal, regressions


@compiled()
def _add_completed(
    part: Floats, regression: Floats, mean: Floats, origin: Floats, order: Integers, sums: Floats
) -> None:
    """Add to `sums` the expected sums of whole rows, given `part`, the sums of their present columns."""
    columns, seen = len(order), len(part) - 1
    count = part[seen, seen]
    sums[columns, columns] += count
    for i in range(seen):
        sums[columns, order[i]] += part[seen, i]
        part[i, seen] = part[seen, i]
        for j in range(i + 1):
            sums[order[i], order[j]] += part[i, j]
            part[j, i] = part[i, j]
    # A gap's expected offset from the origin is its line of `lines` times (the present offsets, 1).
    lines, products = np.empty((columns - seen, seen + 1)), np.empty(seen + 1)
    for gap in range(columns - seen):
        line, column = lines[gap], order[seen + gap]
        line[seen] = mean[column] - origin[column]
        for j in range(seen):
            line[j] = regression[gap, j]
            line[seen] += line[j] * (origin[order[j]] - mean[order[j]])
        for i in range(seen + 1):
            product = 0.0
            for j in range(seen + 1):
                product += part[i, j] * line[j]
            products[i] = product
            other = order[i] if i < seen else columns
            sums[max(column, other), min(column, other)] += product
        for earlier in range(gap + 1):
            product = 0.0
            for j in range(seen + 1):
                product += products[j] * lines[earlier, j]
            for j in range(seen, columns):
                product += count * regression[gap, j] * regression[earlier, j]
            sums[column, order[seen + earlier]] += product


@compiled()
def _add_expected(
    values: Floats, centres: Floats, means: Floats, regressions: Floats, order: Integers,
    shares: Floats, expected: Floats,
) -> None:  # fmt: skip
    """Add each Gaussian's part of the gaps' expected values, given the present `values` and their means, `centres`."""
    seen = values.shape[1]
    for row in range(len(expected)):
        for k in range(len(means)):
            for i in range(seen, len(order)):
                value = means[k, order[i]]
                for j in range(seen):
                    value += regressions[k, i - seen, j] * (values[row, j] - centres[k, j])
                expected[row, order[i]] += shares[row, k] * value


@compiled()
def _regress_singly(
    rows: Floats, present: Booleans, log_peak: Floats, mean: Floats, whitening: Floats, widths: Floats,
    swept: Floats, filled: Floats, line: Floats,
) -> None:  # fmt: skip
    """As `conditioning.regress`, from each row's own marginal, which is slower but keeps very thin directions."""
    order = np.empty(len(mean), dtype=np.int64)
    for b in range(len(rows)):
        seen = _present_first(present[b], order)
        peaks, _marginal, regressions = _split(log_peak, whitening, log_peak, order, seen)
        line[b], regression = peaks[0], regressions[0]
        for a in range(len(mean) - seen):
            i = order[seen + a]
            for j in range(seen):
                filled[i, b] += regression[a, j] * (rows[b, order[j]] - mean[order[j]])
            for c in range(a + 1):
                swept[a, c, b] = 0.0
                for j in range(seen, len(mean)):
                    swept[a, c, b] -= regression[a, j] * regression[c, j] / (widths[i] * widths[order[seen + c]])


@compiled()
def _is_one_pattern(present: Booleans) -> bool:
    differences = 0
    for j in range(present.shape[1]):
        differences += present[0, j] != present[-1, j]
    return differences == 0


@compiled(
    given(2), given(2, types.boolean), given(1, types.int64), types.int64, given(1),
    given(1), given(2), given(3), types.boolean, given(1),
    types.float64, given(2), types.boolean, types.boolean, filled(3), filled(1), filled(2), filled(2),
)  # fmt: skip
def run(
    rows: Floats, present: Booleans, edges: Integers, few_rows: int, weights: Floats,
    log_peaks: Floats, means: Floats, whitening: Floats, diagonal: bool, log_extents: Floats,
    log_cutoff: float, origins: Floats, variances_only: bool, hard: bool,
    sums: Floats, log_density: Floats, responsibilities: Floats, expected: Floats,
) -> tuple[float, float]:  # fmt: skip
    """As `complete.accumulate` or, if `sums` is empty, as `complete.score`.

    `expected` (N, D) gains the Gaussians' part of each gap's expectation. A pattern needs over `few_rows` rows to
    repay making its marginals.
    """
    (components, columns), terms = means.shape, len(log_peaks)
    precisions, widths, logs = conditioning.unit_precisions(whitening, diagonal)
    x, absent, work = lines(columns, TILE_ROWS), lines(columns, TILE_ROWS), lines(columns + 4, TILE_ROWS)
    completed, relative = lines(components * columns, TILE_ROWS), lines(terms + 2, TILE_ROWS)
    order, gaps = np.empty(columns, dtype=np.int64), np.empty((TILE_ROWS, columns + 1), dtype=np.int32)
    best = rest = 0.0
    first = edge = 0
    while first < len(rows):
        edge += first == edges[edge]
        last, seen = edges[edge], _present_first(present[first], order)
        if diagonal or last - first <= few_rows or not _is_one_pattern(present[first:last]):
            m = 0 if diagonal else columns - seen
            n = min(last - first, TILE_ROWS, 1 + MOST_SWEPT_NUMBERS // (components * (m + 2) ** 2))
            some, known = rows[first : first + n], present[first : first + n]
            swept = np.empty((components, m + 2, m + 1, n))
            conditioning.lay_out(some, known, x, absent, gaps)
            for k in range(terms):
                line, tile = relative[k], completed[k * columns : (k + 1) * columns]
                for b in range(n):
                    line[b] = log_peaks[k]
                if k == components:  # the noise component
                    conditioning.fill_means(x, absent, n, log_extents, log_extents, work, line)
                    break
                conditioning.fill_means(x, absent, n, means[k], logs[k], tile, line)
                own = widths[k], swept[k], tile, line
                if m and not conditioning.regress(some, known, gaps, means[k], precisions[k], *own):
                    _regress_singly(some, known, log_peaks[k : k + 1], means[k], whitening[k : k + 1], *own)
                subtract_distances(tile, n, means[k], whitening[k], diagonal, work, line)
            complete.exponentiate(relative, n, log_cutoff)
            complete.write_scores(relative, n, first, log_density, responsibilities)
            more_best, more_rest = complete.tile_likelihood(relative, n, weights, first, hard)
            best, rest = best + more_best, rest + more_rest
            for k in range(terms):
                line, tile = relative[k], completed[k * columns : (k + 1) * columns]
                count = complete.take_responsibilities(line, relative[terms], n, hard)[0]
                for b in range(n if len(expected) else 0):
                    for j in range(len(tile)):
                        expected[first + b, j] += line[b] * tile[j, b]
                if len(sums):
                    sums[k, -1, columns] += count
                if len(sums) and k < components and count > 0:
                    add_moments(tile, n, line, origins[k], variances_only, work, sums[k])
                    if diagonal:
                        conditioning.add_variances(absent, n, line, widths[k], sums[k])
                    else:
                        conditioning.add_covariances(gaps, n, line, widths[k], swept[k], sums[k])
            first += n
            continue
        peaks, marginal, regressions = _split(log_peaks, whitening, log_extents, order, seen)
        values, centres = _taken(rows[first:last], order, seen), _taken(means, order, seen)
        if len(sums):
            parts = np.zeros((terms, seen + 1, seen + 1))
            more_best, more_rest = complete.accumulate(
                values, weights[first:last], peaks, centres, marginal, False, log_cutoff,
                _taken(origins, order, seen), False, hard, parts,
            )  # fmt: skip
            best, rest = best + more_best, rest + more_rest
            for k in range(terms):
                if k == components:
                    sums[k, columns, columns] += parts[k, seen, seen]
                elif parts[k, seen, seen] > 0:
                    _add_completed(parts[k], regressions[k], means[k], origins[k], order, sums[k])
        else:
            shares = responsibilities[first:last]
            complete.score(values, peaks, centres, marginal, False, log_cutoff, log_density[first:last], shares)
            _add_expected(values, centres, means, regressions, order, shares, expected[first:last])
        first = last
    return best, rest
