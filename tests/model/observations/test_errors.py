"""Extreme deconvolution, against the formulas of Bovy, Hogg and Roweis (2011) and against scipy's optimiser."""

from collections import deque
from itertools import islice

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.stats import multivariate_normal, norm

from gmmviz.model.covariance.families import FAMILIES
from gmmviz.model.diagnostics.degeneracy import DegeneracyCheck
from gmmviz.model.em import steps
from gmmviz.model.gaussians import Noise
from gmmviz.model.method import Method
from gmmviz.model.missing import expected_values
from gmmviz.model.mixture import Mixture
from gmmviz.model.observations.errors import WithErrors
from gmmviz.model.observations.points import Points
from gmmviz.model.search.best_fit import best_fit
from gmmviz.model.search.runs import Run
from gmmviz.model.search.subsample import subsample
from gmmviz.model.selection.bootstrap import bootstrap
from gmmviz.model.selection.criteria import deviance, folds
from gmmviz.model.selection.sweep import sweep


def last(generator):
    return deque(generator, maxlen=1)[0]


def cluster(rows, width=0.5):
    """One group, to which unequal errors give heavy tails."""
    random = np.random.default_rng(0)
    variances = random.choice([0.1, 9.0], (rows, 1))
    return WithErrors(random.normal(3.0, np.sqrt(width**2 + variances)), variances)


def beside_a_field(direction, exact=(1, 1)):
    """A component of no width, or a line, beside a wide one."""
    random = np.random.default_rng(3)
    truth = np.r_[random.normal([5, 0], [2, 1.5], (150, 2)), random.normal(size=(150, 1)) * direction]
    errors = np.exp(random.normal(-0.7, 0.7, truth.shape)) * exact
    return Points(WithErrors(random.normal(truth, errors), errors**2))


def by_the_paper(rows, mixture):
    """Each row's log-density, responsibilities, and the mean and covariance of its true value under each component."""
    (n, d), k = rows.values.shape, mixture.k
    joint, b, B = np.empty((n, len(mixture.priors))), np.empty((n, k, d)), np.empty((n, k, d, d))
    for i, (x, S) in enumerate(zip(rows.values, rows.covariances, strict=True)):
        R = np.eye(d)[~np.isnan(x)]
        w = R @ np.nan_to_num(x)
        for j, (m, V) in enumerate(zip(mixture.means, mixture.covariances, strict=True)):
            T = R @ (V + S) @ R.T
            gain = V @ R.T @ np.linalg.inv(T)
            joint[i, j] = multivariate_normal.pdf(w, R @ m, T)
            b[i, j], B[i, j] = m + gain @ (w - R @ m), V - gain @ R @ V
        joint[i, k:] = 20.0 ** -len(R)
    joint *= mixture.priors
    return np.log(joint.sum(axis=1)), joint / joint.sum(axis=1, keepdims=True), b, B


@pytest.mark.parametrize(
    ("columns", "correlated", "family", "extras"),
    [
        (1, False, "full", False),
        (2, True, "diag", True),
        (3, False, "diag", True),
        (5, True, "full", True),
        (4, False, "full", False),
    ],
)
@pytest.mark.parametrize("hard", [False, True])
def test_a_step_is_the_papers(columns, correlated, family, extras, hard):
    random, n = np.random.default_rng(columns), 270
    values, roots = 2 * random.normal(size=(n, columns)), random.normal(size=(n + 2, columns, columns))
    values[:, 1:][(random.random((n, columns - 1)) < 0.2) & extras] = np.nan
    rows = WithErrors(values, (roots @ roots.mT)[:n] if correlated else roots[:n, 0] ** 2)
    covariances = (roots @ roots.mT)[n:] + np.eye(columns)
    covariances *= np.eye(columns) if family == "diag" else 1
    noise = Noise(0.2, (-10.0,) * columns, (10.0,) * columns) if extras else None
    start = Mixture([0.3, 0.5 if extras else 0.7], random.normal(size=(2, columns)), covariances, noise)
    weights = random.random(n) if extras else np.ones(n)

    log_density, r, b, B = by_the_paper(rows, start)
    assert start.score_samples(rows) == pytest.approx(log_density, abs=1e-10)
    assert start.predict_proba(rows) == pytest.approx(r, abs=1e-10)
    expected = np.einsum("nk,nkd->nd", r[:, :2], b) + r[:, 2:].sum(axis=1)[:, None] * np.nan_to_num(values)
    assert expected_values(rows, start) == pytest.approx(expected, abs=1e-9)

    q = weights[:, None] * (np.eye(r.shape[1])[r.argmax(axis=1)] if hard else r)
    shares = q[:, :2] / q[:, :2].sum(axis=0)
    means = np.einsum("nk,nkd->kd", shares, b)
    spread = np.einsum("nk,nkij->kij", shares, B + (b - means)[..., None] * (b - means)[:, :, None])
    first, second = islice(
        steps(Points(rows, weights if extras else None), start, Method(family, hard=hard, noise=extras)), 2
    )
    assert first.log_likelihood == pytest.approx(weights @ log_density)
    assert second.mixture.priors == pytest.approx(q.sum(axis=0) / q.sum())
    assert second.mixture.means == pytest.approx(means)
    assert second.mixture.covariances == pytest.approx(spread * (np.eye(columns) if family == "diag" else 1))


@pytest.mark.parametrize("method", [Method(), Method("VEV"), Method(prior=1), Method(variational=True)])
@pytest.mark.parametrize("unit", [1e-60, 1e60])
def test_errors_of_zero_give_plain_em(method, unit):
    values = beside_a_field([1, 2]).values * unit
    start = Mixture([0.5, 0.5], values[[0, -1]], [np.eye(2) * unit**2] * 2)
    plain, zero = (
        last(islice(steps(Points(rows), start, method), 8)) for rows in (values, WithErrors(values, 0 * values))
    )
    assert zero.objective == pytest.approx(plain.objective, rel=1e-12)
    assert zero.mixture.covariances / unit**2 == pytest.approx(plain.mixture.covariances / unit**2)


def test_the_search_reaches_the_maximum_of_the_likelihood():
    rows = cluster(300)
    peer = minimize(lambda p: -norm.logpdf(rows.values, p[0], np.sqrt(p[1] ** 2 + rows.errors)).sum(), [3, 1])
    step = best_fit(Points(rows), 1, Method()).step
    assert step.log_likelihood == pytest.approx(-peer.fun, abs=1e-4)
    assert step.mixture.standard_deviations.item() == pytest.approx(abs(peer.x[1]), abs=1e-3)
    spreads = last(bootstrap(Points(rows), step.mixture, Method(), 10)).intervals().standard_deviations
    assert 0.3 < spreads.min() < spreads.max() < 0.7


def test_the_sweep_sees_beneath_the_errors():
    rows = cluster(300)
    assert last(sweep(Points(rows.values), [1, 2], ["full"], Method())).best.k == 2
    assert last(sweep(Points(rows), [1, 2], ["full"], Method())).best.k == 1


@pytest.mark.parametrize("correlation", [0, 0.9])
def test_folds_subsamples_and_simulations_keep_each_rows_error(correlation):
    random, truth = np.random.default_rng(0), Mixture([1], [[3, 0]], [np.eye(2) / 4])
    errors = random.choice([0.1, 9.0], (16_000, 1, 1)) * np.array([[1, 2 * correlation], [2 * correlation, 4]])
    values = [3, 0] + (np.linalg.cholesky(errors + truth.covariances) @ random.normal(size=(16_000, 2, 1)))[..., 0]
    points = Points(WithErrors(values, errors if correlation else errors.diagonal(0, 1, 2).copy()))
    whole = deviance(points, truth)
    ((kept, held),) = folds(points, 0)
    assert deviance(kept, truth) + deviance(held, truth) == pytest.approx(whole)
    assert (sample := subsample(points, 1, 0)).rows < points.rows
    assert deviance(sample, truth) == pytest.approx(whole, rel=0.05)
    assert deviance(points.simulated(truth, 16_000, random), truth) == pytest.approx(whole, rel=0.02)
    assert points.observations.distances(truth.gaussians, np.zeros(16_000, int)).mean() == pytest.approx(2, rel=0.05)


@pytest.mark.parametrize("family", FAMILIES)
def test_every_family_converges_on_a_component_of_no_width_without_falling(family):
    start = Mixture([0.5, 0.5], [[4, 0], [0, 1]], [np.eye(2)] * 2)
    run = list(islice(steps(beside_a_field([0, 0]), start, Method(family)), 300))
    assert run[-1].converged
    assert run[-1].floored == ()
    assert np.diff([step.objective for step in run]).min() > -1e-9


@pytest.mark.parametrize("exact", [(1, 1), (0, 1)])
def test_a_line_with_no_scatter_has_not_collapsed(exact):
    found = best_fit(beside_a_field([1, 2], exact), 2, Method())
    line = found.step.mixture.covariances[0]
    assert (found.flaw, found.step.floored, found.step.converged) == (None, (), True)
    assert line[0, 1] / line[0, 0] == pytest.approx(2, abs=0.2)
    assert np.linalg.eigvalsh(line)[0] < 0.1**2


def test_a_component_on_a_row_without_error_has_collapsed():
    rows = WithErrors(np.array([[0.0], [5], [6], [7]]), np.array([[0.0], [1], [1], [1]]))
    assert last(steps(Points(rows), Mixture([0.3, 0.7], [0, 6], [0.1, 1]), Method())).floored == (0,)


def accelerated(points, start, method):
    run = Run(points, start, method)
    list(run.converge(1e-6, 500))
    return run.step


def test_a_collapse_onto_one_exact_row_among_blurred_ones_is_a_flaw():
    blurred = cluster(100, width=0)
    points = Points(WithErrors(np.r_[[[3.0]], blurred.values], np.r_[[[0.0]], blurred.errors]))
    step = accelerated(points, Mixture([0.5, 0.5], [3, 4], [1e-4, 1]), Method())
    assert step.mixture.weights[list(step.floored)].sum() > 0.3
    assert "has collapsed" in DegeneracyCheck(points, Method()).examine(step).flaw


def test_locks_hold_through_the_longer_steps():
    start = Mixture([0.5, 0.5], [[4, 0], [0.1, 0.1]], [np.eye(2)] * 2)
    method = Method(locks=frozenset({(1, "mean"), (0, "covariance"), (0, "weight")}))
    end = accelerated(beside_a_field([0, 0]), start, method).mixture
    assert (end.means[1].tolist(), end.covariances[0].tolist(), end.weights[0]) == ([0.1, 0.1], np.eye(2).tolist(), 0.5)
