"""Accelerated runs on tables where plain EM crawls."""

from collections import deque

import numpy as np
import pytest

import gmmviz
from gmmviz.model.expect import State, expect
from gmmviz.model.maximise import maximise
from gmmviz.model.method import Method
from gmmviz.model.mixture import Mixture
from gmmviz.model.observations.points import Points
from gmmviz.model.search.quasi_newton import QuasiNewton


def test_the_step_stays_finite_however_long_no_curvature_is_found():
    points, method = Points(np.random.default_rng(0).normal(size=(30, 1))), Method()
    mixture = Mixture([0.5, 0.5], [-1, 2], [3, 3])
    state, quasi_newton = State(mixture, expect(points, mixture, method)), QuasiNewton(points, method)
    plain = maximise(points, state.statistics, mixture, method)[0]
    deque(quasi_newton.trials(state, plain), maxlen=0)
    for _step in range(700):  # 3 to this power overflows
        assert np.isfinite(next(quasi_newton.trials(state, plain)).statistics.objective)
        assert quasi_newton.promise < 1e12


def test_hard_assignment_converges_where_the_errors_explain_all_the_width():
    random = np.random.default_rng(0)
    rows = 0.9 * random.normal(size=(40, 1)) + np.repeat([[0], [20]], 20, axis=0)
    fit = gmmviz.fit(rows, 2, errors=np.full(rows.shape, 2.0), hard=True)
    assert fit.converged and fit.mixture.standard_deviations == pytest.approx(np.zeros((2, 1)), abs=1e-3)


@pytest.mark.parametrize("seed", [1, 3])
def test_plain_em_gains_nothing_on_a_search_in_which_widths_go_to_zero(seed):
    random = np.random.default_rng(seed)
    errors = random.uniform(0.2, 1.5, (40, 2))
    rows = random.normal(size=(40, 2)) * errors + np.repeat([[0, 0], [6, 3]], 20, axis=0)
    fit = gmmviz.fit(rows, 3, errors=errors)
    *_, last = gmmviz.steps(rows, fit.mixture, errors=errors, tolerance=1e-10)
    assert last.log_likelihood == pytest.approx(fit.log_likelihood, abs=1e-3)


def test_locked_proportions_hold_when_the_search_adds_noise():
    held = Mixture([0.25, 0.75], [0, 6], [1, 1])
    fit = gmmviz.fit(held.sample(80)[0], 2, start=held, noise=True, locks=[(0, "proportion"), (1, "proportion")])
    assert fit.mixture.weights[1] == pytest.approx(3 * fit.mixture.weights[0])
    assert fit.mixture.priors.sum() == pytest.approx(1)
