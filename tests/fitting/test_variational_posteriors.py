"""After variational Bayes, the window's E-step, a fit, its model file and its labelled rows give one answer."""

import json
import runpy

import numpy as np
import pandas as pd
import pytest

import gmmviz
from gmmviz.data.table import Table
from gmmviz.explain.responsibilities import EStep
from gmmviz.files.rows import save_labelled_rows

X = np.random.default_rng(0).normal(np.repeat([0.0, 3.0], [25, 8]))[:, None]


@pytest.mark.parametrize("noise", [False, True])
def test_the_posteriors_are_those_of_the_e_step(noise, tmp_path):
    fit, path = gmmviz.fit(X, 3, variational=True, noise=noise, iterations=3), tmp_path / "model.json"
    shown, plain = EStep(fit.method, fit.points).posteriors(X, fit.mixture), fit.mixture.predict_proba(X)
    assert np.abs(shown - plain).max() > 0.01
    fit.save(path)
    np.testing.assert_allclose(gmmviz.load(path).predict_proba(X), shown, atol=1e-12)
    save_labelled_rows(Table.from_array(X), fit, tmp_path / "rows.csv")
    rows = pd.read_csv(tmp_path / "rows.csv")
    np.testing.assert_allclose(rows.filter(like="posterior"), shown, atol=1e-12)
    assert rows.log_density.sum() == pytest.approx(fit.log_likelihood)

    stored = json.loads(path.read_text())
    assert stored["version"] == 2
    del stored["fit"]["discounts"]
    path.write_text(json.dumps(stored | {"version": 1}))
    np.testing.assert_allclose(gmmviz.load(path).predict_proba(X), plain, atol=1e-12)


def test_the_cut_off_and_the_script_label_rows_as_the_fit_does(tmp_path):
    fit = gmmviz.fit(X + 3 * (X > 2), 2, variational=True)
    (cut,) = fit.cut_offs
    np.testing.assert_allclose(fit.predict_proba([cut.value]), 0.5, atol=1e-6)
    assert abs(fit.mixture.predict_proba([cut.value])[0, 0] - 0.5) > 0.005
    assert cut.prevalence == pytest.approx(fit.mixture.weights[cut.positive[0]])
    fit.save(tmp_path / "model.py", rows=True)
    script = runpy.run_path(tmp_path / "model.py")
    np.testing.assert_allclose(script["model"].predict_proba(X), fit.predict_proba(X), atol=1e-9)
    assert script["log_likelihood"] == pytest.approx(fit.log_likelihood)
