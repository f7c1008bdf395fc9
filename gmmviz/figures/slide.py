"""A figure in two layers, so that an animation need not lay out its axes and legends again for every page."""

from collections.abc import Sequence
from dataclasses import dataclass

from matplotlib.artist import Artist
from matplotlib.backend_bases import RendererBase
from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False)
class Slide:
    figure: Figure
    dpi: float  # of its images
    moving: Sequence[Artist] = ()  # bottom first; everything else counts as the margins
    has_new_margins: bool = True  # if not, they are as on the slide before

    def draw_margins(self, renderer: RendererBase) -> None:
        shown = [artist for artist in self.moving if artist.get_visible()]
        for artist in shown:
            artist.set_visible(False)
        self.figure.draw(renderer)
        for artist in shown:
            artist.set_visible(True)

    def draw_moving(self, renderer: RendererBase) -> None:
        for artist in self.moving:
            artist.draw(renderer)
