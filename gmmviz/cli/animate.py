"""`gmmviz animate`: one run of plain EM, half-step by half-step."""

import argparse
from pathlib import Path
from typing import Any

from gmmviz import api
from gmmviz.cli import options, view
from gmmviz.cli.progress import follow, progress_bar
from gmmviz.errors import InputError
from gmmviz.files.atomic import check_destination, kind_of
from gmmviz.language import _
from gmmviz.model.search.starts import STARTS

HELP = _("Save a run of EM as a web page that plays it, a GIF, or a PDF with a page for each half-step.")
SHORT_RUN = 20  # iterations


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_table(parser)
    options.add_model(parser)
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="OUT.html|gif|pdf")
    view.add_arguments(parser)


def run(arguments: argparse.Namespace) -> None:
    from gmmviz.figures.animation import KINDS, check_animation, save_animation
    from gmmviz.figures.scenes import scene_of

    inputs = (arguments.file, options.start_file(arguments))
    check_destination(arguments.output, inputs)
    kind = kind_of(arguments.output, KINDS)
    if len(set(arguments.k or ())) > 1 or (arguments.k is None and options.start_file(arguments) is None):
        raise InputError(_("Give one number of components with -k, or a model to start from with --start."))
    table = options.table_of(arguments)
    chosen = options.model_options(arguments, table)
    chosen["start"] = arguments.start or STARTS[0]
    shown = {"columns": chosen["columns"], **view.view_options(arguments)}
    if arguments.iterations is None or arguments.iterations > SHORT_RUN:
        # A mistake in the view shows on the start alone, so nobody waits through a long run to hear of it.
        unmoved: dict[str, Any] = chosen | {"iterations": 0}
        check_animation(scene_of(api.fit(table, **unmoved), table, **shown), kind, **view.page_options(arguments))
    fit = api.fit(table, **chosen, follow=follow)
    scene = scene_of(fit, table, **shown)
    with progress_bar(_("Drawing")) as report:
        save_animation(scene, arguments.output, inputs, report, **view.page_options(arguments))
    text = _("Wrote {path}, which ends at iteration {iteration:,} with log-likelihood {value:.3f}.")
    print(text.format(path=arguments.output, iteration=fit.iterations, value=fit.log_likelihood))
