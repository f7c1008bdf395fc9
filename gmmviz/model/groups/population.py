"""Whether some components' rows are one population that is heavy-tailed, skewed or flat.

The population is a multivariate t, after each column is left alone, or given a shifted log, or mapped from a uniform
distribution to a normal one. It only judges the components: no fit ever uses it.
"""

import math
from dataclasses import dataclass

import numpy as np

from gmmviz.arrays import Floats, Integers
from gmmviz.model.gaussians import LOG_2PI
from gmmviz.model.groups.sample import Sample
from gmmviz.model.method import Method
from gmmviz.model.mixture import Mixture
from gmmviz.model.tails import normal_tail

# A log-likelihood ratio that Kass and Raftery (1995) call strong evidence.
STRONG = 3.0
DEGREES_OF_FREEDOM = np.array([1, 2, 3, 4, 6, 10, 20, 1000.0])
# How far beyond a column's end the origin of its log may lie, in standard deviations.
SHIFTS = np.array([0.01, 0.03, 0.1, 0.3, 1, 3])
ITERATIONS = 6
LEAST_SHARE = 0.02
# A full covariance is not tried in more columns than this, unless each has this many rows.
MANY_COLUMNS, ROWS_A_COLUMN = 50, 10
_PROBITS = np.linspace(-4.5, 4.5, 901)
_SHARES_BELOW = normal_tail(-_PROBITS)
_log_gamma = np.vectorize(math.lgamma)


@dataclass(frozen=True, eq=False)
class _Scale:
    """Rows (N, D) on some scale, and what its Jacobian, less the cost of choosing it, adds to a log-likelihood."""

    values: Floats
    credit: float


def one_population(sample: Sample, mixture: Mixture, method: Method, members: Integers) -> bool:
    """Whether one population beats the components `members` by BIC, and also beats several populations by AIC.

    The second test keeps classes apart that a log would make look like one population with a long tail.
    """
    belonging = sample.shares[:, members].sum(axis=1)
    rows = np.flatnonzero(belonging > LEAST_SHARE * sample.shares.sum(axis=1))
    values, weights, columns = sample.values[rows], belonging[rows], mixture.columns
    if min(len(rows), weights.sum()) < columns + 3 or not np.ptp(values, axis=0).all():
        return False
    total, spread = float(weights.sum()), values.std(axis=0)
    price = math.log(total) / 2
    part = mixture.reordered(members).replace(
        weights=mixture.weights[members] / mixture.weights[members].sum(), noise=None
    )
    components = weights @ part.score_samples(values) - price * method.n_parameters(len(members), columns)
    components += total * np.log(spread).sum()

    standard = (values - values.mean(axis=0)) / spread
    trials = []
    for scale in (_Scale(standard, 0.0), _normalised(values / spread, weights)):
        for diagonal in (False, True)[columns > max(MANY_COLUMNS, total / ROWS_A_COLUMN) : min(columns, 2)]:
            likelihood = _t_mixture(scale.values, weights[:, None], diagonal, ITERATIONS)
            parameters = columns + 1 + (columns if diagonal else columns * (columns + 1) // 2)
            trials.append((likelihood + scale.credit - price * parameters, likelihood, scale, diagonal))
    score, one, scale, diagonal = max(trials, key=lambda trial: trial[0])
    if score <= components:
        return False
    several = _t_mixture(scale.values, sample.shares[np.ix_(rows, members)], diagonal, 2 * ITERATIONS)
    return several - one < (len(members) - 1) * (columns + 1)


def _normalised(values: Floats, weights: Floats) -> _Scale:
    """Each column on the scale where it is most nearly normal.

    A plain log is charged as one parameter and any other change as two. Changing at all needs very strong evidence, and
    each shifted log strong evidence besides, since it can make two overlapping classes look like one with a tail.
    """
    total, chosen, credit = float(weights.sum()), [], -2 * STRONG
    charges = math.log(total) * np.r_[0.5, np.ones(2 * len(SHIFTS)), 1] + np.r_[0, np.full(2 * len(SHIFTS), STRONG), 0]
    for column in values.T:
        above, below = column - column.min(), column.max() - column
        plain = column if column.min() > 0 else above + SHIFTS[-1]
        logs = np.log(np.vstack([plain, above + SHIFTS[:, None], below + SHIFTS[:, None]]))
        width = above.max() * (1 + 2 / total)
        probits = np.interp((above + above.max() / total) / width, _SHARES_BELOW, _PROBITS)
        scales = np.vstack([column, logs, probits])
        jacobians = np.r_[-logs @ weights, weights @ ((probits**2 + LOG_2PI) / 2 - math.log(width))]
        credits = np.r_[0.0, jacobians - charges]
        credits[1] -= 0.0 if column.min() > 0 else math.inf
        scales -= (scales @ weights / total)[:, None]
        deviations = np.sqrt(np.square(scales) @ weights / total)
        best = (credits - total * np.log(deviations)).argmax()
        chosen.append(scales[best])
        credit += credits[best]
    return _Scale(np.transpose(chosen), credit)


def _t_mixture(values: Floats, shares: Floats, diagonal: bool, iterations: int) -> float:
    """The log-likelihood of t distributions that differ only in their centres, by EM from `shares` (N, K)."""
    weights, columns, freedoms = shares.sum(axis=1), values.shape[1], DEGREES_OF_FREEDOM
    total, pulls, powers = weights.sum(), shares, (freedoms + columns) / 2
    constants = _log_gamma(powers) - _log_gamma(freedoms / 2) - columns / 2 * np.log(freedoms * np.pi)
    for _iteration in range(iterations):
        counts = pulls.sum(axis=0) + 1e-300
        centres = pulls.T @ values / counts[:, None]
        if diagonal:
            widths = np.sqrt(
                (pulls.sum(axis=1) @ np.square(values) - counts @ np.square(centres)) / counts.sum() + 1e-9
            )
            rows, centres = values / widths, centres / widths
        else:
            scatter = ((values.T * pulls.sum(axis=1)) @ values - (centres.T * counts) @ centres) / counts.sum()
            root = np.linalg.cholesky(scatter + 1e-9 * np.eye(columns))
            widths, whitening = root.diagonal(), np.linalg.inv(root).T
            rows, centres = values @ whitening, centres @ whitening
        distances = np.abs(np.vecdot(rows, rows)[:, None] - rows @ (2 * centres.T) + np.square(centres).sum(axis=1))
        typical = (distances * shares).sum(axis=1) / weights
        best = (total * constants - powers * (np.log1p(typical / freedoms[:, None]) @ weights)).argmax()
        terms = np.log(shares.sum(axis=0) / total + 1e-300) - powers[best] * np.log1p(distances / freedoms[best])
        largest = terms.max(axis=1, keepdims=True)
        densities = np.exp(terms - largest)
        shares = densities * (weights / densities.sum(axis=1))[:, None]
        pulls = shares / (freedoms[best] + distances)
    log_densities = largest[:, 0] + np.log(densities.sum(axis=1))
    return float(weights @ log_densities + total * (constants[best] - np.log(widths).sum()))
