"""Why the likelihood rises: log L = bound + gap, and bound = Q + entropy, for any responsibilities."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from gmmviz.arrays import Floats
from gmmviz.errors import InputError
from gmmviz.model.gaussians import Factors, log_of
from gmmviz.model.mixture import Mixture
from gmmviz.model.points import as_rows


@dataclass(frozen=True)
class Bound:
    """Totals over the rows."""

    log_likelihood: float
    expected: float  # Q: the expected log of weight × density
    entropy: float  # of the responsibilities
    gap: float  # the KL divergence from the responsibilities to the posteriors

    @property
    def lower_bound(self) -> float:
        return self.expected + self.entropy


def log_densities(rows: Floats, mixture: Mixture) -> Floats:
    """Each term's own log-density at each row, (N, terms), without its weight."""
    alone = (
        Mixture.trusted(np.ones(1), mixture.means[[k]], mixture.factors.take(np.array([k]))) for k in range(mixture.k)
    )
    columns = [component.score_samples(rows) for component in alone]
    if mixture.noise is not None:
        columns.append(np.full(len(rows), mixture.noise.log_density))
    return np.column_stack(columns)


def decompose(X: ArrayLike, responsibilities: ArrayLike, mixture: Mixture, weights: Floats | None = None) -> Bound:
    """Each part is summed by its own definition, so the two identities can be checked rather than assumed."""
    rows = as_rows(X, mixture.columns)
    shares = as_rows(responsibilities)
    if shares.shape != (len(rows), len(mixture.priors)):
        raise InputError(f"The responsibilities must be {len(rows)} x {len(mixture.priors)}: rows by components.")
    if not ((shares >= 0).all() and (np.abs(shares.sum(axis=1) - 1) < 1e-6).all()):
        raise InputError("Each row's responsibilities must be 0 or more and sum to 1.")
    log_joint = log_densities(rows, mixture) + log_of(mixture.priors)
    log_density, log_shares = mixture.score_samples(rows), log_of(shares)
    counted = np.ones(len(rows)) if weights is None else weights

    def total(terms: Floats) -> float:
        return float(np.einsum("n,nk,nk->", counted, shares, terms))

    gap = total(log_shares - log_joint + log_density[:, None])
    return Bound(float(counted @ log_density), total(log_joint), -total(log_shares), gap)


def lower_bound(X: ArrayLike, responsibilities: ArrayLike, mixture: Mixture) -> float:
    """The EM lower bound on the log-likelihood, summed over the rows. It is tight at the mixture's own posteriors."""
    return decompose(X, responsibilities, mixture).lower_bound


def between(old: Mixture, new: Mixture, share: float) -> Mixture:
    """The point `share` of the way along the straight line through parameter space from `old` (0) to `new` (1)."""
    weights, means = old.weights + share * (new.weights - old.weights), old.means + share * (new.means - old.means)
    noise = new.noise and replace(new.noise, weight=1 - float(weights.sum()))
    if not 0 <= share <= 1:  # beyond the ends the parameters may not be valid, which Mixture reports
        covariances = old.covariances + share * (new.covariances - old.covariances)
        return Mixture(weights, means, covariances, noise)
    roots = np.concatenate((np.sqrt(1 - share) * old.factors.roots, np.sqrt(share) * new.factors.roots), axis=1)
    return Mixture.trusted(weights, means, Factors.from_roots(roots), noise)
