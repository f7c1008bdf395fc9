"""Remove, split, merge, add and re-seed components. Each edit returns a new mixture and keeps any noise component."""

import numpy as np

from gmmviz.arrays import Floats
from gmmviz.errors import InputError
from gmmviz.language import _
from gmmviz.model.gaussians import Factors
from gmmviz.model.mixture import MOST_COMPONENTS, Mixture
from gmmviz.model.observations.points import Points

# How far each half of a split lies from the old mean, in standard deviations along the longest axis.
HALF_OFFSET = 0.8
MOST_SAMPLED_ROWS = 20_000
MEANS_TRIED = 24


def without(mixture: Mixture, k: int) -> Mixture:
    """The others share the weight of component `k` in proportion to their own."""
    _require(mixture, k)
    if mixture.k == 1:
        raise InputError(_("A mixture needs at least one component, so the last cannot be removed."))
    rest = mixture.reordered(np.delete(np.arange(mixture.k), k))
    return _rescaled(rest)


def split(mixture: Mixture, k: int) -> Mixture:
    """Two halves along the longest axis, which together keep the mean and covariance. The new half comes last."""
    _require(mixture, k)
    left, widths, axes = np.linalg.svd(root := mixture.factors.roots[k])
    offset = HALF_OFFSET * widths[0] * axes[0] * np.sign(axes[0, np.abs(axes[0]).argmax()])
    narrowed = root - (1 - np.sqrt(1 - HALF_OFFSET**2)) * np.outer(left[:, 0], left[:, 0] @ root)
    half, weight = Factors.from_roots(narrowed[None]), mixture.weights[k] / 2
    first = _replaced(mixture, k, weight, mixture.means[k] - offset, half)
    return _appended(first, weight, mixture.means[k] + offset, half)


def doubled(mixture: Mixture, k: int) -> Mixture:
    """The same density with one more component: a copy of `k`, last, that takes half its weight."""
    copied = mixture.reordered([*range(mixture.k), k])
    weights = copied.weights.copy()
    weights[[k, -1]] /= 2
    return copied.replace(weights=weights)


def merged(mixture: Mixture, a: int, b: int) -> Mixture:
    """One component with the pair's weight, mean and covariance, in the earlier one's place."""
    _require(mixture, a, b)
    if a == b:
        raise InputError(_("Choose two different components to merge."))
    pair = mixture.reordered([a, b])
    shares = pair.weights / pair.weights.sum() if pair.weights.any() else np.full(2, 0.5)
    apart = pair.means[1] - pair.means[0]
    roots = np.vstack([*(pair.factors.roots * np.sqrt(shares)[:, None, None]), np.sqrt(shares.prod()) * apart])
    mean, factors = pair.means[0] + shares[1] * apart, Factors.from_roots(roots[None])
    joined = _replaced(mixture, min(a, b), pair.weights.sum(), mean, factors)
    return joined.reordered(np.delete(np.arange(mixture.k), max(a, b)))


def added(mixture: Mixture, points: Points | None) -> Mixture:
    """A new last component where the points are worst explained or, with no points, beside the others."""
    factors = mixture.factors.pooled(mixture.weights).scaled(np.log([1.0 if points is None else 0.5]))
    if points is None:
        mean = mixture.means[mixture.means[:, 0].argmax()].copy()
        mean[0] += 3 * np.sqrt(factors.covariances[0, 0, 0])
    else:
        mean = _best_new_mean(mixture, points, factors)
    return _rescaled(_appended(mixture, mixture.weights.mean(), mean, factors))


def reseeded(mixture: Mixture, k: int, points: Points) -> Mixture:
    """Component `k` starts afresh where the others explain the points worst. It keeps its number."""
    _require(mixture, k)
    if mixture.k == 1:
        return without(added(mixture, points), 0)
    return added(without(mixture, k), points).reordered(np.insert(np.arange(mixture.k - 1), k, mixture.k - 1))


def _best_new_mean(mixture: Mixture, points: Points, factors: Factors) -> Floats:
    """Of rows ranging from the worst explained to the middling, the one where a component would gain most."""
    sample = points.take(slice(None, None, 1 + points.rows // MOST_SAMPLED_ROWS))
    values, weights = sample.complete_values, sample.row_weights
    log_density = sample.log_density(mixture)
    ranks = np.unique(np.geomspace(1, len(values), MEANS_TRIED).astype(np.intp)) - 1
    candidates = values[log_density.argsort()[ranks]]

    def gain(mean: Floats) -> float:
        own = sample.log_density(Mixture.trusted(np.ones(1), mean[None], factors))
        return float(weights @ np.logaddexp(0.0, own - np.log(mixture.k) - log_density))

    return max(candidates, key=gain)


def _require(mixture: Mixture, *components: int) -> None:
    for component in components:
        if not 0 <= component < mixture.k:
            message = _("There is no component {number}: the mixture has {k}.")
            raise InputError(message.format(number=component + 1, k=mixture.k))


def _rescaled(mixture: Mixture) -> Mixture:
    """With weights in the same proportions that sum to what the noise leaves."""
    return mixture.with_proportions(mixture.weights if mixture.weights.any() else np.ones(mixture.k))


def _replaced(mixture: Mixture, k: int, weight: float, mean: Floats, factors: Factors) -> Mixture:
    weights, means = mixture.weights.copy(), mixture.means.copy()
    weights[k], means[k] = weight, mean
    return mixture.replace(weights=weights, means=means, factors=mixture.factors.replaced(np.array([k]), factors))


def _appended(mixture: Mixture, weight: float, mean: Floats, factors: Factors) -> Mixture:
    if mixture.k >= MOST_COMPONENTS:
        raise InputError(_("A mixture has at most {limit} components.").format(limit=MOST_COMPONENTS))
    return _replaced(mixture.reordered([*range(mixture.k), 0]), mixture.k, weight, mean, factors)
