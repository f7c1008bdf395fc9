"""Find the reasons to doubt a fit. A healthy fit has none. `messages` puts them into words."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from gmmviz.arrays import Booleans, Floats, Integers
from gmmviz.model.diagnostics.bound_findings import hidden_components, piled_rows, with_piles
from gmmviz.model.diagnostics.column_findings import column_findings, survey_of
from gmmviz.model.diagnostics.degeneracy import GROUP_ROWS, DegeneracyCheck, Diagnosis
from gmmviz.model.diagnostics.messages import WORST_FIRST, Finding, Remedy, finding
from gmmviz.model.diagnostics.skew import skewed_columns
from gmmviz.model.edits import merged
from gmmviz.model.em import Step
from gmmviz.model.groups.grouping import Grouping
from gmmviz.model.kernels.parallel import one_blas_thread
from gmmviz.model.membership.classification import classify
from gmmviz.model.method import Method
from gmmviz.model.mixture import Mixture
from gmmviz.model.observations.points import Points
from gmmviz.model.overlap import closest_pair
from gmmviz.model.selection.criteria import deviance
from gmmviz.model.tails import tail_distance
from gmmviz.model.variations.variational import discounted

# The chance that a table of Gaussian groups has any row that is called an outlier.
FALSE_ALARM = 1e-3
# Outliers distort a component when they make up this share of its variance in their direction.
DISTORTION = 0.2
# A background of outliers is at least this many times as wide as the groups, and holds at most this share of rows.
BACKGROUND_WIDTH = 2.5
BACKGROUND_SHARE = 0.2

# How many times narrower than its columns' own spread a thin component is.
THIN = 300.0
# The Bhattacharyya distance between equal components that lie half a standard deviation apart.
COINCIDENT = 0.5**2 / 8
# A pair is no better than one component if it adds less than this to the log-likelihood.
NO_BETTER = 2.0
# Below this relative entropy, about one row in ten or more is assigned to the wrong class.
LEAST_ENTROPY = 0.7
# Components that overlap only describe the shapes of their groups, if those have this entropy.
CLEAR_ENTROPY = 0.9

# A table of up to this many cells is an exercise to be worked by hand. That it is small is no news.
HAND_SIZED_CELLS = 24
OF_ANY_EXERCISE = (
    "too_few_rows",
    "small_component",
    "not_converged",
    "outlier_component",
    "outliers",
    "poorly_separated",
)
# Half-fitted components look like these, so they are reported only at the end of a run.
OF_ANY_HALF_FIT = ("small_component", "outlier_component", "outliers")


def findings(
    points: Points,
    step: Step,
    method: Method,
    columns: Sequence[str],
    *,
    stopped_early: bool = False,
    in_progress: bool = False,
    set_aside: Sequence[str] = (),
    grouping: Grouping | None = None,
    raw: Sequence[str] | None = None,
) -> tuple[Finding, ...]:
    """The reasons to doubt a fit, one for each cause and worst first, and then the routine notes.

    Parameters
    ----------
    points : Points
        The (N, D) rows that were fitted.
    step : Step
        The fit.
    method : Method
        How it was fitted.
    columns : sequence of str
        The D names of the columns.
    stopped_early : bool
        Whether the run was ended by its limit on iterations.
    in_progress : bool
        Whether the run will go on from `step`.
    set_aside : sequence of str
        The columns that the automatic choice left out.
    grouping : Grouping, optional
        Within well separated groups, poorly separated components get only a note.
    raw : sequence of str, optional
        Those of the columns that have no transform yet, and so may be offered one. The default is all of them.
    """
    mixture = step.mixture
    with one_blas_thread:
        check = DegeneracyCheck(points, method)
        diagnosis = check.examine(step)
        found = list(column_findings(points, columns, thin=not method.family.diagonal and _is_thin(step)))
        found += _too_few_rows(points, mixture, check)
        crowded = any(each.code == "too_few_rows" for each in found)
        found += _faulty_components(check, mixture, diagnosis, columns, crowded)
        found = with_piles(found, points, columns)
        if not in_progress:
            found += hidden_components(points, mixture, ~diagnosis.empty, columns)
        if step.converged:
            found += [*_coincident(points, step, diagnosis)] or _poorly_separated(points, mixture, method, grouping)
        if not in_progress:
            found += skewed_columns(points, columns, mixture, set(columns if raw is None else raw))
        if not crowded:
            explained = any(each.code in ("skewed_column", "missing_value_code") for each in found)
            if mixture.noise is None and not explained and step.iteration:
                found += _outliers(points, mixture, diagnosis, method)
    if set_aside:
        found.append(finding("columns_set_aside", (), tuple(set_aside), Remedy("restore", columns=tuple(set_aside))))
    if stopped_early and not step.converged:
        found.append(finding("not_converged", remedy=Remedy("continue"), iterations=step.iteration))
    if any(each.code == "derived_column" for each in found):  # the formula made the components thin, not rounding
        found = [each for each in found if each.code != "rounded_values"]
    if in_progress:
        found = [each for each in found if each.code not in OF_ANY_HALF_FIT]
    if max(points.total, points.rows) * points.columns <= HAND_SIZED_CELLS:
        found = [replace(each, note=True) if each.code in OF_ANY_EXERCISE else each for each in found]
    return tuple(sorted(found, key=lambda each: (each.note, WORST_FIRST.index(each.code))))


def finding_rows(found: Finding, points: Points, mixture: Mixture, columns: Sequence[str]) -> Integers:
    """The rows that a finding is about, as places among the given rows. Some findings are about none."""
    values = points.values[:, [list(columns).index(name) for name in found.columns if name in columns]]
    if found.code == "rows_left_out":
        return np.setdiff1d(
            np.arange(points.rows_given), np.arange(points.rows) if points.kept is None else points.kept
        )
    if found.code == "missing_values":
        chosen = np.isnan(values).any(axis=1)
    elif found.code == "missing_value_code":
        chosen = (values == found.arguments["codes"]).any(axis=1)
    elif found.code == "skewed_column":
        chosen = (values > np.nanquantile(values, 0.95, axis=0)).any(axis=1)
    elif found.code == "pile_at_end":
        chosen = piled_rows(points)
    elif found.code == "outliers":
        chosen = _outlying(points, mixture, np.arange(points.rows))[0]
    elif found.components:
        chosen = np.isin(mixture.predict(points.observations), found.components)
    else:
        chosen = np.zeros(points.rows, dtype=bool)
    return np.flatnonzero(chosen) if points.kept is None else points.kept[chosen]


def _is_thin(step: Step) -> bool:
    """Whether some component has next to no width across its columns."""
    mixture = step.mixture
    return bool(step.floored or np.abs(mixture.factors.whitening * mixture.standard_deviations[:, None]).max() > THIN)


def _too_few_rows(points: Points, mixture: Mixture, check: DegeneracyCheck) -> Iterator[Finding]:
    method, k, columns = check.method, mixture.k, points.columns
    rows, parameters = max(points.total, points.rows), method.n_parameters(k, columns)
    singular = not method.family.diagonal and not (method.prior or method.variational) and rows < columns + k
    if not (singular or rows < k * check.needed or (rows * columns <= parameters and not method.variational)):
        return
    simpler = None if method.family.diagonal or columns == 1 else "diag" if rows >= 4 * k else "spherical"
    remedy = Remedy("covariance", covariance=simpler) if simpler else None
    yield finding("too_few_rows", remedy=remedy, rows=round(rows), parameters=parameters)


def _faulty_components(
    check: DegeneracyCheck, mixture: Mixture, diagnosis: Diagnosis, columns: Sequence[str], crowded: bool
) -> Iterator[Finding]:
    points = check.points
    if empty := _places(diagnosis.empty):
        yield finding("empty_component", empty, remedy=Remedy("reseed", empty[0]))
    # A component on one or two rows has collapsed, whether or not the values are rounded.
    fallen = diagnosis.collapsed | (diagnosis.on_grid & diagnosis.small)
    if collapsed := _places(fallen):
        yield _collapse(points, mixture, diagnosis, collapsed, () if crowded else columns)
    if on_grid := _places(diagnosis.on_grid & ~fallen):
        rounded = tuple(name for name, step in zip(columns, points.spread.rounding, strict=True) if step)
        names = tuple(name for name in _columns_at_floor(points, mixture, on_grid, columns) if name in rounded)
        yield finding("rounded_values", on_grid, names or rounded, _reseed_if_spurious(on_grid, diagnosis))
    # Many repeats of a few values count as few when fits are ranked, but are not too few rows.
    rows = mixture.weights * max(points.total, points.rows)
    if not crowded and (small := _places(diagnosis.small & ~fallen & (rows < max(check.needed, GROUP_ROWS)))):
        least = round(float(rows[list(small)].min()))
        yield finding("small_component", small, remedy=_reseed_if_spurious(small, diagnosis), rows=least)


def _coincident(points: Points, step: Step, diagnosis: Diagnosis) -> Iterator[Finding]:
    """Components that start together have equal responsibilities, so EM parts them too slowly to notice."""
    mixture, present = step.mixture, np.flatnonzero(diagnosis.counts >= GROUP_ROWS)
    if not (pair := closest_pair(points.as_observed(mixture).reordered(present), COINCIDENT)):
        return
    first, second = present[list(pair)].tolist()
    if step.log_likelihood + deviance(points, merged(mixture, first, second)) / 2 < NO_BETTER:
        yield finding("coincident_components", (first, second), remedy=Remedy("reseed", second))


def _poorly_separated(points: Points, mixture: Mixture, method: Method, grouping: Grouping | None) -> Iterator[Finding]:
    mixture = discounted(mixture, points, method)
    if mixture.k == 1 or method.k_means or (found := classify(points, mixture)).entropy >= LEAST_ENTROPY:
        return
    joined = classify(points, mixture, grouping).entropy if grouping and 1 < grouping.count < grouping.k else None
    doubt = finding("poorly_separated", entropy=found.entropy, error=found.error_rate, group_entropy=joined)
    yield replace(doubt, note=joined is not None and joined >= CLEAR_ENTROPY)


def _collapse(
    points: Points, mixture: Mixture, diagnosis: Diagnosis, collapsed: tuple[int, ...], columns: Sequence[str]
) -> Finding:
    """With no `columns`, the cause is too few rows, and no column or component is to blame."""
    counts = diagnosis.counts[list(collapsed)]
    at_floor = _columns_at_floor(points, mixture, collapsed, columns) if columns else ()
    remedy = _reseed_if_spurious(collapsed, diagnosis) if columns else None
    if not columns or counts.max() < 1.5:
        shape = None
    elif len(at_floor) == points.columns:
        shape = "point"
    elif at_floor:
        shape = "value"
        if counts.sum() > points.total / 2:  # the column is a category, and decides the groups
            remedy = Remedy("drop_column", columns=at_floor[:1])
    else:
        shape = "flat" if len(collapsed) == 1 else None
    return finding("collapsed_component", collapsed, at_floor, remedy, rows=round(counts.sum()), shape=shape)


def _outliers(points: Points, mixture: Mixture, diagnosis: Diagnosis, method: Method) -> Iterator[Finding]:
    isolated = diagnosis.small & diagnosis.clear & (mixture.weights < 0.02)
    if taken := _places(isolated | _background(points.as_observed(mixture))):
        yield finding(
            "outlier_component", taken, remedy=Remedy("noise"), rows=round(diagnosis.counts[list(taken)].sum())
        )
        return
    survey = survey_of(points)
    rows = np.union1d(survey.sampled, survey.extremes)
    outlying, owners, distances = _outlying(points, mixture, rows)
    # A sampled row stands for others like it, but an extreme one only for itself.
    weights = points.row_weights[rows] * np.where(np.isin(rows, survey.extremes), 1, points.rows / len(survey.sampled))
    pull = np.bincount(owners, outlying * weights * distances, mixture.k)
    if method.prior or method.locked("covariance"):
        # Either can hold a component narrower than its rows. It is stretched only if the others lie well inside it.
        pull *= np.bincount(owners, ~outlying * weights * (distances - points.columns), mixture.k) < 0
    if distorted := _places(pull > DISTORTION * np.maximum(diagnosis.counts, 1e-300)):
        yield finding("outliers", distorted, remedy=Remedy("noise"))


def _background(mixture: Mixture) -> Booleans:
    """A light component that is much wider than all the others, and spread over two or more of them."""
    widest = int(np.where(mixture.weights > 1e-6, mixture.factors.log_det_whitening, np.inf).argmin())
    others = (np.arange(mixture.k) != widest) & (mixture.weights > 1e-6)
    offsets = (mixture.means[others] - mixture.means[widest])[None]
    covered = np.square(mixture.factors.take(np.array([widest])).whiten(offsets)[0]).sum(axis=1)
    narrower = mixture.factors.log_det_whitening[others] - mixture.factors.log_det_whitening[widest]
    is_background = (
        mixture.weights[widest] < BACKGROUND_SHARE
        and np.count_nonzero(covered < tail_distance(mixture.columns, 0.1)) >= 2
        and narrower.min() > mixture.columns * np.log(BACKGROUND_WIDTH)
    )
    return (np.arange(mixture.k) == widest) & is_background


def _outlying(points: Points, mixture: Mixture, rows: Integers) -> tuple[Booleans, Integers, Floats]:
    """Which rows are outliers, each row's component, and its squared Mahalanobis distance from that."""
    observations = points.observations.take(rows)
    owners = mixture.predict_proba(observations)[:, : mixture.k].argmax(axis=1)
    distances = np.nan_to_num(observations.distances(mixture.gaussians, owners))
    # A row stretches its own component towards itself, which caps its distance at the component's row count.
    sizes = np.maximum(mixture.weights * max(points.total, points.rows), 1.0)[owners]
    unmasked = -(sizes - points.columns / 2 - 2) * np.log1p(-np.minimum(distances / sizes, 1 - 1e-12))
    limit = tail_distance(points.columns, FALSE_ALARM / max(points.total, points.rows))
    return (unmasked > limit) & (sizes > 2 * (points.columns + 1)), owners, distances


def _columns_at_floor(
    points: Points, mixture: Mixture, components: tuple[int, ...], columns: Sequence[str]
) -> tuple[str, ...]:
    survey = survey_of(points)
    variances = mixture.factors.variances[list(components)]
    at_floor = (variances < 1.1 * points.spread.floor).all(axis=0) & (survey.high > survey.low)
    return tuple(columns[place] for place in np.flatnonzero(at_floor).tolist())


def _reseed_if_spurious(components: tuple[int, ...], diagnosis: Diagnosis) -> Remedy | None:
    """A component on a real repeated value or outlier would only return to it, so gets no remedy."""
    return next((Remedy("reseed", k) for k in components if diagnosis.spurious[k]), None)


def _places(chosen: Booleans) -> tuple[int, ...]:
    return tuple(np.flatnonzero(chosen).tolist())
