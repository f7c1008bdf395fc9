"""The points' colours. Blends are made in Oklab (Ottosson, 2020), so a 50/50 point looks halfway between."""

from dataclasses import replace
from functools import cache

import numpy as np

from gmmviz.arrays import Bytes, Floats, Integers
from gmmviz.language import _
from gmmviz.model.kernels import load_or_interpret
from gmmviz.model.observations.base import Observations
from gmmviz.scene.frame import SYMBOLS, Frame
from gmmviz.scene.scene import Scene
from gmmviz.scene.theme import rgba

# Oklab is a linear map of the cube roots of these cone responses, so blending those roots blends in Oklab.
_CONES = np.array(
    [
        [0.4122214708, 0.5363325363, 0.0514459929],
        [0.2119034982, 0.6806995451, 0.1073969566],
        [0.0883024619, 0.2817188376, 0.6299787005],
    ]
)
_LIGHT_LEVELS = 4095
_TO_LIGHT = np.linalg.inv(_CONES) * _LIGHT_LEVELS
_LIGHT = np.linspace(0, 1, _LIGHT_LEVELS + 1)
_GAMMA = np.rint(255 * np.where(_LIGHT < 0.0031308, 12.92 * _LIGHT, 1.055 * _LIGHT ** (1 / 2.4) - 0.055)).astype("u1")
# Few enough rows that their responsibilities stay in cache.
CELLS_AT_A_TIME = 2**16
MOST_IN_KEY = 20
# Two opposite colours blend to the grey of a point with no component, so a shared point is mixed with ink too:
# by this much times 1 - the sum of its squared responsibilities.
SHARED_INK = 0.7


@cache
def _cone_roots(codes: tuple[str, ...]) -> Floats:
    levels = np.array([rgba(code)[:3] for code in codes]) / 255
    light = np.where(levels < 0.04045, levels / 12.92, ((levels + 0.055) / 1.055) ** 2.4)
    return np.cbrt(light @ _CONES.T)


def blend(shares: Floats, codes: tuple[str, ...], ink: str | None = None) -> Bytes:
    """(n, RGB) mixes of the colours `codes` in the proportions `shares` (n, colours), with more `ink` the more even."""
    mix = load_or_interpret("raster", columns=3, rows=len(shares)).mix
    colours, roots = np.empty((len(shares), 3), dtype=np.uint8), _cone_roots((*codes, ink or codes[0]))
    mix(np.ascontiguousarray(shares, dtype=float), roots, SHARED_INK * bool(ink), _TO_LIGHT, _GAMMA, colours)
    return colours


def ramp(first: str, last: str, places: Floats) -> Bytes:
    return blend(np.column_stack((1 - places, places)), (first, last))


def with_opacity(colours: Bytes, opacity: float) -> Bytes:
    return np.column_stack((colours, np.full(len(colours), round(255 * opacity), dtype=np.uint8)))


def palette_colours(scene: Scene, indices: Integers) -> Bytes:
    """(n, RGB) for places in the palette, where -1 is grey."""
    table = np.array([rgba(code)[:3] for code in (*scene.theme.palette, scene.theme.grey)], dtype=np.uint8)
    return table.take(np.where(indices < 0, -1, indices % len(scene.theme.palette)), axis=0)


def by_colour(scene: Scene, posteriors: Floats, indices: Integers) -> tuple[Floats, Integers]:
    """Posteriors summed over the terms that share a class or group, and the places of those in the palette."""
    if scene.owners is None:
        return posteriors, indices
    classes = np.unique(indices)
    return posteriors @ (indices[:, None] == classes), classes


def point_shares(scene: Scene, observed: Observations) -> tuple[Floats, Integers]:
    """The responsibilities (n, colours) of some rows at the last E-step, and the colours' places in the palette."""
    mixture = scene.colours_from
    assert mixture is not None
    return by_colour(scene, scene.e_step.posteriors(observed, mixture), scene.colour_indices(mixture))


def point_colours(scene: Scene, rows: Integers, observed: Observations) -> Bytes:
    """(n, RGB) for some of the scene's `rows`, given as `scene.observed(rows)` too."""
    if scene.view.colouring == "label" and scene.labels is not None:
        return palette_colours(scene, scene.labels[1][rows])
    if scene.colours_from is None or not len(rows):
        return palette_colours(scene, np.full(len(rows), -1))
    size, parts = max(CELLS_AT_A_TIME // scene.colours_from.k, 1024), []
    for start in range(0, len(rows), size):
        shares, indices = point_shares(scene, observed.take(slice(start, start + size)))
        if scene.view.colouring == "uncertainty":
            parts.append(_uncertainty_colours(scene, 1 - shares.max(axis=1)))
        elif scene.method.hard or scene.view.colouring == "likeliest":
            parts.append(palette_colours(scene, indices[shares.argmax(axis=1)]))
        else:
            parts.append(blend(shares, tuple(map(scene.theme.component, indices)), scene.theme.ink))
    return np.concatenate(parts)


def _uncertainty_colours(scene: Scene, uncertainty: Floats) -> Bytes:
    return ramp(scene.theme.contour_far, scene.theme.warning, np.clip(0.08 + 2 * uncertainty, 0, 1))


def with_keys(frame: Frame, scene: Scene) -> Frame:
    """With the components' legend and, where the points' colours are not the components', a key to them."""
    theme, mixture = scene.theme, scene.mixture
    if scene.view.colouring == "label" and scene.labels is not None:
        key = tuple((name, rgba(theme.component(at))) for at, name in enumerate(scene.labels[0][:MOST_IN_KEY]))
        symbols = tuple(SYMBOLS[at % len(SYMBOLS)] for at in range(len(key)))
        frame = replace(frame, key=key, key_heading=_("Points"), key_symbols=symbols)
    elif scene.view.colouring == "uncertainty" and scene.colours_from is not None:
        colours = with_opacity(_uncertainty_colours(scene, np.array([0, 0.25, 0.5])), 1).tolist()
        words = (_("Certain"), _("75% sure"), _("50% sure or less"))
        frame = replace(frame, key=tuple(zip(words, map(tuple, colours), strict=True)), key_heading=_("Points"))
    if mixture is None:
        return frame
    if scene.class_of is not None:
        classes = tuple((name, rgba(theme.component(at))) for at, name in enumerate(scene.names))
        return replace(frame, legend=classes, legend_heading=_("Class"))
    noise = ((_("Noise"), rgba(theme.grey)),) if mixture.noise else ()
    if scene.grouping is not None:
        groups = tuple((title, rgba(theme.component(at))) for at, title in enumerate(scene.grouping.titles))
        return replace(frame, legend=groups + noise)
    names = (*scene.names, *[""] * mixture.k)
    legend = [(f"{k + 1}  {names[k]}".strip(), rgba(scene.colour(k))) for k in range(mixture.k)]
    return replace(frame, legend=(*legend, *noise), legend_heading=_("Component"))
