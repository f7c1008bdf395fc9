"""The rows on which groups are judged: at most a few thousand, with every cell known."""

from dataclasses import dataclass

import numpy as np

from gmmviz.arrays import Floats, Integers
from gmmviz.model.mixture import Mixture, seeded
from gmmviz.model.observations.base import Observations
from gmmviz.model.observations.bounded import Bounded, ends_of
from gmmviz.model.observations.censoring import drawn_within, expected_rows
from gmmviz.model.observations.errors import WithErrors
from gmmviz.model.observations.points import Points

# More rows would only detect departures from one population that are too slight to matter.
MOST_ROWS = 5000
CELLS_AT_ONCE = 2**22
# With more columns than this, it pays to notice that the cells of a row are independent.
MOST_SOLVED = 20


@dataclass(frozen=True, eq=False)
class Sample:
    """Rows (N, D), and how much of each belongs to each Gaussian (N, K): its weight times its responsibilities."""

    values: Floats
    shares: Floats

    @classmethod
    def of(cls, points: Points, mixture: Mixture) -> "Sample":
        """Weights that sum to less than the number of rows are taken as proportions, not as counts."""
        some = sampled(points)
        size = min(max(some.total, some.rows), MOST_ROWS)
        if isinstance(some.observations, Bounded):
            some = _drawn(some, mixture, round(size), seeded(0, 2))
        responsibilities = some.responsibilities(mixture)[:, : mixture.k]
        weights = some.row_weights * (size / some.total)
        return cls(_true_values(some.observations, responsibilities, mixture), responsibilities * weights[:, None])


def sampled(points: Points, most: int = MOST_ROWS) -> Points:
    """The points themselves, or a fixed random sample if they are many."""
    if points.rows <= most:
        return points
    if points.weights is None:
        return points.take(seeded(0, 1).choice(points.rows, most, replace=False))
    counts = seeded(0, 1).multinomial(most, points.weights / points.total)
    return points.take(np.flatnonzero(counts), counts[counts > 0])


def _drawn(points: Points, mixture: Mixture, size: int, random: np.random.Generator) -> Points:
    """About `size` exact rows, drawn within their bounds. A pile at a limit would look like a group."""
    repeats = np.ceil(points.row_weights * (size / points.total) - 1e-9).clip(1).astype(int)
    rows = np.arange(points.rows).repeat(repeats)
    known = points.observations.take(rows)
    owners = _drawn_components(mixture.predict_proba(known)[:, : mixture.k], random)
    drawn = drawn_within(expected_rows(known, mixture.gaussians), *ends_of(known), mixture.gaussians, owners, random)
    return Points(np.where(np.isnan(known.values), np.nan, drawn), (points.row_weights / repeats)[rows], points.spread)


def _true_values(observations: Observations, responsibilities: Floats, mixture: Mixture) -> Floats:
    """Each row with gaps or errors drawn from the mixture, given what is known of it.

    Expected values would lie too close to the means, and measured ones would blur the valleys between them.
    """
    values, columns, random = observations.values, mixture.columns, seeded(0)
    given = observations.errors if isinstance(observations, WithErrors) else None
    if not len(unsure := np.flatnonzero(np.isnan(values).any(axis=1) | (given is not None))):
        return values
    if columns > MOST_SOLVED and mixture.factors.diagonal and (given is None or given.ndim == 2):
        return _cell_by_cell(values, 0.0 if given is None else given, responsibilities, mixture, random)
    result, roots = values.copy(), mixture.factors.roots
    for rows in np.array_split(unsure, 1 + len(unsure) * columns**2 // CELLS_AT_ONCE):
        components = _drawn_components(responsibilities[rows], random)
        present, scales = ~np.isnan(values[rows]), mixture.standard_deviations[components]
        units = scales[:, :, None] * scales[:, None]
        drawn = mixture.means[components] + (random.normal(size=(len(rows), 1, columns)) @ roots[components])[:, 0]
        correlations, errors, seen = mixture.covariances[components] / units, np.zeros(units.shape), drawn
        if isinstance(observations, WithErrors) and len(rows):
            errors = observations.take(rows).covariances / units
            variances, axes = np.linalg.eigh(errors)
            seen = drawn + scales * np.vecdot(
                axes, (random.normal(size=drawn.shape) * np.sqrt(variances.clip(0)))[:, None]
            )
        # A draw from the component, moved by the regression on how its own measurement differs from the real one.
        known = np.where(present[:, :, None] & present[:, None], correlations + errors, np.eye(columns))
        misses = np.where(present, (values[rows] - seen) / scales, 0.0)[:, :, None]
        moved = drawn + scales * (correlations @ np.linalg.solve(known + 1e-12 * np.eye(columns), misses))[:, :, 0]
        result[rows] = np.where(present & (errors.diagonal(0, 1, 2) == 0), values[rows], moved)
    return result


def _cell_by_cell(
    values: Floats, errors: Floats | float, responsibilities: Floats, mixture: Mixture, random: np.random.Generator
) -> Floats:
    """`_true_values` where neither the components nor the `errors`, which are variances, have correlations."""
    components = _drawn_components(responsibilities, random)
    means, variances = mixture.means[components], mixture.standard_deviations[components] ** 2
    doubt = np.where(np.isnan(values), 1, errors / (variances + errors))
    return doubt * means + (1 - doubt) * np.nan_to_num(values) + random.normal(0, np.sqrt(doubt * variances))


def _drawn_components(responsibilities: Floats, random: np.random.Generator) -> Integers:
    return (np.log(responsibilities + 1e-300) + random.gumbel(size=responsibilities.shape)).argmax(axis=1)
