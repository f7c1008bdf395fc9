"""Rows measured with known Gaussian errors: extreme deconvolution (Bovy, Hogg and Roweis, 2011).

The mixture describes the true rows. Under a component (m, V), a row x with error covariance S has the covariance
T = V + S. With the *pull* u = inverse(T) (x - m), the true row has the mean m + V u and the covariance
V - V inverse(T) V. So the M-step needs only the sums of u, u u' and inverse(T), which the kernel takes.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from gmmviz.arrays import Booleans, Floats, Integers
from gmmviz.model.gaussians import LOG_UNDERFLOW, Factors, Gaussians, log_of
from gmmviz.model.kernels import load
from gmmviz.model.observations.base import Observations, Summation
from gmmviz.model.observations.exact import rounded_like
from gmmviz.model.observations.spread import LEAST_WIDTH, SAMPLE_ROWS, Spread


class ErrorSums(NamedTuple):
    """Each component's sums over the rows, weighted by responsibility."""

    pulls: Floats  # (K, D): of u, which is the gradient of the log-likelihood in the mean
    slopes: Floats  # (K, D, D): of u u' - inverse(T), which is twice its gradient in the covariance
    precisions: Floats  # (K, D, D): of inverse(T)
    squared_precisions: Floats  # (K, D): of the squares of its diagonal

    @classmethod
    def of(cls, lines: Floats) -> "ErrorSums":
        """From the kernel's extra lines, (K, 2D, D + 1)."""
        columns = lines.shape[2] - 1
        lower = lines[:, :, :columns].reshape(len(lines), 2, columns, columns)
        products, precisions = (lower + (1 - np.eye(columns)) * lower.mT).swapaxes(0, 1)
        return cls(lines[:, :columns, columns], products - precisions, precisions, lines[:, columns:, columns])


@dataclass(frozen=True, eq=False)
class WithErrors(Observations):
    values: Floats  # (N, D), C-ordered, NaN in the gaps
    errors: Floats  # (N, D) variances or (N, D, D) covariances: finite, and 0 in the gaps

    def take(self, rows: Integers | slice) -> "WithErrors":
        return WithErrors(np.ascontiguousarray(self.values[rows]), np.ascontiguousarray(self.errors[rows]))

    def accumulate(
        self, block: slice, weights: Floats, gaussians: Gaussians, how: Summation, sums: Floats
    ) -> tuple[float, float]:
        rows, model = (array[block] for array in self._kernel_rows), self._kernel_model(gaussians)
        return load("deconvolution").accumulate(
            *rows, weights, *model, how.log_cutoff, how.variances_only, how.hard, sums
        )

    @property
    def extra_lines(self) -> int:  # type: ignore[override]
        return 2 * self.values.shape[1]

    def complete_sums(self, gaussians: Gaussians, how: Summation, sums: Floats) -> None:
        (k, columns), own = gaussians.means.shape, gaussians.factors.covariances
        counts, totals = sums[:k, columns, columns, None], ErrorSums.of(sums[:k, columns + 1 :])
        moved, offsets = np.vecdot(own, totals.pulls[:, None]), gaussians.means - how.origins
        first = counts * offsets + moved
        second = counts[:, None] * own + own @ totals.slopes @ own
        second += first[:, :, None] * offsets[:, None] + offsets[:, :, None] * moved[:, None]
        sums[:k, columns, :columns], sums[:k, :columns, :columns] = first, (second + second.mT) / 2

    def score(
        self, block: slice, gaussians: Gaussians, log_density: Floats, responsibilities: Floats, expected: Floats
    ) -> None:
        rows, model = (array[block] for array in self._kernel_rows), self._kernel_model(gaussians)
        load("deconvolution").score(*rows, *model, LOG_UNDERFLOW, log_density, responsibilities, expected)
        if len(expected):
            values, noise = self.values[block], gaussians.noise
            if noise is not None:
                middle = np.add(noise.low, noise.high) / 2
                expected += responsibilities[:, -1:] * np.where(np.isnan(values), middle, values)
            np.copyto(expected, values, where=(self.variances[block] == 0) & ~np.isnan(values))

    def observe(
        self, truth: Floats, weights: Floats | None, spread: Spread, random: np.random.Generator
    ) -> tuple[Observations, Floats | None]:
        like, draws = self.take(self.template_rows(weights, len(truth), random)), random.standard_normal(truth.shape)
        if self.errors.ndim == 2:
            draws *= np.sqrt(like.errors)
        else:
            variances, axes = np.linalg.eigh(like.correlations)
            draws = np.vecdot(axes, (draws * np.sqrt(variances.clip(0)))[:, None]) * np.sqrt(like.variances)
        values = rounded_like(truth + draws, self.values, spread)
        return WithErrors(np.where(np.isnan(like.values), np.nan, values), like.errors), None

    @property
    def cost_ratio(self) -> int:
        return 1 + self.values.shape[1]

    def spread(self, weights: Floats | None) -> Spread:
        """In a column where every cell has an error, that and not the rounding keeps the likelihood finite."""
        spread, least = Spread.of(self.values, weights), self._least_variances
        blurred = least > 0
        scale = np.where(blurred & ~spread.varied, np.sqrt(self.typical_error.diagonal()), spread.scale)
        floor = np.where(blurred, LEAST_WIDTH**2 * np.minimum(least, scale**2), spread.floor)
        rounding, group_scale = (
            np.where(blurred, 0, spread.rounding),
            np.where(spread.varied, spread.group_scale, scale),
        )
        return replace(spread, scale=scale, floor=floor, rounding=rounding, group_scale=group_scale)

    @cached_property
    def can_collapse(self) -> bool:  # type: ignore[override]
        return not self._least_variances.all()

    def collapsed(self, factors: Factors, floor: Floats) -> Booleans:
        """A component may have no width wherever the errors have some."""
        widths = np.sqrt(floor)
        observed = (factors.covariances + np.diag(self._least_variances)) / np.outer(widths, widths)
        ratios = np.linalg.eigvalsh(observed)
        return ratios[:, 0] < 2 + 1e-12 * ratios[:, -1]

    def distances(self, gaussians: Gaussians, owners: Integers) -> Floats:
        # A row's log-density falls from its value at the mean by half the distance.
        distances = np.zeros(len(owners))
        for k in np.unique(owners):
            own, log_densities = self.take(np.flatnonzero(owners == k)), np.empty((2, np.count_nonzero(owners == k)))
            alone = Gaussians(np.zeros(1), gaussians.means[[k]], gaussians.factors.take(np.array([k])))
            centred = WithErrors(0 * own.values + alone.means, own.errors)
            for rows, log_density in zip((centred, own), log_densities, strict=True):
                rows.score(slice(None), alone, log_density, np.empty((0, 1)), np.empty((0, alone.means.size)))
            distances[owners == k] = 2 * (log_densities[0] - log_densities[1])
        return distances

    @cached_property
    def typical_error(self) -> Floats:
        """A diagonal covariance, (D, D), of each column's median error."""
        rows = slice(None, None, 1 + len(self.values) // SAMPLE_ROWS)
        columns = zip(self.variances[rows].T, ~np.isnan(self.values[rows].T), strict=True)
        return np.diag([np.median(variances[present]) if present.any() else 0.0 for variances, present in columns])

    @property
    def variances(self) -> Floats:
        """The square of each cell's error, (N, D)."""
        return self.errors if self.errors.ndim == 2 else self.errors.diagonal(0, 1, 2)

    @property
    def covariances(self) -> Floats:
        """Each row's error covariance, (N, D, D)."""
        return self.errors if self.errors.ndim == 3 else self.errors[:, :, None] * np.eye(self.values.shape[1])

    @property
    def correlations(self) -> Floats:
        """Those of each row's errors, (N, D, D), with 0 for a cell that has no error."""
        deviations = np.sqrt(np.where(self.variances > 0, self.variances, 1.0))
        return self.covariances / deviations[:, :, None] / deviations[:, None, :]

    @cached_property
    def _least_variances(self) -> Floats:
        columns = zip(self.variances.T, self.values.T, strict=True)
        least = np.array([variances.min(where=~np.isnan(values), initial=np.inf) for variances, values in columns])
        return np.where(np.isfinite(least), least, 0.0)

    @cached_property
    def _kernel_rows(self) -> tuple[Floats, Floats, Booleans]:
        """The values with 0 in the gaps, the errors' lower triangles, and which cells are present if not all are."""
        columns, errors = self.values.shape[1], self.errors
        if errors.ndim == 3:
            errors = np.ascontiguousarray(errors[:, np.tri(columns, dtype=bool)])
        if not np.isnan(self.values.sum()):
            return self.values, errors, np.empty((0, columns), dtype=bool)
        return np.nan_to_num(self.values), errors, ~np.isnan(self.values)

    def _kernel_model(self, gaussians: Gaussians) -> tuple[Any, ...]:
        log_weights, factors = gaussians.log_weights, gaussians.factors
        log_extents: Floats = np.empty(0)
        if (noise := gaussians.noise) is not None:
            log_weights, log_extents = np.append(log_weights, log_of(noise.weight)), noise.log_extents
        arrays = map(np.ascontiguousarray, (log_weights, gaussians.means, factors.covariances, log_extents))
        return *arrays, self.errors.ndim == 2 and factors.diagonal


def rows_with_errors(observations: Observations) -> int:
    """How many of the rows have a measurement error."""
    return int(observations.variances.any(axis=1).sum()) if isinstance(observations, WithErrors) else 0
