"""Locks in a search. Each start has the locked values put into it, and EM then leaves them alone."""

from collections.abc import Iterator

import numpy as np

from gmmviz.model.method import Method
from gmmviz.model.mixture import Mixture
from gmmviz.model.variations.locks import PROPORTION, SHAPE


def with_held(mixture: Mixture, held: Mixture, method: Method) -> Mixture:
    """`mixture` with its locked parts taken from the same components of `held`. The free weights share the rest."""
    placed = sorted({k for k, part in method.locks if part.startswith("mean")})
    means, factors, priors = mixture.means.copy(), mixture.factors, mixture.priors.copy()
    means[placed] = held.means[placed]
    if len(shaped := np.union1d(method.locked("covariance"), method.locked(SHAPE)).astype(np.intp)):
        factors = factors.replaced(shaped, held.factors.take(shaped))
    if method.locked(PROPORTION):
        alike = (held.noise is None) == (mixture.noise is None)
        priors = (held if alike else mixture.with_proportions(held.weights)).priors
    elif weighed := method.locked("weight"):
        free = method.free("weight", len(priors))
        priors[weighed], shares = held.weights[weighed], np.maximum(priors[free], 1e-300)
        priors[free] = shares / shares.sum() * max(1 - priors[weighed].sum(), 0.0)
    return mixture.with_priors(priors, means, factors)


def matched_to(start: Mixture, held: Mixture, method: Method) -> Mixture:
    """`with_held`, after giving each locked component's place to the component of `start` that is most like it."""
    from scipy.optimize import linear_sum_assignment

    costs = np.zeros((start.k, start.k))  # at [place, component of the start]
    for k, part in method.locks:
        if part.startswith("mean"):
            costs[k] += np.square(start.factors.whitening @ (held.means[k] - start.means)[..., None]).sum(axis=(1, 2))
        elif part in ("weight", PROPORTION):
            costs[k] += np.square(np.log(start.weights + 1e-300) - np.log(held.weights[k] + 1e-300))
        else:
            costs[k] += np.square(start.factors.log_det_whitening - held.factors.log_det_whitening[k]) / start.columns
    return with_held(start.reordered(linear_sum_assignment(np.minimum(costs, 1e100))[1]), held, method)


def exchanges(mixture: Mixture, method: Method) -> Iterator[Mixture]:
    """Starts in which a component with locks has changed places with another, since the match may have been wrong."""
    for distance in range(1, mixture.k):
        for k in sorted({k for k, _part in method.locks}):
            order, other = np.arange(mixture.k), (k + distance) % mixture.k
            order[[k, other]] = other, k
            yield with_held(mixture.reordered(order), mixture, method)
