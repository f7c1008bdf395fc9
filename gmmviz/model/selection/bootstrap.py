"""How sure a fit is: intervals from refitting resampled rows, and a likelihood-ratio test of K against K + 1."""

from collections.abc import Generator, Iterator
from dataclasses import dataclass, replace

import numpy as np

from gmmviz.arrays import Floats
from gmmviz.errors import InputError
from gmmviz.language import _
from gmmviz.model.diagnostics.degeneracy import DegeneracyCheck
from gmmviz.model.method import Method
from gmmviz.model.mixture import Mixture, seeded
from gmmviz.model.observations.bounded import Bounded
from gmmviz.model.observations.points import Points
from gmmviz.model.overlap import log_overlaps
from gmmviz.model.search.best_fit import FullSearch, paced
from gmmviz.model.search.runs import Run, least_gain

MOST_REPLICATES = 100_000
MOST_ITERATIONS = 2000
MOST_COUNTED_ROWS = 1e15
MOST_SIMULATED_ROWS = 5_000_000


@dataclass(frozen=True, eq=False)
class Intervals:
    """The low and high end for each parameter, along the last axis."""

    level: float
    replicates: int
    weights: Floats  # (K, 2)
    means: Floats  # (K, D, 2)
    standard_deviations: Floats  # (K, D, 2)


@dataclass(frozen=True, eq=False)
class Bootstrap:
    """The replicates so far."""

    done: float
    replicates: tuple[Mixture, ...]  # each with its components in the order of the fit's
    estimate: Mixture | None = None  # the fit

    def intervals(self, level: float = 0.95) -> Intervals:
        """Percentile intervals, with a bias correction for the standard deviations, which EM underestimates."""
        if not 0 < level < 1:
            message = _("The confidence level must be between 0 and 1, such as 0.95, not {level}.")
            raise InputError(message.format(level=level))
        if not self.replicates:
            raise InputError(_("There are no bootstrap replicates yet."))

        tails = np.array([1 - level, 1 + level]) / 2
        weights, means, spreads = (
            np.array([getattr(replicate, name) for replicate in self.replicates])
            for name in ("weights", "means", "standard_deviations")
        )
        corrected = tails if self.estimate is None else _corrected(tails, spreads, self.estimate.standard_deviations)
        ends = _quantiles(weights, tails), _quantiles(means, tails), _quantiles(spreads, corrected)
        return Intervals(level, len(self.replicates), *ends)


@dataclass(frozen=True)
class RatioTest:
    """The test of K against K + 1 components so far."""

    done: float
    k: int
    statistic: float  # twice the gain in log-likelihood from the best fit with K to that with K + 1; NaN at first
    simulated: tuple[float, ...]  # the same for tables drawn from the fit with K
    p_value: float


def bootstrap(
    points: Points, mixture: Mixture, method: Method, replicates: int = 200, seed: int = 0
) -> Iterator[Bootstrap]:
    """Refit rows drawn with replacement.

    A row with a count is drawn as that many rows. A row with a sampling weight is drawn as one, and keeps its weight.

    Parameters
    ----------
    points : Points
        The (N, D) rows.
    mixture : Mixture
        Their fit, from which each replicate starts.
    method : Method
    replicates, seed : int

    Yields
    ------
    Bootstrap
        Snapshots, of which the last is the result.
    """
    check_bootstrap(points, mixture.k, replicates)
    size, random = _observed_rows(points), seeded(seed)
    fits: list[Mixture] = []

    def work() -> Iterator[None]:
        for _replicate in range(replicates):
            if points.weights is None or points.sampling:
                weights = np.bincount(random.integers(size, size=size), minlength=size) * points.row_weights
            else:
                weights = random.multinomial(size, points.weights / points.total).astype(float)
            resampled = points.reweighted(weights * (points.total / weights.sum()) if points.sampling else weights)
            run = Run(resampled, mixture, method, plain_steps=0)
            yield from run.converge(least_gain(points), MOST_ITERATIONS)
            fit = run.step.mixture
            # Locks refer to components by number, so with locks the order must stay.
            fits.append(fit if method.locks else matched(fit, mixture, points))

    for _pause in paced(work()):
        yield Bootstrap(len(fits) / replicates, tuple(fits), mixture)
    yield Bootstrap(1.0, tuple(fits), mixture)


def matched(mixture: Mixture, reference: Mixture, points: Points | None = None) -> Mixture:
    """`mixture` with its components in the order that overlaps most with those of `reference`."""
    distances = np.square((mixture.means - reference.means[:, None]) @ reference.factors.whitening.mT).sum(axis=2)
    if distances.trace() < 1 and np.count_nonzero(distances < 9) == mixture.k:  # each is near its own and no other
        return mixture
    pair = (reference, mixture) if points is None else map(points.as_observed, (reference, mixture))
    overlaps = np.exp(log_overlaps(*pair)) * np.sqrt(np.outer(reference.weights, mixture.weights))
    order = overlaps.argmax(axis=1)
    if len(set(order.tolist())) < len(order):
        from scipy.optimize import linear_sum_assignment  # slow to import, and seldom needed

        order = linear_sum_assignment(overlaps, maximize=True)[1]
    return mixture.reordered(order)


def ratio_test(points: Points, k: int, method: Method, replicates: int = 99, seed: int = 0) -> Iterator[RatioTest]:
    """Test whether K + 1 components fit better than they would by chance if K were true (McLachlan, 1987).

    The real table, and each one simulated from its fit, gets the search of `best_fit` for K and for K + 1.

    Parameters
    ----------
    points : Points
        The (N, D) rows.
    k : int
    method : Method
    replicates, seed : int

    Yields
    ------
    RatioTest
        Snapshots, of which the last is the result.
    """
    check_ratio_test(points, k, method, replicates)
    state = RatioTest(0.0, k, np.nan, (), 1.0)

    def work() -> Iterator[None]:
        nonlocal state
        statistic, null = yield from _likelihood_ratio(points, k, method, seed)
        state = replace(state, statistic=statistic)
        for replicate in range(replicates):
            table, ratio = _simulated(points, null, seeded(seed, replicate)), 0.0
            # A coarse table may by chance have too few distinct rows for K + 1, and then gains nothing.
            if table.distinct_rows(k + 1) > k:
                ratio = (yield from _likelihood_ratio(table, k, method, seed))[0]
            simulated = (*state.simulated, ratio)
            p_value = (1 + sum(value >= statistic for value in simulated)) / (1 + len(simulated))
            state = RatioTest((replicate + 2) / (replicates + 1), k, statistic, simulated, p_value)

    for _pause in paced(work()):
        yield state
    yield state


def _likelihood_ratio(
    points: Points, k: int, method: Method, seed: int
) -> Generator[None, None, tuple[float, Mixture]]:
    """Returns the statistic, and the fit with K components."""
    check = DegeneracyCheck(points, method)
    fewer = yield from FullSearch(check, k, seed).run()
    more = yield from FullSearch(check, k + 1, seed).run()
    return max(2 * (more.run.step.log_likelihood - fewer.run.step.log_likelihood), 0.0), fewer.mixture


def _simulated(points: Points, mixture: Mixture, random: np.random.Generator) -> Points:
    """A table like `points`, drawn from `mixture`. It has the same sampling weights, if there are any."""
    if not points.sampling:
        return points.simulated(mixture, _observed_rows(points), random)
    drawn = Points(points.observations, None, points.spread).simulated(mixture, points.rows, random)
    return Points(drawn.observations, points.weights, points.spread, sampling=True)


def _corrected(tails: Floats, draws: Floats, estimate: Floats) -> Floats:
    """The levels (..., 2) at which the bias-corrected percentile interval ends (Efron, 1981)."""
    from scipy.special import ndtr, ndtri

    below = 0.5 + np.sign(estimate - draws).sum(axis=0) / (2 * len(draws) + 2)
    return ndtr(2 * ndtri(below)[..., None] + ndtri(tails))


def _quantiles(draws: Floats, levels: Floats) -> Floats:
    """The (B + 1)p-th of B draws (B, ...) for each level p in (..., 2), which leaves p of new draws below it."""
    ordered = np.sort(np.moveaxis(draws, 0, -1))
    places = np.broadcast_to((len(draws) + 1) * levels - 1, (*draws.shape[1:], 2)).clip(0, len(draws) - 1)
    below, above = (np.take_along_axis(ordered, side(places).astype(int), -1) for side in (np.floor, np.ceil))
    return below + (above - below) * (places % 1)


def check_bootstrap(points: Points, k: int, replicates: int) -> None:
    """Raise InputError unless a fit of K components to these rows can be bootstrapped."""
    if not isinstance(replicates, int | np.integer) or not 1 <= replicates <= MOST_REPLICATES:
        message = _("The number of replicates must be from 1 to {limit:,}, not {replicates}.")
        raise InputError(message.format(limit=MOST_REPLICATES, replicates=replicates))
    if points.weights is not None and not points.sampling and not k + 1 <= points.total <= MOST_COUNTED_ROWS:
        message = _(
            "The bootstrap needs {least} to {most:,.0f} rows, but the counts sum to {total:,.6g}. "
            "Scale them to sum to the number of observations."
        )
        raise InputError(message.format(least=k + 1, most=MOST_COUNTED_ROWS, total=points.total))


def check_ratio_test(points: Points, k: int, method: Method, replicates: int) -> None:
    """Raise InputError unless K can be tested against K + 1 on these rows."""
    check_bootstrap(points, k + 1, replicates)
    if method.variational:
        raise InputError(_("The likelihood-ratio test cannot be combined with variational Bayes. Turn that off."))
    if method.locks:
        raise InputError(_("The likelihood-ratio test cannot be combined with locks. Release them for the test."))
    is_histogram = (
        points.weights is not None and isinstance(bins := points.observations, Bounded) and bins.histogram_edges
    )
    if (rows := _observed_rows(points)) > MOST_SIMULATED_ROWS and not is_histogram:
        message = _("The likelihood-ratio test simulates tables of at most {limit:,} rows, and this has {rows:,}.")
        raise InputError(message.format(limit=MOST_SIMULATED_ROWS, rows=rows))
    points.require_room_for(k + 1)


def _observed_rows(points: Points) -> int:
    return points.rows if points.sampling else round(points.total)
