"""The few directions in which the rows of a wide table vary most. Starts and splits look for groups along these."""

import numpy as np

from gmmviz.arrays import Floats

AXES, ROUNDS = 32, 2


def leading_coordinates(rows: Floats, weights: Floats, scale: Floats, count: int = AXES) -> Floats:
    """Rows (N, D), in units of `scale`, along about their `count` longest axes, by subspace iteration."""
    rows = rows - weights @ rows / weights.sum()
    rows /= scale
    axes = np.random.default_rng(0).standard_normal((rows.shape[1], count))
    for _round in range(ROUNDS):
        axes = np.linalg.qr(rows.T @ (weights[:, None] * (rows @ axes)))[0]
    return rows @ axes
