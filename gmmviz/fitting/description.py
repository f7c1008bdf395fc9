"""A model's classes in one table: their sizes, how well they are separated, and the columns that were not fitted."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from gmmviz.arrays import Integers
from gmmviz.data.table import Column
from gmmviz.errors import InputError
from gmmviz.fitting.matching import Names, listed
from gmmviz.fitting.problem import Problem
from gmmviz.fitting.settings import Settings
from gmmviz.language import _
from gmmviz.model.diagnostics.agreement import adjusted_rand_index
from gmmviz.model.groups.grouping import Grouping
from gmmviz.model.membership.bch import Comparison, compare_means, compare_shares
from gmmviz.model.membership.classification import Classification, classify, with_every_class
from gmmviz.model.mixture import Mixture

MOST_LEVELS = 100
# Unless columns are named, no more than this many are described.
MOST_BY_DEFAULT = 20


@dataclass(frozen=True, eq=False)
class ByColumn:
    """The classes by one column that was not fitted."""

    name: str
    levels: tuple[str, ...]  # its categories; none if it is a measurement
    comparison: Comparison
    assigned: np.ndarray | None  # (levels, classes): the weight of the rows of each category assigned to each class

    @property
    def rand_index(self) -> float | None:
        """The adjusted Rand index between the categories and the assigned classes."""
        return None if self.assigned is None else adjusted_rand_index(self.assigned)

    def to_json(self) -> dict[str, Any]:
        found = self.comparison
        arrays = {name: getattr(found, name) for name in ("estimates", "standard_errors", "intervals")}
        return {
            "column": self.name,
            "kind": "shares" if self.levels else "means",
            "levels": list(self.levels),
            **{name: _listed(values if self.levels else values[:, 0]) for name, values in arrays.items()},
            **{name: getattr(found, name) for name in ("statistic", "degrees_of_freedom", "rows")},
            "p_value": found.p_value if found.degrees_of_freedom else None,
        }


@dataclass(frozen=True, eq=False)
class Description:
    """What `gmmviz.describe` returns.

    Attributes
    ----------
    name : str
        The table's.
    rows : int
        How many of its rows the model could place.
    classes : tuple of str
        The names of the C components, or of their groups, and last any noise.
    grouped : bool
        Whether the classes are groups.
    classification : Classification
        It has `counts` (C,), `shares` (C,), `average_posteriors` (C, C) and `entropy`.
    by : dict of str to ByColumn
        For each column described, its `levels` and the `comparison` of the classes.
    level : float
        The confidence level of the intervals.
    """

    name: str
    rows: int
    classes: tuple[str, ...]
    grouped: bool
    classification: Classification
    by: dict[str, ByColumn]
    level: float

    def to_json(self) -> dict[str, Any]:
        found = self.classification
        return {
            "name": self.name,
            "rows": self.rows,
            **{name: _listed(getattr(found, name)) for name in ("shares", "counts", "average_posteriors")},
            "entropy": found.entropy,
            "by": [each.to_json() for each in self.by.values()],
        }


def other_columns(problem: Problem) -> list[str]:
    """The labels and measurements that are neither fitted nor weights."""
    table = problem.table
    return [name for name in (*table.labels, *table.features) if name not in (*problem.columns, problem.weight_column)]


def describe(
    problem: Problem,
    mixture: Mixture,
    labels: tuple[str, ...],
    by: Names | None = None,
    grouping: Grouping | None = None,
    level: float = 0.95,
) -> Description:
    """Describe the components, whose terms are called `labels`, or with a `grouping` their groups.

    Without `by`, it takes the labels and measurements that were not fitted, and passes over any that it cannot use.
    """
    points = problem.scored_points or problem.points  # which says why there are none
    level, table = Settings(level=level).level, problem.table
    classification, found = classify(points, mixture, grouping), {}
    corrected = with_every_class(classification, points, mixture, grouping)
    if by is None:
        for name in other_columns(problem)[:MOST_BY_DEFAULT]:
            with suppress(InputError):
                found[name] = _by_column(problem, classification, corrected, table.column(name), level)
    for column in map(table.column, listed(by)):
        found[column.name] = _by_column(problem, classification, corrected, column, level)
    classes = labels if grouping is None else (*grouping.titles, *labels[mixture.k :])
    return Description(table.name, points.rows, classes, grouping is not None, classification, found, level)


def _by_column(
    problem: Problem, classification: Classification, corrected: Classification, column: Column, level: float
) -> ByColumn:
    """`corrected` is the assignment that the BCH method starts from."""
    points, name = problem.scored_points or problem.points, column.name
    if name in problem.columns:
        message = _("Column {name} was fitted, so the components differ in it by design. Name a column that was not.")
        raise InputError(message.format(name=name))
    column = column if points.kept is None else column.take(points.kept)
    if column.missing == len(column):
        raise InputError(_("Column {name} has no value in any row that the model could place.").format(name=name))
    if column.role != "label" and column.numbers is not None:
        if problem.table.bounds([name]) is not None:
            raise InputError(_("Column {name} has limits or ranges, so it has no plain mean.").format(name=name))
        values = column.checked_numbers()
        finite = values[np.isfinite(values)]
        if len(finite) and ((finite > finite.min()) & (finite < finite.max())).any():  # two values are categories
            return ByColumn(name, (), compare_means(points, corrected, values, level), None)
    levels, codes = column.classes()
    if not 1 < len(levels) <= MOST_LEVELS:
        message = _("To describe the components, a column needs 2 to {most} categories, but {name} has {count:,}.")
        raise InputError(message.format(most=MOST_LEVELS, name=name, count=len(levels)))
    comparison = compare_shares(points, corrected, codes, len(levels), level)
    return ByColumn(name, levels, comparison, _assigned(codes, len(levels), classification, points.row_weights))


def _assigned(codes: Integers, levels: int, classification: Classification, weights: np.ndarray) -> np.ndarray:
    known, classes = codes >= 0, len(classification.joint)
    cells = codes[known] * classes + classification.assigned[known]
    return np.bincount(cells, weights[known], levels * classes).reshape(levels, classes)


def _listed(values: np.ndarray) -> list[Any]:
    """Nested lists, with None for NaN."""
    return np.where(np.isfinite(values), values, np.array(None)).tolist()
