"""The Galton board view: each row is a ball that bounces down through pegs into the slot of its value."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from gmmviz.arrays import Floats, Integers
from gmmviz.errors import InputError
from gmmviz.language import _
from gmmviz.scene.colours import palette_colours, with_opacity
from gmmviz.scene.frame import Dots, Frame, Limits, Line, Shape
from gmmviz.scene.layers.cloud import plain_dots
from gmmviz.scene.layers.ellipses import joined
from gmmviz.scene.layers.histogram import curve_points, weighted_densities
from gmmviz.scene.scene import Scene
from gmmviz.scene.stage import Button, Change, Control, Option
from gmmviz.scene.theme import rgba
from gmmviz.scene.viewport import Cache, Viewport, round_ticks, round_values

# Neither is a control. The first stops the drop at a per cent of its time, and the second counts the drops.
FROZEN = Option("galton_time", "", "", 0, bounds=(0, 100))
DROPS = Option("galton_drops", "", "", 0, bounds=(0, 10**6))
PEG_ROWS, MOST_SLOTS, MOST_BALLS = 24, 25, 1000
SECONDS = 7.0  # from the first ball's release to the last one's landing
FALL = 0.2  # the share of that time for which one ball is in the air
PILES, PEGS = 0.44, (0.48, 0.93)  # heights, in a picture that runs from 0 to 1
WIDEST = 1.7  # the board's width over its height


@dataclass(frozen=True, eq=False)
class Balls:
    rows: Integers  # (n,), in the order of their release
    slots: Integers  # (n,), counted from the slot whose middle is at `origin`
    origin: float
    width: float  # of a slot
    chances: Floats  # (n, PEG_ROWS + 1), uniform: they decide each ball's bounces and its component

    @classmethod
    def of(cls, scene: Scene) -> "Balls":
        column, random = scene.values[:, 0], np.random.default_rng(0)
        rows = np.flatnonzero(np.isfinite(column) & (True if scene.weights is None else scene.weights > 0))
        if len(rows) < 2 or not np.ptp(column[rows]):
            raise InputError(_("The board needs some different values. Try Examples > Galton board."))
        if scene.weights is None:
            rows = random.choice(rows, min(len(rows), MOST_BALLS), replace=False)
        else:
            rows = random.choice(rows, MOST_BALLS, p=scene.weights[rows] / scene.weights[rows].sum())
        middles = round_values(float(np.nanmin(column)), float(np.nanmax(column)), MOST_SLOTS)
        width = float(middles[1] - middles[0])
        slots = np.rint((column[rows] - middles[0]) / width).astype(int)
        return cls(rows, slots, float(middles[0]), width, random.random((len(rows), PEG_ROWS + 1)))

    def paths(self, funnels: Integers) -> Floats:
        """Places (n, PEG_ROWS + 1) in slots. Each ball takes, in a random order, the bounces that reach its slot."""
        rights = (self.slots - funnels).clip(-PEG_ROWS // 2, PEG_ROWS // 2) + PEG_ROWS // 2
        bounces = (self.chances[:, 1:].argsort(axis=1) < rights[:, None]) - 0.5
        travelled = np.column_stack((np.zeros(len(rights)), bounces.cumsum(axis=1)))
        return travelled - travelled[:, -1:] + self.slots[:, None]


def controls(scene: Scene) -> Sequence[Control]:
    again = Change({FROZEN.name: 0, DROPS.name: DROPS.value(scene) + 1})
    return (Button("galton_drop", _("Drop the balls"), _("Empty the slots and let the balls fall again"), again),)


def prelude(scene: Scene) -> list[Mapping[str, Any]]:
    return [{FROZEN.name: moment} for moment in range(2, 100, 2)]


def draw(scene: Scene, viewport: Viewport, cache: Cache) -> Frame:
    if len(scene.columns) != 1:
        raise InputError(_("The board is for data of one column. Try Examples > Galton board."))
    balls, theme = cache.get("balls", scene.values, id(scene.weights), lambda: Balls.of(scene)), scene.theme
    frozen = FROZEN.value(scene) / 100
    began = cache.get("began", None, (DROPS.value(scene), frozen), time.monotonic)
    now = frozen or (min((time.monotonic() - began) / SECONDS, 1) if viewport.live else 1)
    colours, funnels, paths = cache.get("paths", balls, (scene.colours_from, theme), lambda: _routes(scene, balls))

    first, last = balls.slots.min() - 1, balls.slots.max() + 1
    spare = (last - first + 1) * max(viewport.width / (WIDEST * viewport.height) - 1, 0.02) / 2
    slot_pixels, counts = viewport.width / (last - first + 1 + 2 * spare), np.bincount(balls.slots - first)
    room = 0.92 * PILES * viewport.height
    abreast = next(n for n in range(3, 10**4) if -(-counts.max() // n) * 0.9 * slot_pixels / n <= room)
    diameter = 0.9 * slot_pixels / abreast
    layer = diameter / viewport.height

    def placed(slots: Any, heights: Any) -> Floats:
        return np.column_stack(np.broadcast_arrays(balls.origin + balls.width * np.asarray(slots), heights))

    levels = np.linspace(PEGS[1], PEGS[0], PEG_ROWS + 1)
    pegs = [placed(np.arange(first + row % 2 / 2, last + 0.1), levels[row] - 0.008) for row in range(PEG_ROWS)]
    walls = [placed(wall, np.array([0, PILES])) for wall in np.arange(first - 0.5, last + 1)]
    sides = [
        placed(at + side * np.array([0.9, 0.22, 0.22]), (0.995, 0.96, 0.945)) for at in funnels for side in (-1, 1)
    ]
    shapes: list[Shape] = [
        Line(joined(walls), rgba(theme.border)),
        plain_dots(np.vstack(pegs), theme.grey, 2.6),
        Line(joined(sides), rgba(theme.muted), 2),
    ]

    # The first balls go one by one, and the rest in a stream.
    flown = (now - (1 - FALL) * np.linspace(0, 1, len(paths)) ** 0.25) / FALL
    order = np.argsort(balls.slots, kind="stable")
    below = np.empty(len(order), dtype=int)
    below[order] = np.arange(len(order)) - np.searchsorted(balls.slots[order], balls.slots[order])
    rest = placed(balls.slots + 0.9 * ((below % abreast + 0.5) / abreast - 0.5), (below // abreast + 0.5) * layer)
    bounces = (flown / 0.85).clip(0, 1) * PEG_ROWS
    row, each = np.minimum(bounces.astype(int), PEG_ROWS - 1), np.arange(len(paths))
    part, dropped = bounces - row, ((flown - 0.85) / 0.15).clip(0, 1)[:, None] ** 2
    across = paths[each, row] + part * (paths[each, row + 1] - paths[each, row])
    among_pegs = placed(across, levels[row] + part**2 * (levels[1] - levels[0]))
    places, landed = among_pegs + dropped * (rest - among_pegs), flown > 1 - 1e-9
    flying = (flown > 0) & ~landed
    trace = np.vstack((placed(paths[0], levels)[: row[0] + 1], among_pegs[:1]))
    shapes.append(Line(trace, rgba(theme.muted), 1.6))
    for shown, size in ((landed, 0.92 * diameter), (flying, max(diameter, 7))):
        shapes += [Dots(places[shown], colours[shown], size)] if shown.any() else []

    low, high = placed([first - 0.5, last + 0.5], 0)[:, 0]
    if now == 1 and scene.mixture is not None:
        x = curve_points(scene.mixture, low, high, 200)
        heights = weighted_densities(scene.mixture, x).sum(axis=1) * len(paths) * balls.width * layer / abreast
        shapes.append(Line(np.column_stack((x, np.minimum(heights, 2))), rgba(theme.ink), 2.2))
    left, right = placed([first - 0.5 - spare, last + 0.5 + spare], 0)[:, 0]
    caption = _("Balls landed: {count:,}").format(count=int(landed.sum()))
    ticks = round_ticks(low, high, 12)
    return Frame(
        Limits(left, right, 0, 1), scene.columns[0], "", tuple(shapes), caption, x_ticks=ticks, y_ticks=(),
        axis_lines=False, unfinished=now < 1 and not frozen,
    )  # fmt: skip


def _routes(scene: Scene, balls: Balls) -> tuple[Any, Integers, Floats]:
    """The balls' colours (n, RGBA), the funnels' slots and the paths.

    After an E-step each ball belongs to one component, drawn by its responsibilities, and starts above their mean.
    """
    owners, indices = np.zeros(len(balls.rows), dtype=int), np.array([-1])
    if (mixture := scene.colours_from) is not None:
        shares = scene.e_step.responsibilities(scene.observed(balls.rows), mixture)
        owners = (shares.cumsum(axis=1)[:, :-1] < balls.chances[:, :1]).sum(axis=1)
        indices = scene.colour_indices(mixture)
    sizes = np.bincount(owners)
    funnels = np.rint(np.bincount(owners, balls.slots) / np.maximum(sizes, 1)).astype(int)
    colours = with_opacity(palette_colours(scene, indices[owners]), 1)
    return colours, np.unique(funnels[sizes > 0]), balls.paths(funnels[owners])
