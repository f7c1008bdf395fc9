"""Hold covariances at or above a floor. No ridge is added, so a healthy step is exactly the textbook step."""

import numpy as np

from gmmviz.arrays import Booleans, Floats
from gmmviz.model.gaussians import Factors

# A matrix cannot hold a direction much thinner than this share of its own variances.
LEAST_RELATIVE_VARIANCE = 1e-13


def floored(covariances: Floats, floor: Floats) -> tuple[Factors, Booleans]:
    """The likeliest covariances at or above diag(floor), and which ones that changed.

    In units where the floor is the identity, the answer raises each eigenvalue below 1 to 1.
    """
    floors = np.maximum(floor, LEAST_RELATIVE_VARIANCE * covariances.diagonal(0, 1, 2))
    try:
        factors = Factors.of(covariances)
        # The trace of the inverse bounds its largest eigenvalue, so most steps need no eigenvalues.
        traces = np.einsum("kij,kij,kj->k", factors.whitening, factors.whitening, floors)
        if max(traces.tolist()) <= 1:
            return factors, traces > 1
    except np.linalg.LinAlgError:
        pass
    widths = np.sqrt(floors)
    values, vectors = np.linalg.eigh(covariances / (widths[:, :, None] * widths[:, None, :]))
    bound = values[:, 0] < 1
    raised = Factors.from_roots(np.sqrt(np.maximum(values, 1.0))[:, :, None] * vectors.mT * widths[:, None, :])
    return raised if bound.all() else raised.replaced(~bound, Factors.of(covariances[~bound])), bound
