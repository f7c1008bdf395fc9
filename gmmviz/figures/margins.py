"""What stands around a plot: axis labels, legends above, the colour bar beside and a caption below."""

from collections.abc import Sequence
from itertools import zip_longest

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import ListedColormap, Normalize
from matplotlib.lines import Line2D
from matplotlib.transforms import ScaledTranslation

from gmmviz.figures.style import SMALL, font_size, plain, shares, shortened, width_of, wrapped
from gmmviz.scene.frame import ColourBar, Frame
from gmmviz.scene.theme import Colour
from gmmviz.scene.viewport import number_text

# Beyond this the colours repeat, so a legend would mislead; the numbered means still tell the components apart.
MOST_IN_LEGEND = 21
# In units of the legend's font size.
HANDLE, HANDLE_PAD, COLUMN_GAP, ROW_GAP = 0.9, 0.35, 1.1, 0.35

Entry = tuple[Artist, str]


def draw_margins(frame: Frame, ax: Axes, key_heading: str = "Points") -> None:
    width, height = size_in_points(ax)
    ax.set(xlim=frame.limits[:2], ylim=frame.limits[2:])
    sides = ((ax.xaxis, frame.x_label, frame.x_ticks, width), (ax.yaxis, frame.y_label, frame.y_ticks, height))
    for axis, label, ticks, room in sides:
        text = shortened(label, font_size(), 1.1 * room)
        axis.set_label_text(text, **plain(text))
        if ticks is not None:
            axis.set_ticks([place for place, _ in ticks], [_signed(words) for _, words in ticks])
    if frame.x_ticks is None:
        _make_room_for_ticks(ax)
    ax.yaxis.get_offset_text().set(horizontalalignment="right", x=-0.015)  # over the numbers, and clear of the legend
    if not frame.x_label and frame.x_ticks is not None:
        # A scatter matrix draws a border round each of its cells, and has many ticks.
        ax.spines[:].set_visible(False)
        ax.tick_params(labelsize=font_size(0.75), length=2)
    if frame.colour_bar is not None:
        _colour_bar(frame.colour_bar, ax)
    rows = 0
    if frame.key:
        rows = _legend(ax, key_heading, _swatches(frame.key, "o"))
    if 1 < len(frame.legend) <= MOST_IN_LEGEND:
        heading = "Component" if frame.legend[0][0].split()[:1] == ["1"] else "Class"
        _legend(ax, heading, _swatches(frame.legend, "_" if frame.key else "o"), rows)
    _caption(ax, frame.caption)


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
    widths = [width_of(label, size) + (HANDLE + HANDLE_PAD + COLUMN_GAP) * size for _, label in entries]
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
        [artist for artist, _ in cells],
        [label for _, label in cells],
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


def _caption(ax: Axes, caption: str) -> None:
    if caption:
        size = font_size(0.83)
        room = size_in_points(ax)[0]
        text = "\n".join(wrapped(line, size, room) for line in wrapped(caption, size, room, " · ").splitlines())
        anchor = ("axes fraction", ax.xaxis.label)
        ax.annotate(text, (0, 0), (0, -5), anchor, "offset points", va="top", size=size, alpha=0.75, **plain(text))


def _swatches(entries: Sequence[tuple[str, Colour]], marker: str) -> list[Entry]:
    look = {
        "marker": marker,
        "linestyle": "",
        "markersize": font_size(0.8 if marker == "_" else 0.4),
        "markeredgewidth": 1.5,
    }
    return [(Line2D([], [], color=shares(colour), **look), name) for name, colour in entries]  # type: ignore[arg-type]


def _colour_bar(bar: ColourBar, ax: Axes) -> None:
    count = len(bar.levels)
    swatches = ScalarMappable(Normalize(-0.5, count - 0.5), ListedColormap([shares(each) for each in bar.colours]))
    drawn = ax.figure.colorbar(swatches, ax=ax, fraction=0.04, pad=0.015, aspect=32)
    resolution = float(np.diff(bar.levels).min()) if count > 1 else 1.0
    named = range(0, count, 1 + int(1.7 * font_size() * count / size_in_points(ax)[1]))
    drawn.set_ticks(named, labels=[_signed(number_text(bar.levels[at], resolution)) for at in named])
    drawn.set_label(bar.label, size=font_size(SMALL), **plain(bar.label))
    drawn.ax.tick_params(length=0)
    drawn.ax.spines[:].set_visible(False)


def _signed(number: str) -> str:
    """With a true minus sign, as on matplotlib's own ticks."""
    return number.replace("-", "−")
