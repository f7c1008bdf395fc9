"""The Rows tab: the data as a table in which to see, type and delete rows. Its selection is the canvas's."""

from typing import Any

import numpy as np
from PySide6.QtCore import QAbstractTableModel, QEvent, QModelIndex, QObject, Qt
from PySide6.QtGui import QColor, QKeyEvent
from PySide6.QtWidgets import QApplication, QHeaderView, QTableView, QWidget

from gmmviz.data.column import number_text
from gmmviz.errors import InputError
from gmmviz.gui.layouts import GAP, column, row
from gmmviz.gui.spreadsheet import Cells, Index, Spreadsheet
from gmmviz.gui.widgets import button, label, named, plain_table, tip_text
from gmmviz.language import _, ngettext
from gmmviz.workbench import rows
from gmmviz.workbench.bench import Bench
from gmmviz.workbench.draft import typed_cell

Role, Flag, Key, Align = Qt.ItemDataRole, Qt.ItemFlag, Qt.Key, Qt.AlignmentFlag
SHOWN_DIGITS = 7
MOST_STRETCHED_COLUMNS = 3
COLUMN_WIDTH_IN_LINES = (5, 8)


class RowsModel(QAbstractTableModel):
    """The fitted columns and row weights, which can be typed, then the table's others. A last line takes a new row."""

    def __init__(self, bench: Bench) -> None:
        super().__init__()
        self.bench = bench
        self.dataset = bench.document.data
        self.names: tuple[str, ...] = ()
        self.chosen = range(0)  # the rows that are selected
        self._typed_columns = 0
        self._pending: dict[str, float] = {}  # the new row's cells so far
        self.refresh()

    def refresh(self) -> None:
        data, before = self.bench.document.data, self.dataset.rows
        if data is self.dataset and self.names:
            return
        typed = dict.fromkeys((*data.columns, *filter(None, [data.weight_column])))
        names = tuple(typed | dict.fromkeys(data.table.names))
        if (names, len(typed)) != (self.names, self._typed_columns):
            self.beginResetModel()
            self.dataset, self.names, self._typed_columns, self._pending = data, names, len(typed), {}
            self.endResetModel()
        elif data.rows > before:  # unlike a reset, this keeps the current cell and the scroll position
            self.beginInsertRows(QModelIndex(), before + 1, data.rows)
            self.dataset = data
            self.endInsertRows()
        elif data.rows < before:
            self.beginRemoveRows(QModelIndex(), data.rows + 1, before)
            self.dataset = data
            self.endRemoveRows()
        else:
            self.dataset = data

    def rowCount(self, parent: Index | None = None) -> int:
        return self.dataset.rows + 1

    def columnCount(self, parent: Index | None = None) -> int:
        return len(self.names)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole) -> Any:
        if role == Role.TextAlignmentRole:
            return int(Align.AlignRight | Align.AlignVCenter)
        if orientation == Qt.Orientation.Vertical:
            return (f"{section + 1:,}" if section < self.dataset.rows else "+") if role == Role.DisplayRole else None
        if role == Role.ToolTipRole:
            return tip_text(self.names[section])
        return self.names[section] if role == Role.DisplayRole else None

    def flags(self, index: Index) -> Qt.ItemFlag:
        return Flag.ItemIsEnabled | (Flag.ItemIsEditable if index.column() < self._typed_columns else Flag.NoItemFlags)

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        at, typed = index.row(), index.column() < self._typed_columns
        if role == Role.TextAlignmentRole:
            return int(Align.AlignRight | Align.AlignVCenter)
        if role == Role.BackgroundRole:
            return QColor(self.bench.theme.border) if at in self.chosen else None
        if role == Role.ForegroundRole:
            return None if typed else QColor(self.bench.theme.muted)
        if role not in (Role.DisplayRole, Role.EditRole):
            return None
        name = self.names[index.column()]
        if at < self.dataset.rows:
            cell = self.dataset.table.column(name).take(slice(at, at + 1))
            if not typed or cell.numbers is None or (cell.cells is not None and cell.cells.codes[0] >= 0):
                return cell.text()[0]
            value = cell.numbers.item()
        elif name in self._pending:
            value = self._pending[name]
        else:
            return ""
        if np.isnan(value):
            return "?"
        return number_text(value) if role == Role.EditRole else f"{value:.{SHOWN_DIGITS}g}"

    def setData(self, index: Index, value: Any, role: int = Role.EditRole) -> bool:
        bench, at, name = self.bench, index.row(), self.names[index.column()]
        if bench.document.data is not self.dataset or value == self.data(index, Role.EditRole):
            return False
        try:
            number = typed_cell(str(value))
        except InputError as error:
            bench.show_error(error)
            return False
        if at < self.dataset.rows:
            bench.edit(_("Change a value"), rows.with_cell, at, name, number)
            bench.set_focus(row=at)
        else:
            self._pending[name] = number
            if self._pending.keys() >= {*self.dataset.columns} and bench.edit(
                _("Add row"), rows.with_row, self._pending
            ):
                self._pending = {}
        self.refresh()
        return True


class RowsPanel(QWidget):
    def __init__(self, bench: Bench) -> None:
        super().__init__()
        self._bench, self._model = bench, RowsModel(bench)
        self._anchor = 0  # where a selection with Shift began
        self._following = False
        self._shown: object = None
        tip = _("Type over a number, or in the last line to add a point. ? is a missing value.")
        self.table = table = plain_table(Spreadsheet(self._model, Cells(self._model)), _("Rows"), tip)
        table.setObjectName("rows")
        # Qt's own selection asks every row whether it is selected, which stalls a long table.
        table.setSelectionMode(QTableView.SelectionMode.NoSelection)
        table.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        table.verticalHeader().show()
        table.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        for header in (table.horizontalHeader(), table.verticalHeader()):
            header.setSectionsClickable(False)
        table.horizontalHeader().setTextElideMode(Qt.TextElideMode.ElideMiddle)
        table.setCornerButtonEnabled(False)
        table.selectionModel().currentChanged.connect(self._select)
        table.pressed.connect(self._select)
        table.installEventFilter(self)
        add = named("new_row", button(_("New row"), _("Go to the last line, to type a new point"), self.start_new_row))
        self._delete = button("", _("Delete the selected rows. Hold Shift to select several."), self._delete_rows)
        self._delete.setObjectName("delete_rows")
        self.setLayout(column(row(add, self._delete, None), table, label(tip, "muted", wrap=True), margin=GAP))

    def start_new_row(self) -> None:
        self.table.setFocus()
        self.table.setCurrentIndex(self._model.index(self._model.dataset.rows, 0))

    def _select(self, index: QModelIndex) -> None:
        if self._following or not index.isValid() or self._bench.document.data is not self._model.dataset:
            return
        at, count = index.row(), self._model.dataset.rows
        if not (self._model.chosen and QApplication.keyboardModifiers() & Qt.KeyboardModifier.ShiftModifier):
            self._anchor = at
        chosen = self._model.chosen = range(min(at, self._anchor), min(max(at, self._anchor) + 1, count))
        several = np.arange(chosen.start, chosen.stop) if len(chosen) > 1 else None
        self._bench.set_focus(row=min(at, count - 1) if chosen else None, probe=None, highlighted=several)
        self.refresh()

    def _delete_rows(self) -> None:
        model = self._model
        if (chosen := model.chosen) and self._bench.document.data is model.dataset:
            place = self.table.currentIndex().column()
            self._bench.edit(_("Delete rows"), rows.without_rows, np.arange(chosen.start, chosen.stop))
            self.refresh()
            self.table.setCurrentIndex(model.index(chosen.start, place))
            self._select(self.table.currentIndex())

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """Here the delete keys delete rows, and not the selected component."""
        if not isinstance(event, QKeyEvent) or event.key() not in (Key.Key_Delete, Key.Key_Backspace):
            return False
        if event.type() == QEvent.Type.KeyPress:
            self._delete_rows()
        event.accept()
        return True

    def refresh(self) -> None:
        model, table, selected = self._model, self.table, self._bench.focus.row
        self._following = True
        model.refresh()
        if selected is None:
            model.chosen = range(0)
        elif selected not in model.chosen or self._bench.focus.highlighted is None:
            self._anchor, model.chosen = selected, range(selected, selected + 1)
            if table.currentIndex().row() != selected:
                table.setCurrentIndex(model.index(selected, max(table.currentIndex().column(), 0)))
        self._following = False
        if (wanted := (model.dataset, model.chosen, self._bench.theme, self.font())) == self._shown:
            return
        self._shown, count, metrics = wanted, len(model.chosen), table.fontMetrics()
        self._delete.setEnabled(bool(count))
        self._delete.setText(ngettext("Delete row", "Delete {count:,} rows", count or 1).format(count=count))
        stretched = len(model.names) <= MOST_STRETCHED_COLUMNS
        across, down = table.horizontalHeader(), table.verticalHeader()
        least, most = (lines * metrics.height() for lines in COLUMN_WIDTH_IN_LINES)
        across.setDefaultSectionSize(min(max(metrics.horizontalAdvance(max(model.names, key=len)) + GAP, least), most))
        across.setSectionResizeMode(QHeaderView.ResizeMode.Stretch if stretched else QHeaderView.ResizeMode.Interactive)
        down.setFixedWidth(metrics.horizontalAdvance(f"{max(model.rowCount(), 10):,}") + 2 * GAP)
        table.viewport().update()
        down.viewport().update()
