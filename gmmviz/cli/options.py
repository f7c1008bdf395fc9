"""Options that several commands share."""

import argparse
import csv
import re
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from gmmviz.cli import reading
from gmmviz.cli.progress import progress_bar
from gmmviz.data.examples import EXAMPLES, load_example
from gmmviz.data.readers.options import ReadOptions, Role
from gmmviz.data.readers.read import read_table
from gmmviz.data.table import Table
from gmmviz.errors import InputError
from gmmviz.files.atomic import Protected
from gmmviz.files.rows import Rows
from gmmviz.fitting.choice import density_ks
from gmmviz.fitting.settings import Settings
from gmmviz.language import _, ngettext
from gmmviz.model.method import Method
from gmmviz.model.mixture import MOST_COMPONENTS
from gmmviz.model.options import options_of
from gmmviz.model.search.starts import STARTS
from gmmviz.model.variations.locks import LOCKABLE

TRANSFORMS = ("log", "arcsinh", "cofactor", "wrap", "standardise", "pca", "whiten")
# The options that name a column of row weights, with the role that each gives it.
WEIGHTS: dict[str, Role] = {"weights": "id", "counts": "count", "sampling_weights": "id"}


def add_table(parser: argparse.ArgumentParser, several: bool = False, columns: bool = True) -> None:
    if several:
        parser.add_argument("files", nargs="*", type=Path, metavar="FILE", help=_("One table or several."))
    else:
        parser.add_argument("file", nargs="?", type=Path, metavar="FILE", help=_("A table."))
    parser.add_argument("--example", metavar="NAME", help=_("A built-in example, such as faithful, in place of FILE."))
    if columns:
        parser.add_argument("--columns", metavar="A,B", help=_("The columns to use, in order."))
    reading.add_arguments(parser)


def tables_of(arguments: argparse.Namespace) -> Iterator[Table]:
    """One at a time. Files with the same name go by their paths."""
    names = Counter(path.name for path in arguments.files)
    for path in arguments.files or [None]:
        table = table_of(argparse.Namespace(**vars(arguments) | {"file": path}))
        yield replace(table, name=str(path)) if path is not None and names[path.name] > 1 else table


def table_of(arguments: argparse.Namespace) -> Table:
    if (arguments.file is None) == (arguments.example is None):
        raise InputError(_("Give either a FILE or --example NAME."))
    if arguments.file is None:
        options = reading.options_from(arguments)
        if replace(options, roles={}) != ReadOptions():
            raise InputError(_("An example is already read, so of the reading options only --role applies to it."))
        table = load_example(arguments.example).with_roles(options.roles)
    elif (name := str(arguments.file).lower()) in EXAMPLES and not arguments.file.exists():
        raise InputError(_("There is no file {name}. For the example, give --example {name}.").format(name=name))
    else:
        with progress_bar(_("Reading")) as report:
            table = read_table(arguments.file, _with_weights_aside(arguments), report)
    label = getattr(arguments, "label", None)
    return table if label is None else table.with_roles({label: "label"})


def _with_weights_aside(arguments: argparse.Namespace) -> ReadOptions:
    """A histogram's values may run 0, 1, 2, …, and would pass for row numbers if its counts were a feature."""
    options = reading.options_from(arguments)
    aside = {name: role for option, role in WEIGHTS.items() if (name := getattr(arguments, option, None))}
    return replace(options, roles={**options.roles, **aside})


def mention_notes(table: Table, used: Sequence[str]) -> None:
    """Say what the reader left out or assumed. This comes after the work, so that a failure has only one message."""
    for note in table.notes_given(used):
        print(f"{table.name}: {note}", file=sys.stderr)


def add_declared(group: Any, owner: type, *names: str) -> None:
    """Add a flag for each of these options of `owner`, or for all of them."""
    for name in names or options_of(owner):
        each = options_of(owner)[name]
        how = {"action": "store_true"} if each.kind is bool else {"type": each.kind, "metavar": each.metavar}
        group.add_argument(each.flag, default=each.default, help=each.help.replace("%", "%%"), **how)


def add_model(parser: argparse.ArgumentParser) -> None:
    """Add the options that decide a fit."""
    add = parser.add_argument
    add("-k", type=numbers_of_components, help=_("The number of components, or several: 3, 1-9 or 2,4,8."))
    add("--covariance", type=listed, metavar="TYPE", help=_("full, tied, diag, spherical, a code such as VEV, or all."))
    add_declared(parser, Settings, "groups", "seed")
    add("--names", type=_names, default=(), metavar="A,B", help=_("Names for the components, in order."))
    add("--label", metavar="COLUMN", help=_("A column of true classes, which is not fitted."))
    locks = _(
        "Hold parts fixed during the search: 1:mean=0,2:weight=0.3,2:covariance=4. Without values, those of --start."
    )
    add("--lock", dest="locks", type=_locks, metavar="1:mean,2:weight", help=locks)
    add("--ignore-errors", action="store_true", help=_("Take the values as exact, although the table has errors."))

    add = parser.add_argument_group(_("row weights")).add_mutually_exclusive_group().add_argument
    add("--counts", metavar="COLUMN", help=_("How many times each row was observed, as in a histogram."))
    add("--sampling-weights", metavar="COLUMN", help=_("How much of a population each row represents, at any scale."))
    add("--weights", metavar="COLUMN", help=_("Either kind. The values must show which it is."))

    add = parser.add_argument_group(_("detection limits; cells such as <0.5 need neither")).add_argument
    add(
        "--lower-limit", metavar="A,B=0.5", help=_("Values at or under this, or the column's least, are only under it.")
    )
    add(
        "--upper-limit", metavar="A,B=90", help=_("Values at or over this, or the column's greatest, are only over it.")
    )

    run = parser.add_argument_group(_("one run of plain EM"))
    starts = _("A model to start from, or one of: {kinds}.").format(kinds=", ".join(STARTS))
    run.add_argument("--start", metavar="MODEL.json", help=starts)
    add_declared(run, Settings, "iterations", "tolerance")

    add = parser.add_argument_group(_("transforms, which are stored in the model")).add_argument
    add("--log", metavar="A,B", help=_("Take the natural logarithm of these columns, or of all."))
    add("--arcsinh", metavar="A,B", help=_("Take the arcsinh, which is like a logarithm but allows any sign."))
    add("--cofactor", type=_cofactors, metavar="150|A=5,B=150", help=_("Divide by this before taking the arcsinh."))
    add("--wrap", type=periods, metavar="A,B=24", help=_("Cut these hours or angles where their circle is emptiest."))
    add("--standardise", "--standardize", action="store_true", help=_("Scale to mean 0 and standard deviation 1."))
    add("--pca", type=float, metavar="SHARE", help=_("Keep this share of the variance, such as 0.95."))
    add("--whiten", action="store_true", help=_("Fit principal components scaled to variance 1."))

    add_declared(parser.add_argument_group(_("variations of EM")), Method)


def model_options(arguments: argparse.Namespace, table: Table) -> dict[str, Any]:
    """The keywords of `api.fit`."""
    names = ("k", "covariance", "start", "names", "locks", "criterion", *WEIGHTS, *TRANSFORMS)
    given = {name: getattr(arguments, name, None) for name in (*names, *options_of(Settings), *options_of(Method))}
    given |= {name: columns_named(getattr(arguments, name), table) for name in ("columns", "log", "arcsinh")}
    given |= {name: _limits(getattr(arguments, name), table) for name in ("lower_limit", "upper_limit")}
    if arguments.total is not None:
        given["counts"] = None  # the reader has made a new column of counts from the shares
    given["errors"] = False if arguments.ignore_errors else None
    chosen = {name: value for name, value in given.items() if value is not None}
    if arguments.example is None or start_file(arguments) or any(given[name] for name in ("columns", *TRANSFORMS)):
        return chosen
    # An example comes with the transform and the range of K that it has in the window.
    example = EXAMPLES[table.name]
    ks = None if arguments.k or arguments.variational else density_ks(example.k)
    return ({"k": ks, "covariance": "full", "criterion": "aic"} if ks else {}) | chosen | asdict(example.recipe)


def start_file(arguments: argparse.Namespace) -> str | None:
    return None if arguments.start in STARTS else arguments.start


def listed(text: str) -> tuple[str, ...]:
    """Names with commas between. One that holds a comma goes in double quotes."""
    return tuple(name.strip() for line in csv.reader(text.splitlines(), skipinitialspace=True) for name in line)


def _names(text: str) -> tuple[str, ...]:
    return listed(text.encode(errors="replace").decode())  # a terminal may send bytes that are not text


def periods(text: str) -> dict[str, float]:
    """By column, the period after its "=", or 0 if it has none."""
    return {name: float(period or 0) for name, _equals, period in (one.partition("=") for one in listed(text))}


def _cofactors(text: str) -> float | dict[str, float]:
    try:
        return periods(text) if "=" in text else float(text)
    except ValueError:
        message = _("Give a cofactor such as 150, or each column's as in CD4=150,CD8=5, not {text!r}.")
        raise argparse.ArgumentTypeError(message.format(text=text)) from None


def _locks(text: str) -> dict[tuple[int, str], Any]:
    """A value may have commas of its own, as in 1:mean=0,5,2:weight."""
    locks = {}
    for given in re.split(r",(?=[^,]*:)", text):
        found = re.fullmatch(r"\s*([1-9][0-9]{0,8}):(\w+)\s*(?:=(.*))?", given)
        if not found or found[2] not in LOCKABLE:
            message = _("A lock is a component, from 1, and one of {parts}, as in 1:mean or 1:mean=0, not {text!r}.")
            raise argparse.ArgumentTypeError(message.format(parts=", ".join(LOCKABLE), text=given))
        locks[int(found[1]) - 1, found[2]] = found[3] and found[3].split(",")
    return locks


def columns_named(text: str | None, table: Table) -> tuple[str, ...]:
    if text is not None and not text.strip():
        raise InputError(_("A list of columns is empty. Name at least one."))
    return () if text is None else (text,) if text in table.names else listed(text)


def _limits(text: str | None, table: Table) -> dict[str, str | None]:
    """Each column's limit as it was typed, or None where only the column is named."""
    parts = (
        (item, None) if item in table.names or "=" not in item else item.rpartition("=")[::2]
        for item in columns_named(text, table)
    )
    return {name.strip(): value for name, value in parts}


def deliver(rows: Rows, path: Path | None, protect: Protected) -> None:
    """To the file, or to standard output if none is named."""
    if path is None or str(path) == "-":
        if sys.stdout is None:
            raise InputError(_("Standard output is closed. Name a file with -o."))
        sys.stdout.flush()
        rows.write(sys.stdout.buffer)
        return
    with progress_bar(_("Writing")) as report:
        rows.save(path, protect, report)
    message = ngettext("Wrote {count:,} row to {path}", "Wrote {count:,} rows to {path}", rows.count)
    print(message.format(count=rows.count, path=path))


def numbers_of_components(text: str) -> list[int]:
    ks: list[int] = []
    for part in text.split(","):
        found = re.fullmatch(r"\s*(\d{1,9})\s*(?:(?:[-–:]|\.\.)\s*(\d{1,9})\s*)?", part)
        low, high = (int(found[1]), int(found[2] or found[1])) if found else (0, 0)
        if not 1 <= low <= high <= MOST_COMPONENTS:
            message = _("The number of components must be from 1 to {most}, as in 3 or 1-9, not {text!r}.")
            raise argparse.ArgumentTypeError(message.format(most=MOST_COMPONENTS, text=text))
        ks += range(low, high + 1)
    return ks
