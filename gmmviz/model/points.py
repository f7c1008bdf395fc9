"""The rows to be fitted, checked once."""

import numpy as np
from numpy.typing import ArrayLike

from gmmviz.arrays import Floats, Integers
from gmmviz.errors import InputError
from gmmviz.model.spread import Spread

MOST_COLUMNS = 1000
MOST_COMPONENTS = 500
# Squares of squares of larger numbers overflow.
LARGEST_VALUE = 1e75


def as_rows(values: ArrayLike, columns: int | None = None) -> Floats:
    """Anything array-like as C-ordered (N, D) float64, NaN where a cell is missing or infinite.

    A flat list is one column, or one row where its length is the expected number of `columns`.
    """
    try:
        if np.iscomplexobj(values):
            raise TypeError("they are complex")
        rows = np.asarray(values, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"The points must be a table of real numbers ({error}).") from error
    if np.ma.isMaskedArray(values):
        rows = np.where(np.ma.getmaskarray(values), np.nan, rows)
    if rows.ndim < 2:
        rows = rows.reshape(1, -1) if rows.size == columns else rows.reshape(-1, 1)
    if rows.ndim > 2 or not rows.shape[1]:
        raise InputError(f"The points must be a table of rows and columns, not an array of shape {rows.shape}.")
    if columns is not None and rows.shape[1] != columns:
        raise InputError(f"The model has {columns} columns, but the points have {rows.shape[1]}.")
    if rows.size and not -LARGEST_VALUE < rows.min() <= rows.max() < LARGEST_VALUE:
        rows = np.where(np.isfinite(rows), rows, np.nan)
        if (np.abs(rows) >= LARGEST_VALUE).any():
            raise InputError(f"Values must be smaller than {LARGEST_VALUE:g}. Rescale the data.")
    return np.ascontiguousarray(rows)


class Points:
    """Rows (N, D) with optional weights. Rows that cannot be used are left out and counted."""

    def __init__(self, values: ArrayLike, weights: ArrayLike | None = None, spread: Spread | None = None) -> None:
        given = as_rows(values)
        if given.shape[1] > MOST_COLUMNS:
            raise InputError(f"There are {given.shape[1]:,} columns; gmmviz fits at most {MOST_COLUMNS:,}.")
        if not len(given):
            raise InputError("There are no points to fit.")
        self.values = given
        self.weights = None if weights is None else _checked_weights(weights, len(given))
        self.rows_given = len(given)
        self.kept: Integers | None = None  # the places of `values` among the given rows, unless all were kept
        if np.isnan(given.sum()) or (self.weights is not None and not self.weights.all()):
            self._leave_out_unusable()
        self.rows, self.columns = self.values.shape
        self.incomplete = 0  # how many of the kept rows have a missing cell
        self.total = float(self.rows if self.weights is None else self.weights.sum())
        self.spread = spread or Spread.of(self.values, self.weights)
        if self.spread.scale.min() < 1 / LARGEST_VALUE:
            raise InputError(f"Values must differ by more than {1 / LARGEST_VALUE:g}. Rescale the data.")

    def _leave_out_unusable(self) -> None:
        usable = ~np.isnan(self.values).any(axis=1)
        if self.weights is not None:
            usable &= self.weights > 0
            self.weights = self.weights[usable]
        if not usable.any():
            raise InputError("There are no points to fit: every row has a missing value or no weight.")
        self.kept, self.values = usable.nonzero()[0], self.values[usable]

    @property
    def complete_values(self) -> Floats:
        return self.values

    def subset(self, rows: Integers) -> "Points":
        """Some of the rows, under the same floor as the whole."""
        return Points(self.values[rows], None if self.weights is None else self.weights[rows], self.spread)

    def distinct_rows(self, enough: int) -> int:
        """How many different rows there are, counting no further than `enough`."""
        size = 4 * enough
        while (found := len(np.unique(self.values[:size], axis=0))) < enough and size < self.rows:
            size *= 16
        return min(found, enough)

    def require_room_for(self, components: int) -> None:
        if not 1 <= components <= MOST_COMPONENTS:
            raise InputError(f"The number of components must be from 1 to {MOST_COMPONENTS}, not {components}.")
        if self.rows < components:
            raise InputError(
                f"There are fewer rows ({self.rows}) than components ({components}). Add points or lower K."
            )
        distinct = self.distinct_rows(max(components, 2))
        if distinct == 1:
            what = "There is only one point" if self.rows == 1 else f"All {self.rows:,} rows are identical"
            raise InputError(f"{what}: one distinct row has no spread to fit. Add different points.")
        if distinct < components:
            raise InputError(
                f"There are fewer distinct rows ({distinct}) than components ({components}). "
                "Add different points or lower K."
            )


def _checked_weights(weights: ArrayLike, rows: int) -> Floats:
    checked = as_rows(weights).ravel()
    if len(checked) != rows:
        raise InputError(f"There are {rows:,} rows but {len(checked):,} row weights.")
    if not (checked >= 0).all():
        row = int(np.argmin(checked >= 0)) + 1
        raise InputError(f"The weight of row {row} is negative or missing. Row weights must be 0 or more.")
    return checked
