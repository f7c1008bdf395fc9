"""The Model menu: stepping through EM, editing components, and the long analyses."""

from collections.abc import Callable
from functools import partial
from typing import Any

from gmmviz.gui.commands import obstacles as needs
from gmmviz.gui.dialogs.application import CutOffDialog, fit_within
from gmmviz.gui.dialogs.results import DescriptionDialog, FitTableDialog
from gmmviz.gui.menus import SEPARATOR, Command, Menu
from gmmviz.gui.widgets import open_dialog
from gmmviz.gui.window import Window
from gmmviz.language import _
from gmmviz.model.groups.grouping import Grouping
from gmmviz.model.variations.k_means import k_means_obstacle
from gmmviz.workbench import analyses, components, edits
from gmmviz.workbench.bench import Bench
from gmmviz.workbench.document import Document
from gmmviz.workbench.player import SPEEDS, Player

LOCKS = {
    "weight": (_("Lock weight"), _("EM leaves this component's weight alone and fits the rest")),
    "mean": (_("Lock mean"), _("EM leaves this component's mean alone and fits the rest")),
    "covariance": (_("Lock covariance"), _("EM leaves this component's covariance alone and fits the rest")),
}


def _change_speed(player: Player, by: int) -> None:
    player.speed = SPEEDS[min(max(SPEEDS.index(player.speed) + by, 0), len(SPEEDS) - 1)]


def _type_model(window: Window) -> None:
    window.bench.pause()
    window.bench.edit(_("Type a model"), edits.with_typed_model)
    window.side.show_tab("model")


def _needs_distances(bench: Bench) -> str | None:
    if bench.document.method.k_means:
        return None
    # The rows on show are ready. Those of a newer edit would have to be gathered here, on the window's thread.
    shown = bench.picture.scene.observations if bench.picture else None
    return needs.points(bench) or (None if shown is None else k_means_obstacle(shown))


def _toggle_k_means(bench: Bench) -> None:
    method = bench.document.method
    bench.pause()
    bench.edit(_("Change method"), edits.with_start_and_method, None, method.changed(k_means=not method.k_means))


def _ratio_test(window: Window) -> None:
    window.side.show_tab("model").toggle_advanced(show=True)
    analyses.ratio_test(window.bench)


# fmt: off
def menu(window: Window) -> Menu:
    bench, player = window.bench, window.bench.player
    return Menu("model", _("&Model"), [
        Command("run", lambda: _("Pause") if player.running else _("Run"), _("Run EM to convergence, or pause"),
                lambda: bench.pause() if player.running else bench.run(), ("Space",),
                lambda: "pause-fill" if player.running else "play-fill", needs.running,
                long=_("Run or pause"), accent=True),
        Command("step", _("Step"), _("One whole iteration"), bench.step, ("Right",), "caret-right", needs.stepping),
        Command("half_step", lambda: _("E-step") if bench.document.e_step_is_next else _("M-step"),
                _("Half an iteration: E recolours the points, M moves the ellipses"), partial(bench.step, half=True),
                ("Shift+Right", "PgDown"), "circle-half", needs.stepping, long=_("E-step or M-step")),
        Command("back", _("Back"), _("One iteration back"), bench.back, ("Left",), "caret-left", needs.going_back),
        Command("half_back", _("Half-step back"), _("Take back the last E-step or M-step"),
                partial(bench.back, half=True), ("Shift+Left", "PgUp"), obstacle=needs.going_back),
        Command("reset", _("Reset"), _("Back to the start"), bench.reset, ("R",), "skip-back", needs.resetting),
        Menu("speed", _("Speed"), [
            Command("faster", _("Faster"), _("More iterations a second"), partial(_change_speed, player, 1), ("]",)),
            Command("slower", _("Slower"), _("Fewer iterations a second"), partial(_change_speed, player, -1), ("[",)),
            Command("speed_max", _("Full speed"), _("As fast as it goes"),
                    partial(_change_speed, player, len(SPEEDS)), ("Ctrl+]",)),
        ]),
        SEPARATOR,
        Command("new_start", _("New start"), _("Another first guess; this run stays as a faint curve"),
                lambda: bench.edit(_("New start"), edits.with_new_start), ("N",), obstacle=needs.points,
                short=_("New")),
        Command("k_means", _("k-means"), _("Lloyd's algorithm in place of EM, from the same start"),
                partial(_toggle_k_means, bench), obstacle=_needs_distances,
                checked=lambda: bench.document.method.k_means),
        Command("type_model", _("Type a model"), _("Plain components to type over in the table; no data is needed"),
                partial(_type_model, window), ("T",)),
        _component_menu(bench),
        SEPARATOR,
        Command("best_fit", _("Best fit"), _("Search many starts for the best fit with this K"),
                partial(analyses.best_fit, bench), ("B",), "magic-wand", needs.points),
        Menu("compare", _("Compare models"), [
            Command("choose_k", _("Choose K"), _("Compare numbers of components and covariance types"),
                    lambda: window.side.show_tab("choose_k").compare(), ("K",), obstacle=needs.points),
            Command("held_out", _("Try fewer components"),
                    _("Find the K up to this one that best explains unseen rows"),
                    partial(analyses.held_out, bench), obstacle=needs.points),
            Command("ratio_test", _("Test K against K + 1"), _("A bootstrap likelihood-ratio test"),
                    partial(_ratio_test, window), obstacle=needs.points, short=_("Test K + 1")),
            Command("fit_table", _("Fit table…"), _("The criteria, entropy and smallest class for each K"),
                    lambda: open_dialog(FitTableDialog(window, bench)), obstacle=needs.points),
        ]),
        Menu("groups", _("Groups"), [
            Command("find_groups", _("Find groups"), _("Choose the components, and join those that form one group"),
                    partial(analyses.choose_k, bench, title=_("Find groups")), ("Shift+K",), obstacle=needs.points),
            Command("group_components", _("Group these components"), _("Find groups without changing the fit"),
                    partial(analyses.group_components, bench), obstacle=needs.fit),
        ]),
        Menu("results", _("Results"), [
            Command("bootstrap", _("Bootstrap intervals"), _("95% intervals, from refitting 200 resampled tables"),
                    partial(analyses.intervals, bench), obstacle=needs.convergence, short=_("Bootstrap")),
            Command("describe", _("Describe components…"), _("Class counts, average posteriors, and the other columns"),
                    lambda: open_dialog(DescriptionDialog(window, bench)), obstacle=needs.fit),
            Command("cut_off", _("Cut-off…"), _("Its interval, sensitivity and specificity; or set it yourself"),
                    lambda: open_dialog(CutOffDialog(window, bench)), obstacle=needs.cut_off),
        ]),
        Command("classes", _("One mixture per class"), _("Fit each labelled or painted class, and classify by Bayes"),
                lambda: window.side.show_tab("classes"), ("L",)),
        Command("sample", _("Sample new points"), _("Draw 100 points from the model, shown as rings beside the data"),
                partial(analyses.sample, bench), ("G",), obstacle=needs.model),
    ])


def _component_menu(bench: Bench) -> Menu:
    def on_selected(label: str, edit: Callable[..., Document], *arguments: Any) -> Callable[[], object]:
        return lambda: bench.edit(label, edit, bench.focus.component, *arguments)

    def lock(part: str) -> Command:
        text, tip = LOCKS[part]
        return Command(f"lock_{part}", text, tip, on_selected(text, components.with_lock_toggled, part),
                       obstacle=needs.selection,
                       checked=lambda: (bench.focus.component, part) in bench.document.method.locks)

    return Menu("component", _("Component"), [
        Command("add_component", _("Add"), _("Another component, where the points are worst explained"),
                lambda: bench.edit(_("Add component"), components.added), ("A",), obstacle=needs.editable_or_none,
                long=_("Add component")),
        Command("split_component", _("Split"), _("Cut the selected component in two"),
                on_selected(_("Split component"), components.split), obstacle=needs.selection),
        Command("merge_component", _("Merge with nearest"), _("Join it to the component that it overlaps most"),
                on_selected(_("Merge components"), components.merged), obstacle=needs.selection_of_several),
        # The key marked "delete" on a Mac is Backspace.
        Command("delete_component", _("Delete"), _("The others share its weight"),
                on_selected(_("Delete component"), components.removed), ("Del", "Backspace"),
                obstacle=needs.selection_of_several, long=_("Delete component")),
        Command("part_component", _("Take out of its group"), _("Make the selected component a group by itself"),
                lambda: bench.edit(_("Part group"), edits.with_groups, Grouping.parted, bench.focus.component),
                obstacle=needs.grouped_selection),
        SEPARATOR,
        Command("within_component", _("Fit again within it"), _("Keep only this component's rows; Undo goes back"),
                partial(fit_within, bench, group=False), obstacle=needs.fitted_selection),
        Command("within_group", _("Fit again within its group"), _("Keep only this group's rows; Undo goes back"),
                partial(fit_within, bench, group=True),
                obstacle=lambda bench: needs.fit(bench) or needs.grouped_selection(bench)),
        SEPARATOR,
        *map(lock, LOCKS),
    ])
