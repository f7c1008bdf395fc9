"""A dialog that works out tables of results in the background, shows them, and copies or saves them."""

from collections.abc import Callable, Sequence
from html import escape
from typing import Any

from PySide6.QtWidgets import QApplication, QDialog, QFrame, QTextBrowser, QWidget

from gmmviz.data.tabular import table_text
from gmmviz.errors import InputError
from gmmviz.explain.description import TitledTable
from gmmviz.files.tables import save_tables
from gmmviz.gui.dialogs.paths import ask_to_save
from gmmviz.gui.layouts import GAP, column, row
from gmmviz.gui.storage.exporting import TABLE_KIND, stem_of
from gmmviz.gui.widgets import button, described, label, without_flags
from gmmviz.language import _
from gmmviz.workbench.bench import Bench
from gmmviz.workbench.jobs import Report


class TablesDialog(QDialog):
    """`ending` follows the table's name in that of a saved file."""

    def __init__(self, parent: QWidget, bench: Bench, title: str, ending: str) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.bench, self._controls, self._ending = bench, row(), ending
        self.tables: Sequence[TitledTable] = ()
        self._page = described(QTextBrowser(), title, _("Select numbers to copy them, or use the buttons below"))
        self._page.setFrameShape(QFrame.Shape.NoFrame)
        self._page.document().setDocumentMargin(GAP * 1.5)
        self._state = label(tone="muted", wrap=True)
        self._outputs = (
            button(_("Copy"), _("Copy the tables, to paste into a spreadsheet"), self._copy),
            button(_("Save…"), _("Save the tables as CSV or LaTeX"), self._save),
        )
        close = button(_("Close"), _("Close this window"), self.reject)
        footer = row(self._state, *self._outputs, close, grow=self._state)
        self.setLayout(column(self._controls, self._page, footer, margin=2 * GAP))
        self.resize(min(self.fontMetrics().horizontalAdvance("0") * 125, parent.width()), min(520, parent.height()))
        self.finished.connect(lambda: bench.cancel_tasks("analysis"))

    def add_controls(self, *widgets: QWidget) -> None:
        self._controls.addLayout(row(*widgets, None))

    def work_out(self, work: Callable[[Report], Any], tables_of: Callable[[Any], Sequence[TitledTable]]) -> None:
        """Run `work`, which reports numbers from 0 to 1, and show `tables_of` its result."""
        self.bench.pause()
        self._show((), _("Working…"))
        self.bench.start_task(
            self.windowTitle(),
            work,
            on_report=lambda done: self._state.setText(_("Working… {done:.0%}").format(done=done)),
            on_result=lambda result: self._show(tables_of(result)),
            on_error=lambda error: self._show((), without_flags(str(error))),
        )

    def _show(self, tables: Sequence[TitledTable], state: str = "") -> None:
        theme, self.tables = self.bench.theme, tables
        self._state.setText(state)
        for output in self._outputs:
            output.setEnabled(bool(tables))
        self._page.document().setDefaultStyleSheet(
            f"table {{ border-collapse: collapse; }} th, td {{ padding: 3px 9px; white-space: nowrap; }} "
            f"th {{ text-align: left; border-bottom: 1px solid {theme.muted}; }} .number {{ text-align: right; }} "
            f"h4 {{ margin-bottom: 4px; }} p {{ color: {theme.muted}; margin-top: 4px; margin-bottom: 16px; }}"
        )
        self._page.setHtml("".join(map(_html, tables)))

    def _copy(self) -> None:
        parts = (table_text(table.header, table.rows, "tsv", table.digits) for table in self.tables)
        QApplication.clipboard().setText("\n".join(parts))
        self._state.setText(_("Copied."))

    def _save(self) -> None:
        document, tables = self.bench.document, self.tables
        try:
            path = ask_to_save(self, _("Save tables"), stem_of(document) + self._ending, f"{TABLE_KIND};;LaTeX (*.tex)")
        except InputError as error:
            self._state.setText(str(error))
            return
        if path is not None:
            self.bench.start_export(path, lambda _report: save_tables(tables, path, [document.data.table.source]))


def _html(table: TitledTable) -> str:
    body = table_text(table.header, table.rows, "html", table.digits)
    return f"<h4>{escape(table.title)}</h4>{body}<p>{escape(table.note)}</p>"
