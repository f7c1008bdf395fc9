"""The Sample page: how the rings on the canvas were drawn."""

from typing import Any

import numpy as np

from gmmviz.explain.sheets.request import NO_MODEL, Request
from gmmviz.explain.sheets.sheet import Cell, Grid, Sheet, those_that_apply
from gmmviz.language import _


def sample_sheet(request: Request) -> Sheet:
    if (mixture := request.mixture) is None:
        return Sheet(lead=NO_MODEL)
    heading = _("Component first, then point")
    lead = _("Pick a component with probability equal to its weight. Then draw a point from that component's Gaussian.")
    rule = (request.write(r"P(z = $k) = $weight \qquad $x \sim \mathcal{N}($mean, $spread)"),)
    if request.samples is None:
        return Sheet(heading, lead, rule)
    (points, components), k = request.samples, request.notation.k
    counts = np.bincount(components, minlength=len(mixture.priors)).tolist()
    tally = [
        (request.label(term), weight, count, count / len(points))
        for term, (weight, count) in enumerate(zip(mixture.priors.tolist(), counts, strict=True))
    ]

    def draw(at: int) -> tuple[Cell, ...]:
        return at + 1, _("Noise") if request.is_noise(term := int(components[at])) else term + 1, *points[at].tolist()

    def probe(at: int, place: int) -> dict[str, Any]:
        return {"probe": points[at], "row": None}

    probed = [] if request.probe is None else np.flatnonzero((points == request.probe).all(axis=1)).tolist()
    title, header = _("The components picked"), (k, _("Weight"), _("Picked"), _("Share"))
    picked = Grid.of("sample_counts", title, header, tally, request.colour, request.component, request.select, 5)
    drawn = Grid(
        "samples",
        _("The {count:,} points").format(count=len(points)),
        (_("Draw"), k, *request.columns),
        len(points),
        draw,
        lambda at: request.colour(int(components[at])),
        current=next(iter(probed), None),
        pick=probe,
    )
    notes = those_that_apply(
        (True, _("They are the rings on the canvas, and are not fitted. Where the data differ, the model is wrong.")),
        (mixture.noise is not None, _("A noise point is drawn evenly from the box around the data.")),
        (request.transformed, _("They are in the transformed columns.")),
    )
    return Sheet(heading, lead, rule, grids=(picked, drawn), notes=notes)
