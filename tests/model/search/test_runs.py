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
