"""The options that say what a figure shows, and how large it is."""

import argparse
from typing import Any

from gmmviz.cli.options import listed
from gmmviz.scene.scene import COLOURINGS, View
from gmmviz.scene.theme import THEMES

OPTIONS = (
    "pair",
    "principal",
    "matrix",
    "colouring",
    "label",
    "masses",
    "contours",
    "shading",
    "equal_scales",
    "theme",
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("the view")
    shown = group.add_mutually_exclusive_group()
    shown.add_argument("--pair", type=listed, default=(), metavar="A,B", help="the columns across and up")
    shown.add_argument("--principal", action="store_true", help="the first two principal components")
    shown.add_argument("--matrix", action="store_true", help="every pair of up to six columns")
    group.add_argument("--colouring", "--coloring", choices=COLOURINGS, default="blend", help="of the points")
    group.add_argument("--masses", type=_shares, default=View.masses, metavar="A,B", help="default 0.5,0.95")
    group.add_argument("--no-contours", dest="contours", action="store_false", help="leave out the contour lines")
    group.add_argument("--shading", action="store_true", help="shade between the contours")
    group.add_argument("--equal-scales", action="store_true", help="a unit is as long across as up")
    group.add_argument("--theme", choices=THEMES, default="light")
    group.add_argument("--size", type=_size, metavar="WxH", help="in inches (default 6.5x4.5)")
    group.add_argument("--dpi", type=float, metavar="N", help="dots per inch")


def view_options(arguments: argparse.Namespace) -> dict[str, Any]:
    """The arguments of `staging.scene_of`."""
    return {name: getattr(arguments, name) for name in OPTIONS}


def page_options(arguments: argparse.Namespace) -> dict[str, Any]:
    """The size and resolution, where they differ from the defaults. A scatter matrix is best square."""
    chosen = {"size_inches": arguments.size or ((6.5, 6.5) if arguments.matrix else None), "dpi": arguments.dpi}
    return {name: value for name, value in chosen.items() if value is not None}


def _shares(text: str) -> tuple[float, ...]:
    try:
        return tuple(map(float, listed(text)))
    except ValueError:
        raise argparse.ArgumentTypeError(f"give shares such as 0.5,0.95, not {text!r}") from None


def _size(text: str) -> tuple[float, float]:
    try:
        width, height = map(float, text.lower().replace("×", "x").split("x"))
    except ValueError:
        raise argparse.ArgumentTypeError(f"give a width and height in inches, such as 6x4, not {text!r}") from None
    return width, height
