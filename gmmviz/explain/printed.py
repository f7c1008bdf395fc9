"""`gmmviz.summary`: a result as the commands print it."""

from gmmviz.data.tabular import display_width, one_line, table_text
from gmmviz.errors import InputError
from gmmviz.explain.application import cut_off_tables
from gmmviz.explain.description import description_tables
from gmmviz.explain.summary import component_table, digits_for, facts, group_table
from gmmviz.fitting.description import Description
from gmmviz.fitting.fit import Fit
from gmmviz.language import _, ngettext

MOST_TABLE_ROWS = 200


def summary(result: Fit | Description) -> str:
    """The text that `gmmviz fit` or `gmmviz describe` prints.

    Parameters
    ----------
    result : Fit, or what `describe` returned

    Returns
    -------
    str
        Of a fit: its rows, model, criteria, parameters and findings. Of a description: its tables.
    """
    if isinstance(result, Fit):
        return _of_fit(result)
    if not isinstance(result, Description):
        raise InputError(_("Give a fit, or what gmmviz.describe returned."))
    heading = ngettext("{name}: {count:,} row", "{name}: {count:,} rows", result.rows)
    heading = heading.format(name=one_line(result.name) or _("Data"), count=result.rows)
    return "\n\n".join([heading, *(table.text() for table in description_tables(result))])


def _of_fit(fit: Fit) -> str:
    table = fit.problem.table if fit.problem else None
    source = [(_("Data"), table.name), *(("", note) for note in table.notes_given(fit.columns))] if table else []
    listed = (fact for fact in (*source, *facts(fit, table)) if fact[1])
    lines = [name + " " * (16 - display_width(name)) + one_line(value) for name, value in listed]
    header, rows = component_table(fit)
    lines += ["", table_text(header, rows[:MOST_TABLE_ROWS], "text", digits_for(fit)).rstrip()]
    if (more := len(rows) - MOST_TABLE_ROWS) > 0:
        lines.append(_("… and {count:,} more lines; -o MODEL.csv saves them all.").format(count=more))
    if fit.notable_groups is not None:
        lines += ["", table_text(*group_table(fit.notable_groups, fit.mixture.weights), "text", 4).rstrip()]
    lines += [f"\n{each.text()}" for each in cut_off_tables(fit)]
    if fit.findings:
        lines += ["", _("Findings"), *(f"  - {one_line(finding.message)}" for finding in fit.findings)]
    return "\n".join(lines)
