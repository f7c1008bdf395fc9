import itertools

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import logsumexp
from scipy.stats import multivariate_normal

from gmmviz.errors import InputError
from gmmviz.model.em import steps
from gmmviz.model.gaussians import Noise
from gmmviz.model.kernels import parallel
from gmmviz.model.method import Method
from gmmviz.model.missing import expected_values
from gmmviz.model.mixture import Mixture
from gmmviz.model.observations import gaps
from gmmviz.model.observations.points import Points
from gmmviz.model.search.starts import STARTS, make_start


def gappy(rows, columns, k, share=0.25, seed=0):
    random = np.random.default_rng(seed)
    roots = np.eye(columns) + 0.3 * random.normal(size=(k, columns, columns))
    mixture = Mixture(np.ones(k) / k, 2.5 * random.normal(size=(k, columns)), roots @ roots.mT)
    X, _ = mixture.sample(rows, seed)
    X[random.random(X.shape) < share] = np.nan
    return X[~np.isnan(X).all(axis=1)], mixture


def log_joint(X, weights, means, covariances):
    result, present = np.empty((len(X), len(weights))), ~np.isnan(X)
    for seen in np.unique(present, axis=0):
        rows = (present == seen).all(axis=1)
        for k, (mean, covariance) in enumerate(zip(means, covariances, strict=True)):
            result[rows, k] = multivariate_normal.logpdf(X[rows][:, seen], mean[seen], covariance[seen][:, seen])
    return result + np.log(weights)


def conditional(row, mean, covariance):
    gap, seen = np.isnan(row), ~np.isnan(row)
    slopes = np.linalg.solve(covariance[seen][:, seen], covariance[seen][:, gap]).T
    filled, spread = row.copy(), np.zeros_like(covariance)
    filled[gap] = mean[gap] + slopes @ (row[seen] - mean[seen])
    spread[np.ix_(gap, gap)] = covariance[gap][:, gap] - slopes @ covariance[seen][:, gap]
    return filled, spread


@pytest.mark.parametrize(("columns", "covariance"), [(2, "full"), (4, "diag"), (10, "full")])
def test_one_step_is_the_textbook_step(columns, covariance):
    X, start = gappy(90, columns, 2)
    joint = log_joint(X, start.weights, start.means, start.covariances)
    shares = np.exp(joint - logsumexp(joint, axis=1, keepdims=True))
    before, after = itertools.islice(steps(Points(X), start, Method(covariance)), 2)
    assert before.log_likelihood == pytest.approx(logsumexp(joint, axis=1).sum(), rel=1e-12)
    np.testing.assert_allclose(start.predict_proba(X), shares, atol=1e-11)
    np.testing.assert_allclose(start.score_samples(X), logsumexp(joint, axis=1), rtol=1e-10)
    assert start.predict(X).tolist() == shares.argmax(axis=1).tolist()
    expected = np.zeros_like(X)
    for k, share in enumerate(shares.T):
        filled, spreads = zip(*(conditional(row, start.means[k], start.covariances[k]) for row in X), strict=True)
        own = np.cov(np.transpose(filled), aweights=share, bias=True) + np.average(spreads, axis=0, weights=share)
        np.testing.assert_allclose(after.mixture.means[k], np.average(filled, axis=0, weights=share), atol=1e-10)
        own = own if covariance == "full" else np.diag(own.diagonal())
        np.testing.assert_allclose(after.mixture.covariances[k], own, atol=1e-10)
        expected += share[:, None] * filled
    np.testing.assert_allclose(expected_values(X, start), expected, atol=1e-10)
    assert np.array_equal(expected_values(X, start)[~np.isnan(X)], X[~np.isnan(X)])


def test_em_reaches_the_maximum_of_the_observed_likelihood():
    X, truth = gappy(150, 2, 2, seed=3)

    def unpacked(vector):
        roots = np.tril(vector[5:].reshape(2, 3)[:, [0, 0, 1, 2]].reshape(2, 2, 2))
        return np.array([1, np.exp(vector[0])]) / (1 + np.exp(vector[0])), vector[1:5].reshape(2, 2), roots @ roots.mT

    first = np.r_[0, truth.means.ravel(), np.linalg.cholesky(truth.covariances)[:, [0, 1, 1], [0, 0, 1]].ravel()]
    direct = minimize(lambda vector: -logsumexp(log_joint(X, *unpacked(vector)), axis=1).sum(), first, tol=1e-3)
    *_, last = steps(Points(X), truth, Method(), tolerance=1e-10)
    assert last.log_likelihood == pytest.approx(-direct.fun, abs=1e-5)
    np.testing.assert_allclose(last.mixture.covariances, unpacked(direct.x)[2], atol=2e-3)


def test_thousands_of_patterns_in_blocks_give_the_same_sums(monkeypatch):
    X, start = gappy(4000, 14, 3)
    points = Points(X)
    assert points.observations.patterns.rare_rows > 1500
    shared = list(itertools.islice(steps(points, start, Method()), 2))[-1], start.predict_proba(X)
    monkeypatch.setattr(parallel, "MOST_BLOCKS", 1)
    whole = list(itertools.islice(steps(points, start, Method()), 2))[-1], start.predict_proba(X)
    np.testing.assert_allclose(shared[0].mixture.covariances, whole[0].mixture.covariances, atol=1e-11)
    np.testing.assert_allclose(shared[1], whole[1], atol=1e-13)


@pytest.mark.parametrize("thinness", [1, 1e-3, 1e-10])
def test_rare_patterns_give_the_same_step_as_common_ones_however_thin_a_component_is(thinness, monkeypatch):
    _rows, round_start = gappy(10, 6, 2)
    variances, axes = np.linalg.eigh(round_start.covariances)
    variances[0, 0] *= thinness
    start = Mixture(round_start.weights, round_start.means, axes * variances[:, None] @ axes.mT)
    X = start.sample(300)[0]
    X[:, 1:][np.random.default_rng(0).random((300, 5)) < 0.3] = np.nan
    results = []
    for few_rows in (0, 1000):
        monkeypatch.setattr(gaps, "FEW_ROWS", few_rows)
        results.append(Points(X).expect(start.gaussians))
    assert results[0].log_likelihood == pytest.approx(results[1].log_likelihood, rel=1e-11)
    np.testing.assert_allclose(results[0].covariances, results[1].covariances, atol=1e-10)


def test_a_row_with_nothing_present_gets_the_weights():
    mixture = Mixture([0.3, 0.7], [[0, 0], [10, 20]], [np.eye(2)] * 2)
    rows = [[0, 1], [np.nan, np.inf]]
    log_density, posteriors = mixture.evaluate(rows)
    assert log_density[1] == 0 and posteriors[1] == pytest.approx([0.3, 0.7])
    assert expected_values(rows, mixture)[1] == pytest.approx([7, 14])


def test_noise_is_uniform_over_the_columns_present():
    mixture = Mixture([0.5], [[0, 0]], [np.eye(2)], Noise(0.5, (-2, 0), (2, 100)))
    gaussian = multivariate_normal.pdf(1.0)
    densities = np.exp(mixture.score_samples([[1, np.nan], [np.nan, 1]]))
    assert densities == pytest.approx([(gaussian + 1 / 4) / 2, (gaussian + 1 / 100) / 2])
    assert expected_values([[1, np.nan]], mixture)[0, 1] == pytest.approx(50 * 0.25 / (gaussian + 0.25))


def test_only_rows_with_no_value_or_no_weight_are_left_out():
    points = Points([[1, 2], [np.nan, 3], [np.nan, np.nan], [4, np.nan], [5, 7]], [1, 1, 1, 0, 1])
    assert points.kept.tolist() == [0, 1, 4] and points.incomplete == 1
    assert points.complete_values.tolist() == [[1, 2], [3, 3], [5, 7]]
    assert Points([[1, 2], [np.nan, 3]]).kept is None


def test_a_column_with_no_values_is_refused():
    with pytest.raises(InputError, match="missing in column 2"):
        Points([[1, np.nan], [2, np.nan]])


@pytest.mark.parametrize("kind", STARTS)
def test_a_table_with_no_complete_row_can_be_fitted(kind):
    X, _ = gappy(120, 3, 2, share=0)
    X[np.arange(120), np.arange(120) % 3] = np.nan
    points = Points(X)
    history = list(itertools.islice(steps(points, make_start(points, 2, Method(), kind), Method()), 30))
    assert np.diff([step.log_likelihood for step in history]).min() > -1e-9
    assert history[-1].log_likelihood == pytest.approx(history[-1].mixture.score_samples(X).sum())
