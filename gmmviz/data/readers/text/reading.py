"""From text to a grid of cells, with its separator, header and orientation found."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import islice, zip_longest

from gmmviz.data.limits import check_shape
from gmmviz.data.readers.meaning.orientation import is_transposed
from gmmviz.data.readers.options import ONE_COLUMN, ReadOptions
from gmmviz.data.readers.source import Progress
from gmmviz.data.readers.text import sections
from gmmviz.data.readers.text.grid import Grid, read_grid
from gmmviz.data.readers.text.layout import ROWS_JUDGED, find_layout
from gmmviz.data.readers.text.numerals import kind
from gmmviz.data.readers.text.records import OpenQuote, Record, records
from gmmviz.data.readers.text.separator import find_separator
from gmmviz.errors import InputError
from gmmviz.language import _

HEAD_BYTES = 1 << 18
_FEW_ROWS = 16


def text_grid(text: bytes, options: ReadOptions, progress: Progress, *, whole: bool = True) -> tuple[Grid, ReadOptions]:
    """The cells of UTF-8 text, and the layout found. `whole` is false if these are only a file's first lines."""
    if re.match(rb"\s*(<[?!]|<(html|table|meta|body|head)\b|<\w+( [^>]*)?>\s*<)", text, re.IGNORECASE):
        raise InputError(_("This is XML or HTML, not a table. Save the data as CSV."))
    text, options, _parts, notes = sections.one_table(text, options)
    text, sized = sections.without_size_line(text, options)
    blank = len(text) - len(text.lstrip(b"\n")) if text.startswith(b"\n") else 0
    head = text[blank : text.find(b"\n", blank + HEAD_BYTES) + 1 or None]
    if len(head) > 64 * HEAD_BYTES:
        raise InputError(_("A line is millions of characters long. Put each observation on a line of its own."))
    separator = options.separator or find_separator(head.decode(), options.decimal)
    first: list[Record] = []
    try:
        first.extend(islice(records(head.decode(), separator, blank + 1), (options.header_row or 0) + 10 * ROWS_JUDGED))
    except OpenQuote:
        if whole and blank + len(head) == len(text):  # otherwise the cell may close after the head
            sections.check_is_table(first)
            raise
    if options.separator is None:
        sections.check_is_table(first)
    found = replace(options, separator=separator, size_line=True if sized else options.size_line)
    is_short = len(first) <= _FEW_ROWS + 40 and text.count(b"\n") <= blank + _FEW_ROWS + 40
    every = list(records(text.decode(), separator)) if options.transpose or (is_short and whole) else []
    if every and (turned := transposed_grid(every, every, found)):
        grid, found = turned
    else:
        layout = find_layout(first, options.header_row, spaced=separator == " ")
        if separator == ONE_COLUMN and options.separator is None and not layout.numeric:
            raise InputError(
                _("No columns of numbers were found. If this is a table, choose its separator (--separator).")
            )
        grid = read_grid(text, separator, layout, progress, whole=whole)
        if options.separator is None and options.header_row is None and whole and _is_prose(grid, first):
            raise sections.no_table(next(record for record in first if record.filled and not record.comment))
        found = replace(found, header_row=layout.header_line)
    grid.notes[:0] = notes + sized
    return grid, found


def _is_prose(grid: Grid, head: Sequence[Record]) -> bool:
    """Whether what passed for the rows is words between spaces, or a line or two picked from among many others."""
    layout, lines = grid.layout, [record for record in head if record.filled and not record.comment]
    is_wordy = len(layout.numeric) < len(layout.names)
    is_picked = is_wordy and grid.rows < 5 and len(lines) > 2 * grid.rows + bool(layout.header_line)
    is_picked |= (grid.rows == 1 and len(lines) > 4) or any(name in ("{", "}") for name in layout.names)
    return bool(lines) and (is_picked or (layout.spaced and (not layout.numeric or (is_wordy and grid.rows < 3))))


def transposed_grid(
    head: Sequence[Record], every: Iterable[Record], options: ReadOptions
) -> tuple[Grid, ReadOptions] | None:
    """The grid with a row for each column of these records, if each column is a point. Its lines are those columns."""
    rows = [record for record in head if record.filled and not record.comment]
    if not rows or (len(rows) > _FEW_ROWS and not options.transpose):
        return None
    numbered = [row for row in rows if any(kind(cell) == "number" for cell in row.cells[1:50])]
    width = max(row.extent for row in rows)
    has_names = any(2 * len(row.filled) > width for row in rows if row not in numbered)
    transpose, notes = is_transposed(len(numbered), width, options, has_names=has_names)
    if not transpose:
        return None
    cells = [record.cells for record in every if len(record.filled) > 1 and not record.comment]
    check_shape(width, len(cells))
    turned = [
        Record(at, list(column), text=" ".join(column))
        for at, column in enumerate(zip_longest(*cells, fillvalue=""), start=1)
    ]
    layout = find_layout(turned[: (options.header_row or 0) + ROWS_JUDGED], options.header_row)
    grid = Grid(layout, notes=notes)
    grid.add_records(turned[layout.first_line - 1 :], last=True)
    return grid, replace(options, transpose=True, header_row=layout.header_line)
