"""Paint a frame's shapes. They are mapped to pixels in float64 here, so Qt never sees a number like 5,000,000.01."""

from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate

import numpy as np
from pyqtgraph.functions import create_qpolygonf, ndarray_from_qpolygonf
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetrics, QImage, QPainter, QPen

from gmmviz.arrays import Floats
from gmmviz.scene.contours import OFFSETS
from gmmviz.scene.frame import Dots, Frame, Image, Limits, Line, Text
from gmmviz.scene.theme import Theme

# Far enough outside any screen that clamping bends no visible line, and within what Qt's rasteriser can take.
FARTHEST_PIXEL = 1e6
Align = Qt.AlignmentFlag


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


def paint_shapes(painter: QPainter, frame: Frame, mapping: Mapping, theme: Theme, zoom: float) -> None:
    """`zoom` enlarges marks and lines, for a projector."""
    painter.save()
    painter.setClipRect(mapping.area)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    for shape in frame.shapes:
        if isinstance(shape, Image):
            _image(painter, shape, mapping)
        elif isinstance(shape, Line):
            _line(painter, shape, mapping, zoom)
        elif isinstance(shape, Dots):
            _dots(painter, shape, mapping, zoom)
        else:
            _text(painter, shape, mapping, theme, zoom)
    painter.restore()


def _image(painter: QPainter, image: Image, mapping: Mapping) -> None:
    extent, (height, width, _) = image.extent, image.pixels.shape
    corners = mapping.to_pixels(np.array([(extent.left, extent.top), (extent.right, extent.bottom)]))
    if np.abs(corners).max() > FARTHEST_PIXEL:
        return
    painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, image.smooth)
    (left, top), (right, bottom) = corners.round(3).tolist()
    pixels = QImage(image.pixels.data, width, height, 4 * width, QImage.Format.Format_RGBA8888)
    painter.drawImage(QRectF(left, top, right - left, bottom - top), pixels)


def _line(painter: QPainter, line: Line, mapping: Mapping, zoom: float) -> None:
    if len(line.points) < 2:
        return
    pixels = mapping.to_pixels(line.points).clip(-FARTHEST_PIXEL, FARTHEST_PIXEL)
    # A hairline of one device pixel is ten times quicker than any other.
    pen = QPen(QColor(*line.colour), 0 if line.width <= 1 else line.width * zoom)
    painter.setPen(pen)
    lifts = np.flatnonzero(np.isnan(pixels[:, 0] + pixels[:, 1])).tolist()
    for first, last in zip([0, *(lift + 1 for lift in lifts)], [*lifts, len(pixels)], strict=True):
        if last - first < 2:
            continue
        polygon = create_qpolygonf(last - first)
        ndarray_from_qpolygonf(polygon)[:] = pixels[first:last]
        if line.fill is not None:
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor(*line.fill))
            painter.drawPolygon(polygon)
            painter.setPen(pen)
        if line.width:
            painter.drawPolyline(polygon)


def _dots(painter: QPainter, dots: Dots, mapping: Mapping, zoom: float) -> None:
    radius, last = dots.diameter * zoom / 2, None
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(Qt.BrushStyle.NoBrush)
    places = mapping.to_pixels(dots.points).clip(-FARTHEST_PIXEL, FARTHEST_PIXEL)
    for (x, y), colour in zip(places.tolist(), dots.colours.tolist(), strict=True):
        if colour != last and dots.hollow:
            painter.setPen(QPen(QColor(*colour), 1.4 * zoom))
        elif colour != last:
            painter.setBrush(QColor(*colour))
        last = colour
        painter.drawEllipse(QPointF(x, y), radius, radius)


def _text(painter: QPainter, text: Text, mapping: Mapping, theme: Theme, zoom: float) -> None:
    x, y = mapping.to_pixels(np.array([text.x, text.y])).clip(-FARTHEST_PIXEL, FARTHEST_PIXEL).tolist()
    painter.save()
    if text.badge is not None:
        painter.setPen(QPen(QColor(theme.canvas), 1.5))
        painter.setBrush(QColor(*text.badge))
        painter.drawEllipse(QPointF(x, y), 10 * zoom, 10 * zoom)
        font = QFont(painter.font())
        font.setBold(True)
        font.setPixelSize(round(12 * zoom))
        painter.setFont(font)
    painter.setPen(QColor(*text.colour))
    if text.align == "left":
        painter.drawText(QRectF(x, y - 20, 600, 40), Align.AlignVCenter | Align.AlignLeft, text.text)
    else:
        painter.drawText(QRectF(x - 300, y - 20, 600, 40), Align.AlignCenter, text.text)
    painter.restore()


def paint_captions(painter: QPainter, frame: Frame, area: QRectF, width: int, theme: Theme) -> None:
    """The caption above the plot, the key, and the colour bar to its right, in a widget of this `width`."""
    metrics = painter.fontMetrics()
    line = metrics.height()
    painter.setPen(QColor(theme.muted))
    caption = metrics.elidedText(frame.caption, Qt.TextElideMode.ElideRight, int(width - area.left() - 4))
    painter.drawText(QRectF(area.left(), area.top() - line - 4, width, line), Align.AlignLeft, caption)
    if frame.key:
        _key(painter, frame, area, width, theme)
    if (bar := frame.colour_bar) is None:
        return
    swatch = min(area.height() / len(OFFSETS), 2 * line)  # it hangs from the top, so a new low level moves no other
    left, bottom = area.right() + 8, area.top() + swatch * len(bar.levels)
    for at, (level, colour) in enumerate(zip(bar.levels, bar.colours, strict=True)):
        top = bottom - (at + 1) * swatch
        painter.fillRect(QRectF(left, top, 8, swatch + 0.5), QColor(*colour))
        if swatch >= line or at % 2 == 0:
            place = QRectF(left + 12, top - line, 3 * line, swatch + 2 * line)
            painter.drawText(place, Align.AlignVCenter | Align.AlignLeft, f"{level:g}")
    painter.save()
    painter.translate(left + 12 + 1.7 * line, max((area.top() + bottom) / 2, area.top() + 5 * line))
    painter.rotate(-90)
    painter.drawText(QRectF(-300, 0, 600, line), Align.AlignCenter, bar.label)
    painter.restore()


def key_places(frame: Frame, area: QRectF, width: int, metrics: QFontMetrics) -> list[tuple[str, QRectF]]:
    """Each entry's name and room: in a row above the plot if that is free, or else as far to the right as can be."""
    line, right = metrics.height(), width if frame.colour_bar is None else area.right()
    entries = frame.key[: int(area.height() / line) - 1]
    names = [metrics.elidedText(name, Qt.TextElideMode.ElideRight, int(area.width() / 3)) for name, _ in entries]
    widths = [metrics.horizontalAdvance(name) + line + 6 for name in names]
    if not frame.caption and area.top() > line + 4 and sum(widths) <= right:
        lefts = accumulate(widths, initial=right - sum(widths))
        rooms = [QRectF(left, area.top() - line - 4, each, line) for left, each in zip(lefts, widths, strict=False)]
    else:
        widest, top = max(widths, default=0), area.bottom() - line * len(names) - 8
        rooms = [QRectF(right - widest - 4, top + at * line, widest, line) for at in range(len(names))]
    return list(zip(names, rooms, strict=True))


def _key(painter: QPainter, frame: Frame, area: QRectF, width: int, theme: Theme) -> None:
    backing = QColor(theme.canvas)
    backing.setAlpha(215)
    painter.save()
    for (name, room), (_, colour) in zip(
        key_places(frame, area, width, painter.fontMetrics()), frame.key, strict=False
    ):
        line = room.height()
        painter.fillRect(room, backing)
        painter.setPen(QColor(theme.ink))
        painter.drawText(room.adjusted(line, 0, 0, 0), Align.AlignLeft, name)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(*colour))
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.drawEllipse(room.topLeft() + QPointF(line / 2, line / 2), line / 4, line / 4)
    painter.restore()
