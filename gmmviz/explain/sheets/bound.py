"""The Bound page: the numbers that show the E-step closing the gap and the M-step lifting the bound."""

from dataclasses import replace

from gmmviz.explain.bound import Bound, Jensen
from gmmviz.explain.notation import SUM
from gmmviz.explain.sheets.request import ACCELERATED, Request
from gmmviz.explain.sheets.sheet import Fixed, Grid, Sheet, cell_text, those_that_apply
from gmmviz.language import _

DEFINITIONS = (
    rf"Q = {SUM}_{{$n,$k}} \, $r \log \, $weight \, $density",
    rf"H = -{SUM}_{{$n,$k}} \, $r \log \, $r",
    rf"\text{{KL}} = {SUM}_{{$n,$k}} \, $r \log \, [$r / P($k \mid $row)]",
)
PARTS = {
    "expected": "Q",
    "entropy": _("+ entropy H"),
    "lower_bound": _("= bound"),
    "gap": _("+ gap KL"),
    "log_likelihood": "= log L",
}


def bound_sheet(request: Request) -> Sheet:
    if request.why_no_steps:
        return Sheet(lead=request.why_no_steps)
    method, points, half = request.method, request.points, request.half
    rule = (r"\log \, L = (Q + H) + \text{KL}",)
    naming = _(
        "Here Q is the expected log-likelihood of the rows together with their components. "
        "Some books call the posterior itself Q, or q, and the bound the ELBO."
    )
    if not half:
        lead = _("Press E-step and M-step in turn. The E-step closes the gap, and the M-step lifts the bound.")
        return Sheet(_("Why the likelihood rises"), lead, rule, notes=(naming,))

    def after(half_step: int) -> Bound:
        """The bound of the last E-step, at the parameters of the last M-step."""
        source, step = request.steps[(half_step - 1) // 2], request.steps[half_step // 2]
        name = f"bound {(half_step - 1) // 2 % 2}"  # two successive bounds are in use at a time
        jensen: Jensen = request.cached(name, source, lambda: Jensen.of(points, source.mixture, method))
        return jensen.at(step.mixture, step.log_likelihood)

    halves = range(max(half - 1, 1), half + 1)
    bounds, iteration = [*map(after, halves)], request.steps[half // 2].iteration
    lines = [(name, *(Fixed(getattr(bound, part)) for bound in bounds)) for part, name in PARTS.items()]
    title = _("E-step at iteration {iteration}") if half % 2 else _("M-step to iteration {iteration}")
    header = ("", *(_("after E") if each % 2 else _("after M") for each in halves))
    return Sheet(
        rule=rule,
        grids=(replace(Grid.of("bound", title.format(iteration=iteration), header, lines), current=2 + half % 2),),
        verdict=_verdict(request, bounds[0], bounds[-1]),
        subject=_("The parts"),
        worked=tuple(map(request.write, DEFINITIONS)),
        notes=those_that_apply(
            (True, naming),
            (method.hard, _("Hard assignment never lowers the bound, but log L itself can fall.")),
            (method.prior or method.variational, _("This method's objective counts the prior, so these two can fall.")),
            (points.weights is not None, _("Each row counts by its weight.")),
            (
                request.inexact,
                _("True values that were not observed are hidden too, so Q and the entropy include them."),
            ),
        ),
    )


def _verdict(request: Request, before: Bound, now: Bound) -> str:
    method, rounding = request.method, 1e-13 * abs(now.log_likelihood)
    changes = {
        "lift": now.lower_bound - before.lower_bound,
        "rise": now.log_likelihood - before.log_likelihood,
        "gap": now.gap,
    }
    if request.half % 2 and (method.hard or method.variational):
        verdict = _("The E-step left a gap of {gap}, because these responsibilities are not the posteriors.")
    elif request.half % 2:
        verdict = _("The E-step closed the gap: the bound touches log L, which has not moved.")
    elif request.accelerated:
        verdict = ACCELERATED
    elif min(changes.values()) > -rounding:
        verdict = _("The M-step lifted the bound by {lift}. log L cannot be below it, and rose by {rise}.")
    elif method.hard or method.prior or method.variational:
        verdict = _("The M-step changed the bound by {lift} and log L by {rise}.")
    else:
        verdict = _(
            "The M-step changed the bound by {lift} and log L by {rise}. "
            "The start was outside what this covariance type or the floor allows."
        )
    digits = min(request.digits, 4)
    return verdict.format_map({name: cell_text(x * (abs(x) > rounding), digits) for name, x in changes.items()})
