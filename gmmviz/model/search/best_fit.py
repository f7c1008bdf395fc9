"""The best fit for a given K: a search beyond one local optimum."""

import time
from collections import deque
from collections.abc import Generator, Iterator
from dataclasses import dataclass, replace

import numpy as np

from gmmviz.arrays import Integers
from gmmviz.errors import InputError
from gmmviz.language import _
from gmmviz.model.diagnostics.degeneracy import DegeneracyCheck
from gmmviz.model.em import TOLERANCE, Step
from gmmviz.model.kernels.parallel import one_blas_thread
from gmmviz.model.method import Method
from gmmviz.model.mixture import Mixture
from gmmviz.model.observations.points import Points
from gmmviz.model.search.multistart import MultiStart, Trial
from gmmviz.model.search.splits import has_dense_core
from gmmviz.model.search.subsample import subsample

SECONDS_BETWEEN_SNAPSHOTS = 0.05
MOVES_ON_ALL_ROWS = 2
MOST_ROWS_FOR_CORES = 1_000_000


@dataclass(frozen=True, eq=False)
class Optimum:
    """A local maximum that a search reached."""

    steps: tuple[Step, ...]  # the run that ends there
    times: int  # how many runs did
    flaw: str | None  # why it is degenerate

    @property
    def step(self) -> Step:
        return self.steps[-1]


@dataclass(frozen=True, eq=False)
class Search:
    """A snapshot of a search."""

    done: float
    optima: tuple[Optimum, ...]  # best first; until the search is done, only the best so far


class FullSearch:
    """The stages of a search for one K and one method. A large table is searched on a sample, and finished whole."""

    def __init__(self, check: DegeneracyCheck, k: int, seed: int, held: Mixture | None = None) -> None:
        sample = subsample(check.points, k, seed)
        self.final = MultiStart(check, k, seed, held)
        self.rough = (
            self.final if sample is check.points else MultiStart(DegeneracyCheck(sample, check.method), k, seed, held)
        )

    def run(self) -> Generator[None, None, Trial]:
        """Yield after each pass over the rows, and return the best run."""
        rough, effort = self.rough, self.rough.effort
        yield from rough.restart(effort.restarts)
        yield from rough.split_and_merge(effort.patience)
        yield from rough.polish()
        if self.final is not rough:
            yield from self._on_all_rows()
        return self.final.best

    def _on_all_rows(self) -> Iterator[None]:
        """Continue the best run on the sample, and any that a sample is too small to tell from it."""
        rough, final, points = self.rough, self.final, self.final.points
        doubt = rough.method.n_parameters(rough.k, points.columns) * rough.points.total / rough.points.rows
        for trial in rough.trials[: min(rough.effort.optima, 3)]:
            if trial.score >= rough.best.score - doubt:
                yield from final.attempt([trial.mixture], times=trial.times)
        # A sample holds too few rows of a dense core, repeated value or line to show it.
        many = (
            points.take(slice(None, None, -(-points.rows // MOST_ROWS_FOR_CORES)))
            if points.rows > MOST_ROWS_FOR_CORES
            else points
        )
        owners, diagnosis = final.best.mixture.predict(many.observations), final.best.diagnosis
        for k in range(final.k if final.k > 1 and not points.spread.rounding.any() else 0):
            yield
            if (diagnosis.collapsed[k] and not diagnosis.small[k]) or has_dense_core(many, 1.0 * (owners == k)):
                yield from final.split_and_merge(MOVES_ON_ALL_ROWS)
                break
        yield from final.polish()


def search(
    points: Points, k: int, method: Method, seed: int = 0, held: Mixture | None = None, *, only_best: bool = False
) -> Iterator[Search]:
    """Search for the best fit of K components by multi-start and split-and-merge EM.

    Parameters
    ----------
    points : Points
        The (N, D) rows.
    k : int
    method : Method
    seed : int
        The same seed gives the same result.
    held : Mixture, optional
        The values of the method's locks, if it has any. With K components it is also one of the starts.
    only_best : bool
        Save the work of converging and listing the other optima. The best is the same.

    Yields
    ------
    Search
        Snapshots, of which the last is the result.
    """
    if method.locks and held is None:
        raise InputError(_("A search with locks needs the values that they hold."))
    points.require_room_for(k)
    yield Search(0.0, ())
    check = DegeneracyCheck(points, method)
    stages = FullSearch(check, k, seed, held if method.locks else None)
    rough = stages.rough
    shown: tuple[Trial | None, tuple[Optimum, ...]] = None, ()
    expected = rough.effort.restarts + rough.effort.patience + 1
    listing = not only_best and rough is stages.final
    for _pause in paced(stages.run()):
        if rough.trials and rough.best is not shown[0]:
            on_all_rows = rough.best if rough is stages.final else Trial(check, rough.best.mixture)
            shown = rough.best, (optimum_of(on_all_rows, held),)
        yield Search(0.95 * (1 - np.exp(-1.5 * rough.tried / expected).item()), shown[1])
    for _pause in paced(rough.list_optima() if listing else iter(())):
        yield Search(0.95, shown[1])
    yield Search(1.0, tuple(optimum_of(trial, held) for trial in stages.final.trials[: None if listing else 1]))


def best_fit(points: Points, k: int, method: Method, seed: int = 0) -> Optimum:
    """The best optimum that `search` finds."""
    return deque(search(points, k, method, seed, only_best=True), maxlen=1)[0].optima[0]


def paced(work: Iterator[object]) -> Iterator[None]:
    """Exhaust `work`, yielding every SECONDS_BETWEEN_SNAPSHOTS so that the caller can show progress or stop."""
    while True:
        pause = time.monotonic() + SECONDS_BETWEEN_SNAPSHOTS
        with one_blas_thread:
            if not any(time.monotonic() > pause for _pass in work):
                return
        yield


def optimum_of(trial: Trial, held: Mixture | None = None) -> Optimum:
    """A run as it stands, with its components in the order of their means.

    Those with locks keep their numbers, and the others then follow the order of the means of `held`.
    """
    points, steps = trial.check.points, list(trial.run.steps)
    # The order is part of the model in variational Bayes, whose prior favours the first components.
    if not trial.check.method.variational:
        order = _by_means(points, trial.mixture)
        if locked := [k for k, _part in trial.check.method.locks]:
            ranked, order = order, np.arange(len(order))
            slots = _by_means(points, held) if held is not None and held.k == len(order) else order
            order[slots[~np.isin(slots, locked)]] = ranked[~np.isin(ranked, locked)]
        places = order.argsort().tolist()
        if places != sorted(places):
            steps = [
                replace(at, mixture=at.mixture.reordered(order), floored=tuple(sorted(places[k] for k in at.floored)))
                for at in steps
            ]
    if steps[0].iteration:  # the run has dropped its early steps
        steps = [replace(step, iteration=at) for at, step in enumerate(steps)]
    steps[-1] = replace(steps[-1], converged=trial.run.has_settled(TOLERANCE * points.total))
    return Optimum(tuple(steps), trial.times, trial.check.examine(steps[-1]).flaw if trial.diagnosis.flaw else None)


def _by_means(points: Points, mixture: Mixture) -> Integers:
    """Means that differ only by rounding error, as in a constant column, leave the order to the next column."""
    return np.lexsort(((mixture.means - points.spread.centre) / points.spread.scale).round(6).T[::-1])
