import itertools

import numpy as np
import pytest
from scipy.optimize import minimize
from sklearn.datasets import load_iris

from gmmviz.errors import InputError
from gmmviz.model.covariance.families import FAMILIES, families_for, family_named
from gmmviz.model.covariance.variances import best_variances
from gmmviz.model.em import steps
from gmmviz.model.gaussians import Factors
from gmmviz.model.method import Method
from gmmviz.model.mixture import Mixture
from gmmviz.model.observations.points import Points
from gmmviz.model.search.starts import from_groups, make_start

IRIS, SPECIES = load_iris(return_X_y=True)
CODES = [family.code for family in FAMILIES.values()]


def assert_obeys(code, covariances):
    volumes = np.linalg.det(covariances) ** (1 / covariances.shape[1])
    shapes = covariances / volumes[:, None, None]
    if code[0] == "E":
        assert volumes == pytest.approx(volumes[0], rel=1e-9)
    if code[1] == "I":
        assert np.allclose(shapes, np.eye(covariances.shape[1]))
    if code[1] == "E":
        assert np.allclose(np.linalg.eigvalsh(shapes), np.linalg.eigvalsh(shapes[0]), rtol=1e-9)
    if code[2] == "I":
        assert np.count_nonzero(covariances) == covariances[:, 0].size
    if code[2] == "E":
        assert np.allclose(shapes @ shapes[0], shapes[0] @ shapes)
    if code[1:] in ("EE", "EI"):
        assert np.allclose(shapes, shapes[0])


def cost(counts, own, covariances):
    return counts @ (np.linalg.solve(covariances, own).trace(0, 1, 2) + np.linalg.slogdet(covariances)[1])


@pytest.mark.parametrize("code", CODES)
def test_iris_matches_mclust(textbook, code):
    log_likelihood, n_parameters = textbook["iris_families"][code]
    points, method = Points(IRIS), Method(code)
    *_, last = steps(points, from_groups(points, SPECIES, 3, method), method)
    assert method.n_parameters(3, 4) == n_parameters
    assert_obeys(code, last.mixture.covariances)
    if code == "VVE":  # mclust stops short of the best axes
        assert last.log_likelihood > log_likelihood
    else:
        assert last.log_likelihood == pytest.approx(log_likelihood, abs=0.01)


@pytest.mark.parametrize("code", CODES)
@pytest.mark.parametrize("columns", [1, 2, 5])
def test_an_m_step_never_loses_ground(code, columns):
    random, family, floor = np.random.default_rng(columns), family_named(code), np.full(columns, 1e-10)
    present = None
    for _ in range(12):
        roots = random.normal(size=(3, columns + 2, columns)) * np.exp(random.normal(size=(3, 1, columns)))
        counts, own = random.uniform(1, 50, 3), roots.mT @ roots
        # Taking all the components drops the remembered axes, as loading a saved model does.
        new, floored = family.estimate(counts, own, floor, present and present.take(np.arange(3)))
        assert_obeys(code, new.covariances)
        np.testing.assert_allclose(new.precisions @ new.covariances, [np.eye(columns)] * 3, atol=1e-8)
        assert not floored.any()
        assert present is None or cost(counts, own, new.covariances) <= cost(counts, own, present.covariances) + 1e-8
        present = new


@pytest.mark.parametrize("seed", range(4))
def test_equal_volumes_on_the_floor_are_the_constrained_optimum(seed):
    random = np.random.default_rng(seed)
    counts, own, least = random.uniform(1, 9, 3), random.uniform(0, 3, (3, 3)) ** 3, random.uniform(0.3, 2, (3, 3))
    own[0, : seed + 1] = 0

    def loss(logs):
        return counts @ (own * np.exp(-logs.reshape(3, 3)) + logs.reshape(3, 3)).sum(axis=1)

    equal = {"type": "eq", "fun": lambda logs: np.diff(logs.reshape(3, 3).sum(axis=1))}
    direct = minimize(
        loss, np.ones(9), bounds=[(low, None) for low in np.log(least).flat], constraints=equal, tol=1e-10
    )
    variances = best_variances("EVI", counts, own, least, Factors.of_variances(least))
    assert (variances >= least).all() and variances.prod(axis=1) == pytest.approx(variances[0].prod())
    assert loss(np.log(variances)) == pytest.approx(direct.fun, abs=1e-5)


@pytest.mark.parametrize("code", ["VVV", "EEE", "VEE", "EVV", "VVI", "EEI", "VEI", "EVI"])
def test_a_change_of_each_columns_units_changes_nothing_else(code):
    units, method, ends = np.array([1e-8, 3, 1e9, 0.7]), Method(code), []
    for X in (IRIS, IRIS * units):
        points = Points(X)
        ends.append(list(itertools.islice(steps(points, make_start(points, 3, method), method, tolerance=0), 15))[-1])
    np.testing.assert_allclose(ends[1].mixture.standard_deviations / units, ends[0].mixture.standard_deviations, 1e-6)
    assert ends[1].log_likelihood + 150 * np.log(units).sum() == pytest.approx(ends[0].log_likelihood, abs=1e-5)


@pytest.mark.parametrize("code", CODES)
def test_an_empty_component_still_obeys_its_family(code):
    start = Mixture([0.4, 0.4, 0.2], [IRIS[0], IRIS[100], [1e4] * 4], [np.diag([1.0, 2, 3, 4])] * 3)
    last = list(itertools.islice(steps(Points(IRIS), start, Method(code)), 4))[-1]
    assert last.mixture.weights[2] == 0 and last.mixture.means[2, 0] == 1e4
    assert_obeys(code, last.mixture.covariances)


def test_names():
    assert list(FAMILIES)[:4] == ["full", "tied", "diag", "spherical"] and len(set(CODES)) == 14
    assert [Method(name).covariance for name in ("vvv", "E", "V", "vev")] == ["full", "tied", "full", "VEV"]
    family = family_named("VEI")
    assert (family.volume, family.shape, family.orientation) == ("varying", "equal", "axis-aligned")
    assert families_for(1) == ("full", "tied") and len(families_for(2)) == 14
    with pytest.raises(InputError, match="no covariance type 'VIV'"):
        Method("VIV")


@pytest.mark.parametrize("code", ["VVE", "EVE"])
def test_em_goes_on_from_a_fit_with_shared_axes_in_very_different_units(code):
    random = np.random.default_rng(0)
    rows = np.column_stack([IRIS, IRIS @ random.normal(size=(4, 4)) + random.normal(size=IRIS.shape)])
    points, method = Points(rows * 10.0 ** np.array([-7, 6, 0, 7, -3, 3, -6, 5])), Method(code)
    *_, last = steps(points, from_groups(points, SPECIES, 3, method), method)
    typed = Mixture(last.mixture.weights, last.mixture.means, last.mixture.covariances)
    for start in (typed, last.mixture.reordered([2, 0, 1])):
        _, after = itertools.islice(steps(points, start, method), 2)
        assert after.log_likelihood == pytest.approx(last.log_likelihood, abs=1e-3)
