"""What lies between each two components: in the fitted density, and in the rows."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from gmmviz.arrays import Booleans, Floats
from gmmviz.model.groups.sample import Sample
from gmmviz.model.mixture import Mixture

# Where the ridgeline is evaluated: closely near its ends, because that is where it moves when two shapes differ.
RIDGE_STEPS = 1 / (1 + np.exp(-np.linspace(-7, 7, 41)))
AXIS_STEPS = np.linspace(0, 1, 41)
# The changes in log-density from one mean to the other that a slope without a valley may have. None is exactly 0.
SLOPES = np.linspace(-8, 8, 64)
# A component with fewer rows is no evidence of anything.
FEW_ROWS = 5
# The rows need not be looked at where the fitted log-density falls further than this.
CHASM = 10.0


@dataclass(frozen=True, eq=False)
class Pairs:
    """Symmetric (K, K) measures of each two components.

    Attributes
    ----------
    separation
        The distance between the means along Fisher's discriminant, in standard deviations.
    saddle
        The pair's lowest log-density on its ridgeline (Ray and Lindsay, 2005), which passes through all its modes.
    dip
        How far the log-density falls between two modes, on the ridgeline or along the discriminant; 0 with one mode.
    step
        The difference between the two in the log of their rows per unit of length along the discriminant.
    adjacent
        Whether the two meet directly, rather than within a third component.
    continuity
        The log-likelihood ratio, for the pair's rows between the means, of an even slope against the two Gaussians.
        It is positive where the rows fill the valley that the Gaussians leave, and negative where they show one.
    """

    separation: Floats
    saddle: Floats
    dip: Floats
    step: Floats
    adjacent: Booleans
    continuity: Floats

    @classmethod
    def of(cls, mixture: Mixture, sample: Sample, progress: Callable[[float], object] = lambda _done: None) -> "Pairs":
        k, counts = mixture.k, sample.shares.sum(axis=0)
        separation, saddle, dip, step, owned = np.zeros((5, k, k))
        continuity = np.full((k, k), -np.inf)
        for i in range(1, k):
            progress((i / k) ** 2)
            turns, ends, precisions = _common_axes(mixture, i)
            saddle[i, :i], dip[i, :i], owned[i, :i] = _ridgelines(mixture, i, turns, ends, precisions)
            axes, widths, separation[i, :i] = _discriminants(ends, precisions)
            axes = (axes[:, None] @ turns)[:, 0] @ mixture.factors.whitening[i]
            weights = np.c_[np.full(i, mixture.weights[i]), mixture.weights[:i]] + 1e-300
            step[i, :i] = np.ptp(np.log(weights / widths), axis=1)
            dip[i, :i] = np.maximum(dip[i, :i], _depth(_projected(AXIS_STEPS, weights[:, None], widths[:, None])))
            for j in np.flatnonzero((dip[i, :i] < CHASM) & (np.minimum(counts[:i], counts[i]) >= FEW_ROWS)):
                shares = sample.shares[:, i] + sample.shares[:, j]
                rows = np.flatnonzero(shares > 1e-4 * shares.max())
                places = (sample.values[rows] - mixture.means[i]) @ axes[j]
                continuity[i, j] = continuity[j, i] = _continuity(places, shares[rows], weights[j], widths[j])
        separation, saddle, dip, step, owned = (each + each.T for each in (separation, saddle, dip, step, owned))
        return cls(separation, saddle, dip, step, owned > 0.5, continuity)


def separations(mixture: Mixture) -> Floats:
    """The `separation` of each two components, (K, K)."""
    lower = np.zeros((mixture.k, mixture.k))
    for i in range(1, mixture.k):
        lower[i, :i] = _discriminants(*_common_axes(mixture, i)[1:])[2]
    return lower + lower.T


def _common_axes(mixture: Mixture, i: int) -> tuple[Floats, Floats, Floats]:
    """For each earlier component, the axes on which component i is standard normal and the other has no correlations.

    Returns the turns (i, D, D) that give them after i's whitening, and the other's means and precisions (i, D) on them.
    """
    whitening, columns = mixture.factors.whitening, mixture.columns
    offsets = (mixture.means[:i] - mixture.means[i]) @ whitening[i].T
    if mixture.factors.diagonal or (whitening[:i] == whitening[i]).all():
        ratios = whitening[:i].diagonal(0, 1, 2) / whitening[i].diagonal()
        return np.broadcast_to(np.eye(columns), (i, columns, columns)), offsets, ratios**2
    ratios, turns = np.linalg.svd(whitening[:i] @ np.linalg.inv(whitening[i]))[1:]
    return turns, np.vecdot(turns, offsets[:, None]), np.maximum(ratios, 1e-100) ** 2


def _ridgelines(mixture: Mixture, i: int, turns: Floats, ends: Floats, precisions: Floats) -> tuple[Floats, ...]:
    """From component i to each earlier one: the saddle, the dip, and their share of the density where they meet."""
    ends, precisions, steps = ends[:, None], precisions[:, None], RIDGE_STEPS[:, None]
    path = ends * steps * precisions / (1 - steps + steps * precisions)
    peaks = mixture.gaussians.log_peaks
    own = peaks[i] - np.square(path).sum(axis=2) / 2
    other = peaks[:i, None] - (np.square(path - ends) * precisions).sum(axis=2) / 2
    heights, meeting = np.logaddexp(own, other), (np.arange(i), np.abs(own - other).argmin(axis=1))
    offsets = np.linalg.solve(mixture.factors.whitening[i], (path[meeting][:, None] @ turns)[:, 0].T).T
    shares = mixture.predict_proba(mixture.means[i] + offsets)[:, : mixture.k]
    return heights.min(axis=1), _depth(heights), (shares[:, i] + shares.diagonal()[:i]) / (shares.sum(axis=1) + 1e-300)


def _discriminants(ends: Floats, precisions: Floats) -> tuple[Floats, Floats, Floats]:
    """Fisher's axes (i, D) on which the means are at 0 and 1, each pair's widths on them (i, 2), and its separation."""
    ends = np.where(ends.any(axis=1, keepdims=True), ends, 1e-9)  # any axis will do for equal means
    axes = ends / (1 + 1 / precisions)
    axes /= np.vecdot(axes, ends)[:, None]
    variances = np.column_stack([np.vecdot(axes, axes), np.vecdot(axes, axes / precisions)])
    return axes, np.sqrt(variances), np.sqrt(2 / variances.sum(axis=1))


def _projected(places: Floats, weights: Floats, widths: Floats) -> Floats:
    """The log-density of two weighted Gaussians at 0 and 1. The last axis of `weights` and `widths` is the pair."""
    terms = np.log(weights / widths / np.sqrt(2 * np.pi)) - np.square((places[:, None] - (0, 1)) / widths) / 2
    return np.logaddexp(terms[..., 0], terms[..., 1])


def _depth(heights: Floats) -> Floats:
    """The depth of the deepest valley in each row of `heights`, below the lower of its two sides."""
    left, right = np.maximum.accumulate(heights, axis=1), np.maximum.accumulate(heights[:, ::-1], axis=1)[:, ::-1]
    return (np.minimum(left, right) - heights).max(axis=1)


def _continuity(places: Floats, shares: Floats, weights: Floats, widths: Floats) -> float:
    between = (places > 0) & (places < 1)
    places, shares = places[between], shares[between]
    mass = weights @ [math.erf(math.sqrt(0.5) / width) / 2 for width in widths]
    gaussians = shares @ (_projected(places, weights, widths) - np.log(mass))
    return float((SLOPES * (shares @ places) - shares.sum() * np.log(np.expm1(SLOPES) / SLOPES)).max() - gaussians)
