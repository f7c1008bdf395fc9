"""Small builders that arrange widgets."""

from collections.abc import Iterable
from typing import Any

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QBoxLayout, QFormLayout, QFrame, QHBoxLayout, QLayout, QScrollArea, QVBoxLayout, QWidget

GAP = 8
LAYOUT_MILLISECONDS = 30
Item = QWidget | QLayout | None


def _filled(layout: QBoxLayout, items: Iterable[Item], margin: int, spacing: int, grow: Item) -> Any:
    layout.setContentsMargins(margin, margin, margin, margin)
    layout.setSpacing(spacing)
    for item in items:
        if item is None:
            layout.addStretch(1)
        elif isinstance(item, QLayout):
            layout.addLayout(item, item is grow)
        else:
            layout.addWidget(item, item is grow)
    return layout


def row(*items: Item, margin: int = 0, spacing: int = GAP, grow: Item = None) -> QHBoxLayout:
    """None is a stretch. The item `grow` takes any spare room."""
    return _filled(QHBoxLayout(), items, margin, spacing, grow)


def column(*items: Item, margin: int = 0, spacing: int = GAP, grow: Item = None) -> QVBoxLayout:
    return _filled(QVBoxLayout(), items, margin, spacing, grow)


def form(*lines: tuple[str, QWidget | QLayout]) -> QFormLayout:
    """Fields that fill the width, each after its caption."""
    made = QFormLayout()
    made.setSpacing(GAP)
    made.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
    for caption, field in lines:
        made.addRow(caption, field)
    return made


def holder(layout: QLayout) -> QWidget:
    """A layout as a widget, which can be hidden."""
    made = QWidget()
    made.setLayout(layout)
    return made


def scrolling(content: QWidget) -> QScrollArea:
    """`content`, scrolling up and down only."""
    area = QScrollArea(widgetResizable=True)
    area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    area.setFrameShape(QFrame.Shape.NoFrame)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    area.setWidget(content)
    return area


def reveal(widget: QWidget) -> None:
    """Scroll to `widget`, once its panel has been laid out afresh."""
    area = widget.parentWidget()
    while area is not None and not isinstance(area, QScrollArea):
        area = area.parentWidget()
    if area is not None:
        QTimer.singleShot(LAYOUT_MILLISECONDS, widget, lambda: area.ensureWidgetVisible(widget, 0, GAP))
