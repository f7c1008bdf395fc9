"""Fits for a range of K and of families, each starting from its neighbours."""

from collections.abc import Iterator
from itertools import islice

from gmmviz.model.criteria import information
from gmmviz.model.flaws import Judge
from gmmviz.model.hunt import Hunt
from gmmviz.model.method import Method
from gmmviz.model.points import Points
from gmmviz.model.swaps import Moves

Cell = tuple[int, Method]


class Grid:
    """Its generators yield after each pass over the rows."""

    def __init__(self, points: Points, ks: list[int], methods: list[Method], seed: int) -> None:
        self.points, self.ks, self.methods = points, ks, methods
        judges = {method: Judge(points, method) for method in methods}
        self.hunts = {(k, method): Hunt(judges[method], k, seed) for k in ks for method in methods}

    def survey(self) -> Iterator[Cell | None]:
        """One brief run in every cell, from the best of a few starts. A cell is yielded once it has its run."""
        simplest_first = sorted(self.methods, key=lambda method: method.n_parameters(3, self.points.columns))
        for k in self.ks:
            shared = [next(self.hunts[k, simplest_first[-1]].starts())]
            if k - 1 in self.ks and self.hunts[k, simplest_first[0]].effort.patience:
                shared += islice(self._moves(self._leaders(k - 1)[0]).grown(), 1 if len(self.methods) > 2 else 2)
            for method in simplest_first:
                leaders = self._leaders(k)[:1]
                yield from self.hunts[k, method].sprint([*shared, *(hunt.best.mixture for hunt in leaders)])
                yield k, method

    def deepen(self, cell: Cell) -> Iterator[None]:
        """Search one cell in full, beginning with what its neighbours have found."""
        hunt, (k, method) = self.hunts[cell], cell
        if hunt.effort.patience:
            starts = [other.best.mixture for other in self._leaders(k) if other is not hunt][:3]
            if k - 1 in self.ks:
                starts += islice(self._moves(self.hunts[k - 1, method]).grown(), 2)
            if k + 1 in self.ks:
                starts += islice(self._moves(self.hunts[k + 1, method]).shrunk(), 2)
            yield from hunt.attempt(starts, race=True)
            yield from hunt.explore(race=True)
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
                yield from rival.attempt([hunt.best.mixture], race=True)

    def _leaders(self, k: int) -> list[Hunt]:
        """The cells at one K that have a fit, best by BIC first."""
        return sorted((hunt for method in self.methods if (hunt := self.hunts[k, method]).trials), key=_bic)

    def _moves(self, hunt: Hunt) -> Moves:
        return Moves(self.points, hunt.best.mixture, hunt.method)


def _bic(hunt: Hunt) -> float:
    return information(hunt.best.merit, hunt.method.n_parameters(hunt.k, hunt.points.columns), hunt.points.total)[0]
