"""Entropy, average posteriors and the BCH correction, against their definitions and against known truths."""

import numpy as np
import pytest
from scipy.stats import binomtest, chi2_contingency, entropy

import gmmviz
from gmmviz import Mixture
from gmmviz.explain.description import p_words
from gmmviz.model.groups.grouping import Grouping
from gmmviz.model.membership.bch import compare_means, compare_shares
from gmmviz.model.membership.classification import classify
from gmmviz.model.observations.points import Points

MIXTURE = Mixture([0.5, 0.3, 0.2], [0, 2, 4.5], [1, 1, 1])
MEANS, SHARES = np.array([10.0, 12, 11]), np.array([0.2, 0.6, 0.4])


def drawn(rows, seed=0):
    X, truth = MIXTURE.sample(rows, seed)
    random = np.random.default_rng([seed, 1])
    return X, random.normal(MEANS[truth], 2), (random.random(rows) < SHARES[truth]).astype(int)


def compared(points, age, sex, mixture=MIXTURE):
    found = classify(points, mixture)
    return compare_means(points, found, age), compare_shares(points, found, sex, 2)


def test_entropy_counts_and_average_posteriors_follow_their_definitions():
    X = drawn(500)[0]
    found, posteriors = classify(Points(X), MIXTURE), MIXTURE.predict_proba(X)
    modal = posteriors.argmax(axis=1)
    assert found.entropy == pytest.approx(1 - entropy(posteriors, axis=1).mean() / np.log(3))
    assert found.counts == pytest.approx(np.bincount(modal)) and found.shares == pytest.approx(posteriors.mean(axis=0))
    assert found.average_posteriors == pytest.approx(np.array([posteriors[modal == k].mean(axis=0) for k in range(3)]))
    grouped = classify(Points(X), MIXTURE, Grouping.of([0, 0, 1]))
    assert grouped.entropy == pytest.approx(1 - entropy(posteriors @ np.eye(2)[[0, 0, 1]], axis=1).mean() / np.log(2))


@pytest.mark.parametrize("sampling", [False, True])
def test_means_and_their_test_are_those_of_a_weighted_regression_with_a_sandwich(sampling):
    X, age, sex = drawn(400)
    weights = np.random.default_rng(1).lognormal(3, 0.5, 400) if sampling else np.ones(400)
    posteriors = MIXTURE.predict_proba(X)
    assigned = np.eye(3)[posteriors.argmax(axis=1)]
    errors = (posteriors.T * weights) @ assigned / (weights @ posteriors)[:, None]
    bch = assigned @ np.linalg.inv(errors) * weights[:, None]
    means = age @ bch / bch.sum(axis=0)
    scores = bch * (age[:, None] - means) / bch.sum(axis=0)
    covariance, contrasts = scores.T @ scores, np.array([[1, -1, 0], [1, 0, -1]])
    wald = contrasts @ means @ np.linalg.solve(contrasts @ covariance @ contrasts.T, contrasts @ means)

    found, shares = compared(Points(X, weights, sampling=sampling), age, sex)
    assert found.estimates[:, 0] == pytest.approx(means) and found.statistic == pytest.approx(wald)
    assert found.standard_errors[:, 0] == pytest.approx(np.sqrt(covariance.diagonal()))
    assert shares.estimates[:, 1] == pytest.approx(sex @ bch / bch.sum(axis=0))
    if not sampling:
        assert shares.p_value == pytest.approx(chi2_contingency(assigned.T @ np.eye(2)[sex]).pvalue)


def test_the_correction_recovers_what_the_assigned_classes_blur():
    X, age, sex = drawn(60_000)
    means, shares = compared(Points(X), age, sex)
    assert means.estimates[:, 0] == pytest.approx(MEANS, abs=0.08)
    assert shares.estimates[:, 1] == pytest.approx(SHARES, abs=0.02)
    assert age[MIXTURE.predict(X) == 1].mean() < MEANS[1] - 0.4


def test_intervals_cover_and_tests_hold_their_level_under_sampling_weights():
    covered, rejected = [], []
    for seed in range(200):
        (X, age, sex), random = drawn(600, seed), np.random.default_rng([seed, 2])
        points = Points(X, random.lognormal(0, 0.5, 600), sampling=True)
        means, shares = compared(points, age, sex)
        ends = ((means.intervals[:, 0], MEANS), (shares.intervals[:, 1], SHARES))
        covered.append([((each[:, 0] < truth) & (truth < each[:, 1])).mean() for each, truth in ends])
        rejected.append([each.p_value < 0.05 for each in compared(points, *map(random.permutation, (age, sex)))])
    assert np.mean(covered, axis=0) == pytest.approx([0.95, 0.95], abs=0.03)
    assert np.mean(rejected, axis=0) == pytest.approx([0.05, 0.05], abs=0.045)


def test_a_count_is_so_many_rows():
    X, age, sex = drawn(200)
    counts = np.random.default_rng(2).integers(1, 5, 200)
    repeated = compared(Points(X.repeat(counts, axis=0)), age.repeat(counts), sex.repeat(counts))
    for ours, theirs in zip(compared(Points(X, counts), age, sex), repeated, strict=True):
        assert ours.intervals == pytest.approx(theirs.intervals) and ours.statistic == pytest.approx(theirs.statistic)


def test_certain_classes_get_wilsons_interval_and_an_empty_one_gets_nothing():
    X, sex = np.r_[np.linspace(-1, 1, 20), np.linspace(49, 51, 10)], np.r_[[1] * 5, [0] * 25]
    means, shares = compared(Points(X), 1.0 * (X > 9), sex, Mixture([0.6, 0.3, 0.1], [0, 50, 500], [1, 1, 1]))
    for k, (hits, rows) in enumerate(((5, 20), (0, 10))):
        assert shares.intervals[k, 1] == pytest.approx(binomtest(hits, rows).proportion_ci(method="wilson"), abs=1e-12)
    assert np.isnan(shares.estimates[2]).all() and np.isnan(means.estimates[2]).all()
    assert (means.degrees_of_freedom, shares.degrees_of_freedom) == (1, 1) and means.p_value < 1e-10


def test_there_is_no_p_value_when_every_row_goes_to_one_class():
    values = np.random.default_rng(0).normal(size=100)
    points = Points(values)
    classes = classify(points, Mixture([0.05, 0.95], [0, 0], [0.5, 1]), None)
    for found in (compare_means(points, classes, values), compare_shares(points, classes, 1 * (values > 0), 2)):
        assert found.degrees_of_freedom == 0 and np.isnan(found.p_value)
        assert p_words(found.p_value) == "there are no two classes to compare"


def test_a_class_that_wins_no_row_is_estimated_and_the_others_are_corrected_for_it():
    mixture = gmmviz.Mixture([0.45, 0.1, 0.45], [-1.5, 0, 1.5], [1, 0.7, 1])
    x, classes = mixture.sample(40_000, 0)
    table = {"x": x[:, 0], "y": np.random.default_rng(1).normal(np.array([0, 10, 2])[classes])}
    described = gmmviz.describe(gmmviz.fit(table, start=mixture, iterations=0, columns="x"), by="y")
    found = described.by["y"].comparison
    assert described.classification.counts[1] == 0 and found.degrees_of_freedom == 2
    assert (np.abs(found.estimates[:, 0] - [0, 10, 2]) < 3 * found.standard_errors[:, 0]).all()
    assert found.standard_errors[[0, 2]].max() < 0.1
