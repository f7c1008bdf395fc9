"""Copies of unsaved work, written every few seconds and on closing, and offered at the next launch.

A copy is named KEY.TITLE.STATE.gmmviz. KEY begins with "fit-" where the work is only a fit of data that came from
elsewhere. STATE is "unsaved" until the copy has been offered, and "offered" afterwards.
"""

import os
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from PySide6.QtCore import QLockFile

from gmmviz.data.examples import EXAMPLES
from gmmviz.errors import InputError
from gmmviz.gui.storage import projects
from gmmviz.gui.storage.exporting import stem_of
from gmmviz.gui.storage.projects import Projects, Work, contents_of, is_handmade, lock_named
from gmmviz.language import _
from gmmviz.workbench.bench import Bench, Notice
from gmmviz.workbench.document import Document
from gmmviz.workbench.jobs import Job

SECONDS_BETWEEN_COPIES = 2.0
# A large table is copied less often, so that copying never takes much of the disk's time.
CELLS_PER_SECOND = 100_000
# Fits and handmade work are counted apart, and handmade work is never deleted while it is recent.
MOST_COPIES = 20
HANDMADE_SECONDS = 30 * 24 * 3600
ABANDONED_SECONDS = 3600
FIT, UNSAVED, OFFERED = "fit-", ".unsaved.gmmviz", ".offered.gmmviz"


def _key_of(path: Path) -> str:
    return path.name.split(".")[0].removeprefix(FIT)


def _modified_at(path: Path) -> float:
    try:
        return path.stat().st_mtime
    except OSError:  # another window has just renamed or deleted it
        return 0.0


def is_copy(path: Path) -> bool:
    return path.parent == projects.data_folder() and path.name.endswith((UNSAVED, OFFERED))


def recoverable() -> list[Path]:
    """The copies that no open window is using, newest first."""
    copies = filter(is_copy, projects.data_folder().glob("*.gmmviz"))
    return sorted(filter(_is_free, copies), key=_modified_at, reverse=True)


def _is_free(path: Path) -> bool:
    lock = lock_named(_key_of(path))
    if lock.tryLock(0):
        lock.unlock()
    return lock.error() != QLockFile.LockError.LockFailedError  # on a full disk no lock can be made


def title_of(path: Path) -> str:
    name = path.name.split(".", 1)[1].rsplit(".", 2)[0]
    return f"{name}, {time.strftime('%Y-%m-%d %H:%M', time.localtime(_modified_at(path)))}"


def _delete_old(copies: list[Path]) -> None:
    fits = [path for path in copies if path.name.startswith(FIT)]
    handmade = [path for path in copies if not path.name.startswith(FIT)]
    expired = [path for path in handmade[MOST_COPIES:] if time.time() - _modified_at(path) > HANDMADE_SECONDS]
    for path in (*fits[MOST_COPIES:], *expired):
        if path.name.endswith(OFFERED):
            with suppress(OSError):
                path.unlink()
    for path in projects.data_folder().glob(".*.part"):  # what a killed process had half written
        if time.time() - _modified_at(path) > ABANDONED_SECONDS:
            with suppress(OSError):
                path.unlink()


def _needs_copy(work: Work) -> bool:
    """A fit of an untouched example is a few key presses away, so it is not copied."""
    table = work.document.data.table
    is_example = table.source is None and table.name in EXAMPLES
    return work.modified and (not is_example or work.file is not None or is_handmade(work.document))


@dataclass(eq=False)
class _Copy:
    key: str
    lock: QLockFile  # held while this window may write the copy
    path: Path | None = None
    written: object = None  # the contents that are on disk

    def write(self, document: Document) -> None:
        from gmmviz.files.project import save_project

        name = f"{'' if is_handmade(document) else FIT}{self.key}.{stem_of(document)[:60]}{UNSAVED}"
        save_project(document, path := projects.data_folder() / name)
        if path != self.path:
            self.delete()
        self.path, self.written = path, contents_of(document)

    def delete(self) -> None:
        if self.path is not None:
            with suppress(OSError):
                self.path.unlink()
        self.path = self.written = None


def _write(due: list[tuple[_Copy, Document]]) -> InputError | None:
    """Try every copy, and return the last failure."""
    failure = None
    for copy, document in due:
        try:
            copy.write(document)
        except InputError as error:
            failure = error
    return failure


class Recovery:
    def __init__(self, bench: Bench, open_projects: Projects) -> None:
        self._bench, self._projects = bench, open_projects
        self._copies: dict[Work, _Copy] = {}
        self._job: Job | None = None
        self._copied_at = time.monotonic()
        self._warned_about: object = None  # the contents at the last warning that copying fails
        self._refusal: Notice | None = None
        self._restore: Callable[[Path], object] | None = None

    def offer(self, restore: Callable[[Path], object]) -> None:
        """Offer the copies left by earlier windows, as soon as no file is opening and no error is on show."""
        self._restore = restore

    def _make_offer(self, restore: Callable[[Path], object]) -> None:
        """Each copy is offered once. After that it is listed under File > Recover."""
        copies, fresh = recoverable(), []
        _delete_old(copies)
        for path in sorted(copies, key=lambda path: path.name.startswith(FIT)):
            if path.name.endswith(UNSAVED):
                with suppress(OSError):
                    fresh.append(path.rename(path.with_name(path.name.removesuffix(UNSAVED) + OFFERED)))
        if fresh:
            lines = [self._bench.notice.text] if self._bench.notice else []
            lines.append(_("Unsaved work was kept: {title}.").format(title=title_of(fresh[0])))
            if len(fresh) > 1:
                lines.append(_("Other work is under File > Recover."))
            self._bench.notice = Notice("\n".join(lines), offer=(_("Restore"), lambda: restore(fresh[0])))

    def restored(self, path: Path) -> None:
        """The present document has just been read from this copy, and goes on using it instead of making another."""
        if (lock := lock_named(_key_of(path))).tryLock(0):
            self._copies[self._projects.current()] = _Copy(_key_of(path), lock, path)

    def poll(self) -> None:
        bench, document = self._bench, self._projects.current().document
        showing_problem = bench.notice is not None and bench.notice.problem
        if self._restore is not None and not showing_problem and not bench.tasks_of("open"):
            restore, self._restore = self._restore, None
            self._make_offer(restore)
        if (job := self._job) is not None:
            if not job.future.done():
                return
            self._job = None
            if (failure := job.future.result()) is None:
                self._warned_about = None
            elif not (showing_problem or bench.player.running) and self._warned_about != contents_of(document):
                self._warned_about = contents_of(document)
                text = _("No recovery copy could be kept, so save your work. {reason}")
                bench.show_error(InputError(text.format(reason=failure)))
        cells = document.data.rows * len(document.data.table.columns)
        if time.monotonic() - self._copied_at > SECONDS_BETWEEN_COPIES + cells / CELLS_PER_SECOND:
            self._copied_at = time.monotonic()
            if due := self._due():
                self._job = bench.executor.start(lambda report: _write(due))

    def _due(self) -> list[tuple[_Copy, Document]]:
        """The copies to write. Also delete those of saved work, and forget work that Undo can no longer reach."""
        due, history, works = [], self._bench.history, self._projects.works
        reachable = {entry[1].identity for entry in (*history.past, *history.future)} | {self._bench.document.identity}
        for identity, work in list(works.items()):
            copy, contents = self._copies.get(work), contents_of(work.document)
            if _needs_copy(work) and (copy is None or copy.written != contents):
                if copy is None:
                    key = os.urandom(16).hex()
                    copy = self._copies[work] = _Copy(key, lock_named(key))
                if not copy.lock.isLocked():
                    copy.lock.tryLock(0)
                due.append((copy, work.document))
            elif copy is not None and copy.path is not None and contents == work.saved:
                copy.delete()
            elif identity not in reachable:
                del works[identity]
                self._copies.pop(work, None)
        return due

    def close(self) -> bool:
        """Copy whatever is unsaved. If that fails, say so and refuse, unless that very refusal is still on show."""
        present = self._projects.current()
        if self._job is not None:
            self._job.future.exception()  # waits for it
            self._job = None
        if (failure := _write(self._due())) and (self._refusal is None or self._bench.notice is not self._refusal):
            text = _("Your work is not saved or copied. Save it, or close again to discard it. {reason}")
            self._bench.notice = self._refusal = Notice(text.format(reason=failure), problem=True)
            return False
        for work, copy in self._copies.items():
            if work is present and copy.path is not None:  # the newest copy is the one that is offered next time
                with suppress(OSError):
                    os.utime(copy.path, (now := time.time(), now))
            copy.lock.unlock()
        return True
