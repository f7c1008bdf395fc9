"""The application without its window. The window calls `poll` on a timer, and shows `picture`."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

from gmmviz.errors import InputError
from gmmviz.language import _
from gmmviz.scene.stage import Change
from gmmviz.scene.theme import LIGHT
from gmmviz.workbench import edits
from gmmviz.workbench.document import Document
from gmmviz.workbench.history import Entry, History, swap
from gmmviz.workbench.jobs import BackgroundValue, Executor, Report
from gmmviz.workbench.picture import Focus, Picture
from gmmviz.workbench.player import FASTEST_GLIDE, Player
from gmmviz.workbench.stage import Painter
from gmmviz.workbench.tasks import Kind, Task
from gmmviz.workbench.truth import with_sample

Value = TypeVar("Value")
NOTICE_SECONDS = 4.0


@dataclass(frozen=True, eq=False)
class Notice:
    text: str
    problem: bool = False
    offer: tuple[str, Callable[[], object]] | None = None  # a button's label, and what it does
    until: float = float("inf")


class Bench:
    def __init__(self) -> None:
        self.document = Document()
        self.history = History()
        self.focus = Focus()
        self.theme = LIGHT
        self.notice: Notice | None = None
        self.tasks: list[Task] = []
        self.in_gesture = False  # a stroke or drag is under way, and is all one undo entry
        self.values_received = 0  # background values computed so far; the panels refresh when it changes
        self.executor = Executor()
        self.player = Player(self.executor)
        self._values: list[BackgroundValue[Any]] = []
        self.painter = Painter(self.executor)
        self._gesture_recorded = False

    @property
    def picture(self) -> Picture | None:
        return self.painter.picture

    def edit(self, label: str, change: Callable[..., Document], *arguments: Any, **named: Any) -> bool:
        """Apply `change(document, ...)` as one undo entry. If it refuses, say why and leave the work as it was."""
        if self._refuse_while_opening():
            return False
        try:
            changed = change(self.document, *arguments, **named)
        except InputError as error:
            self.show_error(error)
            return False
        if not (self.in_gesture and self._gesture_recorded):
            self.history.record(label, self.document)
        self._gesture_recorded = self.in_gesture
        self._interrupt()
        self.show(changed)
        return True

    def open_document(self, label: str, document: Document) -> None:
        """Put other work in place of the present work, as one undo entry."""
        self.cancel_tasks("open")
        self.pause()
        self.set_gesture(False)
        self.edit(label, lambda _unused: document)
        self.set_focus(component=None, row=None, probe=None)

    def _refuse_while_opening(self) -> bool:
        if opening := bool(self.tasks_of("open")):
            self.notify(_("A file is still being opened. Wait for it, or press Esc to cancel."))
        return opening

    def show(self, document: Document) -> None:
        """Replace the document without an undo entry: for the view, the playhead and the progress of a task."""
        old, focus = self.document, self.focus
        if document.data.outputs != old.data.outputs:
            self.focus = Focus()
        elif document.data is not old.data:
            self.focus = replace(focus, row=None, highlighted=None)
        elif document.run_identity is not old.run_identity:
            self.focus = replace(focus, highlighted=None)
        if self.focus.component is not None and (
            document.mixture is None or self.focus.component >= document.mixture.k
        ):
            self.focus = replace(self.focus, component=None)
        self.document = document

    def set_view(self, **changes: Any) -> None:
        document, view = self.document, self.document.view
        # Equal scales widen the limits to the shape of the pane, so a pane of another shape is fitted afresh.
        reshaped = len(changes.get("stage", view.stage)) != len(view.stage)
        if reshaped and view.equal_scales and (document.data.rows or document.mixture):
            changes.setdefault("limits", None)
        self.document = document.viewing(**changes)

    def set_focus(self, **changes: Any) -> None:
        self.focus = replace(self.focus, **changes)

    def apply(self, change: Change) -> None:
        """Do what a view on the stage has asked for. Its picture may be of data that has since been replaced."""
        asked = change.start or (change.sample and change.sample[0])
        if asked and asked.columns != len(self.document.data.outputs):
            return
        self.set_view(options={**self.document.view.options, **change.options})
        if change.start is not None or change.method is not None:
            self.pause()
            if not self.edit(change.label, edits.with_start_and_method, change.start, change.method):
                return
        if change.sample is not None:
            self.pause()
            if not self.edit(change.label, with_sample, *change.sample):
                return
        self.set_focus(**change.focus)
        if change.run:
            self.run()

    def set_gesture(self, under_way: bool) -> None:
        self.in_gesture, self._gesture_recorded = under_way, False

    def undo(self) -> None:
        self._move_in_history(self.history.past, self.history.future)

    def redo(self) -> None:
        self._move_in_history(self.history.future, self.history.past)

    def _move_in_history(self, source: list[Entry], destination: list[Entry]) -> None:
        if source:
            self.cancel_tasks("open")
            self._interrupt()
            self._gesture_recorded = False
            self.player.pause()
            self.show(swap(source, destination, self.document))

    def _interrupt(self) -> None:
        self.notice, self.player.target = None, None
        self.cancel_tasks("analysis")

    def notify(self, text: str) -> None:
        """Show a message for a few seconds."""
        self.notice = Notice(text, until=time.monotonic() + NOTICE_SECONDS)

    def show_error(self, error: Exception) -> None:
        self.notice = Notice(str(error), problem=True)

    def attempt(self, do: Callable[[], object]) -> None:
        """Do what the user asked, or show why it was refused."""
        try:
            do()
        except InputError as error:
            self.show_error(error)

    def step(self, *, half: bool = False) -> None:
        """Ask for one more step. Quick presses accumulate, even if the model thread has not caught up."""
        asked = self.document.half if self.player.target is None else self.player.target
        if self._ready_to_play():
            self.player.pause()
            self.player.target = asked + 1 if half else 2 * (asked // 2) + 3

    def run(self) -> None:
        if self._ready_to_play():
            self.player.play()

    def pause(self) -> None:
        """Stop on the step that the user saw, rather than on one still being drawn."""
        seen = self.picture.document if self.picture else None
        if self.player.running and seen and seen.run and seen.run_identity is self.document.run_identity:
            self.document = replace(self.document, half=min(seen.half, self.document.half))
        self.player.pause()

    def back(self, *, half: bool = False) -> None:
        asked = self.player.target
        self.pause()
        document = self.document
        before = document.half if asked is None else asked
        if not half:
            self.go_to(before // 2 - 1)
        elif document.run is not None:
            self.document = replace(document, half=max(min(before - 1, 2 * len(document.run.steps) - 1), 0))

    def go_to(self, index: int) -> None:
        self.player.pause()
        if self.document.run is not None:
            self.document = self.document.at(index)

    def reset(self) -> None:
        self.player.pause()
        if self.document.run is not None and self.document.run.first_iteration:
            self.edit(_("Reset"), edits.reset)
        else:
            self.document = edits.reset(self.document)

    def _ready_to_play(self) -> bool:
        self.notice = None
        self.cancel_tasks("analysis")
        return self.document.run is not None or self.edit(_("Start"), edits.with_new_start)

    def start_task(
        self,
        title: str,
        work: Callable[[Report], Any],
        *,
        on_report: Callable[[Any], object] | None = None,
        on_result: Callable[[Any], object] | None = None,
        on_error: Callable[[InputError], None] | None = None,
        kind: Kind = "analysis",
        path: Path | None = None,
    ) -> None:
        """Run `work` in the background, after any other task that writes `path`. The callbacks run in `poll`."""
        if kind == "analysis" and self._refuse_while_opening():
            return
        self.notice = None
        if kind in ("analysis", "open"):
            self.cancel_tasks("analysis", "open")
        earlier = [task.job for task in self.tasks if (path and task.path == path) or task.kind == kind == "save"]
        job = self.executor.start(work, earlier)
        self.tasks.append(Task(title, kind, job, on_report, on_result, on_error or self.show_error, path))

    def start_opening(
        self,
        title: str,
        read: Callable[[Report], Document],
        then: Callable[[Document], object] | None = None,
        on_error: Callable[[InputError], None] | None = None,
    ) -> None:
        """Read a document in the background, open it, and call `then` with it."""

        def on_result(document: Document) -> None:
            self.open_document(title, document)
            if then is not None:
                then(document)

        self.start_task(title, read, on_result=on_result, on_error=on_error, kind="open")

    def start_export(self, path: Path, write: Callable[[Report], Any]) -> None:
        """Write a file in the background, and say when it is saved."""
        title, saved = _("Saving {name}").format(name=path.name), _("Saved {path}").format(path=path)
        self.start_task(title, write, on_result=lambda _unused: self.notify(saved), kind="export", path=path)

    def tasks_of(self, *kinds: Kind) -> list[Task]:
        return [task for task in self.tasks if task.kind in kinds]

    def cancel_tasks(self, *kinds: Kind) -> None:
        """Cancel the tasks of these kinds or, by default, all that can be cancelled."""
        for task in self.tasks_of(*kinds or ("analysis", "open", "export")):
            task.job.cancel()
            if task.kind != "export":
                self.tasks.remove(task)

    def background_value(self) -> BackgroundValue[Value]:
        """A place for a panel's own background computation."""
        self._values.append(BackgroundValue(self.executor))
        return self._values[-1]

    @property
    def caught_up(self) -> bool:
        """Whether the last edit has been drawn, so that a gesture may make the next."""
        shown, present = self.picture.document if self.picture else None, self.document
        return shown is not None and shown.data is present.data and shown.run_identity is present.run_identity

    @property
    def streaming(self) -> bool:
        """Whether frames come faster than anyone reads, so that panels may lag or leave out detail."""
        return self.in_gesture or (self.player.running and self.player.speed > FASTEST_GLIDE)

    @property
    def busy(self) -> bool:
        return self.animating or bool(self.tasks)

    @property
    def animating(self) -> bool:
        """Whether a frame, a step or a panel's value is due shortly."""
        waiting = self.player.target is not None or self.player.awaits_first_step(self.document)
        drawing = self.painter.busy or (self.picture is not None and self.picture.unfinished)
        computing = drawing or any(value.busy for value in self._values)
        return self.player.running or waiting or computing

    def poll(self) -> None:
        now = time.monotonic()
        if self.notice is not None and now > self.notice.until:
            self.notice = None
        for task in list(self.tasks):
            self._poll_task(task)
        self.values_received += sum(value.poll() for value in self._values)
        if self.painter.poll():
            self._keep_fitted_limits()
        self.document = self.player.collect(self.document)
        if self.painter.busy:
            return
        try:
            self.document = self.player.advance(self.document, now, keep_running=self.in_gesture)
        except InputError as error:
            self.show_error(error)
        # Wait for the likelihood of an edit, or the ellipses and figures would flicker while dragging.
        if not (self.player.awaits_first_step(self.document) and self.picture and self.picture.document.step):
            self.painter.request(self.document, self.theme, self.focus, self.player.gliding(self.document, now))

    def _keep_fitted_limits(self) -> None:
        """The view is fitted to the data once, and then stays put whatever is drawn or erased."""
        document, picture = self.document, self.picture
        if picture is None or picture.frame is None or document.view.limits is not None or document.view.matrix:
            return
        if picture.document.data is document.data and picture.document.view == document.view:
            self.set_view(limits=picture.frame.limits)

    def _poll_task(self, task: Task) -> None:
        if task in self.tasks:  # an earlier task's result may have cancelled it
            ended = task.job.future.done()
            task.deliver_report()
            if ended and task in self.tasks:
                self.tasks.remove(task)
                task.deliver_outcome()

    def settle(self) -> None:
        """Poll until nothing is left to do. For scripts and tests; the window never waits."""
        self.poll()
        while self.busy:
            time.sleep(0.0005)
            self.poll()

    def finish_saving(self) -> bool:
        """Wait for the saves under way, and return whether they all succeeded."""
        saves = self.tasks_of("save")
        for task in saves:
            self.tasks.remove(task)
            task.deliver_outcome()
        return all(task.job.future.exception() is None for task in saves)

    def close(self) -> None:
        self.player.pause()
        self.tasks.clear()
        self.executor.shutdown()
