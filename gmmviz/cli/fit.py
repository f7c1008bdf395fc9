"""`gmmviz fit`: fit a mixture, print a summary and save it."""

import argparse
from dataclasses import replace
from pathlib import Path

from gmmviz import api
from gmmviz.cli import options
from gmmviz.cli.progress import follow
from gmmviz.data.table import Table
from gmmviz.errors import InputError
from gmmviz.explain.description import TitledTable
from gmmviz.explain.fit_table import fit_table
from gmmviz.explain.printed import summary
from gmmviz.figures.plotting import finished_for_report, report
from gmmviz.files.atomic import check_destination
from gmmviz.files.model_file import load_model
from gmmviz.files.parameters import parameters_kind, save_parameters
from gmmviz.files.scripts import SCRIPTS, check_script_size
from gmmviz.files.tables import KINDS, save_tables
from gmmviz.fitting.application.within import within
from gmmviz.fitting.fit import Fit
from gmmviz.fitting.fit_table import complete, families_of, fit_rows
from gmmviz.fitting.settings import Settings
from gmmviz.language import _
from gmmviz.model.selection.sweep import CRITERIA

HELP = _("Fit a mixture to a table, and print a summary.")

SEVERAL_K = _("A fit table compares several K, as with -k 1-6. It takes no start.")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_table(parser)
    options.add_model(parser)
    parser.add_argument("--criterion", type=str.lower, choices=CRITERIA, help=_("How to compare models (default bic)."))
    options.add_declared(parser, Settings, "finish_all")
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        action="append",
        default=[],
        metavar="MODEL.json",
        help=_("Save the model as .json, .npz, .csv, .tex, .py or .R. It may be repeated."),
    )
    parser.add_argument("--with-rows", action="store_true", help=_("Put the fitted rows inside a .py or .R script."))
    parser.add_argument("--report", type=Path, metavar="REPORT.html", help=_("Save a self-contained report."))
    tabled = _("Print and save the criteria of each K. With --ratio-test, each K is tested against K - 1.")
    parser.add_argument("--fit-table", type=Path, action="append", default=[], metavar="TABLE.csv|tex", help=tabled)
    options.add_declared(parser.add_argument_group(_("uncertainty")), Settings, "bootstrap", "level", "ratio_test")
    options.add_declared(parser.add_argument_group(_("the cut-off")), Settings, "cut_off", "specificity")
    add = parser.add_argument_group(_("fitting again within a component or group")).add_argument
    add("--within", type=Path, metavar="MODEL.json", help=_("Fit only the rows in one of this model's classes."))
    add("--component", type=int, metavar="N", help=_("Which component of that model, from 1."))
    add("--group", type=int, metavar="N", help=_("Which group of that model, from 1."))


def run(arguments: argparse.Namespace) -> None:
    inputs = (arguments.file, options.start_file(arguments), arguments.within)
    outputs = [*arguments.output, *arguments.fit_table, *filter(None, [arguments.report])]
    for path in arguments.output:
        check_destination(path, inputs)
    kinds = {parameters_kind(path) for path in arguments.output}
    if arguments.with_rows and kinds.isdisjoint(SCRIPTS):
        raise InputError(_("--with-rows is for scripts. Add -o MODEL.py or -o MODEL.R."))
    check_destination(arguments.report, inputs, ("html", "htm"))
    for path in arguments.fit_table:
        check_destination(path, inputs, KINDS)
        if arguments.start or len(set(arguments.k or ())) == 1:
            raise InputError(SEVERAL_K)
    if len({path.resolve() for path in outputs}) < len(outputs):
        raise InputError(_("Two outputs have the same name. Give each its own."))

    table = options.table_of(arguments)
    chosen = options.model_options(arguments, table)
    table = _within(table, arguments)
    chosen["finish_all"] = arguments.finish_all
    fitted = chosen["columns"] or table.features
    if arguments.with_rows and not chosen.get("pca"):
        check_script_size(table.rows * len(fitted))
    fit = api.fit(table, **chosen, follow=follow)
    fit, tables = _with_fit_table(fit, arguments) if arguments.fit_table else (fit, [])
    fit = finished_for_report(fit, follow) if arguments.report else fit
    text = "\n\n".join([summary(fit), *(each.text() for each in tables)])
    try:
        for path in arguments.fit_table:
            save_tables(tables, path, inputs)
        # Scripts come last, as one may be too large, and that should not cost the model.
        for path in sorted(arguments.output, key=lambda path: parameters_kind(path) in SCRIPTS):
            save_parameters(fit, path, inputs, rows=arguments.with_rows)
        if arguments.report:
            report(fit, arguments.report, inputs)
    finally:
        print(text)  # a full disk should not cost the result of a long fit
    if outputs:
        print("\n" + _("Wrote {path}").format(path=", ".join(map(str, outputs))))


def _within(table: Table, arguments: argparse.Namespace) -> Table:
    named = {name: number - 1 for name in ("component", "group") if (number := getattr(arguments, name)) is not None}
    if named and arguments.within is None:
        raise InputError(_("--component and --group go with --within MODEL.json. For a number of groups use --groups."))
    return table if arguments.within is None else within(load_model(arguments.within), table, **named)


def _with_fit_table(fit: Fit, arguments: argparse.Namespace) -> tuple[Fit, list[TitledTable]]:
    """The table lists the covariance types that were named, or else that of the fit."""
    if fit.sweep is None or fit.points is None:
        raise InputError(SEVERAL_K)
    named = arguments.covariance and "all" not in map(str.lower, arguments.covariance)
    families = families_of(fit.sweep) if named else [fit.covariance]
    sweep = follow(complete(fit.points, fit.sweep, families, arguments.ratio_test, arguments.seed), _("Fit table"))
    return replace(fit, sweep=sweep), [fit_table(fit_rows(fit.points, sweep, families))]
