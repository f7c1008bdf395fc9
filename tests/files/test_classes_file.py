import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm

from gmmviz import load_classes, train
from gmmviz.errors import InputError

VERSION_1 = Path(__file__).parent / "stored" / "classes-v1.json"
CODES = np.arange(40) % 2
VALUES = np.random.default_rng(0).normal(size=(40, 2)) + np.outer(CODES, [12, 0])


def test_a_version_1_file_still_classifies():
    classes = load_classes(VERSION_1)
    large, small = 5 / 8 * norm(13, 2**0.5).pdf(6), 3 / 8 * norm(2, (2 / 3) ** 0.5).pdf(6)
    assert classes.names == ("large", "small") and classes.accuracy == 1
    assert classes.predict_proba({"size": [6]})[0, 0] == pytest.approx(large / (large + small))


def test_saving_keeps_every_digit(tmp_path):
    classes = train(VALUES, CODES, k=2)
    classes.save(tmp_path / "classes.json")
    loaded = load_classes(tmp_path / "classes.json")
    assert loaded.classifier.mixtures == classes.classifier.mixtures
    assert np.array_equal(loaded.confusion, classes.confusion)
    assert loaded.predict(VALUES).tolist() == CODES.tolist()


@pytest.mark.parametrize("pair", [(3, 10), (0.5, -1.0), (False, True), ("007", "7"), ("cat", "狗")])
def test_predictions_are_the_labels_as_given(pair):
    labels = [pair[code] for code in CODES]
    assert train(VALUES, labels, k=1).predict(VALUES).tolist() == labels


@pytest.mark.parametrize("labels", [["a", None, *"ab" * 19], ["a", np.nan, *"ab" * 19], [0, np.nan, *[0, 1] * 19]])
def test_a_missing_label_is_no_class(labels):
    assert train(VALUES, labels, k=1).training.counts == (20, 19)


def test_named_columns_are_matched_by_name_and_bare_ones_in_order():
    frame = pd.DataFrame({"u": VALUES[:, 0], "v": VALUES[:, 1], "kind": CODES})
    named = train(frame, "kind", k=1)
    assert named.columns == ("u", "v")
    assert (named.predict(frame[["kind", "v", "u"]]) == CODES).all()
    assert (train(VALUES, frame["kind"], k=1).predict(frame[["u", "v"]]) == CODES).all()
    with pytest.raises(InputError, match="has no 'u'"):
        named.predict(frame[["v", "kind"]])


def test_labels_that_are_also_a_column_are_not_learned_from_themselves():
    frame = pd.DataFrame({"u": VALUES[:, 0], "v": VALUES[:, 1], "kind": CODES})
    assert train(frame, frame["kind"], k=1).columns == ("u", "v")


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"version": 3}, "newer gmmviz"),
        ({"version": "1"}, "damaged"),
        ({"format": "gmmviz.model"}, "goes with 'predict'"),
        ({"audio": {"rate": 16000}}, "other settings"),
        ({"columns": ["a", "b"]}, "1 columns"),
        ({"classes": [{}, {}]}, 'no "name"'),
        ({"classes": 3}, "damaged"),
        ({"training": []}, "damaged"),
    ],
)
def test_a_newer_or_damaged_file_is_explained(tmp_path, changes, words):
    (tmp_path / "classes.json").write_text(json.dumps(json.loads(VERSION_1.read_text()) | changes))
    with pytest.raises(InputError, match=words):
        load_classes(tmp_path / "classes.json")
