"""Cut-offs and other samples in words and tables, for the terminal, the window and the report alike."""

from collections.abc import Iterator, Sequence

from gmmviz.data.tabular import Cell, Fixed, number_text, one_line
from gmmviz.explain.description import TitledTable, interval_headings
from gmmviz.explain.summary import digits_for
from gmmviz.fitting.application.samples import Sample
from gmmviz.fitting.cut_offs import CutOff
from gmmviz.fitting.fit import Fit
from gmmviz.language import _, joined, ngettext


def cut_off_table(cut_offs: Sequence[CutOff], column: str, labels: Sequence[str], digits: int = 4) -> TitledTable:
    """Four lines for each cut-off. `labels` are the components'."""
    rows: list[list[Cell]] = []
    for cut in cut_offs:
        name = {
            "crossing": _("cut-off, where the classes cross"),
            "value": _("cut-off, as given"),
            "specificity": _("cut-off, for this specificity"),
        }[cut.rule]
        rows.append([", ".join(labels[k] for k in cut.positive), name, cut.value, *(cut.interval or (None, None))])
        for name, rate, ends in (
            (_("prevalence"), cut.prevalence, cut.prevalence_interval),
            (_("sensitivity"), cut.sensitivity, cut.sensitivity_interval),
            (_("specificity"), cut.specificity, cut.specificity_interval),
        ):
            rows.append([None, name, Fixed(rate, 4), *([Fixed(end, 4) for end in ends] if ends else (None, None))])
    note = _("Rows above a cut-off are called positive. The rates are the model's, not those of a known diagnosis.")
    if not any(cut.prevalence_interval for cut in cut_offs):
        note = joined([note, _("Intervals need a converged maximum-likelihood fit of 20 rows or more.")])
    limits = interval_headings(cut_offs[0].level if cut_offs else 0.95)
    return TitledTable(
        ngettext("Cut-off of {column}", "Cut-offs of {column}", len(cut_offs)).format(column=column),
        [_("positive components"), _("figure"), _("estimate"), *limits],
        rows,
        note,
        digits,
        ["positive", "figure", "estimate", "low", "high"],
    )


def cut_off_tables(fit: Fit) -> list[TitledTable]:
    """One, or none if the fit has no cut-off. k-means has no densities to give rates."""
    if not fit.cut_offs or fit.method.k_means:
        return []
    return [cut_off_table(fit.cut_offs, fit.columns[0], fit.labels, digits_for(fit))]


def cut_off_methods(fit: Fit) -> Iterator[str]:
    """Sentences for the methods paragraph."""
    for cut in () if fit.method.k_means else fit.cut_offs:
        yield {
            "crossing": _("A cut-off was set at {value}, where the most probable class changes."),
            "value": _("A cut-off was fixed at {value}."),
            "specificity": _("A cut-off was set at {value}, for a specificity of {share:.4g}% under the model."),
        }[cut.rule].format(value=number_text(cut.value, digits_for(fit)), share=100 * cut.specificity)
    if any(cut.prevalence_interval for cut in fit.cut_offs):
        yield _(
            "Prevalence, sensitivity and specificity are those of the model. Their intervals and the cut-off's come "
            "from the empirical information matrix by the delta method."
        )


def classes_of(fit: Fit, groups: bool) -> tuple[tuple[str, ...], list[float]]:
    """The names and weights of the components or groups, and last any noise."""
    if groups and fit.grouping is not None:
        return (*fit.grouping.titles, *fit.labels[fit.k :]), fit.grouping.summed(fit.mixture.priors).tolist()
    return fit.labels, fit.mixture.priors.tolist()


def samples_text(fit: Fit, samples: Sequence[Sample], groups: bool = False) -> str:
    """The table and the warnings, for a terminal."""
    warnings = "\n".join(map(one_line, sample_warnings(samples)))
    return "\n\n".join(filter(None, (sample_table(fit, samples, groups).text(), warnings)))


def sample_table(fit: Fit, samples: Sequence[Sample], groups: bool = False) -> TitledTable:
    """The model's weights, and under them each sample's own shares."""
    (classes, weights), baseline = classes_of(fit, groups), fit.baseline
    own: list[Cell] = [round(baseline.rows), None, Fixed(baseline.log_likelihood, 2)] if baseline else [None] * 3
    rows: list[list[Cell]] = [[_("the model"), *own, *map(Fixed, weights), None]]
    for each in samples:
        verdict = None if not each.rows else _("no") if each.misfit else _("yes")
        per_row = None if each.log_likelihood is None else Fixed(each.log_likelihood, 2)
        shares: list[Cell] = [*map(Fixed, each.shares)] or [None] * len(classes)
        rows.append([each.name, each.rows, each.unlabelled, per_row, *shares, verdict])
    return TitledTable(
        _("Shares in each sample"),
        [_("sample"), _("rows"), _("unlabelled"), _("log L per row"), *classes, _("fits")],
        rows,
        _("A sample's shares are its mean posteriors. The model's are its weights."),
        keys=["sample", "rows", "unlabelled", "log_likelihood_per_row", *(f"share_{c}" for c in classes), "fits"],
    )


def sample_warnings(samples: Sequence[Sample]) -> Iterator[str]:
    for each in samples:
        if each.misfit is not None:
            yield _("{name}: {message}").format(name=each.name, message=each.misfit.message)
        if count := each.untransformable:
            yield ngettext(
                "{name}: {count:,} row was left unlabelled, because a log needs values above zero.",
                "{name}: {count:,} rows were left unlabelled, because a log needs values above zero.",
                count,
            ).format(name=each.name, count=count)
