"""Comparisons on tables so wide or long that most models get little work."""

import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

from gmmviz.model.covariance.families import FAMILIES, families_for
from gmmviz.model.method import Method
from gmmviz.model.mixture import Mixture
from gmmviz.model.observations.points import Points
from gmmviz.model.selection import ranking
from gmmviz.model.selection.sweep import sweep


def compared(X, ks):
    *_, result = sweep(Points(X), ks, families_for(X.shape[1]), Method())
    return result


@pytest.mark.parametrize(("factors", "gaps", "family"), [(0, 0, "EII"), (0, 0.05, "EII"), (6, 0, "tied")])
def test_groups_are_found_in_a_wide_table_even_behind_stronger_common_factors(factors, gaps, family):
    random = np.random.default_rng(0)
    labels = random.integers(3, size=700)
    X = random.normal(size=(700, 140)) + random.normal(size=(3, 140))[labels]
    X += 2 * random.normal(size=(700, factors)) @ random.normal(size=(factors, 140))
    X[random.random(X.shape) < gaps] = np.nan
    result = compared(X, range(1, 5))
    assert (result.best.k, result.best.method.covariance, result.best.final) == (3, family, True)
    assert adjusted_rand_score(labels, result.best.optimum.step.mixture.predict(X)) > 0.99
    assert [each.k for each in result.candidates if each.method.covariance == "full"] == [1, 2]  # 282 rows each
    for each in result.candidates:
        matrices, lines, _columns = each.optimum.step.mixture.factors.packed_covariances.shape
        assert each.method.covariance == "full" or 1 in (matrices, lines)
        assert [step.iteration for step in each.optimum.steps] == list(range(len(each.optimum.steps)))


def test_on_a_long_table_every_score_is_that_of_a_mixture_of_its_family_on_all_rows(monkeypatch):
    monkeypatch.setattr(ranking, "LARGE_SAMPLE_ROWS", 6000)
    truth = Mixture([0.5, 0.5], [[0, 0], [4, 1]], [[[1, 0.8], [0.8, 1]], [[2, -1], [-1, 1]]])
    X = truth.sample(20_000)[0]
    result = compared(X, range(1, 5))
    assert (result.best.k, len(result.candidates)) == (2, 56)
    for each in result.candidates:
        mixture = each.optimum.step.mixture
        assert mixture.k == each.k
        assert each.optimum.step.log_likelihood == pytest.approx(mixture.score_samples(X).sum(), rel=1e-12)
        nearest = each.method.family.estimate(mixture.weights, mixture.covariances, np.full(2, 1e-12), mixture.factors)
        np.testing.assert_allclose(nearest[0].covariances, mixture.covariances, atol=1e-7)


@pytest.mark.parametrize("k", [1, 3])
def test_a_family_contains_another_just_when_it_leaves_the_others_covariances_alone(k):
    roots, counts, floor = np.random.default_rng(0).normal(size=(k, 6, 3)), np.ones(k), np.full(3, 1e-12)
    for inner in FAMILIES.values():
        given = inner.estimate(counts, roots.mT @ roots, floor)[0]
        for outer in FAMILIES.values():
            kept = given.is_close(outer.estimate(counts, given.covariances, floor, given)[0], 1e-7)
            assert outer.contains(inner, k) == kept, (outer.name, inner.name)
