"""The Lesson tab, in which someone records a lesson of their own from the window."""

import logging
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QListWidget, QToolButton, QWidget

from gmmviz.errors import InputError
from gmmviz.files import lesson_file
from gmmviz.gui.dialogs.paths import ask_to_open, ask_to_save
from gmmviz.gui.layouts import GAP, column, row
from gmmviz.gui.lessons.page_form import PageForm, line_field
from gmmviz.gui.storage import projects
from gmmviz.gui.widgets import button, described, label, named
from gmmviz.language import _, pgettext
from gmmviz.workbench.bench import Bench
from gmmviz.workbench.jobs import BackgroundValue, Report
from gmmviz.workbench.lessons.pages import Lesson
from gmmviz.workbench.lessons.reading import LONGEST, MOST_PAGES, Written
from gmmviz.workbench.lessons.recording import rows_shown, setup_of

KINDS = f"{_('Lessons')} (*{lesson_file.SUFFIX})"
EMPTY: Written = {"title": "", "page": [], "data": {}}


def _draft_path() -> Path:
    return projects.data_folder() / f"draft{lesson_file.SUFFIX}"


def _keep_draft(written: Written) -> None:
    """So that quitting loses nothing. Save reports any fault that this meets."""
    try:
        _draft_path().parent.mkdir(0o700, parents=True, exist_ok=True)
        lesson_file.save_lesson(written, _draft_path())
    except (InputError, OSError):
        logging.getLogger(__name__).warning("The draft of the lesson was not kept", exc_info=True)


class Recorder(QWidget):
    def __init__(self, bench: Bench, start_lesson: Callable[[Lesson, int], object]) -> None:
        super().__init__()
        self._bench, self._start_lesson = bench, start_lesson
        self._written = EMPTY  # never changed in place, since jobs and `_earlier` hold it
        self._earlier: list[Written] = []
        self._drafts: BackgroundValue[None] = bench.background_value()
        self._title = line_field("lesson", _("The lesson's title"), LONGEST["title"])
        self._title.textEdited.connect(lambda title: self._keep(self._written | {"title": title}))
        self._pages = named("record_pages", described(QListWidget(), _("Pages"), _("The pages recorded so far")))
        self._pages.setFixedHeight(5 * self.fontMetrics().lineSpacing() + 12)
        self._pages.currentRowChanged.connect(self._show_page)
        self._buttons: dict[str, QToolButton] = {}
        made = self._button
        self._form = PageForm(
            self._edit_page,
            made("reveal", _("Record answer"), _("Show the stage as it is now with the answer"), self._record_reveal),
        )
        self._hint = label(_("Set up the stage as the reader should find it, and press Record page."), "muted", True)
        pages = row(
            made("page", _("Record page"), _("Add what is on the stage as a page, after this one"), self._record),
            made("again", _("Retake"), _("Give this page what is on the stage now"), self._retake),
            made("delete", _("Delete"), _("Delete this page"), self._delete),
            None,
        )
        order = column(
            made("up", "↑", _("Move this page up"), partial(self._move, -1)),
            made("down", "↓", _("Move this page down"), partial(self._move, 1)),
            made("undo", _("Undo"), _("Take back the last change to the pages"), self._undo),
        )
        whole = row(
            made("try", _("Try"), _("Take the lesson from this page on"), self._try),
            made("save", _("Save…"), _("Save one file that holds the lesson and its data"), self._save),
            made("edit", _("Edit…"), _("Go on with a saved lesson"), self._open),
            made("new", pgettext("lesson", "New"), _("Begin another lesson"), partial(self._change, EMPTY, -1)),
            None,
        )
        self._buttons["page"].setProperty("accent", True)
        layout = column(self._title, whole, row(self._pages, order), pages, self._hint, self._form, None, margin=GAP)
        for each in (layout, pages, whole, order):
            each.setSpacing(GAP // 2)
        self.setLayout(layout)
        with suppress(InputError):
            self._written = EMPTY | lesson_file.read_written(_draft_path())
        self._show(0)

    def _button(self, name: str, text: str, tip: str, do: Callable[[], object]) -> QToolButton:
        made = self._buttons[name] = button(text, tip, partial(self._bench.attempt, do))
        made.setObjectName(f"record_{name}")
        if len(text) == 1:
            made.setAccessibleName(tip)
        return made

    @property
    def _at(self) -> int:
        return self._pages.currentRow()

    def _keep(self, written: Written) -> None:
        self._written = written
        self._drafts.request(object(), partial(_keep_draft, written))

    def _change(self, written: Written, at: int) -> None:
        self._earlier.append(self._written)
        self._keep(written)
        self._show(at)

    def _undo(self) -> None:
        self._keep(self._earlier.pop())
        self._show(self._at)

    def _with_pages(self, pages: list[Written], count: int = 1) -> Written:
        """With `pages` in place of the `count` that begin at the present one."""
        old, at = self._written["page"], max(self._at, 0)
        return self._written | {"page": [*old[:at], *pages, *old[at + count :]]}

    def _edit_page(self, page: Written) -> None:
        self._keep(self._with_pages([page]))
        self._pages.currentItem().setText(f"{self._at + 1}. {page.get('title', '')}")

    def _stage(self) -> Written:
        """The setup of what is on the stage. Its rows join the lesson's data."""
        self._bench.pause()
        document = self._bench.document
        if not document.data.rows and document.mixture is None:
            raise InputError(_("There is nothing on the stage to record. Add some points, or type a model."))
        setup = setup_of(document, self._bench.focus)
        if not document.data.rows:
            return setup
        name, packed = lesson_file.packed_rows(rows_shown(document))
        self._written = self._written | {"data": self._written["data"] | {name: packed}}
        return {"data": name} | setup

    def _record(self) -> None:
        page, at = {"title": "", "text": "", "setup": self._stage()}, self._at + 1
        self._change(self._with_pages([*self._written["page"][at - 1 : at], page]), at)

    def _retake(self) -> None:
        page = self._written["page"][self._at]
        panel = {key: value for key, value in page.get("setup", {}).items() if key in ("tab", "working")}
        setup = self._stage()
        self._change(self._with_pages([page | {"setup": setup | panel}]), self._at)

    def _record_reveal(self) -> None:
        page = self._written["page"][self._at] | {"reveal": self._stage(), "press": []}
        self._change(self._with_pages([page]), self._at)
        self._bench.notify(_("This picture will come with the answer."))

    def _move(self, by: int) -> None:
        pages = list(self._written["page"])
        pages.insert(self._at + by, pages.pop(self._at))
        self._change(self._written | {"page": pages}, self._at + by)

    def _delete(self) -> None:
        self._change(self._with_pages([]), self._at)

    def _try(self) -> None:
        written, at = self._written, self._at
        self._bench.start_task(
            _("Open lesson"),
            lambda _report: lesson_file.checked_lesson(written, ""),
            on_result=lambda lesson: self._start_lesson(lesson, at),
            kind="open",
        )

    def _save(self) -> None:
        written = self._written

        def write(path: Path, report: Report) -> None:
            lesson_file.checked_lesson(written, "")
            lesson_file.save_lesson(written, path)

        if path := ask_to_save(self, _("Save the lesson"), f"lesson{lesson_file.SUFFIX}", KINDS):
            self._bench.start_export(path, partial(write, path))

    def _open(self) -> None:
        if path := ask_to_open(self, _("Edit a lesson"), KINDS):
            self._bench.start_task(
                _("Open lesson"),
                lambda _report: lesson_file.load_lesson(path)[1],
                on_result=lambda written: self._change(EMPTY | written, 0),
                kind="open",
            )

    def _show(self, at: int) -> None:
        pages = self._written["page"]
        self._title.setText(self._written["title"])
        with QSignalBlocker(self._pages):
            self._pages.clear()
            self._pages.addItems([f"{number}. {page.get('title', '')}" for number, page in enumerate(pages, 1)])
            self._pages.setCurrentRow(min(max(at, 0), len(pages) - 1))
        self._show_page(self._at)

    def _show_page(self, at: int) -> None:
        pages = self._written["page"]
        self._form.setVisible(at >= 0)
        self._hint.setVisible(at < 0)
        if at >= 0:
            self._form.show_page(pages[at])
        able = {"up": at > 0, "down": at < len(pages) - 1, "undo": bool(self._earlier), "page": len(pages) < MOST_PAGES}
        for name, each in self._buttons.items():
            each.setEnabled(able.get(name, name == "edit" or at >= 0))

    def refresh(self) -> None:
        """Nothing here depends on the document."""
