"""The one way from a table to the rows that EM takes, for the window, the command line and Python."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Real
from typing import Any, Self, cast

import numpy as np
from numpy.typing import ArrayLike

from gmmviz.arrays import Booleans, Floats
from gmmviz.data.readers.meaning.histogram import are_shares
from gmmviz.data.readers.options import Ambiguous
from gmmviz.data.table import Table
from gmmviz.data.transforms import Recipe, Transform
from gmmviz.errors import InputError
from gmmviz.fitting.limits import Limit, checked_limits, require_measured, with_limits
from gmmviz.fitting.matching import Names, has_names, listed, stand_in_names
from gmmviz.fitting.observed import observations_of, untransformable
from gmmviz.fitting.variables import Variables, chosen_columns
from gmmviz.fitting.weights import are_sampling_weights
from gmmviz.language import _
from gmmviz.model.observations.base import Observations
from gmmviz.model.observations.points import Points
from gmmviz.model.observations.rows import as_rows
from gmmviz.model.observations.spread import Spread

# In a recipe this stands for every fitted column, unless a column has this very name.
EVERY_COLUMN = "all"

# Standard deviations, covariances, the error column of each feature, or whether to use a table's own.
Errors = ArrayLike | Mapping[str, str] | bool | None


@dataclass(frozen=True, eq=False)
class Problem(Variables):
    """A table with the choice of what in it is fitted."""

    table: Table
    row_weights: ArrayLike | None = None  # (N,), given from Python in place of a weight column
    row_errors: ArrayLike | None = None  # (N, D) or (N, D, D), given from Python in place of columns of errors

    @classmethod
    def of(
        cls,
        table: Table,
        recipe: Recipe | None = None,
        columns: Names = (),
        weights: str | ArrayLike | None = None,
        start: Variables | None = None,
        sampling: bool | None = None,
        limits: tuple[Limit, ...] = (),
    ) -> Self:
        """By default every feature is fitted, weighted by the table's column of counts if it has one.

        A start brings its own variables, wherever no others are asked for. `sampling` says whether `weights` are
        sampling weights or counts; without it their values must show which.
        """
        given: dict[str, Any] = {}
        counted = False
        if isinstance(weights, str):
            counted = sampling is False or (sampling is None and table.column(weights).role == "count")
            table, sampling = table.with_roles({weights: "count" if counted else "id"}), False if counted else sampling
            given = {"weight_column": table.column(weights).name}
            if sampling is None and start and start.weight_column == given["weight_column"]:
                sampling = start.sampling_weights
        elif weights is not None:
            given = {"weight_column": None, "row_weights": weights}
        usual: dict[str, Any] = (
            {"columns": chosen_columns(table, columns)} if not start else start.applied_to(table, columns)
        )
        usual["weight_column"] = usual.get("weight_column") or table.count_column(usual["columns"])
        if unfitted := [name for name, _side, _value in limits if name not in usual["columns"]]:
            raise InputError(_("Column '{name}' is given a limit, but is not fitted.").format(name=unfitted[0]))
        usual["limits"] = checked_limits((*usual.get("limits", ()), *limits))
        problem = cls(table, **usual | given)
        if given:
            problem = replace(
                problem, sampling_weights=problem._has_sampling_weights() if sampling is None else sampling
            )
            if not counted and not problem.sampling_weights and are_shares(cast(Floats, problem.weights)):
                message = _(
                    "The row weights are shares, which do not say how many observations there were. "
                    "Multiply them by that number, and give them as counts."
                )
                raise InputError(message)
        if not recipe:
            return problem
        recipe = replace(recipe, log=problem._among(recipe.log), arcsinh=problem._among(recipe.arcsinh))
        cofactors = {each: value for name, value in recipe.cofactor for each in problem._among((name,))}
        recipe = replace(
            recipe, cofactor=tuple((name, cofactors[name]) for name in recipe.arcsinh if name in cofactors)
        )
        recipe = replace(recipe, wrap=tuple((table.column(name).name, period) for name, period in recipe.wrap))
        return problem if recipe == problem.recipe else problem.transformed(recipe)

    def transformed(self, recipe: Recipe) -> Self:
        """The problem with `recipe` learned afresh from the rows."""
        if not recipe:
            return replace(self, transform=None)
        raw = self._cells()[0]
        if self.weights is not None:
            Points(raw, self.weights)  # refuses weights that are unusable
        return replace(self, transform=Transform.learn(recipe, raw, self.columns, self.weights))

    @property
    def rows(self) -> int:
        return self.table.rows

    @property
    def model_variables(self) -> dict[str, Any]:
        """`variables` for a fit of this problem. A transform learned on another table keeps that table's names."""
        if self.transform is not None and (columns := tuple(self.transform.columns)) != self.columns:
            names = dict(zip(self.columns, columns, strict=True))
            limits = tuple((names[name], side, value) for name, side, value in self.limits if name in names)
            return {
                **self.variables,
                "columns": columns,
                "limits": limits,
                "by_position": columns == stand_in_names(len(columns)),
            }
        nameless = self.columns == self.table.features and self.weight_column is None and not has_names(self.table)
        return {**self.variables, "by_position": nameless}

    def with_errors(self, errors: Errors) -> Self:
        """With these measurement errors. True or names mean the table's own, False none, and None no change."""
        if errors is None:
            return self
        if isinstance(errors, bool | Mapping):
            return replace(self, row_errors=None, ignore_errors=not errors)
        frame: Any = errors
        names = set(frame.columns) if hasattr(frame, "iloc") and frame.ndim == 2 else set()
        if names and (names <= set(self.columns) or names >= set(self.columns)):  # named as the data's columns are
            errors = frame.reindex(columns=list(self.columns), fill_value=0)
        return replace(self, row_errors=errors, ignore_errors=False)

    @cached_property
    def observations(self) -> Observations:
        """All that is known of the rows after the transform, with every row of the table in its place."""
        table, columns, errors = self.table, self.columns, self.row_errors
        if errors is None and not self.ignore_errors:
            errors = table.errors(columns)
        raw, bounds = self._cells()
        return observations_of(raw, self.transform, errors, bounds)

    @property
    def values(self) -> Floats:
        """(N, D): one number for each cell of `observations`."""
        return self.observations.values

    @cached_property
    def untransformable(self) -> Booleans:
        """Which rows, (N,), a transform that was learned on other rows refuses."""
        return untransformable(self._cells()[0], self.transform)

    @cached_property
    def weights(self) -> Floats | None:
        """(N,) as given, with every row of the table in its place."""
        if self.weight_column is not None:
            if (column := self.table.column(self.weight_column)).question == "total":
                raise Ambiguous(column.note)
            weights = column.checked_numbers()
            # In a histogram, an empty cell is an empty bin.
            return (
                np.where(np.isnan(weights), 0, weights) if self.weight_column == self.table.count_column() else weights
            )
        return None if self.row_weights is None else np.array(as_rows(self.row_weights)).ravel()

    @cached_property
    def points(self) -> Points:
        """The observations that EM takes."""
        if not self.rows:
            raise InputError(_("There are no points to fit: the table has no rows."))
        errors_of = () if self.ignore_errors or self.row_errors is not None else self.columns
        for column in self.table.columns:
            is_used = column.name == self.weight_column or (column.error and column.error.of in errors_of)
            if column.question and is_used and column.name not in self.columns:
                raise Ambiguous(column.note)
        points = Points(self.observations, self.weights, sampling=self.sampling_weights)
        require_measured(points.observations, self.columns)
        return points

    @cached_property
    def scored_points(self) -> Points | None:
        """The rows that a finished model can place, even if they could not be fitted; None if there are none."""
        known = np.isfinite(self.values)
        if not (known.any(axis=1) & (True if self.weights is None else self.weights > 0)).any():
            return None
        with suppress(InputError):
            return self.points
        # A column may be wholly missing, or wholly beyond a limit.
        spread = Spread.of(np.where(known.any(axis=0), self.values, 0.0), None)
        return Points(self.observations, self.weights, spread, sampling=self.sampling_weights)

    @cached_property
    def log_jacobian(self) -> float | None:
        """What the transform adds to the log-likelihood to make it that of the raw columns, if anything can."""
        if self.transform is None:
            return None
        raw, bounds = self._cells()
        if (cells := self.transform.log_jacobians(raw)) is None:
            return None
        if bounds is not None:
            cells = np.where(bounds[0] == bounds[1], cells, 0.0)  # the chance of a range is the same on any scale
        kept = self.points.kept
        return float(self.points.row_weights @ cells.sum(axis=1)[slice(None) if kept is None else kept])

    def comparable(self, criterion: float) -> float | None:
        """A BIC or AIC on the scale of the raw columns, where fits with different transforms can be compared."""
        return None if self.log_jacobian is None else criterion - 2 * self.log_jacobian

    def _cells(self) -> tuple[Floats, tuple[Floats, Floats] | None]:
        """The raw rows, (N, D), and their bounds if they have any."""
        return with_limits(self.table.matrix(self.columns), self.table.bounds(self.columns), self.columns, self.limits)

    def _has_sampling_weights(self) -> bool:
        raw = self.table.matrix(self.columns)
        assert self.weights is not None
        Points(raw, self.weights)  # refuses weights that are unusable
        if (sampling := are_sampling_weights(self.weights, raw, self.weight_column)) is None:
            raise InputError(
                _(
                    "The row weights are whole numbers that could be counts of repeated rows or a survey's sampling "
                    "weights, and the two give different results. Say which, with --counts or --sampling-weights "
                    "(in Python, counts= or sampling_weights=)."
                )
            )
        return sampling

    def _among(self, names: tuple[str, ...]) -> tuple[str, ...]:
        if names == (EVERY_COLUMN,) and EVERY_COLUMN not in self.columns:
            return self.columns
        return tuple(dict.fromkeys(self.table.column(name).name for name in names))


def with_error_columns(table: Table, errors: Errors) -> Table:
    """The table with the columns that `errors` names, if it names any, as errors and not as features."""
    return table.with_errors(errors) if isinstance(errors, Mapping) else table


def recipe_for(
    log: Names | bool,
    arcsinh: Names | bool,
    standardise: bool,
    pca: float | None,
    whiten: bool,
    wrap: Names | Mapping[str, float] = (),
    cofactor: float | Mapping[str, float] | None = None,
) -> Recipe:
    """The recipe for the keywords of `gmmviz.fit`, where True means every column."""
    logs, arcsinhs = ((EVERY_COLUMN,) * names if isinstance(names, bool) else listed(names) for names in (log, arcsinh))
    periods = wrap if isinstance(wrap, Mapping) else dict.fromkeys(listed(wrap), 0.0)
    wraps = tuple((name, float(period)) for name, period in periods.items())
    if isinstance(cofactor, Real) and not arcsinhs:
        raise InputError(_("A cofactor is for arcsinh. Name the columns to transform (--arcsinh)."))
    given = dict.fromkeys(arcsinhs, cofactor) if isinstance(cofactor, Real) else dict(cast(Any, cofactor) or {})
    if arcsinhs != (EVERY_COLUMN,):
        arcsinhs = tuple(dict.fromkeys((*arcsinhs, *given)))
    cofactors = tuple((name, float(value)) for name, value in given.items())
    return Recipe(
        logs, arcsinhs, bool(standardise), None if pca is None else float(pca), bool(whiten), wraps, cofactors
    )
