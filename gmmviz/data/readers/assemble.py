"""From a grid of strings to columns of numbers or text, with their names."""

import unicodedata
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from gmmviz.data.column import listed_lines, listed_names
from gmmviz.data.readers.meaning import roles
from gmmviz.data.readers.meaning.interpret import interpreted
from gmmviz.data.readers.meaning.summaries import summary_rows
from gmmviz.data.readers.options import NUMERIC_ROLES, ReadOptions
from gmmviz.data.readers.source import Progress
from gmmviz.data.readers.text import values
from gmmviz.data.readers.text.grid import Grid
from gmmviz.data.table import Column, Table, distinct_names
from gmmviz.errors import InputError
from gmmviz.language import _

# Beyond this, a clean feature keeps only its numbers, as its cells would take three times their memory.
_ROWS_KEPT_AS_WRITTEN = 100_000


def table_of_grid(grid: Grid, options: ReadOptions, progress: Progress) -> Table:
    """`options` holds the layout already found; the table's own add the decimal mark."""
    if not grid.rows:
        raise InputError(_("There are no rows of data."))
    headed = zip(grid.layout.names, grid.columns(), strict=True)
    used = [(heading, strings) for heading, strings in headed if heading or values.sample_of(strings)]
    used = [part for at, one in enumerate(used, 1) for part in values.with_errors_apart(*one, f"x{at}")]
    headings = [unicodedata.normalize("NFC", heading) for heading, _cells in used]
    strings = dict(zip(_column_names(headings), (cells for _heading, cells in used), strict=True))
    shares = {name: values.number_share(cells, options.missing) for name, cells in strings.items()}
    forced = {name.strip().casefold() for name, role in options.roles.items() if role in NUMERIC_ROLES}
    numeric = {
        name: cells
        for name, cells in strings.items()
        if shares[name] >= 0.5 or (shares[name] > 0 and name.casefold() in forced)
    }
    columns, notes, lines = [], grid.all_notes(), grid.lines()
    marks = (
        dict.fromkeys(numeric, options.decimal)
        if options.decimal
        else values.decimal_marks(numeric, options.separator, lines)
    )
    for name, cells in strings.items():
        if name in numeric:
            column, more = values.numeric_column(name, cells, lines, marks[name], options.missing)
            notes += more
        else:
            column = Column(name, "text")
            if shares[name] >= 0.2:
                note = _("Column '{name}' has some numbers but mostly other text, so it is not a feature.")
                column = replace(column, note=note.format(name=name))
        if _needs_cells(column, cells):
            column = replace(column, cells=values.cells_of(cells, options.missing))
        columns.append(column)
        progress(len(columns) / len(strings))
    quoted = {grid.layout.names[at] for at in grid.layout.quoted}
    for at, heading in enumerate(headings):
        if heading in quoted and (heading or not at) and columns[at].numbers is not None:
            columns[at] = roles.as_quoted(columns[at], is_corner=not heading and any(headings))
    if count := summary_rows([column.numbers for column in columns if column.numbers is not None]):
        note = _("{lines}: totals or other statistics of the rows above, left out.")
        notes.append(note.format(lines=listed_lines(lines[-count:])))
        columns, lines = [column.take(slice(-count)) for column in columns], lines[:-count]
    if starred := [one.name for one in columns if one.name in numeric and "*" in values.sample_of(strings[one.name])]:
        notes.append(_("A * was read as a missing value in {names}.").format(names=listed_names(starred)))
    used_marks = set(marks.values())
    decimal = used_marks.pop() if len(used_marks) == 1 else options.decimal
    return interpreted(columns, headings, replace(options, decimal=decimal), notes, lines)


def _column_names(headings: Sequence[str]) -> list[str]:
    has_corner = any(headings) and not headings[0] and "row" not in headings
    return distinct_names(["row", *headings[1:]] if has_corner else headings)


def _needs_cells(column: Column, strings: Any) -> bool:
    if (
        column.numbers is None
        or column.dirty is not None
        or column.bounds is not None
        or len(strings) <= _ROWS_KEPT_AS_WRITTEN
    ):
        return True
    is_whole = not any("." in cell or "," in cell for cell in values.sample_of(strings))
    return is_whole and bool(values.sample_of(strings, r"^(\+|0\d|\d{16})"))
