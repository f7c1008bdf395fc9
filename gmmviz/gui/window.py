"""The main window: its layout, and the timer that carries the bench's results to the screen."""

import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QByteArray, QMargins, QSize, Qt, QTimer
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QResizeEvent
from PySide6.QtWidgets import QApplication, QFrame, QMainWindow, QSizePolicy, QSplitter, QStyle

from gmmviz.gui.canvas.stage import Stage
from gmmviz.gui.canvas.view import Canvas
from gmmviz.gui.dialogs.paths import settings
from gmmviz.gui.interpreter import interpreter
from gmmviz.gui.layouts import GAP, column, holder, row
from gmmviz.gui.menus import Commands, Menu
from gmmviz.gui.panels.notices import NoticeCard, TaskProgress
from gmmviz.gui.panels.side import SideTabs
from gmmviz.gui.panels.tabs import tabs_of
from gmmviz.gui.panels.timeline import Timeline
from gmmviz.gui.panels.toolbar import Toolbar
from gmmviz.gui.panels.transport import Transport
from gmmviz.gui.storage.closing import Closer
from gmmviz.gui.storage.exporting import Exporter
from gmmviz.gui.storage.opening import Opener
from gmmviz.gui.storage.projects import Projects
from gmmviz.gui.storage.recovery import Recovery
from gmmviz.gui.style import application_icon, apply_theme
from gmmviz.gui.widgets import action_button, label, named
from gmmviz.language import _
from gmmviz.scene.theme import DARK, LIGHT, THEMES
from gmmviz.workbench.bench import Bench
from gmmviz.workbench.picture import status_of

# The timer's interval while frames are due, while only a long task is running, and at rest.
BUSY_MILLISECONDS, TASK_MILLISECONDS, IDLE_MILLISECONDS = 2, 15, 30
# While frames stream, the panels take turns at this pace and leave the time to the canvas.
PANEL_SECONDS = 0.04
LONG_TICK_SECONDS = 0.008
SIZE = QSize(1280, 820)
# Room for the title bar and borders, whose size is unknown until the window is shown.
FRAME = QMargins(8, 32, 8, 8)
SIDE_WIDTH = 320
STAGE_SHARE, PRESENTING_SHARE = 0.605, 0.86  # of the window's area
TALLEST_FOOT = 120
PRESENTING_PIXELS = 21  # the font size on a projector


class Window(QMainWindow):
    def __init__(self, menus: Sequence[Callable[["Window"], Menu]]) -> None:
        """Each of `menus` declares one menu of the menu bar. `gmmviz.gui.commands` has them."""
        super().__init__()
        self.bench = bench = Bench()
        system = DARK if QApplication.styleHints().colorScheme() == Qt.ColorScheme.Dark else LIGHT
        bench.theme = THEMES.get(str(settings().value("theme")), system)
        self.presenting = False
        self.lesson: Any = None  # the card of the lesson under way
        self.projects = Projects(self, bench)
        self._recovery = Recovery(bench, self.projects)
        self.closer = Closer(bench, self._recovery, self.close)
        self.opener = Opener(self, bench, self.projects, self._recovery, self._open_for_classes, self.start_lesson)
        self.exporter = Exporter(self, bench)
        self.canvas = Canvas(bench)
        self.commands = Commands(self, bench, [menu(self) for menu in menus], self.attempt)
        self._lay_out()
        self._restore_geometry()
        self._shown: object = None
        self._stale: list[Callable[[], None]] = []
        self._urgent, self._postponed = True, False
        self._panels_at = self._pointed_at = 0.0
        self._timer = QTimer(self, interval=BUSY_MILLISECONDS, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self.tick)
        self._timer.start()
        self.stage.changed.connect(self._hurry)
        self.timeline.changed.connect(self._hurry)
        for view in (self.canvas, self.timeline):
            view.clicked.connect(self.commands.refresh)  # a key may follow before the next tick
        self.setWindowIcon(application_icon())
        self.setAcceptDrops(True)
        self.canvas.setFocus()
        interpreter.hold(self)

    def _open_for_classes(self, path: Path) -> None:
        self.side.show_tab("classes").open_path(path)

    def start_lesson(self, lesson: Any, page: int = 0) -> None:
        """Someone's own `Lesson`, or the name of one in the Learn menu."""
        from gmmviz.gui.lessons.card import LessonCard

        if self.lesson is None:
            self.lesson = LessonCard(self.bench, self.commands.actions, self.side, self.attempt)
            self.lesson.closed.connect(self.canvas.setFocus)
            self._stage_column.insertWidget(0, self.lesson)
        self.lesson.begin(lesson, page)

    def _lay_out(self) -> None:
        bench, actions = self.bench, self.commands.actions
        self._toolbar = Toolbar(bench, self.commands)
        self.addToolBar(self._toolbar)
        self.timeline = Timeline(bench)
        self.side = SideTabs(tabs_of(bench, self.commands, self.canvas, self.start_lesson))
        self.side.setMinimumWidth(SIDE_WIDTH)
        self.stage, self._transport = Stage(bench, self.canvas, actions, self.attempt), Transport(bench, actions)
        self._notice, self._progress = NoticeCard(bench, self.stage), TaskProgress(bench)
        self._stage_column = column(self.stage, spacing=0, grow=self.stage)
        self._splitter = QSplitter(childrenCollapsible=False, handleWidth=1)
        self._splitter.addWidget(holder(self._stage_column))
        self._splitter.addWidget(self.side)
        self._splitter.setStretchFactor(0, 1)
        self._status = named("status", label())
        self._status.setIndent(GAP // 2)
        self._status.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self._exit = action_button(actions["present"], outlined=False)
        self._exit.hide()
        # One bar across the foot of the window holds all that is about time, which leaves the most to the stage.
        status = row(self._status, self._progress, grow=self._status)
        controls = column(self._transport, status, margin=GAP // 2, spacing=2)
        foot = row(controls, self.timeline, self._exit, spacing=GAP // 2, grow=self.timeline)
        foot.setContentsMargins(GAP // 2, 1, 0, 0)
        self._foot = named("foot", QFrame())
        self._foot.setLayout(foot)
        self.setCentralWidget(holder(column(self._splitter, self._foot, spacing=0, grow=self._splitter)))
        self._restyle()

    def _restore_geometry(self) -> None:
        """The size and place of the last window, or the default ones, made to fit the present screen."""
        stored = settings().value("geometry")
        if not (restored := isinstance(stored, QByteArray) and self.restoreGeometry(stored)):
            self.resize(SIZE)
        room = self.screen().availableGeometry().marginsRemoved(FRAME)
        if not (self.isMaximized() or self.isFullScreen() or (restored and room.contains(self.geometry()))):
            size = self.size().boundedTo(room.size())
            self.setGeometry(QStyle.alignedRect(self.layoutDirection(), Qt.AlignmentFlag.AlignCenter, size, room))
        self._splitter.setSizes([self.width() - SIDE_WIDTH, SIDE_WIDTH])
        if isinstance(stored := settings().value("splitter"), QByteArray):
            self._splitter.restoreState(stored)

    def begin(self, given: object, path: Path | None, example: str | None, k: int | None) -> None:
        """Open what the command line or the caller gave."""
        bench = self.bench
        bench.document = replace(bench.document, k=k or bench.document.k)
        if given is not None:
            self.attempt(partial(self.opener.given, given, k))
        elif example is not None:
            self.attempt(partial(self.opener.example, example, k))
        elif path is not None:
            self.attempt(partial(self.opener.path, path, k))
        bench.history.past.clear()
        self._recovery.offer(self.opener.path)
        self.tick()

    def attempt(self, do: Callable[[], object]) -> None:
        """Do what the user asked, and show at once what came of it."""
        self.bench.attempt(do)
        self._urgent, self._shown = True, None
        if self._timer.isActive():
            self.tick()

    def _hurry(self) -> None:
        """Tick quickly, because the pointer is moving on a view."""
        if self._timer.isActive() and self._timer.interval() != BUSY_MILLISECONDS:
            self._timer.setInterval(BUSY_MILLISECONDS)
        self._pointed_at = time.monotonic()

    def tick(self) -> None:
        bench, began = self.bench, time.monotonic()
        self.canvas.advance_gesture()
        self.stage.show_frames()
        bench.poll()
        self.closer.poll()
        if not self._timer.isActive():  # the window has closed
            return
        self._recovery.poll()
        self.stage.show_frames()
        self._status.setText(status_of(bench.picture.document if bench.picture else bench.document))
        # After a costly frame the panels wait one tick, so that the two do not add up to a stall.
        self._postponed = time.monotonic() - began > LONG_TICK_SECONDS and not (self._postponed or self._urgent)
        if not self._postponed:
            self._refresh_panels()
        interval = TASK_MILLISECONDS if bench.tasks else IDLE_MILLISECONDS
        if bench.animating or bench.in_gesture or self._postponed:
            interval = BUSY_MILLISECONDS
        if self._timer.interval() != interval:
            self._timer.setInterval(interval)
        interpreter.collect_if_due()

    def _refresh_panels(self) -> None:
        """Refresh those that are out of date: while frames stream, one at a time, so that no single repaint is long."""
        bench, player, canvas = self.bench, self.bench.player, self.canvas
        progress = [(task, task.done) for task in bench.tasks]
        work = (bench.document, bench.picture, bench.focus, bench.values_received, progress)
        mode = (player.running, player.speed, player.target, bench.in_gesture, bench.notice, bench.theme, canvas.tool)
        if (state := (work, mode, self.size(), self.stage.size(), self.presenting)) != self._shown:
            self._shown = state
            refreshers = (self._refresh_controls, self.timeline.refresh, self._refresh_side)
            self._stale += [refresh for refresh in refreshers if refresh not in self._stale]
        now = time.monotonic()
        streaming = now - self._pointed_at < 2 * PANEL_SECONDS or bench.streaming or bool(bench.tasks)
        if self._stale and (self._urgent or not streaming):
            while self._stale:
                self._stale.pop(0)()
        elif self._stale and now - self._panels_at > PANEL_SECONDS:
            self._stale.pop(0)()
            self._panels_at = time.monotonic()
        self._urgent = False

    def _refresh_side(self) -> None:
        self.side.refresh()
        if self.lesson is not None:
            self.lesson.refresh()
        self.side.setVisible(not (self.presenting or (self.lesson and self.lesson.hides_side)))
        # On a projector, a lesson's card has the buttons that its page needs, and the stage has the rest of the room.
        self._foot.setVisible(not (self.presenting and self.lesson and not self.lesson.isHidden()))

    def _refresh_controls(self) -> None:
        for part in (self.commands, self._toolbar, self.stage, self._transport, self._notice, self._progress):
            part.refresh()
        work = self.projects.current()
        name = work.file.path.name if work.file else work.document.data.table.name or _("Untitled")
        self.setWindowTitle(f"{name.replace('[*]', '[*][*]')}[*] – gmmviz")
        self.setWindowModified(work.modified)

    def toggle_theme(self) -> None:
        self.bench.theme = LIGHT if self.bench.theme is DARK else DARK
        settings().setValue("theme", self.bench.theme.name)
        self._restyle()

    def toggle_presenting(self) -> None:
        self.presenting = not self.presenting
        for part in (self.menuBar(), self._toolbar):
            part.setVisible(not self.presenting)
        self._exit.setVisible(self.presenting)
        self._refresh_side()
        self._restyle()

    def _restyle(self) -> None:
        apply_theme(self, self.bench.theme, PRESENTING_PIXELS if self.presenting else None)
        self._size_foot()

    def _size_foot(self) -> None:
        """The timeline takes the height that the stage can spare, but the two rows of controls must fit."""
        self._foot.ensurePolished()
        share, beside, above = PRESENTING_SHARE, 0, 0
        if not self.presenting:
            share, beside = STAGE_SHARE, SIDE_WIDTH + 1
            above = self.menuBar().sizeHint().height() + self._toolbar.sizeHint().height()
        spare = self.height() * (1 - share * self.width() / max(self.width() - beside, 1)) - above
        self._foot.setFixedHeight(max(min(int(spare), TALLEST_FOOT), 2 * self._foot.fontMetrics().height() + 32))

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._size_foot()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if event.mimeData().hasUrls() or event.mimeData().hasText():
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        event.acceptProposedAction()
        self.attempt(partial(self.opener.dropped, event.mimeData()))

    def closeEvent(self, event: QCloseEvent) -> None:
        if not self._timer.isActive():
            return
        event.ignore()  # so that a fault below leaves the window open
        if not self.closer.may_close():
            return
        event.accept()
        self._timer.stop()
        settings().setValue("geometry", self.saveGeometry())
        if not self.side.isHidden():
            settings().setValue("splitter", self._splitter.saveState())
        self.hide()  # a cancelled job may take a moment to stop
        self.bench.close()
        interpreter.release(self)
