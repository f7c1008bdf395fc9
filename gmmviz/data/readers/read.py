"""One way in for every table: a file of any supported kind, or pasted text."""

import hashlib
import re
from dataclasses import replace
from pathlib import Path

from gmmviz.data.readers.formats.kinds import format_of
from gmmviz.data.readers.options import ReadOptions
from gmmviz.data.readers.source import Progress, as_utf8, file_bytes, no_progress, share_of, unzipped
from gmmviz.data.readers.text.numerals import kind
from gmmviz.data.table import Table
from gmmviz.errors import InputError
from gmmviz.language import _


def read_table(path: Path | str, options: ReadOptions | None = None, progress: Progress | None = None) -> Table:
    """`progress` is told the share done, from 0 to 1, and cancels by raising."""
    path, options, report = Path(path), options or ReadOptions(), progress or no_progress
    try:
        report(0)
        raw = file_bytes(path)
        checksum = hashlib.sha256(raw).hexdigest()
        raw = unzipped(raw, share_of(report, 0, 0.1))
        if (own_format := format_of(raw, path)) is None:
            from gmmviz.data.readers.assemble import table_of_grid
            from gmmviz.data.readers.text.reading import text_grid

            raw, encoding = as_utf8(raw, options.encoding)
            grid, found = text_grid(raw, replace(options, encoding=encoding), share_of(report, 0.1, 0.7))
            del raw  # a quarter of the peak memory
            table = table_of_grid(grid, found, share_of(report, 0.7, 1))
        else:
            from gmmviz.data.readers.formats.container import Container

            table = Container(raw, own_format, path).table(options, share_of(report, 0.1, 1))
        report(1)
    except InputError as error:
        error.args = (f"{path.name or path}: {error}",)
        raise
    return replace(table, name=path.name, source=path.absolute(), checksum=checksum)


def read_text(text: str, options: ReadOptions | None = None) -> Table:
    """Pasted cells, or a list of numbers."""
    from gmmviz.data.readers.assemble import table_of_grid
    from gmmviz.data.readers.text.reading import text_grid

    grid, found = text_grid(pasted_bytes(text), options or ReadOptions(), no_progress)
    return replace(table_of_grid(grid, found, no_progress), name=_("Pasted data"))


def pasted_bytes(text: str) -> bytes:
    """Pasted text as the lines of a file. A list on one line, or in Python's or R's brackets, becomes rows."""
    if not text.strip():
        raise InputError(_("There is nothing to paste. Copy some cells or numbers first."))
    if re.match(r'\s*\[?\s*\{\s*"', text):
        raise InputError(_("This is JSON. Save it as a file, and open that."))
    if re.match(r"\s*\[1\] +\S", text):  # a vector as R prints it, folded into numbered lines
        text = " ".join(re.sub(r"(?m)^ *\[\d+\]", "", text).split())
    listed = re.fullmatch(r"(?:(?:np\.)?array|c)?[(\[{]+(.*[^)\]}\s])[)\]}\s]+", text.strip(), re.S)
    inner = listed[1] if listed else text.strip()
    rows = re.split(r"[)\]}]\s*,?\s*[(\[{]", inner)
    if len(rows) > 1:
        cells = [re.split(r"\s*,\s*|\s+", row.strip()) for row in rows]
    elif listed or not re.search(r"[\r\n]", inner):
        is_spaced = re.search(r"[\s;]", inner) is not None
        cells = [[cell] for cell in re.split(r"[,;，、]?\s+|[;，、]" if is_spaced else "[,，、]", inner) if cell]
    else:
        cells = []
    if len(cells) > 1 and all(kind(cell) != "word" for row in cells for cell in row):
        text = "\n".join("\t".join(row) for row in cells)
    return as_utf8(text.encode(errors="replace"), "utf-8")[0]
