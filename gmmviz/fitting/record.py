"""How a mixture fared on a problem's rows: its figures, and its findings."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from gmmviz.fitting.cut_offs import CutOff
from gmmviz.fitting.problem import Problem
from gmmviz.fitting.run import likelihoods
from gmmviz.model.diagnostics.findings import findings
from gmmviz.model.diagnostics.messages import Finding, finding
from gmmviz.model.diagnostics.misfit import Baseline, misfit
from gmmviz.model.em import Step
from gmmviz.model.membership.classification import classify
from gmmviz.model.method import Method
from gmmviz.model.observations.bounded import MOST_EXACT_CELLS, bounded_cells
from gmmviz.model.observations.errors import rows_with_errors
from gmmviz.model.selection.criteria import information
from gmmviz.model.variations.variational import discounted


@dataclass(frozen=True)
class Record:
    """How a mixture fared on its rows: the "fit" section of a model file. Likelihoods are in the fitted units."""

    rows: int
    log_likelihood: float
    bic: float
    aic: float
    n_parameters: int
    iterations: int
    converged: bool
    seed: int = 0
    history: tuple[float, ...] = ()  # the log-likelihood of the start, then of each iteration
    rows_left_out: int = 0
    rows_incomplete: int = 0
    rows_with_errors: int = 0  # if there were any, the mixture is that of the true values beneath the errors
    rows_with_bounds: int = 0  # with a cell that is a limit, a range or a bin
    rows_approximated: int = 0  # those of them whose likelihood is not exact
    total_weight: float | None = None  # None unless the rows were weighted
    start: str | None = None  # a kind of start, or "given"
    searched: bool = False  # the best of many starts, rather than one run
    comparable_bic: float | None = None  # of the raw columns, by the Jacobian; None without a transform that has one
    entropy: float | None = None  # relative; files of version 1 lack it
    cut_offs: tuple[CutOff, ...] = ()  # with one column
    # After variational Bayes, the factor by which its E-step changed each weight, and last any noise's.
    discounts: tuple[float, ...] = ()

    @classmethod
    def of(cls, problem: Problem, steps: Sequence[Step], method: Method, **more: Any) -> "Record":
        """At the last of `steps`. `more` are the fields that the rows and the steps do not give."""
        step, points = steps[-1], problem.points
        n_parameters = method.n_parameters(step.mixture.k, points.columns)
        bic, aic = information(step.log_likelihood, n_parameters, points.total)
        weighted, priors = discounted(step.mixture, points, method), step.mixture.priors
        discounts = np.divide(weighted.priors, priors, out=0 * priors, where=priors > 1e-300)
        return cls(
            rows=points.rows,
            log_likelihood=float(step.log_likelihood),
            bic=float(bic),
            aic=float(aic),
            n_parameters=int(n_parameters),
            iterations=int(step.iteration),
            converged=bool(step.converged),
            history=likelihoods(steps),
            rows_left_out=points.rows_given - points.rows,
            rows_incomplete=int(points.incomplete),
            rows_with_errors=rows_with_errors(points.observations),
            rows_with_bounds=int(np.count_nonzero(cells := bounded_cells(points.observations))),
            rows_approximated=0 if method.family.diagonal else int(np.count_nonzero(cells > MOST_EXACT_CELLS)),
            total_weight=None if points.weights is None else points.total,
            comparable_bic=problem.comparable(float(bic)),
            entropy=classify(points, weighted).entropy,
            discounts=tuple(discounts.tolist()) if method.variational else (),
            **more,
        )

    @property
    def baseline(self) -> Baseline:
        total = self.total_weight or self.rows or 1
        return Baseline(total, self.log_likelihood / total)


def findings_for(
    problem: Problem, step: Step, method: Method, baseline: Baseline | None, **more: Any
) -> tuple[Finding, ...]:
    """The step's findings, to which `more` are keywords. A model that was fitted to other rows has a `baseline`."""
    points, outputs = problem.points, problem.outputs
    found = list(findings(points, step, method, outputs, set_aside=problem.set_aside, raw=problem.columns, **more))
    if refused := int(problem.untransformable.sum()):
        for each in [each for each in found if each.code == "rows_left_out"]:
            found.remove(each)
            if (others := each.arguments["rows"] - refused) > 0:
                found.append(finding(each.code, columns=each.columns, rows=others))
        found.insert(0, finding("untransformable", rows=refused))
    if (
        baseline is not None
        and not step.iteration
        and (poor := misfit(points, step.mixture, method, problem.plain_outputs, baseline))
    ):
        found.insert(0, poor)
    return tuple(found)
