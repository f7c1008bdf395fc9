"""Measurement errors, from tables and arrays to fits, predictions and files."""

import json
import runpy
import shutil
import subprocess
from itertools import islice

import numpy as np
import pandas as pd
import pytest

import gmmviz
from gmmviz.cli.main import main

# From maximising the exact likelihood with scipy: the log-likelihood, means and standard deviations.
CASES = {
    "ages": (-2203.1919, [[299.87979], [317.05881]], [[2.76341], [4.03357]]),
    "motions": (-5659.2169, [[-2.01579, 3.05485], [0.86801, -0.00717]], [[0.2791, 0.3867], [1.9844, 1.73917]]),
    "one_cluster": (-1653.6557, [[20.01498, -45.03517]], [[0.46017, 0.48989]]),
}
RANDOM = np.random.default_rng(0)
E = RANDOM.uniform(0.2, 1.5, (120, 2))
X = RANDOM.normal(np.repeat([[20.0, 30.0], [28.0, 24.0]], 60, axis=0), np.hypot(1, E))
FRAME = pd.DataFrame({"a": X[:, 0], "a_err": E[:, 0], "b": X[:, 1], "b_err": E[:, 1]})


@pytest.fixture(scope="module")
def fit():
    return gmmviz.fit(FRAME, 2)


@pytest.mark.parametrize("name", CASES)
def test_the_command_line_reaches_the_maximum_and_chooses_k(name, cases, tmp_path, capsys):
    (log_likelihood, means, deviations), model = CASES[name], tmp_path / "model.json"
    table = str(cases / "measurements" / f"{name}.csv")
    assert main(["fit", table, "-k", "1-3", "--covariance", "full", "-o", str(model)]) == 0
    found = gmmviz.load(model)
    assert found.log_likelihood == pytest.approx(log_likelihood, abs=0.01)
    assert np.abs((found.mixture.means - means) / deviations).max() < 0.005
    assert found.mixture.standard_deviations == pytest.approx(np.array(deviations), rel=0.005)
    assert "with measurement errors" in capsys.readouterr().out
    assert (json.loads(model.read_bytes())["version"], found.findings) == (2, ())

    assert main(["predict", str(model), table, "--expected", "-o", str(tmp_path / "rows.csv")]) == 0
    rows, column = pd.read_csv(tmp_path / "rows.csv"), found.columns[0]
    assert rows["log_density"].sum() == pytest.approx(found.log_likelihood)
    assert rows[f"expected_{column}"].std() < rows[column].std()


def test_every_way_of_giving_errors_gives_one_fit(fit):
    named = pd.DataFrame({"a": X[:, 0], "b": X[:, 1], "u": 2 * E[:, 0], "v": 100 * E[:, 1] / X[:, 1]})
    shuffled = FRAME[["a_err", "b_err"]].sample(frac=1, random_state=0)
    ways = (
        (X, E),
        (X, E[:, :, None] ** 2 * np.eye(2)),
        (named, {"a": "u:2sigma", "b": "v:%"}),
        (FRAME[["a", "b"]], shuffled),
    )
    for rows, errors in ways:
        other = gmmviz.fit(rows, 2, errors=errors)
        assert other.log_likelihood == pytest.approx(fit.log_likelihood)
        assert other.score_samples(rows, errors).sum() == pytest.approx(fit.log_likelihood)
        assert next(gmmviz.steps(rows, fit.mixture, errors=errors)).log_likelihood == pytest.approx(fit.log_likelihood)


def test_errors_can_be_ignored_and_then_stay_ignored():
    plain = gmmviz.fit(X, 2)
    for other in (gmmviz.fit(FRAME, 2, errors=False), gmmviz.fit(FRAME[["a", "b"]], 2), gmmviz.fit(X, 2, errors=0 * E)):
        assert other.mixture == plain.mixture
        assert other.score_samples(FRAME).sum() == pytest.approx(plain.log_likelihood)


def test_steps_are_the_textbooks_unless_they_must_converge():
    start, errors = gmmviz.Mixture([1], [0], [1]), np.full(120, 2.0)
    variance = [
        step.mixture.covariances.item()
        for step in islice(gmmviz.steps(E[:, 0] - E[:, 0].mean(), start, errors=errors, tolerance=0), 80)
    ]
    gain = variance[-2] / (variance[-2] + 4)
    assert variance[-1] == pytest.approx(gain**2 * E[:, 0].var() + 4 * gain)
    assert gmmviz.fit(E[:, 0], start=start, errors=errors).iterations < 60


def test_errors_go_through_transforms(fit):
    turned = gmmviz.fit(FRAME, 2, standardise=True, whiten=True)
    assert turned.predict_proba(FRAME).max(axis=1) == pytest.approx(fit.predict_proba(FRAME).max(axis=1), abs=1e-3)
    stretch = np.log(turned.transform.scale * turned.transform.spread).sum()
    assert turned.log_likelihood - 120 * stretch == pytest.approx(fit.log_likelihood, abs=1e-3)
    by_hand = (
        np.column_stack([np.log(X[:, 0]), np.arcsinh(X[:, 1])]),
        E / np.column_stack([X[:, 0], np.hypot(1, X[:, 1])]),
    )
    expected = gmmviz.fit(by_hand[0], 2, errors=by_hand[1]).log_likelihood
    assert gmmviz.fit(FRAME, 2, log="a", arcsinh="b").log_likelihood == pytest.approx(expected)


def test_a_row_with_a_large_error_is_no_outlier():
    rows, errors = np.vstack([X, [[80, 30]]]), np.vstack([E, [[40, 1]]])
    assert gmmviz.fit(rows, 2, errors=errors).findings == ()
    assert gmmviz.fit(rows, 2).findings != ()


@pytest.mark.parametrize(
    ("errors", "cause"),
    [
        (np.where(X[4, 1] == X, -1, E), "row 5, column 2 is -1"),
        (np.where(X[4, 1] == X, np.nan, E), "row 5, column 2 is nan"),
        (E[:-1], "120 x 2 standard deviations"),
        (np.tile([[1.0, 2.0], [2.0, 1.0]], (120, 1, 1)), "row 1 are not a covariance matrix"),
        ("a_err", "array of numbers"),
    ],
)
def test_impossible_errors_are_refused(errors, cause):
    with pytest.raises(gmmviz.InputError, match=cause):
        gmmviz.fit(X, 2, errors=errors)


def test_correlations_must_be_possible_together():
    with pytest.raises(gmmviz.InputError, match="row 1 are not a covariance matrix"):
        gmmviz.fit(np.eye(3), 1, errors=np.tile(1.9 * np.eye(3) - 0.9, (3, 1, 1)))


@pytest.mark.parametrize("ending", ["py", "R"])
def test_a_script_is_true_to_the_fit(ending, tmp_path, capsys):
    if ending == "R" and (
        not shutil.which("Rscript") or subprocess.run(["Rscript", "-e", "find.package('mclust')"]).returncode
    ):
        pytest.skip("R's mclust is not installed")
    path = tmp_path / f"model.{ending}"
    gappy, correlated = np.where(X[4, 1] == X, np.nan, X), E[:, :, None] * E[:, None] * [[1, 0.5], [0.5, 1]]
    for each in (
        gmmviz.fit(gappy, 2, errors=correlated, noise=True, counts=1 + np.arange(120) % 3),
        gmmviz.fit(X[:, 0], 2, errors=E[:, 0]),
    ):
        each.save(path, rows=True)
        if ending == "py":
            runpy.run_path(str(path))
        printed = capsys.readouterr().out if ending == "py" else subprocess.check_output(["Rscript", path], text=True)
        assert float(printed.split()[-1]) == pytest.approx(each.log_likelihood, abs=1e-6)


def test_a_frame_of_errors_is_matched_to_the_columns_by_name(fit):
    values, errors = FRAME[["a", "b"]], pd.DataFrame(E, columns=["a", "b"])
    for named, ordered in ((errors[["b", "a"]], E), (errors[["b"]], E * [0, 1])):
        np.testing.assert_array_equal(fit.predict_proba(values, named), fit.predict_proba(values, ordered))
