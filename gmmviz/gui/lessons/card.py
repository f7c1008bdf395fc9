"""The card above the stage that leads through a lesson."""

import re
from collections.abc import Callable, Mapping
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QAction, QKeySequence, QResizeEvent, QShortcut
from PySide6.QtWidgets import QFrame, QSizePolicy, QToolButton

from gmmviz.gui.layouts import GAP, column, row
from gmmviz.gui.lessons.question import Question
from gmmviz.gui.menus import Do
from gmmviz.gui.panels.side import SideTabs
from gmmviz.gui.widgets import action_button, button, described, key_name, label, named, restyle
from gmmviz.language import _
from gmmviz.workbench.bench import Bench
from gmmviz.workbench.dataset import Dataset
from gmmviz.workbench.lessons.library import lesson_named, titles
from gmmviz.workbench.lessons.pages import END, PRESSES, REVEAL, Lesson
from gmmviz.workbench.lessons.progress import LessonProgress, Place

STRAYED = _(
    "The stage has moved on, so this page's numbers no longer hold. Explore as you like; Restore sets it up again."
)
MARGIN = 12
LINES_WHEN_PRESENTING = 40  # the height of the window, in font sizes
_INSIDE_A_FORMULA = re.compile(r"(?<=[=×+/]) | (?=[=×+/])|(?<=\blog) (?=L\b)|(?<=\d,) (?=[\d.]+\))")


def unbroken(text: str) -> str:
    """With no line break inside "log L = 1" or "(2, 2)"."""
    return _INSIDE_A_FORMULA.sub("\N{NO-BREAK SPACE}", text)


class LessonCard(QFrame):
    closed = Signal()

    def __init__(
        self, bench: Bench, actions: Mapping[str, QAction], side: SideTabs, attempt: Callable[[Do], None]
    ) -> None:
        super().__init__()
        self.setObjectName("lesson")
        self.setAccessibleName(_("Lesson"))
        self._bench, self._actions, self._side, self._attempt = bench, actions, side, attempt
        self.progress = LessonProgress(bench)
        self._titles = titles()
        self._asked: list[str] = []  # what there was to press when the page was set up
        self._guess = 0
        self._drawn = True  # False until the picture that comes with an answer is complete
        self._own_tab = side.current_name
        self._fitted: object = None
        self._lay_out()
        self._clicker = {
            "half_step": self._key("PgDown", self._forward),
            "half_back": self._key("PgUp", self._backward),
        }
        side.currentChanged.connect(lambda _unused: self._panel.setChecked(True))
        self.hide()

    def _lay_out(self) -> None:
        self._count, self._title, self._text = label(tone="muted"), label(tone="heading"), label(wrap=True)
        self._title.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self._text.setAlignment(Qt.AlignmentFlag.AlignTop)
        for name, part in (("count", self._count), ("title", self._title), ("text", self._text)):
            part.setObjectName(f"lesson_{name}")
        self._question = Question(lambda number: self._attempt(partial(self._predict, number)))
        self._do = self._button("do", "", "", self._press)
        before = _("The page before ({key})").format(key=key_name("PgUp"))
        self._previous = self._button("previous", _("Previous"), before, partial(self._turn, -1))
        self._next = self._button("next", "", "", partial(self._turn, 1))
        self._panel = self._button("panel", _("Panel"), _("Show or hide the side panel"), lambda: None)
        self._panel.setCheckable(True)
        close = self._button("close", _("Close"), _("Leave the lesson, and go back to your own work"), self._leave)
        self._exit = action_button(self._actions["present"], outlined=False)
        buttons = (self._do, self._previous, self._next, self._panel, close, self._exit)
        top = row(self._count, self._title, *buttons, spacing=GAP // 2, grow=self._title)
        top.insertSpacing(1, GAP // 2)
        self.setLayout(layout := column(top, self._text, self._question, spacing=GAP // 4))
        layout.setContentsMargins(MARGIN, GAP // 2, MARGIN, GAP - 2)

    def _button(self, name: str, text: str, tip: str, do: Callable[[], object]) -> QToolButton:
        return named(f"lesson_{name}", button(text, tip, partial(self._attempt, do), outlined=name == "do"))

    def _key(self, key: str, do: Callable[[], object]) -> QShortcut:
        made = QShortcut(QKeySequence(key), self)
        made.setAutoRepeat(False)
        made.activated.connect(lambda: self._attempt(do))
        return made

    def _lend_keys(self, to_lesson: bool) -> None:
        """A clicker has two keys. Qt fires neither of two shortcuts that share one, so the commands give theirs up."""
        for name, shortcut in self._clicker.items():
            action = self._actions[name]
            others = [key for key in action.shortcuts() if key != shortcut.key()]
            action.setShortcuts(others if to_lesson else [*others, shortcut.key()])

    @property
    def hides_side(self) -> bool:
        return not (self.isHidden() or self._panel.isChecked())

    def begin(self, lesson: Lesson | str, page: int = 0) -> None:
        """Someone's own lesson, or the name of one in the Learn menu."""
        if self.isHidden():
            self._own_tab = self._side.current_name
        self._open(Place(lesson_named(lesson) if isinstance(lesson, str) else lesson, page))

    @property
    def _following(self) -> str | None:
        """The name of the lesson after this one."""
        number = self.progress.place.lesson.number
        return list(self._titles)[number] if 0 < number < len(self._titles) else None

    def _turn(self, by: int) -> None:
        place = self.progress.place
        if place.number + by < len(place.lesson.pages):
            self._open(Place(place.lesson, place.number + by))
        elif self._following:
            self.begin(self._following)

    def _open(self, place: Place) -> None:
        setup, show = place.setup, partial(self._show_page, place)
        if (data := self.progress.data_for(setup)) is None and setup.voices:
            title = _("Synthesising voices")
            self._bench.start_task(title, lambda report: setup.dataset(), on_result=show, kind="open")
        else:
            show(data or setup.dataset())

    def _show_page(self, place: Place, data: Dataset) -> None:
        setup, side = place.setup, self._side
        self.progress.turn_to(place, data)
        panel = side.show_tab(setup.tab or "model")
        side.refresh()
        self._panel.setChecked(bool(setup.tab))
        if setup.tab == "working" and setup.working:
            panel.show_page(setup.working)
        self._drawn = not place.revealed
        if not place.revealed:
            self._asked, self._guess = self.progress.to_press, 0
        self._lend_keys(to_lesson=True)
        self.show()
        self.refresh()

    def _leave(self) -> None:
        self.progress.leave()
        self._close()

    def _close(self) -> None:
        self.progress.restore_speed()
        self._lend_keys(to_lesson=False)
        self.hide()
        if self._side.current_name == (self.progress.place.setup.tab or "model"):
            self._side.show_tab(self._own_tab)
        self.closed.emit()

    @property
    def _busy(self) -> bool:
        """Whether a result is on its way, which one more press must not skip."""
        return bool(self._bench.tasks) or self._bench.player.target == END

    def _predict(self, choice: int) -> None:
        self._guess = choice
        if self.progress.to_press and not (self._busy or self._bench.player.running):
            self._press()

    def _press(self) -> None:
        progress, player, actions = self.progress, self._bench.player, self._actions
        if progress.strayed:
            self._turn(0)
        elif player.running:
            player.pause()
            player.target = END
        elif not progress.to_press:
            self._turn(0)
        elif (press := progress.to_press[0]) == REVEAL:
            self._open(progress.place._replace(revealed=True))
        elif press not in actions:
            self._side.show_tab(progress.place.setup.tab).findChild(QToolButton, press).click()
        elif actions[press].isEnabled():
            actions[press].trigger()
        else:  # someone's own lesson may ask for what cannot be done
            progress.skipped.add(press)

    def _forward(self) -> None:
        if self._busy:
            return
        if self.progress.to_press or self._bench.player.running:
            self._press()
        elif not self._drawn:
            self._drawn = True
        elif self._next.isEnabled():
            self._turn(1)

    def _backward(self) -> None:
        """To the top of this page if anything has been pressed, and otherwise to the page before."""
        begun = self.progress.to_press != self._asked or self._bench.player.running or self._bench.tasks
        self._turn(0 if begun or not self.progress.place.number else -1)

    def _offer(self) -> tuple[str, str]:
        """The word on the card's own button, and its tooltip."""
        if self.progress.strayed:
            return _("Restore"), _("Set this page up again. Undo brings back anything that you edited.")
        if self._bench.player.running:
            return _("Skip"), _("Go straight to the end of the run ({key})").format(key=key_name("PgDown"))
        if not (to_press := self.progress.to_press):
            return _("Again"), _("Go back to the top of this page ({key})").format(key=key_name("PgUp"))
        word = self._actions["half_step"].iconText() if to_press[0] == "half_step" else PRESSES[to_press[0]]
        return word, _("See what happens ({key})").format(key=key_name("PgDown"))

    def refresh(self) -> None:
        if self.isHidden():
            return
        progress, bench = self.progress, self._bench
        if not progress.is_open:
            self._close()
            return
        (lesson, number, _revealed), page = progress.place, progress.place.page
        self._drawn |= not bench.animating and bool(
            bench.picture and bench.picture.document.view == bench.document.view
        )
        moving = bench.player.running or bench.player.target is not None or not self._drawn
        waiting = bool(progress.to_press or bench.tasks or moving)
        answered = bool(page.press) and not waiting
        withdrawn = progress.strayed and not page.free
        self._text.setText(unbroken(STRAYED if withdrawn else (answered and page.result) or page.text))
        self._question.show_page(None if withdrawn else page, self._guess, answered)
        count = _("Lesson {lesson} · {page}/{pages}") if lesson.number else "{page}/{pages}"
        self._count.setText(count.format(lesson=lesson.number, page=number + 1, pages=len(lesson.pages)))
        self._previous.setEnabled(number > 0)
        self._exit.setVisible(presenting := self._actions["present"].isChecked())
        self._panel.setVisible(not presenting)
        self._show_next(number + 1 == len(lesson.pages), not waiting)
        word, tip = self._offer()
        described(self._do, word, tip).setText(word)
        self._do.setVisible(bool(page.press) or progress.strayed)
        self._do.setEnabled(not self._busy)
        self._fit()

    def _show_next(self, last: bool, finished: bool) -> None:
        word, tip = _("Next"), _("The next page ({key})").format(key=key_name("PgDown"))
        if last and self._following:
            tip = _("The next lesson ({key})").format(key=key_name("PgDown"))
            word = _("Next: {title}").format(title=self._titles[self._following]) if finished else word
        described(self._next, word, tip).setText(word)
        self._next.setEnabled(not last or self._following is not None)
        restyle(self._next, "accent", finished and self._next.isEnabled())

    def resizeEvent(self, event: QResizeEvent) -> None:
        if not self.isHidden():
            self._fit()

    def _fit(self) -> None:
        """As tall as the lesson's longest text, so that the stage holds still from page to page."""
        pixels = self.window().height() // LINES_WHEN_PRESENTING
        compact = f"* {{ font-size: {pixels}px; }} QToolButton {{ padding: 0 6px; }}"
        if (sheet := compact * self._actions["present"].isChecked()) != self.styleSheet():
            self.setStyleSheet(sheet)
        self._text.ensurePolished()
        lesson, metrics, width = self.progress.place.lesson, self._text.fontMetrics(), self.width() - 2 * MARGIN
        if (fitted := (id(lesson), width, metrics.height())) != self._fitted:
            self._fitted = fitted
            texts = [STRAYED, *(unbroken(text) for page in lesson.pages for text in (page.text, page.result))]
            wrapped = (metrics.boundingRect(0, 0, width, 0, Qt.TextFlag.TextWordWrap, text) for text in texts)
            self._text.setFixedHeight(min(max(box.height() for box in wrapped), self.window().height() // 3))
            self._question.fit(lesson, width)
        self.layout().activate()  # type: ignore[union-attr]
        title = self.progress.place.page.title
        self._title.setText(
            self._title.fontMetrics().elidedText(title, Qt.TextElideMode.ElideRight, self._title.width())
        )
        described(self._title, title, f"{lesson.title}: {title}")
