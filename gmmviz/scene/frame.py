"""A frame is a list of four kinds of shape, in data coordinates, bottom first.

Sizes and widths are in logical pixels. The window and matplotlib draw the shapes and decide no geometry or colour.
"""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from gmmviz.arrays import Booleans, Bytes, Floats, Integers
from gmmviz.scene.theme import Colour

TEXT_PIXELS = 13  # the font size of a Text whose `size` is 1
RING_WIDTH = 1.4  # of the outline of a hollow marker
PIE_STEPS = 32  # a pie's slices are whole numbers of these parts
_CROSS = [(1, 5), (1, 1), (5, 1), (5, -1), (1, -1), (1, -5), (-1, -5), (-1, -1), (-5, -1), (-5, 1), (-1, 1), (-1, 5)]
_POLYGONS = {
    "square": 0.42 * np.array([(1, 1), (1, -1), (-1, -1), (-1, 1)]),
    "triangle": np.array([(0, 0.62), (0.56, -0.38), (-0.56, -0.38)]),
    "diamond": 0.6 * np.array([(0, 1), (1, 0), (0, -1), (-1, 0)]),
    "plus": 0.11 * np.array(_CROSS),
    "cross": 0.08 * np.array(_CROSS) @ np.array([(1, 1), (-1, 1)]),
}
SYMBOLS = ("circle", *_POLYGONS)


class Limits(NamedTuple):
    left: float
    right: float
    bottom: float
    top: float

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.top - self.bottom

    def holds(self, points: Floats) -> Booleans:
        """Which of `points` (n, 2) are within."""
        x, y = points.T
        return (x >= self.left) & (x <= self.right) & (y >= self.bottom) & (y <= self.top)


@dataclass(frozen=True, eq=False)
class Image:
    pixels: Bytes  # (rows, columns, RGBA), top row first
    extent: Limits
    smooth: bool = False


@dataclass(frozen=True, eq=False)
class Line:
    """A curve, or several. With a `fill` each is a polygon; one that turns against the one around it is a hole."""

    points: Floats  # (n, 2); a row of NaN lifts the pen
    colour: Colour
    width: float = 1.0  # 0 draws only the fill
    fill: Colour | None = None
    dashed: bool = False
    hatched: bool = False  # the fill is diagonal lines


@dataclass(frozen=True, eq=False)
class Dots:
    points: Floats  # (n, 2)
    colours: Bytes  # (n, RGBA)
    diameter: float | Floats  # one for all, or (n,)
    hollow: bool = False
    symbol: str = "circle"  # one of SYMBOLS
    rim: Colour | None = None  # a thin outline, which keeps overlapping markers apart
    sectors: Floats | None = None  # (n,): the part of each circle that is drawn, clockwise from the top, for pies


@dataclass(frozen=True)
class Text:
    """One line of plain text, centred vertically on its place."""

    x: float
    y: float
    text: str
    colour: Colour
    align: Literal["left", "centre", "right"] = "centre"
    size: float = 1.0  # in units of TEXT_PIXELS
    bold: bool = False
    shift: tuple[float, float] = (0.0, 0.0)  # pixels right and up from its place
    backing: Colour | None = None  # a box behind it, where it must be read over other shapes


Shape = Image | Line | Dots | Text
Ticks = tuple[tuple[float, str], ...]
Key = tuple[tuple[str, Colour], ...]


@dataclass(frozen=True)
class ColourBar:
    """Bands of equal height, lowest first. Each has one colour, and ends at its level."""

    label: str
    levels: tuple[float, ...]
    colours: tuple[Colour, ...]


@dataclass(frozen=True, eq=False)
class Frame:
    limits: Limits
    x_label: str
    y_label: str
    shapes: tuple[Shape, ...]
    caption: str = ""  # phrases joined by " · "
    legend: Key = ()  # the components; only figures show it, since the window has their table
    legend_heading: str = ""
    curves: tuple[tuple[str, Colour, bool], ...] = ()  # for a legend: what a line is, its colour, and if it is dashed
    key: Key = ()  # what the other colours mean
    key_heading: str = ""
    key_symbols: tuple[str, ...] = ()  # for each entry of the key, where they are not all circles
    colour_bar: ColourBar | None = None
    x_ticks: Ticks | None = None  # None leaves the ticks to the axis
    y_ticks: Ticks | None = None
    axis_lines: bool = True
    places: Floats | None = None  # (n, 2): where the things are that the pointer can pick, such as the rows
    repeats: tuple[Floats, Integers] | None = None  # where rows are drawn more than once: the places, and their rows
    badges: Floats | None = None  # (K, 2): where the components' numbers are, by which they can be dragged
    cut_offs: tuple[float, ...] = ()  # where they stand along a number line, to be dragged
    unfinished: bool = False  # drawing the same scene again gives a sharper or later frame


def marker_outline(symbol: str, sector: float = 1.0) -> Floats:
    """The corners (n, 2) of a marker of unit diameter about the origin, with y upwards."""
    if symbol != "circle":
        return _POLYGONS[symbol]
    angles = np.linspace(0, 2 * np.pi * sector, 2 + round(PIE_STEPS * sector))
    arc = np.column_stack((np.sin(angles), np.cos(angles))) / 2
    return arc if sector >= 1 else np.vstack((arc, (0, 0)))
