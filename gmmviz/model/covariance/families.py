"""The 14 covariance families: what each holds equal among volume, shape and orientation."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gmmviz.arrays import Floats
from gmmviz.errors import InputError
from gmmviz.language import _
from gmmviz.model.covariance import estimators
from gmmviz.model.covariance.estimators import Estimate
from gmmviz.model.gaussians import WIDE_COLUMNS, Factors, unpacked

# The families whose M-step improves on the present covariances, having no closed form.
ITERATIVE = frozenset({"VEI", "VEE", "EVE", "VVE", "VEV"})
ROUNDS_FROM_NOTHING = 4

_WORDS = {"E": "equal", "V": "varying"}


@dataclass(frozen=True)
class Family:
    name: str
    code: str  # volume, shape and orientation, each Equal, Varying or the Identity's
    estimator: Callable[[str, Floats, Floats, Floats, Factors], Estimate]

    @property
    def volume(self) -> str:
        """Either "equal" or "varying"."""
        return _WORDS[self.code[0]]

    @property
    def shape(self) -> str:
        """One of "round", "equal" or "varying"."""
        return _WORDS.get(self.code[1], "round")

    @property
    def orientation(self) -> str:
        """One of "axis-aligned" (as round components are), "equal" or "varying"."""
        return _WORDS.get(self.code[2], "axis-aligned")

    @cached_property
    def diagonal(self) -> bool:
        return self.code[2] == "I"

    def n_parameters(self, k: int, columns: int) -> int:
        volumes, shapes, orientations = map({"I": 0, "E": 1, "V": k}.__getitem__, self.code)
        return volumes + shapes * (columns - 1) + orientations * (columns * (columns - 1) // 2)

    def contains(self, other: "Family", k: int) -> bool:
        """Whether any K covariances of the other family are of this one too."""
        ranks = {"I": 0, "E": 1, "V": 1 + (k > 1)}
        return all(ranks[ours] >= ranks[theirs] for ours, theirs in zip(self.code, other.code, strict=True))

    def own_parameters(self, columns: int) -> int:
        """What each further component adds to `n_parameters`."""
        return self.n_parameters(2, columns) - self.n_parameters(1, columns)

    def estimate(self, counts: Floats, covariances: Floats, floor: Floats, present: Factors | None = None) -> Estimate:
        """The family's covariances given each component's own, and which of them the floor holds up.

        They are the likeliest or, for an iterative family, at least as likely as `present` ones that obey it.
        """
        if covariances.shape[1] < len(floor) and not self.diagonal:
            covariances = unpacked(covariances, len(counts))
        estimator = estimators.axis_aligned if len(floor) == 1 else self.estimator
        if present is None:
            ones = np.ones((len(counts), 1, len(floor)))
            present = Factors(ones, ones, np.zeros(len(counts)))
            for _round in range(ROUNDS_FROM_NOTHING if self.code in ITERATIVE else 0):
                present, _bound = estimator(self.code, counts, covariances, floor, present)
        return estimator(self.code, counts, covariances, floor, present)


FAMILIES = {
    family.name: family
    for family in (
        Family("full", "VVV", estimators.separate),
        Family("tied", "EEE", estimators.pooled),
        Family("diag", "VVI", estimators.axis_aligned),
        Family("spherical", "VII", estimators.spherical),
        Family("EII", "EII", estimators.spherical),
        Family("EEI", "EEI", estimators.axis_aligned),
        Family("VEI", "VEI", estimators.axis_aligned),
        Family("EVI", "EVI", estimators.axis_aligned),
        Family("VEE", "VEE", estimators.proportional),
        Family("EVE", "EVE", estimators.shared_axes),
        Family("VVE", "VVE", estimators.shared_axes),
        Family("EEV", "EEV", estimators.own_axes),
        Family("VEV", "VEV", estimators.own_axes),
        Family("EVV", "EVV", estimators.own_shapes),
    )
}
_ALIASES = {alias.upper(): family for family in FAMILIES.values() for alias in (family.name, family.code)}
_ALIASES.update(E=FAMILIES["tied"], V=FAMILIES["full"], DIAGONAL=FAMILIES["diag"])
FAMILIAR = tuple(FAMILIES)[:4]  # full, tied, diag and spherical
OFFERED_FIRST = (*FAMILIAR, "EEI")  # EEI is the standard model of latent profile analysis


def family_named(name: str) -> Family:
    """The family with this name or code, in any case. E and V are mclust's names for one column."""
    family = _ALIASES.get(str(name).strip().upper())
    if family is None:
        raise InputError(
            _("There is no covariance type {name!r}. Choose from {choices}.").format(
                name=name, choices=", ".join(FAMILIES)
            )
        )
    return family


def families_for(columns: int) -> tuple[str, ...]:
    """The names of the families worth comparing. One column has a volume, but no shape or orientation.

    In very many, the families that share only part of a full matrix would take hours and gigabytes.
    """
    if columns > WIDE_COLUMNS:
        return tuple(name for name, family in FAMILIES.items() if family.diagonal or name in FAMILIAR)
    return ("full", "tied") if columns == 1 else tuple(FAMILIES)
