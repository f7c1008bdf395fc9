"""Fonts for the characters that matplotlib's own lacks, such as Chinese ones."""

import hashlib
import logging
import string
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache, lru_cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from unicodedata import east_asian_width

import numpy as np
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.cu2quPen import Cu2QuPen
from fontTools.pens.ttGlyphPen import TTGlyphPen
from matplotlib import font_manager, ft2font
from matplotlib.figure import Figure
from matplotlib.path import Path as Outline
from matplotlib.text import Text

FONT = "DejaVu Sans"  # comes with matplotlib
EM = 1000  # font units


@lru_cache(maxsize=256)
def fallback_families(text: str) -> tuple[str, ...]:
    """Installed families that between them have the characters that ours lacks, such as Chinese ones."""
    lacking = {character for character in text if character > "~"}
    families = []
    for name, path in _every_font() if lacking else ():
        try:
            font = font_manager.get_font(path)
        except (OSError, RuntimeError):
            continue  # removed since matplotlib listed it
        found = {character for character in lacking if font.get_char_index(ord(character))}
        families += [name] * (bool(found) and name != FONT)
        if not (lacking := lacking - found):
            break
    if any(east_asian_width(character) == "W" and character.isalpha() for character in lacking):
        _advise_a_font()
    return tuple(families)


@cache
def _advise_a_font() -> None:
    """Once is enough. It is in English, since the terminal may lack the font too."""
    logging.getLogger("gmmviz").warning(
        "No installed font has some of the figure's characters, so they show as boxes. Install Noto Sans CJK "
        "(on Debian or Ubuntu: sudo apt-get install fonts-noto-cjk)."
    )


def _every_font() -> Iterator[tuple[str, str]]:
    yield from _installed()
    yield from _newly_installed()


@cache
def _newly_installed() -> list[tuple[str, str]]:
    """matplotlib lists the fonts once and keeps the list, so it misses any that were installed later."""
    for path in set(font_manager.findSystemFonts()) - {face.fname for face in font_manager.fontManager.ttflist}:
        with suppress(OSError, RuntimeError, NotImplementedError):
            font_manager.fontManager.addfont(path)
    _installed.cache_clear()
    return _installed()


@cache
def _installed() -> list[tuple[str, str]]:
    """An upright, regular face of each family: ours, then the sans-serif ones made for Chinese, then the rest."""
    faces = {
        face.name: face.fname
        for face in font_manager.fontManager.ttflist
        if face.style == "normal" and face.weight in (400, "normal") and "Last Resort" not in face.name
    }
    liked = (FONT, "Sans CJK SC", "Source Han Sans", "PingFang", "YaHei", "Hei", "Sans")
    return sorted(faces.items(), key=lambda face: ([word not in face[0] for word in liked], len(face[0]), face[0]))


@contextmanager
def embeddable_fonts() -> Iterator[Callable[[Figure], None]]:
    """Gives a function to call on each figure before it goes into a PDF. The PDF must be closed inside the block.

    matplotlib embeds a CFF font, such as Noto Sans CJK or PingFang, as if it were TrueType, and Ghostscript then
    drops the text. So text that needs one is set in a small TrueType font made from the same outlines.
    """
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder:  # Windows cannot delete a font that is open
        yield partial(_use_truetype, Path(folder))


def _use_truetype(folder: Path, figure: Figure) -> None:
    for text in figure.findobj(Text):
        font, words = text.get_fontproperties(), text.get_text()
        font.set_file(None)
        if not fallback_families(words):
            continue
        faces = [
            font_manager.FontProperties(family=[family], weight=font.get_weight())
            for family in (FONT, *fallback_families(words))
        ]
        sources = [font_manager.get_font(font_manager.findfont(face)) for face in faces]
        if any(source.get_sfnt_table("maxp")["version"] == (0, 0x5000) for source in sources):  # type: ignore[index]
            # With all the digits and signs in it, one font serves a title whose numbers change from page to page.
            characters = sorted(set(words + string.digits + " .,−") - {"\n"})
            path = folder / f"{hashlib.sha256(repr((characters, font.get_weight())).encode()).hexdigest()[:12]}.ttf"
            if not path.exists():
                _write_truetype(characters, sources, path)
            font.set_file(path)


def _write_truetype(characters: list[str], sources: list[ft2font.FT2Font], path: Path) -> None:
    """Each character is copied from the first of `sources` that has it."""
    names = {ord(character): f"u{ord(character):05X}" for character in characters}
    glyphs, metrics = {".notdef": TTGlyphPen(None).glyph()}, {".notdef": (EM // 2, 0)}
    for code, name in names.items():
        source = next((each for each in sources if each.get_char_index(code)), sources[0])
        source.set_size(EM, 72)
        advance = source.load_char(code, ft2font.LoadFlags.NO_HINTING).linearHoriAdvance / 65536
        corners, codes = source.get_path()
        pen = Cu2QuPen(glyph := TTGlyphPen(None), max_err=1)
        moves = {Outline.MOVETO: pen.moveTo, Outline.LINETO: pen.lineTo, Outline.CURVE3: pen.qCurveTo}
        for points, kind in Outline(corners, codes).iter_segments(simplify=False) if len(corners) else ():
            if kind == Outline.CLOSEPOLY:
                pen.closePath()
            else:
                moves.get(kind, pen.curveTo)(*map(tuple, np.reshape(points, (-1, 2)).tolist()))
        glyphs[name] = glyph.glyph()
        metrics[name] = (round(advance), min((x for x, _y in glyphs[name].coordinates), default=0))
    builder = FontBuilder(EM)
    builder.updateHead(created=3_000_000_000, modified=3_000_000_000)  # the same figure gives the same bytes
    builder.font.recalcTimestamp = False
    builder.setupGlyphOrder(list(glyphs))
    builder.setupCharacterMap(names)
    builder.setupGlyf(glyphs)
    builder.setupHorizontalMetrics(metrics)
    builder.setupHorizontalHeader(ascent=928, descent=-236)
    builder.setupNameTable({"familyName": f"Glyphs{path.stem}", "styleName": "Regular", "psName": f"Glyphs{path.stem}"})
    builder.setupOS2(sTypoAscender=760, sTypoDescender=-240, sTypoLineGap=200, fsType=0)
    builder.setupPost()
    builder.save(path)
