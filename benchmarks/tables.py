"""CPU seconds for the work around a fit, on a tall table and a wide one, beside ten iterations of EM."""

import tempfile
import time
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import csv

import gmmviz
from gmmviz.fitting.problem import Problem
from gmmviz.fitting.record import findings_for
from gmmviz.fitting.screening import screened
from gmmviz.model.groups.joining import find_groups


def timed(name, work, *arguments, **keywords):
    start = time.process_time()
    result = work(*arguments, **keywords)
    print(f"  {name:<32}{time.process_time() - start:6.2f}", flush=True)
    return result


def measure(rows: int, columns: int, path: Path) -> None:
    print(f"{rows:,} x {columns:,}")
    random = np.random.default_rng(0)
    classes, means = random.integers(4, size=rows), np.arange(4.0)[:, None].repeat(columns, 1) * 3 / columns**0.5
    values = random.normal(means[classes]).round(4)
    csv.write_csv(pa.table({f"c{at}": column for at, column in enumerate(values.T)} | {"sex": classes % 2}), path)
    table = timed("read", gmmviz.read, path)
    problem = timed("screen", screened, Problem.of(table))
    start = gmmviz.Mixture(np.full(4, 0.25), means, [np.eye(columns)] * 4)
    fit = timed(
        "ten iterations and their record", gmmviz.fit, table, 4, "diag", start=start, iterations=10, tolerance=0
    )
    timed("findings", findings_for, Problem.of(table), fit.steps[-1], fit.method, None)
    timed("groups", find_groups, problem.points, fit.mixture, fit.method)
    timed("describe", gmmviz.describe, fit)
    timed("another sample", gmmviz.compare_samples, fit, [table])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        for shape in ((10_000_000, 2), (5000, 1000)):
            measure(*shape, Path(folder) / "table.csv")
