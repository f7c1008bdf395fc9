"""Which variation of EM to run."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from gmmviz.arrays import Booleans
from gmmviz.errors import InputError
from gmmviz.language import _
from gmmviz.model.covariance.families import FAMILIES, Family, family_named
from gmmviz.model.options import check_options, option
from gmmviz.model.variations.locks import LOCKABLE, PROPORTION, SHAPE, is_lock, locked_coordinates

# The families with a conjugate prior, which variational Bayes needs.
CONJUGATE = ("full", "tied", "diag", "spherical", "EII", "EEI")


@dataclass(frozen=True)
class Method:
    """Plain values only, so that a method can be saved and compared. To add a variation, declare its option here."""

    covariance: str = "full"
    hard: bool = option(
        bool, False, _("Hard assignment"), _("Each point goes wholly to its likeliest component, as in k-means.")
    )
    locks: frozenset[tuple[int, str]] = frozenset()  # (component, a part in `variations/locks.py`), held by EM
    prior: float = option(
        float,
        0.0,
        _("Prior strength"),
        _("MAP estimation: a conjugate prior keeps components from collapsing. 1 is usual and 0 is none."),
        high=1e6,
        metavar="STRENGTH",
    )
    variational: bool = option(
        bool, False, _("Variational Bayes"), _("Use a Dirichlet-process prior, under which spare components fade.")
    )
    noise: bool = option(bool, False, _("Noise component"), _("A uniform component takes the outliers."))
    k_means: bool = option(
        bool, False, _("k-means"), _("Lloyd's algorithm in place of EM: each point goes to its nearest mean.")
    )

    def __post_init__(self) -> None:
        object.__setattr__(self, "covariance", family_named(self.covariance).name)
        object.__setattr__(self, "locks", frozenset(self.locks))
        check_options(self)
        if any(not is_lock(part) or component < 0 for component, part in self.locks):
            raise InputError(_("A lock must name a component and one of: {parts}.").format(parts=", ".join(LOCKABLE)))
        if self.variational:
            self._check_variational()
        if self.k_means:
            if self.prior or self.variational or self.noise or self.covariance not in ("full", "EII"):
                raise InputError(_("k-means has only means: no choice of covariance, no prior and no noise component."))
            object.__setattr__(self, "covariance", "EII")
            object.__setattr__(self, "hard", True)

    def changed(self, **changes: Any) -> "Method":
        """With other options. k-means takes the place of every other variation, and gives way to any of them."""
        if changes.get("k_means") or (self.k_means and changes.keys() - {"locks"}):
            return replace(Method(locks=self.locks), **changes)
        return replace(self, **changes)

    def __hash__(self) -> int:
        return hash(self.covariance)  # a sweep looks its fits up by method, and those differ only in this

    def _check_variational(self) -> None:
        if self.prior:
            raise InputError(_("Variational Bayes cannot be combined with a MAP prior: it has its own. Turn one off."))
        if self.locks:
            raise InputError(_("Variational Bayes cannot be combined with locks. Unlock everything, or turn it off."))
        if self.covariance not in CONJUGATE:
            message = _("Variational Bayes cannot be combined with covariance {name}. Choose from {choices}.")
            raise InputError(message.format(name=self.covariance, choices=", ".join(CONJUGATE)))

    @property
    def family(self) -> Family:
        return FAMILIES[self.covariance]

    @property
    def objective_name(self) -> str:
        """What `Step.objective` is."""
        if self.variational:
            return _("evidence lower bound")
        if self.hard:
            return _("classification log-posterior") if self.prior else _("classification log-likelihood")
        return _("log-posterior") if self.prior else _("log-likelihood")

    @property
    def curve_name(self) -> str:
        """What the timeline shows, as a heading."""
        return _("Distortion J") if self.k_means else self.objective_name.capitalize()

    def locked(self, part: str) -> list[int]:
        return sorted(component for component, locked in self.locks if locked == part)

    def free(self, part: str, k: int) -> Booleans:
        """Which of K components have `part` unlocked."""
        free = np.ones(k, dtype=bool)
        free[self.locked(part)] = False
        if self.k_means and (part == "weight" or (part == "covariance" and not free.all())):
            free[:] = False  # the weights stay equal, and so do the variances
        return free

    def n_parameters(self, k: int, columns: int) -> int:
        """The free parameters of K components, as BIC and AIC count them."""
        if not self.locks:
            return (not self.k_means) * (k + self.noise - 1) + k * columns + self.family.n_parameters(k, columns)
        joined = len({*self.locked(PROPORTION)} - {*self.locked("weight")})
        weights = k + self.noise - 1 - len(self.locked("weight")) - (joined and joined + self.noise - 1)
        partly = (
            len(held) for each, held in locked_coordinates(self.locks).items() if (each, "mean") not in self.locks
        )
        means = (k - len(self.locked("mean"))) * columns - sum(partly)
        resized = len({*self.locked(SHAPE)} - {*self.locked("covariance")})
        free = k - len(self.locked("covariance")) - resized
        sizes = min(resized, 1) if self.family.volume == "equal" else resized
        return (
            (0 if self.k_means else max(weights, 0))
            + means
            + sizes
            + (self.family.n_parameters(free, columns) if free else 0)
        )
