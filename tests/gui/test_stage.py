import sys
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pyqtgraph as pg
import pytest
from matplotlib.figure import Figure
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QNativeGestureEvent, QPointingDevice
from PySide6.QtWidgets import QApplication, QComboBox, QGraphicsView, QToolButton

import gmmviz
from gmmviz.files.project import load_project, save_project
from gmmviz.gui.canvas.items import TextItem
from gmmviz.gui.canvas.margins import ColourBarItem
from gmmviz.model.mixture import Mixture
from gmmviz.scene.frame import Frame, Limits, Line, Text
from gmmviz.scene.stage import Button, Change, Option, StageView
from gmmviz.scene.theme import LIGHT, rgba
from gmmviz.scene.views import VIEWS
from gmmviz.workbench import edits

WORD = Option("toy_word", "Word", "Which word to show", "one", {"one": "One", "two": "Two"})


@pytest.fixture
def toy(monkeypatch):
    """A view that is one module and one line in the table. It sharpens in three passes, and a click starts EM there."""

    def draw(scene, viewport, cache):
        if scene.step is None:
            raise gmmviz.InputError("There is no run yet.")
        level, more = cache.refine("level", scene.points, None, lambda: iter((1, 2, 3)))
        text = Text(3, 70, f"{WORD.value(scene)} {level} {scene.half}", rgba(LIGHT.ink))
        hatched = Line(np.array([(2, 50), (4, 50), (3, 60)]), rgba(LIGHT.ink), 1, rgba(LIGHT.ink), True, True)
        return Frame(Limits(1, 6, 40, 100), "a", "b", (text, hatched), places=np.array([(3, 70)]), unfinished=more)

    def respond(scene, pointer):
        if pointer.phase == "click":
            start = scene.mixture.replace(means=np.array([pointer.place, (4, 80)]))
            return Change(start=start, label="Start here")
        return (
            Change({"toy_dragged": [pointer.picked, *pointer.place.tolist()]}) if pointer.phase == "release" else None
        )

    controls = (WORD, Button("toy_run", "Run", "Run EM", Change(run=True)))
    module = SimpleNamespace(draw=draw, respond=respond, controls=lambda scene: controls)
    monkeypatch.setitem(sys.modules, "gmmviz.scene.views.toy", module)
    monkeypatch.setitem(VIEWS, "toy", StageView("toy", "Toy", "For tests"))


def texts(view):
    return [item.text.text for item in view.items() if isinstance(item, TextItem) and item.isVisible()]


def test_a_view_gets_its_place_controls_pointer_and_file_from_one_line(toy, launch, tmp_path):
    user = launch().choose("stage_toy")
    pane = user.window.findChild(QGraphicsView, "view_toy")
    assert texts(pane) == ["There is no run yet."]
    user.choose("example_faithful", "stage_toy", "half_step")
    assert texts(pane) == ["one 3 1"] and abs(pane.width() - user.canvas.width()) <= 1
    user.window.findChild(QComboBox, "toy_word").setCurrentIndex(1)
    assert texts(user.wait() and pane) == ["two 3 1"]
    user.drag((3, 70), (4, 80), (5, 90), view=pane).wait()
    np.testing.assert_allclose(user.document.view.options["toy_dragged"], [0, 5, 90], atol=0.1)
    before = user.document.mixture
    np.testing.assert_allclose(user.click(2, 55, view=pane).wait().document.mixture.means[0], [2, 55], atol=0.1)
    assert user.choose("undo").document.mixture is before
    assert "converged" in user.choose("speed_max").push(user.window.findChild(QToolButton, "toy_run")).status
    save_project(user.document, tmp_path / "a.gmmviz")
    assert load_project(tmp_path / "a.gmmviz").view == user.document.view
    user.push(user.window.findChild(QToolButton, "close_data"))
    assert not user.canvas.isVisible() and pane.width() == user.window.stage.width()
    assert user.choose("stage_data").canvas.isVisible() and not pane.isVisible()


def test_plot_draws_any_view_finished(toy):
    X = Mixture([0.5, 0.5], [[2, 55], [4, 80]], [np.eye(2)] * 2).sample(50)[0]
    fit, axes = gmmviz.fit(X, 2, iterations=2), Figure().subplots(1, 2)
    gmmviz.plot(fit, ax=axes, view=("data", "toy"), options={"toy_word": "two"})
    assert axes[1].texts[-1].get_text() == "two 3 5"
    assert gmmviz.plot(fit.mixture, X, Figure().add_subplot(), "toy").texts[-1].get_text() == "one 3 1"
    for wrong in (
        {"view": "toys"},
        {"view": "toy", "options": {"toy_word": "three"}},
        {"options": {"toy_word": "one"}},
    ):
        with pytest.raises(gmmviz.InputError):
            gmmviz.plot(fit, ax=axes[0], **wrong)


def test_the_stage_has_most_of_the_window_and_nearly_all_when_presenting(user):
    user.window.resize(1280, 720)
    user.choose("example_iris")
    assert user.canvas.width() * user.canvas.height() >= 0.6 * 1280 * 720
    user.choose("present")
    assert user.window.size().toTuple() == (1280, 720) and not user.window.side.isVisible()
    assert user.canvas.width() * user.canvas.height() >= 0.85 * 1280 * 720 and user.canvas.zoom > 1.2
    assert user.press("Right").iteration == 1
    assert user.press("Esc").window.side.isVisible()


def test_items_are_updated_in_place(user):
    before = set(user.choose("example_faithful", "step").canvas.items())
    curves = [item for item in before if isinstance(item, pg.PlotCurveItem) and item.isVisible()]
    drawn = [curve.getData()[0] for curve in curves]
    assert len(curves) >= 6 and any(isinstance(item, pg.ScatterPlotItem) for item in before)
    assert any(isinstance(item, ColourBarItem) for item in before)
    assert set(user.choose("step").canvas.items()) >= before
    assert not any(np.array_equal(curve.getData()[0], old) for curve, old in zip(curves, drawn, strict=True))


@pytest.mark.parametrize(("origin", "unit"), [(5_000_000, 0.01), (0, 1e-30)])
def test_points_are_drawn_true_at_any_scale(launch, origin, unit):
    X = origin + unit * np.array([(0, 0), (1, 3), (2, 1), (3, 2), (4, 4)])
    user = launch(X, 1).choose("step")
    image = user.canvas.viewport().grab().toImage()
    for x, y in X:
        assert np.abs(np.subtract(image.pixelColor(user.pixel(x, y)).getRgb(), rgba(LIGHT.palette[0]))).max() < 30


def test_a_pinch_zooms_about_the_fingers(user):
    canvas, pixel = user.choose("example_faithful").canvas, QPointF(user.pixel(2, 60))
    width, kind = canvas.limits.width, Qt.NativeGestureType.ZoomNativeGesture
    pinch = QNativeGestureEvent(kind, QPointingDevice.primaryPointingDevice(), 2, pixel, pixel, pixel, 0.25, QPointF())
    QApplication.sendEvent(canvas.viewport(), pinch)
    assert canvas.limits.width == pytest.approx(width / 1.25)
    assert (QPointF(user.pixel(2, 60)) - pixel).manhattanLength() <= 2


@pytest.mark.parametrize(("pile", "marks"), [(0, 0), (30, 1)])
def test_the_window_and_plot_agree_on_what_has_collapsed_beside_a_constant_column(launch, pile, marks):
    X = np.vstack((np.random.default_rng(0).normal(size=(60, 2)), np.full((pile, 2), 9)))
    X = np.column_stack((X, np.ones(len(X))))
    user = launch({"a": X[:, 0], "b": X[:, 1], "c": X[:, 2]}, 2)
    user.bench.edit("Columns", edits.with_columns, replace(user.document.data, columns=("a", "b", "c")))
    user.wait().run()
    fit = gmmviz.fit(X, start=user.document.run.start, columns=["x1", "x2", "x3"])
    plotted = [text.get_text() for text in gmmviz.plot(fit, ax=Figure().add_subplot()).texts]
    assert user.document.step.floored == (0, 1)
    assert (
        texts(user.canvas).count("collapsed") == plotted.count("collapsed") == user.status.count("collapsed") == marks
    )


def test_a_click_on_the_picture_of_replaced_data_changes_nothing(user):
    old = user.choose("example_faithful").document.mixture
    before = user.choose("example_galaxies").document
    for change in (Change(start=old, run=True), Change(sample=(old, 100), run=True)):
        user.bench.apply(change)
        assert user.wait().document is before
    assert not user.bench.edit("Move", edits.with_mixture, old) and user.document is before


def test_closing_both_views_in_quick_succession_leaves_one(user):
    user.choose("example_faithful").bench.set_view(stage=("data", "bound"))
    closer = user.wait().window.findChild(QToolButton, "close_data")
    user.bench.set_view(stage=("data",))
    closer.click()
    assert user.wait().document.view.stage == ("data",)
