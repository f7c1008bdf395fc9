"""Fit one class, and choose each class's K, and the floor that they share, on validation rows."""

import time
from collections.abc import Generator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import TypeVar

import numpy as np

from gmmviz.arrays import Floats
from gmmviz.model.classify.classifier import Classifier
from gmmviz.model.classify.labelled import Labelled
from gmmviz.model.em import Step, steps
from gmmviz.model.kernels.parallel import map_blocks, one_blas_thread, thread_count
from gmmviz.model.method import Method
from gmmviz.model.mixture import Mixture, seeded
from gmmviz.model.observations.points import Points
from gmmviz.model.search.best_fit import SECONDS_BETWEEN_SNAPSHOTS
from gmmviz.model.search.starts import from_groups, make_start

Result = TypeVar("Result")
# A long computation: it yields the fraction that is done, and returns its result.
Work = Generator[float, None, Result]

# With fewer cells in a class its work is mostly Python's own, which threads would only slow.
LEAST_SHARED_CELLS = 20_000
FOLDS = 3
ENOUGH_VALIDATION_ROWS = 1000
MOST_ROWS_A_CLASS = 20_000
# The fits that compare values of K can be rougher than the final one.
TRIAL_TOLERANCE, TRIAL_ITERATIONS = 1e-3, 20
# Larger K are not tried once this many in a row have brought no gain.
PATIENCE = 2
# A row's gain in log-likelihood is clipped to this, so that one outlier cannot decide K.
MOST_GAIN_A_ROW = 20.0


@dataclass(frozen=True)
class Plan:
    names: tuple[str, ...]
    method: Method
    ks: tuple[int, ...]  # to choose among, in rising order
    rows_a_component: int  # a K that would leave a component fewer rows is not tried
    shares: tuple[float, ...]  # the floors to choose among, in rising order, as shares of the variance within classes
    equal_priors: bool
    seed: int

    def classifier(self, mixtures: Sequence[Mixture], rows: Labelled) -> Classifier:
        counts = np.ones(rows.classes) if self.equal_priors else rows.unit_counts
        return Classifier(self.names, tuple(mixtures), counts / counts.sum())


def part(work: Work[Result], place: int, parts: int) -> Work[Result]:
    """`work` as one of several equal parts of something larger."""
    while True:
        try:
            done = next(work)
        except StopIteration as end:
            return end.value
        yield (place + done) / parts


def together(works: Sequence[Work[Result]], rows: Labelled) -> Work[list[Result]]:
    """The work of each class, shared among the cores. Each goes on for a moment at a time, so that all can stop."""
    at_once = 2 * thread_count() if rows.values.size >= LEAST_SHARED_CELLS * len(works) else 1
    done, results = [0.0] * len(works), dict[int, Result]()

    def go_on(at: int) -> None:
        pause = time.monotonic() + SECONDS_BETWEEN_SNAPSHOTS
        try:
            while time.monotonic() < pause:
                done[at] = next(works[at])
        except StopIteration as end:
            done[at], results[at] = 1.0, end.value

    while waiting := [at for at in range(len(works)) if at not in results][:at_once]:
        with one_blas_thread:
            map_blocks(go_on, waiting)
        yield sum(done) / len(works)
    return [results[at] for at in range(len(works))]


def run(points: Points, k: int, plan: Plan, tolerance: float, most_iterations: int) -> Work[list[Step]]:
    """Plain EM from k-means, with fewer components than `k` if there are fewer distinct rows."""
    k = points.distinct_rows(k)
    if k == 1:
        with one_blas_thread:
            start = from_groups(points, np.zeros(points.rows, dtype=np.intp), 1, plan.method)
    else:
        start = make_start(points, k, plan.method, "k-means", plan.seed)
    taken = []
    for step in islice(steps(points, start, plan.method, tolerance=tolerance), most_iterations + 1):
        taken.append(step)
        yield step.iteration / most_iterations
    return taken


def choose(rows: Labelled, plan: Plan) -> Work[tuple[tuple[int, ...], float]]:
    """Each class's K, by the likelihood of its validation rows; and the floor, by how well they are classified."""
    random = seeded(plan.seed, 1)
    thinned = rows.thinned(MOST_ROWS_A_CLASS, random)
    folds = thinned.folds(FOLDS, ENOUGH_VALIDATION_ROWS, random)
    splits = [(thinned.take(~held), thinned.take(held)) for held in folds]
    shares = plan.shares if splits else plan.shares[:1]
    best: tuple[tuple[int, ...], float, Floats] | None = None
    for place, share in enumerate(shares):
        works = [_choose_k(thinned, splits, code, share, plan) for code in range(rows.classes)]
        chosen = yield from part(together(works, thinned), place, len(shares))
        ks, fits = zip(*chosen, strict=True)
        if len(shares) == 1:
            return ks, share
        scores = np.concatenate(
            [
                _brier_scores(plan.classifier(mixtures, rows), held)
                for mixtures, (_, held) in zip(zip(*fits, strict=True), splits, strict=True)
            ]
        )
        if best is None or _is_clear(best[2] - scores):
            best = ks, share, scores
    assert best is not None
    return best[:2]


def _choose_k(
    rows: Labelled, splits: list[tuple[Labelled, Labelled]], code: int, share: float, plan: Plan
) -> Work[tuple[int, list[Mixture]]]:
    """The class's K, and its mixture in each split. A class of one unit has no validation rows, so BIC decides."""
    validated = rows.unit_counts[code] > 1
    training = [kept.points(code, share) for kept, _ in splits] if validated else [rows.points(code, share)]
    room = min(points.rows for points in training) // plan.rows_a_component
    ks = [k for k in plan.ks if k <= room] or plan.ks[:1]
    if len(ks) == len(plan.shares) == 1:
        return ks[0], []
    best: tuple[int, list[Mixture], Floats] | None = None
    for place, k in enumerate(ks):
        ends = []
        for fold, points in enumerate(training):
            work = run(points, k, plan, TRIAL_TOLERANCE, TRIAL_ITERATIONS)
            ends.append((yield from part(work, place * len(training) + fold, len(ks) * len(training)))[-1])
        mixtures = [end.mixture for end in ends]
        if validated:
            held = [held.observations.take(held.members[code]) for _, held in splits]
            scores = np.concatenate(
                [mixture.score_samples(values) for mixture, values in zip(mixtures, held, strict=True)]
            )
        else:
            penalty = plan.method.n_parameters(k, points.columns) * np.log(points.rows) / 2
            scores, mixtures = np.array([ends[0].log_likelihood - penalty]), mixtures * len(splits)
        if best is None or _is_clear((scores - best[2]).clip(-MOST_GAIN_A_ROW, MOST_GAIN_A_ROW)):
            best = k, mixtures, scores
        elif place - ks.index(best[0]) >= PATIENCE:
            break
    assert best is not None
    return best[:2]


def _brier_scores(classifier: Classifier, held: Labelled) -> Floats:
    """Each row's squared error of the posteriors: smoother than right or wrong, and unlike log-loss, bounded."""
    errors = classifier.predict_proba(held.observations)
    errors[np.arange(len(errors)), held.codes] -= 1
    return np.square(errors).sum(axis=1)


def _is_clear(gains: Floats) -> bool:
    """Whether the mean gain is more than its standard error. If not, the simpler model is kept."""
    return bool(gains.mean() > gains.std() / np.sqrt(len(gains)) + 1e-9)
