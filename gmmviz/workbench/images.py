"""Rows, means and samples as pictures, where the columns are the pixels of a square image."""

import io
import math
from dataclasses import dataclass

import numpy as np

from gmmviz.arrays import Bytes, Floats, Integers
from gmmviz.data.images import PAPER, image_side, nearest_rows, sheet
from gmmviz.model.mixture import Mixture, seeded
from gmmviz.workbench.dataset import Dataset
from gmmviz.workbench.document import Document

SAMPLES, ACROSS = 100, 10
SHEET_TITLES = {"generated": "Generated", "nearest": "Nearest real", "real": "Real, at random"}
HELD_OUT_KS = (1, 2, 3, 5, 7, 10, 15, 20, 30, 50)
PRINTED_WIDTH, PRINTED_GAP, PRINTED_TEXT = 700, 40, 28


@dataclass(frozen=True, eq=False)
class Album:
    """A table's rows as images."""

    data: Dataset
    side: int
    pixels: Floats  # (N, side * side), before any transform
    low: float
    high: float

    @classmethod
    def of(cls, data: Dataset) -> "Album | None":
        if not data.rows or (side := image_side(data.table, data.columns)) is None:
            return None
        pixels = data.table.matrix(data.columns)
        return cls(data, side, pixels, float(np.fmin.reduce(pixels, None)), float(np.fmax.reduce(pixels, None)))

    def restored(self, fitted: Floats) -> Floats:
        return fitted if self.data.transform is None else self.data.transform.invert(fitted)

    def sheet(self, pixels: Floats, across: int) -> Bytes:
        return sheet(pixels, self.side, across, self.low, self.high)


def means_sheet(album: Album, mixture: Mixture) -> tuple[Bytes, int]:
    """The components' means, and how many go across: the sheet is wide, with as few empty places as can be."""
    k = mixture.k
    across = k if k <= ACROSS else min(range(math.isqrt(2 * k), math.isqrt(3 * k) + 1), key=lambda n: -k % n)
    return album.sheet(album.restored(mixture.means), across), across


@dataclass(frozen=True, eq=False)
class Generated:
    album: Album
    samples: Floats  # (SAMPLES, side * side)
    rows: dict[str, Integers]  # the real images of the other two sheets

    @classmethod
    def of(cls, album: Album, mixture: Mixture, seed: int) -> "Generated":
        samples = album.restored(mixture.sample(SAMPLES, seed)[0])
        # Both are compared as they are drawn: with ink no darker than black, and gaps as paper.
        samples = samples.clip(album.low, album.high)
        drawn = np.nan_to_num(album.pixels, nan=album.low) if np.isnan(album.pixels).any() else album.pixels
        chosen = seeded(seed).permutation(len(drawn))[:SAMPLES]
        return cls(album, samples, {"nearest": nearest_rows(samples, drawn), "real": chosen})

    def sheet(self, name: str) -> Bytes:
        """One of SHEET_TITLES."""
        return self.album.sheet(self.album.pixels[self.rows[name]] if name in self.rows else self.samples, ACROSS)

    def png(self) -> bytes:
        """The three sheets side by side, each under its title."""
        from PIL import Image, ImageDraw

        sheets = {title: self.sheet(name) for name, title in SHEET_TITLES.items()}
        side = self.sheet("generated").shape[1]
        scale = max(PRINTED_WIDTH // side, 1)
        pitch, top = side * scale + PRINTED_GAP, 2 * PRINTED_GAP
        page = Image.new("L", (len(sheets) * pitch + PRINTED_GAP, top + pitch), PAPER)
        for at, (title, greys) in enumerate(sheets.items()):
            left = PRINTED_GAP + at * pitch
            page.paste(Image.fromarray(greys.repeat(scale, axis=0).repeat(scale, axis=1)), (left, top))
            ImageDraw.Draw(page).text((left, PRINTED_GAP), title, fill=0, font_size=PRINTED_TEXT)
        page.save(written := io.BytesIO(), "png")
        return written.getvalue()


def memorising_words(document: Document) -> str:
    """A warning where components have fewer points than columns, or nothing."""
    if (step := document.step) is None:
        return ""
    points, k = document.data.points, step.mixture.k
    few = int((step.mixture.weights * points.total < points.columns).sum())
    if not few:
        return ""
    which = "Every component has" if few == k else f"{few} of {k} components {'has' if few == 1 else 'have'}"
    where = "The model" if 2 * few > k else "There the model"
    # A full covariance spans only its own points, whereas a constrained one still adds noise in every direction.
    blends = ": samples are blends of a few real images" * (document.method.covariance == "full")
    return f"{which} fewer points than the {points.columns} columns. {where} is close to memorising{blends}."


def held_out_ks(k: int) -> list[int]:
    """A spread of smaller models, and the present one to compare them with."""
    return [*(smaller for smaller in HELD_OUT_KS if smaller < k), k]


def held_out_words(document: Document) -> str:
    sweep = document.sweep
    if sweep is None or sweep.criterion != "held-out" or sweep.done < 1 or (best := sweep.best) is None:
        return ""
    ks = [candidate.k for candidate in sweep.candidates]
    shown = " It is on show; Undo goes back." * (best.optimum.step is document.step)
    return f"Of K from {min(ks)} to {max(ks)}, the images held out of the fit choose K = {best.k}.{shown}"
