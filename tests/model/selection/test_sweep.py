import numpy as np
import pytest

from gmmviz.data.examples import load_example
from gmmviz.errors import InputError
from gmmviz.model.covariance.families import families_for
from gmmviz.model.method import Method
from gmmviz.model.mixture import Mixture
from gmmviz.model.observations.points import Points
from gmmviz.model.search.best_fit import best_fit, search
from gmmviz.model.selection import ranking
from gmmviz.model.selection.criteria import folds
from gmmviz.model.selection.ranking import Candidate
from gmmviz.model.selection.sweep import CRITERIA, MOST_REPORTED, Sweep, finish_models, finish_reported, sweep
from tests.model import awkward


def swept(X, ks=range(1, 10), covariances=("full",), criterion="bic", weights=None):
    *_, result = sweep(Points(X, weights), ks, covariances, Method(), criterion)
    return result


def example(name):
    table = load_example(name)
    return table.matrix(table.features)


@pytest.mark.parametrize("name", ["faithful", "iris", "galaxies"])
def test_the_automatic_choice_is_no_worse_than_mclusts(name, textbook):
    X, (code, k, bic) = example(name), textbook["mclust_choices"][name]
    result = swept(X, covariances=families_for(X.shape[1]))
    assert len(result.candidates) == 9 * len(families_for(X.shape[1]))
    assert result.best.scores["bic"] < bic + 0.005
    assert result.best.optimum.step.converged
    if name != "galaxies":
        assert (result.best.method.family.code, result.best.k) == (code, k)
        assert result.best.scores["bic"] == pytest.approx(bic, abs=0.05)


def test_scores_agree_with_scikit_learn():
    X = example("faithful")
    for candidate in swept(X, range(1, 4)).candidates:
        peer = candidate.optimum.step.mixture.to_sklearn()
        icl = peer.bic(X) - 2 * np.log(peer.predict_proba(X).max(axis=1)).sum()
        assert candidate.scores == pytest.approx({"bic": peer.bic(X), "aic": peer.aic(X), "icl": icl})


@pytest.mark.parametrize(("rows", "columns", "width"), [(300, 1, 1.0), (500, 2, 2.0), (4000, 2, 0.7)])
def test_one_rounded_gaussian_is_one_component(rows, columns, width):
    assert swept(np.random.default_rng(rows).normal(0.3, width, (rows, columns)).round(), range(1, 7)).best.k == 1


def test_three_clicked_groups_of_twelve():
    centres = np.repeat([(0, 0), (5, 0), (2.5, 4)], 12, axis=0)
    chosen = [swept(np.random.default_rng(seed).normal(centres, 0.5), range(2, 5)).best.k for seed in range(15)]
    assert chosen.count(3) >= 14


@pytest.mark.parametrize("seed", [24, 45])
def test_a_chance_clump_in_a_stretched_group_of_twelve_is_no_component(seed):
    random, groups = np.random.default_rng(seed), []
    for centre in [(0, 0), (6, 0), (3, 5)]:
        angle = random.uniform(0, np.pi)
        turn = [[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]]
        groups.append(random.normal(size=(12, 2)) * random.uniform([0.5, 0.15], [1.2, 0.5]) @ turn + centre)
    assert swept(np.vstack(groups), range(2, 7), families_for(2)).best.k == 3


@pytest.mark.parametrize("kind", [awkward.sentinel, awkward.pile, awkward.line], ids=lambda kind: kind.__name__)
def test_a_real_collapse_can_win(kind):
    X, labels, _ = awkward.table(kind, 7)
    best = swept(X, range(1, 8)).best
    assert (best.k, best.flaw) == (labels.max() + 1, None)
    assert best.optimum.step.floored


@pytest.mark.parametrize(("name", "covariances"), [("blobs", ["full"]), ("iris", ["diag", "EVE", "VEV"])])
def test_a_sound_fit_is_never_worse_than_one_with_fewer_components(name, covariances):
    sound = [candidate for candidate in swept(example(name), covariances=covariances).candidates if not candidate.flaw]
    for family in covariances:
        curve = [each.optimum.step.log_likelihood for each in sound if each.method.covariance == family]
        assert len(curve) > 3 and np.diff(curve).min() > -1e-6


def test_one_mild_outlier_does_not_win_a_component():
    X = example("penguins")[:, [0, 2]]
    X[:, 1] = np.log(X[:, 1])
    assert swept(X, range(3, 7), ["tied"]).best.optimum.step.mixture.weights.min() * len(X) > 20


def test_degenerate_fits_are_marked_and_k_above_the_distinct_rows_is_skipped():
    result = swept(np.random.default_rng(0).normal(size=(7, 2)))
    assert [candidate.k for candidate in result.candidates] == list(range(1, 8))
    assert result.best.k == 1
    assert all(candidate.flaw for candidate in result.candidates[1:])


def test_held_out_likelihood_punishes_what_aic_lets_through():
    X = np.vstack(awkward.blobs(np.random.default_rng(3), 3, 8, (5, 6), 9.0))
    result = swept(X, [1, 3, 12], criterion="held-out")
    assert result.best.k == 3
    assert set(result.best.scores) == set(CRITERIA)
    assert min(result.candidates, key=lambda candidate: candidate.scores["aic"]).k == 12


def test_folds_share_out_every_row_and_every_count_once():
    X = np.arange(40.0)
    for weights in (None, np.arange(1, 41), np.linspace(0.1, 3, 40)):
        pairs = folds(Points(X, weights), seed=0)
        assert sum(held.total for _, held in pairs) == pytest.approx(Points(X, weights).total)
        assert all(kept.total + held.total == pytest.approx(Points(X, weights).total) for kept, held in pairs)


def test_a_histogram_gives_the_choice_of_its_rows():
    random = np.random.default_rng(0)
    X = np.concatenate([random.normal(0, 3, 900), random.normal(11, 2, 400)]).round()
    levels, counts = np.unique(X, return_counts=True)
    binned, raw = swept(levels, range(1, 5), weights=counts).best, swept(X, range(1, 5)).best
    assert binned.k == raw.k == 2
    assert binned.scores == pytest.approx(raw.scores, rel=1e-5)


def test_a_large_table_is_scored_on_all_its_rows():
    X = np.vstack(awkward.blobs(np.random.default_rng(0), 3, 2, (8000, 12_000)))
    result = swept(X, range(2, 6))
    assert result.best.k == 3
    for candidate in result.candidates:
        assert candidate.scores["bic"] == pytest.approx(candidate.optimum.step.mixture.to_sklearn().bic(X))


def test_best_and_near_ties_pass_over_flawed_fits():
    scores = [(90.0, "collapsed"), (101.5, None), (100.0, None), (100.5, "collapsed"), (103.0, None)]
    candidates = tuple(Candidate(k, Method(), None, {"bic": bic}, flaw) for k, (bic, flaw) in enumerate(scores))
    result = Sweep(1.0, "bic", candidates)
    assert (result.best, result.near_ties) == (candidates[2], (candidates[1],))
    assert Sweep(1.0, "bic", candidates[:1]).best is candidates[0]
    assert Sweep(0.0, "bic", ()).best is None


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"criterion": "dic"}, "no criterion"),
        ({"ks": []}, "at least one number"),
        ({"ks": range(1, 10**12)}, "from 1 to 500"),
        ({"ks": [6, 7]}, "fewer rows"),
        ({"covariances": []}, "at least one covariance"),
    ],
)
def test_refusals(options, words):
    with pytest.raises(InputError, match=words):
        swept(np.arange(5.0), **options)


def test_in_a_small_comparison_every_score_is_as_good_as_the_models_own_search():
    X = example("penguins")
    for each in swept(X, range(2, 6)).candidates:
        alone = best_fit(Points(X), each.k, Method()).step
        assert each.final and each.optimum.step.log_likelihood >= alone.log_likelihood - 1e-6


def test_in_a_large_comparison_contenders_are_final_and_the_rest_are_bounds_that_can_be_finished():
    points = Points(example("iris"))
    result = swept(points.values, range(1, 7), ["full", "tied", "diag", "VEV"])
    assert all(each.scores["bic"] > result.best.scores["bic"] + 10 for each in result.unfinished if not each.flaw)
    bound = next(each for each in result.unfinished if (each.k, each.method.covariance) == (5, "diag"))
    *_, later = finish_models(points, result, which=[bound])
    (finished,) = set(later.candidates) - set(result.candidates)
    assert finished.final and later.done == 1 and finished.scores["bic"] <= bound.scores["bic"]
    assert finished.optimum.step.log_likelihood >= best_fit(points, 5, bound.method).step.log_likelihood - 1e-6


def test_a_simpler_family_wins_by_its_few_parameters_however_many_rows_there_are():
    """The counts of a fine histogram stand for ten million rows of overlapping, axis-aligned groups."""
    truth = Mixture([0.4, 0.6], [[0, 0], [2, 1.5]], [np.diag([1, 0.5]), np.diag([0.7, 1.8])])
    X = np.stack(np.meshgrid(*[np.arange(-7, 9, 0.4)] * 2), axis=-1).reshape(-1, 2)
    counts = np.rint(1e7 * 0.4**2 * np.exp(truth.score_samples(X)))
    best = swept(X, range(1, 4), families_for(2), weights=counts).best
    assert (best.k, best.method.covariance) == (2, "diag")


def test_a_report_finishes_the_models_that_it_prints_and_no_more():
    points = Points(example("iris"))
    *_, result = finish_reported(points, swept(points.values, range(1, 4), families_for(4)), "EII")
    assert all(each.final for each in result.ranked[:MOST_REPORTED])
    assert result.unfinished and all(each.method.covariance != "EII" for each in result.unfinished)


def test_listing_the_other_optima_does_not_change_the_best():
    points = Points(example("galaxies"))
    for k in (4, 6):
        *_, listed = search(points, k, Method())
        assert len(listed.optima) > 1 and listed.optima[0].step.mixture == best_fit(points, k, Method()).step.mixture


def test_models_refined_on_a_sample_still_have_their_true_bic_and_the_simplest_true_family_wins(monkeypatch):
    monkeypatch.setattr(ranking, "LARGE_SAMPLE_ROWS", 8000)
    X = Mixture([0.4, 0.6], [[0, 0], [3, 2]], [np.diag([1, 0.5]), np.diag([0.7, 1.8])]).sample(30_000)[0]
    result = swept(X, range(1, 5), ["full", "tied", "diag", "VVE", "EII", "VEV"])
    assert (result.best.k, result.best.method.covariance) == (2, "diag") and result.unfinished
    for each in result.candidates:
        penalty = each.method.n_parameters(each.k, 2) * np.log(len(X))
        assert each.scores["bic"] == pytest.approx(penalty - 2 * each.optimum.step.mixture.score_samples(X).sum())


@pytest.mark.parametrize(("X", "ks"), [([[0.0, 1], [2, 5], [7, 3]], [3]), ([[0.0, 1], [2, 5]], [1, 2])])
def test_a_model_that_a_fold_has_too_few_rows_for_has_no_held_out_score(X, ks):
    assert [each.scores["held-out"] for each in swept(X, ks, criterion="held-out").candidates] == [np.inf] * len(ks)
