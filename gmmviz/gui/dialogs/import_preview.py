"""The import dialog's grid: the first rows as they will be read, under a choice of role for each column."""

import math
from collections.abc import Mapping
from functools import partial
from typing import Any

from PySide6 import QtWidgets as W
from PySide6.QtCore import Qt, Signal

from gmmviz.data.column import Column, ErrorOf, number_text, shortened
from gmmviz.data.readers.options import NUMERIC_ROLES
from gmmviz.data.table import Table
from gmmviz.gui.widgets import described, put, refill
from gmmviz.language import _

ROWS_SHOWN = 50
COLUMNS_SHOWN = 200
_ROLES = {
    "feature": _("Feature"),
    "label": _("Label"),
    "id": _("Id"),
    "text": _("Text"),
    "count": _("Count"),
    "error": _("Error"),
}
_ROLE_HELP = _(
    "A feature is fitted, and a label is a known group to compare with. Ids and text are only carried along. "
    "A count says how often its row was seen, and an error is the uncertainty of a feature."
)
# By the factor and the relativeness of an ErrorOf, the scale as `Table.with_errors` takes it.
_SCALES = {(1.0, False): "1σ", (0.5, False): "2σ", (0.01, True): "1σ%", (0.005, True): "2σ%"}
_CHOICE_ROWS = 3


class PreviewGrid(W.QTableWidget):
    role_chosen = Signal(str, str)  # the column and its role
    error_chosen = Signal(str, str, str)  # the column, its feature, and its scale or ""

    def __init__(self) -> None:
        super().__init__()
        self._names: tuple[str, ...] = ()
        self.setObjectName("preview")
        described(self, _("Preview"), _("The first rows, as they will be read"))
        self.setEditTriggers(W.QAbstractItemView.EditTrigger.NoEditTriggers)
        self.setSelectionMode(W.QAbstractItemView.SelectionMode.NoSelection)
        self.setTabKeyNavigation(False)
        self.setWordWrap(False)
        self.horizontalHeader().setHighlightSections(False)

    def show_lines(self, lines: tuple[str, ...]) -> None:
        self._names = ()
        self.setRowCount(0)  # removes the boxes too
        self._resize([_("The lines as they stand")], [str(line + 1) for line in range(len(lines))])
        for at, line in enumerate(lines):
            self.setItem(at, 0, W.QTableWidgetItem(shortened(line.replace("\t", " → "), 200)))

    def show_table(self, table: Table) -> None:
        """While the columns stay the same so do their boxes, so that the keyboard keeps its place."""
        columns = table.take(slice(ROWS_SHOWN)).columns
        # The class column of a wide table is most often the last.
        columns = columns if len(columns) <= COLUMNS_SHOWN else (*columns[: COLUMNS_SHOWN - 10], *columns[-10:])
        if self._names != table.names:
            self.setRowCount(0)
        self._names = table.names
        rows = [_("Role"), _("Error of"), _("Scale"), *(str(at + 1) for at in range(len(columns[0])))]
        self._resize([shortened(column.name) for column in columns], rows)
        for place, column in enumerate(columns):
            side = Qt.AlignmentFlag.AlignLeft if column.numbers is None else Qt.AlignmentFlag.AlignRight
            for at, text in enumerate(_as_read(column), start=_CHOICE_ROWS):
                item = W.QTableWidgetItem(shortened(text))
                item.setTextAlignment(side | Qt.AlignmentFlag.AlignVCenter)
                self.setItem(at, place, item)
            self._show_choices(place, column, table.features)
        for row in range(1, _CHOICE_ROWS):
            self.setRowHidden(row, not any(column.error for column in columns))
        self.resizeColumnsToContents()
        for row in range(_CHOICE_ROWS):
            self.resizeRowToContents(row)

    def _resize(self, headings: list[str], row_names: list[str]) -> None:
        self.setRowCount(len(row_names))
        self.setColumnCount(len(headings))
        self.setHorizontalHeaderLabels(headings)
        self.setVerticalHeaderLabels(row_names)
        self.horizontalHeader().setStretchLastSection(not self._names)

    def _show_choices(self, place: int, column: Column, features: tuple[str, ...]) -> None:
        roles = {role: text for role, text in _ROLES.items() if role not in NUMERIC_ROLES or column.numbers is not None}
        box = self._box(0, place, column.name, roles, column.role)
        box.setObjectName(f"role:{column.name}")
        described(box, _("Role of {name}").format(name=column.name), _ROLE_HELP)
        error: ErrorOf | None = column.error
        if error is None or error.correlated_with:
            for row in range(1, _CHOICE_ROWS):
                self.removeCellWidget(row, place)
            return
        box = self._box(1, place, column.name, {name: shortened(name, 20) for name in (*features, error.of)}, error.of)
        described(box, _("Feature of {name}").format(name=column.name), _("The feature whose error this is"))
        scale = _SCALES.get((error.factor, error.relative), "")
        scales = {one: one for one in _SCALES.values()} | ({} if scale else {"": _("As named")})
        box = self._box(2, place, column.name, scales, scale)
        tip = _("One or two standard deviations, in the feature's units or in percent of its value")
        described(box, _("Scale of {name}").format(name=column.name), tip)

    def _box(self, row: int, place: int, name: str, choices: Mapping[str, str], current: str) -> W.QComboBox:
        box = self.cellWidget(row, place)
        if not isinstance(box, W.QComboBox):
            box = W.QComboBox()
            box.currentIndexChanged.connect(partial(self._chosen, row, place, name))
            self.setCellWidget(row, place, box)
        refill(box, ((text, value) for value, text in choices.items()))
        put(box, current)
        return box

    def _chosen(self, row: int, place: int, name: str, _index: int) -> None:
        boxes: Any = [self.cellWidget(at, place) for at in range(_CHOICE_ROWS)]
        if row:
            self.error_chosen.emit(name, boxes[1].currentData(), boxes[2].currentData())
        else:
            self.role_chosen.emit(name, boxes[0].currentData())


def _as_read(column: Column) -> list[str]:
    """A feature shows its numbers, so that a wrong decimal mark is plain to see. Other cells show their text."""
    written = column.text()
    if column.role not in NUMERIC_ROLES or column.numbers is None:
        return written
    shown = [number_text(number) for number in column.numbers.tolist()]
    for at, (low, high) in enumerate([] if column.bounds is None else column.bounds.tolist()):
        if low < high:
            shown[at] = (
                f"< {high:.10g}"
                if low == -math.inf
                else f"> {low:.10g}"
                if high == math.inf
                else f"{low:.10g} – {high:.10g}"
            )
    return (
        shown
        if column.dirty is None
        else [text if line else own for text, own, line in zip(written, shown, column.dirty, strict=True)]
    )
