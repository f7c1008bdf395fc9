"""The Classes tab: where the classes come from, training, and its results."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import count
from pathlib import Path

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QToolButton, QWidget

from gmmviz.data.audio import recordings as audio
from gmmviz.data.audio import vowels
from gmmviz.files.class_rows import accuracy_words
from gmmviz.gui.canvas.view import Canvas, default_tool
from gmmviz.gui.classes import commands
from gmmviz.gui.classes.brushes import Brushes
from gmmviz.gui.classes.identification import Identification
from gmmviz.gui.classes.results import Results
from gmmviz.gui.dialogs.paths import ALL_FILES, ask_for_folder, ask_to_open, ask_to_save
from gmmviz.gui.layouts import GAP, column, form, holder, row
from gmmviz.gui.storage.exporting import stem_of
from gmmviz.gui.widgets import button, choice, label, named, put, refill, tip_text
from gmmviz.language import _
from gmmviz.workbench import edits
from gmmviz.workbench.bench import Bench
from gmmviz.workbench.classes import holds_frames

RECORDINGS = f"{_('Recordings')} ({' '.join(f'*{ending}' for ending in audio.READABLE)});;{ALL_FILES}"
MOST_NOTES_LISTED = 200
BUTTONS = {
    "train": (_("Train"), _("Fit a mixture to each class, choosing each K on validation data")),
    "probe_classes": (_("Probe"), _("Point at the canvas to see the posterior of each class there")),
    "save_classes": (_("Save classes…"), _("A file for gmmviz classify, or to open here again")),
    "speaker_folder": (_("Open a folder…"), _("A folder with a subfolder of recordings for each speaker")),
    "synthetic_voices": (_("Synthetic voices"), _("Four made-up voices saying synthesised vowels")),
    "identify": (
        _("Identify a recording…"),
        _("Rank the speakers for a recording. You can also drop one on the window"),
    ),
    "identify_synthetic": (
        _("Synthesise one"),
        _("A new recording of one of the synthetic voices, not used in training"),
    ),
}


class ClassesPanel(QWidget):
    def __init__(self, bench: Bench, canvas: Canvas) -> None:
        super().__init__()
        self._bench, self._canvas = bench, canvas
        self.identity: object = None  # of the document last shown
        self._classes: object = None
        self._offered: tuple[str | None, ...] = ()
        self._takes = count()
        self._buttons: dict[str, QToolButton] = {}
        self._label = choice(_("Label column"), _("The column that holds each row's class"), (), self._choose_label)
        self._label.setObjectName("label_column")
        self._priors = choice(
            _("Priors"),
            _("observed: each class's share of the rows. equal: all alike. Train again to apply."),
            ((_("observed"), "observed"), (_("equal"), "equal")),
        )
        self._priors.setObjectName("priors")
        self.brushes = Brushes(bench, canvas)
        training = row(self._priors, self._button("train", self.train))
        settings = self._settings = form(
            (_("Labels"), self._label), (_("Priors"), training), (_("Paint"), self.brushes)
        )
        self._summary = named("accuracy", label(wrap=True))
        self._notes = named("class_notes", label(tone="muted", wrap=True))
        self._notes.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self._identification, self._results = Identification(bench), Results(bench)
        identify = self._button("identify", self._ask_for_recording)
        self._unknowns = holder(
            row(identify, self._button("identify_synthetic", self.identify_synthetic_recording), None)
        )
        probe = self._button("probe_classes", self._toggle_probe)
        self._uses = holder(row(probe, self._button("save_classes", self._save), None))
        self._buttons["probe_classes"].setCheckable(True)
        sources = row(
            self._button("speaker_folder", self.ask_for_speakers),
            self._button("synthetic_voices", self.open_synthetic_voices),
            None,
        )
        parts = (self._summary, self._unknowns, self._identification, self._results, self._uses)
        self.setLayout(column(settings, *parts, self._notes, None, label(_("Speakers")), sources, margin=GAP))

    def _button(self, name: str, do: Callable[[], object]) -> QToolButton:
        self._buttons[name] = made = button(*BUTTONS[name], partial(self._bench.attempt, do))
        made.setObjectName(name)
        return made

    def train(self) -> None:
        self.refresh()  # newly opened data brings its own priors
        commands.train(self._bench, self._priors.currentData())

    def ask_for_speakers(self) -> None:
        if (folder := ask_for_folder(self, _("Open a folder with a subfolder for each speaker"))) is not None:
            self.open_path(folder)

    def open_path(self, path: Path) -> None:
        """A folder of speakers, a recording to identify, or saved classes."""
        if audio.is_folder(path):
            commands.open_speakers(self._bench, partial(audio.read_folder, path))
        elif audio.is_audio(path):
            commands.identify(self._bench, path)
        else:
            commands.open_classes(self._bench, path)

    def open_synthetic_voices(self) -> None:
        self._takes = count()
        commands.open_speakers(self._bench, lambda _unused: vowels.training_table())

    def identify_synthetic_recording(self) -> None:
        """Each call takes the next voice."""
        self._bench.attempt(partial(commands.identify_synthetic, self._bench, next(self._takes)))

    def _ask_for_recording(self) -> None:
        if (path := ask_to_open(self, _("Identify a recording"), RECORDINGS)) is not None:
            commands.identify(self._bench, path)

    def _save(self) -> None:
        name = f"{stem_of(self._bench.document)}-classes.json"
        if (path := ask_to_save(self, _("Save classes"), name, f"{_('Classes')} (*.json)")) is not None:
            commands.save(self._bench, path)

    def _toggle_probe(self) -> None:
        self._canvas.chosen_tool = default_tool(self._bench.document) if self._canvas.tool == "probe" else "probe"
        self._bench.set_focus(row=None, probe=None)

    def _choose_label(self, name: str | None) -> None:
        data = replace(self._bench.document.data, label_column=name)
        self._canvas.brush = None

        def on_result(prepared: object) -> None:
            self._bench.edit(_("Choose labels"), edits.with_columns, data)
            self._bench.set_view(colouring="label" if name else "blend")

        self._bench.start_task(_("Choose labels"), lambda _unused: data.prepared(), on_result=on_result)

    def _offer_labels(self) -> None:
        data = self._bench.document.data
        names = tuple(dict.fromkeys((None, *data.table.labels, data.label_column)))
        if names != self._offered:
            self._offered = names
            refill(self._label, ((_("none") if name is None else name, name) for name in names))
        put(self._label, data.label_column)

    def _set_obstacle(self, name: str, obstacle: str | None) -> None:
        self._buttons[name].setEnabled(obstacle is None)
        self._buttons[name].setToolTip(tip_text(obstacle or BUTTONS[name][1]))

    def _next_step(self) -> str:
        data = self._bench.document.data
        if holds_frames(data):
            return _("Each point is 25 ms of speech. Train fits a mixture to each speaker.")
        if data.label_column is not None:
            return _("Train fits a mixture to each class, and classifies by Bayes' rule.")
        if data.drawable:
            return _("Pick a class to paint, and add its points with Point or Spray. With two or more, press Train.")
        return _("Choose the column that holds the classes. Data > Columns can make any column a label.")

    def refresh(self) -> None:
        document = self._bench.document
        data, classes = document.data, document.classes
        if document.identity is not self.identity:
            self.identity = document.identity
            put(self._priors, "equal" if holds_frames(data) else "observed")
        if classes is not self._classes:
            self._classes = classes
            if classes is not None and len(set(classes.training.counts)) > 1:  # or the two kinds are the same
                put(self._priors, "observed" if np.ptp(classes.classifier.priors) else "equal")
        self._offer_labels()
        self._summary.setText(self._next_step() if classes is None else accuracy_words(classes))
        labelled = data.rows and data.label_column is not None
        self._set_obstacle(
            "train", None if labelled else _("There are no labelled points yet: paint some, or open a file.")
        )
        self._buttons["probe_classes"].setChecked(self._canvas.tool == "probe")
        self._uses.setVisible(classes is not None)
        self._unknowns.setVisible(classes is not None and classes.from_audio)
        self._buttons["identify_synthetic"].setVisible(classes is not None and vowels.VOICES[0].name in classes.names)
        notes = (*(data.table.notes if holds_frames(data) else ()), *(classes.notes if classes else ()))
        more = [_("And {count:,} more.").format(count=len(notes) - MOST_NOTES_LISTED)] * (
            len(notes) > MOST_NOTES_LISTED
        )
        self._notes.setText("\n".join((*notes[:MOST_NOTES_LISTED], *more)))
        self._notes.setVisible(bool(notes))
        for part in (self.brushes, self._identification, self._results):
            part.refresh()
        self._settings.setRowVisible(self.brushes, not self.brushes.isHidden())
