"""The objective on a grid over a plane: roughly at once, and then ever more exactly."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gmmviz.arrays import Floats
from gmmviz.explain.landscape.plane import Plane
from gmmviz.model.expect import expect
from gmmviz.model.mixture import Mixture, seeded
from gmmviz.model.observations.points import Points

NODES, DRAWN_NODES = 65, 193  # along each side
# Estimated nanoseconds: of a pass over the sample, and of the passes over all rows for one grid.
SAMPLE_COST, GRID_COST = 1e5, 2e9
FEWEST_SAMPLED, MOST_SAMPLED = 100, 2000
MOST_SADDLE_NODES, SAME_SADDLE = 100, 0.05
RING = ((-1, -1), (-1, 0), (-1, 1), (0, 1), (1, 1), (1, 0), (1, -1), (0, -1))


@dataclass(frozen=True, eq=False)
class Surface:
    x: Floats  # (n,)
    y: Floats  # (m,)
    heights: Floats  # (m, n)
    rows: int  # how many rows it was worked out from

    @cached_property
    def _neighbours(self) -> Floats:
        """How far each inner node's eight neighbours, in order around it, are above it."""
        return np.array([np.roll(self.heights, step, (0, 1)) - self.heights for step in RING])[:, 1:-1, 1:-1]

    def _highest(self, inner: np.ndarray) -> Floats:
        up, across = np.argwhere(inner).T + 1
        return np.column_stack((self.x[across], self.y[up]))[np.argsort(-self.heights[up, across])]

    @cached_property
    def peaks(self) -> Floats:
        """The places (n, 2) of the local maxima, highest first."""
        return self._highest(self._neighbours.max(axis=0) < 0)

    @cached_property
    def saddles(self) -> Floats:
        """The places (n, 2) where the surface rises in two directions and falls in two, highest first."""
        rises, above = self._neighbours, self._neighbours > 0
        # The crest of an oblique ridge can look the same from a node, but it curves down in every direction.
        curves_both_ways = (rises[1] + rises[5]) * (rises[3] + rises[7]) < (rises[0::4] - rises[2::4]).sum(0) ** 2 / 16
        nodes = self._highest(curves_both_ways & ((above != np.roll(above, 1, axis=0)).sum(axis=0) >= 4))[
            :MOST_SADDLE_NODES
        ]
        # Several neighbouring nodes pass the test at one saddle.
        near = (np.abs(nodes[:, None] - nodes) < SAME_SADDLE * np.array([np.ptp(self.x), np.ptp(self.y)])).all(axis=2)
        return (near @ nodes / near.sum(axis=1, keepdims=True))[~np.tril(near, -1).any(axis=1)]


def sample_of(points: Points, mixture: Mixture) -> Points:
    """The rows themselves if a pass over them is quick, or else a sample with the same total weight."""
    size = int(np.clip(SAMPLE_COST / mixture.gaussians.cost_per_row, FEWEST_SAMPLED, MOST_SAMPLED))
    if points.rows <= size:
        return points
    # One row from each equal share of the total weight, so that a sorted table is sampled evenly.
    shares = (np.arange(size) + seeded(0).random(size)) * (points.total / size)
    rows = np.searchsorted(points.row_weights.cumsum(), shares).clip(max=points.rows - 1)
    return points.take(rows, np.full(size, points.total / size))


def surfaces(
    plane: Plane, points: Points, sample: Points, ends: Floats, extra: tuple[Floats, Floats]
) -> Iterator[Surface | None]:
    """Ever better surfaces, with None after each pass over the rows.

    `ends` (2, 2) are the ranges of the two axes, and `extra` are further nodes on each, for features narrower than
    the grid. The sample gives the shape, and a coarser grid on all the rows then corrects it.
    """
    x, y = np.linspace(ends[:, 0], ends[:, 1], NODES).T
    drawn = np.linspace(ends[:, 0], ends[:, 1], DRAWN_NODES).T
    rough, exact = np.full((2, NODES, NODES), np.nan)
    for stride in (8, 4, 2, 1):
        yield from _fill(rough[::stride, ::stride], x[::stride], y[::stride], plane, sample)
        yield (surface := Surface(drawn[0], drawn[1], _interpolated(rough[::stride, ::stride]), sample.rows))
    if sample is points:
        if any(map(len, extra)):
            finer = np.union1d(x, extra[0]), np.union1d(y, extra[1])
            heights = np.full((len(finer[1]), len(finer[0])), np.nan)
            heights[np.ix_(np.searchsorted(finer[1], y), np.searchsorted(finer[0], x))] = rough
            yield from _fill(heights, *finer, plane, points)
            yield Surface(*finer, heights, points.rows)
        return
    for stride in (8, 4, 2, 1):
        if stride < 8 and (NODES / stride) ** 2 * points.rows * plane.held.gaussians.cost_per_row > GRID_COST:
            return
        yield from _fill(exact[::stride, ::stride], x[::stride], y[::stride], plane, points)
        yield Surface(
            drawn[0], drawn[1], surface.heights + _interpolated((exact - rough)[::stride, ::stride]), points.rows
        )


def _fill(heights: Floats, x: Floats, y: Floats, plane: Plane, points: Points) -> Iterator[None]:
    """Work out the `heights` that are still NaN."""
    for row, up in zip(heights, y, strict=True):
        wanted = np.flatnonzero(np.isnan(row))
        for at, mixture in zip(wanted, plane.mixtures(np.column_stack((x, np.full(len(x), up)))[wanted]), strict=True):
            row[at] = expect(points, mixture, plane.method).objective
            yield None


def _interpolated(heights: Floats) -> Floats:
    """A natural cubic spline through a square grid. Importing scipy's would take longer than the first picture."""
    nodes, wanted = np.linspace(0, 1, len(heights)), np.linspace(0, 1, DRAWN_NODES)

    def basis(places: Floats) -> Floats:
        return np.column_stack((np.abs(places[:, None] - nodes) ** 3, np.ones(len(places)), places))

    system = np.vstack((basis(nodes), np.pad(basis(nodes)[:, -2:].T, ((0, 0), (0, 2)))))
    weights = basis(wanted) @ np.linalg.inv(system)[:, :-2]
    return heights.max() + weights @ (heights - heights.max()) @ weights.T
