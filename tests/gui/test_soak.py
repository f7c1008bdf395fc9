"""Seeded random use of the window, with closes, kills and full disks. GMMVIZ_SOAK=10000 makes it the long soak."""

import errno
import gc
import os
import random
import re
import subprocess
import sys
import threading
import time
import weakref
from collections import Counter
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from PySide6.QtCore import QEvent, QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractSpinBox,
    QApplication,
    QCheckBox,
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QPushButton,
    QSlider,
    QTableView,
    QToolButton,
)
from shiboken6 import isValid

from gmmviz.errors import InputError
from gmmviz.files.project import load_project, save_project
from gmmviz.gui.canvas.frame_view import FrameView
from gmmviz.gui.storage import projects, recovery
from gmmviz.scene.frame import Text
from gmmviz.scene.views import VIEWS
from gmmviz.workbench.lessons.library import titles

ACTIONS = int(os.environ.get("GMMVIZ_SOAK", 140))
SEEDS = [int(seed) for seed in os.environ.get("GMMVIZ_SOAK_SEEDS", "0").split()]
CASES = Path(__file__).parent.parent / "cases"
FILES = sorted([*CASES.glob("files/*.*"), *CASES.glob("measurements/*.csv"), *CASES.glob("tables/*.*")])
STORED = sorted((CASES.parent / "files" / "stored").iterdir())  # every version of every format
PASTED = ("1 2 3 4.5 9 9.5 10", "a,b\n1,2\n2,?\n3,1\n7,8\n8,8.5\n9,7", "x\n<1\n<1\n2\n3\n5\n>8", "no numbers")
# Opens a project, and then edits it and writes recovery copies as fast as it can.
DOOMED = """
import dataclasses, pathlib, sys
from PySide6.QtCore import QSettings, QTimer
from PySide6.QtWidgets import QApplication
import gmmviz
from gmmviz.gui.storage import projects, recovery
projects.data_folder = lambda: pathlib.Path(sys.argv[2])
QSettings.setPath(QSettings.Format.NativeFormat, QSettings.Scope.UserScope, sys.argv[2])
recovery.SECONDS_BETWEEN_COPIES, recovery.CELLS_PER_SECOND = 0.0, 1e99
bench = gmmviz.show(path=pathlib.Path(sys.argv[1]), block=False).bench
timer = QTimer(interval=5)
timer.timeout.connect(lambda: bench.tasks or bench.edit("", dataclasses.replace, seed=bench.document.seed + 1))
timer.start()
QApplication.exec()
"""
# These need a file, take seconds each, or change later windows. All but the last two have actions of their own below.
APART = ("quit", "export", "copy", "save", "open", "import", "learn", "example_digits", "language")
FREQUENT = ["run", "run", "step", "half_step", "back", "undo", "redo", "spray", "point", "next_tab", "stage_data"]
BUTTONS = (Qt.MouseButton.LeftButton,) * 5 + (Qt.MouseButton.RightButton, Qt.MouseButton.MiddleButton)
EXPORTS = {
    "export_parameters": ("json", "csv", "npz", "tex", "py", "R"),
    "export_script": ("py", "R"),
    "export_rows": ("csv",),
    "export_figure": ("png", "svg", "pdf"),
    "export_animation": ("gif", "pdf"),
    "export_page": ("html",),
    "export_report": ("html",),
}


def contents(document):
    """What a person would miss."""
    data, mixture, groups = document.data, document.mixture, document.grouping
    parameters = mixture and [part.round(6).tolist() for part in (mixture.weights, mixture.means)]
    names = [document.name_of(k) for k in range(mixture.k)] if mixture else None
    return data.values.tobytes(), data.outputs, parameters, document.method, names, groups and groups.members


def is_message(frame):
    return all(isinstance(shape, Text) for shape in frame.shapes)


def no_room(descriptor):
    raise OSError(errno.ENOSPC, "No space left on device")


class Soak:
    """Each public method is one kind of action."""

    def __init__(self, launch, folder, seed):
        self.launch, self.folder, self.chance = launch, folder, random.Random(seed)
        self.user = launch().will_pick("").choose("example_blobs")
        self.made = [folder / "pixels.csv"]  # files to open again
        pixels, names = np.random.default_rng(0).integers(17, size=(60, 64)), [f"pixel{at}" for at in range(64)]
        np.savetxt(self.made[0], pixels, "%d", ",", header=",".join(names), comments="")

    def stroke(self):
        user, chance = self.user, self.chance
        views = [each for each in user.window.findChildren(FrameView) if each.isVisible()]
        view = chance.choice(views + [user.canvas] * 2 * user.canvas.isVisible())
        (width, height), button = view.viewport().size().toTuple(), chance.choice(BUTTONS)
        pixels = [QPoint(chance.randrange(width), chance.randrange(height)) for _ in range(chance.randint(1, 4))]
        handles = view.frame and (view.frame.badges if view is user.canvas else view.frame.places)
        if handles is not None and len(handles) and chance.random() < 0.3:
            x, y = handles[chance.randrange(len(handles))]
            if view.limits.left < x < view.limits.right and view.limits.bottom < y < view.limits.top:
                pixels[0] = user.pixel(x, y, view)
        pixels = [pixel + QPoint(1, 1) for pixel in pixels]
        user.move(pixels[0], view=view)
        QTest.mousePress(view.viewport(), button, pos=pixels[0])
        for pixel in pixels[1:]:
            user.move(pixel, button, view)
            if chance.random() < 0.1:
                self.command()
            user.qtbot.wait(1)
        QTest.mouseRelease(view.viewport(), button, pos=pixels[-1])

    def command(self):
        names = [name for name in self.user.window.commands.actions if not name.startswith(APART)]
        self.user.action(self.chance.choice(self.chance.choice((names, FREQUENT)))).trigger()

    def stage(self):
        stage = tuple(self.chance.sample(sorted(VIEWS), self.chance.randint(1, 2)))
        self.user.window.attempt(lambda: self.user.bench.set_view(stage=stage))

    def fiddle(self, within=None):
        kinds, chance = (QComboBox, QAbstractSpinBox, QCheckBox, QToolButton, QTableView, QSlider), self.chance
        controls = [each for kind in kinds for each in (within or self.user.window.centralWidget()).findChildren(kind)]
        control = chance.choice([each for each in controls if each.isVisible() and each.isEnabled()] or [None])
        if isinstance(control, QComboBox) and control.count():
            control.setCurrentIndex(chance.randrange(control.count()))
        elif isinstance(control, QAbstractSpinBox):
            control.setValue(chance.choice((0, 1, 2, 3, 5, 9)))
        elif isinstance(control, QSlider):
            control.setValue(chance.randint(control.minimum(), control.maximum()))
        elif isinstance(control, QTableView) and (model := control.model()).rowCount() and model.columnCount():
            index = model.index(chance.randrange(model.rowCount()), chance.randrange(model.columnCount()))
            QTest.mouseClick(control.viewport(), Qt.MouseButton.LeftButton, pos=control.visualRect(index).center())
            if model.flags(index) & Qt.ItemFlag.ItemIsEditable:
                typed = chance.choice(("0.5", "-3", "1e-9", "40", "1/3", "x", "0", "<2", ""))
                model.setData(index, typed, Qt.ItemDataRole.EditRole)
        elif isinstance(control, QCheckBox) or (isinstance(control, QToolButton) and control.menu() is None):
            control.click()

    def lesson(self):
        self.user.action("learn_" + self.chance.choice(sorted(titles().keys() - {"digits", "speakers"}))).trigger()

    def open(self):
        files = self.chance.choice((FILES, FILES, STORED, self.made))
        self._with_file(self.chance.choice(("open",) * 4 + ("import_options",)), self.chance.choice(files))

    def paste(self):
        QApplication.clipboard().setText(self.chance.choice(PASTED))
        self.user.action("paste").trigger()

    def apply(self):
        """To another sample, which is the present one's labelled rows."""
        for command in ("export_rows", "apply_to_samples"):
            self._with_file(command, self.folder / "sample.csv")
            self.user.wait()

    def export(self):
        name = self.chance.choice(sorted(EXPORTS))
        path = self.folder / f"exported.{self.chance.choice(EXPORTS[name])}"
        if name == "export_animation":  # it takes long, and is cancelled at the next check
            self._with_file(name, path.with_stem("slides"))
        else:
            self._write(path, lambda: self._with_file(name, path))

    def store(self):
        """Classes, a recorded lesson or a set of exercises."""
        user, kind = self.check(), self.chance.choice(("classes", "lesson", "exercises"))
        if kind == "exercises":
            dialog = user.will_pick(self.folder).choose("make_exercises").window.findChild(QDialog, "exercise_dialog")
            self.fiddle(dialog)
            dialog.findChild(QDialogButtonBox).accepted.emit()
            user.wait().will_pick("")
            return
        names = ("train", "save_classes") if kind == "classes" else ("record_page", "record_save")
        panel = user.window.side.show_tab(kind)
        make, save = (panel.findChild(QToolButton, name) for name in names)
        user.wait()
        make.click()
        path = self.folder / ("classes.json" if kind == "classes" else "own.gmmlesson")
        if user.wait().document.classes or kind == "lesson":
            self._write(path, lambda: (user.will_pick(path), save.click(), user.will_pick("")))

    def _write(self, path, write):
        """On a full disk the older file stays whole. Otherwise the new one may be opened later."""
        old = self.check() and path.exists() and path.read_bytes()
        with self.user.monkeypatch.context() as disk:
            disk.setattr(os, "fsync", no_room)
            write()
            assert self.user.wait() and old == (path.exists() and path.read_bytes())
        write()
        if self.user.wait() and path.exists() and path.suffix in (".json", ".csv", ".npz", ".gmmlesson"):
            self.made.append(path)

    def save(self):
        """A project opens as it was saved, and a save that fails says so and leaves the older file whole."""
        user, path = self.check(), self.folder / "work.gmmviz"
        if not user.action("save_as").isEnabled():
            return
        before, old = contents(user.document), path.exists() and path.read_bytes()
        with user.monkeypatch.context() as disk:
            disk.setattr(os, "fsync", no_room)
            self._with_file("save_as", path)
            assert "disk is full" in user.wait().notice and old == (path.exists() and path.read_bytes())
        self._with_file("save_as", path)
        user.wait()
        self._with_file("open", path)
        assert contents(user.wait().document) == before

    def kill(self):
        """Another process takes over the work, and is killed while it writes copies. Its last copy has the work."""
        user, path = self.check(), self.folder / "killed.gmmviz"
        if not user.action("save_as").isEnabled():
            return
        before, folder = user.document, self.folder / f"killed-{self.chance.random()}"
        save_project(before, path)
        with subprocess.Popen([sys.executable, "-c", DOOMED, path, folder]) as process:
            try:
                user.qtbot.waitUntil(lambda: any(folder.glob("*.gmmviz")) or process.poll() is not None, timeout=80_000)
                time.sleep(self.chance.random() / 5)
            finally:
                process.kill()
        with user.monkeypatch.context() as home:
            home.setattr(projects, "data_folder", lambda: folder)
            (copy,) = recovery.recoverable()
        self._with_file("open", copy)
        assert contents(user.wait().document) == contents(before) and user.document.seed > before.seed

    def idle(self):
        """Left alone, the window copies unsaved work."""
        user = self.check()

        def is_copied():
            with suppress(OSError, InputError):  # a copy was renamed meanwhile
                return self._copy_among(projects.data_folder().glob("*.gmmviz")) is not None
            return False

        with user.monkeypatch.context() as clock:
            clock.setattr(recovery, "SECONDS_BETWEEN_COPIES", 0.0)
            user.qtbot.waitUntil(lambda: not self._is_unsaved() or is_copied(), timeout=60_000)

    def close(self):
        """With the disk full the window stays open. Otherwise the next window has the work."""
        user = self.check()
        if not self._is_unsaved():
            return
        with user.monkeypatch.context() as disk:
            disk.setattr(os, "fsync", no_room)
            closed = user.window.close()
        assert closed or user.window.close()
        copy = self._copy_among(recovery.recoverable())
        self.user = self.launch(path=copy)
        assert copy and contents(self.user.document) == contents(user.document)

    def check(self):
        """Come to rest. The screen must then be of the present work, by the rows and the mixture themselves."""
        user = self.user
        user.bench.pause()
        user.bench.cancel_tasks()
        document, picture = user.wait().document, user.bench.picture
        shown = picture.document
        assert (shown.data, shown.step, shown.half) == (document.data, document.step, document.half)
        panes = [each for each in user.window.stage.findChildren(FrameView) if each.isVisible()]
        assert {id(pane.frame) for pane in panes} == {id(picture.frames[view]) for view in document.view.stage}
        assert sum(thread.name.startswith("gmmviz") for thread in threading.enumerate()) < 24
        assert re.match(rf"(\d+ points? in )?{document.data.rows} ", user.status.replace(",", ""))
        assert ("Iteration" in user.status) == (document.step is not None)
        if document.step is not None:
            assert user.iteration == document.run.first_iteration + document.half // 2
            assert ("converged" in user.status) == document.step.converged
            if document.run.class_of is None and not (document.method.variational or document.method.k_means):
                points = document.data.points
                expected = points.log_density(document.mixture) @ points.row_weights
                assert float(re.search(r"log L (\S+)", user.status)[1]) == pytest.approx(expected, rel=1e-6, abs=1e-3)
        return user

    def answer_dialogs(self, answer=None):
        for dialog in self.user.window.findChildren(QDialog):
            for _ in range(self.chance.randrange(4) * (answer is None)):
                if isValid(dialog) and dialog.isVisible():
                    self.fiddle(dialog)
                    self.user.qtbot.wait(5)
            if isValid(dialog) and dialog.isVisible():
                allowed = all(each.isEnabled() for each in dialog.findChildren(QPushButton))
                dialog.done(allowed * (self.chance.randrange(2) if answer is None else answer))

    def _with_file(self, command, path):
        self.user.will_pick(path).action(command).trigger()
        self.answer_dialogs(1)
        self.user.will_pick("")

    def _is_unsaved(self):
        work = self.user.window.projects.current()
        return work.modified and projects.is_handmade(work.document)

    def _copy_among(self, copies):
        """The copy that has the rows on show, if any has. Stepping is not work, so it may be at another iteration."""
        rows = contents(self.user.document)[:2]
        newest = sorted(copies, key=lambda path: -path.stat().st_mtime)
        return next((path for path in newest if contents(load_project(path))[:2] == rows), None)


def check_nothing_leaks(user, documents):
    """Once Undo has forgotten them, only the few documents that hidden panels last showed may remain."""
    user.choose("new").bench.history.past.clear()
    user.monkeypatch.setattr(recovery, "SECONDS_BETWEEN_COPIES", 0.0)
    user.qtbot.waitUntil(lambda: len(user.window.projects.works) == 1, timeout=60_000)
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    gc.collect()
    assert len(documents) <= 12


@pytest.mark.parametrize("seed", SEEDS)
def test_random_use_never_fails_loses_work_or_shows_a_stale_frame(launch, tmp_path, caplog, seed):
    soak, documents = Soak(launch, tmp_path, seed), weakref.WeakKeyDictionary()
    often = {soak.stroke: 28, soak.command: 40, soak.fiddle: 24, soak.stage: 4, soak.lesson: 1, soak.open: 2}
    often |= {soak.paste: 0.5, soak.apply: 0.5}
    rare, drawn = (soak.save, soak.kill, soak.close, soak.export, soak.idle, soak.store, soak.export), Counter()
    for count in range(1, ACTIONS + 1):
        action = rare[count // 20 % 7] if count % 20 == 0 else soak.chance.choices([*often], often.values())[0]
        print(count, action.__name__)
        action()
        soak.user.qtbot.wait(soak.chance.choice((0, 1, 1, 8)))
        soak.answer_dialogs()
        drawn.update(name for name, frame in soak.user.bench.picture.frames.items() if not is_message(frame))
        documents[document := soak.user.document] = soak.user
        assert document.mixture is None or document.mixture.columns == len(document.data.outputs)
        assert not [record for record in caplog.records if record.exc_info]
    print(drawn)
    assert ACTIONS < 10_000 or drawn.keys() == VIEWS.keys()
    user = soak.check()
    mine = weakref.WeakSet(document for document, owner in documents.items() if owner is user)
    check_nothing_leaks(user, mine)
