"""What training found: each class's K, the held-out confusion table, and the probe's posterior by class."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from gmmviz.files.class_rows import class_table, confusion_table
from gmmviz.fitting.classes import Classes
from gmmviz.gui.layouts import column
from gmmviz.gui.panels.listing import Entry, Listing
from gmmviz.gui.panels.results import MOST_CONFUSION_CELLS
from gmmviz.gui.style import swatch
from gmmviz.gui.widgets import tip_text
from gmmviz.language import _
from gmmviz.workbench.bench import Bench
from gmmviz.workbench.classes import class_posteriors

MOST_ROOMY_CLASSES = 6  # with more, the confusion table is set small so that ten still fit across


def class_colours(bench: Bench) -> list[str]:
    """The colour on the canvas of each class that was trained."""
    document = bench.document
    names = document.classes.names if document.classes else ()
    return [bench.theme.component(document.names.index(name)) for name in names]


def mark_rows(listing: Listing, colours: Sequence[str]) -> None:
    for at, colour in enumerate(colours):
        if (item := listing.table.item(at, 0)) is not None:
            item.setIcon(swatch(colour))


class Results(QWidget):
    def __init__(self, bench: Bench) -> None:
        super().__init__()
        self._bench = bench
        self._classes = Listing(
            _("Classes"), _("Each class's K, chosen on validation data, and its prior"), most_rows=10
        )
        self._classes.setObjectName("class_table")
        self._classes.heading.hide()
        self._confusion = Listing(
            _("Held out: true class (rows) by predicted"),
            _("How many of each true class went to each class"),
            most_rows=10,
        )
        self._confusion.setObjectName("confusion")
        self._shown: object = None
        self.setLayout(column(self._classes, self._confusion))

    def refresh(self) -> None:
        classes = self._bench.document.classes
        self.setVisible(classes is not None)
        if classes is None:
            return
        colours = class_colours(self._bench)
        self._fill_classes(classes, colours)
        if (wanted := (classes, self._bench.theme, self.font())) != self._shown:
            self._shown = wanted
            self._fill_confusion(classes, colours)

    def _fill_classes(self, classes: Classes, colours: list[str]) -> None:
        document, focus = self._bench.document, self._bench.focus
        lines = class_table(classes)[1]
        header = [_("Class"), _("Files") if classes.from_audio else _("Rows"), _("Prior"), "K"]
        cells = [[str(name), f"{count:,}", f"{prior:.2f}", str(k)] for name, count, prior, k in lines]
        point, likeliest = focus.point(document.data), None
        if point is not None:
            posteriors = class_posteriors(document, point)[[document.names.index(name) for name in classes.names]]
            header.append(_("Probe"))
            cells = [[*line, f"{posterior:.3f}"] for line, posterior in zip(cells, posteriors, strict=True)]
            likeliest = int(posteriors.argmax())
        entries = [Entry(tuple(line), greyed=likeliest not in (None, at)) for at, line in enumerate(cells)]
        self._classes.fill(header, entries, self._bench.theme)
        mark_rows(self._classes, colours)

    def _fill_confusion(self, classes: Classes, colours: list[str]) -> None:
        """Names would not fit across, so the columns are headed by the classes' colours."""
        shown = classes.accuracy is not None and len(colours) ** 2 <= MOST_CONFUSION_CELLS
        lines = confusion_table(classes)[1] if shown else []
        entries = [Entry((str(name), *(str(count or "·") for count in counts))) for name, *counts in lines]
        table, font, crowded = self._confusion.table, self.font(), len(colours) > MOST_ROOMY_CLASSES
        font.setPointSizeF(font.pointSizeF() * (0.8 if crowded else 1))
        table.setFont(font)
        self._confusion.fill([_("True"), *[""] * len(colours)], entries, self._bench.theme)
        if crowded and entries:
            metrics = table.fontMetrics()
            widest = max(metrics.horizontalAdvance(cell) for entry in entries for cell in entry.cells[1:])
            table.horizontalHeader().setMinimumSectionSize(1)
            for place in range(1, len(colours) + 1):
                table.setColumnWidth(place, max(widest + 7, 22))
            table.setColumnWidth(0, table.columnWidth(0) + 4)
        mark_rows(self._confusion, colours)
        for place, (name, colour) in enumerate(zip(classes.names, colours, strict=True), start=1):
            if (heading := self._confusion.table.horizontalHeaderItem(place)) is not None:
                heading.setIcon(swatch(colour))
                heading.setToolTip(tip_text(_("Predicted as {name}").format(name=name)))
            for at in range(len(entries)):
                if (item := self._confusion.table.item(at, place)) is not None:
                    item.setTextAlignment(Qt.AlignmentFlag.AlignCenter)
