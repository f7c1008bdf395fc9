"""A page of working, and its numbers as text. A page is made whole, so its heading and numbers always agree."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from gmmviz.data.tabular import table_text
from gmmviz.errors import InputError
from gmmviz.language import _

USUAL_DIGITS = 6
MOST_COPIED_ROWS, MOST_COPIED_CELLS = 10_000, 500_000
LOG_OF_LARGEST = 700.0


@dataclass(frozen=True)
class Logged:
    """A positive number held by its logarithm, since it may be too small or large for a float."""

    log: float


@dataclass(frozen=True)
class Fixed:
    """A number shown to a fixed number of decimals, so that a column of them lines up and adds up."""

    value: float


Cell = str | int | float | Logged | Fixed | None


@dataclass(frozen=True, eq=False)
class Grid:
    """A table whose lines are computed only when they are looked at. Colours are places in the palette."""

    name: str  # an identifier, never shown
    title: str
    header: tuple[str, ...]
    rows: int
    line: Callable[[int], Sequence[Cell]]
    colours: Callable[[int], int | None] = lambda at: None  # the swatch of a line
    current: int | None = None
    pick: Callable[[int, int], dict[str, Any]] | None = None  # what a click on (line, column) selects
    most_shown: int = 8
    tints: tuple[int | None, ...] = ()  # for each column, the colour in which a value of 1 is shaded

    @classmethod
    def of(cls, name: str, title: str, header: Sequence[str], lines: Sequence[Sequence[Any]], *more: Any) -> "Grid":
        """From lines of cells that are already worked out. `more` are the fields from `colours` on."""
        return cls(name, title, tuple(header), len(lines), lines.__getitem__, *more)


@dataclass(frozen=True, eq=False)
class Sheet:
    """The parts of a page, in the order in which they are shown. Formulas are LaTeX."""

    heading: str = ""
    lead: str = ""
    rule: tuple[str, ...] = ()  # the general formulas
    derivation: tuple[tuple[str, tuple[str, ...]], ...] = ()  # sentences, each with the formulas that follow it
    grids: tuple[Grid, ...] = ()
    verdict: str = ""
    subject: str = ""  # what `worked` is about
    worked: tuple[str, ...] = ()  # the formulas with numbers put in
    notes: tuple[str, ...] = ()

    @property
    def formulas(self) -> tuple[str, ...]:
        return *self.rule, *(formula for part in self.derivation for formula in part[1]), *self.worked


def those_that_apply(*sentences: tuple[object, str]) -> tuple[str, ...]:
    """The sentences of the (condition, sentence) pairs whose condition holds."""
    return tuple(sentence for applies, sentence in sentences if applies)


def fraction(above: str, below: str) -> str:
    return rf"\frac{{{above}}}{{{below}}}"


def latex_number(number: float | Logged, digits: int, bracketed: bool = False) -> str:
    """With `bracketed`, a negative number is put in brackets, so that it can follow a minus sign."""
    plain = cell_text(number, digits)
    if isinstance(number, Logged) and plain.startswith("exp"):
        return f"{{e^{latex_number(number.log, digits)}}}"
    mantissa, exponent = plain.partition("e")[::2]
    text = rf"{mantissa}{{\times}}10^{{{int(exponent)}}}" if exponent else mantissa.replace("inf", r"\infty")
    return f"({text})" if bracketed and text.startswith("-") else f"{{{text}}}"


def cell_text(cell: Cell, digits: int) -> str:
    if cell is None or isinstance(cell, str | int):
        return "" if cell is None else str(cell)
    if isinstance(cell, Fixed):
        return f"{cell.value:z.{digits}f}" if abs(cell.value) < 1e12 else cell_text(cell.value, digits)
    if isinstance(cell, Logged):
        return _beyond_floats(cell.log, digits) or cell_text(math.exp(cell.log), digits)
    if math.isnan(cell):
        return "–"
    return f"{cell:.0f}" if 10**digits - 0.5 <= abs(cell) < 1e12 else f"{cell:z.{digits}g}"


def _beyond_floats(log: float, digits: int) -> str:
    """exp(`log`) if no float can hold it, or else "". It gets no more digits than `log` determines."""
    if not LOG_OF_LARGEST < abs(log) < math.inf:
        return ""
    known = min(digits, 14 - int(math.log10(abs(log))))
    if known < 1:
        return f"exp({log:.{digits}g})"
    exponent, rest = divmod(log / math.log(10), 1)
    mantissa, carry = f"{10**rest:.{known - 1}e}".split("e")
    return f"{mantissa}e{int(exponent) + int(carry):+d}"


def copied_text(grid: Grid, kind: str, digits: int) -> str:
    """The whole of `grid` as "csv", "markdown" or "latex"."""
    most = min(MOST_COPIED_ROWS, MOST_COPIED_CELLS // len(grid.header))
    if grid.rows > most:
        raise InputError(
            _(
                "This table has {rows:,} rows, and at most {most:,} can be copied. "
                "File > Export saves every row's posteriors, or the parameters, to a file."
            ).format(rows=grid.rows, most=most)
        )

    def plain(cell: Cell) -> str | float | None:
        if isinstance(cell, Logged):
            return _beyond_floats(cell.log, digits) or math.exp(cell.log)
        return cell.value if isinstance(cell, Fixed) else cell

    return table_text(grid.header, ([*map(plain, grid.line(at))] for at in range(grid.rows)), kind, digits)
