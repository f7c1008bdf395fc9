"""One column of a table: its numbers, and its cells as they were written."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from gmmviz.arrays import Booleans, Floats, Integers
from gmmviz.data.readers.options import NUMERIC_ROLES, Role
from gmmviz.data.readers.text import numerals
from gmmviz.errors import InputError
from gmmviz.language import _, joined

# In a column of text these belong to no class, but stay as written: NA may be Namibia.
_NO_CLASS = ("NA", "N/A", "n/a", "#N/A", "NaN", "nan", "<NA>", "NULL", "null", "?")


@dataclass(frozen=True, eq=False)
class Cells:
    """Row i holds texts[codes[i]], or nothing where the code is -1.

    Edits touch only the codes, so they stay cheap and every version of a table shares the texts.
    """

    texts: Any  # a tuple of str, or a pyarrow string array
    codes: Integers

    @classmethod
    def of(cls, cells: Iterable[str | None]) -> "Cells":
        seen: dict[str, int] = {}
        codes = [seen.setdefault(cell, len(seen)) if cell else -1 for cell in cells]
        return cls(tuple(seen), np.array(codes, dtype=np.int32))

    def strings(self) -> list[str]:
        """The texts that the codes refer to."""
        return list(self.texts) if isinstance(self.texts, tuple) else self.texts.to_pylist()

    def present(self) -> Booleans:
        """Which rows hold a value."""
        return np.array([*(text not in _NO_CLASS for text in self.strings()), False])[self.codes]

    def at(self, codes: Integers) -> list[str]:
        texts = self.strings() if 10 * len(codes) > len(self.texts) else self.texts
        return [str(texts[code]) if code >= 0 else "" for code in codes.tolist()]

    def arrow(self, codes: Integers) -> Any:
        import pyarrow as pa

        texts = pa.array(self.texts, pa.string()) if isinstance(self.texts, tuple) else self.texts
        return texts.take(pa.array(codes, mask=codes < 0))


@dataclass(frozen=True)
class ErrorOf:
    """What a column of errors describes. Its value times `factor` is one standard deviation of the column `of`."""

    of: str
    factor: float = 1.0  # 0.5 for 2σ, 0.01 for a percentage, -1 for a lower error written with its sign
    relative: bool = False  # the standard deviation is that share of the measured value
    correlated_with: str | None = None  # the values are instead correlations with the errors of this column


@dataclass(frozen=True, eq=False)
class Column:
    name: str
    role: Role
    numbers: Floats | None = None  # NaN where missing; None if the column is not numeric
    cells: Cells | None = None  # None if the numbers say it all
    # For each row whose cell should be a number and is not, its line in the file, or minus its row in an array; else 0.
    # A negative error or count is marked in the same way, and keeps its number.
    dirty: Integers | None = None
    # (N, 2) lower and upper bounds, infinite at an open end and NaN for an exact or missing cell. `numbers` then
    # holds the limit, or the middle of the range.
    bounds: Floats | None = None
    binned: bool = False  # the cells are plain numbers, and the bounds are those of a histogram's bins around them
    error: ErrorOf | None = None  # for the role "error"
    note: str = ""  # why the column has its role, where that was a guess
    # What a fit must be told first, which `note` then asks: whether the role is right, or what the shares are of.
    question: Literal["", "role", "total"] = ""

    @classmethod
    def of_text(cls, name: str, role: Role, cells: Iterable[str | None]) -> "Column":
        return cls(name, role, None, Cells.of(cells))

    def __len__(self) -> int:
        if self.cells is not None:
            return len(self.cells.codes)
        return 0 if self.numbers is None else len(self.numbers)

    @property
    def missing(self) -> int:
        """How many rows have no value."""
        if self.numbers is not None:
            return int(np.isnan(self.numbers).sum())
        return 0 if self.cells is None else int((~self.cells.present()).sum())

    def text(self) -> list[str]:
        """The cells as written, empty where missing. A number with no written form gets its shortest exact one."""
        written = [""] * len(self) if self.cells is None else self.cells.at(self.cells.codes)
        if self.numbers is None:
            return written
        return [cell or number_text(number) for cell, number in zip(written, self.numbers.tolist(), strict=True)]

    def arrow(self) -> Any:
        """The column for export: numbers where they lose nothing, otherwise the cells as written."""
        import pyarrow as pa

        if self.numbers is not None and self._numbers_say_it_all():
            return pa.array(self.numbers, mask=np.isnan(self.numbers))
        assert self.cells is not None
        if self.numbers is not None and ((self.cells.codes < 0) & ~np.isnan(self.numbers)).any():
            return pa.array([cell or None for cell in self.text()], pa.string())
        return self.cells.arrow(self.cells.codes)

    def _numbers_say_it_all(self) -> bool:
        clean = self.dirty is None or not self.dirty.any()
        return self.cells is None or (self.role in NUMERIC_ROLES and clean and (self.bounds is None or self.binned))

    def classes(self) -> tuple[tuple[str, ...], Integers]:
        """The distinct values in sorted order, and each row's place among them (-1 where missing)."""
        codes = np.full(len(self), -1, dtype=np.intp)
        if self.numbers is not None and (self.dirty is None or not self.dirty.any()):
            present = ~np.isnan(self.numbers)
            levels = np.unique(values := self.numbers[present])
            codes[present], first = levels.searchsorted(values), np.empty(len(levels) + 1, dtype=np.intp)
            first[codes[::-1]] = np.arange(len(self))[::-1]  # of several rows given one place, the last given is kept
            return tuple(self.take(first[:-1]).text()), codes
        assert self.cells is not None
        present = self.cells.present()
        used, places = np.unique(self.cells.codes[present], return_inverse=True)
        texts = self.cells.at(used)
        names = {name: place for place, name in enumerate(sorted(set(texts)))}
        codes[present] = np.array([names[text] for text in texts], dtype=np.intp)[places]
        return tuple(names), codes

    def with_role(self, role: Role, note: str = "", error: ErrorOf | None = None) -> "Column":
        """The column in another role, without what its old role marked in it."""
        dirty = self.dirty
        if dirty is not None and self.numbers is not None and self.role in ("error", "count"):
            dirty = np.where(np.isnan(self.numbers), dirty, 0).astype(np.int32)
        return replace(self, role=role, note=note, question="", error=error, dirty=dirty if np.any(dirty) else None)

    def with_faults_marked(self, lines: Integers | None = None) -> "Column":
        """With each impossible error, correlation or count marked by its line, or failing `lines` by its row."""
        if self.numbers is None or self.role not in ("error", "count"):
            return self
        if self.error and self.error.correlated_with:
            faulty = np.abs(self.numbers) > 1
        else:
            faulty = self.numbers * (self.error.factor if self.error else 1) < 0
        if not faulty.any():
            return self
        places = -1 - np.arange(len(self)) if lines is None else lines
        return replace(self, dirty=np.where(faulty, places, 0 if self.dirty is None else self.dirty).astype(np.int32))

    def complaint(self) -> str | None:
        """Why the column cannot be used as numbers, if it cannot."""
        if self.numbers is None:
            present = np.flatnonzero(self.cells.codes >= 0)[:1] if self.cells else np.empty(0, dtype=int)
            message = _("Column '{name}' holds text such as '{text}', not numbers. Choose a numeric column.")
            return message.format(name=self.name, text=shortened("".join(self.take(present).text())))
        if self.dirty is None or not self.dirty.any():
            return None
        rows = np.flatnonzero(self.dirty)
        text, line = self.take(rows[:1]).text()[0], int(self.dirty[rows[0]])
        if not np.isnan(self.numbers[rows[0]]):
            if self.error and self.error.correlated_with:
                message = _("{place}, column '{name}': a correlation lies between -1 and 1, but this is {text}.")
            elif self.error:
                message = _("{place}, column '{name}': an error cannot be negative, but this is {text}.")
            else:
                message = _("{place}, column '{name}': a count cannot be negative, but this is {text}.")
        elif numerals.is_reversed(text):
            message = _("{place}, column '{name}': the range '{text}' is reversed or empty. Write its lower end first.")
        elif numerals.UNSTATED_LIMIT.fullmatch(text):
            message = _("{place}, column '{name}': '{text}' does not give its limit. Write it as a number: <0.5.")
        elif numerals.LIMIT_OR_MISSING.fullmatch(text):
            message = _(
                "{place}, column '{name}': '{text}' is not a number. If it means not detected, write its limit: <0.5. "
                "Only if it means not measured, name it as a missing value (--missing)."
            )
        elif line < 0:
            message = _("{place}, column '{name}': '{text}' is not a number. Correct it, or make it NaN.")
        else:
            message = _(
                "{place}, column '{name}': '{text}' is not a number. "
                "Correct it, or name it as a missing value in the import options (--missing)."
            )
        return message.format(place=listed_lines(self.dirty[rows]), name=self.name, text=shortened(text))

    def checked_numbers(self) -> Floats:
        if complaint := self.complaint():
            raise InputError(complaint)
        assert self.numbers is not None
        return self.numbers

    def take(self, rows: Any) -> "Column":
        return replace(
            self,
            numbers=None if self.numbers is None else self.numbers[rows],
            cells=None if self.cells is None else Cells(self.cells.texts, self.cells.codes[rows]),
            dirty=None if self.dirty is None else self.dirty[rows],
            bounds=None if self.bounds is None else self.bounds[rows],
        )

    def appended(self, numbers: Floats) -> "Column":
        """The column with more rows, which are empty where `numbers` is NaN, except that each counts once."""
        if self.numbers is None and not np.isnan(numbers).all():
            raise InputError(_("Column '{name}' holds text, so numbers cannot be added to it.").format(name=self.name))
        count = len(numbers)
        numbers = np.nan_to_num(numbers, nan=1) if self.role == "count" else numbers
        return replace(
            self,
            numbers=None if self.numbers is None else _grown(self.numbers, numbers),
            cells=None if self.cells is None else Cells(self.cells.texts, _extended(self.cells.codes, count, -1)),
            dirty=None if self.dirty is None else _extended(self.dirty, count, 0),
            bounds=None if self.bounds is None else np.concatenate([self.bounds, np.full((count, 2), np.nan)]),
        )


class _Buffer(np.ndarray):
    """Numbers with room for more. Only the first `used` are in any column."""

    used: int


def _grown(numbers: Floats, more: Floats) -> Floats:
    """The two joined. Rows added again and again share one buffer, so spraying on a large table does not copy it."""
    buffer, old, new = numbers.base, len(numbers), len(numbers) + len(more)
    if not (isinstance(buffer, _Buffer) and buffer.used == old and new <= len(buffer)):
        buffer = _Buffer((new + new // 16,))
        buffer[:old] = numbers
    buffer[old:new], buffer.used = more, new
    return np.ndarray((new,), buffer=buffer)


def read_cells(
    cells: Cells, mark: str = ".", unit: str = "", missing: Sequence[str] = ()
) -> tuple[Floats, Booleans, Floats | None]:
    """The (N,) numbers that cells hold, which (N,) cells are dirty, and (N, 2) bounds if any is a limit or range."""
    texts = cells.strings()
    numbers, dirty = np.full(len(texts) + 1, np.nan), np.zeros(len(texts) + 1, dtype=bool)
    bounds = np.full((len(texts) + 1, 2), np.nan)
    for at, text in enumerate(texts):
        if text in missing or numerals.is_missing(text):
            continue
        digits, own_unit = numerals.split_unit(text)
        if numerals.is_infinite(text):
            numbers[at] = -np.inf if numerals.plain(text).startswith("-") else np.inf
        elif (number := numerals.value(digits, mark)) is not None and own_unit in ("", unit):
            numbers[at] = number
        elif (ends := numerals.bounds(text, mark)) and ends[0] < ends[1]:
            bounds[at] = ends
        else:
            dirty[at] = True
    if (is_exact := np.isnan(bounds[:, 0])).all():
        return numbers[cells.codes], dirty[cells.codes], None
    return np.where(is_exact, numbers, middles(bounds))[cells.codes], dirty[cells.codes], bounds[cells.codes]


def middles(bounds: Floats) -> Floats:
    """For (N, 2) bounds, the (N,) middle of each range, or the finite end of an open one."""
    return (np.where(np.isinf(bounds), bounds[:, ::-1], bounds) / 2).sum(axis=1)


def _extended(values: Integers, count: int, fill: int) -> Integers:
    return np.concatenate([values, np.full(count, fill, dtype=values.dtype)])


def number_text(number: float) -> str:
    return "" if number != number else repr(number).removesuffix(".0")


def range_text(low: float, high: float) -> str:
    """Such as "<2", ">5" or "2 to 5", which can be read back."""
    if low == -np.inf:
        return f"<{number_text(high)}"
    return f">{number_text(low)}" if high == np.inf else f"{number_text(low)} to {number_text(high)}"


def listed_lines(lines: Sequence[int] | Integers) -> str:
    """Such as "Line 4" or "Line 4 and 20 more". Where there are no lines, minus a row's number stands for it."""
    if lines[0] < 0:
        message = _("Row {line}") if len(lines) == 1 else _("Row {line} and {count:,} more")
    else:
        message = _("Line {line}") if len(lines) == 1 else _("Line {line} and {count:,} more")
    return message.format(line=abs(lines[0]), count=len(lines) - 1)


def listed_names(names: Sequence[str], most: int = 6) -> str:
    """Such as "'a', 'b'". A long list is cut short."""
    listed = joined((f"'{shortened(name)}'" for name in names[:most]), _(", "))
    return (
        listed if len(names) <= most else _("{names} and {count:,} more").format(names=listed, count=len(names) - most)
    )


def shortened(text: str, length: int = 40) -> str:
    """Text from a file, made fit for one line of a message."""
    text = "".join(character if character.isprintable() else " " for character in text[: length + 1])
    return text if len(text) <= length else text[:length] + "…"
