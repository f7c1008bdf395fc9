"""The evidence for each speaker as a recording goes on."""

from collections.abc import Sequence

import numpy as np

from gmmviz.arrays import Floats
from gmmviz.scene.charts import MOST_CURVE_POINTS
from gmmviz.scene.cloud import plain_dots
from gmmviz.scene.frame import Frame, Limits, Line, Shape
from gmmviz.scene.theme import Theme, rgba
from gmmviz.scene.viewport import span


def evidence_chart(times: Floats, evidence: Floats, colours: Sequence[str], theme: Theme, share: float = 1.0) -> Frame:
    """A curve from zero for each column of `evidence` (frames, speakers), drawn for the first `share` of the frames."""
    limits = Limits(0.0, 1.04 * float(times[-1]), *span(evidence.ravel(), np.zeros(1)))
    last = round(share * (len(times) - 1))
    shown = np.append(np.arange(0, last, 1 + len(times) // MOST_CURVE_POINTS), last)
    shapes: list[Shape] = [Line(np.array([(limits.left, 0.0), (limits.right, 0.0)]), rgba(theme.border))]
    order = evidence[last].argsort().tolist()
    for speaker in order:
        curve = np.vstack(((0.0, 0.0), np.column_stack((times[shown], evidence[shown, speaker]))))
        leading = speaker == order[-1]
        shapes.append(Line(curve, rgba(colours[speaker]), 2.5 if leading else 1.5))
        shapes.append(plain_dots(curve[-1:], colours[speaker], 8 if leading else 5))
    return Frame(limits, "Seconds", "Evidence", tuple(shapes))
