"""Match what belongs together: a model's columns to a table's by name, and a pandas Series to rows by index."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from os import PathLike
from typing import Any

from gmmviz.data.column import listed_names
from gmmviz.data.readers.meaning.interpret import interpreted
from gmmviz.data.readers.options import ReadOptions, Role
from gmmviz.data.table import Table, distinct_names
from gmmviz.data.tabular import spreadsheet_text
from gmmviz.errors import InputError
from gmmviz.language import _

Names = str | Iterable[str]


def listed(names: Names | None) -> tuple[str, ...]:
    return () if names is None else (names,) if isinstance(names, str) else tuple(map(str, names))


def stand_in_names(columns: int) -> tuple[str, ...]:
    """The names x1, x2, … of columns that have none."""
    return tuple(distinct_names([""] * columns))


def has_names(table: Table) -> bool:
    return table.names != stand_in_names(len(table.columns)) or bool(table.options and table.options.header_row)


def has_columns(X: object) -> bool:
    """Whether X is a table, data frame, dictionary or record array, rather than bare numbers."""
    named = getattr(getattr(X, "dtype", None), "names", None)
    return bool(named) or hasattr(X, "columns") or isinstance(X, Mapping)


def as_table(X: Any, roles: Mapping[str, Role] | None = None, options: ReadOptions | None = None) -> Table:
    """Anything array-like as a table. A data frame's cells mean what they would in a file, but keep their places.

    `roles` are those of its columns that the caller has a use for. Bare numbers are taken as they are, unless there are
    `options` to read them by. The pandas Series in a dictionary are matched by index.
    """
    if isinstance(X, str | PathLike):
        raise InputError(_("X must be the rows themselves. For a file, give gmmviz.read(path)."))
    table = Table.from_array({name: aligned(X[name], X) for name in X} if isinstance(X, Mapping) else X)
    if table is X or not table.rows or not (has_columns(X) or hasattr(X, "iloc") or options):
        return table
    headings = table.names if has_names(table) else [""] * len(table.columns)
    read = interpreted(table.columns, headings, options or ReadOptions(roles=roles or {}, stack=False))
    return read if read.features or options else table


def aligned(values: Any, X: Any) -> Any:
    """`values` in the order of the rows of X, where both have a pandas index; otherwise `values` as they are."""
    indexed = (each for each in (X.values() if isinstance(X, Mapping) else [X]) if hasattr(each, "iloc"))
    rows = next(indexed, None)
    if rows is None or not hasattr(values, "iloc") or values.index.equals(rows.index):
        return values
    if not (values.index.is_unique and rows.index.isin(values.index).all()):
        raise InputError(
            _(
                "A pandas Series is matched to the rows by its index, but this one does not have each row's index "
                "exactly once. To match by position, give its .to_numpy()."
            )
        )
    return values.reindex(rows.index)


def match_columns(table: Table, wanted: Sequence[str], by_position: bool = False) -> tuple[str, ...]:
    """The table's columns for a model that takes `wanted`: by name or, where either side has no names, in order."""
    found = [_column_called(table, name) for name in wanted]
    if None not in found and len(set(found)) == len(found) and (has_names(table) or not by_position):
        return tuple(name for name in found if name is not None)
    where = table.name or _("the table")
    if has_names(table) and not by_position:
        absent = [name for name, match in zip(wanted, found, strict=True) if match is None] or wanted
        message = _(
            "The model needs the columns {wanted}, but {table} has no {absent}. "
            "Its columns are {names}. Rename them, or name the ones to use in order (--columns)."
        )
        lists = {"wanted": wanted, "absent": absent, "names": table.names}
        raise InputError(message.format(table=where, **{key: listed_names(one, 20) for key, one in lists.items()}))
    numeric = tuple(column.name for column in table.columns if column.numbers is not None)
    for candidates in (table.features, numeric):
        if len(candidates) == len(wanted):
            return candidates
    message = _(
        "The model has {wanted} columns, but {table} has {found} of numbers, "
        "and there are no names to match them by. Name the ones to use in order (--columns)."
    )
    raise InputError(message.format(wanted=len(wanted), table=where, found=len(numeric)))


def _column_called(table: Table, name: str) -> str | None:
    # gmmviz's exports put an apostrophe before a name that looks like a formula.
    for spelling in (name, spreadsheet_text(name)):
        with suppress(InputError):
            return table.column(spelling).name
    return None
