"""The findings: one quiet line that opens to each reason for doubt, with its points and its remedy."""

from functools import partial

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QFrame, QWidget

from gmmviz.arrays import Integers
from gmmviz.fitting.record import findings_for
from gmmviz.gui.layouts import GAP, column, holder, reveal, row
from gmmviz.gui.style import swatch
from gmmviz.gui.widgets import button, label, without_flags
from gmmviz.language import _, ngettext
from gmmviz.model.diagnostics.findings import finding_rows
from gmmviz.model.diagnostics.messages import Finding, Remedy
from gmmviz.workbench.bench import Bench
from gmmviz.workbench.document import Document
from gmmviz.workbench.jobs import BackgroundValue
from gmmviz.workbench.remedies import with_remedy

MOST_SHOWN = 8


def _examine(document: Document, stopped_early: bool) -> list[tuple[Finding, Integers]]:
    data, step = document.data, document.step
    assert step is not None
    ended = step.converged or stopped_early
    state = {"stopped_early": stopped_early, "in_progress": not ended, "grouping": document.grouping}
    found = findings_for(data, step, document.method, document.run.fitted_to if document.run else None, **state)
    return [(finding, finding_rows(finding, data.points, step.mixture, data.outputs)) for finding in found[:MOST_SHOWN]]


class Findings(QWidget):
    def __init__(self, bench: Bench) -> None:
        super().__init__()
        self._bench = bench
        self._found: BackgroundValue[list[tuple[Finding, Integers]]] = bench.background_value()
        self._shown: list[tuple[Finding, Integers]] = []
        self._cards: list[QFrame] = []
        self._line = button("", _("What to know before trusting this fit"), self._toggle, outlined=False)
        self._line.setObjectName("open_findings")
        self._line.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self._line.setIconSize(QSize(GAP, GAP))
        self._layout = column()
        self._list = holder(self._layout)
        self._list.hide()
        self.setLayout(column(row(self._line, None), self._list))
        self.setObjectName("findings")
        self.hide()

    def refresh(self) -> None:
        bench, document = self._bench, self._bench.document
        found: list[tuple[Finding, Integers]] | None = []
        if document.step is not None and not document.class_of:
            if bench.in_gesture or bench.tasks:
                found = None
            elif not bench.player.running:
                stopped = bench.player.hit_limit
                found = self._found.request(
                    (document.step, stopped, document.grouping), partial(_examine, document, stopped)
                )
        # What is on show may be of another step until the new findings come, and its remedies must wait.
        self.setEnabled(found is not None)
        if found is None:
            return
        changed = [finding for finding, _rows in found] != [finding for finding, _rows in self._shown]
        self._shown = found
        if changed:
            for card in self._cards:
                card.hide()
                card.deleteLater()
            self._cards = [self._card(at, finding, len(rows)) for at, (finding, rows) in enumerate(found)]
            for card in self._cards:
                self._layout.addWidget(card)
            self.setVisible(bool(found))
            self._show_line()

    def _toggle(self) -> None:
        self._list.setVisible(self._list.isHidden())
        self._show_line()
        if not self._list.isHidden():
            reveal(self._list)

    def _show_line(self) -> None:
        doubts = sum(not finding.note for finding, _rows in self._shown)
        if doubts:
            text = ngettext("{count} finding", "{count} findings", doubts).format(count=doubts)
        else:
            text = ngettext("{count} note", "{count} notes", len(self._shown)).format(count=len(self._shown))
        self._line.setText(f"{text} {'▸' if self._list.isHidden() else '▾'}")
        self._line.setAccessibleName(text)
        self._line.setIcon(swatch(self._bench.theme.warning) if doubts else QIcon())

    def _card(self, at: int, finding: Finding, rows: int) -> QFrame:
        card, buttons = QFrame(), []
        card.setProperty("card", "true")
        if rows:
            tip = _("Ring the points concerned on the canvas")
            buttons.append(button(_("Show"), tip, partial(self._highlight, at)))
        if (remedy := finding.remedy) is not None:
            metrics, tip = self.fontMetrics(), _("{remedy}. You can undo this.").format(remedy=remedy.label)
            text = metrics.elidedText(remedy.label, Qt.TextElideMode.ElideRight, 12 * metrics.height())
            buttons.append(button(text, tip, partial(self._apply, remedy)))
        words = label(without_flags(finding.message), "muted" * finding.note, wrap=True)
        card.setLayout(column(words, *[row(*buttons, None)] * bool(buttons), margin=GAP))
        return card

    def _highlight(self, at: int) -> None:
        rows = self._shown[at][1]
        self._bench.set_focus(highlighted=None if self._bench.focus.highlighted is rows else rows)

    def _apply(self, remedy: Remedy) -> None:
        if remedy.kind == "continue" or self._bench.edit(remedy.label, with_remedy, remedy):
            self._bench.run()
