"""`gmmviz check`: where one student's numbers go wrong, or the marks of a whole class."""

import argparse
import json
import re
from dataclasses import asdict
from pathlib import Path

from gmmviz import api
from gmmviz.data.tabular import spreadsheet_bytes, table_text
from gmmviz.errors import InputError
from gmmviz.files.atomic import kind_of, write_bytes
from gmmviz.files.project import SUFFIX, load_project
from gmmviz.homework.answers import PARTS
from gmmviz.homework.checker import judge, task_of
from gmmviz.homework.class_set import INDEX, load_class_set
from gmmviz.homework.exercise import Exercise
from gmmviz.homework.hand_ins import read_hand_ins
from gmmviz.homework.marking import mark, mark_table
from gmmviz.homework.picture import scene_beside
from gmmviz.language import _
from gmmviz.workbench import edits
from gmmviz.workbench.dataset import Dataset
from gmmviz.workbench.document import Document
from gmmviz.workbench.fits import with_fit

HELP = _("Find the first wrong number in one step of EM worked by hand, or mark a class's answers.")
FLAGS = {f"--{part.replace('_', '-')}": title for part, title in PARTS.items()}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    files = _("An exercise or other project; a table, with --start; or, to mark a class, the folder of exercises.")
    add("file", type=Path, metavar="FILE", help=files)
    add("--start", type=Path, metavar="MODEL.json", help=_("The parameters before the step."))
    add("--answers", type=Path, metavar="PATH", help=_("A file of answers or, for a class, a folder or a table."))
    add("--reveal", action="store_true", help=_("After the hint, give the right number."))
    add(
        "-o", "--output", type=Path, help=_("A figure of the components (.png, .pdf, .svg), or a class's marks (.csv).")
    )
    add("--json", action="store_true", help=_("Print JSON, for programs."))
    add = parser.add_argument_group(_("the numbers, a point or a component at a time")).add_argument
    for flag, title in FLAGS.items():
        add(flag, metavar="NUMBERS", help=title)


def prepared(words: list[str]) -> list[str]:
    """The words with each part's numbers joined to its flag, so that they need no quotes and may be negative."""
    joined: list[str] = []
    for word in words:
        flag, equals, _numbers = joined[-1].partition("=") if joined else ("", "", "")
        if flag in FLAGS and re.fullmatch(r"[-−+\d.,;/?eE\s]+", word):
            joined[-1] += (" " if equals else "=") + word
        else:
            joined.append(word)
    return joined


def step_in(file: Path, start: Path | None, first: bool) -> Exercise:
    """From a project, at its `first` iteration or the one on show; or from a table and a model."""
    if file.suffix.lower() == SUFFIX:
        document = load_project(file)
    elif start is None:
        raise InputError(_("A table needs --start MODEL.json, the parameters before the step."))
    else:
        document = edits.opened(Document(), Dataset.of(api.read(file)))
    document = document if start is None else with_fit(document, api.load(start))
    return Exercise.on_show(document, document.run.first_iteration if first and document.run else None)


def run(arguments: argparse.Namespace) -> None:
    typed = {part: numbers for part in PARTS if (numbers := getattr(arguments, part)) is not None}
    if arguments.file.is_dir() or arguments.file.name == INDEX:
        if arguments.answers is None or typed:
            raise InputError(_("To mark a class, give --answers with a folder or a table, and no numbers."))
        return _mark_class(arguments)
    file, answers = arguments.file, arguments.answers
    if arguments.start is None and file.suffix in (".pdf", ".txt") and file.with_suffix(SUFFIX).is_file():
        # A sheet's PDF and its form for the answers stand beside its project.
        file, answers = file.with_suffix(SUFFIX), answers or (file if file.suffix == ".txt" else None)
    exercise = step_in(file, arguments.start, first=True)
    hand_ins = read_hand_ins(answers) if answers else [{}]
    if len(hand_ins) != 1:
        raise InputError(_("These are not one student's answers. To mark a class, give the folder of exercises."))
    task = task_of(exercise.task.X, exercise.task.start, exercise.task.covariance)
    verdict = judge(task, hand_ins[0] | typed)
    if arguments.output is not None:
        from gmmviz.figures.figure import save_figure

        save_figure(scene_beside(task, verdict.theirs, exercise.columns), arguments.output)
    if arguments.json:
        names = ("right", "cause", "message", "hint", "parts", *["answer"] * arguments.reveal)
        print(json.dumps({name: getattr(verdict, name) for name in names}, indent=2))
    else:
        last = verdict.answer if arguments.reveal else verdict.answer and _("Add --reveal for the right number.")
        print("\n".join(filter(None, (verdict.message, verdict.hint, last))))
    return None


def _mark_class(arguments: argparse.Namespace) -> None:
    marks = mark(load_class_set(arguments.file), read_hand_ins(arguments.answers))
    header, rows = mark_table(marks)
    if (path := arguments.output) is not None:
        text = table_text(header, rows, kind_of(path, ("csv", "tsv")))
        write_bytes(path, spreadsheet_bytes(text), [arguments.answers, *arguments.answers.rglob("*")])
    if arguments.json:
        print(json.dumps({"marks": [asdict(each) | {"score": each.score} for each in marks]}, indent=2))
    else:
        print(table_text(header[:-1], (row[:-1] for row in rows), "text"), end="")
