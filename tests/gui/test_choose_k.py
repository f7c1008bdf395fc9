import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QComboBox, QDialogButtonBox, QTableWidget, QToolButton

import gmmviz
from gmmviz.files.project import load_project, save_project
from gmmviz.gui.dialogs.columns import ColumnsDialog
from gmmviz.gui.panels.choose_k import ChooseKPanel
from gmmviz.workbench import analyses, components
from gmmviz.workbench.fits import fit_of

X = np.random.default_rng(0).normal(np.repeat([(0, 0), (7, 0), (3, 6)], 60, axis=0))


def named(parent, kind, name):
    return next(each for each in parent.findChildren(kind) if each.accessibleName() == name)


def test_a_bound_is_shown_as_one_and_a_click_finishes_it_and_keeps_the_comparison(launch, qtbot, tmp_path):
    user = launch(X, 3)
    user.window.side.show_tab("choose_k")
    analyses.choose_k(user.bench, range(1, 4), ["full", "tied", "diag", "spherical", "EII", "EEI", "EEV"], "bic")
    panel, before = user.wait().window.findChild(ChooseKPanel), user.document.sweep
    table, at = panel.findChild(QTableWidget), next(at for at, each in enumerate(before.ranked) if not each.final)
    bound = before.ranked[at]
    assert table.item(at, 2).text().startswith("≤") and not table.item(0, 2).text().startswith("≤")

    table.scrollToItem(table.item(at, 0))
    place = table.visualItemRect(table.item(at, 0)).center()
    qtbot.mouseClick(table.viewport(), Qt.MouseButton.LeftButton, pos=place)
    fit = fit_of(user.wait().document)
    assert fit.converged and fit.bic <= gmmviz.fit(X, bound.k, bound.method.covariance).bic + 1e-6
    assert (fit.k, fit.method, len(fit.sweep.unfinished)) == (bound.k, bound.method, len(before.unfinished) - 1)

    save_project(user.document, tmp_path / "p.gmmviz")
    reopened = load_project(tmp_path / "p.gmmviz").sweep
    assert [each.final for each in reopened.candidates] == [each.final for each in fit.sweep.candidates]

    user.push(named(panel, QToolButton, "Copy table")).wait()
    lines = QApplication.clipboard().text().splitlines()
    assert not user.document.sweep.unfinished and len(lines) == 22
    assert float(lines[1].split("\t")[3]) == pytest.approx(before.best.scores["bic"])


def test_the_columns_dialog_tells_which_weights_they_are_and_asks_when_it_cannot(launch, tmp_path):
    weights = np.random.default_rng(1).lognormal(8, 0.5, len(X))
    path = tmp_path / "survey.csv"
    np.savetxt(path, np.column_stack([X, weights, weights.round()]), delimiter=",", header="a,b,w,whole", comments="")
    user = launch().open(path).choose("columns")
    dialog = user.window.findChild(ColumnsDialog)
    column, kind = named(dialog, QComboBox, "Row weights"), named(dialog, QComboBox, "Weights are")
    ok = dialog.findChild(QDialogButtonBox).button(QDialogButtonBox.StandardButton.Ok)
    column.setCurrentText("w")
    assert kind.currentText() == "sampling weights" and ok.isEnabled()
    column.setCurrentText("whole")
    assert kind.currentText() == "" and not ok.isEnabled()
    kind.setCurrentText("sampling weights")
    user.push(ok).wait()
    save_project(user.document, tmp_path / "p.gmmviz")
    assert load_project(tmp_path / "p.gmmviz").data.points.total == user.document.data.points.total < len(X)


def test_a_comparison_keeps_the_locked_values_and_names_as_fit_does(launch):
    user = launch(X, 2)
    user.bench.edit("", components.moved, 1, np.array([7.5, 0.5]))
    user.bench.edit("", components.named, 1, "known")
    user.bench.edit("", components.with_lock_toggled, 1, "mean")
    analyses.choose_k(user.wait().bench, range(1, 5), ["full", "tied"])
    fit = fit_of(user.wait().document)
    same = gmmviz.fit(X, range(1, 5), ["full", "tied"], locks={(1, "mean"): (7.5, 0.5)})
    assert (fit.k, fit.covariance, fit.bic) == (same.k, same.covariance, pytest.approx(same.bic, abs=0.01))
    assert fit.mixture.means[1].tolist() == [7.5, 0.5] and user.document.name_of(1) == "known"
