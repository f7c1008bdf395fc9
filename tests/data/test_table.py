from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from gmmviz.data import storage
from gmmviz.data.readers.read import read_text
from gmmviz.data.table import Column, Table
from gmmviz.errors import InputError

TEXT = "id,mass,size,species\n007,1.50,2,b\n008,NA,3,a\n009,2.5,x,NA\n010,3.5,5,b\n"


def described(table):
    return [(one.name, one.role, one.text(), one.missing, one.complaint()) for one in table.columns]


def test_cells_stay_as_written_through_edits():
    table = read_text(TEXT).take([3, 0, 2]).appended({"mass": [0.25]})
    assert table.column(" MASS ").text() == ["3.5", "1.50", "2.5", "0.25"]
    assert table.column("id").arrow().to_pylist() == ["010", "007", "009", None]
    assert table.column("mass").arrow().to_pylist() == [3.5, 1.5, 2.5, 0.25]
    assert table.column("size").arrow().to_pylist() == ["5", "2", "x", None]
    assert table.column("species").text() == ["b", "b", "NA", ""]
    names, codes = table.column("species").classes()
    assert (names, codes.tolist()) == (("b",), [0, 0, -1, -1])


def test_numeric_classes_are_in_numeric_order():
    names, codes = Column("class", "label", np.array([10, 2, np.nan, 2])).classes()
    assert (names, codes.tolist()) == (("2", "10"), [1, 0, -1, 0])


def test_an_unknown_name_lists_the_known():
    with pytest.raises(InputError, match="'id', 'mass', 'size', 'species'"):
        read_text(TEXT).matrix(["weight"])


def test_from_arrays_and_frames():
    assert Table.from_array([1, 2, 3]).matrix(["x1"]).tolist() == [[1], [2], [3]]
    assert Table.from_array(np.empty((0, 2))).appended({"x1": [1], "x2": [2]}).matrix(["x2"]).tolist() == [[2]]
    table = Table.from_array(pd.DataFrame({"a": pd.array([1, None], "Int64"), "kind": ["u", None], 3: [1.0, 2.0]}))
    assert (table.features, table.labels) == (("a", "x3"), ("kind",))
    assert [column.missing for column in table.columns] == [1, 1, 0]
    assert Table.from_array(np.ones((1, 3)), ["a", "a", "a_2"]).names == ("a", "a_3", "a_2")
    for bad in ([[1, 2], [3]], np.ones((2, 2, 2)), [1j], None):
        with pytest.raises(InputError):
            Table.from_array(bad)


def test_stored_bytes_round_trip():
    table = read_text(TEXT)
    for stored in (table.to_bytes(), (Path(__file__).parent / "stored" / "version-1.npz").read_bytes()):
        back = Table.from_bytes(stored)
        assert described(back) == described(table)
        assert (back.name, back.options) == (table.name, table.options)


def test_erased_rows_are_not_stored():
    assert b"secret" not in read_text("a,name\n1.5,secret\n2.5,open\n").take([1]).to_bytes()


def test_damaged_and_newer_bytes_are_refused(monkeypatch):
    with pytest.raises(InputError, match="damaged"):
        Table.from_bytes(read_text(TEXT).to_bytes()[:-40])
    with monkeypatch.context() as patch:
        patch.setattr(storage, "VERSION", storage.VERSION + 1)
        newer = read_text(TEXT).to_bytes()
    with pytest.raises(InputError, match="newer"):
        Table.from_bytes(newer)


def test_rows_added_to_one_table_in_two_ways_stay_apart():
    parent = Table.from_array(np.arange(100.0), ["x"]).appended({"x": [1]})
    first, second = parent.appended({"x": [2]}), parent.appended({"x": [3]})
    backwards = first.take(slice(None, None, -1)).appended({"x": [4]})
    ends = [table.matrix(["x"])[-2:, 0].tolist() for table in (parent, first, second, backwards)]
    assert ends == [[99, 1], [1, 2], [1, 3], [0, 4]]
    assert np.shares_memory(parent.column("x").numbers, first.column("x").numbers)
