"""The one step from columns to a table, whatever the file: missing values, roles, layout and notes."""

import itertools
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from gmmviz.arrays import Integers
from gmmviz.data.column import Cells, Column, listed_names
from gmmviz.data.readers.meaning import roles, stacking
from gmmviz.data.readers.meaning.errors import split_scale, with_errors_found
from gmmviz.data.readers.meaning.histogram import with_histogram_found, with_total
from gmmviz.data.readers.meaning.placeholders import without_cells, without_placeholders
from gmmviz.data.readers.options import ReadOptions
from gmmviz.data.readers.text.numerals import value
from gmmviz.data.table import Table, distinct_names
from gmmviz.errors import InputError
from gmmviz.language import _

_MOST_NOTES = 20


@np.errstate(all="ignore")  # a column may hold any number, such as the largest double
def interpreted(
    columns: Sequence[Column],
    headings: Sequence[str],
    options: ReadOptions,
    notes: Sequence[str] = (),
    lines: Integers | None = None,
) -> Table:
    """The table that these columns make.

    `headings` are the names as the file gives them, empty where it gives none. `lines` has each row's line in the
    file, if it has lines. A column that comes with the role "label" or "id" was declared so by its file.
    """
    if not columns or not len(columns[0]):
        raise InputError(_("There are no rows of data."))
    columns = _with_limit_flags(_without_named_values(columns, options))
    named = roles.roles_by_name(columns, headings)
    table = Table(tuple(replace(column, role=role) for column, role in zip(columns, named, strict=True)))
    # The user's choices come before the guesses, which depend on them. Those in a stacked table come after.
    names = {name.strip().casefold() for name in table.names}
    later = {name: role for name, role in options.roles.items() if name.strip().casefold() not in names}
    chosen = {name: role for name, role in options.roles.items() if name not in later}
    table = table.with_roles({name: role for name, role in chosen.items() if role != "error"})
    paired = (name for feature, error in options.errors.items() for name in (feature, split_scale(error)[0]))
    fixed = [table.column(name).name for name in (*chosen, *paired)]

    columns = with_histogram_found(table.columns, fixed)
    if options.total is not None:
        columns = with_total(columns, options.total, distinct_names([*(one.name for one in columns), "count"])[-1])
    columns, said, has_codes = without_placeholders(columns, lines, keep_codes=bool(options.keep_codes))
    table = Table(tuple(with_errors_found(columns, fixed)))
    table = table.with_roles({name: role for name, role in chosen.items() if role == "error"})
    columns = roles.with_roles_by_values(table.with_errors(options.errors).columns, headings, fixed)
    table = Table(tuple(column.with_faults_marked(lines) for column in columns), notes=(*said, *notes))

    stack = stacking.is_one_variable(table, headings) if options.stack is None else options.stack
    table = (stacking.stacked(table) if stack else table).with_roles(later)
    found = replace(options, stack=stack or options.stack, keep_codes=False if has_codes else options.keep_codes)
    return replace(table, options=found, notes=_all_notes(table))


def _without_named_values(columns: Sequence[Column], options: ReadOptions) -> Sequence[Column]:
    named = [number for text in options.missing if (number := value(text, options.decimal or ".")) is not None]
    if not named:
        return columns
    exact = (one.bounds is None or np.isnan(one.bounds[:, 0]) for one in columns)
    return [
        one if one.numbers is None else without_cells(one, np.isin(one.numbers, named) & is_exact)
        for one, is_exact in zip(columns, exact, strict=True)
    ]


def _with_limit_flags(columns: Sequence[Column]) -> list[Column]:
    """Catalogues and laboratories put the < or > of a limit in a column of its own, before the number."""
    joined = list(columns)
    for at, (flags, column) in enumerate(itertools.pairwise(columns), start=1):
        if flags.cells is None or len(flags.cells.texts) > 3 or column.numbers is None or column.bounds is not None:
            continue
        if flags.numbers is None and set() < set(flags.cells.strings()) - {"="} <= {"<", ">"}:
            signs = np.where(np.isnan(column.numbers), "", flags.text())
            bounds = np.full((len(column), 2), np.nan)
            for sign, ends in (("<", [-np.inf, 0]), (">", [0, np.inf])):
                bounds[signs == sign] = column.numbers[signs == sign, None] + ends
            cells = Cells.of(sign.strip("=") + text for sign, text in zip(signs.tolist(), column.text(), strict=True))
            joined[at - 1 : at + 1] = flags.with_role("id"), replace(column, bounds=bounds, cells=cells)
    return joined


def _all_notes(table: Table) -> tuple[str, ...]:
    """Cells that cannot be used come first, then what changes a fit, then what was left out."""
    used = [column for column in table.columns if column.role in ("feature", "error", "count")]
    said = [
        *(column.complaint() for column in used),
        *(column.note for column in used if column.question),
        *(column.note for column in used),
    ]
    if limited := [one.name for one in used if one.bounds is not None and table.count_column() is None]:
        note = _("Limits or ranges, such as <0.5 or 10-15, were read in {names}.")
        said.append(note.format(names=listed_names(limited)))
    for column in used:
        if column.error and not column.error.correlated_with and column.missing > table.column(column.error.of).missing:
            note = _("Column '{name}' has empty cells. A value without an error is given the median error.")
            said.append(note.format(name=column.name))
    notes = list(dict.fromkeys(filter(None, [*said, *table.notes, *(column.note for column in table.columns)])))
    if len(notes) > _MOST_NOTES:
        note = _("There are {count:,} more notes like these.")
        notes[_MOST_NOTES - 1 :] = [note.format(count=len(notes) - _MOST_NOTES + 1)]
    return tuple(notes)
