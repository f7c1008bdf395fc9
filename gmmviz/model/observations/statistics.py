"""The sufficient statistics that an E-step hands to the M-step."""

from typing import NamedTuple

import numpy as np

from gmmviz.arrays import Floats
from gmmviz.model.gaussians import unpacked

# With less than this share of the rows, a component's mean and covariance cannot be estimated.
EMPTY_SHARE = 1e-13
NO_SUMS = np.empty((0, 0, 0))


class Statistics(NamedTuple):
    """Each component's responsibility-weighted count, mean and covariance."""

    term_counts: Floats  # (K,), or (K + 1,) with a noise component
    means: Floats  # (K, D)
    packed_covariances: Floats  # (K, D, D), or (K, 1, D) if only the variances were taken
    log_likelihood: float
    objective: float  # the log-likelihood or, with hard assignment, that of the rows with their assignments
    extra_sums: Floats  # (K, lines, D + 1): see `Observations.extra_lines`

    @property
    def counts(self) -> Floats:
        """The Gaussians' counts, (K,)."""
        return self.term_counts[: len(self.means)]

    @property
    def covariances(self) -> Floats:
        """(K, D, D)."""
        return unpacked(self.packed_covariances, len(self.means))

    @property
    def noise_count(self) -> float:
        return float(self.term_counts[len(self.means) :].sum())


def weighted_moments(values: Floats, weights: Floats, diagonal: bool = False) -> tuple[float, Floats, Floats]:
    """The total weight, mean and covariance of complete rows (N, D). A `diagonal` covariance is packed, (1, D)."""
    count = float(weights.sum())
    # Offsets from one of the rows are exact for a pile of duplicates, which a weighted sum of the rows is not.
    origin = values[weights.argmax()]
    offsets = values - origin
    shift = weights @ offsets / count
    offsets -= shift
    offsets *= np.sqrt(weights / count)[:, None]
    return count, origin + shift, np.einsum("nd,nd->d", offsets, offsets)[None] if diagonal else offsets.T @ offsets
