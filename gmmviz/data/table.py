"""An immutable table: named columns of equal length, each with a role."""

import textwrap
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from gmmviz.arrays import Floats
from gmmviz.data.column import Cells, Column, listed_names, read_cells
from gmmviz.data.readers.meaning import errors, histogram
from gmmviz.data.readers.meaning.roles import is_bracketed
from gmmviz.data.readers.options import NUMERIC_ROLES, ReadOptions, Role, check_role
from gmmviz.data.readers.text.numerals import kind
from gmmviz.errors import InputError
from gmmviz.language import _, ngettext

__all__ = ["Cells", "Column", "Role", "Table", "distinct_names"]

CLASS_NAMES = ("class", "label", "species", "group", "target")


@dataclass(frozen=True, eq=False)
class Table:
    columns: tuple[Column, ...]
    name: str = ""
    source: Path | None = None
    checksum: str = ""  # SHA-256 of the source file, in hexadecimal
    options: ReadOptions | None = None  # how the source was read, with everything detected filled in
    notes: tuple[str, ...] = ()  # what was left out or assumed, in plain words

    def __post_init__(self) -> None:
        if len({len(column) for column in self.columns}) > 1:
            raise InputError(_("The columns of a table must all have the same number of rows."))
        if len(set(self.names)) < len(self.columns):
            raise InputError(_("Two columns have the same name. Give each its own."))

    @property
    def rows(self) -> int:
        return len(self.columns[0]) if self.columns else 0

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.columns)

    @property
    def features(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.columns if column.role == "feature")

    @property
    def labels(self) -> tuple[str, ...]:
        """In file order, except that those named as classes come first: the first is the default."""
        names = (column.name for column in self.columns if column.role == "label")
        return tuple(sorted(names, key=lambda name: name.strip().casefold() not in CLASS_NAMES))

    def __repr__(self) -> str:
        return f"<Table of {self.rows:,} rows: {textwrap.shorten(', '.join(self.names), 200)}>"

    def size_in_words(self) -> str:
        parts = (
            ngettext("{count:,} row", "{count:,} rows", self.rows).format(count=self.rows),
            ngettext("{count:,} column", "{count:,} columns", len(self.columns)).format(count=len(self.columns)),
            ngettext("{count:,} feature", "{count:,} features", len(self.features)).format(count=len(self.features)),
        )
        return ", ".join(parts)

    def notes_given(self, used: Sequence[str]) -> tuple[str, ...]:
        """The notes, less those that say why one of the columns in use is no feature."""
        moot = {column.note for column in self.columns if column.name in used and column.role != "feature"}
        return tuple(note for note in self.notes if note not in moot)

    def column(self, name: str) -> Column:
        """The column of this name. Case and outer space are forgiven where only one column can be meant."""
        found = [column for column in self.columns if column.name == name] or [
            column for column in self.columns if column.name.strip().casefold() == name.strip().casefold()
        ]
        if len(found) == 1:
            return found[0]
        message = _("There is no column '{name}' in {table}. Its columns are {names}.")
        raise InputError(
            message.format(name=name, table=self.name or _("the table"), names=listed_names(self.names, 30))
        )

    def matrix(self, names: Sequence[str]) -> Floats:
        """The (N, D) values of the named columns, NaN where missing.

        A limit such as <0.5 gives 0.5, and a range its middle: see `bounds`. Any other cell that is neither a number
        nor missing is refused.
        """
        values = np.empty((self.rows, len(names)))
        for place, name in enumerate(names):
            values[:, place] = self.column(name).checked_numbers()
        return values

    def bounds(self, names: Sequence[str]) -> tuple[Floats, Floats] | None:
        """What the cells of the named columns are known to lie between, or None if every cell is exact.

        Returns
        -------
        lower, upper : ndarray of shape (N, D)
            Equal for an exact cell, infinite at the open end of a limit, and NaN for a missing cell.
            In a histogram they are the edges of each row's bin.
        """
        columns, is_histogram = [self.column(name) for name in names], self.count_column(names) is not None
        given = {
            at: one.bounds
            for at, one in enumerate(columns)
            if one.bounds is not None and (is_histogram or not one.binned)
        }
        if all(np.isnan(bounds).all() for bounds in given.values()):
            return None
        lower = self.matrix(names)
        upper = lower.copy()
        for at, bounds in given.items():
            inexact = ~np.isnan(bounds[:, 0] + lower[:, at])
            lower[inexact, at], upper[inexact, at] = bounds[inexact].T
        return lower, upper

    def errors(self, names: Sequence[str]) -> Floats | None:
        """The measurement errors of the named columns, or None if none of them has any.

        Returns
        -------
        ndarray of shape (N, D) or (N, D, D)
            One standard deviation in each column's own units or, if the table correlates two of them, covariances.
            They are zero for a column without errors, a missing value and a limit, and never NaN.
        """
        return errors.error_array([self.column(name) for name in names], self.columns)

    def count_column(self, names: Sequence[str] = ()) -> str | None:
        """The column that says how often each row was seen, unless it is among the `names` to be fitted."""
        return next((one.name for one in self.columns if one.role == "count" and one.name not in names), None)

    def counts(self, names: Sequence[str] = ()) -> Floats | None:
        """The (N,) values of `count_column`, with zero for an empty cell, or None if there is no such column."""
        name = self.count_column(names)
        return None if name is None else np.nan_to_num(self.column(name).checked_numbers())

    def with_roles(self, roles: Mapping[str, Role]) -> "Table":
        """The table with these columns in other roles. Counts beside a grid of values make it a histogram."""
        columns = list(self.columns)
        for name, role in roles.items():
            check_role(name, role)
            at = self.columns.index(self.column(name))
            if columns[at].role == role and columns[at].question != "role":
                continue
            if role in NUMERIC_ROLES and columns[at].numbers is None:
                raise InputError(columns[at].complaint())
            error = errors.error_of(columns, at) if role == "error" else None
            columns[at] = columns[at].with_role(role, error=error).with_faults_marked()
        if any(
            "count" in (old.role, new.role) and old is not new for old, new in zip(self.columns, columns, strict=True)
        ):
            columns = histogram.with_bins(columns)
        return self._with_reasons_of(columns)

    def with_errors(self, pairs: Mapping[str, str]) -> "Table":
        """The table with these columns of errors, by the feature that each belongs to, in place of any it had.

        A column's scale is read from its name, unless it is followed by one: ``{"age": "err:2sigma%"}``.
        """
        columns = {column.name: column for column in self.columns}
        for feature, given in pairs.items():
            name, scale = errors.split_scale(given)
            column, of = self.column(name), self.column(feature).name
            if column.name == of or column.numbers is None:
                message = _("Column '{name}' cannot be its own error. Name another column.").format(name=of)
                raise InputError(column.complaint() or message)
            for old in columns.values():
                if old.error and old.error.of == of and not old.error.correlated_with:
                    columns[old.name] = old.with_role("text")
            error = errors.scaled(of, scale or column.name)
            columns[column.name] = column.with_role("error", error=error).with_faults_marked()
            columns[of] = columns[of].with_role("feature")
        return self._with_reasons_of(list(columns.values()))

    def _with_reasons_of(self, columns: Sequence[Column]) -> "Table":
        """The table with these columns, and without the notes on roles that they no longer have."""
        stale = {column.note for column in self.columns} - {column.note for column in columns}
        asked = (column.note for column in columns if column.question and column.note not in self.notes)
        return replace(self, columns=tuple(columns), notes=(*asked, *(one for one in self.notes if one not in stale)))

    def with_column(self, column: Column) -> "Table":
        """The table with this column in place of its namesake, or at the end."""
        return replace(self, columns=tuple(({old.name: old for old in self.columns} | {column.name: column}).values()))

    def take(self, rows: Any) -> "Table":
        """The rows picked by an array of places, a mask or a slice."""
        if not isinstance(rows, slice):
            rows = np.asarray(rows)
            rows = np.flatnonzero(rows) if rows.dtype == bool else rows.astype(np.intp, copy=False)
        return replace(self, columns=tuple(column.take(rows) for column in self.columns))

    def appended(self, values: Mapping[str, Any]) -> "Table":
        """The table with more rows at the end. Columns that are not named are empty there."""
        given = {self.column(name).name: np.asarray(new, dtype=float).ravel() for name, new in values.items()}
        empty = np.full(max(map(len, given.values()), default=0), np.nan)
        return replace(self, columns=tuple(column.appended(given.get(column.name, empty)) for column in self.columns))

    @classmethod
    def from_array(cls, X: Any, names: Sequence[str] | None = None) -> "Table":
        """From anything array-like. Numbers are features and text is labels; `interpreted` gives other roles."""
        if isinstance(X, Table):
            return X
        if hasattr(X, "column_names") or hasattr(X, "columns") or isinstance(X, Mapping):
            keys = list(X) if isinstance(X, Mapping) else list(getattr(X, "column_names", None) or X.columns)
            by_place = hasattr(X, "iloc")  # pandas allows one name twice
            series = [X.iloc[:, place] if by_place else X[key] for place, key in enumerate(keys)]
            own = [key if isinstance(key, str) else "" for key in keys]
        else:
            series, own = _series_of(X)
        if names is not None and len(names) != len(series):
            message = _("There are {names} names for {columns} columns.")
            raise InputError(message.format(names=len(names), columns=len(series)))
        named = zip(distinct_names(own if names is None else names), series, strict=True)
        return cls(tuple(_column_of(name, values) for name, values in named))

    def to_bytes(self) -> bytes:
        from gmmviz.data.storage import packed

        return packed(self)

    @classmethod
    def from_bytes(cls, stored: bytes) -> "Table":
        from gmmviz.data.storage import unpacked

        return cls(**unpacked(stored))


def distinct_names(names: Iterable[str]) -> list[str]:
    """Blank names become x1, x2, ... by place, and a repeated name gets a number."""
    given = list(names)
    reserved = set(given)
    chosen: dict[str, None] = {}
    for place, name in enumerate(given, start=1):
        stem = candidate = name or f"x{place}"
        count = 1
        while candidate in chosen or (candidate != name and candidate in reserved):
            count += 1
            candidate = f"{stem}_{count}"
        chosen[candidate] = None
    return list(chosen)


def _series_of(X: Any) -> tuple[list[Any], list[str]]:
    """The columns of an array, and their names where it has any."""
    try:
        array = np.asanyarray(X)
    except ValueError:
        raise InputError(_("The rows have different lengths. Give every row one value for each column.")) from None
    if array.dtype.names and array.ndim == 1:
        return [array[name] for name in array.dtype.names], list(array.dtype.names)
    if array.ndim == 1:
        name = getattr(X, "name", None)
        return [X if hasattr(X, "iloc") else array], [name if isinstance(name, str) else ""]
    if array.ndim != 2:
        raise InputError(_("The data must have rows and columns, but its shape is {shape}.").format(shape=array.shape))
    return list((array if np.ma.isMaskedArray(array) else np.asarray(array)).T), [""] * array.shape[1]


def _column_of(name: str, values: Any) -> Column:
    array = np.asarray(values)
    if array.ndim != 1 or array.dtype.kind == "c":
        raise InputError(_("Column '{name}' must hold one real number in each row.").format(name=name))
    if array.dtype.kind in "mM":
        return Column.of_text(name, "text", (None if np.isnat(moment) else str(moment) for moment in array))
    absent = np.asarray(values.isna()) if hasattr(values, "isna") else np.ma.getmask(values)
    if absent.any():
        array = np.where(absent, np.nan if array.dtype.kind in "biuf" else np.array(None), array)
    is_category = str(getattr(values, "dtype", "")) == "category"
    try:
        numbers = array.astype(float)
    except (ValueError, TypeError):
        cells = Cells.of(None if cell is None or cell != cell else str(cell) for cell in array)
        return Column(name, "label", None, cells) if is_category else _column_of_cells(name, cells)
    return Column(name, "label" if is_category else "feature", numbers)


def _column_of_cells(name: str, cells: Cells) -> Column:
    """Mostly numbers is a feature with dirty cells, as in a file. One typo must not drop a column from a fit."""
    texts = cells.strings()
    kinds = Counter(kind(texts[code]) for code in cells.codes[:: max(len(cells.codes) // 400, 1)] if code >= 0)
    if kinds["number"] < max(kinds["word"], 1):
        return Column(name, "label", None, cells)
    numbers, is_dirty, bounds = read_cells(cells)
    rows = np.where(is_dirty, -1 - np.arange(len(is_dirty)), 0).astype(np.int32)
    column = Column(name, "feature", numbers, cells, rows if rows.any() else None, bounds)
    return column.with_role("label") if is_bracketed(column) else column
