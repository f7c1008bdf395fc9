"""Whole figures, as SVG, PDF or PNG. They need no display, and leave no state in pyplot."""

import io
from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.legend import Legend

from gmmviz.errors import InputError
from gmmviz.figures.margins import draw_axes, draw_legends, draw_margins, set_caption, size_in_points
from gmmviz.figures.shapes import draw_shapes
from gmmviz.figures.slide import Slide
from gmmviz.figures.style import POINTS_PER_PIXEL, house_style, zoom
from gmmviz.files.atomic import Destination, Protected, kind_of, write_bytes
from gmmviz.language import _
from gmmviz.scene.compose import compose
from gmmviz.scene.frame import Frame
from gmmviz.scene.scene import Scene
from gmmviz.scene.theme import LIGHT
from gmmviz.scene.viewport import Cache, Viewport

Subject = Scene | Frame
Size = tuple[float, float]

KINDS = ("svg", "pdf", "png")
SIZE, DOUBLE_SIZE, MATRIX_SIZE, DPI = (6.5, 4.5), (11.0, 4.5), (6.5, 6.5), 300
SMALLEST_SIDE, LARGEST_SIDE, LEAST_DPI, MOST_PIXELS = 1.5, 60.0, 30, 100_000_000
# More points than this become an image, which keeps the file small and quick to open.
MOST_DOTS = 4000


class Panel:
    """One view of the stage on one Axes. The margins are drawn once, and the shapes for each scene shown."""

    def __init__(
        self, scene: Scene, view: str, ax: Axes, dpi: float, most_dots: int = MOST_DOTS, caption: bool = False
    ) -> None:
        self._captioned = caption
        self._view, self._ax, self._dpi, self._most_dots, self._cache = view, ax, dpi, most_dots, Cache()
        self._artists: list[Artist] = []
        self._axes: object = None  # what `draw_axes` last drew
        # The margins depend on a frame, and the frame on the room that they leave, so a rough one comes first.
        self._margins = self.frame(scene, LEAST_DPI)
        self._caption = draw_margins(self._margins, ax)

    def frame(self, scene: Scene, dpi: float | None = None) -> Frame:
        (width, height), pixel = size_in_points(self._ax), POINTS_PER_PIXEL * zoom()
        viewport = Viewport(width / pixel, height / pixel, (dpi or self._dpi) * pixel / 72, self._most_dots)
        frame = compose(scene, viewport, self._cache, self._view)
        return frame if self._captioned else replace(frame, caption="")

    @property
    def moving(self) -> list[Artist]:
        """What `show` draws afresh, with the axes' lines, which lie over it."""
        return [*self._artists, *self._ax.spines.values(), self._caption]

    def show(self, scene: Scene) -> bool:
        """Returns whether the axes or the legend have changed."""
        frame = self.frame(scene)
        for artist in self._artists:
            artist.remove()
        self._artists = draw_shapes(frame, self._ax)
        set_caption(self._caption, frame.caption, self._ax)
        before, self._axes = self._axes, (frame.limits, frame.x_label, frame.y_label, frame.x_ticks, frame.y_ticks)
        if changed := self._axes != before:
            draw_axes(frame, self._ax)
        if frame.key and frame.key != self._margins.key:  # it may give the components' weights
            for legend in self._ax.findobj(Legend):
                legend.remove()
            self._margins, changed = frame, True
            draw_legends(frame, self._ax)
        return changed


def draw_frame(frame: Frame, ax: Axes) -> None:
    """The frame with its labels, legend, colour bar and caption."""
    draw_margins(frame, ax)
    draw_shapes(frame, ax)


def figure_bytes(
    subject: Subject, kind: str, size_inches: Size | None = None, dpi: float = DPI, caption: bool = False
) -> bytes:
    """The views on a scene's stage, side by side; or a frame, such as a chart. A `caption` explains the picture."""
    if kind not in KINDS:
        message = _("There is no figure format {kind!r}. Choose from {choices}.")
        raise InputError(message.format(kind=kind, choices=", ".join(KINDS)))
    size_inches = checked_size(subject, size_inches, dpi)
    with house_style(subject.theme if isinstance(subject, Scene) else LIGHT, panel_width(subject, size_inches)):
        figure = blank_figure(size_inches, dpi)
        if isinstance(subject, Scene):
            for panel in lay_out(subject, figure, caption=caption):
                panel.show(subject)
        else:
            draw_frame(subject if caption else replace(subject, caption=""), figure.add_subplot())
        buffer = io.BytesIO()
        if kind == "pdf":
            from gmmviz.figures.pdf import write_pdf

            write_pdf([Slide(figure, dpi)], buffer)
        else:
            figure.savefig(buffer, format=kind, dpi=dpi, metadata={"Date": None} if kind == "svg" else None)
    return buffer.getvalue()


def save_figure(
    subject: Subject,
    path: Destination,
    size_inches: Size | None = None,
    dpi: float = DPI,
    protect: Protected = (),
    caption: bool = False,
) -> None:
    write_bytes(path, figure_bytes(subject, kind_of(path, KINDS), size_inches, dpi, caption), protect)


def plot_on(scene: Scene, ax: Any = None, caption: bool = False) -> Any:
    """Draw on a user's Axes, one for each view, in their own style; or on a new pyplot figure."""
    views = scene.view.stage
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.subplots(1, len(views), figsize=checked_size(scene, None, DPI), layout="constrained")[1]
    if len(axes := np.ravel(ax)) != len(views):
        raise InputError(_("Give one Axes for each view."))
    for view, each in zip(views, axes, strict=True):
        Panel(scene, view, each, max(each.figure.dpi, DPI), caption=caption).show(scene)
        if scene.theme is not LIGHT:
            each.set_facecolor(scene.theme.canvas)
        if view == "data" and scene.view.equal_scales and len(scene.columns) > 1:
            each.set_aspect("equal")
    return ax


def _panels(subject: Subject) -> int:
    return len(subject.view.stage) if isinstance(subject, Scene) else 1


def panel_width(subject: Subject, size_inches: Size) -> float:
    return size_inches[0] / _panels(subject)


def checked_size(subject: Subject, size_inches: Size | None, dpi: float) -> Size:
    """The size asked for, or the usual one."""
    is_matrix = isinstance(subject, Scene) and subject.view.matrix and len(subject.columns) > 2
    width, height = size_inches or (DOUBLE_SIZE if _panels(subject) > 1 else MATRIX_SIZE if is_matrix else SIZE)
    if not (SMALLEST_SIDE <= width <= LARGEST_SIDE and SMALLEST_SIDE <= height <= LARGEST_SIDE):
        message = _("A figure's sides must be from {least:g} to {most:g} inches.")
        raise InputError(message.format(least=SMALLEST_SIDE, most=LARGEST_SIDE))
    if not LEAST_DPI <= dpi <= (most := (MOST_PIXELS / (width * height)) ** 0.5):
        message = _("At this size the resolution must be from {least} to {most} dots per inch.")
        raise InputError(message.format(least=LEAST_DPI, most=int(most)))
    return width, height


def blank_figure(size_inches: Size, dpi: float) -> Figure:
    figure = Figure(size_inches, dpi, layout="constrained")
    FigureCanvasAgg(figure)
    return figure


def lay_out(scene: Scene, figure: Figure, most_dots: int = MOST_DOTS, caption: bool = True) -> list[Panel]:
    """A panel for each view on the stage, with its margins drawn and its place fixed."""
    views = scene.view.stage
    axes = figure.subplots(1, len(views), squeeze=False)[0]
    panels = [Panel(scene, view, ax, figure.dpi, most_dots, caption) for view, ax in zip(views, axes, strict=True)]
    layout = ConstrainedLayoutEngine()
    layout.execute(figure)
    if scene.view.equal_scales:  # the range follows the plot's shape, and the ticks follow the range
        for panel, ax in zip(panels, axes, strict=True):
            draw_axes(panel.frame(scene, LEAST_DPI), ax)
        layout.execute(figure)
    figure.set_layout_engine(None)
    return panels
