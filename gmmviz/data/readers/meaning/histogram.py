"""Tables that are histograms: a column of counts beside a grid of midpoints, ranges, or lower and upper edges."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from gmmviz.arrays import Floats
from gmmviz.data.column import Cells, Column, listed_names, middles, range_text
from gmmviz.data.readers.meaning.headings import without_unit, words_of
from gmmviz.errors import InputError
from gmmviz.language import _

_COUNT = re.compile(
    r"(.* )?(freq|frequency|frequencies|counts?|tally)|(n|no|num|number)( .*)?|f|.*(频数|频次|数量|个数|人数)"
)
_BIN = re.compile(r".*\b(bins?|mids?|midpoints?|cent(er|re)s?|class|interval)\b.*")
_SEQUENCE = re.compile(r".*\b(year|yr|month|week|day|date|time|t|hour|id|index|row|rownames|no|trial|run)s?\b.*|")
_FREQUENCY = re.compile(r"(.* )?(freq|frequency|frequencies|tally)|.*(频数|频次)")
_SHARE = re.compile(
    r"(.* )?(percent|percentage|pct|proportion|share|fraction|freq|frequency|density|pdf|probability)( .*)?"
    r"|.*(频率|百分比|比例)|"
)
_EDGE = r"(.* )?((bin|class|interval) ({0})|({0}) (bin|edge|bound|boundary|limit))( .*)?|{0}"
_LOWER_EDGE = re.compile(_EDGE.format("lower|left|start|from|min|low|lo"))
_UPPER_EDGE = re.compile(_EDGE.format("upper|right|end|to|max|high|hi"))
_LEAST_BINS = 4
_MOST_ROWS = 100_000


def with_histogram_found(
    columns: Sequence[Column], fixed: Sequence[str] = (), *, by_name_only: bool = False
) -> list[Column]:
    """The columns, with counts and bins if they are a histogram. The `fixed` ones keep their roles."""
    found = [_with_open_end(one) if one.dirty is not None else one for one in columns]
    numeric = [at for at, one in enumerate(found) if one.role == "feature"]
    if any(one.role == "count" for one in found):
        return with_bins(found)
    if not 2 <= len(numeric) <= 6 or not _LEAST_BINS <= len(found[0]) <= _MOST_ROWS:
        return found
    # Several samples may be counted in the same bins. The largest is taken, which is their total if there is one.
    clean = (at for at in numeric if found[at].name not in fixed and found[at].dirty is None)
    humps = [at for at in clean if not by_name_only and _are_counts(found[at]) and _is_hump(found[at])]
    for at in numeric:
        column = found[at]
        is_share = _are_shares(column, [found[other] for other in numeric if other != at])
        if column.name in fixed or not (is_share or _are_counts(column)):
            continue
        derived = [
            other
            for other in numeric
            if other > at and found[other].name not in fixed and _restates(found[other], column)
        ]
        others = [other for other in humps if other != at and other not in derived] if at in humps else []
        if any(np.nansum(found[other].checked_numbers()) > np.nansum(column.checked_numbers()) for other in others):
            continue
        binned = with_bins(
            [
                one.with_role("count") if place == at else one.with_role("text") if place in derived + others else one
                for place, one in enumerate(found)
            ]
        )
        bins = [one for one in binned if one.role == "feature"]
        if not bins or not all(map(_is_all_bins, bins)) or not _are_distinct(bins, found):
            continue
        is_named = (_SHARE if is_share else _COUNT).fullmatch(words_of(without_unit(column.name))) is not None
        is_series = any(one.binned and _is_sequence(one) for one in bins) or _are_units_counted(bins, column)
        is_shaped = len(bins) == 1 and not by_name_only and (not bins[0].binned or _is_hump(column))
        if (is_named or is_shaped) and not is_series:
            names = {"name": column.name, "bins": listed_names([one.name for one in bins])}
            if not is_share and _may_be_responses(bins, column):
                note = _(
                    "Does column '{name}' count the observations in each bin of {bins}, as in a histogram? It could "
                    "also be a measurement. Choose its role (--role {name}=count or --role {name}=feature)."
                )
                binned[at] = replace(binned[at], note=note.format(**names), question="role")
            elif not is_share:
                note = _("The table was read as a histogram: column '{name}' counts the rows in each bin of {bins}.")
                binned[at] = replace(binned[at], note=note.format(**names))
            for other in derived:
                note = _("Column '{name}' only restates the counts, so it is not a feature.")
                binned[other] = replace(binned[other], note=note.format(name=found[other].name))
            for other in others:
                note = _("Column '{name}' counts another sample in the same bins. To fit that, give --counts {name}.")
                binned[other] = replace(binned[other], note=note.format(name=found[other].name))
            return binned
    return found


def with_bins(columns: Sequence[Column]) -> list[Column]:
    """The columns, whose features have bins if a column counts them and they lie on a grid, and otherwise none.

    Two features that are the edges of the bins give way to one new column of ranges.
    """
    found = [replace(one, bounds=None, binned=False) if one.binned else one for one in columns]
    features = [one for one in found if one.role == "feature"]
    if not any(one.role == "count" for one in found) or len(found[0]) > _MOST_ROWS:
        return found
    found = [_asking_total(one) if one.role == "count" and _are_shares(one, features) else one for one in found]
    if len(features) == 2 and (ranges := _between(features[0], features[1], [one.name for one in found])):
        return [*(one.with_role("text") if one in features else one for one in found), ranges]
    binned = {one: _on_grid(one) if one.bounds is None else _without_gaps(one) for one in features}
    if all(binned.values()):
        return [binned.get(one) or one for one in found]
    return found


def with_total(columns: Sequence[Column], total: float, name: str) -> list[Column]:
    """The columns and a new one called `name`, which has the counts that the shares make of `total` observations."""
    shares = next((one for one in columns if one.role == "count"), None)
    if shares is None or not np.nansum(values := shares.checked_numbers()) > 0:
        raise InputError(_("A total is for a histogram's shares, and none were found. Name them (--counts)."))
    note = _("The table was read as a histogram: column '{name}' is each bin's share of {total:,} observations.")
    counts = Column(
        name, "count", values * (total / np.nansum(values)), note=note.format(name=shares.name, total=total)
    )
    return [*(one.with_role("text") if one is shares else one for one in columns), counts]


def are_shares(values: Floats, name: str = "", widths: Sequence[float] = ()) -> bool:
    """Whether they add up to 1 or 100 but for rounding, or are a density over bins of one of these `widths`.

    Whole numbers are counts, unless their name says otherwise.
    """
    values = np.nan_to_num(values, posinf=-1)
    if not len(values) or not 0 <= values.min() < values.max() < 1e15:
        return False
    if not (values % 1).any():
        return (
            bool(re.search(r"%|percent|pct|share|proportion|百分比", name, re.I))
            and abs(values.sum() - 100) <= 1 + len(values) ** 0.5
        )
    return bool(np.isclose(values.sum(), [1, 100, *(1 / width for width in widths)], rtol=0.015, atol=0).any())


def _with_open_end(column: Column) -> Column:
    """Excel's histogram tool lists the upper edges of the bins, and calls the last "More"."""
    assert column.numbers is not None and column.dirty is not None
    if column.dirty[:-1].any() or column.take(slice(-1, None)).text() != ["More"]:
        return column
    return replace(column, numbers=np.append(column.numbers[:-1], np.inf), dirty=None)


def _asking_total(column: Column) -> Column:
    note = _(
        "Column '{name}' holds a histogram's shares and not its counts. The number of components and every interval "
        "depend on how many observations there were, so give that total (--total N)."
    )
    return replace(column, note=note.format(name=column.name), question="total")


def _may_be_responses(bins: Sequence[Column], counts: Column) -> bool:
    """Whether these could be colonies counted at even doses: no name says histogram, and they stay high at an end."""
    if len(bins) > 1 or not bins[0].binned or _FREQUENCY.fullmatch(words_of(counts.name)):
        return False
    assert bins[0].numbers is not None and counts.numbers is not None
    words = words_of(bins[0].name)
    totals = np.bincount(np.unique(bins[0].numbers, return_inverse=True)[1], np.nan_to_num(counts.numbers))
    is_bin = any(name.fullmatch(words) for name in (_BIN, _LOWER_EDGE, _UPPER_EDGE))
    return not is_bin and bool(max(totals[0], totals[-1]) > totals.max() / 3)


def _are_counts(column: Column) -> bool:
    assert column.numbers is not None
    values = np.nan_to_num(column.numbers, posinf=-1)
    is_whole = column.bounds is None and (values == np.floor(values)).all()
    return bool(is_whole and (values < 0).sum() <= 1 and values.max() > 1 and not (np.diff(values) == 1).all())


def _are_shares(column: Column, beside: Sequence[Column]) -> bool:
    assert column.numbers is not None
    if column.bounds is not None:
        return False
    # A density has an area of 1, which depends on the width of the bins.
    grids = (np.unique(one.numbers[np.isfinite(one.numbers)]) for one in beside[:2] if one.numbers is not None)
    widths = [width for grid in grids if 2 < len(grid) >= len(column) - 2 and (width := _step(grid))]
    return are_shares(column.numbers, column.name + "".join(column.take(slice(3)).text()), widths)


def _are_units_counted(bins: Sequence[Column], counts: Column) -> bool:
    """Whether each row is a plot or a person with something counted in it, and is no bin.

    The grid then numbers the rows or is in no order, and the counts of neighbours are no more alike than any others.
    """
    grid = max(bins, key=lambda one: len(np.unique(one.bounds) if one.binned and one.bounds is not None else ()))
    if not grid.binned or _BIN.fullmatch(words_of(grid.name)) or _FREQUENCY.fullmatch(words_of(counts.name)):
        return False
    assert counts.numbers is not None and grid.numbers is not None
    places = grid.numbers
    if len(places) < 10 or len(np.unique(places)) < len(places):
        return False
    steps, values = np.diff(places), np.nan_to_num(counts.numbers)[np.argsort(places)]
    is_unordered = (steps > 0).any() and (steps < 0).any()
    is_rough = np.square(np.diff(values)).mean() > values.var()
    return bool(len(bins) > 1 or (is_rough and (is_unordered or (places[0] in (0, 1) and (steps == 1).all()))))


def _restates(column: Column, counts: Column) -> bool:
    """Whether these are the same counts as shares, percentages or running totals."""
    assert column.numbers is not None and counts.numbers is not None
    values, counted = np.nan_to_num(column.numbers, posinf=0, neginf=0), np.nan_to_num(counts.numbers)
    forms = (form / form.max() for form in (counted, counted.cumsum()) if form.max() > 0)
    return values.max() > 0 and any(np.abs(values / values.max() - form).max() < 0.02 for form in forms)


def _is_all_bins(column: Column) -> bool:
    if column.bounds is None or np.isnan(column.bounds[:, 0]).sum() > min(column.missing, 1):
        return False
    return len(np.unique(column.bounds[:, 0])) > 2


def _are_distinct(bins: Sequence[Column], columns: Sequence[Column]) -> bool:
    """Whether each bin has one row, or one for each class of a label."""
    keys = [one.bounds for one in bins if one.bounds is not None]
    keys += [one.classes()[1][:, None].astype(float) for one in columns if one.role == "label"]
    return len(np.unique(np.hstack(keys), axis=0)) == len(columns[0])


def _is_sequence(column: Column) -> bool:
    """Whether the grid numbers the rows or dates them, so that the counts beside it are the measurement."""
    assert column.numbers is not None
    words = words_of(column.name)
    is_years = 1700 <= column.numbers.min() < column.numbers.max() <= 2100 and np.ptp(column.numbers) < len(column)
    return not _BIN.fullmatch(words) and bool(is_years or _SEQUENCE.fullmatch(words))


def _is_hump(column: Column) -> bool:
    """Whether the values change smoothly and die away at both ends, as a histogram's do."""
    assert column.numbers is not None
    values = np.nan_to_num(column.numbers)
    values = values / np.abs(values).max()  # a placeholder such as the largest double would overflow
    is_smooth = np.square(np.diff(values)).mean() < values.var()
    return bool(len(values) >= 8 and is_smooth and max(values[0], values[-1]) <= 0.1 * values.max())


def _on_grid(column: Column) -> Column | None:
    """With bins around its values, if they are evenly spaced on a plain or a log scale. Empty bins may be left out."""
    values = column.numbers
    if (
        values is None
        or np.isnan(values).sum() > 1
        or len(grid := np.unique(values[np.isfinite(values)])) < _LEAST_BINS
    ):
        return None
    words = words_of(column.name)  # the values are the bins' middles, unless the heading names an edge
    ends = np.array([0, 1]) - (0 if _LOWER_EDGE.fullmatch(words) else 1 if _UPPER_EDGE.fullmatch(words) else 0.5)
    if width := _step(grid):
        bounds: Floats = values[:, None] + width * ends
        if np.isposinf(values).any():  # the values are upper edges, and the first and last bins are open
            bounds = np.column_stack([np.minimum(values - width, grid[-1]), values])
            bounds[values == grid[0], 0] = -np.inf
            return replace(
                column, numbers=middles(bounds), bounds=bounds, cells=column.cells or Cells.of(column.text())
            )
    elif grid[0] > 0 and len(grid) > 7 and (width := _step(np.log(grid), filled=1)):
        bounds = values[:, None] * np.exp(width * ends)
    else:
        return None
    return replace(column, bounds=bounds, binned=True) if not np.isinf(values).any() else None


def _step(grid: Floats, filled: float = 0.6) -> float | None:
    steps = np.diff(grid)
    multiples = np.round(steps / np.median(steps))
    width = float(steps.sum() / multiples.sum())
    is_even = multiples.min() == 1 and np.abs(steps / width - multiples).max() < 0.06  # midpoints are often rounded
    return width if is_even and len(steps) >= filled * multiples.sum() else None


def _without_gaps(column: Column) -> Column:
    """Ranges of rounded values, such as 10-14 and 15-19, meet half way."""
    assert column.bounds is not None
    bins = np.unique(column.bounds[~np.isnan(column.bounds[:, 0])], axis=0)
    gaps = bins[1:, 0] - bins[:-1, 1]
    gap = float(np.median(gaps)) if len(gaps) else 0
    if not gap > 0 or not np.isclose(np.log10(gap), round(np.log10(gap))) or gap > np.diff(bins).min():
        return column
    bounds = column.bounds + np.array([-gap / 2, gap / 2])
    for at in np.flatnonzero(gaps == 0):  # as between <10 and 10-14, or 15-19 and >19
        is_first = np.isinf(bins[at, 0])
        bounds[(column.bounds == bins[at + 1 - is_first]).all(axis=1), int(is_first)] += -gap if is_first else gap
    return replace(column, bounds=bounds)


def _between(lower: Column, upper: Column, taken: Sequence[str]) -> Column | None:
    """One column of ranges, if each row's upper edge is the next row's lower. An empty end is an open one."""
    if lower.numbers is None or upper.numbers is None or lower.bounds is not None or upper.bounds is not None:
        return None
    bounds = np.column_stack([lower.numbers, upper.numbers])
    bounds = np.where(np.isnan(bounds), [-np.inf, np.inf], bounds)
    bins = np.unique(bounds, axis=0)
    is_open = np.isinf(bins)
    if len(bins) < 3 or is_open.all(axis=1).any() or is_open.sum() > 2 or (bins[:, 0] >= bins[:, 1]).any():
        return None
    gaps = bins[1:, 0] - bins[:-1, 1]
    if gaps.min() < 0 or np.median(gaps) > np.diff(bins).min():
        return None
    shared = [word for word in words_of(lower.name).split() if word in words_of(upper.name).split()]
    name = "_".join(shared) if shared and "_".join(shared) not in taken else f"{lower.name}–{upper.name}"
    texts = (range_text(low, high) for low, high in bounds.tolist())
    return _without_gaps(Column(name, "feature", middles(bounds), Cells.of(texts), bounds=bounds))
