"""`gmmviz describe`: a model's components in each of some tables, and by the columns that were not fitted."""

import argparse
import json
from pathlib import Path

from gmmviz.cli import options
from gmmviz.explain.application import classes_of, sample_table, samples_text
from gmmviz.explain.printed import summary
from gmmviz.files.atomic import check_destination
from gmmviz.files.model_file import load_model
from gmmviz.files.tables import KINDS, save_tables
from gmmviz.fitting.application.samples import sample_of
from gmmviz.fitting.description import describe
from gmmviz.fitting.settings import Settings
from gmmviz.language import _

HELP = _("Describe a model's components in some tables, and by columns that were not fitted.")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("model", type=Path, metavar="MODEL.json")
    options.add_table(parser, several=True)
    add("--by", metavar="A,B", help=_("The columns to describe the components by. The default is all the others."))
    add("--groups", action="store_true", help=_("Describe the model's groups rather than its components."))
    add("--json", action="store_true", help=_("Print JSON, for programs."))
    options.add_declared(parser, Settings, "level")
    add("--table-of-shares", type=Path, metavar="SHARES.csv|tex", help=_("Save the table of each file's shares."))
    add("--report", type=Path, metavar="REPORT.html", help=_("Save a report of the model and of each file."))


def run(arguments: argparse.Namespace) -> None:
    inputs = (arguments.model, *arguments.files)
    check_destination(arguments.table_of_shares, inputs, KINDS)
    check_destination(arguments.report, inputs, ("html", "htm"))
    fit, samples, described, first = load_model(arguments.model), [], [], None
    grouping = fit.grouping if arguments.groups else None
    for table in options.tables_of(arguments):
        problem = fit.problem_for(table, options.columns_named(arguments.columns, table))
        by, first = options.columns_named(arguments.by, table) or None, first or problem
        samples.append(sample := sample_of(fit, problem, arguments.groups))
        described.append(
            describe(problem, fit.posterior_mixture, fit.labels, by, grouping, arguments.level) if sample.rows else None
        )
        options.mention_notes(table, (*problem.columns, *(described[-1].by if described[-1] else ())))
    if arguments.table_of_shares:
        save_tables([sample_table(fit, samples, arguments.groups)], arguments.table_of_shares, inputs)
    if arguments.report and first is not None:
        from gmmviz.figures.report import save_report
        from gmmviz.figures.scenes import scene_of

        scene = scene_of(fit, first.table, columns=first.columns)
        save_report(fit, None, scene, arguments.report, inputs, samples, arguments.groups)
    if arguments.json:
        classes, weights = classes_of(fit, arguments.groups)
        files = [(own.to_json() if own else {}) | each.to_json() for each, own in zip(samples, described, strict=True)]
        print(json.dumps({"classes": classes, "weights": weights, "level": arguments.level, "files": files}, indent=2))
    else:
        # Of several files, only those with other columns to describe have more to say than their shares.
        details = [summary(each) for each in described if each and (each.by or len(described) == 1)]
        print("\n\n".join([samples_text(fit, samples, arguments.groups), *details]))
