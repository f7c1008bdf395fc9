"""The language in the window: the setting, the glossary, fonts, Qt's own words and input methods."""

from PySide6.QtCore import QLocale, QTranslator
from PySide6.QtGui import QFontMetrics, QInputMethodEvent
from PySide6.QtWidgets import QApplication, QDoubleSpinBox, QFileDialog, QLabel

from gmmviz.gui.language import file_dialog_labels, prepare_language
from gmmviz.gui.widgets import control
from gmmviz.language import current_language, saved_language


def test_the_chosen_language_is_kept_for_the_next_start(user):
    user.choose("language_zh")
    assert saved_language() == "zh" and "next starts" in user.notice
    assert user.action("language_zh").isChecked() and not user.action("language_system").isChecked()
    user.choose("language_system")
    assert saved_language() == ""


def test_help_has_the_glossary(user):
    user.choose("glossary")
    assert "responsibility" in [each.text() for each in user.window.findChildren(QLabel) if each.isVisible()]


def test_qt_speaks_the_language_too(qapp, chinese, monkeypatch):
    monkeypatch.setattr(QFontMetrics, "inFontUcs4", lambda *_: True)
    font = qapp.font()
    assert prepare_language(qapp) == ""
    try:
        assert QApplication.translate(QFileDialog.__name__, "&Open").startswith("打开")
        dialog = QFileDialog(options=QFileDialog.Option.DontUseNativeDialog, styleSheet=file_dialog_labels())
        dialog.ensurePolished()
        assert not any(each.text().isascii() for each in dialog.findChildren(QLabel))
    finally:
        QLocale.setDefault(QLocale.system())
        qapp.removeTranslator(qapp.findChild(QTranslator))
        qapp.setFont(font)


def test_with_no_font_the_window_is_in_english_and_names_one(qapp, chinese, monkeypatch):
    monkeypatch.setattr(QFontMetrics, "inFontUcs4", lambda *_: False)
    assert "Noto Sans CJK" in prepare_language(qapp) and current_language() == "en"


def test_a_spin_box_takes_full_width_digits_from_an_input_method(qtbot):
    qtbot.addWidget(box := control(QDoubleSpinBox(suffix=" 英寸"), "", ""))
    box.selectAll()
    for typed in "１２。５":
        event = QInputMethodEvent()
        event.setCommitString(typed)
        QApplication.sendEvent(box, event)
    box.interpretText()
    assert box.value() == 12.5
