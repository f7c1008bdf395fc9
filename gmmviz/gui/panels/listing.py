"""A short read-only table with a heading, in which a row can be picked."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QHeaderView, QTableWidget, QTableWidgetItem, QWidget

from gmmviz.gui.layouts import column, row
from gmmviz.gui.widgets import fit_rows, label, plain_table, tip_text
from gmmviz.scene.theme import Theme


@dataclass(frozen=True)
class Entry:
    cells: tuple[str, ...]
    tip: str = ""
    greyed: bool = False


class Listing(QWidget):
    def __init__(self, name: str, tip: str, picked: Callable[[int], object] | None = None, most_rows: int = 8) -> None:
        super().__init__()
        self.heading = label(name, "heading", wrap=True)
        self.table = plain_table(QTableWidget(), name, tip)
        self.table.setEditTriggers(QTableWidget.EditTrigger.NoEditTriggers)
        self.table.setSelectionBehavior(QTableWidget.SelectionBehavior.SelectRows)
        self.table.horizontalHeader().setDefaultAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self.table.horizontalHeader().setMinimumSectionSize(28)
        if picked is None:
            self.table.setSelectionMode(QTableWidget.SelectionMode.NoSelection)
        else:
            self.table.cellClicked.connect(lambda at, _column: picked(at))
            self.table.cellActivated.connect(lambda at, _column: picked(at))
        self._most_rows = most_rows
        self._shown: object = None
        self.top = row(self.heading, grow=self.heading)
        self.setLayout(column(self.top, self.table))
        self.hide()

    def fill(self, header: Sequence[str], entries: Sequence[Entry], theme: Theme, current: int | None = None) -> None:
        """With no entries the listing hides. The first column is text, and the others are aligned as numbers."""
        table, wanted = self.table, (tuple(header), tuple(entries), theme, current, self.font())
        if wanted == self._shown:
            return
        self._shown = wanted
        self.setVisible(bool(entries))
        with QSignalBlocker(table):
            table.setRowCount(len(entries))
            table.setColumnCount(len(header))
            table.setHorizontalHeaderLabels(header)
            for at, entry in enumerate(entries):
                for place, text in enumerate(entry.cells):
                    item = QTableWidgetItem(text)
                    item.setForeground(QColor(theme.grey if entry.greyed else theme.ink))
                    item.setToolTip(tip_text(entry.tip or text))
                    side = Qt.AlignmentFlag.AlignRight if place else Qt.AlignmentFlag.AlignLeft
                    item.setTextAlignment(side | Qt.AlignmentFlag.AlignVCenter)
                    table.setItem(at, place, item)
            table.setCurrentCell(-1 if current is None else current, 0)
        if (first := table.horizontalHeaderItem(0)) is not None:
            first.setTextAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
        widest = 6 * (table.fontMetrics().height() + 5)
        table.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        for place, title in enumerate(header):
            texts = (title, *(entry.cells[place] for entry in entries))
            table.setColumnWidth(place, min(max(map(table.fontMetrics().horizontalAdvance, texts)), widest) + 14)
        if header and len(header) <= 7:
            table.horizontalHeader().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        bar = table.horizontalScrollBar().sizeHint().height() * (len(header) > 7)
        fit_rows(table, min(len(entries), self._most_rows), bar)
