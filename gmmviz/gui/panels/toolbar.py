"""The toolbar: the canvas's tools, and the commands and menus that bring work in and take it out."""

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QSizePolicy, QToolBar, QToolButton, QWidget

from gmmviz.gui.menus import Commands
from gmmviz.gui.style import themed_icon
from gmmviz.gui.widgets import action_button, menu_button
from gmmviz.language import _
from gmmviz.workbench.bench import Bench

TOOLS = ("point", "spray", "erase", "pan", "probe")


class Toolbar(QToolBar):
    def __init__(self, bench: Bench, commands: Commands) -> None:
        super().__init__(_("Tools"))
        self._bench, self._menus = bench, commands.menus
        self._icons: dict[QToolButton, str] = {}
        self._theme: object = None
        self.setObjectName("tools")
        self.setMovable(False)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.PreventContextMenu)
        self.setIconSize(QSize(18, 18))
        for name in TOOLS:
            self.addWidget(action_button(commands.actions[name], outlined=False))
        self.addSeparator()
        self.addWidget(action_button(commands.actions["open"], outlined=False))
        self._add_menu("examples", _("Examples"), _("Open a ready-made data set"), "flask")
        self._add_menu("learn", _("Learn"), _("Follow a guided lesson"), "book")
        self._columns = self.addWidget(action_button(commands.actions["columns"], outlined=False))
        spacer = QWidget()
        spacer.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        self.addWidget(spacer)
        self._add_menu("export", _("Export"), _("Export parameters, rows, figures or a report"), "export")

    def _add_menu(self, name: str, text: str, tip: str, picture: str) -> None:
        made = menu_button(text, tip, self._menus[name])
        made.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self._icons[made] = picture
        self.addWidget(made)

    def refresh(self) -> None:
        self._columns.setVisible(bool(self._bench.document.data.table.name))
        if (theme := self._bench.theme) is not self._theme:
            self._theme = theme
            for made, picture in self._icons.items():
                made.setIcon(themed_icon(picture, theme))
