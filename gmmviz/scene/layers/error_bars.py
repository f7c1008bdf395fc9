"""Measurement errors in the Data view: bars, points that slide to their true values, and the mixture as observed."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from gmmviz.arrays import Floats, Integers
from gmmviz.language import _
from gmmviz.model.missing import expected_values
from gmmviz.model.mixture import Mixture
from gmmviz.model.observations.errors import WithErrors
from gmmviz.scene.frame import Limits, Line
from gmmviz.scene.layers import ellipses
from gmmviz.scene.scene import Scene
from gmmviz.scene.stage import Option
from gmmviz.scene.theme import rgba
from gmmviz.scene.viewport import Cache

BARS = Option("data_error_bars", _("Error bars"), _("One standard deviation to each side of a point"), True)
OBSERVED = Option("data_as_observed", _("As observed"), _("Also draw the mixture widened by the errors"), True)
SLIDE = Option(
    "data_slide",
    _("Slide to true values"),
    _("Move each point from its measured value to where the model expects its true value"),
    0,
    bounds=(0, 100),
)
# More bars than these would hide the points: in a plane, and over a number line.
MOST_BARS, MOST_RUG_BARS = 400, 30
# The observed density is an average over this many quantiles of the errors.
QUANTILES = 64


def error_controls(scene: Scene) -> list[Option]:
    if not isinstance(scene.observations, WithErrors) or (scene.view.matrix and len(scene.columns) > 2):
        return []
    return [BARS, OBSERVED, SLIDE]


@dataclass(frozen=True, eq=False)
class ErrorLayer:
    """The errors of a scene's rows along the one or two `axes` (D, M) of a picture."""

    scene: Scene
    known: WithErrors
    axes: Floats
    cache: Cache

    @classmethod
    def of(cls, scene: Scene, axes: Floats, cache: Cache) -> "ErrorLayer | None":
        return cls(scene, scene.observations, axes, cache) if isinstance(scene.observations, WithErrors) else None

    @property
    def slide(self) -> float:
        """How far the points have gone towards their true values, from 0 to 1."""
        return SLIDE.value(self.scene) / 100 if self.scene.mixture else 0.0

    def moved(self, measured: Floats, place: Callable[[Floats], Floats]) -> Floats:
        """The rows' places (N, 2) after sliding from `measured`. `place` takes rows (N, D) to the picture."""
        scene, source = self.scene, self.scene.colours_from or self.scene.mixture
        if source is None or not self.slide:
            return measured

        def slid() -> Floats:
            true = self.cache.get(
                "true values", self.known, source, lambda: expected_values(self.known, scene.e_step.weighted(source))
            )
            return measured + self.slide * (place(true) - measured)

        return self.cache.get("slid", measured, (self.known, source, self.slide), slid)

    def bars(self, measured: Floats, moved: Floats, limits: Limits) -> tuple[list[Line], str]:
        """Lines, and their caption. Points that have slid show their paths instead."""
        if not BARS.value(self.scene):
            return [], ""
        rows, every = self.cache.get("barred", measured, limits, lambda: self._barred(measured, limits))
        if self.slide:
            ends, caption = np.stack((measured[rows], moved[rows]), axis=1), _("Lines lead back to the measured values")
        else:
            deviations = np.sqrt(self._covariances(rows).diagonal(0, 1, 2))
            arms = deviations[:, :, None] * np.eye(2)[: self.axes.shape[1]]
            ends = np.stack((measured[rows, None] - arms, measured[rows, None] + arms), axis=2)[deviations > 0]
            caption = _("Bars are ±1σ") if every else _("Bars are ±1σ, on {count} points").format(count=len(rows))
        points = np.concatenate((ends, np.full((len(ends), 1, 2), np.nan)), axis=1).reshape(-1, 2)
        theme = self.scene.theme
        return [Line(points, rgba(theme.ink, 0.6) if len(rows) <= MOST_RUG_BARS else rgba(theme.muted, 0.35))], caption

    def halos(self, flat: Mixture) -> tuple[list[Line], str]:
        """The outer ellipse of each of `flat`'s components as a row with the median error would show it."""
        scene, masses = self.scene, ellipses.masses_of(self.scene)
        if not (OBSERVED.value(scene) and masses) or flat.k > ellipses.MOST_MARKED:
            return [], ""
        covariances = self._sampled_covariances()
        sizes = covariances.diagonal(0, 1, 2)
        sizes = (sizes / np.maximum(sizes.mean(axis=0), 1e-300)).sum(axis=1)
        # The middle half by size are averaged, since entry-by-entry medians need not make a covariance.
        typical = covariances[sizes.argsort()[len(sizes) // 4 : len(sizes) - len(sizes) // 4]].mean(axis=0)
        roots = np.linalg.cholesky(flat.covariances * (1 + 1e-9 * np.eye(2)) + typical * (1 + 1e-5 * np.eye(2)))
        outlines = flat.means[:, None] + ellipses.radius_holding(max(masses)) * ellipses.CIRCLE @ roots.mT
        rings = zip(outlines, ellipses.outlines(flat, max(masses))[:, ::-1], strict=True)
        shapes = [
            Line(ellipses.joined(list(ring)), rgba(scene.colour(k)), 0, rgba(scene.colour(k), 0.22))
            for k, ring in enumerate(rings)
        ]
        return shapes, _("Halos add a typical error")

    def observed_density(self, marginal: Mixture, x: Floats) -> Floats | None:
        """The density of the measured values at `x` (n,) under a mixture of one column, if it is to be drawn."""
        if not OBSERVED.value(self.scene):
            return None
        errors = np.sort(self._sampled_covariances()[:, 0, 0])
        errors = errors[((np.arange(QUANTILES) + 0.5) * len(errors) / QUANTILES).astype(int)]
        density = np.full(
            len(x), 0.0 if marginal.noise is None else marginal.noise.weight * np.exp(marginal.noise.log_density)
        )
        for weight, mean, own in zip(
            marginal.weights, marginal.means[:, 0], marginal.covariances[:, 0, 0], strict=True
        ):
            variances = own + errors[:, None]
            density += weight * (np.exp(-((x - mean) ** 2) / (2 * variances)) / np.sqrt(2 * np.pi * variances)).mean(0)
        return density

    def _covariances(self, rows: Integers) -> Floats:
        errors = self.known.errors[rows]
        return (self.axes.T * errors[:, None] if errors.ndim == 2 else self.axes.T @ errors) @ self.axes

    def _sampled_covariances(self) -> Floats:
        """The errors (n, M, M) of a sample of the rows in the picture, each as often as its weight says."""

        def sample() -> Floats:
            weights, shown = self.scene.weights, self.axes.any(axis=1)
            chances = ~np.isnan(self.known.values[:, shown]).all(axis=1) * (1.0 if weights is None else weights)
            reached = chances.cumsum()
            return self._covariances(reached.searchsorted((np.arange(1000) + 0.5) / 1000 * reached[-1]))

        return self.cache.get(
            f"errors {self.axes.argmax(axis=0)}", self.known, (self.axes.tobytes(), id(self.scene.weights)), sample
        )

    def _barred(self, measured: Floats, limits: Limits) -> tuple[Integers, bool]:
        """The rows in view that get bars, and whether that is all of them."""
        rows = np.flatnonzero(limits.holds(measured))
        most = MOST_BARS if self.axes.shape[1] == 2 else MOST_RUG_BARS
        return rows[np.linspace(0, len(rows) - 1, min(most, len(rows))).round().astype(int)], len(rows) <= most
