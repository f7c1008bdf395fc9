"""Tell a spurious maximum from a real repeated value, line or outlier.

The likelihood rewards any component that shrinks onto a few rows. Such a component is accepted only if it lies far
from all the others, or if it has collapsed onto too many rows for chance.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gmmviz.arrays import Booleans, Floats
from gmmviz.language import _, ngettext
from gmmviz.model.covariance.constraints import whole
from gmmviz.model.covariance.floor import LEAST_RELATIVE_VARIANCE
from gmmviz.model.em import Step
from gmmviz.model.gaussians import Factors, diagonals
from gmmviz.model.method import Method
from gmmviz.model.mixture import Mixture
from gmmviz.model.observations.bounded import Bounded
from gmmviz.model.observations.errors import WithErrors
from gmmviz.model.observations.points import Points
from gmmviz.model.tails import tail_distance

SURVEY_ROWS = 10_000
# A component with less than this share of a row is empty.
EMPTY_ROWS = 0.05
# Fewer rows than this are no group, even in a family where they cannot have a narrow covariance of their own.
GROUP_ROWS = 2.5
# With up to this many rows more than it needs, a component can be thin by chance.
SPARE_ROWS = 9
# A thin component is narrower in some direction than this share of the components' average width.
THIN_WIDTH = 0.2
# Squared distances, summed over a component's rows, by which it must lie beyond the others' farthest ordinary row.
CLEAR = 25.0
# Real tables have heavier tails than a Gaussian, so one or two rows must lie farther still to keep a component.
OUTLIER_CLEAR = 75.0
# However many columns there are, this many rows do not fall on one point or line by chance.
COINCIDENCE = 12
# A column with a smaller loading, in standard units, takes no part in a direction.
LEAST_LOADING = 0.05
# The log-likelihood, per row and column, that components can gain merely by sitting on rounded values.
ROUNDING_GAIN = 0.03


@dataclass(frozen=True, eq=False)
class Diagnosis:
    """What is degenerate about a fit. Each array is (K,)."""

    counts: Floats  # of rows; with sampling weights, a small component's effective sample size
    empty: Booleans
    small: Booleans  # too few rows to be trusted
    collapsed: Booleans  # on the variance floor in a direction where the table as a whole has spread
    on_grid: Booleans  # on the floor that the rounding of the values sets, and no other
    clear: Booleans  # far from every other component
    spurious: Booleans
    spurious_gain: Floats  # the log-likelihood to disregard when fits are compared

    @property
    def flaw(self) -> str | None:
        """A sentence that says why the fit is degenerate, if it is."""
        if not self.spurious.any():
            return None
        k = int(self.spurious.argmax())
        rows = round(self.counts[k])
        if self.empty[k]:
            text = _("Component {number} is empty.")
        elif self.collapsed[k]:
            text = ngettext(
                "Component {number} has collapsed onto {rows:,} row.",
                "Component {number} has collapsed onto {rows:,} rows.",
                rows,
            )
        elif self.on_grid[k]:
            text = _("Component {number} has shrunk onto rounded values.")
        else:
            text = ngettext(
                "Component {number} rests on only {rows:,} row.",
                "Component {number} rests on only {rows:,} rows.",
                rows,
            )
        return text.format(number=k + 1, rows=rows)


class DegeneracyCheck:
    """Examines fits to one set of points by one method."""

    def __init__(self, points: Points, method: Method) -> None:
        self.points, self.method = points, method
        self.needed = rows_needed(method, points.columns) if points.observations.can_collapse else 0

    def examine(self, step: Step) -> Diagnosis:
        """Which components are spurious, and how much log-likelihood the fit owes to their being narrow."""
        mixture, counts = step.mixture, step.mixture.weights * self.points.total
        row: float | Floats
        heavy_row: float | Floats
        row, heavy_row = self._row_weights
        nothing = np.zeros(mixture.k, dtype=bool)
        if not step.floored and min(counts.tolist()) >= (self.needed + SPARE_ROWS if self.needed else GROUP_ROWS) * row:
            return Diagnosis(counts, nothing, nothing, nothing, nothing, nothing, nothing, np.zeros(mixture.k))
        rows = counts
        if self.points.sampling:
            row = heavy_row = self._typical_weights(mixture)
            rows = counts / row
        faded = counts < EMPTY_ROWS * np.minimum(row, 1.0)
        empty = faded & (not self.method.variational)
        collapsed, on_grid, rank = self._on_floor(step)
        collapsed, on_grid = collapsed & ~faded, on_grid & ~faded
        # Half a row less, since a component seldom has all the responsibility for its rows.
        needed_flat = np.minimum(self.needed, np.maximum(2 * (rank + 1), COINCIDENCE))
        support = np.where(collapsed, self._exact_counts(mixture), counts) if collapsed.any() else counts
        small = ~faded & (support < np.where(collapsed, (needed_flat - 0.5) * heavy_row, (self.needed - 0.5) * row))
        small |= ~faded & (counts < GROUP_ROWS * row) & (not self.method.variational)
        few = ~faded & (counts < (self.needed + SPARE_ROWS) * row) & (self.needed > 0)
        if mixture.k == 1 or not (few | small | collapsed | on_grid | empty).any():
            return Diagnosis(rows, empty, small, collapsed, on_grid, nothing, nothing, np.zeros(mixture.k))

        mixture = self.points.as_observed(mixture) if not collapsed.any() else mixture
        pooled = mixture.factors.pooled(mixture.weights)
        thinness = mixture.factors.narrowest(pooled)
        clear = self._clear(mixture, pooled, counts / row, ~faded) & (support > counts / 2)
        thin = few & ~collapsed & (thinness < THIN_WIDTH)
        artefact = on_grid & (thinness > THIN_WIDTH / 2)
        spurious = empty | (~clear & (small | thin | artefact))
        narrowing = counts * np.maximum(mixture.factors.log_det_whitening - pooled.log_det_whitening, 0.0)
        spurious_gain = np.where(small | (spurious & thin), narrowing, 0.0)
        spurious_gain += spurious * (
            row * (2 + np.log(self.points.total / row)) + artefact * ROUNDING_GAIN * counts * mixture.columns
        )
        return Diagnosis(rows, empty, small, collapsed, on_grid, clear, spurious, spurious_gain)

    def _exact_counts(self, mixture: Mixture) -> Floats:
        """Each component's count of the rows that can show that it has no width.

        With errors, a row needs a cell that has none. With gaps, it needs every cell of the narrowest direction.
        """
        points = self.points
        if isinstance(points.observations, WithErrors):
            exact = ((points.observations.variances == 0) & ~np.isnan(points.values)).any(axis=1, keepdims=True)
        elif points.incomplete:
            exact = ~(np.isnan(points.values) @ _narrowest_columns(mixture, points.spread.floor).T)
        else:
            return mixture.weights * points.total
        return points.row_weights @ (exact * points.responsibilities(mixture)[:, : mixture.k])

    def _typical_weights(self, mixture: Mixture) -> Floats:
        """For each component, the weighted mean of its rows' sampling weights. One heavy row is still one row."""
        weights = self.points.row_weights
        weighted = self.points.responsibilities(mixture)[:, : mixture.k].T * weights + 1e-300
        return weighted @ weights / weighted.sum(axis=1)

    @cached_property
    def _row_weights(self) -> tuple[float, float]:
        """What an ordinary and a heavy distinct row weigh. Repeating every row is no evidence of a point mass."""
        points = self.points
        if points.sampling:
            return float(points.row_weights.max()), float(points.row_weights.max())
        rows = slice(None, None, 1 + points.rows // SURVEY_ROWS)
        weights = points.row_weights[rows]
        binned = isinstance(points.observations, Bounded) and points.observations.binned
        if (binned | (points.spread.rounding > 0)).all() and weights.min() >= 1:
            return 1.0, 1.0  # on a grid or in bins, equal rows are separate observations
        scaled = (points.complete_values[rows] - points.spread.centre) / points.spread.scale
        keys = (scaled * np.sqrt(np.arange(2, points.columns + 2) + math.pi)).sum(axis=1)
        totals = np.sort(np.bincount(np.unique(keys, return_inverse=True)[1], weights))
        ordinary = totals[: len(totals) - len(totals) // 10]
        return float(ordinary.mean()), float(ordinary[-1])

    @cached_property
    def _flat_directions(self) -> int:
        """How many directions are on the floor even when one component covers all the rows."""
        return int(_directions_at(whole(self.points, self.method), self.points.spread.floor)[0])

    def _on_floor(self, step: Step) -> tuple[Booleans, Booleans, Floats]:
        """Which components have collapsed, which are only on the rounding floor, and the rank of each."""
        spread, mixture = self.points.spread, step.mixture
        floored = np.zeros(mixture.k, dtype=bool)
        floored[list(step.floored)] = True
        if not step.floored:
            return floored, floored, np.full(mixture.k, mixture.columns)
        directions = _directions_at(mixture, spread.floor)
        if self._flat_directions:
            floored &= directions > self._flat_directions
        if not spread.rounding.any():
            return floored, np.zeros_like(floored), mixture.columns - directions
        # Lowering the rounded columns' floor shows which directions are held by the other columns' alone.
        exact = np.where(spread.rounding > 0, 0.0, spread.floor)
        flat = _directions_at(whole(self.points, self.method), exact)[0] if self._flat_directions else 0
        exactly = _directions_at(mixture, exact)
        collapsed = floored & (exactly > flat)
        # One that has shrunk in every direction far below the table's own spread is a point mass, rounded or not.
        collapsed |= floored & (directions == mixture.columns) & (spread.floor < (0.05 * spread.scale) ** 2).all()
        return collapsed, floored & ~collapsed, mixture.columns - exactly

    def _clear(self, mixture: Mixture, pooled: Factors, rows: Floats, present: Booleans) -> Booleans:
        """Which components lie far beyond every other, by that one's own width and by the average width."""
        apart = mixture.means[None] - mixture.means[:, None]
        own = np.square(mixture.factors.whiten(apart)).sum(axis=2)
        distances = np.minimum(own, np.square(pooled.whiten(apart)).sum(axis=2))
        np.fill_diagonal(distances, np.inf)
        nearest = distances[present].min(axis=0, initial=np.inf).clip(max=1e300)
        # Widths taken from few rows make distances look longer than they are.
        freedom = max(rows.sum() - mixture.k, 1.0)
        beyond = freedom * np.log1p(nearest / freedom) - tail_distance(mixture.columns, 1 / max(rows.sum(), 2.0))
        return rows * beyond > np.where(rows < GROUP_ROWS, OUTLIER_CLEAR, CLEAR)


def _narrowest_columns(mixture: Mixture, floor: Floats) -> Booleans:
    """The columns that make up each component's narrowest direction, (K, D): one alone, if one is on the floor."""
    widths = mixture.standard_deviations
    loadings = np.abs(np.linalg.eigh(mixture.covariances / (widths[:, :, None] * widths[:, None, :]))[1][:, :, 0])
    above = widths**2 / floor
    alone = np.arange(mixture.columns) == above.argmin(axis=1, keepdims=True)
    return np.where(above.min(axis=1, keepdims=True) < 2, alone, loadings > LEAST_LOADING)


def rows_needed(method: Method, columns: int) -> int:
    """The rows below which a component's own covariance is mostly chance: 2(D + 1) for a full one."""
    family = method.family
    own = family.own_parameters(columns)
    if not own or method.prior or method.variational:
        return 0
    if family.diagonal or own == 1:
        return 4
    return 2 * (columns + 1) if own >= columns * (columns + 1) // 2 - 1 else max(4, columns + 1)


def _directions_at(mixture: Mixture, floor: Floats) -> Floats:
    """In how many directions each component is no wider than `floor`."""
    factors = mixture.factors
    floors = np.maximum(floor, LEAST_RELATIVE_VARIANCE * diagonals(factors.packed_covariances))
    scaled = factors.packed_whitening * np.sqrt(floors)[:, None, :]
    ratios = scaled[:, 0] if factors.packed_as_diagonal else np.linalg.svd(scaled, compute_uv=False)
    return (ratios > 0.9).sum(axis=1).repeat(mixture.k // len(ratios))
