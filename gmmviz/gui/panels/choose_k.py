"""The Choose K tab: fit every K with every covariance type, and compare them."""

from collections.abc import Callable, Iterator

from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QApplication, QToolTip, QWidget

from gmmviz.data.tabular import table_text
from gmmviz.errors import InputError
from gmmviz.explain.summary import comparison_table
from gmmviz.fitting.choice import FIRST_KS, density_ks
from gmmviz.gui.canvas.frame_view import FrameView, pixel_of
from gmmviz.gui.dialogs.results import FitTableDialog
from gmmviz.gui.layouts import GAP, column, form, row
from gmmviz.gui.panels.listing import Entry, Listing
from gmmviz.gui.widgets import button, choice, described, label, named, open_dialog, put, tip_text, whole_number
from gmmviz.language import _, ngettext
from gmmviz.model.covariance.families import OFFERED_FIRST, families_for
from gmmviz.model.mixture import MOST_COMPONENTS
from gmmviz.model.selection.criteria import CRITERION_NAMES
from gmmviz.model.selection.ranking import Candidate
from gmmviz.model.selection.sweep import CRITERIA, NEAR_TIE, Sweep
from gmmviz.scene.charts import sweep_chart
from gmmviz.workbench import analyses
from gmmviz.workbench.bench import Bench

SCOPES = ((_("every type"), "all"), (_("the five usual types"), "familiar"), (_("the present type"), "present"))
MOST_LISTED = 40
REACH = 10


def _bound_sign(candidate: Candidate, criterion: str) -> str:
    """What goes before an unfinished score. Further search can only lower BIC and AIC, but may move the others up."""
    return "" if candidate.final else "≤ " if criterion in ("bic", "aic") else "~ "


def _words(candidate: Candidate, criterion: str) -> str:
    sentences = [
        _("K = {k}, {family}: {criterion} {score}.").format(
            k=candidate.k,
            family=candidate.method.covariance,
            criterion=CRITERION_NAMES[criterion],
            score=f"{_bound_sign(candidate, criterion)}{candidate.scores[criterion]:.1f}",
        )
    ]
    sentences += [_("This fit is degenerate."), candidate.flaw] if candidate.flaw else []
    return " ".join(sentences)


def _verdict(sweep: Sweep, best: Candidate, running: bool) -> Iterator[str]:
    lead = _("Best so far: {model}") if running else _("Best when stopped: {model}")
    lead = _("Best: {model}") if sweep.done == 1 else lead
    yield lead.format(model=_words(best, sweep.criterion))
    if ties := len(sweep.near_ties):
        yield ngettext(
            "{count} more within {margin:g} (≈) is too close to call.",
            "{count} more within {margin:g} (≈) are too close to call.",
            ties,
        ).format(count=ties, margin=NEAR_TIE)
    if sweep.done == 1 and sweep.at_edge:
        yield _("That is the largest K tried: try more.")


def _entry(candidate: Candidate, sweep: Sweep, lowest: float, near: bool) -> Entry:
    score, sign = candidate.scores[sweep.criterion], _bound_sign(candidate, sweep.criterion)
    cells = (candidate.method.covariance + " ≈" * near, str(candidate.k), f"{sign}{score:.1f}")
    above = _("degenerate") if candidate.flaw else f"{sign}{score - lowest:+z.1f}"
    return Entry((*cells, above), _words(candidate, sweep.criterion), candidate.flaw is not None)


class SweepChart(FrameView):
    def __init__(self, picked: Callable[[Candidate], object]) -> None:
        super().__init__(caption=True)
        self.sweep: Sweep | None = None
        self._picked = picked
        described(self, _("Comparison of models"), _("Lower is better. Click a mark to load that model."))

    def _under(self, event: QMouseEvent) -> Candidate | None:
        if self.frame is None or self.frame.places is None or self.sweep is None:
            return None
        at = self.nearest(self.frame.places, pixel_of(event), REACH)
        return None if at is None else self.sweep.candidates[at]

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if (candidate := self._under(event)) and self.sweep is not None:
            QToolTip.showText(event.globalPosition().toPoint(), tip_text(_words(candidate, self.sweep.criterion)), self)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if candidate := self._under(event):
            self._picked(candidate)


class ChooseKPanel(QWidget):
    def __init__(self, bench: Bench) -> None:
        super().__init__()
        self._bench = bench
        self._ks: range = range(0)
        self._ranked: list[Candidate] = []
        self._shown: object = None
        self._suggested: object = None
        self._first, self._last, self._stride = (
            whole_number(name, tip, 1, MOST_COMPONENTS)
            for name, tip in (
                (_("Least K"), _("The least K to try")),
                (_("Most K"), _("The most K to try. With auto it is 9, or up to 36 while the largest K wins.")),
                (_("Step in K"), _("The step between Ks")),
            )
        )
        for box in (self._first, self._last, self._stride):
            box.setMinimumWidth(box.fontMetrics().horizontalAdvance("000") + 3 * GAP)
        self._last.setMinimum(0)
        self._last.setSpecialValueText(_("auto"))
        self._scope = choice(_("Covariance"), _("Which covariance types to try"), SCOPES)
        criteria = ((CRITERION_NAMES[name], name) for name in CRITERIA)
        self._criterion = choice(_("Criterion"), _("How fit is weighed against complexity; lower is better"), criteria)
        self._compare = button(_("Compare"), _("Fit every combination and load the best"), self.compare)
        self._compare.setObjectName("compare")
        settings = form(
            (_("K from"), row(self._first, label(_("to")), self._last, label(_("by")), self._stride)),
            (_("Covariance"), self._scope),
            (_("Criterion"), row(self._criterion, self._compare)),
        )
        self._verdict = named("verdict", label(wrap=True))
        self._chart = SweepChart(self._load)
        self._chart.setFixedHeight(14 * self.fontMetrics().height())
        self._listing = Listing(_("Ranking"), _("Click a model to load it"), lambda at: self._load(self._ranked[at]), 5)
        self._listing.heading.hide()
        self._bounds = label(tone="muted", wrap=True)
        self._copy = button(
            _("Copy table"),
            _("Finish every model, then copy their scores"),
            lambda: analyses.finish_comparison(bench, self._copy_table),
        )
        self._by_k = button(
            _("Fit table…"),
            _("The criteria, entropy and smallest class for each K"),
            lambda: open_dialog(FitTableDialog(self.window(), bench)),
        )
        footer = column(self._bounds, row(None, self._by_k, self._copy))
        self.setLayout(column(settings, self._verdict, self._chart, self._listing, footer, None, margin=GAP))

    def compare(self) -> None:
        for box in (self._first, self._last, self._stride):
            box.interpretText()
        document, scope = self._bench.document, self._scope.currentData()
        first, last, stride = self._first.value(), self._last.value(), self._stride.value()
        self._ks = range(first, (last or first + FIRST_KS[-1] - 1) + 1, stride)
        if not self._ks:
            return self._bench.show_error(InputError(_("The least K is above the most. Swap them.")))
        familiar = [name for name in families_for(len(document.data.outputs)) if name in OFFERED_FIRST]
        covariances = {"all": ["all"], "familiar": familiar, "present": [document.method.covariance]}[scope]
        ks = None if not last and self._ks == FIRST_KS else self._ks
        return analyses.choose_k(self._bench, ks, covariances, self._criterion.currentData())

    def _load(self, candidate: Candidate) -> None:
        analyses.load_candidate(self._bench, candidate)

    def _copy_table(self, sweep: Sweep) -> None:
        QApplication.clipboard().setText(table_text(*comparison_table(sweep), "tsv"))
        self._bench.notify(_("Copied the comparison."))

    def _suggest(self, k: int) -> None:
        """Set the comparison that `gmmviz fit` makes of newly opened data."""
        ks = density_ks(k)
        settings = (ks[0], ks[-1], ks.step, "present", "aic") if ks else (1, 0, 1, "all", "bic")
        widgets = (self._first, self._last, self._stride, self._scope, self._criterion)
        for widget, value in zip(widgets, settings, strict=True):
            put(widget, value)

    def refresh(self) -> None:
        document, theme = self._bench.document, self._bench.theme
        sweep = self._chart.sweep = document.sweep
        if document.identity is not self._suggested:
            self._suggested = document.identity
            self._suggest(document.k)
        self._compare.setEnabled(bool(document.data.rows))
        best = sweep.best if sweep else None
        for widget in (self._chart, self._bounds, self._by_k, self._copy):
            widget.setVisible(best is not None)
        for widget in (self._by_k, self._copy):
            widget.setEnabled(not self._bench.tasks)
        if sweep is None or best is None:
            self._verdict.setText(
                _("Compare fits each K with each covariance type, and loads the best.")
                if document.data.rows
                else _("Add points or open a file first.")
            )
            self._listing.fill((), (), theme)
            return
        if (sweep, theme, bool(self._bench.tasks)) != self._shown:
            self._shown = (sweep, theme, bool(self._bench.tasks))
            self._chart.show_frame(sweep_chart(sweep, theme, self._ks if sweep.done < 1 else ()), theme)
            self._ranked = sweep.ranked[:MOST_LISTED]
            self._verdict.setText(" ".join(_verdict(sweep, best, bool(self._bench.tasks))))
            note = _("{sign} and × mark unfinished models. Click one to finish it.")
            self._bounds.setText(
                note.format(sign=_bound_sign(sweep.unfinished[0], sweep.criterion).strip()) if sweep.unfinished else ""
            )
        self._bounds.setVisible(bool(sweep.unfinished))
        lowest, near_ties = best.scores[sweep.criterion], sweep.near_ties
        entries = [_entry(each, sweep, lowest, each in near_ties) for each in self._ranked]
        current = next((at for at, each in enumerate(self._ranked) if each.optimum.step is document.step), None)
        score = _("Deviance") if sweep.criterion == "held-out" else CRITERION_NAMES[sweep.criterion]
        self._listing.fill((_("Type"), "K", score, _("Above best")), entries, theme, current)
