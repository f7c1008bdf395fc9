"""The File menu."""

from functools import partial

from gmmviz.gui.commands import obstacles as needs
from gmmviz.gui.menus import SEPARATOR, Command, Menu
from gmmviz.gui.storage import recovery
from gmmviz.gui.window import Window
from gmmviz.language import _

PARAMETER_KINDS = {"json": "JSON", "csv": "CSV", "latex": "LaTeX", "python": _("Python script"), "r": _("R script")}


# fmt: off
def menu(window: Window) -> Menu:
    opener, projects = window.opener, window.projects
    return Menu("file", _("&File"), [
        Command("new", _("New canvas"), _("Start again with an empty canvas; Undo brings this work back"),
                partial(opener.blank, ("x", "y")), ("Ctrl+N",)),
        Command("new_line", _("New one-column canvas"), _("An empty number line"),
                partial(opener.blank, ("x",)), ("Ctrl+Shift+N",)),
        Command("open", _("Open…"), _("Open a table, a saved model or a project"),
                opener.ask, ("Ctrl+O",), "folder-open", short=_("Open")),
        Menu("recent", _("Open recent"), listing=lambda: [
            (path.name, partial(opener.path, path)) for path in projects.recent()]),
        Menu("recover", _("Recover"), listing=lambda: [
            (recovery.title_of(path), partial(opener.path, path)) for path in recovery.recoverable()]),
        SEPARATOR,
        Command("save", _("Save project"), _("Save the data, runs and view in one file"),
                projects.save, ("Ctrl+S",), obstacle=needs.anything),
        Command("save_as", _("Save project as…"), _("Save the project under another name"),
                partial(projects.save, ask=True), ("Ctrl+Shift+S",), obstacle=needs.anything),
        _export_menu(window),
        SEPARATOR,
        Command("quit", _("Quit"), _("Unsaved work is kept and offered next time"), window.close, ("Ctrl+Q",)),
    ])


def _export_menu(window: Window) -> Menu:
    exporter = window.exporter
    return Menu("export", _("Export"), [
        Command("export_parameters", _("Parameters…"), _("As JSON, CSV, .npz or LaTeX, or a Python or R script"),
                exporter.parameters, ("Ctrl+E",), obstacle=needs.single_model, long=_("Export parameters")),
        Command("export_script", _("Script with the data…"),
                _("A Python or R script that holds every fitted row, so whoever has it has your data"),
                partial(exporter.parameters, rows=True), obstacle=needs.fit),
        Command("export_rows", _("Labelled rows…"), _("Every row with its component and posteriors"),
                exporter.rows, ("Ctrl+Shift+E",), obstacle=needs.fit, long=_("Export labelled rows")),
        Command("export_figure", _("Figure…"), _("As PDF, SVG or PNG, at any size"),
                exporter.figure, obstacle=needs.anything),
        Command("export_animation", _("Slides or animation…"), _("The run as a PDF of half-steps, or a GIF"),
                exporter.animation, obstacle=needs.history),
        Command("export_page", _("Web page…"), _("One HTML file that plays the run in any browser"),
                partial(exporter.animation, page=True), obstacle=needs.history, long=_("Export a web page")),
        Command("export_report", _("Report…"), _("One HTML file with figure, parameters, findings and methods"),
                exporter.report, obstacle=needs.fit),
        SEPARATOR,
        Command("copy_figure", _("Copy figure"), _("Copy the canvas as a picture"),
                exporter.copy_figure, ("Ctrl+Shift+C",), obstacle=needs.anything),
        Menu("copy_parameters", _("Copy parameters as"), [
            Command(f"copy_{kind}", text, _("Copy the fitted parameters"),
                    partial(exporter.copy_parameters, kind), obstacle=needs.single_model)
            for kind, text in PARAMETER_KINDS.items()
        ]),
    ])
