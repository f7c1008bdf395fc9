"""Choose which columns are fitted, how they are transformed, and which hold labels and row weights."""

from dataclasses import replace

import numpy as np
from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import (
    QDialog,
    QDialogButtonBox,
    QDoubleSpinBox,
    QHeaderView,
    QTableWidget,
    QTableWidgetItem,
    QWidget,
)

from gmmviz.data.column import number_text
from gmmviz.data.readers.text import numerals
from gmmviz.data.transforms import Recipe
from gmmviz.errors import InputError
from gmmviz.fitting.limits import Limit, checked_limits
from gmmviz.fitting.weights import are_sampling_weights
from gmmviz.gui.layouts import GAP, column, form, row
from gmmviz.gui.widgets import button, choice, control, dialog_buttons, label, plain_table, put, tick_box, tip_text
from gmmviz.language import _, half_width
from gmmviz.workbench.dataset import Dataset

HEADINGS = (_("Fit"), "log", "arcsinh", _("Lower limit"), _("Upper limit"), _("Missing"), _("Wraps"))
LIMIT_TIP = _("Tick if the values at this end of {name} are known only to lie beyond it. Type to give another limit.")
COFACTOR_TIP = _("Tick to take the arcsinh of {name}. Type a cofactor, such as 150, to divide by it first.")
ROLE_NOTES = {"id": _("(identifier)"), "label": _("(label)"), "text": _("(text)")}
WEIGHT_NOTES = {
    False: _("Each row is taken to have been observed that many times."),
    True: _("Each row is taken as one observation, and the scale of the weights does not matter."),
    None: _("These whole numbers could be counts or a survey's sampling weights. Which are they?"),
}
FIT, LOG, ARCSINH, LOWER, UPPER, MISSING, WRAP = range(7)
SIDES = {LOWER: "<", UPPER: ">"}
Check, Button, Trigger = Qt.CheckState, QDialogButtonBox.StandardButton, QTableWidget.EditTrigger


def _number_in(item: QTableWidgetItem) -> float | None:
    return numerals.value(half_width(item.text()).strip().replace(",", "."), ".")


class ColumnsDialog(QDialog):
    def __init__(self, parent: QWidget, data: Dataset) -> None:
        super().__init__(parent)
        self.setWindowTitle(_("Columns"))
        self._data = data
        numeric = [each for each in data.table.columns if each.numbers is not None]
        self._names, recipe = [each.name for each in numeric], data.recipe
        self._cofactors: dict[str, float | None] = dict(recipe.cofactor)
        self.table = plain_table(
            QTableWidget(len(numeric), len(HEADINGS)),
            _("Columns"),
            _("Tick the columns to fit, and any transform of each"),
        )
        self.table.setHorizontalHeaderLabels(HEADINGS)
        header = self.table.horizontalHeader()
        header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
        header.setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        header.setSectionResizeMode(FIT, QHeaderView.ResizeMode.Stretch)
        limits = [{name: value for name, own, value in data.limits if own == side} for side in SIDES.values()]
        for at, each in enumerate(numeric):
            ends = (number_text(side.get(each.name, np.nan)) for side in limits)
            texts = (
                f"{each.name}  {ROLE_NOTES.get(each.role, '')}".rstrip(),
                "",
                number_text(dict(recipe.cofactor).get(each.name, np.nan)),
                *ends,
                f"{each.missing or ''}",
                "",
            )
            for place, (text, chosen) in enumerate(
                zip(texts, (data.columns, recipe.log, recipe.arcsinh, *limits, None, dict(recipe.wrap)), strict=True)
            ):
                item = QTableWidgetItem(text)
                item.setFlags(Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable)
                item.setToolTip(tip_text(f"{HEADINGS[place]}: {each.name}"))
                if chosen is not None:
                    item.setFlags(item.flags() | Qt.ItemFlag.ItemIsUserCheckable)
                    item.setCheckState(Check.Checked if each.name in chosen else Check.Unchecked)
                if place in SIDES:
                    item.setData(Qt.ItemDataRole.UserRole, bool(text))
                    item.setFlags(item.flags() | Qt.ItemFlag.ItemIsEditable)
                    item.setToolTip(tip_text(LIMIT_TIP.format(name=each.name)))
                if place == ARCSINH:
                    item.setFlags(item.flags() | Qt.ItemFlag.ItemIsEditable)
                    item.setToolTip(tip_text(COFACTOR_TIP.format(name=each.name)))
                self.table.setItem(at, place, item)
        self.table.setEditTriggers(Trigger.DoubleClicked | Trigger.EditKeyPressed | Trigger.AnyKeyPressed)
        self.table.setColumnHidden(WRAP, not recipe.wrap)  # it is offered by a finding, and taken back here
        self._standardise = tick_box(_("Standardise"), _("Give every column mean 0 and standard deviation 1"))
        self._pca = tick_box(_("PCA, keeping"), _("Fit the leading principal components instead of the columns"))
        percentage = QDoubleSpinBox(minimum=1, maximum=100, decimals=1, suffix="%")
        self._kept = control(percentage, _("Variance kept"), _("The percentage of the variance that PCA keeps"))
        self._whiten = tick_box(_("Whiten"), _("Give every principal component variance 1"))
        none = [(_("none"), None)]
        labels = [
            (each.name, each.name)
            for each in data.table.columns
            if each.role in ("label", "text") or each.name == data.label_column
        ]
        self._label = choice(_("True labels"), _("A column of known classes, to compare the fit with"), none + labels)
        weights = [(name, name) for name in self._names]
        self._weight = choice(
            _("Row weights"), _("A column of counts or of sampling weights"), none + weights, self._weigh_by
        )
        kinds = [(_("counts"), False), (_("sampling weights"), True)]
        self._sampling = choice(
            _("Weights are"), _("What a row's weight stands for"), kinds, lambda _unused: self._recount()
        )
        self._weight_note = label(tone="muted", wrap=True)
        for widget, value in (
            (self._standardise, recipe.standardise),
            (self._pca, recipe.pca is not None),
            (self._kept, 100 * (recipe.pca or 0.99)),
            (self._whiten, recipe.whiten),
            (self._label, data.label_column),
            (self._weight, data.weight_column),
            (self._sampling, data.sampling_weights),
        ):
            put(widget, value)
        self._form = form(*((field.accessibleName(), field) for field in (self._label, self._weight, self._sampling)))
        self._count = label(tone="muted")
        self._buttons = dialog_buttons(self, "Ok")
        every = button(_("All"), _("Fit every column of measurements"), lambda: self._tick(data.table.features))
        tools = row(every, button(_("None"), _("Untick every column"), lambda: self._tick(())), None, self._count)
        transforms = row(self._standardise, self._pca, self._kept, self._whiten, None)
        self.setLayout(
            column(self.table, tools, transforms, self._form, self._weight_note, self._buttons, margin=2 * GAP)
        )
        self.table.itemChanged.connect(self._changed)
        self._recount()
        self.resize(620, 480)

    def _item(self, at: int, place: int) -> QTableWidgetItem:
        item = self.table.item(at, place)
        assert item is not None
        return item

    def _ticked(self, place: int) -> tuple[str, ...]:
        return tuple(name for at, name in enumerate(self._names) if self._item(at, place).checkState() == Check.Checked)

    def _tick(self, names: tuple[str, ...]) -> None:
        wanted = set(names)
        with QSignalBlocker(self.table):
            for at, name in enumerate(self._names):
                self._item(at, FIT).setCheckState(Check.Checked if name in wanted else Check.Unchecked)
        self._recount()

    def _weigh_by(self, name: str | None) -> None:
        self._tick(tuple(other for other in self._ticked(FIT) if other != name))
        if name is not None:
            table, columns = self._data.table, self._ticked(FIT) or self._data.columns
            weights, *values = (np.asarray(table.column(each).numbers) for each in (name, *columns))
            put(self._sampling, are_sampling_weights(weights, np.column_stack(values), name))
            self._recount()

    def _settle_cofactor(self, item: QTableWidgetItem) -> None:
        """A typed number brings its tick, and goes with it."""
        typed = _number_in(item)
        cofactor = typed if typed is not None and 0 < typed < np.inf else None
        is_new = cofactor != self._cofactors.get(name := self._names[item.row()])
        with QSignalBlocker(self.table):
            if cofactor and is_new:
                item.setCheckState(Check.Checked)
            self._cofactors[name] = cofactor if item.checkState() == Check.Checked else None
            item.setText(number_text(self._cofactors[name] or np.nan))

    def _changed(self, item: QTableWidgetItem) -> None:
        if item.column() == ARCSINH:
            self._settle_cofactor(item)
        if item.column() in (LOG, ARCSINH) and item.checkState() == Check.Checked:
            self._item(item.row(), LOG + ARCSINH - item.column()).setCheckState(Check.Unchecked)
        if item.column() in SIDES:
            self._settle_limit(item)
        self._recount()

    def _settle_limit(self, item: QTableWidgetItem) -> None:
        """A tick by itself means the column's own end, and a typed number brings its tick."""
        numbers = np.asarray(self._data.table.column(self._names[item.row()]).numbers)
        ticked, was_ticked = item.checkState() == Check.Checked, item.data(Qt.ItemDataRole.UserRole)
        limit = _number_in(item) if ticked or not was_ticked else None
        if ticked and limit is None and np.isfinite(numbers).any():
            limit = float((np.min if item.column() == LOWER else np.max)(numbers[np.isfinite(numbers)]))
        with QSignalBlocker(self.table):
            item.setText("" if limit is None else number_text(limit))
            item.setCheckState(Check.Unchecked if limit is None else Check.Checked)
            item.setData(Qt.ItemDataRole.UserRole, limit is not None)

    def _limits(self) -> tuple[Limit, ...]:
        return tuple(
            (name, side, float(self._item(self._names.index(name), place).text()))
            for place, side in SIDES.items()
            for name in self._ticked(place)
        )

    def _recount(self) -> None:
        count = len(self._ticked(FIT))
        self._count.setText(_("{count} chosen").format(count=count) if count else _("Tick at least one column"))
        weighted, sampling = self._weight.currentData() is not None, self._sampling.currentData()
        self._form.setRowVisible(self._sampling, weighted)
        self._weight_note.setText(WEIGHT_NOTES[sampling])
        self._weight_note.setVisible(weighted)
        try:
            checked_limits(self._limits())
        except InputError as error:
            self._count.setText(str(error))
            count = 0
        self._buttons.button(Button.Ok).setEnabled(bool(count) and not (weighted and sampling is None))

    def chosen(self) -> tuple[Dataset, Recipe]:
        """The data, and the recipe that it is still to learn."""
        columns = self._ticked(FIT)
        columns = self._data.columns if set(columns) == set(self._data.columns) else columns
        log, arcsinh = (tuple(name for name in self._ticked(place) if name in columns) for place in (LOG, ARCSINH))
        kept = self._kept.value() / 100 if self._pca.isChecked() else None
        periods = dict(self._data.recipe.wrap)
        wrap = tuple((name, periods.get(name, 0.0)) for name in self._ticked(WRAP) if name in columns)
        cofactor = tuple((name, value) for name in arcsinh if (value := self._cofactors.get(name)))
        recipe = Recipe(log, arcsinh, self._standardise.isChecked(), kept, self._whiten.isChecked(), wrap, cofactor)
        roles = {"label_column": self._label.currentData(), "weight_column": self._weight.currentData()}
        sampling = bool(roles["weight_column"] and self._sampling.currentData())
        data = replace(self._data, columns=columns, sampling_weights=sampling, limits=self._limits(), **roles)
        if data.weight_column not in (None, self._data.weight_column) and not sampling:
            # Counts beside a grid of midpoints make a histogram, as they do on the command line.
            data = replace(data, table=data.table.with_roles({roles["weight_column"]: "count"}))
        return data, recipe
