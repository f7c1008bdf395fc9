"""The Sample page: how the rings on the canvas were drawn."""

from typing import Any

import numpy as np

from gmmviz.gui.working.sheet import NO_MODEL, Cell, Grid, Request, Sheet, formulas

RULE = (
    r"\text{1. Pick component } k \text{ with probability } \pi_k",
    r"\text{2. Draw } x \text{ from } \mathcal{N}(\mu_k, \Sigma_k)",
)


def sample_sheet(request: Request) -> Sheet:
    document, focus = request.document, request.focus
    if (mixture := document.mixture) is None:
        return Sheet(lead=NO_MODEL)
    heading, rule = "Component first, then point", formulas(*RULE)
    if focus.samples is None or focus.samples[0] is not mixture:
        return Sheet(heading, rule=rule)
    _, points, components = focus.samples
    counts = np.bincount(components, minlength=len(mixture.priors)).tolist()
    shares: list[tuple[Cell, ...]] = [
        (request.term_name(k), weight, count, count / len(points))
        for k, (weight, count) in enumerate(zip(mixture.priors.tolist(), counts, strict=True))
    ]

    def draw(at: int) -> tuple[Cell, ...]:
        return at + 1, "Noise" if (k := int(components[at])) == mixture.k else k + 1, *points[at].tolist()

    def probe(at: int, place: int) -> dict[str, Any]:
        return {"probe": points[at], "row": None}

    probed = [] if focus.probe is None else np.flatnonzero((points == focus.probe).all(axis=1)).tolist()
    picked = Grid(
        "sample_counts",
        "The components picked",
        ("k", "Weight", "Picked", "Share"),
        len(shares),
        shares.__getitem__,
        request.term_colour,
        current=focus.component,
        pick=request.pick_term,
        most_shown=5,
    )
    drawn = Grid(
        "samples",
        f"The {len(points):,} points",
        ("Draw", "k", *document.data.outputs),
        len(points),
        draw,
        lambda at: request.term_colour(int(components[at])),
        current=next(iter(probed), None),
        pick=probe,
    )
    notes = (
        (
            True,
            "They are the rings on the canvas, and are not fitted. Where the data is unlike them, the model is wrong.",
        ),
        (mixture.noise is not None, "A noise point is drawn evenly from the box around the data."),
        (document.data.transform is not None, "They are in the transformed columns."),
    )
    return Sheet(heading, rule=rule, grids=(picked, drawn), notes=tuple(note for applies, note in notes if applies))
