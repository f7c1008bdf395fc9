"""Messages over the top of the canvas, and the progress of long work in the status bar."""

from PySide6.QtWidgets import QFrame, QProgressBar, QWidget

from gmmviz.gui.layouts import GAP, row
from gmmviz.gui.widgets import button, described, key_name, label, named, restyle, without_flags
from gmmviz.language import _
from gmmviz.workbench.bench import Bench, Notice


class NoticeCard(QFrame):
    """It floats, so that the view does not move when it appears."""

    def __init__(self, bench: Bench, over: QWidget) -> None:
        super().__init__(over)
        self._bench, self._over = bench, over
        self._shown: Notice | None = None
        self._text = named("notice", label(wrap=True))
        self._offer = named("notice_offer", button(_("Accept"), _("Do as the message offers"), self._accept))
        close = button(_("Close"), _("Close this message ({key})").format(key=key_name("Esc")), self._close, False)
        self.setLayout(row(self._text, self._offer, close, margin=GAP, grow=self._text))
        self.hide()

    def _close(self) -> None:
        self._bench.notice = None

    def _accept(self) -> None:
        self._close()
        if self._shown is not None and self._shown.offer is not None:
            self._shown.offer[1]()

    def refresh(self) -> None:
        notice = self._bench.notice
        if notice is not self._shown and notice is not None:
            self._text.setText(without_flags(notice.text))
            self._offer.setVisible(notice.offer is not None)
            self._offer.setText(notice.offer[0] if notice.offer else "")
            restyle(self, "card", "warning" if notice.problem else "true")
        self._shown = notice
        if notice is not None:
            width = min(self._over.width() - 4 * GAP, 44 * self.fontMetrics().height())
            top = self.fontMetrics().height() + 3 * GAP  # below the view's own controls
            self.setGeometry((self._over.width() - width) // 2, top, width, self.heightForWidth(width))
            self.raise_()
        self.setVisible(notice is not None)


class TaskProgress(QWidget):
    def __init__(self, bench: Bench) -> None:
        super().__init__()
        self._bench = bench
        self._title = label()
        self._bar = described(QProgressBar(textVisible=False), _("Progress"), _("How far the work has got"))
        self._bar.setFixedWidth(120)
        tip = _("Stop this work ({key})").format(key=key_name("Esc"))
        self._cancel = button(_("Cancel"), tip, bench.cancel_tasks, outlined=False)
        self._cancel.setStyleSheet("padding: 0 4px")
        self.setLayout(row(self._title, self._bar, self._cancel))
        self.hide()

    def refresh(self) -> None:
        tasks = self._bench.tasks
        self.setVisible(bool(tasks))
        if tasks:
            self._cancel.setEnabled(len(tasks) > len(self._bench.tasks_of("save")))
            self._title.setText(tasks[-1].title)
            self._bar.setValue(round(100 * tasks[-1].done))
