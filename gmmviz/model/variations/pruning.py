"""Merge the components that variational Bayes does not need.

A spare component may fade by itself, or settle on a chance clump although the bound is higher without it.
"""

import numpy as np

from gmmviz.model.expect import State, expect
from gmmviz.model.maximise import maximise
from gmmviz.model.method import Method
from gmmviz.model.mixture import Mixture
from gmmviz.model.observations.points import Points
from gmmviz.model.observations.statistics import Statistics
from gmmviz.model.overlap import log_overlaps

# Before the gain per row is this small, a merge could win only because the components have not found their groups.
SETTLED = 1e-4
# A lighter component is as good as gone.
LEAST_WEIGHT = 1e-9
LEAST_MERGE_GAIN = 0.01


class Pruning:
    """Tries one merge an iteration: each component with its nearest, once the run settles and again at its end."""

    def __init__(self, points: Points, method: Method) -> None:
        self._points, self._method = points, method
        self._pairs: list[tuple[int, int]] = []
        self._last_round = False

    @property
    def finished(self) -> bool:
        return self._last_round and not self._pairs

    def try_merge(self, old: State, new: State, gain: float, converged: bool) -> State | None:
        """The iteration from `old` with the next pair merged, if its bound is higher than that of `new`."""
        if not self._pairs and not self._last_round and abs(gain) < SETTLED:
            self._pairs, self._last_round = _nearest_pairs(old.mixture), converged
        if not self._pairs:
            return None
        pooled = _pooled(old.statistics, *self._pairs.pop())
        mixture, floored = maximise(self._points, pooled, old.mixture, self._method)
        statistics = expect(self._points, mixture, self._method)
        if statistics.objective <= new.statistics.objective + LEAST_MERGE_GAIN:
            return None
        self._pairs, self._last_round = [], False
        return State(mixture, statistics, floored)


def _nearest_pairs(mixture: Mixture) -> list[tuple[int, int]]:
    """Each component still in use and the one it overlaps most, heavier first. The closest pair comes last."""
    heaviest = np.argsort(-mixture.weights, kind="stable")
    used = heaviest[mixture.weights[heaviest] > LEAST_WEIGHT]
    if len(used) < 2:
        return []
    overlaps = log_overlaps(mixture.reordered(used), mixture.reordered(used))
    np.fill_diagonal(overlaps, -np.inf)
    pairs = {(min(a, b), max(a, b)) for a, b in enumerate(overlaps.argmax(axis=1).tolist())}
    return [(used[a], used[b]) for a, b in sorted(pairs, key=lambda pair: overlaps[pair])]


def _pooled(statistics: Statistics, kept: int, emptied: int) -> Statistics:
    """The statistics with all of one component's rows given to another."""
    counts, means, covariances = statistics.term_counts.copy(), statistics.means.copy(), statistics.covariances.copy()
    share, offset = counts[emptied] / max(counts[kept] + counts[emptied], 1e-300), means[emptied] - means[kept]
    means[kept] += share * offset
    covariances[kept] *= 1 - share
    covariances[kept] += share * (covariances[emptied] + (1 - share) * np.outer(offset, offset))
    counts[kept], counts[emptied] = counts[kept] + counts[emptied], 0.0
    return statistics._replace(term_counts=counts, means=means, packed_covariances=covariances)
