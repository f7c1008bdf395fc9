"""Findings and remedies as values, and the one place where they are put into words.

A finding is a code with arguments. To add one, give its code a place in `WORST_FIRST` and a case in `_sentences`.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from gmmviz.language import _, joined, ngettext

WORST_FIRST = (
    "poor_fit",
    "untransformable",
    "missing_value_code",
    "columns_set_aside",
    "too_few_rows",
    "constant_column",
    "collinear_columns",
    "derived_column",
    "wrapping_column",
    "collapsed_component",
    "pile_at_end",
    "hidden_component",
    "empty_component",
    "small_component",
    "coincident_components",
    "not_converged",
    "outlier_component",
    "outliers",
    "rounded_values",
    "skewed_column",
    "poorly_separated",
    "rows_left_out",
    "missing_values",
)
# These say what was done with the table, and are no reason to doubt the fit.
ROUTINE = ("rows_left_out", "missing_values")
MOST_LISTED = 6


@dataclass(frozen=True)
class Remedy:
    """One edit that removes the cause of a finding."""

    kind: Literal[
        "reseed", "drop_column", "restore", "mark_missing", "limit", "log", "arcsinh", "wrap", "noise", "covariance",
        "continue",
    ]  # fmt: skip
    component: int = 0
    columns: tuple[str, ...] = ()
    values: tuple[float, ...] = ()  # for each of `columns`, the code to treat as missing, the period or the cofactor
    sides: tuple[str, ...] = ()  # for each of `columns`, "<" for a limit at its least value or ">" at its greatest
    covariance: str = ""

    @property
    def label(self) -> str:
        return {
            "reseed": _("Re-seed component {number}"),
            "drop_column": _("Leave out {columns}"),
            "restore": _("Bring back {columns}"),
            "mark_missing": _("Treat {values} as missing"),
            "limit": _("Treat as a limit"),
            "log": _("Take the log of {columns}"),
            "arcsinh": _("Take the arcsinh of {columns}"),
            "wrap": _("Cut {columns} where it is emptiest"),
            "noise": _("Add a noise component"),
            "covariance": _("Use {covariance} covariances"),
            "continue": _("Run on"),
        }[self.kind].format(
            number=self.component + 1,
            columns=_listed(self.columns),
            values=_numbers(self.values),
            covariance=self.covariance,
        )


@dataclass(frozen=True)
class Finding:
    """A reason to doubt a fit or, if it is a `note`, a routine fact about it. Components count from 0."""

    code: str
    message: str
    components: tuple[int, ...] = ()
    columns: tuple[str, ...] = ()
    remedy: Remedy | None = None
    arguments: dict[str, Any] = field(default_factory=dict, hash=False)  # the numbers that the message quotes
    note: bool = False


def finding(
    code: str,
    components: tuple[int, ...] = (),
    columns: tuple[str, ...] = (),
    remedy: Remedy | None = None,
    **arguments: Any,
) -> Finding:
    """The finding with this code and these arguments, worded in the reader's language."""
    found = Finding(code, "", components, columns, remedy, arguments, code in ROUTINE)
    names = {"components": _listed([str(k + 1) for k in components]), "columns": _listed(columns)}
    names |= {"last": columns[-1] if columns else "", "values": _numbers(arguments.get("codes", ()))}
    if remedy is not None and remedy.kind == "arcsinh":
        pairs = [f"{name}={value:g}" for name, value in zip(remedy.columns, remedy.values, strict=True)]
        names["cofactors"] = ",".join(pairs[:MOST_LISTED]) + ",…" * (len(pairs) > MOST_LISTED)
    return replace(found, message=joined(text.format(**names, **arguments) for text in _sentences(found)))


def _sentences(found: Finding) -> Iterator[str]:
    components, columns, rows = len(found.components), len(found.columns), found.arguments.get("rows", 0)
    match found.code:
        case "poor_fit":
            if columns:
                yield _("The model does not fit these rows: its components are misplaced or misshapen in {columns}.")
            else:
                yield _("The model does not fit these rows: the columns are correlated in another way.")
            if found.arguments["before"] is not None:
                yield _("The log-likelihood per row is {now:.2f}, against {before:.2f} where the model was fitted.")
            yield _("Their labels and shares may mislead.")
        case "untransformable":
            yield ngettext(
                "{rows:,} row was left out and has no label, because a log needs values above zero.",
                "{rows:,} rows were left out and have no label, because a log needs values above zero.",
                rows,
            )
        case "missing_values":
            yield ngettext(
                "{rows:,} row with missing or infinite values in {columns} was kept, and fitted on the values present.",
                "{rows:,} rows with missing or infinite values in {columns} were kept, and fitted on the values "
                "present.",
                rows,
            )
        case "rows_left_out":
            yield ngettext(
                "{rows:,} row with only missing or infinite values in {columns} was left out.",
                "{rows:,} rows with only missing or infinite values in {columns} were left out.",
                rows,
            )
        case "missing_value_code":
            yield ngettext(
                "{rows:,} cell of {columns} holds {values}, far from the other values.",
                "{rows:,} cells of {columns} hold {values}, far from the other values.",
                rows,
            )
            yield _("That is probably a code for a missing value, but was fitted as a measurement.")
        case "columns_set_aside":
            yield ngettext(
                "Column {columns} was set aside, because it has only one or two values or a pile of one value.",
                "Columns {columns} were set aside, because each has only one or two values or a pile of one value.",
                columns,
            )
            yield _("Components would collapse onto those values. To fit any column, choose it yourself (--columns).")
        case "constant_column":
            yield ngettext("Column {columns} is constant.", "Columns {columns} are constant.", columns)
            yield _("A constant column says nothing about the groups, and makes the likelihood and BIC arbitrary.")
        case "collinear_columns":
            yield _("Columns {columns} are collinear: {last} is a linear function of the others.")
            yield _("It adds nothing, and makes the likelihood and BIC arbitrary.")
        case "derived_column":
            yield _("Column {last} looks computed from the others among {columns}: they give it almost exactly.")
            yield _("It adds nothing, and components may follow the formula rather than groups.")
        case "wrapping_column":
            yield ngettext(
                "Column {columns} wraps round, and its two ends cut one group in two.",
                "Columns {columns} wrap round, and the two ends of each cut one group in two.",
                columns,
            )
            yield _("Cutting the circle where it is emptiest (--wrap) would join it.")
        case "skewed_column":
            yield ngettext(
                "Column {columns} is strongly skewed (skewness {skewness:.1f}).",
                "Columns {columns} are strongly skewed (skewness up to {skewness:.1f}).",
                columns,
            )
            if found.remedy is not None and found.remedy.kind == "arcsinh":
                yield _("The arcsinh, which is like a log but takes 0, is nearer to Gaussian (--cofactor {cofactors}).")
            else:
                yield _("The log is nearer to Gaussian.")
            if found.arguments["gain"] is not None:
                yield _("It lowers a column's own BIC by at least {gain:,.0f}, counting the Jacobian.")
            yield _("Components may be following a long tail rather than groups.")
        case "pile_at_end":
            yield ngettext(
                "Column {columns} has a pile of equal values at an end of its range.",
                "Columns {columns} have piles of equal values at an end of their ranges.",
                columns,
            )
        case "hidden_component":
            yield ngettext(
                "Component {components} lies almost wholly in one bin or beyond one limit of {columns}.",
                "Components {components} each lie almost wholly in one bin or beyond one limit of {columns}.",
                components,
            )
            yield _("The weight is an estimate, but many other means and widths would fit as well.")
        case "too_few_rows":
            yield _("There are too few rows ({rows:,}) for the model's {parameters:,} parameters.")
            yield _("The model is close to memorising the rows, so its likelihood says little about new ones.")
        case "empty_component":
            yield ngettext(
                "Component {components} is empty, with no rows to describe.",
                "Components {components} are empty, with no rows to describe.",
                components,
            )
        case "collapsed_component":
            yield from _collapse(components, rows, found.arguments["shape"])
        case "rounded_values":
            yield ngettext(
                "Component {components} has collapsed onto rounded values of {columns}.",
                "Components {components} have collapsed onto rounded values of {columns}.",
                components,
            )
            yield _("The width is held at half a rounding step, and may describe the rounding rather than a group.")
        case "small_component":
            yield ngettext(
                "Component {components} has too few rows ({rows:,}) for a shape and spread that can be trusted.",
                "Components {components} have too few rows (the least has {rows:,}) for a shape and spread that can be "
                "trusted.",
                components,
            )
        case "coincident_components":
            yield _("Components {components} are almost the same, and fit no better than one would.")
            yield _("Either they started too close for EM to part them, or there are more components than groups.")
        case "poorly_separated":
            yield _("The components are poorly separated (entropy {entropy:.2f}).")
            yield _("The model expects {error:.0%} of the rows to be given the wrong one, so use the posteriors.")
            if found.arguments["group_entropy"] is not None:
                yield _("Their groups have entropy {group_entropy:.2f}.")
        case "outlier_component":
            yield ngettext(
                "Component {components} holds outliers ({rows:,} of the rows) rather than a group.",
                "Components {components} hold outliers ({rows:,} of the rows) rather than a group.",
                components,
            )
            yield _("A noise component would take them instead of a Gaussian.")
        case "outliers":
            yield ngettext(
                "Component {components} is stretched by outliers, rows that lie far from every component.",
                "Components {components} are stretched by outliers, rows that lie far from every component.",
                components,
            )
            yield _("A noise component would take them.")
        case "not_converged":
            yield _("EM stopped at the limit, after iteration {iterations:,}, and has not converged.")
            yield _("The parameters may still move.")
    if found.remedy is not None and found.remedy.kind == "limit":
        yield _("If the pile is a detection limit, say so for an unbiased fit (--lower-limit or --upper-limit).")


def _collapse(components: int, rows: int, shape: str | None) -> Iterator[str]:
    if components > 1:
        yield _("Components {components} have collapsed onto {rows:,} rows.")
    else:
        yield ngettext(
            "Component {components} has collapsed onto {rows:,} row.",
            "Component {components} has collapsed onto {rows:,} rows.",
            rows,
        )
    if shape == "point":
        yield ngettext("Its rows lie at a single point.", "The rows of each lie at a single point.", components)
    elif shape == "value":
        yield ngettext("Its rows have one value of {columns}.", "Each has one value of {columns}.", components)
    elif shape == "flat":
        yield _("Its rows lie on a line or plane.")
    yield _("With no spread in some direction, the width is only a floor, and the likelihood and BIC are inflated.")


def _listed(words: Sequence[str]) -> str:
    """Such as "a, b and c". A long list is cut short."""
    comma = _(", ")
    if len(words) > MOST_LISTED + 1:
        return _("{some} and {count} more").format(
            some=joined(words[:MOST_LISTED], comma), count=len(words) - MOST_LISTED
        )
    if len(words) > 1:
        return _("{some} and {last}").format(some=joined(words[:-1], comma), last=words[-1])
    return "".join(words)


def _numbers(values: Sequence[float]) -> str:
    return _listed([f"{value:.10g}" for value in dict.fromkeys(values)])
