"""The arithmetic of a quasi-Newton step. A vector holds a mixture's priors, means and packed covariances end to end."""

import math

import numpy as np
from numba import types

from gmmviz.arrays import Floats
from gmmviz.model.kernels.jit import compiled, filled, given


@compiled(given(2), types.int64, types.int64, given(3), filled(2))
def gradient(pair: Floats, terms: int, components: int, whitening: Floats, now: Floats) -> None:
    """Fill `now` with the parameters, the gradient of the log-likelihood per row, and EM's step.

    `pair` has the parameters before and after an M-step. The gradient is that step times the information of complete
    data. `whitening` belongs to the first, and is packed as the covariances are.
    """
    matrices, lines, columns = whitening.shape
    precision, product = np.empty((lines, columns)), np.empty(columns)
    for i in range(pair.shape[1]):
        now[0, i], now[2, i] = pair[0, i], pair[1, i] - pair[0, i]
        now[1, i] = now[2, i] / (pair[0, i] + 1e-300) if i < terms else 0.0
    for k in range(components):
        mean, matrix = terms + k * columns, terms + components * columns + min(k, matrices - 1) * lines * columns
        weight, white = pair[1, k], whitening[min(k, matrices - 1)]
        if lines == 1:
            for i in range(columns):
                inverse, shift = white[0, i] ** 2, now[2, mean + i]
                now[1, mean + i] = weight * inverse * shift
                now[1, matrix + i] += weight / 2 * inverse * (now[2, matrix + i] + shift * shift) * inverse
            continue
        for i in range(columns if k < matrices else 0):
            for j in range(i + 1):
                total = 0.0
                for m in range(i, columns):
                    total += white[m, i] * white[m, j]
                precision[i, j] = precision[j, i] = total
        for i in range(columns):
            pull = 0.0
            for j in range(columns):
                pull += precision[i, j] * now[2, mean + j]
            now[1, mean + i] = weight * pull
            for j in range(columns):
                total, line = pull * now[2, mean + j], now[2, matrix + j * columns :]
                for m in range(columns):
                    total += precision[i, m] * line[m]
                product[j] = total
            for j in range(columns):
                total = 0.0
                for m in range(columns):
                    total += product[m] * precision[j, m]
                now[1, matrix + i * columns + j] += weight / 2 * total


@compiled(given(2), filled(2), filled(3), types.int64, filled(1))
def direction(now: Floats, before: Floats, changes: Floats, count: int, step: Floats) -> tuple[int, float]:
    """Fill in the L-BFGS `step`, with EM's step in place of the first inverse Hessian times the gradient.

    `changes` is a ring of the last differences between `before` and `now`, of which there have been `count`, or -1 if
    there is no `before`. Returns the new count, which is 0 where the likelihood is not concave, and the step's slope.
    """
    size, room, slope, curvature = len(step), len(changes), 0.0, 0.0
    newest, rest = changes[max(count, 0) % room], np.empty(size)
    for i in range(size):
        newest[0, i], newest[1, i], newest[2, i] = (
            now[0, i] - before[0, i],
            before[1, i] - now[1, i],
            before[2, i] - now[2, i],
        )
        before[0, i], before[1, i], before[2, i] = now[0, i], now[1, i], now[2, i]
        curvature += newest[0, i] * newest[1, i]
        rest[i], step[i] = now[1, i], now[2, i]
    count = count + 1 if count >= 0 and curvature > 0 else 0
    amounts, curvatures = np.zeros(room), np.zeros(room)
    for at in range(count - 1, max(count - room, 0) - 1, -1):
        change, amount, curvature = changes[at % room], 0.0, 0.0
        for i in range(size):
            amount, curvature = amount + change[0, i] * rest[i], curvature + change[0, i] * change[1, i]
        amount = amount / max(curvature, 1e-300)
        amounts[at % room], curvatures[at % room] = amount, max(curvature, 1e-300)
        for i in range(size):
            rest[i], step[i] = rest[i] - amount * change[1, i], step[i] - amount * change[2, i]
    for at in range(max(count - room, 0), count):
        change, amount = changes[at % room], 0.0
        for i in range(size):
            amount += change[1, i] * step[i]
        amount = amounts[at % room] - amount / curvatures[at % room]
        for i in range(size):
            step[i] += amount * change[0, i]
    for i in range(size):
        slope += now[1, i] * step[i]
    return count, slope


@compiled(given(1), given(1), types.float64, types.float64, types.int64, filled(1), filled(3))
def extrapolate(
    start: Floats, step: Floats, length: float, least: float, terms: int, ahead: Floats, spare: Floats
) -> bool:
    """Fill `ahead` with `start` + `length` × `step`. `spare` is working space in the shape of the covariances.

    Returns False if a weight, or a variance in any direction, would fall below the share `least` of what it was.
    """
    matrices, lines, columns = spare.shape
    first = len(ahead) - spare.size
    for i in range(len(ahead)):
        ahead[i] = start[i] + length * step[i]
        if ahead[i] < least * start[i] and (i < terms or (i >= first and lines == 1)):
            return False
    for k in range(matrices if lines > 1 else 0):  # the margin has a Cholesky factor only if it is positive definite
        for i in range(columns):
            for j in range(i + 1):
                place = first + (k * columns + i) * columns + j
                left = ahead[place] - least * start[place]
                for m in range(j):
                    left -= spare[k, i, m] * spare[k, j, m]
                if i == j and left <= 0:
                    return False
                spare[k, i, j] = math.sqrt(left) if i == j else left / spare[k, j, j]
    return True
