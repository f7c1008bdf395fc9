"""Which character separates the cells. A comma may be a decimal mark instead, and a space mere padding."""

import re
from collections import Counter

from gmmviz.data.readers.options import ONE_COLUMN, Ambiguous
from gmmviz.data.readers.text.numerals import fitting_marks, kind
from gmmviz.data.readers.text.records import looks_like_comment
from gmmviz.language import _

_SAMPLE_LINES = 200
_SCORED_LINES = 20
_QUOTED = re.compile(r'"[^"]*"')


def find_separator(head: str, decimal: str | None) -> str:
    if declared := re.match(r'"?sep=(.)"?\n', head):  # Excel's own hint
        return declared[1]
    lines = [line.strip(" ") for line in _QUOTED.sub("q", head).split("\n") if line.strip(" \t,;")]
    lines = ([line for line in lines if not looks_like_comment(line)] or lines)[:_SAMPLE_LINES]
    numbered = [any(kind(word) == "number" for word in re.split(r"[\s,;|，；]+", line)[:50]) for line in lines]
    rows = [line for line, has_number in zip(lines, numbered, strict=True) if has_number] or lines
    # The names are on the last line without a number that comes before the bulk of the rows.
    names = next((lines[at] for at in reversed(range((len(lines) + 1) // 2)) if not numbered[at]), None)
    candidates = [mark for mark in "\t;|,，；" if 2 * sum(mark in row for row in rows) >= len(rows) > 0]
    if "," in candidates and decimal != "." and _commas_are_in_numbers(rows):
        if len(candidates) > 1:
            candidates.remove(",")
        elif not (names and re.search(r",\S", names)):
            return _spaces_or_comma(rows, names, decimal)
    if not candidates:
        return " " if _mostly_spaced(rows, names) else ONE_COLUMN
    candidates = [mark for mark in candidates if names and mark in names] or candidates
    separator = candidates[0] if len(candidates) == 1 else _steadiest(rows, candidates)
    return " " if separator == "\t" and _tabs_are_padding(rows, names) else separator


def _steadiest(rows: list[str], candidates: list[str]) -> str:
    """The mark that gives the rows equal numbers of cells or, of several that do, the most numeric cells."""

    def score(mark: str) -> tuple[float, int]:
        steady = Counter(row.count(mark) for row in rows).most_common(1)[0][1] / len(rows)
        cells = (cell for row in rows[-_SCORED_LINES:] for cell in row[:2000].split(mark))
        return min(steady, 0.9), sum(kind(cell) == "number" for cell in cells)

    scores = {mark: score(mark) for mark in candidates}
    best = [mark for mark in candidates if scores[mark] == max(scores.values())]
    if len(best) > 1:
        message = _("The cells could be separated by {one!r} or {other!r}. Choose the separator (--separator).")
        raise Ambiguous(message.format(one=best[0], other=best[1]))
    return best[0]


def _commas_are_in_numbers(rows: list[str]) -> bool:
    words = [word for row in rows for word in re.split(r"[ \t;|；]+", row)[:50] if "," in word]
    numbers = [word for word in words if fitting_marks(word) and not word.endswith(",")]
    return len(numbers) >= 0.9 * len(words)


def _spaces_or_comma(rows: list[str], names: str | None, decimal: str | None) -> str:
    if not _mostly_spaced(rows, names):
        return _lone_comma(rows, names, decimal)
    if not names and not decimal and all(sum(kind(word) == "number" for word in row.split()) == 1 for row in rows):
        message = _("'{text}' could be split at the space or the comma. Choose the separator (--separator).")
        raise Ambiguous(message.format(text=rows[0][:40]))
    return " "


def _mostly_spaced(rows: list[str], names: str | None) -> bool:
    """Whether rows hold several values between spaces, rather than one number with its unit or grouped thousands."""
    if all(fitting_marks(row) or kind(row) == "missing" for row in rows):
        has_one_name = names is not None and not re.search(r"\s[^(\[\s]", names)
        if has_one_name or len({len(row.split()) for row in rows}) > 1:
            return False
    return 2 * sum(len(row.split()) > 1 and not _is_one_number(row) for row in rows) > len(rows)


def _is_one_number(row: str) -> bool:
    return bool(fitting_marks(row)) and not re.search(r"\d \d", row)


def _tabs_are_padding(rows: list[str], names: str | None) -> bool:
    """Whether tabs only line the values up, as spaces do, so that two in a row are not an empty cell."""
    if len({len(row.split()) for row in rows}) > 1:
        return False
    cells = [cell.split() for cell in rows[-1].split("\t")]
    if any(len(words) > 1 and all(kind(word) == "number" for word in words) for words in cells):
        return not names or len(names.split("\t")) != len(cells) or len(names.split()) == len(rows[-1].split())
    tabs = {row.count("\t") for row in rows}
    return len(tabs) > 1 or bool(names and names.count("\t") + 1 < min(tabs) and "\t\t" in rows[-1])


def _lone_comma(rows: list[str], names: str | None, decimal: str | None) -> str:
    """Lines such as 5,13 hold one decimal number or two whole ones, and 1,234.5 holds one or two."""
    if decimal == "," or any(re.search(r"\d\s\d", row) for row in rows) or len({row.count(",") for row in rows}) > 2:
        return ONE_COLUMN
    fractions = [row.rpartition(",")[2] for row in rows if "," in row]
    if len(fractions) < 0.9 * len(rows) or any(re.match(r"0\d", digits) for digits in fractions):
        return ONE_COLUMN
    is_grouped = any("." in row or row.count(",") > 1 for row in rows)
    if names and ("," in names or not is_grouped):
        return "," if "," in names else ONE_COLUMN
    if is_grouped and len(rows) < 50:
        message = _(
            "'{text}' could be several numbers or one with its thousands grouped. "
            "Choose the separator (--separator comma, or none)."
        )
        raise Ambiguous(message.format(text=rows[0][:40]))
    # Decimals are written to a fixed length or without final zeros, and one in ten begins with a zero.
    long = [digits for digits in fractions if len(digits) > 1]
    if (
        is_grouped
        or len(long) >= 100
        or (len(set(map(len, fractions))) > 1 and any(digits.endswith("0") for digits in long))
    ):
        return ","
    message = _(
        "'{text}' could be two whole numbers or one number with a decimal comma. "
        "Choose the separator (--separator comma) or the decimal mark (--decimal comma)."
    )
    raise Ambiguous(message.format(text=rows[0][:40]))
