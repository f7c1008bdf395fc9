"""Split-and-merge moves out of a local optimum: merge away the least useful component, and split another."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from gmmviz.arrays import Floats
from gmmviz.model.covariance.constraints import shaped
from gmmviz.model.edits import merged
from gmmviz.model.method import Method
from gmmviz.model.mixture import Mixture
from gmmviz.model.observations.points import Points
from gmmviz.model.search.splits import Split, splits_of
from gmmviz.model.search.starts import from_groups

LEAVE_ONE_OUT_ROUNDS = 8
# With more rows than this for each column, no one row pulls its component enough to be stuck there.
ROWS_PER_COLUMN_TO_STICK = 20


class SplitMerge:
    """The promising changes to one mixture. Each is a start, and components that it leaves alone keep their places."""

    def __init__(self, points: Points, mixture: Mixture, method: Method, earlier: "SplitMerge | None" = None) -> None:
        self.points, self.mixture, self.method = points, mixture, method
        self.responsibilities = points.responsibilities(mixture).T[: mixture.k].copy()
        self._weighted = self.responsibilities if points.weights is None else self.responsibilities * points.weights
        self._splits_by_component = {} if earlier is None else earlier._still_good_for(self.responsibilities)

    @cached_property
    def splits(self) -> list[tuple[int, Split]]:
        """Components and ways to split them, best first."""
        known = self._splits_by_component
        for k in set(range(self.mixture.k)) - set(known):
            known[k] = splits_of(self.points, self.responsibilities[k])
        found = [(k, split) for k in sorted(known) for split in known[k]]
        return sorted(found, key=lambda pair: -pair[1].gain)

    @cached_property
    def neighbours(self) -> list[int]:
        """For each component, the other that overlaps it most."""
        overlaps = self._weighted @ self.responsibilities.T
        np.fill_diagonal(overlaps, -1.0)
        return overlaps.argmax(axis=1).tolist()

    @cached_property
    def costs(self) -> Floats:
        """The log-likelihood lost without each component, if its neighbour took its weight but did not move."""
        weights = self.points.row_weights
        priors, costs = self.mixture.weights + 1e-300, []
        for k, neighbour in enumerate(self.neighbours):
            own, other = self.responsibilities[k], self.responsibilities[neighbour]
            rows = np.flatnonzero(own + other > 1e-3)
            left = 1 - own[rows] + other[rows] * (priors[k] / priors[neighbour])
            costs.append(-weights[rows] @ np.log(np.maximum(left, 1e-12)))
        return np.array(costs)

    def grown(self) -> Iterator[Mixture]:
        """Starts with one component more, best first."""
        for component, split in self.splits:
            yield self._divided(component, split, self.mixture.k)

    def shrunk(self) -> Iterator[Mixture]:
        """Starts with one component fewer, best first."""
        for component in self.costs.argsort().tolist():
            yield merged(self.mixture, component, self.neighbours[component])

    def leave_one_out(self) -> Iterator[Mixture]:
        """A start with each row given to the component that would explain it best had it not been fitted to that row.

        With few rows for each column, a component bends to fit its own rows, and EM can no longer move one.
        """
        points, mixture, groups = self.points, self.mixture, self.responsibilities.argmax(axis=0)
        columns, moved = points.columns, False
        if self.method.family.orientation != "varying" or points.weights is not None or columns < 4:
            return
        for _ in range(LEAVE_ONE_OUT_ROUNDS):
            sizes = np.bincount(groups, minlength=mixture.k)[:, None]
            if not columns + 2 < sizes.min() < ROWS_PER_COLUMN_TO_STICK * columns:
                break
            mixture = from_groups(points, groups, mixture.k, Method())
            terms = zip(mixture.means, mixture.factors.whitening, strict=True)
            distances = np.array([np.square((points.complete_values - mean) @ white.T).sum(1) for mean, white in terms])
            leaving = (sizes - 1) * np.log1p(-np.minimum(distances / (sizes - 1), 1 - 1e-12))
            joining = -(sizes + 1) * np.log1p(distances / (sizes + 1))
            own = groups == np.arange(mixture.k)[:, None]
            better = (mixture.gaussians.log_peaks[:, None] + np.where(own, leaving, joining) / 2).argmax(axis=0)
            if (better == groups).all():
                break
            groups, moved = better, True
        if moved and np.bincount(groups, minlength=mixture.k).all():
            yield from_groups(points, groups, mixture.k, self.method)

    def moves(self, suspects: list[int]) -> Iterator[Mixture]:
        """Starts with as many components, best first but varied. `suspects` are the first to be taken away."""
        if not self.splits:
            return
        costs = self.costs.copy()
        costs[suspects] = -np.inf
        owners = np.array([component for component, _ in self.splits])
        # Pairs of a split and a merge are ordered by the sum of their ranks, since the estimates are too rough to
        # subtract. Each use of a split or a merge moves its other pairs down the order.
        turns = np.arange(len(owners))[:, None] + 1.5 * costs.argsort().argsort()[None, :]
        turns[np.arange(len(owners)), owners] = np.inf
        redrawn: dict[frozenset[int], list[Split]] = {}
        while np.isfinite(turns.min()):
            place, spare = map(int, np.unravel_index(turns.argmin(), turns.shape))
            turns[place, spare] = np.inf
            turns[place] += 1.0
            turns[:, spare] += 1.0
            (component, split), neighbour = self.splits[place], self.neighbours[spare]
            if neighbour == component:  # the pair's rows are divided afresh
                pair = frozenset((neighbour, spare))
                if pair not in redrawn:
                    both = splits_of(self.points, self.responsibilities[neighbour] + self.responsibilities[spare])
                    redrawn[pair] = sorted(both, key=lambda split: split.gain)
                split = redrawn[pair].pop() if redrawn[pair] else split
            yield self._divided(component, split, spare)

    def _still_good_for(self, responsibilities: Floats) -> dict[int, list[Split]]:
        """The splits of the components whose rows have hardly changed."""
        same = np.abs(responsibilities - self.responsibilities).sum(axis=1) < 0.03 * responsibilities.sum(axis=1)
        return {k: splits for k, splits in self._splits_by_component.items() if same[k]}

    def _divided(self, component: int, split: Split, place: int) -> Mixture:
        """The mixture with the smaller half of `component` at `place`, which may be one past the end.

        A component that was at `place` is first merged into its neighbour, if they overlap.
        """
        mixture = self.mixture
        order = np.arange(max(mixture.k, place + 1)) % mixture.k
        diagonal = self.method.family.diagonal
        covariances = (mixture.factors.variances[:, None] if diagonal else mixture.covariances)[order]
        weights, means = mixture.weights[order], mixture.means[order]
        if place < mixture.k:
            own, neighbour = self._weighted[place], self.neighbours[place]
            if own @ self.responsibilities[neighbour] > 0.01 * own.sum():
                weights[neighbour] += weights[place]
                share, apart = weights[place] / weights[neighbour], means[place] - means[neighbour]
                means[neighbour] += share * apart
                covariances[neighbour] *= 1 - share
                covariances[neighbour] += share * (
                    covariances[place] + (1 - share) * apart * (apart if diagonal else apart[:, None])
                )
        fractions, means[[component, place]], covariances[[component, place]] = split.halves(diagonal)
        weights[[component, place]] = fractions * weights[component]
        return shaped(self.points, self.method, weights, means, covariances, mixture.noise, mixture.factors.take(order))
