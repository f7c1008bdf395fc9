"""The rows of one sheet of an xlsx, xls or ods workbook."""

import io
import re
import zipfile
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

from gmmviz.data import limits
from gmmviz.data.column import listed_lines, listed_names, number_text
from gmmviz.data.readers.assemble import table_of_grid
from gmmviz.data.readers.formats.sheet_marks import Marks, is_ods, marks_of
from gmmviz.data.readers.options import ReadOptions
from gmmviz.data.readers.parts import Part
from gmmviz.data.readers.source import Progress, share_of
from gmmviz.data.readers.text.grid import Grid
from gmmviz.data.readers.text.layout import ROWS_JUDGED, Layout, find_layout
from gmmviz.data.readers.text.numerals import kind
from gmmviz.data.readers.text.reading import transposed_grid
from gmmviz.data.readers.text.records import Record, looks_like_comment
from gmmviz.data.table import Table
from gmmviz.errors import InputError
from gmmviz.language import _

_ROWS_TO_CHOOSE_BY = 200
_ROWS_AT_ONCE = 10_000


class Workbook:
    def __init__(self, raw: bytes, path: Path | None = None) -> None:
        import python_calamine as calamine

        if zipfile.is_zipfile(io.BytesIO(raw)):
            _check_unpacked(raw)
        self._raw, self._is_ods = raw, is_ods(raw)
        try:
            self._book = calamine.CalamineWorkbook.from_filelike(io.BytesIO(raw))
        except calamine.PasswordError:
            raise InputError(_("The workbook is protected by a password. Save a copy without one.")) from None
        except calamine.CalamineError:
            message = _(
                "The file is damaged, or is an archive or document rather than a table. Unpack it, or save it as CSV."
            )
            raise InputError(message) from None
        sheets = [sheet for sheet in self._book.sheets_metadata if sheet.typ == calamine.SheetTypeEnum.WorkSheet]
        sheets.sort(key=lambda sheet: sheet.visible != calamine.SheetVisibleEnum.Visible)
        self.sheets = tuple(sheet.name for sheet in sheets)
        self._hidden = {sheet.name for sheet in sheets if sheet.visible != calamine.SheetVisibleEnum.Visible}
        self._loaded: dict[str, Any] = {}
        self._marks = Marks()

    @cached_property
    def parts(self) -> list[Part]:
        parts = []
        for name in self.sheets:
            sheet = self._sheet(name)
            rows = [row for row in islice(self.records(name), _ROWS_TO_CHOOSE_BY) if row.filled]
            numbers = sum(kind(cell) == "number" for row in rows for cell in row.filled[:100]) / max(len(rows), 1)
            parts.append(Part(name, sheet.height, sheet.width, numbers, name in self._hidden))
        return parts

    def table(self, options: ReadOptions, notes: list[str], progress: Progress, rows: int | None) -> Table:
        grid, found = self._grid(options, share_of(progress, 0, 0.8), rows)
        grid.notes[:0] = notes
        return table_of_grid(grid, found, share_of(progress, 0.8, 1))

    def _grid(self, options: ReadOptions, progress: Progress, rows: int | None) -> tuple[Grid, ReadOptions]:
        """The cells of the sheet that the options name, or its first `rows`, and the layout found."""
        name, mark = options.sheet or "", options.decimal or "."
        head = list(islice(self.records(name, mark), (options.header_row or 0) + ROWS_JUDGED))
        if turned := transposed_grid(head, self.records(name, mark), options):
            return turned
        layout = find_layout(head, options.header_row)
        grid, height = Grid(layout), self.height(name)
        block: list[Record] = []
        for record in islice(self.records(name, mark), layout.first_line - 1, rows and layout.first_line + rows):
            block.append(record)
            if len(block) >= _ROWS_AT_ONCE and record.line < height - ROWS_JUDGED:
                grid.add_records(block, last=False)
                block = []
                progress(record.line / height)
        grid.add_records(block, last=rows is None or height <= layout.first_line + rows)
        grid.notes += self._notes(name, layout)
        return grid, replace(options, header_row=layout.header_line)

    def height(self, name: str) -> int:
        return self._sheet(name).total_height + 1

    def records(self, name: str, mark: str = ".") -> Iterator[Record]:
        sheet = self._sheet(name)
        if sheet.start is None:
            return
        merged = {(top, left): (bottom, right) for (top, left), (bottom, right) in self._marks.merged}
        tops, spans = {top for top, _left in merged}, list[tuple[int, slice, str]]()
        for line, row in enumerate(sheet.iter_rows(), start=1):
            if not spans and row.count("") == len(row):  # one stray cell can lie a million rows below the table
                yield Record(line, row)
                continue
            cells = [_text(cell, mark) for cell in row]
            # A merged cell's value is stored in its first cell alone. A heading is not repeated sideways, where
            # a title would then look like a row of names.
            for place, cell in enumerate(cells) if line - 1 in tops else ():
                if end := merged.get((line - 1, place + sheet.start[1])):
                    stop = end[1] - sheet.start[1] + 1 if isinstance(row[place], int | float) else place + 1
                    spans.append((end[0] + 1, slice(place, stop), cell))
            spans = [span for span in spans if span[0] >= line]
            for _last, places, cell in spans:
                cells[places] = [cell] * len(cells[places])
            yield Record(line, cells, bool(cells) and looks_like_comment(cells[0]), " ".join(filter(None, cells)))

    def _notes(self, name: str, layout: Layout) -> list[str]:
        """What the sheet's cells do not show: which of the table's rows and columns are hidden, and merged cells."""
        sheet, notes = self._sheet(name), []
        if lines := [row + 1 for row in self._marks.hidden_rows if layout.first_line <= row + 1 <= self.height(name)]:
            note = _("{lines}: hidden or filtered out in the sheet, and read all the same.")
            notes.append(note.format(lines=listed_lines(lines)))
        places = (column - sheet.start[1] for column in self._marks.hidden_columns)
        if names := [layout.names[at] or str(at + 1) for at in places if 0 <= at < len(layout.names)]:
            note = _("Columns that are hidden in the sheet were read all the same: {names}.")
            notes.append(note.format(names=listed_names(names)))
        if lines := sorted({top + 1 for (top, _left), _end in self._marks.merged if top + 1 >= layout.first_line}):
            note = _("{lines}: the value of a merged cell was given to each row that it covers.")
            notes.append(note.format(lines=listed_lines(lines)))
        return notes

    def _sheet(self, name: str) -> Any:
        if name not in self._loaded:
            sheet = self._book.get_sheet_by_name(name, load_merged_cells=not self._is_ods)
            limits.check_shape(sheet.height * sheet.width, 1, limits.MAX_WORKBOOK_CELLS)
            self._loaded, self._marks = {name: sheet}, marks_of(self._raw, sheet)
        return self._loaded[name]


def _text(cell: Any, mark: str) -> str:
    if not isinstance(cell, float):
        return str(cell).strip()
    text = number_text(cell)
    # A stored 1.234 is certain, and a fourth decimal keeps it from being taken for a grouped 1234.
    return (text + "0" if text[-4:-3] == "." and "e" not in text else text).replace(".", mark)


def _check_unpacked(raw: bytes) -> None:
    with zipfile.ZipFile(io.BytesIO(raw)) as archive:
        members = archive.infolist()
        limits.check_unpacked(sum(one.file_size for one in members), limits.MAX_WORKBOOK_BYTES)
        for member in members:
            if member.filename.startswith("xl/worksheets/") and member.filename.endswith(".xml"):
                _check_extent(archive.read(member))


def _check_extent(sheet: bytes) -> None:
    """One stray value far from the rest makes a rectangle too large to allocate, which would end the process."""
    letters, rows = {b"A"}, 0
    for found in re.finditer(rb'<(?:\w+:)?c [^>]*?r="([A-Z]{1,3})(\d{1,9})"[^>]*(?<!/)>', sheet):
        letters.add(found[1])
        rows = max(rows, int(found[2]))
    last = max(letters, key=lambda name: (len(name), name))
    columns = sum((letter - ord("A") + 1) * 26**power for power, letter in enumerate(reversed(last)))
    if rows * columns > limits.MAX_WORKBOOK_CELLS:
        message = _(
            "A sheet reaches column {column} and row {row:,}, over the limit of {limit:,} cells. "
            "Clear any stray cells, or save the table as CSV."
        )
        raise InputError(message.format(column=last.decode(), row=rows, limit=limits.MAX_WORKBOOK_CELLS))
