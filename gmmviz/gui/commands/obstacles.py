"""Why a command cannot act yet. Each function gives the reason for its tooltip, or None if nothing is in the way."""

from gmmviz.language import _
from gmmviz.workbench.bench import Bench


def points(bench: Bench) -> str | None:
    return None if bench.document.data.rows else _("There are no points yet: click on the canvas or open a file.")


def model(bench: Bench) -> str | None:
    return None if bench.document.mixture else _("There is no model yet: press Step, or choose Model > Type a model.")


def data_view(bench: Bench) -> str | None:
    return None if "data" in bench.document.view.stage else _("The Data view is not on the stage.")


def two_columns(bench: Bench) -> str | None:
    return None if len(bench.document.data.outputs) == 2 else _("This needs a model of exactly two columns.")


def anything(bench: Bench) -> str | None:
    return model(bench) and points(bench)


def editable_or_none(bench: Bench) -> str | None:
    return _("These are the mixtures of classes: use the Classes tab.") if bench.document.class_of else None


def single_model(bench: Bench) -> str | None:
    return model(bench) or editable_or_none(bench)


def fit(bench: Bench) -> str | None:
    waiting = None if bench.document.step else _("The start is still being made.")
    return points(bench) or single_model(bench) or waiting


def cut_off(bench: Bench) -> str | None:
    document = bench.document
    usable = len(document.data.columns) == 1 and document.k > 1 and not document.method.k_means
    return fit(bench) or (None if usable else _("This needs one column, fitted by EM with two components or more."))


def fitted_selection(bench: Bench) -> str | None:
    return fit(bench) or selection(bench)


def convergence(bench: Bench) -> str | None:
    step = bench.document.step
    return fit(bench) or (None if step and step.converged else _("Run EM until it converges first."))


def history(bench: Bench) -> str | None:
    run = bench.document.run
    return None if run and len(run.steps) > 1 and (bench.document.half or run.finished) else _("Take a step first.")


def stepping(bench: Bench) -> str | None:
    return points(bench) or (_("EM has converged. Press Reset to watch again.") if bench.document.at_end else None)


def running(bench: Bench) -> str | None:
    return None if bench.player.running else stepping(bench)


def going_back(bench: Bench) -> str | None:
    document = bench.document
    moved = document.run is not None and (document.half > document.at(0).half or bench.player.target is not None)
    return None if moved or bench.player.running else _("This is the start of the curve.")


def resetting(bench: Bench) -> str | None:
    return None if bench.document.iteration else going_back(bench)


def drawing(bench: Bench) -> str | None:
    reason = _("A place on this projection is not a whole row, so points cannot be drawn.")
    return None if bench.document.data.drawable else reason


def labels(bench: Bench) -> str | None:
    return None if bench.document.data.label_column else _("The data has no label column.")


def selection(bench: Bench) -> str | None:
    return single_model(bench) or (
        _("Select a component in the table first.") if bench.focus.component is None else None
    )


def selection_of_several(bench: Bench) -> str | None:
    return selection(bench) or (_("There is only one component.") if bench.document.k == 1 else None)


def grouped_selection(bench: Bench) -> str | None:
    grouping, component = bench.document.grouping, bench.focus.component
    grouped = grouping is not None and component is not None and grouping.labels.count(grouping.labels[component]) > 1
    return selection(bench) or (None if grouped else _("This component is not in a group with others."))


def past(bench: Bench) -> str | None:
    return None if bench.history.past else _("There is nothing to undo.")


def future(bench: Bench) -> str | None:
    return None if bench.history.future else _("There is nothing to redo.")
