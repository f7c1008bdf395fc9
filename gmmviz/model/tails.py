"""Tails and quantiles of the normal and chi-squared distributions. Importing scipy's takes longer than a small fit."""

import math
from statistics import NormalDist

import numpy as np

from gmmviz.arrays import Floats

_erfc = np.vectorize(math.erfc, otypes=[float])


def normal_tail(z: Floats) -> Floats:
    """The chance that a standard normal variable exceeds each of `z`."""
    return _erfc(z / math.sqrt(2)) / 2


def interval_width(level: float) -> float:
    """How many standard errors each way hold this share of a normal distribution."""
    return NormalDist().inv_cdf(0.5 + level / 2)


def chi_squared_tail(freedom: int, x: float) -> float:
    """The chance that a chi-squared variable exceeds `x`, which for whole degrees of freedom is a finite sum."""
    if not x > 0:
        return 1.0 if x <= 0 else math.nan
    terms = (_gamma_density(twice / 2, x / 2) for twice in range(freedom, 1, -2))
    return min(sum(terms) + freedom % 2 * math.erfc(math.sqrt(x / 2)), 1.0)


def tail_distance(columns: int, chance: float) -> float:
    """The squared Mahalanobis distance that a Gaussian's row exceeds with this chance, which is at most a half."""
    spread = 2 / (9 * columns)
    x = columns * (1 - spread - NormalDist().inv_cdf(chance) * math.sqrt(spread)) ** 3  # Wilson and Hilferty's
    x = min(x, 2 * (columns - math.log(chance)) + 20 * math.sqrt(columns))  # it overshoots far out in the tail
    for _iteration in range(3):  # of Newton's method, on the log of the tail
        tail = chi_squared_tail(columns, x)
        x += math.log(tail / chance) * 2 * tail / _gamma_density(columns / 2, x / 2)
    return x


def _gamma_density(shape: float, x: float) -> float:
    return math.exp((shape - 1) * math.log(x) - x - math.lgamma(shape))
