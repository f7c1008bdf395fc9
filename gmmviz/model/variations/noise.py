"""Give a mixture a uniform noise component, or take it away.

Elsewhere noise is only the last term: `Mixture.priors` and `with_priors` include its weight, `with_proportions` and
`replace` keep it, and `Gaussians.log_peaks_of_terms` hands it to the kernels as a term of constant density.
"""

import numpy as np

from gmmviz.model.gaussians import Noise
from gmmviz.model.method import Method
from gmmviz.model.mixture import Mixture
from gmmviz.model.observations.points import Points

NOISE_WEIGHT = 0.05


def noise_for(points: Points, weight: float = NOISE_WEIGHT) -> Noise:
    """A uniform component over the box that holds the rows."""
    values, ends = points.complete_values, points.observations.ends
    low, high = np.fmin(values.min(axis=0), ends[0]), np.fmax(values.max(axis=0), ends[1])
    margin = np.where(high > low, 0.0, np.sqrt(points.spread.floor) + np.spacing(np.abs(high)))
    return Noise(weight, tuple((low - margin).tolist()), tuple((high + margin).tolist()))


def with_noise_as(method: Method, mixture: Mixture, points: Points) -> Mixture:
    """`mixture` with a noise component if and only if the method has one. Unlocked weights make up the difference."""
    if method.noise == (mixture.noise is not None):
        return mixture
    free = method.free("weight", mixture.k)
    adjustable = np.where(free if mixture.weights[free].any() else True, mixture.weights, 0.0)
    if not adjustable.any():  # the noise had every row
        adjustable = np.ones(mixture.k)
    noise = noise_for(points, NOISE_WEIGHT * float(adjustable.sum())) if method.noise else None
    change = 1 - mixture.weights.sum() if noise is None else -noise.weight
    return mixture.replace(weights=mixture.weights + change * adjustable / adjustable.sum(), noise=noise)
