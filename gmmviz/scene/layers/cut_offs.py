"""The cut-offs over a number line: each a dashed line with its value and, once EM has converged, its interval."""

from typing import NamedTuple

import numpy as np

from gmmviz.fitting.cut_offs import CutOff, cut_offs_of
from gmmviz.language import _
from gmmviz.scene.frame import Limits, Line, Shape, Text
from gmmviz.scene.labels import BELOW, CENTRE, LEFT, RIGHT, Labels
from gmmviz.scene.layers.raw_axes import axis_number
from gmmviz.scene.scene import Scene
from gmmviz.scene.theme import rgba
from gmmviz.scene.viewport import Cache, signed

BOTTOM, TOP = 0.03, 0.95


class CutOffLayer(NamedTuple):
    shapes: list[Shape]
    places: tuple[float, ...]  # along the axis
    note: str  # for the caption


def cut_off_layer(scene: Scene, limits: Limits, labels: Labels, cache: Cache) -> CutOffLayer:
    """Those of the last E-step, until an M-step has made them stale."""
    mixture, points, step, transform = scene.colours_from, scene.points, scene.step, scene.transform
    if mixture is None or not scene.half % 2:
        return CutOffLayer([], (), "")
    if transform is not None and len(transform.columns) > 1:
        transform = None
    settled = step if step is not None and step.mixture is mixture and scene.class_of is None else None
    fitted = None if points is None else (points, settled, scene.method)
    found = cache.get(
        "cut-offs",
        mixture,
        (scene.owners, scene.cut_off, points, settled),
        lambda: cut_offs_of(mixture, transform, scene.owners, scene.cut_off, fitted),
    )

    def place_of(value: float) -> float:
        return value if transform is None else transform.apply(np.array([[value]])).item()

    def written(value: float) -> str:
        return signed(axis_number(scene, place_of(value), limits.width / 1000))

    shapes: list[Shape] = []
    muted, places = rgba(scene.theme.muted), tuple(place_of(cut.value) for cut in found)
    height = 0.86 if "compare" in scene.view.stage else 0.975  # side by side, the name of the method is above
    for cut, place in zip(found, places, strict=True):
        words = written(cut.value)
        if cut.interval is not None and len(found) <= 2:
            low, high = np.clip([place_of(end) for end in cut.interval], limits.left, limits.right)
            corners = np.array([(low, BOTTOM), (high, BOTTOM), (high, TOP), (low, TOP)])
            shapes.append(Line(corners, muted, 0, rgba(scene.theme.ink, 0.06)))
            ends = dict(zip(("low", "high"), map(written, cut.interval), strict=True))
            words = (
                _("{value} (95% interval {low} to {high})").format(value=words, **ends) if len(found) == 1 else words
            )
        shapes.append(Line(np.array([(place, BOTTOM), (place, TOP)]), muted, 1.4, dashed=True))
        name = Text(place, height, words, muted, backing=rgba(scene.theme.canvas, 0.9))
        shapes += labels.beside(name, 2, (CENTRE, RIGHT, LEFT, BELOW))
    return CutOffLayer(shapes, places, _note(found))


def _note(found: tuple[CutOff, ...]) -> str:
    """The rates of a cut-off that the person has set. Until then the groups need not be negatives and positives."""
    shown = [cut for cut in found if cut.rule != "crossing"]
    if len(shown) != 1:
        return ""
    words = _("Prevalence {prevalence:.1%}, sensitivity {sensitivity:.1%}, specificity {specificity:.1%}")
    return words.format(**vars(shown[0]))
