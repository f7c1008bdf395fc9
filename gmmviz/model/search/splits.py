"""Find the ways in which one component's rows look most like two groups."""

from dataclasses import dataclass, replace

import numpy as np

from gmmviz.arrays import Booleans, Floats
from gmmviz.model.gaussians import WIDE_COLUMNS
from gmmviz.model.observations.points import Points
from gmmviz.model.observations.statistics import weighted_moments
from gmmviz.model.search.dense_cores import dense_core_in
from gmmviz.model.search.directions import leading_coordinates

# A row with less responsibility than this is no member of a component.
LEAST_RESPONSIBILITY = 0.05
LONGEST_AXES = 3
LEAST_REPEAT_RATIO = 4
# Added to the estimated gain per row of the central cut: what the estimate loses on one true Gaussian, and a bonus on
# the first rows, so that larger components are split first.
CUT_BIAS, SIZE_BONUS, SIZE_BONUS_ROWS = 0.03, 0.05, 600
# Roughly what a row gains, in each column, when its component shrinks to the floor.
REPEAT_GAIN = 8.0


@dataclass(frozen=True, eq=False)
class Split:
    """Rows (N, D) with weights, divided in two."""

    gain: float  # an estimate of the rise in log-likelihood
    values: Floats
    weights: Floats
    side: Booleans
    tight: bool = False  # the smaller half is a repeated row or a dense core

    def halves(self, diagonal: bool) -> tuple[Floats, Floats, Floats]:
        """Each half's proportion, mean and covariance, the larger first. A `diagonal` one is packed."""
        moments = [
            weighted_moments(self.values[side], self.weights[side], diagonal) for side in (self.side, ~self.side)
        ]
        counts, means, covariances = map(np.array, zip(*sorted(moments, key=lambda half: -half[0]), strict=True))
        if not self.tight:
            # A few rows would start collapsed and stay so, so their covariance is shrunk towards the larger half's.
            rows, columns = self.values.shape
            borrowed = columns / (columns + rows * counts[1] / counts.sum())
            covariances[1] += borrowed * (covariances[0] - covariances[1])
        return counts / counts.sum(), means, covariances


def splits_of(points: Points, responsibilities: Floats) -> list[Split]:
    """Ways to split a component: by the best cuts, inner rows from outer, and a repeated row or dense core off."""
    if (members := _members(points, responsibilities)) is None:
        return []
    values, weights, white = members
    count = float(weights.sum())
    fractions = weights / count
    radii = np.einsum("nd,nd->n", white, white)
    cuts = _cuts(_split_directions(white, radii, fractions) @ white.T, fractions)
    found = [Split(count * gain, values, weights, side) for gain, side in (*cuts, _concentric(radii, fractions))]
    # A component that spans two groups can look Gaussian once its neighbours have taken the edges, but it is large.
    found[0] = replace(
        found[0], gain=found[0].gain + count * (CUT_BIAS + SIZE_BONUS * min(1, SIZE_BONUS_ROWS / len(values)))
    )
    if (repeated := _repeated_rows(values, radii, weights)) is not None:
        found.append(
            Split(REPEAT_GAIN * weights[repeated].sum() * white.shape[1], values, weights, repeated, tight=True)
        )
    elif core := dense_core_in(white, weights):
        found.append(Split(core[0], values, weights, core[1], tight=True))
    return [split for split in found if split.side.any() and not split.side.all()]


def has_dense_core(points: Points, responsibilities: Floats) -> bool:
    """Whether a component with these responsibilities holds a dense core or a repeated row."""
    if (members := _members(points, responsibilities)) is None:
        return False
    values, weights, white = members
    return bool(dense_core_in(white, weights)) or _repeated_rows(values, np.vecdot(white, white), weights) is not None


def _members(points: Points, responsibilities: Floats) -> tuple[Floats, Floats, Floats] | None:
    """A component's rows, their weights, and the rows whitened, with the longest axis last. None if all are alike."""
    members = np.flatnonzero(responsibilities > LEAST_RESPONSIBILITY)
    if len(members) < 2:
        return None
    values, scale = points.complete_values[members], points.spread.scale
    weights = (
        responsibilities[members] if points.weights is None else responsibilities[members] * points.weights[members]
    )
    looked_at = values
    if points.columns > WIDE_COLUMNS:
        looked_at, scale = leading_coordinates(values, weights, scale), np.ones(1)
    _, mean, covariance = weighted_moments(looked_at, weights)
    variances, axes = np.linalg.eigh(covariance / (scale[:, None] * scale))
    spread = variances > max(1e-12 * variances[-1], 1e-24)
    if not spread.any():
        return None
    return values, weights, (looked_at - mean) / scale @ (axes[:, spread] / np.sqrt(variances[spread]))


def _split_directions(white: Floats, radii: Floats, fractions: Floats) -> Floats:
    """The longest axes, the directions of least and greatest kurtosis, and that of greatest skew."""
    columns = white.shape[1]
    if columns == 1:
        return np.ones((1, 1))
    weighted = white.T * (fractions * radii)
    skew, kurtosis = weighted.sum(axis=1), np.linalg.eigh(weighted @ white)[1]
    return np.vstack(
        [np.eye(columns)[-LONGEST_AXES:], kurtosis[:, 0], kurtosis[:, -1], skew / (np.linalg.norm(skew) + 1e-300)]
    )


def _cuts(projections: Floats, fractions: Floats) -> list[tuple[float, Booleans]]:
    """The best central cut and the best cut of a tail, over (directions, N) projections with unit variance."""
    order = projections.argsort(axis=1)
    ordered, weights = np.take_along_axis(projections, order, axis=1), fractions[order]
    below = weights.cumsum(axis=1)[:, :-1].clip(1e-12, 1 - 1e-12)
    sums = (weights * ordered).cumsum(axis=1)[:, :-1]
    within = np.maximum(1 - sums * sums / (below * (1 - below)), 1e-9)
    # Least variance within the halves finds equal groups; the likelihood of the labels finds a rare one.
    labelled = below * np.log(below) + (1 - below) * np.log1p(-below) - 0.5 * np.log(within)
    lines = np.tile(np.arange(len(projections)), 2)
    places = np.concatenate([within.argmin(axis=1), labelled.argmax(axis=1)])
    share, total, variance = (array[lines, places][:, None] for array in (below, sums, within))
    x = projections[lines]
    left = np.log(share) - np.square(x - total / share) / (2 * variance)
    right = np.log1p(-share) - np.square(x + total / (1 - share)) / (2 * variance)
    either = np.maximum(left, right) + np.log1p(np.exp(-np.minimum(np.abs(left - right), 40.0)))
    gains = either @ fractions - 0.5 * np.log(variance[:, 0]) + 0.5
    central, tail = gains.reshape(2, -1).argmax(axis=1) + np.array([0, len(projections)])
    sides = [(float(gains[best]), x[best] <= ordered[lines[best], places[best]]) for best in (central, tail)]
    return sides[:1] if np.count_nonzero(sides[0][1] != sides[1][1]) in (0, len(fractions)) else sides


def _concentric(radii: Floats, fractions: Floats) -> tuple[float, Booleans]:
    """The inner rows against the outer, as two Gaussians with one centre."""
    columns = float(fractions @ radii)
    inner = radii < columns
    terms = []
    for side in (inner, ~inner):
        share = float(fractions[side].sum()) + 1e-300
        variance = max(float(fractions[side] @ radii[side]) / share / columns, 1e-9)
        terms.append(np.log(share) - (columns * np.log(variance) + radii / variance) / 2)
    return float(fractions @ np.logaddexp(*terms)) + columns / 2, inner


def _repeated_rows(values: Floats, radii: Floats, weights: Floats) -> Booleans | None:
    """The most repeated row, if it is repeated far more often than the next."""
    order = radii.argsort()
    starts = np.flatnonzero(np.diff(radii[order], prepend=-1.0) > 1e-12)
    totals = np.add.reduceat(weights[order], starts)
    if len(totals) < 2 or totals.max() < LEAST_REPEAT_RATIO * np.partition(totals, -2)[-2]:
        return None
    return (values == values[order[starts[totals.argmax()]]]).all(axis=1)
