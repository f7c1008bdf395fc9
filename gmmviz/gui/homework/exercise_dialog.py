"""Make exercises: what to ask, of whom, and with which numbers."""

from itertools import count
from pathlib import Path

from PySide6.QtWidgets import QDialog, QPlainTextEdit, QWidget

from gmmviz.errors import InputError
from gmmviz.explain.notation import NOTATIONS
from gmmviz.gui.dialogs.paths import ALL_FILES, ask_for_folder, ask_to_open, settings
from gmmviz.gui.layouts import GAP, column, form, row
from gmmviz.gui.widgets import button, choice, described, dialog_buttons, label, tick_box, whole_number
from gmmviz.homework import exercise
from gmmviz.homework.class_set import ClassSet, save_class_set
from gmmviz.homework.hand_ins import names_in, read_names
from gmmviz.language import _
from gmmviz.workbench.bench import Bench
from gmmviz.workbench.jobs import Report

ON_SCREEN = 0  # in place of a number of columns


class ExerciseDialog(QDialog):
    def __init__(self, parent: QWidget, bench: Bench) -> None:
        super().__init__(parent)
        self.setObjectName("exercise_dialog")
        self.setWindowTitle(_("Make exercises"))
        self._bench = bench
        sources = [
            (_("Made up, in one column"), 1),
            (_("Made up, in two columns"), 2),
            (_("From the screen"), ON_SCREEN),
        ]
        self._source = choice(_("Numbers"), _("Where the points and the start come from"), sources, self._follow)
        tip = _("Otherwise they are rounded, and the components are widened until they share every point")
        self._exact = tick_box(_("Keep the numbers exactly"), tip)
        self._k = whole_number(_("Components"), _("How many Gaussians"), 2, exercise.MOST_MADE_UP_COMPONENTS)
        tip = _("How many points a sheet has. A table of a dozen or fewer is used whole.")
        self._points = whole_number(_("Points"), tip, exercise.FEWEST_POINTS, exercise.MOST_POINTS)
        self._points.setValue(exercise.USUAL_POINTS)
        self._seed = whole_number(_("Seed"), _("The same seed gives the same sheets."), 0, 10**9)
        self._questions = {name: tick_box(text, _("Ask for this")) for name, text in exercise.QUESTIONS.items()}
        for box in self._questions.values():
            box.setChecked(True)
        self._names = described(QPlainTextEdit(), _("Class list"), _("Each name gets its own sheet and key"))
        self._names.setPlaceholderText(_("One name to a line. With none, there is one sheet."))
        self._names.setTabChangesFocus(True)
        self._problem = label(tone="warning", wrap=True)
        self._problem.hide()
        parts = {"source": self._source, "names": self._names, "seed": self._seed, "problem": self._problem}
        for name, widget in parts.items():
            widget.setObjectName(f"exercise_{name}")
        load = button(_("Open a list…"), _("Read the names from a text file or a table"), self._load_names)
        self._form = form(
            (_("Numbers"), self._source),
            ("", self._exact),
            *((box.accessibleName(), box) for box in (self._k, self._points, self._seed)),
            (_("Questions"), column(*self._questions.values())),
            (_("Class list"), column(self._names, row(load, None))),
        )
        self.setLayout(column(self._form, self._problem, dialog_buttons(self, "Save", self._make), margin=2 * GAP))
        self.resize(460, 480)
        self._follow(1)

    def _follow(self, source: int) -> None:
        self._form.setRowVisible(self._exact, source == ON_SCREEN)
        self._form.setRowVisible(self._k, source != ON_SCREEN)

    def _complain(self, error: InputError) -> None:
        self._problem.setText(str(error))
        self._problem.show()

    def _load_names(self) -> None:
        try:
            if path := ask_to_open(self, _("Class list"), ALL_FILES):
                self._names.setPlainText("\n".join(read_names(path)))
        except InputError as error:
            self._complain(error)

    def _make(self) -> None:
        questions = [name for name, box in self._questions.items() if box.isChecked()]
        names, seed = names_in(self._names.toPlainText()) or [""], self._seed.value()
        try:
            if not questions:
                raise InputError(_("Tick at least one question."))
            if (source := self._source.currentData()) == ON_SCREEN:
                shown = exercise.Exercise.on_show(self._bench.document)
                maker = exercise.taken_from(shown, self._points.value(), self._exact.isChecked())
            else:
                maker = exercise.made_up(source, self._k.value(), self._points.value())
        except InputError as error:
            self._complain(error)
            return
        if (folder := ask_for_folder(self, _("Where to put the exercises"))) is None:
            return
        folder, notation = _empty_folder(folder), str(settings().value("notation"))

        def write(report: Report) -> None:
            chosen = ClassSet(exercise.exercises(names, maker, seed), questions)
            style = notation if notation in NOTATIONS else "bishop"
            save_class_set(chosen, folder, style, report)

        self._bench.start_export(folder, write)
        self.accept()


def _empty_folder(chosen: Path) -> Path:
    """The folder itself if it is empty, or else a new one inside it."""
    if not any(chosen.glob("*")):
        return chosen
    return next(path for n in count(1) if not (path := chosen / f"exercises-{n}").exists())
