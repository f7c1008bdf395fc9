"""A description of a model's classes as titled tables, for the terminal, the window and the report alike."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from gmmviz.data.tabular import Cell, Fixed, one_line, table_text
from gmmviz.fitting.description import ByColumn, Description
from gmmviz.language import _

# With more classes, only each one's own average posterior is listed.
MOST_ACROSS = 10
# A lower index says only that the classes are not the categories, and would hide a real difference between them.
LEAST_RAND_INDEX = 0.1


class TitledTable(NamedTuple):
    title: str
    header: list[str]
    rows: list[list[Cell]]
    note: str = ""
    digits: int = 4
    keys: Sequence[str] = ()  # the columns' names in a CSV file, which are never translated

    def text(self) -> str:
        """For a terminal."""
        body = table_text(self.header, self.rows, "text", self.digits).rstrip()
        return "\n".join(filter(None, (one_line(self.title), body, one_line(self.note))))


def interval_headings(level: float) -> list[str]:
    """Such as 2.5% and 97.5%."""
    return [f"{50 + side * 50 * level:.4g}%" for side in (-1, 1)]


def p_words(p_value: float) -> str:
    if math.isnan(p_value):
        return _("there are no two classes to compare")
    return "p < 1e-300" if p_value < 1e-300 else f"p = {p_value:.2g}"


def verdict(column: ByColumn) -> str:
    """The test of a column, as in "χ²(3) = 46.6, p = 4.2e-10"."""
    found = column.comparison
    if not found.degrees_of_freedom:
        return p_words(found.p_value)
    return f"χ²({found.degrees_of_freedom}) = {found.statistic:.4g}, {p_words(found.p_value)}"


def difference_words(description: Description, column: ByColumn) -> str:
    """One line on how the classes differ in a column and, if they resemble its categories, how well they agree."""
    words = _("{name} by group: {test}") if description.grouped else _("{name} by component: {test}")
    words = words.format(name=column.name, test=verdict(column))
    if (index := column.rand_index) is None or index < LEAST_RAND_INDEX:
        return words
    return _("{difference}; adjusted Rand index {index:.3f} with {name}").format(
        difference=words, index=index, name=column.name
    )


def description_tables(description: Description) -> Iterator[TitledTable]:
    yield class_table(description)
    for column in description.by.values():
        yield column_table(description, column)


def class_table(description: Description) -> TitledTable:
    """Each class's count and share, and the average posteriors of the rows assigned to it."""
    found, classes = description.classification, description.classes
    posteriors, names = found.average_posteriors, [f"P({name})" for name in classes]
    keys = [f"average_posterior_{name}" for name in classes]
    note = _("Entropy {entropy:.3f}. P is the average posterior among the rows assigned to each line's class.")
    if len(classes) > MOST_ACROSS:
        posteriors, names, keys = posteriors.diagonal()[:, None], [_("P(own)")], ["average_posterior"]
    counts = [round(count) if abs(count - round(count)) < 1e-6 else count for count in found.counts.tolist()]
    shares = np.column_stack((found.counts / found.counts.sum(), found.shares, posteriors)).tolist()
    return TitledTable(
        _("Class counts and average posteriors"),
        [_kind(description), _("rows"), _("share of rows"), _("mean posterior"), *names],
        [[name, count, *map(Fixed, line)] for name, count, line in zip(classes, counts, shares, strict=True)],
        note.format(entropy=found.entropy),
        keys=["class", "rows", "share_of_rows", "mean_posterior", *keys],
    )


def column_table(description: Description, column: ByColumn) -> TitledTable:
    """Each class's mean of a column, or its share of each category, with standard error and interval."""
    found, classes = column.comparison, description.classes
    numbers = np.dstack((found.estimates, found.standard_errors, found.intervals)).tolist()
    ends = [_("SE"), *interval_headings(description.level)]
    rows: list[list[Cell]]
    if column.levels:
        title, header = _("Shares of {column}"), [column.name, _kind(description), _("share"), *ends]
        rows = [
            [level, name, *map(Fixed, numbers[k][at])]
            for at, level in enumerate(column.levels)
            for k, name in enumerate(classes)
        ]
    else:
        title, header = _("Means of {column}"), [_kind(description), _("mean"), *ends]
        rows = [[name, *numbers[k][0]] for k, name in enumerate(classes)]
    note = _("Test of no difference: {test}. From {rows:,} rows, corrected for uncertain membership (BCH).")
    with np.errstate(all="ignore"):  # means that are far from zero need more digits to differ
        precision = np.log10(np.abs(found.estimates) / found.standard_errors)
    digits = int(np.clip(2 + precision[np.isfinite(precision)].max(initial=0), 4, 12))
    keys = [column.name, "class", "share"] if column.levels else ["class", f"mean_{column.name}"]
    note = note.format(test=verdict(column), rows=found.rows)
    return TitledTable(title.format(column=column.name), header, rows, note, digits, [*keys, "se", "low", "high"])


def _kind(description: Description) -> str:
    return _("group") if description.grouped else _("component")
