"""A grid on screen: a virtual table under its title, with a menu that copies it."""

from functools import partial
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, QSize, Qt
from PySide6.QtGui import QColor, QFont, QResizeEvent
from PySide6.QtWidgets import QHeaderView, QTableView, QWidget

from gmmviz.explain.sheets.sheet import (
    MOST_COPIED_ROWS,
    USUAL_DIGITS,
    Cell,
    Fixed,
    Grid,
    Logged,
    cell_text,
    copied_text,
)
from gmmviz.gui.layouts import column, row
from gmmviz.gui.storage.exporting import start_copying
from gmmviz.gui.style import swatch
from gmmviz.gui.widgets import label, menu_button, plain_table, tip_text
from gmmviz.language import _, ngettext
from gmmviz.scene.theme import rgba
from gmmviz.workbench.bench import Bench

Index = QModelIndex | QPersistentModelIndex
Role, Align = Qt.ItemDataRole, Qt.AlignmentFlag
FORMATS = {"csv": "CSV", "markdown": "Markdown", "latex": "LaTeX"}
# (digits, whether negligible numbers are shown as ≈ 0), tried in turn until the table fits. If none does, it scrolls.
FITTED_DIGITS = ((USUAL_DIGITS, False), (5, False), (4, False), (3, False), (3, True), (2, True), (3, True))
ALL_DIGITS = 15
PADDING, SWATCH = 9, 10
TINT = 0.3
MEASURED_LINES, MOST_FITTED_COLUMNS = 20, 9
LEAST_NAME_LINES = 3.5  # the width that a long name keeps, in heights of a line
LOG_OF_NEGLIGIBLE = -23_000  # about 1e-9999
_NOTHING = Grid("", "", (), 0, lambda at: ())


def _shown(cell: Cell, digits: int, brief: bool) -> str:
    """Beside a collapsed component an exponent runs to a dozen digits, which `brief` leaves to the tooltip."""
    negligible = brief and isinstance(cell, Logged) and float("-inf") < cell.log < LOG_OF_NEGLIGIBLE
    return "≈ 0" if negligible else cell_text(cell, digits)


class GridModel(QAbstractTableModel):
    def __init__(self, bench: Bench) -> None:
        super().__init__()
        self._bench = bench
        self.grid = _NOTHING
        self.digits, self.brief = USUAL_DIGITS, False

    def show(self, grid: Grid) -> None:
        """The same table with other numbers keeps its place."""
        if (grid.name, grid.rows, grid.header) == (self.grid.name, self.grid.rows, self.grid.header):
            self.grid = grid
        else:
            self.beginResetModel()
            self.grid = grid
            self.endResetModel()

    def rowCount(self, parent: Index | None = None) -> int:
        return self.grid.rows

    def columnCount(self, parent: Index | None = None) -> int:
        return len(self.grid.header)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole) -> Any:
        if orientation != Qt.Orientation.Horizontal or section >= len(self.grid.header):
            return None
        if role == Role.DisplayRole:
            return self.grid.header[section]
        if role == Role.ToolTipRole:
            return tip_text(self.grid.header[section])
        return _alignment(section) if role == Role.TextAlignmentRole else None

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        reader = _READERS.get(role)
        return reader and reader(self, index.row(), index.column())

    def text(self, at: int, place: int) -> str:
        return _shown(self.grid.line(at)[place], self.digits, self.brief)

    def tip(self, at: int, place: int) -> str | None:
        text = cell_text(self.grid.line(at)[place], ALL_DIGITS)
        return tip_text(text) if text else None

    def swatch(self, at: int, place: int) -> Any:
        return (
            None if place or (colour := self.grid.colours(at)) is None else swatch(self._bench.theme.component(colour))
        )

    def background(self, at: int, place: int) -> QColor | None:
        if self.grid.tints and (colour := self.grid.tints[place]) is not None:
            cell = self.grid.line(at)[place]
            opacity = TINT * (cell.value if isinstance(cell, Fixed) else cell == 1)
            return QColor(*rgba(self._bench.theme.component(colour), opacity))
        return QColor(self._bench.theme.border) if at == self.grid.current else None

    def font(self, at: int, place: int) -> QFont | None:
        """Among shaded cells, a grey background would not be enough to mark the current line."""
        if not self.grid.tints or at != self.grid.current:
            return None
        font = QFont()
        font.setBold(True)
        return font


def _alignment(place: int) -> int:
    return int(Align.AlignVCenter | (Align.AlignRight if place else Align.AlignLeft))


_READERS: dict[int, Any] = {
    Role.DisplayRole: GridModel.text,
    Role.ToolTipRole: GridModel.tip,
    Role.DecorationRole: GridModel.swatch,
    Role.FontRole: GridModel.font,
    Role.BackgroundRole: GridModel.background,
    Role.TextAlignmentRole: lambda model, at, place: _alignment(place),
}


class GridView(QWidget):
    def __init__(self, bench: Bench) -> None:
        super().__init__()
        self._bench = bench
        self._model = GridModel(bench)
        self._digits: int | None = None
        self._following = False
        self._title = label(tone="heading", wrap=True)
        self._table = table = plain_table(QTableView(), _("Working"), "")
        table.setModel(self._model)
        table.setIconSize(QSize(SWATCH, SWATCH))
        # The highlight is the bench's focus. Qt's own selection would ask a million rows whether they belong to it.
        table.setSelectionMode(QTableView.SelectionMode.NoSelection)
        table.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        table.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        table.horizontalHeader().setSectionsClickable(False)
        table.horizontalHeader().setMinimumSectionSize(PADDING)
        table.pressed.connect(self._pick)
        table.selectionModel().currentChanged.connect(self._move)
        tip = _("Copy this table, of up to {rows:,} rows, to the digits chosen").format(rows=MOST_COPIED_ROWS)
        copy = menu_button(_("Copy"), tip)
        for kind, name in FORMATS.items():
            action = copy.menu().addAction(_("As {format}").format(format=name), partial(self._copy, kind))
            action.setObjectName(f"copy_table_{kind}")
        self.setLayout(column(row(self._title, copy, spacing=0, grow=self._title), table, spacing=2))

    def show_grid(self, grid: Grid | None, digits: int | None) -> None:
        """With no `digits`, as many are shown as fit."""
        self.setVisible(grid is not None)
        grid, before, table = grid or _NOTHING, self._model.grid, self._table
        self._digits = digits
        self._title.setText(grid.title)
        table.setObjectName(grid.name)
        table.setAccessibleName(grid.title)
        self._following = True
        self._model.show(grid)
        self._fit()
        if grid.current is not None and (grid.name, grid.current) != (before.name, before.current):
            table.setCurrentIndex(self._model.index(grid.current, max(table.currentIndex().column(), 0)))
        self._following = False

    def _move(self, index: QModelIndex, before: QModelIndex) -> None:
        """The arrow keys pick too, but merely gaining the focus does not."""
        if before.isValid() and not self._following:
            self._pick(index)

    def _pick(self, index: QModelIndex) -> None:
        if index.isValid() and (pick := self._model.grid.pick) is not None:
            self._point_at(pick(index.row(), index.column()))

    def _point_at(self, changes: dict[str, Any]) -> None:
        """The table may be a moment behind the document, so what it names must still exist."""
        document, probe = self._bench.document, changes.get("probe")
        if (
            document.mixture is not None
            and changes.get("component", 0) < document.mixture.k
            and (changes.get("row") is None or changes["row"] < document.data.rows)
            and (probe is None or len(probe) == document.mixture.columns)
        ):
            self._bench.set_focus(**changes)

    def _copy(self, kind: str) -> None:
        grid, digits = self._model.grid, self._digits or USUAL_DIGITS

        message = ngettext(
            "Copied {rows:,} row as {format}, to {digits} digits.",
            "Copied {rows:,} rows as {format}, to {digits} digits.",
            grid.rows,
        ).format(rows=grid.rows, format=FORMATS[kind], digits=digits)
        start_copying(self._bench, lambda: copied_text(grid, kind, digits), message)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit()

    def _fit(self) -> None:
        grid, table = self._model.grid, self._table
        if not grid.rows:
            return
        height, bar = table.fontMetrics().height() + 5, table.verticalScrollBar().sizeHint().width()
        room = self.width() - 2 * table.frameWidth() - bar * (grid.rows > grid.most_shown)
        tried = FITTED_DIGITS[-1:] if len(grid.header) > MOST_FITTED_COLUMNS else FITTED_DIGITS
        for digits, brief in [(self._digits, False)] if self._digits else tried:
            widths = self._widths(grid, digits, brief)
            # Shorten the names in the first column before dropping a digit.
            if isinstance(grid.line(0)[0], str) and 0 < sum(widths) - room <= widths[0] - LEAST_NAME_LINES * height:
                widths[0] -= sum(widths) - room
            if sum(widths) <= room:
                break
        spare = max(room - sum(widths), 0)
        self._model.digits, self._model.brief = digits, brief
        for place, width in enumerate(widths):
            table.setColumnWidth(place, width + (spare + place) // len(widths))
        if table.verticalHeader().defaultSectionSize() != height:
            table.verticalHeader().setDefaultSectionSize(height)
        wide = sum(widths) > room
        policy = Qt.ScrollBarPolicy
        table.setHorizontalScrollBarPolicy(policy.ScrollBarAlwaysOn if wide else policy.ScrollBarAlwaysOff)
        frame = table.horizontalHeader().sizeHint().height() + 2 * table.frameWidth() + bar * wide
        table.setFixedHeight(min(grid.rows, grid.most_shown) * height + frame)
        table.viewport().update()
        table.horizontalHeader().viewport().update()

    def _widths(self, grid: Grid, digits: int, brief: bool) -> list[int]:
        """A short table is measured. In a long one, a column has room for the longest number that it could hold."""
        metrics = self._table.fontMetrics()
        whole = grid.rows <= MEASURED_LINES + 1
        lines = [grid.line(at) for at in (range(grid.rows) if whole else (0, grid.rows - 1))]
        widths = []
        for place, title in enumerate(grid.header):
            cells = [line[place] for line in lines]
            texts = [_shown(cell, digits, brief) for cell in cells]
            if not whole and any(isinstance(cell, float) for cell in cells):
                texts.append("-0.0" + "0" * digits)
            widest = metrics.horizontalAdvance(max(texts, key=len))
            if isinstance(cells[0], str):
                widest = min(max(map(metrics.horizontalAdvance, texts)), 8 * metrics.height())
            marked = (SWATCH + 6) * (not place and grid.colours(0) is not None)
            widths.append(max(widest + marked, min(metrics.horizontalAdvance(title), 6 * metrics.height())) + PADDING)
        return widths
