"""Small builders, so that every control gets a tooltip and an accessible name, and users' text stays text."""

import html
import re
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from PySide6.QtCore import QEvent, QObject, QSignalBlocker, Qt
from PySide6.QtGui import QAction, QFocusEvent, QKeyEvent, QKeySequence, QValidator, QWheelEvent
from PySide6.QtWidgets import (
    QAbstractSpinBox,
    QCheckBox,
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QHeaderView,
    QLabel,
    QLineEdit,
    QMenu,
    QSlider,
    QSpinBox,
    QTableView,
    QToolButton,
    QWidget,
)

from gmmviz.language import _, half_width

Widget = TypeVar("Widget", bound=QWidget)

Items = Iterable[tuple[str, Any]]  # each one's text and value
Key = Qt.Key


class _KeyRouter(QObject):
    """Space, the arrows and Ctrl+Z drive EM wherever the focus is, except on a control reached with Tab.

    The wheel scrolls a panel past its drop-downs and spin boxes, and turns only a spin box that has the focus.
    """

    tabbed_to = False

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QFocusEvent):
            self.tabbed_to = event.reason() in (Qt.FocusReason.TabFocusReason, Qt.FocusReason.BacktabFocusReason)
        elif isinstance(event, QWheelEvent) and (
            isinstance(watched, QComboBox) or (isinstance(watched, QAbstractSpinBox) and not watched.hasFocus())
        ):
            event.ignore()
            return True
        if event.type() != QEvent.Type.ShortcutOverride or not isinstance(event, QKeyEvent):
            return False
        if isinstance(watched, QAbstractSpinBox):
            if event.key() in (Key.Key_Backspace, Key.Key_Delete) or half_width(event.text()) in tuple("0123456789.,"):
                return False
            if event.text() or event.key() in (Key.Key_Left, Key.Key_Right):
                watched.interpretText()
            return True
        own = (
            (Key.Key_Space,)
            if isinstance(watched, QToolButton | QCheckBox | QComboBox)
            else (Key.Key_Left, Key.Key_Right)
        )
        if event.key() in own and self.tabbed_to:
            event.accept()
            return True
        return False


class _HalfWidth(QValidator):
    """Lets a spin box take the full-width digits and punctuation of a Chinese input method."""

    def validate(self, text: str, position: int) -> object:
        box = self.parent()
        assert isinstance(box, QAbstractSpinBox)
        suffix = box.property("suffix")
        number = half_width(text.removesuffix(suffix)).replace(".", box.locale().decimalPoint(), "。" in text)
        return box.validate(number + suffix, position)


def tip_text(text: str) -> str:
    """A tooltip that wraps, and takes nothing in `text` for markup."""
    return f"<qt>{html.escape(text)}</qt>"


def key_name(key: str) -> str:
    """A key such as "Ctrl+S" as this system writes it: on a Mac, ⌘S."""
    return QKeySequence(key).toString(QKeySequence.SequenceFormat.NativeText)


def control_wheel() -> str:
    """Ctrl+wheel, as this system writes it."""
    return _("{modifier}+wheel").format(modifier=key_name("Ctrl+A").removesuffix("A").removesuffix("+"))


def open_dialog(dialog: QDialog, accepted: Callable[[], object] = lambda: None) -> None:
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.accepted.connect(accepted)
    dialog.open()


def dialog_buttons(dialog: QDialog, yes: str = "", accept: Callable[[], object] | None = None) -> QDialogButtonBox:
    """Close alone, or else Cancel and the standard button named `yes`, such as "Ok" or "Save"."""
    kinds = QDialogButtonBox.StandardButton
    made = QDialogButtonBox(kinds[yes] | kinds.Cancel if yes else kinds.Close, dialog)
    made.accepted.connect(accept or dialog.accept)
    made.rejected.connect(dialog.reject)
    return made


def without_flags(message: str) -> str:
    """Messages name the command line's options, which are controls here."""
    return re.sub(r" \(--[^)]*\)|（--[^）]*）", "", message)


def named(name: str, widget: Widget) -> Widget:
    """With the name by which tests, lessons and the style sheet find it."""
    widget.setObjectName(name)
    return widget


def restyle(widget: QWidget, name: str, value: object) -> None:
    """Change a property on which the style sheet depends."""
    if widget.property(name) != value:
        widget.setProperty(name, value)
        widget.style().polish(widget)


def described(widget: Widget, name: str, tip: str) -> Widget:
    widget.setProperty("field", isinstance(widget, QLineEdit))
    widget.setAccessibleName(name)
    widget.setToolTip(tip_text(tip))
    return widget


def control(widget: Widget, name: str, tip: str) -> Widget:
    """`described`, for a control that would otherwise swallow the window's keys."""
    widget.installEventFilter(_KeyRouter(widget))
    if isinstance(widget, QAbstractSpinBox):
        widget.lineEdit().setValidator(_HalfWidth(widget))
    if widget.focusPolicy() == Qt.FocusPolicy.WheelFocus:
        widget.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
    return described(widget, name, tip)


def label(text: str = "", tone: str = "", wrap: bool = False) -> QLabel:
    """`tone` is "muted", "warning" or "heading"."""
    made = QLabel(text)
    made.setTextFormat(Qt.TextFormat.PlainText)
    made.setProperty("tone", tone)
    made.setWordWrap(wrap)
    if wrap:
        made.setMinimumWidth(1)  # or one long word would widen its panel
    return made


def button(text: str, tip: str, pressed: Callable[[], object] | None = None, outlined: bool = True) -> QToolButton:
    made = control(QToolButton(), text, tip)
    made.setText(text.replace("&", "&&"))
    made.setProperty("outlined", outlined)
    made.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    if pressed is not None:
        made.clicked.connect(lambda: pressed())
    return made


def menu_button(text: str, tip: str, menu: QMenu | None = None) -> QToolButton:
    """Without `menu`, it has an empty one of its own."""
    made = button(f"{text} ▾", tip, outlined=False)
    made.setMenu(menu or QMenu(made, toolTipsVisible=True))
    made.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
    return made


def action_button(action: QAction, outlined: bool = True) -> QToolButton:
    made = button(action.iconText(), "", outlined=outlined)
    made.setDefaultAction(action)
    if not action.icon().isNull():
        made.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
    return made


def choice(
    name: str, tip: str, items: Items, chosen: Callable[[Any], object] | None = None, letters: int = 6
) -> QComboBox:
    """A drop-down at least `letters` wide, which calls `chosen` with the value. `put` changes it without the call."""
    made = control(QComboBox(minimumContentsLength=letters), name, tip)
    made.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    refill(made, items)
    if chosen is not None:
        made.currentIndexChanged.connect(lambda index: chosen(made.itemData(index)))
    return made


def refill(box: QComboBox, items: Items) -> None:
    """Give a drop-down other items, without its reacting."""
    with QSignalBlocker(box):
        box.clear()
        for text, value in items:
            box.addItem(text, value)


def whole_number(name: str, tip: str, low: int, high: int, changed: Callable[[int], object] | None = None) -> QSpinBox:
    made = control(QSpinBox(), name, tip)
    made.setRange(low, high)
    made.setKeyboardTracking(False)
    if changed is not None:
        made.valueChanged.connect(changed)
    return made


def slider(name: str, tip: str, low: int, high: int, changed: Callable[[int], object]) -> QSlider:
    made = control(QSlider(Qt.Orientation.Horizontal), name, tip)
    made.setRange(low, high)
    made.setPageStep(max((high - low) // 10, 1))
    made.valueChanged.connect(changed)
    return made


def tick_box(text: str, tip: str, changed: Callable[[bool], object] | None = None) -> QCheckBox:
    made = control(QCheckBox(text), text, tip)
    if changed is not None:
        made.toggled.connect(changed)
    return made


def put(widget: Any, value: Any) -> None:
    """Show `value` in a drop-down, tick box, spin box or slider, without its reacting."""
    with QSignalBlocker(widget):
        if isinstance(widget, QComboBox):
            widget.setCurrentIndex(widget.findData(value))
        elif isinstance(widget, QCheckBox):
            widget.setChecked(value)
        elif widget.value() != value:
            widget.setValue(value)


def plain_table(view: Widget, name: str, tip: str) -> Widget:
    """A quiet table whose columns share its width."""
    assert isinstance(view, QTableView)
    view.setShowGrid(False)
    view.setWordWrap(False)
    view.setTabKeyNavigation(False)
    view.verticalHeader().hide()
    view.verticalHeader().setMinimumSectionSize(8)
    view.verticalHeader().setDefaultSectionSize(view.fontMetrics().height() + 6)
    view.horizontalHeader().setHighlightSections(False)
    view.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
    view.setSelectionMode(QTableView.SelectionMode.SingleSelection)
    return control(view, name, tip)


def fit_rows(table: QTableView, rows: int, extra: int = 0) -> None:
    """Make a table just tall enough for this many rows of its present font, and `extra` pixels."""
    table.verticalHeader().setDefaultSectionSize(line := table.fontMetrics().height() + 5)
    table.setFixedHeight(rows * line + table.horizontalHeader().sizeHint().height() + 4 + extra)
