"""Each format as its own library writes it."""

import bz2
import gzip
import json
import lzma
import pickle
import struct
import sys

import flowio
import h5py
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat
import pytest
import rdata
import scipy.io
import scipy.sparse
from astropy.io import fits
from astropy.table import Table as AstropyTable

import gmmviz
from gmmviz.data import limits
from gmmviz.errors import InputError

X = np.random.default_rng(0).normal(5, 1, (30, 2)).round(3)
FRAME = pd.DataFrame(X, columns=["a", "b"])
KINDS = np.arange(30) % 2 + 1.0


def features(path, **options):
    table = gmmviz.read(path, **options)
    return table.matrix(table.features)


def test_the_files_of_the_field(cases):
    for case in json.loads((cases / "files" / "cases.json").read_text()):
        values = features(cases / "files" / case["file"])
        assert values.shape == (case.get("rows", len(values)), case.get("features", values.shape[1])), case["file"]
        means = np.nanmean(values, axis=0)
        np.testing.assert_allclose(means, case.get("means", means), atol=1e-3, err_msg=case["file"])
        assert np.abs(means).max() <= case.get("largest_mean", np.inf), case["file"]
        again = gmmviz.read(cases / "files" / case["file"]).options.to_json()
        np.testing.assert_array_equal(features(cases / "files" / case["file"], **again), values)


@pytest.mark.parametrize("write", [pyreadstat.write_sav, pyreadstat.write_dta])
def test_value_labels_make_classes_but_not_of_ratings(tmp_path, write):
    items = {f"q{n}": (np.arange(30) * n) % 4 + 1 for n in (1, 3, 5)}
    labels = {"kind": {1: "wild", 2: "farmed"}} | {name: dict(enumerate("nrsy", start=1)) for name in items}
    write(FRAME.assign(kind=KINDS.astype(int), **items), tmp_path / "t", variable_value_labels=labels)
    table = gmmviz.read(tmp_path / "t")
    assert table.features == ("a", "b", *items)
    assert table.column("kind").classes()[0] == ("wild", "farmed")
    assert features(tmp_path / "t", roles={"kind": "feature"})[:, 2].tolist() == KINDS.tolist()


def test_declared_missing_values(tmp_path):
    pyreadstat.write_sav(FRAME, tmp_path / "t.sav", missing_ranges={"a": [{"lo": 6, "hi": 9}]})
    assert np.isnan(features(tmp_path / "t.sav")[:, 0]).tolist() == (X[:, 0] >= 6).tolist()
    np.testing.assert_array_equal(features(tmp_path / "t.sav", keep_codes=True), X)


def hdf5(path):
    with h5py.File(path, "w") as file:
        file["run/a"], file["run/b"], file["settings"] = *X.T, [1, 2, 3]


def matlab_73(path):
    with h5py.File(path, "w", userblock_size=512) as file:
        file["X"] = X.T
    with path.open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file")


WRITERS = {
    "sas": lambda path: pyreadstat.write_xport(FRAME, path),
    "por": lambda path: pyreadstat.write_por(FRAME, path),
    "rds": lambda path: rdata.write_rds(path, FRAME, compression="xz"),
    "rda": lambda path: rdata.write_rda(path, {"note": np.array([1.0, 2.0]), "fit": {"data": FRAME}}),
    "mat": lambda path: scipy.io.savemat(path, {"s": {"X": X, "k": 2}}, appendmat=False, do_compression=True),
    "mat73": matlab_73,
    "hdf5": hdf5,
    "fits": lambda path: fits.HDUList([fits.PrimaryHDU(np.ones((99, 9))), fits.table_to_hdu(AstropyTable(X))]).writeto(
        path
    ),
    **{
        kind: lambda path, kind=kind: AstropyTable.from_pandas(FRAME).write(str(path), format=kind)
        for kind in ("votable", "ascii.ecsv", "ascii.ipac")
    },
    **{
        orient: lambda path, orient=orient: FRAME.to_json(path, orient=orient)
        for orient in ("records", "columns", "index", "split", "values", "table")
    },
    "lines": lambda path: FRAME.to_json(path, orient="records", lines=True),
    "lists": lambda path: path.write_text(json.dumps({"about": "x", "data": FRAME.to_dict("list")})),
    "bzip2": lambda path: path.write_bytes(bz2.compress(FRAME.to_csv().encode())),
}


@pytest.mark.parametrize("kind", WRITERS)
def test_the_content_decides_the_format_and_limits_hold(tmp_path, monkeypatch, kind):
    WRITERS[kind](path := tmp_path / "data")
    np.testing.assert_allclose(features(path), X)
    monkeypatch.setattr(limits, "MAX_CELLS", 50)
    with pytest.raises(InputError, match="over the limit"):
        gmmviz.read(path)


def test_cytometry_channels_are_named_by_their_markers(tmp_path):
    with (tmp_path / "t.fcs").open("wb") as file:
        events = np.column_stack([X, np.arange(30) * 0.1]).ravel().tolist()
        flowio.create_fcs(file, events, ["FSC-A", "FL1-A", "Time"], ["", "CD4", ""])
    assert gmmviz.read(tmp_path / "t.fcs").features == ("FSC-A", "CD4")


def test_a_catalogue_is_read_by_the_readme_beside_it(tmp_path, cases):
    described, rows = (cases / "files" / "points.mrt").read_text().split("Notes:\n")
    (tmp_path / "ReadMe").write_text(described)
    (tmp_path / "table.dat").write_text(rows.partition("\n")[2])
    assert gmmviz.read(tmp_path / "table.dat").features == ("a", "b")


def test_arff_classes_and_gaps(tmp_path):
    text = (
        "@RELATION r\n@attribute a real\n@attribute 'Größe' real\n@attribute c {grün,rot}\n@data\n1.5,?,grün\n2.5,3,?\n"
    )
    (tmp_path / "t").write_text(text, encoding="utf-8")
    table = gmmviz.read(tmp_path / "t")
    assert (table.names, table.column("c").text(), table.column("Größe").missing) == (
        ("a", "Größe", "c"),
        ["grün", ""],
        1,
    )


def test_other_arrays_are_named_with_their_sizes_and_can_be_chosen(tmp_path):
    scipy.io.savemat(path := tmp_path / "t.mat", {"start": np.eye(2), "X": X, "y": KINDS})
    table = gmmviz.read(path)
    assert (table.names, table.labels) == (("x1", "x2", "y"), ("y",))
    assert "[1] start (2 × 2)," in table.notes[0]
    assert features(path, table=1).tolist() == np.eye(2).tolist()
    with pytest.raises(InputError, match="'start', 'X', 'y'"):
        gmmviz.read(path, table=4)


def test_sizes_are_refused_before_anything_is_unpacked(tmp_path, monkeypatch):
    with h5py.File(tmp_path / "h5", "w") as file:
        file.create_dataset("X", (10**10, 2), "f8", chunks=(10, 2))
    scipy.io.savemat(tmp_path / "s.mat", {"s": {"X": np.zeros(10**5)}}, do_compression=True)
    (tmp_path / "xz").write_bytes(lzma.compress(b"1.5\n" * 10**5, preset=0))
    (tmp_path / "vot").write_text('<VOTABLE><TABLE nrows="9000000000"><FIELD name="a" datatype="float"/></TABLE>')
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", 10**5)
    for path in tmp_path.iterdir():
        with pytest.raises(InputError, match=r"over the limit|declares far more"):
            gmmviz.read(path)


def test_nothing_outside_the_file_is_read(tmp_path):
    (tmp_path / "other").write_bytes(X.tobytes())
    with h5py.File(tmp_path / "h5", "w") as file:
        file.create_dataset("X", X.shape, "f8", external=[(str(tmp_path / "other"), 0, X.nbytes)])
    (tmp_path / "vot").write_text(f'<VOTABLE><STREAM href="{(tmp_path / "other").as_uri()}"/></VOTABLE>')
    for name, message in (("h5", "no table"), ("vot", "does not fetch")):
        with pytest.raises(InputError, match=message):
            gmmviz.read(tmp_path / name)


@pytest.mark.parametrize(
    "content", [pickle.dumps(X), X.tobytes(), struct.pack("<99d", *range(99)), gzip.compress(b"%PDF-1.4")], ids=range(4)
)
def test_no_binary_file_is_asked_for_its_encoding(tmp_path, content):
    (tmp_path / "t").write_bytes(content)
    with pytest.raises(InputError, match="not a table in any format"):
        gmmviz.read(tmp_path / "t")


def test_files_cut_short_are_refused(tmp_path, cases):
    for path in (cases / "files").glob("points.*"):
        (tmp_path / path.name).write_bytes(path.read_bytes()[:300])
        with pytest.raises(InputError) as refusal:
            gmmviz.read(tmp_path / path.name)
        assert "encoding" not in str(refusal.value)


def test_without_the_extra_the_format_and_the_command_are_named(cases, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyreadstat", None)
    with pytest.raises(InputError, match=r"SPSS files need .*pip install"):
        gmmviz.read(cases / "files" / "points.sav")


def test_a_small_file_that_declares_a_huge_table_is_refused(tmp_path, cases):
    with h5py.File(tmp_path / "h5", "w") as file:
        file.create_dataset("X", (60_000_000, 3), float, chunks=(1000, 3))
    with (tmp_path / "npy").open("wb") as file:
        np.lib.format.write_array_header_1_0(file, {"shape": (60_000_000, 3), "fortran_order": False, "descr": "<f8"})
    scipy.io.savemat(tmp_path / "mat", {"X": scipy.sparse.csc_array((60_000_000, 3))}, appendmat=False)
    scipy.io.savemat(tmp_path / "cell", {"s": {"c": np.array([[1.0], "a"], dtype=object)}}, appendmat=False)
    small, huge = (np.array([5, 8, 1, length], "i4").tobytes() for length in (2, 2 * 10**9))
    (tmp_path / "cell").write_bytes((tmp_path / "cell").read_bytes().replace(small, huge))
    texts = pa.DictionaryArray.from_arrays(np.zeros(10**5, "i4"), ["x" * 10**5])
    pq.write_table(pa.table({"a": texts}), tmp_path / "parquet", store_schema=False)
    (tmp_path / "vot").write_text('<VOTABLE><TABLE nrows="190000000"><FIELD name="a" datatype="double"/></TABLE>')
    (tmp_path / "arff").write_text("@relation r\n@attribute a {" + "x" * 10**5 + ",y}\n@data\n" + "y\n" * 10**4)
    header = (cases / "files" / "points.fits").read_bytes()
    (tmp_path / "fits").write_bytes(header.replace(b"TFIELDS =" + b"2".rjust(21), b"TFIELDS =" + b"90000000".rjust(21)))
    for path in tmp_path.iterdir():
        with pytest.raises(InputError, match=r"declares far more|over the limit|more than 999"):
            gmmviz.read(path)


def test_half_a_surrogate_pair_in_json_becomes_a_question_mark(tmp_path):
    (tmp_path / "t.json").write_text('[{"a\\ud800": 1.5, "b": "\\ud800"}, {"a\\ud800": 2.5, "b": "\\ud83d\\ude00"}]')
    table = gmmviz.read(tmp_path / "t.json")
    assert (table.features, table.column("b").text()) == (("a?",), ["?", "😀"])


def test_blank_lines_comments_and_fences_round_json_and_fixed_width_rows(tmp_path, cases):
    lines = FRAME.to_json(orient="records", lines=True)
    for text in (f"```json\n{lines}```\n", "// saved today\n" + lines.replace("\n", "\r\n  \r\n")):
        (tmp_path / "t").write_text(text)
        np.testing.assert_array_equal(features(tmp_path / "t"), X)
    (tmp_path / "t").write_text((cases / "files" / "points.mrt").read_text() + "\n  \n")
    assert gmmviz.read(tmp_path / "t").rows == 80
