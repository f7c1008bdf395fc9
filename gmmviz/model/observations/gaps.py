"""Rows with missing cells. Each is scored on the cells it has, and a gap counts through its conditional moments."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from gmmviz.arrays import Booleans, Floats, Integers
from gmmviz.model.gaussians import LOG_UNDERFLOW, Gaussians
from gmmviz.model.kernels import load, must_interpret
from gmmviz.model.observations.base import Observations, Summation
from gmmviz.model.observations.exact import Exact, plain_step, rounded_like, tallied
from gmmviz.model.observations.spread import Spread
from gmmviz.model.observations.statistics import NO_SUMS

# A pattern with no more rows than this does not repay making its marginals.
FEW_ROWS = 48
# In exact rows, the rough cost of a row of such a pattern.
ROWS_PER_RARE_ROW = 3

_NO_SCORES = np.empty(0), np.empty((0, 0)), np.empty((0, 0))


class Patterns(NamedTuple):
    """Rows sorted by how many cells they have, and then by which."""

    order: Integers  # (N,): the place of each sorted row among the given ones
    values: Floats  # (N, D), with 0 in the gaps
    present: Booleans  # (N, D)
    edges: Integers  # around each common pattern, and around the rare ones that have equally many cells
    rare_rows: int


@dataclass(frozen=True, eq=False)
class Gaps(Observations):
    values: Floats  # (N, D), NaN in the gaps
    packs = True

    def take(self, rows: Integers | slice) -> Observations:
        return exact_or_gaps(np.ascontiguousarray(self.values[rows]))

    def accumulate(
        self, block: slice, weights: Floats, gaussians: Gaussians, how: Summation, sums: Floats
    ) -> tuple[float, float]:
        if must_interpret(self.values.shape, "missing"):
            return plain_step().accumulate(self.values[self.order[block]], weights, gaussians, how, sums)
        return self._run(block, weights, gaussians, how, sums, *_NO_SCORES)

    def score(
        self, block: slice, gaussians: Gaussians, log_density: Floats, responsibilities: Floats, expected: Floats
    ) -> None:
        if must_interpret(self.values.shape, "missing"):
            plain_step().score(self.values[self.order[block]], gaussians, log_density, responsibilities, expected)
        else:
            how = Summation(LOG_UNDERFLOW, gaussians.means, False, False)
            self._run(block, np.empty(0), gaussians, how, NO_SUMS, log_density, responsibilities, expected)
        present = self.patterns.present[block]
        if len(log_density) and not present[0].any():  # rows with no cells sort first, and their density is exactly 1
            log_density[~present.any(axis=1)] = 0.0
        if len(expected):
            if gaussians.noise is not None:
                expected += responsibilities[:, -1:] * np.add(gaussians.noise.low, gaussians.noise.high) / 2
            np.copyto(expected, self.patterns.values[block], where=present)

    def observe(
        self, truth: Floats, weights: Floats | None, spread: Spread, random: np.random.Generator
    ) -> tuple[Observations, Floats | None]:
        values = rounded_like(truth, self.values, spread)
        values[np.isnan(self.values[self.template_rows(weights, len(truth), random)])] = np.nan
        values, counts = tallied(values, weights is not None)
        return exact_or_gaps(values), counts

    @property
    def order(self) -> Integers:
        return self.patterns.order

    @cached_property
    def cost_ratio(self) -> int:
        return 1 + round((ROWS_PER_RARE_ROW - 1) * self.patterns.rare_rows / max(len(self.values), 1))

    @cached_property
    def patterns(self) -> Patterns:
        present = ~np.isnan(self.values)
        keys = np.packbits(present, axis=1)
        order = np.lexsort(keys.T)
        keys = keys.take(order, axis=0)
        starts = np.r_[0, (keys[1:] != keys[:-1]).any(axis=1).nonzero()[0] + 1][: len(keys)]
        sizes = np.diff(starts, append=len(keys))
        # A rank that is the same for the rare patterns of equally many cells, and differs for each common one.
        ranks = present[order[starts]].sum(axis=1) * (len(starts) + 1) + np.where(
            sizes > FEW_ROWS, np.arange(len(starts)) + 1, 0
        )
        ranks = ranks.repeat(sizes)
        order, ranks = order[places := ranks.argsort(kind="stable")], ranks[places]
        edges = np.r_[0, np.diff(ranks).nonzero()[0] + 1, len(ranks)].astype(np.int64)
        values = np.where(present, self.values, 0.0).take(order, axis=0)
        return Patterns(order, values, present.take(order, axis=0), edges, int(sizes[sizes <= FEW_ROWS].sum()))

    def _run(
        self, block: slice, weights: Floats, gaussians: Gaussians, how: Summation, *results: Floats
    ) -> tuple[float, float]:
        _order, values, present, edges, _rare_rows = self.patterns
        if block.start is not None:
            edges = np.r_[
                0, edges[(edges > block.start) & (edges < block.stop)] - block.start, block.stop - block.start
            ]
        factors, noise = gaussians.factors, gaussians.noise
        whitening = factors.packed_whitening if factors.packed_as_diagonal else factors.whitening
        terms = gaussians.log_peaks_of_terms, np.ascontiguousarray(gaussians.means), whitening, factors.diagonal
        extents = np.empty(0) if noise is None else noise.log_extents
        rows = values[block], present[block], edges, FEW_ROWS, weights
        return load("missing").run(*rows, *terms, extents, *how, *results)


def exact_or_gaps(rows: Floats) -> Observations:
    """The kind that suits C-ordered rows (N, D) in which NaN marks a gap."""
    return Gaps(rows) if np.isnan(rows.sum()) else Exact(rows)
