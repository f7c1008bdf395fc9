"""A widget that shows any frame between labelled axes."""

import html

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, QRect, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetrics, QMouseEvent, QPainter, QWheelEvent

from gmmviz.arrays import Floats
from gmmviz.gui.canvas.painting import Mapping, paint_captions, paint_shapes
from gmmviz.scene.frame import Frame, Limits, Ticks
from gmmviz.scene.theme import LIGHT, Theme
from gmmviz.scene.viewport import BLANK, number_text, round_values

USUAL_LINE_HEIGHT = 17


class FrameView(pg.PlotWidget):
    """pyqtgraph lays out and draws the axes. Its own mouse handling is off, and subclasses add theirs."""

    def __init__(self, *, caption: bool = False, colour_bar: bool = False) -> None:
        super().__init__(enableMenu=False)
        self.frame: Frame | None = None
        self.limits = BLANK
        self.theme = LIGHT
        self._room_for = (caption, colour_bar)
        self._arranged: object = None
        self._box = self.getPlotItem().getViewBox()
        self._box.disableAutoRange()
        self._box.setMouseEnabled(False, False)
        self.getPlotItem().hideButtons()
        # pyqtgraph makes this menu anyway. With no parent it would be destroyed by whichever collection found it.
        unused = self.getPlotItem().ctrlMenu
        unused.setParent(self, unused.windowFlags())
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)

    @property
    def mapping(self) -> Mapping:
        area = self._box.mapRectToScene(self._box.rect()).toRect()
        return Mapping(self.limits, QRectF(area.x(), area.y(), max(area.width(), 16), max(area.height(), 16)))

    @property
    def zoom(self) -> float:
        """How much larger than usual the text is. Marks grow with it."""
        return max(self.fontMetrics().height() / USUAL_LINE_HEIGHT, 1.0)

    @property
    def small_font(self) -> QFont:
        font = QFont(self.font())
        font.setPointSizeF(max(font.pointSizeF(), 8) * 0.92)
        return font

    def show_frame(self, frame: Frame | None, theme: Theme, limits: Limits | None = None) -> None:
        """With other `limits` than the frame's own, as during a pan, the frame is moved to suit."""
        self.frame, self.theme = frame, theme
        self.limits = limits or (frame.limits if frame else BLANK)
        self._arrange()
        self.viewport().update()

    def _arrange(self) -> None:
        frame, theme, limits, font = self.frame, self.theme, self.limits, self.small_font
        words = frame and (frame.x_label, frame.y_label, frame.x_ticks, frame.y_ticks)
        wanted = (words, limits, theme, self.size(), font.toString())
        if wanted == self._arranged:
            return
        self._arranged = wanted
        metrics = QFontMetrics(font)
        line, plot = metrics.height(), self.getPlotItem()
        caption, colour_bar = self._room_for
        self.setBackground(theme.canvas)
        plot.layout.setContentsMargins(4, line + 10 if caption else 8, round(2.7 * line) + 22 if colour_bar else 12, 2)
        self._box.setRange(xRange=limits[:2], yRange=limits[2:], padding=0)
        for side in ("left", "bottom"):
            axis, upright = plot.getAxis(side), side == "left"
            axis.setVisible(frame is not None)
            if frame is None:
                continue
            name, ticks = (frame.y_label, frame.y_ticks) if upright else (frame.x_label, frame.x_ticks)
            length = self.height() if upright else self.width()
            if ticks is None:
                ticks = _ticks(*(limits[2:] if upright else limits[:2]), length, 3.2 * line if upright else 0, metrics)
            axis.enableAutoSIPrefix(False)
            axis.setStyle(tickFont=font, tickLength=4, hideOverlappingLabels=False, tickAlpha=255)
            axis.setPen(pg.mkPen(theme.grey))
            axis.setTextPen(pg.mkPen(theme.muted))
            axis.setTicks([[tick for tick in ticks if axis.range[0] <= tick[0] <= axis.range[1]]])
            name = metrics.elidedText(name, Qt.TextElideMode.ElideMiddle, int(0.8 * length))
            axis.setLabel(html.escape(name), color=theme.ink, **{"font-size": f"{font.pointSizeF()}pt"})
            room = (line + 4) * bool(name)
            if upright:
                widest = max((metrics.horizontalAdvance(text) for _, text in ticks), default=0)
                axis.setWidth(max(widest, metrics.horizontalAdvance("-00.0")) + 12 + room)
            else:
                axis.setHeight(line + 6 + room)
        plot.layout.activate()

    def viewportEvent(self, event: QEvent) -> bool:
        handled = super().viewportEvent(event)
        if event.type() == QEvent.Type.Resize and hasattr(self, "_box"):
            self._arrange()
        return handled

    def drawForeground(self, painter: QPainter, rect: QRectF | QRect) -> None:
        if self.frame is not None:
            painter.setFont(self.small_font)
            painter.setPen(QColor(self.theme.ink))
            paint_shapes(painter, self.frame, self.mapping, self.theme, self.zoom)
            paint_captions(painter, self.frame, self.mapping.area, self.theme)

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        """The second of two quick clicks is a click like any other."""
        self.mousePressEvent(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        event.accept()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        event.accept()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        event.accept()

    def nearest(self, places: Floats, pixel: Floats, reach: float) -> int | None:
        """Which of `places` is drawn nearest to `pixel`, if any is within `reach` pixels."""
        close = within(places, self.mapping, pixel, pixel, reach)
        if not len(close):
            return None
        return int(close[((self.mapping.to_pixels(places[close]) - pixel) ** 2).sum(axis=1).argmin()])


def pixel_of(event: QMouseEvent | QWheelEvent) -> Floats:
    return np.array([event.position().x(), event.position().y()])


def within(places: Floats, mapping: Mapping, start: Floats, end: Floats, reach: float) -> np.ndarray:
    """The `places` drawn within `reach` pixels of the line between two pixels."""
    corners = mapping.to_data(np.array([np.minimum(start, end) - reach, np.maximum(start, end) + reach]))
    (left, top), (right, bottom) = corners
    x, y = places.T
    close = np.flatnonzero((x >= left) & (x <= right) & (y >= bottom) & (y <= top))
    offsets, stroke = mapping.to_pixels(places.take(close, axis=0)) - start, end - start
    along = np.clip(np.einsum("nd,d->n", offsets, stroke) / max(stroke @ stroke, 1e-9), 0, 1)
    offsets -= along[:, None] * stroke
    return close[np.einsum("nd,nd->n", offsets, offsets) <= reach * reach]


def _ticks(low: float, high: float, length: int, spacing: float, metrics: QFontMetrics) -> Ticks:
    """Round values at least `spacing` pixels apart or, if that is 0, as far apart as their labels need."""
    if not spacing:
        spacing = max(metrics.horizontalAdvance(number_text(end, (high - low) / 10)) for end in (low, high)) + 48
    values = round_values(low, high, max(int(length / spacing), 3)).tolist()
    step = 1.001 * (values[1] - values[0]) if len(values) > 1 else (high - low) / 4
    return tuple((value, number_text(value, step)) for value in values)
