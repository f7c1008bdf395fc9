"""Rows of totals, means and the like below a table. They often have no caption, and would be fitted as far points."""

from collections.abc import Sequence

import numpy as np

from gmmviz.arrays import Floats

_LONGEST = 8
_LEAST_ROWS = 9
# Nobody adds a block of statistics by hand to a table longer than this, so only its last row is tried.
_MOST_ROWS = 100_000
_ALL_DECIMALS = 9
_CHANCE = 1e-5


def summary_rows(columns: Sequence[Floats]) -> int:
    """How many of the last rows are statistics of the rows above them."""
    measured = [values for values in columns if not (np.diff(values[-_LEAST_ROWS:]) == 1).all()]  # not row numbers
    rows = len(measured[0]) if measured else 0
    longest = min(_LONGEST if rows <= _MOST_ROWS else 1, rows - _LEAST_ROWS)
    with np.errstate(all="ignore"):
        return next((count for count in range(longest, 0, -1) if _are_summaries(measured, count)), 0)


def _are_summaries(columns: Sequence[Floats], count: int) -> bool:
    meanings: list[set[str] | None] = [None] * count  # what each row can be, in all the columns so far
    checked = []
    for values in columns:
        body, tail = values[:-count], values[-count:]
        body = body[~np.isnan(body)]
        if len(body) < _LEAST_ROWS or np.isnan(tail).all():
            continue
        statistics = _statistics(body)
        for at in np.flatnonzero(~np.isnan(tail)):
            fitting = {name for name, exact in statistics.items() if _is_written_as(exact, tail[at])}
            meanings[at] = fitting & (meanings[at] or fitting)
            if not meanings[at]:
                return False
        checked.append((body, tail))
    # An ordinary row can equal a median or a rounded mean by chance, so the block must open with one that cannot.
    opening = meanings[0] or set()
    is_block = count == 1 or any("mean" in (row or ()) for row in meanings)
    # Or else so many cells must match, to so many digits, that it cannot be chance.
    odds = [
        min(10.0 ** -_decimals(number) / body.std(), 1)
        for body, tail in checked
        if tail[0] not in body and np.isfinite(body.std())
        for number in np.unique(tail[~np.isnan(tail)])
    ]
    is_beyond_chance = "mean" in opening and len(odds) > 1 and np.prod(odds) < _CHANCE
    stands_out = is_beyond_chance or any(_stands_out(opening, tail[0], body) for body, tail in checked)
    return bool(all(meanings) and is_block and stands_out)


def _statistics(body: Floats) -> dict[str, float]:
    totals = {"sum": float(body.sum()), "mean": float(body.mean())}
    if len(body) > _MOST_ROWS:
        return totals
    deviation = float(body.std(ddof=1))
    spreads = {
        "sd": deviation,
        "sd of all": float(body.std()),
        "variance": deviation**2,
        "se": deviation / len(body) ** 0.5,
    }
    return (
        totals | spreads | {"median": float(np.median(body)), "min": body.min(), "max": body.max(), "count": len(body)}
    )


def _is_written_as(exact: float, number: float) -> bool:
    return bool(abs(exact - number) <= 0.5001 * 10.0 ** -_decimals(np.array([number])) + 1e-9 * abs(exact))


def _stands_out(meanings: set[str], number: float, body: Floats) -> bool:
    """A total lies beyond every row. A mean has more decimals than the rows, or too many to match by chance."""
    if "sum" in meanings:
        return bool(abs(number) > 3 * np.abs(body).max())
    if "mean" not in meanings or np.isnan(number) or number in body:  # gaps that were filled with the mean repeat it
        return False
    decimals = _decimals(np.array([number]))
    return decimals > _decimals(body) or (decimals == _ALL_DECIMALS and bool(body.std() > 1e-4))


def _decimals(values: Floats) -> int:
    return next((count for count in range(_ALL_DECIMALS) if (values.round(count) == values).all()), _ALL_DECIMALS)
