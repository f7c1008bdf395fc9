"""Why the likelihood rises: log L = bound + gap, and bound = Q + entropy, for any responsibilities."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from gmmviz.arrays import Floats
from gmmviz.errors import InputError
from gmmviz.explain.responsibilities import EStep
from gmmviz.language import _
from gmmviz.model.expect import expect
from gmmviz.model.gaussians import Factors, log_of
from gmmviz.model.method import Method
from gmmviz.model.mixture import Mixture
from gmmviz.model.observations.points import Points
from gmmviz.model.observations.rows import as_rows
from gmmviz.model.observations.statistics import Statistics
from gmmviz.model.textbook import log_densities

CELLS_AT_ONCE = 2**17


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


def decompose(X: ArrayLike, responsibilities: ArrayLike, mixture: Mixture, weights: Floats | None = None) -> Bound:
    """The parts of log L for rows (N, D) with any responsibilities (N, terms), each summed by its own definition."""
    rows, r = as_rows(X, mixture.columns), as_rows(responsibilities)
    if r.shape != (len(rows), len(mixture.priors)):
        message = _("The responsibilities must be {rows} x {components}: rows by components.")
        raise InputError(message.format(rows=len(rows), components=len(mixture.priors)))
    totals, size = np.zeros(4), max(CELLS_AT_ONCE // r.shape[1], 1)
    for first in range(0, len(rows), size):
        block = slice(first, first + size)
        parts = _parts(rows[block], r[block], mixture)
        totals += parts.sum(axis=1) if weights is None else parts @ weights[block]
    return Bound(*totals.tolist())


def _parts(rows: Floats, r: Floats, mixture: Mixture) -> Floats:
    """Each row's part in the four fields of `Bound`, (4, N)."""
    if not ((r >= 0).all() and (np.abs(r.sum(axis=1) - 1) < 1e-6).all()):
        raise InputError(_("Each row's responsibilities must be 0 or more and sum to 1."))
    log_joint = log_densities(rows, mixture) + log_of(mixture.priors)
    log_density, log_r = np.logaddexp.reduce(log_joint, axis=1), log_of(r)
    terms = log_joint, -log_r, log_r - log_joint + log_density[:, None]
    return np.array([log_density, *(np.einsum("nk,nk->n", r, each) for each in terms)])


def lower_bound(X: ArrayLike, responsibilities: ArrayLike, mixture: Mixture) -> float:
    """EM's lower bound on the log-likelihood (the ELBO), summed over the rows.

    Parameters
    ----------
    X : array_like, shape (N, D)
        The rows. One with missing (NaN) cells is judged on its other cells.
    responsibilities : array_like, shape (N, K)
        Any numbers from 0 to 1 that sum to 1 in each row. A noise component adds a last column.
    mixture : Mixture
        The parameters at which the bound is taken.

    Returns
    -------
    float
        At most the log-likelihood, and equal to it where the responsibilities are the mixture's posteriors.
    """
    if not isinstance(mixture, Mixture):
        raise InputError(_("The start must be a gmmviz.Mixture. A fit has one as its .mixture."))
    return decompose(X, responsibilities, mixture).lower_bound


def between(old: Mixture, new: Mixture, share: float) -> Mixture:
    """The point `share` of the way along the straight line through parameter space from `old` (0) to `new` (1)."""
    priors, means = old.priors + share * (new.priors - old.priors), old.means + share * (new.means - old.means)
    roots = np.concatenate((np.sqrt(1 - share) * old.factors.roots, np.sqrt(share) * new.factors.roots), axis=1)
    return new.with_priors(priors, means, Factors.from_roots(roots))


@dataclass(frozen=True, eq=False)
class Jensen:
    """The bound that one E-step sets up, as a function of the parameters. It needs the sums, not the rows.

    Missing cells are hidden variables just as the components are, as in the engine: Q and the entropy include them.
    """

    statistics: Statistics
    entropy: float

    @classmethod
    def of(cls, points: Points, mixture: Mixture, method: Method) -> "Jensen":
        weighted = EStep(method, points).weighted(mixture)
        # Whatever the family, a typed start may have correlations, so the whole of each covariance is summed.
        statistics = expect(points, weighted, Method(hard=method.hard))
        # At the parameters that gave the responsibilities, the bound is the E-step's own objective.
        return cls(statistics, statistics.objective - expected_log_joint(statistics, weighted))

    def height(self, mixture: Mixture) -> float:
        return expected_log_joint(self.statistics, mixture) + self.entropy

    def at(self, mixture: Mixture, log_likelihood: float) -> Bound:
        expected = expected_log_joint(self.statistics, mixture)
        return Bound(log_likelihood, expected, self.entropy, max(log_likelihood - expected - self.entropy, 0.0))


def expected_log_joint(statistics: Statistics, mixture: Mixture) -> float:
    """Q, from each component's count, mean and covariance under the responsibilities."""
    whitening = mixture.factors.whitening
    offsets = np.einsum("kij,kj->ki", whitening, statistics.means - mixture.means)
    distances = np.einsum("kij,kij->k", whitening @ statistics.covariances, whitening) + (offsets**2).sum(axis=1)
    total = float(statistics.counts @ (mixture.gaussians.log_peaks - distances / 2))
    if mixture.noise is not None:
        total += statistics.noise_count * (float(log_of(mixture.noise.weight)) + mixture.noise.log_density)
    return total
