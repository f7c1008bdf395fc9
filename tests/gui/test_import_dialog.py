import time
from dataclasses import replace

import numpy as np
import openpyxl
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import (
    QAbstractButton,
    QComboBox,
    QDialog,
    QLineEdit,
    QToolButton,
)

from gmmviz.data.readers.options import ReadOptions
from gmmviz.data.readers.read import read_table, read_text
from gmmviz.gui.dialogs.import_dialog import ImportDialog, Previewer


@pytest.fixture
def opened(qtbot):
    dialogs = []

    def opened(*arguments):
        dialogs.append(ImportDialog(None, *arguments))
        dialogs[-1].open()
        settle(qtbot, dialogs[-1])
        return dialogs[-1]

    yield opened
    for dialog in dialogs:
        dialog.reject()
        dialog.deleteLater()


def settle(qtbot, dialog):
    qtbot.waitUntil(lambda: dialog.summary.text() != "Reading…", timeout=20_000)


def choose(qtbot, dialog, box, text):
    while box.currentText() != text:
        assert box.findText(text) >= 0
        qtbot.keyClick(box, Qt.Key.Key_Down if box.findText(text) > box.currentIndex() else Qt.Key.Key_Up)
        settle(qtbot, dialog)


def first_row(dialog):
    return [dialog.grid.item(3, column).text() for column in range(dialog.grid.columnCount())]


def test_an_ambiguous_paste_opens_once_it_is_settled(qtbot, opened):
    dialog = opened("5,13\n4,16\n")
    assert "two whole numbers or one number" in dialog.message.text()
    assert not dialog.open_button.isEnabled()
    choose(qtbot, dialog, dialog.decimal, "Comma")
    assert first_row(dialog) == ["5.13"]
    with qtbot.waitSignal(dialog.accepted):
        qtbot.mouseClick(dialog.open_button, Qt.MouseButton.LeftButton)
    assert read_text("5,13\n4,16\n", dialog.options()).matrix(["x1"]).tolist() == [[5.13], [4.16]]


def test_roles_are_chosen_and_go_with_their_names(qtbot, opened):
    dialog = opened("a,b\n1.5,2.5\n3.5,4.5\n")
    choose(qtbot, dialog, dialog.grid.cellWidget(0, 0), "Label")
    assert dialog.options() == ReadOptions(roles={"a": "label"})
    choose(qtbot, dialog, dialog.grid.cellWidget(0, 1), "Id")
    assert not dialog.open_button.isEnabled()
    choose(qtbot, dialog, dialog.header_row, "Line 2")
    assert dialog.options() == ReadOptions(header_row=2)
    assert dialog.open_button.isEnabled()


def test_a_dirty_cell_is_shown_as_text_until_it_is_called_missing(qtbot, opened):
    dialog = opened("a,b\n1.5,2\n<b>x</b>,3\n2.5,4\n")
    assert "Line 3, column 'a': '<b>x</b>'" in dialog.message.text()
    assert dialog.message.textFormat() == Qt.TextFormat.PlainText
    assert not dialog.open_button.isEnabled()
    qtbot.keyClicks(dialog.missing, "<b>x</b>")
    settle(qtbot, dialog)
    assert dialog.open_button.isEnabled()


def test_sheets(qtbot, opened, tmp_path):
    book = openpyxl.Workbook()
    for sheet, value in ((book.active, 1.5), (book.create_sheet("Second"), 2.5)):
        for row in (["a"], [value], [value]):
            sheet.append(row)
    book.save(tmp_path / "book.xlsx")
    dialog = opened(tmp_path / "book.xlsx")
    assert not dialog.separator.isVisible()
    choose(qtbot, dialog, dialog.sheet, "Second (3 × 1)")
    assert first_row(dialog) == ["2.5"]
    assert read_table(tmp_path / "book.xlsx", dialog.options()).column("a").text() == ["2.5", "2.5"]


def test_a_long_file_is_previewed_from_its_start_and_keeps_its_problem(opened, tmp_path):
    path = tmp_path / "long.csv"
    path.write_text("Größe,b\n" + "1.23456789012345,2.23456789012345\n" * 50_000 + "1,2,3\n", encoding="utf-8")
    dialog = opened(path, None, "Line 50002 has 3 cells")
    assert dialog.summary.text().startswith("The first")
    assert dialog.grid.horizontalHeaderItem(0).text() == "Größe"
    assert dialog.message.text() == "Line 50002 has 3 cells"


def test_controls_are_described_and_fit_a_small_screen(opened, cases):
    dialog = opened(cases / "hard" / "wide_data.csv")
    controls = [*dialog.findChildren(QComboBox), *dialog.findChildren(QLineEdit), dialog.grid]
    controls += [button for button in dialog.findChildren(QAbstractButton) if button.text()]
    assert all(control.toolTip() and control.accessibleName() for control in controls)
    assert dialog.width() <= 1024
    assert dialog.height() <= 700


def test_a_dirty_cell_is_three_clicks_from_an_open_table(user, tmp_path):
    (path := tmp_path / "dirty.csv").write_text(
        "a,b\n" + "".join(f"{n / 7:.2f},{n % 5}.5\n" for n in range(40)) + "1.2x,3\n"
    )
    assert "'1.2x'" in user.open(path).notice and "--" not in user.notice
    user.push(next(each for each in user.window.findChildren(QToolButton) if each.text() == "Import options…"))
    dialog = user.window.findChild(QDialog, "import_dialog")
    assert all(each.icon().isNull() for each in dialog.findChildren(QAbstractButton))
    user.qtbot.waitUntil(dialog.as_missing.isVisible)
    user.push(dialog.as_missing).qtbot.waitUntil(dialog.open_button.isEnabled)
    assert np.isnan(user.push(dialog.open_button).document.data.values).sum() == 1


def click(qtbot, dialog, control):
    qtbot.mouseClick(control, Qt.MouseButton.LeftButton, pos=QPoint(8, control.height() // 2))
    settle(qtbot, dialog)


def test_one_click_answers_a_question_or_reverses_a_guess(qtbot, opened):
    text = "a,b\n" + "".join(f"{n % 7}.5,{n * 3 % 5}.5\n" for n in range(10)) + "1.5,\n-999,\n2.5,\n"
    dialog = opened(text.replace("-999", "3.5"))
    assert not dialog.open_button.isEnabled()
    click(qtbot, dialog, dialog.yes)
    assert (first_row(dialog), dialog.yes.isVisible()) == (["a", "0.5"], False)
    click(qtbot, dialog, dialog.switches["stack"])
    assert (first_row(dialog), dialog.options().stack) == (["0.5", "0.5"], False)
    dialog = opened(text)
    click(qtbot, dialog, dialog.switches["keep_codes"])
    assert read_text(text, replace(dialog.options(), stack=False)).column("a").numbers[11] == -999


def test_an_error_is_given_its_feature_and_scale(qtbot, opened):
    text = "a,b,w\n10.5,20.5,2\n<3,40.5,4\n<LOD,30,1\n"
    dialog = opened(text)
    assert not dialog.as_missing.isVisible()
    choose(qtbot, dialog, dialog.grid.cellWidget(0, 2), "Error")
    assert dialog.grid.cellWidget(1, 2).currentText() == "b"
    choose(qtbot, dialog, dialog.grid.cellWidget(2, 2), "2σ")
    assert dialog.grid.item(4, 0).text() == "< 3"
    assert read_text(text, dialog.options()).errors(["b"]).tolist() == [[1], [2], [0.5]]


def test_a_doubtful_sigma_and_a_histograms_total_are_asked_for(opened, qtbot):
    dialog = opened("velocity,sigma\n" + "".join(f"{300 + 7.3 * n:.1f},{20 + n % 7 / 2}\n" for n in range(30)))
    assert "'sigma' the error of 'velocity'?" in dialog.message.text() and not dialog.open_button.isEnabled()
    qtbot.mouseClick(dialog.no, Qt.MouseButton.LeftButton)
    settle(qtbot, dialog)
    assert dialog.options().roles == {"sigma": "feature"} and dialog.open_button.isEnabled()

    dialog = opened("length,percent\n10,2.5\n12,20\n14,41\n16,30\n18,6.5\n")
    assert dialog.total.isVisible() and not dialog.open_button.isEnabled()
    qtbot.keyClicks(dialog.total, "400")
    settle(qtbot, dialog)
    assert dialog.options().total == 400 and dialog.open_button.isEnabled()


def test_enter_opens_the_table_after_a_slow_preview(opened, qtbot, monkeypatch):
    preview = Previewer.preview
    monkeypatch.setattr(Previewer, "preview", lambda *arguments: time.sleep(0.2) or preview(*arguments))
    dialog = opened("a,b\n1,2\n3,4\n")
    qtbot.keyClick(dialog, Qt.Key.Key_Return)
    assert dialog.result() == QDialog.DialogCode.Accepted
