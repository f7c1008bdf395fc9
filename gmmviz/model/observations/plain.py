"""The textbook E-step in the form that `Exact` wants of its kernel, for use until that has been compiled."""

import numpy as np

from gmmviz.arrays import Floats
from gmmviz.model import textbook
from gmmviz.model.gaussians import Gaussians, log_of
from gmmviz.model.mixture import Mixture
from gmmviz.model.observations.base import Summation


def accumulate(
    rows: Floats, weights: Floats, gaussians: Gaussians, how: Summation, sums: Floats
) -> tuple[float, float]:
    """As `Observations.accumulate`."""
    log_joint, weights = _log_joint(rows, gaussians), weights if len(weights) else np.ones(len(rows))
    responsibilities, log_density = textbook.normalised(log_joint)
    if how.hard:
        responsibilities = log_joint.argmax(axis=1)[:, None] == np.arange(gaussians.terms)
    if len(sums):
        z = np.ones((gaussians.terms, rows.shape[1] + 1, len(rows)))
        z[: len(how.origins), :-1] = rows.T.copy() - how.origins[:, :, None]
        products = (z * (responsibilities.T * weights)[:, None]) @ z.mT
        sums += products if sums.shape == products.shape else np.stack([products.diagonal(0, 1, 2), products[:, -1]], 1)
    best = float(weights @ log_joint.max(axis=1))
    return best, float(weights @ log_density) - best


def score(rows: Floats, gaussians: Gaussians, log_density: Floats, responsibilities: Floats) -> None:
    """As `Observations.score`."""
    for result, wanted in zip(
        textbook.normalised(_log_joint(rows, gaussians)), (responsibilities, log_density), strict=True
    ):
        wanted[:] = result[: len(wanted)]


def _log_joint(rows: Floats, gaussians: Gaussians) -> Floats:
    log_weights, means, factors, noise = gaussians
    log_densities = textbook.log_densities(rows, Mixture.trusted(np.exp(log_weights), means, factors, noise))
    return log_densities + (log_weights if noise is None else np.append(log_weights, log_of(noise.weight)))
