"""What stands around a plot: axis labels, legends above, the colour bar beside and a caption below."""

from collections.abc import Sequence
from itertools import cycle, zip_longest
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import ListedColormap, Normalize
from matplotlib.lines import Line2D
from matplotlib.text import Text
from matplotlib.transforms import ScaledTranslation

from gmmviz.data.tabular import one_line
from gmmviz.figures.shapes import marker_path
from gmmviz.figures.style import SMALL, font_size, plain, shortened, unit_colour, width_of, wrapped
from gmmviz.scene.frame import ColourBar, Frame, Key
from gmmviz.scene.viewport import number_text, signed

# Beyond this the colours repeat, so a legend would mislead; the numbered means still tell the components apart.
MOST_IN_LEGEND = 21
# In units of the legend's font size.
HANDLE, HANDLE_PAD, COLUMN_GAP, ROW_GAP = 0.9, 0.35, 1.1, 0.35

Entry = tuple[Artist, str]


def draw_axes(frame: Frame, ax: Axes) -> None:
    """The range, ticks and titles, which may change from one page of an animation to the next."""
    width, height = size_in_points(ax)
    sides = ((ax.xaxis, frame.x_label, frame.x_ticks, width), (ax.yaxis, frame.y_label, frame.y_ticks, height))
    for axis, label, ticks, room in sides:
        text = shortened(label, font_size(), 1.1 * room)
        axis.set_label_text(text, **plain(text))
        if ticks is not None:
            names = [one_line(name) for _place, name in ticks]
            axis.set_ticks([place for place, _name in ticks], names, **plain("".join(names)))
    ax.set(xlim=frame.limits[:2], ylim=frame.limits[2:])


def draw_margins(frame: Frame, ax: Axes) -> Text:
    """Returns the caption, so that an animation can change it."""
    draw_axes(frame, ax)
    if frame.x_ticks is None:
        _make_room_for_ticks(ax)
    ax.yaxis.get_offset_text().set(horizontalalignment="right", x=-0.015)  # over the numbers, and clear of the legend
    if not frame.axis_lines:
        ax.spines[:].set_visible(False)
        ax.tick_params(labelsize=font_size(0.75), length=0)
    if frame.colour_bar is not None:
        _colour_bar(frame.colour_bar, ax)
    draw_legends(frame, ax)
    anchor = ("axes fraction", ax.xaxis.label)
    caption = ax.annotate("", (0, 0), (0, -5), anchor, "offset points", va="top", size=font_size(0.83), alpha=0.75)
    set_caption(caption, frame.caption, ax)
    return caption


def draw_legends(frame: Frame, ax: Axes) -> None:
    """Without a caption, the legend names the curves too."""
    rows = 0
    if frame.key:
        rows = _legend(ax, frame.key_heading, _swatches(frame.key, list(map(marker_path, frame.key_symbols)) or ["o"]))
    entries = _swatches(frame.legend, ["_" if frame.key else "o"]) if 1 < len(frame.legend) <= MOST_IN_LEGEND else []
    heading = frame.legend_heading if entries else ""
    for name, colour, dashed in () if frame.caption else frame.curves:
        entries.append((Line2D([], [], color=unit_colour(colour), linestyle=(0, (2, 1.2)) if dashed else "-"), name))
    if entries:
        _legend(ax, heading, entries, rows)


def size_in_points(ax: Axes) -> tuple[float, float]:
    return ax.bbox.width * 72 / ax.figure.dpi, ax.bbox.height * 72 / ax.figure.dpi


def _make_room_for_ticks(ax: Axes) -> None:
    """matplotlib spaces its ticks for short numbers, and map coordinates are not short."""
    numbers = ax.xaxis.get_major_formatter().format_ticks(list(ax.xaxis.get_majorticklocs()))
    most = int(size_in_points(ax)[0] / (width_of(max(numbers, key=len, default=""), font_size()) + font_size()))
    if len(numbers) - 2 > most:
        ax.locator_params(axis="x", nbins=max(most, 2))


def _legend(ax: Axes, heading: str, entries: Sequence[Entry], rows_below: int = 0) -> int:
    """Entries that read across, above the plot and after their heading. Returns how many rows they take."""
    size = font_size(SMALL)
    room = size_in_points(ax)[0] - width_of(heading, size)
    entries = [
        (artist, shortened(label, size, max(room / (1.2 if len(entries) < 6 else 3), 50))) for artist, label in entries
    ]
    widths = [width_of(label, size) + (HANDLE + HANDLE_PAD + COLUMN_GAP) * size for _artist, label in entries]
    fitting = (n for n in range(len(entries), 1, -1) if sum(max(widths[at::n]) for at in range(n)) <= room)
    rows = -(-len(entries) // next(fitting, 1))
    across = -(-len(entries) // rows)

    # matplotlib fills a legend column by column.
    blank: Entry = (Line2D([], [], linestyle=""), "")
    lines = [entries[first : first + across] for first in range(0, len(entries), across)]
    cells = [(blank[0], heading), *[blank] * (rows - 1)]
    cells += [cell for column in zip_longest(*lines, fillvalue=blank) for cell in column]
    shift = np.array([-HANDLE - HANDLE_PAD, 0.6 + rows_below * (1.1 + ROW_GAP)]) * size / 72
    if (earlier := ax.get_legend()) is not None and rows_below:
        ax.add_artist(earlier).set_clip_on(False)
    legend = ax.legend(
        [artist for artist, _label in cells],
        [label for _artist, label in cells],
        ncols=across + 1,
        loc="lower left",
        bbox_to_anchor=(0, 1),
        bbox_transform=ax.transAxes + ScaledTranslation(shift[0], shift[1], ax.figure.dpi_scale_trans),
        frameon=False,
        fontsize=size,
        borderpad=0,
        borderaxespad=0,
        handlelength=HANDLE,
        handletextpad=HANDLE_PAD,
        columnspacing=COLUMN_GAP,
        labelspacing=ROW_GAP,
    )
    for text in legend.get_texts():
        text.set(**plain(text.get_text()))
    return rows


def set_caption(caption: Text, words: str, ax: Axes) -> None:
    size, room = font_size(0.83), size_in_points(ax)[0]
    text = "\n".join(wrapped(line, size, room) for line in wrapped(words, size, room, " · ").splitlines())
    caption.set(text=text, visible=bool(text), **plain(text))


def _swatches(entries: Key, markers: Sequence[Any]) -> list[Entry]:
    size = font_size(0.8 if markers == ["_"] else 0.4)
    return [
        (
            Line2D(
                [], [], color=unit_colour(colour), marker=marker, linestyle="", markersize=size, markeredgewidth=1.5
            ),
            name,
        )
        for (name, colour), marker in zip(entries, cycle(markers))
    ]


def _colour_bar(bar: ColourBar, ax: Axes) -> None:
    count = len(bar.levels)
    swatches = ScalarMappable(Normalize(-1, count - 1), ListedColormap([unit_colour(each) for each in bar.colours]))
    drawn = ax.figure.colorbar(swatches, ax=ax, fraction=0.04, pad=0.015, shrink=0.6, aspect=22, anchor=(0, 1))
    resolution = float(np.diff(bar.levels).min()) if count > 1 else 1.0
    named = range(count - 1, -1, -1 - int(2.5 * font_size() * count / size_in_points(ax)[1]))
    drawn.set_ticks(named, labels=[signed(number_text(bar.levels[at], resolution)) for at in named])
    drawn.set_label(bar.label, size=font_size(SMALL), **plain(bar.label))
    drawn.ax.tick_params(length=0)
    drawn.ax.spines[:].set_visible(False)
