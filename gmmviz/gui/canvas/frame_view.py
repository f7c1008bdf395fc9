"""A widget that shows any frame between labelled axes."""

import html

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, QRect, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QFont, QFontMetrics, QMouseEvent, QPainter, QWheelEvent
from PySide6.QtWidgets import QGraphicsItem

from gmmviz.arrays import Floats
from gmmviz.gui.canvas.painting import Mapping, paint_captions, paint_shapes
from gmmviz.scene.frame import Frame, Limits, Ticks
from gmmviz.scene.theme import LIGHT, Theme
from gmmviz.scene.viewport import BLANK, number_text, round_values

USUAL_LINE_HEIGHT = 17
SIDES = ("bottom", "left")


class FrameView(pg.PlotWidget):
    """pyqtgraph lays out and draws the axes. Its own mouse handling is off, and subclasses add theirs."""

    changed = Signal()  # the pointer has altered something
    clicked = Signal()  # a button was let go

    def __init__(self, *, caption: bool = False, colour_bar: bool = False) -> None:
        super().__init__(enableMenu=False)
        self.frame: Frame | None = None
        self.limits = BLANK
        self.theme = LIGHT
        self.zoom = 1.0  # how much larger than usual the text is; marks grow with it
        self._room_for = (caption, colour_bar)
        self._arranged: tuple[object, object] = (None, None)
        self._box = self.getPlotItem().getViewBox()
        self._box.disableAutoRange()
        self._box.setMouseEnabled(False, False)
        self.getPlotItem().hideButtons()
        # pyqtgraph makes this menu anyway. With no parent it would be destroyed by whichever collection found it.
        unused = self.getPlotItem().ctrlMenu
        unused.setParent(self, unused.windowFlags())
        for side in SIDES:
            axis = self.getPlotItem().getAxis(side)
            for item in (axis, axis.label):  # they change far less often than what lies between them
                item.setCacheMode(QGraphicsItem.CacheMode.DeviceCoordinateCache)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)

    @property
    def mapping(self) -> Mapping:
        area = self._box.mapRectToScene(self._box.rect()).toRect()
        return Mapping(self.limits, QRectF(area.x(), area.y(), max(area.width(), 16), max(area.height(), 16)))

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
        """A pan changes only the ticks, and the titles are slow to lay out, so each is redone only when it must be."""
        frame, font = self.frame, self.small_font
        look = (frame and (frame.x_label, frame.y_label), self.theme, self.size(), font.toString())
        scale = (frame and (frame.x_ticks, frame.y_ticks), self.limits)
        if look != self._arranged[0]:
            self._style_axes(font)
        if (look, scale) != self._arranged:
            self._arranged = (look, scale)
            self._box.setRange(xRange=self.limits[:2], yRange=self.limits[2:], padding=0)
            if frame is not None:
                self._place_ticks(frame, QFontMetrics(font))
            self.getPlotItem().layout.activate()

    def _style_axes(self, font: QFont) -> None:
        frame, theme, plot, metrics = self.frame, self.theme, self.getPlotItem(), QFontMetrics(font)
        line, (caption, colour_bar) = metrics.height(), self._room_for
        self.zoom = max(self.fontMetrics().height() / USUAL_LINE_HEIGHT, 1.0)
        self.setBackground(theme.canvas)
        plot.layout.setContentsMargins(4, line + 10 if caption else 8, round(2.7 * line) + 22 if colour_bar else 12, 2)
        names = (frame.x_label, frame.y_label) if frame else ("", "")
        for side, name, length in zip(SIDES, names, self.size().toTuple(), strict=True):
            axis = plot.getAxis(side)
            axis.setVisible(frame is not None)
            axis.enableAutoSIPrefix(False)
            axis.setStyle(tickFont=font, tickLength=4, hideOverlappingLabels=False, tickAlpha=255)
            axis.setPen(pg.mkPen(theme.grey))
            axis.setTextPen(pg.mkPen(theme.muted))
            name = metrics.elidedText(name, Qt.TextElideMode.ElideMiddle, int(0.75 * length))
            axis.setLabel(html.escape(name), color=theme.ink, **{"font-size": f"{font.pointSizeF()}pt"})
            axis.resizeEvent()  # pyqtgraph centres a title only then, and a longer one would run off the end

    def _place_ticks(self, frame: Frame, metrics: QFontMetrics) -> None:
        line, (left, right, bottom, top) = metrics.height(), self.limits
        across, up = map(self.getPlotItem().getAxis, SIDES)
        x_ticks = _ticks(left, right, self.width(), 0, metrics) if frame.x_ticks is None else frame.x_ticks
        y_ticks = _ticks(bottom, top, self.height(), 3.2 * line, metrics) if frame.y_ticks is None else frame.y_ticks
        across.setTicks([[tick for tick in x_ticks if left <= tick[0] <= right]])
        up.setTicks([[tick for tick in y_ticks if bottom <= tick[0] <= top]])
        widest = max(map(metrics.horizontalAdvance, ("-00.0", *(text for _, text in y_ticks))))
        across.setHeight(line + 6 + (line + 4) * bool(frame.x_label))
        up.setWidth(widest + 12 + (line + 4) * bool(frame.y_label))

    def viewportEvent(self, event: QEvent) -> bool:
        handled = super().viewportEvent(event)
        if event.type() == QEvent.Type.Resize and hasattr(self, "_box"):
            self._arrange()
        return handled

    def drawForeground(self, painter: QPainter, rect: QRectF | QRect) -> None:
        if self.frame is not None:
            painter.setFont(self.small_font)
            painter.setPen(QColor(self.theme.ink))
            mapping = self.mapping
            paint_shapes(painter, self.frame, mapping, self.theme, self.zoom)
            paint_captions(painter, self.frame, mapping.area, self.width(), self.theme)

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
        self.clicked.emit()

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
    if lone := len(values) < 2:  # one tick gives no scale, so take the outer two of a finer set
        values = round_values(low, high, 6).tolist()
    step = 1.001 * (values[1] - values[0]) if len(values) > 1 else (high - low) / 4
    return tuple((value, number_text(value, step)) for value in (values[:1] + values[1:][-1:] if lone else values))
