"""Hold covariances at or above a floor. No ridge is added, so a healthy step is exactly the textbook step."""

import numpy as np

from gmmviz.arrays import Booleans, Floats
from gmmviz.model.gaussians import Factors
from gmmviz.model.kernels import load_or_interpret

# In float64, a covariance matrix cannot represent a direction much thinner than this share of its variances.
LEAST_RELATIVE_VARIANCE = 1e-13
# Covariances whose variances differ by less than this ratio can be formed and then factored without loss.
WELL_CONDITIONED = 1e6


def floors_of(covariances: Floats, floor: Floats) -> Floats:
    """The floor (K, D) of each covariance, which is higher for one that is very long.

    With measurement errors, rounding can leave the sums of a nearly empty component with a large negative variance.
    """
    return np.maximum(floor, LEAST_RELATIVE_VARIANCE * np.abs(covariances.diagonal(0, 1, 2)))


def clear_of(covariances: Floats, floor: Floats) -> Factors | None:
    """The factors of covariances that are all well above the floor, as in most steps; otherwise None."""
    covariances, whitening, log_dets = (
        np.ascontiguousarray(covariances),
        np.zeros(covariances.shape),
        np.zeros(len(covariances)),
    )
    if load_or_interpret("factors", len(floor)).whiten(
        covariances, floor, LEAST_RELATIVE_VARIANCE, whitening, log_dets
    ):
        return Factors(covariances, whitening, log_dets)
    return None


def diagonal_factors(variances: Floats, floor: Floats) -> tuple[Factors, Booleans]:
    """Diagonal covariances from (K, D) variances, and which have a variance no greater than `floor`."""
    (components, columns), variances = variances.shape, np.ascontiguousarray(variances)
    whitening, log_dets, bound = np.empty((components, 1, columns)), np.zeros(components), np.zeros(components, bool)
    load_or_interpret("factors", columns).whiten_diagonal(variances, floor, whitening, log_dets, bound)
    return Factors(variances[:, None], whitening, log_dets), bound


def floored(covariances: Floats, floor: Floats) -> tuple[Factors, Booleans]:
    """The likeliest covariances at or above diag(floor), and which ones that changed.

    In units where the floor is the identity, the answer raises each eigenvalue below 1 to 1.
    """
    if factors := clear_of(covariances, floor):
        return factors, np.zeros(len(covariances), dtype=bool)
    widths = np.sqrt(floors_of(covariances, floor))
    values, vectors = np.linalg.eigh(covariances / (widths[:, :, None] * widths[:, None, :]))
    bound = values[:, 0] < 1
    roots = np.sqrt(np.maximum(values, 1.0))[:, :, None] * vectors.mT * widths[:, None, :]
    if values.max() < WELL_CONDITIONED:
        formed = roots.mT @ roots
        if factors := clear_of(np.where(bound[:, None, None], (formed + formed.mT) / 2, covariances), 0 * floor):
            return factors, bound
    raised = Factors.from_roots(roots)
    return raised if bound.all() else raised.replaced(~bound, Factors.of(covariances[~bound])), bound
