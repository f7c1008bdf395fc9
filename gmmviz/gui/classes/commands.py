"""What the Classes tab does: train, open speakers and saved classes, identify a recording, and save."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

from gmmviz.data.audio import recordings as audio
from gmmviz.data.audio import vowels
from gmmviz.data.audio.mfcc import Recording
from gmmviz.data.table import Table
from gmmviz.errors import InputError
from gmmviz.files.classes_file import load_classes
from gmmviz.fitting.classes import Progress, train_classes
from gmmviz.gui.storage.opening import MOST_NOTES
from gmmviz.language import _, joined
from gmmviz.workbench import analyses
from gmmviz.workbench.bench import Bench, Notice
from gmmviz.workbench.classes import label_to_learn, with_classes, with_saved_classes, with_speakers
from gmmviz.workbench.document import Document
from gmmviz.workbench.jobs import Report


def train(bench: Bench, priors: str) -> None:
    """Train off the GUI thread, then play the fit from its start."""
    before = bench.document

    def snapshots(points: object) -> Iterator[Progress]:
        label = label_to_learn(before.data)
        return train_classes(before.data, label, None, before.method.covariance, priors, before.seed)

    def apply(document: Document, progress: Progress) -> Document:
        if progress.classes is None:
            return document
        bench.player.play()
        return with_classes(document, progress.classes, progress.classes.training.history)

    analyses.follow(bench, _("Train"), snapshots, apply)


def open_speakers(bench: Bench, read: Callable[[Report], Table]) -> None:
    before = bench.document

    def mention_notes(document: Document) -> None:
        if notes := document.data.table.notes:
            more = [_("The Classes tab lists all {count:,}.").format(count=len(notes))] * (len(notes) > MOST_NOTES)
            bench.notice = Notice(joined((*notes[:MOST_NOTES], *more)))

    bench.start_opening(_("Open speakers"), lambda report: with_speakers(before, read(report)), mention_notes)


def open_classes(bench: Bench, path: Path) -> None:
    before = bench.document

    def work(report: Report) -> Document:
        return with_saved_classes(before, load_classes(path))

    bench.start_opening(_("Open classes"), work)


def _identify(bench: Bench, hear: Callable[[], tuple[str, Recording]]) -> None:
    if (classes := bench.document.classes) is None or not classes.from_audio:
        raise InputError(_("There are no speakers to compare a recording with. Open a folder of them and press Train."))

    def on_result(unknown: tuple[str, Recording]) -> None:
        bench.edit(_("Identify recording"), replace, unknown=unknown)

    bench.start_task(_("Listening"), lambda _unused: hear(), on_result=on_result)


def identify(bench: Bench, path: Path) -> None:
    _identify(bench, lambda: (path.name, audio.read_recording(path)))


def identify_synthetic(bench: Bench, seed: int) -> None:
    def hear() -> tuple[str, Recording]:
        voice, recording = vowels.unknown_recording(seed)
        return _("a new recording of {voice}").format(voice=voice), recording

    _identify(bench, hear)


def save(bench: Bench, path: Path) -> None:
    classes, source = bench.document.classes, bench.document.data.table.source
    assert classes is not None
    bench.start_export(path, lambda report: classes.save(path, [source]))
