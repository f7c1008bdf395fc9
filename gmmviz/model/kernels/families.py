"""The inner loops of the covariance families' M-steps: variances along axes, and the turning of shared axes."""

import math

import numpy as np
from numba import types

from gmmviz.arrays import Floats
from gmmviz.model.kernels.jit import compiled, filled, given

ALTERNATIONS = 2


@compiled(types.boolean, types.int64, given(1), given(2), given(2), given(1), filled(2))
def share_variances(
    equal_volume: bool, shapes: int, counts: Floats, own: Floats, least: Floats, log_dets: Floats, variances: Floats
) -> bool:
    """Fill in the variances (K, D) that lower the sum of count × (own / variance + log variance).

    `shapes` is 0 for round components, 1 for one shape, and 2 for a shape each. `log_dets` are those of the present
    whitening. Returns whether all are at least `least`, which only equal volumes with a shape each can fail to be.
    """
    (components, columns), total = own.shape, 0.0
    volumes, shape, sound = np.zeros(components), np.zeros(columns), True
    for k in range(components):
        total += counts[k]
    if shapes == 0:
        pooled = 0.0
        for k in range(components):
            spread = lowest = 0.0
            for i in range(columns):
                spread, lowest = spread + own[k, i], lowest + least[k, i]
            volumes[k], pooled = lowest if equal_volume else max(spread, lowest), pooled + counts[k] / total * spread
        for k in range(components):
            for i in range(columns):
                variances[k, i] = max(volumes[k], pooled * equal_volume) / columns
    elif shapes == 1:
        # With volumes that vary there is no closed form: the best shape and the best volumes are found in turn.
        for k in range(components):
            volumes[k] = 1.0 if equal_volume else math.exp(-2 * log_dets[k] / columns)
        for _ in range(1 if equal_volume else ALTERNATIONS):
            for i in range(columns):
                spread = lowest = 0.0
                for k in range(components):
                    spread += counts[k] / total / volumes[k] * own[k, i]
                    lowest = max(lowest, least[k, i] / volumes[k])
                shape[i] = max(spread, lowest)
            for k in range(0 if equal_volume else components):
                spread = lowest = 0.0
                for i in range(columns):
                    spread, lowest = spread + own[k, i] / shape[i], max(lowest, least[k, i] / shape[i])
                volumes[k] = max(spread / columns, lowest)
        for k in range(components):
            for i in range(columns):
                variances[k, i] = volumes[k] * shape[i]
    else:
        pooled = 0.0
        for k in range(components):
            for i in range(columns):
                variances[k, i] = max(own[k, i], least[k, i] * (1e-9 if equal_volume else 1.0))
                volumes[k] += math.log(variances[k, i]) / columns if equal_volume else 0.0
            pooled += counts[k] / total * math.exp(volumes[k])
        for k in range(components if equal_volume else 0):
            for i in range(columns):
                variances[k, i] *= pooled / math.exp(volumes[k])
                sound &= variances[k, i] >= least[k, i]
    return sound


@compiled(given(1), given(3), types.float64, filled(3))
def pool(weights: Floats, matrices: Floats, total: float, pooled: Floats) -> None:
    """Fill in the zeroed `pooled`, (1, D, D), with the weighted sum of symmetric `matrices` over `total`."""
    for i in range(matrices.shape[1]):
        for k in range(len(weights)):
            for j in range(i + 1):
                pooled[0, i, j] += weights[k] / total * matrices[k, i, j]
        for j in range(i):
            pooled[0, j, i] = pooled[0, i, j]


@compiled(given(3), given(3), given(3), given(1), types.float64, filled(2), filled(2))
def project(
    axes: Floats, turned: Floats, own: Floats, floor: Floats, least_share: float, spreads: Floats, least: Floats
) -> None:
    """Add the variance of each of `own`, and of its floor, along the `axes` (rows). `turned` is `axes @ own`."""
    for k in range(len(own)):
        lines = axes[min(k, len(axes) - 1)]
        for i in range(len(floor)):
            for j in range(len(floor)):
                spreads[k, i] += turned[k, i, j] * lines[i, j]
                least[k, i] += lines[i, j] ** 2 * max(floor[j], least_share * own[k, j, j])


@compiled(given(3), given(2), filled(3))
def compose(axes: Floats, variances: Floats, covariances: Floats) -> float:
    """Fill in zeroed `covariances` with these variances along the `axes`. Returns the least over the greatest."""
    (components, columns), least, greatest = variances.shape, variances[0, 0], variances[0, 0]
    for k in range(components):
        lines = axes[min(k, len(axes) - 1)]
        for i in range(columns):
            least, greatest = min(least, variances[k, i]), max(greatest, variances[k, i])
            for m in range(columns):
                weight = variances[k, m] * lines[m, i]
                for j in range(i + 1):
                    covariances[k, i, j] += weight * lines[m, j]
            for j in range(i):
                covariances[k, j, i] = covariances[k, i, j]
    return least / greatest


@compiled(filled(2), filled(3), given(1), given(2))
def rotate(axes: Floats, turned: Floats, counts: Floats, variances: Floats) -> None:
    """Turn each pair of shared `axes` (rows) by the angle that most lowers the sum of count × own variance / variance.

    `turned` (K, D, D) is the axes times each component's own covariance, and turns with them.
    """
    components, columns = variances.shape
    for i in range(columns):
        for j in range(i):
            # The sum is a constant less along × cos(2 angle) + across × sin(2 angle).
            along = across = 0.0
            for k in range(components):
                contrast = counts[k] / variances[k, j] - counts[k] / variances[k, i]
                for m in range(columns):
                    along += contrast * (turned[k, i, m] * axes[i, m] - turned[k, j, m] * axes[j, m]) / 2
                    across += contrast * turned[k, i, m] * axes[j, m]
            if across == 0.0:
                continue
            angle = math.atan2(across, along) / 2
            cos, sin = math.cos(angle), math.sin(angle)
            for m in range(columns):
                a, b = axes[i, m], axes[j, m]
                axes[i, m], axes[j, m] = cos * a + sin * b, cos * b - sin * a
            for k in range(components):
                for m in range(columns):
                    a, b = turned[k, i, m], turned[k, j, m]
                    turned[k, i, m], turned[k, j, m] = cos * a + sin * b, cos * b - sin * a
