"""Check my numbers. It only reads the document, so a student's numbers never take the place of the right run."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QDialog, QPlainTextEdit, QPushButton, QWidget

from gmmviz.errors import InputError
from gmmviz.gui.canvas.frame_view import FrameView
from gmmviz.gui.layouts import GAP, column, form, holder, row
from gmmviz.gui.widgets import described, label, whole_number
from gmmviz.homework.answers import PARTS
from gmmviz.homework.checker import Verdict, judge, task_of
from gmmviz.homework.exercise import Exercise
from gmmviz.homework.picture import scene_beside
from gmmviz.language import _
from gmmviz.scene.compose import compose
from gmmviz.scene.scene import Scene
from gmmviz.workbench.bench import Bench
from gmmviz.workbench.jobs import Report

LINES = {"responsibilities": 6, "weights": 1, "means": 3, "covariances": 4, "log_likelihood": 1}
STATES = {"right": _("✓ right"), "wrong": _("✗ wrong"), "follows": _("follows from your E-step")}
FORM_WIDTH = 330


class CheckDialog(QDialog):
    """It stays open beside the window, and keeps what was typed for as long as the window lasts."""

    def __init__(self, parent: QWidget, bench: Bench) -> None:
        super().__init__(parent)
        self.setObjectName("check_dialog")
        self.setWindowTitle(_("Check my numbers"))
        self._bench = bench
        self._verdict: Verdict | None = None
        self._scene: Scene | None = None
        tip = _("The iteration whose parameters you began with. Press Step in the window to reach a later one.")
        self._iteration = whole_number(_("From iteration"), tip, 0, 10**6, lambda _unused: self._forget())
        self._iteration.setObjectName("check_iteration")
        self._fields = {part: self._field(part) for part in PARTS}
        self._states = {part: label(tone="muted") for part in PARTS}
        self._titles = {part: label(title) for part, title in PARTS.items()}
        left = column(form((_("From iteration"), self._iteration)))
        for part, field in self._fields.items():
            left.addLayout(column(row(self._titles[part], None, self._states[part]), field, spacing=2), LINES[part] - 1)
        check, self._reveal = QPushButton(_("Check")), QPushButton(_("Show the right number"))
        check.setDefault(True)
        check.setShortcut("Ctrl+Return")
        check.clicked.connect(self._check)
        self._reveal.clicked.connect(self._show_answer)
        left.addWidget(check)
        self._message, self._hint = label(wrap=True), label(tone="muted", wrap=True)
        self._answer = label(tone="heading", wrap=True)
        self._view = described(FrameView(caption=True), _("Your components"), _("Yours are dashed"))
        parts: tuple[QWidget, ...] = (check, self._reveal, self._message, self._hint, self._answer, self._view)
        for name, widget in zip(("button", "reveal", "message", "hint", "answer", "picture"), parts, strict=True):
            widget.setObjectName(f"check_{name}")
        self._message.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        right = column(self._message, self._hint, self._answer, row(self._reveal, None), self._view, None)
        right.setStretchFactor(self._view, 1000)
        (entries := holder(left)).setFixedWidth(FORM_WIDTH)
        self.setLayout(row(entries, right, margin=2 * GAP, spacing=2 * GAP))
        self.resize(920, 560)
        self._forget()

    def _field(self, part: str) -> QPlainTextEdit:
        field = described(QPlainTextEdit(), PARTS[part], _("Type or paste numbers, with ? for one that you lack"))
        field.setObjectName(f"check_{part}")
        field.setTabChangesFocus(True)
        field.setMinimumHeight(height := field.fontMetrics().height() + 14)
        if LINES[part] == 1:
            field.setFixedHeight(height)
        field.textChanged.connect(lambda: self._states[part].clear())
        return field

    def offer(self) -> None:
        single = len(self._bench.document.data.outputs) == 1
        self._titles["covariances"].setText(_("Variances") if single else PARTS["covariances"])
        tips = {
            "responsibilities": _("One point to a line."),
            "weights": _("After the step."),
            "means": _("One component to a line."),
            "covariances": _("σ², not σ.") if single else _("Each matrix in turn, row by row."),
            "log_likelihood": _("Before the step."),
        }
        for part, field in self._fields.items():
            field.setPlaceholderText(tips[part])
        if not self.isVisible() and (run := self._bench.document.run) is not None:
            self._iteration.setValue(run.first_iteration)
            self._forget()
        self.show()
        self.activateWindow()
        self._fields["responsibilities"].setFocus()

    def _forget(self) -> None:
        self._show(
            _("Fill in any of the boxes for one step of EM, and press Check. The run in the window stays as it is.")
        )

    def _check(self) -> None:
        document, theme, iteration = self._bench.document, self._bench.theme, self._iteration.value()
        given = {part: field.toPlainText() for part, field in self._fields.items()}

        def work(report: Report) -> tuple[Verdict, Scene]:
            exercise = Exercise.on_show(document, iteration)
            verdict = judge(task := task_of(exercise.task.X, exercise.task.start, exercise.task.covariance), given)
            return verdict, scene_beside(task, verdict.theirs, exercise.columns, theme)

        def on_error(error: InputError) -> None:
            self._show(str(error))

        def on_result(result: tuple[Verdict, Scene]) -> None:
            self._show(result[0].message, *result)

        self._bench.start_task(_("Checking"), work, on_result=on_result, on_error=on_error)

    def _show(self, message: str, verdict: Verdict | None = None, scene: Scene | None = None) -> None:
        self._verdict, self._scene = verdict, scene
        self._message.setText(message)
        self._hint.setText(_("Hint: {hint}").format(hint=verdict.hint) if verdict is not None else "")
        is_wrong = verdict is not None and not verdict.right
        for widget in (self._hint, self._reveal):
            widget.setVisible(is_wrong)
        self._answer.hide()
        for part, state in self._states.items():
            state.setText("" if verdict is None else STATES.get(verdict.parts.get(part, ""), ""))
        self._draw()

    def _show_answer(self) -> None:
        assert self._verdict is not None
        self._answer.setText(self._verdict.answer)
        self._answer.show()
        self._reveal.hide()

    def _draw(self) -> None:
        self._view.setVisible(self._scene is not None)
        if (scene := self._scene) is not None:
            self.layout().activate()  # type: ignore[union-attr]
            for _pass in range(2):  # the axes of the first frame settle the room for the second
                self._view.show_frame(compose(scene, self._view.plot_size), scene.theme)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._draw()
