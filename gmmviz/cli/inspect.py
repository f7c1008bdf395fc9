"""`gmmviz inspect`: say how a file is read."""

import argparse
import json
from dataclasses import asdict
from typing import Any

import numpy as np

from gmmviz.cli import options
from gmmviz.data.column import shortened
from gmmviz.data.table import Column, Table
from gmmviz.data.tabular import table_text
from gmmviz.language import _, english

HELP = _("Say how a file is read: its rows, its columns and their roles.")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_table(parser, columns=False)
    parser.add_argument("--json", action="store_true", help=_("Print JSON, for programs."))


def run(arguments: argparse.Namespace) -> None:
    table = options.table_of(arguments)
    columns = [_summary(column) for column in table.columns]
    if arguments.json:
        how = table.options and table.options.to_json()
        found = {"rows": table.rows, "columns": columns, "options": how, "notes": table.notes}
        print(json.dumps(english(found), indent=2))
    else:
        print(_report(table, columns))


def _summary(column: Column) -> dict[str, Any]:
    present = np.empty(0) if column.numbers is None else column.numbers[~np.isnan(column.numbers)]
    mean = None
    if len(present):
        scale = 2.0 ** (np.frexp(np.abs(present).max())[1] - 1)  # exact, and keeps the sum from overflowing
        mean = float((present / scale).mean() * scale)
    summary: dict[str, Any] = {"name": column.name, "role": column.role, "missing": column.missing, "mean": mean}
    if column.error:
        summary |= asdict(column.error)
    if column.bounds is not None and column.role == "feature":
        summary["bounded"] = int((~np.isnan(column.bounds[:, 0])).sum())
    return summary


def _report(table: Table, columns: list[dict[str, Any]]) -> str:
    rows = [(shortened(one["name"]), one["role"], one["missing"], one["mean"]) for one in columns]
    listed = table_text((_("column"), _("role"), _("missing"), _("mean")), rows, "text", digits=6)
    found = table.options.in_words() if table.options else ""
    return "\n".join([f"{table.name}: {table.size_in_words()}", found, "", listed, *table.notes]).rstrip()
