"""Which format a file is in, judged by its first bytes."""

import re
from pathlib import Path
from typing import NamedTuple

from gmmviz.data.readers.source import file_bytes


class Format(NamedTuple):
    name: str
    start: bytes  # a pattern for the beginning of such a file
    reader: str  # a module of this package and what in it takes the bytes and the path
    suffix: str = ""  # needed too, where the beginning says little


_BOM = rb"(?:\xef\xbb\xbf)?"
_REMARKS = _BOM + rb"\s*+(?:(?://|#|```)[^\n]*\n\s*+)*+"  # comments, or the fence of a block of code
FORMATS = (
    Format("numpy", rb"\x93NUMPY", "arrays.npy"),
    Format("numpy", rb"PK\x03\x04.{26}[^\0]{1,200}?\.npy", "arrays.npz"),
    Format("Excel/ODS", rb"PK\x03\x04|\xd0\xcf\x11\xe0", "workbook.Workbook"),
    Format("Parquet", rb"PAR1\x15", "arrays.parquet"),
    Format("HDF5", rb"(?:.{512}|.{1024}|.{2048})?\x89HDF\r\n", "arrays.hdf5"),
    Format("MATLAB", rb"MATLAB 5\.0 MAT-file|.{124}(?:\0\x01IM|\x01\0MI)", "arrays.matlab"),
    Format("MATLAB", rb".?\0\0", "arrays.matlab", ".mat"),
    Format("SPSS", rb"\$FL[23]@|.{200,480}SPSSPORT", "statistical.spss"),
    Format("Stata", rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01.", "statistical.stata"),
    Format("SAS", rb"\0{12}\xc2\xea\x81\x60|HEADER RECORD\*{7}LIB", "statistical.sas"),
    Format(
        "R",
        rb"RD[XAB][23]\r?\n|[XB]\n(?:\0\0\0)?[\x02\x03]\0|A\r?\n[23]\r?\n\d{6}\r?\n\d{6}\r?\n",
        "r_objects.r_objects",
    ),
    Format("FITS", rb"SIMPLE  = ", "astronomy.fits"),
    Format("FCS", rb"FCS\d\.\d    ", "cytometry.fcs"),
    Format("VOTable", _BOM + rb"\s*(?=<).{0,4000}?<(?:\w+:)?VOTABLE\b", "astronomy.votable"),
    Format("ECSV", _BOM + rb"# %ECSV", "astronomy.described_text"),
    Format("MRT", rb"(?:[^\n]*\n){0,200}?Byte-by-byte Description of file", "astronomy.described_text"),
    Format(
        "IPAC", rb"(?:\\[^\n]*\n)*\|[^\n]*\n\| *(?:double|real|float|int|long|char) *\|", "astronomy.described_text"
    ),
    Format("ARFF", _BOM + rb"\s*(?:%[^\n]*\n\s*)*(?i:@relation)\s", "structured.arff"),
    Format("JSON", _REMARKS + rb'(?:\{\s*"|\[\s*\{|\[\s*\[\s*(?:"|[-\w.+]+\s*[,\]]))', "structured.json_tables"),
    Format("JSON", _REMARKS + rb"\[", "structured.json_tables", ".json"),
)
_HEAD = 1 << 16


def format_of(raw: bytes, path: Path) -> Format | None:
    """The format of a file that begins with these bytes, or None for plain text."""
    if _is_catalogued(path):
        return Format("CDS", b"", "astronomy.catalogued_text")
    suffixes = ["", *(suffix.lower() for suffix in path.suffixes)]
    return next((one for one in FORMATS if one.suffix in suffixes and re.match(one.start, raw[:_HEAD], re.S)), None)


def _is_catalogued(path: Path) -> bool:
    """Whether a ReadMe beside the file describes its columns, as in a catalogue from CDS."""
    readme, name = path.parent / "ReadMe", re.escape(path.name.removesuffix(".gz").encode(errors="surrogateescape"))
    if ".dat" not in path.suffixes or not readme.is_file():
        return False
    return re.search(rb"Byte-by-byte Description of file:.* " + name, file_bytes(readme, 1 << 20)) is not None
