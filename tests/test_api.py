import inspect
import subprocess
import sys
from itertools import islice

import numpy as np
import pandas as pd
import pytest
from sklearn.mixture import GaussianMixture

import gmmviz
from gmmviz.data.examples import load_example
from gmmviz.fitting.settings import Settings
from gmmviz.model.method import Method
from gmmviz.model.options import options_of

X = load_example("faithful").matrix(["eruptions", "waiting"])
FRAME = pd.DataFrame({"eruptions": X[:, 0], "kind": np.where(X[:, 0] > 3, "long", "short"), "waiting": X[:, 1]})
START = gmmviz.Mixture([0.5, 0.5], [[3, 60], [4, 70]], [np.diag([1, 100])] * 2)


def test_importing_is_light_and_every_name_is_there():
    program = (
        "import sys, gmmviz.cli.main; assert 'numpy' not in sys.modules\n"
        "from gmmviz import *\n"
        "print([name for name in ('scipy', 'numba', 'pyarrow', 'matplotlib', 'PySide6') if name in sys.modules])"
    )
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout == "[]\n"


@pytest.mark.parametrize("name", [name for name in gmmviz.__all__ if name.islower() and name[0] != "_"])
def test_help_describes_every_argument(name):
    function = getattr(gmmviz, name)
    entries = [line.partition(" : ")[0] for line in inspect.getdoc(function).splitlines() if not line.startswith(" ")]
    described = {word.strip("*") for entry in entries for word in entry.split(", ")}
    declared = {*options_of(Method), *options_of(Settings)} if name == "fit" else set()
    assert {"Parameters", *inspect.signature(function).parameters, *declared} <= described


def test_a_data_frame_keeps_its_names():
    fit = gmmviz.fit(FRAME, k=2, covariance="full", seed=0)
    assert fit.columns == ("eruptions", "waiting") and fit.findings == ()
    assert (fit.log_likelihood, fit.bic, fit.aic) == pytest.approx((-1130.26, 2322.19, 2282.53), abs=0.01)
    assert fit.history[-1] == fit.log_likelihood == pytest.approx(fit.mixture.score_samples(X).sum())
    assert (fit.predict(FRAME[["waiting", "eruptions"]]) == fit.predict(X.tolist())).all()


def test_k_and_covariance_can_be_chosen():
    fit = gmmviz.fit(X, range(1, 5), ["full", "EEE"])
    assert (fit.k, fit.covariance, len(fit.sweep.candidates)) == (3, "tied", 8)
    assert fit.bic == pytest.approx(2314.3, abs=0.05)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_a_start_means_exactly_that_many_plain_steps():
    given = {"weights_init": START.weights, "means_init": START.means}
    peer = GaussianMixture(2, max_iter=3, tol=0, reg_covar=0, precisions_init=START.factors.precisions, **given).fit(X)
    fit = gmmviz.fit(X, start=START, iterations=3)
    assert fit.mixture.covariances == pytest.approx(peer.covariances_, rel=1e-9)
    assert (fit.iterations, fit.converged, len(fit.history)) == (3, False, 4)
    assert list(islice(gmmviz.steps(FRAME, START, tolerance=0), 4))[-1].mixture == fit.mixture
    assert gmmviz.fit(X, start=START, iterations=0).mixture == START
    assert gmmviz.fit(X, start=START, iterations=999).iterations == list(gmmviz.steps(X, START))[-1].iteration < 999


def test_a_start_brings_its_covariance_transform_and_weights_unless_overridden():
    frame = FRAME.assign(count=np.arange(272) % 3)
    first = gmmviz.fit(frame, 2, "diag", log="waiting", standardise=True, weights="count", iterations=4)
    again = gmmviz.fit(frame[frame.columns[::-1]], start=first, iterations=0)
    assert (again.covariance, again.columns, again.bic) == ("diag", ("eruptions", "waiting"), first.bic)
    assert gmmviz.fit(frame[:99], start=first, covariance="full").transform is first.transform
    assert gmmviz.fit(frame, start=first, covariance="full", iterations=1).mixture.covariances[0, 0, 1] != 0


def test_whole_weights_equal_repeated_rows():
    counts = np.arange(272) % 3
    weighted = gmmviz.fit(X, start=START, weights=counts, iterations=5)
    assert weighted.bic == pytest.approx(gmmviz.fit(X.repeat(counts, axis=0), start=START, iterations=5).bic)


def test_a_transformed_model_takes_and_gives_raw_rows():
    fit = gmmviz.fit(FRAME, 2, log=True, whiten=True)
    assert fit.score_samples(FRAME).sum() == pytest.approx(fit.log_likelihood)
    assert fit.sample(20_000)[0].mean(axis=0) == pytest.approx(X.mean(axis=0), rel=0.02)


def test_bootstrap_and_ratio_test():
    fit = gmmviz.fit(X[:, 1], 1)
    low, high = gmmviz.bootstrap(fit, 300).means[0, 0]
    assert high - low == pytest.approx(2 * 1.96 * X[:, 1].std() / np.sqrt(272), rel=0.15)
    assert gmmviz.ratio_test(fit, 3).p_value == 0.25
    with pytest.raises(gmmviz.InputError, match="with its rows"):
        gmmviz.bootstrap(gmmviz.Fit.typed(START))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"k": 2.5}, "whole number"),
        ({"k": 0}, "from 1 to"),
        ({"k": range(1, 10**12)}, "from 1 to"),
        ({"k": 3, "start": START}, "has 2 components"),
        ({"k": [2, 3], "iterations": 4}, "one K"),
        ({"k": 2, "iterations": -1}, "iterations"),
        ({"k": 2, "covariance": "round"}, "no covariance type"),
        ({"k": 2, "columns": ["kind"]}, "holds text"),
        ({"k": 2, "columns": ["waiting", "Waiting"]}, "twice"),
        ({"k": 2, "weights": [1, 2]}, "2 row weights"),
        ({"k": 2, "names": ["a", "b", "c"]}, "at most 2"),
        ({"k": 2, "iterations": 1, "bootstrap": 9}, "has converged"),
        ({"k": 2, "seed": -1}, "seed"),
        ({"k": 2, "criterion": "best"}, "no criterion"),
        ({"k": 2, "variational": True, "prior": 1}, "cannot be combined"),
        ({"start": "missing.json"}, "Cannot read"),
    ],
)
def test_bad_arguments_are_explained(options, cause):
    with pytest.raises(gmmviz.InputError, match=cause):
        gmmviz.fit(FRAME, **options)


def test_a_row_of_a_data_frame_is_matched_by_name():
    import pandas as pd

    model = gmmviz.Fit.typed(gmmviz.Mixture([0.5, 0.5], [[0, 9], [9, 0]], [np.eye(2)] * 2), ["a", "b"])
    assert model.predict(pd.Series({"b": 9.0, "a": 0.0})).tolist() == [0]


def test_labels_left_among_the_columns_are_not_learned_from():
    labels = np.arange(20) % 2
    assert gmmviz.train({"a": np.sin(np.arange(20)), "y": labels}, labels, k=1).columns == ("a",)


def test_shares_as_counts_cannot_choose_k():
    values = np.random.default_rng(0).normal(size=50)
    with pytest.raises(gmmviz.InputError, match="sum to 1,"):
        gmmviz.fit(values, counts=np.full(50, 0.02))
    assert gmmviz.fit(values, 1, weights=np.full(50, 0.02)).mixture.means[0, 0] == pytest.approx(values.mean())


def test_spare_names_do_not_cost_the_fit():
    values = np.random.default_rng(0).normal(size=50)
    assert gmmviz.fit(values, [1, 2], "tied", names=["one", "two"]).names == ("one",)


def test_with_no_k_the_choice_goes_past_nine_when_it_must():
    random = np.random.default_rng(0)
    centres = 9 * np.array([(x, y) for x in range(4) for y in range(3)]) + random.normal(size=(12, 2))
    X = np.repeat(centres, 40, axis=0) + random.normal(size=(480, 2))
    assert gmmviz.fit(X, covariance="tied").k == 12
    assert gmmviz.fit(X, k=range(1, 5), covariance="tied").sweep.at_edge


def test_a_summary_and_a_report_need_only_the_fit(tmp_path, monkeypatch):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path))
    fit = gmmviz.fit(gmmviz.load_example("faithful"), 2)
    fit.save("~/model.json")
    assert "2322.192" in gmmviz.summary(fit) and "2322.192" in gmmviz.summary(gmmviz.load("~/model.json"))
    assert "Shares of kind" in gmmviz.summary(gmmviz.describe(fit, FRAME))
    gmmviz.report(fit, "~/report.html")
    assert "2322.192" in (tmp_path / "report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(("given", "meant"), [("n_components", "k"), ("covariance_type", "covariance"), ("K", "k")])
def test_another_librarys_keyword_gets_ours(given, meant):
    with pytest.raises(TypeError, match=f"Did you mean '{meant}'"):
        gmmviz.fit(X, **{given: 2})
