"""The component table's rows and cells: each component's weight, and its mean and spread in every column."""

from typing import Any, NamedTuple

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtGui import QColor, QFont

from gmmviz.errors import InputError
from gmmviz.files.tabular import number_text as significant
from gmmviz.gui.style import swatch, themed_icon
from gmmviz.gui.widgets import tip_text
from gmmviz.model.bootstrap import Intervals
from gmmviz.scene.viewport import number_text
from gmmviz.workbench import components, edits
from gmmviz.workbench.bench import Bench
from gmmviz.workbench.draft import Draft, typed_number

Index = QModelIndex | QPersistentModelIndex
Role, Flag = Qt.ItemDataRole, Qt.ItemFlag
NAME, WEIGHT, MEAN, SPREAD, LINK = range(5)
PARTS = {
    False: ("name", "weight", "mean", "sd", "correlation"),
    True: ("name", "weight", "mean", "variance", "covariance"),
}
HEADINGS = {"name": "", "weight": "Weight", "mean": "Mean", "sd": "SD σ", "correlation": "Corr."}
HEADINGS |= {"variance": "Var. σ²", "covariance": "Cov."}
WORDS = {"sd": "standard deviation"}


class Row(NamedTuple):
    component: int  # K for the noise component
    heading: bool  # whether it has the component's name and weight
    column: int | None  # the column whose mean and spread it has
    end: int | None = None  # 0 or 1 where it has the ends of the intervals instead


class ComponentModel(QAbstractTableModel):
    def __init__(self, bench: Bench) -> None:
        super().__init__()
        self.bench = bench
        self.variances = False
        self.draft: Draft | None = None
        self.problem = ""  # why the draft is not yet the model
        self.rows: list[Row] = []
        self._document = bench.document
        self._mixture: object = None
        self._layout: object = None
        self._intervals: Intervals | None = None

    def refresh(self, discard: bool = False) -> None:
        document, before = self.bench.document, self._document
        mixture, replicates = document.mixture, document.replicates
        if mixture is None and document.run is not None and document.data is before.data:
            return  # a start is on its way
        if mixture is not self._mixture or discard:
            self._mixture, self.draft, self.problem = mixture, Draft.of(mixture) if mixture else None, ""
        if replicates is not before.replicates:
            self._intervals = replicates.intervals() if replicates else None
        self._document = document
        layout = mixture and (mixture.k, mixture.columns, mixture.noise is not None, self._intervals is not None)
        if layout != self._layout:
            self.beginResetModel()
            self._layout, self.rows = layout, _rows(*layout) if layout else []
            self.endResetModel()
        elif self.rows:
            self.dataChanged.emit(self.index(0, 0), self.index(len(self.rows) - 1, LINK))

    def rowCount(self, parent: Index | None = None) -> int:
        return len(self.rows)

    def columnCount(self, parent: Index | None = None) -> int:
        return LINK + 1

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole) -> Any:
        if orientation == Qt.Orientation.Horizontal and role == Role.DisplayRole:
            return HEADINGS[PARTS[self.variances][section]]
        return (
            int(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter) if role == Role.TextAlignmentRole else None
        )

    def _cell(self, index: Index) -> tuple[str, int, int, int] | None:
        """The draft's name for the cell, or None if it is empty."""
        row, place = self.rows[index.row()], index.column()
        across = (self._document.view.pair or (0,))[0]
        filled = row.heading if place <= WEIGHT else row.column is not None
        if not filled or (place == LINK and row.column == across) or (row.end is not None and place in (NAME, LINK)):
            return None
        return PARTS[self.variances][place], row.component, row.column or 0, across

    def flags(self, index: Index) -> Qt.ItemFlag:
        row, run = self.rows[index.row()], self._document.run
        if (
            self._cell(index) is None
            or row.end is not None
            or self.draft is None
            or row.component == len(self.draft.weights)
        ):
            return Flag.NoItemFlags
        typed = Flag.ItemIsEditable if run is not None and run.groups is None else Flag.NoItemFlags
        return Flag.ItemIsEnabled | Flag.ItemIsSelectable | typed

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        if role not in _ROLES or self.draft is None:
            return None
        row, cell, document, theme = self.rows[index.row()], self._cell(index), self._document, self.bench.theme
        if role == Role.TextAlignmentRole:
            return int(
                Qt.AlignmentFlag.AlignVCenter
                | (Qt.AlignmentFlag.AlignRight if index.column() else Qt.AlignmentFlag.AlignLeft)
            )
        if role == Role.ForegroundRole:
            collapsed = (
                document.step is not None
                and row.component in document.step.floored
                and index.column() in (NAME, SPREAD)
            )
            return QColor(
                theme.muted if cell is None or row.end is not None else theme.warning if collapsed else theme.ink
            )
        if role == Role.BackgroundRole:
            return QColor(theme.surface) if row.component == self.bench.focus.component else None
        if index.column() == NAME:
            return self._label(row, role, len(self.draft.weights))
        return None if cell is None else self._number(row, cell, role, self.draft)

    def _label(self, row: Row, role: int, k: int) -> Any:
        document, theme = self._document, self.bench.theme
        if row.end is not None:
            return ("    2.5%", "    97.5%")[row.end] if role == Role.DisplayRole else None
        if not row.heading:
            name = document.data.outputs[row.column or 0]
            return name if role == Role.DisplayRole else tip_text(name) if role == Role.ToolTipRole else None
        groups = document.run and document.run.groups
        name = "Noise" if row.component == k else document.name_of(row.component)
        if role == Role.DecorationRole:
            return swatch(
                theme.component(-1 if row.component == k else groups[row.component] if groups else row.component)
            )
        if role == Role.FontRole:
            font = QFont()
            font.setBold(True)
            return font
        if role == Role.ToolTipRole:
            return tip_text(name or "Double-click to name this component")
        return name if role == Role.EditRole or row.component == k else f"{row.component + 1}  {name}"

    def _number(self, row: Row, cell: tuple[str, int, int, int], role: int, draft: Draft) -> Any:
        part, k, column, across = cell
        if role == Role.DecorationRole:
            locked = (k, part if part in ("weight", "mean") else "covariance") in self._document.method.locks
            return themed_icon("lock-simple", self.bench.theme) if locked and row.end is None else None
        if role == Role.FontRole:
            return None
        if k == len(draft.weights):
            value = draft.noise.weight if draft.noise else 0.0
        elif row.end is None or self._intervals is None:
            value = draft.value(*cell)
        else:
            ends = {"weight": self._intervals.weights[k], "mean": self._intervals.means[k, column]}
            value = ends.get(part, self._intervals.standard_deviations[k, column])[row.end] ** (
                1 + (part == "variance")
            )
        if role == Role.EditRole:
            return f"{value:.12g}"
        if role == Role.ToolTipRole:
            names = self._document.data.outputs
            of = {"weight": "", "correlation": f" of {names[column]} with {names[across]}"}
            of["covariance"] = of["correlation"]
            return tip_text(f"{WORDS.get(part, part).capitalize()}{of.get(part, f' of {names[column]}')}: {value:.12g}")
        digits = 6 if draft.means.shape[1] == 1 else 4
        if part in ("weight", "correlation"):
            return f"{value:z.{digits - (1 if part == 'weight' else 2)}f}"
        if part == "mean":
            spread = max(draft.value("sd", k, column), 1e-3 * float(draft.means[:, column].std()), 1e-11 * abs(value))
            return number_text(value, spread / 10 ** (digits - 2))
        return significant(value, digits if 1e-3 < abs(value) < 1e7 else 2)

    def setData(self, index: Index, value: Any, role: int = Role.EditRole) -> bool:
        cell = self._cell(index)
        if cell is None or self.draft is None or value == self.data(index, Role.EditRole):
            return False
        if cell[0] == "name":
            return self.bench.edit("Name component", components.named, cell[1], str(value))
        try:
            self.offer(self.draft.with_value(typed_number(str(value)), *cell))
        except InputError as error:
            self.bench.complain(error)
        return True

    def offer(self, draft: Draft) -> None:
        """Make `draft` the model if it is valid, or else keep it in the table, flagged."""
        try:
            mixture = draft.mixture()
        except InputError as error:
            self.draft, self.problem = draft, str(error)
        else:
            self.bench.edit("Type parameter", edits.with_mixture, mixture)
            if not self.bench.document.data.rows:
                self.bench.look(limits=None)
        self.refresh()


_ROLES = {Role.DisplayRole, Role.EditRole, Role.ToolTipRole, Role.DecorationRole, Role.FontRole}
_ROLES |= {Role.TextAlignmentRole, Role.ForegroundRole, Role.BackgroundRole}


def _rows(k: int, columns: int, noise: bool, intervals: bool) -> list[Row]:
    kinds = [(True, 0)] if columns == 1 else [(True, None), *((False, column) for column in range(columns))]
    ends = (None, 0, 1) if intervals else (None,)
    rows = [Row(component, *kind, end) for component in range(k) for kind in kinds for end in ends]
    return rows + [Row(k, True, None)] * noise
