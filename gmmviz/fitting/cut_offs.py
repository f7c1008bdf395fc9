"""The cut-offs of a fit of one column, in that column's own units."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from gmmviz.data.transforms import Transform
from gmmviz.errors import InputError
from gmmviz.language import _
from gmmviz.model.em import Step
from gmmviz.model.membership.cut_offs import Interval, Rule, cuts, intervals
from gmmviz.model.method import Method
from gmmviz.model.mixture import Mixture
from gmmviz.model.observations.points import Points
from gmmviz.model.variations.variational import discounted


@dataclass(frozen=True)
class CutOff:
    """A value above which a row is called positive. The rates are the model's, not those of any known diagnosis.

    Attributes
    ----------
    value : float
        In the raw column's units.
    positive : tuple of int
        The components, from 0, whose rows truly are positive.
    prevalence : float
        Their share of the components' weight.
    sensitivity, specificity : float
        The share of positive rows above the value, and of negative rows below it.
    rule : {"crossing", "value", "specificity"}
        Whether it is where the most probable class changes, or was given, or was set for its specificity.
    interval, prevalence_interval, sensitivity_interval, specificity_interval : pair of float, or None
        At the confidence `level`. Only a converged maximum-likelihood fit has them.
    """

    value: float
    positive: tuple[int, ...]
    prevalence: float
    sensitivity: float
    specificity: float
    rule: str = "crossing"
    interval: Interval | None = None
    prevalence_interval: Interval | None = None
    sensitivity_interval: Interval | None = None
    specificity_interval: Interval | None = None
    level: float = 0.95

    def __float__(self) -> float:
        return self.value


def rule_for(value: float | None, specificity: float | None, columns: int, transform: Transform | None) -> Rule:
    """The checked rule for a cut-off at a raw `value`, for a `specificity`, or with neither at the crossing."""
    if value is None and specificity is None:
        return Rule()
    if columns != 1:
        raise InputError(_("A cut-off needs a fit of one column. Choose the column (--columns)."))
    if value is None:
        if specificity is None or not 0 < specificity < 1:
            raise InputError(_("The specificity must be between 0 and 1, such as 0.99."))
        return Rule("specificity", float(specificity))
    if specificity is not None:
        raise InputError(_("Give a cut-off or a specificity, not both."))
    if not np.isfinite(value) or (transform and transform.refused(np.array([[value]])).any()):
        raise InputError(_("The cut-off must be a finite number, and above zero for a column of logs."))
    return Rule("value", float(value))


def rule_of(cut_offs: Sequence[CutOff]) -> Rule:
    """The rule that made these."""
    for cut in cut_offs:
        if cut.rule != "crossing":
            return Rule("value", cut.value) if cut.rule == "value" else Rule("specificity", cut.specificity)
    return Rule()


def cut_offs_of(
    mixture: Mixture,
    transform: Transform | None,
    owners: Sequence[int] | None,
    rule: Rule,
    fitted: tuple[Points, Step | None, Method] | None = None,
    level: float = 0.95,
    deciding: Mixture | None = None,
) -> tuple[CutOff, ...]:
    """None, unless there is one column. `fitted` gives the rows and, for intervals, the step of `mixture`.

    Classes cross where the rows' labels change. Without rows, `deciding` has the weights that give those labels.
    """
    if mixture.columns != 1 or (transform is not None and len(transform.columns) != 1):
        return ()
    points, step, method = fitted or (None, None, Method())
    seen = mixture if points is None else points.as_observed(mixture)
    deciding = deciding or seen if points is None else points.as_observed(discounted(mixture, points, method))
    own = rule
    if rule.kind == "value" and transform is not None:
        own = replace(rule, target=transform.apply(np.array([[rule.target]])).item())
    found = cuts(seen, owners, np.empty(0) if points is None else points.values[:, 0], own, deciding)
    ends = None if points is None or step is None else intervals(found, points, step, method, owners, level)

    def raw(place: float) -> float:
        return float(place) if transform is None else transform.invert(np.array([[place]])).item()

    results = []
    for at, cut in enumerate(found):
        kind, (prevalence, sensitivity, specificity) = cut.rule.kind, cut.rates(seen).tolist()
        specificity = rule.target if kind == "specificity" else specificity
        value, positive = rule.target if kind == "value" else raw(cut.place), np.flatnonzero(cut.positive).tolist()
        result = CutOff(value, tuple(positive), prevalence, sensitivity, specificity, kind, level=level)
        if ends is not None:
            place, share, caught, cleared = ((low, high) for low, high in ends[at].tolist())
            place = raw(place[0]), raw(place[1])
            result = replace(
                result,
                interval=place if kind != "value" and np.isfinite(place).all() else None,
                prevalence_interval=share,
                sensitivity_interval=caught,
                specificity_interval=None if kind == "specificity" else cleared,
            )
        results.append(result)
    return tuple(results)
