"""Accelerated EM, for searches and the bootstrap, which need the optimum and not the path.

A longer step is kept only if it raises the objective, so the steps of a run never fall.
"""

from collections.abc import Iterator, Sequence
from itertools import count, islice

import numpy as np

from gmmviz.model.backtracking import backtrack
from gmmviz.model.em import NO_CHANGE, Step, first_state, least_objective, step_of, steps
from gmmviz.model.expect import State, expect
from gmmviz.model.gaussians import WIDE_COLUMNS
from gmmviz.model.maximise import maximise
from gmmviz.model.method import Method
from gmmviz.model.mixture import Mixture
from gmmviz.model.observations.points import Points
from gmmviz.model.scoring import can_score, scoring_step
from gmmviz.model.search.quasi_newton import QuasiNewton

# The first steps change direction too much to learn from.
PLAIN_STEPS = 3
STEPS_A_ROUND = 2
# A run is given up when its last two rounds' gains, repeated this many times, would still leave it behind.
LOOKAHEAD = 5.0
# A run whose covariances hold more numbers than this keeps only its last step, to save memory.
MOST_NUMBERS_A_STEP = 100_000


def least_gain(points: Points) -> float:
    """The gain of one step below which a run is at its optimum, to a small part of a standard error.

    One standard error is worth half a unit of log-likelihood however many rows there are. More rows can tell apart
    components that overlap more, where EM's steps are shorter, so the limit falls as the rows grow.
    """
    return min(1e-3, 0.1 / points.total)


class Run:
    """One run, which can be taken a little way, compared with others, and taken further.

    From a mixture, its first step is one iteration on, so that it obeys the family whatever the start was.
    From the steps of an earlier run, it continues that run.
    """

    def __init__(
        self, points: Points, start: Mixture | Sequence[Step], method: Method, plain_steps: int = PLAIN_STEPS
    ) -> None:
        self.points, self.method, self.passes, self._plain_steps = points, method, 1, plain_steps
        self.steps = [] if isinstance(start, Mixture) else list(start)
        self._gains = [np.inf, np.inf]  # of the last two rounds
        self._coming = _accelerated(points, start if isinstance(start, Mixture) else self.step, method, plain_steps)
        if not self.steps:
            self._take_step()

    @property
    def step(self) -> Step:
        return self.steps[-1]

    def park(self) -> None:
        """Free the earlier steps, and the last E-step's sums, which will cost a pass if the run goes on."""
        del self.steps[:-1]
        self._coming = _accelerated(self.points, self.step, self.method, self._plain_steps)

    def advance(self, tolerance: float, most_passes: int, rival: float = -np.inf) -> Iterator[None]:
        """Go on, yielding after each step, until two rounds in a row gain less than `tolerance` in all.

        The run also stops after `most_passes` from its start, or once it is too slow to reach the objective `rival`.
        """
        while self.passes < most_passes and not self.has_settled(tolerance):
            before = self.step.objective
            # After only one round, the second is taken to gain as much.
            recent = sum(self._gains) if self._gains[0] < np.inf else 2 * self._gains[1]
            if before + LOOKAHEAD * recent < rival:
                return
            for _step in range(STEPS_A_ROUND):
                changed = self._take_step() > NO_CHANGE * self.points.total
                yield
                if not changed:
                    break
            self._gains = [self._gains[1], abs(self.step.objective - before) if changed else 0.0]

    def converge(self, least_gain: float, most_passes: int) -> Iterator[None]:
        """Go on, yielding after each step, until one neither gains nor was expected to gain `least_gain`."""
        while self.passes < most_passes and self._gains[1] > 0:
            if self._take_step() <= max(least_gain, NO_CHANGE * self.points.total):
                self._gains = [0.0, 0.0]
            yield

    def has_settled(self, tolerance: float) -> bool:
        return sum(self._gains) < tolerance or self._gains[1] <= NO_CHANGE * self.points.total

    def _take_step(self) -> float:
        """Returns what the step gained or was expected to, whichever is more."""
        step, passes, promise = next(self._coming)
        gain = abs(step.objective - self.step.objective) if self.steps else np.inf
        self.passes += passes
        if step.mixture.factors.packed_covariances.size > MOST_NUMBERS_A_STEP:
            self.steps.clear()
        self.steps.append(step)
        return max(gain, promise)


def _accelerated(
    points: Points, start: Mixture | Step, method: Method, plain_steps: int
) -> Iterator[tuple[Step, int, float]]:
    """The steps after `start`, each with the passes that it took and what it was expected to gain.

    This must not refer to its `Run`, or the rows of every replicate would stay in memory until Python next collects.
    """
    mixture, step = (start, None) if isinstance(start, Mixture) else (start.mixture, start)
    first = step.iteration + 1 if step else 0
    if method.variational:
        for each in islice(steps(points, mixture, method, tolerance=0, first_iteration=first - 1), 1, None):
            yield each, 1, 0.0
    state, quasi_newton = first_state(points, mixture, method), QuasiNewton(points, method)
    scoring = can_score(points, method)
    accelerates = not method.hard and (points.columns <= WIDE_COLUMNS or method.family.diagonal)
    for iteration in count(first):
        old, longer, passes = state, None, 1
        plain, floored = maximise(points, old.statistics, old.mixture, method)
        if accelerates and step and iteration >= plain_steps - 1 and floored == old.floored:
            for trial in quasi_newton.trials(old, plain):
                if trial.statistics.objective >= old.statistics.objective:
                    longer = State(trial.mixture, trial.statistics, floored)
                    break
                passes += 1
        promise = quasi_newton.promise if longer else 0.0
        # Near a width of zero the steps that are built on EM's stall, short of the optimum.
        if scoring and (not longer or longer.statistics.objective < old.statistics.objective + least_gain(points)):
            found = filter(None, (longer, scoring_step(points, method, old, plain)))
            longer = max(found, key=lambda each: each.statistics.objective, default=None)
        state = longer or State(plain, expect(points, plain, method), floored)
        if step and state.statistics.objective < (least := least_objective(points, step)):
            state = backtrack(points, method, old.mixture, state, least, from_start=False)
        del old
        yield (step := step_of(points, method, iteration, state)), passes, promise
