"""Whether a model fits rows that it was not fitted to, and in which columns it does not.

On its own rows an M-step moves nothing. So the measure is how far one M-step on the new rows would move the components,
once their weights have been estimated afresh: a sample that only has other shares of the same components does fit.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gmmviz.arrays import Floats
from gmmviz.model.diagnostics.messages import Finding, finding
from gmmviz.model.expect import expect
from gmmviz.model.gaussians import Factors
from gmmviz.model.groups.sample import sampled
from gmmviz.model.maximise import maximise
from gmmviz.model.method import Method
from gmmviz.model.mixture import Mixture
from gmmviz.model.observations.points import Points

ITERATIONS, MOST_ROUNDS = 12, 4
# With this many rows, chance is far below the least divergence that counts.
MOST_ROWS = 200_000
# The divergence, in nats a row, of a shift by half a standard deviation. Less is not worth a warning.
LEAST_DIVERGENCE = 0.125
# One component counts for no more than a shift of two standard deviations, so a few wild rows cannot raise the alarm.
MOST_DIVERGENCE = 2.0
# Fewer rows than this for each column cannot show that a component has become narrower.
ROWS_FOR_SPREAD = 10


class Baseline(NamedTuple):
    """How a model fared on the rows that it was fitted to."""

    rows: float
    log_likelihood: float  # per row


def misfit(
    points: Points, mixture: Mixture, method: Method, columns: Sequence[str], baseline: Baseline | None
) -> Finding | None:
    """The finding "poor_fit", if the difference is both large and beyond chance. Its columns are worst first."""
    plain, width = Method(method.covariance, noise=mixture.noise is not None), mixture.columns
    every, points = points, sampled(points, MOST_ROWS)
    # The model's own parameters are estimates, which widens what chance can do.
    inflation = 1 + (points.total / baseline.rows if baseline else 0)
    worst: list[int] = []
    # A column that is far out sends rows to the wrong components, which then seem to move in every column. So the
    # worst columns are let adapt before the others are judged.
    for _round in range(MOST_ROUNDS):
        moved = _moved(points, mixture, plain, worst)
        counts, offsets = moved.weights * points.total, moved.means - mixture.means
        ratios = (moved.standard_deviations / mixture.standard_deviations) ** 2
        divergences = (offsets / mixture.standard_deviations) ** 2 / 2 + _of_spread(ratios, counts, 1)
        sizes = _notable(divergences, counts, 1, inflation)
        sizes[worst] = 0
        worst += np.argsort(-sizes)[: np.count_nonzero(sizes > 0.75 * sizes.max())].tolist()
        if not sizes.any() or len(worst) == width:
            break
    else:
        worst += [at for at in np.argsort(-sizes).tolist() if sizes[at] and at not in worst]
    if not worst:
        whiten, is_diagonal = mixture.factors.whiten, mixture.factors.diagonal and moved.factors.diagonal
        stretches = ratios if is_diagonal else np.linalg.eigvalsh(whiten(whiten(moved.covariances).mT))
        joint = whiten(offsets[:, None])[:, 0] ** 2 / 2 + _of_spread(stretches, counts, width)
        if not _notable(joint.sum(axis=1, keepdims=True), counts, width, inflation).any():
            return None
    now = expect(every, mixture, plain).log_likelihood / every.total
    named = tuple(columns[at] for at in worst)
    return finding("poor_fit", columns=named, now=float(now), before=baseline and float(baseline.log_likelihood))


def _moved(points: Points, mixture: Mixture, method: Method, adapted: list[int]) -> Mixture:
    """One M-step, after the weights have been fitted, and with them the means and widths in the `adapted` columns."""
    present, free = mixture, np.isin(np.arange(mixture.columns), adapted)
    for _iteration in range(ITERATIONS):
        moved = maximise(points, expect(points, present, method), present, method)[0]
        widening = np.where(free, np.maximum(moved.standard_deviations / mixture.standard_deviations, 0.25), 1)
        factors = mixture.factors
        if adapted and factors.diagonal:
            factors = Factors.of_variances(factors.variances * widening**2)
        elif adapted:
            factors = Factors.from_roots(factors.roots * widening[:, None])
        present = mixture.with_priors(moved.priors, np.where(free, moved.means, mixture.means), factors)
    return moved


def _notable(divergences: Floats, counts: Floats, width: int, inflation: float) -> Floats:
    """For divergences (K, M) in `width` columns each, their means over the rows, or 0 where too small to matter."""
    freedom, rows = np.minimum(counts, 1).sum() * width * (width + 3) / 2, max(counts.sum(), 1e-300)
    beyond_chance = 2 * counts @ divergences > inflation * (freedom + 5 * np.sqrt(2 * freedom) + 10)  # χ²'s far tail
    sizes = counts @ np.minimum(divergences, MOST_DIVERGENCE * width) / rows
    return np.where(beyond_chance & (sizes > LEAST_DIVERGENCE * width + inflation * freedom / (2 * rows)), sizes, 0.0)


def _of_spread(ratios: Floats, counts: Floats, width: int) -> Floats:
    """The Kullback-Leibler divergence that is due to these ratios of variances, (K, D)."""
    ratios = np.maximum(ratios, np.where(counts < ROWS_FOR_SPREAD * width, 1.0, 1e-12)[:, None])
    return (ratios - 1 - np.log(ratios)) / 2
