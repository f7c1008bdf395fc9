import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.datasets import load_iris, load_wine
from sklearn.metrics import adjusted_rand_score

from gmmviz.model.covariance.families import FAMILIES
from gmmviz.model.em import steps
from gmmviz.model.method import Method
from gmmviz.model.observations.points import Points
from gmmviz.model.search.best_fit import best_fit, search
from gmmviz.model.search.runs import Run
from gmmviz.model.search.starts import make_start
from tests.model import awkward

IRIS = load_iris().data


def three_groups(seed, columns=3):
    return np.vstack(awkward.blobs(np.random.default_rng(seed), 3, columns, (20, 60), 5.0))


@pytest.mark.parametrize("seed", range(4))
def test_iris_gives_the_species_and_no_spurious_maximum(seed):
    assert best_fit(Points(IRIS), 3, Method(), seed).step.log_likelihood == pytest.approx(-180.1855, abs=1e-3)


@pytest.mark.parametrize("name", ["s1", "s2", "s4", "a1", "a3"])
def test_benchmark_optima(name, published, textbook):
    points, (k, optimum) = (
        Points(np.loadtxt(published / "benchmarks" / f"{name}.dat")),
        textbook["benchmark_optima"][name],
    )
    for seed in range(1 if name in ("s4", "a3") else 2):
        assert best_fit(points, k, Method(), seed).step.log_likelihood / points.rows > optimum - 0.005


def test_the_same_seed_gives_the_same_fit_and_any_seed_the_same_order():
    first, again, other = (best_fit(Points(IRIS), 3, Method(), seed).step.mixture for seed in (4, 4, 5))
    assert first == again
    np.testing.assert_allclose(first.means, other.means, atol=1e-3)
    assert (np.diff(first.means[:, 0]) > 0).all()


def test_snapshots_progress_and_end_with_distinct_optima():
    snapshots = list(search(Points(IRIS), 4, Method()))
    progress, optima = [snapshot.done for snapshot in snapshots], snapshots[-1].optima
    assert progress == sorted(progress)
    assert (progress[0], progress[-1]) == (0, 1)
    assert len({round(optimum.step.log_likelihood, 2) for optimum in optima}) == len(optima) > 1
    assert sum(optimum.times for optimum in optima) > len(optima)
    sound = [optimum.step.log_likelihood for optimum in optima if optimum.flaw is None]
    assert optima[0].step.log_likelihood == max(sound)


@settings(max_examples=5)
@given(st.integers(0, 1000), st.sampled_from(["full", "tied", "diag"]))
def test_units_shifts_and_order_change_a_fit_only_as_they_should(seed, covariance):
    X, random = three_groups(seed), np.random.default_rng(seed)
    units, shift = 10 ** random.uniform(-9, 9, 3), random.normal(size=3) * 1000
    rows, columns = random.permutation(len(X)), random.permutation(3)
    changed = ((X + shift) * units)[rows][:, columns]
    before, after = (best_fit(Points(values), 3, Method(covariance)).step for values in (X, changed))

    assert after.log_likelihood == pytest.approx(before.log_likelihood - len(X) * np.log(units).sum(), abs=1e-4)
    order = before.mixture.means[:, columns[0]].argsort()
    expected = before.mixture.predict_proba(X)[rows][:, order]
    np.testing.assert_allclose(after.mixture.predict_proba(changed), expected, atol=1e-3)


def test_whole_weights_equal_repeated_rows_and_make_no_piles():
    X = three_groups(1, 2)
    counts = np.random.default_rng(0).integers(0, 12, len(X))
    weighted, repeated = (best_fit(p, 3, Method()).step for p in (Points(X, counts), Points(X.repeat(counts, axis=0))))
    assert weighted.log_likelihood == pytest.approx(repeated.log_likelihood, rel=1e-8)
    np.testing.assert_allclose(weighted.mixture.means, repeated.mixture.means, atol=1e-3)
    assert not best_fit(Points(X, counts), 4, Method()).step.floored


@pytest.mark.parametrize("name", FAMILIES)
def test_every_family_reaches_mclust_from_the_species_and_obeys_its_constraints(name, textbook):
    points, family = Points(IRIS), FAMILIES[name]
    optimum = best_fit(points, 3, Method(name))
    assert optimum.step.log_likelihood > textbook["iris_families"][family.code][0] - 0.01
    for step in (optimum.steps[0], optimum.step):
        factors = step.mixture.factors
        obedient, _ = family.estimate(np.ones(3), factors.covariances, points.spread.floor, factors)
        np.testing.assert_allclose(obedient.covariances, factors.covariances, atol=1e-6)


@pytest.mark.parametrize("options", [{"hard": True}, {"prior": 1.0}, {"variational": True}, {"noise": True}])
def test_other_methods_on_rows_with_gaps(options):
    X, method = three_groups(2), Method(**options)
    truth = best_fit(Points(X), 3, Method()).step.mixture
    X[::7, 1] = np.nan
    optimum = best_fit(Points(X), 3, method)
    assert np.diff([step.objective for step in optimum.steps]).min() > -1e-8
    assert (optimum.step.mixture.noise is not None) == method.noise
    means = optimum.step.mixture.means
    np.testing.assert_allclose(means[means[:, 0].argsort()], truth.means, atol=0.3)


def test_a_large_table_keeps_a_rare_group_and_a_stray_row_and_is_finished_on_all_rows():
    random = np.random.default_rng(0)
    groups = [random.normal(centre, 1, (rows, 2)) for centre, rows in [(0, 60_000), (3, 60_000), ((14, -4), 25)]]
    X = np.vstack([*groups, [[-999, 0]]])
    step = best_fit(Points(X), 4, Method()).step
    np.testing.assert_allclose(step.mixture.weights * len(X), [1, 60_000, 60_000, 25], rtol=0.01)
    assert step.log_likelihood == pytest.approx(step.mixture.score_samples(X).sum(), rel=1e-10)
    assert step.converged


def test_acceleration_reaches_plain_ems_optimum_in_far_fewer_passes(cases):
    points, method = Points(np.loadtxt(cases / "hard" / "slow_overlap.csv", skiprows=1)), Method()
    start = make_start(points, 2, method, "k-means")
    *_, plain = steps(points, start, method, tolerance=1e-9)
    run = Run(points, start, method)
    list(run.advance(1e-9 * points.total, 10_000))
    assert run.step.log_likelihood == pytest.approx(plain.log_likelihood, abs=1e-4)
    assert run.passes < plain.iteration / 3


@pytest.mark.parametrize("seed", [0, 1, 4])
def test_with_few_rows_for_each_column_the_cultivars_of_wine_are_still_found(seed):
    wine = load_wine()
    mixture = best_fit(Points(wine.data), 3, Method(), seed).step.mixture
    assert adjusted_rand_score(wine.target, mixture.predict(wine.data)) > 0.85
