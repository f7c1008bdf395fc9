"""The likelihood curve, which is the timeline: drag along it to see any iteration again."""

from dataclasses import replace
from itertools import product

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QFontMetrics, QMouseEvent

from gmmviz.gui.canvas.frame_view import FrameView, pixel_of
from gmmviz.gui.canvas.items import text_font
from gmmviz.gui.widgets import described
from gmmviz.language import _
from gmmviz.scene.charts import curve_of, likelihood_chart
from gmmviz.scene.frame import Line, Shape, Text
from gmmviz.scene.theme import rgba
from gmmviz.workbench import edits
from gmmviz.workbench.bench import Bench

BRANCH_REACH = 9
NARROW = 420  # below this many pixels only every other iteration on the axis is numbered


class Timeline(FrameView):
    def __init__(self, bench: Bench) -> None:
        super().__init__()
        self.bench = bench
        self._run: object = None
        self._reach = 0  # the furthest step seen, since the model thread is ahead of it
        self._shown: object = None
        self.setObjectName("timeline")
        self.setCursor(Qt.CursorShape.SplitHCursor)
        described(
            self,
            _("Likelihood curve"),
            _("Drag to see any iteration again. Click the end of a faint curve to return to that run."),
        )

    def refresh(self) -> None:
        document, theme = self.bench.document, self.bench.theme
        run, step = document.run, document.step
        if run is None or step is None:
            if run is None or not document.data.rows:
                self._shown = None
                self.show_frame(None, theme)
            return
        if run.identity is not self._run:
            self._run, self._reach = run.identity, len(run.steps) - 2 + run.finished
        self._reach = min(max(self._reach, document.index), len(run.steps) - 1)
        if (wanted := (step, self._reach, document.branches, theme, self.width())) != self._shown:
            self._shown = wanted
            name = run.method.curve_name
            branches = [branch.steps for branch in document.branches if branch.method.curve_name == name]
            frame = likelihood_chart(run.steps[: self._reach + 1], theme, "", step, branches)
            ticks = (frame.x_ticks or ())[:: 1 + (self.width() < NARROW * self.zoom)]
            self.show_frame(replace(frame, x_label="", x_ticks=ticks), theme)

    def overlay(self) -> list[Shape]:
        name, colour = self.bench.document.method.curve_name, rgba(self.theme.muted)
        if self.frame is None:
            words = _("{objective} by iteration will appear here").format(objective=name)
            return [Text(self.width() / 2, self.height() / 2, words, colour)]
        area, words = self.mapping.area, _("{objective} by iteration").format(objective=name)
        width, height = QFontMetrics(text_font(self.zoom)).size(0, words).toTuple()
        curves = [self.mapping.to_pixels(shape.points).T for shape in self.frame.shapes if isinstance(shape, Line)]
        playhead = curves.pop()[0, 0]
        # The caption takes the first corner that no curve passes through, on either side of the playhead.
        lines = area.bottom() - height / 2, area.top() + height / 2
        for y, right in product(lines, (area.right() - 4, playhead - 8)):
            x = np.arange(right - width - 6, right + 6)
            heights = np.array([np.interp(x, curve[0], curve[1], np.inf, np.inf) for curve in curves])
            crossed = (abs(heights - y) < height / 2 + 1).any()
            if x[0] > area.left() and not (crossed or x[0] < playhead < x[-1]):
                return [Text(right, y, words, colour, "right")]
        return []

    def mousePressEvent(self, event: QMouseEvent) -> None:
        document, pixel = self.bench.document, pixel_of(event)
        if self.frame is None or document.run is None or not document.run.steps:
            return
        if self.nearest(curve_of(document.run.steps[: self._reach + 1]), pixel, BRANCH_REACH) is None:
            for branch in reversed(document.branches):
                if (at := self.nearest(curve := curve_of(branch.steps), pixel, BRANCH_REACH)) is not None:
                    self.bench.pause()
                    index = int(curve[at, 0]) - branch.first_iteration
                    self.bench.edit(_("Return to run"), edits.with_branch, branch, index)
                    self.changed.emit()
                    return
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        run = self.bench.document.run
        if event.buttons() & Qt.MouseButton.LeftButton and run is not None and self.frame is not None:
            iteration = round(self.mapping.to_data(pixel_of(event))[0])
            self.bench.go_to(min(iteration - run.first_iteration, self._reach))
            self.changed.emit()
