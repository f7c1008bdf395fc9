import gc
from collections import deque

import numpy as np
import pytest

from gmmviz.errors import InputError
from gmmviz.model.em import steps
from gmmviz.model.method import Method
from gmmviz.model.mixture import Mixture
from gmmviz.model.observations.points import Points
from gmmviz.model.search.best_fit import best_fit
from gmmviz.model.selection.bootstrap import bootstrap, matched, ratio_test

TRUTH = Mixture([0.35, 0.65], [[0, 0], [8, 5]], [[[1, 0.4], [0.4, 1]], [[1.5, -0.3], [-0.3, 0.6]]])


def last(snapshots):
    return deque(snapshots, maxlen=1)[0]


def resampled(points, replicates, method=None, seed=0):
    method = method or Method()
    fit = last(steps(points, TRUTH, method)).mixture
    return fit, last(bootstrap(points, fit, method, replicates, seed))


@pytest.mark.parametrize("copies", [1, 9])
def test_for_separate_groups_the_intervals_are_the_textbook_ones(copies):
    points = Points(TRUTH.sample(800)[0], None if copies == 1 else np.full(800, copies))
    fit, result = resampled(points, 400)
    intervals, counts = result.intervals(), points.total * fit.weights[:, None]
    assert result.done == 1 and intervals.replicates == 400
    errors = {
        "weights": np.sqrt(fit.weights.prod() / points.total),
        "means": fit.standard_deviations / np.sqrt(counts),
        "standard_deviations": fit.standard_deviations / np.sqrt(2 * counts),
    }
    for name, error in errors.items():
        scores = (getattr(intervals, name) - getattr(fit, name)[..., None]) / np.asarray(error)[..., None]
        assert scores[..., 0] == pytest.approx(-1.96, abs=0.55) and scores[..., 1] == pytest.approx(1.96, abs=0.55)


def test_the_intervals_cover_the_truth_about_as_often_as_they_say():
    covered = []
    for seed in range(60):
        intervals = resampled(Points(TRUTH.sample(200, seed)[0]), 39, seed=seed)[1].intervals(0.8)
        for name in ("weights", "means", "standard_deviations"):
            ends, truth = getattr(intervals, name), getattr(TRUTH, name)
            covered.extend(((ends[..., 0] < truth) & (truth < ends[..., 1])).flat)
    assert np.mean(covered) == pytest.approx(0.8, abs=0.05)


def test_components_are_matched_by_shape_as_well_as_place():
    reference = Mixture([0.3, 0.3, 0.4], [[0, 0], [0, 0], [9, 9]], [np.eye(2), 30 * np.eye(2), np.eye(2)])
    assert matched(reference.reordered([1, 2, 0]), reference) == reference


def test_a_seed_repeats_and_gaps_noise_and_a_prior_are_no_obstacle():
    X = TRUTH.sample(80)[0]
    X[::5, 0] = np.nan
    first, second = (resampled(Points(X), 5, Method("VEE", prior=1, noise=True))[1] for _ in range(2))
    assert first.replicates == second.replicates and len(set(first.replicates)) == 5


def test_the_ratio_test_tells_two_groups_from_one():
    points = Points(TRUTH.sample(60)[0][:, 0])
    two = last(ratio_test(points, 1, Method("tied"), replicates=19))
    assert two.done == 1 and len(two.simulated) == 19 and two.p_value == 1 / 20 and two.statistic > 30
    one = last(ratio_test(Points(np.random.default_rng(0).normal(size=60)), 1, Method("tied"), replicates=9))
    assert one.p_value > 0.1


def test_the_ratio_tests_p_values_are_uniform_when_k_is_right():
    tied = Mixture([0.4, 0.6], [[0, 0], [0, 4]], [np.eye(2)] * 2)
    tables = (Points(tied.sample(100, 50 + seed)[0][:, 1]) for seed in range(16))
    p_values = [last(ratio_test(table, 2, Method("tied"), 3, seed)).p_value for seed, table in enumerate(tables)]
    assert np.mean(p_values) == pytest.approx(0.625, abs=0.15)


def test_components_nearest_to_the_same_one_are_still_matched_one_to_one():
    reference, moved = Mixture([0.5, 0.5], [0, 2], [1, 1]), Mixture([0.5, 0.5], [9, 0.9], [1, 1])
    assert matched(moved, reference).means.ravel().tolist() == [0.9, 9]


def test_simulated_tables_have_the_rounding_and_gaps_of_the_real_one():
    X = TRUTH.sample(100)[0]
    X[:, 0], X[::4, 1] = X[:, 0].round() + 0.25, np.nan
    table = Points(X).simulated(TRUTH, 100, np.random.default_rng(0)).values
    assert np.array_equal(np.isnan(table), np.isnan(X)) and table[:, 0] % 1 == pytest.approx(0.25)


def test_what_cannot_be_resampled_is_refused():
    X = TRUTH.sample(50)[0]
    with pytest.raises(InputError, match="counts sum to 1"):
        next(bootstrap(Points(X, np.full(50, 0.02)), TRUTH, Method()))
    with pytest.raises(InputError, match="replicates"):
        next(bootstrap(Points(X), TRUTH, Method(), 0))
    with pytest.raises(InputError, match="variational"):
        next(ratio_test(Points(X), 1, Method(variational=True)))
    with pytest.raises(InputError, match="level"):
        resampled(Points(X), 2)[1].intervals(95)


def test_the_statistic_is_twice_the_gain_between_the_two_best_fits():
    points = Points(TRUTH.sample(120)[0])
    fewer, more = (best_fit(points, k, Method(), 5).step.log_likelihood for k in (3, 4))
    assert last(ratio_test(points, 3, Method(), 1, 5)).statistic == pytest.approx(2 * (more - fewer), abs=1e-9)


@pytest.mark.parametrize("counts", [None, np.full(50, 2)])
def test_the_ratio_test_refuses_too_many_rows_with_or_without_counts(counts, monkeypatch):
    monkeypatch.setattr("gmmviz.model.selection.bootstrap.MOST_SIMULATED_ROWS", 49)
    with pytest.raises(InputError, match="at most 49 rows"):
        next(ratio_test(Points(TRUTH.sample(50)[0], counts), 1, Method()))


def test_with_sampling_weights_the_interval_is_that_of_the_linearised_variance():
    X, weights = TRUTH.sample(800)[0], 1e4 * np.random.default_rng(1).lognormal(0, 0.7, 800)
    fit, result = resampled(Points(X, weights, sampling=True), 400)
    error = np.linalg.norm(weights * ((fit.predict(X) == 0) - fit.weights[0])) / weights.sum()
    assert (result.intervals().weights[0] - fit.weights[0]) / error == pytest.approx([-1.96, 1.96], abs=0.35)


def test_with_sampling_weights_the_ratio_test_is_the_same_at_any_scale():
    X, weights = np.random.default_rng(0).normal(size=80), np.random.default_rng(1).lognormal(0, 0.7, 80)
    small, large = (last(ratio_test(Points(X, s * weights, sampling=True), 1, Method("tied"), 4)) for s in (1e-3, 1e6))
    assert small.simulated == pytest.approx(large.simulated, abs=1e-3) and small.p_value == large.p_value > 0.2


def test_with_millions_of_overlapping_rows_the_fit_and_its_errors_are_the_asymptotic_ones():
    """EM gains so little per row here that a tolerance per row would stop every run near its start."""
    x, (weights, means) = np.linspace(-6, 8, 300), np.array([[0.6, 0.4], [0, 2]])
    joint = weights * np.exp(-np.square(x[:, None] - means) / 2)
    counts = np.rint(4e6 * joint.sum(axis=1) / joint.sum())
    points = Points(x + 1e-6 * np.sin(np.arange(300)), counts)
    fit = best_fit(points, 2, Method()).step.mixture
    r, z = joint / joint.sum(axis=1, keepdims=True), x[:, None] - means
    scores = np.c_[r @ ([1, -1] / weights), r * z, r * (z * z - 1)]
    errors = np.sqrt(np.linalg.inv(scores.T * counts @ scores).diagonal())[:3]
    assert (np.abs([fit.weights[0] - 0.6, *(fit.means[:, 0] - means)]) < 0.5 * errors).all()
    replicates = last(bootstrap(points, fit, Method(), 200)).replicates
    spread = np.std([[each.weights[0], *each.means[:, 0]] for each in replicates], axis=0)
    np.testing.assert_allclose(spread, errors, rtol=0.15)


def test_a_replicates_rows_are_freed_without_the_garbage_collector():
    def tables():
        return sum(type(each) is Points for each in gc.get_objects())

    points = Points(TRUTH.sample(200)[0])
    gc.disable()
    try:
        before = tables()
        resampled(points, 20)
        last(ratio_test(points, 1, Method(), 3))
        assert tables() <= before
    finally:
        gc.enable()
