"""A classifier with all that is needed to use it on raw rows or recordings, and how to train one."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from gmmviz.arrays import Floats, Integers
from gmmviz.data.audio import recordings as audio
from gmmviz.data.column import listed_names
from gmmviz.data.table import Column, Table
from gmmviz.errors import InputError
from gmmviz.fitting.matching import Names, aligned, as_table, has_columns, has_names
from gmmviz.fitting.problem import Errors, Problem, with_error_columns
from gmmviz.fitting.variables import Variables
from gmmviz.language import _
from gmmviz.model.classify import training as model
from gmmviz.model.classify.classifier import Classifier
from gmmviz.model.classify.training import Training
from gmmviz.model.method import Method
from gmmviz.model.observations.base import Observations
from gmmviz.model.observations.errors import rows_with_errors
from gmmviz.model.observations.rows import as_rows

FilePath = str | os.PathLike[str]


@dataclass(frozen=True, eq=False, repr=False)
class Classes(Variables):
    """A classifier with one mixture for each of C classes, as `gmmviz.train` and `gmmviz.load_classes` return it.

    Attributes
    ----------
    names : tuple of str
        The classes.
    columns : tuple of str
        The D columns that it classifies by.
    classifier : Classifier
        Each class's mixture (`mixtures`), number of components (`ks`) and prior (`priors`).
    accuracy : float or None
        The share of held-out rows or recordings that were classified rightly.
    confusion : ndarray of shape (C, C), or None
        Their counts, with a row for each true class.
    notes : tuple of str
        What was left out of training.
    """

    training: Training  # classes files keep all of it but the history
    label: str = ""
    covariance: str = "full"
    seed: int = 0
    from_audio: bool = False  # the columns are MFCCs, and what is classified is a whole recording
    numeric_labels: bool = False  # `predict` gives numbers, as the labels were
    protected: tuple[FilePath | None, ...] = ()  # the files it was made from, which saving may not overwrite

    def __post_init__(self) -> None:
        named = self.columns if self.transform is None else self.transform.columns
        if named != self.columns or len(set(named)) < len(named) or len(self.outputs) != self.classifier.columns:
            message = _("The mixtures have {columns} columns, which need one name each.")
            raise InputError(message.format(columns=self.classifier.columns))

    def __repr__(self) -> str:
        figure = "" if self.accuracy is None else f", held-out accuracy {self.accuracy:.1%}"
        return f"<Classes: {len(self.names)} in {len(self.columns)} columns{figure}>"

    @property
    def classifier(self) -> Classifier:
        assert self.training.classifier is not None
        return self.training.classifier

    @property
    def names(self) -> tuple[str, ...]:
        return self.classifier.names

    @property
    def accuracy(self) -> float | None:
        return self.training.accuracy

    @property
    def confusion(self) -> Integers | None:
        return self.training.confusion

    @property
    def notes(self) -> tuple[str, ...]:
        return self.training.notes

    def problem_for(self, table: Table, columns: Names = ()) -> Problem:
        """Another table, read as the one trained on was. A column of true classes is never classified by."""
        if self.label in table.names and self.label not in self.columns:
            table = table.with_roles({self.label: "label"})
        return Problem(table, **self.applied_to(table, columns))

    def predict_proba(self, X: Any, errors: Errors = None) -> Floats:
        """The posterior probability of each class.

        Parameters
        ----------
        X : array-like of shape (N, D), data frame or table; or a path, or a list of N paths
            Rows or, for speakers, recordings.
        errors : array-like of shape (N, D) or (N, D, D), dict or bool, optional
            As for `gmmviz.fit`. Classes that were trained with errors use a table's own by default.

        Returns
        -------
        ndarray of shape (N, C)
            The columns are in the order of `names`.
        """
        paths = [X] if isinstance(X, str | os.PathLike) else X
        if isinstance(paths, list | tuple) and paths and all(isinstance(path, str | os.PathLike) for path in paths):
            return self.classifier.posteriors(np.array([self.evidence(path)[-1] for path in paths]))
        table = as_table(X) if has_columns(X) else Table.from_array(as_rows(X, len(self.columns)), self.columns)
        problem = self.problem_for(with_error_columns(table, errors)).with_errors(aligned(errors, X))
        return self.classifier.predict_proba(problem.observations)

    def predict(self, X: Any, errors: Errors = None) -> np.ndarray:
        """The most probable class.

        Parameters
        ----------
        X, errors
            Rows and their errors, or recordings, as for `predict_proba`.

        Returns
        -------
        ndarray of shape (N,)
            Labels: numbers if those trained on were numbers, and text otherwise.
        """
        labels = np.array(self.names)
        if self.numeric_labels:
            numbers = labels.astype(float)
            labels = numbers.astype(int) if (numbers % 1 == 0).all() else numbers
        return labels[self.predict_proba(X, errors).argmax(axis=1)]

    def evidence(self, path: FilePath) -> Floats:
        """Each speaker's running total of log-likelihood through a recording.

        Parameters
        ----------
        path : str or path

        Returns
        -------
        ndarray of shape (frames, C)
            The last row is the whole recording's evidence.
        """
        self.require_audio()
        return self.classifier.evidence(audio.read_recording(path).frames)

    def require_audio(self) -> None:
        if not self.from_audio:
            raise InputError(_("These classes were trained on a table, so they classify tables and not recordings."))

    def save(self, path: FilePath, protect: Iterable[FilePath | None] = ()) -> None:
        """Write a classes file.

        Parameters
        ----------
        path : str or path
            A .json file, which `gmmviz.load_classes` and `gmmviz classify` read.
        protect : iterable of paths, optional
            Files that must not be overwritten, besides the one that was trained on.
        """
        from gmmviz.files.classes_file import save_classes

        save_classes(self, path, protect)


@dataclass(frozen=True, eq=False)
class Progress:
    done: float
    classes: Classes | None = None  # in the last snapshot only


def train(
    X: Any,
    labels: Any = None,
    *,
    columns: Names = (),
    errors: Errors = None,
    k: int | Sequence[int] | None = None,
    covariance: str = "full",
    priors: str | None = None,
    seed: int = 0,
) -> Classes:
    """Fit one mixture to each class, to classify by Bayes' rule.

    Parameters
    ----------
    X : array-like of shape (N, D), data frame, table or path
        The rows; or the path of a table; or that of a folder with a subfolder of recordings for each speaker.
    labels : str or array-like of shape (N,), optional
        A column's name, or each row's class. A pandas Series is matched to a data frame by its index.
        It is not needed for a folder, or for a table with just one column of labels.
    columns : str or list of str, optional
        The columns to classify by. The default is every column of measurements.
    errors : array-like of shape (N, D) or (N, D, D), dict or False, optional
        As for `gmmviz.fit`. The default is the table's own.
    k : int or list of int, optional
        The number of components in each class, or several to choose among on validation rows.
        The default is to choose from 1 to 16, or to 32 for speakers.
    covariance : str, default "full"
        The covariance type within each class, as for `gmmviz.fit`.
    priors : {"observed", "equal"}, optional
        The classes' prior probabilities. The default is "observed" for a table and "equal" for speakers.
    seed : int, default 0
        Fixes the folds and the starts.

    Returns
    -------
    Classes
        It has `predict`, `predict_proba`, `names`, and the held-out `accuracy` and `confusion`.
    """
    if not isinstance(X, str | os.PathLike):
        table = as_table(X, {labels: "label"} if isinstance(labels, str) else None)
    elif audio.is_folder(X):
        table = audio.read_folder(X)
    else:
        from gmmviz.data.readers.read import read_table

        table = read_table(os.fspath(X))
    if labels is not None and not isinstance(labels, str):
        table, labels = _with_labels(table, aligned(labels, X))
    ks = None if k is None else np.ravel(k).tolist()
    problem, label = labelled_problem(with_error_columns(table, errors), labels, columns)
    *_earlier, last = train_classes(problem.with_errors(aligned(errors, X)), label, ks, covariance, priors, seed)
    assert last.classes is not None
    return replace(last.classes, training=replace(last.classes.training, notes=table.notes + last.classes.notes))


def labelled_problem(table: Table, label: str | None = None, columns: Names = ()) -> tuple[Problem, str]:
    """The columns to classify by, and the name of the one to learn."""
    label = table.column(_only_label(table) if label is None else label).name
    return Problem.of(table.with_roles({label: "label"}), columns=columns), label


def train_classes(
    problem: Problem,
    label: str,
    ks: Sequence[int] | None = None,
    covariance: str = "full",
    priors: str | None = None,
    seed: int = 0,
) -> Iterator[Progress]:
    """A table of frames, as `audio.read_folder` gives, is trained and validated by recording."""
    table, column = problem.table, problem.table.column(label)
    if label in problem.columns:
        message = _("Column '{name}' is the label, so it cannot be one of the columns to classify by.")
        raise InputError(message.format(name=label))
    if problem.weight_column is not None:
        message = _("Classes cannot be trained with row weights. Give column '{name}' another role.")
        raise InputError(message.format(name=problem.weight_column))
    _checked = problem.points
    from_audio = problem.columns == audio.COLUMNS and audio.RECORDING in table.names
    names, codes = column.classes()

    def relearn(rows: Integers) -> Observations:
        learned = replace(problem, table=table.take(rows)).transformed(problem.recipe)
        return replace(problem, transform=learned.transform).observations

    for training in model.train(
        problem.observations,
        codes,
        names,
        recordings=table.column(audio.RECORDING).classes()[1] if from_audio else None,
        ks=ks,
        covariance=covariance,
        priors=priors or ("equal" if from_audio else "observed"),
        seed=seed,
        relearn=relearn if problem.recipe else None,
    ):
        if training.classifier is None:
            yield Progress(training.done)
    unlabelled = replace(table, columns=tuple(other for other in table.columns if other is not column))
    variables: dict[str, Any] = problem.model_variables | {
        "by_position": problem.columns == table.features and not (has_names(table) and has_names(unlabelled)),
        # Mixtures of values that were taken as exact have their errors in their own widths already.
        "ignore_errors": not rows_with_errors(problem.observations),
        "offered": (),
    }
    numeric = column.numbers is not None and are_numbers(names)
    settings = Method(covariance).covariance, int(seed), from_audio, numeric, (table.source,)
    yield Progress(1.0, Classes(training, label, *settings, **variables))


def are_numbers(names: Sequence[str]) -> bool:
    try:
        return bool(np.isfinite(np.array(names).astype(float)).all())
    except ValueError:
        return False


def _only_label(table: Table) -> str:
    if len(table.labels) == 1:
        return table.labels[0]
    message = (
        _("The table has several columns of labels. Name the one to learn (--label) from {names}.")
        if table.labels
        else _("The table has no column of labels. Name the one to learn (--label) from {names}.")
    )
    raise InputError(message.format(names=listed_names(table.labels or table.names, 20)))


def _are_same(one: Column, other: Column) -> bool:
    if one.numbers is None or other.numbers is None:
        return one.numbers is other.numbers and one.text() == other.text()
    return np.array_equal(one.numbers, other.numbers, equal_nan=True)


def _with_labels(table: Table, labels: Any) -> tuple[Table, str]:
    """The table with one more column, and its name. Labels that are text stay text, even "007"."""
    given = Table.from_array(labels)
    if len(given.columns) != 1 or given.rows != table.rows:
        message = _("There are {rows:,} rows, so the labels must be one list of {rows:,}.")
        raise InputError(message.format(rows=table.rows))
    (column,) = given.columns
    # In train(frame, frame["kind"].values) the labels are one of the columns, and must not be learned from themselves.
    others = tuple(other for other in table.columns if not _are_same(other, column))
    table = replace(table, columns=others if others and has_names(table) else table.columns)
    name = column.name if has_names(given) else "label"
    while name in table.names:
        name += "_"
    cells = np.asarray(labels, dtype=object).ravel()
    if any(isinstance(cell, str) for cell in cells):
        texts = (str(cell) if read else None for cell, read in zip(cells, column.text(), strict=True))
        return table.with_column(Column.of_text(name, "label", texts)), name
    return table.with_column(replace(column, name=name, role="label")), name
