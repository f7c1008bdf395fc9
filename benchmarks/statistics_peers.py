"""Each variation of EM beside its peer: the time ratio within one run, and what each reached.

python benchmarks/statistics_peers.py [--quick] [families prior noise weights missing variational intervals test]

The peers are scikit-learn and, where Rscript has it, mclust. A ratio above 1 means that gmmviz is faster.
"""

import argparse
import shutil
import subprocess
import tempfile
import time
import warnings
from collections import deque
from collections.abc import Callable, Iterable
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.mixture import BayesianGaussianMixture

from gmmviz.arrays import Floats, Integers
from gmmviz.model.covariance.families import FAMILIES
from gmmviz.model.em import steps
from gmmviz.model.method import Method
from gmmviz.model.mixture import Mixture
from gmmviz.model.observations.points import Points
from gmmviz.model.search.starts import from_groups, make_start
from gmmviz.model.selection.bootstrap import bootstrap, ratio_test

K = 4
ITERATIONS = 30
R_PREAMBLE = """
suppressMessages(library(mclust))
table <- as.matrix(read.table(commandArgs(TRUE)[1]))
X <- table[, -1]; z <- unmap(table[, 1])
# The second of each pair is for the inner iterations, which would never end with no tolerance.
control <- emControl(tol = c(0, sqrt(.Machine$double.eps)), itmax = c(%d, 1000))
timed <- function(work) { from <- Sys.time(); force(work); cat(as.numeric(Sys.time() - from, "secs"), work, "\\n") }
invisible(me(X, "VVV", z, control = control))
"""


def simulated(rows: int, columns: int, apart: float = 1.2, seed: int = 0) -> tuple[Mixture, Floats, Integers]:
    random = np.random.default_rng(0)
    roots = np.eye(columns) + 0.25 * random.normal(size=(K, columns, columns))
    truth = Mixture(np.ones(K) / K, apart * random.normal(size=(K, columns)), roots @ roots.mT)
    return truth, *truth.sample(rows, seed)


def last(snapshots: Iterable[Any]) -> Any:
    return deque(snapshots, maxlen=1)[0]


def timed(work: Callable[..., float], *arguments: Any) -> tuple[float, float]:
    started = time.perf_counter()
    result = work(*arguments)
    return time.perf_counter() - started, result


def mclust(X: Floats, groups: Integers, *expressions: str) -> list[tuple[float, float]]:
    """The seconds and value of each R expression; NaN without mclust."""
    absent = [(np.nan, np.nan)] * len(expressions)
    if not shutil.which("Rscript"):
        return absent
    with tempfile.TemporaryDirectory() as folder:
        table, script = Path(folder, "table.txt"), Path(folder, "peer.R")
        np.savetxt(table, np.column_stack([groups, X]))
        lines = (f"timed(suppressWarnings({expression}))\n" for expression in expressions)
        script.write_text(R_PREAMBLE % ITERATIONS + "".join(lines), encoding="utf-8")
        run = subprocess.run(["Rscript", script, table], capture_output=True, text=True, check=False, timeout=60)
    results = [line.replace("NA", "nan").split() for line in run.stdout.splitlines()]
    return absent if run.returncode else [(float(seconds), float(value)) for seconds, value in results]


def report(name: str, peer: str, ours: tuple[float, float], theirs: tuple[float, float], what: str) -> None:
    print(f"{name:30} {theirs[0] / ours[0]:7.2f} x {peer:22} {what} {ours[1]:.2f} against {theirs[1]:.2f}", flush=True)


def iterated(points: Points, groups: Integers, method: Method) -> tuple[float, float]:
    """The seconds for a fixed number of M-steps from the groups, and the log-likelihood."""

    def work(count: int) -> float:
        return last(
            islice(steps(points, from_groups(points, groups, K, method), method, tolerance=0), count)
        ).log_likelihood

    work(2)
    return timed(work, ITERATIONS)


def families(quick: bool) -> None:
    for rows, columns in [(300, 3)] if quick else [(300, 3), (10_000, 8)]:
        _, X, groups = simulated(rows, columns)
        codes = [family.code for family in FAMILIES.values()]
        peers = mclust(X, groups, *(f'me(X, "{code}", z, control = control)$loglik' for code in codes))
        for code, theirs in zip(codes, peers, strict=True):
            ours = iterated(Points(X), groups, Method(code))
            report(f"{code}, {rows:,} x {columns}", "mclust me", ours, theirs, "log-likelihood")


def prior(quick: bool) -> None:
    _, X, groups = simulated(500 if quick else 20_000, 4)
    same = f"priorControl(shrinkage = 0, scale = diag(apply(X, 2, mad)^2) / sqrt({K}))"
    (theirs,) = mclust(X, groups, f'me(X, "VVV", z, prior = {same}, control = control)$loglik')
    report("MAP", "mclust me", iterated(Points(X), groups, Method(prior=1)), theirs, "log-likelihood")


def noise(quick: bool) -> None:
    _, X, groups = simulated(500 if quick else 20_000, 4)
    X[::20] = np.random.default_rng(0).uniform(-15, 15, X[::20].shape)
    density = "1 / prod(apply(X, 2, function(x) diff(range(x))))"
    (theirs,) = mclust(X, groups, f'me(X, "VVV", cbind(0.95 * z, 0.05), Vinv = {density}, control = control)$loglik')
    report("noise", "mclust me", iterated(Points(X), groups, Method(noise=True)), theirs, "log-likelihood")


def weights(quick: bool) -> None:
    _, X, groups = simulated(500 if quick else 10_000, 4)
    counts = np.random.default_rng(0).integers(1, 6, len(X))
    (theirs,) = mclust(X.repeat(counts, axis=0), groups.repeat(counts), 'me(X, "VVV", z, control = control)$loglik')
    report(
        "row weights", "mclust, rows repeated", iterated(Points(X, counts), groups, Method()), theirs, "log-likelihood"
    )


def missing(quick: bool) -> None:
    """Neither peer fits rows with gaps, so this is the cost beside the same table without them."""
    for rows, columns in [(500, 4)] if quick else [(100_000, 4), (10_000, 14)]:
        _, X, groups = simulated(rows, columns)
        gaps = np.random.default_rng(0).random(X.shape) < 0.2
        gaps[:, 0] = False
        points = Points(np.where(gaps, np.nan, X))
        ours, whole = iterated(points, groups, Method()), iterated(Points(X), groups, Method())
        report(
            f"missing, {len(np.unique(gaps, axis=0)):,} patterns",
            "complete rows",
            ours,
            whole,
            "log-likelihood",
        )


def variational(quick: bool) -> None:
    _, X, _ = simulated(500 if quick else 10_000, 3, apart=3)
    method = Method(variational=True)

    def ours(rows: Floats) -> float:
        points = Points(rows)
        return np.count_nonzero(last(steps(points, make_start(points, 10, method), method)).mixture.weights > 0.005)

    def theirs(rows: Floats) -> float:
        with warnings.catch_warnings(action="ignore"):
            peer = BayesianGaussianMixture(n_components=10, max_iter=1000, random_state=0).fit(rows)
        return np.count_nonzero(peer.weights_ > 0.005)

    ours(X[:50])
    report("variational Bayes", "scikit-learn", timed(ours, X), timed(theirs, X), f"components left (truly {K})")


def intervals(quick: bool) -> None:
    replicates, tables = (20, 2) if quick else (199, 200)
    truth, X, groups = simulated(600, 2, apart=6)

    def resampled(rows: Floats, seed: int = 0) -> Any:
        points = Points(rows)
        fit = last(steps(points, truth, Method())).mixture
        return last(bootstrap(points, fit, Method(), replicates, seed)).intervals()

    names = "weights", "means", "standard_deviations"
    covered: dict[str, list[float]] = {name: [] for name in names}
    for seed in range(tables):
        found = resampled(truth.sample(len(X), seed)[0], seed)
        for name in names:
            ends, value = getattr(found, name), getattr(truth, name)
            covered[name].append(np.mean((ends[..., 0] <= value) & (value <= ends[..., 1])))
    fit = f'Mclust(X, {K}, "VVV", verbose = FALSE)'
    work = f'100 * mean(apply(summary(MclustBootstrap({fit}, {replicates}, verbose = FALSE), "ci")$pro, 2, diff))'
    ours = timed(lambda: 100 * np.diff(resampled(X).weights).mean())
    report("bootstrap", "MclustBootstrap", ours, *mclust(X, groups, work), "width for weights (%)")
    print("  coverage of 95% intervals:", ", ".join(f"{name} {np.mean(covered[name]):.1%}" for name in names))


def test(quick: bool) -> None:
    _, X, groups = simulated(300, 2)
    replicates = 3 if quick else 99
    (theirs,) = mclust(X, groups, f'mclustBootstrapLRT(X, "VVV", {replicates}, maxG = 1, verbose = FALSE)$obs')
    ours = timed(lambda: last(ratio_test(Points(X), 1, Method(), replicates)).statistic)
    report("likelihood-ratio test", "mclustBootstrapLRT", ours, theirs, "statistic")
    for k, apart in ((1, 0.0), (2, 4.0)):
        truth = Mixture(np.ones(k) / k, apart * np.eye(2)[:k], [np.eye(2)] * k)
        tables = (Points(truth.sample(150, seed)[0]) for seed in range(2 if quick else 100))
        p = np.array([last(ratio_test(table, k, Method(), 9, seed)).p_value for seed, table in enumerate(tables)])
        print(f"  K = {k} is true: p <= 0.1 in {np.mean(p <= 0.1):.0%} of tables, p <= 0.5 in {np.mean(p <= 0.5):.0%}")


PARTS = {part.__name__: part for part in (families, prior, noise, weights, missing, variational, intervals, test)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--quick", action="store_true", help="small tables, as a smoke test")
    parser.add_argument("parts", nargs="*", choices=[[], *PARTS], metavar="PART")
    arguments = parser.parse_args()
    for name in arguments.parts or PARTS:
        PARTS[name](arguments.quick)


if __name__ == "__main__":
    main()
