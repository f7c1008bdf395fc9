"""A handout as A4 pages of a PDF, typeset without LaTeX."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any, BinaryIO
from xml.etree import ElementTree

import numpy as np
from matplotlib.colors import to_rgba
from matplotlib.font_manager import FontProperties
from matplotlib.path import Path
from matplotlib.transforms import Affine2D

from gmmviz.data.tabular import one_line
from gmmviz.explain import typesetting
from gmmviz.explain.sheets.handout import Handout
from gmmviz.explain.sheets.sheet import Grid, cell_text
from gmmviz.figures.fonts import FONT, fallback_families
from gmmviz.figures.pdf import Document, Renderer, pdf_document
from gmmviz.figures.style import house_style, shortened, width_of
from gmmviz.language import wrapped_lines
from gmmviz.scene.theme import LIGHT
from gmmviz.scene.viewport import signed

# In points. The margins leave room for printing on Letter paper too.
WIDTH, HEIGHT, MARGIN = 595.0, 842.0, 58.0
ROOM = WIDTH - 2 * MARGIN
TEXT_SIZE, FORMULA_SIZE, INDENT = 9.5, 11.0, 16.0
LINE, TABLE_LINE, FORM_LINE = 14.0, 14.0, 18.0  # a line of a form has room for handwriting
# For each kind of text: its size, the space above it, and its colour.
STYLES = {
    "heading": (12.5, 11.0, LIGHT.accent),
    "text": (TEXT_SIZE, 4.0, LIGHT.ink),
    "subject": (TEXT_SIZE, 6.0, LIGHT.muted),
    "note": (8.5, 4.0, LIGHT.muted),
}
KEPT_WITH_NEXT = {"heading": 90.0, "subject": 50.0}
_CODES = {"M": [Path.MOVETO], "L": [Path.LINETO], "Q": [Path.CURVE3] * 2}
ASCII, MOST_KEPT = "".join(map(chr, range(32, 127))), 5000
_kept: dict[tuple[str, float, str], bytes] = {}


def write_handouts(handouts: Iterable[Handout], file: BinaryIO) -> None:
    """Each begins on a new page."""
    # Subsetting a TrueType font would take longer than all the rest.
    with house_style(LIGHT, ROOM / 72, pdf_font_type=3), pdf_document(file) as document:
        for handout in handouts:
            _Pages(document, handout).write()


class _Pages:
    """Lays a handout out from the top down. Places are in points from the page's bottom left corner."""

    def __init__(self, document: Document, handout: Handout) -> None:
        self._document, self._handout, self._count = document, handout, 0
        self._renderer = self._begin_page()
        if len(document.pageList) == 1:
            _commands_for(document, ASCII, TEXT_SIZE, LIGHT.ink)  # so that every document's first font is the same

    def write(self) -> None:
        handout = self._handout
        self._text(MARGIN, self._take(18), handout.title, 18, LIGHT.ink)
        self._paragraph(handout.subtitle, 11, 8, LIGHT.ink)
        self._rule(self._take(9), ROOM, 0.8)
        for kind, content in handout.blocks():
            if kind == "formula":
                self._formula(content)
            elif kind == "grid":
                self._table(content)
            else:
                self._require(KEPT_WITH_NEXT.get(kind, 0))
                self._paragraph(content, *STYLES[kind])
        self._renderer.finalize()

    def _begin_page(self) -> Renderer:
        self._document.newPage(WIDTH / 72, HEIGHT / 72)
        self._y, self._count = HEIGHT - MARGIN, self._count + 1
        return Renderer(self._document, 72, HEIGHT / 72, WIDTH / 72)

    def _require(self, height: float) -> None:
        if self._y - height < MARGIN:
            self._renderer.finalize()
            self._renderer = self._begin_page()
            foot = f"{shortened(self._handout.subtitle, 8, ROOM - 40)} · {self._count}"
            self._text(MARGIN, MARGIN - 20, foot, 8, LIGHT.muted)

    def _take(self, height: float) -> float:
        """The bottom of the next `height` points, on a new page if need be."""
        self._require(height)
        self._y -= height
        return self._y

    def _pen(self, colour: str, thickness: float = 0) -> Any:
        pen = self._renderer.new_gc()
        pen.set_foreground(colour)
        pen.set_linewidth(thickness)
        return pen

    def _text(self, x: float, y: float, text: str, size: float, colour: str) -> None:
        """Laying out text is slow, so numbers are set a digit at a time, from commands that are kept."""
        commands = b"q 1 0 0 1 %.2f %.2f cm\n" % (x, y)
        if re.fullmatch(r"[0-9.]+", text):
            for sign in text:
                advance = width_of(2 * sign, size) - width_of(sign, size)
                commands += _commands_for(self._document, sign, size, colour) + b"1 0 0 1 %.3f 0 cm\n" % advance
        else:
            commands += _commands_for(self._document, text, size, colour)
        self._document.write(commands + b"Q\n")

    def _rule(self, y: float, width: float, thickness: float, left: float = MARGIN) -> None:
        self._renderer.draw_path(self._pen(LIGHT.muted, thickness), Path([(left, y), (left + width, y)]), Affine2D())

    def _paragraph(self, text: str, size: float, above: float, colour: str) -> None:
        self._y -= above
        for line in _lines(one_line(text), size):
            self._text(MARGIN, self._take(LINE * size / TEXT_SIZE), line, size, colour)

    def _formula(self, latex: str) -> None:
        outline, (left, top, width, height) = _outline(latex)
        scale = min(FORMULA_SIZE / typesetting.SIZE, (ROOM - INDENT) / width)
        place = Affine2D().translate(-left, -top - height).scale(scale, -scale)
        place = place.translate(MARGIN + INDENT, self._take(scale * height + 7))
        placed = Path(place.transform(outline.vertices).round(2), outline.codes)  # more digits would only add bytes
        self._renderer.draw_path(self._pen(LIGHT.ink), placed, Affine2D(), to_rgba(LIGHT.ink))

    def _table(self, grid: Grid) -> None:
        """A cell of None in a grid called "form" is a line to write on."""
        digits, is_form = self._handout.digits, grid.name == "form"
        lines = [[shortened(name, TEXT_SIZE, ROOM / 3) for name in grid.header]]
        lines += [[_cell(cell, digits) for cell in grid.line(at)] for at in range(grid.rows)]
        widths = np.array([max(_width(text, TEXT_SIZE) for text in column) + 18 for column in zip(*lines, strict=True)])
        widths[1:] = np.maximum(widths[1:], 80 * is_form)
        squeeze = min((ROOM - INDENT) / widths.sum(), 1.0)
        ends, step = MARGIN + INDENT + squeeze * widths.cumsum(), FORM_LINE if is_form else TABLE_LINE
        self._require(step * len(lines) + 36)
        if grid.title:
            self._paragraph(grid.title, *STYLES["subject"])
        self._y -= 3
        for at, line in enumerate(lines):
            y = self._take(step + 3 if at == 1 else step)
            self._text(MARGIN + INDENT, y, line[0], squeeze * TEXT_SIZE, LIGHT.ink)
            for end, width, text in zip(ends[1:], squeeze * widths[1:], line[1:], strict=True):
                if text:
                    self._text(end - squeeze * _width(text, TEXT_SIZE), y, text, squeeze * TEXT_SIZE, LIGHT.ink)
                elif is_form:
                    self._rule(y - 2, width - 14, 0.3, end - width + 14)
            if not at:
                self._rule(y - 5, ends[-1] - MARGIN - INDENT, 0.5, MARGIN + INDENT)
        self._y -= 5


def _commands_for(document: Document, text: str, size: float, colour: str) -> bytes:
    """Those that draw `text` at the origin. If they use only the first font, they serve later documents too."""
    if (key := (text, size, colour)) in _kept:
        return _kept[key]
    with document.recording() as (renderer, commands):
        (pen := renderer.new_gc()).set_foreground(colour)
        renderer.draw_text(pen, 0, 0, text, FontProperties(family=[FONT, *fallback_families(text)], size=size), 0)
    is_shared = text != ASCII and set(text) <= set(ASCII) and {*re.findall(rb"/F\d+", commands.getvalue())} == {b"/F1"}
    if is_shared and len(_kept) < MOST_KEPT:
        _kept[key] = commands.getvalue()
    return commands.getvalue()


def _cell(cell: Any, digits: int) -> str:
    return shortened(cell, TEXT_SIZE, ROOM / 2) if isinstance(cell, str) else signed(cell_text(cell, digits))


def _width(text: str, size: float) -> float:
    return width_of(re.sub(r"\d", "0", text), size)  # digits are all as wide as each other


@lru_cache(maxsize=256)
def _lines(text: str, size: float) -> list[str]:
    return wrapped_lines(text, ROOM, lambda line: _width(line, size))


def _outline(latex: str) -> tuple[Path, list[float]]:
    """A formula as one path, with y downwards, and the left, top, width and height of its box.

    It is typeset a piece at a time, since the pieces without numbers are the same on every sheet.
    """
    paths, x, top, bottom = [], 0.0, 0.0, 0.0
    pieces = re.split(r" (=|\\q?quad) ", latex)
    for piece in filter(str.strip, pieces):
        if piece.endswith("quad"):
            x += typesetting.SIZE * piece.count("q")
            continue
        path, (left, up, width, height) = _piece(piece)
        paths.append(path.transformed(Affine2D().translate(x - left, 0)))
        x, top, bottom = x + width + 0.15 * typesetting.SIZE, min(top, up), max(bottom, up + height)
    return Path.make_compound_path(*paths), [0.0, top, x, bottom - top]


@lru_cache(maxsize=512)
def _piece(latex: str) -> tuple[Path, list[float]]:
    """As `_outline`. The baseline is at y = 0."""
    latex = re.sub(r"(^| |bmatrix\})\{([\d.]+)\}", r"\1 \2", latex)  # each pair of braces costs a pass of layout
    svg = ElementTree.fromstring(typesetting.typeset(latex).svg)
    codes, numbers = [], []
    for command, arguments in _segments(svg):
        codes += _CODES[command]
        numbers += arguments.split()
    box = [float(each) for each in svg.attrib["viewBox"].split()]
    return Path(np.array(numbers, dtype=float).reshape(-1, 2), codes), box


def _segments(svg: ElementTree.Element) -> Iterator[tuple[str, str]]:
    """ziamath draws each glyph as a filled path of absolute lines and quadratic curves, and each bar as a rectangle."""
    for element in svg.iter():
        if element.tag.endswith("}rect"):
            x, y, width, height = (float(element.attrib[name]) for name in ("x", "y", "width", "height"))
            corners = ((x, y), (x + width, y), (x + width, y + height), (x, y + height))
            yield from ((command, f"{x} {y}") for command, (x, y) in zip("MLLL", corners, strict=True))
        else:
            yield from re.findall(r"([MLQ])([^MLQZ]*)", element.get("d", ""))
