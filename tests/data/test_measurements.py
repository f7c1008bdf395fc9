"""Errors, limits and histograms, from the cells to the arrays that a fit takes."""

import numpy as np
import pandas as pd
import pytest

import gmmviz
from gmmviz.cli.main import main
from gmmviz.data.readers.options import Ambiguous, ReadOptions
from gmmviz.data.readers.read import read_text
from gmmviz.data.table import Table
from gmmviz.errors import InputError
from gmmviz.fitting.matching import as_table

RANDOM = np.random.default_rng(0)
AGE, MASS = RANDOM.normal([[300], [50]], 20, (2, 40)).round(2)
SD = RANDOM.uniform(1, 4, 40).round(2)
RHO = RANDOM.uniform(-0.9, 0.9, 40).round(2)
COUNTS = [1, 6, 20, 41, 38, 22, 9, 2]
INF = np.inf


def read(columns, **options):
    rows = [columns, *zip(*columns.values(), strict=True)]
    return read_text("\n".join("\t".join(map(str, row)) for row in rows), ReadOptions(**options))


def edges(table):
    return np.hstack(table.bounds(table.features)).tolist()


@pytest.mark.parametrize(
    ("name", "heading", "expected"),
    [
        *(("age", heading, SD) for heading in ("age_err", "e_age", "ageError", "ageerr", "s[age]", "sd", "±", "1s")),
        ("Age (Ma)", "Error (Ma)", SD),
        ("age_Ma", "age_err", SD),
        ("Best age", "±2σ (Ma)", SD / 2),
        ("age", "age 2SE", SD / 2),
        ("age", "2σ %", SD / 200 * AGE),
        ("age", "age_err_pct", SD / 100 * AGE),
        ("SiO2 (%)", "sd (%)", SD),
    ],
)
def test_errors_and_their_scale(name, heading, expected):
    table = read({"mass": MASS, name: AGE, heading: SD})
    assert table.features == ("mass", name)
    np.testing.assert_allclose(table.errors(table.features), np.column_stack([0 * SD, expected]))
    assert heading in table.notes[0]


@pytest.mark.parametrize(
    "columns",
    [
        {"pitch_mean": AGE, "pitch_sd": SD},
        {"northRain": MASS, "southRain": AGE, "seRain": SD},
        {"radius": SD, "sigma": AGE},
        {"mu": AGE, "sigma": SD},
        {"age": AGE, "error": RHO},
        {"nal": AGE, "other": MASS, "signals": SD},
        {"radius_mean": AGE, "area_mean": MASS, "radius_se": SD, "radius_worst": AGE + MASS},
        {"month": np.arange(1, 9), "count": COUNTS},
        {"dose": np.arange(8) * 5, "yield": np.cumsum(COUNTS)},
        {"length": AGE, "count": RANDOM.poisson(9, 40)},
    ],
)
def test_measurements_that_only_sound_like_errors_or_counts(columns):
    assert read(columns).features == tuple(columns)


def test_correlations_and_two_sided_errors():
    columns = {"pmra": AGE, "pmra_error": SD, "pmdec": MASS, "pmdec_err1": SD + 1, "pmdec_err2": -SD}
    table = read(columns | {"pmra_pmdec_corr": RHO})
    covariances = table.errors(["pmdec", "pmra"])
    np.testing.assert_allclose(covariances[:, 0, 1], RHO * SD * (SD + 0.5))
    np.testing.assert_allclose(covariances[:, 1, 1], SD**2)
    np.testing.assert_allclose(table.errors(["pmra"])[:, 0], SD)
    assert table.errors(["pmra", "pmra_error"]) is None


def test_errors_can_be_named_and_undone():
    columns = {"age": AGE, "sd": SD, "w": SD * 2}
    np.testing.assert_allclose(read(columns, errors={"age": "w:2sigma"}).errors(["age"])[:, 0], SD)
    for table in (read(columns, roles={"sd": "feature"}), read(columns).with_roles({"sd": "feature"})):
        assert (table.features, table.errors(["age"]), table.notes) == (tuple(columns), None, ())


def test_limits_and_ranges_are_bounds():
    cells = ["1,5", "<0,5", "> 200", "10-15", "-3 – -1", "75+", "(2;4]", "NA"]
    table = read({"a": cells, "b": AGE[:8]})
    lower, upper = table.bounds(["a"])
    np.testing.assert_array_equal(lower[:, 0], [1.5, -INF, 200, 10, -3, 75, 2, np.nan])
    np.testing.assert_array_equal(upper[:, 0], [1.5, 0.5, INF, 15, -1, INF, 4, np.nan])
    assert table.bounds(["b"]) is None
    assert table.column("a").arrow().to_pylist() == cells
    assert edges(read({"l_x": ["<", "", ">"], "x": [1.5, 2.5, 3.5]})) == [[-INF, 1.5], [2.5, 2.5], [3.5, INF]]


@pytest.mark.parametrize(
    "cells",
    [
        ["25-34", "35-44"] * 20,
        ["<40", ">=40"] * 20,
        [f"{year}-{year + 1}" for year in range(1970, 2010)],
        ["2020-01", "3-1"] * 20,
    ],
)
def test_groups_seasons_and_codes_are_not_ranges(cells):
    assert read({"a": cells, "b": AGE}).features == ("b",)


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"a": [*AGE[:9], "15-10"]}, "Line 11, column 'a': the range '15-10' is reversed"),
        ({"a": [*AGE[:9], "<LOD"]}, "Line 11, column 'a': '<LOD' does not give its limit"),
        ({"a": AGE, "a_err": [-1.5, *SD[1:]]}, "Line 2, column 'a_err': an error cannot be negative"),
    ],
)
def test_impossible_cells_are_named(columns, message):
    table = read(columns)
    with pytest.raises(InputError, match=message) as refusal:
        table.matrix(["a"]), table.errors(["a"])
    assert "missing" not in str(refusal.value)


@pytest.mark.parametrize(
    ("bins", "first", "last"),
    [
        ({"length": np.arange(8) * 4 + 10}, [8, 12], [36, 40]),
        ({"length": ["<2", *(f"{n}-{n + 1}" for n in range(2, 8)), ">8"]}, [-INF, 2], [8, INF]),
        ({"length": [f"{n}-{n + 4}" for n in range(10, 50, 5)]}, [9.5, 14.5], [44.5, 49.5]),
        ({"from": ["", *range(2, 16, 2)], "to": [*range(2, 16, 2), "inf"]}, [-INF, 2], [14, INF]),
        ({"length": [*range(2, 16, 2), "Inf"]}, [-INF, 2], [14, INF]),
    ],
)
@pytest.mark.parametrize("name", ["frequency", "fish"])
def test_histograms(bins, first, last, name):
    table = read(bins | {name: COUNTS, "percent": np.round(np.array(COUNTS) / 1.39, 1)})
    assert (edges(table)[0], edges(table)[-1], table.counts().tolist()) == (first, last, COUNTS)


def test_a_histogram_can_be_declared_and_undone():
    columns = {"length": np.arange(8) * 4 + 10, "n": COUNTS}
    for plain in (read(columns, roles={"n": "feature"}), read(columns).with_roles({"n": "feature"})):
        assert (plain.bounds(["length"]), plain.counts()) == (None, None)
        assert edges(plain.with_roles({"n": "count"}))[0] == [8, 12]
    assert read(columns).bounds(["length", "n"]) is None


def test_meanings_survive_edits_storage_and_data_frames():
    columns = {"a": ["<250", *map(str, AGE[1:])], "a_err": SD, "b": MASS}
    for table in (read(columns), as_table(pd.DataFrame(columns))):
        table = Table.from_bytes(table.take([1, 0]).appended({"a": [7], "b": [8]}).to_bytes())
        assert table.bounds(["a"])[0][:, 0].tolist() == [AGE[1], -INF, 7]
        np.testing.assert_allclose(table.errors(["a"])[:, 0], [SD[1], 0, SD[:2].mean()])
    bins = Table.from_bytes(read({"x": np.arange(8) + 0.5, "n": COUNTS}).take([2]).appended({"x": [9]}).to_bytes())
    assert (edges(bins), bins.counts().tolist()) == ([[2, 3], [9, 9]], [20, 1])


def test_a_bare_sigma_is_asked_about():
    columns = {"velocity": AGE, "sigma": SD}
    with pytest.raises(Ambiguous, match=r"'sigma' the error of 'velocity'.*--role sigma=feature"):
        gmmviz.fit(read(columns), 1)
    for fit in (gmmviz.fit(read(columns, roles={"sigma": "feature"}), 1), gmmviz.fit(columns, 1, columns=columns)):
        assert fit.columns == ("velocity", "sigma") and not fit.deconvolved
    assert gmmviz.fit(read(columns).with_roles({"sigma": "error"}), 1).deconvolved
    assert gmmviz.fit(columns, 1, errors={"velocity": "sigma"}).score_samples(columns).shape == (40,)
    with pytest.raises(Ambiguous, match="'sigma' the error of 'radius'"):
        gmmviz.fit({"mass": MASS, "radius": AGE, "sigma": SD}, 1)
    for clear in (
        {"age": AGE, "sigma": SD},
        {"v": AGE, "1 sigma": SD},
        {"v": AGE, "sigma": 0 * SD + 1.5},
        columns | {"b": MASS, "sd": SD},
    ):
        assert gmmviz.fit(clear, 1).deconvolved


def test_counts_that_stay_high_at_an_end_are_asked_about():
    columns = {"dose": np.arange(8) * 5, "count": [210, 180, 150, 99, 61, 40, 22, 9]}
    with pytest.raises(Ambiguous, match="--role count=count or --role count=feature"):
        gmmviz.fit(read(columns), 1)
    assert gmmviz.fit(read(columns, roles={"count": "feature"}), 1).columns == ("dose", "count")
    for fit in (gmmviz.fit(columns, 1, counts="count"), gmmviz.fit({"dose": columns["dose"], "count": COUNTS}, 1)):
        assert fit.censored and fit.record.total_weight > 100


@pytest.mark.parametrize(("name", "scale"), [("percent", 100), ("share", 1), ("density", 1 / 4), ("%", None)])
def test_a_histogram_of_shares_needs_its_total(name, scale, tmp_path, capsys):
    counts, lengths = np.array([20, 180, 300, 100, 60, 200, 120, 20]), np.arange(8) * 4 + 10
    shares = counts // 10 if scale is None else (counts + [1, -1] * 4) / 1000 * scale
    with pytest.raises(Ambiguous, match="--total"):
        gmmviz.fit(read({"length": lengths, name: shares}))
    fit = gmmviz.fit(read({"length": lengths, name: shares}, total=1000), 2)
    assert fit.bic == pytest.approx(gmmviz.fit({"length": lengths, "n": counts}, 2).bic, abs=5)
    pd.DataFrame({"length": lengths, name: shares}).to_csv(path := tmp_path / "fish.csv", index=False)
    main(["fit", str(path), "-k", "2", "--counts", name, "--total", "1000", "-o", str(tmp_path / "fish.json")])
    assert gmmviz.load(tmp_path / "fish.json").bic == pytest.approx(fit.bic)


def test_shares_are_not_taken_as_counts():
    edges = np.arange(9.0)
    with pytest.raises(InputError, match="shares"):
        gmmviz.fit(gmmviz.between(edges[:-1], edges[1:]), counts=np.divide(COUNTS, sum(COUNTS)))
