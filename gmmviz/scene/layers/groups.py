"""One outline around each group of components, with its name."""

import numpy as np

from gmmviz.arrays import Floats
from gmmviz.language import _
from gmmviz.model.mixture import Mixture
from gmmviz.scene.frame import Line, Shape, Text
from gmmviz.scene.labels import ABOVE, AROUND, BELOW, LEFT, RIGHT, Anchors, Labels, shortened
from gmmviz.scene.layers.contours import Grid
from gmmviz.scene.layers.ellipses import LONGEST_NAME, inked, joined, outlines
from gmmviz.scene.scene import Scene
from gmmviz.scene.theme import rgba

MASS = 0.95
SIDES = (ABOVE, BELOW, RIGHT, LEFT)
# The outline's height is the quantile of the density at this many points on rings of equal mass about each component.
RING_MASSES = (np.arange(60) + 0.5) / 60
RING_STRIDE = 8
CAPTION = _("Outlines hold {mass:.0%} of each group").format(mass=MASS)


def group_outlines(scene: Scene, flat: Mixture, grid: Grid, labels: Labels) -> tuple[list[Line], list[Text]]:
    """The contour of each group's own density that holds `MASS` of it. `flat` is in the picture's coordinates."""
    assert scene.grouping is not None
    lines, texts = [], []
    rings = np.concatenate([outlines(flat, mass)[:, 1::RING_STRIDE] for mass in RING_MASSES], axis=1)
    for members, title in zip(scene.grouping.members, scene.grouping.titles, strict=True):
        group = flat.reordered(members).replace(noise=None).with_proportions(flat.weights[list(members)] + 1e-300)
        if len(members) == 1:
            pieces = [outlines(group, MASS)[0]]
        else:
            depths = -group.score_samples(rings[list(members)].reshape(-1, 2))
            level = np.quantile(depths, MASS, weights=group.weights.repeat(rings.shape[1]), method="inverted_cdf")
            pieces = grid.below(-group.score_samples(grid.nodes), [float(level)])[0]
        if not pieces:
            continue
        points, colour = joined(pieces), inked(scene, members[0], 0.15)
        lines.append(Line(points, colour, 2.4, rgba(scene.colour(members[0]), 0.07)))
        # The title goes at the first of the outline's four extremes that has room, and lies within no other group.
        ends = points[np.nanargmax(points @ np.transpose(SIDES), axis=0)]
        own = flat.predict_proba(ends)[:, list(members)].sum(axis=1) > 0.5
        places = [(ends[at], SIDES[at]) for at in np.argsort(~own, kind="stable")]
        texts += _title(scene, members[0], title, places, labels)
    return lines, texts


def group_curves(scene: Scene, x: Floats, heights: Floats, base: float, labels: Labels) -> list[Shape]:
    """For one column: the sum of each group's weighted densities `heights` (n, terms) at `x`, drawn above `base`."""
    assert scene.grouping is not None
    shapes: list[Shape] = []
    sums = scene.grouping.summed(heights).T
    for members, title, own in zip(scene.grouping.members, scene.grouping.titles, sums, strict=False):
        curve = np.column_stack((x, base + np.where(own < 1e-3 * own.max(), np.nan, own)))
        shapes.append(Line(curve, inked(scene, members[0], 0.15), 3.0))
        shapes += _title(scene, members[0], title, [(curve[own.argmax()], side) for side in AROUND], labels)
    return shapes


def _title(scene: Scene, member: int, title: str, places: Anchors, labels: Labels) -> list[Text]:
    words, colour, backing = shortened(title, LONGEST_NAME), inked(scene, member), rgba(scene.theme.canvas, 0.7)
    return labels.beside_any(Text(0, 0, words, colour, size=1.1, bold=True, backing=backing), 5, places)
