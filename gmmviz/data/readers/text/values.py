"""Columns of strings as numbers: the decimal mark, units typed in cells, missing values and dirty cells.

A column is a pyarrow array or, in a small table, a list of str.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from gmmviz.arrays import Floats, Integers
from gmmviz.data.column import Cells, Column, listed_lines, read_cells
from gmmviz.data.readers.options import Ambiguous
from gmmviz.data.readers.text import numerals
from gmmviz.language import _

_SAMPLE = 400


def as_arrow(chunks: Sequence[Any]) -> Any:
    """Arrays and sequences of str as one column. pyarrow.array would import pandas, so it is built from buffers."""
    import pyarrow as pa

    def array(cells: Sequence[str]) -> Any:
        encoded = [cell.encode() for cell in cells]
        lengths = np.array([0, *map(len, encoded)], dtype=np.int32)
        buffers = np.packbits(lengths[1:] > 0, bitorder="little"), np.cumsum(lengths, dtype=np.int32), b"".join(encoded)
        return pa.Array.from_buffers(pa.string(), len(cells), list(map(pa.py_buffer, buffers)))

    return pa.chunked_array([array(one) if isinstance(one, Sequence) else one for one in chunks], pa.string())


def sample_of(strings: Any, pattern: str = "") -> list[str]:
    """Filled cells from all along a column: with a regular expression, from those that match it."""
    if isinstance(strings, list):
        cells = list(filter(re.compile(pattern).search if pattern else None, strings))
        return cells[:: 1 + len(cells) // _SAMPLE]
    if pattern:
        import pyarrow.compute as pc

        strings = strings.filter(pc.match_substring_regex(strings, pattern))
    elif strings.null_count > len(strings) / 2:
        strings = strings.drop_null()
    run = _SAMPLE // 8
    starts = range(0, len(strings), max(len(strings) // 8, run))
    return [cell for start in starts for cell in strings.slice(start, run).to_pylist() if cell]


def number_share(strings: Any, missing: Sequence[str]) -> float:
    """Of the cells that are not missing, judged from a sample; 1 if all are missing."""
    sample = [cell for cell in sample_of(strings) if cell not in missing]
    kinds = Counter(map(numerals.kind, sample))
    if kinds["word"] > 1 and sum(map(numerals.is_reversed, sample)) > max(1, len(sample) / 10):
        return 0  # codes such as 3-1 and 3-7, of which some only look like ranges
    return 1 - kinds["word"] / max(kinds["number"] + kinds["word"], 1)


def decimal_marks(columns: dict[str, Any], separator: str | None, lines: Integers) -> dict[str, str]:
    """Each numeric column's decimal mark: the one its cells prove, else the one the other columns prove."""
    marked = {name: _marked_cells(strings) for name, strings in columns.items()}
    proven = {name: numerals.proven_mark(cells) for name, cells in marked.items()}
    common = {mark for mark in proven.values() if mark}
    agreed = common.pop() if len(common) == 1 else None
    return {
        name: proven[name] or agreed or _likely_mark(name, marked[name], columns[name], separator, lines)
        for name in columns
    }


def _marked_cells(strings: Any) -> list[str]:
    cells = [cell for cell in sample_of(strings) if "." in cell or "," in cell]
    if {numerals.fitting_marks(cell) for cell in cells[:10]} - {".,"} in ({"."}, {","}):
        return cells[:10]  # they agree, and a wide table has thousands of columns to judge
    if numerals.proven_mark(cells) or len(strings) <= _SAMPLE:
        return cells
    return sample_of(strings, "[.,]")


def _likely_mark(name: str, cells: Sequence[str], strings: Any, separator: str | None, lines: Integers) -> str:
    """For a column whose every mark is followed by three digits, as in 1,234 and 1.234."""
    example = next((cell for cell in cells if numerals.fitting_marks(cell)), None)
    if example is None:
        return "."
    # Grouping leaves the numbers below a thousand bare; a fixed number of decimals leaves none bare.
    some_bare = any(re.fullmatch(r"-?\d{1,3}", cell) for cell in sample_of(strings))
    # A program that writes 1.200 for 1.2 would write 500.000 for 500.
    is_padded = some_bare and separator != "," and any(cell.endswith("0") for cell in cells)
    if "," not in example and separator != ";" and not is_padded:  # semicolons go with grouping by points
        return "."
    if "," in example and separator == ",":
        return "."
    if "," in example and separator == ";" and not some_bare:
        return ","
    row = (strings if isinstance(strings, list) else strings.to_pylist()).index(example)
    message = _(
        "{place}, column '{name}': the mark in '{cell}' could be a decimal mark or could group thousands. "
        "Choose the decimal mark (--decimal point or --decimal comma)."
    )
    raise Ambiguous(message.format(place=listed_lines([lines[row]]), name=name, cell=example))


def with_errors_apart(heading: str, strings: Any, stand_in: str) -> list[tuple[str, Any]]:
    """A column as it is or, if its cells are written like 12.3 ± 0.4, as its values and their errors."""
    sample, sign = sample_of(strings[: _SAMPLE // 8]), numerals.PLUS_OR_MINUS
    if 2 * sum(bool(sign.search(cell) and numerals.fitting_marks(cell)) for cell in sample) <= len(sample):
        return [(heading, strings)]
    import pyarrow.compute as pc

    strings = as_arrow([strings]) if isinstance(strings, list) else strings
    heading, errors = heading or stand_in, pc.extract_regex(strings, rf"{sign.pattern} *(?P<error>.+)")
    return [
        (heading, pc.replace_substring_regex(strings, rf" *{sign.pattern}.+", "")),
        (f"{heading} ±", pc.struct_field(errors, "error")),
    ]


def as_numpy(values: Any, dtype: type, fill: float) -> Any:
    """A numpy copy with `fill` for nulls. pyarrow's own to_numpy would import pandas."""
    import pyarrow as pa

    parts: list[Any] = [np.empty(0, dtype)]
    for chunk in getattr(values, "chunks", [values]):
        if len(chunk):
            part: Any = np.frombuffer(chunk.buffers()[1], dtype, chunk.offset + len(chunk))[chunk.offset :]
            if chunk.null_count:
                part = np.where(np.from_dlpack(chunk.is_null().cast(pa.uint8())), dtype(fill), part)
            parts.append(part)
    return np.concatenate(parts)


def cells_of(strings: Any, missing: Sequence[str] = ()) -> Cells:
    if isinstance(strings, list):
        # macOS stores an accent apart from its letter, and the two spellings must be one label.
        return Cells.of(None if text in missing else unicodedata.normalize("NFC", text) for text in strings)
    import pyarrow.compute as pc

    encoded = strings.combine_chunks().dictionary_encode()
    texts, codes = encoded.dictionary, as_numpy(encoded.indices, np.int32, -1)
    if not missing and pc.all(pc.string_is_ascii(texts)).as_py() is not False:
        return Cells(texts, codes)
    distinct = cells_of(texts.to_pylist(), missing)
    return Cells(distinct.texts, np.append(distinct.codes, np.int32(-1))[codes])


def numeric_column(
    name: str, strings: Any, lines: Integers, mark: str, missing: Sequence[str]
) -> tuple[Column, list[str]]:
    """The column as a feature, without its cells, and notes on how it was read."""
    with suppress(ValueError):
        return Column(name, "feature", _plain_numbers(strings, mark)), []
    sample, other, notes = sample_of(strings), "," if mark == "." else ".", []
    units = Counter(numerals.split_unit(cell)[1] for cell in sample if numerals.fitting_marks(cell))
    unit = units.most_common(1)[0][0] if units else ""
    numbers, is_dirty, bounds = _varied_numbers(strings, mark, unit, missing)
    if unit:
        notes.append(_("Column '{name}': the '{unit}' beside each number was set aside.").format(name=name, unit=unit))
    if example := next(filter(numerals.LEDGER_NEGATIVE.fullmatch, sample), None):
        note = _("Column '{name}': numbers written like '{cell}' were read as negative.")
        notes.append(note.format(name=name, cell=example))
    marked = sample_of(strings, f"[{other}]")
    grouped = (cell for cell in marked if any(other in end for end in numerals.ends(cell) or [cell]))
    if example := next((cell for cell in grouped if mark in numerals.fitting_marks(cell)), None):
        note = _("Column '{name}': the '{mark}' in '{cell}' was read as grouping thousands.")
        notes.append(note.format(name=name, mark=other, cell=example))
    dirty = np.where(is_dirty, lines, 0).astype(np.int32) if is_dirty.any() else None
    return Column(name, "feature", numbers, None, dirty, bounds), notes


def _plain_numbers(strings: Any, mark: str) -> Floats:
    """Raises ValueError unless every filled cell is a number with nothing beside it."""
    if isinstance(strings, list):
        if re.search(rf"[^-+0-9eE{mark}]", "".join(strings)):
            raise ValueError("not plain")
        return np.array([float(cell.replace(",", ".") or "nan") for cell in strings])
    import pyarrow as pa

    numbers, start = np.empty(len(strings)), 0
    for chunk in strings.chunks:
        if mark == ",":
            chunk = _marks_swapped(chunk)
        numbers[start : start + len(chunk)] = as_numpy(chunk.cast(pa.float64()), np.float64, np.nan)
        start += len(chunk)
    return numbers


def _marks_swapped(chunk: Any) -> Any:
    import pyarrow as pa

    valid, offsets, text = chunk.buffers()
    swapped = pa.py_buffer(text.to_pybytes().translate(bytes.maketrans(b",.", b".,")))
    return pa.Array.from_buffers(pa.string(), len(chunk), [valid, offsets, swapped], offset=chunk.offset)


def _varied_numbers(strings: Any, mark: str, unit: str, missing: Sequence[str]) -> tuple[Floats, Any, Floats | None]:
    """As `read_cells`. Of a large column, only the unusual cells are read in Python."""
    if isinstance(strings, list):
        return read_cells(cells_of(strings), mark, unit, missing)
    import pyarrow as pa
    import pyarrow.compute as pc

    usual = pc.match_substring_regex(strings, f"^(?:{numerals.pattern(mark)})$")
    digits = strings.filter(usual)
    for grouping in ("," if mark == "." else ".", " ", "'"):
        if any(grouping.encode() in chunk.buffers()[2].to_pybytes() for chunk in digits.chunks if len(chunk)):
            digits = pc.replace_substring(digits, grouping, "")
    states = as_numpy(usual.cast(pa.int8()), np.int8, -1)
    numbers, dirty = np.full(len(strings), np.nan), np.zeros(len(strings), dtype=bool)
    numbers[states == 1] = _plain_numbers(digits, mark)
    others = cells_of(strings.filter(pc.invert(usual)))
    numbers[states == 0], dirty[states == 0], limited = read_cells(others, mark, unit, missing)
    if limited is None:
        return numbers, dirty, None
    bounds = np.full((len(strings), 2), np.nan)
    bounds[states == 0] = limited
    return numbers, dirty, bounds
