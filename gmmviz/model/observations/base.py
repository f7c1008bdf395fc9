"""The interface between EM and what is known of the rows."""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np

from gmmviz.arrays import Booleans, Floats, Integers
from gmmviz.model.gaussians import Factors, Gaussians
from gmmviz.model.kernels.parallel import LEAST_BLOCK_ROWS, blocks_of
from gmmviz.model.observations.spread import Spread


class Summation(NamedTuple):
    """How a kernel is to take the sums, in the order of the compiled functions' arguments."""

    log_cutoff: float  # a term this far below its row's largest may be taken as 0
    origins: Floats  # (K, D): each component's sums are of offsets from this point
    variances_only: bool  # the products of different columns may be left out
    hard: bool  # each row goes wholly to its likeliest term


class Observations(ABC):
    """One kind of knowledge about N rows. It is immutable, and holds any arrays of its own that go with the rows.

    A kind works on one block of rows at a time. `driver` runs the blocks on threads, and `Points` adds the weights.
    The *terms* are the K Gaussians and, last, the noise component if there is one.
    """

    # (N, D): one number for each cell, or NaN where nothing is known. Starts and pictures use these; the fit need not.
    values: Floats
    # False if the likelihood stays finite however narrow a component is, so that one on the floor is a sound estimate.
    can_collapse = True
    # True if `accumulate` takes sums packed as (terms, 2, D + 1), if they and the covariances are diagonal.
    packs = False
    # False if `accumulate` also takes empty sums, and then gives the log-likelihood alone.
    needs_sums = True
    # How many further lines `accumulate` wants in each term's `sums`. They reach `Statistics.extra_sums`.
    extra_lines = 0

    @abstractmethod
    def take(self, rows: Integers | slice) -> "Observations":
        """Some of the rows, with all that is known of them. A row may be taken more than once."""

    @abstractmethod
    def accumulate(
        self, block: slice, weights: Floats, gaussians: Gaussians, how: Summation, sums: Floats
    ) -> tuple[float, float]:
        """Add a block's expected sufficient statistics to `sums`, (terms, D + 1, D + 1).

        With z = (x - origin, 1) for the true row x, a term's lower triangle gains weight × responsibility × E[z z'].
        The noise term needs only the last corner, its count. `weights` are the block's, or empty where all are 1.
        Returns the log-likelihood in two parts: that of each row's largest term, and the rest.
        """

    @abstractmethod
    def score(
        self, block: slice, gaussians: Gaussians, log_density: Floats, responsibilities: Floats, expected: Floats
    ) -> None:
        """Fill in a block's log-likelihoods (n,), responsibilities (n, terms) and expected true values (n, D).

        An array that is not wanted is empty. `expected` starts at 0, and is wanted only with the responsibilities.
        """

    @abstractmethod
    def observe(
        self, truth: Floats, weights: Floats | None, spread: Spread, random: np.random.Generator
    ) -> tuple["Observations", Floats | None]:
        """Simulated true values (M, D), observed as these rows were, and their weights. M is N if `weights` is None."""

    def observe_counts(
        self, gaussians: Gaussians, size: int, random: np.random.Generator
    ) -> tuple["Observations", Floats] | None:
        """For a histogram, its bins with the counts of `size` simulated rows, which need not be drawn one by one."""
        return None

    @property
    def start_values(self) -> Floats:
        """Likely true values, (N, D), for making starts."""
        return self.values

    @property
    def ends(self) -> Floats:
        """The least and greatest bound in each column, (2, D), or NaN. A noise component's box must hold them."""
        return np.full((2, self.values.shape[1]), np.nan)

    @property
    def order(self) -> Integers | None:
        """The order of the rows that blocks are cut from, if the kernel needs them sorted."""
        return None

    def complete_sums(self, gaussians: Gaussians, how: Summation, sums: Floats) -> None:  # noqa: B027
        """Work out from the total of all blocks whatever part of `sums` was left out of `accumulate`."""

    @property
    def typical_error(self) -> Floats | None:
        """The diagonal covariance (D, D) that measurement adds to a typical row, if the rows have errors."""
        return None

    @property
    def cost_ratio(self) -> int:
        """Roughly how many exact rows one of these costs."""
        return 1

    def collapsed(self, factors: Factors, floor: Floats) -> Booleans:
        """Which of these covariances, (K,), would be degenerate if they are on the floor."""
        return np.full(len(factors.log_det_whitening), self.can_collapse)

    def blocks(self, gaussians: Gaussians) -> list[slice]:
        """The blocks of one pass."""
        rows, columns = self.values.shape
        if rows < 2 * LEAST_BLOCK_ROWS:
            return [slice(None)]
        return blocks_of(rows, self.cost_ratio * gaussians.cost_per_row, gaussians.means.size * columns)

    def spread(self, weights: Floats | None) -> Spread:
        """The columns' centres and scales, and the floor for covariances."""
        return Spread.of(self.values, weights)

    def distances(self, gaussians: Gaussians, owners: Integers) -> Floats:
        """Each row's squared Mahalanobis distance, (N,), from its component in `owners`. NaN where it is unknown."""
        distances = np.zeros(len(owners))
        for k in np.unique(owners):
            offsets = self.values[owners == k] - gaussians.means[k]
            distances[owners == k] = np.square(gaussians.factors.take(np.array([k])).whiten(offsets[None])[0]).sum(
                axis=1
            )
        return distances

    def template_rows(self, weights: Floats | None, size: int, random: np.random.Generator) -> Integers | slice:
        """For each of `size` simulated rows, the real row whose gaps, errors or limits it should copy."""
        return slice(None) if weights is None else random.choice(len(weights), size, p=weights / weights.sum())
