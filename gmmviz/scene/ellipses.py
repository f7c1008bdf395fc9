"""Covariance ellipses of a stated mass, the marks at the means, and the handles that reshape them."""

import numpy as np

from gmmviz.arrays import Floats
from gmmviz.model.mixture import Mixture
from gmmviz.scene.colours import blend
from gmmviz.scene.frame import Limits, Line, Shape, Text
from gmmviz.scene.scene import Scene
from gmmviz.scene.theme import rgba
from gmmviz.scene.viewport import Paper

_ANGLES = np.linspace(0, 2 * np.pi, 97)
CIRCLE = np.column_stack((np.cos(_ANGLES), np.sin(_ANGLES)))
PEN_UP = np.full((1, 2), np.nan)
# Past this many components, marks and heavy lines would hide the points.
MOST_MARKED = 40
CROWDED_OPACITY = 0.45
# A component with less than this share has faded, and is drawn faintly.
FADED_WEIGHT = 0.002
HANDLE_MASS = 0.95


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
    """The view's masses or, where many ellipses would bury the points, the least of them."""
    most = MOST_MARKED if scene.groups is None or len(scene.columns) == 2 else 6
    return sorted(scene.view.masses)[: 1 if scene.mixture and scene.mixture.k > most else None]


def ellipses(scene: Scene, flat: Mixture, over_cloud: bool = False) -> list[Line]:
    """`flat` is the scene's mixture in the picture's two coordinates.

    Over a solid cloud of its own colour an ellipse would vanish, so there it is rimmed or darkened.
    """
    crowded, lines = flat.k > MOST_MARKED, []
    for order, mass in enumerate(masses_of(scene)):
        for k, outline in enumerate(outlines(flat, mass)):
            faded = flat.weights[k] < FADED_WEIGHT and not crowded and k not in scene.marked
            width = 1.0 if crowded or faded else (2.0 if order == 0 else 1.25) + (k == scene.selected)
            colour = rgba(scene.colour(k), 0.25 if faded else CROWDED_OPACITY if crowded else 1.0)
            if over_cloud and not crowded and order == 0:
                lines.append(Line(outline, rgba(scene.theme.canvas), width + 2))
            elif over_cloud and not crowded:
                red, green, blue = blend(np.array([[0.55, 0.45]]), (scene.colour(k), scene.theme.ink))[0].tolist()
                colour, width = (red, green, blue, colour[3]), 1.0
            lines.append(Line(outline, colour, width))
    return lines


def mean_marks(scene: Scene, places: Floats, weights: Floats) -> list[Shape]:
    """A numbered mark at each of `places` (K, 2). A collapsed component says so."""
    if len(places) > MOST_MARKED or scene.groups is not None:
        return []
    marks: list[Shape] = []
    for k, (x, y) in enumerate(places.tolist()):
        badge = rgba(scene.colour(k), 0.3 if weights[k] < FADED_WEIGHT and k not in scene.marked else 1.0)
        bright = 0.3 * badge[0] + 0.59 * badge[1] + 0.11 * badge[2] > 140
        marks.append(Text(x, y, str(k + 1), rgba("#14171c" if bright else "#ffffff"), badge))
        if k in scene.marked:
            marks.append(Text(x, y, "     collapsed", rgba(scene.theme.warning), align="left"))
    return marks


def handles(flat: Mixture, k: int, limits: Limits, paper: Paper) -> Floats:
    """(2, 2): the offsets from the mean to the ends of the ellipse's two axes, as they look on the screen."""
    pixels = np.array([paper.width / limits.width, paper.height / limits.height])
    _, lengths, directions = np.linalg.svd(flat.factors.roots[k] * pixels)
    return radius_holding(HANDLE_MASS) * lengths[:, None] * directions / pixels


def mass_caption(scene: Scene) -> str:
    if scene.mixture is None or not scene.view.masses:
        return ""
    return f"Ellipses hold {' and '.join(f'{100 * mass:.3g}%' for mass in masses_of(scene))} of each component"
