"""The list of keys, and the glossary."""

import re
from collections.abc import Sequence

from PySide6.QtWidgets import QDialog, QGridLayout, QWidget

from gmmviz.explain.glossary import GLOSSARY
from gmmviz.gui.layouts import GAP, column
from gmmviz.gui.menus import Menu
from gmmviz.gui.widgets import control_wheel, dialog_buttons, key_name, label, open_dialog
from gmmviz.language import _, current_language, english

KEY_COLUMNS = (("model",), ("edit", "view"), ("file", "data", "help", "mouse"))


def _open_grid(parent: QWidget, title: str, grid: QGridLayout) -> None:
    dialog = QDialog(parent)
    dialog.setWindowTitle(title)
    grid.setHorizontalSpacing(2 * GAP)
    grid.setVerticalSpacing(2)
    dialog.setLayout(column(grid, dialog_buttons(dialog), margin=2 * GAP))
    open_dialog(dialog)


def show_keys(parent: QWidget, menus: Sequence[Menu]) -> None:
    mouse = [(_("Mouse"), ""), (_("Zoom"), _("Wheel or pinch")), (_("Pan"), _("Middle-drag"))]
    groups = {"mouse": [*mouse, (_("Remove a point"), _("Right-click")), (_("Brush radius"), control_wheel())]}
    for menu in menus:
        groups[menu.name] = [(re.sub(r"\(&.\)|&", "", menu.title), "")] + [
            (command.long or str(command.text).rstrip("…"), ", ".join(map(key_name, command.keys)))
            for command in menu.commands
            if command.keys
        ]
    grid = QGridLayout()
    for across, names in enumerate(KEY_COLUMNS):
        for down, (text, keys) in enumerate(line for name in names for line in groups[name]):
            grid.addWidget(label(text, "" if keys else "heading"), down, 2 * across)
            grid.addWidget(label(keys, "muted"), down, 2 * across + 1)
    _open_grid(parent, _("Keys"), grid)


def show_glossary(parent: QWidget) -> None:
    """With the English beside each translated term."""
    grid = QGridLayout()
    for down, (term, meaning) in enumerate(GLOSSARY):
        grid.addWidget(label(term, "heading"), down, 0)
        if current_language() != "en":
            grid.addWidget(label(english(term), "muted"), down, 1)
        grid.addWidget(label(meaning), down, 2)
    _open_grid(parent, _("Glossary"), grid)
