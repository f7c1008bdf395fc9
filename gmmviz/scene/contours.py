"""Contours of the negative log-likelihood over the visible range, and the regions where each class wins."""

import numpy as np

from gmmviz.arrays import Floats
from gmmviz.model.mixture import Mixture
from gmmviz.scene.colours import by_colour, palette_colours, ramp, with_opacity
from gmmviz.scene.ellipses import CIRCLE, joined
from gmmviz.scene.frame import ColourBar, Image, Limits, Line, Shape
from gmmviz.scene.scene import Scene
from gmmviz.scene.theme import Theme, rgba
from gmmviz.scene.viewport import Paper

# Levels about the start's minimum. Components tighten as EM runs, so some lie below it.
OFFSETS = np.array([-8.0, -4, -2, -1, 0, 1, 2, 4, 7, 11, 16, 24, 36])
PIXELS_PER_CELL = 5
MOST_CELLS = 260


def colour_bar(start: Mixture, theme: Theme) -> ColourBar:
    levels = np.round(-start.gaussians.log_peaks.max()) + OFFSETS + 0.0
    colours = with_opacity(ramp(theme.contour_near, theme.contour_far, np.linspace(0, 1, len(levels)) ** 0.7), 1)
    return ColourBar("Negative log-likelihood", tuple(levels.tolist()), tuple(map(tuple, colours.tolist())))


def reached(bar: ColourBar, flat: Mixture) -> ColourBar:
    """Without the levels below the mixture's minimum, which no contour can have."""
    lowest = min(-flat.score_samples(flat.means).max() - 0.5, bar.levels[-3])
    first = int(np.searchsorted(bar.levels, lowest))
    return ColourBar(bar.label, bar.levels[first:], bar.colours[first:])


def _grid(limits: Limits, paper: Paper) -> tuple[Floats, Floats, Floats]:
    across, up = (int(np.clip(side / PIXELS_PER_CELL, 16, MOST_CELLS)) for side in (paper.width, paper.height))
    x, y = np.linspace(limits.left, limits.right, across), np.linspace(limits.bottom, limits.top, up)
    nodes = np.empty((up, across, 2))
    nodes[:, :, 0], nodes[:, :, 1] = x, y[:, None]
    return x, y, nodes.reshape(-1, 2)


def _traced(x: Floats, y: Floats, heights: Floats, levels: list[float]) -> list[list[Floats]]:
    from contourpy import contour_generator

    tracer = contour_generator(x, y, heights.reshape(len(y), len(x)), line_type="ChunkCombinedNan")
    return [[line for line in tracer.lines(level)[0] if line is not None] for level in levels]


def _over_grid(pixels: np.ndarray, x: Floats, y: Floats) -> Image:
    across, up = (x[1] - x[0]) / 2, (y[1] - y[0]) / 2
    extent = Limits(x[0] - across, x[-1] + across, y[0] - up, y[-1] + up)
    return Image(pixels.reshape(len(y), len(x), 4)[::-1].copy(), extent, smooth=True)


def contours(scene: Scene, flat: Mixture, bar: ColourBar, limits: Limits, paper: Paper) -> list[Shape]:
    """A component narrower than the grid is left out of it, and gets its rings exactly, as ellipses."""
    x, y, nodes = _grid(limits, paper)
    roots, levels = flat.factors.roots, np.array(bar.levels)
    narrow = np.linalg.svd(roots / (x[1] - x[0], y[1] - y[0]), compute_uv=False)[:, 1] < 0.7
    broad = Mixture.trusted(np.where(narrow, 0.0, flat.weights), flat.means, flat.factors, flat.noise)
    heights = -broad.score_samples(nodes)
    shapes: list[Shape] = []
    if scene.view.shading:
        nearness = np.interp(heights, levels, np.linspace(1, 0, len(levels)))
        pixels = np.tile(np.array(rgba(scene.theme.contour_near), dtype=np.uint8), (len(nodes), 1))
        pixels[:, 3] = 110 * nearness**1.5
        shapes.append(_over_grid(pixels, x, y))
    if not scene.view.contours:
        return shapes
    pieces = _traced(x, y, heights, list(bar.levels))
    if narrow.any():
        for k, beneath in zip(np.flatnonzero(narrow), broad.score_samples(flat.means[narrow]), strict=True):
            for at in np.flatnonzero(-levels > beneath + 1e-9):
                needed = -levels[at] + np.log1p(-np.exp(beneath + levels[at]))
                if (squared := 2 * (flat.gaussians.log_peaks[k] - needed)) > 0:
                    pieces[at].append(flat.means[k] + np.sqrt(squared) * CIRCLE[::2] @ roots[k])
    return shapes + [Line(joined(lines), colour) for lines, colour in zip(pieces, bar.colours, strict=True) if lines]


def decision_regions(scene: Scene, flat: Mixture, limits: Limits, paper: Paper) -> list[Shape]:
    """A tint where each class is the most probable, and the borders between them."""
    x, y, nodes = _grid(limits, paper)
    posteriors, classes = by_colour(scene, flat.predict_proba(nodes), scene.colour_indices(flat))
    tint = with_opacity(palette_colours(scene, classes[posteriors.argmax(axis=1)]), 0.13)
    logs, borders = np.log(posteriors + 1e-300), []
    for at in range(len(classes) - 1):
        borders += _traced(x, y, logs[:, at] - np.delete(logs, at, axis=1).max(axis=1), [0.0])[0]
    return [_over_grid(tint, x, y), *([Line(joined(borders), rgba(scene.theme.muted))] if borders else [])]
