"""PDF files, through matplotlib's own writer. What repeats from page to page is drawn only once."""

import io
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from hashlib import sha256
from itertools import cycle
from typing import Any, BinaryIO

import numpy as np
from matplotlib.backends.backend_pdf import PdfFile, RendererPdf
from matplotlib.transforms import IdentityTransform

from gmmviz.figures.fonts import embeddable_fonts
from gmmviz.figures.slide import Slide

FEWEST_MARKERS = 20  # fewer are left to matplotlib


class Document(PdfFile):
    """With no date, so that the same pages give the same bytes. Use it through `pdf_document`."""

    def __init__(self, file: BinaryIO) -> None:
        super().__init__(file, {"CreationDate": None})
        self._pictures: dict[tuple[tuple[int, ...], bytes], np.ndarray] = {}

    def imageObject(self, image: np.ndarray) -> Any:
        """Equal images are stored once. An M-step leaves the cloud of points as it was."""
        return super().imageObject(self._pictures.setdefault((image.shape, sha256(image.tobytes()).digest()), image))

    @contextmanager
    def recording(self, dpi: float = 72) -> Iterator[tuple["Renderer", io.BytesIO]]:
        """A renderer whose commands are kept, to be written to this page or to later ones."""
        page, commands = self.currentstream, io.BytesIO()
        self.currentstream = commands
        try:
            self.write(b"q\n")
            yield (renderer := Renderer(self, dpi, self.height, self.width)), commands
            renderer.finalize()
            self.write(b"Q\n")
        finally:
            self.currentstream = page


class Renderer(RendererPdf):
    def draw_path_collection(  # type: ignore[override]
        self, gc: Any, master: Any, paths: Any, scales: Any, offsets: Any, to_page: Any, *paint: Any, **more: Any
    ) -> None:
        """One line of commands for each marker of a scatter plot. matplotlib's general way is ten times slower."""
        if len(offsets) < FEWEST_MARKERS:
            super().draw_path_collection(gc, master, paths, scales, offsets, to_page, *paint, **more)
            return
        faces, edges = (np.reshape(colours if len(colours) else np.zeros(4), (-1, 4)) for colours in paint[:2])
        width = float(paint[2][0]) * bool(edges[:, 3].any())
        places, sizes = to_page.transform(np.ma.filled(offsets, np.nan)), np.maximum(scales[:, 0, 0], 0.01)
        style = (faces[:, 3].any(), width > 0, width / sizes.min(), "round", "butt")
        names = {
            key: self.file.markerObject(path, IdentityTransform(), *style).pdfRepr().decode()
            for key, path in {id(path): path for path in paths}.items()
        }
        self.check_gc(gc)  # which clips
        lines, right, top = [], 72 * self.width, 72 * self.height
        markers = (places.tolist(), cycle(paths), cycle(sizes.tolist()), cycle(faces.tolist()), cycle(edges.tolist()))
        for (x, y), path, size, face, edge in zip(*markers, strict=False):
            if -size < x < right + size and -size < y < top + size:
                opacity = self.file.alphaState((edge[3], face[3])).pdfRepr().decode()
                stroke = "{:.3f} {:.3f} {:.3f} RG {:.3f} w ".format(*edge[:3], width / size) if width else ""
                lines.append(
                    f"q {size:.3f} 0 0 {size:.3f} {x:.2f} {y:.2f} cm {opacity} gs "
                    f"{face[0]:.3f} {face[1]:.3f} {face[2]:.3f} rg {stroke}{names[id(path)]} Do Q\n"
                )
        self.file.write("".join(lines).encode())


@contextmanager
def pdf_document(file: BinaryIO) -> Iterator[Document]:
    yield (document := Document(file))
    document.finalize()
    document.close()


def write_pdf(slides: Iterable[Slide], file: BinaryIO) -> None:
    """A page for each. The figure is left at 72 dots per inch."""
    with embeddable_fonts() as embed, pdf_document(file) as document:
        for slide in slides:
            embed(figure := slide.figure)
            figure.dpi = 72
            document.newPage(*figure.get_size_inches())
            if slide.has_new_margins:
                with document.recording(slide.dpi) as (renderer, margins):
                    slide.draw_margins(renderer)
            with document.recording(slide.dpi) as (renderer, shapes):
                slide.draw_moving(renderer)
            document.write(margins.getvalue() + shapes.getvalue())
