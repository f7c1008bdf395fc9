"""Which tabs the side panel has. Each is imported when it is first shown, which keeps the launch quick."""

from collections.abc import Callable
from typing import Any

from gmmviz.gui.canvas.view import Canvas
from gmmviz.gui.menus import Commands
from gmmviz.gui.panels.model import ModelPanel
from gmmviz.gui.panels.side import Tab
from gmmviz.language import _
from gmmviz.workbench.bench import Bench


def tabs_of(bench: Bench, commands: Commands, canvas: Canvas, start_lesson: Callable[..., object]) -> list[Tab]:
    def model() -> Any:
        return ModelPanel(bench, commands.actions, commands.menus["component"])

    def working() -> Any:
        from gmmviz.gui.working.panel import WorkingPanel

        return WorkingPanel(bench)

    def choose_k() -> Any:
        from gmmviz.gui.panels.choose_k import ChooseKPanel

        return ChooseKPanel(bench)

    def classes() -> Any:
        from gmmviz.gui.classes.panel import ClassesPanel

        return ClassesPanel(bench, canvas)

    def rows() -> Any:
        from gmmviz.gui.panels.rows import RowsPanel

        return RowsPanel(bench)

    def lesson() -> Any:
        from gmmviz.gui.lessons.recorder import Recorder

        return Recorder(bench, start_lesson)

    def has_classes(panel: Any) -> bool:
        """Once opened, the tab stays until other data is."""
        opened = panel is not None and panel.identity is bench.document.identity
        return opened or canvas.brush is not None or bench.document.class_of is not None

    return [
        Tab("model", _("Model"), _("Settings and components"), model),
        Tab("working", _("Working"), _("The formulas and numbers behind each half-step"), working),
        Tab("choose_k", _("Choose K"), _("Compare numbers of components"), choose_k),
        Tab("classes", _("Classes"), _("One mixture per class, and speakers"), classes, has_classes),
        Tab("rows", _("Rows"), _("See, type and delete rows of the data"), rows, lambda panel: panel is not None),
        Tab("lesson", _("Lesson"), _("Record a lesson of your own"), lesson, lambda panel: panel is not None),
    ]
