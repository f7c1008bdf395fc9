"""The groups of the components: a slider over their tree, and a table in which to name, join and part them."""

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QHeaderView, QSlider, QTableWidget, QTableWidgetItem, QWidget

from gmmviz.explain.summary import group_table, groups_words
from gmmviz.gui.layouts import column, row
from gmmviz.gui.style import swatch
from gmmviz.gui.widgets import button, fit_rows, label, named, plain_table, put, slider, tip_text
from gmmviz.language import _
from gmmviz.model.groups.grouping import Grouping
from gmmviz.workbench import edits
from gmmviz.workbench.bench import Bench

NAME, WEIGHT, MEMBERS = range(3)
MOST_ROWS_SHOWN = 6


def _joined(grouping: Grouping, groups: list[int]) -> Grouping:
    first, *others = (grouping.members[group][0] for group in groups)
    for other in others:
        grouping = grouping.joined(other, first)
    return grouping


class GroupsPanel(QWidget):
    def __init__(self, bench: Bench) -> None:
        super().__init__()
        self._bench = bench
        self._shown: object = None
        self._members: object = None
        self._heading = named("groups_heading", label(tone="heading"))
        tip = _("Left joins the least distinct groups, and right parts them. The fit does not change.")
        self._slider = named("groups_slider", slider(_("Number of groups"), tip, 1, 1, self._cut))
        self._slider.setTickPosition(QSlider.TickPosition.TicksBelow)
        self._slider.sliderPressed.connect(lambda: bench.set_gesture(True))
        self._slider.sliderReleased.connect(lambda: bench.set_gesture(False))
        self._table = plain_table(QTableWidget(0, 3), _("Groups"), _("Select groups to join, or one to part"))
        self._table.setObjectName("groups")
        self._table.setHorizontalHeaderLabels([_("Group"), _("Weight"), _("Components")])
        self._table.horizontalHeader().setDefaultAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
        self._table.horizontalHeader().setSectionResizeMode(WEIGHT, QHeaderView.ResizeMode.ResizeToContents)
        self._table.setSelectionMode(QTableWidget.SelectionMode.ExtendedSelection)
        self._table.setSelectionBehavior(QTableWidget.SelectionBehavior.SelectRows)
        self._table.itemChanged.connect(self._rename)
        self._table.itemSelectionChanged.connect(self._enable)
        self._join = button(
            _("Join"),
            _("Make one group of those selected in the table"),
            lambda: bench.edit(_("Join groups"), edits.with_groups, _joined, self._selected()),
        )
        self._part = button(
            _("Part"),
            _("Cut the selected group in two, where it is least connected"),
            lambda: bench.edit(_("Part group"), edits.with_groups, Grouping.split, self._selected()[0]),
        )
        self._join.setObjectName("join_groups")
        self._part.setObjectName("part_group")
        self.setLayout(column(self._heading, row(self._slider, self._join, self._part), self._table))
        self.hide()

    def _selected(self) -> list[int]:
        """The selected groups, unless the table still shows others than the document's."""
        grouping, rows = self._bench.document.grouping, self._table.selectionModel().selectedRows()
        return sorted(index.row() for index in rows) if grouping and grouping.members == self._members else []

    def _cut(self, count: int) -> None:
        self._bench.edit(_("Change groups"), edits.with_groups, Grouping.cut, count)
        self.refresh()

    def _rename(self, item: QTableWidgetItem) -> None:
        grouping = self._bench.document.grouping
        if grouping is not None and grouping.members == self._members:
            self._bench.edit(_("Name group"), edits.with_groups, Grouping.renamed, item.row(), item.text())
            self._shown = None

    def _enable(self) -> None:
        grouping, selected = self._bench.document.grouping, self._selected()
        self._join.setEnabled(len(selected) > 1)
        self._part.setEnabled(grouping is not None and len(selected) == 1 and len(grouping.members[selected[0]]) > 1)

    def refresh(self) -> None:
        document, theme, table = self._bench.document, self._bench.theme, self._table
        grouping, mixture = document.grouping, document.mixture
        self.setVisible(grouping is not None)
        wanted = (grouping, mixture, theme, self.font())
        if grouping is None or mixture is None or wanted == self._shown:
            return
        self._shown = wanted
        self._heading.setText(groups_words(grouping))
        with QSignalBlocker(self._slider):
            self._slider.setRange(1, grouping.k)
        put(self._slider, grouping.count)
        if grouping.members != self._members:
            self._members = grouping.members
            table.clearSelection()
        with QSignalBlocker(table):
            table.setRowCount(grouping.count)
            for group, (_name, weight, members) in enumerate(group_table(grouping, mixture.weights)[1]):
                name = QTableWidgetItem(swatch(theme.component(group)), grouping.titles[group])
                name.setToolTip(tip_text(_("Double-click to name this group")))
                table.setItem(group, NAME, name)
                for place, text in ((WEIGHT, f"{weight:.3f}"), (MEMBERS, str(members))):
                    item = QTableWidgetItem(text)
                    item.setFlags(item.flags() & ~Qt.ItemFlag.ItemIsEditable)
                    item.setToolTip(tip_text(text))
                    table.setItem(group, place, item)
        fit_rows(table, min(grouping.count, MOST_ROWS_SHOWN))
        self._enable()
