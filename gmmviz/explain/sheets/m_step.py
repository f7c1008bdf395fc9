"""The M-step page: each row's terms, their sums, and the parameters that these give."""

import math
from collections.abc import Callable
from functools import lru_cache

import numpy as np

from gmmviz.explain.sheets.derivation import derivation, updates
from gmmviz.explain.sheets.e_step import MOST_ROWS_IN_FULL, ROWS_AT_ONCE, row_responsibilities
from gmmviz.explain.sheets.request import ACCELERATED, Request
from gmmviz.explain.sheets.sheet import Cell, Fixed, Grid, Sheet, fraction, those_that_apply
from gmmviz.explain.working import Sums, sums_of, true_row
from gmmviz.language import _, joined
from gmmviz.model.covariance.wording import family_words
from gmmviz.model.em import Step
from gmmviz.model.mixture import Mixture
from gmmviz.model.variations.locks import LOCKABLE, held_means

MOST_TERM_COLUMNS = 4  # the terms of a covariance grow with the square of this
SUBSCRIPTS = "₁₂₃₄"
FAMILY_EFFECTS = {
    "full": "",
    "tied": _("The tied covariance is the components' own, averaged by their weights."),
    "diag": _("A diagonal covariance keeps the variances and sets the covariances to 0."),
    "spherical": _("A spherical covariance has the average of the variances in every column, and no covariances."),
}


def m_step_sheet(request: Request) -> Sheet:
    if request.why_no_steps:
        return Sheet(lead=request.why_no_steps)
    rule, derived = updates(request), derivation(request) if request.derivation else ()
    if request.half < 2:
        lead = _("Press Step, or E-step and then M-step, to refit each component to its share of the points.")
        return Sheet(_("M-step"), lead, rule, derived)
    points, (old, new), k = request.points, request.last_iteration, request.component or 0
    sums: Sums = request.cached("sums", old, lambda: sums_of(points, old.mixture, request.method))
    textbook = sums.give(new.mixture, k)
    return Sheet(
        _("M-step, from iteration {old} to {new}").format(old=old.iteration, new=new.iteration),
        rule=rule,
        derivation=derived,
        grids=(
            _parameters(request, sums, new.mixture, k),
            _row_terms(request, sums, old.mixture, k),
            _quotients(request, sums, new.mixture, k, textbook),
        ),
        verdict="" if textbook else _why_not_textbook(request, sums, new, k),
        subject=_("With the numbers put in") if textbook else _("The textbook's step, before that"),
        worked=() if request.hurried or sums.empty[k] else _worked(request, sums, k),
        notes=those_that_apply(
            (True, _("The responsibilities are those of iteration {old}.").format(old=old.iteration)),
            (True, _("Δ is a row's value less the new mean.")),
            (points.columns > MOST_TERM_COLUMNS, _("Each row's terms are shown for the first four columns only.")),
            (points.weights is not None, _("Every term is multiplied by its row's weight.")),
            (request.inexact, _("b and B are the mean and covariance of a row's true values under the component.")),
        ),
    )


def _why_not_textbook(request: Request, sums: Sums, new: Step, k: int) -> str:
    """Why component `k`'s new parameters are not simply the quotients of the sums."""
    if request.accelerated:
        return ACCELERATED
    method = request.method
    locked = {part for component, part in method.locks if component == k}
    effect = FAMILY_EFFECTS.get(method.covariance, family_words(method.family, new.mixture.columns).meaning)
    reasons = those_that_apply(
        (sums.empty[k], _("This component has no share of the rows to be estimated from.")),
        ("weight" in locked, _("Its weight is locked.")),
        ("mean" in locked, _("Its mean is locked.")),
        ("covariance" in locked, _("Its covariance is locked.")),
        (method.locked("weight") and "weight" not in locked, _("The free weights share what the locked ones leave.")),
        (locked - set(LOCKABLE), _("Its other parameters are partly locked.")),
        (method.k_means, _("k-means keeps the weights equal.")),
        (method.prior, _("The prior pulls the covariance towards its own.")),
        (method.variational, _("The prior pulls the mean and covariance towards its own. Two components may merge.")),
        (effect and "covariance" not in locked, effect),
        (k in new.floored, _("The floor holds up a variance that would otherwise collapse.")),
    )
    # Close to an optimum, an accelerated step may be too short to show in anything but the covariances.
    shortened = _("At the floor the whole step would have lowered the likelihood, so only part of it was taken.")
    return joined(reasons) or (ACCELERATED if request.searched else shortened)


def _parameters(request: Request, sums: Sums, new: Mixture, current: int) -> Grid:
    single = new.columns == 1
    lines: list[tuple[Cell, ...]] = []
    for k, (count, weight) in enumerate(zip(sums.counts.tolist(), new.priors.tolist(), strict=True)):
        moments = (new.means[k, 0].item(), new.standard_deviations[k, 0].item()) if k < new.k else (None, None)
        lines.append((request.label(k), count, weight, *moments * single))
    header = (request.notation.k, _("Count"), _("Weight"), *(_("Mean"), _("SD σ")) * single)
    title, colours = _("New parameters"), request.colour
    return Grid.of("new_parameters", title, header, lines, colours, current, request.select, 6)


def _row_terms(request: Request, sums: Sums, old: Mixture, k: int) -> Grid:
    """What each row adds to component `k`'s three sums, and last the sums."""
    values, weights, r, x = request.values, request.row_weights, request.notation.letter, request.notation.x
    x = "b" if request.inexact else x
    shown, rows = min(old.columns, MOST_TERM_COLUMNS), len(values)
    pairs, marks = np.tril_indices(shown), SUBSCRIPTS[:shown] if shown > 1 else ("",)
    mean = held_means(sums.means, old, request.method.locks)[k]
    # Fixed decimals let a column be added up by eye, but would show nothing of data in very small units.
    number: Callable[[float], Cell] = Fixed if old.standard_deviations[k, :shown].min() > 0.1 else float
    of_row = row_responsibilities(request, old)

    @lru_cache(maxsize=ROWS_AT_ONCE)
    def line(at: int) -> tuple[Cell, ...]:
        name: Cell
        if at == rows:
            name, count, first, second = _("Sum"), sums.counts[k], sums.of_rows(k), sums.of_squares(k)
        elif np.isnan(values[at]).all():
            return at + 1, *[None] * (1 + shown + len(pairs[0]))
        else:
            filled, uncertainty = true_row(request.observed(at), request.points, old, k)
            name, count = at + 1, of_row(at)[k] * (1 if weights is None else weights[at])
            offset = (filled - mean)[:shown]
            first, second = count * filled, count * (np.outer(offset, offset) + uncertainty[:shown, :shown])
        return name, *map(number, (float(count), *first[:shown].tolist(), *second[pairs].tolist()))

    squares = (f"{r} Δ{marks[i]}²" if i == j else f"{r} Δ{marks[j]}Δ{marks[i]}" for i, j in zip(*pairs, strict=True))
    return Grid(
        "row_terms",
        _("{component}: each row's terms").format(component=request.title(k)),
        (_("Row"), r, *(f"{r} {x}{mark}" for mark in marks), *squares),
        rows + 1,
        line,
        current=request.row,
        pick=lambda at, place: {"row": at, "probe": None} if at < rows else {},
        most_shown=rows + 1 if rows <= MOST_ROWS_IN_FULL else 6,
    )


def _quotients(request: Request, sums: Sums, new: Mixture, k: int, textbook: bool) -> Grid:
    """A line for the weight, for each mean, and for each entry in the lower triangle of the covariance."""
    names, columns = request.columns, new.columns
    of_rows, of_squares = sums.of_rows(k), sums.of_squares(k)

    def line(at: int) -> tuple[Cell, ...]:
        if not at:
            name, numbers = _("Weight"), (sums.counts[k], sums.weights[k], new.weights[k])
        elif (i := at - 1) < columns:
            name, numbers = _("Mean {column}").format(column=names[i]), (of_rows[i], sums.means[k, i], new.means[k, i])
        else:
            entry = at - 1 - columns
            i = (math.isqrt(8 * entry + 1) - 1) // 2
            j = entry - i * (i + 1) // 2
            name = (_("Var. {column}") if i == j else _("Cov. {column}, {other}")).format(
                column=names[j], other=names[i]
            )
            numbers = of_squares[i, j], sums.covariances[k, i, j], new.covariances[k, i, j]
        total, quotient, used = map(float, numbers)
        return (name, total, used) if textbook else (name, total, None if at and sums.empty[k] else quotient, used)

    header = (_("For"), _("Sum"), _("Divided"), *[_("Used")] * (not textbook))
    title = _("{component}: the sums").format(component=request.title(k))
    return Grid("sums", title, header, 1 + columns + columns * (columns + 1) // 2, line, most_shown=6)


def _worked(request: Request, sums: Sums, k: int) -> tuple[str, ...]:
    latex, columns = request.latex, sums.means.shape[1]
    count = latex(float(sums.counts[k]))
    lines = [f"$weight = {fraction(count, latex(sums.total))} = {latex(float(sums.weights[k]))}"]
    parts = ("$mean", sums.of_rows(k), sums.means[k]), ("$spread", sums.of_squares(k), sums.covariances[k])
    for symbol, total, result in parts:
        if columns == 1:
            lines.append(f"{symbol} = {fraction(latex(total.item()), count)} = {latex(result.item())}")
        elif columns == 2:
            left, right = f"{symbol} = {fraction('1', count)} {request.matrix(total)}", f"= {request.matrix(result)}"
            lines += [f"{left} {right}"] if total.ndim == 1 else [left, f"{symbol} {right}"]
    return tuple(request.write(line, k=k + 1) for line in lines)
