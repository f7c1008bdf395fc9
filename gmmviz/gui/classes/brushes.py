"""A button for each class. With one down, Point and Spray label what they add."""

from functools import partial

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtWidgets import QGridLayout, QSizePolicy, QToolButton, QWidget

from gmmviz.gui.canvas.view import Canvas
from gmmviz.gui.layouts import GAP
from gmmviz.gui.style import swatch
from gmmviz.gui.widgets import button, described, named
from gmmviz.language import _
from gmmviz.workbench.bench import Bench

LEAST_BRUSHES, MOST_BRUSHES, MOST_ACROSS = 3, 20, 4


class Brushes(QWidget):
    def __init__(self, bench: Bench, canvas: Canvas) -> None:
        super().__init__()
        self._bench, self._canvas = bench, canvas
        self._identity = bench.document.identity
        self._shown: object = None
        self._buttons: list[QToolButton] = []
        self._grid = QGridLayout(self)
        self._grid.setContentsMargins(0, 0, 0, 0)
        self._grid.setSpacing(GAP // 2)
        canvas.viewport().installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """Other data may be opened while another tab is in front, when nothing calls `refresh`."""
        if event.type() in (QEvent.Type.Paint, QEvent.Type.MouseButtonPress):
            self._drop_if_stale()
        return False

    def _drop_if_stale(self) -> None:
        if self._bench.document.identity is not self._identity:
            self._identity, self._canvas.brush = self._bench.document.identity, None

    def choose(self, brush: int | None) -> None:
        """Choose a class's brush, or deselect it if it is already chosen."""
        self._drop_if_stale()
        canvas = self._canvas
        canvas.brush = None if brush == canvas.brush else brush
        if canvas.brush is not None and canvas.tool not in ("point", "spray"):
            canvas.chosen_tool = "spray"
        canvas.changed.emit()
        self.refresh()

    def refresh(self) -> None:
        self._drop_if_stale()
        data, theme = self._bench.document.data, self._bench.theme
        known = len(data.class_names(0)) if data.drawable else MOST_BRUSHES + 1
        self.setVisible(known <= MOST_BRUSHES)
        if known > MOST_BRUSHES:
            self._canvas.brush = None
            return
        names = data.class_names(max(min(known + 1, MOST_BRUSHES), LEAST_BRUSHES, (self._canvas.brush or 0) + 1))
        if (wanted := (names, known, theme, self.font())) != self._shown:
            self._shown = wanted
            self._lay_out(names, known)
        for brush, made in enumerate(self._buttons):
            made.setChecked(brush == self._canvas.brush)

    def _lay_out(self, names: tuple[str, ...], known: int) -> None:
        while len(self._buttons) < len(names):
            made = named(f"brush_{len(self._buttons)}", button("", "", partial(self.choose, len(self._buttons))))
            made.setCheckable(True)
            made.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
            made.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
            self._buttons.append(made)
        across = MOST_ACROSS if max(map(len, names)) <= 2 else 2
        metrics = self.fontMetrics()
        for place in range(MOST_ACROSS):
            self._grid.setColumnStretch(place, place < across)
        for brush, made in enumerate(self._buttons):
            self._grid.addWidget(made, *divmod(brush, across))
            made.setVisible(brush < len(names))
        for brush, (name, made) in enumerate(zip(names, self._buttons, strict=False)):
            new = brush >= known
            text = _("{name} (new)").format(name=name) if new and across == 2 else name
            made.setText(metrics.elidedText(text, Qt.TextElideMode.ElideRight, 5 * metrics.height()).replace("&", "&&"))
            made.setIcon(swatch(self._bench.theme.component(brush)))
            tip = _("Point and Spray add points of class {name}. Click again to stop.")
            described(made, _("Brush for class {name}").format(name=name), tip.format(name=name))
