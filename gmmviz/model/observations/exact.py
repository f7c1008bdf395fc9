"""Rows whose every cell is known exactly."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from gmmviz.arrays import Floats, Integers
from gmmviz.model.gaussians import LOG_UNDERFLOW, Gaussians
from gmmviz.model.kernels import load, must_interpret
from gmmviz.model.observations.base import Observations, Summation
from gmmviz.model.observations.spread import Spread

# Scoring takes one pass, so this many times more rows, such as a contour plot's grid, need not wait for the compiler.
SCORED_PER_FITTED = 20


@dataclass(frozen=True, eq=False)
class Exact(Observations):
    values: Floats  # (N, D), C-ordered and finite
    packs, needs_sums = True, False

    def take(self, rows: Integers | slice) -> "Exact":
        return Exact(np.ascontiguousarray(self.values[rows]))

    def accumulate(
        self, block: slice, weights: Floats, gaussians: Gaussians, how: Summation, sums: Floats
    ) -> tuple[float, float]:
        if must_interpret(self.values.shape):
            return plain_step().accumulate(self.values[block], weights, gaussians, how, sums)
        return load("complete").accumulate(self.values[block], weights, *_arguments(gaussians), *how, sums)

    def score(
        self, block: slice, gaussians: Gaussians, log_density: Floats, responsibilities: Floats, expected: Floats
    ) -> None:
        if must_interpret((len(self.values) // SCORED_PER_FITTED, self.values.shape[1])):
            plain_step().score(self.values[block], gaussians, log_density, responsibilities, expected)
        else:
            terms = _arguments(gaussians)
            load("complete").score(self.values[block], *terms, LOG_UNDERFLOW, log_density, responsibilities)
        if len(expected):
            expected[:] = self.values[block]

    def observe(
        self, truth: Floats, weights: Floats | None, spread: Spread, random: np.random.Generator
    ) -> tuple[Observations, Floats | None]:
        values, counts = tallied(rounded_like(truth, self.values, spread), weights is not None)
        return Exact(values), counts


def _arguments(gaussians: Gaussians) -> tuple[Floats, Floats, Floats, bool]:
    means, factors = np.ascontiguousarray(gaussians.means), gaussians.factors
    return gaussians.log_peaks_of_terms, means, factors.packed_whitening, factors.packed_as_diagonal


def plain_step() -> Any:
    from gmmviz.model.observations import plain  # it needs the textbook step, which needs this module

    return plain


def rounded_like(truth: Floats, real: Floats, spread: Spread) -> Floats:
    """A copy of `truth`, (M, D), on the grids of the `real` rows' rounded columns and with their constant columns."""
    values = np.where(spread.varied, truth, spread.centre)
    for column in spread.rounding.nonzero()[0]:
        step, given = spread.rounding[column], real[:, column]
        origin = given[np.nanargmin(np.abs(given - spread.centre[column]))]
        values[:, column] = origin + step * np.rint((values[:, column] - origin) / step)
    return values


def tallied(values: Floats, tally: bool) -> tuple[Floats, Floats | None]:
    """With `tally`, the distinct rows and their counts, so that a table of counts is simulated as one."""
    if not tally:
        return values, None
    distinct, counts = np.unique(values, axis=0, return_counts=True)
    return distinct, counts.astype(float)
