"""The body of a table as columns of strings, with comments, empty rows and footers set aside."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

import numpy as np

from gmmviz.arrays import Integers
from gmmviz.data.column import listed_lines, shortened
from gmmviz.data.limits import check_shape
from gmmviz.data.readers.options import ONE_COLUMN
from gmmviz.data.readers.source import Progress
from gmmviz.data.readers.text.layout import Layout
from gmmviz.data.readers.text.numerals import kind
from gmmviz.data.readers.text.records import COMMENTS, OpenQuote, Record, records
from gmmviz.data.readers.text.values import as_arrow
from gmmviz.errors import InputError
from gmmviz.language import _

BLOCK_BYTES = 1 << 20
_EDGE_BYTES = 1 << 13
# Up to these sizes, reading in Python takes less time than importing pyarrow.
SMALL_BYTES, SMALL_CELLS = 1 << 16, 10_000
_LONGEST_FOOTER = 30
_SUMMARY = re.compile(
    r"((grand |sub)?totals?|sum|summe|gesamt|mean|average|avg|median|std|st\.? ?dev|sd|合计|总计|平均值?|标准差"
    r"|mittelwert|moyenne|promedio|m[eé]dia|somme|suma|totale|итого|среднее|standard deviation):?",
    re.I,
)
_ODD_LINES = {
    "empty": _("{lines}: empty, left out."),
    "comment": _("{lines}: a comment, left out."),
    "header": _("{lines}: the names of the columns again, left out."),
    "short": _("{lines}: too few cells, so the last columns are missing."),
}


@dataclass
class Grid:
    """Gathers rows block by block. A chunk of a column is a pyarrow array with empty cells null, or a tuple of str."""

    layout: Layout
    chunks: list[list[Any]] = field(default_factory=list)
    line_chunks: list[Integers] = field(default_factory=list)
    odd_lines: dict[str, list[int]] = field(default_factory=dict)  # by key of _ODD_LINES
    notes: list[str] = field(default_factory=list)
    rows: int = 0

    def columns(self) -> list[Any]:
        """Each a list of str if the table is small, and otherwise a pyarrow array."""
        columns = zip(*self.chunks, strict=True)
        if self.rows * len(self.layout.names) <= SMALL_CELLS and all(type(one[0]) is tuple for one in self.chunks):
            return [list(chain(*chunks)) for chunks in columns]
        return [as_arrow(chunks) for chunks in columns]

    def lines(self) -> Integers:
        return np.concatenate(self.line_chunks)

    def all_notes(self) -> list[str]:
        counted = [_ODD_LINES[what].format(lines=listed_lines(lines)) for what, lines in self.odd_lines.items()]
        return [*self.layout.notes, *counted, *self.notes]

    def add_columns(self, columns: Sequence[Any], lines: Integers) -> None:
        self.rows += len(lines)
        check_shape(self.rows, len(columns))
        self.chunks.append(list(columns))
        self.line_chunks.append(lines)

    def add_records(self, given: Iterable[Record], *, last: bool) -> None:
        rows = [record for record in given if self._is_row(record)]
        while last and rows and self.rows + len(rows) > 1 and (length := self._footer_length(rows)):
            self.notes[:0] = [
                _("Line {line} was left out as a footer: '{text}'.").format(line=row.line, text=shortened(row.text))
                for row in rows[-length:]
            ]
            del rows[-length:]
            last = len(self.notes) < _LONGEST_FOOTER
        check_shape(self.rows + len(rows), len(self.layout.names))
        if rows:
            columns = list(zip(*map(self._padded, rows), strict=True))
            if self.rows * len(columns) > SMALL_CELLS:  # a large table's cells would take far more memory as str
                columns = [as_arrow([cells]).chunk(0) for cells in columns]
            self.add_columns(columns, np.array([row.line for row in rows], np.int32))

    def _is_row(self, record: Record) -> bool:
        if not any(record.cells):
            what = "empty"
        elif self.layout.is_comment(record):
            what = "comment"
        elif self.layout.header_line and tuple(record.cells) == self.layout.names and self._is_wordy(record):
            what = "header"
        else:
            return True
        self.odd_lines.setdefault(what, []).append(record.line)
        return False

    def _is_wordy(self, record: Record) -> bool:
        return any(kind(record.cells[place]) == "word" for place in self.layout.numeric)

    def _padded(self, record: Record) -> list[str]:
        """The cells of a row, one for each column."""
        width, count = len(self.layout.names), len(record.cells)
        if count == width:
            return record.cells
        if record.extent > width or self.layout.spaced:
            message = (
                _(
                    "Line {line} has {count} cells where the table has {width}, so column {column} is extra: '{text}'. "
                    "Correct the line, or choose another separator or header row."
                )
                if record.extent > width
                else _(
                    "Line {line} has {count} cells where the table has {width}, so column {column} is empty: '{text}'. "
                    "Correct the line, or choose another separator or header row."
                )
            )
            column, text = min(record.extent, width) + 1, shortened(record.text)
            raise InputError(
                message.format(line=record.line, count=record.extent, width=width, column=column, text=text)
            )
        if count < width:
            self.odd_lines.setdefault("short", []).append(record.line)
        return record.cells[:width] + [""] * (width - count)

    def _footer_length(self, rows: Sequence[Record]) -> int:
        """How many of the last rows are a remark or a summary such as a total."""
        row, numeric = rows[-1], self.layout.numeric
        first = row.filled[0]
        if not numeric or kind(first) != "word" or re.match(r"[-+~.]?\d|[<>≤≥]", first):
            return 0
        if _SUMMARY.fullmatch(first):
            return int(sum(first in other.cells for other in rows) == 1)
        numbers = sum(kind(row.cells[place]) == "number" for place in numeric if place < len(row.cells))
        is_ragged = len(row.cells) != len(self.layout.names)
        if row.cells.index(first) in numeric:
            return int(is_ragged or not numbers)
        is_sentence = len(row.filled) == 1 and (":" in first or len(first.split()) > 3)
        return int(not numbers and (is_ragged or is_sentence))


def read_grid(text: bytes, separator: str, layout: Layout, progress: Progress, *, whole: bool = True) -> Grid:
    """Regular blocks go to the compiled parser. The others, and the end, where footers are, go line by line."""
    grid, start, line = Grid(layout), 0, layout.first_line
    for _skipped in range(line - 1):
        start = text.index(b"\n", start) + 1
    for end in _block_ends(text, start):
        block, last = text[start:end], end == len(text)
        count = block.count(b"\n")
        if not last and (columns := _compiled(block, count, separator, layout)):
            grid.add_columns(columns, np.arange(line, line + count, dtype=np.int32))
        else:
            rows: list[Record] = []
            try:
                rows.extend(records(block.decode(), separator, line))
            except OpenQuote:
                if not last and len(block) < 8 * BLOCK_BYTES:
                    continue  # the cell goes on in the next block
                if whole:
                    raise
            grid.add_records(rows, last=last and whole)
        start, line = end, line + count
        progress(end / len(text))
    return grid


def _block_ends(text: bytes, start: int) -> Iterator[int]:
    tail = text.rfind(b"\n", start, max(len(text) - _EDGE_BYTES, 0)) + 1
    while start < tail and len(text) > SMALL_BYTES:
        start = text.find(b"\n", start + BLOCK_BYTES, tail) + 1 or tail
        yield start
    yield len(text)


def _compiled(block: bytes, count: int, separator: str, layout: Layout) -> list[Any] | None:
    """The block's columns, if each of its lines is one plain row."""
    import pyarrow as pa
    from pyarrow import csv

    delimiter = "\0" if separator == ONE_COLUMN else separator
    has_quotes = b'"' in block
    if not delimiter.isascii() or (has_quotes and (block.count(b'"') % 2 or b' "' in block or layout.spaced)):
        return None
    if layout.spaced:
        block = _single_spaced(block)
    if _may_hold_other_lines(block, layout):
        return None
    names = [str(place) for place in range(len(layout.names))]
    try:
        table = csv.read_csv(
            pa.py_buffer(block),
            csv.ReadOptions(column_names=names, use_threads=False, block_size=len(block) + 1),
            csv.ParseOptions(delimiter=delimiter.replace("\0", "\x01")),
            csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()), null_values=[""], strings_can_be_null=True
            ),
        )
    except pa.ArrowInvalid:
        return None
    columns = [column.chunk(0) for column in table.columns] if table.num_rows == count else []
    if columns and b" " in block and not layout.spaced:
        columns = [_trimmed(column) for column in columns]
    return None if not columns or _has_empty_row(columns) else columns


def _may_hold_other_lines(block: bytes, layout: Layout) -> bool:
    """Comments, or the header again. The search for one byte comes first, as it is far quicker."""
    starts = COMMENTS | {"#": r"#(?!N/A)"}
    if name := next((name for name in layout.names if name and kind(name) == "word"), None):
        starts[name] = rf'[ ",;\t]*{re.escape(name)}(?![\w-])'
    return any(
        mark.encode()[:1] in block and re.search(rf"\n *{start}".encode(), b"\n" + block)
        for mark, start in starts.items()
    )


def _single_spaced(block: bytes) -> bytes:
    block = block.replace(b"\t", b" ")
    while b"  " in block:
        block = block.replace(b"  ", b" ")
    return block.replace(b"\n ", b"\n").replace(b" \n", b"\n").removeprefix(b" ")


def _trimmed(column: Any) -> Any:
    import pyarrow as pa
    import pyarrow.compute as pc

    trimmed = pc.utf8_trim_whitespace(column)
    filled = pc.binary_length(trimmed).cast(pa.bool_())
    return pc.if_else(filled, trimmed, pa.nulls(len(trimmed), pa.string()))


def _has_empty_row(columns: Sequence[Any]) -> bool:
    import pyarrow as pa

    if not all(column.null_count for column in columns):
        return False
    return not np.any([np.from_dlpack(column.is_valid().cast(pa.uint8())) for column in columns], axis=0).all()
