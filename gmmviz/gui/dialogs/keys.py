"""The list of keys."""

from PySide6.QtWidgets import QDialog, QDialogButtonBox, QGridLayout, QWidget

from gmmviz.gui.actions import COMMANDS
from gmmviz.gui.widgets import GAP, column, label

CHANGING_TEXTS = {"undo": "Undo", "redo": "Redo", "run": "Run or pause", "half_step": "E-step or M-step"}
MOUSE = (("Zoom", "Wheel"), ("Pan", "Middle-drag"), ("Remove a point", "Right-click"), ("Brush radius", "Ctrl+wheel"))
COLUMNS = (("Model",), ("Edit", "View"), ("File", "Data", "Help", "Mouse"))


class KeysDialog(QDialog):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Keys")
        groups: dict[str, list[tuple[str, str]]] = {"Mouse": list(MOUSE)}
        for command in filter(lambda command: command.keys, COMMANDS):
            menu, _, within = command.menu.partition("/")
            text = CHANGING_TEXTS.get(command.name) or str(command.text).rstrip("…")
            text = {
                "Component": f"{text} component",
                "Export": text if "Copy" in text else f"Export {text.lower()}",
            }.get(within, text)
            groups.setdefault(menu, []).append((text, ", ".join(command.keys)))
        grid = QGridLayout()
        grid.setHorizontalSpacing(2 * GAP)
        grid.setVerticalSpacing(2)
        for across, titles in enumerate(COLUMNS):
            lines = [line for title in titles for line in ((title, ""), *groups[title])]
            for down, (text, keys) in enumerate(lines):
                grid.addWidget(label(text, "" if keys else "heading"), down, 2 * across)
                grid.addWidget(label(keys, "muted"), down, 2 * across + 1)
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Close, self)
        buttons.rejected.connect(self.reject)
        self.setLayout(column(grid, buttons, margin=2 * GAP))
