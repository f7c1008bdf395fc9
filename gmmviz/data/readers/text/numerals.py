"""What one cell says: a number in some notation, a limit or range, a missing value, or a word."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from typing import Literal

Kind = Literal["number", "missing", "word"]

# In any language, such as #N/A, #NV, #DIV/0!, #¡VALOR! and #NAME?.
SPREADSHEET_ERROR = r"#(?:[Nn](?:/[AaBDd]|V)|Н/Д|[¡¿]?[^\W\d_a-z]{3,}(?:/0)?[!?])(?![\w/])"
_MISSING = {"", "na", "n/a", "n.a.", "<na>", "nan", "-nan", "null", "none", "missing", "\\n"}
_MISSING |= {"?", ".", "..", "-", "--", "–", "—", "*"}
# Also Stata's .a to .z, and NaN as Microsoft's C library prints it.
_NO_VALUE = re.compile(rf"{SPREADSHEET_ERROR}|\.[a-z]|-?1\.#(?:IND|QNAN)0*|-?nan\(\w+\)")
_INFINITE = re.compile(r"[-+]?(inf|infinity|∞)", re.I)

_CURRENCY = r"[A-Z]{0,2}\$|[€£¥₹]|USD|EUR|GBP|CHF"
UNIT = (
    r"(?:[kcmμunpdhMG]?(?:m|g|s|l|L|V|A|W|J|N|Hz|Pa|mol|M|B|eV|pc|bar)|in|ft|mi|lbs?|oz|h|hrs?|mins?|secs?|yrs?|dB|K"
    rf"|(?:second|minute|hour|day|month|year)s?|deg|rad|°[CF]?|%|‰|ppm|ppb|bpm|mph|mmHg|kcal|px|{_CURRENCY}|kr|zł|Kč|元)"
    r"\^?[23]?(?:/\w{1,3})?"
)
LEDGER_NEGATIVE = re.compile(r"\(([$€£¥]?\d[\d.,]*)\)|(\d[\d.,]*)-")
_AFFIXED = re.compile(rf"([-+]?)({_CURRENCY}|) ?([-+]?[\d.,](?:[\d.,' ]*\d)?(?:[eE][-+]?\d+)?) ?({UNIT})?")


_BELOW = r"<=?|=<|≤|⩽|under |below |less than "
_ABOVE = r">=?|=>|≥|⩾|over |above |more than "
_END = r"[-+]?(?:[\d.,]*\d(?:[eE][-+]?\d+)?|inf)"
_LIMIT = re.compile(rf"(?:({_BELOW})|{_ABOVE}) *([-+$€£¥]?[\d.,].*)|([\d.,]*\d) ?\+", re.I)
_TRAILING = re.compile(r"(.*\d) (?:and|or|&) (?:(under|below|less|fewer|younger)|over|above|more|older|up)", re.I)
_RANGE = re.compile(rf"({_END}) *(?:-|–|—|~|to) *<?({_END}(?: ?{UNIT})?)|[(\[]({_END})[,;] ?({_END})[)\]]", re.I)
# What laboratories write for a reading beyond a limit, without saying what the limit is.
UNSTATED_LIMIT = re.compile(r"[<>≤≥].*|b\.?d\.?l\.?|b?l?lo[dq]|bql|(not |un|non-?)detect(ed|able)?|trace", re.I)
# "Not detected" to some, and "no data" to others.
LIMIT_OR_MISSING = re.compile(r"n[./]?d\.?|undetermined", re.I)
_TIMES_TEN = re.compile(r"(?<=\d) ?[×x*] ?10(?:\^([-+−]?\d+)|([⁻⁺]?[⁰¹²³⁴-⁹]+))$")
PLUS_OR_MINUS = re.compile(r"(?:±|\+/-)")


def pattern(mark: str) -> str:
    """A number with this decimal mark, whose thousands may be grouped by the other mark, spaces or apostrophes."""
    point, other = (r"\.", ",") if mark == "." else (",", r"\.")
    grouped = (
        rf"[1-9][0-9]{{0,2}}(?:(?:{other}[0-9]{{3}})+|(?:[ '][0-9]{{3}})+|(?:{other}[0-9]{{2}})+{other}[0-9]{{3}})"
    )
    return rf"[-+]?(?:(?:[0-9]+|{grouped})(?:{point}[0-9]*)?|{point}[0-9]+)(?:[eE][-+]?[0-9]+)?"


# Most cells are like this: whole, or with a mark that cannot be grouping thousands.
_PLAIN = re.compile(r"-?[0-9]+(?:([.,])(?:[0-9]{1,2}|[0-9]{4,}))?")
NUMBER = {mark: re.compile(pattern(mark)) for mark in ".,"}


def plain(cell: str) -> str:
    """The cell without the full-width digits, typographic signs and odd spaces that keyboards and editors put in."""
    if power := "10" in cell and _TIMES_TEN.search(cell):
        cell = f"{cell[: power.start()]}e{power[1] or unicodedata.normalize('NFKC', power[2])}"
    if not cell.isascii():
        cell = unicodedata.normalize("NFKC", cell.replace("²", "^2").replace("³", "^3"))
        cell = re.sub(r"[−–](?=[\d.,])", "-", cell).replace("’", "'").replace("\u200b", "")
    return re.sub(r"(?<=\d)[dD](?=[-+]\d+$)", "e", cell.strip())  # Fortran's exponent


def split_unit(cell: str) -> tuple[str, str]:
    """The cell without a currency sign or unit, and that sign or unit."""
    cell = plain(cell)
    if negative := LEDGER_NEGATIVE.fullmatch(cell):
        cell = "-" + (negative[1] or negative[2])
    found = _AFFIXED.fullmatch(cell) if len(cell) < 60 else None
    return (found[1] + found[3], found[2] + (found[4] or "")) if found else (cell, "")


def is_missing(cell: str) -> bool:
    return (cell.strip().casefold() in _MISSING and cell != "Na") or bool(_NO_VALUE.fullmatch(cell))  # Na is sodium


def is_infinite(cell: str) -> bool:
    return bool(_INFINITE.fullmatch(plain(cell)))


def value(digits: str, mark: str) -> float | None:
    if not NUMBER[mark].fullmatch(digits):
        return None
    return float(re.sub(rf"[^-+0-9eE{mark}]", "", digits).replace(",", "."))


def rough_value(cell: str) -> float | None:
    """The number in a cell, by whichever notation fits: for judging layout before the decimal mark is known."""
    digits = split_unit(cell)[0]
    by_point = value(digits, ".")
    return value(digits, ",") if by_point is None else by_point


def ends(cell: str) -> tuple[str, str] | None:
    """The two ends, as written, of a limit or range such as <0.5, 75+, 10-15 or (10,15]. An open end is empty."""
    if len(cell) > 60:
        return None
    if found := _LIMIT.fullmatch(cell := plain(cell)):
        return ("", found[2]) if found[1] else (found[2] or found[3], "")
    if found := _TRAILING.fullmatch(cell):
        return ("", found[1]) if found[2] else (found[1], "")
    found = _RANGE.fullmatch(cell)
    if not found or (cell[0] + cell[-1] == "()"):  # round brackets are a pair of coordinates
        return None
    lower, upper = ("" if is_infinite(end) else end for end in filter(None, found.groups()))
    is_code = any(re.match(r"0\d", end) for end in (lower, upper))  # such as 2020-01
    return None if is_code or not (lower or upper) else (lower, upper)


def bounds(cell: str, mark: str) -> tuple[float, float] | None:
    """The lower and upper bound of a limit or range, in the order written."""
    if (written := ends(cell)) is None:
        return None
    lower, upper = (
        value(split_unit(end)[0], mark) if end else open_end
        for end, open_end in zip(written, (-math.inf, math.inf), strict=True)
    )
    return None if lower is None or upper is None or (math.isinf(lower) and math.isinf(upper)) else (lower, upper)


def is_reversed(cell: str) -> bool:
    """Whether the cell is written as a range that does not rise."""
    found = bounds(cell, ".") or bounds(cell, ",")
    return found is not None and found[0] >= found[1]


def kind(cell: str) -> Kind:
    """A limit or a range counts as a number."""
    if NUMBER["."].fullmatch(cell) or fitting_marks(cell):
        return "number"
    return "missing" if is_missing(cell) or is_infinite(cell) else "word"


def fitting_marks(cell: str) -> str:
    """The decimal marks with which the cell is a number, limit, range or value ± error: one, both or neither."""
    if plain_number := _PLAIN.fullmatch(cell):
        return plain_number[1] or ".,"
    if len(parts := PLUS_OR_MINUS.split(cell)) == 2:
        return "".join(mark for mark in fitting_marks(parts[0]) if mark in fitting_marks(parts[1]))
    digits = split_unit(cell)[0]
    marks = "".join(mark for mark, number in NUMBER.items() if number.fullmatch(digits))
    return marks or "".join(mark for mark in NUMBER if (found := bounds(cell, mark)) and found[0] < found[1])


def proven_mark(cells: Iterable[str]) -> str | None:
    """The decimal mark that most cells need. A cell such as 1,234 fits both and proves nothing."""
    votes = Counter(map(fitting_marks, cells))
    return max(".,", key=votes.__getitem__) if votes["."] or votes[","] else None
