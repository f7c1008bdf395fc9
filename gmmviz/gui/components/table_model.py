"""The component table's rows and cells: each component's weight, and its mean and spread in every column."""

from typing import Any, NamedTuple

import numpy as np
from PySide6.QtCore import QAbstractTableModel, Qt
from PySide6.QtGui import QIcon

from gmmviz.data.tabular import number_text as significant
from gmmviz.errors import InputError
from gmmviz.gui.spreadsheet import Index
from gmmviz.gui.style import swatch, themed_icon
from gmmviz.gui.widgets import tip_text
from gmmviz.language import _
from gmmviz.model.selection.bootstrap import Intervals
from gmmviz.model.variations.locks import PROPORTION, SHAPE, coordinate_lock
from gmmviz.scene.viewport import number_text
from gmmviz.workbench import components, edits
from gmmviz.workbench.bench import Bench
from gmmviz.workbench.draft import Draft, typed_number

Role, Flag = Qt.ItemDataRole, Qt.ItemFlag
NAME, WEIGHT, MEAN, SPREAD, LINK = range(5)
PARTS = {
    False: ("name", "weight", "mean", "sd", "correlation"),
    True: ("name", "weight", "mean", "variance", "covariance"),
}
# Each part's heading and tooltip.
WORDS = {
    "name": ("", ""),
    "weight": (_("Weight"), _("Weight: {value}")),
    "mean": (_("Mean"), _("Mean of {column}: {value}")),
    "sd": (_("SD σ"), _("Standard deviation of {column}: {value}")),
    "variance": (_("Var. σ²"), _("Variance of {column}: {value}")),
    "correlation": (_("Corr."), _("Correlation of {column} with {other}: {value}")),
    "covariance": (_("Cov."), _("Covariance of {column} with {other}: {value}")),
}


class Row(NamedTuple):
    component: int  # K for the noise component
    heading: bool  # whether it has the component's name and weight
    column: int | None  # the column whose mean and spread it has
    end: int | None = None  # 0 or 1 where it has the ends of the intervals instead


class Look(NamedTuple):
    text: str
    colour: str
    chosen: bool  # its component is the selected one
    icon: QIcon | None = None
    bold: bool = False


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
            return WORDS[PARTS[self.variances][section]][0]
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
        is_noise = self.draft is None or row.component == len(self.draft.weights)
        if self._cell(index) is None or row.end is not None or is_noise:
            return Flag.NoItemFlags
        typed = Flag.ItemIsEditable if run is not None and run.class_of is None else Flag.NoItemFlags
        return Flag.ItemIsEnabled | Flag.ItemIsSelectable | typed

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        if role not in _ROLES or self.draft is None:
            return None
        row, cell = self.rows[index.row()], self._cell(index)
        if index.column() == NAME:
            return self._label(row, role, len(self.draft.weights))
        return None if cell is None else self._number(row, cell, role, self.draft)

    def look(self, index: Index) -> Look:
        row, cell, document, theme = self.rows[index.row()], self._cell(index), self._document, self.bench.theme
        text, chosen = self.data(index) or "", row.component == self.bench.focus.component
        if cell is None or row.end is not None or self.draft is None:
            return Look(text, theme.muted, chosen)
        part, k = cell[:2]
        collapsed = k in document.collapsed and index.column() in (NAME, SPREAD)
        colour = theme.warning if collapsed else theme.ink
        if part == "name":
            owners = document.grouping.labels if document.grouping else document.class_of
            place = -1 if k == len(self.draft.weights) else owners[k] if owners else k
            return Look(text, colour, chosen, swatch(theme.component(place)), bold=True)
        holding = {
            "weight": ("weight", PROPORTION),
            "mean": ("mean", coordinate_lock(cell[2])),
            "correlation": ("covariance", SHAPE),
        }
        locked = any((k, lock) in document.method.locks for lock in holding.get(part, ("covariance",)))
        return Look(text, colour, chosen, themed_icon("lock-simple", theme) if locked else None)

    def _label(self, row: Row, role: int, k: int) -> str | None:
        if row.end is not None:
            return ("    2.5%", "    97.5%")[row.end] if role == Role.DisplayRole else None
        if not row.heading:
            name = self._document.data.outputs[row.column or 0]
            return tip_text(name) if role == Role.ToolTipRole else name
        name = _("Noise") if row.component == k else self._document.name_of(row.component)
        if role == Role.ToolTipRole:
            return tip_text(name or _("Double-click to name this component"))
        return name if role == Role.EditRole or row.component == k else f"{row.component + 1}  {name}"

    def _number(self, row: Row, cell: tuple[str, int, int, int], role: int, draft: Draft) -> str:
        part, k, column, across = cell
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
            return tip_text(WORDS[part][1].format(column=names[column], other=names[across], value=f"{value:.12g}"))
        digits = 6 if draft.means.shape[1] == 1 else 4
        if part in ("weight", "correlation"):
            return f"{value:z.{digits - (1 if part == 'weight' else 2)}f}"
        if part == "mean":
            sd, apart = draft.value("sd", k, column), float(np.ptp(draft.means[:, column]))
            if self._document.method.k_means:  # its one SD is of all the columns together
                sd = min(sd, apart or sd)
            spread = max(sd, 1e-3 * apart, 1e-11 * abs(value))
            return number_text(value, spread / 10 ** (digits - 2))
        return significant(value, digits if 1e-3 < abs(value) < 1e7 else 2)

    @property
    def _outdated(self) -> bool:
        """Whether the table, which follows a moment later, still shows a model that has been replaced."""
        present, shown = self.bench.document.run, self._document.run
        return present is None or shown is None or present.identity is not shown.identity

    def setData(self, index: Index, value: Any, role: int = Role.EditRole) -> bool:
        cell = self._cell(index)
        if cell is None or self.draft is None or self._outdated or value == self.data(index, Role.EditRole):
            return False
        if cell[0] == "name":
            return self.bench.edit(_("Name component"), components.named, cell[1], str(value))
        try:
            self.offer(self.draft.with_value(typed_number(str(value)), *cell))
        except InputError as error:
            self.bench.show_error(error)
        return True

    def offer(self, draft: Draft) -> None:
        """Make `draft` the model if it is valid, or else keep it in the table, flagged."""
        if self._outdated:
            return
        try:
            mixture = draft.mixture()
        except InputError as error:
            self.draft, self.problem = draft, str(error)
        else:
            self.bench.edit(_("Type parameter"), edits.with_mixture, mixture)
            if not self.bench.document.data.rows:
                self.bench.set_view(limits=None)
        self.refresh()


_ROLES = {Role.DisplayRole, Role.EditRole, Role.ToolTipRole}


def _rows(k: int, columns: int, noise: bool, intervals: bool) -> list[Row]:
    kinds = [(True, 0)] if columns == 1 else [(True, None), *((False, column) for column in range(columns))]
    ends = (None, 0, 1) if intervals else (None,)
    rows = [Row(component, *kind, end) for component in range(k) for kind in kinds for end in ends]
    return rows + [Row(k, True, None)] * noise
