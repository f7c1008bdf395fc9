"""The textbook step against scipy, and the compiled kernels against the textbook step."""

from itertools import islice

import numpy as np
import pytest
from scipy.stats import multivariate_normal

from gmmviz import InputError, Mixture, Noise, e_step, m_step
from gmmviz.model.covariance.families import FAMILIES, ITERATIVE
from gmmviz.model.em import steps
from gmmviz.model.method import Method
from gmmviz.model.observations.points import Points
from gmmviz.model.textbook import log_densities


def example(columns, noise=None):
    random = np.random.default_rng(columns)
    roots = random.normal(size=(3, columns + 3, columns))
    weights = np.array([0.2, 0.3, 0.5]) * (1 - (noise.weight if noise else 0))
    mixture = Mixture(weights, random.normal(0, 2, (3, columns)), roots.mT @ roots / columns, noise)
    return mixture.sample(600)[0], mixture


def test_the_e_step_is_bayes_rule_on_the_cells_present():
    X, mixture = example(3)
    X[:10, 1] = np.nan
    for rows, cells in ((slice(10), [0, 2]), (slice(10, None), [0, 1, 2])):
        parts = zip(mixture.weights, mixture.means, mixture.covariances, strict=True)
        joint = np.array(
            [w * multivariate_normal(m[cells], c[cells][:, cells]).pdf(X[rows, cells]) for w, m, c in parts]
        )
        np.testing.assert_allclose(e_step(X, mixture)[rows], (joint / joint.sum(axis=0)).T, atol=1e-12)


@pytest.mark.parametrize("columns", [1, 2, 3, 4, 7, 13])
@pytest.mark.parametrize("gaps", [0, 0.2])
def test_the_kernels_score_rows_as_the_textbook_does(columns, gaps):
    X, mixture = example(columns, Noise(0.1, (-9.0,) * columns, (8.0,) * columns))
    X[np.random.default_rng(0).random(X.shape) < gaps] = np.nan
    np.testing.assert_allclose(mixture.predict_proba(X), e_step(X, mixture), atol=1e-11)
    density = np.exp(log_densities(X, mixture)) @ mixture.priors
    np.testing.assert_allclose(mixture.score_samples(X), np.log(density), atol=1e-10)


@pytest.mark.parametrize("columns", [2, 7, 10])
@pytest.mark.parametrize("family", FAMILIES)
def test_the_kernels_take_the_textbook_step(family, columns):
    X, mixture = example(columns)
    start = m_step(X, e_step(X, mixture), family)
    plain, fast = m_step(X, e_step(X, start), family), list(islice(steps(Points(X), start, Method(family)), 2))[1]
    np.testing.assert_allclose(fast.mixture.weights, plain.weights, atol=1e-12)
    np.testing.assert_allclose(fast.mixture.means, plain.means, atol=1e-11)
    if family in ITERATIVE:  # the engine takes one round towards the maximum that the textbook step reaches
        r = e_step(X, start)
        assert (r * log_densities(X, plain)).sum() >= (r * log_densities(X, fast.mixture)).sum() - 1e-8
    else:
        np.testing.assert_allclose(fast.mixture.covariances, plain.covariances, atol=1e-10)


@pytest.mark.parametrize(
    ("X", "responsibilities", "cause"),
    [
        ([1, np.nan], [[1], [1]], "missing"),
        ([1, 2, 3], [[1], [1]], "3 rows"),
        ([1, 2], [[2, -1], [0, 1]], "0 or more"),
        ([1, 2], [[1, 0], [1, 0]], "Component 2"),
        ([1, 2, 3], [0, 1, 1], "a column for each component"),
    ],
)
def test_the_m_step_names_what_it_cannot_use(X, responsibilities, cause):
    with pytest.raises(InputError, match=cause):
        m_step(X, responsibilities)


@pytest.mark.parametrize("apart", [3, 1e6])
def test_whitening_once_for_a_shared_covariance_loses_no_digits(apart):
    X = example(9)[0]
    X[::2, 0] += apart
    start = m_step(X, np.eye(3)[np.arange(len(X)) % 4 % 3], "tied")
    assert len(start.factors.packed_whitening) == 1
    np.testing.assert_allclose(start.predict_proba(X), e_step(X, start), atol=1e-9)
    np.testing.assert_allclose(
        start.score_samples(X), np.log(np.exp(log_densities(X, start)) @ start.weights), atol=1e-8
    )


def test_the_e_step_wants_a_mixture_which_prints_as_it_would_be_typed():
    X, mixture = example(2, Noise(0.1, (-9.0, -9.0), (8.0, 8.0)))
    with pytest.raises(InputError, match="Mixture"):
        e_step(mixture, X)
    np.testing.assert_allclose(eval(repr(mixture)).covariances, mixture.covariances, atol=1e-7)
