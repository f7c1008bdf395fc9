"""Figures as the frames of a GIF, which has only 255 colours to share among them."""

from collections.abc import Iterator
from typing import Any, BinaryIO

import numpy as np
from PIL import Image

from gmmviz.figures.slide import Slide

COLOURS = 255  # one more is kept for what does not change between frames
EXACT_COLOURS = 64


def write_gif(slides: Iterator[Slide], milliseconds: list[int], file: BinaryIO) -> None:
    from scipy.spatial import KDTree

    frames = []
    for slide in slides:
        canvas: Any = slide.figure.canvas
        if slide.has_new_margins:
            slide.draw_margins(canvas.get_renderer())
            margins = canvas.copy_from_bbox(slide.figure.bbox)
        canvas.restore_region(margins)
        slide.draw_moving(canvas.get_renderer())
        frames.append(np.asarray(canvas.buffer_rgba()).view("<u4")[:, :, 0] & 0xFFFFFF)
    # One set of colours for every frame, or the still parts would flicker.
    palette = _palette(np.concatenate([*frames[:3], frames[len(frames) // 2], frames[-1]]))
    # Pillow's own look-up is only approximate: it turns white grey, and tints the steps of a colour bar.
    used = np.zeros(1 << 24, dtype=bool)
    for frame in frames:
        used[frame] = True
    nearest = np.zeros(1 << 24, dtype=np.uint8)
    nearest[used] = KDTree(palette).query(_channels(np.flatnonzero(used)))[1]
    first, *rest = images = [Image.fromarray(nearest[frame]) for frame in frames]
    for image in images:
        image.putpalette(palette.tobytes())
    first.save(file, "GIF", save_all=True, append_images=rest, duration=milliseconds, loop=0)


def _palette(pixels: np.ndarray) -> np.ndarray:
    """The commonest colours exactly, since they fill areas, and the others as nearly as the rest can cover them."""
    colours, counts = np.unique(pixels, return_counts=True)
    exact = colours[np.argsort(-counts)[:EXACT_COLOURS]]
    others = np.append(pixels[~np.isin(pixels, exact)], exact[0])
    cut = Image.fromarray(_channels(others)[None]).quantize(COLOURS - EXACT_COLOURS, Image.Quantize.MEDIANCUT)
    shared = np.array(cut.getpalette(), dtype=np.uint8).reshape(-1, 3)[: COLOURS - EXACT_COLOURS]
    return np.unique(np.vstack([_channels(exact), shared]), axis=0)


def _channels(colours: np.ndarray) -> np.ndarray:
    """Packed colours as rows of red, green and blue."""
    return (colours[:, None] >> np.array([0, 8, 16]) & 0xFF).astype(np.uint8)
