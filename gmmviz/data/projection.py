"""Principal axes, for looking at many columns in a plane and for reducing them."""

import numpy as np

from gmmviz.arrays import Floats

_CELLS_AT_ONCE = 1 << 20


def column_means(values: Floats, weights: Floats | None = None) -> Floats:
    """(D,) means of the finite cells; 0 for a column that has none."""
    finite = np.isfinite(values)
    if weights is None:
        return values.sum(axis=0, where=finite) / np.maximum(finite.sum(axis=0), 1)
    totals = weights @ finite
    return weights @ np.where(finite, values, 0) / np.where(totals > 0, totals, 1)


def principal_variances(values: Floats, weights: Floats | None = None) -> tuple[Floats, Floats, Floats]:
    """The mean (D,), orthonormal axes (D, D) and the sample variance along each (D,), largest first.

    A missing cell counts as its column's mean. Each axis points the way of its largest entry, so that a view
    does not flip between runs.
    """
    rows, columns = values.shape
    origin = column_means(values, weights)
    scatter = np.zeros((columns, columns))
    block = max(_CELLS_AT_ONCE // max(columns, 1), 1)
    for start in range(0, rows, block):
        centred = values[start : start + block] - origin
        centred[~np.isfinite(centred)] = 0
        if weights is not None:
            centred *= np.sqrt(weights[start : start + block, None])
        scatter += centred.T @ centred
    total = rows if weights is None else weights.sum()
    variances, axes = np.linalg.eigh(scatter / max(total - 1, total / 2, 1e-300))
    variances, axes = np.maximum(variances[::-1], 0), axes[:, ::-1]
    return origin, axes * np.sign(axes[np.abs(axes).argmax(axis=0), np.arange(columns)]), variances


def principal_axes(values: Floats) -> tuple[Floats, Floats, Floats]:
    """The origin (D,), the axes as columns (D, D) and each one's share of the variance (D,), largest first."""
    origin, axes, variances = principal_variances(np.asarray(values, dtype=float))
    return origin, axes, variances / (variances.sum() or 1)
