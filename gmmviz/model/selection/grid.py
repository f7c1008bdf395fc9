"""Brief fits for a range of K and of families, each starting from its neighbours."""

import math
from collections.abc import Iterator
from itertools import islice

from gmmviz.model.diagnostics.degeneracy import DegeneracyCheck
from gmmviz.model.gaussians import WIDE_COLUMNS
from gmmviz.model.method import Method
from gmmviz.model.mixture import Mixture
from gmmviz.model.observations.points import Points
from gmmviz.model.search.multistart import MultiStart
from gmmviz.model.search.split_merge import SplitMerge
from gmmviz.model.selection.ranking import Cell

# These are quick and unlike one another. At each K they start afresh, and other families start from them.
BASE_FAMILIES = ("diag", "tied", "full")
# By this many components past the best K so far, the base families try fewer starts and other families take one step.
PAST = 3
# A brief fit whose covariances hold more numbers than this keeps only its last step, to save memory.
MOST_NUMBERS_A_BRIEF_FIT = 10_000


class Grid:
    """Its generators yield after each pass over the rows. With `prune`, runs that cannot win by BIC stop early."""

    def __init__(self, points: Points, ks: list[int], methods: list[Method], seed: int, *, prune: bool) -> None:
        self.points, self.ks, self.methods, self.prune = points, ks, methods, prune
        checks = {method: DegeneracyCheck(points, method) for method in methods}
        # On a wide table full matrices cost far more than diagonal ones, so they get little work until they lead.
        self.wide = prune and points.columns > WIDE_COLUMNS and any(method.covariance == "diag" for method in methods)
        self.runs = {
            (k, method): MultiStart(check, k, seed)
            for k in ks
            for method, check in checks.items()
            if not self.wide or method.family.diagonal or k == 1 or k * check.needed <= points.rows
        }
        self._bases = [method for method in methods if method.covariance in BASE_FAMILIES] or methods[:3]
        self._lowest_bic = math.inf

    def survey(self) -> Iterator[Cell | None]:
        """A brief fit in every cell. A cell is yielded once it has its fit."""
        methods = sorted(self.methods, key=self._richness)
        best_k = max(self.ks, default=0)  # a fold of a tiny table may have room for none
        for k in self.ks:
            past = self.prune and k >= best_k + PAST
            leader = self._leaders(k - 1)[0] if k - 1 in self.ks else None
            bases = sorted((method for method in self._bases if (k, method) in self.runs), key=self._richness)
            if self.wide and (leader is None or leader.method.family.diagonal):
                bases = bases[:1]
            fresh = self._fresh_starts(self.runs[k, bases[-1]], leader, past)
            for method in (*bases, *(each for each in methods if each not in bases and (k, each) in self.runs)):
                runs = self.runs[k, method]
                if method in bases:
                    yield from runs.short_runs(fresh, self._to_win(runs))
                elif past or (self.wide and not method.family.diagonal):
                    yield from runs.short_runs(self._nearest(runs)[-1:], passes=0)
                else:
                    yield from runs.short_runs(self._nearest(runs), self._to_win(runs))
                if k > 1 and k * self.points.columns**2 > MOST_NUMBERS_A_BRIEF_FIT:
                    del runs.trials[1:]
                    runs.best.save_memory(MOST_NUMBERS_A_BRIEF_FIT)
                if not runs.best.diagnosis.flaw and _bic(runs) < self._lowest_bic:
                    self._lowest_bic, best_k = _bic(runs), k
                yield k, method

    def revisit(self, cell: Cell) -> Iterator[None]:
        """Give one cell a few more starts: its own, and what other families and its own at K + 1 have found."""
        runs, (k, method) = self.runs[cell], cell
        if runs.effort.patience:
            starts = [other.best.mixture for other in self._leaders(k)[:1] if other is not runs]
            if (k + 1, method) in self.runs and not self.wide:
                starts += islice(self._moves(self.runs[k + 1, method]).shrunk(), 1)
            yield from runs.attempt([*starts, *islice(runs.starts, 1)])

    def _fresh_starts(self, runs: MultiStart, leader: MultiStart | None, past: bool) -> list[Mixture]:
        """The first restarts of the richest base family, and the best fit at K - 1 with a component split."""
        starts = list(islice(runs.starts, min(runs.effort.restarts, 1 + (self.points.columns > 1 and not past))))
        if leader is not None and runs.effort.patience:
            starts += islice(self._moves(leader).grown(), 1 + (len(self.methods) == 1))
        # Fits are listed in the order of their means, which most then have already.
        return [start.reordered(start.means[:, 0].argsort()) for start in starts] if self.prune else starts

    def _to_win(self, runs: MultiStart) -> float:
        """The log-likelihood at which a cell would have the lowest BIC so far."""
        return (runs.penalty - self._lowest_bic) / 2 if self.prune else -math.inf

    def _nearest(self, runs: MultiStart) -> list[Mixture]:
        """The best fit at a cell's K, and the best of those whose family differs from its own in one respect."""
        leaders, code = self._leaders(runs.k), runs.method.family.code
        kin = [other for other in leaders if sum(map(str.__ne__, code, other.method.family.code)) == 1]
        return [other.best.mixture for other in dict.fromkeys([leaders[0], *kin[:1]])]

    def _leaders(self, k: int) -> list[MultiStart]:
        """The cells at one K that have a fit: the sound ones first, and then by BIC."""
        fitted = [runs for method in self.methods if (runs := self.runs.get((k, method))) and runs.trials]
        return sorted(fitted, key=lambda runs: (runs.best.diagnosis.flaw is not None, _bic(runs)))

    def _richness(self, method: Method) -> int:
        return method.n_parameters(3, self.points.columns)

    def _moves(self, runs: MultiStart) -> SplitMerge:
        return SplitMerge(self.points, runs.best.mixture, runs.method)


def _bic(runs: MultiStart) -> float:
    return runs.penalty - 2 * runs.best.score
