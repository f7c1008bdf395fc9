"""The options that say what a figure shows, and how large it is."""

import argparse
import json
from pathlib import Path
from typing import Any

from gmmviz.cli.options import listed
from gmmviz.language import _
from gmmviz.scene.scene import COLOURINGS, View
from gmmviz.scene.theme import THEMES
from gmmviz.scene.views import VIEWS

OPTIONS = (
    *("view", "pair", "principal", "matrix", "colouring", "label", "masses"),
    *("contours", "shading", "regions", "trails", "equal_scales", "theme", "truth"),
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group(_("the view"))
    add = group.add_argument
    views = _("One view, or two side by side, from {choices}. The default is data.").format(choices=", ".join(VIEWS))
    add("--view", type=listed, default=("data",), metavar="NAME[,NAME]", help=views)
    option = _("Set one of the view's own controls. A wrong name lists them.")
    add("--set", dest="options", type=_option, action="append", default=[], metavar="NAME=VALUE", help=option)
    add("--truth", type=Path, metavar="MODEL.json", help=_("The mixture that made the data, to draw beside the fit."))
    shown = group.add_mutually_exclusive_group()
    shown.add_argument("--pair", type=listed, default=(), metavar="A,B", help=_("The columns across and up."))
    shown.add_argument("--principal", action="store_true", help=_("Show the first two principal components."))
    shown.add_argument("--matrix", action="store_true", help=_("Show every pair of up to six columns."))
    add("--colouring", "--coloring", choices=COLOURINGS, default="blend", help=_("How to colour points."))
    add(
        "--masses",
        type=_shares,
        default=View.masses,
        metavar="A,B",
        help=_("The share of its component inside each ellipse. The default is 0.5,0.95."),
    )
    add("--no-contours", dest="contours", action="store_false", help=_("Leave out the contours."))
    add("--shading", action="store_true", help=_("Shade the contours' bands more deeply."))
    add("--regions", action="store_true", help=_("With two columns, show the decision boundaries."))
    add("--trails", action="store_true", help=_("In an animation, show the paths of the means."))
    add("--equal-scales", action="store_true", help=_("Make a unit as long across as up."))
    add("--theme", choices=THEMES, default="light")
    add("--size", type=_size, metavar="WxH", help=_("In inches. The default is 6.5x4.5, or 11x4.5 for two views."))
    add("--dpi", type=float, metavar="N", help=_("Dots per inch."))


def view_options(arguments: argparse.Namespace) -> dict[str, Any]:
    """The arguments of `scene_of`."""
    return {name: getattr(arguments, name) for name in OPTIONS} | {"options": dict(arguments.options)}


def page_options(arguments: argparse.Namespace) -> dict[str, Any]:
    """The size and resolution, where they were given."""
    chosen = {"size_inches": arguments.size, "dpi": arguments.dpi}
    return {name: value for name, value in chosen.items() if value is not None}


def _option(text: str) -> tuple[str, Any]:
    """A value that reads as JSON, such as 3 or true, is taken so. Any other is text."""
    name, _equals, value = text.partition("=")
    try:
        return name, json.loads(value)
    except ValueError:
        return name, value


def _shares(text: str) -> tuple[float, ...]:
    try:
        return tuple(map(float, listed(text)))
    except ValueError:
        raise argparse.ArgumentTypeError(_("Give shares such as 0.5,0.95, not {text!r}.").format(text=text)) from None


def _size(text: str) -> tuple[float, float]:
    try:
        width, height = map(float, text.lower().replace("×", "x").split("x"))
    except ValueError:
        message = _("Give a width and height in inches, such as 6x4, not {text!r}.")
        raise argparse.ArgumentTypeError(message.format(text=text)) from None
    return width, height
