"""Choose K and the covariance family by a criterion."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache
from itertools import takewhile
from typing import NamedTuple

from gmmviz.errors import InputError
from gmmviz.language import _
from gmmviz.model.covariance.families import Family
from gmmviz.model.diagnostics.degeneracy import DegeneracyCheck
from gmmviz.model.em import Step, steps
from gmmviz.model.method import Method
from gmmviz.model.observations.points import MOST_COMPONENTS, Points
from gmmviz.model.search.best_fit import paced
from gmmviz.model.search.multistart import ROUGH, Trial
from gmmviz.model.search.subsample import subsample
from gmmviz.model.selection.criteria import CRITERION_NAMES, deviance
from gmmviz.model.selection.grid import Grid
from gmmviz.model.selection.ranking import UNSETTLED, Candidate, Cell, Ranking, is_plain, with_copies

CRITERIA = tuple(CRITERION_NAMES)
# Kass and Raftery (1995) count a smaller difference in BIC as no evidence to speak of.
NEAR_TIE = 2.0
# Counts that sum to less are proportions. With a sum of 1, BIC would have no penalty at all.
LEAST_TOTAL_COUNT = 10
# In a comparison of this many models or fewer, every one is finished.
MOST_ALL_FINISHED = 20
MOST_REVISITED = 12
MOST_REPORTED = 8
PASSES_ON_MORE_ROWS = 4
# On a long table, the bound on a score may be looser by this share of its distance from the best.
LOOSENESS = 0.1
SURVEY_SHARE = 0.4


@dataclass(frozen=True, eq=False)
class Sweep:
    """A comparison of models, or a snapshot of one in which `done` is below 1."""

    done: float
    criterion: str
    candidates: tuple[Candidate, ...]

    @property
    def best(self) -> Candidate | None:
        """The lowest score among the sound fits, or among all if none is sound. A tie goes to the earlier."""
        eligible = [candidate for candidate in self.candidates if candidate.flaw is None] or self.candidates
        lowest = min((candidate.scores[self.criterion] for candidate in eligible), default=0.0)
        return next((candidate for candidate in eligible if candidate.scores[self.criterion] <= lowest + 1e-6), None)

    @property
    def ranked(self) -> list[Candidate]:
        """The best, then the other sound fits by score, then the flawed ones."""
        best = self.best
        return sorted(
            self.candidates, key=lambda each: (each is not best, each.flaw is not None, each.scores[self.criterion])
        )

    @property
    def unfinished(self) -> tuple[Candidate, ...]:
        return tuple(candidate for candidate in self.candidates if not candidate.final)

    @property
    def at_edge(self) -> bool:
        """Whether the best has the largest of several Ks, so that a larger one might be better still."""
        ks = {candidate.k for candidate in self.candidates}
        return len(ks) > 1 and self.best is not None and self.best.k == max(ks)

    @property
    def near_ties(self) -> tuple[Candidate, ...]:
        """The other sound fits that the criterion hardly tells from the best."""
        if (best := self.best) is None:
            return ()
        limit = best.scores[self.criterion] + NEAR_TIE
        return tuple(
            other
            for other in self.candidates
            if other is not best and other.flaw is None and other.scores[self.criterion] < limit
        )


def sweep(
    points: Points, ks: Iterable[int], covariances: Iterable[str], method: Method, criterion: str = "bic", seed: int = 0
) -> Iterator[Sweep]:
    """Compare every K with every covariance family.

    Each model is fitted briefly. Then all that could win are searched in full, or all of them if they are few.

    Parameters
    ----------
    points : Points
        The (N, D) rows.
    ks : iterable of int
        A K above the number of distinct rows is left out.
    covariances : iterable of str
        The families, each of which replaces that of `method`.
    method : Method
    criterion : str
        One of CRITERIA.
    seed : int

    Yields
    ------
    Sweep
        Snapshots, of which the last is the result.
    """
    if method.locks:
        raise InputError(_("Choose K cannot be combined with locks. Release them, or use Best fit with each K."))
    if criterion not in CRITERIA:
        message = _("There is no criterion {name!r}. Choose from {choices}.")
        raise InputError(message.format(name=criterion, choices=", ".join(CRITERIA)))
    methods = list(dict.fromkeys(replace(method, covariance=name) for name in covariances))
    if not methods:
        raise InputError(_("Choose at least one covariance type."))
    if not points.sampling and points.total < min(points.rows, LEAST_TOTAL_COUNT):
        message = _(
            "The counts sum to {total:.3g}, and models are compared as if that were the number of rows. "
            "Scale them to sum to the number of observations, or give one K and one covariance type."
        )
        raise InputError(message.format(total=points.total))
    possible = _possible(points, ks)
    yield Sweep(0.0, criterion, ())
    comparison = _Comparison(Ranking(points, criterion, seed), possible, methods)
    cells = list(comparison.grid.runs)
    for _pause in paced(comparison.run()):
        yield Sweep(comparison.done, criterion, comparison.ranking.listed(cells))
    yield Sweep(1.0, criterion, comparison.ranking.listed(cells))


def finish_models(
    points: Points, compared: Sweep, seed: int = 0, which: Iterable[Candidate] | None = None
) -> Iterator[Sweep]:
    """Make the scores of some candidates final, or by default of all. The last snapshot is the result."""
    ranking = Ranking(points, compared.criterion, seed, compared.candidates)
    cells = list(ranking.candidates)
    wanted = [(each.k, each.method) for each in (compared.unfinished if which is None else which) if not each.final]
    for at, cell in enumerate(wanted):
        for _pause in paced(ranking.finish(cell)):
            yield replace(compared, done=at / len(wanted), candidates=ranking.listed(cells))
    yield replace(compared, candidates=ranking.listed(cells))


def finish_reported(points: Points, compared: Sweep, covariance: str, seed: int = 0) -> Iterator[Sweep]:
    """Finish the models whose scores a report prints: the MOST_REPORTED best, and every K of one family."""
    yield compared
    while wanted := [
        each
        for at, each in enumerate(compared.ranked)
        if not each.final and (at < MOST_REPORTED or each.method.covariance == covariance)
    ]:
        for latest in finish_models(points, compared, seed, wanted):
            yield latest
        compared = latest


def _possible(points: Points, ks: Iterable[int]) -> list[int]:
    wanted = set()
    for k in ks:
        if not 1 <= k <= MOST_COMPONENTS:
            points.require_room_for(k)
        wanted.add(k)
    if not wanted:
        raise InputError(_("Choose at least one number of components."))
    points.require_room_for(min(wanted))
    room = points.distinct_rows(max(wanted))
    return sorted(k for k in wanted if k <= room)


class _Scored(NamedTuple):
    """A fit to the large sample, with its log-likelihood there and its figures on all the rows."""

    k: int
    family: Family
    on_sample: float
    step: Step


class _Comparison:
    """The work of a sweep. The brief fits of a large table are made on a sample, but every score is for all rows."""

    def __init__(self, ranking: Ranking, ks: list[int], methods: list[Method]) -> None:
        self.ranking, self.plain, self.done = ranking, is_plain(methods[0]), 0.0
        prune = self.plain and ranking.criterion == "bic" and len(methods) > 2
        self.grid = Grid(subsample(ranking.points, ks[-1], ranking.seed), ks, methods, ranking.seed, prune=prune)
        self._sample_check = cache(lambda method: DegeneracyCheck(ranking.large_sample, method))
        self._entered: dict[Cell, object] = {}
        self._scored: list[_Scored] = []
        self._lowest_on_sample = math.inf

    def run(self) -> Iterator[object]:
        ranking, cells = self.ranking, list(self.grid.runs)
        yield from self._survey()
        if len(self.grid.methods) == 1 and self.grid.points is ranking.points and not ranking.folds:
            # A search with no moves is one run, and the brief fit has begun that very run.
            ranking.searched |= {cell for cell in cells if not self.grid.runs[cell].effort.patience}
        if len(cells) > MOST_ALL_FINISHED and ranking.criterion != "held-out":
            for cell in [cell for cell in ranking.leaders() if cell[0] > 1][:MOST_REVISITED]:
                yield from self.grid.revisit(cell)
                yield from self._enter(cell)
        # A model that is refitted to keep the likelihood rising with K may then need finishing again.
        for last in (False, False, True):
            if len(cells) > MOST_ALL_FINISHED:
                for _pass in ranking.finish_contenders():
                    self.done += (0.99 - self.done) / 1000
                    yield None
            else:
                for cell in cells:
                    if not ranking.candidates[cell].final:
                        yield from ranking.finish(cell)
                    self.done = min(self.done + (1 - SURVEY_SHARE) / len(cells), 0.99)
            if self.plain and not last:
                yield from ranking.keep_rising()

    def _survey(self) -> Iterator[object]:
        surveys = [self._fold_survey(*fold) for fold in self.ranking.folds]
        for cell in self.grid.survey():
            yield None
            if cell is not None:
                for survey in surveys:  # each keeps step with this one
                    yield from takewhile(lambda reached: reached is None, survey)
                yield from self._enter(cell)
                self.done += SURVEY_SHARE * cell[0] / (len(self.grid.methods) * sum(self.grid.ks))

    def _fold_survey(self, kept: Points, held: Points, scale: float) -> Iterator[Cell | None]:
        """Fit the grid afresh without some rows, and score it on them. A start from all rows would have seen them."""
        held_out, seed = self.ranking.held_out, self.ranking.seed
        room = kept.distinct_rows(max(self.grid.ks[-1], 2))
        ks = [k for k in self.grid.ks if k <= room and room > 1]
        grid = Grid(subsample(kept, room, seed), ks, self.grid.methods, seed, prune=False)
        for cell in grid.survey():
            if cell is not None:
                held_out[cell] = held_out.get(cell, 0.0) + scale * deviance(held, grid.runs[cell].best.mixture)
            yield cell
        # What is left has more components than this fold has rows.
        held_out.update({cell: math.inf for cell in self.grid.runs if cell[0] not in ks})

    def _enter(self, cell: Cell) -> Iterator[None]:
        """Pass a model's brief fit to the ranking. That of a sample first has a few iterations on more of the rows."""
        trial, ranking, (k, method) = self.grid.runs[cell].best, self.ranking, cell
        if self._entered.get(cell) is trial.run.step:
            return
        self._entered[cell] = trial.run.step
        if k == 1 and ranking.share_single_gaussian(method):
            return
        if self.grid.points is not ranking.points:
            rows = ranking.points if k == 1 else ranking.large_sample
            trial = Trial(
                ranking.check(method) if rows is ranking.points else self._sample_check(method), trial.mixture
            )
            yield from trial.advance(ROUGH, PASSES_ON_MORE_ROWS)
            if rows is not ranking.points:
                trial = self._on_all_rows(cell, trial.run.step)
        ranking.enter(cell, trial)

    def _on_all_rows(self, cell: Cell, step: Step) -> Trial:
        """A fit to the large sample, scored on all the rows.

        To save that pass, a model that is far behind takes the fit of a simpler one that is nearly as likely.
        """
        (k, method), points, check = cell, self.ranking.points, self.ranking.check(cell[1])
        if not self.plain:
            return Trial(check, [next(steps(points, step.mixture, method))])
        bic = self.grid.runs[cell].penalty - 2 * step.objective
        behind, self._lowest_on_sample = bic - self._lowest_on_sample, min(bic, self._lowest_on_sample)
        if self.grid.prune and behind > 4 * UNSETTLED * points.total:
            simpler = (each for each in self._scored if each.k <= k and method.family.contains(each.family, each.k))
            nearest = max(simpler, key=lambda each: each.on_sample, default=None)
            if nearest and 2 * (step.objective - nearest.on_sample) < LOOSENESS * behind:
                return with_copies(Trial(check, [nearest.step]), k)
        scored = Step(0, step.mixture, total := points.log_likelihood(step.mixture), total)
        self._scored += [] if step.floored else [_Scored(k, method.family, step.objective, scored)]
        return Trial(check, [scored])
