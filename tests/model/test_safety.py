"""What holds for every family and variation of EM, on the worst inputs."""

import itertools
import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gmmviz
from gmmviz.errors import InputError
from gmmviz.model import em
from gmmviz.model.covariance.families import FAMILIES
from gmmviz.model.method import CONJUGATE, LOCKABLE, Method
from gmmviz.model.mixture import Mixture
from gmmviz.model.observations.points import Points
from gmmviz.model.search.starts import STARTS, make_start

TRUTH = Mixture([0.3, 0.3, 0.4], [[0, 0], [8, 1], [3, 9]], [np.eye(2), [[2, 1], [1, 1]], np.eye(2) / 2])
X, GROUPS = TRUTH.sample(150)


def checked_run(points, k, method, kind="k-means++", count=10):
    start = make_start(points, k, method, kind)
    history = list(itertools.islice(em.steps(points, start, method, tolerance=0), count))
    objectives = np.array([step.objective for step in history])
    assert (np.diff(objectives) > -1e-9 * points.total - 1e-13 * np.abs(objectives[1:])).all()
    last = history[-1].mixture
    assert Mixture(last.weights, last.means, last.covariances, last.noise) == last
    return history


@pytest.fixture(scope="module")
def hard(cases):
    listed = json.loads((cases / "hard/cases.json").read_text(encoding="utf-8"))
    return [
        (Points(np.genfromtxt(cases / "hard" / case["file"], delimiter=",", skip_header=1)), case["k"])
        for case in listed
        if case["expect"] != "refuses"
    ]


@pytest.mark.parametrize(
    "method", [*map(Method, FAMILIES), Method(prior=1), Method(variational=True), Method(noise=True)], ids=repr
)
def test_the_hard_cases(hard, method):
    for (points, k), kind in zip(hard, itertools.cycle(STARTS)):
        checked_run(points, k, method, kind)


@pytest.mark.parametrize("covariance", FAMILIES)
def test_huge_codes_in_one_or_all_columns(covariance):
    for code, columns, rows, k in itertools.product([1e9, -1e30], [1, 2], [1, 100], [1, 4]):
        spoilt = X.copy()
        spoilt[:rows, :columns] = code
        checked_run(Points(spoilt), k, Method(covariance), count=6)


@pytest.mark.parametrize("copies", [1, 400])
def test_a_huge_code_leaves_the_real_groups_their_own_moments(copies):
    fit = checked_run(Points(np.vstack([X, np.full((copies, 2), 1e30)])), 4, Method(), count=20)[-1].mixture
    for group in (X[np.equal(GROUPS, k)] for k in range(3)):
        np.testing.assert_allclose(fit.covariances[fit.predict(group)[0]], np.cov(group.T, bias=True), atol=0.01)


@given(data=st.data(), seed=st.integers(0, 999), hard=st.booleans(), noise=st.booleans(), gaps=st.booleans())
def test_variations_combine_and_need_no_shorter_step(data, seed, hard, noise, gaps):
    if data.draw(st.booleans()):
        method = Method(data.draw(st.sampled_from(CONJUGATE)), hard, variational=True, noise=noise)
    else:
        locks = data.draw(st.sets(st.tuples(st.integers(0, 2), st.sampled_from(LOCKABLE)), max_size=3))
        prior = data.draw(st.sampled_from([0, 0.3]))
        method = Method(data.draw(st.sampled_from(list(FAMILIES))), hard, locks, prior, noise=noise)
    random = np.random.default_rng(seed)
    rows = np.column_stack([X, random.normal(size=len(X))])
    points = Points(np.where(random.random(rows.shape) < 0.15 * gaps, np.nan, rows), random.uniform(0, 2, len(X)))
    with pytest.MonkeyPatch.context() as patch:
        patch.delattr(em, "backtrack")
        history = checked_run(points, 3, method)
    for k, part in method.locks:
        first, last = (getattr(step.mixture, part + "s")[k] for step in (history[0], history[-1]))
        assert np.array_equal(first, last)


@pytest.mark.parametrize("covariance", ["tied", "spherical", "VEV", "EVE"])
def test_a_start_outside_the_family_is_brought_into_it_and_run_to_the_end(covariance):
    points, method = Points(X), Method(covariance)
    *_, free = em.steps(points, TRUTH, Method())
    first, second, *_, last = em.steps(points, free.mixture, method)
    assert second.log_likelihood < first.log_likelihood and not second.converged
    assert last.log_likelihood == pytest.approx(checked_run(points, 3, method, count=40)[-1].log_likelihood, abs=1e-3)


def test_a_lock_on_a_component_that_is_not_there_is_refused():
    with pytest.raises(InputError, match="Component 4 is locked"):
        next(em.steps(Points(X), TRUTH, Method(locks={(3, "mean")})))


def test_predicting_in_pieces_gives_the_likeliest_components():
    mixture = Mixture(np.full(400, 1 / 400), np.arange(400), np.ones(400))
    x = np.random.default_rng(0).uniform(0, 399, 9000)
    assert np.array_equal(mixture.predict(x), x.round())


@pytest.mark.parametrize("covariance", FAMILIES)
def test_a_fit_in_which_every_component_has_too_few_rows_is_examined(covariance):
    rows = np.random.default_rng(0).normal(size=(3, 4))
    fit = gmmviz.fit(rows, 3, covariance)
    assert sorted(fit.predict(rows)) == [0, 1, 2] and fit.findings
    none = fit.mixture.reordered(np.arange(0))
    assert none.covariances.shape == (0, 4, 4) and none.standard_deviations.shape == (0, 4)


def test_sums_that_rounding_has_made_negative_still_give_a_covariance():
    own = np.array([[[-6.85e20, 8.1e19, -5.43e20], [8.1e19, -9.52e18, 6.5e19], [-5.43e20, 6.5e19, -4.16e20]]])
    factors, floored = FAMILIES["full"].estimate(np.ones(1), own, np.array([3e-16, 3e-15, 8e-18]))
    assert floored[0] and factors.whitening[0] @ factors.covariances[0] @ factors.whitening[0].T == pytest.approx(
        np.eye(3), abs=0.01
    )
