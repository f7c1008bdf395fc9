"""A frame's shapes as pyqtgraph items, which are kept from frame to frame and updated in place.

The items are given pixels, worked out here in float64. Qt's own transforms lose data such as 5,000,000.01 or 1e-30.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QBrush, QColor, QFont, QFontMetrics, QPainter, QPainterPath, QPen
from PySide6.QtWidgets import QGraphicsItem

from gmmviz.arrays import Floats
from gmmviz.scene.frame import RING_WIDTH, TEXT_PIXELS, Dots, Image, Limits, Line, Shape, Text, marker_outline
from gmmviz.scene.theme import Colour

# Far enough outside any screen that clamping bends no visible line, and within what Qt's rasteriser can take.
FARTHEST_PIXEL = 1e6
# Curves and markers claim this as their bounds, because measuring them for every frame costs more than drawing them.
ANY_SCREEN = QRectF(-1e4, -1e4, 3e4, 3e4)
# A hairline is ten times quicker to draw than any other, so a thin curve with more corners than this stays one.
MOST_ENLARGED_CORNERS = 2000
ANCHORS = {"left": 0.0, "centre": 0.5, "right": 1.0}


@dataclass(frozen=True)
class Mapping:
    """Between data coordinates and the pixels of `area`."""

    limits: Limits
    area: QRectF

    @cached_property
    def scale(self) -> Floats:
        """Pixels per unit, across and down."""
        return np.array([self.area.width() / self.limits.width, -self.area.height() / self.limits.height])

    @cached_property
    def _corner(self) -> tuple[Floats, Floats]:
        """The top left one, in data coordinates and in pixels."""
        return np.array([self.limits.left, self.limits.top]), np.array([self.area.left(), self.area.top()])

    def to_pixels(self, points: Floats) -> Floats:
        return (points - self._corner[0]) * self.scale + self._corner[1]

    def to_data(self, pixels: Floats) -> Floats:
        return (pixels - self._corner[1]) / self.scale + self._corner[0]

    def clamped(self, points: Floats) -> Floats:
        return self.to_pixels(points).clip(-FARTHEST_PIXEL, FARTHEST_PIXEL)


PIXELS = Mapping(Limits(0, 1, 1, 0), QRectF(0, 0, 1, 1))  # for shapes that are already in pixels


# pyqtgraph draws each marker once and looks it up by the identity of its pen, brush and outline, so these are shared.
@lru_cache(maxsize=8192)
def _brush(colour: Colour | None, hatched: bool = False) -> QBrush:
    if colour is None:
        return QBrush()
    return QBrush(QColor(*colour), Qt.BrushStyle.BDiagPattern if hatched else Qt.BrushStyle.SolidPattern)


@lru_cache(maxsize=1024)
def _pen(colour: Colour | None, width: float = 0.0, dashed: bool = False, cosmetic: bool = False) -> QPen:
    """A width of 0 is a hairline. A cosmetic pen's width is in device pixels."""
    if colour is None:
        return QPen(Qt.PenStyle.NoPen)
    pen = QPen(QColor(*colour), width, c=Qt.PenCapStyle.FlatCap)
    pen.setCosmetic(cosmetic)
    if dashed:
        pen.setDashPattern([4, 3])
    return pen


@cache
def _marker(symbol: str, sector: float = 1.0) -> QPainterPath:
    x, y = marker_outline(symbol, sector).T
    path = pg.arrayToQPath(x, -y)
    path.closeSubpath()
    return path


class LineItem(pg.PlotCurveItem):
    def __init__(self) -> None:
        super().__init__(fillLevel="enclosed")
        self.setSegmentedLineMode("off")

    def show_shape(self, line: Line, mapping: Mapping, zoom: float, pixel_ratio: float) -> None:
        x, y = mapping.clamped(line.points).T
        hairline = line.width <= 1 and (zoom * pixel_ratio < 1.2 or len(x) > MOST_ENLARGED_CORNERS)
        pen = _pen(line.colour if line.width else None, 0 if hairline else line.width * zoom, line.dashed)
        self.opts.update(pen=pen, brush=_brush(line.fill, line.hatched))  # `setPen` and `setBrush` would copy them
        self.setData(x, y)

    def generatePath(self, x: Floats, y: Floats) -> QPainterPath:
        """As pyqtgraph's with `connect="finite"`, which takes several times as long over a few pieces."""
        path, lifts = QPainterPath(), np.flatnonzero(np.isnan(x + y)).tolist()
        for first, last in zip([0, *(lift + 1 for lift in lifts)], [*lifts, len(x)], strict=True):
            if last - first > 1:
                path.addPolygon(pg.functions.arrayToQPolygonF(x[first:last], y[first:last]))
        path.setFillRule(Qt.FillRule.WindingFill)
        return path

    def boundingRect(self) -> QRectF:
        return ANY_SCREEN


class DotsItem(pg.ScatterPlotItem):
    _shown: object = None

    def show_shape(self, dots: Dots, mapping: Mapping, zoom: float, pixel_ratio: float) -> None:
        parts = [part.tobytes() if isinstance(part, np.ndarray) else part for part in vars(dots).values()]
        if (state := (parts, mapping, zoom, pixel_ratio)) == self._shown:  # as while the components glide
            return
        self._shown = state
        # With 32 levels a channel, blended colours come round again and their markers need not be drawn afresh.
        colours = list(map(tuple, (np.rint(dots.colours * (31 / 255)) * (255 / 31)).round().astype(int).tolist()))
        pen: Any = _pen(dots.rim, zoom * pixel_ratio, cosmetic=True)
        if dots.hollow:
            pen = [_pen(colour, RING_WIDTH * zoom * pixel_ratio, cosmetic=True) for colour in colours]
        sectors = dots.sectors
        self.setData(
            pos=mapping.clamped(dots.points),
            size=np.round(np.multiply(dots.diameter, 2 * zoom)) / 2,
            symbol=_marker(dots.symbol) if sectors is None else [_marker("circle", part) for part in sectors.tolist()],
            pen=pen,
            brush=_brush(None) if dots.hollow else list(map(_brush, colours)),
        )

    def boundingRect(self) -> QRectF:
        return ANY_SCREEN

    viewRect = boundingRect  # or pyqtgraph would leave out the key's markers, which are outside the view box


class ImageItem(pg.ImageItem):
    smooth = False
    _pixels: object = None

    def show_shape(self, image: Image, mapping: Mapping, zoom: float, pixel_ratio: float) -> None:
        left, right, bottom, top = image.extent
        corners = mapping.clamped(np.array([(left, top), (right, bottom)])).round(3)
        self.smooth = image.smooth
        if image.pixels is not self._pixels:  # during a pan the same image only moves
            self._pixels = image.pixels
            self.setImage(image.pixels, autoLevels=False, axisOrder="row-major")
        self.setRect(*corners[0], *corners[1] - corners[0])
        self.setOpacity(float(np.abs(corners).max() < FARTHEST_PIXEL))

    def paint(self, painter: QPainter, *arguments: Any) -> None:
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, self.smooth)
        super().paint(painter, *arguments)


class TextItem(pg.GraphicsObject):
    """One line of text, painted together with its backing. pyqtgraph's own paints them apart, and may lose the text."""

    def __init__(self) -> None:
        super().__init__()
        self.text = Text(0, 0, "", (0, 0, 0, 0))
        self._font, self._box = QFont(), QRectF()
        self._styled: object = None
        self.setCacheMode(QGraphicsItem.CacheMode.DeviceCoordinateCache)

    def show_shape(self, text: Text, mapping: Mapping, zoom: float, pixel_ratio: float) -> None:
        style = (text.text, text.colour, text.align, text.size * zoom, text.bold, text.backing)
        if style != self._styled:  # laying text out is slow
            self.prepareGeometryChange()
            self._styled, self.text, self._font = style, text, text_font(text.size * zoom, text.bold)
            size = QFontMetrics(self._font).size(Qt.TextFlag.TextSingleLine, text.text) + QSize(2, 2)
            self._box = QRectF(QPointF(-round(ANCHORS[text.align] * size.width()), -(size.height() // 2)), size)
            self.update()
        x, y = mapping.clamped(np.array([text.x, text.y])).tolist()
        self.setPos(round(x + zoom * text.shift[0]), round(y - zoom * text.shift[1]))

    def boundingRect(self) -> QRectF:
        return self._box

    def paint(self, painter: QPainter, *_unused: Any) -> None:
        painter.fillRect(self._box, _brush(self.text.backing))
        painter.setFont(self._font)
        painter.setPen(QColor(*self.text.colour))
        painter.drawText(self._box, Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextSingleLine, self.text.text)


def text_font(size: float, bold: bool = False) -> QFont:
    """The font of a `Text` of this size."""
    font = QFont()
    font.setPixelSize(round(TEXT_PIXELS * size))
    font.setBold(bold)
    return font


ITEMS = {Line: LineItem, Dots: DotsItem, Image: ImageItem, Text: TextItem}


class ShapeItems:
    """The items under one parent. A new list of shapes reuses those of the last, and hides any that are left over."""

    def __init__(self, parent: QGraphicsItem) -> None:
        self._parent = parent
        self.antialias = True
        self._items: dict[type, list[Any]] = defaultdict(list)

    def show(self, shapes: Iterable[Shape], mapping: Mapping, zoom: float, pixel_ratio: float) -> None:
        """`zoom` enlarges marks, lines and text, for a projector."""
        used: Counter[type] = Counter()
        for order, shape in enumerate(shapes):
            if isinstance(shape, Dots | Line) and not len(shape.points):
                continue
            items = self._items[kind := type(shape)]
            if used[kind] == len(items):
                items.append(ITEMS[kind]())
                items[-1].setParentItem(self._parent)
                items[-1].blockSignals(True)  # nothing listens, and each signal costs time
            item = items[used[kind]]
            used[kind] += 1
            item.show_shape(shape, mapping, zoom, pixel_ratio)
            if kind is Line:
                item.opts["antialias"] = self.antialias
            if item.zValue() != order:
                item.setZValue(order)
            item.show()
        for kind, items in self._items.items():
            for item in items[used[kind] :]:
                item.hide()
