"""Class counts, average posteriors and entropy. A class is a component, or a group of them; any noise is the last."""

import math
from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np

from gmmviz.arrays import Floats, Integers
from gmmviz.model.groups.grouping import Grouping
from gmmviz.model.groups.sample import sampled
from gmmviz.model.mixture import Mixture
from gmmviz.model.observations.points import Points

BLOCK_CELLS = 500_000


@dataclass(frozen=True, eq=False)
class Classification:
    """How the rows divide among C classes. Every sum is over the rows' weights.

    Attributes
    ----------
    assigned : ndarray of int, shape (N,)
        The class of each row's most probable component. Rows that were left out of the fit are not here.
    joint : ndarray of shape (C, C)
        At [s, t], the sum of the posteriors of class t over the rows assigned to class s.
    entropy : float
        Relative entropy, 1 - (the posteriors' total entropy) / (N ln C). It is 1 if no row is in any doubt.
    """

    assigned: Integers
    joint: Floats
    entropy: float

    @property
    def counts(self) -> Floats:
        """The rows assigned to each class, (C,)."""
        return self.joint.sum(axis=1)

    @property
    def shares(self) -> Floats:
        """The mean posterior of each class, (C,)."""
        return self.joint.sum(axis=0) / self.joint.sum()

    @property
    def average_posteriors(self) -> Floats:
        """At [s, t], the mean posterior of class t among the rows assigned to s; NaN where none was. (C, C)."""
        return self.joint / np.where(self.counts > 0, self.counts, np.nan)[:, None]

    @property
    def error_rate(self) -> float:
        """The share of rows that the model expects to be in another class than they were assigned to."""
        return float(1 - self.joint.trace() / self.joint.sum())


# A fit's record, findings and description all ask for the same one.
_latest: WeakKeyDictionary[Points, tuple[Mixture, Classification]] = WeakKeyDictionary()


def classify(
    points: Points, mixture: Mixture, grouping: Grouping | None = None, bars: Floats | None = None
) -> Classification:
    """Assign `points` to the components of `mixture` or, with a `grouping`, to their groups.

    A class also takes any row whose posterior for it reaches its own of the (C,) `bars`.
    """
    is_plain = grouping is None and bars is None
    if is_plain and (latest := _latest.get(points)) and latest[0] is mixture:
        return latest[1]
    classes = (mixture.k if grouping is None else grouping.count) + (mixture.noise is not None)
    assigned, joint, doubt = np.zeros(points.rows, dtype=np.int16), np.zeros((classes, classes)), 0.0
    size = BLOCK_CELLS // len(mixture.priors)
    for start in range(0, points.rows, size):
        rows = slice(start, start + size)
        posteriors = mixture.predict_proba(points.observations.take(rows))
        own = posteriors.argmax(axis=1)
        if grouping is not None:
            own, posteriors = grouping.of_terms(own), grouping.summed(posteriors)
        if bars is not None:
            own = np.where((posteriors >= bars).any(axis=1), (posteriors / bars).argmax(axis=1), own)
        assigned[rows] = own
        for place, column in enumerate(np.ascontiguousarray(posteriors.T)):
            weighted = column if points.weights is None else column * points.weights[rows]
            joint[:, place] += np.bincount(own, weighted, classes)
            doubt -= float(np.einsum("i,i", weighted, np.log(np.maximum(column, 1e-300))))
    entropy = 1 - doubt / (points.total * math.log(classes)) if classes > 1 else 1.0
    found = Classification(assigned, joint, min(max(entropy, 0.0), 1.0))
    if is_plain:
        _latest[points] = mixture, found
    return found


def with_every_class(
    found: Classification, points: Points, mixture: Mixture, grouping: Grouping | None = None
) -> Classification:
    """`found` or, if a class of at least one row's weight wins no row, with that class given its likeliest rows.

    The BCH method holds for any way of assigning rows whose errors are known, but needs rows in every class.
    """
    lost = (found.counts == 0) & (found.joint.sum(axis=0) >= 1)
    if not lost.any():
        return found
    some = sampled(points)
    posteriors = some.responsibilities(mixture)
    posteriors, bars = posteriors if grouping is None else grouping.summed(posteriors), np.full(len(lost), np.inf)
    for place in np.flatnonzero(lost):
        bars[place] = np.quantile(
            posteriors[:, place], 1 - found.shares[place], weights=some.row_weights, method="inverted_cdf"
        )
    return classify(points, mixture, grouping, np.maximum(bars, 1e-300))
