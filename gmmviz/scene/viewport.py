"""The visible range and its size on the screen or page."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from gmmviz.arrays import Floats
from gmmviz.scene.frame import Limits, Ticks

Value = TypeVar("Value")

# Slow work is done in slices this long, so that the other view on the stage keeps moving.
SLICE_SECONDS = 0.03
EMPTY_RANGE = (0.0, 10.0)
BLANK = Limits(*EMPTY_RANGE, *EMPTY_RANGE)
MARGIN = 0.07
# Around so few points the components reach much further than the points do.
FEW_ROWS, FEW_MARGIN = 20, 0.25


@dataclass(frozen=True)
class Viewport:
    """The size of a plot, in the logical pixels in which shapes are measured."""

    width: float
    height: float
    pixel_ratio: float = 1.0  # device pixels to each logical one
    most_dots: int = 1000  # more points than this are drawn as an image
    live: bool = False  # on the screen, where an unfinished frame is soon replaced

    def scale(self, limits: Limits) -> Floats:
        """Pixels per unit (2,), across and up."""
        return np.array([self.width / limits.width, self.height / limits.height])


class Cache:
    """The last result of each costly part of a frame, so that an iteration does not repeat what only a pan changes."""

    def __init__(self) -> None:
        self._kept: dict[str, tuple[object, object, Any]] = {}

    def get(self, name: str, source: object, settings: object, compute: Callable[[], Value]) -> Value:
        """`compute()`, or its last result under `name` if `source` is the same object and `settings` are equal."""
        kept = self._kept.get(name)
        if kept is None or kept[0] is not source or kept[1] != settings:
            kept = self._kept[name] = (source, settings, compute())
        return kept[2]

    def refine(
        self, name: str, source: object, settings: object, stages: Callable[[], Iterator[Value]]
    ) -> tuple[Value, bool]:
        """As `get`, for ever better results: each call takes one more from `stages()`, and says if more may come."""
        state: list[Any] = self.get(name, source, settings, lambda: [stages(), None])
        try:
            state[1] = next(state[0])
        except StopIteration:
            return state[1], False
        return state[1], True

    def advance(
        self, name: str, source: object, settings: object, work: Callable[[], Iterator[Value | None]]
    ) -> tuple[Value | None, bool]:
        """As `refine`, for `work()` that yields None often. Each call goes on for a slice of time."""

        def slices() -> Iterator[Value | None]:
            latest, due = None, time.perf_counter() + SLICE_SECONDS
            for result in work():
                latest = latest if result is None else result
                if time.perf_counter() > due:
                    yield latest
                    due = time.perf_counter() + SLICE_SECONDS
            yield latest

        return self.refine(name, source, settings, slices)


def span(*columns: Floats, share: float = MARGIN) -> tuple[float, float]:
    """A range that holds every value, with a margin at each end of this `share` of their spread."""
    ends = np.array([(np.fmin.reduce(column), np.fmax.reduce(column)) for column in columns if len(column)])
    if np.isnan(ends).all():
        return EMPTY_RANGE
    low, high = float(np.nanmin(ends)), float(np.nanmax(ends))
    margin = max(share * (high - low), 1e-12 * abs(high)) if high > low else max(1.0, 1e-6 * abs(high))
    return low - margin, high + margin


def span_of_rows(column: Floats, *others: Floats) -> tuple[float, float]:
    return span(column, *others, share=FEW_MARGIN if 2 <= len(column) < FEW_ROWS else MARGIN)


def with_equal_scales(limits: Limits, viewport: Viewport) -> Limits:
    """The least widening of `limits` that makes a unit as long across as up."""
    unit = max(limits.width / viewport.width, limits.height / viewport.height)
    across, up = (unit * viewport.width - limits.width) / 2, (unit * viewport.height - limits.height) / 2
    return Limits(limits.left - across, limits.right + across, limits.bottom - up, limits.top + up)


def round_values(low: float, high: float, most: int) -> Floats:
    """At most `most` evenly spaced round numbers from `low` to `high`."""
    decade = 10.0 ** np.floor(np.log10((high - low) / most))
    step = next(decade * factor for factor in (1, 2, 5, 10, 20) if (high - low) / (decade * factor) < most)
    return np.arange(np.ceil(low / step), np.floor(high / step) + 1) * step + 0.0


def round_ticks(low: float, high: float, most: int) -> Ticks:
    """`round_values` with their labels."""
    values = round_values(low, high, most).tolist()
    step = 1.001 * (values[1] - values[0]) if len(values) > 1 else (high - low) / 4
    return tuple((value, signed(number_text(value, step))) for value in values)


def number_text(value: float, resolution: float) -> str:
    """`value` with the digits needed to tell it from one `resolution` away."""
    place = int(np.floor(np.log10(resolution) + 1e-9))
    if place >= -7 and abs(value) < 1e10:
        return f"{value:z.{max(-place, 0)}f}"
    if abs(value) < resolution / 2:
        return "0"
    return f"{value:.{min(max(int(np.floor(np.log10(abs(value)))) - place + 1, 1), 17)}g}"


def signed(number: str) -> str:
    """With a true minus sign in place of the hyphen."""
    return number.replace("-", "−")
