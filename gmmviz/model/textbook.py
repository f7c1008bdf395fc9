"""One step of EM as a textbook has it (Bishop, 2006, section 9.2.2), in plain numpy.

The compiled code in `kernels/` gives the same numbers faster, and is tested against this module. Until it has been
compiled, this module serves small tables.
"""

import numpy as np
from numpy.typing import ArrayLike

from gmmviz.arrays import Floats
from gmmviz.errors import InputError
from gmmviz.language import _
from gmmviz.model.covariance.families import ITERATIVE, family_named
from gmmviz.model.gaussians import LOG_2PI, Factors, log_of
from gmmviz.model.mixture import Mixture
from gmmviz.model.observations.points import Points
from gmmviz.model.observations.rows import as_rows


def e_step(X: ArrayLike, mixture: Mixture) -> Floats:
    """The E-step: Bayes' rule gives each component's responsibility for each row.

    Parameters
    ----------
    X : array_like, shape (N, D)
        The rows. One with missing (NaN) cells is judged on its other cells.
    mixture : Mixture
        The present parameters.

    Returns
    -------
    responsibilities : ndarray, shape (N, K)
        Each row sums to 1. A noise component adds a last column.
    """
    if not isinstance(mixture, Mixture):
        raise InputError(_("Give the points and then a gmmviz.Mixture. A fit has one as its .mixture."))
    log_joint = log_of(mixture.priors) + log_densities(X, mixture)  # log(weight × density)
    return normalised(log_joint)[0]


def normalised(log_joint: Floats) -> tuple[Floats, Floats]:
    """Each weight × density, (N, K), divided by its sum over the components; and the log of that sum, (N,)."""
    largest = log_joint.max(axis=1, keepdims=True)  # taking it out keeps the exponentials from underflowing
    joint = np.exp(log_joint - largest)
    totals = joint.sum(axis=1, keepdims=True)
    return joint / totals, (largest + np.log(totals))[:, 0]


def m_step(X: ArrayLike, responsibilities: ArrayLike, covariance: str = "full") -> Mixture:
    """The M-step: each component takes the responsibility-weighted share, mean and covariance of the rows.

    Parameters
    ----------
    X : array_like, shape (N, D)
        The rows, with no missing cells.
    responsibilities : array_like, shape (N, K)
        As `e_step` returns them. Every column becomes a Gaussian.
    covariance : str
        "full", "tied", "diag", "spherical", or a three-letter code such as "VEV".

    Returns
    -------
    Mixture
        The likeliest parameters. A covariance that would be singular is raised to the floor.
    """
    X, r = _checked(X, responsibilities)
    counts = r.sum(axis=0)
    weights = counts / counts.sum()
    means = r.T @ X / counts[:, None]
    covariances = np.array([(r[:, k] * (X - mean).T) @ (X - mean) / counts[k] for k, mean in enumerate(means)])
    return Mixture.trusted(weights, means, constrained(covariance, counts, covariances, Points(X).spread.floor))


def log_densities(X: ArrayLike, mixture: Mixture) -> Floats:
    """Each component's own log-density at each row, without its weight: (N, K), or (N, K + 1) with noise."""
    X = as_rows(X, mixture.columns)
    present = ~np.isnan(X)
    distances, log_determinants = mahalanobis(X, mixture)
    gaussians = -(distances + log_determinants + LOG_2PI * present.sum(axis=1, keepdims=True)) / 2
    if mixture.noise is None:
        return gaussians
    return np.column_stack([gaussians, -(present @ mixture.noise.log_extents)])


def mahalanobis(X: Floats, mixture: Mixture) -> tuple[Floats, Floats]:
    """The squared distances (x - μ)' Σ⁻¹ (x - μ) and log det Σ, both (N, K), over the cells that each row has."""
    distances, log_determinants = np.zeros((2, mixture.k, len(X))).mT
    if not (gaps := np.isnan(X)).any():
        for k, whitening in enumerate(mixture.factors.whitening):  # the inverse of the Cholesky factor of Σ
            z = whitening @ (X - mixture.means[k]).T
            distances[:, k] = np.einsum("dn,dn->n", z, z)
        log_determinants[:] = -2 * mixture.factors.log_det_whitening
        return np.minimum(distances, 1e300), log_determinants  # finite, so that they can be subtracted
    for present in ~np.unique(gaps, axis=0):
        if present.any():
            rows = (gaps != present).all(axis=1)
            marginal = mixture if present.all() else mixture.mapped(np.eye(len(present))[:, present])
            distances[rows], log_determinants[rows] = mahalanobis(X[rows][:, present], marginal)
    return distances, log_determinants


def constrained(name: str, counts: Floats, covariances: Floats, floor: Floats) -> Factors:
    """The likeliest covariances of a family. One with no closed form is iterated until they stop changing."""
    family = family_named(name)
    factors = family.estimate(counts, covariances, floor)[0]
    for _round in range(1000 if family.code in ITERATIVE else 0):
        old, factors = factors, family.estimate(counts, covariances, floor, factors)[0]
        if np.abs(old.whitening @ (factors.covariances - old.covariances) @ old.whitening.mT).max() < 1e-12:
            break
    return factors


def _checked(X: ArrayLike, responsibilities: ArrayLike) -> tuple[Floats, Floats]:
    rows, r = as_rows(X), as_rows(responsibilities)
    if np.isnan(rows).any():
        raise InputError(_("The textbook M-step needs rows with no missing cells. Use gmmviz.steps for this table."))
    if len(r) != len(rows):
        message = _("There are {rows} rows of points but {given} rows of responsibilities.")
        raise InputError(message.format(rows=len(rows), given=len(r)))
    if np.ndim(responsibilities) == 1 and (r != 1).any():
        raise InputError(
            _("The responsibilities need a column for each component. For labels, give np.eye(K)[labels].")
        )
    if not (r >= 0).all():
        raise InputError(_("Every responsibility must be a number, 0 or more."))
    if not (used := r.any(axis=0)).all():
        message = _("Component {number} is responsible for no row, so it has no mean.")
        raise InputError(message.format(number=used.argmin() + 1))
    return rows, r
