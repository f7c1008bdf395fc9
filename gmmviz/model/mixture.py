"""A Gaussian mixture: immutable, validated, in the data's own units."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from gmmviz.arrays import Floats, Integers
from gmmviz.errors import InputError
from gmmviz.language import _
from gmmviz.model.gaussians import Factors, Gaussians, Noise, log_of
from gmmviz.model.kernels.parallel import map_blocks, one_blas_thread
from gmmviz.model.observations import driver
from gmmviz.model.observations.base import Observations
from gmmviz.model.observations.rows import as_observations

MOST_COMPONENTS = 500
# Thirds typed to six places pass; 0.33 three times does not.
WEIGHT_TOLERANCE = 2e-6
MOST_SAMPLED_CELLS = 200_000_000
SAMPLED_CELLS_AT_ONCE = 2**16
POSTERIORS_AT_ONCE = 2**20


class Mixture:
    """The parameters of K Gaussians in D columns.

    Parameters
    ----------
    weights : array_like, shape (K,)
        They sum to 1, less the weight of any noise component.
    means : array_like, shape (K, D)
        With one column, a flat list will do.
    covariances : array_like, shape (K, D, D)
        Symmetric and positive definite. With one column, a flat list of variances will do.
    noise : Noise, optional
        A uniform component for outliers. It comes last among the posteriors.

    Notes
    -----
    The methods that score rows take X of shape (N, D), and judge a row with missing (NaN) cells on its other cells.
    """

    weights: Floats
    means: Floats
    factors: Factors
    noise: Noise | None

    def __init__(
        self, weights: ArrayLike, means: ArrayLike, covariances: ArrayLike, noise: Noise | None = None
    ) -> None:
        arrays = _shaped(
            _numbers(weights, _("The weights must be finite numbers, in one list.")),
            _numbers(means, _("The means must be finite numbers, in lists of equal length.")),
            _numbers(covariances, _("The covariances must be finite numbers, in lists of equal length.")),
        )
        _check_weights(arrays[0], noise)
        if noise is not None and not (
            len(noise.low) == len(noise.high) == arrays[1].shape[1] and np.less(noise.low, noise.high).all()
        ):
            raise InputError(_("The noise component needs a low and a greater high value for each column."))
        self._fill(arrays[0], arrays[1], _factored(arrays[2]), noise)

    @classmethod
    def trusted(cls, weights: Floats, means: Floats, factors: Factors, noise: Noise | None = None) -> "Mixture":
        """A mixture of arrays that are valid by construction, neither checked nor copied."""
        mixture = cls.__new__(cls)
        mixture._fill(weights, means, factors, noise)
        return mixture

    def _fill(self, weights: Floats, means: Floats, factors: Factors, noise: Noise | None) -> None:
        weights.setflags(write=False)
        means.setflags(write=False)
        parts = self.__dict__
        parts["weights"], parts["means"], parts["factors"], parts["noise"] = weights, means, factors, noise

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError("A Mixture is immutable; make a new one.")

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Mixture)
            and np.array_equal(self.weights, other.weights)
            and np.array_equal(self.means, other.means)
            and np.array_equal(self.covariances, other.covariances)
            and self.noise == other.noise
        )

    def __hash__(self) -> int:
        return hash(tuple(self.means.flat))

    def __repr__(self) -> str:
        parts = {"weights": self.weights, "means": self.means, "covariances": self.covariances}
        lines = [
            f"    {name}={np.array2string(array, separator=', ', threshold=200, prefix=f'    {name}=')},"
            for name, array in parts.items()
        ]
        return "\n".join(["Mixture(", *lines, *([f"    noise={self.noise},"] if self.noise else []), ")"])

    @property
    def covariances(self) -> Floats:
        """The covariance matrices, (K, D, D)."""
        return self.factors.covariances

    @property
    def k(self) -> int:
        """The number of Gaussians."""
        return len(self.weights)

    @property
    def columns(self) -> int:
        return self.means.shape[1]

    @property
    def standard_deviations(self) -> Floats:
        """Each component's in each column, (K, D)."""
        return np.sqrt(self.factors.variances)

    @property
    def priors(self) -> Floats:
        """The weights of all terms: the Gaussians, then any noise."""
        return self.weights if self.noise is None else np.append(self.weights, self.noise.weight)

    @property
    def gaussians(self) -> Gaussians:
        return Gaussians(log_of(self.weights), self.means, self.factors, self.noise)

    def evaluate(
        self, X: ArrayLike | Observations, *, densities: bool = True, posteriors: bool = True
    ) -> tuple[Floats, Floats]:
        """`score_samples` and `predict_proba` in one pass. One that is not wanted comes back empty."""
        observations = as_observations(X, self.columns)
        return driver.score(observations, self.gaussians, densities=densities, responsibilities=posteriors)[:2]

    def score_samples(self, X: ArrayLike | Observations) -> Floats:
        """The log-density of each row of X (N, D), with shape (N,)."""
        return self.evaluate(X, posteriors=False)[0]

    def predict_proba(self, X: ArrayLike | Observations) -> Floats:
        """Each component's posterior probability for each row of X (N, D): (N, K), or (N, K + 1) with noise."""
        return self.evaluate(X, densities=False)[1]

    def predict(self, X: ArrayLike | Observations) -> Integers:
        """The most probable component for each row of X (N, D), with shape (N,). They count from 0, and noise is K."""
        return self.in_batches(X, lambda scores: scores.responsibilities.argmax(axis=1))

    def in_batches(
        self, X: ArrayLike | Observations, reduce: Callable[[driver.Scores], Any], *, expected: bool = False
    ) -> Any:
        """One array made by `reduce` from the rows' scores, without holding all N x K responsibilities at once."""
        observations, size = as_observations(X, self.columns), POSTERIORS_AT_ONCE // self.k
        batches = (observations.take(slice(at, at + size)) for at in range(0, max(len(observations.values), 1), size))
        scores = (driver.score(batch, self.gaussians, responsibilities=True, expected=expected) for batch in batches)
        return np.concatenate(list(map(reduce, scores)))

    def sample(self, n: int, seed: int = 0) -> tuple[Floats, Integers]:
        """Draw `n` independent points. One `seed` always gives the same ones.

        Returns
        -------
        points : ndarray, shape (n, D)
        components : ndarray of int, shape (n,)
            The component that each came from, counting from 0. Noise is K.
        """
        if not isinstance(n, int | np.integer) or not 0 <= n <= MOST_SAMPLED_CELLS // self.columns:
            message = _("The number of points must be a whole number from 0 to {limit:,}.")
            raise InputError(message.format(limit=MOST_SAMPLED_CELLS // self.columns))
        priors, roots = self.priors / self.priors.sum(), self.factors.roots
        points, components = np.empty((n, self.columns)), np.empty(n, dtype=np.intp)
        block_rows = max(SAMPLED_CELLS_AT_ONCE // self.columns, 2048)

        def fill(start: int) -> None:
            """Each block has its own stream, so the points do not depend on the number of threads."""
            random, rows = seeded(seed, start), slice(start, start + block_rows)
            drawn = random.standard_normal(points[rows].shape)
            counts = random.multinomial(len(drawn), priors)
            groups = np.split(drawn, counts.cumsum()[:-1])
            for group, mean, root in zip(groups, self.means, roots, strict=False):
                np.add(root.T @ group.T, mean[:, None], out=group.T)
            if self.noise is not None:
                groups[-1][:] = random.uniform(self.noise.low, self.noise.high, groups[-1].shape)
            order = random.permutation(len(drawn))
            drawn.take(order, axis=0, out=points[rows], mode="clip")
            np.repeat(np.arange(len(priors)), counts).take(order, out=components[rows], mode="clip")

        with one_blas_thread:
            map_blocks(fill, range(0, max(n, 1), block_rows))
        return points, components

    def replace(self, **parts: Any) -> "Mixture":
        """A copy with other `weights`, `means`, `factors` or `noise`, which are not checked."""
        return Mixture.trusted(**(self.__dict__ | parts))

    def with_priors(self, priors: Floats, means: Floats, factors: Factors) -> "Mixture":
        """New parameters, with the noise component's weight last among the `priors` if there is one."""
        if self.noise is None:
            return Mixture.trusted(priors, means, factors)
        return Mixture.trusted(priors[:-1], means, factors, Noise(float(priors[-1]), self.noise.low, self.noise.high))

    def with_proportions(self, shares: Floats) -> "Mixture":
        """A copy whose weights are in proportion to `shares`, (K,), and sum to what any noise leaves."""
        return self.replace(weights=shares / shares.sum() * (1.0 if self.noise is None else 1 - self.noise.weight))

    def reordered(self, order: Sequence[int] | Integers) -> "Mixture":
        """The same mixture with its components in another order."""
        places = np.asarray(order)
        return self.replace(weights=self.weights[places], means=self.means[places], factors=self.factors.take(places))

    def mapped(self, axes: Floats, origin: Floats | float = 0.0) -> "Mixture":
        """The exact distribution of (x - origin) @ axes, for (D, M) axes. Unit axes give a marginal."""
        factors = Factors.from_roots(self.factors.roots @ axes)
        noise = self.noise
        if noise is not None:
            ends = (np.array([noise.low, noise.high]) - origin)[:, :, None] * axes
            low, high = ends.min(axis=0).sum(axis=0), ends.max(axis=0).sum(axis=0)
            noise = Noise(noise.weight, tuple(low.tolist()), tuple(high.tolist()))
        return self.replace(means=(self.means - origin) @ axes, factors=factors, noise=noise)

    def to_sklearn(self) -> Any:
        """This mixture as a fitted estimator. Needs scikit-learn.

        Returns
        -------
        sklearn.mixture.GaussianMixture
            Of the simplest `covariance_type` that holds the covariances. Its `bic` and `aic` count the parameters of
            the simplest of the 14 families that does.
        """
        from gmmviz.model.scikit_learn import estimator_of

        if self.noise is not None:
            raise InputError(_("scikit-learn has no noise component, so it cannot hold this mixture."))
        return estimator_of(self.weights, self.means, self.factors)

    @classmethod
    def from_sklearn(cls, estimator: Any) -> "Mixture":
        """The mixture with the same posteriors as a fitted scikit-learn estimator.

        Parameters
        ----------
        estimator : GaussianMixture or BayesianGaussianMixture
            Of any covariance type. A Bayesian one's posteriors discount its less certain components, so the mixture's
            weights are the discounted ones and differ a little from its `weights_`.
        """
        from gmmviz.model.scikit_learn import parameters_of

        return cls(*parameters_of(estimator))


def seeded(seed: int, *streams: int) -> np.random.Generator:
    """A generator for this seed. Different `streams` give independent ones."""
    require_seed(seed)
    return np.random.default_rng([seed, *streams])


def require_seed(seed: int) -> None:
    if not isinstance(seed, int | np.integer) or seed < 0:
        raise InputError(_("The seed must be a whole number, 0 or more, not {seed!r}.").format(seed=seed))


def _numbers(values: ArrayLike, refusal: str) -> Floats:
    try:
        array = np.array(values, dtype=np.float64)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(refusal) from error
    if not np.isfinite(array).all():
        raise InputError(refusal)
    return array


def _shaped(weights: Floats, means: Floats, covariances: Floats) -> tuple[Floats, Floats, Floats]:
    if weights.ndim != 1 or not 1 <= len(weights) <= MOST_COMPONENTS:
        message = _("The weights must be a list of 1 to {limit} numbers, one for each component.")
        raise InputError(message.format(limit=MOST_COMPONENTS))
    k = len(weights)
    if means.ndim == 1:
        means = means[:, None]
    if means.ndim != 2 or len(means) != k or not means.size:
        raise InputError(_("There are {k} weights, so the means must be {k} lists of equal length.").format(k=k))
    columns = means.shape[1]
    if columns == 1 and covariances.size == k:
        covariances = covariances.reshape(k, 1, 1)
    if covariances.shape != (k, columns, columns):
        message = _("The covariances must be {k} x {columns} x {columns} to match the means, not {found}.")
        raise InputError(message.format(k=k, columns=columns, found=" x ".join(map(str, covariances.shape or [1]))))
    return weights, means, covariances


def _check_weights(weights: Floats, noise: Noise | None) -> None:
    priors = weights if noise is None else np.append(weights, noise.weight)
    if not (priors >= 0).all():
        raise InputError(_("The weight of component {number} is negative.").format(number=np.argmin(priors >= 0) + 1))
    if abs(priors.sum() - 1) > WEIGHT_TOLERANCE:
        raise InputError(_("The weights sum to {total:.7g}, not 1.").format(total=priors.sum()))


def _factored(covariances: Floats) -> Factors:
    for number, covariance in enumerate(covariances, start=1):
        if fault := _fault(covariance):
            raise InputError(fault.format(number=number))
    return Factors.of(covariances)


def _fault(covariance: Floats) -> str | None:
    if covariance.diagonal().min() <= 0:
        return _("The covariance of component {number} is not positive definite: a variance is 0 or negative.")
    deviations = np.sqrt(covariance.diagonal())
    if (np.abs(covariance - covariance.T) > 1e-6 * np.outer(deviations, deviations)).any():
        return _("The covariance of component {number} is not symmetric.")
    try:
        np.linalg.cholesky(covariance)
    except np.linalg.LinAlgError:
        return _(
            "The covariance of component {number} is not positive definite: "
            "its correlations are too strong for its variances."
        )
    return None
