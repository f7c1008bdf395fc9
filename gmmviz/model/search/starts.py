"""Seeded first guesses. Distances are taken in scaled columns, so that no column's units decide."""

import numpy as np

from gmmviz.arrays import Floats, Integers
from gmmviz.errors import InputError
from gmmviz.language import _
from gmmviz.model.kernels.parallel import one_blas_thread
from gmmviz.model.method import Method
from gmmviz.model.mixture import Mixture, require_seed, seeded
from gmmviz.model.observations.points import Points
from gmmviz.model.observations.spread import drawn_rows, weighted_median
from gmmviz.model.observations.statistics import weighted_moments
from gmmviz.model.search.remembering import MOST_REMEMBERED_COLUMNS, remembered
from gmmviz.model.variations.noise import noise_for

STARTS = ("k-means++", "k-means", "random points")
# A start is rough anyway, so that of a larger table is made from a sample.
MOST_ROWS = 20_000
MOST_LLOYD_ROUNDS = 30
INCOMPLETE_WEIGHT = 0.02


def make_start(points: Points, k: int, method: Method, kind: str = "k-means++", seed: int = 0) -> Mixture:
    """k-means gives each group its own moments; the others put equal, round components on chosen rows."""
    if kind not in STARTS:
        message = _("There is no start {name!r}. Choose from {choices}.")
        raise InputError(message.format(name=kind, choices=", ".join(STARTS)))
    points.require_room_for(k)
    require_seed(seed)
    diagonal = method.family.diagonal and points.columns > MOST_REMEMBERED_COLUMNS
    return _assemble(points, *_first_moments(points, k, kind, seed, diagonal), method)


@remembered
def _first_moments(points: Points, k: int, kind: str, seed: int, diagonal: bool) -> tuple[Floats, Floats, Floats]:
    """A start's counts, means and covariances, which may be packed."""
    random = seeded(seed)
    chosen = points
    if points.rows > MOST_ROWS:
        rows, counts = drawn_rows(points.rows, points.weights, MOST_ROWS, random)
        drawn = points.take(rows, counts)
        chosen = drawn if drawn.distinct_rows(k) == k else points
    values, weights = chosen.complete_values, _start_weights(chosen)
    scaled = ((values - points.spread.centre) / points.spread.scale).T.copy()
    with one_blas_thread:
        seeds, groups, distances = _spread_out(scaled, weights, k, random, by_distance=kind != "random points")
        # Scaling can make rows that differ in their last digits the same, and leave a group empty.
        if kind == "k-means" and np.bincount(groups, minlength=k).all():
            return _moments(chosen, _lloyd(scaled, weights, groups, k), k, diagonal)
    # The median keeps an outlier from widening every component, and half is too little if most rows are seeds.
    apart = distances > 0
    variance = 2 * weighted_median(distances[apart], weights[apart]) / points.columns if apart.any() else 0.1
    return np.ones(k), values[seeds], np.tile(variance * points.spread.scale**2, (k, 1, 1))


def from_groups(points: Points, groups: Integers, k: int, method: Method) -> Mixture:
    """The mixture of the moments of groups numbered 0 to K - 1, none of them empty."""
    return _assemble(points, *_moments(points, groups, k, method.family.diagonal), method)


def _start_weights(points: Points) -> Floats:
    """The row weights, lessened where cells were filled in, since those rows may lie where no group does."""
    weights = points.row_weights
    return (
        np.where(np.isnan(points.values).any(axis=1), INCOMPLETE_WEIGHT, 1) * weights if points.incomplete else weights
    )


def _moments(points: Points, groups: Integers, k: int, diagonal: bool) -> tuple[Floats, Floats, Floats]:
    values, weights = points.complete_values, _start_weights(points)
    moments = [weighted_moments(values[groups == group], weights[groups == group], diagonal) for group in range(k)]
    _counts, means, covariances = map(np.array, zip(*moments, strict=True))
    return np.bincount(groups, points.weights, k).astype(float), means, covariances


def _assemble(points: Points, counts: Floats, means: Floats, covariances: Floats, method: Method) -> Mixture:
    factors, _floored = method.family.estimate(counts, covariances, points.spread.floor)
    noise = noise_for(points) if method.noise else None
    return Mixture.trusted(counts, means, factors, noise).with_proportions(counts)


def _squared_distances(scaled: Floats, centre: Floats) -> Floats:
    offsets = scaled - centre[:, None]
    return np.einsum("dn,dn->n", offsets, offsets)


def _spread_out(
    scaled: Floats, weights: Floats, k: int, random: np.random.Generator, by_distance: bool
) -> tuple[list[int], Integers, Floats]:
    """K distinct rows of (D, N), with each row's nearest among them and its squared distance from that.

    By distance this is greedy k-means++: of a few rows drawn, the one that leaves the rest nearest is taken.
    """
    seeds: list[int] = []
    groups, distances = np.zeros(len(weights), dtype=np.intp), np.full(len(weights), np.inf)
    for group in range(k):
        greedy = by_distance and group > 0
        chances = np.cumsum(weights * (distances if greedy else distances > 0))
        draws = random.random(2 + int(np.log(k)) if greedy else 1) * chances[-1]
        rows = chances.searchsorted(draws, "right").clip(max=len(weights) - 1)
        trials = [(int(row), np.minimum(distances, _squared_distances(scaled, scaled[:, row]))) for row in rows]
        row, nearer = min(trials, key=lambda trial: trial[1] @ weights)
        groups[nearer < distances] = group
        seeds.append(row)
        distances = nearer
    return seeds, groups, distances


def _lloyd(scaled: Floats, weights: Floats, groups: Integers, k: int) -> Integers:
    weighted = scaled * weights
    for _round in range(MOST_LLOYD_ROUNDS):
        centres = np.array([np.bincount(groups, column, k) for column in weighted]) / np.bincount(groups, weights, k)
        closeness = scaled.T @ centres
        closeness -= 0.5 * (centres * centres).sum(axis=0)
        moved = closeness.argmax(axis=1)
        if not np.bincount(moved, minlength=k).all():
            break
        changes, groups = weights[moved != groups].sum(), moved
        if changes <= weights.sum() / 1000:
            break
    return groups
