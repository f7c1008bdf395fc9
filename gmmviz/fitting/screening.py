"""Set aside the columns on which an automatic choice of K would only count repeated values."""

from dataclasses import replace
from typing import TypeVar

import numpy as np

from gmmviz.arrays import Floats
from gmmviz.fitting.problem import Problem
from gmmviz.model.diagnostics.column_findings import survey_of

AnyProblem = TypeVar("AnyProblem", bound=Problem)

# A pile is one value in at least this many rows and this share of them, and this many times as common as any other.
PILE_ROWS, PILE_SHARE, PILE_RATIO = 20, 0.05, 4


def screened(problem: AnyProblem) -> AnyProblem:
    """The problem without its columns that have one or two values, or a pile of one value among others.

    A component collapses onto each such value, with a likelihood that no real group can match. Columns are kept if the
    user chose or transformed them, if they have errors or limits, or if no others would be left.
    """
    table, recipe, columns = problem.table, problem.recipe, problem.columns
    if problem.offered or set(columns) != set(table.features) or len(columns) < 2 or recipe.rotates:
        return problem
    if not problem.rows or problem.row_errors is not None:
        return problem
    points, survey = problem.points, survey_of(problem.points)
    weights = points.row_weights[survey.sampled]
    kept = tuple(
        name
        for place, name in enumerate(columns)
        if not _collapses(points.values[survey.sampled, place], weights)
        or place in survey.codes  # it has a finding of its own, with a better remedy
        or name in recipe.log + recipe.arcsinh
        or table.bounds([name]) is not None
        or any(limit[0] == name for limit in problem.limits)
        or table.errors([name]) is not None
    )
    if len(kept) in (0, len(columns)):
        return problem
    return replace(problem, columns=kept, offered=columns).transformed(recipe)


def restored(problem: AnyProblem) -> AnyProblem:
    """With the columns that were set aside fitted again, and for good."""
    columns = tuple(dict.fromkeys((*problem.offered, *problem.columns)))
    return replace(problem, columns=columns).transformed(problem.recipe)


def _collapses(values: Floats, weights: Floats) -> bool:
    present = ~np.isnan(values)
    levels, rows = np.unique(values[present], return_counts=True)
    if rows.max(initial=0) < PILE_ROWS:
        return False
    totals = np.sort(np.bincount(levels.searchsorted(values[present]), weights[present]))
    return len(totals) <= 2 or totals[-1] >= max(PILE_SHARE * totals.sum(), PILE_RATIO * totals[-2])
