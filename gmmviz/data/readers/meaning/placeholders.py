"""Numbers that stand for no value: infinities, and customary codes such as -999 that lie far from the rest."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from gmmviz.arrays import Booleans, Floats, Integers
from gmmviz.data.column import Column, listed_lines, listed_names
from gmmviz.language import _

_HUGE = 1e20  # itself a fill value, as are 1e30, netCDF's 9.97e36, and the largest float and double
_NINES = np.array([10.0**whole - 10.0**-decimals for whole in range(2, 10) for decimals in range(5)])
_OTHERS = (-32768, -(2**31), -999.25, -7999, -6999)  # the least integers, and the nulls of well logs and data loggers
# Surveys number their reasons for no answer downwards from the nines: 99, 98, 97, 88, 77.
_REASONS = np.array([code for n in range(2, 8) for code in (10**n - 2, 10**n - 3, int("8" * n), int("7" * n))])


def without_cells(column: Column, absent: Booleans) -> Column:
    """The column with these (N,) rows missing, so that a code such as -999 does not come back in exports."""
    if column.numbers is None or not absent.any():
        return column
    cells = column.cells and replace(column.cells, codes=np.where(absent, -1, column.cells.codes))
    return replace(column, numbers=np.where(absent, np.nan, column.numbers), cells=cells)


def without_placeholders(
    columns: Sequence[Column], lines: Integers | None, *, keep_codes: bool
) -> tuple[list[Column], list[str], bool]:
    """The columns with their placeholders missing, notes that say so, and whether there were any codes."""
    cleaned, notes = list(columns), []
    coded: dict[str, Integers] = {}
    codes: set[str] = set()

    def place(rows: Integers) -> str:
        return listed_lines(-1 - rows if lines is None else lines[rows])

    for at, column in enumerate(columns):
        if (values := column.numbers) is None:
            continue
        low, high = np.fmin.reduce(values), np.fmax.reduce(values)
        if np.isinf([low, high]).any():
            infinite = np.isinf(values)
            note = _("{place}, column '{name}': an infinite value was read as missing.")
            notes.append(note.format(place=place(np.flatnonzero(infinite)), name=column.name))
            values = np.where(infinite, np.nan, values)
            cleaned[at] = replace(column, numbers=values)
            low, high = np.fmin.reduce(values), np.fmax.reduce(values)
        is_measured = column.role in ("feature", "label") and not column.binned
        if is_measured and not keep_codes and len(found := _far_codes(values, low, high)):
            absent = np.isin(values, found) & (column.bounds is None or np.isnan(column.bounds[:, 0]))
            if absent.any():
                cleaned[at], coded[column.name] = without_cells(cleaned[at], absent), np.flatnonzero(absent)
                codes |= {f"{code:.7g}" for code in found}
    if coded:
        note = _(
            "{place}, in {names}: {codes} lies far from the other values, and was read as a code for a missing value. "
            "The import options can keep it as a number (--keep-codes)."
        )
        rows = np.unique(np.concatenate(list(coded.values())))
        notes.append(note.format(place=place(rows), names=listed_names(list(coded)), codes=", ".join(sorted(codes))))
    return cleaned, notes, bool(coded)


def _is_nines(values: Floats) -> Booleans:
    """Such as 99, -999 and 99.99, also as single precision stores them."""
    size = np.abs(values)
    above = np.searchsorted(ordered := np.sort(_NINES), size * (1 - 1e-7)).clip(max=len(_NINES) - 1)
    is_whole = size == np.floor(size)
    is_code = np.where(is_whole, np.isin(size, _NINES), np.abs(ordered[above] - size) <= 1e-7 * size)
    return is_code | (size == _HUGE) | (size >= 1e29) | np.isin(values, _OTHERS)


def _far_codes(values: Floats, low: float, high: float) -> Floats:
    """The codes in a column whose least and greatest values are `low` and `high`."""
    if not (_is_nines(np.array([low, high])).any() or low in (-1, -9)):
        return np.empty(0)
    distinct, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    is_code = _is_nines(distinct) | np.isin(np.abs(distinct), _REASONS) | np.isin(distinct, (-1, -7, -8, -9))
    rest = distinct[~is_code]
    if len(rest) < 2:
        return np.empty(0)
    codes, counts = distinct[is_code], counts[is_code]
    with np.errstate(over="ignore"):
        gaps, span = np.maximum(rest[0] - codes, codes - rest[-1]), rest[-1] - rest[0]
    # A single value must lie further out than one that is repeated, as a long tail may end on it by chance.
    is_far = (gaps > np.where(counts > 1, 1, 3) * span) & ((counts > 1) | (np.abs(codes) > 9))
    # Among a handful of values, as in an exercise, a lone 99 or 999 is as likely an outlier.
    is_far &= (counts > 1) | (codes < 0) | (codes > 999) | (np.count_nonzero(~np.isnan(values)) >= 10)
    # Below values that are never negative, a negative code is far however widely they spread.
    is_far |= (
        (rest[0] >= 0)
        & (counts.sum() < np.count_nonzero(~np.isnan(values)) - 5)
        & ((codes <= -99) | ((codes == -9) & (counts > 1)))
    )
    is_far &= (codes < 0) | (codes / 1.5 > rest[-1])  # 99 may follow 92 and 95
    if len(rest) > 2 and np.mean([f"{one:.7g}".endswith("9") for one in rest[:: 1 + len(rest) // 100]]) > 0.5:
        is_far &= (codes < 0) | (codes / 100 > rest[-1])  # prices, most of which end in nines
    is_huge = np.abs(codes) >= _HUGE
    is_far &= ~is_huge | ((gaps / 1e6 > np.abs(rest).max()) & (is_huge.sum() <= 2))
    # A lesser code counts only on the side of the column whose end is one.
    sides = [end for end in (low, high) if end in codes[is_far] and (_is_nines(np.array([end]))[0] or end in (-1, -9))]
    return codes[is_far & np.isin(np.sign(codes), np.sign(sides))]
