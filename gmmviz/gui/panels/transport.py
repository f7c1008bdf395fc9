"""The buttons that drive EM, and its speed."""

from collections.abc import Mapping

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QWidget

from gmmviz.gui.layouts import GAP, row
from gmmviz.gui.widgets import action_button, label, put, slider
from gmmviz.language import _
from gmmviz.workbench.bench import Bench
from gmmviz.workbench.player import MAX_SPEED, SPEEDS

Style = Qt.ToolButtonStyle


class Transport(QWidget):
    def __init__(self, bench: Bench, actions: Mapping[str, QAction]) -> None:
        super().__init__()
        self._bench = bench
        reset, back, half, step, self._run = (
            action_button(actions[name]) for name in ("reset", "back", "half_step", "step", "run")
        )
        self._half, self._best = half, action_button(actions["best_fit"])
        self._spare_words = (reset, back)
        self._run.setProperty("accent", True)
        tip = _("From one iteration in two seconds to full speed")
        self._speed = slider(_("Speed"), tip, 0, len(SPEEDS) - 1, lambda at: setattr(bench.player, "speed", SPEEDS[at]))
        self._speed.setFixedWidth(80)
        self._rate = label(tone="muted")
        layout = row(reset, back, half, step, self._run, self._speed, self._rate, self._best, spacing=GAP // 2)
        layout.insertSpacing(5, GAP)
        self.setLayout(layout)

    def refresh(self) -> None:
        speed = self._bench.player.speed
        put(self._speed, SPEEDS.index(speed))
        self._rate.setText(_("full speed") if speed == MAX_SPEED else _("{rate:g} a second").format(rate=speed))
        # Where there is little room, as with large text on a small projector, the least needed words go.
        cramped = self.window().width() < 72 * self.fontMetrics().height()
        self._rate.setVisible(not cramped)
        for each in self._spare_words:
            each.setToolButtonStyle(Style.ToolButtonIconOnly if cramped else Style.ToolButtonTextBesideIcon)
        self._rate.setMinimumWidth(self.fontMetrics().horizontalAdvance(_("{rate:g} a second").format(rate=0.5)))
        # Their words change as EM runs, and the row must not shuffle under the pointer.
        for changing, texts in ((self._run, (_("Run"), _("Pause"))), (self._half, (_("E-step"), _("M-step")))):
            changing.setMinimumWidth(max(map(self.fontMetrics().horizontalAdvance, texts)) + 48)
