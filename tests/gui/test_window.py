import json
from types import SimpleNamespace

import numpy as np
import pytest
from PySide6.QtCore import QMimeData, QPoint, QPointF, QRect, Qt, QUrl
from PySide6.QtGui import QDropEvent, QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractSpinBox,
    QApplication,
    QComboBox,
    QDialog,
    QGraphicsView,
    QLabel,
    QScrollArea,
    QSlider,
    QSpinBox,
    QTableWidget,
    QToolButton,
    QWidget,
)

import gmmviz
from gmmviz.gui.window import Window

LEFT, RIGHT, MIDDLE = Qt.MouseButton.LeftButton, Qt.MouseButton.RightButton, Qt.MouseButton.MiddleButton


def groups(count=12, seed=0):
    random = np.random.default_rng(seed)
    return np.vstack([centre + 0.6 * random.normal(size=(count, 2)) for centre in ([2, 2.5], [7.5, 3], [5, 7.5])])


def button_named(parent, text):
    return next(each for each in parent.findChildren(QToolButton) if each.text().startswith(text) and each.isVisible())


def test_click_step_run_export_and_reload(user, launch, tmp_path):
    assert isinstance(user.window.findChild(QGraphicsView, "canvas"), QGraphicsView)
    assert not user.action("step").isEnabled() and "no points" in user.action("step").toolTip()
    for point in groups():
        user.click(*point)
    assert user.wait().status == "36 points"
    np.testing.assert_allclose(user.document.data.values, groups(), atol=0.02)
    assert user.press("Right").iteration == 1
    assert "converged" in user.run().status
    user.will_pick(tmp_path / "model.json").choose("export_parameters")
    assert gmmviz.load(tmp_path / "model.json").mixture == user.document.mixture
    assert launch().open(tmp_path / "model.json").document.mixture == user.document.mixture


def test_old_faithful_from_a_dropped_file(user, published, tmp_path):
    mime = QMimeData()
    mime.setUrls([QUrl.fromLocalFile(str(published / "tables/faithful_rdatasets.csv"))])
    user.window.dropEvent(
        QDropEvent(QPointF(99, 99), Qt.DropAction.CopyAction, mime, LEFT, Qt.KeyboardModifier.NoModifier)
    )
    assert user.wait().document.data.columns == ("eruptions", "waiting")
    user.window.findChild(QSpinBox, "k").setValue(2)
    assert "272 points" in user.run().status and "log L -1130.264" in user.status
    user.will_pick(tmp_path / "out.json").choose("export_parameters")
    assert json.loads((tmp_path / "out.json").read_text())["fit"]["log_likelihood"] == pytest.approx(
        -1130.264, abs=1e-3
    )


def test_quick_and_shaky_clicks_each_add_one_point(user):
    viewport, place = user.canvas.viewport(), user.pixel(5, 2)
    QTest.mouseClick(viewport, LEFT, pos=place)
    QTest.mouseDClick(viewport, LEFT, pos=place)
    before = user.wait().document.data.rows
    QTest.mousePress(viewport, LEFT, pos=place)
    user.move(place + QPoint(3, 2), LEFT)
    QTest.mouseRelease(viewport, LEFT, pos=place + QPoint(3, 2))
    assert before >= 2 and user.wait().document.data.rows == before + 1


def test_strokes_are_single_undo_entries_and_leave_the_view_still(user):
    limits = user.canvas.limits
    sprayed = user.press("S").drag((2, 5), (4, 5), (6, 5), (8, 5)).wait().document.data.rows
    left = user.press("E").drag((2, 5), (4, 5)).wait().document.data.rows
    assert 0 < left < sprayed
    assert user.click(8, 5, RIGHT).wait().document.data.rows == left - 1
    assert [user.press("Ctrl+Z").document.data.rows for _ in range(3)] == [left, sprayed, 0]
    assert user.press("Ctrl+Shift+Z").status == f"{sprayed} points" and user.canvas.limits == limits


def test_half_steps_change_colours_or_ellipses_but_not_both(launch):
    user = launch(groups(60), 3)

    def look():
        shapes = user.canvas.frame.shapes
        return next(shape.colours for shape in shapes if hasattr(shape, "colours")), user.document.mixture

    grey, start = look()
    assert len(np.unique(grey, axis=0)) == 1 and user.action("half_step").text() == "E-step"
    coloured, same = user.press("Shift+Right") and look()
    assert same is start and len(np.unique(coloured, axis=0)) > 2 and user.action("half_step").text() == "M-step"
    unchanged, moved = user.press("Shift+Right") and look()
    assert np.array_equal(unchanged, coloured) and moved != start and user.iteration == 1


def test_quick_presses_add_up_and_scrubbing_shows_the_past_exactly(user):
    user.choose("example_crossing-streaks").press("Right", "Right")
    status, image = user.status, user.canvas.grab().toImage()
    assert user.press(*["Right"] * 5, wait=False).wait().iteration == 7
    assert user.press("Left").iteration == 6
    height = np.mean(user.window.timeline.limits[2:])
    user.drag((6, height), (4, height), (2, height), view=user.window.timeline).wait()
    assert user.status == status and user.canvas.grab().toImage() == image
    assert user.press("R").iteration == 0


def test_points_added_during_a_run_join_it(user, qtbot):
    user.choose("example_two-moons", "point").press("Space", wait=False)
    qtbot.waitUntil(lambda: "Iteration 2" in user.status)
    user.click(0.5, 1.0)
    assert user.bench.player.running and user.document.run.first_iteration >= 2
    user.choose("speed_max")
    assert "601 points" in user.status and "converged" in user.status


def test_keys_work_after_the_spin_box_was_edited(launch):
    user = launch(groups(), 3)
    box = user.window.findChild(QSpinBox, "k")
    box.setFocus()
    box.selectAll()
    QTest.keyClicks(box, "2")
    assert user.press("Right").iteration == 1 and user.document.mixture.k == 2
    assert user.press("Ctrl+Z").document.k == 3


def test_the_wheel_zooms_at_the_cursor_and_f_fits(launch):
    user = launch(groups() * 0.01 + 5_000_000, 3)
    fitted, pixel = user.canvas.limits, user.pixel(5_000_000.02, 5_000_000.025)
    none = Qt.KeyboardModifier.NoModifier
    wheel = QWheelEvent(
        pixel, pixel, QPoint(), QPoint(0, 360), Qt.MouseButton.NoButton, none, Qt.ScrollPhase.NoScrollPhase, False
    )
    QApplication.sendEvent(user.canvas.viewport(), wheel)
    assert user.wait().canvas.limits.width < 0.7 * fitted.width
    assert (user.pixel(5_000_000.02, 5_000_000.025) - pixel).manhattanLength() <= 8  # the axis gains a digit
    ticks = [text for _, text in user.canvas.axes[0]._tickLevels[0]]
    assert len(set(ticks)) == len(ticks) > 1 and all(text.startswith("5000000.0") for text in ticks)
    assert user.press("F").canvas.limits == fitted


def test_bad_input_gets_a_message_and_changes_nothing(launch, tmp_path):
    user = launch(groups(2), 2).press("Right")
    status = user.status
    user.window.findChild(QSpinBox, "k").setValue(9)
    assert "fewer rows" in user.wait().notice and user.window.findChild(QSpinBox, "k").value() == 2
    (tmp_path / "bad.json").write_text('{"weights": [0.6, 0.5], "means": [1, 2], "covariances": [1, 1]}')
    (tmp_path / "words.csv").write_text("a,b\nx,y\nz,w\n")
    (tmp_path / "cut.gmmviz").write_bytes(b"PK\x03\x04")
    for name, cause in (
        ("bad.json", "sum to"),
        ("words.csv", "words.csv"),
        ("gone.csv", "gone.csv"),
        ("cut.gmmviz", "damaged"),
    ):
        assert cause in user.open(tmp_path / name).notice and user.status == status
    assert "no folder" in user.will_pick(tmp_path / "no" / "m.json").choose("export_parameters").notice


def test_a_collapse_is_marked_and_explained(user):
    for point in ((2, 2), (5, 7), (8, 3)):
        user.click(*point)
    assert "collapsed" in user.wait().run().status
    user.push(user.window.findChild(QToolButton, "open_findings"))
    texts = [
        each.text() for each in user.window.findChild(QWidget, "findings").findChildren(QLabel) if each.isVisible()
    ]
    assert any("collapsed" in text for text in texts)


def test_a_finding_highlights_its_points_and_its_remedy_can_be_undone(launch):
    user = launch(np.vstack((groups(60), [[-999, 3], [-999, 4]])), 3).choose("speed_max", "best_fit")
    findings = user.push(user.window.findChild(QToolButton, "open_findings")).window.findChild(QWidget, "findings")
    assert user.push(button_named(findings, "Show")).bench.focus.highlighted.tolist() == [180, 181]
    user.push([each for each in findings.findChildren(QToolButton) if each.isVisible()][2])
    assert np.isnan(user.document.data.values[180:, 0]).all() and "converged" in user.status
    assert user.press("Ctrl+Z").document.data.values[180, 0] == -999


def test_typed_parameters_are_flagged_and_never_mended(user):
    user.window.findChild(QSpinBox, "k").setValue(2)
    user.press("T").type_in(0, 1, "0,6")
    flag = user.window.findChild(QLabel, "draft_problem")
    assert flag.isVisible() and "sum to 1.1" in flag.text() and user.document.mixture.weights.tolist() == [0.5, 0.5]
    user.type_in(3, 1, "2/5").type_in(1, 3, 3).type_in(2, 4, 0.5)
    assert not flag.isVisible() and user.document.mixture.weights.tolist() == [0.6, 0.4]
    np.testing.assert_allclose(user.document.mixture.covariances[0], [[9, 1.5], [1.5, 1]])
    assert "positive definite" in (user.type_in(2, 4, 1.2) and flag.text())


def test_dragging_reshapes_a_component_and_locks_hold(launch):
    user = launch(groups(60), 3).run()
    mean, likelihood = user.document.mixture.means[0], user.document.step.log_likelihood
    user.drag(mean, mean + 0.3, mean + 0.6).wait()
    np.testing.assert_allclose(user.document.mixture.means[0], mean + 0.6, atol=0.05)
    assert user.document.step.log_likelihood < likelihood and user.document.data.rows == 180
    centre, handle = (
        user.document.mixture.means[0],
        min(user.canvas.frame.shapes[-1].points, key=lambda end: np.hypot(*end - 5)),
    )
    user.drag(handle, np.add(centre, (1, 0)), np.add(centre, (2, 0))).wait()
    assert user.document.mixture.standard_deviations[0, 0] == pytest.approx(2 / 2.4477, abs=0.02)
    assert abs(user.document.mixture.covariances[0, 0, 1]) < 0.02
    user.choose("lock_mean").run()
    assert np.array_equal(user.document.mixture.means[0], centre)
    assert np.diff([step.log_likelihood for step in user.document.run.steps]).min() > -1e-9


def test_names_follow_their_components(launch):
    user = launch(groups(60), 3).run().type_in(6, 0, "<b>top</b>")
    top = user.document.mixture.means[2]
    user.bench.set_focus(component=0)
    user.wait().choose("split_component", "delete_component")
    assert user.document.mixture.k == 3 and user.cell(3, 0) == "2  <b>top</b>"
    assert np.array_equal(user.document.mixture.means[1], top)


def test_an_earlier_run_stays_as_a_branch_to_return_to(user):
    first = user.choose("example_blobs").run().document.step
    assert user.press("N", "Right").document.step is not first
    user.click(first.iteration, first.objective, view=user.window.timeline)
    assert user.wait().document.step is first


def test_best_fit_lists_optima_and_changing_the_view_keeps_the_fit(user):
    assert "log L -180.18" in user.choose("example_iris", "best_fit").status
    step = user.document.step
    views = next(box for box in user.window.findChildren(QComboBox) if box.accessibleName() == "View")
    for index in (1, 2, 0):
        views.setCurrentIndex(index)
        assert user.wait().document.step is step and "projection" in user.canvas.frame.caption
    assert "0.904" in user.window.findChild(QWidget, "agreement").heading.text()
    optima = user.window.findChild(QWidget, "optima").findChild(QTableWidget)
    QTest.mouseClick(optima.viewport(), LEFT, pos=optima.visualItemRect(optima.item(1, 0)).center())
    assert user.wait().document.step is user.document.optima[1].step


def test_choose_k_loads_the_best_and_a_click_loads_another(user):
    assert "BIC 2314.3" in user.choose("example_faithful").press("K").status
    assert "K = 3, tied" in user.window.findChild(QLabel, "verdict").text()
    chart, candidates = user.window.side.panel.findChild(QGraphicsView), user.document.sweep.candidates
    at = next(at for at, each in enumerate(candidates) if (each.k, each.method.covariance) == (2, "diag"))
    document = user.click(*chart.frame.places[at], view=chart).wait().document
    assert document.sweep.candidates[at].final and document.step is document.sweep.candidates[at].optimum.step


def test_long_work_can_be_cancelled(launch):
    user = launch(groups(20_000), 3).press("K", "Esc", wait=False)
    assert not user.bench.tasks and (user.wait().document.sweep is None or user.document.sweep.done < 1)


def test_every_control_has_a_name_and_a_tooltip_and_nothing_is_clipped(user):
    user.choose("example_penguins", "step").push(user.window.findChild(QToolButton, "advanced"))
    for _ in range(3):
        assert user.window.size().toTuple() == (1024, 700) and user.canvas.width() >= 0.6 * 1024
        for kind in (QAbstractButton, QAbstractSpinBox, QComboBox, QSlider):
            for control in filter(QWidget.isVisible, user.window.findChildren(kind)):
                assert control.toolTip() and control.accessibleName(), control
        for area in filter(QWidget.isVisible, user.window.findChildren(QScrollArea)):
            # A scroll bar that has just appeared narrows its panel one event later.
            user.qtbot.waitUntil(lambda area=area: area.widget().width() <= area.viewport().width())
        user.press("F6")
    keys = [key for command in user.window.commands.table for key in command.keys]
    assert len(keys) == len(set(keys))


def test_the_theme_is_remembered(user, launch):
    assert user.press("D").canvas.grab().toImage().pixelColor(2, 2).lightness() < 50
    user.window.close()
    assert launch().bench.theme.name == "dark"


def test_closing_during_a_run_leaves_no_thread(launch):
    user = launch(groups(30_000), 8).choose("speed_max").press("Space", wait=False)
    assert user.bench.player.running and user.window.close()


def test_only_an_ambiguous_file_opens_the_import_dialog(user, tmp_path):
    (tmp_path / "clear.csv").write_text("a;b\n1,5;2,5\n3,5;1,0\n2,0;7,5\n")
    (tmp_path / "either.csv").write_text("5,13\n4,16\n5,15\n6,12\n")
    assert not user.open(tmp_path / "clear.csv").window.findChildren(QDialog)
    assert user.open(tmp_path / "either.csv").window.findChild(QDialog).isVisible() and user.document.data.rows == 3


def test_typing_into_a_table_that_is_about_to_change_does_nothing(launch):
    user = launch(groups(), 3)
    model = user.window.findChild(QWidget, "components").model()
    user.window.findChild(QSpinBox, "k").setValue(2)
    assert not model.setData(model.index(6, 0), "third") and not model.setData(model.index(7, 2), "1")
    assert user.wait().document.mixture.k == 2 and user.document.names == ()


def test_parameters_and_figures_are_copied(launch):
    user = launch(groups(), 3).run().choose("copy_json")
    assert json.loads(QApplication.clipboard().text())["means"] == user.document.mixture.means.tolist()
    assert user.choose("copy_figure") and QApplication.clipboard().image().size().toTuple() == (1300, 900)


def test_the_window_opens_within_the_screen_and_can_be_as_small_as_a_scaled_laptops(launch, monkeypatch):
    screen = QRect(0, 0, 1280, 672)
    monkeypatch.setattr(Window, "screen", lambda window: SimpleNamespace(availableGeometry=lambda: screen))
    for _ in range(2):  # the second time, from a remembered size that is too large
        window = gmmviz.show(block=False)
        frame = window.frameGeometry()
        window.resize(3000, 2000)
        window.close()
        window.deleteLater()
        assert screen.contains(frame)
    user = launch().choose("example_iris", "present")
    assert user.window.minimumSizeHint().width() <= 1264 and user.window.minimumSizeHint().height() <= 630
