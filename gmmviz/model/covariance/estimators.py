"""The families' M-steps (Celeux and Govaert, 1995), held above the floor.

Each takes the family's code, the counts (K,), the components' own covariances (K, D, D), the floor (D,) and
the present covariances. It returns better ones, and which of them are on the floor. The diagonal families also take
own covariances that are packed.
"""

import numpy as np

from gmmviz.arrays import Booleans, Floats
from gmmviz.model.covariance.floor import LEAST_RELATIVE_VARIANCE, WELL_CONDITIONED, clear_of, diagonal_factors, floored
from gmmviz.model.covariance.variances import best_variances
from gmmviz.model.gaussians import Factors, diagonals
from gmmviz.model.kernels import load_or_interpret

Estimate = tuple[Factors, Booleans]

# A variance this near the floor is on it.
ON_FLOOR = 1 + 1e-9
# Columns whose variances differ by less than this ratio are in like units.
LIKE_UNITS = 100.0


def separate(code: str, counts: Floats, own: Floats, floor: Floats, present: Factors) -> Estimate:
    return floored(own, floor)


def pooled(code: str, counts: Floats, own: Floats, floor: Floats, present: Factors) -> Estimate:
    factors, bound = floored(_weighted_sum(counts, own, sum(counts.tolist())), floor)
    log_dets = factors.log_det_whitening.repeat(len(counts))
    return Factors(factors.packed_covariances, factors.packed_whitening, log_dets), bound.repeat(len(counts))


def proportional(code: str, counts: Floats, own: Floats, floor: Floats, present: Factors) -> Estimate:
    """One matrix times a volume each: the best matrix given the volumes, then the best volumes given the matrix."""
    volumes = present.volumes
    shared, _ = floored(_weighted_sum(counts / volumes, own, sum(counts.tolist()) / min(volumes.tolist())), floor)
    precision = shared.packed_whitening[0].T @ shared.packed_whitening[0]
    volumes = own.reshape(len(own), -1) @ precision.ravel() / len(floor)
    least = precision.diagonal() @ floor  # bounds the largest eigenvalue, so most steps need not find it
    if min(volumes.tolist()) <= least * ON_FLOOR:
        least = np.linalg.norm(shared.whitening[0] * np.sqrt(floor), 2) ** 2
        volumes = np.maximum(volumes, least)
    factors = Factors(
        shared.packed_covariances * volumes[:, None, None],
        shared.packed_whitening / np.sqrt(volumes)[:, None, None],
        shared.log_det_whitening - len(floor) / 2 * np.log(volumes),
    )
    return factors, volumes <= least * ON_FLOOR


def axis_aligned(code: str, counts: Floats, own: Floats, floor: Floats, present: Factors) -> Estimate:
    least = floor[None].repeat(len(counts), axis=0)
    variances = best_variances(code, counts, diagonals(own), least, present)
    return diagonal_factors(variances, floor * ON_FLOOR)


def spherical(code: str, counts: Floats, own: Floats, floor: Floats, present: Factors) -> Estimate:
    """One variance serves every column, and so does one floor."""
    return axis_aligned(code, counts, own, np.array([sum(floor.tolist()) / len(floor)] * len(floor)), present)


def own_axes(code: str, counts: Floats, own: Floats, floor: Floats, present: Factors) -> Estimate:
    """Each component keeps its principal axes, matched with the others' in order of length."""
    return _along(np.ascontiguousarray(_principal_axes(own)), code, counts, own, floor, present)


def own_shapes(code: str, counts: Floats, own: Floats, floor: Floats, present: Factors) -> Estimate:
    """Only the volume is shared, which no change of units alters, so a floor that binds is met in its own units."""
    if factors := clear_of(own, floor):
        volumes = factors.volumes
        stretches = counts @ volumes / counts.sum() / volumes
        if factors := clear_of(own * stretches[:, None, None], floor):
            return factors, np.zeros(len(counts), dtype=bool)
    widths = np.sqrt(floor)
    units = widths[:, None] * widths
    scaled, bound = own_axes(code, counts, own / units, np.ones(len(floor)), present)
    log_det_whitening = scaled.log_det_whitening - np.log(widths).sum()
    return Factors(scaled.covariances * units, scaled.whitening / widths, log_det_whitening), bound


def shared_axes(code: str, counts: Floats, own: Floats, floor: Floats, present: Factors) -> Estimate:
    """The best variances on the present axes, one sweep of plane rotations, and the best variances again."""
    axes = (_common_axes(present) if present.axes is None else present.axes).copy()
    turned, spreads, least = _projected(axes[None], own, floor)
    variances = best_variances(code, counts, spreads, least, present)
    load_or_interpret("families", len(floor)).rotate(axes, turned, counts / sum(counts.tolist()), variances)
    factors, bound = _along(axes[None], code, counts, own, floor, present)
    return Factors(factors.packed_covariances, factors.packed_whitening, factors.log_det_whitening, axes), bound


def _on_floor(variances: Floats, least: Floats) -> Booleans:
    return np.logical_or.reduce(variances <= least * ON_FLOOR, axis=1)


def _weighted_sum(weights: Floats, matrices: Floats, total: float = 1.0) -> Floats:
    pooled = np.zeros((1, *matrices.shape[1:]))
    load_or_interpret("families", len(pooled[0])).pool(weights, np.ascontiguousarray(matrices), total, pooled)
    return pooled


def _principal_axes(covariances: Floats) -> Floats:
    """Each matrix's eigenvectors (rows), the shortest first."""
    widths = covariances.diagonal(0, 1, 2).sum(axis=0)
    if max(listed := widths.tolist()) < LIKE_UNITS * min(listed):
        return np.linalg.eigh(covariances)[1].mT
    # Eigenvectors of columns in very different units are accurate only if the widest columns come first.
    order = widths.argsort()[::-1]
    return np.linalg.eigh(covariances.take(order, axis=1).take(order, axis=2))[1].mT.take(order.argsort(), axis=2)


def _common_axes(factors: Factors) -> Floats:
    """The axes (rows) that the covariances share, if they do: those of their sum, weighted so as not to be round."""
    weights = np.sqrt(np.arange(2, len(factors.covariances) + 2)) / factors.covariances.trace(0, 1, 2)
    return _principal_axes(_weighted_sum(weights, factors.covariances))[0]


def _projected(axes: Floats, covariances: Floats, floor: Floats) -> tuple[Floats, Floats, Floats]:
    """The axes times each covariance, and the variance (K, D) along each axis of the covariance and of its floor."""
    turned, spreads, least = axes @ covariances, np.zeros(covariances.shape[:2]), np.zeros(covariances.shape[:2])
    arrays = axes, turned, np.ascontiguousarray(covariances), floor
    load_or_interpret("families", len(floor)).project(*arrays, LEAST_RELATIVE_VARIANCE, spreads, least)
    return turned, spreads, least


def _along(axes: Floats, code: str, counts: Floats, own: Floats, floor: Floats, present: Factors) -> Estimate:
    """The best covariances on given axes: the rows of (1, D, D) for all components, or of (K, D, D) for each."""
    _turned, spreads, least = _projected(axes, own, floor)
    for _ in range(4):
        variances, covariances = best_variances(code, counts, spreads, least, present), np.zeros(own.shape)
        evenness = load_or_interpret("families", len(floor)).compose(axes, variances, covariances)
        if evenness * WELL_CONDITIONED > 1 and (factors := clear_of(covariances, floor * ON_FLOOR)):
            return factors, np.zeros(len(counts), dtype=bool)
        # Variances shared with other components may make a matrix too ill-conditioned to represent.
        needed = _projected(axes, covariances, floor)[2]
        if (2 * variances >= needed).all():
            break
        least = np.maximum(least, needed)
    return Factors.from_roots(np.sqrt(variances)[:, :, None] * axes), _on_floor(variances, least)
