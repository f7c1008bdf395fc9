"""A mixture with all that is needed to use it on raw rows, and to say how it was reached."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike

from gmmviz.arrays import Booleans, Floats, Integers
from gmmviz.data.table import Table
from gmmviz.errors import InputError
from gmmviz.fitting.cut_offs import CutOff, cut_offs_of
from gmmviz.fitting.limits import with_limits
from gmmviz.fitting.matching import Names, aligned, as_table, has_columns, stand_in_names
from gmmviz.fitting.observed import observations_of, untransformable
from gmmviz.fitting.problem import Errors, Problem, with_error_columns
from gmmviz.fitting.record import Record, findings_for
from gmmviz.fitting.variables import Variables
from gmmviz.language import _
from gmmviz.model.diagnostics.messages import Finding
from gmmviz.model.diagnostics.misfit import Baseline
from gmmviz.model.em import Step
from gmmviz.model.groups.grouping import Grouping
from gmmviz.model.membership.cut_offs import CROSSING, Rule
from gmmviz.model.method import Method
from gmmviz.model.mixture import Mixture
from gmmviz.model.observations.base import Observations
from gmmviz.model.observations.points import Points
from gmmviz.model.observations.rows import as_rows
from gmmviz.model.selection.bootstrap import Intervals, RatioTest
from gmmviz.model.selection.sweep import Sweep

NOISE_NAME = "noise"


@dataclass(frozen=True, eq=False, repr=False)
class Fit(Variables):
    """A fitted or loaded model, as `gmmviz.fit` and `gmmviz.load` return it.

    Attributes
    ----------
    mixture : Mixture
        The parameters, in the units after `transform`.
    k : int
    covariance : str
    groups : ndarray of int, shape (K,)
        Each component's group, from 0. Unless groups were looked for, each component is its own.
    columns, outputs : tuple of str
        The raw columns that the model takes, and their names after `transform`.
    log_likelihood, bic, aic : float
        Totals over the rows. Lower BIC and AIC are better.
    entropy : float
        How well the components are separated, from 0 to 1: 1 - (the posteriors' total entropy) / (N ln K).
    cut_offs : tuple of CutOff
        With one column: each `value` in raw units, its `interval`, `prevalence`, `sensitivity` and `specificity`.
    iterations : int
    converged : bool
    history : tuple of float
        The log-likelihood of the start and then of each iteration.
    steps : sequence of Step
        The start and each iteration of the final run. A loaded model has none.
    findings : tuple of Finding
        Reasons not to trust the fit, each with a `code` and a `message`.
    notes : tuple of str
        What was left out or assumed in reading the table, such as a code for a missing value.
    sweep, intervals, ratio_test
        The comparison of models, the bootstrap's intervals and the ratio test, or None.
    """

    mixture: Mixture
    method: Method
    names: tuple[str, ...] = ()  # of the components; one with an empty name goes by its number
    record: Record | None = None  # None for parameters that were typed rather than fitted
    findings: tuple[Finding, ...] = ()
    steps: Sequence[Step] = ()
    problem: Problem | None = None  # the table and rows that were fitted; model files do not keep them
    sweep: Sweep | None = None
    intervals: Intervals | None = None
    ratio_test: RatioTest | None = None
    grouping: Grouping | None = None  # the tree and the groups' names; None unless groups were looked for
    cut_off_rule: Rule = CROSSING
    fitted_to: Baseline | None = None  # set if it was fitted to other rows, and only applied to these

    def __post_init__(self) -> None:
        if len(self.outputs) != self.mixture.columns:
            message = _("The means have {columns} columns, but {named} are named.")
            raise InputError(message.format(columns=self.mixture.columns, named=len(self.outputs)))
        if len(set(self.columns)) < len(self.columns):
            raise InputError(_("A column is named twice among the model's columns."))
        if self.transform is not None and tuple(self.transform.columns) != self.columns:
            raise InputError(_("The transform is for other columns than the model's."))
        if len(self.names) > self.k:
            message = _("There are {names} component names for {k} components.")
            raise InputError(message.format(names=len(self.names), k=self.k))

    @classmethod
    def of(
        cls,
        problem: Problem,
        steps: Sequence[Step],
        method: Method,
        *,
        seed: int = 0,
        start: str | None = None,
        searched: bool = False,
        rule: Rule = CROSSING,
        level: float = 0.95,
        baseline: Baseline | None = None,
        **more: Any,
    ) -> Fit:
        """The fit at the last of `steps`. `more` are further fields, such as `names` and `sweep`.

        `rule` and `level` are for any cut-offs, and `baseline` is that of a start which was fitted to other rows.
        """
        step, grouping = steps[-1], more.get("grouping")
        fitted, owners = (problem.points, step, method), grouping and grouping.labels
        cuts = cut_offs_of(step.mixture, problem.transform, owners, rule, fitted, level)
        record = Record.of(problem, steps, method, seed=int(seed), start=start, searched=searched, cut_offs=cuts)
        stopped_early = step.iteration > 0 and not step.converged
        found = findings_for(problem, step, method, baseline, stopped_early=stopped_early, grouping=grouping)
        more |= problem.model_variables | {"cut_off_rule": rule, "fitted_to": None if step.iteration else baseline}
        return cls(step.mixture, method, record=record, findings=found, steps=steps, problem=problem, **more)

    @classmethod
    def typed(cls, mixture: Mixture, columns: Sequence[str] = (), method: Method | None = None, **more: Any) -> Fit:
        """Parameters with no data. Without `columns`, a table's columns are taken in order."""
        more = {"columns": tuple(columns) or stand_in_names(mixture.columns), "by_position": not columns, **more}
        return cls(mixture, method or Method(noise=mixture.noise is not None), **more)

    def __repr__(self) -> str:
        figures = f", log-likelihood {self.log_likelihood:.3f}, BIC {self.bic:.3f}" if self.record else ""
        return f"<Fit of {self.k} components, {self.covariance} covariance{figures}>"

    def _repr_html_(self) -> str:
        from gmmviz.figures.notebook import fit_html

        return fit_html(self)

    @property
    def k(self) -> int:
        return self.mixture.k

    @property
    def covariance(self) -> str:
        return self.method.covariance

    @property
    def posterior_mixture(self) -> Mixture:
        """The mixture that gives rows their posteriors: after variational Bayes, with the weights of its E-step."""
        if self.record is None or not self.record.discounts:
            return self.mixture
        priors = self.mixture.priors * self.record.discounts
        return self.mixture.with_priors(priors / priors.sum(), self.mixture.means, self.mixture.factors)

    @property
    def groups(self) -> Integers:
        return np.arange(self.k) if self.grouping is None else np.array(self.grouping.labels)

    @property
    def notable_groups(self) -> Grouping | None:
        """The groups, unless they only repeat the components."""
        return self.grouping if self.grouping is not None and self.grouping.informative else None

    @property
    def points(self) -> Points | None:
        """The rows as fitted, after any transform."""
        return None if self.problem is None else self.problem.points

    @property
    def notes(self) -> tuple[str, ...]:
        return () if self.problem is None else self.problem.table.notes_given(self.problem.columns)

    @property
    def deconvolved(self) -> bool:
        """Whether it was fitted with measurement errors, and so describes the true values beneath them."""
        return self.record is not None and self.record.rows_with_errors > 0

    @property
    def censored(self) -> bool:
        """Whether it was fitted to limits, ranges or bins, or reads some values as limits."""
        return bool(self.limits) or (self.record is not None and self.record.rows_with_bounds > 0)

    @property
    def protected(self) -> tuple[Path | None, ...]:
        """The files that it was made from, which no export may overwrite."""
        return () if self.problem is None else (self.problem.table.source,)

    @property
    def labels(self) -> tuple[str, ...]:
        """Each component's name, or its number from 1, and last any noise. No two are alike."""
        names = [*self.names, *[""] * (self.k - len(self.names))]
        labels = [name.strip() or str(number) for number, name in enumerate(names, start=1)]
        noise = [NOISE_NAME] * (self.mixture.noise is not None)
        if len({*labels, *noise}) < self.k + len(noise):
            labels = [f"{number} {name}".strip() for number, name in enumerate(names, start=1)]
        return (*labels, *noise)

    @property
    def log_likelihood(self) -> float:
        return self._record.log_likelihood

    @property
    def bic(self) -> float:
        return self._record.bic

    @property
    def aic(self) -> float:
        return self._record.aic

    @property
    def entropy(self) -> float | None:
        return self._record.entropy

    @property
    def cut_offs(self) -> tuple[CutOff, ...]:
        if self.record is not None and (self.record.cut_offs or self.record.entropy is not None):
            return self.record.cut_offs
        owners, deciding = self.groups.tolist(), self.posterior_mixture
        return cut_offs_of(self.mixture, self.transform, owners, self.cut_off_rule, deciding=deciding)

    @property
    def baseline(self) -> Baseline | None:
        """How it fared on the rows that it was fitted to, if that is known."""
        return self.fitted_to or (None if self.record is None else self.record.baseline)

    @property
    def n_parameters(self) -> int:
        return self.method.n_parameters(self.k, self.mixture.columns)

    @property
    def iterations(self) -> int:
        return self._record.iterations

    @property
    def distortion(self) -> float | None:
        """J, the sum of the squared distances from the rows to their nearest means, if k-means has just made this."""
        return self.steps[-1].distortion if self.steps else None

    @property
    def converged(self) -> bool:
        return self._record.converged

    @property
    def history(self) -> tuple[float, ...]:
        return self._record.history

    @property
    def _record(self) -> Record:
        if self.record is None:
            raise InputError(_("This model was not fitted to rows. Score it with fit(X, start=model, iterations=0)."))
        return self.record

    def problem_for(self, table: Table, columns: Names = ()) -> Problem:
        """Another table, read as this model reads it. `columns` are its own, where names cannot be matched."""
        # A model of values that were taken as exact has their errors in its own widths already.
        exact = self.ignore_errors or (self.record is not None and not self.deconvolved)
        variables = self.applied_to(table, columns)
        variables["weight_column"] = variables["weight_column"] or table.count_column(variables["columns"])
        return Problem(table, **variables).with_errors(not exact)

    def prepare(self, X: Table | ArrayLike) -> Floats:
        """Raw rows as the mixture takes them, (N, D): the model's columns, in its order, transformed."""
        return self.observations(X).values

    def observations(self, X: Table | ArrayLike, errors: Errors = None) -> Observations:
        """Raw rows as they are scored: `prepare`'s values, with any errors or limits that the table has."""
        return self._read(X, errors)[0]

    def _scored(self, X: Table | ArrayLike, errors: Errors, score: Callable[[Observations], Any], blank: float) -> Any:
        """Each row's `score`, or `blank` if the transform refuses the row."""
        observations, refused = self._read(X, errors)
        scores = score(observations)
        scores[refused] = blank
        return scores

    def _read(self, X: Table | ArrayLike, errors: Errors) -> tuple[Observations, Booleans]:
        if getattr(X, "ndim", 0) == 1 and hasattr(X, "iloc") and set(self.columns) <= set(cast(Any, X).index):
            X = cast(Any, X).to_frame().T  # one row of a data frame, whose names must decide the order
        if has_columns(X):
            problem = self.problem_for(with_error_columns(as_table(X), errors))
            return problem.with_errors(aligned(errors, X)).observations, problem.untransformable
        rows = cast(ArrayLike, X)
        # One flat list is a single row, unless the model has one column.
        width = np.shape(rows)[-1] if self.set_aside and np.ndim(rows) > (len(self.columns) == 1) else 0
        if places := self.among_offered(width):
            rows = as_rows(rows, width)[:, places]
        given = None if isinstance(errors, bool) else cast(ArrayLike | None, errors)
        raw, bounds = with_limits(as_rows(rows, len(self.columns)), None, self.columns, self.limits)
        return observations_of(raw, self.transform, given, bounds), untransformable(raw, self.transform)

    def predict_proba(self, X: Table | ArrayLike, errors: Errors = None) -> Floats:
        """The posterior probability (responsibility) of each component for each row.

        Parameters
        ----------
        X : array-like of shape (N, D), data frame or table
            Raw rows. Named columns are matched by name, and NaN is a missing value.
        errors : array-like of shape (N, D) or (N, D, D), dict or bool, optional
            As for `gmmviz.fit`. A model that was fitted with errors uses a table's own by default.

        Returns
        -------
        ndarray of shape (N, K)
            With a noise component there is one more column, the last. A row that cannot be transformed is NaN.
        """
        return self._scored(X, errors, self.posterior_mixture.predict_proba, np.nan)

    def predict(self, X: Table | ArrayLike, errors: Errors = None) -> Integers:
        """Each row's most probable component.

        Parameters
        ----------
        X, errors
            Raw rows and their errors, as for `predict_proba`.

        Returns
        -------
        ndarray of int, shape (N,)
            Components count from 0, and K is noise. A row that cannot be transformed is -1.
        """
        return self._scored(X, errors, self.posterior_mixture.predict, -1)

    def predict_group(self, X: Table | ArrayLike, errors: Errors = None) -> Integers:
        """The group of each row's most probable component.

        Parameters
        ----------
        X, errors
            Raw rows and their errors, as for `predict_proba`.

        Returns
        -------
        ndarray of int, shape (N,)
            Groups count from 0, and the one after the last is noise.
        """
        terms = self.predict(X, errors)
        return terms if self.grouping is None else np.where(terms < 0, -1, self.grouping.of_terms(terms))

    def score_samples(self, X: Table | ArrayLike, errors: Errors = None) -> Floats:
        """The log-density of each row.

        Parameters
        ----------
        X, errors
            Raw rows and their errors, as for `predict_proba`.

        Returns
        -------
        ndarray of shape (N,)
            In the units after any transform, so those of the fitted rows sum to the log-likelihood.
        """
        return self._scored(X, errors, self.mixture.score_samples, np.nan)

    def sample(self, n: int, seed: int = 0) -> tuple[Floats, Integers]:
        """Draw new rows from the model.

        Parameters
        ----------
        n : int
        seed : int, default 0

        Returns
        -------
        rows : ndarray of shape (n, D)
            In the original units.
        components : ndarray of int, shape (n,)
            The component that each row came from.
        """
        points, components = self.mixture.sample(n, seed)
        return points if self.transform is None else self.transform.invert(points), components

    def save(self, path: str | PathLike[str], *, rows: bool = False) -> None:
        """Write the model to a file.

        Parameters
        ----------
        path : str or path
            Its ending chooses the format: .json or .npz, which `gmmviz.load` reads, or .csv, .tex, .py or .R.
        rows : bool, default False
            Put the fitted rows inside a .py or .R script. Otherwise the script reads them from the table's file.
        """
        from gmmviz.files.parameters import save_parameters

        save_parameters(self, path, rows=rows)
