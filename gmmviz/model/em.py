"""EM as a generator of immutable steps. Window, command line, searches and API all consume this one."""

from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import dataclass

from gmmviz.errors import InputError
from gmmviz.model import kernel
from gmmviz.model.maximise import maximise
from gmmviz.model.method import Method
from gmmviz.model.mixture import Mixture
from gmmviz.model.parallel import one_blas_thread
from gmmviz.model.points import Points

TOLERANCE = 1e-6
# The size of rounding error in the log-likelihood per row.
NO_CHANGE = 1e-13


@dataclass(frozen=True, eq=False)
class Step:
    """Parameters and their likelihood. Responsibilities are not kept, so a history costs nothing per row."""

    iteration: int
    mixture: Mixture
    log_likelihood: float  # the total over the rows, for exactly this mixture
    objective: float  # what this method never lowers; for plain EM, the log-likelihood
    converged: bool = False
    floored: tuple[int, ...] = ()  # the components whose covariance the floor holds up


def steps(
    points: Points, start: Mixture, method: Method, *, tolerance: float = TOLERANCE, first_iteration: int = 0
) -> Iterator[Step]:
    """The start, then each iteration until one has converged. With `tolerance` 0 none does."""
    if start.columns != points.columns:
        raise InputError(f"The model has {start.columns} columns, but the points have {points.columns}.")

    statistics = expect(points, start, method)
    step = Step(first_iteration, start, statistics.log_likelihood, statistics.objective)
    yield step
    gains: list[float] = []
    while not step.converged:
        with one_blas_thread if points.columns > 8 else nullcontext():
            mixture, floored = maximise(points, statistics, step.mixture, method)
        statistics = expect(points, mixture, method)
        gains = [*gains[-2:], (statistics.objective - step.objective) / points.total]
        step = Step(
            step.iteration + 1,
            mixture,
            statistics.log_likelihood,
            statistics.objective,
            tolerance > 0 and _has_converged(gains, tolerance),
            tuple(floored.nonzero()[0].tolist()),
        )
        yield step


def expect(points: Points, mixture: Mixture, method: Method) -> kernel.Statistics:
    """The E-step, as the sums that the M-step needs."""
    return kernel.expect(
        points.values,
        points.weights,
        mixture.gaussians,
        points.spread.floor,
        variances_only=method.family.diagonal,
        hard=method.hard,
    )


def _has_converged(gains: list[float], tolerance: float) -> bool:
    """Whether the last gain per row, and all that are still to come at its rate of shrinking, are below `tolerance`.

    On a plateau the gains are small too, but they do not shrink, or shrink ever more slowly.
    """
    if abs(gains[-1]) <= NO_CHANGE:
        return True
    if len(gains) < 3 or max(map(abs, gains[-2:])) >= tolerance:
        return False
    if min(gains) <= 0:
        return True  # only rounding error is left
    rate = gains[2] / gains[1]
    rate += 10 * max(rate - gains[1] / gains[0], 0.0)
    return gains[2] < tolerance * (1 - rate)
