"""The optima that EM reaches from starts in a plane, and which starts reach each."""

from collections.abc import Generator, Iterator
from dataclasses import dataclass, field
from itertools import islice

import numpy as np

from gmmviz.arrays import Floats, Integers
from gmmviz.explain.landscape.plane import Plane
from gmmviz.model import em
from gmmviz.model.observations.points import Points

NODES = 129  # along each side of the finest grid of starts
MOST_ITERATIONS = 1000
MOST_POLISHING = 100
MOST_OPTIMA = 6
# No finer grid is begun that would pass this many iterations in all. Each takes about three times the last one's.
ITERATION_BUDGET, GROWTH = 40_000, 3
# Two runs end alike if they are this near: as a share of each axis, and in the objective per row.
SAME_PLACE, SAME_HEIGHT = 0.01, 1e-4
UNKNOWN = -1  # EM had not converged


@dataclass(eq=False)
class Basins:
    """It fills as its generators are run. They yield after each iteration of EM."""

    plane: Plane
    sample: Points
    ends: Floats  # (2, 2): the ranges of the two axes
    optima: list[em.Step] = field(default_factory=list)
    reached: Integers | None = None  # (n, n): for an even grid of starts, each one's place in `optima`
    polished: set[int] = field(default_factory=set)  # the optima whose figures are those of all the rows
    iterations: int = 0
    _known: list[tuple[Floats, float]] = field(default_factory=list)  # each optimum's place and height on the sample

    def follow(self, place: Floats) -> Generator[None, None, int]:
        """Run EM from `place`, and return which optimum it reaches."""
        plane, near = self.plane, SAME_PLACE * np.ptp(self.ends, axis=1)
        for step in islice(em.steps(self.sample, plane.mixtures(place)[0], plane.method), MOST_ITERATIONS):
            self.iterations += 1
            for index, (known, height) in enumerate(self._known):
                alike = abs(step.objective - height) < SAME_HEIGHT * self.sample.total
                if alike and (np.abs(plane.place(step.mixture) - known) < near).all():
                    return index
            yield None
        if not step.converged:
            return UNKNOWN
        self._known.append((plane.place(step.mixture), step.objective))
        self.optima.append(step)
        return len(self.optima) - 1

    def grid(self, stride: int) -> Iterator[None]:
        """Follow the starts `stride` nodes apart, except those between starts of the last grid that end alike."""
        size = (NODES - 1) // stride + 1
        reached, unsure = np.full((size, size), UNKNOWN), np.ones((size, size), dtype=bool)
        if self.reached is not None:
            low, high = np.arange(size) // 2, (np.arange(size) + 1) // 2
            corners = np.array([self.reached[np.ix_(up, across)] for up in (low, high) for across in (low, high)])
            reached, unsure = corners[0], (corners != corners[0]).any(axis=0)
        # Slightly off the diagonal, where two components would be identical and EM could never part them.
        nudge = np.ptp(self.ends, axis=1) * (0, 1e-3)
        x, y = (np.linspace(self.ends[:, 0], self.ends[:, 1], size) + nudge).T
        for up, across in np.argwhere(unsure):
            reached[up, across] = yield from self.follow(np.array([x[across], y[up]]))
        self.reached = reached

    def best(self) -> list[int]:
        """The places in `optima` of the few highest."""
        return sorted(range(len(self.optima)), key=lambda index: -self._known[index][1])[:MOST_OPTIMA]

    def explore(self, points: Points, peaks: Floats) -> Iterator[None]:
        """Find the optima that EM reaches from `peaks` (n, 2) of the surface, and from a few other starts."""
        for place in peaks[:MOST_OPTIMA]:
            yield from self.follow(place)
        yield from self.grid(32)
        yield from self._polish(points)

    def refine(self, points: Points) -> Iterator[None]:
        """After `explore`, trace the boundaries between the basins ever more finely."""
        before = self.iterations
        for stride in (16, 8, 4, 2, 1):
            if self.iterations + GROWTH * (self.iterations - before) < ITERATION_BUDGET:
                before = self.iterations
                yield from self.grid(stride)
        yield from self._polish(points)

    def _polish(self, points: Points) -> Iterator[None]:
        """Move the best optima from where the sample has them to where all the rows do."""
        for index in (each for each in self.best() if each not in self.polished):
            if points is not self.sample:
                for step in islice(em.steps(points, self.optima[index].mixture, self.plane.method), MOST_POLISHING):
                    self.optima[index] = step
                    yield None
            self.polished.add(index)
