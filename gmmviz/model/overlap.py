"""How much Gaussians overlap."""

import numpy as np

from gmmviz.arrays import Floats
from gmmviz.model.gaussians import Factors
from gmmviz.model.mixture import Mixture


def log_overlaps(first: Mixture, second: Mixture) -> Floats:
    """The log Bhattacharyya coefficient of each of `first`'s components with each of `second`'s: 0 if identical."""
    result, roots = np.empty((first.k, second.k)), second.factors.roots
    for k, root in enumerate(first.factors.roots):
        average = Factors.from_roots(np.concatenate([roots, np.broadcast_to(root, roots.shape)], axis=1) / np.sqrt(2))
        distances = np.square(average.whitening @ (second.means - first.means[k])[:, :, None]).sum(axis=(1, 2))
        own = (first.factors.log_det_whitening[k] + second.factors.log_det_whitening) / 2
        result[k] = average.log_det_whitening - own - distances / 8
    return result


def closest_pair(mixture: Mixture, within: float) -> tuple[int, int] | None:
    """The two components that overlap most, if their Bhattacharyya distance is less than `within`."""
    variances, pairs = mixture.covariances.diagonal(0, 1, 2), []
    for k in range(mixture.k - 1):
        # The distance in any one column is a lower bound, which rules out nearly every pair.
        bounds = np.square(mixture.means[k + 1 :] - mixture.means[k]) / (4 * (variances[k + 1 :] + variances[k]))
        if len(near := k + 1 + np.flatnonzero(bounds.max(axis=1) < within)):
            distances = -log_overlaps(mixture.reordered([k]), mixture.reordered(near))[0]
            pairs.append((distances.min(), k, int(near[distances.argmin()])))
    return min(pairs)[1:] if pairs and min(pairs)[0] < within else None
