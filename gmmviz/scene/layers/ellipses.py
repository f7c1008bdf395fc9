"""Covariance ellipses of a stated mass, the marks at the means, and the handles that reshape them."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from gmmviz.arrays import Floats
from gmmviz.language import _
from gmmviz.model.mixture import Mixture
from gmmviz.scene.colours import blend
from gmmviz.scene.frame import Dots, Limits, Line, Shape, Text
from gmmviz.scene.labels import AROUND, Anchors, Labels, shortened
from gmmviz.scene.layers.cloud import plain_dots
from gmmviz.scene.scene import Scene
from gmmviz.scene.theme import Colour, rgba
from gmmviz.scene.viewport import Viewport

_ANGLES = np.linspace(0, 2 * np.pi, 97)
CIRCLE = np.column_stack((np.cos(_ANGLES), np.sin(_ANGLES)))
PEN_UP = np.full((1, 2), np.nan)
# Past this many components, each has only one outline.
MOST_IN_FULL = 6
# Past this many, numbers and heavy lines would hide the points.
MOST_MARKED = 40
CROWDED_OPACITY = 0.45
# A component with less than this share has faded, and is drawn faintly.
FADED_WEIGHT = 0.002
HANDLE_MASS = 0.95
BADGE_PIXELS = 20
_BADGE_RIMS = np.array([6, 2, 0])  # a disc lies on one of ink, and that on one of the background
LONGEST_NAME = 24
# Where a number may go if its mean is taken: rings of growing radius.
_BADGE_SHIFTS = np.vstack(((0, 0), *(radius * CIRCLE[12:108:12] for radius in (30, 52, 74))))


def radius_holding(mass: float) -> float:
    """The Mahalanobis radius inside which a Gaussian in two columns has this much of its mass."""
    return float(np.sqrt(-2 * np.log1p(-mass)))


def outlines(flat: Mixture, mass: float) -> Floats:
    """(K, n, 2): each component's ellipse, as a transformed circle."""
    return flat.means[:, None] + radius_holding(mass) * CIRCLE @ flat.factors.roots


def joined(pieces: Floats | list[Floats]) -> Floats:
    """Several lines as one, with the pen lifted between them."""
    return np.concatenate([part for piece in pieces for part in (piece, PEN_UP)])


def masses_of(scene: Scene) -> list[float]:
    """The view's masses or, where many ellipses would bury the points or the groups' outlines, one of them."""
    masses, count = sorted(scene.view.masses), scene.mixture.k if scene.mixture else 0
    return masses[:1] if count > MOST_MARKED or scene.grouping else masses[-1:] if count > MOST_IN_FULL else masses


def inked(scene: Scene, k: int, part: float = 0.3) -> Colour:
    """A component's colour mixed with the theme's ink, for text, and for lines over its own points."""
    return _mixed(scene.colour(k), scene.theme.ink, part)


@cache
def _mixed(first: str, second: str, part: float) -> Colour:
    red, green, blue = blend(np.array([[1 - part, part]]), (first, second))[0].tolist()
    return red, green, blue, 255


def ellipses(scene: Scene, flat: Mixture, over_cloud: bool = False) -> list[Line]:
    """`flat` is the scene's mixture in the picture's two coordinates. The selected component has all its ellipses.

    Over a solid cloud of its own colour an ellipse would vanish, so there it is darkened.
    """
    crowded, shown, lines = flat.k > MOST_MARKED, masses_of(scene), []
    for mass in scene.view.masses:
        for k, outline in enumerate(outlines(flat, mass)):
            selected = k == scene.selected
            if mass not in shown and not selected:
                continue
            outer = mass > min(scene.view.masses if selected else shown)
            colour, width = inked(scene, k, 0.15), (1.3 if outer else 2.2 if flat.k <= MOST_IN_FULL else 1.6)
            if (crowded or scene.grouping) and not selected:
                colour, width = rgba(scene.colour(k), CROWDED_OPACITY), 1.0
            elif _has_faded(scene, flat.weights, k):
                colour, width = rgba(scene.colour(k), 0.25), 1.0
            elif over_cloud:
                colour = inked(scene, k, 0.4)
            lines.append(Line(outline, colour, width + selected, dashed=outer))
    return lines


def ghost(scene: Scene, truth: Mixture, labels: Labels) -> list[Shape]:
    """The mixture that made the data, in the picture's two coordinates, as grey shapes to go under the points."""
    rings, ink = outlines(truth, max(masses_of(scene), default=HANDLE_MASS)), scene.theme.ink
    x, y = rings.reshape(-1, 2)[rings[..., 1].argmax()].tolist()
    name = labels.beside(Text(x, y, _("truth"), rgba(scene.theme.muted), size=1.1, bold=True), 5)
    return [*(Line(ring, rgba(ink, 0.22), 4, rgba(ink, 0.06)) for ring in rings), *name]


def _has_faded(scene: Scene, weights: Floats, k: int) -> bool:
    return weights[k] < FADED_WEIGHT and k not in scene.marked


def mean_marks(scene: Scene, places: Floats, weights: Floats, labels: Labels) -> tuple[list[Shape], Floats | None]:
    """A numbered disc at each of `places` (K, 2), or beside a cross where that would cover something else.

    A component that has collapsed says so. The discs' places are returned too.
    """
    if len(places) > MOST_MARKED or scene.class_of is not None:
        return [], None
    size, theme = np.full(2, BADGE_PIXELS + 2), scene.theme
    shifts = {k: labels.reserve(places[k], size, _BADGE_SHIFTS) for k in range(len(places))}
    discs = places + np.array([(0, 0) if shift is None else shift for shift in shifts.values()]) / labels.scale
    fading = [0.7 * _has_faded(scene, weights, k) for k in shifts]
    colours = [_mixed(scene.colour(k), theme.canvas, part) for k, part in enumerate(fading)]
    moved = (discs != places).any(axis=1)
    marks: list[Shape] = []
    if moved.any():
        marks.append(Line(joined(np.stack((places, discs), axis=1)[moved]), rgba(theme.muted)))
        marks.append(replace(plain_dots(places[moved], theme.ink, 12), symbol="cross", rim=rgba(theme.canvas)))
    rims = [_mixed(theme.ink, theme.canvas, part) for part in fading]
    layers = np.array([(rgba(theme.canvas), *pair) for pair in zip(rims, colours, strict=True)], dtype=np.uint8)
    marks.append(Dots(discs.repeat(3, axis=0), layers.reshape(-1, 4), np.tile(BADGE_PIXELS + _BADGE_RIMS, len(discs))))
    for k, ((x, y), (red, green, blue, _opacity)) in enumerate(zip(discs.tolist(), colours, strict=True)):
        bright = 0.3 * red + 0.59 * green + 0.11 * blue > 140
        marks.append(
            Text(x, y, str(k + 1), rgba("#14171c" if bright else "#ffffff"), size=0.92 if k < 9 else 0.8, bold=True)
        )
        if k in scene.marked:
            warning = Text(x, y, _("collapsed"), rgba(theme.warning), backing=rgba(theme.canvas, 0.8))
            marks += labels.beside(warning, BADGE_PIXELS / 2 + 3, AROUND[1:])
    return marks, discs


def names(scene: Scene, anchors: Sequence[Anchors], weights: Floats, labels: Labels) -> list[Text]:
    """Each name at the first of its component's `anchors` that has room. A class is named at its heaviest component."""
    texts: list[Text] = []
    owners, backing = np.array(scene.class_of or range(len(weights))), rgba(scene.theme.canvas, 0.6)
    for owner, name in enumerate(scene.names):
        if name and (owners == owner).any():
            k = int(np.where(owners == owner, weights, -1).argmax())
            text = Text(0, 0, shortened(name, LONGEST_NAME), inked(scene, k), size=1.1, bold=True, backing=backing)
            texts += labels.beside_any(text, 3, anchors[k])
    return texts


def outline_anchors(scene: Scene, flat: Mixture, scale: Floats) -> list[Anchors]:
    """For each component, places around its ellipses: the outer one's top first, but those among others last."""
    if not any(scene.names):
        return []
    rings = np.stack([outlines(flat, mass) for mass in masses_of(scene)[::-1] or [0.5]], axis=1)  # (K, rings, n, 2)
    farthest = (rings @ (np.array(AROUND) * scale).T).argmax(axis=2)
    ends = np.take_along_axis(rings, farthest[..., None], axis=2).reshape(flat.k, -1, 2)
    own = flat.predict_proba(ends.reshape(-1, 2)).reshape(*ends.shape[:2], -1)
    orders = [np.argsort(own[k, :, k] < 0.9, kind="stable") for k in range(flat.k)]
    return [[(ends[k, at], AROUND[at % len(AROUND)]) for at in order] for k, order in enumerate(orders)]


def handles(flat: Mixture, k: int, limits: Limits, viewport: Viewport) -> Floats:
    """(2, 2): the offsets from the mean to the ends of the ellipse's two axes, as they look on the screen."""
    pixels = viewport.scale(limits)
    lengths, directions = np.linalg.svd(flat.factors.roots[k] * pixels)[1:]
    return radius_holding(HANDLE_MASS) * lengths[:, None] * directions / pixels


def mass_legend(scene: Scene, masses: Sequence[float]) -> tuple[tuple[str, Colour, bool], ...]:
    """The entry of `Frame.curves` for the ellipses, if there are any."""
    shares = ", ".join(f"{100 * mass:.3g}%" for mass in masses)
    entry = _("{shares} ellipses").format(shares=shares), rgba(scene.theme.muted), False
    return (entry,) if masses and scene.mixture is not None else ()


def mass_caption(masses: list[float]) -> str:
    *inner, outer = [f"{100 * mass:.3g}%" for mass in masses] or [""]
    if not inner:
        return outer and _("Ellipses hold {mass} of each component").format(mass=outer)
    return _("Ellipses hold {inner} and {outer} of each component").format(inner=", ".join(inner), outer=outer)
