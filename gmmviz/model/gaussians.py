"""The parts of a mixture as unchecked arrays, in the form that the kernels evaluate."""

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from gmmviz.arrays import Booleans, Floats, Integers

LOG_2PI = math.log(2 * math.pi)
# The exponential of a smaller number is taken as 0.
LOG_UNDERFLOW = -700.0
# With more columns than this, work that grows with their cube costs more than a pass over the rows, and is avoided.
WIDE_COLUMNS = 128


@dataclass(frozen=True)
class Noise:
    """A uniform component for outliers.

    Parameters
    ----------
    weight : float
        Its share of the rows. The Gaussians' weights sum to the rest.
    low, high : tuple of float, length D
        The corners of a box. The density is 1 over the box's volume.
    """

    weight: float
    low: tuple[float, ...]
    high: tuple[float, ...]

    @property
    def log_extents(self) -> Floats:
        """The logarithm of the box's width in each column, (D,)."""
        return np.log(np.subtract(self.high, self.low))

    @property
    def log_density(self) -> float:
        """The same for every row, inside the box or not, so that a new far outlier is noise too."""
        return -float(self.log_extents.sum())


def unpacked(packed: Floats, components: int) -> Floats:
    """K matrices in full, (K, D, D), from their packed form.

    So that wide tables fit in memory, diagonal matrices are packed as (K, 1, D), and K equal ones as (1, D, D).
    """
    if packed.shape[1] < (columns := packed.shape[2]):
        matrices = np.zeros((components, columns, columns))
        matrices.reshape(components, columns**2)[:, :: columns + 1] = packed[:, 0]
        return matrices
    return packed if len(packed) == components else packed.repeat(components, axis=0)


def diagonals(packed: Floats) -> Floats:
    """The diagonals of matrices that may be packed: (K, D), or (1, D) for equal ones."""
    return packed[:, 0] if packed.shape[1] == 1 else packed.diagonal(0, 1, 2)


class Factors:
    """K covariances, with the inverse W of each one's Cholesky factor, and log det W. They are never changed.

    W is lower triangular, W(x - mean) is standard normal, and W'W is the precision. W keeps a very thin direction to
    full accuracy, where the covariance matrix loses most of its digits. The matrices may be given packed, both alike.
    `axes` are the eigenvectors (rows) that all share, where an M-step has found them.
    """

    def __init__(
        self, covariances: Floats, whitening: Floats, log_det_whitening: Floats, axes: Floats | None = None
    ) -> None:
        self.packed_covariances, self.packed_whitening = covariances, whitening
        self.log_det_whitening, self.axes = log_det_whitening, axes

    @property
    def covariances(self) -> Floats:
        """(K, D, D), and read-only."""
        matrices = self._in_full[0]
        matrices.setflags(write=False)
        return matrices

    @property
    def whitening(self) -> Floats:
        """(K, D, D)."""
        return self._in_full[1]

    @property
    def _in_full(self) -> tuple[Floats, Floats]:
        components, lines, columns = self.packed_covariances.shape
        if components == len(self.log_det_whitening) and lines == columns:
            return self.packed_covariances, self.packed_whitening
        return _unpacked_factors(self)

    @classmethod
    def of(cls, covariances: Floats) -> "Factors":
        """From (K, D, D) matrices. Raises `numpy.linalg.LinAlgError` unless all are positive definite."""
        variances = diagonals(covariances)
        if np.count_nonzero(covariances) == np.count_nonzero(variances > 0) == variances.size:
            return cls.of_variances(variances)
        return cls.from_upper(covariances, np.linalg.cholesky(covariances).mT)

    @classmethod
    def of_variances(cls, variances: Floats) -> "Factors":
        """Diagonal covariances, from (K, D) variances."""
        packed = np.ascontiguousarray(variances)[:, None]
        inverse_widths = 1 / np.sqrt(packed)
        return cls(packed, inverse_widths, np.add.reduce(np.log(inverse_widths[:, 0]), axis=1))

    @classmethod
    def from_roots(cls, roots: Floats) -> "Factors":
        """The covariances R'R of (K, M, D) roots R, factored without forming them, so that thin directions survive."""
        covariances = roots.mT @ roots
        upper = np.asarray(np.linalg.qr(roots, mode="r"))
        upper *= np.sign(upper.diagonal(0, 1, 2))[:, :, None]
        return cls.from_upper((covariances + covariances.mT) / 2, upper)

    @classmethod
    def from_upper(cls, covariances: Floats, upper: Floats) -> "Factors":
        # Inverting the upper factor needs no pivoting, so columns in very different units lose nothing.
        whitening = np.linalg.inv(upper).mT.copy()
        return cls(covariances, whitening, np.add.reduce(np.log(whitening.diagonal(0, 1, 2)), axis=1))

    def take(self, places: Integers | Booleans) -> "Factors":
        if places.dtype == bool:
            places = places.nonzero()[0]
        matrices = self.packed_covariances, self.packed_whitening
        if len(matrices[0]) == len(self.log_det_whitening):
            matrices = matrices[0].take(places, 0), matrices[1].take(places, 0)
        return Factors(*matrices, self.log_det_whitening[places], self.axes)

    def replaced(self, places: Integers | Booleans, new: "Factors") -> "Factors":
        """These factors with `new` ones at `places`."""
        ours, theirs = self.arrays_beside(new), new.arrays_beside(self)
        covariances, whitening, log_dets = copies = [array.copy() for array in ours]
        for copy, array in zip(copies, theirs, strict=True):
            copy[places] = array
        return Factors(covariances, whitening, log_dets)

    def arrays_beside(self, other: "Factors") -> tuple[Floats, Floats, Floats]:
        """The covariances, whitening and log-determinants, packed only if they and the other's are diagonal."""
        if self.packed_as_diagonal and other.packed_as_diagonal:
            return self.packed_covariances, self.packed_whitening, self.log_det_whitening
        return self.covariances, self.whitening, self.log_det_whitening

    def scaled(self, growth: Floats) -> "Factors":
        """With each component wider in every direction by the exponential of its `growth`, (K,)."""
        widths = np.exp(growth)[:, None, None]
        log_dets = self.log_det_whitening - growth * self.columns
        return Factors(self.packed_covariances * widths**2, self.packed_whitening / widths, log_dets)

    def is_close(self, other: "Factors", tolerance: float) -> bool:
        """Whether `other` has these covariances, to `tolerance` of their scales, and no thin direction widened."""
        widths = np.sqrt(self.covariances.diagonal(0, 1, 2))
        changes = np.abs(other.covariances - self.covariances) / (widths[:, :, None] * widths[:, None, :])
        return bool(changes.max() < tolerance and (self.log_det_whitening - other.log_det_whitening).max() < 0.5)

    def pooled(self, weights: Floats) -> "Factors":
        """The one covariance that is the weighted mean of these."""
        if len(self.packed_covariances) == 1:
            return self.take(np.zeros(1, dtype=np.intp))
        shares = (weights + 1e-300) / (weights + 1e-300).sum()
        if self.packed_as_diagonal:
            return Factors.of_variances((shares @ self.variances)[None])
        return Factors.from_roots((self.roots * np.sqrt(shares)[:, None, None]).reshape(1, -1, self.columns))

    def narrowest(self, other: "Factors") -> Floats:
        """Each component's least width, over all directions, as a multiple of the width of the one `other`."""
        if self.packed_as_diagonal and other.packed_as_diagonal:
            return (other.packed_whitening / self.packed_whitening)[:, 0].min(axis=1)
        ratios = np.linalg.svd(self.whitening[: len(self.packed_whitening)] @ other.roots, compute_uv=False)[:, 0]
        return (1 / ratios).repeat(len(self.log_det_whitening) // len(ratios))

    def whiten(self, offsets: Floats) -> Floats:
        """Each component's own offsets (K, M, D), in its standard units."""
        return offsets * self.packed_whitening if self.packed_as_diagonal else offsets @ self.packed_whitening.mT

    @property
    def columns(self) -> int:
        return self.packed_covariances.shape[2]

    @property
    def variances(self) -> Floats:
        """The covariances' diagonals, (K, D)."""
        variances, components = diagonals(self.packed_covariances), len(self.log_det_whitening)
        return variances.repeat(1 if len(variances) == components else components, axis=0)

    @property
    def roots(self) -> Floats:
        """Upper triangular R such that R'R is each covariance, (K, D, D)."""
        packed = 1 / self.packed_whitening if self.packed_as_diagonal else np.linalg.inv(self.packed_whitening.mT)
        return unpacked(packed, len(self.log_det_whitening))

    @property
    def volumes(self) -> Floats:
        """The geometric mean of each covariance's eigenvalues."""
        return np.exp(self.log_det_whitening * (-2 / self.columns))

    @property
    def precisions(self) -> Floats:
        return self.whitening.mT @ self.whitening

    @property
    def packed_as_diagonal(self) -> bool:
        return self.packed_covariances.shape[1] == 1 and len(self.packed_covariances) == len(self.log_det_whitening)

    @property
    def diagonal(self) -> bool:
        return bool(np.count_nonzero(self.packed_covariances) == diagonals(self.packed_covariances).size)


@lru_cache(maxsize=1)
def _unpacked_factors(factors: Factors) -> tuple[Floats, Floats]:
    """Only the last is kept, so that a loop over components is quick and a search's many fits stay small."""
    components = len(factors.log_det_whitening)
    return unpacked(factors.packed_covariances, components), unpacked(factors.packed_whitening, components)


class Gaussians(NamedTuple):
    """The terms of an E-step. The weights need not sum to 1, which is all that variational Bayes changes."""

    log_weights: Floats
    means: Floats
    factors: Factors
    noise: Noise | None = None

    @property
    def log_peaks(self) -> Floats:
        """Each weighted log-density at its own mean."""
        return self.log_weights + (self.factors.log_det_whitening - 0.5 * LOG_2PI * self.means.shape[1])

    @property
    def log_peaks_of_terms(self) -> Floats:
        """`log_peaks`, and last any noise component's weighted log-density."""
        if self.noise is None:
            return self.log_peaks
        return np.append(self.log_peaks, log_of(self.noise.weight) + self.noise.log_density)

    @property
    def cost_per_row(self) -> int:
        """Roughly the nanoseconds that a pass spends on a row."""
        return 4 * len(self.means) + self.means.size // 4 + self.factors.packed_whitening.size // 12

    @property
    def terms(self) -> int:
        """The number of Gaussians, plus one if there is a noise component."""
        return len(self.means) + (self.noise is not None)


def log_of(weights: Floats | float) -> Floats:
    """Logarithms that stay finite at zero, so that an empty component needs no special case."""
    return np.log(np.maximum(weights, 1e-300))
