"""Cut-offs in one column: where one class gives way to the next, and how well the model says they divide the rows.

A class is a component, or a group of them. A noise component is in no class.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from statistics import NormalDist
from typing import Literal

import numpy as np

from gmmviz.arrays import Booleans, Floats, Integers
from gmmviz.model.em import Step
from gmmviz.model.gaussians import Factors, log_of
from gmmviz.model.method import Method
from gmmviz.model.mixture import Mixture
from gmmviz.model.observations.points import Points
from gmmviz.model.tails import interval_width, normal_tail

# Beyond the outermost means, a crossing counts only if the class that wins there has this share of its rows there.
LEAST_TAIL = 0.01
# The information per row is estimated from no more rows than this.
MOST_ROWS = 20_000
LEAST_ROWS, MOST_COMPONENTS = 20, 12
STEP = 1e-5  # of the finite differences, as a share of a standard deviation or a weight

Interval = tuple[float, float]


@dataclass(frozen=True)
class Rule:
    """How the cut-off is set: where the classes cross, at a `value`, or for a `specificity` of `target`."""

    kind: Literal["crossing", "value", "specificity"] = "crossing"
    target: float = 0.0


CROSSING = Rule()


@dataclass(frozen=True, eq=False)
class Cut:
    """A cut-off in the fitted units. Rows above it are called positive."""

    place: float
    positive: Booleans  # (K,): the components whose rows truly are
    rule: Rule = CROSSING

    def rates(self, mixture: Mixture, place: float | None = None) -> Floats:
        """The prevalence, sensitivity and specificity."""
        z = ((self.place if place is None else place) - mixture.means[:, 0]) / mixture.standard_deviations[:, 0]
        weights = np.maximum(mixture.weights, 1e-300)
        right = weights * normal_tail(np.where(self.positive, z, -z))
        sides = self.positive, ~self.positive
        return np.array([weights[sides[0]].sum() / weights.sum(), *(right[s].sum() / weights[s].sum() for s in sides)])


def cuts(
    mixture: Mixture, owners: Sequence[int] | None, column: Floats, rule: Rule, deciding: Mixture | None = None
) -> list[Cut]:
    """The cut-offs of a mixture of one column, in order.

    `owners` gives each component's class, and `column` (N,) has the rows if there are any. A rule's value moves the
    nearest cut-off, and its specificity moves each that has the class with the higher mean above it. The crossings
    are those of `deciding`, where rows are labelled by other weights than the mixture's.
    """
    classes = np.arange(mixture.k) if owners is None else np.unique(owners, return_inverse=True)[1]
    weights = np.maximum(mixture.weights, 1e-300)
    centres = (np.bincount(classes, weights * mixture.means[:, 0]) / np.bincount(classes, weights))[classes]
    found = list(_crossings(deciding or mixture, classes, centres, column))
    if rule.kind == "crossing" or np.ptp(centres) == 0:
        return found
    rising = [cut for cut in found if centres[cut.positive].min() > centres[~cut.positive].max()]
    rising = rising or [Cut(0.0, centres == centres.max())]
    if rule.kind == "specificity":
        return [Cut(_for_specificity(mixture, cut, rule.target), cut.positive, rule) for cut in rising]
    nearest = min(rising, key=lambda cut: abs(cut.place - rule.target))
    moved = (Cut(rule.target, cut.positive, rule) if cut is nearest else cut for cut in rising)
    return sorted(moved, key=lambda cut: cut.place)


def _log_classes(mixture: Mixture, classes: Integers, x: Floats) -> Floats:
    """The log of each class's weighted density at `x` (n,), less a constant: (n, classes)."""
    deviations = mixture.standard_deviations[:, 0]
    terms = log_of(mixture.weights) - np.log(deviations) - ((x[:, None] - mixture.means[:, 0]) / deviations) ** 2 / 2
    order = np.argsort(classes, kind="stable")
    return np.logaddexp.reduceat(terms[:, order], np.unique(classes[order], return_index=True)[1], axis=1)


def _crossings(mixture: Mixture, classes: Integers, centres: Floats, column: Floats) -> Iterator[Cut]:
    means, deviations = mixture.means[:, 0], mixture.standard_deviations[:, 0]
    x = np.unique(means[:, None] + deviations[:, None] * np.linspace(-8, 8, 129 if mixture.k < 20 else 17))
    winners = _log_classes(mixture, classes, x).argmax(axis=1)
    changes = np.flatnonzero(np.diff(winners))
    low, high, lines = x[changes], x[changes + 1], np.arange(len(changes))
    for _round in range(8 if len(changes) else 0):  # each makes the brackets 32 times narrower
        grid = np.linspace(low, high, 33, axis=1)
        other = (
            _log_classes(mixture, classes, grid.ravel()).argmax(axis=1).reshape(grid.shape) != winners[changes, None]
        )
        first = np.maximum(other.argmax(axis=1), 1)
        low, high = grid[lines, first - 1], grid[lines, first]
    for place, below, above in zip(((low + high) / 2).tolist(), winners[changes], winners[changes + 1], strict=True):
        upper = place > means.max()
        if upper or place < means.min():
            sensitivity = Cut(place, classes == (above if upper else below)).rates(mixture)[1]
            has_rows = not len(column) or (column > place if upper else column < place).any()
            if not has_rows or (sensitivity if upper else 1 - sensitivity) < LEAST_TAIL:
                continue
        rising = (centre := centres[classes == above][0]) > centres[classes == below][0]
        yield Cut(place, centres >= centre if rising else classes == above)


def _for_specificity(mixture: Mixture, cut: Cut, target: float) -> float:
    """The quantile of the negative components, which lies among their own."""
    own = (mixture.means + NormalDist().inv_cdf(target) * mixture.standard_deviations)[~cut.positive]
    low, high = float(own.min()), float(own.max())
    for _halving in range(45 if high > low else 0):
        middle = (low + high) / 2
        low, high = (middle, high) if cut.rates(mixture, middle)[2] < target else (low, middle)
    return (low + high) / 2


def intervals(
    found: Sequence[Cut], points: Points, step: Step, method: Method, owners: Sequence[int] | None, level: float = 0.95
) -> Floats | None:
    """The ends (cuts, 4, 2) for each place, prevalence, sensitivity and specificity, by the delta method.

    The parameters' covariance is the inverse of the empirical information, or a sandwich for sampling weights, and the
    three rates are taken as normal on the logit scale. There are none unless `step` is a regular maximum of the
    likelihood.
    """
    mixture, plain = step.mixture, not (method.prior or method.variational or method.hard)
    if not (found and plain and step.converged) or step.floored or mixture.k > MOST_COMPONENTS:
        return None
    pairs = [(move(STEP), move(-STEP)) for move in _free_parameters(mixture, method)]
    if points.total < LEAST_ROWS or not pairs or (covariance := _covariance(points, pairs)) is None:
        return None
    classes = np.arange(mixture.k) if owners is None else np.unique(owners, return_inverse=True)[1]

    def figures(near: Mixture) -> Floats:
        seen = points.as_observed(near)
        places = [_followed(cut, seen, classes) for cut in found]
        rates = np.clip([cut.rates(seen, place) for cut, place in zip(found, places, strict=True)], 1e-15, 1 - 1e-15)
        return np.column_stack((places, np.log(rates / (1 - rates))))

    slopes = np.stack([(figures(up) - figures(down)) / (2 * STEP) for up, down in pairs], axis=-1)
    errors = np.sqrt(np.maximum((slopes @ covariance * slopes).sum(axis=-1), 0))
    ends = figures(mixture)[..., None] + interval_width(level) * errors[..., None] * (-1, 1)
    ends[:, 1:] = (1 + np.tanh(ends[:, 1:] / 2)) / 2
    return ends if np.isfinite(ends).all() else None


def _followed(cut: Cut, near: Mixture, classes: Integers) -> float:
    """Where the cut-off is for a mixture that differs very little from its own."""
    if cut.rule.kind != "crossing":
        return cut.place if cut.rule.kind == "value" else _for_specificity(near, cut, cut.rule.target)
    reach = STEP * near.standard_deviations.min()
    logs = _log_classes(near, classes, cut.place + np.array([0, reach, -reach]))
    gaps = np.subtract(*logs[:, np.argsort(logs[0])[-2:]].T)
    return float(cut.place - gaps[0] * 2 * reach / (gaps[1] - gaps[2]))  # one step of Newton's method


def _free_parameters(mixture: Mixture, method: Method) -> Iterator[Callable[[float], Mixture]]:
    """For each, a function that moves it a little."""
    k, priors, deviations = mixture.k, mixture.priors, mixture.standard_deviations

    def moving(shift: Floats) -> Callable[[float], Mixture]:
        means, logs, weights = shift[:k, None], shift[k : 2 * k, None, None], shift[2 * k :]
        return lambda by: mixture.with_priors(
            priors + by * weights,
            mixture.means + by * means * deviations,
            Factors.of(mixture.covariances * np.exp(2 * by * logs)),
        )

    held = {(component, part if part in ("weight", "covariance") else "mean") for component, part in method.locks}
    units = np.eye(2 * k + len(priors))
    yield from (moving(units[at]) for at in range(k) if (at, "mean") not in held)
    widths = [units[k + at] for at in range(k) if (at, "covariance") not in held]
    shared = method.family.code.startswith("E")
    yield from map(moving, [sum(widths, np.zeros(len(units)))] * (len(widths) == k) if shared else widths)
    free = sorted((at for at in range(len(priors)) if (at, "weight") not in held), key=lambda at: priors[at])
    yield from (moving(priors[at] * (units[2 * k + at] - units[2 * k + free[-1]])) for at in free[:-1])


def _covariance(points: Points, pairs: Sequence[tuple[Mixture, Mixture]]) -> Floats | None:
    some = points
    if points.rows > MOST_ROWS:
        some = points.take(np.sort(np.random.default_rng(0).choice(points.rows, MOST_ROWS, replace=False)))
    scores = np.array([(some.log_density(up) - some.log_density(down)) / (2 * STEP) for up, down in pairs])
    weights, scale = some.row_weights, points.total / some.total
    information = scale * (scores * weights) @ scores.T
    if not np.isfinite(information).all() or np.linalg.eigvalsh(information)[0] <= 1e-12 * information.max():
        return None
    inverse = np.linalg.inv(information)
    return inverse @ (scale * (scores * weights**2) @ scores.T) @ inverse if points.sampling else inverse
