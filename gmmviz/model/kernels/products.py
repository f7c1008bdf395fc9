"""The two matrix products of a pass, on a tile `x` of `n` rows laid out columns by rows.

Both are triangular. Columns go four at a time, which spares loads and stores, after the first D mod 4 have gone singly.
Two columns, the commonest case, go in one loop. `work` has D + 4 lines: the offsets from a mean, and then the four
being worked on.
"""

import numpy as np

from gmmviz.arrays import Floats
from gmmviz.model.kernels.jit import compiled

# The squared distance between two means beyond which `shift_distances` would lose more than four digits.
FAR_APART = 1e4
ROOT_HALF = 0.5**0.5


@compiled()
def lines(count: int, tile: int) -> Floats:
    """Working space for a tile. Each line starts a cache line, and they are staggered so as to use all of the cache."""
    space = np.empty(count * (tile + 8) + 8)
    first = -np.int64(space.ctypes.data) % 64 // 8
    return space[first : first + count * (tile + 8)].reshape(count, tile + 8)


@compiled()
def subtract_distances(
    x: Floats, n: int, mean: Floats, whitening: Floats, diagonal: bool, work: Floats, log_joint: Floats
) -> None:
    """Take half of each row's squared Mahalanobis distance from `log_joint`. `whitening` is lower triangular."""
    columns = len(mean)
    if columns == 2 and not diagonal:
        m0, m1, a0, b0, b1 = (
            mean[0],
            mean[1],
            ROOT_HALF * whitening[0, 0],
            ROOT_HALF * whitening[1, 0],
            ROOT_HALF * whitening[1, 1],
        )
        for b in range(n):
            t, u = x[0, b] - m0, x[1, b] - m1
            log_joint[b] -= (a0 * t) ** 2 + (b0 * t + b1 * u) ** 2
        return
    for i in range(columns if diagonal else columns % 4):
        centre, scale = mean[i], whitening[min(i, len(whitening) - 1), i]
        if diagonal or i == 0:
            for b in range(n):
                log_joint[b] -= 0.5 * (scale * (x[i, b] - centre)) ** 2
        else:
            m0, m1, a0, a1 = mean[0], mean[1], whitening[i, 0], whitening[i, 1] * (i - 1)
            for b in range(n):
                log_joint[b] -= 0.5 * (a0 * (x[0, b] - m0) + a1 * (x[1, b] - m1) + scale * (x[i, b] - centre)) ** 2
    for i in range(columns if diagonal else columns % 4, columns, 4):
        _subtract_four(x, n, mean, whitening, i, work, log_joint)


@compiled()
def _subtract_four(x: Floats, n: int, mean: Floats, whitening: Floats, i: int, work: Floats, log_joint: Floats) -> None:
    """The part of `subtract_distances` for the whitened columns from `i` to `i + 3`."""
    za, zb, zc, zd = work[-4], work[-3], work[-2], work[-1]
    a0, b0, b1 = whitening[i, i], whitening[i + 1, i], whitening[i + 1, i + 1]
    (c0, c1, c2, c3), (d0, d1, d2, d3) = _four(whitening, i + 2, i), _four(whitening, i + 3, i)
    m0, m1, m2, m3 = mean[i], mean[i + 1], mean[i + 2], mean[i + 3]
    for b in range(n):
        t, u, v, w = x[i, b] - m0, x[i + 1, b] - m1, x[i + 2, b] - m2, x[i + 3, b] - m3
        work[i, b], work[i + 1, b], work[i + 2, b], work[i + 3, b] = t, u, v, w
        za[b], zb[b], zc[b] = a0 * t, b0 * t + b1 * u, c0 * t + c1 * u + c2 * v
        zd[b] = d0 * t + d1 * u + d2 * v + d3 * w
    for j in range(i % 4):
        a0, b0, c0, d0, m0 = whitening[i, j], whitening[i + 1, j], whitening[i + 2, j], whitening[i + 3, j], mean[j]
        for b in range(n):
            t = x[j, b] - m0
            za[b], zb[b], zc[b], zd[b] = za[b] + a0 * t, zb[b] + b0 * t, zc[b] + c0 * t, zd[b] + d0 * t
    for j in range(i % 4, i, 4):
        (a0, a1, a2, a3), (b0, b1, b2, b3) = _four(whitening, i, j), _four(whitening, i + 1, j)
        (c0, c1, c2, c3), (d0, d1, d2, d3) = _four(whitening, i + 2, j), _four(whitening, i + 3, j)
        for b in range(n):
            t, u, v, w = work[j, b], work[j + 1, b], work[j + 2, b], work[j + 3, b]
            za[b] += a0 * t + a1 * u + a2 * v + a3 * w
            zb[b] += b0 * t + b1 * u + b2 * v + b3 * w
            zc[b] += c0 * t + c1 * u + c2 * v + c3 * w
            zd[b] += d0 * t + d1 * u + d2 * v + d3 * w
    for b in range(n):
        log_joint[b] -= 0.5 * (za[b] * za[b] + zb[b] * zb[b] + zc[b] * zc[b] + zd[b] * zd[b])


@compiled()
def shift_distances(
    x: Floats, n: int, first: Floats, mean: Floats, whitening: Floats, known: Floats, peak: float, log_joint: Floats
) -> bool:
    """As `subtract_distances`, given its result `known` for the mean `first` and the log-peak `peak`.

    With one covariance the two distances differ by a linear function. Does nothing if the means are too far apart.
    """
    slope, apart = np.zeros(len(mean)), 0.0
    for i in range(len(mean)):
        white = 0.0
        for j in range(i + 1):
            white += whitening[i, j] * (mean[j] - first[j])
        for j in range(i + 1):
            slope[j] += whitening[i, j] * white
        apart += white * white
    if apart > FAR_APART:
        return False
    for b in range(n):
        log_joint[b] -= 0.5 * apart + peak
    for j in range(len(mean)):
        centre, rise = first[j], slope[j]
        for b in range(n):
            log_joint[b] += rise * (x[j, b] - centre)
    for b in range(n):
        log_joint[b] += known[b]
    return True


@compiled()
def add_moments(x: Floats, n: int, weights: Floats, origin: Floats, diagonal: bool, work: Floats, sums: Floats) -> None:
    """Add weighted offsets from `origin` to the last line of `sums`, and their products to its lower triangle."""
    columns, last = len(origin), len(sums) - 1
    if columns == 2 and not diagonal:
        m0, m1, a, c, aa, ac, cc = origin[0], origin[1], 0.0, 0.0, 0.0, 0.0, 0.0
        for b in range(n):
            t, u = x[0, b] - m0, x[1, b] - m1
            v, w = t * weights[b], u * weights[b]
            a, c, aa, ac, cc = a + v, c + w, aa + v * t, ac + v * u, cc + w * u
        for i, j, total in ((2, 0, a), (2, 1, c), (0, 0, aa), (1, 0, ac), (1, 1, cc)):
            sums[i, j] += total
        return
    for i in range(columns if diagonal else columns % 4):
        centre, first, second = origin[i], 0.0, 0.0
        for b in range(n):
            offset = x[i, b] - centre
            first += offset * weights[b]
            second += offset * weights[b] * offset
        sums[last, i] += first
        sums[min(i, last - 1), i] += second
        for j in range(0 if diagonal else i):
            other, second = origin[j], 0.0
            for b in range(n):
                second += (x[i, b] - centre) * weights[b] * (x[j, b] - other)
            sums[i, j] += second
    for i in range(columns if diagonal else columns % 4, columns, 4):
        _add_four_lines(x, n, weights, origin, i, work, sums)


@compiled()
def _add_four_lines(x: Floats, n: int, weights: Floats, origin: Floats, i: int, work: Floats, sums: Floats) -> None:
    """The part of `add_moments` for the columns from `i` to `i + 3`. It adds to a few cells above the diagonal too."""
    za, zb, zc, zd = work[-4], work[-3], work[-2], work[-1]
    for m in range(4):
        centre, first, line = origin[i + m], 0.0, len(work) - 4 + m
        for b in range(n):
            offset = x[i + m, b] - centre
            work[i + m, b], work[line, b] = offset, offset * weights[b]
            first += offset * weights[b]
        sums[-1, i + m] += first
    for j in range(i % 4):
        centre, a0, b0, c0, d0 = origin[j], 0.0, 0.0, 0.0, 0.0
        for b in range(n):
            t = x[j, b] - centre
            a0, b0, c0, d0 = a0 + za[b] * t, b0 + zb[b] * t, c0 + zc[b] * t, d0 + zd[b] * t
        for m, total in enumerate((a0, b0, c0, d0)):
            sums[i + m, j] += total
    for j in range(i % 4, i + 1, 4):
        a0 = a1 = a2 = a3 = b0 = b1 = b2 = b3 = c0 = c1 = c2 = c3 = d0 = d1 = d2 = d3 = 0.0
        for b in range(n):
            t, u, v, w = work[j, b], work[j + 1, b], work[j + 2, b], work[j + 3, b]
            a0, a1, a2, a3 = a0 + za[b] * t, a1 + za[b] * u, a2 + za[b] * v, a3 + za[b] * w
            b0, b1, b2, b3 = b0 + zb[b] * t, b1 + zb[b] * u, b2 + zb[b] * v, b3 + zb[b] * w
            c0, c1, c2, c3 = c0 + zc[b] * t, c1 + zc[b] * u, c2 + zc[b] * v, c3 + zc[b] * w
            d0, d1, d2, d3 = d0 + zd[b] * t, d1 + zd[b] * u, d2 + zd[b] * v, d3 + zd[b] * w
        _add_four(sums, i, j, a0, a1, a2, a3)
        _add_four(sums, i + 1, j, b0, b1, b2, b3)
        _add_four(sums, i + 2, j, c0, c1, c2, c3)
        _add_four(sums, i + 3, j, d0, d1, d2, d3)


@compiled()
def _four(matrix: Floats, i: int, j: int) -> tuple[float, float, float, float]:
    return matrix[i, j], matrix[i, j + 1], matrix[i, j + 2], matrix[i, j + 3]


@compiled()
def _add_four(matrix: Floats, i: int, j: int, a: float, b: float, c: float, d: float) -> None:
    matrix[i, j] += a
    matrix[i, j + 1] += b
    matrix[i, j + 2] += c
    matrix[i, j + 3] += d
