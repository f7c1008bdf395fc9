"""A small table is fitted by the textbook step until the kernels are compiled, and must get the same fit."""

from types import SimpleNamespace

import numpy as np
import pytest

import gmmviz
from gmmviz.data.examples import load_example
from gmmviz.model import kernels


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("faithful", {"k": 2}),
        ("faithful", {"k": 3, "covariance": "tied", "noise": True, "counts": np.arange(272) % 3}),
        ("galaxies", {"k": 3}),
        ("iris", {"k": 3, "covariance": "VVE"}),
        ("iris", {"k": 3, "covariance": "diag", "hard": True}),
        ("iris", {"k": [1, 2, 3], "covariance": ["VEV", "spherical"]}),
    ],
)
def test_the_same_seed_gives_the_same_fit(name, options, monkeypatch):
    table = load_example(name)
    X = table.matrix(table.features)
    compiled = gmmviz.fit(X, **options)
    monkeypatch.setattr(kernels, "_compilation", lambda: SimpleNamespace(is_done=lambda: False))
    monkeypatch.setattr(kernels.load("complete"), "accumulate", None)
    plain = gmmviz.fit(X, **options)
    assert plain.log_likelihood == pytest.approx(compiled.log_likelihood, abs=1e-8)
    np.testing.assert_allclose(plain.mixture.means, compiled.mixture.means, rtol=1e-6)
    np.testing.assert_allclose(plain.mixture.covariances, compiled.mixture.covariances, rtol=1e-6, atol=1e-9)
    np.testing.assert_allclose(plain.predict_proba(X), compiled.predict_proba(X), atol=1e-6)
