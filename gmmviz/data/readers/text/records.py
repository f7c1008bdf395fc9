"""Lines of text as rows of cells, each with the line it came from."""

import csv
import itertools
import re
from collections.abc import Iterator
from typing import NamedTuple

from gmmviz.data.readers.options import ONE_COLUMN
from gmmviz.data.readers.text.numerals import SPREADSHEET_ERROR
from gmmviz.errors import InputError
from gmmviz.language import _

# By its first character, how a comment begins. GROMACS and Grace put their settings after @.
COMMENTS = {"#": f"(?!{SPREADSHEET_ERROR})#", "%": "%", "/": "//", "`": "```", "@": "@"}
_COMMENT = re.compile(f" *(?:{'|'.join(COMMENTS.values())})")


class Record(NamedTuple):
    line: int
    cells: list[str]
    comment: bool = False  # it begins with a comment mark; `Layout.is_comment` decides whether it is one
    text: str = ""

    @property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell]

    @property
    def extent(self) -> int:
        """The number of cells, not counting empty ones at the end."""
        return next((place for place in range(len(self.cells), 0, -1) if self.cells[place - 1]), 0)


class OpenQuote(InputError):
    """The text ends inside a quoted cell."""


def looks_like_comment(line: str) -> bool:
    return _COMMENT.match(line) is not None


def records(text: str, separator: str, first_line: int = 1) -> Iterator[Record]:
    lines = enumerate(text.removesuffix("\n").split("\n"), start=first_line)
    for number, line in lines:
        comment = looks_like_comment(line)
        following = iter(()) if comment else (more for _number, more in lines)
        if '"' in line and not (comment and line.count('"') % 2):
            cells = _quoted_cells(line, following, separator, number)
        elif separator == ONE_COLUMN:
            cells = [line]
        else:
            cells = _words(line, comment) if separator == " " else _unified(line, separator).split(separator)
        yield Record(number, [cell.strip() for cell in cells], comment, line)


def _words(line: str, comment: bool) -> list[str]:
    """Without any comment at the end of a row."""
    return (line if comment else line.replace("\t", " ").partition(" # ")[0]).split()


def _unified(line: str, separator: str) -> str:
    """Whoever types full-width commas types some plain ones too."""
    return line.replace(",", "，") if separator == "，" else line


def _quoted_cells(line: str, following: Iterator[str], separator: str, number: int) -> list[str]:
    if line.strip() == '""':
        return ["NA"]  # how a missing value is told from a blank line in a table of one column
    if separator == " ":
        line = line.replace("\t", " ").strip()
    delimiter = "\0" if separator == ONE_COLUMN else separator
    taken: list[str] = []
    before = re.sub(r'"[^"]*"', "", line).partition('"')[0]
    unclosed = _('Line {line} opens a quotation mark (") in column {column} that is not closed. Close or remove it.')
    unclosed = unclosed.format(
        line=number, column=len(before.split()) + 1 if separator == " " else before.count(delimiter) + 1
    )

    def feed() -> Iterator[str]:
        for text in itertools.chain([line], following):
            taken.append(text + "\n")
            yield taken[-1]
        raise OpenQuote(unclosed)

    try:
        cells = next(csv.reader(feed(), delimiter=delimiter, skipinitialspace=True))
        if len(taken) > 1:  # a second stray mark must not pass for the end of a cell, hiding the rows between
            next(csv.reader(taken, delimiter=delimiter, skipinitialspace=True, strict=True))
    except csv.Error:
        raise InputError(unclosed) from None
    return cells
