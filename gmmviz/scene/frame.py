"""A frame is a list of shapes in data coordinates, bottom first. Sizes and widths are in logical pixels."""

from dataclasses import dataclass
from typing import NamedTuple

from gmmviz.arrays import Bytes, Floats
from gmmviz.scene.theme import Colour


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


@dataclass(frozen=True, eq=False)
class Image:
    pixels: Bytes  # (rows, columns, RGBA), top row first
    extent: Limits
    smooth: bool = False


@dataclass(frozen=True, eq=False)
class Line:
    points: Floats  # (n, 2); a row of NaN lifts the pen
    colour: Colour
    width: float = 1.0  # 0 draws only the fill
    fill: Colour | None = None


@dataclass(frozen=True, eq=False)
class Dots:
    points: Floats  # (n, 2)
    colours: Bytes  # (n, RGBA)
    diameter: float
    hollow: bool = False


@dataclass(frozen=True)
class Text:
    """Plain text, centred on its place unless `align` says "left"; on a disc of colour `badge`, if there is one."""

    x: float
    y: float
    text: str
    colour: Colour
    badge: Colour | None = None
    align: str = "centre"


Shape = Image | Line | Dots | Text
Ticks = tuple[tuple[float, str], ...]


@dataclass(frozen=True)
class ColourBar:
    """One swatch a level, all of one size, lowest first."""

    label: str
    levels: tuple[float, ...]
    colours: tuple[Colour, ...]


@dataclass(frozen=True, eq=False)
class Frame:
    limits: Limits
    x_label: str
    y_label: str
    shapes: tuple[Shape, ...]
    caption: str = ""  # how much the ellipses hold, and whether this is a projection
    legend: tuple[tuple[str, Colour], ...] = ()  # the components
    key: tuple[tuple[str, Colour], ...] = ()  # the points' colours, where they are not the components'
    colour_bar: ColourBar | None = None
    x_ticks: Ticks | None = None  # None leaves the ticks to the axis
    y_ticks: Ticks | None = None
    places: Floats | None = None  # (N, 2): where each row is drawn, for finding the one under the pointer
