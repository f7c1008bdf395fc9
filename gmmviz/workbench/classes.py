"""One mixture per class as a run that the canvas and the timeline can show, and what it says of a point or a voice."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from gmmviz.arrays import Floats, Integers
from gmmviz.data.audio import recordings as audio
from gmmviz.data.audio.mfcc import Recording
from gmmviz.data.table import Table
from gmmviz.errors import InputError
from gmmviz.language import _
from gmmviz.model.classify.classifier import Classifier
from gmmviz.model.em import Step
from gmmviz.model.method import Method
from gmmviz.workbench import edits
from gmmviz.workbench.dataset import Dataset
from gmmviz.workbench.document import Document, Run


def holds_frames(data: Dataset) -> bool:
    """Whether the rows are frames of recordings."""
    return {audio.RECORDING, *audio.COLUMNS} <= set(data.table.names)


def label_to_learn(data: Dataset) -> str:
    """The label column, if the data can be trained on."""
    if data.label_column is None:
        raise InputError(_("There are no classes yet. Paint some with the brushes, or choose a label column."))
    if holds_frames(data) and (data.columns != audio.COLUMNS or data.transform is not None):
        # Anything else would be held out frame by frame, and neighbouring frames would flatter the accuracy.
        raise InputError(_("Speakers are trained on all 13 MFCCs with no transform. Put them back in Data > Columns."))
    return data.label_column


def with_speakers(document: Document, table: Table) -> Document:
    """The frames of recordings, coloured by speaker and not yet fitted."""
    return replace(edits.opened(document, Dataset.of(table).prepared()), run=None).viewing(colouring="label")


def with_classes(document: Document, classes: Any, steps: Sequence[Step]) -> Document:
    """The run that led to `classes`, at its start. Each class takes the colour that its points have."""
    classifier, labels = classes.classifier, document.data.labels
    known = labels is not None and set(classifier.names) <= set(labels[0])
    names = labels[0] if labels and known else classifier.names
    class_of = tuple(names.index(classifier.names[place]) for place in classifier.class_of)
    start = steps[0].mixture if steps else classifier.joint
    run = Run(
        Method(classes.covariance), start, seed=classes.seed, steps=tuple(steps), class_of=class_of, classes=classes
    )
    # Each row's likelihood under its own class cannot be compared with that of earlier runs.
    shown = replace(edits.with_run(document, run), names=names, branches=(), optima=())
    return shown.viewing(colouring="label" if known else "blend")


def with_saved_classes(document: Document, classes: Any) -> Document:
    """Classes from a file, over the document's rows if it has any. Speakers replace other data."""
    old, joint = document.data, classes.classifier.joint
    if not old.rows or (classes.from_audio and not holds_frames(old)):
        alone = edits.opened(document, Dataset.blank(classes.outputs)).viewing(limits=None, equal_scales=False)
        return with_classes(alone, classes, ())
    label = classes.label if classes.label in old.table.names else old.label_column
    variables = classes.problem_for(old.table).variables | {"ignore_errors": classes.ignore_errors and old.has_errors}
    data = replace(old, **variables, label_column=label).prepared()
    total = float(np.nansum(joint.score_samples(data.observations)))
    return replace(with_classes(edits.with_columns(document, data), classes, [Step(0, joint, total, total)]), half=1)


def class_posteriors(document: Document, point: Floats) -> Floats:
    """The probability of each of `document.names` at a point, by the step on show."""
    assert document.class_of is not None and document.mixture is not None
    members = np.eye(len(document.names))[list(document.class_of)]
    return document.mixture.predict_proba(point[None])[0] @ members


@dataclass(frozen=True, eq=False)
class SpeakerScores:
    """Who spoke a recording. Both arrays of scores have the speakers in the classifier's order."""

    recording: Recording
    evidence: Floats  # (frames, speakers): running totals of log-likelihood, about their mean over the speakers
    behind: Floats  # (speakers,): how far each one's log-posterior ends below the best

    @classmethod
    def of(cls, classifier: Classifier, recording: Recording) -> "SpeakerScores":
        evidence = classifier.evidence(recording.frames)
        odds = classifier.log_odds(evidence[-1])
        return cls(recording, evidence - evidence.mean(axis=1, keepdims=True), odds.max() - odds)

    @property
    def ranking(self) -> Integers:
        return np.argsort(self.behind, kind="stable")
