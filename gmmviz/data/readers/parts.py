"""The several sheets, arrays or tables of one file, and which of them is read."""

from collections.abc import Sequence
from dataclasses import dataclass

from gmmviz.data.column import listed_names, shortened
from gmmviz.data.readers.options import ReadOptions
from gmmviz.errors import InputError
from gmmviz.language import _

_MOST_LISTED = 8


@dataclass(frozen=True)
class Part:
    name: str
    rows: int
    columns: int
    numeric: float  # how many of the columns hold numbers
    is_aside: bool = False  # a hidden sheet or an image, which is read only for want of another
    joined: tuple[str, ...] = ()  # the other parts that are read with it, as further columns

    def in_words(self) -> str:
        return f"{shortened(self.name)} ({self.rows:,} × {self.columns:,})"


def chosen(parts: Sequence[Part], options: ReadOptions) -> tuple[int, list[str]]:
    """The place of the part that the options name or else of the one most like data, and a note naming the others."""
    if not parts:
        raise InputError(_("The file holds no table or array of numbers."))
    if (at := named([part.name for part in parts], options)) is not None:
        return at, []
    at = max(range(len(parts)), key=lambda at: _likeness(parts[at]))
    others = [
        f"[{number}] {part.in_words()}"
        for number, part in enumerate(parts, start=1)
        if number != at + 1 and part.name not in parts[at].joined
    ]
    note = _("{name} was read. The file also holds {others}, which the import options can choose (--table N).")
    listed = ", ".join(others[:_MOST_LISTED]) + ", …" * (len(others) > _MOST_LISTED)
    return at, [note.format(name=parts[at].in_words(), others=listed)] if others else []


def named(names: Sequence[str], options: ReadOptions) -> int | None:
    """The place of the part that the options name, by name or by number from 1, if they name one."""
    if options.sheet is None and options.table is None:
        return None
    known = {str(at + 1): at for at in range(len(names))}
    if options.table is None:
        known |= {name.casefold(): at for at, name in enumerate(names)} | {name: at for at, name in enumerate(names)}
    wanted = str(options.sheet if options.table is None else options.table)
    if (at := known.get(wanted, known.get(wanted.casefold()))) is None:
        message = _("There is no sheet or table '{name}'. The file has {count}: {names}.")
        raise InputError(message.format(name=wanted, count=len(names), names=listed_names(names, 30)))
    return at


def _likeness(part: Part) -> tuple[bool, float]:
    """Rows count for more than columns. What lies deep in a list is often a result, and a square often distances."""
    is_square = part.rows == part.numeric > 3
    size = max(part.rows, part.numeric) * max(min(part.rows, part.numeric), 0) ** 0.5 / (1 + part.name.count("/"))
    return size > 0 and not part.is_aside, size**0.5 if is_square else size
