"""Everything that takes work out. Each export is of the step on show, and is made off the GUI thread."""

import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from PySide6.QtGui import QImage
from PySide6.QtWidgets import QApplication, QWidget

from gmmviz.gui.dialogs.figure import FigureDialog
from gmmviz.gui.dialogs.paths import ask_to_save
from gmmviz.language import _
from gmmviz.model.selection.sweep import finish_reported
from gmmviz.scene.charts import comparison_chart, convergence_chart
from gmmviz.scene.frame import Frame
from gmmviz.scene.scene import Scene
from gmmviz.scene.theme import LIGHT, Theme
from gmmviz.workbench.bench import Bench
from gmmviz.workbench.document import Document
from gmmviz.workbench.fits import fit_of
from gmmviz.workbench.jobs import Report
from gmmviz.workbench.picture import Focus, scene_of

TABLE_KIND = f"{_('Table')} (*.csv)"
SCRIPT_KINDS = f"{_('Python script')} (*.py);;{_('R script')} (*.R)"
PARAMETER_KINDS = f"{_('Model')} (*.json);;{TABLE_KIND};;{_('numpy arrays')} (*.npz);;LaTeX (*.tex);;{SCRIPT_KINDS}"
ANIMATION_KINDS = f"{_('Slides, a page per half-step')} (*.pdf);;GIF (*.gif)"
FIGURE_KINDS = "PDF (*.pdf);;SVG (*.svg);;PNG (*.png)"


def stem_of(document: Document) -> str:
    return re.sub(r"[^\w.-]+", "-", Path(document.data.table.name).stem) or "points"


def start_copying(bench: Bench, make: Callable[[], str | QImage], message: str) -> None:
    """Make text or a picture in the background, put it on the clipboard, and say so."""

    def on_result(made: str | QImage) -> None:
        clipboard = QApplication.clipboard()
        clipboard.setText(made) if isinstance(made, str) else clipboard.setImage(made)
        bench.notify(message)

    bench.start_task(_("Copying"), lambda report: make(), on_result=on_result, kind="export")


class Exporter:
    def __init__(self, window: QWidget, bench: Bench) -> None:
        self._window, self._bench = window, bench
        self._figure_dialog: FigureDialog | None = None

    def _save(self, title: str, ending: str, kinds: str, write: Callable[[Document, Path, Report], None]) -> None:
        self._bench.pause()
        document = self._bench.document
        if (path := ask_to_save(self._window, title, stem_of(document) + ending, kinds)) is not None:
            self._bench.start_export(path, lambda report: write(document, path, report))

    def _scene(self, document: Document, theme: Theme = LIGHT) -> Scene:
        return scene_of(document, theme, Focus(samples=self._bench.focus.samples))

    def parameters(self, rows: bool = False) -> None:
        """With `rows`, as a script that holds the fitted rows."""

        def write(document: Document, path: Path, report: Report) -> None:
            from gmmviz.files.parameters import save_parameters

            save_parameters(fit_of(document), path, rows=rows)

        if rows:
            self._save(_("Export a script with the data"), "-with-data.py", SCRIPT_KINDS, write)
        else:
            self._save(_("Export parameters"), "-model.json", PARAMETER_KINDS, write)

    def copy_parameters(self, kind: str) -> None:
        document = self._bench.document

        def make() -> str:
            from gmmviz.files.parameters import parameters_text

            return parameters_text(fit_of(document), kind)

        start_copying(self._bench, make, _("Copied the parameters."))

    def rows(self) -> None:
        def write(document: Document, path: Path, report: Report) -> None:
            from gmmviz.files.rows import save_labelled_rows

            data = document.data
            fit = fit_of(document)
            expected = bool(data.points.incomplete) or fit.deconvolved
            save_labelled_rows(data.table, fit, path, expected=expected, progress=report)

        self._save(_("Export labelled rows"), "-labelled.csv", TABLE_KIND, write)

    def figure(self) -> None:
        self._bench.pause()
        if self._figure_dialog is None:
            self._figure_dialog = FigureDialog(self._window)
            self._figure_dialog.accepted.connect(self._save_figure)
        document, subjects = self._bench.document, {_("The stage"): "canvas"}
        subjects |= {_("The likelihood curve"): "likelihood"} if document.index else {}
        subjects |= {_("The comparison of models"): "comparison"} if document.sweep and document.sweep.best else {}
        self._figure_dialog.offer(subjects, len(document.view.stage))

    def _save_figure(self) -> None:
        dialog = self._figure_dialog
        assert dialog is not None
        which, inches, dpi = dialog.subject.currentData(), dialog.inches, dialog.dpi.value()
        caption = dialog.caption.isChecked()
        theme = LIGHT if dialog.on_white.isChecked() else self._bench.theme

        def write(document: Document, path: Path, report: Report) -> None:
            from gmmviz.figures.figure import save_figure

            subject: Scene | Frame = self._scene(document, theme)
            if which == "likelihood" and document.run:
                subject = convergence_chart(document.run.steps[: document.index + 1], document.run.method.curve_name)
            elif which == "comparison" and document.sweep:
                subject = comparison_chart(document.sweep)
            save_figure(subject, path, inches, dpi, [document.data.table.source], caption)

        self._save(_("Export figure"), ".pdf" if which == "canvas" else f"-{which}.pdf", FIGURE_KINDS, write)

    def copy_figure(self) -> None:
        document = self._bench.document

        def make() -> QImage:
            from gmmviz.figures.figure import figure_bytes

            return QImage.fromData(figure_bytes(self._scene(document), "png", dpi=200))

        start_copying(self._bench, make, _("Copied the figure."))

    def animation(self, page: bool = False) -> None:
        """With `page`, as a web page."""

        def write(document: Document, path: Path, report: Report) -> None:
            from gmmviz.figures.animation import save_animation

            save_animation(self._scene(document), path, [document.data.table.source], report)

        if page:
            self._save(_("Export a web page"), "-run.html", f"{_('Web page')} (*.html)", write)
        else:
            self._save(_("Export slides or animation"), "-slides.pdf", ANIMATION_KINDS, write)

    def report(self) -> None:
        def write(document: Document, path: Path, report: Report) -> None:
            from gmmviz.figures.report import save_report
            from gmmviz.workbench.application import samples_of

            fit = fit_of(document)
            if fit.sweep is not None:
                for sweep in finish_reported(document.data.points, fit.sweep, fit.covariance, document.seed):
                    report(sweep.done)
                fit = replace(fit, sweep=sweep)
            table = document.data.table
            if document.data.edited and table.source is not None:
                table = replace(table, name=_("{name} (edited)").format(name=table.name), checksum="")
            others = [each.source for each in document.data.others]
            samples = samples_of(document, fit) if others or fit.fitted_to else []
            save_report(fit, table, self._scene(document.viewing(stage=("data",))), path, others, samples)

        self._save(_("Export report"), "-report.html", f"{_('Report')} (*.html)", write)
