"""Text with a structure of its own: JSON and ARFF."""

import codecs
import csv
import html
import io
import itertools
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from gmmviz.data import limits
from gmmviz.data.column import Cells, Column
from gmmviz.data.readers.formats.fields import Array, Field, Loaders, of_arrays, of_fields
from gmmviz.data.readers.text.numerals import kind
from gmmviz.errors import InputError
from gmmviz.language import _

_DEEPEST = 4  # objects within objects


def json_tables(raw: bytes, path: Path) -> Loaders:
    """Lists of rows, of records or of numbers, wherever they are in the document, or a record on each line."""
    raw = raw.removeprefix(codecs.BOM_UTF8)
    if not re.match(rb"\s*[\[{]", raw) or raw.rstrip().endswith(b"```"):
        raw = re.sub(rb"(?m)^[ \t]*(//|#|```).*", b"", raw)
    try:
        try:
            document = json.loads(raw)
        except json.JSONDecodeError as error:
            if error.msg != "Extra data":
                raise
            document = json.loads(b"[" + re.sub(rb"(?<=[\]}])(?=[ \t]*[\r\n]\s*[\[{])", b",", raw) + b"]")
    except json.JSONDecodeError as error:
        message = _("Line {line}, column {column}: the JSON is not valid here. Correct it, or save the data as CSV.")
        raise InputError(message.format(line=error.lineno, column=error.colno)) from None
    if re.search(rb"\\u[dD][89a-fA-F]", raw):  # half of a surrogate pair is no text
        document = json.loads(json.dumps(document, ensure_ascii=False).encode(errors="replace"))
    loaders: Loaders = []
    arrays = {}
    for name, found in _tables(path.stem if isinstance(document, list) else "", document, _DEEPEST):
        if isinstance(found, np.ndarray):
            arrays[name or path.stem] = Array.of(found)
        else:
            loaders += of_fields(name or path.stem, found)
    return loaders + of_arrays(arrays)


def _tables(name: str, value: Any, depth: int) -> Iterator[tuple[str, Any]]:
    """Each table as an array or as fields."""
    if isinstance(value, list) and value:
        if all(type(row) is dict for row in value):
            yield name, _records(value)
        elif all(type(row) is list for row in value):
            has_names = len(value) > 1 and all(isinstance(cell, str) and kind(cell) == "word" for cell in value[0])
            yield name, _rows(value[has_names:], value[0] if has_names else None)
        else:
            yield name, _vector(value)
    elif isinstance(value, dict) and depth:
        inner = [one for one in value.values() if isinstance(one, dict)]
        if isinstance(value.get("columns"), list) and isinstance(value.get("data"), list):  # as pandas splits a frame
            yield name, _rows(value["data"], value["columns"])
        elif (
            inner
            and len(inner) == len(value)
            and len(inner[0]) > 1
            and all(
                one.keys() == inner[0].keys() and not any(isinstance(cell, dict | list) for cell in one.values())
                for one in inner
            )
        ):
            # By column and then by row, which is pandas' default, or the other way about.
            by_column = (
                [(key, _vector([one[row] for row in inner[0]])) for key, one in value.items()]
                if len(inner) <= len(inner[0])
                else None
            )
            yield name, by_column or [("name", list(value)), *_records(inner)]
        else:
            for key, one in value.items():
                yield from _tables(f"{name}/{key}".lstrip("/"), one, depth - 1)


def _records(rows: list[dict[str, Any]]) -> list[Field]:
    keys = dict.fromkeys(itertools.chain.from_iterable(rows))
    limits.check_shape(len(rows), len(keys))
    return [(key, _vector([row.get(key) for row in rows])) for key in keys]


def _rows(rows: list[list[Any]], names: list[Any] | None) -> Any:
    width = len(rows[0] if names is None else names)
    if set(map(len, rows)) - {width}:
        number, row = next((number, row) for number, row in enumerate(rows, start=1) if len(row) != width)
        message = _(
            "Row {row} has {count} cells where the table has {width}, from column {column} on. Correct the row."
        )
        raise InputError(message.format(row=number, count=len(row), width=width, column=min(len(row), width) + 1))
    cells = _vector(list(itertools.chain.from_iterable(rows))).reshape(len(rows), width)
    return cells if names is None else list(zip(map(str, names), cells.T, strict=True))


def _vector(cells: list[Any]) -> Any:
    """Numbers, if the cells are all numbers or null and none would be rounded; otherwise the cells themselves."""
    kinds = set(map(type, cells))
    if kinds <= {float, int, type(None)}:
        numbers = np.array(cells, dtype=float)
        if float in kinds or not (np.abs(numbers) >= 2**53).any():
            return numbers
    return np.fromiter(cells, object, len(cells))


def arff(raw: bytes, path: Path) -> Loaders:
    from scipy.io.arff import loadarff

    # scipy holds classes as ASCII, so other letters pass through it as escapes. It allows no space before a comma.
    text = raw.decode("utf-8-sig", "replace").encode("ascii", "xmlcharrefreplace").decode()
    text = re.sub(r"(?<! ) +,", ",", text) if " ," in text else text
    if "\n{" in text:
        raise InputError(_("ARFF files with sparse rows cannot be read. Save the data as CSV."))
    # Each class takes the room of the longest.
    widths = (max(map(len, listed.split(","))) for listed in re.findall(r"\{([^{}]*)\}", text))
    limits.check_declared(sum(widths) * text.count("\n") / 8, raw)
    text, strings = _without_strings(text)
    rows, about = loadarff(io.StringIO(text, None))
    columns = [_nominal(rows[name]) if about[name][0] == "nominal" else rows[name] for name in about.names()]
    fields = [(html.unescape(name), strings.get(at, columns[at])) for at, name in enumerate(about.names())]
    return of_fields(path.stem, fields)


def _without_strings(text: str) -> tuple[str, dict[int, Any]]:
    """scipy reads no string attributes, so each becomes a numeric one with no values. Its cells are given by place."""
    head, *rest = re.split(r"(?im)^[ \t]*@data\b.*", text, maxsplit=1)
    declared = r"(?im)^([ \t]*@attribute\s.*\s)string\s*?$"
    attributes = re.findall(r"(?im)^[ \t]*@attribute\s.*", head)
    places = [at for at, line in enumerate(attributes) if re.match(declared, line)]
    if not places or not rest:
        return text, {}
    lines = [line.strip() for line in rest[0].splitlines() if line.strip() and not line.lstrip().startswith("%")]
    quote = '"' if (first := re.search("['\"]", "".join(lines))) and first[0] == '"' else "'"
    rows = list(csv.reader(lines, quotechar=quote, escapechar="\\", skipinitialspace=True))
    strings = {at: [None if row[at] == "?" else html.unescape(row[at]) for row in rows] for at in places}
    body = io.StringIO()
    csv.writer(body, quotechar=quote).writerows(
        ["?" if at in strings else one for at, one in enumerate(row)] for row in rows
    )
    return re.sub(declared, r"\1numeric", head) + "@data\n" + body.getvalue(), strings


def _nominal(values: Any) -> Column:
    texts, codes = np.unique(values, return_inverse=True)
    cells = Cells.of(None if text == b"?" else html.unescape(text.decode()) for text in texts)
    return Column("", "label", None, Cells(cells.texts, cells.codes[codes]))
