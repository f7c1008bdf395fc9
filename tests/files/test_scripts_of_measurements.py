"""Exported scripts find gmmviz's log-likelihood for errors, limits and bins, from the table alone."""

import runpy
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
from scipy.stats import multivariate_normal

import gmmviz
from gmmviz.files.parameters import parameters_text
from gmmviz.files.rows import save_labelled_rows

RANDOM = np.random.default_rng(0)
A, B = np.exp(RANDOM.multivariate_normal([1, 1], [[0.3, 0.2], [0.2, 0.3]], 40)).round(2).T
SMALL = RANDOM.uniform(0.05, 0.3, (3, 40)).round(2)
GAP = np.where(np.arange(40) == 3, np.nan, 0)
LIMITED = {
    "a": np.where(A < 2, "<2", A.astype(str)),
    "b": np.where(B < 2, "≤ 2", np.where(B > 6, "6-20", B.astype(str))),
}
ERRORS = {"a": A, "a 2σ": SMALL[0] + GAP, "b": B, "b err %": 20 * SMALL[1], "rho": SMALL[2]}
COUNTS = [3, 9, np.nan, 20, 31, 12, 6, 2]
CASES = {
    "errors": (ERRORS, {}, {"log": "a", "arcsinh": "b", "standardise": True, "whiten": True, "noise": True}),
    "errors with gaps": (ERRORS | {"b": B + GAP[::-1]}, {"sep": ";", "decimal": ","}, {}),
    "errors with a code": ({"a": np.r_[A[1:], -999], "a_err": SMALL[0]}, {"sep": ";", "decimal": ","}, {}),
    "limits": (LIMITED | {"c": A * B + SMALL[0] + GAP}, {"na_rep": "NA"}, {"log": True}),
    "limits as written": (
        {"a": np.char.replace(LIMITED["a"], ".", ","), "b": B + GAP},
        {"sep": ";", "na_rep": "?", "decimal": ","},
        {},
    ),
    "declared limits": ({"a": A, "b": B}, {}, {"lower_limit": {"a": 2}, "upper_limit": {"a": 6, "b": 4}}),
    "errors with a cofactor": (ERRORS, {}, {"arcsinh": True, "cofactor": {"a": 5, "b": 0.5}}),
    "limits with a cofactor": (LIMITED, {}, {"arcsinh": True, "cofactor": 3}),
    "limits with noise": (LIMITED | {"c": A * B + SMALL[0] + GAP}, {}, {"noise": True, "upper_limit": {"a": 5}}),
    "hours": ({"hour": np.where(B > 4, "23-25", ((A + 21) % 24).round(2).astype(str))}, {}, {"wrap": {"hour": 24}}),
    "midpoints": ({"mid": np.arange(8) / 2, "count": COUNTS}, {}, {}),
    "midpoints of logs": ({"mid": 2 ** np.arange(8), "count": COUNTS}, {}, {"log": True}),
    "edges": ({"from": np.arange(-4, 4), "to": np.arange(-3, 5), "count": COUNTS}, {}, {}),
}


@pytest.fixture(scope="module")
def fits(tmp_path_factory):
    folder, found = tmp_path_factory.mktemp("tables"), {}
    for name, (columns, layout, options) in CASES.items():
        pd.DataFrame(columns).to_csv(folder / f"{name}.csv", index=False, **layout)
        table = gmmviz.read(folder / f"{name}.csv")
        found[name] = fit = gmmviz.fit(table, 2, iterations=3, **options)
        assert fit.deconvolved if "errors" in name else fit.censored
        save_labelled_rows(table, fit, folder / f"{name}-labelled.csv")
    return folder, found


@pytest.mark.parametrize("rows", [False, True])
def test_in_python(fits, rows, monkeypatch):
    folder, found = fits
    monkeypatch.chdir(folder)
    for name, fit in found.items():
        fit.save("model.py", rows=rows)
        assert runpy.run_path("model.py")["log_likelihood"] == pytest.approx(fit.log_likelihood, abs=1e-5), name


def test_in_r(fits):
    if not shutil.which("Rscript") or subprocess.run(["Rscript", "-e", "find.package('mclust')"]).returncode:
        pytest.skip("R's mclust is not installed")
    folder, found = fits
    scripts = (parameters_text(fit, "r", rows) for fit in found.values() for rows in (False, True))
    (folder / "all.R").write_text("\n".join(scripts), "ascii")
    printed = subprocess.check_output(["Rscript", "all.R"], cwd=folder, text=True).split()[1::2]
    expected = np.repeat([fit.log_likelihood for fit in found.values()], 2)
    np.testing.assert_allclose(list(map(float, printed)), expected, atol=1e-5)


def test_a_script_reads_the_own_file_where_it_can_and_holds_no_value(fits):
    scripts = {name: parameters_text(fit, "python") for name, fit in fits[1].items()}
    exported = [name for name, text in scripts.items() if "-labelled.csv" in text]
    assert exported == ["errors with a code", "limits as written", "edges"]
    assert f"'{A.max()}'" not in scripts["limits"] + scripts["limits as written"]


def test_over_two_correlated_bounds_are_estimated(tmp_path):
    fit = gmmviz.fit({"a": A, "b": B, "c": A + B * SMALL[0]}, 1, lower_limit=dict.fromkeys("abc", 2.5))
    assert fit.record.rows_approximated
    fit.save(tmp_path / "model.py", rows=True)
    script = runpy.run_path(tmp_path / "model.py")
    found, mean, sigma = script["log_likelihood"], fit.mixture.means[0], fit.mixture.covariances[0]
    exact = multivariate_normal(mean, sigma, seed=0).cdf([2.5] * 3)
    assert script["chance"](np.full(3, -np.inf), np.full(3, 2.5), mean, sigma) == pytest.approx(exact, rel=0.003)
    assert found == pytest.approx(fit.log_likelihood, abs=1)
    if shutil.which("Rscript") and not subprocess.run(["Rscript", "-e", "find.package('mclust')"]).returncode:
        fit.save(tmp_path / "model.R", rows=True)
        assert float(subprocess.check_output(["Rscript", tmp_path / "model.R"]).split()[-1]) == pytest.approx(found)


def test_a_script_that_can_read_no_table_still_scores_rows(fits, tmp_path):
    ends = np.arange(300.0)[:, None], np.arange(300.0)[:, None] + 2
    ranges = gmmviz.fit(gmmviz.between(*ends), 1, iterations=1)
    ranges.save(tmp_path / "model.json")
    errors = gmmviz.fit(A, 2, errors=SMALL[0], iterations=1)
    loaded, measured = gmmviz.load(tmp_path / "model.json"), (A[:, None], SMALL[0, :, None, None] ** 2)
    for fit, rows in ((ranges, ends), (loaded, ends), (errors, measured)):
        exec(text := parameters_text(fit, "python"), script := {})
        assert "--with-rows" in text and script["log_density"](*rows).sum() == pytest.approx(fit.log_likelihood)
