"""A run as one web page that fetches nothing.

Every half-step is drawn here, for a wide and a narrow screen in each theme. The page's script only shows them.
"""

import base64
import gzip
import hashlib
import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from importlib.resources import files
from string import Template
from typing import Any

import numpy as np

from gmmviz.arrays import Floats, Integers
from gmmviz.data.tabular import display_width
from gmmviz.figures.figure import Size
from gmmviz.figures.half_steps import Page, pages_of, thinning_note
from gmmviz.figures.style import PIXELS_PER_INCH
from gmmviz.figures.svg import BLANK, Markup, Plot, bar_room, code, marker, plain
from gmmviz.language import _, current_language
from gmmviz.model.observations.bounded import Bounded
from gmmviz.scene.charts import curve_of
from gmmviz.scene.colours import by_colour
from gmmviz.scene.compose import compose
from gmmviz.scene.frame import Frame, Key, Limits, Line
from gmmviz.scene.labels import LETTER_PIXELS, shortened
from gmmviz.scene.layers.cloud import plain_dots
from gmmviz.scene.layers.matrix import shown_columns
from gmmviz.scene.scene import Scene
from gmmviz.scene.theme import DARK, LIGHT, THEMES, Theme, rgba
from gmmviz.scene.viewport import Cache, Viewport, span
from gmmviz.scene.views import VIEWS

RESOURCES = files("gmmviz.resources")
MOST_ITERATIONS = 40
MOST_DOTS = 1000
# Fewer iterations are shown until the page is this small: with the rows as dots, and with more rows than that.
MOST_BYTES, MOST_BYTES_WITH_IMAGES = 950_000, 4_500_000
FORETELLING = 4  # so many iterations foretell the size of a long run's page, which saves drawing those that cannot stay
# The size of each view in pixels, alone and as one of two. The browser scales it to the room that it has.
SIZES = {"wide": ((900, 480), (560, 470)), "narrow": ((390, 430), (390, 380))}
LEAST_WIDTH = 40  # of a plot
TIMELINE_SIZES = {"wide": (640, 58), "narrow": (360, 58)}
TIMELINE_MARGIN = 0.02  # at each end, as a share of the run
# Of more rows than this, one in each square of so many pixels can be pointed at.
MOST_POINTED_AT, POINTING_PIXELS = 2000, 12
MOST_SHARES, MOST_IN_LEGEND = 5, 21


class Panel:
    """One view of the stage at one size. Its margins suit the end of the run, and hold still."""

    def __init__(
        self, scene: Scene, view: str, layout: str, cache: Cache, size: Size | None, dpi: float | None
    ) -> None:
        self._view, self._cache, count = view, cache, len(scene.view.stage)
        width, height = SIZES[layout][count - 1]
        if size is not None and layout == "wide":
            width, height = round(PIXELS_PER_INCH * size[0] / count), round(PIXELS_PER_INCH * size[1])
        self._size, self._ratio = (width, height), dpi / PIXELS_PER_INCH if dpi else 1.5 if width > 400 else 2.0
        self.plot = Plot(view, 0, 8, max(width - 120, LEAST_WIDTH), height - 52)
        frame = VIEWS[view].module.draw(scene, replace(self._viewport, live=True), Cache())
        letters = max((display_width(words) for _place, words in self.plot.ticks(frame)[1]), default=0)
        left = round(12 + LETTER_PIXELS * min(letters and max(letters, 3), 14) + 16 * bool(frame.y_label))
        self._has_bar = frame.colour_bar is not None and layout == "wide"
        right = bar_room(frame.colour_bar) if frame.colour_bar and self._has_bar else 12
        self.plot = replace(self.plot, left=left, width=max(width - left - right, LEAST_WIDTH))

    @property
    def _viewport(self) -> Viewport:
        return Viewport(self.plot.width, self.plot.height, self._ratio, MOST_DOTS)

    def frame(self, scene: Scene) -> Frame:
        return compose(scene, self._viewport, self._cache, self._view)

    def markup(self, frame: Frame) -> Iterator[Markup]:
        yield Markup('<figure><div class="legend">')
        if 1 < len(frame.legend) <= MOST_IN_LEGEND:
            yield _legend(frame.legend_heading, frame.legend)
        if frame.key:
            yield _legend(frame.key_heading, frame.key, frame.key_symbols)
        box, label = "0 0 {} {}".format(*self._size), plain(VIEWS[self._view].tip)
        yield Markup(f'</div><svg class="view" id="{self._view}" viewBox="{box}" role="img" aria-label="{label}">')
        yield from self.plot.shapes(frame)
        yield self.plot.axes(frame)
        if frame.colour_bar is not None and self._has_bar:
            yield self.plot.colour_bar(frame.colour_bar)
        yield Markup(f"</svg><figcaption>{plain(frame.caption)}</figcaption></figure>")


class Drawings:
    """The half-steps of one scene, each drawn once however often the page is put together."""

    def __init__(self, scene: Scene, size: Size | None, dpi: float | None) -> None:
        views = scene.view.stage
        # What a cloud of points keeps depends on its size, and what the other views keep does not.
        shared = {view: Cache() for view in views if view not in ("data", "samples")}
        self._panels = {
            layout: {view: Panel(scene, view, layout, shared.get(view, Cache()), size, dpi) for view in views}
            for layout in SIZES
        }
        self._drawn: dict[int, dict[str, Any]] = {}
        self._dots: Integers = np.arange(0)
        self.rows: Integers = np.arange(0)
        if "data" in views:
            self._dots, self.rows = _dots_to_point_at(self._panels["wide"]["data"], scene)

    def of(self, scene: Scene) -> dict[str, Any]:
        """The rows' `shares`; and for each layout and theme the `stage`, the rows' `places` and the tip's `lines`."""
        if scene.half not in self._drawn:
            drawn = self._drawn[scene.half] = {"shares": _shares(scene, self.rows)}
            for layout in SIZES:
                for theme in THEMES.values():
                    drawn[f"{layout} {theme.name}"] = self._look(replace(scene, theme=theme), layout)
        return self._drawn[scene.half]

    def _look(self, scene: Scene, layout: str) -> dict[str, Any]:
        look: dict[str, Any] = {"stage": [], "places": "[]", "lines": []}
        for view, panel in self._panels[layout].items():
            frame, plot = panel.frame(scene), panel.plot
            look["stage"] += panel.markup(frame)
            if view == "data":
                places = plot.pixels(frame, _places(frame)[self._dots]) + np.array([plot.left, plot.top])
                look["places"] = _json(np.nan_to_num(places, nan=-999).round(1).tolist())
                look["lines"] = [_tip_line(name, code(colour)) for name, colour in frame.legend]
        return look


def page_html(
    scene: Scene, progress: Callable[[float], None] | None = None, size: Size | None = None, dpi: float | None = None
) -> str:
    """The scene's whole run, in the views on its stage. An exception from `progress` cancels.

    `size`, in inches, gives the stage its shape on a wide screen, and `dpi` gives a cloud of points its resolution.
    """
    most = min(len(scene.steps) - 1, MOST_ITERATIONS)
    limit = MOST_BYTES if len(scene.values) <= MOST_DOTS else MOST_BYTES_WITH_IMAGES
    pages = pages_of(scene, most, noted=False)
    drawings, done = Drawings(pages[-1].scene, size, dpi), 0.0
    if most > 2 * FORETELLING:
        fewer, more = (len(_document(pages[: 2 * count + 1], drawings).encode()) for count in (1, FORETELLING))
        if (room := int(1 + (limit - fewer) * (FORETELLING - 1) / max(more - fewer, 1))) < most:
            pages = pages_of(scene, most := max(room, 1), noted=False)
    while True:
        for count, page in enumerate(pages, start=1):
            drawings.of(page.scene)
            if progress is not None:
                progress(done := max(done, count / len(pages)))
        html = _document(pages, drawings)
        if (length := len(html.encode())) <= limit or most <= 1:
            return html
        pages = pages_of(scene, most := max(int(0.9 * most * limit / length), 1), noted=False)


def _json(value: Any) -> str:
    return json.dumps(value, separators=(",", ":"))


def _swatch(symbol: str, colour: str) -> str:
    return f'<svg class="swatch" viewBox="-6 -6 12 12">{marker(symbol, 0, 0, 10)} fill="{colour}"/></svg>'


def _legend(heading: str, entries: Key, symbols: Sequence[str] = ()) -> Markup:
    spans = "".join(
        f"<span>{_swatch(symbols[at] if symbols else 'circle', BLANK)}{plain(shortened(name, 30))}</span>"
        for at, (name, _colour) in enumerate(entries)
    )
    title = f"<i>{plain(heading)}</i>" * bool(heading)
    return Markup(f"<div>{title}{spans}</div>", tuple(code(colour) for _name, colour in entries))


def _tip_line(name: str, colour: str) -> str:
    """With blanks for a responsibility, as the length of a bar and as a number."""
    bar = f'<svg viewBox="0 0 1 1" preserveAspectRatio="none"><rect width="{BLANK}" height="1" fill="{colour}"/></svg>'
    return f"<span>{_swatch('circle', colour)}{plain(shortened(name, 20))}</span>{bar}<b>{BLANK}</b>"


def _places(frame: Frame) -> Floats:
    places = frame.places if frame.repeats is None else frame.repeats[0]
    return np.empty((0, 2)) if places is None else places


def _dots_to_point_at(panel: Panel, scene: Scene) -> tuple[Integers, Integers]:
    """Which of the frame's places are in view, from left to right, and their rows."""
    frame, plot = panel.frame(scene), panel.plot
    pixels = plot.pixels(frame, _places(frame))
    dots = np.flatnonzero(((pixels >= 0) & (pixels <= (plot.width, plot.height))).all(axis=1))
    if len(dots) > MOST_POINTED_AT:
        squares = (pixels[dots] // POINTING_PIXELS) @ (plot.height, 1)
        dots = dots[np.unique(squares, return_index=True)[1]]
    dots = dots[pixels[dots, 0].argsort(kind="stable")]
    return dots, dots if frame.repeats is None else frame.repeats[1][dots]


def _row_titles(scene: Scene, rows: Integers) -> list[str]:
    """Each row's values in the columns that are drawn, and no others."""
    drawn: Sequence[int] = (0,) if len(scene.columns) == 1 else scene.view.pair or ()
    if scene.view.matrix and len(scene.columns) > 2:
        drawn = shown_columns(scene)
    names = [shortened(scene.columns[at], 20) for at in drawn]
    known = scene.observed(rows)
    ends = (known.lower, known.upper) if isinstance(known, Bounded) else (known.values, known.values)
    lower, upper = (each[:, list(drawn)].tolist() for each in ends)
    return [plain(" · ".join(map(_cell_text, names, *row))) for row in zip(lower, upper, strict=True)]


def _cell_text(name: str, low: float, high: float) -> str:
    """A value, or the limit or range that is all that is known of it."""
    if not (np.isfinite(low) or np.isfinite(high)):
        return f"{name} = ?"
    if low == high:
        return f"{name} = {low:.7g}"
    if np.isinf(high):
        return f"{name} > {low:.7g}"
    return f"{low:.7g} < " * bool(np.isfinite(low)) + f"{name} < {high:.7g}"


def _shares(scene: Scene, rows: Integers) -> str:
    """For each row, its largest responsibilities, each after its place in the legend. Noise is the last there."""
    if (mixture := scene.colours_from) is None or not len(rows):
        return "[]"
    responsibilities = scene.e_step.responsibilities(scene.observed(rows), mixture)
    shares, indices = by_colour(scene, responsibilities, scene.colour_indices(mixture))
    largest = np.sort(np.argsort(-shares, axis=1, kind="stable")[:, :MOST_SHARES], axis=1)
    listed = zip(indices[largest].tolist(), np.take_along_axis(shares, largest, axis=1).tolist(), strict=True)
    return _json([[(at, f"{share:.3f}") for at, share in zip(*row, strict=True)] for row in listed])


def _timelines(heights: Floats, layout: str, theme: Theme) -> Iterator[list[Markup]]:
    """For each page, the objective at every half-step with a playhead. It is level across an E-step."""
    curve = np.column_stack((np.arange(len(heights), dtype=float), heights))
    (width, height), last = TIMELINE_SIZES[layout], max(len(heights) - 1, 1)
    plot = Plot("timeline", 0, 0, width, height)
    limits = Limits(-TIMELINE_MARGIN * last, (1 + TIMELINE_MARGIN) * last, *span(curve[:, 1], share=0.2))
    whole = (Line(curve, rgba(theme.muted), 1.5), plain_dots(curve[::2], theme.muted, 4))
    for at in range(len(heights)):
        playhead = Line(np.array([(at, limits.bottom), (at, limits.top)]), rgba(theme.accent))
        shapes = (*whole, playhead, plain_dots(curve[at : at + 1], theme.accent, 11))
        yield [
            Markup(f'<svg viewBox="0 0 {width} {height}">'),
            *plot.shapes(Frame(limits, "", "", shapes)),
            Markup("</svg>"),
        ]


def _run(pages: Sequence[Page], drawings: Drawings) -> str:
    """What the script plays, compressed. Each different string is kept once, in `parts`, and named by its place."""
    parts: dict[str, int] = {}

    def kept(text: str) -> int:
        return parts.setdefault(text, len(parts))

    def packed(markups: Sequence[Markup]) -> list[tuple[int, int]]:
        return [(kept(each.template), kept(BLANK.join(each.colours))) for each in markups]

    drawn = [drawings.of(page.scene) for page in pages]
    heights = curve_of([step for page in pages if (step := page.scene.step)])[:, 1]
    run: dict[str, Any] = {
        "titles": [page.title for page in pages],
        "pauses": [page.milliseconds for page in pages],
        "shares": [kept(each["shares"]) for each in drawn],
        "rows": _row_titles(pages[0].scene, drawings.rows),
    }
    for layout in SIZES:
        for theme in THEMES.values():
            name = f"{layout} {theme.name}"
            run[name] = [
                {
                    "stage": packed(each[name]["stage"]),
                    "timeline": packed(timeline),
                    "places": kept(each[name]["places"]),
                    "lines": kept(_json(each[name]["lines"])),
                }
                for each, timeline in zip(drawn, _timelines(heights, layout, theme), strict=True)
            ]
    return base64.b64encode(gzip.compress(_json(run | {"parts": list(parts)}).encode(), 6, mtime=0)).decode()


def _resource(folder: str, name: str) -> str:
    return (RESOURCES / folder / name).read_text(encoding="utf-8")


def _document(pages: Sequence[Page], drawings: Drawings) -> str:
    scene, script, style = pages[-1].scene, _resource("page", "player.js"), _resource("page", "page.css")
    for selector, theme in ((":root", LIGHT), (":root.dark", DARK)):
        colours = "".join(f"--{name}: {value}; " for name, value in vars(theme).items() if str(value).startswith("#"))
        style += f"{selector} {{ {colours}color-scheme: {theme.name}; }}\n"
    script_hash, style_hash = (base64.b64encode(hashlib.sha256(t.encode()).digest()).decode() for t in (script, style))
    words = {
        "title": _("k-means, step by step") if scene.method.k_means else _("EM, step by step"),
        "note": thinning_note(scene, len(pages) // 2),
        "reset": _("Reset"),
        "back": _("Back"),
        "step": _("Step"),
        "play": _("Play"),
        "pause": _("Pause"),
        "theme": _("Light or dark"),
        "curve": scene.method.curve_name,
        "waiting": _("No responsibilities before the first E-step"),
        "keys": _("Space plays, ← and → step, and Home and End jump."),
        "pointing": _("Point at a dot, or press ↑ or ↓, for its responsibilities.") if len(drawings.rows) else "",
        "tapping": _("Tap a dot for its responsibilities.") if len(drawings.rows) else "",
        "no_script": _("This is the end of the run. To play it, open this file in a browser that allows scripts."),
    }
    icons = ("skip-back", "caret-left", "caret-right", "play-fill", "pause-fill", "circle-half")
    return Template(_resource("page", "page.html")).substitute(
        {name: plain(text) for name, text in words.items()},
        **{name.replace("-", "_"): _resource("icons", f"{name}.svg").strip() for name in icons},
        language=current_language(),
        dark="dark" * (scene.theme is DARK),
        views=len(scene.view.stage),
        policy=f"default-src 'none'; img-src data:; script-src 'sha256-{script_hash}'; "
        f"style-src 'sha256-{style_hash}'; base-uri 'none'; form-action 'none'",
        style=style,
        script=script,
        last=len(pages) - 1,
        margin=TIMELINE_MARGIN,
        still="".join(each.filled() for each in drawings.of(scene)[f"narrow {scene.theme.name}"]["stage"]),
        run=_run(pages, drawings),
    )
