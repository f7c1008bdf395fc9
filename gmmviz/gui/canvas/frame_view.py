"""A widget that shows any frame between labelled axes."""

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, QPoint, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QFontMetrics, QMouseEvent, QSinglePointEvent, QWheelEvent
from PySide6.QtWidgets import QGraphicsScene, QGraphicsView

from gmmviz.arrays import Floats
from gmmviz.gui.canvas import margins
from gmmviz.gui.canvas.items import PIXELS, Mapping, ShapeItems, text_font
from gmmviz.scene.frame import Frame, Limits, Shape
from gmmviz.scene.theme import LIGHT, Theme
from gmmviz.scene.viewport import BLANK, Viewport

USUAL_FONT_PIXELS = 14  # with a larger font than this, a frame's marks and text grow


class FrameView(pg.GraphicsView):
    """The view box is measured in the widget's own pixels, and `mapping` takes the data there.

    pyqtgraph's mouse handling is off, and subclasses add theirs.
    """

    changed = Signal()  # the pointer has altered something
    clicked = Signal()  # a button was let go

    def __init__(self, *, caption: bool = False) -> None:
        """`caption` keeps room for one, so that the plot does not move when it appears."""
        super().__init__()
        self.frame: Frame | None = None
        self.limits = BLANK
        self.theme = LIGHT
        self.zoom = 1.0  # how much larger than usual the text is; marks grow with it
        self._area = QRectF(0, 0, 16, 16)  # the plot's pixels
        self._caption_corner = QPoint()
        self._has_caption = caption
        self._last: dict[str, object] = {}
        self._bar: margins.ColourBarItem | None = None
        # A PlotItem would hold these too, but takes several times as long to make.
        self._box = pg.ViewBox(enableMouse=False, invertY=True, enableMenu=False)
        self._box.disableAutoRange()
        self.axes = pg.AxisItem("bottom", linkView=self._box), pg.AxisItem("left", linkView=self._box)
        self._grid = pg.GraphicsLayout()
        self._grid.setSpacing(0)
        for item, cell in zip((self._box, *self.axes), ((0, 1), (1, 1), (0, 0)), strict=True):
            self._grid.addItem(item, *cell)
        self.setCentralItem(self._grid)
        self.scene().addItem(unclipped := pg.ItemGroup())
        self._shapes, self._overlay = ShapeItems(self._box.childGroup), ShapeItems(unclipped)
        self.scene().setItemIndexMethod(QGraphicsScene.ItemIndexMethod.NoIndex)
        # From frame to frame usually only the plot changes, so this class says what to repaint.
        self.setViewportUpdateMode(QGraphicsView.ViewportUpdateMode.NoViewportUpdate)
        self.viewport().setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)

    @property
    def mapping(self) -> Mapping:
        return Mapping(self.limits, self._area)

    @property
    def plot_size(self) -> Viewport:
        """The room for a frame, in the pixels in which its shapes are measured."""
        area, zoom = self.mapping.area, self.zoom
        return Viewport(area.width() / zoom, area.height() / zoom, self.devicePixelRatioF() * zoom, live=True)

    def show_frame(self, frame: Frame | None, theme: Theme, limits: Limits | None = None) -> None:
        """With other `limits` than the frame's own, as during a pan, the frame is moved to suit."""
        self.frame, self.theme = frame, theme
        self.limits = limits or (frame.limits if frame else BLANK)
        self._redraw()

    def leave_room(self, corner: QPoint) -> None:
        """Keep the caption to the right of and below `corner`, for widgets that lie over the top of this one."""
        if corner != self._caption_corner:
            self._caption_corner = corner
            self._redraw()

    def expects_colour_bar(self) -> bool:
        """Whether to keep room for a colour bar that the frame does not have yet."""
        return False

    def overlay(self) -> list[Shape]:
        """Shapes to put over the frame, in pixels. A subclass that has some calls `redraw_overlay` when they change."""
        return []

    def redraw_overlay(self) -> None:
        shapes, area = self.overlay(), self.mapping.area
        if self.frame is not None:
            ends = max(area.left(), self._caption_corner.x()), self.width() - 30 * bool(self._caption_corner.x()) - 4
            shapes += margins.caption_and_key(self.frame, area, ends, self.theme, QFontMetrics(text_font(self.zoom)))
        if self._has_changed("overlay", (shapes, self.zoom)):
            self._overlay.show(shapes, PIXELS, self.zoom, self.devicePixelRatioF())

    def _redraw(self) -> None:
        """The titles, ticks and colour bar are slow to lay out, so each is redone only when it has changed."""
        frame, self.zoom = self.frame, max(self.fontInfo().pixelSize() / USUAL_FONT_PIXELS, 1.0)
        bar = frame.colour_bar if frame else None
        titles = frame and (frame.x_label, frame.y_label, frame.axis_lines, self._bar_width(), self._keeps_caption_line)
        style = (titles, self.theme, self.size(), self.viewport().size(), self.zoom, self._caption_corner.y())
        if self._has_changed("style", style):
            self._style_axes()
        if self._has_changed("ticks", (style, frame and (frame.x_ticks, frame.y_ticks), self.limits)):
            self._place_ticks()
        if self._has_changed("colour bar", (style, bar)):
            self._place_colour_bar()
        self._shapes.show(frame.shapes if frame else (), self.mapping, self.zoom, self.devicePixelRatioF())
        self.redraw_overlay()
        self.viewport().update(self.mapping.area.toRect().adjusted(-1, -1, 1, 1))

    @property
    def _keeps_caption_line(self) -> bool:
        """Under a row of controls, the line is kept only while it has something to say."""
        in_use = self.frame is not None and bool(self.frame.caption or self.frame.key)
        return self._has_caption and (in_use or not self._caption_corner.y())

    def _has_changed(self, part: str, state: object) -> bool:
        """Whether a part outside the plot must be drawn again. If so, the whole widget will be repainted."""
        if changed := self._last.get(part) != state:
            self._last[part] = state
            self.viewport().update()
        return changed

    def _bar_width(self) -> int:
        bar, metrics = self.frame.colour_bar if self.frame else None, QFontMetrics(text_font(self.zoom))
        if bar is None and not self.expects_colour_bar():
            return 12
        widest = max(metrics.horizontalAdvance(f"{level:g}") for level in (-10, *(bar.levels if bar else ())))
        return widest + metrics.height() + margins.BAR_WIDTH + 20

    def _style_axes(self) -> None:
        frame, theme, font = self.frame, self.theme, text_font(self.zoom)
        metrics = QFontMetrics(font)
        self.setBackground(theme.canvas)
        top = self._caption_corner.y() + (metrics.height() + 14 if self._keeps_caption_line else 6)
        self._grid.setContentsMargins(4, top, self._bar_width(), 2)
        names = (frame.x_label, frame.y_label) if frame else ("", "")
        for axis, name, length in zip(self.axes, names, self.size().toTuple(), strict=True):
            axis.setVisible(frame is not None)
            name = metrics.elidedText(name, Qt.TextElideMode.ElideMiddle, int(0.75 * length))
            margins.style_axis(axis, font, theme, name, theme.ink, line=frame is not None and frame.axis_lines)
            axis.resizeEvent()  # pyqtgraph centres a title only then, and a longer one would run off the end

    def _place_ticks(self) -> None:
        frame, metrics = self.frame, QFontMetrics(text_font(self.zoom))
        line, (left, right, bottom, top), (across, up) = metrics.height(), self.limits, self.axes
        frame = frame or Frame(self.limits, "", "", ())
        x_ticks, y_ticks = frame.x_ticks, frame.y_ticks
        if x_ticks is None:
            x_ticks = margins.spaced_ticks(left, right, self.width(), 0, metrics)
        if y_ticks is None:
            y_ticks = margins.spaced_ticks(bottom, top, self.height(), 3.2 * line, metrics)
        widest = max(map(metrics.horizontalAdvance, ("-00.0", *(text for _y, text in y_ticks))))
        across.setHeight(6 + line * bool(x_ticks) + (line + 4) * bool(frame.x_label))
        up.setWidth(12 + widest * bool(y_ticks) + (line + 4) * bool(frame.y_label))
        self._grid.layout.activate()
        box = self._box.mapRectToScene(self._box.rect())
        self._area = QRectF(box.toRect().topLeft(), box.toRect().size().expandedTo(QSize(16, 16)))
        mapping = self.mapping
        self._box.setRange(box, padding=0)
        for at, (axis, ticks) in enumerate(((across, x_ticks), (up, y_ticks))):
            low, high = self.limits[2 * at : 2 * at + 2]
            axis.setTicks([[(mapping.to_pixels(np.full(2, v))[at], text) for v, text in ticks if low <= v <= high]])

    def _place_colour_bar(self) -> None:
        bar, area = self.frame.colour_bar if self.frame else None, self.mapping.area
        if bar is not None:
            if self._bar is None:
                self._bar = margins.ColourBarItem()
                self.scene().addItem(self._bar)
            self._bar.show()  # first, because pyqtgraph gives a hidden axis no width
            room = QRectF(area.right() + 8, area.top(), self._bar_width() - 14, area.height())
            self._bar.show_bar(bar, room, text_font(self.zoom), self.theme)
        elif self._bar is not None:
            self._bar.hide()

    def viewportEvent(self, event: QEvent) -> bool:
        handled = super().viewportEvent(event)
        if event.type() in (QEvent.Type.Resize, QEvent.Type.FontChange, QEvent.Type.Show) and self.isVisible():
            self._redraw()
        return handled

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


def pixel_of(event: QSinglePointEvent) -> Floats:
    return np.array([event.position().x(), event.position().y()])


def within(places: Floats, mapping: Mapping, start: Floats, end: Floats, reach: float) -> np.ndarray:
    """The `places` drawn within `reach` pixels of the line between two pixels."""
    corners = mapping.to_data(np.array([np.minimum(start, end) - reach, np.maximum(start, end) + reach]))
    (left, top), (right, bottom) = corners
    close = np.flatnonzero(Limits(left, right, bottom, top).holds(places))
    offsets, stroke = mapping.to_pixels(places.take(close, axis=0)) - start, end - start
    along = np.clip(np.einsum("nd,d->n", offsets, stroke) / max(stroke @ stroke, 1e-9), 0, 1)
    offsets -= along[:, None] * stroke
    return close[np.einsum("nd,nd->n", offsets, offsets) <= reach * reach]
