"""Train one mixture for each class, and measure on held-out rows how well they classify.

The whole procedure, with its choice of K, is repeated inside each fold, so no row that is scored had a part in any
choice. It is then run once more on all the rows.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from gmmviz.arrays import Floats, Integers
from gmmviz.data.column import listed_names
from gmmviz.errors import InputError
from gmmviz.language import _
from gmmviz.model.classify.choice import Plan, Work, choose, part, run, together
from gmmviz.model.classify.classifier import Classifier, joined
from gmmviz.model.classify.labelled import Labelled, count_distinct
from gmmviz.model.diagnostics.agreement import confusion
from gmmviz.model.em import Step
from gmmviz.model.method import Method
from gmmviz.model.mixture import MOST_COMPONENTS, seeded
from gmmviz.model.observations.base import Observations
from gmmviz.model.observations.points import Points
from gmmviz.model.observations.rows import as_observations

PRIORS = ("observed", "equal")
MOST_CLASSES = 500
FOLDS = 5
TOLERANCE, MOST_ITERATIONS = 1e-4, 200
# A fold's fit is only scored, and its accuracy settles long before its likelihood does.
FOLD_ITERATIONS = 30

ROW_KS, ROW_SHARES, ENOUGH_TEST_ROWS = (1, 2, 3, 4, 6, 8, 12, 16), (0.0, 0.03, 0.3), 5000
# Recordings from one sitting are more alike than later ones will be, so validation would choose too low a floor.
FRAME_KS, FRAME_SHARES, ENOUGH_TEST_FRAMES = (1, 2, 4, 8, 16, 32), (0.2,), 50_000


@dataclass(frozen=True, eq=False)
class Training:
    """All but `done` are empty until the last snapshot."""

    done: float
    classifier: Classifier | None = None
    history: tuple[Step, ...] = ()  # over `classifier.joint`; the log-likelihood is of each row under its own class
    confusion: Integers | None = None  # held-out rows or recordings, true class by predicted class
    counts: tuple[int, ...] = ()  # the rows or recordings of each class
    floor_share: float = 0.0  # the least variance of a component, as a share of the variance within classes
    notes: tuple[str, ...] = ()

    @property
    def tested(self) -> int:
        return 0 if self.confusion is None else int(self.confusion.sum())

    @property
    def accuracy(self) -> float | None:
        """None if nothing could be held out."""
        return float(self.confusion.trace() / self.tested) if self.confusion is not None and self.tested else None


def train(
    values: ArrayLike | Observations,
    codes: ArrayLike,
    names: Sequence[str],
    *,
    recordings: ArrayLike | None = None,
    ks: Sequence[int] | None = None,
    covariance: str = "full",
    priors: str = "observed",
    seed: int = 0,
    measure: bool = True,
    relearn: Callable[[Integers], Observations] | None = None,
) -> Iterator[Training]:
    """`codes` are places in `names`, or -1 for no class. A class with no rows is left out of the classifier.

    With `recordings`, an integer for each row, whole recordings are held out, classified and counted.
    Without `measure` there is no held-out accuracy, and the same classifier takes a fraction of the time.
    For transformed rows, `relearn` gives all of them as a transform learned from only the rows named would make them.
    """
    if priors not in PRIORS:
        raise InputError(_("The priors must be 'observed' or 'equal', not {priors!r}.").format(priors=priors))
    method, random = Method(covariance), seeded(seed)
    rows, names, notes = _usable(as_observations(values), np.asarray(codes), tuple(names), recordings)
    default_ks, shares, enough = (
        (ROW_KS, ROW_SHARES, ENOUGH_TEST_ROWS) if recordings is None else (FRAME_KS, FRAME_SHARES, ENOUGH_TEST_FRAMES)
    )
    tried, least_rows = (default_ks, 2 * (rows.values.shape[1] + 1)) if ks is None else (_checked(ks), 1)
    plan = Plan(names, method, tried, least_rows, shares, priors == "equal", seed)
    if lone := [name for name, count in zip(names, rows.unit_counts, strict=True) if count == 1]:
        note = (
            _("Not in the held-out accuracy, having only one row: {names}.")
            if recordings is None
            else _("Not in the held-out accuracy, having only one recording: {names}.")
        )
        notes.append(note.format(names=listed_names(lone)))

    def work() -> Work[Training]:
        folds = rows.folds(FOLDS, enough, random) if measure else []
        table = np.zeros((rows.classes, rows.classes), dtype=np.intp)
        for place, held in enumerate(folds):
            seen = rows
            if relearn is not None:  # without recordings, each row's unit is its place among the given rows
                known = relearn(rows.units[~held]).take(rows.units)
                seen = replace(rows, observations=known, spread=known.spread(None))
            classifier, _runs, _share = yield from part(
                _fit(seen.take(~held), plan, FOLD_ITERATIONS), place, len(folds) + 1
            )
            table += _confusion(classifier, seen.take(held), whole_recordings=recordings is not None)
        classifier, runs, share = yield from part(_fit(rows, plan, MOST_ITERATIONS), len(folds), len(folds) + 1)
        counts = tuple(rows.unit_counts.tolist())
        return Training(1.0, classifier, _joint_history(runs, classifier.priors), table, counts, share, tuple(notes))

    return _snapshots(work())


def _snapshots(work: Work[Training]) -> Iterator[Training]:
    try:
        while True:
            yield Training(min(next(work), 0.999))
    except StopIteration as end:
        yield end.value


def _fit(rows: Labelled, plan: Plan, most_iterations: int) -> Work[tuple[Classifier, list[list[Step]], float]]:
    ks, share = yield from part(choose(rows, plan), 0, 2)
    works = [run(rows.points(code, share), k, plan, TOLERANCE, most_iterations) for code, k in enumerate(ks)]
    runs = yield from part(together(works, rows), 1, 2)
    return plan.classifier([steps[-1].mixture for steps in runs], rows), runs, share


def _confusion(classifier: Classifier, held: Labelled, whole_recordings: bool) -> Integers:
    if not whole_recordings:
        return confusion(held.codes, classifier.predict(held.observations), held.classes, held.classes)
    _units, first, places = np.unique(held.units, return_index=True, return_inverse=True)
    evidence = np.zeros((len(first), held.classes))
    np.add.at(evidence, places, classifier.frame_evidence(held.values))
    return confusion(held.codes[first], classifier.posteriors(evidence).argmax(axis=1), held.classes, held.classes)


def _joint_history(runs: list[list[Step]], priors: Floats) -> tuple[Step, ...]:
    """One run of the joint mixture. A class that converged early repeats its last step."""
    firsts = np.cumsum([0, *(steps[0].mixture.k for steps in runs[:-1])]).tolist()
    history = []
    for iteration in range(max(map(len, runs))):
        now = [steps[min(iteration, len(steps) - 1)] for steps in runs]
        total = sum(step.log_likelihood for step in now)
        floored = tuple(first + place for first, step in zip(firsts, now, strict=True) for place in step.floored)
        mixture = joined([step.mixture for step in now], priors)
        history.append(Step(iteration, mixture, total, total, all(step.converged for step in now), floored))
    return tuple(history)


def _usable(
    known: Observations, codes: Integers, names: tuple[str, ...], recordings: ArrayLike | None
) -> tuple[Labelled, tuple[str, ...], list[str]]:
    """The rows that have a class and a value, the classes that they have, and what was left out."""
    values = known.values
    units = np.arange(len(values)) if recordings is None else np.asarray(recordings)
    if codes.shape != (len(values),) or units.shape != codes.shape:
        message = _("There are {rows:,} rows, and each needs one label (and one recording, if any has).")
        raise InputError(message.format(rows=len(values)))
    if len(codes) and (codes.dtype.kind not in "iu" or codes.max() >= len(names)):
        message = _("Each class code must be a whole number below {classes}, or -1 for no class.")
        raise InputError(message.format(classes=len(names)))
    empty = np.isnan(values).all(axis=1)
    left_out = {
        _("Rows left out for having no label: {count:,}."): codes < 0,
        _("Rows left out for having no values: {count:,}."): empty & (codes >= 0),
    }
    notes = [note.format(count=rows.sum()) for note, rows in left_out.items() if rows.any()]
    kept = (codes >= 0) & ~empty
    present, codes = np.unique(codes[kept], return_inverse=True)
    if absent := sorted(set(range(len(names))) - set(present.tolist())):
        note = _("Classes left out for having no usable rows: {names}.")
        notes.append(note.format(names=listed_names([names[code] for code in absent])))
    names = tuple(names[code] for code in present)
    _check_classes(names, np.bincount(codes))
    points = Points(known.take(np.flatnonzero(kept)))
    if points.distinct_rows(2) == 1:
        raise InputError(_("All the labelled rows are identical, so nothing tells the classes apart."))
    rows = Labelled(points.observations, codes, units[kept], len(names), points.spread)
    if rows.unit_counts.sum() > count_distinct(rows.units):
        raise InputError(_("A recording has rows of more than one class. Give each recording a number of its own."))
    return rows, names, notes


def _check_classes(names: tuple[str, ...], rows: Integers) -> None:
    if not names:
        message = _("Training needs at least two classes, but the data has no labelled rows.")
    elif len(names) == 1:
        message = _("Training needs at least two classes, but the data has only one class, {names}.")
    elif len(names) > MOST_CLASSES:
        message = _("There are {count:,} classes; the limit is {most}. Check the label column.")
    elif len(names) > 20 and np.median(rows) == 1:
        message = _(
            "Most of the {count} classes have one row, so the labels look like measurements or row names. "
            "Choose a column that holds classes."
        )
    else:
        return
    raise InputError(message.format(names=listed_names(names), count=len(names), most=MOST_CLASSES))


def _checked(ks: Sequence[int]) -> tuple[int, ...]:
    if not len(ks) or not all(isinstance(k, int | np.integer) and 1 <= k <= MOST_COMPONENTS for k in ks):
        message = _("The number of components must be a whole number from 1 to {most}.")
        raise InputError(message.format(most=MOST_COMPONENTS))
    return tuple(sorted(set(map(int, ks))))
