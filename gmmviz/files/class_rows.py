"""What a classifier says, as rows for CSV, and how well it did, as small tables."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from gmmviz.data.audio.recordings import Heard
from gmmviz.data.table import Table
from gmmviz.explain.summary import Grid
from gmmviz.files.rows import LEAST_POSTERIOR, Rows, apart_from, is_ascii, kept_as_text
from gmmviz.fitting.classes import Classes
from gmmviz.language import _


def classified_rows(table: Table, classes: Classes, columns: Sequence[str] = ()) -> Rows:
    """Every row and column of the table, then `predicted` and the posteriors, which a row with no values lacks."""
    import pyarrow as pa

    known = classes.problem_for(table, columns).observations
    originals, names = [column.arrow() for column in table.columns], pa.array(classes.names)
    added = ["predicted", *(f"posterior_{name}" for name in classes.names)]

    def block(rows: slice) -> list[Any]:
        empty = ~np.isfinite(known.values[rows]).any(axis=1)
        posteriors = classes.classifier.predict_proba(known.take(rows))
        posteriors[posteriors < LEAST_POSTERIOR] = 0.0
        return [
            *(kept_as_text(cells[rows]) for cells in originals),
            kept_as_text(names).take(pa.array(posteriors.argmax(axis=1), mask=empty)),
            *(pa.array(posterior, mask=empty) for posterior in posteriors.T),
        ]

    # The new columns keep their names. Columns of those names from an earlier run are renamed.
    taken = {name.casefold() for name in added}
    clashing = [name for name in table.names if name.strip().casefold() in taken]
    renamed = dict(zip(clashing, apart_from(table.names, [f"earlier_{name}" for name in clashing]), strict=True))
    header = [*(renamed.get(name, name) for name in table.names), *added]
    return Rows(header, table.rows, block, all(map(is_ascii, [*originals, names])))


def identified_rows(files: Iterable[Heard], classes: Classes) -> Rows:
    """A row for each file. `margin` is the lead over the runner-up, in log-likelihood a frame."""
    import pyarrow as pa

    classifier = classes.classifier
    found: list[tuple[Any, ...]] = []
    for heard in files:
        if heard.recording is None:
            found.append((heard.name, None, None, None, None, heard.problem))
            continue
        frames = heard.recording.frames
        totals = classifier.log_odds(classifier.evidence(frames)[-1])
        first, second = np.argsort(-totals, kind="stable")[:2]
        margin = round(float(totals[first] - totals[second]) / len(frames), 3)
        found.append((heard.name, classes.names[first], classes.names[second], margin, len(frames), None))
    kinds = {"file": "string", "predicted": "string", "runner_up": "string", "margin": "double", "frames": "int64"}
    kinds["problem"] = "string"
    columns = [pa.array([row[place] for row in found], kind) for place, kind in enumerate(kinds.values())]
    return Rows(
        list(kinds),
        len(found),
        lambda rows: [kept_as_text(cells[rows]) for cells in columns],
        all(map(is_ascii, columns)),
    )


def class_table(classes: Classes) -> Grid:
    classifier = classes.classifier
    header = [_("class"), _("recordings") if classes.from_audio else _("rows"), _("prior"), "K"]
    parts = (classifier.names, classes.training.counts, classifier.priors.tolist(), classifier.ks)
    return header, [list(row) for row in zip(*parts, strict=True)]


def confusion_table(classes: Classes) -> Grid:
    """A row for each true class and a column for each predicted one."""
    counts = [] if classes.confusion is None else classes.confusion.tolist()
    return [_("true \\ predicted"), *classes.names], [
        [name, *row] for name, row in zip(classes.names, counts, strict=False)
    ]


def accuracy_words(classes: Classes) -> str:
    if classes.confusion is None or classes.accuracy is None:
        if classes.from_audio:
            return _("There is no held-out accuracy: no class has two or more recordings.")
        return _("There is no held-out accuracy: no class has two or more rows.")
    message = (
        _("Held-out accuracy {share:.1%} ({right:,} of {tested:,} recordings, each left out of its own training).")
        if classes.from_audio
        else _("Held-out accuracy {share:.1%} ({right:,} of {tested:,} rows, each left out of its own training).")
    )
    return message.format(share=classes.accuracy, right=classes.confusion.trace(), tested=classes.training.tested)
