"""The E-step and the M-step's sums for exact rows: `textbook` in one compiled pass.

Rows are taken a tile at a time and laid out columns by rows, so that a tile stays in the first-level cache and every
innermost loop runs along rows in vector registers. Each component is whitened and summed about its own mean, which
keeps every digit however tight or far it is.
"""

import math

import numpy as np
from numba import types

from gmmviz.arrays import Floats
from gmmviz.model.kernels.jit import compiled, filled, given
from gmmviz.model.kernels.products import add_moments, lines, shift_distances, subtract_distances

# 64 totals of at most 501 terms each can be multiplied without overflow, and then need one logarithm.
ROWS_PER_LOGARITHM = 64
# From this many columns, it pays to whiten the rows only once for components that share a covariance.
LEAST_COLUMNS_TO_SHARE = 8


@compiled()
def _tile_rows(rows: int, columns: int) -> int:
    return min(768 if columns < 3 else 256, (rows + 8) // 8 * 8)


@compiled()
def _exp(x: float) -> float:
    """exp(x) for -700 <= x <= 0, to about 1e-14. Unlike the C library's, it vectorises."""
    halvings = np.floor(x * 1.4426950408889634 + 0.5)
    r = x - halvings * 0.6931471805599453
    high = 1 / 5040 + r * (1 / 40320 + r * (1 / 362880 + r * (1 / 3628800 + r / 39916800)))
    series = 1 + r * (1 + r * (1 / 2 + r * (1 / 6 + r * (1 / 24 + r * (1 / 120 + r * (1 / 720 + r * high))))))
    # Adding 2^52 + 1023 leaves the exponent of 2^halvings in the lowest bits.
    return series * np.int64(np.float64(halvings + (2.0**52 + 1023)).view(np.int64) << 52).view(np.float64)


@compiled()
def _relative_densities(
    rows: Floats,
    log_peaks: Floats,
    means: Floats,
    whitening: Floats,
    diagonal: bool,
    log_cutoff: float,
    x: Floats,
    work: Floats,
    relative: Floats,
) -> None:
    """The log-sum-exp of a tile. Fills `relative`, (terms + 2, tile), and `x` with the rows transposed.

    Line k holds weight × density of term k as a multiple of the row's largest. The next line holds their totals, and
    the last holds log(largest). A term past the last mean has a constant density: it is the noise component.
    """
    n, terms = len(rows), len(log_peaks)
    for j in range(rows.shape[1]):
        for b in range(n):
            x[j, b] = rows[b, j]
    for k in range(terms):
        line, peak = relative[k], log_peaks[k]
        for b in range(n):
            line[b] = peak
        if k < len(means):
            shared = k > 0 and len(whitening) == 1 and not diagonal and len(x) >= LEAST_COLUMNS_TO_SHARE
            if not (
                shared and shift_distances(x, n, means[0], means[k], whitening[0], relative[0], log_peaks[0], line)
            ):
                subtract_distances(x, n, means[k], whitening[min(k, len(whitening) - 1)], diagonal, work, line)
    exponentiate(relative, n, log_cutoff)


@compiled()
def exponentiate(relative: Floats, n: int, log_cutoff: float) -> None:
    """Turn a tile's log(weight × density) of each term into the lines that `_relative_densities` describes."""
    terms = len(relative) - 2
    totals, largest = relative[terms], relative[terms + 1]
    for b in range(n):
        totals[b], largest[b] = 0.0, -1e308
    for k in range(terms):
        line = relative[k]
        for b in range(n):
            largest[b] = max(largest[b], line[b])
    for k in range(terms):
        line = relative[k]
        for b in range(n):
            gap = line[b] - largest[b]
            ratio = _exp(max(gap, log_cutoff)) if gap > log_cutoff else 0.0
            line[b] = ratio
            totals[b] += ratio


@compiled()
def tile_likelihood(relative: Floats, n: int, weights: Floats, start: int, hard: bool) -> tuple[float, float]:
    """The two parts of a tile's log-likelihood. The totals become the factors that `take_responsibilities` needs."""
    totals, largest, best, rest = relative[len(relative) - 2], relative[len(relative) - 1], 0.0, 0.0
    if len(weights):
        for b in range(n):
            best += weights[start + b] * largest[b]
            rest += weights[start + b] * math.log(totals[b])
            totals[b] = weights[start + b] / (1.0 if hard else totals[b])
    else:
        for first in range(0, n, ROWS_PER_LOGARITHM):
            some, product = totals[first : min(n, first + ROWS_PER_LOGARITHM)], 1.0
            for b in range(len(some)):
                product *= some[b]
            rest += math.log(product)
        for b in range(n):
            best += largest[b]
            totals[b] = 1.0 if hard else 1.0 / totals[b]
    return best, rest


@compiled()
def take_responsibilities(line: Floats, totals: Floats, n: int, hard: bool) -> tuple[float, int]:
    """Turn a term's line into weight × responsibility. Returns their sum, and how many rows have any."""
    count, members = 0.0, 0
    if hard:  # the first of a row's largest terms takes all of its weight
        for b in range(n):
            line[b] = totals[b] if line[b] >= 1.0 else 0.0
            totals[b] -= line[b]
            count += line[b]
            members += line[b] > 0
    else:
        for b in range(n):
            line[b] *= totals[b]
            count += line[b]
            members += line[b] > 0
    return count, members


@compiled()
def write_scores(relative: Floats, n: int, start: int, log_density: Floats, responsibilities: Floats) -> None:
    """Copy a tile's results to the rows from `start` on. An empty array is skipped."""
    terms = len(relative) - 2
    if len(log_density):
        for b in range(n):
            log_density[start + b] = relative[terms + 1, b] + math.log(relative[terms, b])
    if len(responsibilities):
        for b in range(n):
            inverse = 1.0 / relative[terms, b]
            for k in range(terms):
                responsibilities[start + b, k] = relative[k, b] * inverse


@compiled()
def _pack_members(x: Floats, n: int, weights: Floats, packed: Floats) -> int:
    """Move the rows that have any weight, and their weights, to the front; return how many there are."""
    members = 0
    for b in range(n):
        if weights[b] > 0:
            weights[members] = weights[b]
            for j in range(len(x)):
                packed[j, members] = x[j, b]
            members += 1
    return members


@compiled(
    given(2), given(1), given(1), given(2), given(3), types.boolean, types.float64,
    given(2), types.boolean, types.boolean, filled(3),
)  # fmt: skip
def accumulate(
    rows: Floats,
    weights: Floats,
    log_peaks: Floats,
    means: Floats,
    whitening: Floats,
    diagonal: bool,
    log_cutoff: float,
    origins: Floats,
    variances_only: bool,
    hard: bool,
    sums: Floats,
) -> tuple[float, float]:
    """As `Observations.accumulate` describes. `whitening` and `sums` may be packed, and `sums` may be empty."""
    columns, terms, tile = rows.shape[1], len(log_peaks), _tile_rows(len(rows), rows.shape[1])
    x, packed = lines(columns, tile), lines(columns, tile)
    work, relative = lines(columns + 4, tile), lines(terms + 2, tile)
    best = rest = 0.0
    for start in range(0, len(rows), tile):
        n = min(tile, len(rows) - start)
        _relative_densities(
            rows[start : start + n], log_peaks, means, whitening, diagonal, log_cutoff, x, work, relative
        )
        tile_best, tile_rest = tile_likelihood(relative, n, weights, start, hard)
        best, rest = best + tile_best, rest + tile_rest
        for k in range(len(sums)):
            line = relative[k]
            count, members = take_responsibilities(line, relative[terms], n, hard)
            sums[k, -1, columns] += count
            if k < len(means) and members:
                sparse = columns > 4 and not variances_only and 3 * members < n
                used = _pack_members(x, n, line, packed) if sparse else n
                add_moments(packed if sparse else x, used, line, origins[k], variances_only, work, sums[k])
    return best, rest


@compiled(given(2), given(1), given(2), given(3), types.boolean, types.float64, filled(1), filled(2))
def score(
    rows: Floats,
    log_peaks: Floats,
    means: Floats,
    whitening: Floats,
    diagonal: bool,
    log_cutoff: float,
    log_density: Floats,
    responsibilities: Floats,
) -> None:
    """Fill in each row's log-density (N,) and responsibilities (N, terms). Either may be empty, and is then skipped."""
    columns, terms, tile = rows.shape[1], len(log_peaks), _tile_rows(len(rows), rows.shape[1])
    x, work, relative = lines(columns, tile), lines(columns + 4, tile), lines(terms + 2, tile)
    for start in range(0, len(rows), tile):
        n = min(tile, len(rows) - start)
        _relative_densities(
            rows[start : start + n], log_peaks, means, whitening, diagonal, log_cutoff, x, work, relative
        )
        write_scores(relative, n, start, log_density, responsibilities)
