"""What a fit has to show beyond its parameters: the optima that a search found, and the components by label."""

from contextlib import suppress
from functools import partial

from gmmviz.errors import InputError
from gmmviz.explain.description import LEAST_RAND_INDEX, p_words
from gmmviz.fitting.description import ByColumn, describe
from gmmviz.gui.dialogs.results import DescriptionDialog
from gmmviz.gui.panels.listing import Entry, Listing
from gmmviz.gui.widgets import button, open_dialog, tip_text
from gmmviz.language import _
from gmmviz.workbench import edits
from gmmviz.workbench.bench import Bench
from gmmviz.workbench.document import Document
from gmmviz.workbench.jobs import BackgroundValue
from gmmviz.workbench.picture import e_step_of

MOST_CONFUSION_CELLS = 1200


class Optima(Listing):
    def __init__(self, bench: Bench) -> None:
        super().__init__(
            _("Optima found"), _("Each distinct optimum of the search. Click one to see it."), self._pick, 5
        )
        self.setObjectName("optima")
        self._bench = bench
        self._listed: object = None

    def _pick(self, at: int) -> None:
        document = self._bench.document
        if document.optima is self._listed:  # the list follows an edit a moment later
            self._bench.pause()
            self._bench.edit(_("Show optimum"), edits.with_steps, document.optima[at].steps, document.method)

    def refresh(self) -> None:
        document = self._bench.document
        self._listed = document.optima
        # The first is what the search chose. A run that was only being listed may since have passed it.
        best = max(document.optima, key=lambda each: (each.flaw is None, each.step.objective), default=None)
        entries = []
        for each in document.optima:
            kind = _("degenerate") if each.flaw else _("best") if each is best else _("local")
            cells = (kind, f"{each.step.log_likelihood:.3f}", f"{each.times}×")
            entries.append(Entry(cells, each.flaw or "", each.flaw is not None))
        current = next((at for at, optimum in enumerate(document.optima) if optimum.step is document.step), None)
        self.fill((_("Optimum"), "log L", _("Reached")), entries, self._bench.theme, current)


def _by_label(document: Document) -> list[ByColumn]:
    """The components or groups by the label column, unless that cannot describe them."""
    data, mixture = document.data, document.mixture
    assert mixture is not None
    grouping = document.grouping if document.grouping and document.grouping.count > 1 else None
    with suppress(InputError):
        return list(describe(data, e_step_of(document).weighted(mixture), (), data.label_column, grouping).by.values())
    return []


class Agreement(Listing):
    def __init__(self, bench: Bench) -> None:
        super().__init__(_("Components by label"), _("How many rows of each label went to each component or group"))
        self.setObjectName("agreement")
        tip = _(
            "A small p says that the components differ in this column. Agreement is the adjusted Rand index: "
            "1 is perfect, and 0 is chance."
        )
        self.heading.setToolTip(tip_text(tip))
        more = button(
            _("Describe…"),
            _("Shares and means with intervals, corrected for uncertain membership"),
            lambda: open_dialog(DescriptionDialog(self.window(), bench)),
            outlined=False,
        )
        self.top.addWidget(more)
        self._bench = bench
        self._found: BackgroundValue[list[ByColumn]] = bench.background_value()

    def refresh(self) -> None:
        bench, document = self._bench, self._bench.document
        data, step = document.data, document.step
        if step is None or step.mixture.k == 1 or not document.half or data.label_column is None or document.class_of:
            self.fill((), (), bench.theme)
        elif bench.player.running or bench.in_gesture:
            self.setEnabled(False)
        elif (found := self._found.request((step, data, document.grouping), partial(_by_label, document))) is not None:
            self.setEnabled(True)
            self._show(found[0] if found else None)

    def _show(self, column: ByColumn | None) -> None:
        document, theme = self._bench.document, self._bench.theme
        if column is None or column.assigned is None or (mixture := document.mixture) is None:
            return self.fill((), (), theme)
        index, grouping = column.rand_index or 0.0, document.grouping
        heading = (
            _("By {column}: {test}") if index < LEAST_RAND_INDEX else _("By {column}: {test}, agreement {index:.3f}")
        )
        self.heading.setText(heading.format(column=column.name, test=p_words(column.comparison.p_value), index=index))
        names = grouping.titles if grouping and grouping.count > 1 else map(str, range(1, mixture.k + 1))
        lines = zip(column.levels, column.assigned.tolist(), strict=True)
        entries = [Entry((level, *(f"{count:.0f}" for count in line))) for level, line in lines]
        small = column.assigned.size <= MOST_CONFUSION_CELLS
        self.fill(
            [_("Label"), *names, *[_("Noise")] * (mixture.noise is not None)], entries if small else entries[:1], theme
        )
        return self.table.setVisible(small)
