"""The EM engine against scikit-learn, in one run."""

import subprocess
import sys
import time
from pathlib import Path

import numpy as np
from sklearn.mixture import GaussianMixture
from timing import overlapping, peer_iteration, peer_seconds, seconds

import gmmviz
from gmmviz.model.method import Method
from gmmviz.model.observations.points import Points
from gmmviz.model.search.starts import make_start

TARGETS = {
    (300, 2, 3): 15, (10_000, 2, 5): 30, (100_000, 2, 8): 50, (1_000_000, 2, 8): 80,
    (100_000, 13, 16): 25, (20_000, 41, 32): 8,
}  # fmt: skip
MEMORY = """
import numpy as np, pathlib, time, gmmviz
X = np.random.default_rng(0).normal(size=(10_000_000, 2))
start = gmmviz.Mixture(np.ones(8) / 8, X[:8], [np.eye(2)] * 8)
def iteration(rows):
    steps = gmmviz.steps(X[:rows], start, tolerance=0)
    return np.median(np.diff([time.perf_counter() for _ in zip(range(9), steps)]))
ratio = iteration(10_000_000) / iteration(1_000_000)
peak = int(pathlib.Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) / 1e3
print(f"10,000,000 x 2, K = 8: {ratio:.1f} times the time of a million, in {peak:.0f} MB")
"""


def iteration(X, k, covariance="full"):
    """Seconds for one iteration through `gmmviz.steps`: the mean over the best of five stretches."""
    steps = gmmviz.steps(X, make_start(Points(X), k, Method(covariance)), covariance=covariance, tolerance=0)
    next(steps)
    time.sleep(0.5)  # the peer's BLAS threads spin for a while after its last call, and would take a core
    stretch = 5 if X.size > 50_000 else 40
    return seconds(lambda: [next(steps) for _ in range(stretch)], 5) / stretch


def show(name, ours, theirs, target):
    print(f"{name:<34}{1e3 * ours:10.3f}{1e3 * theirs:14.2f}{theirs / ours:8.1f}{target:8}", flush=True)


def main():
    print(f"{'':<34}{'gmmviz ms':>10}{'sklearn ms':>14}{'ratio':>8}{'target':>8}")
    for (rows, columns, k), target in TARGETS.items():
        X = overlapping(rows, columns, k)
        show(f"{rows:,} x {columns}, K = {k}", iteration(X, k), peer_iteration(X, k), target)
    X = overlapping(1_000_000, 2, 8)
    print("At 1,000,000 x 2, K = 8:")
    for covariance in ("tied", "diag", "spherical"):
        show(f"  {covariance} iteration", iteration(X, 8, covariance), peer_iteration(X, 8, covariance), 5)
    for kind, theirs in (("k-means++", "k-means++"), ("k-means", "kmeans"), ("random points", "random_from_data")):
        peer = GaussianMixture(8, init_params=theirs, random_state=0)
        ours = seconds(lambda kind=kind: make_start(Points(X), 8, Method(), kind))
        start = peer_seconds(lambda peer=peer: peer._initialize_parameters(X, np.random.RandomState(0)), 1)
        show(f"  start: {kind}", ours, start, 5)
    mixture = make_start(Points(X), 8, Method(), "k-means")
    peer = mixture.to_sklearn()
    for name, argument in (("predict_proba", X), ("score_samples", X), ("sample", len(X))):
        ours, theirs = (lambda model=model, a=argument, n=name: getattr(model, n)(a) for model in (mixture, peer))
        show(f"  {name}", seconds(ours), peer_seconds(theirs), 5)
    if Path("/proc/self/status").exists():
        subprocess.run([sys.executable, "-c", MEMORY], check=True)


if __name__ == "__main__":
    main()
