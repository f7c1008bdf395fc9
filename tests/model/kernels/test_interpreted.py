"""A small table is fitted by the textbook step until the kernels are compiled, and must get the same fit."""

from types import SimpleNamespace

import numpy as np
import pytest

import gmmviz
from gmmviz.data.examples import load_example
from gmmviz.model import kernels
from gmmviz.model.missing import expected_values
from gmmviz.scene.colours import blend
from gmmviz.scene.frame import Limits
from gmmviz.scene.layers.contours import MOST_CELLS
from gmmviz.scene.layers.raster import Raster


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("faithful", {"k": 2}),
        ("faithful", {"k": 3, "covariance": "tied", "noise": True, "counts": np.arange(272) % 3}),
        ("galaxies", {"k": 3}),
        ("iris", {"k": 3, "covariance": "VVE"}),
        ("iris", {"k": 3, "covariance": "diag", "hard": True}),
        ("iris with gaps", {"k": 3}),
        ("iris with gaps", {"k": 2, "covariance": "diag", "noise": True}),
        ("iris", {"k": [1, 2, 3], "covariance": ["VEV", "spherical"]}),
    ],
)
def test_the_same_seed_gives_the_same_fit(name, options, monkeypatch):
    table = load_example(name.split()[0])
    X = table.matrix(table.features)
    X = np.where(np.random.default_rng(0).random(X.shape) < 0.2 * name.endswith("gaps"), np.nan, X)
    compiled = gmmviz.fit(X, **options)
    posteriors, filled = compiled.predict_proba(X), expected_values(X, compiled.mixture)
    monkeypatch.setattr(kernels.load("missing"), "run", None)
    monkeypatch.setattr(kernels, "_compilation", lambda name: SimpleNamespace(is_done=lambda: False))
    monkeypatch.setattr(kernels.load("complete"), "accumulate", None)
    plain = gmmviz.fit(X, **options)
    assert plain.log_likelihood == pytest.approx(compiled.log_likelihood, abs=1e-8)
    np.testing.assert_allclose(plain.mixture.means, compiled.mixture.means, rtol=1e-6)
    np.testing.assert_allclose(plain.mixture.covariances, compiled.mixture.covariances, rtol=1e-6, atol=1e-9)
    np.testing.assert_allclose(plain.predict_proba(X), posteriors, atol=1e-6)
    np.testing.assert_allclose(expected_values(X, plain.mixture), filled, rtol=1e-6)


def test_the_largest_grid_of_contours_does_not_wait_for_the_compiler(monkeypatch):
    nodes = np.random.default_rng(0).normal(size=((MOST_CELLS + 5) ** 2, 2))
    mixture = gmmviz.Mixture([0.3, 0.7], [[0, 0], [2, 1]], [np.eye(2), [[2, 1], [1, 1]]])
    compiled = mixture.score_samples(nodes)
    monkeypatch.setattr(kernels, "_compilation", lambda name: SimpleNamespace(is_done=lambda: False))
    monkeypatch.setattr(kernels.load("complete"), "score", None)
    np.testing.assert_allclose(mixture.score_samples(nodes), compiled, rtol=1e-12)


def test_many_points_are_drawn_as_they_will_be(monkeypatch):
    points = np.random.default_rng(0).normal(size=(300, 2))

    def image():
        raster = Raster.of(points, Limits(-3, 3, -3, 3), (60, 80), 1.5, 1.0)
        shares = np.linspace([0, 1], [1, 0], len(raster.owners))
        return raster.painted(blend(shares, ("#0072b2", "#e69f00"), "#000000"), (20, 20, 20))

    compiled = image()
    monkeypatch.setattr(kernels, "_compilation", lambda name: SimpleNamespace(is_done=lambda: False))
    assert compiled.any() and np.abs(image() - compiled.astype(int)).max() <= 1
