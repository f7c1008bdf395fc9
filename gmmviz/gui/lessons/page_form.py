"""The fields in which the words of one recorded page are typed."""

from collections.abc import Callable

from PySide6.QtWidgets import QLineEdit, QPlainTextEdit, QWidget

from gmmviz.gui.layouts import GAP, column, row
from gmmviz.gui.widgets import choice, described, label, named, put
from gmmviz.language import _
from gmmviz.workbench.lessons.pages import PRESSES, REVEAL
from gmmviz.workbench.lessons.reading import LONGEST, MOST_CHOICES, TAB_OF, Written

OFFERED = ("half_step", "step", "run", "best_fit", "new_start", "find_groups", "sample")
PANELS = {
    ("", ""): _("Hidden"),
    ("model", ""): _("Model"),
    ("working", "Point"): _("Working: Point"),
    ("working", "E-step"): _("Working: E-step"),
    ("working", "M-step"): _("Working: M-step"),
    ("choose_k", ""): _("Choose K"),
    ("rows", ""): _("Rows"),
}


def line_field(name: str, words: str, most: int) -> QLineEdit:
    return named(f"record_{name}", described(QLineEdit(placeholderText=words, maxLength=most), words, words))


class PageForm(QWidget):
    def __init__(self, changed: Callable[[Written], object], reveal: QWidget) -> None:
        """`changed` is given the page after each edit. `reveal` is the button that records the answer's picture."""
        super().__init__()
        self._page: Written = {}
        self._changed, self._filling = changed, False
        self._lines = {
            "title": line_field("title", _("The page's title"), LONGEST["title"]),
            "question": line_field("question", _("A question, if you like"), LONGEST["question"]),
        }
        self._boxes = {
            "text": self._box("text", _("What to notice"), 3),
            "choices": self._box("choices", _("Up to {most} choices, one to a line").format(most=MOST_CHOICES), 3),
            "result": self._box("result", _("The answer, shown afterwards"), 3),
        }
        for key, line in self._lines.items():
            line.textEdited.connect(lambda text, key=key: self._set({key: text}))
        answers = [(_("None"), 0), *((str(number), number) for number in range(1, MOST_CHOICES + 1))]
        self._answer = choice(
            _("Right choice"), _("Which choice is right"), answers, lambda n: self._set({"answer": n})
        )
        presses = [(PRESSES[REVEAL], ""), *((PRESSES[name], name) for name in OFFERED)]
        self._press = choice(_("Then"), _("What the reader presses to see the answer"), presses, self._set_press)
        panels = ((words, "/".join(key)) for key, words in PANELS.items())
        self._panel = choice(_("Side panel"), _("What the side panel shows on this page"), panels, self._set_panel)
        drop_downs = {"answer": self._answer, "press": self._press, "panel": self._panel}
        for name, part in drop_downs.items():
            part.setObjectName(f"record_{name}")
        answer, press, panel = ((label(part.accessibleName(), "muted"), part) for part in drop_downs.values())
        asking = (self._lines["question"], self._boxes["choices"], row(*answer), self._boxes["result"])
        fields = (self._lines["title"], self._boxes["text"], *asking, row(*press, reveal), row(*panel))
        self.setLayout(column(*fields, spacing=GAP // 2))

    def _box(self, key: str, words: str, lines: int) -> QPlainTextEdit:
        made = described(QPlainTextEdit(placeholderText=words, tabChangesFocus=True), words, words)
        made.setObjectName(f"record_{key}")
        made.setFixedHeight(lines * made.fontMetrics().lineSpacing() + 12)

        def edited() -> None:
            text = made.toPlainText()
            self._set({key: [each.strip() for each in text.splitlines() if each.strip()] if key == "choices" else text})

        made.textChanged.connect(edited)
        return made

    def _set(self, changes: Written, without: str = "") -> None:
        if not self._filling:
            self._page = {key: value for key, value in (self._page | changes).items() if key != without}
            self._changed(self._page)

    def _set_press(self, name: str) -> None:
        self._set({"press": [name] if name else []}, without="reveal" if name else "")

    def _set_panel(self, chosen: str) -> None:
        tab, working = chosen.split("/")
        presses = [name for name in self._page.get("press", []) if name not in TAB_OF]
        self._set({"setup": self._page.get("setup", {}) | {"tab": tab, "working": working}, "press": presses})

    def show_page(self, page: Written) -> None:
        self._page, self._filling, setup = page, True, page.get("setup", {})
        for key, line in self._lines.items():
            line.setText(page.get(key, ""))
        for key, box in self._boxes.items():
            box.setPlainText("\n".join(page.get(key, [])) if key == "choices" else page.get(key, ""))
        put(self._answer, page.get("answer", 0))
        put(self._press, next(iter(page.get("press", [])), ""))
        put(self._panel, f"{setup.get('tab', '')}/{setup.get('working', '')}")
        self._filling = False
