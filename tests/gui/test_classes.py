import json
import sys
import zipfile
from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QSpinBox,
    QWidget,
)
from scipy.stats import multivariate_normal

from gmmviz.data.audio import vowels
from gmmviz.data.audio.mfcc import RATE
from gmmviz.data.readers.read import read_text
from gmmviz.data.transforms import Recipe
from gmmviz.errors import InputError
from gmmviz.files.classes_file import classes_to_json, load_classes
from gmmviz.files.project import load_project, save_project
from gmmviz.workbench import edits
from gmmviz.workbench.classes import label_to_learn
from gmmviz.workbench.dataset import Dataset


def part(user, name):
    return user.window.findChild(QWidget, name)


def push(user, *names):
    for name in names:
        user.push(part(user, name))
    return user


def pick(user, name, text):
    part(user, name).setCurrentIndex(part(user, name).findText(text))
    return user.wait()


def cells(user, name):
    model = part(user, name).table.model()
    return [[model.index(at, place).data() for place in range(model.columnCount())] for at in range(model.rowCount())]


def drop(user, path):
    mime = QMimeData()
    mime.setUrls([QUrl.fromLocalFile(str(path))])
    none = Qt.KeyboardModifier.NoModifier
    user.window.dropEvent(QDropEvent(QPointF(9, 9), Qt.DropAction.CopyAction, mime, Qt.MouseButton.LeftButton, none))
    return user.wait()


def labels(user):
    data = user.document.data
    return data.table.column(data.label_column).text()


@pytest.fixture
def pets(launch):
    """Sixty dogs and twenty cats that overlap a little, under names that look like markup."""
    random = np.random.default_rng(0)
    x, y = np.vstack((random.normal(3, 1, (60, 2)), random.normal(6, 1, (20, 2)))).T
    return launch({"x": x, "y": y, "kind": ["dog"] * 60 + ["<b>cat & co"] * 20}).choose("classes", "speed_max")


@pytest.fixture
def voices(tmp_path):
    soundfile = pytest.importorskip("soundfile")
    pytest.importorskip("kaldi_native_fbank")
    for place, voice in enumerate(vowels.VOICES[::3]):
        folder = tmp_path / "voices" / ("ann", "bob")[place]
        folder.mkdir(parents=True)
        for take in range(3):
            soundfile.write(folder / f"{take}.wav", vowels.utterance(voice, [place, take]), RATE)
    (folder / "broken.wav").write_bytes(b"not a sound")
    soundfile.write(tmp_path / "who.wav", vowels.utterance(voice, [9, 9]), RATE)
    return tmp_path / "voices"


def test_painted_classes_keep_their_brushes_and_colours_in_any_order(user):
    user.choose("classes", "speed_max")
    assert not part(user, "train").isEnabled()
    push(user, "brush_2").click(8, 8).wait().click(8, 7).wait().click(7, 8).wait()
    push(user, "brush_0").click(2, 2).wait().click(3, 2).wait().click(2, 3).wait()
    push(user, "brush_0").click(5, 5).wait()
    assert labels(user) == ["C", "C", "C", "A", "A", "A", ""]
    assert user.document.data.labels[1].tolist() == [2, 2, 2, 0, 0, 0, -1]

    push(user, "train")
    assert user.document.run.class_of == (0, 2) and user.document.names == ("A", "B", "C")
    assert [line[:2] for line in cells(user, "class_table")] == [["A", "3"], ["C", "3"]]
    assert "no label: 1" in part(user, "class_notes").text()


def test_spray_adds_to_text_labels_and_a_new_class_does_not_displace_them(pets):
    push(pets.choose("spray"), "brush_1").drag((3, 5), (3, 6)).wait()
    dogs = pets.document.data.rows
    push(pets, "brush_2").drag((6, 2), (7, 2)).wait()
    assert set(labels(pets)[80:dogs]) == {"dog"} and set(labels(pets)[dogs:]) == {"A"}
    assert pets.document.data.labels[0] == ("<b>cat & co", "dog", "A")
    assert pets.choose("undo", "undo").document.data.labels[0] == ("<b>cat & co", "dog")


@pytest.mark.parametrize(
    ("written", "brush", "added"),
    [(("007", "12"), 0, "007"), (("1", "5"), 2, "6"), (("0.5", "1.5"), 2, "A"), (("A", "NA"), 1, "B")],
)
def test_painting_leaves_the_cells_as_written(written, brush, added):
    table = read_text("x,y,kind\n" + "".join(f"{at}.5,{at}.25,{cell}\n" for at, cell in enumerate(written * 3)))
    data = Dataset(table.with_roles({"kind": "label"}), columns=("x", "y"), label_column="kind")
    painted = data.with_rows(np.zeros((2, 2)), brush)
    assert painted.table.column("kind").text() == [*written * 3, added, added]
    assert painted.labels[1].tolist() == [*data.labels[1].tolist(), brush, brush]


def test_painting_spares_a_measurement_called_class():
    painted = Dataset.blank(("class", "y")).with_rows(np.array([[1.5, 2.5]]), 0)
    assert painted.values.tolist() == [[1.5, 2.5]] and painted.labels[0] == ("A",)


def test_the_brush_is_put_down_when_other_data_opens_behind_another_tab(pets):
    push(pets, "brush_0").window.side.show_tab("model")
    pets.choose("example_faithful").click(3, 70).wait()
    assert pets.canvas.brush is None and "class" not in pets.document.data.table.names


def test_training_replays_and_the_probe_follows_bayes_rule(pets):
    push(pets, "train", "probe_classes")
    assert pets.document.at_end and pets.document.mixture == pets.document.classes.classifier.joint
    confusion = np.array([[int(cell.replace("·", "0")) for cell in line[1:]] for line in cells(pets, "confusion")])
    assert confusion.sum(axis=1).tolist() == [20, 60]
    assert f"{confusion.trace()} of 80 rows" in part(pets, "accuracy").text()

    for priors, shares in (("observed", (0.25, 0.75)), ("equal", (0.5, 0.5))):
        push(pick(pets, "priors", priors), "train").click(4.7, 4.6).wait()
        focus, values = pets.bench.focus, pets.document.data.values
        point = focus.probe if focus.row is None else values[focus.row]
        odds = [
            share * sum(w * multivariate_normal(m, c).pdf(point) for w, m, c in zip(*parts, strict=True))
            for share, own in zip(shares, pets.document.classes.classifier.mixtures, strict=True)
            for parts in [(own.weights, own.means, own.covariances)]
        ]
        table = cells(pets, "class_table")
        assert [line[0] for line in table] == ["<b>cat & co", "dog"]
        assert [float(line[2]) for line in table] == list(shares)
        assert [float(line[4]) for line in table] == pytest.approx(odds / np.sum(odds), abs=6e-4)
    assert part(pets.choose("undo"), "priors").currentText() == "observed"


def test_the_fit_plays_from_its_start(pets):
    pets.bench.player.speed = 0.5
    QTest.mouseClick(part(pets, "train"), Qt.MouseButton.LeftButton)
    pets.qtbot.waitUntil(lambda: pets.document.classes is not None, timeout=30_000)
    assert pets.document.index <= 1 and (pets.bench.player.running or pets.document.at_end)


def test_cancelling_or_a_refusal_leaves_the_work_as_it_was(pets):
    run = pets.document.run.identity
    QTest.mouseClick(part(pets, "train"), Qt.MouseButton.LeftButton)
    assert pets.press("Esc").document.run.identity is run
    push(pets.choose("new"), "brush_0").click(1, 1).wait().click(2, 3).wait()
    assert "at least two classes" in push(pets, "train").notice and pets.document.data.rows == 2


def test_classes_survive_undo_and_a_project_file(pets, tmp_path):
    push(pets, "brush_2").click(7, 2).wait().click(7, 3).wait()
    trained, table = push(pets, "train").document, cells(pets, "confusion")
    assert pets.choose("undo").document.classes is None and not part(pets, "confusion").isVisible()
    assert pets.choose("redo").document.classes is trained.classes

    path = tmp_path / "pets.gmmviz"
    pets.will_pick(path).choose("save", "new").open(path)
    again = pets.document
    assert again.classes is not trained.classes and classes_to_json(again.classes) == classes_to_json(trained.classes)
    assert (again.names, again.run.class_of, again.half) == (trained.names, trained.run.class_of, trained.half)
    assert [step.mixture for step in again.run.steps] == [step.mixture for step in trained.run.steps]
    assert again.data.labels[0] == trained.names and cells(pets, "confusion") == table


def test_a_project_whose_classes_do_not_match_is_called_damaged(pets, tmp_path):
    save_project(replace(push(pets, "train").document, names=("dog",)), tmp_path / "pets.gmmviz")
    with zipfile.ZipFile(tmp_path / "pets.gmmviz") as archive:
        assert json.loads(archive.read("project.json"))["run"]["classes"]
    with pytest.raises(InputError, match="damaged"):
        load_project(tmp_path / "pets.gmmviz")


def test_saved_classes_classify_alike_and_open_with_or_without_rows(pets, tmp_path):
    path, joint = tmp_path / "pets.json", push(pets, "train").document.mixture
    push(pets.will_pick(path), "save_classes")
    assert load_classes(path).classifier.joint == joint
    assert drop(pets.choose("undo"), path).document.mixture == joint and "80 points" in pets.status
    assert "x" in drop(pets.choose("example_iris"), path).notice and pets.document.classes is None
    assert drop(pets.choose("new"), path).document.mixture == joint and len(cells(pets, "confusion")) == 2


def test_transformed_columns_are_trained_as_shown_and_saved(pets, tmp_path):
    pets.bench.show(replace(pets.document, data=pets.document.data.transformed(Recipe(standardise=True)), run=None))
    mixture = push(pets.wait(), "train").document.mixture
    assert mixture.weights @ mixture.means == pytest.approx([0, 0], abs=1e-6)
    push(pets.will_pick(path := tmp_path / "pets.json"), "save_classes")
    pets.bench.show(replace(pets.document, data=pets.document.data.transformed(Recipe()), run=None))
    opened = drop(pets.wait(), path).document
    assert opened.mixture == mixture and opened.data.recipe.standardise


def test_another_label_column_can_be_chosen(launch):
    user = launch({"x": np.arange(8.0), "kind": list("aaaabbbb"), "site": list("ppqqppqq")}).choose(
        "classes", "speed_max"
    )
    assert push(pick(user, "label_column", "site"), "train").document.names == ("p", "q")


def test_speakers_from_a_folder_to_a_ranking(user, voices, tmp_path):
    assert "press Train" in drop(user, tmp_path / "who.wav").notice
    user.will_pick(voices).choose("open_speakers", "speed_max")
    assert "bob/broken.wav" in user.notice and "bob/broken.wav" in part(user, "class_notes").text()
    assert part(user, "priors").currentText() == "equal"
    assert "6 of 6 recordings" in part(push(user, "train"), "accuracy").text()

    ranking = cells(drop(user, tmp_path / "who.wav"), "ranking")
    totals = user.document.classes.evidence(tmp_path / "who.wav")[-1]
    assert ranking == [["bob", "best"], ["ann", f"{totals[1] - totals[0]:.1f}"]]
    assert part(user, "speaker").text().endswith("who.wav is most like bob.") and part(user, "evidence").isVisible()
    assert "damaged" in drop(user, voices / "bob" / "broken.wav").notice and cells(user, "ranking") == ranking

    push(user.will_pick(tmp_path / "voices.json"), "save_classes")
    user.will_pick(tmp_path / "voices.gmmviz").choose("save", "undo")
    assert not part(user, "ranking").isVisible()
    assert cells(user.open(tmp_path / "voices.gmmviz"), "ranking") == ranking and part(user, "ranking").isVisible()
    drop(user.choose("example_iris"), tmp_path / "voices.json")
    assert cells(push(user.will_pick(tmp_path / "who.wav"), "identify"), "ranking") == ranking
    assert part(user, "ranking").isVisible()


def test_synthetic_voices_say_what_they_are_and_are_told_apart(user):
    pytest.importorskip("kaldi_native_fbank")
    push(user.choose("classes", "speed_max"), "synthetic_voices")
    assert "No person spoke them" in part(user, "class_notes").text()
    with pytest.raises(InputError, match="all 13"):
        label_to_learn(replace(user.document.data, columns=("mfcc1", "mfcc2")))
    push(user, "train")
    for seed in range(2):
        assert cells(push(user, "identify_synthetic"), "ranking")[0][0] == vowels.unknown_recording(seed)[0]
    panel = user.window.side.panel
    assert panel.minimumSizeHint().width() <= panel.parentWidget().width()


def test_without_the_audio_extra_it_says_how_to_install_it(user, monkeypatch, tmp_path):
    for name in ("soundfile", "kaldi_native_fbank"):
        monkeypatch.setitem(sys.modules, name, None)
    assert "[audio]" in user.will_pick(tmp_path).choose("open_speakers").notice
    assert "[audio]" in push(user.press("Esc"), "synthetic_voices").notice


def test_the_model_tab_and_the_colours_follow_a_run_of_classes(user):
    user.choose("example_iris").bench.edit("Change K", edits.with_k, 7)
    side, k = user.wait().window.side, user.window.findChild(QSpinBox, "k")
    user.choose("classes", "next_tab")
    assert side.isTabVisible(3)
    side.show_tab("classes").train()
    user.wait().choose("next_tab")
    assert (k.value(), k.isEnabled(), user.document.view.colouring) == (user.document.mixture.k, False, "label")
    held_up = replace(user.document.run, steps=tuple(replace(step, floored=(0,)) for step in user.document.run.steps))
    assert replace(user.document, run=held_up).collapsed == ()
    assert user.choose("undo").document.view.colouring == "blend"
    assert user.choose("redo").document.view.colouring == "label"
    assert user.choose("new_start").document.view.colouring == "blend"
    assert (k.value(), k.isEnabled()) == (7, True)
