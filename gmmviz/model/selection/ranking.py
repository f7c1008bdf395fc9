"""The best run found so far for each model, scored on all the rows, and the work that makes a score final."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from itertools import islice

from gmmviz.language import _
from gmmviz.model.diagnostics.degeneracy import GROUP_ROWS, DegeneracyCheck
from gmmviz.model.edits import doubled
from gmmviz.model.em import steps
from gmmviz.model.gaussians import WIDE_COLUMNS
from gmmviz.model.method import Method
from gmmviz.model.mixture import Mixture
from gmmviz.model.observations.points import Points
from gmmviz.model.search.best_fit import FullSearch, Optimum, optimum_of
from gmmviz.model.search.multistart import FAIR, FAIR_PASSES, SHORT_PASSES, Effort, MultiStart, Trial
from gmmviz.model.search.subsample import LEAST_ROWS, subsample
from gmmviz.model.selection.criteria import deviance, folds, information, overlap

# A model: its K, and the method that has its covariance family.
Cell = tuple[int, Method]

# Kass and Raftery (1995) call a larger difference in BIC very strong evidence. Every model within it is finished.
CONTENDING = 10.0
# A search gains more where components have more parameters, so this many leaders are finished from farther behind.
MOST_LEADERS = 4
# Differences in log-likelihood: below the first two runs are at one optimum, and below the second is rounding error.
SAME_OPTIMUM, ROUNDING = 0.01, 1e-6
CATCH_UP_PASSES = 6
LARGE_SAMPLE_ROWS = 50_000
# Beyond this many rows × columns², passes are too costly to spend on mending a model that cannot win.
COSTLY_PRODUCTS = 10**7
# A fit to a sample is expected to lose half a unit of log-likelihood per parameter there. This allows six times that.
SAMPLE_LOSS = 3.0
# The log-likelihood per row that a brief fit may yet gain by converging.
UNSETTLED = 0.005
# A small group often has a chance cluster of a few rows, so a component that small must gain this much more.
TINY_ROWS, TINY_PENALTY = 5.5, 3.5


@dataclass(frozen=True, eq=False)
class Candidate:
    """One model of a comparison."""

    k: int
    method: Method
    optimum: Optimum
    scores: dict[str, float]  # lower is better; "held-out" is there only when it is the criterion
    flaw: str | None  # why it may not win
    final: bool = False  # it was searched in full; until then BIC and AIC are upper bounds, and the others estimates
    surcharge: float = 0.0  # the part of its score that it owes to components with too few rows
    p_value: float | None = None  # of the ratio test of K - 1 against K, if that was made


class Ranking:
    """The candidates of a comparison. Its generators yield after each pass over the rows."""

    def __init__(self, points: Points, criterion: str, seed: int, candidates: Iterable[Candidate] = ()) -> None:
        self.points, self.criterion, self.seed = points, criterion, seed
        self.check = cache(partial(DegeneracyCheck, points))
        self.candidates = {(each.k, each.method): each for each in candidates}
        self.held_out = {cell: each.scores.get("held-out", math.inf) for cell, each in self.candidates.items()}
        self._trials = {cell: Trial(self.check(cell[1]), each.optimum.steps) for cell, each in self.candidates.items()}
        self.searched = {cell for cell, each in self.candidates.items() if each.final}
        self._scored_at: dict[Cell, object] = {}

    @cached_property
    def folds(self) -> list[tuple[Points, Points, float]]:
        """For the held-out criterion: rows to fit, rows to score, and the factor that scales a score to all rows."""
        pairs = folds(self.points, self.seed) if self.criterion == "held-out" else []
        return [(kept, held, self.points.total / sum(each.total for _kept, each in pairs)) for kept, held in pairs]

    @cached_property
    def large_sample(self) -> Points:
        """The rows on which unfinished models are refined, so that each needs only one pass over a huge table."""
        return subsample(self.points, 1, self.seed, LARGE_SAMPLE_ROWS)

    def adjusted(self, cell: Cell) -> float:
        """The score by which models are ranked."""
        return self.candidates[cell].scores[self.criterion] + self.candidates[cell].surcharge

    @property
    def best(self) -> Cell:
        return min(self.candidates, key=lambda cell: (self.candidates[cell].flaw is not None, self.adjusted(cell)))

    def listed(self, cells: Iterable[Cell]) -> tuple[Candidate, ...]:
        """The candidates in this order. One that is ahead of the best only by its surcharge is marked as flawed."""
        lowest = self.candidates[self.best].scores[self.criterion] if self.candidates else 0.0
        flaw = _("Its lead comes from a component with too few rows.")
        return tuple(
            replace(each, flaw=flaw) if each.flaw is None and each.scores[self.criterion] < lowest else each
            for each in filter(None, map(self.candidates.get, cells))
        )

    def leaders(self) -> list[Cell]:
        """The models that a full search might bring to the front, likeliest first."""
        (k, method), columns = self.best, self.points.columns
        reach = self.adjusted((k, method)) + CONTENDING + k * (1 + columns + method.family.own_parameters(columns))
        return sorted((cell for cell in self.candidates if self.adjusted(cell) < reach), key=self.adjusted)

    def enter(self, cell: Cell, trial: Trial, *, final: bool = False) -> None:
        """Make a run on all the rows the model's fit, unless it has a better one."""
        old = self._trials.get(cell, trial)
        if trial.run.step is not self._scored_at.get(cell) and (old is trial or trial.score > old.score + ROUNDING):
            self._score(cell, trial, final=final)

    def share_single_gaussian(self, method: Method) -> bool:
        """Give a family the finished fit of one that is the same when K is 1, if there is any."""
        for (k, other), twin in self.candidates.items() if is_plain(method) and not self.folds else ():
            if (
                k == 1
                and twin.final
                and other.family.contains(method.family, 1)
                and method.family.contains(other.family, 1)
            ):
                self.candidates[1, method] = replace(twin, method=method)
                self._trials[1, method] = Trial(self.check(method), twin.optimum.steps)
                return True
        return False

    def finish(self, cell: Cell) -> Iterator[None]:
        """Give a model the search that it would get alone. Its own run is kept if that converges to a better fit."""
        k, trial = cell[0], self._trials[cell]
        effort, found = Effort.of(trial.check, k), None
        if cell not in self.searched:
            found = yield from FullSearch(trial.check, k, self.seed).run()
            yield from self._score_held_out(cell)
            self.searched.add(cell)
        if found:
            yield from trial.advance(FAIR / 100, trial.run.passes + effort.passes, found.score)
        if not found or trial.score > found.score:
            yield from trial.converge(effort.passes)
        self._score(cell, found if found and found.score > trial.score - SAME_OPTIMUM else trial, final=True)

    def finish_contenders(self) -> Iterator[None]:
        """Finish the best model and all that could be the best."""
        challenged = set()
        while True:
            best = self.best
            if not self.candidates[best].final:
                yield from self.finish(best)
            elif best not in challenged and self.criterion != "held-out":
                challenged.add(best)
                yield from self._challenge(best)
            else:
                limit, leaders = self.adjusted(best) + CONTENDING, self.leaders()
                near = (cell for at, cell in enumerate(leaders) if at < MOST_LEADERS or self.adjusted(cell) < limit)
                if (cell := next((cell for cell in near if not self.candidates[cell].final), None)) is None:
                    return
                yield from self.finish(cell)

    def keep_rising(self) -> Iterator[None]:
        """Refit each sound model that fits worse than one with fewer components, which is a failure of the search."""
        leaders: dict[Method, Trial] = {}
        costly = self.large_sample is not self.points or self.points.values.size * self.points.columns > COSTLY_PRODUCTS
        for cell in sorted(self.candidates, key=lambda cell: cell[0]):
            (k, method), candidate = cell, self.candidates[cell]
            smaller = leaders.setdefault(method, self._trials[cell])
            if candidate.flaw is None and self._trials[cell].score < smaller.score - ROUNDING:
                if candidate.final or smaller.run.step.floored or not costly:
                    runs = MultiStart(self.check(method), k, self.seed)
                    thorough = candidate.final and self.points.rows <= LEAST_ROWS
                    runs.trials = [self._trials[cell]]
                    yield from runs.match_smaller(smaller, *((2, SHORT_PASSES) if thorough else (0, CATCH_UP_PASSES)))
                    better = runs.best
                else:
                    better = with_copies(smaller, k)
                self.enter(cell, better)
                if better.run.step.objective < smaller.score - ROUNDING:
                    flaw = self.candidates[cell].flaw or _("It fits worse than fewer components do.")
                    self.candidates[cell] = replace(self.candidates[cell], flaw=flaw)
            leaders[method] = max(smaller, self._trials[cell], key=lambda trial: trial.score)

    def _challenge(self, best: Cell) -> Iterator[None]:
        """Run the models of up to one more component for as long as they might still come near the best.

        A brief fit stops at a tolerance per row, so on millions of rows it can end thousands short of its optimum.
        Other families with the same K also start from the best fit.
        """
        limit, tolerance = self.adjusted(best) + CONTENDING, min(FAIR, 0.1 / self.points.total)
        for cell, trial in list(self._trials.items()):
            if cell[0] <= best[0] + 1 and not self.candidates[cell].final:
                needed = trial.score + (self.adjusted(cell) - limit) / 2
                if self.points.columns > WIDE_COLUMNS and needed - trial.score > UNSETTLED * self.points.cells:
                    continue
                borrows = cell[0] == best[0] and self._may_match(cell[1], self._trials[best].mixture)
                borrowed = [Trial(trial.check, self._trials[best].mixture)] if borrows else []
                for each in (*borrowed, trial) if self._may_reach(cell, needed) else borrowed:
                    yield from each.advance(tolerance, each.run.passes + FAIR_PASSES, needed)
                    each.save_memory()
                    self.enter(cell, each)
                    needed = max(needed, each.score)

    def _may_match(self, method: Method, mixture: Mixture) -> bool:
        """False if a few iterations from `mixture` on the large sample show that this method fits far worse."""
        if (sample := self.large_sample) is self.points:
            return True
        first, *_others, last = islice(steps(sample, mixture, method, tolerance=0), CATCH_UP_PASSES)
        return last.objective > first.objective - 4 * UNSETTLED * sample.total

    def _may_reach(self, cell: Cell, needed: float) -> bool:
        """False if a fit to the large sample is too far short of this score for more rows to make up the difference."""
        if self.large_sample is self.points:
            return True
        loss = SAMPLE_LOSS * cell[1].n_parameters(cell[0], self.points.columns) / self.large_sample.rows
        return self._trials[cell].score + (loss + UNSETTLED) * self.points.total > needed

    def _score_held_out(self, cell: Cell) -> Iterator[None]:
        (k, method), score = cell, 0.0
        for kept, held, scale in self.folds:
            if kept.distinct_rows(max(k, 2)) < max(k, 2):
                score = math.inf
                break
            found = yield from FullSearch(DegeneracyCheck(kept, method), k, self.seed).run()
            score += scale * deviance(held, found.mixture)
        self.held_out[cell] = score

    def _score(self, cell: Cell, trial: Trial, *, final: bool) -> None:
        (k, method), points, optimum, surcharge = cell, self.points, optimum_of(trial), 0.0
        step = optimum.step
        bic, aic = information(step.log_likelihood, method.n_parameters(k, points.columns), points.total)
        scores = {"bic": bic, "aic": aic, "icl": bic}
        if k > 1 or method.noise:  # an unfinished model's is only an estimate anyway
            scores["icl"] += overlap(points if final or self.criterion == "icl" else self.large_sample, step.mixture)
        if self.criterion == "held-out":
            scores["held-out"] = self.held_out.get(cell, math.inf)
        else:
            # An outlier is scored as if it had the others' covariance, so it is not charged for one of its own.
            diagnosis, own = trial.diagnosis, method.family.own_parameters(points.columns)
            outliers = int((diagnosis.clear & diagnosis.small & (diagnosis.counts < GROUP_ROWS)).sum())
            refund = information(0.0, outliers * own, points.total)[self.criterion == "aic"]
            rows = step.mixture.weights * max(points.total, points.rows)
            tiny = is_plain(method) * int(((rows >= GROUP_ROWS) & (rows < TINY_ROWS)).sum())
            surcharge = max(2 * (step.objective - trial.score) - refund, 0.0) + 2 * TINY_PENALTY * tiny
        final = final or (k == 1 and step.converged and not method.noise)  # one Gaussian has only one optimum
        self._trials[cell], self._scored_at[cell] = trial, trial.run.step
        self.candidates[cell] = Candidate(k, method, optimum, scores, optimum.flaw, final, surcharge)


def with_copies(trial: Trial, k: int) -> Trial:
    """A run brought to K components by copying its heaviest. The likelihood is the same, so this takes no pass."""
    mixture = trial.mixture
    while mixture.k < k:
        mixture = doubled(mixture, int(mixture.weights.argmax()))
    return Trial(trial.check, [replace(trial.run.step, iteration=0, mixture=mixture)])


def is_plain(method: Method) -> bool:
    """Whether the method maximises the likelihood itself."""
    return not (method.hard or method.prior or method.variational)
