from dataclasses import replace

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QComboBox, QLabel, QTableView, QToolButton, QWidget

from gmmviz.workbench import edits


def offered(box):
    return [box.itemData(at) for at in range(box.count())]


def test_one_control_offers_the_families_that_differ_and_codes_only_on_request(user, qtbot):
    box = user.window.findChild(QComboBox, "covariance")
    assert offered(box) == ["full", "tied", "diag", "spherical", "EEI", "more"]
    user.bench.edit("Method", edits.with_method, covariance="EII")
    assert user.wait() and box.currentText() == "Equal circles"
    QTest.keyClick(box, Qt.Key.Key_End)
    qtbot.waitUntil(box.view().isVisible)
    box.hidePopup()
    assert box.count() == 14 and box.currentText() == "Equal circles (EII)"
    QTest.keyClick(box, Qt.Key.Key_End)
    assert user.wait().document.method.covariance == "EVV"

    user.bench.edit("K", edits.with_k, 1)
    assert user.wait() and offered(box) == ["full", "diag", "spherical"] and box.currentData() == "full"
    assert user.choose("new_line").document.k == 1 and not box.isVisible()
    user.bench.edit("K", edits.with_k, 2)
    assert user.wait() and box.isVisible() and offered(box) == ["full", "tied"]


def test_findings_are_one_line_below_the_results_until_opened(launch):
    X = np.random.default_rng(0).normal(size=(200, 2))
    X[:2, 0] = -999
    user = launch(X, 2).run()
    findings, table = user.window.findChild(QWidget, "findings"), user.window.findChild(QTableView, "components")
    line, place = findings.findChild(QToolButton, "open_findings"), table.parent().geometry()
    assert "finding" in line.text() and not any(each.isVisible() for each in findings.findChildren(QLabel))
    user.push(line)
    assert any("999" in each.text() for each in findings.findChildren(QLabel) if each.isVisible())
    assert table.parent().y() == place.y() < findings.y()


def test_a_hand_sized_exercise_has_no_findings_at_any_step(user):
    user.bench.edit("K", edits.with_k, 2)
    user.wait().paste("1 1\n2 1.5\n1.5 3\n6 5\n7 7\n8 6")
    line = user.window.findChild(QToolButton, "open_findings")
    for name in ("step", "step", "speed_max", "run"):
        if user.action(name).isEnabled():
            user.choose(name)
        assert not (line.isVisible() and "finding" in line.text())


def test_a_click_on_a_list_of_optima_that_an_edit_has_just_emptied_does_nothing(user):
    table = user.choose("example_faithful", "best_fit").window.findChild(QWidget, "optima").table
    user.bench.edit("", edits.with_k, 3)
    edited = user.document
    table.cellClicked.emit(0, 0)
    assert table.rowCount() and user.document is edited


def test_an_optimum_that_passes_the_search_while_it_is_listed_is_shown_as_the_best(user):
    optima = user.choose("example_galaxies", "best_fit").document.optima
    user.bench.edit("", replace, optima=(optima[1], optima[0]))
    table = user.wait().window.findChild(QWidget, "optima").table
    assert [table.item(at, 0).text() == "best" for at in (0, 1)] == [False, True]
