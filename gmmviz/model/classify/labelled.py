"""Rows of known classes: how they are split for validation, and the least variance each class may have."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from gmmviz.arrays import Booleans, Floats, Integers
from gmmviz.model.observations.base import Observations
from gmmviz.model.observations.points import Points
from gmmviz.model.observations.spread import Spread

# A column's within-class variance is judged with its largest deviations cut down to this quantile.
OUTLYING = 0.99
# The floor, as a share of its squared scale, of a column that varies within no class.
FLAT_SHARE = 0.01


@dataclass(frozen=True, eq=False)
class Labelled:
    """Every class from 0 to `classes` - 1 has rows, except in a part that is held out."""

    observations: Observations
    codes: Integers
    units: Integers  # rows of one unit, such as a recording's frames, stay together and are classified together
    classes: int
    spread: Spread  # of the whole table, so that all classes share one idea of each column's rounding

    @property
    def values(self) -> Floats:
        return self.observations.values

    def take(self, rows: Booleans | Integers) -> "Labelled":
        rows = np.flatnonzero(rows) if rows.dtype == bool else rows.astype(np.intp)
        return replace(self, observations=self.observations.take(rows), codes=self.codes[rows], units=self.units[rows])

    @cached_property
    def members(self) -> list[Integers]:
        """The places of each class's rows."""
        ends = np.bincount(self.codes, minlength=self.classes).cumsum()
        return np.split(self.codes.argsort(kind="stable"), ends[:-1])

    @cached_property
    def unit_counts(self) -> Integers:
        return np.array([count_distinct(self.units[rows]) for rows in self.members])

    def folds(self, count: int, enough_rows: int, random: np.random.Generator) -> list[Booleans]:
        """Disjoint parts to hold out, each a share of every class; only as many as it takes to hold `enough_rows`.

        A class of one unit is never held out, since nothing would be left to fit it to.
        """
        fold = np.full(len(self.codes), -1)
        for rows in self.members:
            units, places = np.unique(self.units[rows], return_inverse=True)
            if len(units) > 1:
                fold[rows] = random.permutation(len(units))[places] % count
        wanted = min(-(-count * enough_rows // len(fold)), fold.max() + 1)
        return [fold == number for number in range(wanted)]

    def thinned(self, most_rows: int, random: np.random.Generator) -> "Labelled":
        """With no more than `most_rows` in any class."""
        return self.take(np.sort(np.concatenate([random.permutation(rows)[:most_rows] for rows in self.members])))

    def points(self, code: int, share: float) -> Points:
        """One class's rows, under a floor of `share` times the variance within classes.

        A class with few rows for its columns says little of its own shape, so its floor rises to that whole variance.
        """
        known = self.observations.take(self.members[code])
        rows = known.values
        counts, within = np.count_nonzero(~np.isnan(rows), axis=0), self._within_variances
        shares = np.maximum(share, (rows.shape[1] / np.maximum(counts, rows.shape[1])) ** 3)
        # Where no class varies, floors that differed would favour one class for no reason.
        floor = np.where(within > 0, shares * within, FLAT_SHARE * self.spread.scale**2)
        # A column that this class never has could hold anything that the others have.
        floor = np.where((counts == 0) & (within > 0), within + self.spread.scale**2, floor)
        return Points(known, None, replace(self.spread, floor=np.maximum(floor, self.spread.floor)))

    @cached_property
    def _within_variances(self) -> Floats:
        variances = np.zeros(self.values.shape[1])
        groups = [self.values[rows].T for rows in self.members if len(rows) > 1]
        for place in range(len(variances)):
            cells = [group[place][~np.isnan(group[place])] for group in groups]
            squares = np.concatenate([[], *((part - np.median(part)) ** 2 for part in cells if len(part) > 1)])
            if squares.any():
                variances[place] = squares.clip(max=np.quantile(squares[squares > 0], OUTLYING, method="lower")).mean()
        return variances


def count_distinct(units: Integers) -> int:
    """Counts by sorting, which releases the GIL. `np.unique` hashes, which holds it and stalls the window."""
    return int(np.count_nonzero(np.diff(np.sort(units)))) + bool(len(units))
