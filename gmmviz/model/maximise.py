"""The M-step: the best parameters given an E-step's sums."""

import numpy as np

from gmmviz.arrays import Booleans, Floats
from gmmviz.model.gaussians import Factors
from gmmviz.model.kernels.parallel import one_blas_thread
from gmmviz.model.method import Method
from gmmviz.model.mixture import Mixture
from gmmviz.model.observations.points import Points
from gmmviz.model.observations.statistics import EMPTY_SHARE, Statistics
from gmmviz.model.variations.locks import PROPORTION, SHAPE, held_means, resized
from gmmviz.model.variations.prior import prior_for

# An empty component is given this share of the rows, so that it takes what its family shares without affecting it.
NEGLIGIBLE_SHARE = 1e-150


def maximise(points: Points, statistics: Statistics, old: Mixture, method: Method) -> tuple[Mixture, tuple[int, ...]]:
    """The new mixture, and the components that have collapsed to the floor. Empty and locked parts do not change."""
    counts, means, total = statistics.counts, statistics.means, points.total
    empty = None
    if not method.variational and (method.locks or min(counts.tolist()) < EMPTY_SHARE * total):
        empty = counts < EMPTY_SHARE * total
    varied = empty is not None or method.prior or method.variational
    covariances = statistics.covariances if varied else statistics.packed_covariances
    if empty is not None:
        means = np.where(empty[:, None], old.means, held_means(means, old, method.locks))
        offsets = statistics.means - means  # a covariance is taken about the mean that is kept
        covariances = covariances + offsets[:, :, None] * offsets[:, None, :]
    if method.prior or method.variational:
        counts, means, covariances = prior_for(points.spread, old.k, method).pulled(counts, means, covariances)
    elif empty is not None:
        counts = np.where(empty, NEGLIGIBLE_SHARE * total, counts)
        covariances = np.where(empty[:, None, None], old.covariances, covariances)

    if points.columns > 8:
        with one_blas_thread:
            factors, floored = constrained_covariances(points, counts, covariances, old, method)
    else:
        factors, floored = constrained_covariances(points, counts, covariances, old, method)
    if empty is not None:
        floored = floored & ~empty
    mixture = old.with_priors(_priors(statistics.term_counts, old, method), means, factors)
    return mixture, tuple(floored.nonzero()[0].tolist()) if True in floored.tolist() else ()


def constrained_covariances(
    points: Points, counts: Floats, own: Floats, old: Mixture, method: Method
) -> tuple[Factors, Booleans]:
    """The covariances that the family and the locks allow, given each component's own, and which have collapsed."""
    factors, floored = _covariances(counts, own, points.spread.floor, old, method)
    if True in floored.tolist():
        floored = floored & points.observations.collapsed(factors, points.spread.floor)
    return factors, floored


def _covariances(counts: Floats, own: Floats, floor: Floats, old: Mixture, method: Method) -> tuple[Factors, Booleans]:
    """The family's estimate from each unlocked component's own covariance, and which are on the floor."""
    if not (method.locks and (method.locked("covariance") or method.locked(SHAPE))):
        return method.family.estimate(counts, own, floor, old.factors)
    free, floored = method.free("covariance", old.k), np.zeros(old.k, dtype=bool)
    factors, sized = old.factors, free & ~method.free(SHAPE, old.k)
    if sized.any():
        together = method.family.volume == "equal"
        new, floored[sized] = resized(counts[sized], own[sized], floor, factors.take(sized), together)
        factors, free = factors.replaced(sized, new), free & ~sized
    if not free.any():
        return factors, floored
    new, floored[free] = method.family.estimate(counts[free], own[free], floor, old.factors.take(free))
    return factors.replaced(free, new), floored


def _priors(counts: Floats, old: Mixture, method: Method) -> Floats:
    """Weights in proportion to the counts, sharing what the locked weights leave."""
    if not (method.locks or method.k_means):
        return counts / sum(counts.tolist())
    free, priors = method.free("weight", len(counts)), old.priors.copy()
    joined = free & ~method.free(PROPORTION, len(counts))
    joined[old.k :] = joined.any()
    if priors[joined].any():
        counts = np.where(joined, counts[joined].sum() * priors / priors[joined].sum(), counts)
    if counts[free].sum() > 0:
        priors[free] = counts[free] / counts[free].sum() * priors[free].sum()
    return priors
