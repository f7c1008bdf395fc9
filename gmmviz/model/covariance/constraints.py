"""Make unconstrained moments into a mixture that obeys a covariance family."""

import numpy as np

from gmmviz.arrays import Floats
from gmmviz.model.gaussians import Factors, Noise
from gmmviz.model.method import Method
from gmmviz.model.mixture import Mixture
from gmmviz.model.observations.points import Points
from gmmviz.model.observations.statistics import weighted_moments


def shaped(
    points: Points,
    method: Method,
    shares: Floats,
    means: Floats,
    covariances: Floats,
    noise: Noise | None,
    near: Factors | None = None,
) -> Mixture:
    """The family's best covariances for these moments, with weights in proportion to `shares`.

    An iterative family improves on the covariances `near`, which obey it.
    """
    shares = np.maximum(shares / sum(shares.tolist()), 1e-300)
    factors, _ = method.family.estimate(shares * points.total, covariances, points.spread.floor, near)
    return Mixture.trusted(shares * (1.0 if noise is None else 1 - noise.weight), means, factors, noise)


def whole(points: Points, method: Method, most_rows: int = 20_000) -> Mixture:
    """One Gaussian for the whole table, from evenly spaced rows."""
    rows = slice(None, None, 1 + points.rows // most_rows)
    _, mean, covariance = weighted_moments(
        points.complete_values[rows], points.row_weights[rows], method.family.diagonal
    )
    return shaped(points, method, np.ones(1), mean[None], covariance[None], None)
