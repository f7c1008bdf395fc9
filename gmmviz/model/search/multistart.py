"""The runs made for one K and one method: restarts, split-and-merge moves from the best, and final convergence."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice

import numpy as np

from gmmviz.model.diagnostics.degeneracy import DegeneracyCheck, Diagnosis
from gmmviz.model.edits import doubled, split
from gmmviz.model.em import ROUNDING, Step
from gmmviz.model.gaussians import WIDE_COLUMNS
from gmmviz.model.mixture import Mixture
from gmmviz.model.search.held import exchanges, matched_to, with_held
from gmmviz.model.search.restarts import varied_starts
from gmmviz.model.search.runs import MOST_NUMBERS_A_STEP, Run, least_gain
from gmmviz.model.search.split_merge import SplitMerge
from gmmviz.model.selection.criteria import information
from gmmviz.model.variations.noise import with_noise_as

# Tolerances, in log-likelihood per row: enough to rank runs, and to tell optima apart.
ROUGH, FAIR = 2e-4, 1e-5
SHORT_PASSES, ROUGH_PASSES, FAIR_PASSES = 20, 40, 120
# Restarts end once this many have reached the best optimum. If yet more runs have, a few failed moves end the search.
AGREEING_RESTARTS, AGREEING_RUNS, LEAST_MOVES = 4, 6, 4
# How many of the leading runs get the chance to converge to the best optimum.
FINALISTS = 4
# With this many components the aim is a density. Whatever the family, few rows for each then do not repay a search.
DENSITY_COMPONENTS = 30
# In nanoseconds, roughly. Effort is set from these and never from a clock, so that a seed always gives one result.
PASS_OVERHEAD = 100_000
POLISH_COST = 4e9


@dataclass(frozen=True)
class Effort:
    """How much work a search is allowed."""

    restarts: int
    patience: int  # split-and-merge moves in a row that may fail
    optima: int  # how many are listed
    passes: int  # the most for one run

    @classmethod
    def of(cls, check: DegeneracyCheck, k: int) -> "Effort":
        """Less, the more that one pass costs; and less in one or two columns, where there are fewer optima."""
        rows, columns = check.points.rows, check.points.columns
        entries = columns if columns > WIDE_COLUMNS and check.method.family.diagonal else columns**2
        cost = PASS_OVERHEAD + k * (
            rows * check.points.observations.cost_ratio * (4 + entries // 10) + entries * columns
        )
        passes = int(np.clip(POLISH_COST / cost, 100, 3000))
        # With too few rows for its components EM stops where it starts, and one fit is as arbitrary as another.
        needed = check.needed if k < DENSITY_COMPONENTS else 2 * (columns + 1)
        if k == 1 or (rows < k * needed and cost > 2e6):
            return cls(1, 0, 1, passes)
        return cls(
            int(np.clip(1.5e6 / cost, 1 + (cost < 2e7 and k < 12), min(4 * columns, 12))),
            int(np.clip(2.5e6 / cost, 6 if cost < 2e7 else 2, min(4 + 4 * columns, 12))),
            int(np.clip(1e6 / cost, 1, 6)),
            passes,
        )


class Trial:
    """A run, what is wrong with where it has got to, and how many runs have ended there."""

    def __init__(self, check: DegeneracyCheck, start: Mixture | Sequence[Step], times: int = 1) -> None:
        self.check, self.run, self.times = check, Run(check.points, start, check.method), times
        self._examined: tuple[Step, Diagnosis, float] | None = None

    def _examine(self) -> tuple[Step, Diagnosis, float]:
        step = self.run.steps[-1]
        if self._examined is None or self._examined[0] is not step:
            diagnosis = self.check.examine(step)
            self._examined = step, diagnosis, step.objective - sum(diagnosis.spurious_gain.tolist())
        return self._examined

    @property
    def diagnosis(self) -> Diagnosis:
        return self._examine()[1]

    @property
    def mixture(self) -> Mixture:
        return self.run.step.mixture

    @property
    def score(self) -> float:
        """The objective, less what it owes to components that are narrow by chance. Runs are ranked by this."""
        return self._examine()[2]

    def advance(self, tolerance: float, passes: int, rival: float = -np.inf) -> Iterator[None]:
        """As `Run.advance`, with a tolerance per row."""
        return self.run.advance(tolerance * self.check.points.total, passes, rival)

    def converge(self, passes: int) -> Iterator[None]:
        """Go on to the optimum, with digits to spare, or for `passes` more."""
        return self.run.converge(least_gain(self.check.points) / 3000, self.run.passes + passes)

    def save_memory(self, most_numbers: int = MOST_NUMBERS_A_STEP) -> None:
        """Keep only the last step if the M-step's sums are large, since a search holds many runs."""
        if self.mixture.means.size * (1 if self.check.method.family.diagonal else self.mixture.columns) > most_numbers:
            self.run.park()

    def matches(self, other: "Trial") -> bool:
        """Whether both have come to the same optimum, in whatever order."""
        if abs(self.run.step.objective - other.run.step.objective) > 5 * ROUGH * self.check.points.total:
            return False
        ours, theirs = map(self.check.points.as_observed, (self.mixture, other.mixture))
        apart = np.square(ours.factors.whiten(theirs.means[None] - ours.means[:, None])).sum(axis=2)
        apart += np.square(ours.factors.log_det_whitening[:, None] - theirs.factors.log_det_whitening) / ours.columns
        return bool((apart.min(axis=1)[~self.diagnosis.empty & (ours.weights > 1e-3)] < 0.03).all())


class MultiStart:
    """Many runs, kept best first. Every method is a generator that yields after each pass over the rows.

    If the method has locks, `held` has their values.
    """

    def __init__(self, check: DegeneracyCheck, k: int, seed: int, held: Mixture | None = None) -> None:
        self.check, self.k, self.held = check, k, held
        self.points, self.method = check.points, check.method
        self.effort = Effort.of(check, k)
        self.trials: list[Trial] = []  # best first
        self.dropped: list[Trial] = []  # runs that were given up on the way, since they could not catch the best
        self.tried = 0
        self.penalty = information(0.0, self.method.n_parameters(k, self.points.columns), self.points.total)[0]  # BIC's
        self.starts = varied_starts(self.points, k, replace(self.method, locks=frozenset()), seed)

    @property
    def best(self) -> Trial:
        return self.trials[0]

    def attempt(self, starts: Iterable[Mixture], times: int = 1, *, race: bool = True) -> Iterator[None]:
        """Run from each start. In a race, a run is dropped as soon as it cannot catch the best."""
        for start in starts:
            trial, rival = Trial(self.check, start, times), self.best.score if race and self.trials else -np.inf
            yield from trial.advance(ROUGH, ROUGH_PASSES, rival)
            self.tried += 1
            trial.save_memory()
            if trial.score > rival or trial.run.has_settled(ROUGH * self.points.total):
                self._enter(trial)
            elif self.effort.optima > 1:
                self.dropped.append(trial)

    def short_runs(
        self, starts: Iterable[Mixture], rival: float = -np.inf, passes: int = SHORT_PASSES
    ) -> Iterator[None]:
        """Short runs, the most promising first. Each stops once it cannot catch `rival` or the best before it."""
        trials = []
        for start in starts:
            trials.append(Trial(self.check, start))
            yield
        for trial in sorted(trials, key=lambda trial: -trial.run.step.objective):
            yield from trial.advance(ROUGH, passes, max(rival, self.best.score) if self.trials else rival)
            trial.save_memory()
            if not self.trials or trial.run.step.objective > self.best.score:
                self._enter(trial)

    def match_smaller(self, smaller: Trial, splits: int, passes: int) -> Iterator[None]:
        """Do no worse than a fit with fewer components: by splitting them or, failing that, by copying them."""
        target, mixture = smaller.score, smaller.mixture
        for _ in range(self.k - mixture.k - 1):
            mixture = doubled(mixture, int(mixture.weights.argmax()))
        heaviest = int(mixture.weights.argmax())
        grown = islice(SplitMerge(self.points, mixture, self.method).grown(), splits) if splits else ()
        for start in chain(grown, (edit(mixture, heaviest) for edit in (split, doubled))):
            yield from self.short_runs([start], target, passes)
            if self.best.score >= target - ROUNDING * abs(target):
                return

    def restart(self, restarts: int) -> Iterator[None]:
        if self.held is not None and self.held.k == self.k:
            yield from self.attempt(
                [with_held(with_noise_as(self.method, self.held, self.points), self.held, self.method)]
            )
        for start in islice(self.starts, restarts):
            # A slow starter may still win, so restarts race only where passes are costly.
            yield from self.attempt([self._locked(start)], race=self.effort.optima == 1)
            if self.best.times >= AGREEING_RESTARTS:
                return

    def _locked(self, start: Mixture) -> Mixture:
        return start if self.held is None else matched_to(start, self.held, self.method)

    def split_and_merge(self, patience: int) -> Iterator[None]:
        """Split-and-merge moves from the best run, until `patience` of them in a row have failed."""
        limit = self.tried + 3 * patience + 2 * self.k
        proposals = None
        while patience and self.tried < limit:
            leader = self.best
            proposals = SplitMerge(self.points, leader.mixture, self.method, proposals)
            moves = islice(proposals.moves(np.flatnonzero(leader.diagnosis.spurious).tolist()), patience)
            swaps = islice(exchanges(leader.mixture, self.method), patience)
            for at, start in enumerate(chain(swaps, map(self._locked, chain(proposals.leave_one_out(), moves))), 1):
                yield from self.attempt([start])
                if self.best.score > leader.score + ROUGH * self.points.total and not self.best.matches(leader):
                    break
                if at >= LEAST_MOVES and self.best.times >= AGREEING_RUNS and self.held is None:
                    return
            else:
                return

    def polish(self) -> Iterator[None]:
        """Take the leading runs further while they might be the best, and then the best to convergence."""
        finalists = min(self.effort.optima + 1, FINALISTS)
        leaders, others, self.trials = self.trials[:finalists], self.trials[finalists:], []
        for trial in leaders:
            yield from trial.advance(FAIR, FAIR_PASSES, self.best.score if self.trials else -np.inf)
            self._enter(trial)
        yield from self.best.converge(self.effort.passes)
        self.trials += others

    def list_optima(self) -> Iterator[None]:
        """After `polish`, take the runners-up and some further restarts to convergence, and keep a few that differ.

        The best stays as it is, so that a search has one result whether or not its optima are listed. A run that
        creeps past it is therefore listed after it.
        """
        best, *others = self.trials
        for start in islice(self.starts, 2 * (self.effort.optima - 1)):
            others.append(Trial(self.check, self._locked(start)))
            yield from others[-1].advance(ROUGH, ROUGH_PASSES)
        others, self.trials = sorted([*others, *self.dropped], key=lambda trial: -trial.score), []
        for trial in others:
            if len(self.trials) + 1 < self.effort.optima:
                yield from trial.advance(FAIR / 10, self.effort.passes)
                if best.matches(trial):
                    best.times += trial.times
                else:
                    self._enter(trial)
        self.trials.insert(0, best)

    def _enter(self, trial: Trial) -> None:
        twin = next((other for other in self.trials if other.matches(trial)), None)
        if twin is not None:
            self.trials.remove(twin)
            trial, lesser = (trial, twin) if trial.score > twin.score else (twin, trial)
            trial.times += lesser.times
        self.trials = sorted([*self.trials, trial], key=lambda trial: -trial.score)
