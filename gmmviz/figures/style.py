"""The look that all figures share, and text that stays text."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import lru_cache
from typing import Any

import matplotlib
import numpy as np
from matplotlib import font_manager
from matplotlib.textpath import text_to_path

from gmmviz.data.tabular import one_line
from gmmviz.figures.fonts import FONT, fallback_families
from gmmviz.language import wrapped_lines
from gmmviz.scene.theme import Colour, Theme

# A frame's logical pixels, on the page.
PIXELS_PER_INCH = 120
POINTS_PER_PIXEL = 72 / PIXELS_PER_INCH
# Figure widths in inches (a journal's column, its page, a slide), and the lettering that suits each, in points.
WIDTHS, FONT_SIZES = (3.3, 6.5, 13.3), (7.0, 9.0, 15.0)
SMALL = 0.87

_own_settings: ContextVar[dict[str, Any] | None] = ContextVar("matplotlib settings", default=None)


class _Settings(matplotlib.RcParams):
    """matplotlib's settings, which inside `house_style` read as ours on that thread alone.

    The window exports on a worker while its host program may be plotting, so `rc_context` would change the host's
    figures. Some settings, such as how fonts are embedded, cannot be given to one figure.
    """

    def __getitem__(self, name: Any) -> Any:
        own = _own_settings.get()
        return own[name] if own and name in own else super().__getitem__(name)


@contextmanager
def house_style(theme: Theme, width_inches: float, pdf_font_type: int = 42) -> Iterator[None]:
    """Our settings on top of matplotlib's defaults, so that a user's own (LaTeX text, say) cannot spoil an export."""
    settings: dict[Any, Any] = {name: value for name, value in matplotlib.rcParamsDefault.items() if name != "backend"}
    settings |= dict.fromkeys(("axes.spines.top", "axes.spines.right"), False)
    settings |= dict.fromkeys(("figure.facecolor", "axes.facecolor"), theme.canvas)
    settings |= dict.fromkeys(("text.color", "axes.labelcolor", "xtick.labelcolor", "ytick.labelcolor"), theme.ink)
    settings |= dict.fromkeys(("axes.edgecolor", "xtick.color", "ytick.color"), theme.muted)
    settings |= dict.fromkeys(("axes.linewidth", "xtick.major.width", "ytick.major.width"), 0.6)
    settings |= dict.fromkeys(("xtick.labelsize", "ytick.labelsize"), "small")
    settings |= {
        "font.family": [FONT, "sans-serif"],
        "font.sans-serif": [FONT, "Verdana", "Arial"],
        "font.size": float(np.interp(width_inches, WIDTHS, FONT_SIZES)),
        "xtick.major.size": 3,
        "ytick.major.size": 3,
        "axes.formatter.limits": (-5, 8),
        "axes.formatter.offset_threshold": 7,  # readers overlook a "+1e3" in the corner
        "figure.constrained_layout.h_pad": 0.07,
        "figure.constrained_layout.w_pad": 0.07,
        "svg.fonttype": "none",  # text, not outlines
        "svg.hashsalt": "gmmviz",  # the same figure gives the same bytes
        "pdf.fonttype": pdf_font_type,  # journals refuse Type 3
        "pdf.compression": 2,  # quicker than the usual level, for files a little larger
        "ps.fonttype": pdf_font_type,  # matplotlib 3.11 reads this one to decide how many glyphs a PDF's font may hold
    }
    matplotlib.rcParams.__class__ = _Settings
    token = _own_settings.set(settings)
    try:
        with warnings.catch_warnings():
            # Both faults show in the figure itself, and neither is a reason to withhold it.
            warnings.filterwarnings("ignore", "Glyph .* missing from|constrained_layout not applied")
            yield
    finally:
        _own_settings.reset(token)


def zoom() -> float:
    """How much larger than usual the lettering is. Marks and lines grow with it."""
    return font_size() / FONT_SIZES[1]


def font_size(share: float = 1.0) -> float:
    """In points. On a user's own axes it follows their settings."""
    return share * matplotlib.rcParams["font.size"]


def unit_colour(colour: Colour) -> tuple[float, float, float, float]:
    red, green, blue, opacity = colour
    return red / 255, green / 255, blue / 255, opacity / 255


def plain(text: str) -> dict[str, Any]:
    """Properties that draw `text` as it stands: a $ is no formula, and every character has a font."""
    properties: dict[str, Any] = {"parse_math": False, "usetex": False}
    if others := fallback_families(text):
        properties["fontfamily"] = [FONT, *others, "sans-serif"]
    return properties


@lru_cache(maxsize=4096)
def width_of(text: str, size: float) -> float:
    """In points."""
    font = font_manager.FontProperties(family=[FONT, *fallback_families(text)], size=size)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        return text_to_path.get_text_width_height_descent(text, font, ismath=False)[0]


def shortened(text: str, size: float, room: float) -> str:
    """One line, cut with an ellipsis if it is wider than `room` points."""
    text = one_line(text)[:300]
    while len(text) > 2 and (width := width_of(text, size)) > room:
        text = text[: max(min(int(len(text) * room / width), len(text) - 2), 1)] + "…"
    return text


def wrapped(text: str, size: float, room: float, gap: str = " ") -> str:
    """Broken at `gap`. Where that is a space, Chinese breaks between its characters too."""
    if gap == " ":
        return "\n".join(wrapped_lines(text, room, lambda line: width_of(line, size)))
    lines = [""]
    for word in text.split(gap):
        if lines[-1] and width_of(lines[-1] + gap + word, size) > room:
            lines.append("")
        lines[-1] += gap * bool(lines[-1]) + word
    return "\n".join(lines)
