"""`gmmviz train`: a mixture for each class of a table, or for each speaker in a folder of recordings."""

import argparse
from pathlib import Path

from gmmviz.cli import options
from gmmviz.cli.progress import follow, progress_bar
from gmmviz.data.audio import recordings as audio
from gmmviz.data.table import Table
from gmmviz.data.tabular import one_line, table_text
from gmmviz.errors import InputError
from gmmviz.files.atomic import check_destination
from gmmviz.files.class_rows import accuracy_words, class_table, confusion_table
from gmmviz.fitting.classes import Classes, labelled_problem, train_classes
from gmmviz.fitting.settings import Settings
from gmmviz.language import _
from gmmviz.model.classify.training import PRIORS

HELP = _("Fit a mixture to each class of a table, or to each speaker in a folder of recordings.")
# A wider confusion table is of no use on a terminal. The classes file has it all the same.
MOST_CLASSES_SHOWN = 20


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_table(parser)
    parser.epilog = _("In place of FILE, give a FOLDER with a subfolder of recordings for each speaker.")
    add = parser.add_argument
    add("--label", metavar="COLUMN", help=_("The column of classes, unless the table has only one."))
    add("-k", type=options.numbers_of_components, help=_("Components in each class, or a choice: 3, 1-9 or 2,4,8."))
    add("--covariance", default="full", metavar="TYPE", help=_("full (the default), diag, or a code such as VEV."))
    add("--priors", choices=PRIORS, help=_("The default is observed for a table, and equal for speakers."))
    add("--ignore-errors", action="store_true", help=_("Take the values as exact, although the table has errors."))
    options.add_declared(parser, Settings, "seed")
    add("-o", "--output", type=Path, metavar="CLASSES.json", help=_("Save the classes here."))


def run(arguments: argparse.Namespace) -> None:
    check_destination(arguments.output, [arguments.file], ["json"])
    table = _table(arguments)
    problem, label = labelled_problem(table, arguments.label, options.columns_named(arguments.columns, table))
    settings = arguments.k, arguments.covariance, arguments.priors, arguments.seed
    snapshots = train_classes(problem.with_errors(not arguments.ignore_errors), label, *settings)
    classes = follow(snapshots, _("Training")).classes
    assert classes is not None
    if arguments.output is not None:
        classes.save(arguments.output)
    print(_summary(classes))
    if arguments.output is not None:
        print(_("Wrote {path}").format(path=arguments.output))
    options.mention_notes(table, classes.columns)


def _table(arguments: argparse.Namespace) -> Table:
    if arguments.file is None or arguments.example is not None:
        return options.table_of(arguments)
    if audio.is_audio(arguments.file) and not audio.is_folder(arguments.file):
        raise InputError(_("One recording is not enough to train on. Give a folder with a subfolder for each speaker."))
    if not audio.is_folder(arguments.file):
        return options.table_of(arguments)
    if arguments.label is not None or arguments.columns is not None:
        raise InputError(_("--label and --columns are for tables. In a folder, each subfolder's name is its label."))
    with progress_bar(_("Reading")) as report:
        return audio.read_folder(arguments.file, report)


def _summary(classes: Classes) -> str:
    inputs = _("13 MFCCs a frame") if classes.from_audio else one_line(", ".join(classes.columns))
    heading = _("{count} classes of {label}, {covariance} covariance")
    parts = [
        heading.format(count=len(classes.names), label=one_line(classes.label), covariance=classes.covariance),
        _("Columns: {names}").format(names=inputs) + "\n",
        table_text(*class_table(classes), "text", 3),
        accuracy_words(classes) + "\n",
    ]
    if classes.accuracy is not None and len(classes.names) <= MOST_CLASSES_SHOWN:
        parts.append(table_text(*confusion_table(classes), "text"))
    return "\n".join([*parts, *classes.notes]).rstrip()
