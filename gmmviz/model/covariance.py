"""The covariance families: what each constrains, and its best covariances given the M-step's sums."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from gmmviz.arrays import Booleans, Floats
from gmmviz.errors import InputError
from gmmviz.model.floor import floored
from gmmviz.model.gaussians import Factors


@dataclass(frozen=True)
class Family:
    name: str
    diagonal: bool
    n_parameters: Callable[[int, int], int]
    # (counts, each component's own covariance, the floor) to the family's covariances, and which were floored
    estimate: Callable[[Floats, Floats, Floats], tuple[Factors, Booleans]]


def _full(counts: Floats, covariances: Floats, floor: Floats) -> tuple[Factors, Booleans]:
    return floored(covariances, floor)


def _tied(counts: Floats, covariances: Floats, floor: Floats) -> tuple[Factors, Booleans]:
    pooled = (covariances.T @ (counts / counts.sum())).T
    return floored(np.repeat(pooled[None], len(counts), axis=0), floor)


def _diag(counts: Floats, covariances: Floats, floor: Floats) -> tuple[Factors, Booleans]:
    variances = covariances.diagonal(0, 1, 2)
    return _axis_aligned(np.maximum(variances, floor)), (variances < floor).any(axis=1)


def _spherical(counts: Floats, covariances: Floats, floor: Floats) -> tuple[Factors, Booleans]:
    variances, least = covariances.diagonal(0, 1, 2).mean(axis=1), floor.mean()
    return _axis_aligned(np.maximum(variances, least)[:, None] * np.ones_like(floor)), variances < least


def _axis_aligned(variances: Floats) -> Factors:
    identity, inverse_widths = np.eye(variances.shape[1]), variances**-0.5
    return Factors(
        variances[:, :, None] * identity, inverse_widths[:, :, None] * identity, np.log(inverse_widths).sum(axis=1)
    )


FAMILIES = {
    family.name: family
    for family in (
        Family("full", False, lambda k, d: k * d * (d + 1) // 2, _full),
        Family("tied", False, lambda k, d: d * (d + 1) // 2, _tied),
        Family("diag", True, lambda k, d: k * d, _diag),
        Family("spherical", True, lambda k, d: k, _spherical),
    )
}


def family_named(name: str) -> Family:
    family = FAMILIES.get(name) or FAMILIES.get(str(name).lower())
    if family is None:
        raise InputError(f"There is no covariance type {name!r}. Choose from {', '.join(FAMILIES)}.")
    return family
