"""Rows as CSV: a table with each row's results, or a sample. They are worked out and written a block at a time."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from gmmviz.arrays import Booleans, Floats, Integers
from gmmviz.data.table import Table
from gmmviz.data.tabular import FORMULA, NUMBER, table_text
from gmmviz.errors import InputError
from gmmviz.files.atomic import Destination, Protected, atomic_write
from gmmviz.fitting.fit import NOISE_NAME, Fit
from gmmviz.language import _
from gmmviz.model.observations.base import Observations

Progress = Callable[[float], None] | None

CELLS_PER_BLOCK, THREADS = 300_000, 2
# Excel takes a number much smaller than this for text.
LEAST_POSTERIOR = 1e-300
# CSV under one of these names would open as a damaged file.
OTHER_FORMATS = (".xlsx", ".xls", ".ods", ".parquet", ".npy", ".npz", ".json", ".gz", ".zip")


@dataclass(frozen=True)
class Rows:
    header: Sequence[str]
    count: int
    block: Callable[[slice], list[Any]]  # a pyarrow array for each column
    ascii_cells: bool

    def save(self, path: Destination, protect: Protected = (), progress: Progress = None) -> None:
        ending = Path(path).suffix.lower()
        if ending in OTHER_FORMATS:
            message = _("Cannot write rows as {name}. End the name with .csv, which Excel opens.")
            raise InputError(message.format(name=Path(path).name))
        with atomic_write(path, protect) as file:
            # Excel reads UTF-8 only behind a byte-order mark. Plain ASCII goes without, since it trips other tools.
            if not (self.ascii_cells and all(map(str.isascii, self.header))):
                file.write("\ufeff".encode())
            self.write(file, "tsv" if ending == ".tsv" else "csv", progress)

    def write(self, file: BinaryIO, kind: str = "csv", progress: Progress = None) -> None:
        import pyarrow as pa
        from pyarrow import csv

        file.write(table_text(self.header, [], kind).encode())
        options = csv.WriteOptions(include_header=False, delimiter="\t" if kind == "tsv" else ",", batch_size=8192)

        def as_text(cells: list[Any]) -> Any:
            csv.write_csv(pa.record_batch(cells, names=list(self.header)), buffer := pa.BufferOutputStream(), options)
            return buffer.getvalue()

        # Turning numbers into text takes most of the time, and pyarrow lets several threads do it at once.
        size = max(CELLS_PER_BLOCK // len(self.header), 1000)
        with ThreadPoolExecutor(THREADS) as threads:
            for first in range(0, self.count, THREADS * size):
                last = min(first + THREADS * size, self.count)
                blocks = (self.block(slice(start, min(start + size, last))) for start in range(first, last, size))
                for done, text in enumerate(threads.map(as_text, blocks), start=1):
                    file.write(text)
                    if progress is not None:
                        progress(min(first + done * size, last) / self.count)


def save_labelled_rows(
    table: Table,
    fit: Fit,
    path: Destination,
    *,
    expected: bool = False,
    protect: Protected = (),
    progress: Progress = None,
) -> None:
    """Write every row and column of the table, then the results. An exception from `progress` cancels."""
    labelled_rows(table, fit, expected=expected).save(path, [*protect, table.source, *fit.protected], progress)


def labelled_rows(table: Table, fit: Fit, *, expected: bool = False, columns: Sequence[str] = ()) -> Rows:
    """`columns` are the table's own for the model's, where they cannot be matched by name."""
    import pyarrow as pa

    problem = fit.problem_for(table, columns)
    columns, values, observations = problem.columns, problem.values, problem.observations
    raw = table.matrix(columns) if expected else values
    originals = [column.arrow() for column in table.columns]
    added = [*_component_header(fit), *(f"posterior_{label}" for label in fit.labels), "uncertainty", "log_density"]
    added += [f"expected_{name}" for name in columns] * expected
    added += _group_header(fit)

    def block(rows: slice) -> list[Any]:
        left_out = np.isfinite(values[rows]).sum(axis=1) == 0
        known = observations.take(rows)
        log_density, posteriors = fit.mixture.evaluate(known)
        if (weighted := fit.posterior_mixture) is not fit.mixture:
            posteriors = weighted.predict_proba(known)
        posteriors = np.where(posteriors < LEAST_POSTERIOR, 0.0, posteriors)
        results = [*posteriors.T, np.maximum(1 - posteriors.max(axis=1), 0), log_density]
        if expected:
            results += list(_filled(fit, known, raw[rows]).T)
        return [
            *(kept_as_text(cells[rows]) for cells in originals),
            *_components(fit, posteriors.argmax(axis=1), left_out),
            *(pa.array(result, mask=left_out) for result in results),
            *_groups(fit, posteriors.argmax(axis=1), left_out),
        ]

    ascii_cells = all(map(is_ascii, originals)) and all(map(str.isascii, fit.labels + _group_names(fit)))
    return Rows([*table.names, *apart_from(table.names, added)], table.rows, block, ascii_cells)


def sampled_rows(fit: Fit, n: int, seed: int = 0) -> Rows:
    """New rows in the original units, with the component that each came from."""
    import pyarrow as pa

    points, components = fit.sample(n, seed)

    def block(rows: slice) -> list[Any]:
        return [*map(pa.array, points[rows].T), *_components(fit, components[rows], None)]

    header = [*fit.columns, *apart_from(fit.columns, _component_header(fit))]
    return Rows(header, n, block, all(map(str.isascii, fit.labels)))


def _component_header(fit: Fit) -> list[str]:
    return ["component"] if _only_numbered(fit) else ["component", "component_name"]


def _components(fit: Fit, terms: Integers, left_out: Booleans | None) -> list[Any]:
    """Numbers from 1, with 0 for noise as in mclust, and names if there are any."""
    import pyarrow as pa

    numbers = pa.array((terms + 1) % (fit.k + 1), mask=left_out)
    if _only_numbered(fit):
        return [numbers]
    return [numbers, kept_as_text(pa.array(fit.labels)).take(pa.array(terms, mask=left_out))]


def _group_names(fit: Fit) -> tuple[str, ...]:
    return fit.grouping.names if fit.grouping is not None and any(fit.grouping.names) else ()


def _group_header(fit: Fit) -> list[str]:
    return ["component_group_name", "component_group"] if _group_names(fit) else ["component_group"]


def _groups(fit: Fit, terms: Integers, left_out: Booleans) -> list[Any]:
    """Any names, and then numbers from 1 with 0 for noise."""
    import pyarrow as pa

    numbers = pa.array(np.append(fit.groups + 1, 0)[terms], mask=left_out)
    names = _group_names(fit)
    return [kept_as_text(pa.array([NOISE_NAME, *names])).take(numbers), numbers] if names else [numbers]


def _only_numbered(fit: Fit) -> bool:
    return fit.labels == tuple(str(number + 1) for number in range(fit.k))


def _filled(fit: Fit, known: Observations, raw: Floats) -> Floats:
    """The raw rows, each inexact cell holding its expected value in the fitted units, carried back to the original."""
    from gmmviz.model.missing import expected_values

    filled = expected_values(known, fit.mixture)
    exact = filled == known.values
    if fit.recipe.rotates:
        exact = exact.all(axis=1, keepdims=True)
    return np.where(exact, raw, filled if fit.transform is None else fit.transform.invert(filled))


def apart_from(taken: Sequence[str], names: list[str]) -> list[str]:
    """The names, all under one prefix if any is taken, so that they still read as a set."""
    known = {name.strip().casefold() for name in taken}
    prefixes = ("" if number == 0 else "gmm_" if number == 1 else f"gmm{number}_" for number in count())
    prefix = next(prefix for prefix in prefixes if known.isdisjoint((prefix + name).casefold() for name in names))
    return [prefix + name for name in names]


def _is_text(cells: Any) -> bool:
    import pyarrow as pa

    return pa.types.is_string(cells.type) or pa.types.is_large_string(cells.type)


def is_ascii(cells: Any) -> bool:
    import pyarrow.compute as pc

    return not _is_text(cells) or pc.all(pc.string_is_ascii(cells), min_count=0).as_py()


def kept_as_text(cells: Any) -> Any:
    """`tabular.spreadsheet_text`, for a whole column at once."""
    import pyarrow as pa
    import pyarrow.compute as pc

    if isinstance(cells, pa.ChunkedArray):
        cells = cells.combine_chunks()
    if not _is_text(cells) or not pc.any(formulas := pc.match_substring_regex(cells, FORMULA)).as_py():
        return cells
    marked = pc.utf8_replace_slice(cells, 0, 0, "'")
    return pc.if_else(pc.and_not(formulas, pc.match_substring_regex(cells, NUMBER)), marked, cells)
