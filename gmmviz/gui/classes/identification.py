"""Who spoke an unknown recording: the speakers ranked, and the evidence building up as it goes on."""

from functools import partial

from PySide6.QtCore import QVariantAnimation
from PySide6.QtWidgets import QWidget

from gmmviz.gui.canvas.frame_view import FrameView
from gmmviz.gui.classes.results import class_colours, mark_rows
from gmmviz.gui.layouts import column
from gmmviz.gui.panels.listing import Entry, Listing
from gmmviz.gui.widgets import described, label, named
from gmmviz.language import _
from gmmviz.model.classify.classifier import MOST_PER_FRAME
from gmmviz.scene.charts import evidence_chart
from gmmviz.workbench.bench import Bench
from gmmviz.workbench.classes import SpeakerScores
from gmmviz.workbench.jobs import BackgroundValue

DRAWING_MILLISECONDS = 1500


class Identification(QWidget):
    def __init__(self, bench: Bench) -> None:
        super().__init__()
        self._bench = bench
        self._all_scores: BackgroundValue[SpeakerScores] = bench.background_value()
        self._scores: SpeakerScores | None = None
        self._colours: list[str] = []
        self._words = named("speaker", label(wrap=True))
        self._chart = described(
            FrameView(),
            _("Evidence over time"),
            _(
                "Each speaker's running total of log-likelihood, against the average speaker's. "
                "No frame counts more than {most:g} against anyone, so a clear case gives straight lines."
            ).format(most=MOST_PER_FRAME),
        )
        self._chart.setObjectName("evidence")
        self._ranking = Listing(
            _("Ranking"), _("How far each speaker ends behind the best, in log-likelihood"), most_rows=6
        )
        self._ranking.setObjectName("ranking")
        self._ranking.heading.hide()
        self._drawing = QVariantAnimation(self, startValue=0.0, endValue=1.0, duration=DRAWING_MILLISECONDS)
        self._drawing.valueChanged.connect(self._draw)
        self.setLayout(column(self._words, self._chart, self._ranking))
        self.hide()

    def _draw(self) -> None:
        if (scores := self._scores) is not None:
            theme, fraction = self._bench.theme, self._drawing.currentValue()
            frame = evidence_chart(scores.recording.times, scores.evidence, self._colours, theme, fraction)
            self._chart.show_frame(frame, theme)

    def refresh(self) -> None:
        classes, unknown = self._bench.document.classes, self._bench.document.unknown
        if classes is None or unknown is None or not classes.from_audio:
            self.hide()
            return
        title, recording = unknown
        scores = self._all_scores.request(
            (classes, recording), partial(SpeakerScores.of, classes.classifier, recording)
        )
        if scores is None:
            return
        fresh, self._scores, self._colours = scores is not self._scores, scores, class_colours(self._bench)
        ranking = scores.ranking.tolist()
        self._words.setText(
            _("Of these speakers, {recording} is most like {speaker}.").format(
                recording=title, speaker=classes.names[ranking[0]]
            )
        )
        entries = [
            Entry((classes.names[at], f"{scores.behind[at]:.1f}" if at != ranking[0] else _("best"))) for at in ranking
        ]
        self._ranking.fill((_("Speaker"), _("Behind by")), entries, self._bench.theme)
        mark_rows(self._ranking, [self._colours[at] for at in ranking])
        self._chart.setFixedHeight(10 * self.fontMetrics().height())
        self.show()
        if fresh:
            self._drawing.stop()
            self._drawing.start()
        self._draw()
