"""The arithmetic of a SQUAREM step, on the priors, means and packed covariances of three successive mixtures."""

import math

import numpy as np
from numba import types

from gmmviz.arrays import Floats
from gmmviz.model.kernels.jit import compiled, filled, given


@compiled(filled(2), types.int64, types.int64, given(3))
def step_length(path: Floats, terms: int, components: int, whitening: Floats) -> float:
    """The size of the first step over that of the second's difference from it. Those two replace the last two lines.

    Each line of `path` holds one mixture's parameters end to end. Sizes are in the Fisher metric of the last, whose
    `whitening` is packed as the covariances are, so they are the same in any units.
    """
    matrices, lines, columns = whitening.shape
    priors, sizes, half = path[2, :terms].copy(), np.zeros(3), np.empty(columns)
    for i in range(path.shape[1]):
        path[1, i], path[2, i] = path[1, i] - path[0, i], (path[2, i] - path[1, i]) - (path[1, i] - path[0, i])
    for at in range(1, 3):
        reshaped = 0.0
        for k in range(terms):
            sizes[at] += path[at, k] ** 2 / (priors[k] + 1e-300)
        for k in range(components):
            white, moved = whitening[min(k, matrices - 1)], 0.0
            mean = path[at, terms + k * columns :]
            covariance = path[at, terms + components * columns + k * lines * columns :]
            reshaped *= k >= matrices
            for i in range(columns):
                if lines == 1:
                    moved += (white[0, i] * mean[i]) ** 2
                    reshaped += (white[0, i] ** 2 * covariance[i]) ** 2 if k < matrices else 0.0
                    continue
                total = 0.0
                for j in range(i + 1):
                    total += white[i, j] * mean[j]
                moved += total * total
                for j in range(i + 1 if k < matrices else 0):  # line i of W times the change, and then of that times W'
                    total, line = 0.0, covariance[j * columns :]
                    for m in range(i + 1):
                        total += white[i, m] * line[m]
                    half[j], total = total, 0.0
                    for m in range(j + 1):
                        total += half[m] * white[j, m]
                    reshaped += total * total * (1 if i == j else 2)
            sizes[at] += priors[k] * (moved + reshaped / 2)
    return math.sqrt(sizes[1] / sizes[2]) if sizes[2] > 0 else 0.0


@compiled(given(2), types.float64, types.int64, filled(1), filled(3))
def extrapolate(path: Floats, length: float, terms: int, ahead: Floats, spare: Floats) -> bool:
    """Fill `ahead` with the parameters `length` along the `path` that `step_length` left.

    Returns False if a weight, or a variance in any direction, would fall below a tenth of the last mixture's. `spare`
    is working space in the shape of the covariances.
    """
    matrices, lines, columns = spare.shape
    margins, first = spare.reshape(spare.size), len(ahead) - spare.size
    for i in range(len(ahead)):
        ahead[i] = path[0, i] + 2 * length * path[1, i] + length**2 * path[2, i]
        margin = ahead[i] - 0.1 * (path[0, i] + 2 * path[1, i] + path[2, i])
        if i >= first:
            margins[i - first] = margin
        if margin < 0 and (i < terms or (i >= first and lines == 1)):
            return False
    for k in range(matrices if lines > 1 else 0):  # the margin has a Cholesky factor only if it is positive definite
        for i in range(columns):
            for j in range(i + 1):
                left = spare[k, i, j]
                for m in range(j):
                    left -= spare[k, i, m] * spare[k, j, m]
                if i == j and left <= 0:
                    return False
                spare[k, i, j] = math.sqrt(left) if i == j else left / spare[k, j, j]
    return True
