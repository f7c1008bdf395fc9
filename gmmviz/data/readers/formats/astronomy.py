"""The tables of astronomy: FITS, VOTable, ECSV, and the fixed-width tables of the journals, CDS and IPAC."""

import io
import re
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from gmmviz.data import limits
from gmmviz.data.readers.formats.fields import Array, Contents, Field, Loaders, of_fields
from gmmviz.data.readers.parts import Part
from gmmviz.errors import InputError
from gmmviz.language import _


def fits(raw: bytes, path: Path) -> Loaders:
    from astropy.io.fits import HDUList

    if any(re.search(rb"%s= *\+?[1-9]\d{3}" % key, raw) for key in (b"NAXIS   ", b"TFIELDS ")):
        raise ValueError("more than 999 axes or fields")  # astropy would make room for them all
    loaders: Loaders = []
    for number, unit in enumerate(HDUList.fromstring(raw)):
        name = unit.name or f"HDU {number}"
        if not unit.is_image and hasattr(unit, "columns"):
            numeric = sum(not re.search("A", column.format) for column in unit.columns)
            loaders.append((Part(name, unit.header["NAXIS2"], len(unit.columns), numeric), partial(_fits_table, unit)))
        elif unit.is_image and len(shape := unit.shape) in (1, 2):
            image = Array(shape, np.dtype(float), partial(getattr, unit, "data"))
            width = int(np.prod(shape[1:]))
            loaders.append((Part(name, shape[0], width, width, is_aside=True), partial(_fits_image, image)))
    return loaders


def _fits_table(unit: Any) -> Contents:
    from astropy.table import Table

    limits.check_shape(unit.header["NAXIS2"], len(unit.columns))
    if unit.header["XTENSION"] == "TABLE":  # of text, whose marks for a missing value astropy cannot mask
        return Contents(_fields(Table(unit.data)))
    return Contents(_fields(Table.read(unit, format="fits", unit_parse_strict="silent")))


def _fits_image(image: Array) -> Contents:
    return Contents(matrix=(pixels := image.checked()).reshape(len(pixels), -1))


def votable(raw: bytes, path: Path) -> Loaders:
    from astropy.io.votable import parse

    text = raw.decode(errors="replace")
    if re.search(r"<(\w+:)?STREAM\b[^>]*\bhref|<!ENTITY", text):
        raise InputError(_("The VOTable refers to data in another place, which gmmviz does not fetch. Save it whole."))
    # Room is made for the stated numbers of rows and of values in a cell before any is read.
    widths = re.findall(r"""<(?:\w+:)?FIELD\b(?:[^>]*?\barraysize\s*=\s*["']([\dx]+))?""", text)
    cells = sum(int(np.prod([float(size) for size in width.split("x") if size])) for width in widths)
    rows = max(map(int, re.findall(r"""\bnrows\s*=\s*["']\s*(\d+)""", text)), default=1)
    limits.check_unpacked(4 * rows * cells)
    limits.check_declared(rows * cells, raw)
    tables = parse(io.BytesIO(raw), verify="ignore").iter_tables()
    return [
        loader
        for number, table in enumerate(tables, start=1)
        for loader in of_fields(table.name or str(number), _fields(table.to_table(use_names_over_ids=True)))
    ]


def described_text(raw: bytes, path: Path) -> Loaders:
    """A text table whose header describes its columns."""
    from astropy.io import ascii as tables

    text = raw.decode("utf-8-sig", errors="replace")
    kind = "ecsv" if text.startswith("# %ECSV") else "ipac" if text.startswith(("\\", "|")) else "cds"
    return of_fields(
        path.stem, _fields(tables.read(list(filter(str.strip, text.splitlines())), format=kind, guess=False))
    )


def catalogued_text(raw: bytes, path: Path) -> Loaders:
    from astropy.io.ascii import Cds

    reader = Cds(readme=str(path.parent / "ReadMe"))
    reader.data.table_name = path.name.removesuffix(".gz")
    return of_fields(
        path.stem, _fields(reader.read(list(filter(str.strip, raw.decode(errors="replace").splitlines()))))
    )


def _fields(table: Any) -> list[Field]:
    """Without units, and without columns of compound values such as times and coordinates."""
    return [
        (name, np.ma.array(np.asarray(column), mask=getattr(column, "mask", False)))
        for name, column in table.columns.items()
        if isinstance(column, np.ndarray)
    ]
