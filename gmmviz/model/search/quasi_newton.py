"""Longer steps than EM's, by L-BFGS with EM's step as its first guess (Jamshidian and Jennrich, 1997).

Where components overlap, EM closes a tiny share of the distance to the optimum at each step. This learns those slow
directions from the last few steps, and needs only one pass for each of its own.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from gmmviz.model.covariance.constraints import shaped
from gmmviz.model.expect import State, expect
from gmmviz.model.kernels import load_or_interpret
from gmmviz.model.method import Method
from gmmviz.model.mixture import Mixture
from gmmviz.model.observations.points import Points
from gmmviz.model.search.held import with_held

MEMORY = 8
# No weight, and no variance in any direction, may fall below this share of what it was.
LEAST_SHARE = 0.3
# Where the likelihood is not concave, EM's step is stretched by this factor more each time, up to a limit.
GROWTH, LONGEST = 3.0, 1e6
TRIES, SHORTEST = 2, 1e-3


class QuasiNewton:
    """What one run has learnt of the likelihood's curvature."""

    def __init__(self, points: Points, method: Method) -> None:
        self.points, self.method = points, method
        self.promise = np.inf  # what the last step was expected to gain
        self._count, self._stretch, self._changes = -1, 1.0, np.empty((0, 0, 0))

    def trials(self, state: State, plain: Mixture) -> Iterator[State]:
        """Up to TRIES steps from `state`, each shorter than the last, given the result `plain` of its M-step."""
        mixture, kernels = state.mixture, load_or_interpret("extrapolation", self.points.columns)
        whitening, old, new = (
            mixture.factors.packed_whitening,
            mixture.factors.packed_covariances,
            plain.factors.packed_covariances,
        )
        if old.shape != new.shape:
            whitening, old, new = mixture.factors.whitening, mixture.covariances, plain.covariances
        priors = mixture.priors
        pair = np.concatenate([priors, mixture.means, old, plain.priors, plain.means, new], axis=None).reshape(2, -1)
        terms, size, count = len(priors), pair.shape[1], self._count
        if self._changes.shape[2] != size:
            self._changes, count = np.zeros((MEMORY + 1, 3, size)), -1
        now, step = np.empty((3, size)), np.empty(size)
        kernels.gradient(pair, terms, mixture.k, whitening, now)
        self._count, slope = kernels.direction(now, self._changes[0], self._changes[1:], count, step)
        self._stretch = length = min(GROWTH * self._stretch, LONGEST) if count >= 0 and not self._count else 1.0
        self.promise = abs(slope) * self.points.total * length / 2
        for _try in range(TRIES if 0 < slope < np.inf and count >= 0 else 0):
            ahead, spare = np.empty(size), np.empty(old.shape)
            while length > SHORTEST and not kernels.extrapolate(now[0], step, length, LEAST_SHARE, terms, ahead, spare):
                length /= 2
            if length <= SHORTEST:
                break
            means, own = ahead[terms : -old.size].reshape(mixture.means.shape), ahead[-old.size :].reshape(old.shape)
            own = own if len(own) == mixture.k else own.repeat(mixture.k, axis=0)
            noise = mixture.noise and replace(mixture.noise, weight=float(ahead[mixture.k] / ahead[:terms].sum()))
            tried = shaped(self.points, self.method, ahead[: mixture.k], means, own, noise, plain.factors)
            tried = with_held(tried, plain, self.method) if self.method.locks else tried
            yield (result := State(tried, expect(self.points, tried, self.method)))
            # That was too far. The top of the parabola through both ends, with the slope at the start, may not be.
            rise = length * slope * self.points.total
            length *= min(
                max(rise / (rise + abs(state.statistics.objective - result.statistics.objective)) / 2, 0.1), 0.5
            )
        self._count, self._stretch = 0, 1.0
