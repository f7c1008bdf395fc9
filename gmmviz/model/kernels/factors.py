"""From sums to covariances and their factors. On a small table, numpy's overhead would be most of an iteration."""

import math

import numpy as np
from numba import types

from gmmviz.arrays import Booleans, Floats
from gmmviz.model.kernels.jit import compiled, filled, given


@compiled(given(3), given(2), given(1), types.boolean, filled(1), filled(2), filled(3))
def moments(
    sums: Floats,
    origins: Floats,
    floor: Floats,
    variances_only: bool,
    counts: Floats,
    means: Floats,
    covariances: Floats,
) -> float:
    """Turn `accumulate`'s sums into counts, means and covariances, which are packed if the sums are.

    Returns the most that rounding error was magnified, which is (distance from the origin / width) squared.
    """
    columns, last, magnification = origins.shape[1], covariances.shape[1], 0.0
    for k in range(len(sums)):
        counts[k] = sums[k, last, columns]
    for k in range(len(origins)):
        count = max(counts[k], 1e-300)
        for i in range(columns):
            shift, line = sums[k, last, i] / count, min(i, last - 1)
            means[k, i] = origins[k, i] + shift
            covariances[k, line, i] = sums[k, line, i] / count - shift * shift
            for j in range(line):
                covariance = sums[k, i, j] / count - shift * (sums[k, last, j] / count)
                covariances[k, i, j] = covariances[k, j, i] = 0.0 if variances_only else covariance
            magnification = max(magnification, shift * shift / max(covariances[k, line, i], floor[i]))
    return magnification


@compiled(given(3), given(1), types.float64, filled(3), filled(1))
def whiten(covariances: Floats, floor: Floats, least_share: float, whitening: Floats, log_dets: Floats) -> bool:
    """Add the inverse of each Cholesky factor to `whitening`, and its log-determinant to `log_dets`.

    Gives up unless all are clear of the floor, and of `least_share` of their own variances. In units of the floor the
    trace of a covariance's inverse bounds the inverse's eigenvalues, so no eigenvalue need be found.
    """
    columns = len(floor)
    lower, floors = np.empty((columns, columns)), np.empty(columns)
    for k in range(len(covariances)):
        inverse, trace = whitening[k], 0.0
        for i in range(columns):
            floors[i] = max(floor[i], least_share * covariances[k, i, i])
            for j in range(i + 1):
                left = covariances[k, i, j]
                for m in range(j):
                    left -= lower[i, m] * lower[j, m]
                if j < i:
                    lower[i, j] = left * inverse[j, j]
                elif left <= floors[i]:
                    return False
                else:
                    inverse[i, i] = 1 / math.sqrt(left)
            for j in range(i):
                multiple = lower[i, j] * inverse[i, i]
                for m in range(j + 1):
                    inverse[i, m] -= multiple * inverse[j, m]
            for j in range(i + 1):
                trace += inverse[i, j] * inverse[i, j] * floors[j]
            if trace > 1:
                return False
            log_dets[k] += math.log(inverse[i, i])
    return True


@compiled(given(2), given(1), filled(3), filled(1), filled(1, types.boolean))
def whiten_diagonal(variances: Floats, floor: Floats, whitening: Floats, log_dets: Floats, bound: Booleans) -> None:
    """Fill in the packed whitening of (K, D) variances, and mark in `bound` the components that reach the floor."""
    for k in range(len(variances)):
        for i in range(len(floor)):
            whitening[k, 0, i] = 1 / math.sqrt(variances[k, i])
            log_dets[k] += math.log(whitening[k, 0, i])
            bound[k] |= variances[k, i] <= floor[i]
