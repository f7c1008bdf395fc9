"""Labels beside what they name, placed so that none overprints another, and arrows."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import accumulate
from unicodedata import east_asian_width

import numpy as np
from numpy.typing import ArrayLike

from gmmviz.arrays import Floats
from gmmviz.data.tabular import display_width
from gmmviz.language import wrapped_lines
from gmmviz.scene.frame import TEXT_PIXELS, Limits, Line, Text
from gmmviz.scene.theme import Colour, Theme, rgba
from gmmviz.scene.viewport import Viewport

Anchors = list[tuple[Floats, tuple[int, int]]]  # places for a label, each with the side on which it goes

LETTER_PIXELS = 0.6 * TEXT_PIXELS  # the usual width of a letter; a Chinese character takes two
LINE_PIXELS = 1.25 * TEXT_PIXELS
CENTRE, ABOVE, BELOW, RIGHT, LEFT = (0, 0), (0, 1), (0, -1), (1, 0), (-1, 0)
AROUND = (ABOVE, RIGHT, LEFT, BELOW, (1, 1), (-1, 1), (1, -1), (-1, -1))
SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
ARROW_HEAD = np.array([(0, 0), (-10, 4), (-7.5, 0), (-10, -4), (0, 0)])


def _letter_ends(words: str) -> list[int]:
    return list(accumulate(1 + (east_asian_width(letter) in "WF") for letter in words))


def shortened(words: str, letters: int) -> str:
    """Cut with an ellipsis to the width of this many letters."""
    ends = _letter_ends(words)
    return words if max(ends, default=0) <= letters else words[: sum(end < letters for end in ends)] + "…"


class Labels:
    """Keeps track of the room taken in one frame. Ask for the most important labels first."""

    def __init__(self, limits: Limits, viewport: Viewport) -> None:
        self.scale = viewport.scale(limits)
        self.top_left = limits.left, limits.top
        self._origin = np.array([limits.left, limits.bottom])
        self._size = np.array([viewport.width, viewport.height])
        self._taken = np.empty((0, 4))  # the centres and half-sizes of boxes, in pixels

    def avoid(self, points: Floats, diameter: float) -> None:
        """Keep later labels off markers, or off the corners of a curve, at `points` (n, 2)."""
        boxes = np.column_stack(((points - self._origin) * self.scale, np.full(points.shape, diameter / 2)))
        self._taken = np.vstack((self._taken, boxes))

    def reserve(self, place: ArrayLike, size: ArrayLike, shifts: Floats) -> Floats | None:
        """Take room for a box of `size` pixels at the first of `shifts` (n, 2) from `place` that is free."""
        half, centres = np.divide(size, 2), (np.asarray(place) - self._origin) * self.scale + shifts
        x, y, across, up = self._taken.T
        overlaps = ((abs(centres[:, :1] - x) < half[0] + across) & (abs(centres[:, 1:] - y) < half[1] + up)).any(axis=1)
        free = ~overlaps & ((centres >= half) & (centres <= self._size - half)).all(axis=1)
        if not free.any():
            return None
        self._taken = np.vstack((self._taken, (*centres[free.argmax()], *half)))
        return shifts[free.argmax()]

    def beside(self, text: Text, gap: float = 6, sides: Iterable[tuple[int, int]] = AROUND) -> list[Text]:
        """`text`, moved `gap` pixels off its place to the first of `sides` with room; or nothing, if none has."""
        letters = max(_letter_ends(text.text), default=0) * (1.1 if text.bold else 1)
        size = text.size * np.array([LETTER_PIXELS * letters, LINE_PIXELS])
        shift = self.reserve((text.x, text.y), size, np.array(list(sides)) * (size / 2 + gap))
        if shift is None:
            return []
        # The width is an estimate, so the text is anchored at the end that is nearest to its place.
        side = int(np.sign(shift[0]))
        align = "left" if side > 0 else "right" if side < 0 else "centre"
        return [replace(text, align=align, shift=(side * gap, float(shift[1])))]  # type: ignore[arg-type]

    def beside_any(self, text: Text, gap: float, anchors: Anchors) -> list[Text]:
        """`text` at the first of `anchors` that has room."""
        tried = (self.beside(replace(text, x=x, y=y), gap, [side]) for (x, y), side in anchors)
        return next(filter(None, tried), [])


def wrapped(words: str, pixels: float) -> list[str]:
    """`words` as lines of ordinary text no wider than `pixels`."""
    return wrapped_lines(words, max(int(pixels / LETTER_PIXELS), 8), display_width) if words else []


def paragraph(heading: str, words: str, theme: Theme, labels: Labels, pixels: float) -> list[Text]:
    """A heading and wrapped `words` in the top left corner of the frame. Later labels keep off them."""
    (x, y), size, down = labels.top_left, 1.08, 20.0
    texts = [Text(x, y, heading, rgba(theme.ink), "left", 1.4, True, (14, -down))]
    for line in wrapped(words, pixels / size):
        down += LINE_PIXELS * (1.5 if len(texts) == 1 else 1.2)
        texts.append(Text(x, y, line, rgba(theme.muted), "left", size, shift=(14, -down)))
    labels.reserve((x, y), (pixels, down + 8), np.array([(pixels / 2 + 1, -down / 2 - 5)]))
    return texts


def arrow(points: Floats, colour: Colour, scale: Floats, width: float = 1.5) -> list[Line]:
    """A curve through `points` (n, 2) with a head at its end. `scale` is `Viewport.scale` of the frame's limits."""
    step = (points[-1] - points[-2]) * scale
    if not (length := float(np.hypot(*step))):
        return [Line(points, colour, width)]
    (across, up), size = step / length, min(0.55 + 0.3 * width, length / 10)
    head = points[-1] + size * ARROW_HEAD @ np.array([(across, up), (-up, across)]) / scale
    return [Line(np.vstack((points[:-1], head[2])), colour, width), Line(head, colour, 0, colour)]
