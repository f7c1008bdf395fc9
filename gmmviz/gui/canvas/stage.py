"""The stage: one view, or two side by side."""

from collections.abc import Mapping

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QFrame, QSizePolicy, QWidget

from gmmviz.data.examples import EXAMPLES
from gmmviz.gui.canvas.pane import Attempt, Header, Pane
from gmmviz.gui.canvas.projection import ProjectionBar
from gmmviz.gui.canvas.view import Canvas
from gmmviz.gui.layouts import GAP, column, row
from gmmviz.gui.widgets import button
from gmmviz.language import _
from gmmviz.workbench.bench import Bench

FIRST_EXAMPLES = ("faithful", "blobs", "iris", "galaxies")


class Stage(QFrame):
    changed = Signal()  # the pointer has altered something

    def __init__(self, bench: Bench, canvas: Canvas, actions: Mapping[str, QAction], attempt: Attempt) -> None:
        super().__init__()
        self.setObjectName("stage")
        self._bench, self._canvas, self._attempt = bench, canvas, attempt
        self._projection = ProjectionBar(bench)
        self._panes: dict[str, Canvas | Pane] = {"data": canvas}
        self._headers = {"data": Header(bench, "data", canvas, attempt, self._projection)}
        self._shown: tuple[str, ...] = ()
        self._layout = row(spacing=1)
        self.setLayout(self._layout)
        canvas.changed.connect(self.changed)
        examples = [
            button(EXAMPLES[name].title, EXAMPLES[name].description, actions[f"example_{name}"].trigger)
            for name in FIRST_EXAMPLES
        ]
        first_lesson = next(action for name, action in actions.items() if name.startswith("learn_"))
        learn = button(_("New to EM? Learn it step by step"), _("Begin the first lesson"), first_lesson.trigger, False)
        learn.setObjectName("learn")
        learn.setProperty("link", True)
        self._welcome = QWidget(canvas)
        self._welcome.setLayout(welcome := column(row(*examples), learn))
        welcome.setAlignment(learn, Qt.AlignmentFlag.AlignHCenter)
        self._arrange(("data",))

    def _arrange(self, stage: tuple[str, ...]) -> None:
        self._shown = stage
        for view in stage:
            if view not in self._panes:
                pane = self._panes[view] = Pane(self._bench, view, self._attempt)
                self._headers[view] = Header(self._bench, view, pane, self._attempt)
                pane.changed.connect(self.changed)
            self._panes[view].setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Expanding)
            self._layout.removeWidget(self._panes[view])
            self._layout.addWidget(self._panes[view], 1)
        for view, each in self._panes.items():
            each.setVisible(view in stage)
            if view not in stage:
                each.show_frame(None, self._bench.theme)
        self._layout.activate()

    def show_frames(self) -> None:
        """Show the newest picture, and tell the painter how much room each view has. Called on every tick."""
        if (stage := self._bench.document.view.stage) != self._shown:
            self._arrange(stage)
        for view in stage:
            self._panes[view].refresh()
            self._bench.painter.viewports[view] = self._panes[view].plot_size

    def refresh(self) -> None:
        """The controls, which can wait while frames stream."""
        self._projection.refresh()
        empty = self._canvas.is_empty
        self._headers["data"].setVisible(not empty or len(self._shown) > 1)
        for view in self._shown:
            self._headers[view].refresh()
        self._welcome.setVisible(empty)
        if empty:
            self._welcome.adjustSize()
            centre = self._canvas.mapping.area.center().toPoint()
            self._welcome.move(centre.x() - self._welcome.width() // 2, centre.y() + GAP)
