"""A run of EM as a GIF, a PDF with a page for each half-step, or a web page, on axes that hold still."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from html import escape

from gmmviz.errors import InputError
from gmmviz.figures.figure import Size, blank_figure, checked_size, lay_out, panel_width
from gmmviz.figures.gif import write_gif
from gmmviz.figures.half_steps import Page, pages_of
from gmmviz.figures.page import page_html
from gmmviz.figures.slide import Slide
from gmmviz.figures.style import font_size, house_style, plain, wrapped
from gmmviz.files.atomic import Destination, Protected, atomic_write, kind_of, write_text
from gmmviz.language import _
from gmmviz.scene.scene import Scene
from gmmviz.scene.viewport import Cache, Viewport
from gmmviz.scene.views import VIEWS

KINDS = ("gif", "pdf", "html")
MOST_ITERATIONS = {"gif": 40, "pdf": 100}
DPI = {"gif": 130, "pdf": 150, "html": 180}
# The frames of a GIF or a web page are all in memory at once.
MOST_PIXELS = 4_000_000
MOST_DOTS = 1500


@dataclass(frozen=True, eq=False, repr=False)
class Animation:
    """A run, as `gmmviz.animate` returns it. A notebook shows it as a player."""

    scene: Scene
    protected: Protected = ()

    def __repr__(self) -> str:
        return f"<Animation of {len(self.scene.steps) - 1} iterations>"

    def _repr_html_(self) -> str:
        # The frame keeps the page's styles and keys apart from the notebook's.
        look = 'style="width: 100%; max-width: 1200px; height: 640px; border: 0"'
        title, page = escape(_("A run of EM")), escape(self.html())
        return f'<iframe title="{title}" sandbox="allow-scripts" {look} srcdoc="{page}"></iframe>'

    def html(self) -> str:
        """The text of a self-contained web page that plays the run."""
        return page_html(self.scene)

    def save(self, path: Destination, size: Size | None = None, dpi: float | None = None) -> None:
        """Write a web page, a GIF or slides, as `path` ends in .html, .gif or .pdf. `size` is in inches."""
        save_animation(self.scene, path, self.protected, size_inches=size, dpi=dpi)


def save_animation(
    scene: Scene,
    path: Destination,
    protect: Protected = (),
    progress: Callable[[float], None] | None = None,
    *,
    size_inches: Size | None = None,
    dpi: float | None = None,
) -> None:
    """The scene's whole run, in the views on its stage. An exception from `progress` cancels."""
    kind = kind_of(path, KINDS)
    if not scene.steps:
        raise InputError(_("There is no run to animate yet. Take a step first."))
    checked = _checked_format(scene, kind, size_inches, dpi)
    if kind == "html":
        write_text(path, page_html(scene, progress, size_inches, dpi), protect)
        return
    size_inches, dpi = checked
    pages = pages_of(scene, MOST_ITERATIONS[kind])
    if kind == "gif":
        pages = [*_prelude(pages[0]), *pages]
    with house_style(scene.theme, panel_width(scene, size_inches)), atomic_write(path, protect) as file:
        slides = _drawn(pages, size_inches, dpi, progress)
        if kind == "pdf":
            from gmmviz.figures.pdf import write_pdf

            write_pdf(slides, file)
        else:
            write_gif(slides, [page.milliseconds for page in pages], file)


def check_animation(scene: Scene, kind: str, *, size_inches: Size | None = None, dpi: float | None = None) -> None:
    """Given only the start of a run, raise whatever would keep its views from being saved."""
    _checked_format(scene, kind, size_inches, dpi)
    for view in scene.view.stage:  # a live frame is rough, and so quick
        VIEWS[view].module.draw(scene, Viewport(400, 300, live=True), Cache())


def _checked_format(scene: Scene, kind: str, size_inches: Size | None, dpi: float | None) -> tuple[Size, float]:
    dpi = DPI[kind] if dpi is None else dpi
    size_inches = checked_size(scene, size_inches, dpi)
    if kind != "pdf" and size_inches[0] * size_inches[1] * dpi**2 > MOST_PIXELS:
        message = _("A GIF or a web page may have {most:,} pixels at most. Lower its size or its resolution.")
        raise InputError(message.format(most=MOST_PIXELS))
    return size_inches, dpi


def _prelude(first: Page) -> Iterator[Page]:
    """The frames of any view that moves by itself before EM begins."""
    view = first.scene.view
    for module in (VIEWS[name].module for name in view.stage):
        for options in module.prelude(first.scene) if hasattr(module, "prelude") else ():
            yield Page(first.title, replace(first.scene, view=replace(view, options=view.options | options)), 100)


def _drawn(pages: list[Page], size: Size, dpi: float, progress: Callable[[float], None] | None) -> Iterator[Slide]:
    """One figure, showing each page in turn."""
    figure = blank_figure(size, dpi)
    headings = [wrapped(page.title, font_size(1.1), 72 * size[0] * 0.88, " · ") for page in pages]
    title = figure.suptitle(max(headings, key=len), size=font_size(1.1), ha="left", **plain("".join(headings)))
    panels = lay_out(pages[-1].scene, figure, MOST_DOTS)
    title.set_x(figure.axes[0].get_position().x0)
    for count, (page, heading) in enumerate(zip(pages, headings, strict=True), start=1):
        title.set_text(heading)
        changed = [panel.show(page.scene) for panel in panels]
        yield Slide(figure, dpi, [*(artist for panel in panels for artist in panel.moving), title], any(changed))
        if progress is not None:
            progress(count / len(pages))
