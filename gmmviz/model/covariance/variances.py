"""The likeliest variances along given axes, for each way of sharing volume and shape."""

import numpy as np

from gmmviz.arrays import Floats
from gmmviz.model.gaussians import Factors
from gmmviz.model.kernels import load_or_interpret

MOST_NEWTON_STEPS = 50


def best_variances(code: str, counts: Floats, own: Floats, least: Floats, present: Factors) -> Floats:
    """The variances (K, D) of the family with this code, given each component's own and the least allowed.

    Where there is no closed form they improve on the `present` covariances.
    """
    variances, share = np.empty(own.shape), load_or_interpret("families", own.shape[1]).share_variances
    arrays = counts, np.ascontiguousarray(own), least, present.log_det_whitening
    if share(code[0] == "E", "IEV".index(code[1]), *arrays, variances):
        return variances
    return _equal_volume_on_floor(counts / counts.sum(), np.maximum(own, 1e-9 * least), least)


def _equal_volume_on_floor(shares: Floats, own: Floats, least: Floats) -> Floats:
    """Each component's own variances times one factor, or the floor where that is higher."""
    # With its m roomiest axes off the floor, a component's log-determinant is m × log factor + intercepts[m].
    least_determinants = np.log(least).sum(axis=1)
    intercepts = least_determinants[:, None] - np.sort(np.log(least) - np.log(own), axis=1).cumsum(axis=1)
    free, determinant = np.arange(1, own.shape[1] + 1), least_determinants.max()
    # At the optimum the mean of 1 / factor is 1. Its logarithm is convex, so Newton's method rises to the root.
    for _ in range(MOST_NEWTON_STEPS):
        candidates = (determinant - intercepts) / free
        log_factors = candidates.min(axis=1)
        pulls = shares * np.exp(log_factors.min() - log_factors)
        excess = np.log(pulls.sum()) - log_factors.min()
        if excess < 1e-12:
            break
        determinant += excess * pulls.sum() / (pulls @ (1 / free[candidates.argmin(axis=1)]))
    return np.maximum(np.exp(np.log(own) + log_factors[:, None]), least)
