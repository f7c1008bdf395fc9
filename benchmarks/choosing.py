"""The automatic choice of K and family on small, gappy, wide and long tables, as ratios of time within one run.

python benchmarks/choosing.py [--large] [small resampling gaps wide long process]
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
from search import groups, run_mclust, timed
from statistics_peers import mclust

import gmmviz
from gmmviz.data.examples import load_example

FAITHFUL = Path(__file__).parent.parent / "resources/examples/faithful.csv"
SKLEARN_SCRIPT = """
import sys, numpy, sklearn.mixture
X = numpy.loadtxt(sys.argv[1], delimiter=",", skiprows=1)
print(sklearn.mixture.GaussianMixture(2).fit(X).means_)
"""
WIDE_SCRIPT = """
import sys, time, pathlib, numpy as np, gmmviz
random, columns = np.random.default_rng(0), int(sys.argv[2])
X, labels = random.normal(size=(5000, columns)), random.integers(3, size=5000)
for k in range(3):
    tilt = random.normal(size=(columns, columns)) * 0.5 / columns**0.5 * (sys.argv[1] == "tilted")
    X[labels == k] += X[labels == k] @ tilt + random.normal(size=columns) * 7 / columns**0.5
began, fit = time.perf_counter(), gmmviz.fit(X)
peak = int(pathlib.Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) // 1000
print(fit.covariance, fit.k, round(time.perf_counter() - began, 1), peak)
"""


def example(name):
    table = load_example(name)
    X = table.matrix(table.features)
    return X[~np.isnan(X).any(axis=1)]


def choice(name, X, **options):
    """The seconds that `gmmviz.fit` takes."""
    fit, seconds = timed(lambda: gmmviz.fit(X, **options))
    print(f"  {name}: {fit.covariance} {fit.k}, BIC {fit.bic:.2f}, {seconds:.2f} s", flush=True)
    return seconds


def small(large):
    """Tables under 1,000 rows, beside Mclust()."""
    tables = {name: example(name) for name in ("galaxies", "faithful", "iris", "penguins")}
    tables |= {"600 x 1": groups(600, 1, 3, 1), "900 x 6": groups(900, 6, 4, 2)}
    for (name, X), (family, k, bic, peer) in zip(tables.items(), run_mclust(tables.values()), strict=False):
        print(f"    {float(peer) / choice(name, X):.2f} times as fast as mclust, with {family} {k} and BIC {bic}")


def resampling(large):
    """The bootstrap and the ratio test on Old Faithful, beside mclust's."""
    X = example("faithful")
    peers = mclust(
        X,
        np.ones(len(X)),
        'length(MclustBootstrap(Mclust(X, 2, "VVV", verbose = FALSE), 999, verbose = FALSE))',
        'mclustBootstrapLRT(X, "VVV", 99, maxG = 1, verbose = FALSE)$obs',
    )
    ours = choice("bootstrap", X, k=2, bootstrap=999), choice("ratio test", X, k=1, ratio_test=99)
    print("    {:.2f} and {:.2f} times as fast as mclust".format(*np.array(peers)[:, 0] / ours))


def gaps(large):
    """1,000 x 20, with and without 30% of the cells missing."""
    X = groups(1000, 20, 3, 0)
    gappy = np.where(np.random.default_rng(1).random(X.shape) < 0.3, np.nan, X)
    gmmviz.fit(gappy[:50, :3], k=1)  # loads the compiled loops
    print(f"    {choice('with gaps', gappy) / choice('complete', X):.1f} times as long")


def wide(large):
    """5,000 rows of 1,000 columns, or without --large of 300, beside a tenth as many columns."""
    columns = 1000 if large else 300
    for kind in ("round", "tilted"):
        many, few = (
            subprocess.check_output([sys.executable, "-c", WIDE_SCRIPT, kind, str(each)], text=True).split()
            for each in (columns, columns // 10)
        )
        print(f"  {kind} groups: {' '.join(many)} against {' '.join(few)} (family, K, seconds, MB)")
        print(f"    {float(many[2]) / float(few[2]):.1f} times as long", flush=True)


def long(large):
    """A million rows of two columns, or with --large ten million, beside the best fit of K = 4."""
    X = groups(10_000_000 if large else 1_000_000, 2, 4, 3)
    print(f"    {choice('automatic', X) / choice('K = 4', X, k=4):.1f} times as long")


def process(large):
    """`gmmviz fit -k 2` on Old Faithful as a process, and its first run ever, beside a scikit-learn script."""

    def seconds(*arguments, runs=5, **variables):
        command, environment = [sys.executable, *arguments, FAITHFUL], os.environ | variables
        work = partial(subprocess.run, command, capture_output=True, check=True, env=environment)
        return min(timed(work)[1] for _ in range(runs))

    peer, ours = seconds("-c", SKLEARN_SCRIPT), ("-m", "gmmviz", "fit", "-k2")
    print(f"    {peer / seconds(*ours):.1f} times as fast")
    with tempfile.TemporaryDirectory() as empty:
        print(f"    {peer / seconds(*ours, runs=1, NUMBA_CACHE_DIR=empty):.1f} times as fast with nothing compiled")
        time.sleep(30)  # the compiler goes on in the background


PARTS = {part.__name__: part for part in (small, resampling, gaps, wide, long, process)}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--large", action="store_true", help="larger tables, which take minutes")
    parser.add_argument("parts", nargs="*", choices=[[], *PARTS], metavar="PART")
    arguments = parser.parse_args()
    gmmviz.fit(example("iris"), k=[2, 3], bootstrap=2)  # loads the compiled loops
    for name in arguments.parts or PARTS:
        print(PARTS[name].__doc__)
        PARTS[name](arguments.large)


if __name__ == "__main__":
    main()
