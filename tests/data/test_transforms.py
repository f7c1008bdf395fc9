import json

import numpy as np
import pytest
from sklearn.decomposition import PCA

from gmmviz.data.projection import principal_axes
from gmmviz.data.transforms import Recipe, Transform
from gmmviz.errors import InputError

VALUES = np.exp(np.random.default_rng(0).normal(size=(200, 3)) @ [[1, 0.5, 0], [0, 0.4, 0.2], [0, 0, 0.1]])
NAMES = ("a", "b", "c")
RECIPES = [Recipe(log=("a",)), Recipe(standardise=True), Recipe(("a",), ("c",), True, 1.0, True), Recipe(pca=1.0)]


@pytest.mark.parametrize("recipe", RECIPES)
def test_inverse_after_storage(recipe):
    transform = Transform.from_json(json.loads(json.dumps(Transform.learn(recipe, VALUES, NAMES).to_json())))
    np.testing.assert_allclose(transform.invert(transform.apply(VALUES)), VALUES, rtol=1e-10)


@pytest.mark.parametrize("recipe", RECIPES)
def test_whole_weights_equal_repeated_rows(recipe):
    weights = np.arange(len(VALUES)) % 4
    weighted = Transform.learn(recipe, VALUES, NAMES, weights.astype(float))
    repeated = Transform.learn(recipe, VALUES.repeat(weights, axis=0), NAMES)
    np.testing.assert_allclose(weighted.apply(VALUES), repeated.apply(VALUES), atol=1e-8)


def test_pca_matches_scikit_learn():
    ours = Transform.learn(Recipe(pca=0.99, whiten=True), VALUES, NAMES).apply(VALUES)
    np.testing.assert_allclose(ours, PCA(0.99, whiten=True).fit_transform(VALUES), atol=1e-9)
    np.testing.assert_allclose(principal_axes(VALUES)[2], PCA().fit(VALUES).explained_variance_ratio_)


def test_gaps_and_constant_columns():
    values = np.column_stack([VALUES, np.full(200, 0.1)])
    values[0, 0] = np.nan
    assert all(np.isfinite(part).all() for part in principal_axes(values))
    scaled = Transform.learn(Recipe(standardise=True), values, [*NAMES, "d"]).apply(values)
    np.testing.assert_allclose(np.nanstd(scaled, axis=0), [1, 1, 1, 0], atol=1e-12)
    assert Transform.learn(Recipe(whiten=True), values, [*NAMES, "d"]).outputs == ("PC1", "PC2", "PC3")


def test_refusals():
    with pytest.raises(InputError, match="'b' has 0 in row 2"):
        Transform.learn(Recipe(log=("b",)), np.array([[1.0, 1], [1, 0]]), "ab")
    with pytest.raises(InputError, match="damaged"):
        Transform.from_json(Transform.learn(RECIPES[2], VALUES, NAMES).to_json() | {"scale": [1, 0, 1]})
