"""The table of commands as Qt actions, menus and the toolbar."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMenu, QSizePolicy, QToolBar, QToolButton, QWidget

from gmmviz.gui.actions import COMMANDS, Command
from gmmviz.gui.style import icon, themed_icon
from gmmviz.gui.widgets import action_button, button, tip_text

if TYPE_CHECKING:
    from gmmviz.gui.window import Window

MENUS = ("File", "Edit", "Data", "Model", "View", "Learn", "Help")
TOOLS = ("point", "spray", "erase", "pan", "probe")

Entries = Callable[[], Iterable[tuple[str, Callable[[], object]]]]


class Commands:
    def __init__(self, window: Window) -> None:
        self._window = window
        self.actions: dict[str, QAction] = {}
        self.menus: dict[str, QMenu] = {name: window.menuBar().addMenu(f"&{name}") for name in MENUS}
        self._states: dict[str, object] = {}
        self._menu_buttons: dict[QToolButton, str] = {}
        for command in COMMANDS:
            self._add(command)
        self.refresh()

    def menu(self, path: str) -> QMenu:
        if path not in self.menus:
            parent, _, title = path.rpartition("/")
            self.menus[path] = self.menu(parent).addMenu(title)
        self.menus[path].setToolTipsVisible(True)
        return self.menus[path]

    def _add(self, command: Command) -> None:
        action = self.actions[command.name] = QAction(self._window)
        action.setObjectName(command.name)
        action.setShortcuts([QKeySequence(key) for key in command.keys])
        action.setCheckable(command.checked is not None)
        action.setIconVisibleInMenu(False)
        action.triggered.connect(lambda: self._perform(command))
        self._window.addAction(action)
        menu = self.menu(command.menu)
        if command.divided:
            menu.addSeparator()
        menu.addAction(action)

    def _perform(self, command: Command) -> None:
        self._states.pop(command.name, None)  # Qt has toggled the tick mark, rightly or not
        if command.obstacle is None or command.obstacle(self._window.bench) is None:
            self._window.attempt(partial(command.do, self._window))

    def add_listing(self, menu: QMenu, entries: Entries) -> None:
        """Fill `menu` afresh whenever it opens."""

        def fill() -> None:
            menu.clear()
            for text, do in entries():
                menu.addAction(text.replace("&", "&&"), partial(self._window.attempt, do))
            if menu.isEmpty():
                menu.addAction("None").setEnabled(False)

        menu.aboutToShow.connect(fill)

    def toolbar(self) -> QToolBar:
        bar = QToolBar("Tools")
        bar.setObjectName("tools")
        bar.setMovable(False)
        bar.setContextMenuPolicy(Qt.ContextMenuPolicy.PreventContextMenu)
        bar.setIconSize(QSize(18, 18))
        for name in TOOLS:
            bar.addWidget(action_button(self.actions[name], outlined=False))
        bar.addSeparator()
        bar.addWidget(action_button(self.actions["open"], outlined=False))
        bar.addWidget(self._menu_button("Examples", "Open a ready-made data set", "Data/Examples", "flask"))
        self._columns = bar.addWidget(action_button(self.actions["columns"], outlined=False))
        spacer = QWidget()
        spacer.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        bar.addWidget(spacer)
        bar.addWidget(
            self._menu_button("Export", "Take away parameters, rows, figures or a report", "File/Export", "export")
        )
        return bar

    def _menu_button(self, text: str, tip: str, path: str, picture: str) -> QToolButton:
        made = button(f"{text} ▾", tip, outlined=False)
        made.setMenu(self.menus[path])
        made.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        made.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self._menu_buttons[made] = picture
        return made

    def refresh(self) -> None:
        window, theme = self._window, self._window.bench.theme
        for command in COMMANDS:
            text = command.text if isinstance(command.text, str) else command.text(window)
            obstacle = command.obstacle and command.obstacle(window.bench)
            checked = command.checked is not None and command.checked(window)
            if (state := (text, obstacle, checked, theme.name)) == self._states.get(command.name):
                continue
            self._states[command.name], action = state, self.actions[command.name]
            action.setText(text.replace("&", "&&"))
            action.setIconText(command.short or text)
            action.setToolTip(tip_text(obstacle or command.tip + "".join(f" ({key})" for key in command.keys[:1])))
            action.setEnabled(obstacle is None)
            action.setChecked(checked)
            if command.name == "run":
                action.setIcon(icon("pause-fill" if text == "Pause" else "play-fill", "#ffffff", theme.grey))
            elif command.icon:
                action.setIcon(themed_icon(command.icon, theme))
        if self._menu_buttons:
            self._columns.setVisible(bool(window.bench.document.data.table.name))
            if self._states.get("") != theme.name:
                self._states[""] = theme.name
                for made, picture in self._menu_buttons.items():
                    made.setIcon(themed_icon(picture, theme))
