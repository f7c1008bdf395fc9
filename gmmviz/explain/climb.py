"""The objective and EM's successive bounds along one curve through the parameters (Bishop, 2006, figure 9.14).

The curve is a spline through the iterations. Each bound therefore touches the objective at one iteration and has its
top at the next, exactly as it does in the whole space of parameters.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise

import numpy as np
from scipy.interpolate import CubicSpline, PchipInterpolator

from gmmviz.arrays import Floats
from gmmviz.explain.bound import Jensen
from gmmviz.explain.responsibilities import EStep
from gmmviz.model.em import Step
from gmmviz.model.expect import expect
from gmmviz.model.gaussians import Factors, log_of
from gmmviz.model.method import Method
from gmmviz.model.mixture import Mixture

# How far the curve goes on before the first iteration and after the last, where those two are at 0 and 1.
BEFORE, AFTER = 0.14, 0.36
# The spline passes through an iteration only if it is at least this far from the previous one that it passes through.
LEAST_SPACING = 0.01
MOST_EXACT_STEPS = 8  # with no more than this, it passes through them all
DEEPEST_DIP = 0.02  # of the objective between steps, as a share of its whole rise
# One picture spans at most this many lengths of its first step, and shows steps that make up this much of its rise.
MOST_STEP_LENGTHS, LEAST_RISE = 6, 0.07
MOST_SHRINKAGE = 30.0  # in the log of a variance; a share nearer to 1 than this allows would be rounded to 1
NEGLIGIBLE_RISE = 0.05  # in log-likelihood


def step_length(old: Mixture, new: Mixture) -> float:
    """The square root of the KL divergence of `old` from `new`, over points and their components together.

    Its square is the M-step's gain in the bound, per row, so on this scale all the bounds are about equally wide.
    """
    whitening = old.factors.whitening
    spreads = np.square(whitening @ new.factors.roots.mT).sum(axis=(1, 2)) - new.columns
    shifts = np.square(whitening @ (new.means - old.means)[:, :, None]).sum(axis=(1, 2))
    gaussians = (spreads + shifts) / 2 + new.factors.log_det_whitening - old.factors.log_det_whitening
    divergence = new.weights @ gaussians + new.priors @ (log_of(new.priors) - log_of(old.priors))
    return float(np.sqrt(max(divergence, 1e-14)))


def _flattened(mixture: Mixture) -> Floats:
    """The parameters as a vector in which any values are valid: weights and the factors' diagonals are logged."""
    roots = mixture.factors.roots
    diagonals = roots.diagonal(0, 1, 2)
    parts = log_of(mixture.priors), mixture.means, np.log(diagonals), roots / diagonals[:, None, :]
    return np.concatenate([part.ravel() for part in parts])


def _unflattened(vector: Floats, like: Mixture) -> Mixture:
    k, columns = like.means.shape
    logs, means, diagonals, roots = np.split(vector, np.cumsum([len(like.priors), k * columns, k * columns]))
    priors = np.exp(logs - np.logaddexp.reduce(logs))
    upper = roots.reshape(k, columns, columns) * np.exp(diagonals.clip(-170, 170)).reshape(k, 1, columns)
    return like.with_priors(priors, means.reshape(k, columns), Factors.from_upper(upper.mT @ upper, upper))


def _pooled(old: Mixture, new: Mixture, share: float) -> Mixture:
    """Each component fitted to its points in `old` and `new` together, with `share` of the weight on the new."""
    priors = np.maximum((1 - share) * old.priors + share * new.priors, 1e-300)
    newer = (share * new.weights / priors[: new.k]).clip(0, 1)[:, None, None]
    shift = (new.means - old.means)[:, None, :]
    parts = np.sqrt(1 - newer) * old.factors.roots, np.sqrt(newer) * new.factors.roots
    factors = Factors.from_roots(np.concatenate((*parts, np.sqrt(newer * (1 - newer)) * shift), axis=1))
    return new.with_priors(priors, old.means + (newer * shift)[:, 0], factors)


def places_of(steps: Sequence[Step]) -> Floats:
    """The distance (len(steps),) that EM has gone at each step."""
    return np.cumsum([0, *(step_length(old.mixture, new.mixture) for old, new in pairwise(steps))])


class Climb:
    """Two or more successive `steps` of a run, laid along a line from 0 to 1.

    Attributes
    ----------
    places : ndarray, shape (len(steps),)
        Where each step is.
    x, objective : ndarray, shape (M,)
        The objective along the curve. `work` fills it in.
    """

    def __init__(self, e_step: EStep, steps: Sequence[Step], samples: int) -> None:
        assert e_step.points is not None
        self.steps, self._e_step, self._points = steps, e_step, e_step.points
        lengths = places_of(steps)
        self.places = lengths / lengths[-1]
        knots, spacing = [0], LEAST_SPACING if len(steps) > MOST_EXACT_STEPS else 1e-4
        for at, place in enumerate(self.places):
            if min(place - self.places[knots[-1]], 1 - place) >= spacing:
                knots.append(at)
        knots.append(len(steps) - 1)
        self._spline = CubicSpline(
            self.places[knots], [_flattened(steps[at].mixture) for at in knots], bc_type="natural"
        )
        self.x = np.union1d(np.linspace(-BEFORE, 1 + AFTER, samples), self.places[knots])
        self.objective = np.empty(0)
        self._weighted: list[Mixture] = []  # at each of `x`, the mixture as the E-step weights it
        self._offsets = np.empty(0)  # what a prior adds to the objective and to every bound
        self._bounds: dict[int, tuple[Floats, float]] = {}

    def _on_spline(self, place: float) -> Mixture:
        """Beyond the first and last steps the curve goes straight on."""
        within = min(max(place, 0.0), 1.0)
        return _unflattened(self._spline(within) + (place - within) * self._spline(within, 1), self.steps[0].mixture)

    def _on_segments(self, place: float) -> Mixture:
        at = min(int(np.searchsorted(self.places, place, side="right")), len(self.steps) - 1)
        share = (place - self.places[at - 1]) / (self.places[at] - self.places[at - 1])
        old, new = self.steps[at - 1].mixture, self.steps[at].mixture
        # A collapsing variance must shrink by even ratios, or the whole rise would come at the very end of the step.
        shrinkage = 2 * float((new.factors.log_det_whitening - old.factors.log_det_whitening).max())
        if shrinkage > 1:
            shrinkage = min(shrinkage, MOST_SHRINKAGE)
            share = float(np.expm1(-shrinkage * share) / np.expm1(-shrinkage))
        return _pooled(old, new, share)

    def work(self) -> Iterator[None]:
        """Compute `objective`, pausing after each pass over the rows."""
        yield from self._follow(self._on_spline)
        within = (self.x >= 0) & (self.x <= 1)
        heights = self.objective[within]
        # Where a component collapses or vanishes, a spline strays into poor fits that EM never came near.
        if not (np.maximum.accumulate(heights) - heights).max() <= DEEPEST_DIP * abs(heights[-1] - heights[0]):
            self.x = self.x[within]
            yield from self._follow(self._on_segments)
            self._ease()

    def _ease(self) -> None:
        """Slide the samples along the axis, in their order, so that the objective has no corner at a step."""
        heights = np.array([step.objective for step in self.steps])
        rising = np.append(True, np.diff(np.maximum.accumulate(heights)) > 0)
        if rising.sum() > 2 and rising[:-1].all():
            fine = np.union1d(np.linspace(0, self.places[rising][-1], 1000), self.places[rising])
            smooth = PchipInterpolator(self.places[rising], heights[rising])(fine)
            eased = np.interp(np.maximum.accumulate(self.objective), smooth, fine)
            self.x = 0.99 * eased + 0.01 * self.x  # which keeps them apart

    def _follow(self, curve: Callable[[float], Mixture]) -> Iterator[None]:
        self.objective, self._offsets, self._weighted = np.empty(len(self.x)), np.empty(len(self.x)), []
        for at, place in enumerate(self.x.tolist()):
            self.objective[at], weighted, self._offsets[at] = self._evaluate(curve(place))
            self._weighted.append(weighted)
            yield

    def _evaluate(self, mixture: Mixture) -> tuple[float, Mixture, float]:
        method, weighted = self._e_step.method, self._e_step.weighted(mixture)
        plain = expect(self._points, weighted, Method("diag", hard=method.hard)).objective  # the cheapest pass
        objective = expect(self._points, mixture, method).objective if method.prior or method.variational else plain
        return objective, weighted, objective - plain

    def bound(self, at: int) -> tuple[Floats, float]:
        """The bound that step `at`'s E-step sets up: its heights (M,) along `x`, and its height at the next step."""
        if at not in self._bounds:
            jensen = Jensen.of(self._points, self.steps[at].mixture, self._e_step.method)
            _objective, weighted, offset = self._evaluate(self.steps[min(at + 1, len(self.steps) - 1)].mixture)
            heights = np.array([*map(jensen.height, self._weighted)]) + self._offsets
            self._bounds[at] = heights, jensen.height(weighted) + offset
        return self._bounds[at]


def stretches(steps: Sequence[Step]) -> list[range]:
    """A run as overlapping ranges of steps, each of which suits one picture.

    EM's steps shrink quickly, so a new range starts where they have become too small for the scale of the last.
    """
    places, heights = places_of(steps), np.array([step.objective for step in steps])
    found: list[range] = []
    for at in range(len(steps) - 1):
        if found and at + 1 in found[-1]:
            visible = abs(heights[at + 1] - heights[at]) > LEAST_RISE * np.ptp(heights[found[-1]])
            at_peak = found[-1].stop == len(steps) and heights[-1] - heights[at] < NEGLIGIBLE_RISE
            if visible or at_peak:
                continue
        reach = places[at] + MOST_STEP_LENGTHS * (places[at + 1] - places[at])
        found.append(range(at, max(int(np.searchsorted(places, reach, side="right")), at + 2)))
    return found
