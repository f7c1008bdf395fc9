"""EM accelerated by SQUAREM (Varadhan and Roland, 2008), for searches, which need the optimum and not the path.

A run extrapolates from three successive mixtures. The result is kept only if the EM step after it has raised the
objective, so the steps of a run never fall.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice

import numpy as np

from gmmviz.model.covariance.constraints import shaped
from gmmviz.model.em import NO_CHANGE, Step, steps
from gmmviz.model.gaussians import unpacked
from gmmviz.model.kernels import load_or_interpret
from gmmviz.model.method import Method
from gmmviz.model.mixture import Mixture
from gmmviz.model.observations.points import Points
from gmmviz.model.search.held import with_held

# The first steps change direction too much to extrapolate from.
PLAIN_STEPS = 3
# The longest step length allowed grows by this factor while extrapolations succeed, and shrinks when one fails.
GROWTH = 4.0
# A run is given up when its last two rounds' gains, repeated this many times, would still leave it behind.
LOOKAHEAD = 5.0
# A shorter extrapolation is hardly more than a plain step.
SHORTEST = 1.2
# A run whose covariances hold more numbers than this keeps only its last few steps, to save memory.
MOST_NUMBERS_A_STEP = 100_000


class SquaremRun:
    """One run, which can be taken a little way, compared with others, and taken further.

    From a mixture, its first step is one iteration on, so that it obeys the family whatever the start was.
    From the steps of an earlier run, it continues that run.
    """

    def __init__(self, points: Points, start: Mixture | Sequence[Step], method: Method) -> None:
        self.points, self.method = points, method
        first, self.steps = (start, []) if isinstance(start, Mixture) else (start[-1].mixture, list(start))
        self._plain: Iterator[Step] = islice(self._steps_from(first, any_start=not self.steps), 1, None)
        self.passes = 1
        if not self.steps:
            self._record(next(self._plain))
        self._gains = [np.inf, np.inf]  # of the last two rounds
        self._reach = GROWTH
        self._unbroken = 0  # plain steps since the last extrapolation

    @property
    def step(self) -> Step:
        return self.steps[-1]

    def park(self) -> None:
        """Free the earlier steps, and the last E-step's sums, which will cost a pass if the run goes on."""
        del self.steps[:-1]
        self._plain, self._unbroken = islice(self._steps_from(self.step.mixture, any_start=False), 1, None), 0

    def advance(self, tolerance: float, most_passes: int, rival: float = -np.inf) -> Iterator[None]:
        """Go on, yielding after each pass, until two rounds in a row gain less than `tolerance` in all.

        The run also stops after `most_passes` from its start, or once it is too slow to reach the objective `rival`.
        """
        while self.passes < most_passes and not self.has_settled(tolerance):
            if self.step.objective + LOOKAHEAD * self._recent_gain < rival:
                return
            before = self.step.objective
            yield from self._round()
            self._gains = [self._gains[1], abs(self.step.objective - before)]

    @property
    def _recent_gain(self) -> float:
        """The gain of the last two rounds. After only one, the second is taken to gain as much."""
        return sum(self._gains) if self._gains[0] < np.inf else 2 * self._gains[1]

    def has_settled(self, tolerance: float) -> bool:
        return sum(self._gains) < tolerance or self._gains[1] <= NO_CHANGE * self.points.total

    def _round(self) -> Iterator[None]:
        while True:
            self._record(next(self._plain))
            self._unbroken += 1
            yield
            if self._unbroken >= 2 or self.step.objective - self.steps[-2].objective <= NO_CHANGE * self.points.total:
                break
        if self.step.iteration < PLAIN_STEPS or self._unbroken < 2 or self.method.hard or self.method.variational:
            return
        path = [step.mixture for step in self.steps[-3:]]
        extrapolated, length = _extrapolate(self.points, self.method, path, self._reach)
        if extrapolated is None:
            return
        onward = self._steps_from(extrapolated, any_start=True)
        next(onward)
        self.passes += 1
        yield
        landed = next(onward)
        if landed.objective >= self.step.objective and set(landed.floored) <= set(self.step.floored):
            self._record(landed)
            self._plain, self._unbroken = onward, 0
            self._reach *= GROWTH if length >= self._reach else 1
        else:
            self.passes += 1
            self._reach, self._unbroken = max(length / GROWTH, 2.0), 0
        yield

    def _steps_from(self, start: Mixture, *, any_start: bool) -> Iterator[Step]:
        """Endless plain EM, numbered so that the step after `start` follows this run's last."""
        first = self.step.iteration if self.steps else -1
        return steps(
            self.points, start, self.method, tolerance=0, first_iteration=first, hurry=True, any_start=any_start
        )

    def _record(self, step: Step) -> None:
        self.steps.append(step)
        self.passes += 1
        if step.mixture.factors.packed_covariances.size > MOST_NUMBERS_A_STEP:
            del self.steps[:-3]


def _extrapolate(points: Points, method: Method, path: list[Mixture], reach: float) -> tuple[Mixture | None, float]:
    """The mixture that the path points to, if that is a valid one and farther than a plain step, and how far."""
    last, kernels = path[-1], load_or_interpret("extrapolation", points.columns)
    whitening, covariances = (
        points.as_observed(last).factors.packed_whitening,
        [at.factors.packed_covariances for at in path],
    )
    if not whitening.shape == covariances[0].shape == covariances[1].shape == covariances[2].shape:
        whitening, covariances = unpacked(whitening, last.k), [at.covariances for at in path]
    parts = [part for at, packed in zip(path, covariances, strict=True) for part in (at.priors, at.means, packed)]
    flat, terms = np.concatenate(parts, axis=None).reshape(3, -1), len(parts[0])
    length = min(kernels.step_length(flat, terms, last.k, whitening), reach)
    while length > SHORTEST:
        ahead = np.empty(flat.shape[1])
        if kernels.extrapolate(flat, length, terms, ahead, np.empty(whitening.shape)):
            means = ahead[terms : -whitening.size].reshape(last.means.shape)
            own = ahead[-whitening.size :].reshape(whitening.shape)
            noise = last.noise and replace(last.noise, weight=float(ahead[last.k] / ahead[:terms].sum()))
            own = own if len(own) == last.k else own.repeat(last.k, axis=0)
            mixture = shaped(points, method, ahead[: last.k], means, own, noise, last.factors)
            return with_held(mixture, last, method) if method.locks else mixture, length
        length /= 2
    return None, length
