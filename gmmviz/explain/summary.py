"""A fit in words and small tables, for the printed summary and the report alike."""

from collections.abc import Iterator, Sequence

import numpy as np

from gmmviz.arrays import Floats
from gmmviz.data.table import Table
from gmmviz.data.tabular import Cell
from gmmviz.data.transforms import Transform
from gmmviz.explain.description import difference_words, interval_headings
from gmmviz.fitting.description import Description, describe, other_columns
from gmmviz.fitting.fit import Fit
from gmmviz.fitting.problem import Problem
from gmmviz.fitting.record import Record
from gmmviz.language import _, joined, ngettext
from gmmviz.model.groups.grouping import Grouping
from gmmviz.model.options import changed_options
from gmmviz.model.selection.criteria import CRITERION_NAMES
from gmmviz.model.selection.sweep import Sweep

Grid = tuple[list[str], list[list[Cell]]]

MOST_COLUMNS_ACROSS = 3


def listed(items: Sequence[object], most: int = 7) -> str:
    """Names or numbers between commas. A long list is cut short."""
    return ", ".join(map(str, items[:most])) + (", …" if len(items) > most else "")


def digits_for(fit: Fit) -> int:
    """Four significant digits, or more where the means are far from zero and differ only in later ones."""
    mixture = fit.mixture
    offsets = np.abs(mixture.means).max(axis=0) / mixture.standard_deviations.max(axis=0)
    return int(np.clip(2 + np.ceil(np.log10(max(offsets.max(), 1))), 4, 10))


def component_table(fit: Fit) -> Grid:
    """A row for each component; with many columns, for each of its columns; with intervals, for each parameter."""
    mixture = fit.mixture
    moments = np.stack([mixture.means, mixture.standard_deviations], axis=2).reshape(fit.k, -1)
    component, weight, moment_names = _("component"), _("weight"), (_("mean {column}"), _("sd {column}"))
    names = [weight, *(moment.format(column=name) for name in fit.outputs for moment in moment_names)]
    estimates = np.column_stack([mixture.weights, moments]).tolist()
    rows: list[list[Cell]] = []
    noise: list[Cell] = [] if mixture.noise is None else [mixture.noise.weight]
    if (intervals := fit.intervals) is not None:
        limits = interval_headings(intervals.level)
        header, noise = [component, _("parameter"), _("estimate"), *limits], noise and [weight, *noise]
        ranges = np.stack([intervals.means, intervals.standard_deviations], axis=2).reshape(fit.k, -1, 2)
        ends = np.concatenate([intervals.weights[:, None], ranges], axis=1).tolist()
        for k, at in np.ndindex(fit.k, len(names)):
            rows.append([None if at else fit.labels[k], names[at], estimates[k][at], *ends[k][at]])
    elif mixture.columns <= MOST_COLUMNS_ACROSS:
        header, rows = [component, *names], [[fit.labels[k], *estimates[k]] for k in range(fit.k)]
    else:
        header = [component, weight, _("column"), _("mean"), _("sd")]
        for k, d in np.ndindex(mixture.means.shape):
            lead = [None, None] if d else [fit.labels[k], estimates[k][0]]
            rows.append([*lead, fit.outputs[d], *estimates[k][2 * d + 1 : 2 * d + 3]])
    if noise:
        rows.append([fit.labels[-1], *noise, *[None] * (len(header) - len(noise) - 1)])
    return header, rows


def comparison_table(sweep: Sweep) -> Grid:
    """A row for each model compared, best first. Finish the models first: the table does not mark bounds."""
    criteria = list(dict.fromkeys((sweep.criterion, *sweep.candidates[0].scores)))
    header = ["K", _("covariance"), _("log-likelihood"), *(CRITERION_NAMES[name] for name in criteria), ""]
    return header, [
        [each.k, each.method.covariance, each.optimum.step.log_likelihood, *map(each.scores.get, criteria), each.flaw]
        for each in sweep.ranked
    ]


def groups_words(grouping: Grouping) -> str:
    """Such as "7 components in 2 groups"."""
    if grouping.k == 1:
        return _("1 component in 1 group")
    words = ngettext("{k} components in {count} group", "{k} components in {count} groups", grouping.count)
    return words.format(k=grouping.k, count=grouping.count)


def group_table(grouping: Grouping, weights: Floats) -> Grid:
    """A row for each group, with the sum of its components' `weights` (K,)."""
    members = [", ".join(str(member + 1) for member in each) for each in grouping.members]
    names = [f"{number} {name}".strip() for number, name in enumerate(grouping.names, start=1)]
    rows = zip(names, grouping.summed(weights).tolist(), members, strict=True)
    return [_("group"), _("weight"), _("components")], [list(row) for row in rows]


def facts(fit: Fit, table: Table | None = None) -> list[tuple[str, str]]:
    """The headline figures as (name, statement). Further statements under one name have the name ""."""
    sections = {
        _("Columns"): [", ".join(fit.columns)],
        _("Set aside"): [", ".join(fit.set_aside)] if fit.set_aside else [],
        _("Transform"): [] if fit.transform is None else [transform_words(fit.transform)],
        _("Rows"): [] if fit.record is None else [*_rows(fit, fit.record)],
        _("Model"): [*_model(fit)],
        _("Groups"): [groups_words(fit.notable_groups)] if fit.notable_groups else [],
        _("Choice"): [*_choice(fit)],
    }
    if (record := fit.record) is not None:
        units = _("{value:.3f} (of the transformed columns)") if fit.transform is not None else "{value:.3f}"
        bic = _("{bic:.3f} (lower is better; {count:,} free parameters)")
        ended = _("{count:,}, converged") if record.converged else _("{count:,}, not converged")
        if fit.distortion is not None:
            sections[_("Distortion J")] = [f"{fit.distortion:.8g}"]
        sections[_("Log-likelihood")] = [units.format(value=record.log_likelihood)]
        sections[_("BIC")] = [bic.format(bic=record.bic, count=record.n_parameters)]
        if record.comparable_bic is not None:
            comparable = _("{bic:.3f} on the scale of the raw columns, to compare with other transforms or none")
            sections[_("BIC")].append(comparable.format(bic=record.comparable_bic))
        sections[_("AIC")] = [f"{record.aic:.3f}"]
        if record.entropy is not None and fit.k > 1 and not fit.method.k_means:
            sections[_("Entropy")] = [
                _("{entropy:.3f} (1 if no row's component is in doubt)").format(entropy=record.entropy)
            ]
        sections[_("Iterations")] = [ended.format(count=record.iterations)]
    if (test := fit.ratio_test) is not None:
        result = _("K = {k} against {more}: statistic {statistic:.3f}, p = {p:.3g} from {count} replicates")
        sections[_("Ratio test")] = [
            result.format(
                k=test.k, more=test.k + 1, statistic=test.statistic, p=test.p_value, count=len(test.simulated)
            )
        ]
    if (intervals := fit.intervals) is not None:
        source = _("{level:g}%, from {count} replicates")
        sections[_("Intervals")] = [source.format(level=100 * intervals.level, count=intervals.replicates)]
    if table is not None and fit.k > 1:
        sections[_("Other columns")] = [*_other_columns(fit, table)]
    return [("" if at else name, line) for name, lines in sections.items() for at, line in enumerate(lines)]


def descriptions(fit: Fit, problem: Problem) -> list[Description]:
    """Of the components and, if they form several groups, of those."""
    grouped = [fit.grouping] if fit.notable_groups is not None and 1 < fit.notable_groups.count < fit.k else []
    return [describe(problem, fit.posterior_mixture, fit.labels, grouping=each) for each in (None, *grouped)]


def _other_columns(fit: Fit, table: Table) -> Iterator[str]:
    problem = fit.problem if fit.problem is not None and fit.problem.rows == table.rows else fit.problem_for(table)
    for description in descriptions(fit, problem) if other_columns(problem) else ():
        yield from (difference_words(description, column) for column in description.by.values())


def transform_words(transform: Transform) -> str:
    """A sentence for each stage of `transform`, in order."""
    recipe, sentences = transform.recipe, []
    for place, cut, period in transform.cuts:
        sentence = _("{name} is circular, and was expressed on the interval from {low:g} to {high:g}.")
        sentences.append(sentence.format(name=transform.columns[place], low=cut, high=cut + period))
    if recipe.log:
        sentences.append(_("We took the natural logarithm of {names}.").format(names=listed(recipe.log)))
    if recipe.arcsinh:
        sentences.append(_("We took the inverse hyperbolic sine of {names}.").format(names=listed(recipe.arcsinh)))
    for value in dict.fromkeys(value for _name, value in recipe.cofactor):
        names = listed([name for name, own in recipe.cofactor if own == value])
        sentences.append(_("The cofactor was {value:g} for {names}.").format(value=value, names=names))
    if recipe.standardise:
        sentences.append(_("Each column was standardised to mean 0 and standard deviation 1."))
    if recipe.rotates:
        kept = ngettext(
            "The columns were replaced by their first {count} principal component.",
            "The columns were replaced by their first {count} principal components.",
            len(transform.outputs),
        )
        sentences.append(kept.format(count=len(transform.outputs)))
        if recipe.pca:
            sentences.append(_("This keeps at least {share:g}% of the variance.").format(share=100 * recipe.pca))
        if recipe.whiten:
            sentences.append(_("Each was scaled to unit variance."))
    return joined(sentences) or _("The columns were left as they are.")


def _rows(fit: Fit, record: Record) -> Iterator[str]:
    yield f"{record.rows:,}"
    if record.rows_incomplete:
        yield _("{count:,} of them with missing values").format(count=record.rows_incomplete)
    if record.rows_with_errors:
        errors = _("{count:,} of them with measurement errors; the model is that of the true values beneath them")
        yield errors.format(count=record.rows_with_errors)
    elif fit.ignore_errors:
        yield _("taken as exact: measurement errors were ignored")
    if record.rows_with_bounds:
        yield _("{count:,} of them with limits, ranges or bins, fitted as such").format(count=record.rows_with_bounds)
    if record.rows_approximated:
        yield _("the likelihood of {count:,} with three or more is approximate").format(count=record.rows_approximated)
    if record.rows_left_out:
        yield _("{count:,} more left out (no usable values or no weight)").format(count=record.rows_left_out)
    if record.total_weight is not None:
        if fit.weight_column:
            yield _("weighted by {name}").format(name=fit.weight_column)
        sampling = _("the weights are taken as sampling weights, with an effective sample size of {total:,.0f}")
        counts = _("the weights are taken as counts, {total:,.10g} in all")
        yield (sampling if fit.sampling_weights else counts).format(total=record.total_weight)


def _model(fit: Fit) -> Iterator[str]:
    method = fit.method
    size = ngettext("{k} component, {family} covariance", "{k} components, {family} covariance", fit.k)
    yield size.format(k=fit.k, family=fit.covariance)
    yield from changed_options(method)
    if count := len(method.locks):
        yield ngettext("with {count} lock", "with {count} locks", count).format(count=count)


def _choice(fit: Fit) -> Iterator[str]:
    """How the model stands among those compared. It need not be the one that the criterion favours."""
    sweep = fit.sweep
    if sweep is None or (best := sweep.best) is None or len(sweep.candidates) < 2:
        return
    chosen, count = (best.k, best.method) == (fit.k, fit.method), len(sweep.candidates)
    if chosen:
        standing = _("the lowest {criterion} of {count} models")
    else:
        standing = _("not the model with the lowest {criterion} of {count} models, which is K = {k} {family}")
    yield standing.format(
        criterion=CRITERION_NAMES[sweep.criterion], count=count, k=best.k, family=best.method.covariance
    )
    if not chosen and fit.grouping is not None and fit.grouping.origin == "cut":
        yield _("chosen for the number of groups asked for")
    if 0 < (flawed := sum(candidate.flaw is not None for candidate in sweep.candidates)) < count:
        yield _("{count} set aside as degenerate").format(count=flawed)
    if chosen and (ties := [f"K = {other.k} {other.method.covariance}" for other in sweep.near_ties]):
        yield _("close behind: {models}").format(models=listed(ties, most=4))
    if chosen and sweep.at_edge:
        yield _("no larger K was tried")
