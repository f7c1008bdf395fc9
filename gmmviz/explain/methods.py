"""The methods paragraph of a report. Each sentence is there only if it is true of this fit."""

from collections.abc import Iterator

from gmmviz.explain.application import cut_off_methods
from gmmviz.explain.summary import listed, transform_words
from gmmviz.fitting.fit import Fit
from gmmviz.fitting.record import Record
from gmmviz.language import _, ngettext
from gmmviz.model.covariance.wording import family_words
from gmmviz.model.selection.criteria import CRITERION_NAMES
from gmmviz.version import __version__

_STARTS = {
    "given": _("EM ran once, from given parameters."),
    "k-means++": _("EM ran once, from a k-means++ start (seed {seed})."),
    "k-means": _("EM ran once, from a k-means start (seed {seed})."),
    "random points": _("EM ran once, from a start on randomly chosen rows (seed {seed})."),
}
_LOCKS = {
    "weight": _("The weight of component {number} was held fixed."),
    "mean": _("The mean of component {number} was held fixed."),
    "covariance": _("The covariance of component {number} was held fixed."),
}


def methods_paragraph(fit: Fit) -> str:
    """The data, model, estimation, choice of model and outcome of `fit`, as a paper would state them."""
    if (record := fit.record) is None:
        given = _("The parameters were given, not fitted, and were drawn with gmmviz {version}.")
        return " ".join([*_model(fit), *_groups(fit), given.format(version=__version__)])
    parts = _data(fit, record), _model(fit), _estimation(fit, record), _choice(fit), _outcome(fit, record), _groups(fit)
    return " ".join(sentence for part in (*parts, cut_off_methods(fit)) for sentence in part)


def _data(fit: Fit, record: Record) -> Iterator[str]:
    yield ngettext(
        "The data were {rows:,} rows of the column {names}.",
        "The data were {rows:,} rows of the columns {names}.",
        len(fit.columns),
    ).format(rows=record.rows, names=listed(fit.columns))
    if fit.set_aside:
        yield ngettext(
            "We set aside the column {names}, which had only one or two values or a pile of one value.",
            "We set aside the columns {names}, which had only one or two values or a pile of one value.",
            len(fit.set_aside),
        ).format(names=listed(fit.set_aside))
    if count := record.rows_left_out:
        yield ngettext(
            "We left out {count:,} further row that had no usable values or no weight.",
            "We left out {count:,} further rows that had no usable values or no weight.",
            count,
        ).format(count=count)
    if count := record.rows_incomplete:
        yield ngettext(
            "We kept {count:,} row with some values missing.", "We kept {count:,} rows with some values missing.", count
        ).format(count=count)
        yield _("We used the likelihood of the observed values, which assumes that the others are missing at random.")
    if record.total_weight is not None:
        if fit.weight_column:
            yield _("Rows were weighted by the column {name}.").format(name=fit.weight_column)
        sampling = _(
            "The weights were treated as sampling weights: we maximised the pseudo-likelihood, with the weights scaled "
            "to sum to Kish's effective sample size, {total:,.1f}, and made no allowance for strata or clusters."
        )
        counts = _("The weights were treated as counts, of {total:,.10g} observations in all.")
        yield (sampling if fit.sampling_weights else counts).format(total=record.total_weight)
    if fit.transform is not None:
        yield transform_words(fit.transform)
        yield _("Parameters and likelihoods refer to the transformed columns.")
    if record.rows_with_errors:
        yield _(
            "Each row's measurement error was taken as known and Gaussian, and we fitted the distribution of the true "
            "values by extreme deconvolution (Bovy, Hogg and Roweis, 2011), with EM accelerated by Fisher scoring "
            "where it was slow."
        )
        if fit.recipe.log or fit.recipe.arcsinh:
            yield _("The errors were carried through the transform to first order.")
    elif fit.ignore_errors:
        yield _("Measurement errors were ignored.")
    yield from _bounds(fit, record)


def _bounds(fit: Fit, record: Record) -> Iterator[str]:
    for name, side, value in (limit for limit in fit.limits if limit[0] in fit.columns):
        under = _("Values of {name} at or below {value:.10g} were treated as below a detection limit there.")
        over = _("Values of {name} at or above {value:.10g} were treated as above a detection limit there.")
        yield (under if side == "<" else over).format(name=name, value=value)
    if count := record.rows_with_bounds:
        yield ngettext(
            "In {count:,} row a value was known only to lie below, above or between bounds.",
            "In {count:,} rows a value was known only to lie below, above or between bounds.",
            count,
        ).format(count=count)
        yield _(
            "Such values entered the likelihood by the probability of their interval (McLachlan and Jones, 1988), "
            "which assumes that the bounds do not depend on the values."
        )
    if count := record.rows_approximated:
        yield ngettext(
            "For {count:,} row with three or more of them, that was approximated by expectation propagation.",
            "For {count:,} rows with three or more of them, that was approximated by expectation propagation.",
            count,
        ).format(count=count)


def _model(fit: Fit) -> Iterator[str]:
    family = fit.method.family
    yield ngettext(
        "The model is a Gaussian mixture with {k} component and covariance type {name}.",
        "The model is a Gaussian mixture with {k} components and covariance type {name}.",
        fit.k,
    ).format(k=fit.k, name=family.name if family.name == family.code else f"{family.name} ({family.code})")
    yield family_words(family, fit.mixture.columns).meaning
    if fit.mixture.noise is not None:
        yield _("It also has a uniform noise component.")


def _estimation(fit: Fit, record: Record) -> Iterator[str]:
    method = fit.method
    if not record.iterations and not record.searched:
        yield _("We scored it in gmmviz {version}, without any iteration of EM.").format(version=__version__)
        return
    if method.variational:
        fitted = _("We fitted it in gmmviz {version} by variational Bayes, with a Dirichlet-process prior.")
    elif method.prior:
        fitted = _(
            "We fitted it in gmmviz {version} by maximum a posteriori estimation, using EM with a conjugate prior of "
            "strength {strength:g}."
        )
    elif method.k_means:
        fitted = _("We fitted it in gmmviz {version} by k-means, using Lloyd's algorithm.")
    elif method.hard:
        fitted = _("We fitted it in gmmviz {version} by maximum classification likelihood, using EM.")
    else:
        fitted = _("We fitted it in gmmviz {version} by maximum likelihood, using the EM algorithm.")
    yield fitted.format(version=__version__, strength=method.prior)
    if method.hard and not method.k_means:
        yield _("The E-step made hard assignments.")
    if record.searched:
        yield _("We kept the best result of a search from several starts (seed {seed}).").format(seed=record.seed)
    else:
        yield _STARTS.get(record.start or "", _("EM ran once.")).format(seed=record.seed)
    for component, part in sorted(method.locks):
        if part in _LOCKS:
            yield _LOCKS[part].format(number=component + 1)
    for component in sorted({component for component, part in method.locks if part not in _LOCKS}):
        yield _("Some of the other parameters of component {number} were held fixed.").format(number=component + 1)
    if fit.steps and (floored := fit.steps[-1].floored):
        yield ngettext(
            "The covariance of component {numbers} rests on a floor, which keeps it from becoming singular.",
            "The covariances of components {numbers} rest on a floor, which keeps them from becoming singular.",
            len(floored),
        ).format(numbers=listed([component + 1 for component in floored]))


def _choice(fit: Fit) -> Iterator[str]:
    sweep = fit.sweep
    if sweep is None or (best := sweep.best) is None or len(sweep.candidates) < 2:
        return
    ks = sorted({candidate.k for candidate in sweep.candidates})
    families = list(dict.fromkeys(candidate.method.covariance for candidate in sweep.candidates))
    is_range = len(ks) > 2 and len(ks) == ks[-1] - ks[0] + 1
    yield _("We compared {count} models by {criterion} (K: {ks}; covariance types: {families}).").format(
        count=len(sweep.candidates),
        criterion=CRITERION_NAMES[sweep.criterion],
        ks=f"{ks[0]}–{ks[-1]}" if is_range else listed(ks, most=len(ks)),
        families=listed(families, most=len(families)),
    )
    if len(sweep.candidates) < len(ks) * len(families):
        yield _("Not every combination was tried.")
    if count := len(sweep.unfinished):
        yield ngettext(
            "{count} model that was far behind the best was not searched in full.",
            "{count} models that were far behind the best were not searched in full.",
            count,
        ).format(count=count)
    if best.flaw is None and (count := sum(candidate.flaw is not None for candidate in sweep.candidates)):
        yield ngettext(
            "We set aside {count} degenerate model.", "We set aside {count} degenerate models.", count
        ).format(count=count)
    if (best.k, best.method) != (fit.k, fit.method):
        favoured = _("The criterion favoured K = {k} with covariance type {name}, not the model reported.")
        yield favoured.format(k=best.k, name=best.method.covariance)
        return
    yield _("The model reported scored best.")
    if count := len(sweep.near_ties):
        yield ngettext("{count} other came close.", "{count} others came close.", count).format(count=count)


def _groups(fit: Fit) -> Iterator[str]:
    if (grouping := fit.grouping) is None:
        return
    if (
        grouping.origin == "cut"
        and fit.sweep
        and (best := fit.sweep.best)
        and (best.k, best.method) != (fit.k, fit.method)
    ):
        yield _("Of the models with the number of groups asked for, this one agreed best with the others.")
    if grouping.count == fit.k:
        return
    joined = ngettext(
        "The {k} components were joined into {count} group.",
        "The {k} components were joined into {count} groups.",
        grouping.count,
    )
    yield joined.format(k=fit.k, count=grouping.count)
    yield {
        "found": _(
            "Components were joined where they formed one hill or ridge of the density, where one heavy-tailed, skewed "
            "or uniform population explained their rows better, or where one held only stray rows."
        ),
        "cut": _("The number of groups was given, and the least distinct components were joined first."),
        "edited": _("The groups were chosen by hand."),
    }[grouping.origin]


def _outcome(fit: Fit, record: Record) -> Iterator[str]:
    if count := record.iterations:
        if record.converged:
            ended = ngettext(
                "The run converged after {count:,} iteration.", "The run converged after {count:,} iterations.", count
            )
        else:
            ended = ngettext(
                "The run had not converged when it was stopped after {count:,} iteration.",
                "The run had not converged when it was stopped after {count:,} iterations.",
                count,
            )
        yield ended.format(count=count)
        if record.searched and not (fit.method.hard or fit.method.variational):
            yield _("An accelerated step (quasi-Newton) counts as one iteration.")
    yield _(
        "The log-likelihood is {log_likelihood:.2f} with {parameters:,} free parameters, giving BIC {bic:.2f} and "
        "AIC {aic:.2f} (lower is better)."
    ).format(log_likelihood=record.log_likelihood, parameters=record.n_parameters, bic=record.bic, aic=record.aic)
    if record.entropy is not None and fit.k > 1 and not fit.method.k_means:
        yield _("The relative entropy of the classification is {entropy:.2f}.").format(entropy=record.entropy)
    if record.comparable_bic is not None:
        yield _("With the Jacobian of the transform, BIC is {bic:.2f} on the scale of the raw columns.").format(
            bic=record.comparable_bic
        )
    if (intervals := fit.intervals) is not None:
        yield _(
            "The {level:g}% intervals are percentiles of {replicates} nonparametric bootstrap replicates, with "
            "components matched across them and a bias correction for standard deviations."
        ).format(level=100 * intervals.level, replicates=intervals.replicates)
    if (test := fit.ratio_test) is not None:
        yield _(
            "A parametric bootstrap likelihood-ratio test of {k} against {more} components gave a statistic of "
            "{statistic:.2f} (p = {p:.3g}, {replicates} replicates)."
        ).format(k=test.k, more=test.k + 1, statistic=test.statistic, p=test.p_value, replicates=len(test.simulated))
