"""One mixture for each class, and Bayes' rule between them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from gmmviz.arrays import Floats, Integers
from gmmviz.errors import InputError
from gmmviz.language import _
from gmmviz.model.gaussians import Factors, log_of
from gmmviz.model.mixture import WEIGHT_TOLERANCE, Mixture
from gmmviz.model.observations.base import Observations
from gmmviz.model.observations.rows import as_observations

# The most that one frame counts against a class, in log-likelihood. A click, or a sound that no class was trained on,
# lies far out in every mixture's tails, where the differences are huge and mean nothing.
MOST_PER_FRAME = 4.0


@dataclass(frozen=True, eq=False)
class Classifier:
    names: tuple[str, ...]
    mixtures: tuple[Mixture, ...]
    priors: Floats

    def __post_init__(self) -> None:
        priors = np.array(self.priors, dtype=float)
        priors.setflags(write=False)
        self.__dict__.update(names=tuple(self.names), mixtures=tuple(self.mixtures), priors=priors)
        if len(self.names) < 2 or len(set(self.names)) < len(self.names):
            raise InputError(_("A classifier needs two or more classes, each with a name of its own."))
        if len(self.mixtures) != len(self.names) or priors.shape != (len(self.names),):
            raise InputError(_("Each class needs one name, one mixture and one prior."))
        if any(mixture.columns != self.columns or mixture.noise is not None for mixture in self.mixtures):
            raise InputError(_("The classes' mixtures must all have the same columns, and no noise component."))
        if not ((priors >= 0).all() and abs(priors.sum() - 1) <= WEIGHT_TOLERANCE):
            raise InputError(_("The classes' priors must be 0 or more, and sum to 1."))

    @property
    def columns(self) -> int:
        return self.mixtures[0].columns

    @property
    def ks(self) -> tuple[int, ...]:
        return tuple(mixture.k for mixture in self.mixtures)

    @cached_property
    def joint(self) -> Mixture:
        """Every class's components as one mixture: the density of a row whose class is not known."""
        return joined(self.mixtures, self.priors)

    @cached_property
    def class_of(self) -> Integers:
        """The class of each of `joint`'s components."""
        return np.repeat(np.arange(len(self.names)), self.ks)

    def log_likelihoods(self, X: ArrayLike | Observations) -> Floats:
        """Each row's log-density under each class, (N, classes)."""
        rows = as_observations(X, self.columns)
        return np.column_stack([mixture.score_samples(rows) for mixture in self.mixtures])

    def log_odds(self, log_likelihoods: Floats) -> Floats:
        """The log-posteriors, up to a constant. They still rank the classes where the posteriors round to 0."""
        return log_likelihoods + log_of(self.priors)

    def posteriors(self, log_likelihoods: Floats) -> Floats:
        """Bayes' rule along the last axis, for the log-likelihoods of rows or the evidence of recordings."""
        scores = self.log_odds(log_likelihoods)
        odds = np.exp(scores - scores.max(axis=-1, keepdims=True))
        return odds / odds.sum(axis=-1, keepdims=True)

    def predict_proba(self, X: ArrayLike | Observations) -> Floats:
        """The posterior probability of each class for each row, (N, classes)."""
        return self.posteriors(self.log_likelihoods(X))

    def predict(self, X: ArrayLike | Observations) -> Integers:
        """Each row's most probable class, as a place in `names`."""
        return self.predict_proba(X).argmax(axis=1)

    def frame_evidence(self, frames: ArrayLike) -> Floats:
        """The log-likelihoods of frames, none more than MOST_PER_FRAME below that frame's best."""
        scores = self.log_likelihoods(frames)
        return np.maximum(scores, scores.max(axis=1, keepdims=True) - MOST_PER_FRAME)

    def evidence(self, frames: ArrayLike) -> Floats:
        """The running total of `frame_evidence` through one recording, (T, classes). The last row is the total."""
        return self.frame_evidence(frames).cumsum(axis=0)


def joined(mixtures: Sequence[Mixture], priors: Floats) -> Mixture:
    parts = ("covariances", "whitening", "log_det_whitening")
    covariances, whitening, log_dets = (
        np.concatenate([getattr(mixture.factors, part) for mixture in mixtures]) for part in parts
    )
    weights = np.concatenate([prior * mixture.weights for mixture, prior in zip(mixtures, priors, strict=True)])
    means = np.vstack([mixture.means for mixture in mixtures])
    return Mixture.trusted(weights, means, Factors(covariances, whitening, log_dets))
