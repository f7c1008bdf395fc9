"""Tables as instruments, survey tools and spreadsheets in other languages save them, and texts that are no tables."""

import numpy as np
import pytest

from gmmviz.data.readers.read import read_text
from gmmviz.errors import InputError

pytestmark = pytest.mark.usefixtures("either_route")
X = np.random.default_rng(3).normal([25, 1500], [5, 300], (30, 2)).round(2)


def rows(form, values=X):
    return "".join(form.format(*row, n=n, person=n // 3 + 1000, code=n % 3 + 1) + "\n" for n, row in enumerate(values))


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ('# GROMACS\n@    title "RMSD"\n@TYPE xy\n' + rows("{} {}"), ("x1", "x2")),
        ("handle,a,b\n" + rows("@user{n},{},{}"), ("a", "b")),
        ("~Curve\nGR.GAPI : gamma\n~A DEPT GR X Y\n" + rows("w{n} {} {}"), ("x2", "x3")),
        ("TOA5,Station\nTIME,RECORD,AirT,Rad\nTS,RN,Deg C,Watts\n,,Avg,Smp\n" + rows("t,{n},{},{}"), ("AirT", "Rad")),
        ("Start,Response,Q1,Q2\nStart date,Response ID,How old?,How far?\n" + rows("x,R_{n},{},{}"), ("Q1", "Q2")),
        ("subject,a,Gruppe,b\n" + rows("{person},{},{code},{}"), ("a", "b")),
        ('"","a","Diet","b"\n' + rows('"{n}.5",{},"{code}",{}'), ("a", "b")),
        ('"a" "Diet" "b"\n' + rows('"{n}.5" {} "{code}" {}'), ("a", "b")),
        ("a,b,Event #\n" + rows("{},{},{n}7"), ("a", "b")),
        ("a;b\n" + rows("R$ {};CHF {}"), ("a", "b")),
        ("a;b\n" + rows("{:.3f}×10¹;{:.5f} x 10^3", X / [10, 1000]), ("a", "b")),
        ("Probe;a;b\n" + rows("p{n};{};{}") + rows("Schnitt;{:.2f};{:.2f}", [X.mean(axis=0)]), ("a", "b")),
    ],
    ids=range(12),
)
def test_the_measurements_are_found(text, names):
    table = read_text(text)
    assert table.features == names
    np.testing.assert_allclose(table.matrix(names), X)


@pytest.mark.parametrize(
    "cell", ["#WERT!", "#¡VALOR!", "#N/D", "#ДЕЛ/0!", "#NOM?", ".a", "-1.#IND", "-nan(ind)", "-7999"]
)
def test_a_missing_value_keeps_its_row(cell):
    table = read_text("a;b\n" + rows("{};{}", X[:9]) + f"{cell};7.5\n" + rows("{};{}", X[9:]))
    np.testing.assert_array_equal(table.matrix(table.features), np.insert(X, 9, [np.nan, 7.5], axis=0))


def test_excels_histogram_lists_upper_edges():
    table = read_text("Bin,Frequency\n10,1\n12,8\n14,30\n16,22\n18,4\nMore,2\n")
    lower, upper = table.bounds(["Bin"])
    assert (lower.ravel().tolist(), upper[-1, 0]) == ([-np.inf, 10, 12, 14, 16, 18], np.inf)


def test_whole_percentages_in_the_cells_are_shares():
    assert read_text("age,people\n0-9,10%\n10-19,25%\n20-29,40%\n30-39,25%\n").column("people").question == "total"


@pytest.mark.parametrize(
    "text",
    [
        "set -e\nopenssl genrsa -out ca.key 2048\n",
        "Notes\n-----\n\n.. versionadded:: 3.18\n\nSee the guide.\n",
        "a b c\nd e f\n",
    ],
)
def test_a_number_among_words_is_no_table(text):
    with pytest.raises(InputError, match="not a table"):
        read_text(text)
