"""What stands around a plot in the window: its ticks, caption, key and colour bar."""

import html
from itertools import accumulate

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QFont, QFontMetrics
from PySide6.QtWidgets import QGraphicsItem

from gmmviz.gui.canvas.items import PIXELS, ShapeItems
from gmmviz.scene.frame import ColourBar, Dots, Frame, Image, Limits, Shape, Text, Ticks
from gmmviz.scene.theme import Theme, rgba
from gmmviz.scene.viewport import number_text, round_ticks, signed

BAR_WIDTH = 9
BAND_LINES = 2.6  # the height of a colour bar's band, in lines of text


def style_axis(axis: pg.AxisItem, font: QFont, theme: Theme, title: str, colour: str, line: bool) -> None:
    axis.autoSIPrefix = False
    axis.setStyle(tickFont=font, tickLength=4 * line, hideOverlappingLabels=False, tickAlpha=255)
    axis.setPen(pg.mkPen(theme.grey if line else None))
    axis.setTextPen(pg.mkPen(theme.muted))
    axis.setLabel(html.escape(title), color=colour, **{"font-size": f"{font.pixelSize()}px"})
    for item in (axis, axis.label):  # they change far less often than what lies between them
        item.setCacheMode(QGraphicsItem.CacheMode.DeviceCoordinateCache)


def spaced_ticks(low: float, high: float, length: int, spacing: float, metrics: QFontMetrics) -> Ticks:
    """Round values at least `spacing` pixels apart or, if that is 0, as far apart as their labels need."""
    if not spacing:
        spacing = max(metrics.horizontalAdvance(number_text(end, (high - low) / 10)) for end in (low, high)) + 48
    ticks = round_ticks(low, high, max(int(length / spacing), 3))
    if len(ticks) < 2:  # one tick gives no scale, so take the outer two of a finer set
        ticks = round_ticks(low, high, 6)
        return ticks[:1] + ticks[1:][-1:]
    return ticks


def caption_and_key(
    frame: Frame, area: QRectF, ends: tuple[float, float], theme: Theme, metrics: QFontMetrics
) -> list[Shape]:
    """In pixels, above the plot between `ends`. Where the caption leaves no room, the key goes in the lower corner."""
    line, elide, (left, right) = metrics.height(), Qt.TextElideMode.ElideRight, ends
    caption, above = metrics.elidedText(frame.caption, elide, int(right - left)), area.top() - line / 2 - 7
    shapes: list[Shape] = [Text(left, above, caption, rgba(theme.muted), "left")] if caption else []
    entries = frame.key[: int(area.height() / line) - 1]
    names = [metrics.elidedText(name, elide, int(area.width() / 3)) for name, _colour in entries]
    widths = [metrics.horizontalAdvance(name) + 1.5 * line for name in names]
    taken = left + metrics.horizontalAdvance(caption) + line if caption else 0
    if area.top() > line + 4 and sum(widths) <= right - taken:
        places = [(x, above) for x in accumulate(widths, initial=right - sum(widths))]
    else:
        left = area.right() - max(widths, default=0)
        places = [(left, area.bottom() - line * (len(names) - at)) for at in range(len(names))]
    backing, symbols = rgba(theme.canvas, 0.85), np.array(frame.key_symbols or ["circle"] * len(names))[: len(names)]
    for name, (x, y) in zip(names, places, strict=False):
        shapes.append(Text(x + line, y, name, rgba(theme.ink), "left", backing=backing))
    colours = np.array([colour for _name, colour in entries], dtype=np.uint8)
    for symbol in dict.fromkeys(symbols.tolist()):
        marks = np.add(places[: len(names)], (line / 2, 0))
        shapes.append(Dots(marks[symbols == symbol], colours[symbols == symbol], 9, symbol=symbol))
    return shapes


class ColourBarItem(pg.AxisItem):
    """Bands with their levels beside them. pyqtgraph's own is a whole plot, which stalls the window to make."""

    def __init__(self) -> None:
        super().__init__("right")
        self._bands = ShapeItems(self)

    def show_bar(self, bar: ColourBar, room: QRectF, font: QFont, theme: Theme) -> None:
        """The bar hangs from the top of `room`, so that a new lowest level moves no other."""
        count, line = len(bar.levels), QFontMetrics(font).height()
        band = min(room.height() / count, BAND_LINES * line)
        pixels = np.array(bar.colours[::-1], dtype=np.uint8)[:, None]
        self._bands.show([Image(pixels, Limits(-BAR_WIDTH, 0, band * count, 0))], PIXELS, 1, 1)
        style_axis(self, font, theme, bar.label, theme.muted, line=False)
        named = range(count - 1, -1, -1 - int(line / band))
        self.setRange(0, count)
        self.setTicks([[(at + 1, signed(f"{bar.levels[at]:g}")) for at in named]])
        self.setWidth(room.width() - BAR_WIDTH)
        self.setGeometry(room.left() + BAR_WIDTH, room.top(), room.width() - BAR_WIDTH, band * count)
        self.resizeEvent()
        self.label.setY(max(self.label.y(), self.label.boundingRect().width() - line / 2))
