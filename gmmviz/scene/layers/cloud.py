"""The points themselves: pies of their responsibilities when few are in view, then markers, then an image."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from gmmviz.arrays import Floats, Integers
from gmmviz.model.observations.base import Observations
from gmmviz.scene.colours import palette_colours, point_colours, point_shares, with_opacity
from gmmviz.scene.frame import PIE_STEPS, SYMBOLS, Dots, Image, Limits, Shape
from gmmviz.scene.scene import Scene
from gmmviz.scene.theme import Theme, rgba
from gmmviz.scene.viewport import Cache, Viewport

MOST_RINGS = 1000
MOST_PIES = 600


def diameter_for(count: int, viewport: Viewport) -> float:
    """Markers shrink as they crowd, down to one pixel."""
    crowding = count * 500_000 / (viewport.width * viewport.height)
    return float(np.interp(np.log10(crowding + 1), (1.1, 1.9, 2.7, 3.3, 4.0, 5.0), (22, 14, 9, 4.8, 3, 1)))


def cloud(
    scene: Scene,
    points: Floats,
    limits: Limits,
    viewport: Viewport,
    cache: Cache,
    rows: Integers | None = None,
    largest: float = 22,
) -> list[Shape]:
    """`points` (n, 2) are the places of the scene's `rows`, or of all. `largest` limits a marker's diameter."""

    def lay_out() -> tuple[Any, Integers, Observations]:
        inside = limits.holds(points)
        count = int(np.count_nonzero(inside))
        if count <= viewport.most_dots:
            layout: Any = points[inside]
            shown: Integers = np.flatnonzero(inside)
        else:
            from gmmviz.scene.layers.raster import Raster

            height, width = (max(round(side * viewport.pixel_ratio), 1) for side in (viewport.height, viewport.width))
            diameter = diameter_for(count, viewport)
            radius = 0.5 if diameter <= 1 and viewport.pixel_ratio <= 2 else diameter * viewport.pixel_ratio / 2
            places = None if count == len(points) else np.flatnonzero(inside)
            visible = np.ascontiguousarray(points) if places is None else points.take(places, axis=0)
            layout = Raster.of(visible, limits, (height, width), radius, viewport.pixel_ratio)
            shown = layout.owners if places is None else places[layout.owners]
        shown = shown if rows is None else rows[shown]
        return layout, shown, scene.observed(shown)

    layout, shown, observed = cache.get("cloud", points, (limits, viewport), lay_out)
    if isinstance(layout, np.ndarray):
        return [*markers(scene, layout, shown, min(diameter_for(len(layout), viewport), largest))]
    return [Image(layout.painted(point_colours(scene, shown, observed), rgba(scene.theme.ink)[:3]), limits)]


def markers(scene: Scene, places: Floats, rows: Integers, diameter: float) -> list[Dots]:
    """The scene's `rows` at `places` (n, 2). One with no component yet is a ring, and a shared one is a pie."""
    observed, rim = scene.observed(rows), rgba(scene.theme.canvas) if diameter > 6.5 else None
    if scene.view.colouring == "label" and scene.labels is not None:
        colours, symbols = with_opacity(point_colours(scene, rows, observed), 1), scene.labels[1][rows] % len(SYMBOLS)
        return [
            Dots(places[symbols == at], colours[symbols == at], diameter, symbol=symbol, rim=rim)
            for at, symbol in enumerate(SYMBOLS)
            if at == 0 or (symbols == at).any()
        ]
    if scene.colours_from is None:
        return [plain_dots(places, scene.theme.grey, 0.8 * diameter, hollow=True)]
    if scene.view.colouring != "blend" or scene.method.hard or not 0 < len(rows) <= MOST_PIES:
        return [Dots(places, with_opacity(point_colours(scene, rows, observed), 0.9), diameter, rim=rim)]
    shares, indices = point_shares(scene, observed)
    palette = np.vstack((with_opacity(palette_colours(scene, indices), 1), rgba(scene.theme.canvas))).astype(np.uint8)
    # A pie is a disc for its rim, then each slice from the last, drawn from the top round to where that slice ends.
    ends = np.column_stack((np.rint(shares.cumsum(axis=1) * PIE_STEPS) / PIE_STEPS, np.ones(len(rows))))
    drawn = np.diff(ends, prepend=0) > 0
    drawn &= drawn.sum(axis=1, keepdims=True) > 1
    drawn[:, -1] = drawn.any(axis=1)
    row, backwards = np.nonzero(drawn[:, ::-1])
    layer = len(indices) - backwards
    return [
        Dots(places, palette[shares.argmax(axis=1)], diameter, rim=rim),
        Dots(places[row], palette[layer], diameter + np.where(backwards, 0, 2), sectors=ends[row, layer]),
    ]


def handle_marks(places: Floats, theme: Theme) -> Dots:
    """What can be dragged to reshape a component."""
    return replace(plain_dots(places, theme.canvas, 12), symbol="square", rim=rgba(theme.ink))


def annotations(scene: Scene, place: Callable[[Floats], Floats]) -> list[Shape]:
    """Sampled points, highlighted rows and the probe. `place` takes rows (n, D) to the picture (n, 2)."""
    shapes: list[Shape] = []
    if scene.samples is not None and scene.mixture is not None:
        points, components = scene.samples
        colours = palette_colours(scene, scene.colour_indices(scene.mixture)[components])
        shapes.append(Dots(place(points), with_opacity(colours, 1), 8, hollow=True))
    if scene.highlighted is not None:
        rows = scene.highlighted[:: 1 + len(scene.highlighted) // MOST_RINGS]
        shapes.append(plain_dots(place(scene.values[rows]), scene.theme.warning, 18, hollow=True))
    if scene.probe is not None:
        spot = place(scene.probe[None])
        shapes += [plain_dots(spot, scene.theme.ink, 28, hollow=True), plain_dots(spot, scene.theme.ink, 4)]
    return shapes


def plain_dots(points: Floats, code: str, diameter: float, hollow: bool = False) -> Dots:
    points = points[~np.isnan(points).any(axis=1)]
    return Dots(points, np.tile(np.array(rgba(code), dtype=np.uint8), (len(points), 1)), diameter, hollow)
