"""Small tables as text. Whatever a user's name or cell holds, it stays text in the program that opens it."""

import csv
import html
import io
import math
import re
from collections.abc import Iterable, Sequence
from numbers import Integral, Real
from unicodedata import east_asian_width

from gmmviz.errors import InputError
from gmmviz.language import _

Cell = str | float | None
KINDS = ("csv", "tsv", "markdown", "latex", "html", "text")

# What a spreadsheet would work out as a formula, unless it is a number. Both suit Python's and pyarrow's engines.
FORMULA = r"^\s*[=+\-@]\s*\S"
NUMBER = r"^\s*[+-]?[.,]?[0-9][0-9.,]*([eE][+-]?[0-9]+)?%?\s*$"

# pdfLaTeX stops at any of these in text.
_GREEK = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau upsilon phi chi psi "
    "omega Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega"
)
_SYMBOLS = {
    **{letter: "\\" + name for letter, name in zip("αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΥΦΨΩ", _GREEK.split(), strict=True)},
    **{raised: f"^{{{plain}}}" for raised, plain in zip("⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻", "0123456789+-", strict=True)},
    **{lowered: f"_{{{plain}}}" for lowered, plain in zip("₀₁₂₃₄₅₆₇₈₉₊₋", "0123456789+-", strict=True)},
    **{"−": "-", "≤": r"\le", "≥": r"\ge", "≈": r"\approx", "∆": r"\Delta", "∞": r"\infty", "′": "'", "⊙": r"\odot"},
}
_LATEX = str.maketrans(
    {character: "\\" + character for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "]": "{]}", "*": "{*}"}
    | {'"': r"\texttt{\char34}"}  # bare, it closes a quotation, or with babel accents the next letter
    | {symbol: f"${mathematics}$" for symbol, mathematics in _SYMBOLS.items()}
)


class Fixed(float):
    """A cell that is rounded to so many decimals, wherever others are rounded to significant digits."""

    decimals: int

    def __new__(cls, number: float, decimals: int = 3) -> "Fixed":
        cell = super().__new__(cls, number)
        cell.decimals = decimals
        return cell


def table_text(header: Sequence[str], rows: Iterable[Sequence[Cell]], kind: str, digits: int | None = None) -> str:
    """Numbers get `digits` significant digits, or all of them. None and NaN are empty cells."""
    if kind not in KINDS:
        message = _("There is no table format {kind!r}. Choose from {kinds}.")
        raise InputError(message.format(kind=kind, kinds=", ".join(KINDS)))
    table: list[Sequence[Cell]] = [header, *rows]
    cells = [[_cell_text(cell, kind, digits) for cell in row] for row in table]
    numeric = [any(isinstance(row[place], Real) for row in table) for place in range(len(header))]
    if kind in ("csv", "tsv"):
        text = io.StringIO()
        csv.writer(text, delimiter="," if kind == "csv" else "\t", lineterminator="\n").writerows(cells)
        return text.getvalue()
    lines = {"markdown": _markdown, "latex": _latex, "html": _html, "text": _aligned}[kind](cells, numeric)
    return "\n".join(lines) + "\n"


def number_text(number: float, digits: int | None = None) -> str:
    """The whole part is never rounded away, so 1234567.8 to four digits is 1234568."""
    if isinstance(number, Integral):
        return str(number)
    if math.isnan(number):
        return ""
    if digits is None:
        return repr(float(number))
    if isinstance(number, Fixed):
        return f"{number:z.{number.decimals}f}"
    return f"{number:.0f}" if 10 ** (digits - 1) - 0.5 <= abs(number) < 1e15 else f"{number + 0.0:#.{digits}g}"


def spreadsheet_text(text: str) -> str:
    """A leading apostrophe is the spreadsheets' own mark for text."""
    return "'" + text if re.match(FORMULA, text) and not re.match(NUMBER, text) else text


def spreadsheet_bytes(text: str) -> bytes:
    """Excel reads UTF-8 only behind a byte-order mark. Plain ASCII goes without, since the mark trips other tools."""
    return text.encode("ascii" if text.isascii() else "utf-8-sig")


def latex_text(text: str) -> str:
    return one_line(text).translate(_LATEX)


def latex_number(number: float, digits: int | None = None) -> str:
    """For use in mathematics mode."""
    mantissa, _, exponent = number_text(number, digits).partition("e")
    return rf"{mantissa} \times 10^{{{int(exponent)}}}" if exponent else mantissa.replace("inf", r"\infty")


def one_line(text: str) -> str:
    """Line breaks, and control codes that a terminal would obey, become spaces."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]+", " ", text)


def _cell_text(cell: Cell, kind: str, digits: int | None) -> str:
    if cell is None:
        return ""
    if not isinstance(cell, str):
        number = number_text(cell, digits)
        return f"${latex_number(cell, digits)}$" if kind == "latex" and number else number
    if kind == "markdown":
        return re.sub(r"([\\`*_\[\]<>|$~&])", r"\\\1", one_line(cell))
    if kind == "html":
        return html.escape(cell)
    return latex_text(cell) if kind == "latex" else one_line(cell) if kind == "text" else spreadsheet_text(cell)


def _markdown(cells: list[list[str]], numeric: list[bool]) -> list[str]:
    rule = ["---:" if right else "---" for right in numeric]
    return [f"| {' | '.join(row)} |" for row in (cells[0], rule, *cells[1:])]


def _latex(cells: list[list[str]], numeric: list[bool]) -> list[str]:
    head, *body = (" & ".join(row) + r" \\" for row in cells)
    sides = "".join("r" if right else "l" for right in numeric)
    return [rf"\begin{{tabular}}{{{sides}}}", r"\hline", head, r"\hline", *body, r"\hline", r"\end{tabular}"]


def _html(cells: list[list[str]], numeric: list[bool]) -> list[str]:
    def line(row: list[str], tag: str) -> str:
        classes = (' class="number"' if right else "" for right in numeric)
        return "<tr>" + "".join(f"<{tag}{c}>{cell}</{tag}>" for cell, c in zip(row, classes, strict=True)) + "</tr>"

    return ["<table>", line(cells[0], "th"), *(line(row, "td") for row in cells[1:]), "</table>"]


def _aligned(cells: list[list[str]], numeric: list[bool]) -> list[str]:
    widths = [max(map(display_width, column)) for column in zip(*cells, strict=True)]

    def padded(cell: str, width: int, right: bool) -> str:
        gap = " " * (width - display_width(cell))
        return gap + cell if right else cell + gap

    return ["  ".join(map(padded, row, widths, numeric)).rstrip() for row in cells]


def display_width(text: str) -> int:
    """Chinese characters take two places on a terminal."""
    return sum(2 if east_asian_width(character) in "WF" else 1 for character in text)
