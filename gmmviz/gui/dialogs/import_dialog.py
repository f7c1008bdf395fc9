"""Choose how a table is read, with a preview of its first rows that follows every change."""

from collections.abc import Mapping
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from PySide6 import QtWidgets as W
from PySide6.QtCore import QSignalBlocker, QTimer
from PySide6.QtGui import QRegularExpressionValidator

from gmmviz.data.column import Column
from gmmviz.data.readers.meaning.errors import split_scale
from gmmviz.data.readers.options import NUMERIC_ROLES, ONE_COLUMN, ReadOptions, Role
from gmmviz.data.readers.preview import Preview, Previewer
from gmmviz.data.readers.text.numerals import UNSTATED_LIMIT, is_reversed
from gmmviz.gui.dialogs.import_preview import PreviewGrid
from gmmviz.gui.layouts import GAP, column, holder, row
from gmmviz.gui.widgets import button, choice, described, dialog_buttons, label, named, put, without_flags
from gmmviz.language import _, pgettext

ENCODINGS = {
    "UTF-8": "utf-8",
    "UTF-16": "utf-16",
    _("Chinese (GBK)"): "gb18030",
    _("Western (1252)"): "cp1252",
    _("Central European"): "cp1250",
    _("Cyrillic (1251)"): "cp1251",
    _("Japanese"): "cp932",
    _("Korean"): "cp949",
    _("Chinese (Big5)"): "big5",
}
SEPARATORS = {
    _("Comma"): ",",
    _("Semicolon"): ";",
    _("Tab"): "\t",
    _("Space"): " ",
    _("Bar"): "|",
    _("None"): ONE_COLUMN,
}
# By field of ReadOptions, the label and tip of its check box.
SWITCHES = {
    "stack": (_("Stack the columns"), _("The columns are samples of one variable")),
    "transpose": (_("Transpose"), _("Each column is a point")),
    "size_line": (_("Skip the size line"), _("The first line gives the size of the table")),
    "keep_codes": (_("Keep codes as numbers"), _("Read a code such as -999 as a number, not as a missing value")),
}
MOST_DIRTY_WORDS = 3  # more kinds than this point to a wrong setting, not to missing values
_BRIEF_WAIT = 0.05  # seconds; a preview that takes longer arrives by timer


class ImportDialog(W.QDialog):
    """`source` is a file or pasted text, and `problem` is why it did not open with `options`."""

    def __init__(
        self, parent: W.QWidget | None, source: Path | str, options: ReadOptions | None = None, problem: str = ""
    ) -> None:
        super().__init__(parent)
        self._given = options or ReadOptions()
        self._problem = problem
        self._chosen = self._given  # the roles, errors and switches; the other options are in their controls
        self._previewer = Previewer(source)
        self._preview = Preview(None)
        # A large workbook takes seconds to unpack, and the window must go on answering.
        self._worker = ThreadPoolExecutor(1, thread_name_prefix="preview")
        self._pending: Future[Preview] | None = None
        self._timer = QTimer(self, interval=30)
        self._timer.timeout.connect(self._collect)
        self.setObjectName("import_dialog")
        is_file = isinstance(source, Path)
        self.setWindowTitle(_("Import {name}").format(name=Path(source).name) if is_file else _("Import pasted data"))
        self._make_controls()
        self._lay_out()
        self.resize(880, 600)
        self._refresh()

    def options(self) -> ReadOptions:
        """What the user chose. Whatever was left automatic stays so, and is judged on the whole file."""
        return replace(
            self._chosen,
            encoding=self.encoding.currentData(),
            separator=self.separator.currentData(),
            decimal=self.decimal.currentData(),
            header_row=self.header_row.currentData(),
            sheet=self.sheet.currentData(),
            total=int(self.total.text()) if self.total.text() not in ("", "1") else None,
            missing=tuple(word.strip() for word in self.missing.text().replace("；", ";").split(";") if word.strip()),
        )

    def done(self, result: int) -> None:
        self._timer.stop()
        self._worker.shutdown(wait=self._pending is None, cancel_futures=True)
        super().done(result)

    def _make_controls(self) -> None:
        lines = {_("None"): 0} | {_("Line {line}").format(line=line): line for line in range(1, 101)}
        marks = {pgettext("decimal mark", "Point"): ".", _("Comma"): ","}
        self.sheet = self._choice("sheet", _("Table"), _("Which sheet, array or table of the file to read"), {})
        self.encoding = self._choice("encoding", _("Encoding"), _("Change this if letters look garbled"), ENCODINGS)
        self.separator = self._choice("separator", _("Separator"), _("What stands between the cells"), SEPARATORS)
        self.decimal = self._choice("decimal", _("Decimal mark"), _("As in 1.5 or 1,5"), marks)
        self.header_row = self._choice("header_row", _("Header row"), _("The line that names the columns"), lines)
        self.missing = W.QLineEdit("; ".join(self._given.missing), placeholderText=_("such as 0; n.d."))
        described(named("missing", self.missing), _("Also missing"), _("Cells that mean no value, between semicolons"))
        self.missing.textChanged.connect(self._refresh)
        self.total = W.QLineEdit(str(self._given.total or ""), placeholderText=_("such as 500"))
        self.total.setValidator(QRegularExpressionValidator("[1-9][0-9]{0,14}", self))
        described(named("total", self.total), _("Total"), _("How many observations the histogram's shares are of"))
        self.total.textChanged.connect(self._refresh)
        self.switches = {name: W.QCheckBox(text) for name, (text, _tip) in SWITCHES.items()}
        for name, box in self.switches.items():
            described(named(name, box), *SWITCHES[name])
            box.clicked.connect(lambda on, name=name: self._switch(name, on))
        self.grid = PreviewGrid()
        self.grid.role_chosen.connect(self._choose_role)
        self.grid.error_chosen.connect(self._choose_error)
        self.yes = button(_("Yes"), _("Read the table in this way"), lambda: self._answer(True))
        self.no = button(_("No"), _("Read the table as it stands"), lambda: self._answer(False))
        self.message, self.summary = named("message", label(wrap=True)), named("summary", label(wrap=True))
        self.as_missing = button(_("Treat as missing"), _("Add these cells to Also missing"), self._add_dirty_words)
        self._dirty_words: list[str] = []
        buttons, self._buttons = W.QDialogButtonBox.StandardButton, dialog_buttons(self, "Open")
        self.open_button = self._buttons.button(buttons.Open)
        described(named("open", self.open_button), _("Open"), "")
        described(named("cancel", self._buttons.button(buttons.Cancel)), _("Cancel"), _("Leave everything as it was"))

    def _choice(self, field: str, title: str, tip: str, choices: Mapping[str, Any]) -> W.QComboBox:
        given, items = getattr(self._given, field), {_("Automatic"): None, **choices}
        items |= {} if given in items.values() else {str(given): given}
        changed = self._choose_table if field == "sheet" else self._refresh
        box = named(field, choice(title, tip, items.items(), lambda _value: changed(), 8))
        put(box, given)
        return box

    def _lay_out(self) -> None:
        settings, self._fields = row(), {}
        for each in (
            self.sheet,
            self.encoding,
            self.separator,
            self.decimal,
            self.header_row,
            self.missing,
            self.total,
        ):
            (caption := label(each.accessibleName())).setBuddy(each)
            field = self._fields[each.objectName()] = holder(column(caption, each))
            settings.addWidget(field, 2 if each is self.sheet else 1)
        switches = row(*self.switches.values(), None, spacing=2 * GAP)
        verdict = row(self.message, self.as_missing, self.yes, self.no, grow=self.message)
        foot = row(self.summary, self._buttons, grow=self.summary)
        self.setLayout(
            column(settings, switches, verdict, self.grid, foot, margin=2 * GAP, spacing=2 * GAP, grow=self.grid)
        )
        for offer in (self.as_missing, self.yes, self.no, self._fields["total"]):
            offer.hide()

    def _refresh(self) -> None:
        if self._pending is not None:
            self._pending.cancel()
        self._pending = self._worker.submit(_preview_with_roles, self._previewer, self.options())
        if wait([self._pending], _BRIEF_WAIT).done:
            self._collect()
        else:
            self.summary.setText(_("Reading…"))
            self._allow_open(_("Wait for the preview"))
            self._timer.start()

    def _collect(self) -> None:
        if self._pending is None or not self._pending.done():
            return
        self._timer.stop()
        finished, self._pending = self._pending, None
        self._preview = finished.result()
        self._show_settings()
        if (table := self._preview.table) and table.options:
            self._chosen = replace(self._chosen, roles=table.options.roles, errors=table.options.errors)
            self.grid.show_table(table)
        else:
            self.grid.show_lines(self._preview.lines)
        self._show_verdict()

    def _show_settings(self) -> None:
        for name in ("encoding", "separator", "decimal", "header_row"):
            self._fields[name].setVisible(name in self._preview.settings)
        self._fields["sheet"].setVisible(len(self._preview.parts) > 1)
        with QSignalBlocker(self.sheet):
            for part in self._preview.parts:
                if self.sheet.findData(part.name) < 0:
                    self.sheet.addItem("", part.name)
                self.sheet.setItemText(self.sheet.findData(part.name), part.in_words())
        found = (self._preview.table and self._preview.table.options) or self._chosen
        for name, box in self.switches.items():
            box.setChecked(bool(getattr(found, name)))
            box.setVisible(name in ("stack", "transpose") or getattr(found, name) is not None)
        for answer in (self.yes, self.no):
            answer.setVisible(bool(self._preview.question or self._asked("role")))
        self._fields["total"].setVisible(bool(self.total.text() or self._asked("total")))

    def _asked(self, *kinds: str) -> Column | None:
        """The first column with one of these questions."""
        columns = self._preview.table.columns if self._preview.table else ()
        return next((column for column in columns if column.question in kinds), None)

    def _answer(self, yes: bool) -> None:
        if column := self._asked("role"):
            self._choose_role(column.name, column.role if yes else "feature")
        else:
            self._switch(self._preview.question, yes)

    def _show_verdict(self) -> None:
        table, problem = self._preview.table, self._preview.problem
        said, summary, self._dirty_words = [problem], "", []
        if table:
            used = [column for column in table.columns if column.role in NUMERIC_ROLES]
            complaint = next(filter(None, (column.complaint() for column in used)), "")
            self._dirty_words = _dirty_words(used)
            if not complaint and (column := self._asked("role", "total")):
                complaint = column.note
            if not table.features:
                complaint = _("No column is a feature. Give at least one column of numbers that role.")
            said, problem = [problem, complaint, *table.notes[:3]], complaint
            size = (
                table.size_in_words()
                if self._preview.whole
                else _("The first {size}").format(size=table.size_in_words())
            )
            summary = f"{size}\n{table.options.in_words() if table.options else ''}".strip()
        if not problem and self.options() == self._given:
            said.insert(0, self._problem)  # it may lie beyond the rows previewed
        self.message.setText(without_flags("\n".join(dict.fromkeys(filter(None, said)))))
        self.message.setVisible(bool(self.message.text()))
        self.as_missing.setVisible(0 < len(self._dirty_words) <= MOST_DIRTY_WORDS)
        self.summary.setText(summary)
        self._allow_open(_("The table cannot be read with these settings") if problem else "")

    def _add_dirty_words(self) -> None:
        self.missing.setText("; ".join(dict.fromkeys((*self.options().missing, *self._dirty_words))))

    def _allow_open(self, obstacle: str) -> None:
        self.open_button.setEnabled(not obstacle)
        self.open_button.setDefault(True)  # or, once it has been disabled, Enter would mean Cancel
        self.open_button.setToolTip(obstacle or _("Read the whole table with these settings"))

    def _switch(self, name: str, on: bool) -> None:
        change: dict[str, Any] = {name: on}
        self._chosen = replace(self._chosen, **change)
        if name in ("transpose", "size_line"):
            self._forget_header()
        self._refresh()

    def _choose_table(self) -> None:
        """What was found or chosen for one table does not hold for another."""
        self._chosen = ReadOptions()
        with QSignalBlocker(self.total):
            self.total.clear()
        self._forget_header()
        self._refresh()

    def _forget_header(self) -> None:
        with QSignalBlocker(self.header_row):
            self.header_row.setCurrentIndex(0)

    def _choose_role(self, name: str, role: Role) -> None:
        errors = {of: given for of, given in self._chosen.errors.items() if name not in (of, split_scale(given)[0])}
        self._chosen = replace(self._chosen, roles={**self._chosen.roles, name: role}, errors=errors)
        self._refresh()

    def _choose_error(self, name: str, feature: str, scale: str) -> None:
        errors = {of: given for of, given in self._chosen.errors.items() if split_scale(given)[0] != name}
        roles = {other: role for other, role in self._chosen.roles.items() if other != name}
        self._chosen = replace(
            self._chosen, roles=roles, errors=errors | {feature: f"{name}:{scale}" if scale else name}
        )
        self._refresh()


def _preview_with_roles(previewer: Previewer, options: ReadOptions) -> Preview:
    """A new separator or header renames the columns, and roles given to the old names are then dropped."""
    chosen = previewer.preview(options)
    if chosen.table or not (options.roles or options.errors):
        return chosen
    plain = previewer.preview(replace(options, roles={}, errors={}))
    if plain.table is None:
        return plain
    names = set(plain.table.names)
    roles = {name: role for name, role in options.roles.items() if name in names}
    errors = {of: given for of, given in options.errors.items() if {of, split_scale(given)[0]} <= names}
    chosen = previewer.preview(replace(options, roles=roles, errors=errors))
    return chosen if chosen.table else replace(plain, problem=chosen.problem)


def _dirty_words(columns: list[Column]) -> list[str]:
    """The distinct cells that are not numbers, where Also missing can name them. A limit is never offered."""
    dirty = (
        one.take((one.dirty != 0) & np.isnan(one.numbers))
        for one in columns
        if one.dirty is not None and one.numbers is not None
    )
    words = dict.fromkeys(word.strip() for column in dirty for word in column.text() if ";" not in word)
    return [word for word in words if not UNSTATED_LIMIT.fullmatch(word) and not is_reversed(word)]
