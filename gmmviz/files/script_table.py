"""Which file an exported script reads its rows from, and how."""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from gmmviz.data.column import Column
from gmmviz.data.tabular import spreadsheet_text
from gmmviz.fitting.fit import Fit
from gmmviz.fitting.problem import Problem

# Many more distinct limits and ranges than this would be the data themselves.
MOST_WRITTEN = 200


@dataclass(frozen=True)
class ScriptTable:
    name: str  # without its folder, which is nobody else's business
    columns: tuple[str, ...] | tuple[int, ...]  # the model's, any errors, any weights: headings, or places from 0
    separator: str = ","
    decimal: str = "."
    skip: int = 0  # lines before the header
    encoding: str = "utf-8"
    exported: bool = False  # the file is gmmviz's export of labelled rows, and not the user's own

    @property
    def has_header(self) -> bool:
        return isinstance(self.columns[0], str)


def reading_of(fit: Fit) -> dict[str, Any]:
    """What a script's template needs in order to read the table; or nothing, if no table can give it the rows."""
    problem = fit.problem
    if problem is None:
        return {} if fit.deconvolved or fit.censored else {"table": _script_table(fit)}
    if problem.row_errors is not None and fit.deconvolved:
        return {}
    table, names = _script_table(fit), problem.columns
    written = [dict(_written(problem.table.column(name), table)) for name in names if fit.censored]
    if sum(map(len, written)) > MOST_WRITTEN:
        return {}
    return {
        "table": table,
        "written": [*written, *[{}] * bool(fit.weight_column)],
        "bins": list(_bins(problem)),
        "limits": [(names.index(name), side, value) for name, side, value in problem.limits if name in names],
        "errors": list(_errors(fit, names)),
        "weight_scale": _weight_scale(problem) if fit.weight_column else "",
    }


def _script_table(fit: Fit) -> ScriptTable:
    """The table's own file, if an ordinary CSV reader finds the fitted numbers in it. Otherwise, the labelled rows."""
    problem = fit.problem
    errors = [column.name for column in _error_columns(fit)]
    names = (*(problem or fit).columns, *errors, *filter(None, [fit.weight_column]))
    if problem is None or not problem.table.name:
        return ScriptTable("table.csv", names)
    source, options = problem.table.source, problem.table.options
    if source and options and options.separator and options.encoding:
        own = ScriptTable(
            source.name,
            names if options.header_row else tuple(map(problem.table.names.index, names)),
            options.separator if len(options.separator) == 1 else "\t",
            options.decimal or ".",
            max((options.header_row or 0) - 1, 0),
            options.encoding.removesuffix("-sig"),
        )
        if _reads_alike(source, own, problem, names):
            return own
    stem = Path(problem.table.name).stem
    # Labelled rows keep a column with limits as it was written, with its own decimal mark.
    decimal = options.decimal if fit.censored and options and options.decimal else "."
    return ScriptTable(f"{stem}-labelled.csv", tuple(map(spreadsheet_text, names)), decimal=decimal, exported=True)


def _error_columns(fit: Fit) -> list[Column]:
    """The table's columns of errors and of their correlations that the fit used."""
    if fit.problem is None or not fit.deconvolved:
        return []
    fitted = {*fit.problem.columns, None}
    given = (column for column in fit.problem.table.columns if column.name not in fitted)
    return [column for column in given if column.error and {column.error.of, column.error.correlated_with} <= fitted]


def _errors(fit: Fit, names: tuple[str, ...]) -> Iterator[tuple[int, int, int | None, float, bool]]:
    """For each error column: its place, its feature's, any correlated feature's, a factor, and if it is relative."""
    errors = [column.error for column in _error_columns(fit) if column.error]
    for place, error in enumerate(errors, start=len(names)):
        other = names.index(error.correlated_with) if error.correlated_with else None
        averaged = sum(each.of == error.of and not each.correlated_with for each in errors)
        yield place, names.index(error.of), other, error.factor / max(averaged, 1), error.relative


def _written(column: Column, table: ScriptTable) -> Iterator[tuple[str, tuple[float, float]]]:
    """Each cell that is not a plain number, with its ends."""
    if column.bounds is None or column.binned or column.cells is None:
        return
    firsts = column.take(np.unique(column.cells.codes, return_index=True)[1])
    assert firsts.bounds is not None
    for text, number, ends in zip(
        firsts.text(), firsts.checked_numbers().tolist(), firsts.bounds.tolist(), strict=True
    ):
        try:
            is_plain = text.isascii() and float(text.replace(table.decimal, ".")) == number
        except ValueError:
            is_plain = not text
        if not (is_plain and math.isnan(ends[0])):
            cell = spreadsheet_text(text) if table.exported else text
            yield cell.strip(), (number, number) if math.isnan(ends[0]) else tuple(ends)


def _bins(problem: Problem) -> Iterator[tuple[int, str, float, float]]:
    """For a histogram's column: its place, and what to add to a value or to multiply it by for its bin's two ends."""
    for at, column in enumerate(map(problem.table.column, problem.columns)):
        if column.binned and column.bounds is not None and problem.table.count_column(problem.columns):
            present = ~np.isnan(column.checked_numbers())
            values, bounds = column.checked_numbers()[present, None], column.bounds[present]
            is_even = np.ptp(np.diff(bounds)) <= 1e-6 * np.diff(bounds).min()
            below, above = (bounds - values if is_even else bounds / values)[0]
            yield at, "+" if is_even else "*", below, above


def _weight_scale(problem: Problem) -> str:
    """The factor, as code, by which the fit rescaled the column of weights, if it did."""
    points, weights = problem.points, problem.weights
    if weights is None:
        return ""
    scale = points.total / float((weights if points.kept is None else weights[points.kept]).sum())
    return "" if np.isclose(scale, 1, rtol=1e-12) else f"{scale!r} * "


def _reads_alike(path: Path, how: ScriptTable, problem: Problem, names: tuple[str, ...]) -> bool:
    import pyarrow as pa
    from pyarrow import csv

    wanted = [column if isinstance(column, str) else f"f{column}" for column in how.columns]
    columns = [problem.table.column(name) for name in names]
    are_texts = [column.bounds is not None and not column.binned for column in columns]
    kinds = {name: pa.string() if is_text else pa.float64() for name, is_text in zip(wanted, are_texts, strict=True)}
    with suppress(pa.ArrowException, OSError, ValueError):
        found = csv.read_csv(
            path,
            csv.ReadOptions(skip_rows=how.skip, autogenerate_column_names=not how.has_header, encoding=how.encoding),
            csv.ParseOptions(delimiter=how.separator),
            csv.ConvertOptions(
                include_columns=wanted, column_types=kinds, decimal_point=how.decimal, strings_can_be_null=True
            ),
        )
        return all(
            [(cell or "").strip() for cell in cells.to_pylist()]
            == np.where(np.isnan(column.checked_numbers()), "", column.text()).tolist()
            if is_text
            else np.array_equal(cells.to_numpy(), column.checked_numbers(), equal_nan=True)
            for cells, column, is_text in zip(found.columns, columns, are_texts, strict=True)
        )
    return False
