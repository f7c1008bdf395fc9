"""The EM loop, as a generator of immutable steps. The window, the command line, the search and the API all run this.

`textbook` has the same two steps in plain numpy.
"""

from collections.abc import Iterator
from dataclasses import dataclass

from gmmviz.errors import InputError
from gmmviz.language import _
from gmmviz.model.backtracking import backtrack
from gmmviz.model.expect import State, expect
from gmmviz.model.maximise import maximise
from gmmviz.model.method import Method
from gmmviz.model.mixture import Mixture
from gmmviz.model.observations.points import Points
from gmmviz.model.observations.rows import require_columns
from gmmviz.model.scoring import TEXTBOOK_ITERATIONS, can_score, scoring_step
from gmmviz.model.variations.k_means import distortion, k_means_start
from gmmviz.model.variations.locks import locked_coordinates
from gmmviz.model.variations.noise import with_noise_as
from gmmviz.model.variations.pruning import Pruning

TOLERANCE = 1e-6
# The size of rounding error in the log-likelihood per row.
NO_CHANGE = 1e-13
# A fall per row of more than this is not rounding error.
ROUNDING = 1e-12


@dataclass(frozen=True, eq=False)
class Step:
    """One iteration's result. Responsibilities are not kept, so a history costs nothing per row.

    Attributes
    ----------
    iteration : int
        0 for the start.
    mixture : Mixture
    log_likelihood : float
        The total over the rows, for exactly this mixture.
    objective : float
        What the method never lowers. For plain EM it is the log-likelihood.
    converged : bool
    floored : tuple of int
        The components whose covariance is on the floor.
    distortion : float or None
        Under k-means, J: the sum of the squared distances from the rows to their nearest means.
    """

    iteration: int
    mixture: Mixture
    log_likelihood: float
    objective: float
    converged: bool = False
    floored: tuple[int, ...] = ()
    distortion: float | None = None

    @property
    def score(self) -> str:
        """The figure by which the step is judged, as it is shown."""
        return f"log L = {self.log_likelihood:.2f}" if self.distortion is None else f"J = {self.distortion:.6g}"


def steps(
    points: Points,
    start: Mixture,
    method: Method,
    *,
    tolerance: float = TOLERANCE,
    first_iteration: int = 0,
) -> Iterator[Step]:
    """The start, then each iteration until one has converged. With `tolerance` 0 none does.

    The start gains or loses a noise component to match the method. The objective never falls, except on the first
    step from a start that the method's family or the floor does not allow.

    With measurement errors EM can crawl, so a run that has to converge goes on by `scoring` after its first iterations.
    """
    state = first_state(points, start, method)
    yield (step := step_of(points, method, first_iteration, state))

    gains: list[float] = []  # the last three, per row
    pruning = Pruning(points, method) if method.variational else None
    scoring = can_score(points, method) and tolerance > 0
    while not step.converged:
        old = state
        mixture, floored = maximise(points, old.statistics, old.mixture, method)  # M-step
        if scoring and step.iteration >= TEXTBOOK_ITERATIONS and (longer := scoring_step(points, method, old, mixture)):
            state = longer
        else:
            state = State(mixture, expect(points, mixture, method), floored)  # E-step

        if state.statistics.objective < (least := least_objective(points, step)):
            state = backtrack(points, method, old.mixture, state, least, from_start=step.iteration == first_iteration)

        gain = (state.statistics.objective - step.objective) / points.total  # converged?
        gains = [*gains[-2:], gain] if state.statistics.objective >= least else []
        converged = _has_converged(gains, 0.0 if method.k_means else tolerance or TOLERANCE)

        if pruning is not None:
            if merged := pruning.try_merge(old, state, gain, converged):
                state, gains = merged, []
            converged = converged and pruning.finished
        yield (step := step_of(points, method, step.iteration + 1, state, converged and tolerance > 0))


def _has_converged(gains: list[float], tolerance: float) -> bool:
    """Whether the last gain per row, and the sum of those still to come at its rate of decay, are below `tolerance`.

    This is Aitken's criterion. On a plateau the gains are small too, but shrink ever more slowly, or not at all.
    """
    if gains and abs(gains[-1]) <= NO_CHANGE:
        return True
    if len(gains) < 3 or max(map(abs, gains[-2:])) >= tolerance:
        return False
    if min(gains) <= 0:
        return True  # only rounding error is left
    rate = gains[2] / gains[1]
    rate += 10 * max(rate - gains[1] / gains[0], 0.0)  # a rate that is rising will rise further
    return gains[2] < tolerance * (1 - rate)


def step_of(points: Points, method: Method, iteration: int, state: State, converged: bool = False) -> Step:
    mixture, statistics, floored = state
    squares = distortion(points, mixture, statistics.objective) if method.k_means else None
    return Step(iteration, mixture, statistics.log_likelihood, statistics.objective, converged, floored, squares)


def least_objective(points: Points, step: Step) -> float:
    """An objective below this is a fall from `step`, and not rounding error."""
    return step.objective - ROUNDING * (points.total + 0.01 * abs(step.objective))


def first_state(points: Points, start: Mixture, method: Method) -> State:
    """The start, checked and made to suit the method, with its E-step."""
    require_columns(points.values, start.columns)
    if method.locks and (last := max(method.locks)[0]) >= start.k:
        message = _("Component {number} is locked, but there are only {k} components.")
        raise InputError(message.format(number=last + 1, k=start.k))
    if method.locks and any(max(columns) >= start.columns for columns in locked_coordinates(method.locks).values()):
        raise InputError(_("A mean is locked in a column that the model does not have."))
    start = with_noise_as(method, start, points)
    start = k_means_start(points, start) if method.k_means else start
    return State(start, expect(points, start, method))
