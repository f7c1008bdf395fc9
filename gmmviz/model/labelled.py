"""Rows of known classes: how they are split for validation, and the least variance each class may have."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from gmmviz.arrays import Booleans, Floats, Integers
from gmmviz.model.points import Points
from gmmviz.model.spread import Spread

# A column's within-class variance is judged with its largest deviations cut down to this quantile.
OUTLYING = 0.99


@dataclass(frozen=True, eq=False)
class Labelled:
    """Every class from 0 to `classes` - 1 has rows, except in a part that is held out."""

    values: Floats
    codes: Integers
    units: Integers  # rows of one unit, such as a recording's frames, stay together and are classified together
    classes: int
    spread: Spread  # of the whole table, so that all classes share one idea of each column's rounding

    def take(self, rows: Booleans | Integers) -> "Labelled":
        return replace(self, values=self.values[rows], codes=self.codes[rows], units=self.units[rows])

    @cached_property
    def members(self) -> list[Integers]:
        """The places of each class's rows."""
        ends = np.bincount(self.codes, minlength=self.classes).cumsum()
        return np.split(self.codes.argsort(kind="stable"), ends[:-1])

    @cached_property
    def unit_counts(self) -> Integers:
        return np.array([len(np.unique(self.units[rows])) for rows in self.members])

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
        rows = self.values[self.members[code]]
        share = max(share, min(rows.shape[1] / len(rows), 1.0) ** 3)
        floor = np.maximum(self.spread.floor, share * self._within_variances)
        return Points(rows, None, replace(self.spread, floor=floor))

    @cached_property
    def _within_variances(self) -> Floats:
        variances = self.spread.scale**2  # for a column that varies within no class
        for place, column in enumerate(self.values.T):
            groups = [column[rows][~np.isnan(column[rows])] for rows in self.members]
            squares = np.concatenate([[], *((group - np.median(group)) ** 2 for group in groups if len(group) > 1)])
            if squares.any():
                variances[place] = np.minimum(
                    squares, np.quantile(squares[squares > 0], OUTLYING, method="lower")
                ).mean()
        return variances
