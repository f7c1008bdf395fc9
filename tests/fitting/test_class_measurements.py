"""Classes take errors, limits and transforms as a fit does."""

from pathlib import Path

import numpy as np
import pytest
from scipy.stats import norm

import gmmviz
from gmmviz.cli.main import main
from gmmviz.data.transforms import Recipe, Transform
from gmmviz.fitting.classes import labelled_problem, train_classes
from gmmviz.fitting.matching import as_table

RANDOM = np.random.default_rng(0)
KIND = np.repeat(["old", "young"], 500)
TRUE = RANDOM.normal(np.where(KIND == "old", 13, 10))
ERROR = RANDOM.uniform(0.3, 3, 1000)
AGES = {"age": RANDOM.normal(TRUE, ERROR), "age_err": ERROR, "kind": KIND}


def widths(classes):
    return [mixture.standard_deviations.item() for mixture in classes.classifier.mixtures]


def test_classes_lie_beneath_the_errors_and_weigh_a_row_by_its_own(tmp_path, capsys):
    classes = gmmviz.train(AGES, k=1)
    assert widths(classes) == pytest.approx([1, 1], abs=0.15)
    assert min(widths(gmmviz.train(AGES, k=1, errors=False))) > 1.8
    means = [mixture.means.item() for mixture in classes.classifier.mixtures]
    densities = norm.pdf(12.5, means, np.hypot(widths(classes), [[0.1], [4]]))
    expected = densities / densities.sum(axis=1, keepdims=True)
    np.testing.assert_allclose(classes.predict_proba([12.5, 12.5], errors=[0.1, 4]), expected)

    classes.save(tmp_path / "classes.json")
    (tmp_path / "new.csv").write_text("age,age_err\n12.5,0.1\n12.5,4\n")
    main(["classify", str(tmp_path / "classes.json"), str(tmp_path / "new.csv")])
    printed = [float(line.split(",")[3]) for line in capsys.readouterr().out.splitlines()[1:]]
    np.testing.assert_allclose(printed, expected[:, 0])


def test_classes_trained_on_exact_values_ignore_a_new_tables_errors():
    classes = gmmviz.train(AGES, k=1, errors=False)
    np.testing.assert_allclose(classes.predict_proba(AGES), classes.predict_proba(AGES["age"]))


def test_classes_take_detection_limits():
    classes = gmmviz.train({"age": [f"{age:.3f}" if age > 10 else "<10" for age in TRUE], "kind": KIND}, k=1)
    young = classes.classifier.mixtures[1]
    assert (young.means.item(), young.standard_deviations.item()) == pytest.approx((10, 1), abs=0.15)
    assert classes.predict({"age": ["<10", ">13"]}).tolist() == ["young", "old"]


def test_each_fold_learns_its_transform_without_the_held_out_rows(monkeypatch):
    problem, label = labelled_problem(as_table(AGES))
    problem, sizes, learn = problem.transformed(Recipe(standardise=True)), [], Transform.learn
    monkeypatch.setattr(Transform, "learn", lambda *given: sizes.append(len(given[1])) or learn(*given))
    *_earlier, last = train_classes(problem, label, [1])
    assert sizes == [800] * 5
    np.testing.assert_allclose(last.classes.predict_proba(AGES), gmmviz.train(AGES, k=1).predict_proba(AGES), atol=1e-3)


def test_a_version_2_file_keeps_its_transform_and_uses_errors():
    classes = gmmviz.load_classes(Path(__file__).parents[1] / "files" / "stored" / "classes-v2.json")
    assert classes.outputs == ("age (standardised)",)
    np.testing.assert_allclose(classes.predict_proba(AGES), gmmviz.train(AGES, k=1).predict_proba(AGES), atol=0.01)
