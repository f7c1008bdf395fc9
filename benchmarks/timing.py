"""What the speed benchmarks share: their data, their clock and their peer."""

import time
import warnings

import numpy as np
from sklearn.mixture import GaussianMixture
from threadpoolctl import threadpool_limits


def overlapping(rows, columns, k, seed=0):
    """Tilted groups that overlap, so that every component matters to most rows and EM keeps moving."""
    random = np.random.default_rng(seed)
    X, groups = random.normal(size=(rows, columns)), random.integers(k, size=rows)
    for group in range(k):
        mixing = np.eye(columns) + random.normal(size=(columns, columns)) * 0.4 / np.sqrt(columns)
        X[groups == group] = X[groups == group] @ mixing + random.normal(size=columns) * 4 / np.sqrt(columns)
    return X


def seconds(work, repeats=3):
    """The best of a few runs."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def peer_seconds(work, repeats=2):
    """The better of one and two threads."""
    times = []
    for threads in (1, 2):
        with threadpool_limits(threads), warnings.catch_warnings(action="ignore"):
            times.append(seconds(work, repeats))
    return min(times)


def peer_iteration(X, k, covariance="full"):
    """Seconds for one scikit-learn iteration: its E-step and M-step alone, without the checks in `fit`."""
    peer = GaussianMixture(k, covariance_type=covariance, max_iter=5, init_params="k-means++", random_state=0)
    with warnings.catch_warnings(action="ignore"):
        peer.fit(X[:20_000])
    return peer_seconds(lambda: peer._m_step(X, peer._e_step(X)[1]), 2 if X.size > 50_000 else 30)
