"""`gmmviz plot`: a table and a model as a figure."""

import argparse
from pathlib import Path

from gmmviz.cli import options, view
from gmmviz.files.atomic import check_destination
from gmmviz.files.model_file import load_model
from gmmviz.language import _

HELP = _("Draw a table and a model as SVG, PDF or PNG.")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", type=Path, metavar="MODEL.json")
    options.add_table(parser)
    parser.add_argument("--label", metavar="COLUMN", help=_("The true classes, for --colouring label."))
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="OUT.svg|pdf|png")
    parser.add_argument("--caption", action="store_true", help=_("Add a line that explains the picture."))
    sample = _("Another table, for --view samples. It may be repeated.")
    parser.add_argument("--sample", dest="files", type=Path, action="append", default=[], metavar="FILE", help=sample)
    view.add_arguments(parser)


def run(arguments: argparse.Namespace) -> None:
    from gmmviz.figures.figure import KINDS, save_figure
    from gmmviz.figures.scenes import scene_of

    inputs = (arguments.model, arguments.file, *arguments.files)
    check_destination(arguments.output, inputs, KINDS)
    fit, table = load_model(arguments.model), options.table_of(arguments)
    columns = options.columns_named(arguments.columns, table)
    others = argparse.Namespace(**vars(arguments) | {"example": None})
    samples = list(options.tables_of(others)) if arguments.files else []
    scene = scene_of(fit, table, columns=columns, samples=samples, **view.view_options(arguments))
    save_figure(scene, arguments.output, protect=inputs, caption=arguments.caption, **view.page_options(arguments))
    print(_("Wrote {path}").format(path=arguments.output))
    options.mention_notes(table, columns or fit.columns)
