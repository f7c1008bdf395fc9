"""What a text holds besides one table: further tables, a line that gives the size, or no table at all."""

import itertools
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from gmmviz.data.column import shortened
from gmmviz.data.readers.options import Ambiguous, ReadOptions
from gmmviz.data.readers.parts import Part, chosen
from gmmviz.data.readers.text.numerals import kind
from gmmviz.data.readers.text.records import Record
from gmmviz.errors import InputError
from gmmviz.language import _

# Empty lines or comments, and the line after them.
_BREAK = re.compile(rb"\n(?:[ \t,;]*\n|#[^\n]*\n)+")
_CELL_MARKS = re.compile(r"[\t;|,]")
_SETTING = re.compile(r"""\s*(?:- )?["']?[\w.-]+["']?\s*(?:=|:\s|:$)|\s*\[++[^\d\s][^,]*\]\s*$""")
_LEAST_ROWS = 3
_MOST_TABLES = 1000


def one_table(text: bytes, options: ReadOptions) -> tuple[bytes, ReadOptions, list[Part], list[str]]:
    """The text with all but the chosen table blank, the options that name it, all the tables, and notes."""
    starts = _table_starts(text)
    if len(starts) < 2:
        if options.table not in (None, 1):
            chosen([Part("1", 0, 0, 0)], options)  # refuses
        return text, options, [], []
    spans = list(itertools.pairwise([*starts, len(text)]))
    parts = [_part(number, text[start:end]) for number, (start, end) in enumerate(spans, start=1)]
    if options.header_row and options.sheet is None and options.table is None:
        above = sum(text.count(b"\n", 0, start) < options.header_row for start in starts)
        options = replace(options, table=above)
    at, notes = chosen(parts, options)
    start, end = spans[at]
    kept = b"\n" * text.count(b"\n", 0, start) + text[start:end].rstrip(b"\n") + b"\n"
    return kept, replace(options, sheet=parts[at].name, table=None), parts, notes


def _cells(line: str) -> list[str]:
    return [cell.strip(' "') for cell in (_CELL_MARKS.split(line) if _CELL_MARKS.search(line) else line.split())][:200]


def _numbers(line: str) -> int:
    return sum(kind(cell) == "number" for cell in _cells(line))


def _heading(text: bytes, start: int) -> list[str] | None:
    """The names of a table that begins here, none if it has no names, and None if no rows of numbers follow."""
    lines = text[start : start + 20_000].decode(errors="ignore").split("\n", 12)[:12]
    first = next((at for at, line in enumerate(lines[:6]) if _numbers(line)), None)
    if first is None or sum(map(bool, map(_numbers, lines[first : first + _LEAST_ROWS]))) < _LEAST_ROWS:
        return None
    least = (
        max(len(lines[first].split()) > 1 or bool(_CELL_MARKS.search(lines[first])), len(_cells(lines[first])) // 2) + 1
    )
    named = (cells for cells in map(_cells, lines[:first]) if sum(kind(cell) == "word" for cell in cells) >= least)
    return next(named, [])


def _table_starts(text: bytes) -> list[int]:
    """Where each table begins: after a break, with names unlike those of the table before, and with rows below."""
    if not re.search(rb"\n[\n#,;\t]", text):  # far quicker than the full search
        return [0]
    breaks = [found.span() for found in itertools.islice(_BREAK.finditer(text), _MOST_TABLES)]
    leading = re.match(rb"(?:[ \t,;]*\n|#[^\n]*\n)*", text)
    starts: list[int] = []
    names: list[str] | None = None
    for before, start in [(-1, leading.end() if leading else 0), *breaks]:
        own = _heading(text, start)
        is_new = own is not None and (names is None or (own and names and own != names))
        if is_new and starts and text.count(b'"', starts[-1], start) % 2:
            continue  # the break is inside a quoted cell
        if is_new:
            starts.append(before + 1 if starts else 0)
        names = own or (own if names is None else names)
    return starts


def _part(number: int, text: bytes) -> Part:
    title = re.search(rb"(?m)^#Table[ \t]+([^\n:]+)", text[:100_000])  # as VizieR names its tables
    head = [line for line in text[:100_000].decode(errors="ignore").split("\n") if not line.startswith("#")][:50]
    first = next((line for line in head if _numbers(line)), "")
    rows = len(re.findall(rb"(?m)^[^#\n]*?\d", text))
    return Part(
        title[1].decode(errors="ignore").strip() if title else str(number), rows, len(_cells(first)), _numbers(first)
    )


def without_size_line(text: bytes, options: ReadOptions) -> tuple[bytes, list[str]]:
    """The text with a first line such as "120 2", or two such as "120" and "2", blank if they give its size."""
    found = re.match(
        rb"(?:#[^\n]*\n|\n)*( *\d+(?:[ \t,;]+\d+){0,2}[ \t,;]*\n( *\d+ *\n(?= *[^\s,;]+[ \t,;]+\S))?)", text
    )
    if not found or options.size_line is False:
        return text, []
    sizes, body = list(map(int, re.findall(rb"\d+", found[1]))), text[found.end() :].strip()
    rows, first = body.count(b"\n") + 1, body[:100_000].decode(errors="ignore").split("\n", 50)[:50]
    width = len(re.split(r"[\s,;]+", first[-1 if rows < 50 else 1].strip())) if len(first) > 1 else 0
    rows -= not _numbers(first[0])
    is_size = rows >= _LEAST_ROWS and rows in sizes[:2] and (len(sizes) == 1 or width in sizes)
    if not is_size and not options.size_line:
        return text, []
    line, written = text.count(b"\n", 0, found.start(1)) + 1, " ".join(found[1].decode().split())
    if options.size_line is None and len(sizes) == width and not re.search(r"[^\d\s,;-]", "".join(first)):
        message = _(
            "Line {line}, '{text}', could give the size of the table or be its first row. "
            "Choose which (--size-line or --no-size-line)."
        )
        raise Ambiguous(message.format(line=line, text=written), "size_line")
    note = _(
        "Line {line}, '{text}', gives the size of the table, and was left out. "
        "The import options can keep it (--no-size-line)."
    )
    blank = text[: found.start(1)] + b"\n" * found[1].count(b"\n") + text[found.end() :]
    return blank, [note.format(line=line, text=written)]


def check_is_table(head: Sequence[Record]) -> None:
    """Refuse settings, programs and prose: text whose lines do not mostly have one shape."""
    rows = [record for record in head if record.filled and not record.comment][-200:]
    settings = [row for row in rows if _SETTING.match(row.text)]
    numbered = [row for row in rows if any(kind(cell) == "number" for cell in row.filled[:200])]
    # Rows of numbers at the end are a table, however much stands above them.
    last = rows[-5:]
    ends_in_table = len({len(row.cells) for row in last}) == 1 and all(
        row in numbered and row not in settings for row in last
    )
    usual = Counter(len(row.cells) for row in rows).most_common(1)[0] if rows else (0, 0)
    is_ragged = len(rows) > 8 and usual[1] < 0.7 * len(rows) and len(numbered) < 0.5 * len(rows)
    is_settings = len(settings) > 1 and len(settings) >= 0.4 * len(rows) and (len(rows) > 8 or rows[-1] in settings)
    is_prose = len(rows) > 8 and usual[0] == 1 and len(numbered) < 0.3 * len(rows)
    if not ends_in_table and (is_ragged or is_settings or is_prose):
        odd = settings[0] if is_settings else next((row for row in rows if len(row.cells) != usual[0]), rows[0])
        raise no_table(odd)


def no_table(odd: Record) -> InputError:
    message = _(
        "This text is not a table: line {line}, '{text}', is no row of cells. "
        "If it is one after all, choose its separator (--separator)."
    )
    return InputError(message.format(line=odd.line, text=shortened(odd.text.strip())))
