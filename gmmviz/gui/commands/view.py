"""The View menu."""

from collections.abc import Callable
from typing import Any

from gmmviz.gui.commands import obstacles as needs
from gmmviz.gui.menus import SEPARATOR, Command, Menu
from gmmviz.gui.window import Window
from gmmviz.language import _
from gmmviz.scene.scene import COLOURINGS
from gmmviz.scene.views import VIEWS
from gmmviz.workbench.stage import stage_for

ZOOM_STEP = 1.4
MASSES = (
    (_("50% and 95%"), (0.5, 0.95)),
    (_("95%"), (0.95,)),
    (_("50%"), (0.5,)),
    (_("39% and 86% (1 and 2 SD)"), (0.39346934, 0.86466472)),
    (_("No ellipses"), ()),
)


# fmt: off
def menu(window: Window) -> Menu:
    bench = window.bench

    def equals(field: str, value: Any) -> Callable[[], bool]:
        return lambda: getattr(bench.document.view, field) == value

    def switch(field: str, text: str, tip: str, **more: Any) -> Command:
        """Turn a field of the view on or off."""
        is_on = equals(field, True)
        return Command(field, text, tip, lambda: bench.set_view(**{field: not is_on()}), checked=is_on, **more)

    def setting(name: str, text: str, tip: str, field: str, value: Any, **more: Any) -> Command:
        """Give a field of the view one of several values."""
        return Command(name, text, tip, lambda: bench.set_view(**{field: value}), checked=equals(field, value), **more)

    return Menu("view", _("&View"), [
        Menu("stage", _("Stage"), [
            setting(f"stage_{name}", view.title, view.tip, "stage", stage_for(name)) for name, view in VIEWS.items()
        ]),
        Menu("zoom", _("Zoom"), [
            Command("fit_view", _("Fit to data"), _("Show all the points"),
                    lambda: bench.set_view(limits=None), ("F",)),
            Command("zoom_in", _("Zoom in"), _("Look closer"), lambda: window.canvas.zoom_by(ZOOM_STEP), ("+", "="),
                    obstacle=needs.data_view),
            Command("zoom_out", _("Zoom out"), _("See more"), lambda: window.canvas.zoom_by(1 / ZOOM_STEP), ("-",),
                    obstacle=needs.data_view),
            switch("equal_scales", _("Equal scales"), _("A unit is as long across as up")),
        ]),
        SEPARATOR,
        switch("contours", _("Contours"), _("Bands of equal negative log-likelihood"), keys=("C",)),
        switch("shading", _("Shading"), _("Shade the bands more deeply")),
        switch("regions", _("Regions"), _("Where each component is the most probable, and the boundaries between"),
               obstacle=needs.two_columns),
        switch("trails", _("Trails"), _("The paths that the means have taken")),
        Menu("colouring", _("Colour points by"), [
            setting(f"colour_{name}", text, _("What the points' colours mean"), "colouring", name,
                    obstacle=needs.labels if name == "label" else None)
            for name, text in COLOURINGS.items()
        ]),
        Menu("ellipses", _("Ellipses hold"), [
            setting(f"ellipses_{at}", text, _("The probability inside each component's ellipses"), "masses", masses)
            for at, (text, masses) in enumerate(MASSES)
        ]),
        SEPARATOR,
        Command("dark", _("Dark theme"), _("Light marks on a dark background"),
                window.toggle_theme, ("D",), checked=lambda: bench.theme.name == "dark"),
        Command("present", _("Presentation mode"), _("Only the stage, in large type; a clicker takes half-steps"),
                window.toggle_presenting, ("F5",), short=_("Exit"), checked=lambda: window.presenting),
        Command("next_tab", _("Next tab"), _("Show the side panel's next tab"),
                lambda: window.side.next_tab(), ("F6",)),
    ])
