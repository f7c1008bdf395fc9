"""Join components into a tree, and choose the cut.

Components are joined only on evidence that their rows form one population, of four kinds in turn: strays and halos,
ridges, hills, and populations that are not Gaussian. The groups that remain are joined, least distinct first, to
complete the tree.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from gmmviz.arrays import Booleans, Floats
from gmmviz.model.groups.grouping import Grouping, Pair, Partition
from gmmviz.model.groups.pairs import FEW_ROWS, Pairs, separations
from gmmviz.model.groups.population import STRONG, one_population
from gmmviz.model.groups.sample import Sample
from gmmviz.model.method import Method
from gmmviz.model.mixture import Mixture
from gmmviz.model.observations.points import Points
from gmmviz.model.tails import tail_distance

# A log-likelihood ratio that Kass and Raftery (1995) call positive evidence.
POSITIVE = 1.0
# Two peaks are level if neither is three times as high as the other.
LEVEL = math.log(3)
# A fall of under a fifth in density is no dip, and a fall to a twentieth is a gap.
NO_DIP, GAP = 0.2, math.log(20)
# Separations, in standard deviations. Nearer than the first, two components cross rather than follow one another.
# Nearer than the second, two Gaussians of one shape have one mode whatever their weights.
CROSSING, UNIMODAL = 1.0, 2.0
SMALL_SHARE, MOST_ROWS_SHARE = 0.05, 0.75


@dataclass(frozen=True, eq=False)
class Found:
    """The automatic groups, with what a search for a given number of groups needs to know of them."""

    grouping: Grouping
    most: int  # the most groups that the tree can give without one of only stray rows
    ridged: bool  # many rows lie on ridges, so that one component cannot stand for a group


def find_groups(
    points: Points, mixture: Mixture, method: Method, progress: Callable[[float], object] = lambda _done: None
) -> Found:
    """The groups of a mixture that was fitted to `points` by `method`. `progress` gets numbers from 0 to 1."""
    sample = Sample.of(points, mixture)
    pairs, k = Pairs.of(mixture, sample, lambda done: progress(done / 2)), mixture.k
    counts = _counts(points, mixture)
    stray, attachments = strays_of(points, mixture, pairs.separation)
    groups = Partition(k, attachments)
    neighbours = pairs.adjacent & (pairs.separation > CROSSING) & ~stray & ~stray[:, None]
    on_ridge = _join_ridges(groups, pairs, neighbours, mixture.gaussians.log_peaks)
    _join_hills(groups, pairs, neighbours, mixture)
    for done in _join_populations(groups, pairs, stray, counts >= FEW_ROWS, sample, mixture, method):
        progress((1 + done) / 2)

    together = (groups.labels == groups.labels[:, None]) & ~stray & ~stray[:, None]
    tree = Partition(k, [*attachments, *_ranked(-pairs.dip, together)])
    count = k - len(tree.joins)
    _complete(tree, pairs, mixture, ~stray)
    return Found(Grouping(tuple(tree.joins), count), k - len(attachments), counts[on_ridge].sum() > counts.sum() / 4)


def strays_of(points: Points, mixture: Mixture, separation: Floats | None = None) -> tuple[Booleans, list[Pair]]:
    """Which components (K,) cannot be a group, and each paired with the component that it goes with.

    These have very few rows, or few and widely scattered ones, or are a sparse halo or background around denser
    components that have more rows. Each goes with one other only, so that it cannot connect two groups.
    """
    peaks, counts = mixture.gaussians.log_peaks, _counts(points, mixture)
    small = counts < SMALL_SHARE * counts.sum()
    offsets = mixture.means[None] - mixture.means[:, None]
    distances = np.square(mixture.factors.whiten(offsets)).sum(axis=2)  # of each mean, under each component
    within = small[:, None] & (distances < tail_distance(mixture.columns, 0.01))
    near = (separations(mixture) if separation is None else separation) < UNIMODAL
    surrounds = (peaks > peaks[:, None] + LEVEL) & (within | near)
    log_widths = -mixture.factors.log_det_whitening / mixture.columns
    scattered = log_widths > max(log_widths[~small], default=np.inf) + LEVEL
    stray = (small & ((counts < FEW_ROWS) | scattered)) | (surrounds @ counts > counts)
    stray[counts.argmax()] &= not stray.all()
    hosts = np.where(stray, -np.inf, np.log(counts + 1e-300) - distances / 2).argmax(axis=1)
    return stray, [(int(hosts[place]), place) for place in np.flatnonzero(stray).tolist()]


def _counts(points: Points, mixture: Mixture) -> Floats:
    return mixture.weights * max(points.total, points.rows)


def _ranked(scores: Floats, allowed: Booleans) -> Iterator[Pair]:
    """The allowed pairs, highest score first."""
    first, second = np.tril(allowed, -1).nonzero()
    order = np.argsort(-scores[first, second], kind="stable")
    return zip(first[order].tolist(), second[order].tolist(), strict=True)


def _join_ridges(groups: Partition, pairs: Pairs, neighbours: Booleans, peaks: Floats) -> Booleans:
    """Join chains of level components whose rows run on from one to the next, and say which (K,) are in a ridge.

    Real ridges are lumpy, so a chain may pass through a shallow dip. Once one ridge is seen, others are likely, and
    they need less evidence and may have deeper dips.
    """
    level = np.abs(peaks - peaks[:, None]) < LEVEL
    passable = neighbours & (((pairs.continuity > -STRONG) & (pairs.dip < GAP)) | (pairs.dip < LEVEL))
    chains, evidence, long = _chains(pairs, level & passable, -POSITIVE)
    for link in chains.joins:
        if evidence[link[0]] > POSITIVE:
            groups.join(*link)
    if not (on_ridge := long & (evidence > POSITIVE)).any():
        return on_ridge
    lumpy = level & (passable | (neighbours & (pairs.continuity > -2 * STRONG) & (pairs.dip < 2 * LEVEL)))
    evidence, long = _chains(pairs, lumpy, POSITIVE - STRONG)[1:]
    likely = long & (evidence > POSITIVE - STRONG)
    on_ridge |= likely
    # Along a thin curve the components' widths, and so their peaks, vary far more than their rows per unit of length.
    onward = (lumpy & likely) | (passable & ~level & (pairs.step < LEVEL))
    while (reached := onward[on_ridge].any(axis=0) & ~on_ridge).any():
        on_ridge |= reached
    for link in _ranked(pairs.continuity, onward & on_ridge):
        groups.join(*link)
    return on_ridge


def _chains(pairs: Pairs, links: Booleans, least_mean: float) -> tuple[Partition, Floats, Booleans]:
    """The chains that `links` make; and for each component, its chain's evidence and whether it has three or more.

    Distinct classes seldom line up, so each link after the first counts as strong evidence, unless it shows a valley.
    Among many touching Gaussians some links look even by chance, so a chain has no evidence unless the mean continuity
    of all its links is above `least_mean`.
    """
    chains = Partition(len(links), _ranked(pairs.continuity, links))
    evidence = np.full(len(links), -STRONG)
    for link in chains.joins:
        evidence[chains.labels[link[0]]] += max(pairs.continuity[link] + STRONG, 0)
    totals = np.where(links, np.maximum(pairs.continuity, -STRONG) - least_mean, 0).sum(axis=1)
    evidence[np.bincount(chains.labels, totals, len(links)) < 0] = -np.inf
    return chains, evidence[chains.labels], np.bincount(chains.labels)[chains.labels] > 2


def _join_hills(groups: Partition, pairs: Pairs, neighbours: Booleans, mixture: Mixture) -> None:
    """Join each component to the nearest higher one that it reaches without a dip.

    Overlapping classes make one hill too. So a hill with most of the rows is left for the test of one population.
    """
    peaks = mixture.gaussians.log_peaks
    uphill = neighbours & (pairs.dip < NO_DIP) & (peaks > peaks[:, None])
    nearest = np.where(uphill, pairs.separation, np.inf).argmin(axis=1)
    climbs = [(place, int(nearest[place])) for place in np.flatnonzero(uphill.any(axis=1)).tolist()]
    hills = Partition(mixture.k, [*groups.joins, *climbs])
    for climb in climbs:
        if mixture.weights[hills.members(*climb)].sum() < MOST_ROWS_SHARE * mixture.weights.sum():
            groups.join(*climb)


def _join_populations(
    groups: Partition, pairs: Pairs, stray: Booleans, ample: Booleans, sample: Sample, mixture: Mixture, method: Method
) -> Iterator[float]:
    """Join the largest sets of groups with no clear valley inside that are one population, yielding the share done."""
    linked = ((pairs.continuity > -STRONG) | (pairs.dip < NO_DIP)) & ~stray & ~stray[:, None]
    growing = Partition(mixture.k, groups.joins)
    candidates = [growing.members(*link) for link in _ranked(pairs.saddle, linked) if growing.join(*link)]
    for at, members in enumerate(reversed(candidates)):
        yield at / len(candidates)
        apart = len(set(groups.labels[members])) > 1
        if apart and one_population(sample, mixture, method, members[ample[members]]):
            for member in members:
                groups.join(members[0], member)


def _complete(tree: Partition, pairs: Pairs, mixture: Mixture, core: Booleans) -> None:
    """Join groups until one is left. The cost is the depth of the valley between two, times the lighter's weight."""
    firsts = np.unique(tree.labels)
    members = [np.flatnonzero((tree.labels == first) & core) for first in firsts]
    weights = np.array([mixture.weights[each].sum() + 1e-300 for each in members])
    moments = np.array([mixture.weights[each] @ mixture.gaussians.log_peaks[each] for each in members])
    saddles = np.array([pairs.saddle[each].max(axis=0) for each in members])
    saddles = np.array([saddles[:, each].max(axis=1) for each in members])
    while len(firsts) > 1:
        heights = moments / weights
        depths = np.maximum(np.minimum.outer(heights, heights) - saddles, 0) + NO_DIP
        costs = np.where(np.eye(len(firsts), dtype=bool), np.inf, depths * np.minimum.outer(weights, weights))
        kept, gone = divmod(int(costs.argmin()), len(firsts))
        tree.join(firsts[kept], firsts[gone])
        weights[kept] += weights[gone]
        moments[kept] += moments[gone]
        saddles[kept] = saddles[:, kept] = np.maximum(saddles[kept], saddles[gone])
        firsts, weights, moments = (np.delete(array, gone) for array in (firsts, weights, moments))
        saddles = np.delete(np.delete(saddles, gone, axis=0), gone, axis=1)
