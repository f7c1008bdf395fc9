"""Fits for a range of K and of families, each starting from its neighbours."""

import math
from collections.abc import Iterator
from itertools import islice

from gmmviz.model.criteria import information
from gmmviz.model.flaws import Judge
from gmmviz.model.hunt import Hunt
from gmmviz.model.method import Method
from gmmviz.model.mixture import Mixture
from gmmviz.model.points import Points
from gmmviz.model.swaps import Moves

Cell = tuple[int, Method]

# These are quick and unlike one another. At each K they start afresh, and other families start from them.
PILOTS = ("diag", "tied", "full")


class Grid:
    """Its generators yield after each pass over the rows. With `thrift`, runs that cannot win by BIC stop early."""

    def __init__(self, points: Points, ks: list[int], methods: list[Method], seed: int, *, thrift: bool) -> None:
        self.points, self.ks, self.methods, self.thrift = points, ks, methods, thrift
        judges = {method: Judge(points, method) for method in methods}
        self.hunts = {(k, method): Hunt(judges[method], k, seed) for k in ks for method in methods}
        self._pilots = [method for method in methods if method.covariance in PILOTS] or methods[:3]
        self._lowest_bic = math.inf

    def survey(self) -> Iterator[Cell | None]:
        """A brief fit in every cell. A cell is yielded once it has its fit."""
        others = sorted((method for method in self.methods if method not in self._pilots), key=self._richness)
        for k in self.ks:
            fresh = self._fresh_starts(k)
            for method in (*sorted(self._pilots, key=self._richness), *others):
                hunt = self.hunts[k, method]
                yield from hunt.sprint(fresh if method in self._pilots else self._nearest(hunt), self._to_win(hunt))
                if not hunt.best.health.flaw:
                    self._lowest_bic = min(self._lowest_bic, _bic(hunt))
                yield k, method

    def revisit(self, cell: Cell) -> Iterator[None]:
        """Give one cell a few more starts: its own, and what other families and its own at K + 1 have found."""
        hunt, (k, method) = self.hunts[cell], cell
        if hunt.effort.patience:
            starts = [other.best.mixture for other in self._leaders(k)[:1] if other is not hunt]
            if k + 1 in self.ks:
                starts += islice(self._moves(self.hunts[k + 1, method]).shrunk(), 1)
            yield from hunt.attempt([*starts, *islice(hunt.starts, 1)], race=True)

    def deepen(self, cell: Cell) -> Iterator[None]:
        """Search one cell thoroughly, beginning with what its neighbours have found."""
        hunt, (k, method) = self.hunts[cell], cell
        if hunt.effort.patience:
            starts = [other.best.mixture for other in self._leaders(k) if other is not hunt][:2]
            if k - 1 in self.ks:
                starts += islice(self._moves(self.hunts[k - 1, method]).grown(), 1)
            yield from hunt.attempt(starts, race=True)
            yield from hunt.restart(hunt.effort.restarts // 2, race=True)
            yield from hunt.swap(min(hunt.effort.patience, 6))
        yield from hunt.polish(1)

    def spread(self, cell: Cell) -> Iterator[None]:
        """Offer one cell's fit as a start to the other families at its K, and to its own at the next K each way."""
        hunt, (k, method) = self.hunts[cell], cell
        if not hunt.effort.patience:
            return
        moves = self._moves(hunt)
        for other, starts in ((k + 1, moves.grown()), (k - 1, moves.shrunk())):
            if other in self.ks and other > 1:
                yield from self.hunts[other, method].attempt(islice(starts, 1), race=True)
        for rival in self._leaders(k):
            if rival is not hunt:
                yield from rival.sprint([hunt.best.mixture], max(rival.best.merit, self._to_win(rival)))

    def _fresh_starts(self, k: int) -> list[Mixture]:
        """The best fit at K - 1 with a component split, and the first restarts of the richest pilot."""
        hunt = self.hunts[k, max(self._pilots, key=self._richness)]
        starts = list(islice(hunt.starts, min(hunt.effort.restarts, 1 + (self.points.columns > 1))))
        if k - 1 in self.ks and hunt.effort.patience:
            starts += islice(self._moves(self._leaders(k - 1)[0]).grown(), 1 + (len(self.methods) == 1))
        return starts

    def _to_win(self, hunt: Hunt) -> float:
        """The log-likelihood at which a cell would have the lowest BIC so far."""
        return (_penalty(hunt) - self._lowest_bic) / 2 if self.thrift else -math.inf

    def _nearest(self, hunt: Hunt) -> list[Mixture]:
        """The best fit at a cell's K, and the best of those whose family differs from its own in one respect."""
        leaders, code = self._leaders(hunt.k), hunt.method.family.code
        kin = [other for other in leaders if sum(map(str.__ne__, code, other.method.family.code)) == 1]
        return [other.best.mixture for other in dict.fromkeys([leaders[0], *kin[:1]])]

    def _leaders(self, k: int) -> list[Hunt]:
        """The cells at one K that have a fit: the sound ones first, and then by BIC."""
        fitted = [hunt for method in self.methods if (hunt := self.hunts[k, method]).trials]
        return sorted(fitted, key=lambda hunt: (hunt.best.health.flaw is not None, _bic(hunt)))

    def _richness(self, method: Method) -> int:
        return method.n_parameters(3, self.points.columns)

    def _moves(self, hunt: Hunt) -> Moves:
        return Moves(self.points, hunt.best.mixture, hunt.method)


def _bic(hunt: Hunt) -> float:
    return _penalty(hunt) - 2 * hunt.best.merit


def _penalty(hunt: Hunt) -> float:
    return information(0.0, hunt.method.n_parameters(hunt.k, hunt.points.columns), hunt.points.total)[0]
