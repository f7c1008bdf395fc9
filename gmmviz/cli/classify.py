"""`gmmviz classify`: the most probable class of each row of a table, or the speaker of each recording."""

import argparse
import sys
from collections.abc import Iterator
from pathlib import Path

from gmmviz.cli import options
from gmmviz.cli.progress import progress_bar
from gmmviz.data.audio import recordings as audio
from gmmviz.data.tabular import one_line
from gmmviz.errors import InputError
from gmmviz.files.atomic import check_destination
from gmmviz.files.class_rows import classified_rows, identified_rows
from gmmviz.files.classes_file import load_classes
from gmmviz.fitting.classes import Classes
from gmmviz.language import _

HELP = _("Name the class of each row of a table, or the speaker of each recording.")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("classes", type=Path, metavar="CLASSES.json")
    options.add_table(parser)
    parser.epilog = _("In place of FILE, give a recording, or a FOLDER with recordings at any depth.")
    parser.add_argument("-o", "--output", type=Path, metavar="OUT.csv", help=_("The default is standard output."))


def run(arguments: argparse.Namespace) -> None:
    classes, path = load_classes(arguments.classes), arguments.file
    if path is not None and arguments.example is None and (audio.is_audio(path) or audio.is_folder(path)):
        _recordings(classes, path, arguments)
    elif classes.from_audio:
        raise InputError(_("These classes are speakers, so they need a recording or a folder of them."))
    else:
        _table(classes, arguments)


def _table(classes: Classes, arguments: argparse.Namespace) -> None:
    table = options.table_of(arguments)
    columns = options.columns_named(arguments.columns, table)
    options.deliver(classified_rows(table, classes, columns), arguments.output, (arguments.classes, arguments.file))
    options.mention_notes(table, columns or classes.columns)


def _recordings(classes: Classes, path: Path, arguments: argparse.Namespace) -> None:
    classes.require_audio()
    folder, files = (path, audio.find_recordings(path)[0]) if audio.is_folder(path) else (path.parent, [path])
    if not files:
        message = _("There are no recordings in {path}. Their names must end in {endings}.")
        raise InputError(message.format(path=path, endings=", ".join(audio.READABLE)))
    protect = (arguments.classes, *files)
    if arguments.output is not None:
        check_destination(arguments.output, protect)
    problems = []

    def noted(heard: Iterator[audio.Heard]) -> Iterator[audio.Heard]:
        for one in heard:
            if one.recording is None:
                problems.append(f"{one_line(one.name)}: {one.problem}")
            yield one

    with progress_bar(_("Listening")) as report:
        rows = identified_rows(noted(audio.hear(files, folder, report)), classes)
    if len(problems) == len(files):
        raise InputError(_("There is no usable recording ({problem}).").format(problem=problems[0]))
    options.deliver(rows, arguments.output, protect)
    for problem in problems:
        print(_("No prediction ({problem}).").format(problem=problem), file=sys.stderr)
