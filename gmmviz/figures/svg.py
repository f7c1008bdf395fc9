"""A frame as SVG for the web page. Every place and colour comes from the frame."""

import base64
import io
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from html import escape
from typing import NamedTuple

import numpy as np
import PIL.Image

from gmmviz.arrays import Bytes, Floats
from gmmviz.data.tabular import one_line
from gmmviz.scene.frame import RING_WIDTH, TEXT_PIXELS, ColourBar, Dots, Frame, Image, Line, Text, Ticks, marker_outline
from gmmviz.scene.labels import LETTER_PIXELS, shortened
from gmmviz.scene.theme import Colour
from gmmviz.scene.viewport import Cache, number_text, round_values, signed

BLANK = "\t"
# Curves are written in whole quarters of a pixel, which compress well.
STEPS_PER_PIXEL = 4
FARTHEST_PIXEL = 1e5
ANCHORS = {"left": "start", "centre": "middle", "right": "end"}
BAR_WIDTH, BAND_HEIGHT = 9, 34


class Markup(NamedTuple):
    """Text with a `BLANK` for each colour, so that the themes and the steps of a run can share its geometry."""

    template: str
    colours: tuple[str, ...] = ()

    def filled(self) -> str:
        pieces = zip(self.template.split(BLANK), (*self.colours, ""), strict=True)
        return "".join(piece + colour for piece, colour in pieces)


def plain(text: str) -> str:
    """As it must be written to stay text."""
    return escape(one_line(text).replace(BLANK, " "))


def code(colour: Colour | None) -> str:
    return "none" if colour is None else "#" + bytes(map(int, colour[: 3 if colour[3] == 255 else 4])).hex()


def marker(symbol: str, x: float, y: float, diameter: float, sector: float = 1.0) -> str:
    """The start of an element, to which its paint is added."""
    if symbol == "circle" and sector >= 1:
        return f'<circle cx="{x:.1f}" cy="{y:.1f}" r="{diameter / 2:.1f}"'
    if symbol == "circle":
        radius, angle = diameter / 2, 2 * np.pi * sector
        arc = f"{radius:.1f} {radius:.1f} 0 {sector > 0.5:d} 1 {radius * np.sin(angle):.1f}"
        return f'<path d="M{x:.1f} {y:.1f}v-{radius:.1f}a{arc} {radius * (1 - np.cos(angle)):.1f}z"'
    corners = marker_outline(symbol) * (diameter, -diameter) + (x, y)
    return f'<path d="M{" ".join(f"{each:.1f}" for each in corners.ravel())}z"'


@dataclass(frozen=True, eq=False)
class Plot:
    """The place of a plot in a drawing, in pixels. Shapes are measured from its top left corner."""

    name: str  # begins the ids in the drawing
    left: float
    top: float
    width: float
    height: float
    cache: Cache = field(default_factory=Cache)

    def pixels(self, frame: Frame, points: Floats) -> Floats:
        limits = frame.limits
        scale = (self.width / limits.width, -self.height / limits.height)
        return ((points - (limits.left, limits.top)) * scale).clip(-FARTHEST_PIXEL, FARTHEST_PIXEL)

    def shapes(self, frame: Frame) -> Iterator[Markup]:
        yield Markup(f'<svg x="{self.left}" y="{self.top}" width="{self.width}" height="{self.height}">')
        for order, shape in enumerate(frame.shapes):
            if isinstance(shape, Image):
                yield self._image(shape, frame)
            elif isinstance(shape, Line):
                yield _line(shape, self.pixels(frame, shape.points), f"{self.name}-{order}")
            elif isinstance(shape, Dots):
                yield _dots(shape, self.pixels(frame, shape.points))
            else:
                yield _text(shape, *self.pixels(frame, np.array([shape.x, shape.y])).tolist())
        yield Markup("</svg>")

    def ticks(self, frame: Frame) -> tuple[Ticks, Ticks]:
        """Across and up: the frame's own, or round numbers as far apart as their labels need."""
        left, right, bottom, top = frame.limits
        spacing = 40 + LETTER_PIXELS * max(len(number_text(end, (right - left) / 10)) for end in (left, right))
        across = _round_ticks(left, right, self.width / spacing) if frame.x_ticks is None else frame.x_ticks
        up = _round_ticks(bottom, top, self.height / 50) if frame.y_ticks is None else frame.y_ticks
        return tuple(t for t in across if left <= t[0] <= right), tuple(t for t in up if bottom <= t[0] <= top)

    def axes(self, frame: Frame) -> Markup:
        width, height, (across, up) = self.width, self.height, self.ticks(frame)
        path, texts = f"M0 0V{height}H{width}", []
        for value, words in across:
            x = self.pixels(frame, np.full(2, value))[0]
            path += f"M{x:.1f} {height}v4"
            texts.append(f'<text x="{x:.1f}" y="{height + 15}">{plain(words)}</text>')
        for value, words in up:
            y = self.pixels(frame, np.full(2, value))[1]
            path += f"M0 {y:.1f}h-4"
            texts.append(f'<text x="-7" y="{y:.1f}" text-anchor="end">{plain(words)}</text>')
        x_label = plain(shortened(frame.x_label, int(1.2 * width / LETTER_PIXELS)))
        y_label = plain(shortened(frame.y_label, int(1.2 * height / LETTER_PIXELS)))
        texts.append(f'<text class="title" x="{width / 2}" y="{height + 34}">{x_label}</text>')
        texts.append(
            f'<text class="title" transform="rotate(-90)" x="{-height / 2}" y="{9 - self.left}">{y_label}</text>'
        )
        lines = f'<path d="{path}"/>' * frame.axis_lines
        return Markup(f'<g class="axes" transform="translate({self.left} {self.top})">{lines}{"".join(texts)}</g>')

    def colour_bar(self, bar: ColourBar) -> Markup:
        """It hangs from the top, so that a new lowest level moves no other."""
        count, parts = len(bar.levels), []
        band = min(self.height / count, BAND_HEIGHT)
        resolution = float(np.diff(bar.levels).min()) if count > 1 else 1.0
        for at, level in enumerate(reversed(bar.levels)):
            parts.append(f'<rect y="{at * band:.1f}" width="{BAR_WIDTH}" height="{band + 0.3:.1f}" fill="{BLANK}"/>')
            if at % (1 + int(TEXT_PIXELS / band)) == 0:
                words = signed(number_text(level, resolution))
                parts.append(f'<text x="{BAR_WIDTH + 4}" y="{at * band:.1f}" text-anchor="start">{words}</text>')
        across = bar_room(bar) - 18
        parts.append(f'<text transform="rotate(-90)" y="{across}" text-anchor="end">{plain(bar.label)}</text>')
        place = f"translate({self.left + self.width + 10} {self.top})"
        return Markup(f'<g class="axes" transform="{place}">{"".join(parts)}</g>', tuple(map(code, bar.colours[::-1])))

    def _image(self, image: Image, frame: Frame) -> Markup:
        left, right, bottom, top = image.extent
        (x, y), (far_x, far_y) = self.pixels(frame, np.array([(left, top), (right, bottom)])).tolist()
        box = f'x="{x:.1f}" y="{y:.1f}" width="{far_x - x:.1f}" height="{far_y - y:.1f}" preserveAspectRatio="none"'
        if image.extent != frame.limits:
            look = "" if image.smooth else ' class="pixels"'
            return Markup(f'<image {box}{look} href="{BLANK}"/>', (_address(image.pixels, lossless=True),))
        # A cloud of points covers the same pixels at every step, so that fine detail is kept once, as a mask.
        # Each step adds only its colours, which are smooth once they are spread over the gaps.
        opacity = image.pixels[..., 3]
        mask, nearest = self.cache.get("mask", None, opacity.tobytes(), lambda: _mask(opacity))
        colours = self.cache.get(  # an M-step leaves them as they were
            f"{hash(image.pixels.tobytes())}",
            None,
            None,
            lambda: _address(image.pixels.reshape(-1, 4).take(nearest, axis=0)[..., :3], quality=70, method=2),
        )
        masked = f'<image {box} mask="url(#{self.name}-mask)" href="{BLANK}"/>'
        return Markup(f'<mask id="{self.name}-mask"><image {box} href="{mask}"/></mask>{masked}', (colours,))


def bar_room(bar: ColourBar) -> int:
    """The width in pixels of a colour bar with its labels."""
    return round(BAR_WIDTH + 32 + LETTER_PIXELS * max(len(f"{level:g}") for level in (-10, *bar.levels)))


def _round_ticks(low: float, high: float, most: float) -> Ticks:
    values = round_values(low, high, max(int(most), 5)).tolist()
    step = 1.001 * (values[1] - values[0]) if len(values) > 1 else (high - low) / 4
    return tuple((value, signed(number_text(value, step))) for value in values[:: 1 + (len(values) > max(most, 2) + 1)])


def _mask(opacity: Bytes) -> tuple[str, np.ndarray]:
    """The mask's address, and for each pixel the flat index of the nearest one that is covered."""
    from scipy.ndimage import distance_transform_edt

    nearest = distance_transform_edt(opacity == 0, return_distances=False, return_indices=True)
    white = np.full((*opacity.shape, 4), 255, dtype=np.uint8)
    white[..., 3] = opacity // 17 * 17
    return _address(white, lossless=True), np.ravel_multi_index(nearest, opacity.shape, mode="clip")


def _address(pixels: Bytes, **options: int) -> str:
    PIL.Image.fromarray(np.ascontiguousarray(pixels)).save(file := io.BytesIO(), "WEBP", **options)
    return "data:image/webp;base64," + base64.b64encode(file.getvalue()).decode()


def _line(line: Line, pixels: Floats, name: str) -> Markup:
    path = ""
    for piece in np.split(pixels, np.flatnonzero(np.isnan(pixels).any(axis=1))):
        corners = np.rint(STEPS_PER_PIXEL * piece[~np.isnan(piece).any(axis=1)]).astype(int)
        if len(corners) > 1:
            moves = " ".join(map(str, np.diff(corners, axis=0).ravel().tolist())).replace(" -", "-")
            path += "M{} {}l".format(*corners[0]) + moves
    width = STEPS_PER_PIXEL * line.width
    stroke = (
        f'stroke="{BLANK}" stroke-width="{width:g}"' + f' stroke-dasharray="{4 * width:g} {3 * width:g}"' * line.dashed
    )
    pattern, fill = "", BLANK
    if line.hatched:
        tile = 'width="20" height="20" patternUnits="userSpaceOnUse" patternTransform="rotate(45)"'
        pattern, fill = (
            f'<pattern id="{name}" {tile}><rect width="4" height="20" fill="{BLANK}"/></pattern>',
            f"url(#{name})",
        )
    element = f'<path transform="scale({1 / STEPS_PER_PIXEL})" fill="{fill}" {stroke} d="{path}"/>'
    return Markup(pattern + element, (code(line.fill), code(line.colour)))


def _dots(dots: Dots, pixels: Floats) -> Markup:
    placed = ~np.isnan(pixels).any(axis=1)
    sectors = 1.0 if dots.sectors is None else dots.sectors
    table = np.column_stack(np.broadcast_arrays(*pixels.T, dots.diameter, sectors))[placed].astype(float)
    paint = f' {"stroke" if dots.hollow else "fill"}="{BLANK}"/>'
    markers = _markers(dots.symbol, table.tobytes(), paint)
    colours = dots.colours[placed]
    opaque, digits = (colours[:, 3] == 255).tolist(), colours.astype(np.uint8).tobytes().hex()
    codes = [f"#{digits[8 * at : 8 * at + 8 - 2 * is_opaque]}" for at, is_opaque in enumerate(opaque)]
    group = f'<g fill="none" stroke="{BLANK}" stroke-width="{RING_WIDTH if dots.hollow else 0.9}">'
    return Markup(f"{group}{markers}</g>", (code(dots.rim), *codes))


@lru_cache(maxsize=32)
def _markers(symbol: str, table: bytes, paint: str) -> str:
    """From rows of x, y, diameter and sector. The rows of data stay where they are from step to step."""
    return "".join(marker(symbol, *row) + paint for row in np.frombuffer(table).reshape(-1, 4).tolist())


def _text(text: Text, x: float, y: float) -> Markup:
    place = f'x="{x + text.shift[0]:.1f}" y="{y - text.shift[1]:.1f}" text-anchor="{ANCHORS[text.align]}"'
    font = f'font-size="{TEXT_PIXELS * text.size:.1f}"' + ' font-weight="700"' * text.bold
    element = f'<text {place} {font} fill="{BLANK}" stroke="{BLANK}">{plain(text.text)}</text>'
    return Markup(element, (code(text.colour), code(text.backing)))
