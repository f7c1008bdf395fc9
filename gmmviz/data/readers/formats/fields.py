"""From what a library hands back, an array or named fields, to a table."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from gmmviz.data import limits
from gmmviz.data.column import Cells, Column, listed_names
from gmmviz.data.readers.meaning.interpret import interpreted
from gmmviz.data.readers.meaning.orientation import is_transposed
from gmmviz.data.readers.meaning.placeholders import without_cells
from gmmviz.data.readers.options import ReadOptions
from gmmviz.data.readers.parts import Part
from gmmviz.data.readers.text import values as strings
from gmmviz.data.table import Table, distinct_names
from gmmviz.errors import InputError
from gmmviz.language import _

# A heading, and a Column or an array of numpy, pandas or pyarrow with one entry for each row.
Field = tuple[str, Any]
_LONGEST_VECTOR = 100  # a field with more values in each row is a spectrum or an image


@dataclass(frozen=True)
class Contents:
    fields: Sequence[Field] = ()
    matrix: Any = None  # a two-dimensional array without names, which comes before the fields
    notes: Sequence[str] = ()
    declared_missing: Mapping[str, Sequence[tuple[float, float]]] = field(default_factory=dict)  # ranges, by heading


# Each part of a file, and how to load it. Nothing large is read until it is wanted.
Loaders = list[tuple[Part, Callable[[], Contents]]]


class Array(NamedTuple):
    """One named array of a file, as its header describes it."""

    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    load: Callable[[], Any]

    @classmethod
    def of(cls, array: Any) -> "Array":
        return cls(array.shape, array.dtype, lambda: array)

    @property
    def sizes(self) -> tuple[int, ...]:
        """The shape without its axes of length one, as MATLAB has no other kind of vector."""
        return tuple(size for size in self.shape if size != 1)

    def checked(self) -> Any:
        if len(self.sizes) > 2:
            message = _("The array must have rows and columns, but its shape is {shape}.")
            raise InputError(message.format(shape=self.shape))
        limits.check_shape(math.prod(self.shape) * len(self.dtype.names or "1"), 1)
        limits.check_unpacked(math.prod(self.shape) * self.dtype.itemsize)
        return self.load().reshape(self.sizes or (1,))


def of_fields(name: str, fields: Sequence[Field]) -> Loaders:
    """The one part that fields already in memory make."""
    numeric = sum(getattr(getattr(values, "dtype", None), "kind", "f") in "iuf" for _heading, values in fields)
    return [(Part(name, len(fields[0][1]), len(fields), numeric), lambda: Contents(fields))] if fields else []


def of_arrays(arrays: Mapping[str, Array]) -> Loaders:
    """A part for each array, joined by the vectors of its length in the same group, as X is by y."""
    vectors: dict[tuple[str, int], list[str]] = {}
    for name, array in arrays.items():
        if len(array.sizes) == 1 and not array.dtype.names:
            vectors.setdefault((name.rpartition("/")[0], array.sizes[0]), []).append(name)
    loaders: Loaders = []
    for name, array in arrays.items():
        if not array.sizes or 0 in array.sizes:
            continue
        group, rows, own = (
            name.rpartition("/")[0],
            array.sizes[0],
            math.prod(array.sizes[1:]) * len(array.dtype.names or "1"),
        )
        # A few long rows are points in columns, so that the vectors to join have the length of a row.
        length = array.sizes[-1] if rows <= 3 and own >= 20 else rows
        joined = tuple(other for other in vectors.get((group, length), ()) if other != name)
        numeric = own * (array.dtype.kind in "iufV") + sum(arrays[other].dtype.kind in "iuf" for other in joined)
        part = Part(name, rows, own + len(joined) * (length == rows), numeric, len(array.sizes) > 2, joined)
        loaders.append((part, partial(_joined, arrays, part)))
    return loaders


def _joined(arrays: Mapping[str, Array], part: Part) -> Contents:
    limits.check_shape(max(arrays[part.name].sizes), len(part.joined))
    main = arrays[part.name].checked()
    fields = [(name.rpartition("/")[2], arrays[name].checked()) for name in part.joined]
    if main.dtype.names:
        return Contents([*((name, main[name]) for name in main.dtype.names), *fields])
    if main.ndim == 1 and fields:
        return Contents([(part.name.rpartition("/")[2], main), *fields])
    return Contents(fields, main.reshape(len(main), -1))


def table_of(contents: Contents, options: ReadOptions, notes: Sequence[str]) -> Table:
    """The table that a part's contents make under these options."""
    fields, said = list(contents.fields), [*notes, *contents.notes]
    transpose = bool(options.transpose)
    if (matrix := contents.matrix) is not None:
        transpose, guess = is_transposed(matrix.shape[0], matrix.shape[1], options, has_names=False)
        matrix, said = matrix.T if transpose else matrix, said + guess
        limits.check_shape(*matrix.shape)
        fields = [*(("", column) for column in matrix.T), *(one for one in fields if len(one[1]) == len(matrix))]
    if wide := [name for name, values in fields if math.prod(getattr(values, "shape", ())[1:]) > _LONGEST_VECTOR]:
        note = _("Columns with a long array in each cell were left out: {names}.")
        said.append(note.format(names=listed_names(wide)))
    fields = [one for name, values in fields if name not in wide for one in _flattened(name, values)]
    limits.check_shape(len(fields[0][1]) if fields else 0, len(fields))
    headings = [heading if isinstance(heading, str) else "" for heading, _values in fields]
    columns = [_column(name, one[1], options) for name, one in zip(distinct_names(headings), fields, strict=True)]
    if contents.declared_missing and not options.keep_codes:
        columns, options = _without_declared(columns, contents, said), replace(options, keep_codes=False)
    if transpose and matrix is None:
        columns = _transposed(columns)
        headings = [column.name for column in columns]
    return interpreted(columns, headings, replace(options, transpose=transpose or options.transpose), said)


def _flattened(name: str, values: Any) -> Iterator[Field]:
    if isinstance(values, np.ndarray) and values.ndim > 1:
        columns = values.reshape(len(values), -1).T
        yield from ((name if len(columns) == 1 else f"{name}_{at + 1}", one) for at, one in enumerate(columns))
    else:
        yield name, values


def _without_declared(columns: Sequence[Column], contents: Contents, notes: list[str]) -> list[Column]:
    cleaned = list(columns)
    for at, column in enumerate(columns):
        if (numbers := column.numbers) is not None:
            for low, high in contents.declared_missing.get(column.name, ()):
                cleaned[at] = without_cells(cleaned[at], (numbers >= low) & (numbers <= high))
    if names := [old.name for old, new in zip(columns, cleaned, strict=True) if old is not new]:
        note = _(
            "The values that the file declares missing in {names} were read as missing. "
            "The import options can keep them as numbers (--keep-codes)."
        )
        notes.append(note.format(names=listed_names(names)))
    return cleaned


def _transposed(columns: Sequence[Column]) -> list[Column]:
    """A column for each row, named by the first column of text if there is one."""
    numeric = [column for column in columns if column.numbers is not None]
    limits.check_shape(len(numeric), len(columns[0]))
    names = next((column.text() for column in columns if column.numbers is None), [""] * len(columns[0]))
    point, *names = distinct_names(["name", *names])
    rows = np.array([column.checked_numbers() for column in numeric]).T
    points = Column.of_text(point, "id", (column.name for column in numeric))
    return [points, *(Column(name, "feature", row) for name, row in zip(names, rows, strict=False))]


def _column(name: str, values: Any, options: ReadOptions) -> Column:
    if isinstance(values, Column):
        return replace(values, name=name)
    if hasattr(values, "cat"):  # a factor, whose missing entries have the code -1
        texts = tuple(map(str, values.cat.categories))
        return Column(name, "label", None, Cells(texts, values.cat.codes.to_numpy(np.int32)))
    if isinstance(values, np.ndarray) and values.dtype.kind in "biuf":
        with np.errstate(all="ignore"):
            numbers = np.array(values, dtype=float, order="C")
        for absent in (np.isnan(numbers), np.ma.getmask(values)):  # R's NA is a NaN that raises warnings
            if absent.any():
                numbers[absent] = np.nan
        if values.dtype.kind in "bf" or values.dtype.itemsize < 8 or not (np.abs(numbers) >= 2**53).any():
            return Column(name, "feature", numbers)
    return _of_arrow(name, _as_arrow(values), options)


def _as_arrow(values: Any) -> Any:
    import pyarrow as pa

    if isinstance(values, pa.Array | pa.ChunkedArray):
        return values
    if isinstance(values, np.ndarray) and values.dtype.kind == "M":
        return pa.array(np.datetime_as_string(np.ma.getdata(values)), mask=np.isnat(np.ma.getdata(values)))
    if isinstance(values, np.ndarray) and values.dtype.kind in "iu":
        native = np.ma.getdata(values).astype(values.dtype.newbyteorder("="), subok=False)
        return pa.array(native, mask=np.ma.getmaskarray(values))
    cells = values.tolist() if isinstance(values, np.ndarray) else values
    try:
        return pa.array(cells, from_pandas=True)
    except (pa.ArrowException, OverflowError):  # numbers and words in one column
        return pa.array([None if cell is None else str(cell) for cell in cells], pa.string())


def _of_arrow(name: str, array: Any, options: ReadOptions) -> Column:
    import pyarrow as pa
    import pyarrow.compute as pc

    kind = array.type
    if pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind):
        numbers = strings.as_numpy(array.cast(pa.float64(), safe=False), np.float64, np.nan)
        is_rounded = pa.types.is_integer(kind) and bool((np.abs(numbers) >= 2**53).any())
        return Column(
            name,
            "feature",
            numbers,
            strings.cells_of(pa.chunked_array(array.cast(pa.string()))) if is_rounded else None,
        )
    if pa.types.is_nested(kind) or pa.types.is_binary(kind):
        cells = (cell.decode(errors="replace") if isinstance(cell, bytes) else cell for cell in array.to_pylist())
        array = pa.array([None if cell is None else str(cell) for cell in cells], pa.string())
    texts = pc.utf8_trim_whitespace(pa.chunked_array(array.cast(pa.string())))
    texts = pc.if_else(pc.binary_length(texts).cast(pa.bool_()), texts, pa.nulls(len(texts), pa.string()))
    column = Column(name, "label" if pa.types.is_dictionary(kind) else "text")
    # Whole numbers that were stored as text are codes. With a limit or a fraction among them, they are measurements.
    is_measured = not all(map(str.isdecimal, strings.sample_of(texts)))
    if column.role == "text" and is_measured and strings.number_share(texts, options.missing) >= 0.5:
        rows = -1 - np.arange(len(texts))
        mark = strings.decimal_marks({name: texts}, ",", rows)[name]
        column = strings.numeric_column(name, texts, rows, mark, options.missing)[0]
    return replace(column, cells=strings.cells_of(texts, options.missing))
