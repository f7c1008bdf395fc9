"""The card above the canvas that leads through a lesson."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence, QResizeEvent, QShortcut
from PySide6.QtWidgets import QFrame, QSizePolicy, QToolButton

from gmmviz.gui.widgets import GAP, button, column, described, label, row
from gmmviz.workbench.lessons import END, Course, lessons

if TYPE_CHECKING:
    from gmmviz.gui.window import Window


class LessonCard(QFrame):
    def __init__(self, window: Window) -> None:
        super().__init__()
        self.setObjectName("lesson")
        self.setAccessibleName("Lesson")
        self._window, self._bench = window, window.bench
        self.course = Course(window.bench)
        self._fitted: object = None
        self._count, self._title, self._text = label(tone="muted"), label(tone="heading"), label(wrap=True)
        self._title.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self._text.setAlignment(Qt.AlignmentFlag.AlignTop)
        for name, part in (("count", self._count), ("title", self._title), ("text", self._text)):
            part.setObjectName(f"lesson_{name}")
        self._do = self._button("Do", "", self._press)
        self._previous = self._button("Previous", "The page before (Page Up)", lambda: self._turn(-1))
        self._next = self._button("Next", "The next page (Page Down)", lambda: self._turn(1))
        close = self._button("Close", "Leave the lesson. Undo brings back what you had before it.", self._close)
        top = row(self._count, self._title, self._do, self._previous, self._next, close)
        top.setStretchFactor(self._title, 1)
        self.setLayout(column(top, self._text, margin=GAP))
        self._clicker = {"half_step": self._key("PgDown", self._forward), "back": self._key("PgUp", self._backward)}

    def _button(self, text: str, tip: str, do: Callable[[], object]) -> QToolButton:
        made = button(text, tip, lambda: self._window.attempt(do), outlined=text != "Close")
        made.setObjectName(f"lesson_{text.lower()}")
        return made

    def _key(self, key: str, do: Callable[[], object]) -> QShortcut:
        made = QShortcut(QKeySequence(key), self)
        made.setAutoRepeat(False)
        made.activated.connect(lambda: self._window.attempt(do))
        return made

    def _lend_keys(self, to_lesson: bool) -> None:
        """A clicker has two keys. Qt fires neither of two shortcuts that share one, so the commands give theirs up."""
        for name, shortcut in self._clicker.items():
            action = self._window.commands.actions[name]
            others = [key for key in action.shortcuts() if key != shortcut.key()]
            action.setShortcuts(others if to_lesson else [*others, shortcut.key()])

    def begin(self, name: str) -> None:
        self.course.turn_to(next(lesson for lesson in lessons() if lesson.name == name), 0)
        self._lend_keys(to_lesson=True)
        self.show()
        self._show_page()

    def _close(self) -> None:
        self._lend_keys(to_lesson=False)
        self.hide()
        self._window.canvas.setFocus()

    def _turn(self, by: int) -> None:
        self.course.turn_to(self.course.lesson, self.course.number + by)
        self._show_page()

    def _show_page(self) -> None:
        self._window.side.show_tab(self.course.page.setup.tab)
        self.refresh()

    def _press(self) -> None:
        if self.course.strayed or not self.course.to_press:
            self._turn(0)
        elif self._bench.player.running:
            self._bench.pause()
            self._bench.player.target = END
        else:
            self._window.commands.actions[self.course.to_press[0]].trigger()

    def _forward(self) -> None:
        if self._bench.tasks:
            return
        if self.course.to_press:
            self._press()
        elif self._next.isEnabled():
            self._turn(1)

    def _backward(self) -> None:
        begun = self.course.to_press != self.course.page.press or self._bench.player.running
        self._turn(0 if begun or not self.course.number else -1)

    def refresh(self) -> None:
        course, page = self.course, self.course.page
        if self.isHidden():
            return
        if not course.on_stage:
            self._close()
            return
        self._count.setText(f"{course.number + 1}/{len(course.lesson.pages)}")
        self._title.setText(page.title)
        self._text.setText(page.text if course.to_press or self._bench.tasks else page.result or page.text)
        self._previous.setEnabled(course.number > 0)
        self._next.setEnabled(course.number + 1 < len(course.lesson.pages))
        text = self._window.commands.actions[course.to_press[0]].iconText() if course.to_press else "Again"
        described(self._do, text, "Do what the page asks (Page Down)").setText(text)
        self._fit_text()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit_text()

    def _fit_text(self) -> None:
        """As tall as the lesson's longest text, so that the canvas holds still from page to page."""
        metrics, width = self._text.fontMetrics(), self.width() - 2 * GAP
        if (fitted := (self.course.lesson.name, width, metrics.height())) != self._fitted:
            self._fitted = fitted
            texts = [text for page in self.course.lesson.pages for text in (page.text, page.result)]
            wrapped = (metrics.boundingRect(0, 0, width, 0, Qt.TextFlag.TextWordWrap, text) for text in texts)
            self._text.setFixedHeight(max(box.height() for box in wrapped))
