"""The M-step: the best parameters given an E-step's sums."""

from dataclasses import replace

import numpy as np

from gmmviz.arrays import Booleans, Floats
from gmmviz.model.kernel import EMPTY_SHARE, Statistics
from gmmviz.model.method import Method
from gmmviz.model.mixture import Mixture
from gmmviz.model.points import Points


def maximise(points: Points, statistics: Statistics, old: Mixture, method: Method) -> tuple[Mixture, Booleans]:
    """The new mixture, and which components' covariances the floor holds up. Empty and locked parts stay put."""
    counts, means, covariances = statistics.counts, statistics.means, statistics.covariances
    priors = _priors(statistics, old, method)
    noise = old.noise and replace(old.noise, weight=float(priors[-1]))
    if not method.locks and min(counts.tolist()) >= EMPTY_SHARE * points.total:
        factors, floored = method.family.estimate(counts, covariances, points.spread.floor, old.factors)
        return Mixture.trusted(priors[: old.k], means, factors, noise), floored

    still = counts < EMPTY_SHARE * points.total
    rigid = still.copy()
    still[method.locked("mean")] = True
    rigid[method.locked("covariance")] = True
    means = np.where(still[:, None], old.means, means)
    offsets = statistics.means - means
    covariances = covariances + offsets[:, :, None] * offsets[:, None, :]
    factors, floored, free = old.factors, np.zeros(old.k, dtype=bool), ~rigid
    if free.any():
        new, floored[free] = method.family.estimate(
            counts[free], covariances[free], points.spread.floor, factors.take(free)
        )
        factors = factors.replaced(free, new)
    return Mixture.trusted(priors[: old.k], means, factors, noise), floored


def _priors(statistics: Statistics, old: Mixture, method: Method) -> Floats:
    """Weights in proportion to the counts, sharing what the locked weights leave."""
    counts = statistics.counts if old.noise is None else np.append(statistics.counts, statistics.noise_count)
    if not method.locks:
        return counts / counts.sum()
    free = np.ones(len(counts), dtype=bool)
    free[method.locked("weight")] = False
    priors = old.priors.copy()
    if counts[free].sum() > 0:
        priors[free] = counts[free] / counts[free].sum() * priors[free].sum()
    return priors
