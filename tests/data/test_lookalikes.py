"""Rows and columns that look like measurements and are not, and the reverse."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import gmmviz
from gmmviz.data.readers.meaning.summaries import summary_rows
from gmmviz.data.readers.options import Ambiguous
from gmmviz.data.readers.read import read_text
from gmmviz.data.table import Table
from gmmviz.fitting.matching import as_table

X = np.random.default_rng(0).normal([170, 70], 9, (40, 2)).round(1)
COUNT = np.arange(40)


def lines(rows):
    return "".join(",".join(map(str, row)) + "\n" for row in rows)


@pytest.mark.parametrize(
    "below",
    [
        [X.sum(axis=0).round()],
        [X.mean(axis=0)],
        [X.mean(axis=0).round(3), X.std(axis=0, ddof=1).round(3), X.min(axis=0), X.max(axis=0)],
        [X.sum(axis=0), X.mean(axis=0), np.median(X, axis=0), [40, 40]],
    ],
)
def test_statistics_below_a_table_are_left_out(below):
    table = read_text(" ,a,b\n" + lines([at, *row] for at, row in enumerate([*X, *below], start=1)))
    np.testing.assert_array_equal(table.matrix(table.features), X)
    assert "Line 42" in table.notes[0]


def test_ordinary_last_rows_are_kept():
    random = np.random.default_rng(0)
    for _ in range(40):
        for values in (random.normal(size=20), random.poisson(1, 20) * 1.0, random.normal(5, 0.3, 20).round(1)):
            assert summary_rows([values]) == 0
    filled = np.append(X[:, 0], [X[:, 0].mean()] * 12)
    assert summary_rows([filled]) == 0


@pytest.mark.parametrize(
    ("name", "values", "role"),
    [
        ("SEQN", COUNT + 93703, "id"),
        ("respondent", COUNT + 17, "id"),
        ("student_number", COUNT * 37 + 20240000, "id"),
        ("X", COUNT**2 + 1, "id"),
        ("...1", COUNT**2 + 1, "id"),
        ("Unnamed: 0.1", COUNT * 2, "id"),
        ("timestamp", COUNT * 60 + 1_700_000_000, "text"),
        ("year", COUNT + 1960, "feature"),
        ("age", COUNT + 18, "feature"),
        ("NO", COUNT * 37 % 211, "feature"),
        ("X", COUNT * 37 % 211, "feature"),
    ],
)
def test_roles_of_whole_numbers(name, values, role):
    assert read_text(f"{name},a,b\n" + lines(zip(values, *X.T, strict=True))).columns[0].role == role


def test_side_calculations_are_not_features():
    table = read_text("a,b,,,\n1.5,2.5,,mean,170.2\n2.5,3.5,,sd,9.1\n" + lines([*row, "", "", ""] for row in X))
    assert table.features == ("a", "b")
    assert "beside the table" in table.notes[0]


@pytest.mark.parametrize("names", [("400.5", "410.5", "420.5"), ("4000", "3998", "3996")])
def test_wavelengths_are_names(names):
    table = read_text(lines([names, *X[:, [0, 1, 0]] / 1000]))
    assert (table.names, table.rows) == (names, 40)


@pytest.mark.parametrize("cell", ["n.d.", "<5", "<LOD"])
def test_a_first_reading_out_of_range_is_not_the_header(cell):
    table = read_text(f"lead\n{cell}\n" + lines(X[:, :1]))
    assert (table.names, table.rows) == (("lead",), 41)


def test_points_that_may_group_thousands_between_tabs():
    with pytest.raises(Ambiguous, match="thousands"):
        read_text("pay\tage\n1.200\t31\n950\t45\n2.345\t52\n")
    assert read_text("a\tb\n1.234\t31\n2\t45\n2.345\t52\n").matrix(["a"])[0, 0] == 1.234


def test_a_vector_pasted_from_r():
    assert read_text(" [1] 1.5 2.5 3.5\n [4] 4.5  NA\n").columns[0].text() == ["1.5", "2.5", "3.5", "4.5", "NA"]


@pytest.mark.parametrize("name", ["plants.xls", "plants.ods"])
def test_other_workbooks(name):
    table = gmmviz.read(Path(__file__).parent / "stored" / name, sheet=2, missing=2250)
    assert table.column("id").text() == ["001", "002", "003"]
    assert table.features == ("长度", "count")
    np.testing.assert_array_equal(table.matrix(table.features), [[1.234, 1500], [np.nan, np.nan], [1.5, 3000]])


def test_a_typo_in_a_data_frame_does_not_drop_its_column():
    frame = pd.DataFrame(X, columns=["a", "b"]).astype(object)
    frame.loc[2, "b"] = "?"
    assert np.isnan(Table.from_array(frame).matrix(["b"])[:, 0]).nonzero()[0].tolist() == [2]
    frame.loc[3, "b"] = "7o.2"
    for given in (frame, frame.to_numpy().tolist()):
        with pytest.raises(gmmviz.InputError, match=r"Row 4, column '(b|x2)': '7o\.2'"):
            gmmviz.fit(given, 1)


def test_a_data_frames_ids_are_not_features():
    frame = pd.DataFrame({"rownames": COUNT + 1, "dose": COUNT, "a": X[:, 0]}).reset_index()
    assert as_table(frame.assign(dose=COUNT / 2)).features == ("dose", "a")
    assert as_table({"a": [1, 2, 3], "sample": [np.inf, np.inf, 3]}).features == ("a", "sample")


def test_a_data_frame_gives_the_same_fit_as_its_file(tmp_path):
    frame = pd.DataFrame({"height": X[:, 0], "mass": X[:, 1], "sex": COUNT % 2, "smokes": COUNT // 20})
    frame.loc[[3, 9], "mass"] = -999
    frame.to_csv(tmp_path / "people.csv", index=False)
    fit = gmmviz.fit(frame, 1)
    assert fit.columns == ("height", "mass") and "-999" in fit.notes[0]
    assert fit.log_likelihood == pytest.approx(gmmviz.fit(gmmviz.read(tmp_path / "people.csv"), 1).log_likelihood)
    assert fit.score_samples(frame).sum() == pytest.approx(fit.log_likelihood)
    for kept in (gmmviz.read(frame, keep_codes=True), frame.to_numpy()):
        assert gmmviz.fit(kept, 1).mixture.means[0, 1] == pytest.approx(frame.mass.mean())


def test_a_frames_weights_do_not_turn_its_values_into_row_numbers():
    assert gmmviz.fit({"x": COUNT, "w": COUNT % 7 + 1}, 1, counts="w").columns == ("x",)


def test_a_lone_99_among_a_few_values_is_an_outlier():
    assert as_table({"x": [1, 2, 4, 99]}).matrix(["x"]).max() == 99
