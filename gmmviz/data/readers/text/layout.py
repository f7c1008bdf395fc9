"""Where the table is among the first rows: which row names the columns, and where the data begin."""

import itertools
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from gmmviz.data.column import shortened
from gmmviz.data.limits import check_shape
from gmmviz.data.readers.options import Ambiguous
from gmmviz.data.readers.text.numerals import UNIT, ends, kind, plain, rough_value
from gmmviz.data.readers.text.records import Record
from gmmviz.errors import InputError
from gmmviz.language import _

ROWS_JUDGED = 200
_CELLS_JUDGED = 20_000
_LONGEST_PREAMBLE = 40
_UNIT_CELL = re.compile(rf"{UNIT}|\(.*\)|\[.*\]|<.*>|:?-+:?|[Uu]nits?")
# What laboratories write for a reading that is out of range. It is dirty, but its row is data and no heading.
_UNMEASURED = re.compile(r"[<>≤≥] ?(lo[dq]|dl)|n\.d\.?|b\.?d\.?l\.?", re.I)


@dataclass(frozen=True)
class Layout:
    names: tuple[str, ...]  # one for each column; empty where the file gives none
    numeric: tuple[int, ...]  # the columns that hold mostly numbers
    header_line: int  # 0 if there is no header
    first_line: int  # of the data
    spaced: bool = False  # cells are separated by spaces, so an empty one leaves no trace
    notes: tuple[str, ...] = ()
    quoted: tuple[int, ...] = ()  # the numeric columns that are in quotation marks, where others are not

    def is_comment(self, record: Record) -> bool:
        """A row that begins with a name such as #12 or @ada is data."""
        return record.comment and not (
            0 not in self.numeric
            and len(record.cells) == len(self.names)
            and re.match(r"[#%@]\w", record.cells[0]) is not None
            and _is_data(record, self.numeric)
        )


def find_layout(head: Sequence[Record], header_row: int | None, *, spaced: bool = False) -> Layout:
    head = [record for record in head if record.filled]
    rows = [record for record in head if record.line > (header_row or 0)]
    if not any(_has_number(record) for record in rows if not record.comment):
        rows = [row._replace(comment=row.comment and not re.match(r"[#@]\w", row.cells[0])) for row in rows]
    rows = [record for record in rows if not record.comment][:ROWS_JUDGED]
    if not rows:
        if header_row:
            raise InputError(_("There are no rows of data below line {line}.").format(line=header_row))
        raise InputError(_("There are no rows of data."))
    check_shape(0, max(row.extent for row in rows))
    rows = rows[: max(_CELLS_JUDGED // len(rows[-1].cells), 12)]
    width, numeric = _shape(rows)
    if header_row is None:
        header, start = _find_header(rows, width, numeric, spaced)
        header = header or _commented_header(head, rows[start].line, width)
    else:
        header = next((record for record in head if record.line == header_row), None)
        if header_row and header is None:
            message = _("Line {line} is empty, so it cannot name the columns. Choose another header row.")
            raise InputError(message.format(line=header_row))
        wordy = itertools.takewhile(lambda row: not _has_number(row), rows[:-1][:3] if header else ())
        start = max((at for at, row in enumerate(wordy, start=1) if _is_units(row)), default=0)
    names = _names(header, rows[start:], width, spaced) if header else []
    header_line = header.line if header and names else 0
    if header_row is None and start and not spaced and header_line in (0, rows[start - 1].line):
        _check_enough_names(rows[start - 1], len(names), rows[start])
    notes = [
        _("Line {line} was left out as a title or note: '{text}'.").format(
            line=record.line, text=shortened(record.text)
        )
        for record in rows[:start]
        if record.line != header_line
    ]
    if header_row is None and header and names and _is_data(header, numeric):
        note = _("Line {line} was read as the names of the columns, though it holds numbers.")
        notes.append(note.format(line=header.line))
    check_shape(0, max(width, len(names)))
    layout = Layout(tuple(names + [""] * (width - len(names))), numeric, header_line, rows[start].line, spaced)
    hashed = (record.line for record in head if record.comment and not layout.is_comment(record))
    first_line = min([layout.first_line, *(line for line in hashed if line > header_line)])
    return replace(layout, first_line=first_line, notes=tuple(notes), quoted=_quoted(rows[start:], numeric))


def _quoted(rows: Sequence[Record], numeric: Sequence[int]) -> tuple[int, ...]:
    """A number with a comma in it needs its quotation marks, so those say nothing."""
    if not all('"' in row.text for row in rows):
        return ()
    marks = (
        re.findall(r'"(?:[^"]|"")*"|[^\s";]+' if ";" in row.text else r'"(?:[^"]|"")*"|[^\s",]+', row.text)
        for row in rows
    )
    whole = [
        cells for cells, row in zip(marks, rows, strict=True) if len(cells) == len(row.cells) > max(numeric or [0])
    ]
    quoted = tuple(at for at in numeric if all(re.fullmatch(r'"[^,]*"|NA', cells[at]) for cells in whole))
    return quoted if len(quoted) < len(numeric) else ()


def _check_enough_names(above: Record, names: int, first: Record) -> None:
    """Too few names are the sign of decimal commas or thousands between commas, which would split the numbers."""
    if above.line == first.line - 1 and len(above.filled) > 1 and max(names, len(above.cells)) < first.extent:
        raise Ambiguous(
            _(
                "Line {above} has {names} names but line {line} has {cells} cells: '{text}'. If commas inside numbers "
                "are the cause, save the file with another separator. Otherwise choose the header row "
                "(--header-row {above})."
            ).format(
                above=above.line,
                names=len(above.cells),
                line=first.line,
                cells=first.extent,
                text=shortened(first.text),
            )
        )


def _has_number(record: Record) -> bool:
    return any(kind(cell) == "number" for cell in record.cells)


def _shape(rows: Sequence[Record]) -> tuple[int, tuple[int, ...]]:
    """The usual number of cells in a row of data, and which of them are numbers."""
    rows = [row for row in rows if _has_number(row)] or rows
    lengths = Counter(len(row.cells) for row in rows)
    width = max(lengths, key=lambda length: (lengths[length], length == len(rows[-1].cells)))
    columns = zip(*(row.cells for row in rows if len(row.cells) == width), strict=True)
    kinds = [Counter(map(kind, column)) for column in columns]
    return width, tuple(place for place, count in enumerate(kinds) if count["number"] >= max(count["word"], 1))


def _kinds(record: Record, numeric: Sequence[int]) -> Counter[str]:
    cells = [record.cells[place] for place in numeric if place < len(record.cells)]
    kinds: Counter[str] = Counter(map(kind, cells))
    if kinds["word"]:  # among names, 2s is two sigma and not two seconds
        sigmas = cells.count("1s") + cells.count("2s")
        kinds.update(word=sigmas, number=-sigmas)
    return kinds


def _is_data(record: Record, numeric: Sequence[int]) -> bool:
    kinds = _kinds(record, numeric)
    if kinds["number"]:
        return kinds["number"] >= kinds["word"]
    if kinds["word"] and record.line > 1:
        return all(place < len(record.cells) and _UNMEASURED.fullmatch(record.cells[place]) for place in numeric)
    return not kinds["word"] and kinds["missing"] == len(numeric) and not _is_units(record) and len(record.filled) > 1


def _is_units(record: Record) -> bool:
    return 2 * sum(bool(_UNIT_CELL.fullmatch(plain(cell))) for cell in record.filled) > len(record.filled)


def _find_header(rows: Sequence[Record], width: int, numeric: Sequence[int], spaced: bool) -> tuple[Record | None, int]:
    """The row of names, if there is one, and the place of the first row of data."""
    if not numeric:
        if len(rows) == 1:
            message = _("There are no rows of data, only the line '{text}'.")
            raise InputError(message.format(text=shortened(rows[0].text)))
        return rows[0], 1
    start = _first_data(rows, numeric, _after_metadata(rows, numeric))
    extent = max(row.extent for row in rows[start:] if len(row.cells) <= width or row is rows[start])
    above = [row for row in rows[:start] if 2 * len(row.filled) > extent or len(row.cells) >= max(extent - 1, 1)]
    if spaced:
        above = [row for row in above if _names(row, rows[start:], width, spaced)]
    # Names such as L and W look like units too, but real units stand right below a row at least as full.
    fullness = {row.line: len(row.filled) for row in above}
    above = [row for row in above if not _is_units(row) or fullness.get(row.line - 1, 0) < len(row.filled)]
    header = max(
        reversed(above), key=lambda row: (min(len(set(row.filled)), extent), not _has_decimal(row)), default=None
    )
    # Of rows that each have a word of their own for every column, the first has the names and the rest describe them.
    for row in reversed(above if extent > 3 else ()):
        is_full = len(set(row.filled)) == len(row.cells) == extent and not any(cell[0].isdigit() for cell in row.filled)
        if is_full and header and row.line == header.line - 1:
            header = row
    is_weak = header is None or 2 * len(header.filled) <= len(numeric)
    if is_weak and _numbers_are_names(rows[start], rows[start + 1 :], numeric):
        return rows[start], start + 1
    if header is None:
        return None, start
    # Below the names, a row that is neither units nor a second heading is data, however little it holds.
    below = [at for at in range(start) if rows[at].line > header.line]
    start = next((at for at in below if _is_sparse_data(rows[at], numeric)), start)
    is_title = len(header.filled) == 1 and extent > 1 and len(_names(header, rows[start:], width, spaced)) < extent
    return None if is_title or (len(header.filled) == 1 and extent > 2) else header, start


def _first_data(rows: Sequence[Record], numeric: Sequence[int], start: int) -> int:
    first = next((at for at in range(start, len(rows)) if _is_data(rows[at], numeric)), start)
    while first and all(kind(cell) == "missing" for cell in rows[first - 1].cells) and not _is_units(rows[first - 1]):
        first -= 1
    return first


def _is_sparse_data(record: Record, numeric: Sequence[int]) -> bool:
    kinds = _kinds(record, numeric)
    return not _is_units(record) and (bool(kinds["number"]) or not kinds["word"] or _has_decimal(record))


def _has_decimal(record: Record) -> bool:
    return any(re.search(r"(?<![\w.(])\d+[.,]\d", cell) for cell in record.cells)


def _after_metadata(rows: Sequence[Record], numeric: Sequence[int]) -> int:
    """The place of the header if lines of metadata with numbers, such as 'Samples,40', stand above it; else 0."""
    found = 0
    for at, row in enumerate(rows[: min(_LONGEST_PREAMBLE, len(rows) - 1)]):
        if at and _kinds(row, numeric)["word"] == len(numeric) and _is_data(rows[at + 1], numeric):
            above = rows[:at]
            is_apart = row.line > above[-1].line + 1 or all(len(one.filled) < len(row.filled) for one in above)
            are_metadata = is_apart or all(_kinds(one, numeric)["word"] for one in above)
            if are_metadata and len(row.filled) > 1 and all(one.cells != row.cells for one in above):
                found = at
        if kind(row.filled[0]) == "number" or _kinds(row, numeric)["number"] > 1:
            break
    return found


def _is_whole(cell: str) -> bool:
    return cell.lstrip("-").isdecimal()


def _numbers_are_names(first: Record, rest: Sequence[Record], numeric: Sequence[int]) -> bool:
    """Whether a first row of numbers is years, wavelengths or pandas' 0, 1, 2 rather than data."""
    places = [place for place in numeric if place < len(first.cells) and kind(first.cells[place]) == "number"]
    if not rest or not places:
        return False
    if limits := {first.cells[place] for place in places if ends(first.cells[place])}:  # such as 0-4, 5-9, 10+
        return len(limits) == len(places) > 1 and not any(ends(cell) for row in rest for cell in row.cells[1:])
    values = [rough_value(first.cells[place]) or 0 for place in places]
    below = [[row.cells[place] for row in rest if place < len(row.cells)] for place in places]
    unlike = [len(cells) >= 5 and sum(map(_is_whole, cells)) < 0.05 * len(cells) for cells in below]
    outside = [_is_far(number, cells) for number, cells in zip(values, below, strict=True)]
    has_corner = len(places) < len(numeric) and places[0] > 0
    steps = {after - before for before, after in itertools.pairwise(values)}
    if len(values) > 2 and all(outside) and _is_scale(values):
        return True
    if values == list(range(1, len(values) + 1)) and len(values) > 5 and not first.cells[0]:
        return True  # the columns of a plate
    if not all(_is_whole(first.cells[place]) for place in places):
        return False
    if values[0] == 0 and steps <= {1}:
        if has_corner or len(values) > 3 or (any(unlike) and (len(values) > 1 or all(outside))):
            return True
        suspect = any(unlike) or (len(values) > 1 and any(outside))
    elif steps and min(steps) > 0:
        are_years = all(1800 <= number <= 2100 for number in values)
        is_series = are_years or (len(steps) == 1 and len(values) > 2)
        if is_series and (all(outside) or all(unlike) or (has_corner and any(outside))):
            return True
        suspect = all(outside) and all(unlike)
    else:
        suspect = False
    if suspect:
        message = _(
            "Line {line}, '{text}', could be the names of the columns or a row of data. "
            "Choose the header row (--header-row {line}, or 0 for none)."
        )
        raise Ambiguous(message.format(line=first.line, text=shortened(first.text)))
    return False


def _is_scale(values: Sequence[float]) -> bool:
    """Whether they rise or fall in nearly even steps, as a spectrometer's wavelengths do."""
    steps = [after - before for before, after in itertools.pairwise(values)]
    return all(abs(after - before) < 0.1 * abs(before) for before, after in itertools.pairwise(steps))


def _is_far(number: float, cells: Sequence[str]) -> bool:
    values = [found for found in map(rough_value, cells) if found is not None]
    if len(values) < 5:
        return False
    margin = (max(values) - min(values)) / 2
    return not min(values) - margin <= number <= max(values) + margin


def _commented_header(head: Sequence[Record], first_line: int, width: int) -> Record | None:
    """numpy.savetxt and many instruments put the names in the last comment."""
    last = next((record for record in reversed(head) if record.line < first_line), None)
    if last is None or not last.comment or last.text.startswith("@"):
        return None
    for cells in (_uncommented(last), last.text.lstrip("#%/ ").split()):
        if len(cells) == width and all(kind(cell) != "number" and not cell.endswith(":") for cell in cells):
            return Record(last.line, cells) if any(re.search(r"\w", cell) for cell in cells) else None
    return None


def _uncommented(record: Record) -> list[str]:
    first = record.cells[0].removeprefix("//").lstrip("# ").removeprefix("% ")
    if first:
        return [first, *record.cells[1:]]
    return record.cells[1:] if record.text.lstrip("#%/ ").startswith(tuple(record.cells[1:2])) else record.cells


def _names(header: Record, rows: Sequence[Record], width: int, spaced: bool) -> list[str]:
    """The header's cells, each above its column; none if they cannot be matched with the columns."""
    names = (_uncommented(header) if header.comment else header.cells)[:]
    while names and not names[-1]:
        names.pop()
    if spaced and len(names) > width:
        if width == 1:
            return [header.text.strip()]
        names = re.split(r"\s{2,}|\t", header.text.strip())
        if len(names) > width:
            names = re.split(r"\s+(?![(\[])", header.text.strip())  # a unit in brackets belongs to its name
    if len(names) == len(header.cells) == width - 1 and _begin_with_row_names(rows, width):
        names = ["", *names]  # R leaves out the name above its row names
    if spaced and (len(names) != width or {":", "="} & set(names)):
        return []
    return [" ".join(name.split()) for name in names]


def _begin_with_row_names(rows: Sequence[Record], width: int) -> bool:
    firsts = [row.cells[0] for row in rows if row.extent == width]
    are_names = (
        all(kind(cell) == "word" for cell in firsts) or all(map(_is_whole, firsts)) or rows[0].text.startswith('"')
    )
    is_marked = width > 2 or rows[0].text.startswith('"') or firsts[:3] == ["1", "2", "3"]
    return bool(firsts) and are_names and is_marked and len(set(firsts)) == len(firsts)
