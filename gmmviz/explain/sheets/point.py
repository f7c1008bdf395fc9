"""The Point page: Bayes' rule for one place or row."""

import numpy as np

from gmmviz.arrays import Floats
from gmmviz.explain.sheets.bounded_row import bounded_lines
from gmmviz.explain.sheets.request import NO_MODEL, Request
from gmmviz.explain.sheets.sheet import Cell, Grid, Logged, Sheet, cell_text, fraction, those_that_apply
from gmmviz.explain.working import Bayes, bayes
from gmmviz.language import _
from gmmviz.model.textbook import mahalanobis

POSTERIOR = r"P($k \mid $x)"


def point_sheet(request: Request) -> Sheet:
    if request.mixture is None:
        return Sheet(lead=NO_MODEL)
    mixture = request.e_step.weighted(request.mixture)
    quotient = request.notation.bayes_rule(
        mixture.columns, "$x", has_errors=request.has_errors and request.row is not None
    )
    rule = (f"{request.write(POSTERIOR)} = {quotient}",)
    point = request.probe if request.row is None else request.values[request.row]
    if point is None:
        return Sheet(lead=_("Type a point above, or hover or click on the canvas with the Probe tool."), rule=rule)
    working = bayes(point if request.row is None else request.observed(request.row), mixture)
    k = working.chosen if request.component is None else request.component
    grids = [_terms(request, working, k)]
    best = cell_text(Logged(working.log_posteriors[working.chosen]), request.digits)
    verdict = _("{component} is chosen, with posterior {posterior}.").format(
        component=request.title(working.chosen), posterior=best
    )
    if request.classes is not None:
        classes, verdict = _classes(request, working, request.classes)
        grids.insert(0, classes)
    return Sheet(
        rule=rule,
        grids=tuple(grids),
        verdict=verdict,
        subject=_("{component}, with the numbers put in").format(component=request.title(k)),
        worked=worked_lines(request, working, point, k, POSTERIOR),
        notes=bayes_notes(request, working)
        + those_that_apply((request.transformed, _("The point and its densities are in the transformed columns."))),
    )


def bayes_notes(request: Request, working: Bayes | None) -> tuple[str, ...]:
    """Where Bayes' rule here differs from the textbook's."""
    absent, cells = 0 if working is None else int((~working.present).sum()), len(request.columns)
    marginal = _("With {absent} of {cells} cells missing, each density is the marginal of those present.")
    discounted = _(
        "Variational Bayes discounts each weight by how uncertain its component is. "
        "These numbers and the colours on the canvas use the discounted weights."
    )
    return those_that_apply(
        (absent == cells, _("Every cell is missing, so the posteriors are just the priors.")),
        (0 < absent < cells, marginal.format(absent=absent, cells=cells)),
        (request.has_errors, _("A row's error covariance S is added to each component's covariance in its density.")),
        (
            working and not working.observed,
            _("A cell known only within limits counts by its probability, not density."),
        ),
        (working and not working.observed, _("b and B are the mean and covariance of the row's true values.")),
        (request.method.variational and request.steps, discounted),
    )


def _terms(request: Request, working: Bayes, current: int) -> Grid:
    row = None if request.row is None else request.row + 1
    if request.steps and request.classes is None:
        title = _("Row {row:,} at iteration {iteration}") if row else _("This point at iteration {iteration}")
        title = title.format(row=row, iteration=request.steps[request.half // 2].iteration)
    else:
        title = _("Row {row:,}").format(row=row) if row else _("This point")
    logs = np.column_stack((working.log_densities, working.log_products, working.log_posteriors)).tolist()
    lines: list[tuple[Cell, ...]] = [
        (request.label(k), prior, *map(Logged, logs[k])) for k, prior in enumerate(working.priors.tolist())
    ]
    lines.append((_("Total"), None, None, Logged(working.log_total), 1))
    header = (request.notation.k, _("Prior"), _("Density"), _("Product"), _("Posterior"))
    return Grid.of("posteriors", title, header, lines, request.colour, current, request.select)


def _classes(request: Request, working: Bayes, of_components: tuple[int, ...]) -> tuple[Grid, str]:
    classes, places = np.unique(of_components, return_inverse=True)
    priors, log_posteriors = working.by_class(places)
    lines: list[tuple[Cell, ...]] = [
        (request.name(of_components.index(each)), prior, Logged(log))
        for each, prior, log in zip(classes.tolist(), priors.tolist(), log_posteriors.tolist(), strict=True)
    ]
    best, header = int(log_posteriors.argmax()), (_("Class"), _("Prior"), _("Posterior"))
    grid = Grid.of("class_posteriors", _("By class"), header, lines, classes.item, best)
    verdict = _("Class {name} is chosen. Its components' posteriors add up to {posterior}.")
    return grid, verdict.format(name=lines[best][0], posterior=cell_text(lines[best][2], request.digits))


def worked_lines(request: Request, working: Bayes, point: Floats, k: int, symbol: str) -> tuple[str, ...]:
    """Term `k`'s density at `point`, and then its posterior, which is called `symbol`."""
    if request.hurried:
        return ()
    latex, present = request.latex, working.present
    density, prior = latex(Logged(working.log_densities[k])), latex(float(working.priors[k]))
    total, posterior = latex(Logged(working.log_total)), latex(Logged(working.log_posteriors[k]))
    quotient = fraction(rf"{prior} \times {density}", total)
    x, lines = point[present], []
    if working.observed is None and request.row is not None and not request.is_noise(k):
        lines = bounded_lines(request, working, request.row, k)
    elif request.is_noise(k) and working.observed is not None:
        lines = [rf"p($x) = 1 / V = {density}"]
    elif len(x) and (mixture := working.observed) is not None:
        mean, covariance = mixture.means[k][present], mixture.covariances[k][np.ix_(present, present)]
        squared, log_determinant = (float(each[0, k]) for each in mahalanobis(point[None], mixture))
        distance, determinant = latex(squared), latex(Logged(log_determinant))
        if len(x) == 1:
            difference = f"({latex(x.item())} - {latex(mean.item(), bracketed=True)})^2"
            lines = [rf"d^2 = \frac{{($x - $mean)^2}}{{$spread}} = {fraction(difference, determinant)} = {distance}"]
        else:
            if len(x) == 2:
                lines = [rf"$x - $mean = {request.matrix(x - mean)} \quad $spread = {request.matrix(covariance)}"]
            lines += [
                rf"d^2 = ($x - $mean)^\top $spread^{{-1}} ($x - $mean) = {distance}",
                rf"\det \, $spread = {determinant}",
            ]
        power = r"2\pi" if len(x) == 1 else rf"(2\pi)^{{{len(x)}}}"
        height = fraction(f"e^{{-{distance}/2}}", rf"\sqrt{{{power} \times {determinant}}}")
        lines.append(rf"p($x \mid $k) = {height} = {density}")
    lines.append(f"{symbol} = {quotient} = {posterior}")
    symbols: dict[str, object] = {"k": k + 1, "n": (request.row or 0) + 1}
    if request.has_errors and request.row is not None:
        symbols["spread"] = "T"
        lines.insert(0, r"T = \Sigma_{$k} + S_{$n}")
    return tuple(request.notation.write(line, len(x), **symbols) for line in lines)
