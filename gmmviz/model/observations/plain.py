"""The textbook E-step in the form that `Exact` and `Gaps` want of their kernels, until those have been compiled."""

import numpy as np

from gmmviz.arrays import Floats
from gmmviz.model import textbook
from gmmviz.model.gaussians import LOG_2PI, Gaussians, log_of
from gmmviz.model.mixture import Mixture
from gmmviz.model.observations.base import Summation


def accumulate(
    rows: Floats, weights: Floats, gaussians: Gaussians, how: Summation, sums: Floats
) -> tuple[float, float]:
    """As `Observations.accumulate`, for rows with NaN in any gaps."""
    (log_joint, filled, unknown), k = _conditioned(rows, gaussians), len(gaussians.means)
    responsibilities, log_density = textbook.normalised(log_joint)
    if how.hard:
        responsibilities = log_joint.argmax(axis=1)[:, None] == np.arange(gaussians.terms)
    weights = weights if len(weights) else np.ones(len(rows))
    if len(sums):
        z, shares = np.ones((gaussians.terms, rows.shape[1] + 1, len(rows))), responsibilities.T * weights
        z[:k, :-1] = filled - how.origins[:, :, None]
        products = (z * shares[:, None]) @ z.mT
        if unknown is not None:
            products[:k, :-1, :-1] += np.einsum("kn,nkij->kij", shares[:k], unknown)
        sums += products if sums.shape == products.shape else np.stack([products.diagonal(0, 1, 2), products[:, -1]], 1)
    best = float(weights @ log_joint.max(axis=1))
    return best, float(weights @ log_density) - best


def score(rows: Floats, gaussians: Gaussians, log_density: Floats, responsibilities: Floats, expected: Floats) -> None:
    """As `Observations.score`, except that `expected` gets only the Gaussians' part."""
    log_joint, filled, _unknown = _conditioned(rows, gaussians)
    shares, totals = textbook.normalised(log_joint)
    log_density[:], responsibilities[:] = totals[: len(log_density)], shares[: len(responsibilities)]
    if len(expected):
        expected[:] = (shares.T[: len(gaussians.means), None] * filled).sum(axis=0).T


def _conditioned(rows: Floats, gaussians: Gaussians) -> tuple[Floats, Floats, Floats | None]:
    """Each term's log(weight × density), (N, terms), and each component's mean (K, D, N) and covariance of the rows."""
    (log_weights, means, factors, noise), gaps = gaussians, np.isnan(rows)
    log_weights = log_weights if noise is None else np.append(log_weights, log_of(noise.weight))
    if not gaps.any():
        mixture = Mixture.trusted(np.ones(len(means)), means, factors, noise)
        return log_weights + textbook.log_densities(rows, mixture), rows.T.copy(), None
    # The gaps' expected values bring the whitened row nearest to 0, by least squares in the gaps' columns of W.
    patterns, kinds = np.unique(gaps, axis=0, return_inverse=True)
    masks, eye = patterns[:, None, None, :], np.eye(rows.shape[1])
    padding = np.broadcast_to(eye * ~masks, (len(patterns), *factors.whitening.shape))
    basis, upper = np.linalg.qr(np.concatenate([factors.whitening * masks, padding], axis=2))
    roots, kinds = np.linalg.inv(upper) * masks.mT, kinds.ravel()
    slopes = eye - roots @ basis[:, :, : len(eye)].mT @ factors.whitening
    offsets = slopes[kinds] @ np.where(gaps[:, None], 0.0, rows[:, None] - means)[..., None]
    log_dets = factors.log_det_whitening - np.log(np.abs(upper.diagonal(0, 2, 3))).sum(axis=2)
    distances = np.square(factors.whitening @ offsets).sum(axis=(2, 3))
    log_densities = log_dets[kinds] - (distances + LOG_2PI * (~gaps).sum(axis=1, keepdims=True)) / 2
    if noise is not None:
        log_densities = np.column_stack([log_densities, -(~gaps @ noise.log_extents)])
    return log_weights + log_densities, (means + offsets[..., 0]).transpose(1, 2, 0), (roots @ roots.mT)[kinds]
