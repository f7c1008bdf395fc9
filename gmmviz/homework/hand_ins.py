"""Read class lists and students' answers. Cells stay text, since the digits that were typed matter."""

import csv
import io
import re
from pathlib import Path

from gmmviz.data.readers.formats.workbook import Workbook
from gmmviz.data.readers.source import as_utf8, file_bytes
from gmmviz.data.tabular import one_line
from gmmviz.errors import InputError
from gmmviz.homework.answers import PARTS
from gmmviz.language import _

HandIn = dict[str, str]  # the text of each part, with any "sheet", "name" and "file"

LARGEST_FILE, LONGEST_NAME = 5_000_000, 200
WORKBOOKS = (".xlsx", ".xls", ".ods")
TABLES = (".csv", ".tsv", *WORKBOOKS)
NAME_HEADING = r"(?i)((first|given|last|family|full|student)[ _]?)?name|surname|student|姓名|名字|学生"
KEYS = {part: part for part in (*PARTS, "sheet", "name")} | {
    "variances": "covariances",
    "posterior": "responsibilities",
}


def names_in(text: str) -> list[str]:
    """One name to a line."""
    names = [" ".join(one_line(line).split())[:LONGEST_NAME] for line in text.splitlines()]
    return [name for name in names if name]


def read_names(path: Path) -> list[str]:
    """From a text file with a name on each line, or from a table: its columns of names, or else whole rows."""
    if path.suffix.lower() in TABLES:
        rows = _cells(path)
        places = [at for at, cell in enumerate(rows[0]) if re.fullmatch(NAME_HEADING, cell)]
        rows = [[cell for at, cell in enumerate(row) if at in places] for row in rows[1:]] if places else rows
        names = names_in("\n".join(one_line(" ".join(row)) for row in rows))
    else:
        names = names_in(_text(path))
    if not names:
        raise InputError(_("{name} has no names. Put one on each line.").format(name=path.name))
    return names


def read_hand_ins(path: Path) -> list[HandIn]:
    """From a text file, a table with a row for each student, or a folder of those. A faulty file gives an "error"."""
    if not path.is_dir():
        return _table(path) if path.suffix.lower() in TABLES else [{"file": path.stem} | hand_in_of(_text(path))]
    found = []
    for file in sorted(path.rglob("*")):
        if file.suffix.lower() in (".txt", *TABLES) and file.is_file() and not file.name.startswith((".", "~$")):
            try:
                found += read_hand_ins(file)
            except InputError as error:
                found.append({"file": file.stem, "error": str(error)})
    if not found:
        raise InputError(_("{path} has no answers: no .txt file, and no table.").format(path=path))
    return found


def hand_in_of(text: str) -> HandIn:
    """Each part follows its name and a colon, and runs on to the next. A line that begins with # is passed over."""
    found: HandIn = {}
    part = None
    for line in text.splitlines():
        label = re.match(r"\s*([A-Za-z][A-Za-z _-]*)[:=：]", line)
        if label and (key := _key(label[1])):
            found[key], part = line[label.end() :].strip(), key if key in PARTS else None
        elif part and not line.lstrip().startswith("#"):
            found[part] += "\n" + line
    return found


def _key(heading: str) -> str | None:
    """Headings such as "Weights", "weight 2" and "log-likelihood"."""
    word = re.sub(r"[ -]", "_", re.sub(r"[\W\d_]+$", "", heading.lower()))
    return KEYS.get(word) or KEYS.get(re.sub("y$", "ie", word) + "s")


def _table(path: Path) -> list[HandIn]:
    """A part may be one cell of several numbers, or several columns of one."""
    header, *rows = _cells(path)
    keys = ["name" if re.fullmatch(NAME_HEADING, heading) else _key(heading) for heading in header]
    if not PARTS.keys() & set(keys):
        message = _("{name} has no column of answers. Head the columns with: name, {parts}.")
        raise InputError(message.format(name=path.name, parts=", ".join(PARTS)))
    found = []
    for row in rows:
        cells: dict[str, list[str]] = {}
        for key, cell in zip(keys, row + [""] * len(keys), strict=False):
            if key:
                cells.setdefault(key, []).append(cell.removeprefix("'") or "?" * (key in PARTS))
        found.append({"file": path.stem} | {key: " ".join(some).strip() for key, some in cells.items()})
    return found


def _bytes(path: Path) -> bytes:
    if len(raw := file_bytes(path, LARGEST_FILE + 1)) > LARGEST_FILE:
        raise InputError(_("It is over the limit of {limit} MB.").format(limit=LARGEST_FILE // 10**6))
    return raw


def _text(path: Path) -> str:
    try:
        return as_utf8(_bytes(path), None)[0].decode(errors="replace")
    except InputError as error:
        raise InputError(f"{path.name}: {error}") from error


def _cells(path: Path) -> list[list[str]]:
    """The rows that are not blank, of which there is at least one."""
    try:
        if path.suffix.lower() in WORKBOOKS:
            book = Workbook(_bytes(path), path)
            rows = [record.cells for name in book.sheets[:1] for record in book.records(name)]
        else:
            text = as_utf8(_bytes(path), None)[0].decode(errors="replace")
            rows = [*csv.reader(io.StringIO(text), delimiter=max(",;\t", key=text.partition("\n")[0].count))]
        if not (rows := [[cell.strip() for cell in row] for row in rows if "".join(row).strip()]):
            raise InputError(_("It is empty."))
    except (InputError, csv.Error) as error:
        raise InputError(f"{path.name}: {error}") from error
    return rows
