"""A frame's shapes as matplotlib artists. Every place and colour comes from the frame."""

from functools import lru_cache

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import PathPatch
from matplotlib.path import Path
from matplotlib.transforms import ScaledTranslation

from gmmviz.data.tabular import one_line
from gmmviz.figures.style import POINTS_PER_PIXEL, plain, unit_colour, zoom
from gmmviz.scene.frame import RING_WIDTH, TEXT_PIXELS, Dots, Frame, Image, Limits, Line, Text, marker_outline


def draw_shapes(frame: Frame, ax: Axes) -> list[Artist]:
    """The artists come back so that an animation can remove them."""
    artists: list[Artist] = []
    pixel = POINTS_PER_PIXEL * zoom()
    for shape in frame.shapes:
        if isinstance(shape, Image):
            artists.append(_image(shape, ax))
        elif isinstance(shape, Line):
            artists += _line(shape, ax, pixel)
        elif isinstance(shape, Dots):
            artists.append(_dots(shape, ax, pixel))
        elif _is_inside(shape, frame.limits):
            artists.append(_text(shape, ax, pixel))
    for artist in artists:
        # Equals are drawn in the order in which they were added, and all of them under the axes' own lines.
        artist.set_zorder(1)
        artist.set_in_layout(False)
    ax.set(xlim=frame.limits[:2], ylim=frame.limits[2:])
    return artists


@lru_cache(maxsize=256)
def marker_path(symbol: str, sector: float = 1.0) -> Path:
    corners = marker_outline(symbol, sector)
    return Path(np.vstack((corners, corners[0])), closed=True)


def _image(image: Image, ax: Axes) -> Artist:
    # With "none", SVG and PDF hold the pixels as they are.
    interpolation = "bilinear" if image.smooth else "none"
    return ax.imshow(image.pixels, extent=image.extent, origin="upper", aspect="auto", interpolation=interpolation)


def _line(line: Line, ax: Axes, pixel: float) -> list[Artist]:
    """`pixel` is the size in points of one of the frame's pixels."""
    artists: list[Artist] = []
    if line.fill is not None and (drawn := ~np.isnan(line.points.sum(axis=1))).any():
        codes = np.where(np.append(False, drawn[:-1]), Path.LINETO, Path.MOVETO)
        area = PathPatch(Path(line.points[drawn], codes[drawn]), facecolor=unit_colour(line.fill), linewidth=0)
        if line.hatched:
            area.set(hatch="/////", facecolor="none", edgecolor=unit_colour(line.fill))
        artists.append(ax.add_artist(area))
    if line.width:
        stroke = Line2D(*line.points.T, linewidth=line.width * pixel, color=unit_colour(line.colour), marker="")
        stroke.set_linestyle((0, (4, 3)) if line.dashed else "-")
        artists.append(ax.add_artist(stroke))
    return artists


def _dots(dots: Dots, ax: Axes, pixel: float) -> Artist:
    colours, rim = dots.colours / 255, "none" if dots.rim is None else [unit_colour(dots.rim)]
    face, edge, width = ("none", colours, RING_WIDTH) if dots.hollow else (colours, rim, 0.8 * (dots.rim is not None))
    x, y = dots.points.T
    drawn = ax.scatter(x, y, np.square(np.multiply(dots.diameter, pixel)), marker="o")
    drawn.set(facecolor=face, edgecolor=edge, linewidth=width * pixel)
    if dots.sectors is not None:
        drawn.set_paths([marker_path("circle", sector) for sector in dots.sectors.tolist()])
    elif dots.symbol != "circle":
        drawn.set_paths([marker_path(dots.symbol)])
    return drawn


def _text(text: Text, ax: Axes, pixel: float) -> Artist:
    words, (across, up) = one_line(text.text), np.multiply(text.shift, pixel / 72)
    drawn = ax.text(text.x, text.y, words, size=TEXT_PIXELS * text.size * pixel, clip_on=True, **plain(words))
    drawn.set(color=unit_colour(text.colour), weight="bold" if text.bold else "normal")
    drawn.set(ha="center" if text.align == "centre" else text.align, va="center_baseline")
    drawn.set_transform(ax.transData + ScaledTranslation(across, up, ax.figure.dpi_scale_trans))
    if text.backing is not None:
        drawn.set_bbox({"facecolor": unit_colour(text.backing), "linewidth": 0, "pad": pixel})
    return drawn


def _is_inside(text: Text, limits: Limits) -> bool:
    return limits.left <= text.x <= limits.right and limits.bottom <= text.y <= limits.top
