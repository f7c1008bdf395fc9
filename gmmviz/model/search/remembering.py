"""The models of a comparison are searched from the same starts and on the same samples, which are made only once."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

from gmmviz.model.observations.points import Points

Result = TypeVar("Result")

# In more columns than this, a start's covariances are too large to keep.
MOST_REMEMBERED_COLUMNS = 32


def remembered(
    make: Callable[..., Result], most: int = 100, most_columns: int = MOST_REMEMBERED_COLUMNS
) -> Callable[..., Result]:
    """Keep the `most` latest results of `make(points, ...)` while the points last. None may refer to the points."""
    tables: WeakKeyDictionary[Points, dict[Any, Result]] = WeakKeyDictionary()

    @wraps(make)
    def recall(points: Points, *arguments: Any) -> Result:
        made = tables.get(points, {})
        if (result := made.get(arguments)) is None:
            result = make(points, *arguments)
            if points.columns <= most_columns:
                tables[points] = dict([*made.items(), (arguments, result)][-most:])
        return result

    return recall
