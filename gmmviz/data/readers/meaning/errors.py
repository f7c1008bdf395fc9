"""Columns of measurement errors: which they are, whose they are, and on what scale.

A heading proposes a column, and the values must agree: errors are positive, and are not far larger than the spread of
what they belong to, since that spread includes them.
"""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from gmmviz.arrays import Booleans, Floats
from gmmviz.data.column import Column, ErrorOf
from gmmviz.data.readers.meaning.headings import unit_ratio, without_unit, words_of
from gmmviz.data.readers.text.numerals import PLUS_OR_MINUS
from gmmviz.errors import InputError
from gmmviz.language import _

_SPREAD = r"sd|std|stdev|stddev"
_MARKER = re.compile(
    rf"[123]?(?:errs?|errors?|unc|uncert|uncertainty|uncertainties|sigma|sig|σ|stderr|se|sem|sei|{_SPREAD}|plusminus"
    r"|误差|不确定度)[12]?|[123]s"
)
# Alone, each of these also names a measurement: a spread, a velocity dispersion, a p-value, a semester, mistakes.
_AMBIGUOUS = re.compile(rf"{_SPREAD}|standard deviation|sigma|sig|σ|se|sem|errors?")
# Alone, these are as often a dispersion or a significance as an error.
_DOUBTFUL = ("sigma", "sig", "σ")
_VELOCITY = re.compile(r"(.* )?(v|[cr][vz]|v(r|rad|rot|los|hel|sys|max)|vel|velocity|speed)( .*)?")
_MISTAKES = re.compile(r"\berr(or)?s? (rate|count|ratio|total|num|number|type|code|flag|score|prob|probability)\b")
_GLUED = r"err|error|sig|sigma|unc|误差"
_QUALIFIER = re.compile(
    r"[123]|abs|absolute|rel|relative|pct|percent|int|internal|prop|standard|dev|of|in|on"
    r"|hi|high|lo|low|up|upper|lower|plus|minus|pos|neg|min|max"
)
_CORRELATION = r"corr?|correl|correlation|rho|ρ"
# Gaia gives positions in degrees and their errors in milliarcseconds.
_MILLIARCSECONDS = ("ra_error", "dec_error", "e_RA_ICRS", "e_DE_ICRS")
_ROWS_JUDGED = 2000


def with_errors_found(columns: Sequence[Column], fixed: Sequence[str] = ()) -> list[Column]:
    """The columns, with the role "error" for those that are errors or their correlations, unless they are `fixed`."""
    found = list(columns)
    candidates = [at for at, one in enumerate(found) if one.role == "feature" and one.name not in fixed]
    stems = {at: stem for at in candidates if (stem := _stem(found[at].name)) is not None and _is_plain(found[at])}
    for at in candidates:  # a table with spaces between its cells has the sign of 12.3 ± 0.4 in a column of its own
        sign = found[at - 1].cells if at > 1 and found[at - 2].role == "feature" else None
        if sign and len(sign.texts) == 1 and PLUS_OR_MINUS.fullmatch(sign.strings()[0]):
            error = ErrorOf(found[at - 2].name)
            found[at] = found[at].with_role("error", _reason(found[at], found[at - 2], error), error)
    # Those that name their owner come first: a column called sigma that has an error of its own is a measurement.
    for at in sorted(stems, key=lambda at: not stems[at]):
        is_owner = any(one.error and one.error.of == found[at].name for one in found)
        if not is_owner and (owner := _owner(found, at, stems[at])) is not None:
            error = _signed(scaled(owner.name, found[at].name), found[at])
            if _is_plausible(found[at], owner, error, is_named=bool(stems[at])):
                found[at] = found[at].with_role("error", _reason(found[at], owner, error), error)
    doubtful = [at for at in stems if words_of(without_unit(found[at].name)) in _DOUBTFUL and found[at].error]
    # It is an error after all if it is constant, or if the table gives other errors too by their place alone.
    if len(doubtful) == 1 and sum(not stems[at] and bool(found[at].error) for at in stems) == 1:
        features = [words_of(without_unit(one.name)) for one in found if one.role == "feature"]
        if len(features) > 1 or any(map(_VELOCITY.fullmatch, features)):  # or it is plainly the error of the only one
            found[doubtful[0]] = _asked_about(found[doubtful[0]])
    for at in candidates if stems else ():
        if found[at].role == "feature" and (pair := _correlated(found, at)):
            note = _("Column '{name}' was read as the correlation between the errors of '{one}' and '{other}'.")
            note = note.format(name=found[at].name, one=pair[0], other=pair[1])
            found[at] = found[at].with_role("error", note, ErrorOf(pair[0], correlated_with=pair[1]))
    return found


def _asked_about(column: Column) -> Column:
    assert column.error is not None
    if not np.ptp(_sample(column)) or column.error.relative or re.search(r"±|\d ?(σ|sig)", column.name):
        return column
    note = _(
        "Is column '{name}' the error of '{of}'? It could also be a measurement of its own, such as a dispersion. "
        "Choose its role (--role {name}=error or --role {name}=feature)."
    )
    return replace(column, note=note.format(name=column.name, of=column.error.of), question="role")


def error_of(columns: Sequence[Column], at: int) -> ErrorOf:
    """For a column that the user calls an error: it belongs to the column it names, or else to the feature before."""
    if pair := _correlated(columns, at):
        return ErrorOf(pair[0], correlated_with=pair[1])
    before = [column for column in columns[:at] if column.role == "feature"]
    owner = _owner(columns, at, _stem(columns[at].name) or []) or (before[-1] if before else None)
    if owner is None:
        message = _("Column '{name}' follows no feature. Say whose error it is (--errors FEATURE={name}).")
        raise InputError(message.format(name=columns[at].name))
    return scaled(owner.name, columns[at].name)


def split_scale(given: str) -> tuple[str, str]:
    """A column's name, and any scale after it, as in "err:2sigma", "err:%" or "err:2sigma%"."""
    found = re.fullmatch(r"(.+):([123](?:sigma|σ)%?|%)", given)
    return (found[1], found[2]) if found else (given, "")


def scaled(of: str, heading: str) -> ErrorOf:
    """The error that a heading such as "±2σ (%)" describes."""
    if heading in _MILLIARCSECONDS:
        return ErrorOf(of, 1 / 3.6e6)
    words = words_of(heading)
    multiple = re.search(r"(?:^| |[a-z])([23]) ?(?:σ|s|sd|se|sig|sigma|sem)(?: |$)", words)
    is_95 = re.search(r"95 ?%", heading) is not None
    factor = 1 / (1.96 if is_95 else int(multiple[1]) if multiple else 1)
    # A bracket that the feature's heading has too is their common unit, as in "SiO2 (%)" and "sd (%)".
    is_percent = ("%" in heading and not is_95 and "%" not in of) or bool(
        {"pct", "percent"} & set(words.split()) - set(words_of(of).split())
    )
    if is_percent:
        return ErrorOf(of, factor / 100, relative=True)
    return ErrorOf(of, factor * unit_ratio(heading, of), relative=bool({"rel", "relative"} & set(words.split())))


def error_array(fitted: Sequence[Column], columns: Sequence[Column]) -> Floats | None:
    """The errors that `columns` give for the `fitted` ones: see `Table.errors`."""
    places = {column.name: at for at, column in enumerate(fitted)}
    given = [(one, one.error) for one in columns if one.error and one.error.of in places and one.name not in places]
    if all(error.correlated_with for _column, error in given):
        return None
    deviations = np.zeros((len(fitted[0]), len(fitted)))
    for at, owner in enumerate(fitted):
        # Several columns for one feature, such as an upper and a lower error, are averaged.
        own = [
            _deviations(one, owner, error)
            for one, error in given
            if error.of == owner.name and not error.correlated_with
        ]
        if own:
            deviations[:, at] = np.where(_is_exact(owner), np.mean(own, axis=0), 0)
    pairs = [(one, error.of, error.correlated_with) for one, error in given if error.correlated_with in places]
    if not pairs:
        return deviations
    correlations = np.tile(np.eye(len(fitted)), (len(deviations), 1, 1))
    for column, one, other in pairs:
        i, j = places[one], places[str(other)]
        correlations[:, i, j] = correlations[:, j, i] = np.nan_to_num(column.checked_numbers())
    return correlations * deviations[:, :, None] * deviations[:, None, :]


def _is_plain(column: Column) -> bool:
    """Whether most cells are numbers. An error that is written as <0.1 is taken as 0.1."""
    return column.bounds is None or bool(np.isnan(column.bounds[:, 0]).mean() > 0.5)


def _is_exact(column: Column) -> Booleans:
    present = ~np.isnan(column.checked_numbers())
    return present if column.bounds is None else present & np.isnan(column.bounds[:, 0])


def _deviations(column: Column, owner: Column, error: ErrorOf) -> Floats:
    """An empty cell gets the median of the others."""
    values = column.checked_numbers()
    if (empty := np.isnan(values)).any():
        values = np.where(empty, 0 if empty.all() else np.median(values[~empty]), values)
    return np.abs(values * error.factor * (owner.checked_numbers() if error.relative else 1))


def _stem(heading: str) -> list[str] | None:
    """The words of a heading that say whose error it is: none for a bare "sd", and None if it is no error's."""
    if found := re.fullmatch(r"[eE]_(.+)|(.+)_e|(?:s|σ|u|se|err)[(\[](.+)[)\]]", heading):
        return words_of(found[found.lastindex or 0]).split()
    if _MISTAKES.search(words_of(heading)):
        return None
    signed = re.sub(r"±|\+/?-|95 ?% ?CI\b", " plusminus ", without_unit(heading))
    words = words_of(signed).replace("standard deviation", "sd").split()
    if any(map(_MARKER.fullmatch, words)):
        stem = [word for word in words if not _MARKER.fullmatch(word)]
        return [] if all(map(_QUALIFIER.fullmatch, stem)) else stem
    found = re.fullmatch(rf"(?:{_GLUED})(.+)|(.+?)(?:{_GLUED})[12]?", " ".join(words))
    return found[found.lastindex or 0].split() if found else None


def _owner(columns: Sequence[Column], at: int, stem: Sequence[str]) -> Column | None:
    features = [one for one in columns if one.role == "feature" and one is not columns[at]]
    before = next((one for one in reversed(columns[:at]) if one.role != "error"), None)
    if not stem:
        symbols = [without_unit(one.name) for one in columns if re.fullmatch("[A-Z][a-z]", without_unit(one.name))]
        is_selenium = without_unit(columns[at].name) == "Se" and len(symbols) > 1
        return before if before in features and not is_selenium and not _is_spread_of(columns[at], before) else None
    words = {one: words_of(without_unit(one.name)).split() for one in features}
    plain = [word for word in stem if not _QUALIFIER.fullmatch(word)]
    for name in ("".join(stem), "".join(plain)):
        if same := [one for one in features if "".join(words[one]) == name]:
            return same[0]
    own = words_of(columns[at].name)
    if not set(stem) < {*own.split(), "plusminus"}:
        return None  # letters glued to a name, as in "signal", count only where the rest is the whole of another name
    holders = [one for one in features if set(plain) <= set(words_of(one.name).split()) and _stem(one.name) is None]
    # Of several that it could belong to it takes its neighbour, but not by a prefix: seRain may be the south-east's.
    owner = before if before in holders and not re.match(r"s[de] ", own) else holders[0] if len(holders) == 1 else None
    return None if owner and _is_spread_of(columns[at], owner) else owner


def _is_spread_of(column: Column, owner: Column) -> bool:
    """The mean and the SD of one quantity, side by side, are two measurements of it."""
    is_spread = not re.search(r"±|\d ?(σ|sig)", column.name) and re.search(
        rf"\b({_SPREAD}|standard deviation|sigma|σ)\b", words_of(column.name)
    )
    return bool(is_spread and {"mean", "avg", "average", "mu", "μ"} & set(words_of(owner.name).split()))


def _sample(column: Column) -> Floats:
    assert column.numbers is not None
    values = column.numbers[:: max(len(column) // _ROWS_JUDGED, 1)]
    return values[np.isfinite(values)]


def _signed(error: ErrorOf, column: Column) -> ErrorOf:
    """Catalogues write a lower error with a minus sign."""
    is_lower = re.search(r"(2|lo|low|lower|minus|neg|min)$", words_of(column.name)) and (_sample(column) <= 0).all()
    return replace(error, factor=-error.factor) if is_lower else error


def _is_plausible(column: Column, owner: Column, error: ErrorOf, *, is_named: bool) -> bool:
    values, measured = _sample(column) * error.factor, _sample(owner)
    # Residuals are negative about half the time. Fewer negative values are faults, which will be refused.
    if not len(values) or not len(measured) or (values < 0).sum() > max(1, len(values) / (5 if is_named else 20)):
        return False
    typical = np.median(values) * (np.median(np.abs(measured)) if error.relative else 1)
    words, is_whole = words_of(without_unit(column.name)), (_sample(column) % 1 == 0).all()
    if is_whole and "errors" in words.split():
        return False
    if is_named:
        return bool(len(measured) < 10 or typical <= 10 * measured.std())
    is_coarse = is_whole and (measured % 1 != 0).mean() > 0.5  # an error is written to the precision of its value
    if _AMBIGUOUS.fullmatch(words) and not error.relative and (is_coarse or _has_finer_detail(measured, abs(values))):
        return False
    is_tally = is_whole and (np.abs(measured).max() <= 20 or (values == 0).mean() > 0.1)
    return bool(not is_tally and typical <= (1.5 if len(measured) >= 10 else 5) * measured.std())


def _has_finer_detail(measured: Floats, errors: Floats) -> bool:
    """Whether the values have peaks that errors of this size would have smoothed away.

    Gaussian errors hold the characteristic function under the mean of exp(-(t * error)² / 2). By chance, a sample's
    exceeds the true one by 3 / sqrt(N) about once in 8,000 times.
    """
    steps, typical = np.diff(np.unique(measured)), np.median(errors)
    if not len(steps) or not typical > 0:
        return False
    t = np.linspace(0, min(3 / typical, np.pi / steps.min()), 13)[1:, None]  # rounding is detail too, further out
    found, allowed = np.abs(np.exp(1j * t * measured).mean(axis=1)), np.exp(-np.square(t * errors) / 2).mean(axis=1)
    return bool((found - allowed > 3 / np.sqrt(len(measured))).any())


def _correlated(columns: Sequence[Column], at: int) -> tuple[str, str] | None:
    """The two features whose errors this column correlates, as pmra_pmdec_corr does, or a bare rho after them."""
    name = words_of(columns[at].name).replace(" ", "")
    found = re.fullmatch(rf"(?:err|error)?(?:{_CORRELATION}|r(?=xy$))(.*)|(.+?)(?:{_CORRELATION})", name)
    if not found or np.count_nonzero(np.abs(values := _sample(columns[at])) > 1) > len(values) / 20:
        return None
    stem = found[found.lastindex or 0]
    owners = list(dict.fromkeys(one.error.of for one in columns if one.error and not one.error.correlated_with))
    plain = {owner: words_of(without_unit(owner)).replace(" ", "") for owner in owners}
    named = next(((a, b) for a in owners for b in owners if a != b and plain[a] + plain[b] == stem), None)
    if named or not re.fullmatch(r"\d?|xy", stem) or not at or columns[at - 1].role != "error":
        return named
    before = list(dict.fromkeys(one.error.of for one in columns[:at] if one.error))
    return (before[-2], before[-1]) if len(before) > 1 else None


def _reason(column: Column, owner: Column, error: ErrorOf) -> str:
    is_percent, ratio = error.relative and abs(error.factor) <= 0.01, unit_ratio(column.name, owner.name)
    if column.name in _MILLIARCSECONDS:
        note = _("Column '{name}' was read as the error of '{of}', in milliarcseconds.")
    elif is_percent:
        note = _("Column '{name}' was read as the error of '{of}': {sigmas:g}σ, in percent.")
    elif error.relative:
        note = _("Column '{name}' was read as the error of '{of}': {sigmas:g}σ, as a share of the value.")
    elif ratio != 1:
        note = _("Column '{name}' was read as the error of '{of}': {sigmas:g}σ, converted from its own unit.")
    else:
        note = _("Column '{name}' was read as the error of '{of}': {sigmas:g}σ.")
    return note.format(name=column.name, of=owner.name, sigmas=(0.01 if is_percent else ratio) / abs(error.factor))
