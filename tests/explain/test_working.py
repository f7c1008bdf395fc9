import tracemalloc
from itertools import islice

import numpy as np
import pytest
from scipy.special import entr, logsumexp, softmax
from scipy.stats import multivariate_normal

from gmmviz.explain import bound
from gmmviz.explain.bound import Jensen, between, decompose
from gmmviz.explain.notation import NOTATIONS
from gmmviz.explain.responsibilities import EStep
from gmmviz.explain.sheets.e_step import e_step_sheet
from gmmviz.explain.sheets.m_step import m_step_sheet
from gmmviz.explain.sheets.request import Request
from gmmviz.explain.sheets.sheet import latex_number
from gmmviz.explain.working import bayes, is_leap, sums_of
from gmmviz.fitting.observed import observations_of
from gmmviz.model.em import steps
from gmmviz.model.expect import expect
from gmmviz.model.gaussians import Factors, Noise
from gmmviz.model.method import Method
from gmmviz.model.mixture import Mixture
from gmmviz.model.observations.points import Points

METHODS = [
    Method(),
    Method("diag"),
    Method("tied", hard=True),
    Method(noise=True),
    Method(prior=1.0),
    Method(variational=True),
    Method(locks={(0, "mean"), (1, "weight")}),
]


def problem(gaps=False, rows=120):
    random = np.random.default_rng(3)
    X = random.normal(size=(rows, 3)) @ random.normal(size=(3, 3)) + 2.0 * random.integers(0, 3, (rows, 1))
    roots = random.normal(size=(3, 3, 3))
    start = Mixture([0.5, 0.3, 0.2], X[:3], roots @ roots.mT + np.eye(3))
    if gaps:
        X[3::4, 0] = X[4::5, 2] = np.nan
    return X, random.uniform(0.5, 2, rows), start


def first_steps(points, start, method):
    return list(islice(steps(points, start, method), 2))


def naive_log_joint(X, mixture):
    lines = []
    for x in X:
        at = ~np.isnan(x)
        parts = zip(mixture.means, mixture.covariances, strict=True)
        line = [multivariate_normal.logpdf(x[at], mean[at], spread[np.ix_(at, at)]) for mean, spread in parts]
        if mixture.noise:
            line.append(-np.log(np.subtract(mixture.noise.high, mixture.noise.low)[at]).sum())
        lines.append(line)
    return np.array(lines) + np.log(mixture.priors)


@pytest.mark.parametrize("name", ["posterior_1d", "posterior_2d"])
def test_textbook_posteriors(textbook, name):
    case = textbook[name]
    working = bayes(np.array(case["x"], float), Mixture(case["weights"], case["means"], case["covariances"]))
    assert np.exp(working.log_densities) == pytest.approx(case["densities"], abs=1e-8)
    assert np.exp(working.log_total) == pytest.approx(case["total"], abs=1e-8)
    assert np.exp(working.log_posteriors) == pytest.approx(case["posterior"], abs=1e-8)


def test_missing_cells_and_noise_are_marginalised_as_in_the_engine():
    X, _, start = problem(gaps=True, rows=25)
    mixture = Mixture(0.9 * start.weights, start.means, start.covariances, Noise(0.1, (-9, -8, -7), (9, 9, 9)))
    workings = [bayes(x, mixture) for x in X]
    assert np.array([each.log_products for each in workings]) == pytest.approx(naive_log_joint(X, mixture))
    assert np.exp([each.log_posteriors for each in workings]) == pytest.approx(mixture.predict_proba(X))
    assert np.exp(bayes(np.full(3, np.nan), mixture).log_posteriors) == pytest.approx(mixture.priors)


def test_far_points_and_empty_components_keep_their_posteriors():
    working = bayes(np.array([1e10]), Mixture([0.5, 0.5, 0.0], [0, 0, 1e10], [1, 1, 1]))
    assert np.exp(working.log_posteriors) == pytest.approx([0.5, 0.5, 0])
    priors, log_posteriors = working.by_class(np.array([1, 1, 0]))
    assert (priors.tolist(), np.exp(log_posteriors).tolist()) == ([0, 1], [0, 1])


@pytest.mark.parametrize("method", METHODS, ids=range(len(METHODS)))
def test_the_tables_hold_the_numbers_that_the_engine_uses(method):
    X, weights, start = problem()
    points = Points(X, weights)
    old, new = first_steps(points, start, method)
    shares = EStep(method, points).responsibilities(X, old.mixture) * weights[:, None]
    sums = sums_of(points, old.mixture, method)
    assert sums.counts == pytest.approx(shares.sum(axis=0))
    assert sums.counts[:3] == pytest.approx(expect(points, old.mixture, method).counts)
    for k in range(3):
        offsets = X - (start.means[k] if (k, "mean") in method.locks else np.average(X, 0, shares[:, k]))
        assert sums.of_rows(k) == pytest.approx(shares[:, k] @ X)
        assert sums.of_squares(k) == pytest.approx(offsets.T * shares[:, k] @ offsets)
        assert sums.give(new.mixture, k) == (method in (Method(), Method(noise=True)))


@pytest.mark.parametrize("method", METHODS, ids=range(len(METHODS)))
def test_the_bound_from_the_sums_is_the_bound_from_the_rows(method):
    X, weights, start = problem()
    points = Points(X, weights)
    old, new = first_steps(points, start, method)
    shares = EStep(method, points).responsibilities(X, old.mixture)
    for step in (old, new):
        found = Jensen.of(points, old.mixture, method).at(step.mixture, step.log_likelihood)
        assert vars(found) == pytest.approx(vars(decompose(X, shares, step.mixture, weights)), abs=1e-8)


def test_both_identities_hold_with_missing_cells_across_blocks(monkeypatch):
    monkeypatch.setattr(bound, "CELLS_AT_ONCE", 50)
    X, weights, start = problem(gaps=True, rows=40)
    mixture = Mixture(0.9 * start.weights, start.means, start.covariances, Noise(0.1, (-9, -8, -7), (9, 9, 9)))
    shares, log_joint = np.random.default_rng(0).dirichlet(np.ones(4), 40), naive_log_joint(X, mixture)
    found = decompose(X, shares, mixture, weights)
    assert found.expected == pytest.approx(weights @ (shares * log_joint).sum(axis=1))
    assert found.entropy == pytest.approx(weights @ entr(shares).sum(axis=1))
    assert found.lower_bound + found.gap == pytest.approx(weights @ logsumexp(log_joint, axis=1))
    assert decompose(X, mixture.predict_proba(X), mixture).gap == pytest.approx(0, abs=1e-10)


@pytest.mark.parametrize("gaps", [False, True])
@pytest.mark.parametrize("noise", [False, True])
def test_jensens_bound_touches_at_the_old_parameters_and_peaks_at_the_new(gaps, noise):
    X, weights, start = problem(gaps)
    points, method = Points(X, weights), Method(noise=noise)
    old, new = first_steps(points, start, method)
    jensen = Jensen.of(points, old.mixture, method)
    along = [on_line(old.mixture, new.mixture, share) for share in (-1e-4, 0, 1e-4, 0.5, 0.999, 1, 1.001)]
    bounds = np.array([jensen.height(mixture) for mixture in along])
    gaps = [weights @ mixture.score_samples(X) for mixture in along] - bounds
    assert (gaps > -1e-9).all()
    assert gaps[:3] == pytest.approx(0, abs=1e-5)  # of the second order, so the slopes agree too
    assert bounds.argmax() == 5


def sheet_of(make, X, weights, start, method, **choices):
    points = Points(X, weights)
    run = tuple(first_steps(points, start, method))
    return make(
        Request(
            points.observations,
            ("a", "b", "c"),
            run[1].mixture,
            EStep(method, points),
            run,
            2,
            False,
            weights,
            **choices,
        )
    )


def numbers(grid):
    return np.array([[getattr(cell, "value", cell) for cell in grid.line(at)[1:]] for at in range(grid.rows)])


@pytest.mark.parametrize("gaps", [False, True])
@pytest.mark.parametrize("method", METHODS, ids=range(len(METHODS)))
def test_the_rows_terms_add_up_to_the_engines_sums(method, gaps):
    terms = numbers(sheet_of(m_step_sheet, *problem(gaps), method).grids[1])
    assert terms[:-1].sum(axis=0) == pytest.approx(terms[-1])
    shown = numbers(sheet_of(e_step_sheet, *problem(gaps), method).grids[0])
    assert shown[:, 0] * shown[:, 1] == pytest.approx(terms[:-1, 0])


@pytest.mark.parametrize("gaps", [False, True])
def test_the_sheets_take_each_rows_errors_into_account(gaps):
    X, weights, start = problem(gaps, rows=30)
    errors = np.random.default_rng(0).uniform(0.5, 2, X.shape)
    rows = observations_of(X, errors=errors)
    terms = numbers(sheet_of(m_step_sheet, rows, weights, start, Method()).grids[1])
    assert terms[:-1].sum(axis=0) == pytest.approx(terms[-1])
    widened = Mixture(start.weights, start.means, start.covariances + np.diag(errors[3] ** 2))
    by_hand = softmax(naive_log_joint(X[3:4], widened)[0])
    sheet = sheet_of(e_step_sheet, rows, weights, start, Method(), row=3, component=0)
    assert numbers(sheet.grids[0])[3, 1:] == pytest.approx(by_hand)
    assert sheet.worked[-1].endswith(latex_number(by_hand[0], 6))


@pytest.mark.parametrize("gaps", [False, True])
def test_the_sheets_take_each_rows_limits_into_account(gaps):
    X, weights, start = problem(gaps, rows=30)
    limits = np.nanmedian(X, axis=0)
    rows = observations_of(X, bounds=(np.where(limits > X, -np.inf, X), np.maximum(X, limits)))
    terms = numbers(sheet_of(m_step_sheet, rows, weights, start, Method()).grids[1])
    assert terms[:-1].sum(axis=0) == pytest.approx(terms[-1])
    row = int((limits > X).any(axis=1).argmax())
    sheet = sheet_of(e_step_sheet, rows, weights, start, Method(), row=row, component=0)
    assert any(line.startswith("P(x_") for line in sheet.worked)
    assert sheet.worked[-1].endswith(latex_number(start.predict_proba(rows)[row, 0], 6))


@pytest.mark.parametrize(
    ("key", "used", "foreign"),
    [
        ("bishop", [r"\gamma(z_{nk})", r"\pi_{k}", "N_{k}", r"\lambda"], [r"\phi", r"\alpha"]),
        ("ng", ["w_{j}^{(i)}", r"\phi_{j}", "x^{(i)}", "{m}", r"\beta"], [r"\gamma", "N_", r"\pi_"]),
        ("li", [r"\hat{\gamma}_{jk}", r"\alpha_{k}", "y_{j}", "n_{k}"], [r"\pi_", "x_"]),
    ],
)
def test_the_derivation_is_written_in_each_books_symbols(key, used, foreign):
    sheet = sheet_of(m_step_sheet, *problem(), Method(), notation=NOTATIONS[key], derivation=True)
    written = " ".join(sheet.formulas)
    assert [symbol for symbol in used if symbol not in written] == []
    assert [symbol for symbol in foreign if symbol in written] == []
    assert any("Lagrange" in sentence for sentence, _ in sheet.derivation)


def test_a_leap_is_told_from_an_iteration():
    X, _, start = problem()
    points = Points(X)
    first, second, third = (step.mixture for step in islice(steps(points, start, Method()), 3))
    assert not is_leap(points, first, second, Method())
    assert is_leap(points, first, third, Method())


def test_decomposing_takes_no_memory_per_row():
    X, _, start = problem(rows=600_000)
    shares = start.predict_proba(X)
    tracemalloc.start()
    decompose(X, shares, start)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < shares.nbytes


def on_line(old, new, share):
    """`between`, and the same straight line beyond its ends."""
    if 0 <= share <= 1:
        return between(old, new, share)
    parts = ((getattr(old, name), getattr(new, name)) for name in ("priors", "means", "covariances"))
    priors, means, covariances = (first + share * (second - first) for first, second in parts)
    return new.with_priors(priors, means, Factors.of(covariances))
