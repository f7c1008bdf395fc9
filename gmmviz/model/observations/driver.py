"""One pass over any kind of observations, in blocks shared among threads."""

from typing import NamedTuple

import numpy as np

from gmmviz.arrays import Floats
from gmmviz.model.gaussians import LOG_UNDERFLOW, Gaussians
from gmmviz.model.kernels import load_or_interpret
from gmmviz.model.kernels.parallel import map_blocks
from gmmviz.model.observations.base import Observations, Summation
from gmmviz.model.observations.statistics import NO_SUMS, Statistics

# exp(-40) is below the rounding error of a row's total.
LOG_NEGLIGIBLE = -40.0
# If sums about the old means magnify rounding error more than this, they are taken again about the new means.
MOST_MAGNIFICATION = 1e4


class Scores(NamedTuple):
    """What a mixture says of each row. An array that was not asked for is empty."""

    log_density: Floats  # (N,)
    responsibilities: Floats  # (N, terms)
    expected: Floats  # (N, D): the mean of the true row, given what is known of it


def expect(
    observations: Observations, weights: Floats, gaussians: Gaussians, floor: Floats, variances_only: bool, hard: bool
) -> Statistics:
    """The E-step together with the M-step's sums, keeping nothing per row.

    `weights` are in `observations.order`, or empty where all are 1.
    """
    k, columns = gaussians.means.shape
    # A light component's few rows matter to it even where they are negligible to the rest.
    log_cutoff = max(LOG_NEGLIGIBLE + min(0.0, *gaussians.log_weights.tolist()), LOG_UNDERFLOW)
    lines = 1 if variances_only and observations.packs and gaussians.factors.packed_as_diagonal else columns
    shape, origins = (gaussians.terms, lines + 1 + observations.extra_lines, columns + 1), gaussians.means
    for _attempt in range(3):
        how = Summation(log_cutoff, origins, variances_only, hard)
        best, rest, sums = _summed(observations, weights, gaussians, how, shape)
        observations.complete_sums(gaussians, how, sums)
        counts, means, covariances = np.empty(len(sums)), np.empty((k, columns)), np.empty((k, lines, columns))
        moments = load_or_interpret("factors", columns).moments
        if moments(sums, origins, floor, variances_only, counts, means, covariances) < MOST_MAGNIFICATION:
            break
        origins = means
    extra = sums[:k, lines + 1 :] if observations.extra_lines else NO_SUMS
    return Statistics(counts, means, covariances, best + rest, best if hard else best + rest, extra)


def log_likelihood(observations: Observations, weights: Floats, gaussians: Gaussians) -> float:
    """The E-step's total alone, which for exact rows is quicker."""
    how, lines = Summation(LOG_NEGLIGIBLE, gaussians.means, True, False), gaussians.means.shape[1] + 1
    shape = (gaussians.terms * observations.needs_sums, lines + observations.extra_lines, lines)
    best, rest, _sums = _summed(observations, weights, gaussians, how, shape)
    return best + rest


def _summed(
    observations: Observations, weights: Floats, gaussians: Gaussians, how: Summation, shape: tuple[int, ...]
) -> tuple[float, float, Floats]:
    """The two parts of the log-likelihood and the sums, over all the blocks."""
    if len(blocks := observations.blocks(gaussians)) == 1:
        sums = np.zeros(shape)
        best, rest = observations.accumulate(blocks[0], weights, gaussians, how, sums)
        return best, rest, sums
    parts = np.zeros((len(blocks), *shape))

    def add(at: int) -> tuple[float, float]:
        return observations.accumulate(blocks[at], weights[blocks[at]], gaussians, how, parts[at])

    best, rest = map(sum, zip(*map_blocks(add, range(len(blocks))), strict=True))
    return best, rest, np.add.reduce(parts)


def score(
    observations: Observations,
    gaussians: Gaussians,
    *,
    densities: bool = False,
    responsibilities: bool = False,
    expected: bool = False,
) -> Scores:
    """The results that are asked for, in the rows' own order."""
    (rows, columns), order = observations.values.shape, observations.order
    scores = Scores(
        np.empty(rows * densities),
        np.empty((rows * (responsibilities or expected), gaussians.terms)),
        np.zeros((rows * expected, columns)),
    )

    def fill(block: slice) -> None:
        observations.score(block, gaussians, scores[0][block], scores[1][block], scores[2][block])

    map_blocks(fill, observations.blocks(gaussians))
    if order is None:
        return scores
    places = np.empty_like(order)
    places[order] = np.arange(rows)
    return Scores(*(array.take(places, axis=0) if len(array) else array for array in scores))
