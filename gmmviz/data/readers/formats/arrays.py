"""Files of arrays: numpy's, Parquet, MATLAB's and HDF5."""

import io
import re
import struct
import zipfile
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import IO, Any

import numpy as np

from gmmviz.data import limits
from gmmviz.data.readers.formats.fields import Array, Contents, Loaders, of_arrays, of_fields
from gmmviz.data.readers.parts import Part
from gmmviz.errors import InputError
from gmmviz.language import _

_INTERNAL = re.compile(r"^#|(^|/)_i_")  # MATLAB's references and PyTables' indexes


def npy(raw: bytes, path: Path) -> Loaders:
    return of_arrays({path.stem: _npy_array(partial(io.BytesIO, raw))})


def npz(raw: bytes, path: Path) -> Loaders:
    archive = zipfile.ZipFile(io.BytesIO(raw))
    members = [member for member in archive.infolist() if member.filename.endswith(".npy")]
    limits.check_unpacked(sum(member.file_size for member in members))
    return of_arrays({one.filename.removesuffix(".npy"): _npy_array(partial(archive.open, one)) for one in members})


def _npy_array(opened: Callable[[], IO[bytes]]) -> Array:
    file = opened()
    is_short = np.lib.format.read_magic(file)[0] == 1
    shape, _order, dtype = (np.lib.format.read_array_header_1_0 if is_short else np.lib.format.read_array_header_2_0)(
        file
    )

    def load() -> Any:
        if dtype.hasobject:
            raise InputError(
                _("The array holds Python objects, which are unsafe to load. Save it as numbers, or as CSV.")
            )
        return np.lib.format.read_array(opened(), allow_pickle=False)

    return Array(shape, dtype, load)


def parquet(raw: bytes, path: Path) -> Loaders:
    import pyarrow as pa
    import pyarrow.parquet as pq

    file = pq.ParquetFile(pa.py_buffer(raw))
    about = file.metadata
    limits.check_shape(about.num_rows, about.num_columns)
    limits.check_unpacked(sum(about.row_group(group).total_byte_size for group in range(about.num_row_groups)))
    limits.check_declared(about.num_rows * about.num_columns, raw)
    # A text that is stored once may stand in every row, so the texts are measured before they are written out.
    texts = [one.name for one in file.schema_arrow if one.type in (pa.string(), pa.large_string(), pa.binary())]
    table = pq.ParquetFile(pa.py_buffer(raw), read_dictionary=texts).read()
    chunks = (chunk for column in table.columns if pa.types.is_dictionary(column.type) for chunk in column.chunks)
    limits.check_unpacked(sum(map(_text_bytes, chunks)))
    return of_fields(path.stem, list(zip(table.column_names, table.cast(file.schema_arrow).columns, strict=True)))


def _text_bytes(encoded: Any) -> int:
    import pyarrow.compute as pc

    return pc.sum(pc.binary_length(encoded.dictionary.cast("large_binary")).take(encoded.indices)).as_py() or 0


def matlab(raw: bytes, path: Path) -> Loaders:
    """Versions 4 to 7. Version 7.3 is HDF5."""
    from scipy.io import loadmat, whosmat

    listed = whosmat(io.BytesIO(raw))
    for _name, shape, _kind in listed:
        limits.check_shape(cells := int(np.prod(shape, dtype=float)), 1)
        limits.check_declared(cells, raw)
    if any(kind in ("struct", "cell", "object") for _name, _shape, kind in listed):
        _check_nested(raw)
    limits.check_unpacked(sum(8 * int(np.prod(shape)) for _name, shape, kind in listed if kind != "sparse"))
    variables = loadmat(io.BytesIO(raw), simplify_cells=True)
    arrays = dict(_matlab_arrays("", {name: value for name, value in variables.items() if not name.startswith("__")}))
    if not arrays and "None" in variables:
        raise InputError(
            _("The file holds a MATLAB table or object, which only MATLAB can read. Export it with writetable.")
        )
    return of_arrays(arrays)


def _matlab_arrays(prefix: str, variables: dict[str, Any]) -> Iterator[tuple[str, Array]]:
    for name, value in variables.items():
        if isinstance(value, list) and value and all(isinstance(one, dict) for one in value):  # an array of structs
            value = {
                key: np.array([one[key] for one in value])
                for key in value[0]
                if all(np.isscalar(one[key]) for one in value)
            }
        if isinstance(value, dict):
            yield from _matlab_arrays(f"{prefix}{name}/", value)
        elif hasattr(value, "toarray"):  # sparse
            yield prefix + name, Array(value.shape, value.dtype, value.toarray)
        elif type(value) is np.ndarray and (value.dtype != object or all(map(np.isscalar, value.flat))):
            yield prefix + name, Array.of(value)
        elif type(value) is np.ndarray:  # a cell array of arrays
            yield from _matlab_arrays(prefix, {f"{name}{{{at + 1}}}": one for at, one in enumerate(value.flat)})


def _check_nested(raw: bytes) -> None:
    """A struct or cell does not state the size of what it holds, so the shapes are looked up inside it."""
    order = "<" if raw[126:128] == b"IM" else ">"
    tag, start, total = struct.Struct(f"{order}II"), 128, 0
    header = re.escape(tag.pack(6, 8)) + rb".{8}" + re.escape(struct.pack(f"{order}I", 5))  # flags, and then a shape
    while start + tag.size <= len(raw):
        kind, size = tag.unpack_from(raw, start)
        start += tag.size + size
        variable = raw[start - size : start]
        if kind == 15:  # compressed
            length = tag.unpack(zlib.decompressobj().decompress(variable, tag.size))[1]
            limits.check_unpacked(total := total + length)
            variable = zlib.decompressobj().decompress(variable, tag.size + length)
        for found in re.finditer(header, variable, re.S):
            (length,) = struct.unpack_from(f"{order}I", variable, found.end())
            shape = np.frombuffer(variable, f"{order}i4", length // 4, found.end() + 4)
            limits.check_declared(shape.prod(dtype=float), raw)


def hdf5(raw: bytes, path: Path) -> Loaders:
    """Links to other files, and datasets that are stored in them, are not followed."""
    import h5py

    file, is_matlab = h5py.File(io.BytesIO(raw)), raw.startswith(b"MATLAB")
    arrays: dict[str, Array] = {}
    frames: Loaders = []

    def visit(name: str, node: Any) -> None:
        if isinstance(node, h5py.Group):
            if "nblocks" in node.attrs and "axis1" in node:  # a data frame of pandas
                size = len(node["axis0"])
                frames.append((Part(name, len(node["axis1"]), size, size), partial(_pandas_frame, node)))
        elif _is_plain(node) and not _INTERNAL.search(name) and "nblocks" not in node.parent.attrs:
            shape = node.shape[::-1] if is_matlab else node.shape  # MATLAB stores its arrays by columns
            arrays[name] = Array(shape, node.dtype, (lambda: node[()].T) if is_matlab else (lambda: node[()]))

    file.visititems(visit)
    return frames + of_arrays(arrays)


def _is_plain(node: Any) -> bool:
    import h5py

    if not isinstance(node, h5py.Dataset) or not node.shape or node.is_virtual or node.external:
        return False
    return node.dtype != object or h5py.check_string_dtype(node.dtype) is not None


def _pandas_frame(group: Any) -> Contents:
    """pandas stores the columns of each type as a block. Its blocks of text are pickled, and are left out."""
    fields: dict[str, Any] = {}
    left_out = False
    for block in range(int(group.attrs["nblocks"])):
        names, values = group[f"block{block}_items"], group[f"block{block}_values"]
        if _is_plain(names) and _is_plain(values):
            limits.check_shape(len(values), len(group["axis0"]))
            headings = (name.decode() if isinstance(name, bytes) else str(name) for name in names[()])
            fields |= dict(zip(headings, values[()].reshape(len(values), -1).T, strict=True))
        else:
            left_out = True
    note = _("The columns of text were left out, as pandas stores them in a form that is unsafe to load.")
    return Contents(list(fields.items()), notes=[note] * left_out)
