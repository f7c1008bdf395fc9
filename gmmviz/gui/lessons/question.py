"""A page's question, with a button for each choice."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QBoxLayout, QSizePolicy, QWidget

from gmmviz.gui.layouts import GAP, row
from gmmviz.gui.widgets import button, described, label, named, restyle
from gmmviz.language import _
from gmmviz.workbench.lessons.pages import Lesson, Page
from gmmviz.workbench.lessons.reading import MOST_CHOICES

RIGHT, WRONG = "✓", "✗"


class Question(QWidget):
    def __init__(self, choose: Callable[[int], object]) -> None:
        """`choose` is given the number of a choice, from 1."""
        super().__init__()
        self._words = named("lesson_question", label(tone="heading", wrap=True))
        self._choices = [button("", "", partial(choose, number)) for number in range(1, MOST_CHOICES + 1)]
        for number, choice in enumerate(self._choices, 1):
            choice.setObjectName(f"lesson_choice_{number}")
            choice.setProperty("choice", True)
            choice.setSizePolicy(QSizePolicy.Policy.Maximum, QSizePolicy.Policy.Fixed)
            choice.setMinimumWidth(1)
        self._layout = row(self._words, row(*self._choices, None))
        self._layout.setStretch(1, 1)
        self.setLayout(self._layout)

    def show_page(self, page: Page | None, guess: int, answered: bool) -> None:
        choices = page.choices if page else []
        self._words.setText(page.question if page else "")
        for number, choice in enumerate(self._choices, 1):
            choice.setVisible(number <= len(choices))
            if page is None or number > len(choices):
                continue
            judged = answered and bool(page.answer)
            mark = RIGHT if judged and number == page.answer else WRONG if judged and number == guess else ""
            text = f"{mark} {choices[number - 1]}".strip()
            described(choice, text, _("Make this your prediction, and see what happens"))
            choice.setText(text.replace("&", "&&"))
            choice.setEnabled(not answered)
            restyle(choice, "state", {RIGHT: "right", WRONG: "wrong"}.get(mark, "chosen" if number == guess else ""))

    def fit(self, lesson: Lesson, width: int) -> None:
        """Take the height of the lesson's longest question: one line with its choices, or else above them."""
        self._words.ensurePolished()
        metrics, asked = self._words.fontMetrics(), [page for page in lesson.pages if page.question]
        line = self._choices[0].sizeHint().height()

        def length(page: Page) -> int:
            choices = (self.fontMetrics().horizontalAdvance(choice) + 5 * GAP for choice in page.choices)
            return metrics.horizontalAdvance(page.question + RIGHT + WRONG) + sum(choices)

        stacked = any(length(page) > width for page in asked)
        boxes = (metrics.boundingRect(0, 0, width, 0, Qt.TextFlag.TextWordWrap, page.question) for page in asked)
        self._words.setWordWrap(stacked)
        self._layout.setDirection(QBoxLayout.Direction.TopToBottom if stacked else QBoxLayout.Direction.LeftToRight)
        self._layout.setSpacing(GAP // 2 if stacked else 2 * GAP)
        self.setFixedHeight(line + (max(box.height() for box in boxes) + GAP // 2 if stacked else 0))
        self.setVisible(bool(asked))
