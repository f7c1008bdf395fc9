"""An exercise as a worksheet, and as a key made of the Working tab's own sheets."""

from collections.abc import Collection
from dataclasses import replace
from itertools import islice

import numpy as np

from gmmviz.explain.notation import NOTATIONS
from gmmviz.explain.responsibilities import EStep
from gmmviz.explain.sheets.e_step import e_step_sheet
from gmmviz.explain.sheets.handout import Handout
from gmmviz.explain.sheets.m_step import m_step_sheet
from gmmviz.explain.sheets.point import point_sheet
from gmmviz.explain.sheets.request import Request
from gmmviz.explain.sheets.sheet import Cell, Fixed, Grid, Logged, Sheet, cell_text, those_that_apply
from gmmviz.explain.working import bayes
from gmmviz.homework.exercise import QUESTIONS, Exercise
from gmmviz.language import _, joined, pgettext
from gmmviz.model import em
from gmmviz.model.covariance.wording import family_words
from gmmviz.model.method import Method
from gmmviz.model.observations.points import Points
from gmmviz.model.textbook import mahalanobis

DIGITS = 4
GIVEN_DIGITS = 12  # the given numbers are printed whole
POINT = pgettext("data point", "Point")
WORDING = {
    "posterior": _("Use Bayes' rule to find the probability that point 1 came from each component."),
    "e-step": _("Find each component's responsibility for every point."),
    "m-step": _("From the responsibilities, find each component's new parameters."),
    "log-likelihood": _("Find the log-likelihood of all the points at the start. Use natural logarithms."),
}


def worksheet(exercise: Exercise, questions: Collection[str], notation: str = "bishop") -> Handout:
    request = _request(exercise, notation)
    start, rows, parameters = exercise.task.start, len(exercise.task.X), _parameter_names(exercise)
    components = [request.title(k) for k in range(start.k)]
    blank = [None] * start.k
    forms = {
        "posterior": [Grid.of("form", "", ("", *components), [(_("Posterior"), *blank)])],
        "e-step": [Grid.of("form", "", (POINT, *components), [(n + 1, *blank) for n in range(rows)])],
        "m-step": [Grid.of("form", "", ("", *parameters), [(name, *[None] * len(parameters)) for name in components])],
        "log-likelihood": [Grid.of("form", "", ("", _("At the start")), [("log L", None)])],
    }
    if "e-step" not in questions:
        forms["m-step"].insert(0, _responsibilities(request))
    asked = [replace(sheet, grids=tuple(forms[question])) for question, sheet in _asked(exercise, questions).items()]
    notes = (
        _("Keep four decimals as you work, and give at least three in each answer."),
        _("To check your numbers, open this sheet's .gmmviz file in gmmviz and choose Learn > Check my numbers."),
    )
    name = exercise.name or _("Name:")
    return Handout(_("One step of EM"), name, (replace(_given(request), notes=notes), *asked), DIGITS)


def key(exercise: Exercise, questions: Collection[str], notation: str = "bishop") -> Handout:
    request = _request(exercise, notation)
    working = {"posterior": _posterior, "e-step": _e_step, "m-step": _m_step, "log-likelihood": _log_likelihood}
    sheets = [_given(request)]
    for question, sheet in _asked(exercise, questions).items():
        sheets += [sheet, *working[question](request)]
        if question == "m-step":
            new = request.steps[1].mixture
            upper = new.covariances[:, *np.triu_indices(new.columns)]
            numbers = np.column_stack((new.weights, new.means, upper)).T.tolist()
            lines = [(name, *map(Fixed, line)) for name, line in zip(_parameter_names(exercise), numbers, strict=True)]
            header = ("", *map(request.title, range(new.k)))
            sheets.append(Sheet(grids=(Grid.of("answer", _("New parameters"), header, lines),)))
    return Handout(_("One step of EM: the key"), exercise.name or _("With all the working"), tuple(sheets), DIGITS)


def _request(exercise: Exercise, notation: str) -> Request:
    """At the start, just after its E-step."""
    task = exercise.task
    points, method = Points(task.X), Method(task.covariance)
    steps = tuple(islice(em.steps(points, task.start, method), 2))
    moment = Request(points.observations, exercise.columns, task.start, EStep(method, points), steps, half=1)
    return replace(moment, notation=NOTATIONS[notation], digits=DIGITS)


def _asked(exercise: Exercise, questions: Collection[str]) -> dict[str, Sheet]:
    chosen, method = [question for question in QUESTIONS if question in questions], Method(exercise.task.covariance)
    family = family_words(method.family, len(exercise.columns)).meaning
    return {
        question: Sheet(
            f"{number}. {QUESTIONS[question]}",
            joined((WORDING[question], *[family] * (question == "m-step" and method.covariance != "full"))),
        )
        for number, question in enumerate(chosen, 1)
    }


def _parameter_names(exercise: Exercise) -> list[str]:
    """The weight, the means, and the upper triangle of the covariance."""
    if len(exercise.columns) == 1:
        return [_("Weight"), _("Mean"), _("Variance")]
    first, second = exercise.columns
    means, variances = (
        [name.format(column=column) for column in exercise.columns] for name in (_("Mean {column}"), _("Var. {column}"))
    )
    both = _("Cov. {column}, {other}").format(column=first, other=second)
    return [_("Weight"), *means, variances[0], both, variances[1]]


def _given(request: Request) -> Sheet:
    start, exact = request.steps[0].mixture, replace(request, digits=GIVEN_DIGITS)

    def shown(values: np.ndarray) -> str:
        return exact.latex(values.item()) if values.size == 1 else exact.matrix(values)

    rule = tuple(
        request.write(rf"$weight = {shown(weight)} \qquad $mean = {shown(mean)} \qquad $spread = {shown(spread)}", k=k)
        for k, (weight, mean, spread) in enumerate(zip(start.weights, start.means, start.covariances, strict=True), 1)
    )
    lines = [
        (name, *(cell_text(value, GIVEN_DIGITS).replace("-", "−") for value in column))
        for name, column in zip(request.columns, request.values.T.tolist(), strict=True)
    ]
    header = (POINT, *(str(n + 1) for n in range(len(request.values))))
    lead = _("A mixture of {k} Gaussians is to be fitted to {rows} points, from this start.")
    return Sheet(
        lead=lead.format(k=start.k, rows=len(request.values)), rule=rule, grids=(Grid.of("points", "", header, lines),)
    )


def _by_point(grid: Grid) -> Grid:
    return replace(grid, header=(POINT, *grid.header[1:]))


def _responsibilities(request: Request) -> Grid:
    return _by_point(e_step_sheet(request).grids[0])


def _posterior(request: Request) -> list[Sheet]:
    pages = [point_sheet(replace(request, row=0, component=k)) for k in range(request.steps[0].mixture.k)]
    worked = (Sheet(subject=page.subject, worked=page.worked) for page in pages)
    summary = Sheet(grids=(replace(pages[0].grids[0], title=""),), verdict=pages[0].verdict)
    return [Sheet(rule=pages[0].rule), *worked, summary]


def _e_step(request: Request) -> list[Sheet]:
    start = request.steps[0].mixture
    rows, distances = [bayes(row, start) for row in request.values], mahalanobis(request.values, start)[0].tolist()
    header = (POINT, "d²", _("Density"), _("Product"), _("Total"), request.notation.letter)

    def terms(k: int) -> Grid:
        logs = ((row.log_densities[k], row.log_products[k], row.log_total) for row in rows)
        lines = [
            (n + 1, Fixed(distances[n][k]), *map(Logged, each), Fixed(float(np.exp(rows[n].log_posteriors[k]))))
            for n, each in enumerate(logs)
        ]
        return Grid.of("terms", request.title(k), header, lines)

    note = _(
        "d² is the squared Mahalanobis distance from the mean, the product is weight × density, "
        "and the total is the sum of a point's products."
    )
    return [Sheet(rule=e_step_sheet(request).rule, grids=tuple(map(terms, range(start.k))), notes=(note,))]


def _m_step(request: Request) -> list[Sheet]:
    after = replace(request, mixture=request.steps[1].mixture, half=2)
    pages = [m_step_sheet(replace(after, component=k)) for k in range(request.steps[0].mixture.k)]
    worked = (Sheet(grids=(_by_point(page.grids[1]),), worked=page.worked, verdict=page.verdict) for page in pages)
    return [Sheet(rule=pages[0].rule, notes=(_("Δ is a row's value less the new mean."),)), *worked]


def _log_likelihood(request: Request) -> list[Sheet]:
    old, new = request.steps
    logs = [bayes(row, old.mixture).log_total for row in request.values]
    lines: list[tuple[Cell, ...]] = [(n + 1, Logged(log), Fixed(log)) for n, log in enumerate(logs)]
    lines.append((_("Sum"), None, Fixed(old.log_likelihood)))
    rule = request.write(r"\log \, L = $sum \log \, {\textstyle\sum}_{$k} \, $weight \, $density")
    rise = _("After the M-step it has risen to {value}.").format(value=cell_text(Fixed(new.log_likelihood), DIGITS))
    notes = those_that_apply((new.log_likelihood > old.log_likelihood, rise.replace(" -", " −")))
    return [Sheet(rule=(rule,), grids=(Grid.of("logs", "", (POINT, _("Total"), _("Logarithm")), lines),), notes=notes)]
