"""The rows to be fitted, checked once. EM, the search and the bootstrap see the data only through this."""

from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from gmmviz.arrays import Booleans, Floats, Integers
from gmmviz.errors import InputError
from gmmviz.language import _
from gmmviz.model.gaussians import Factors, Gaussians
from gmmviz.model.mixture import MOST_COMPONENTS, Mixture
from gmmviz.model.observations import driver
from gmmviz.model.observations.base import Observations
from gmmviz.model.observations.rows import LARGEST_VALUE, as_observations, as_rows
from gmmviz.model.observations.spread import Spread
from gmmviz.model.observations.statistics import Statistics

MOST_COLUMNS = 1000


class Points:
    """Observations of any kind, with optional row weights. Rows with no value or no weight are left out.

    Parameters
    ----------
    values : array_like, shape (N, D), or Observations
        In an array, NaN marks a missing cell.
    weights : array_like, shape (N,), optional
    spread : Spread, optional
        That of a larger table of which these rows are a part.
    sampling : bool
        Whether the weights are sampling weights rather than counts. If so they are scaled to sum to Kish's effective
        sample size.
    """

    def __init__(
        self,
        values: ArrayLike | Observations,
        weights: ArrayLike | None = None,
        spread: Spread | None = None,
        *,
        sampling: bool = False,
    ) -> None:
        self.observations, self.sampling = as_observations(values), sampling
        self.rows_given, self.columns = self.values.shape
        if self.columns > MOST_COLUMNS:
            message = _("There are {columns:,} columns; gmmviz fits at most {limit:,}.")
            raise InputError(message.format(columns=self.columns, limit=MOST_COLUMNS))
        if not self.rows_given:
            raise InputError(_("There are no points to fit."))
        self.weights = None if weights is None else _checked_weights(weights, self.rows_given)
        self.kept: Integers | None = None  # the places of `values` among the given rows, unless all were kept
        self.incomplete = 0  # how many of the kept rows have a missing cell
        if self.weights is not None and not self.weights.all():
            self._keep(self.weights > 0)
        if np.isnan(self.values.sum()):
            # A part of a table may lack a column that the whole has.
            self._count_gaps(every_column=spread is None)
        if sampling and self.weights is not None:
            relative = self.weights / self.weights.max()
            self.weights = relative * (relative.sum() / (relative @ relative))
        self.rows = len(self.values)
        self.total = float(self.rows if self.weights is None else self.weights.sum())
        self.spread = spread or self.observations.spread(self.weights)
        if self.spread.scale.min() < 1 / LARGEST_VALUE:
            message = _("Values must differ by more than {limit:g}. Rescale the data.")
            raise InputError(message.format(limit=1 / LARGEST_VALUE))

    @property
    def values(self) -> Floats:
        """One number for each cell, (N, D), NaN in a gap. Never score or refit these: they omit errors and limits."""
        return self.observations.values

    @cached_property
    def complete_values(self) -> Floats:
        """Likely values, with each gap filled by its column's median: for starts and heuristics, never for a fit."""
        values = self.observations.start_values
        return np.where(np.isnan(values), self.spread.centre, values) if self.incomplete else values

    @property
    def row_weights(self) -> Floats:
        """The weights, (N,), with ones if there are none."""
        return np.ones(self.rows) if self.weights is None else self.weights

    @cached_property
    def cells(self) -> float:
        """The total weight of the cells that are not missing."""
        return self.total * self.columns - float(self.incomplete and self.row_weights @ np.isnan(self.values).sum(1))

    def expect(self, gaussians: Gaussians, *, variances_only: bool = False, hard: bool = False) -> Statistics:
        """The E-step, as the sums that the M-step needs. With `hard`, each row goes wholly to its likeliest term."""
        return driver.expect(self.observations, self._block_weights, gaussians, self.spread.floor, variances_only, hard)

    def log_likelihood(self, mixture: Mixture) -> float:
        return driver.log_likelihood(self.observations, self._block_weights, mixture.gaussians)

    def responsibilities(self, mixture: Mixture) -> Floats:
        """Each term's responsibility for each row, (N, terms)."""
        return mixture.predict_proba(self.observations)

    def log_density(self, mixture: Mixture) -> Floats:
        """The log-likelihood of what is known of each row, (N,)."""
        return mixture.score_samples(self.observations)

    def as_observed(self, mixture: Mixture) -> Mixture:
        """`mixture` widened by any typical measurement error: the scale on which two components can be told apart."""
        if (error := self.observations.typical_error) is None:
            return mixture
        blur = np.broadcast_to(np.sqrt(error), mixture.covariances.shape)
        return mixture.replace(factors=Factors.from_roots(np.concatenate([mixture.factors.roots, blur], axis=1)))

    def take(self, rows: Integers | slice, weights: ArrayLike | None = None) -> "Points":
        """Some of the rows, with their own weights or with new ones. The scale and floor stay the whole table's."""
        if weights is None and self.weights is not None:
            weights = self.weights[rows]
        return self._derived(self.observations.take(rows), weights)

    def reweighted(self, weights: ArrayLike) -> "Points":
        """The same rows with other weights, (N,), as for a bootstrap replicate or a fold."""
        return self._derived(self.observations, weights)

    def simulated(self, mixture: Mixture, size: int, random: np.random.Generator) -> "Points":
        """`size` rows drawn from `mixture` and observed as these were: with their rounding, gaps and so on."""
        if self.weights is not None and (bins := self.observations.observe_counts(mixture.gaussians, size, random)):
            return self._derived(*bins)
        truth = mixture.sample(size, int(random.integers(2**62)))[0]
        return self._derived(*self.observations.observe(truth, self.weights, self.spread, random))

    def distinct_rows(self, enough: int) -> int:
        """How many different rows there are, counting no further than `enough`."""
        size = 4 * enough
        if len(set(self.complete_values[:size, 0].tolist())) >= enough:
            return enough
        while (found := len(np.unique(self.complete_values[:size], axis=0))) < enough and size < self.rows:
            size *= 16
        return min(found, enough)

    def require_room_for(self, components: int) -> None:
        """Refuse a number of components that these rows cannot support."""
        if not 1 <= components <= MOST_COMPONENTS:
            message = _("The number of components must be from 1 to {limit}, not {k}.")
            raise InputError(message.format(limit=MOST_COMPONENTS, k=components))
        distinct = self.distinct_rows(max(components, 2))
        if self.rows < components:
            message = _("There are fewer rows ({rows}) than components ({k}). Add points or lower K.")
        elif self.rows == 1:
            message = _("There is only one point: one distinct row has no spread to fit. Add different points.")
        elif distinct == 1:
            message = _("All {rows:,} rows are identical: one distinct row has no spread to fit. Add different points.")
        elif distinct < components:
            message = _(
                "There are fewer distinct rows ({distinct}) than components ({k}). Add different points or lower K."
            )
        else:
            return
        raise InputError(message.format(rows=self.rows, distinct=distinct, k=components))

    def _derived(self, observations: Observations, weights: ArrayLike | None) -> "Points":
        return Points(observations, weights, self.spread)

    @cached_property
    def _block_weights(self) -> Floats:
        """The weights as `driver.expect` takes them."""
        if self.weights is None:
            return np.empty(0)
        return self.weights if self.observations.order is None else self.weights[self.observations.order]

    def _keep(self, usable: Booleans) -> None:
        if not usable.any():
            raise InputError(_("There are no points to fit: every row has only missing values, or no weight."))
        places = usable.nonzero()[0]
        self.kept = places if self.kept is None else self.kept[places]
        self.observations = self.observations.take(places)
        if self.weights is not None:
            self.weights = self.weights[places]

    def _count_gaps(self, every_column: bool) -> None:
        missing = np.isnan(self.values)
        blank = np.logical_and.reduce(missing, axis=1)
        if blank.any():
            self._keep(~blank)
        self.incomplete = int(np.count_nonzero(missing.any(axis=1)) - np.count_nonzero(blank))
        if every_column and (absent := np.logical_and.reduce(missing, axis=0)).any():
            message = _("Every value is missing in column {number} of the {count} being fitted. Leave that column out.")
            raise InputError(message.format(number=absent.argmax() + 1, count=len(absent)))


def _checked_weights(weights: ArrayLike, rows: int) -> Floats:
    checked = as_rows(weights).ravel()
    if len(checked) != rows:
        message = _("There are {rows:,} rows but {weights:,} row weights.")
        raise InputError(message.format(rows=rows, weights=len(checked)))
    if not (checked >= 0).all():
        message = _("The weight of row {number} is negative or missing. Row weights must be 0 or more.")
        raise InputError(message.format(number=np.argmin(checked >= 0) + 1))
    if 0 < checked.max() < 1 / LARGEST_VALUE:
        message = _("Some row weight must be larger than {limit:g}. Rescale the weights.")
        raise InputError(message.format(limit=1 / LARGEST_VALUE))
    return checked
