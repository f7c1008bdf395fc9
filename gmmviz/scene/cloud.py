"""The points themselves: round markers when few are in view, and an image that shows density when many are."""

from collections.abc import Callable
from typing import Any

import numpy as np

from gmmviz.arrays import Floats, Integers
from gmmviz.scene.colours import palette_colours, point_colours, with_opacity
from gmmviz.scene.frame import Dots, Image, Limits, Shape
from gmmviz.scene.scene import Scene
from gmmviz.scene.theme import rgba
from gmmviz.scene.viewport import Memo, Paper

MOST_RINGS = 1000


def diameter_for(count: int, paper: Paper) -> float:
    """Markers shrink as they crowd, down to one pixel."""
    crowding = count * 500_000 / (paper.width * paper.height)
    return float(np.interp(np.log10(crowding + 1), (1.5, 2.5, 3.3, 4.0, 5.0), (9.0, 7.0, 4.6, 3.0, 1.0)))


def cloud(
    scene: Scene, points: Floats, limits: Limits, paper: Paper, memo: Memo, rows: Integers | None = None
) -> Shape:
    """`points` (n, 2) are the places of the scene's `rows`, or of all its rows."""

    def lay_out() -> tuple[Any, Integers, Floats]:
        x, y = points.T
        inside = (x >= limits.left) & (x <= limits.right) & (y >= limits.bottom) & (y <= limits.top)
        count = int(np.count_nonzero(inside))
        if count <= paper.most_dots:
            layout: Any = points[inside]
            shown: Integers = np.flatnonzero(inside)
        else:
            from gmmviz.scene.raster import Raster

            shape = (max(round(paper.height * paper.pixel_ratio), 1), max(round(paper.width * paper.pixel_ratio), 1))
            diameter = diameter_for(count, paper)
            radius = 0.5 if diameter <= 1 and paper.pixel_ratio <= 2 else diameter * paper.pixel_ratio / 2
            places = None if count == len(points) else np.flatnonzero(inside)
            visible = np.ascontiguousarray(points) if places is None else points.take(places, axis=0)
            layout = Raster.of(visible, limits, shape, radius, paper.pixel_ratio)
            shown = layout.owners if places is None else places[layout.owners]
        shown = shown if rows is None else rows[shown]
        return layout, shown, scene.values.take(shown, axis=0)

    layout, shown, values = memo.get("cloud", points, (limits, paper), lay_out)
    colours = point_colours(scene, shown, values)
    if isinstance(layout, np.ndarray):
        return Dots(layout, with_opacity(colours, 0.88), diameter_for(len(layout), paper))
    return Image(layout.painted(colours, rgba(scene.theme.ink)[:3]), limits)


def annotations(scene: Scene, place: Callable[[Floats], Floats]) -> list[Shape]:
    """Sampled points, highlighted rows and the probe. `place` takes rows (n, D) to the picture (n, 2)."""
    shapes: list[Shape] = []
    if scene.samples is not None and scene.mixture is not None:
        points, components = scene.samples
        colours = palette_colours(scene, scene.colour_indices(scene.mixture)[components])
        shapes.append(Dots(place(points), with_opacity(colours, 1), 8, hollow=True))
    if scene.highlighted is not None:
        rows = scene.highlighted[:: 1 + len(scene.highlighted) // MOST_RINGS]
        shapes.append(plain_dots(place(scene.values[rows]), scene.theme.warning, 14, hollow=True))
    if scene.probe is not None:
        spot = place(scene.probe[None])
        shapes += [plain_dots(spot, scene.theme.ink, 18, hollow=True), plain_dots(spot, scene.theme.ink, 4)]
    return shapes


def plain_dots(points: Floats, code: str, diameter: float, hollow: bool = False) -> Dots:
    points = points[~np.isnan(points).any(axis=1)]
    return Dots(points, np.tile(np.array(rgba(code), dtype=np.uint8), (len(points), 1)), diameter, hollow)
