"""Typeset formulas. Only our own symbols and numbers come here, never a user's text."""

import threading
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any

SIZE = 16
STAND_IN_INK = "#010203"
_one_at_a_time = threading.Lock()  # ziamath reads its font through one open file


@dataclass(frozen=True)
class Formula:
    latex: str
    svg: str


@lru_cache(maxsize=256)
def typeset(latex: str) -> Formula:
    """Takes tens of milliseconds, so it is for a worker thread."""
    with _one_at_a_time:
        return Formula(latex, _ziamath().Latex(latex, size=SIZE, color=STAND_IN_INK).svg())


@cache
def _ziamath() -> Any:
    import ziamath
    from ziamath.nodes.mrow import Mrow

    class Row(Mrow, tag="mrow"):
        """ziamath lays out each row twice, first to size its brackets, so the time doubles with each level of nesting.

        The first pass is needless where a row has no operator of its own, or is itself only being measured.
        """

        def _get_height_nostretch(self, line: list[Any], **kwargs: Any) -> tuple[float, float]:
            has_operator = any(next(child.iter("mo"), None) is not None for child in line if child.tag != "mrow")
            if kwargs.get("nostretch") or not has_operator:
                return 0.0, 0.0
            return super()._get_height_nostretch(line, **kwargs)

    ziamath.config.svg2 = False  # Qt misplaces SVG 2's symbols
    return ziamath
