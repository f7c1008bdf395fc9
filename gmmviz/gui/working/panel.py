"""The Working tab: a switch between its pages, and whichever sheet was last worked out for the page on show."""

from collections.abc import Callable
from functools import partial
from typing import Any

from PySide6.QtGui import QActionGroup
from PySide6.QtWidgets import QButtonGroup, QLineEdit, QSizePolicy, QWidget

from gmmviz.errors import InputError
from gmmviz.explain.notation import NOTATIONS
from gmmviz.explain.sheets.bound import bound_sheet
from gmmviz.explain.sheets.e_step import e_step_sheet
from gmmviz.explain.sheets.m_step import m_step_sheet
from gmmviz.explain.sheets.point import point_sheet
from gmmviz.explain.sheets.request import Request
from gmmviz.explain.sheets.samples import sample_sheet
from gmmviz.explain.sheets.sheet import USUAL_DIGITS, Sheet, cell_text
from gmmviz.explain.typesetting import Formula, typeset
from gmmviz.gui.dialogs.paths import settings
from gmmviz.gui.layouts import GAP, column, holder, row
from gmmviz.gui.widgets import button, described, label, menu_button, named
from gmmviz.gui.working.formula import Formulas
from gmmviz.gui.working.grid_view import GridView
from gmmviz.language import _, pgettext
from gmmviz.workbench import analyses
from gmmviz.workbench.bench import Bench
from gmmviz.workbench.draft import typed_point
from gmmviz.workbench.jobs import BackgroundValue
from gmmviz.workbench.picture import e_step_of

# Each page's title, tip and maker, under the key by which lesson files name it.
PAGES: dict[str, tuple[str, str, Callable[[Request], Sheet]]] = {
    "Point": (pgettext("page of the working", "Point"), _("Bayes' rule for one point"), point_sheet),
    "E-step": (_("E-step"), _("The responsibilities of the last E-step"), e_step_sheet),
    "M-step": (_("M-step"), _("The sums behind the last M-step"), m_step_sheet),
    "Bound": (_("Bound"), _("Why the likelihood rises"), bound_sheet),
    "Sample": (_("Sample"), _("New points from the model: component first, then point"), sample_sheet),
}
DIGITS = (2, 3, 4, 5, 6, 7, 8, 10, 12, 15)
TONES = {"heading": "heading", "lead": "muted", "verdict": "", "subject": "heading", "notes": "muted"}
MOST_GRIDS, MOST_DERIVATION_PARTS = 3, 7

Typeset = tuple[Sheet, dict[str, Formula]]
_WAITING: Typeset = Sheet(lead=_("Working it out…")), {}


def _typeset_page(page: str, request: Request) -> Typeset:
    sheet = PAGES[page][2](request)
    return sheet, {latex: typeset(latex) for latex in sheet.formulas}


class WorkingPanel(QWidget):
    def __init__(self, bench: Bench) -> None:
        super().__init__()
        self.setObjectName("working")
        self.page = "Point" if bench.focus.samples_of(bench.document.mixture) is None else "Sample"
        self._bench = bench
        self._digits: int | None = None
        self._notation = saved if (saved := str(settings().value("notation"))) in NOTATIONS else "bishop"
        self._derived = False
        self._sheets: dict[str, BackgroundValue[Typeset]] = {page: bench.background_value() for page in PAGES}
        self._cache: dict[str, tuple[object, Any]] = {}
        self._shown: object = None
        self._document, self._focus = bench.document, bench.focus
        self._lay_out()

    def _lay_out(self) -> None:
        group, switch = QButtonGroup(self), row(spacing=0)
        self._switch = {page: button(*PAGES[page][:2], partial(self.show_page, page), False) for page in PAGES}
        for page, each in self._switch.items():
            each.setObjectName(f"page_{page}")
            each.setCheckable(True)
            each.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
            group.addButton(each)
            switch.addWidget(each, len(each.text()) + 3)
        tip = _("Type a number for each column, or ? for a missing one, then Enter")
        self._field = named("typed_point", described(QLineEdit(), pgettext("data point", "Point"), tip))
        self._field.returnPressed.connect(self._take_point)
        self._problem = label(tone="warning", wrap=True)
        self._problem.hide()
        self._entry = holder(column(self._field, self._problem))
        text = _("Draw {count} points").format(count=analyses.SAMPLES)
        self._draw = button(text, _("Sample from the model"), partial(analyses.sample, self._bench))
        self._draw.setObjectName("draw_samples")
        self._derive = button(_("Derivation"), _("Show why these are the updates"), self.toggle_derivation, False)
        self._derive.setObjectName("derivation")
        tip = _("Draw the bounds climbing the likelihood, in place of the data")
        self._stage = button(_("Show on the stage"), tip, lambda: self._bench.set_view(stage=("bound",)), False)
        self._stage.setObjectName("show_bound")
        self._texts = {part: label(tone=tone, wrap=True) for part, tone in TONES.items()}
        for part, shown in (*self._texts.items(), ("problem", self._problem)):
            shown.setObjectName(f"working_{part}")
        self._rule = Formulas("working_rule", _("General formulas"))
        self._worked = Formulas("worked_formulas", _("Formulas with the numbers put in"))
        self._derivation = [
            (label(wrap=True), Formulas("derivation_formulas", _("Derivation")))
            for _part in range(MOST_DERIVATION_PARTS)
        ]
        self._grids = [GridView(self._bench) for _grid in range(MOST_GRIDS)]
        self._options = holder(row(self._derive, self._stage, None, *self._menus(), spacing=0))
        heading, lead, verdict, subject, notes = self._texts.values()
        top = (switch, self._entry, heading, lead, self._rule, self._options, self._draw)
        derivation = (widget for part in self._derivation for widget in part)
        results = (self._grids[0], verdict, *self._grids[1:], subject, self._worked, notes)
        self.setLayout(column(*top, *derivation, *results, None, margin=GAP))

    def _menus(self) -> list[QWidget]:
        notations = {f"notation_{key}": (notation.title, key) for key, notation in NOTATIONS.items()}
        digits = {"digits_auto": (_("As many as fit, up to {digits}").format(digits=USUAL_DIGITS), None)}
        return [
            _choices(_("Notation"), _("Whose symbols the formulas use"), notations, self._notation, self._set_notation),
            _choices(
                _("Digits"),
                _("How many digits are shown and copied"),
                digits | {f"digits_{count}": (str(count), count) for count in DIGITS},
                None,
                self._set_digits,
            ),
        ]

    def show_page(self, page: str) -> None:
        self._follow()  # first, so that it does not turn the page again
        self.page = page
        self.refresh()

    def toggle_derivation(self) -> None:
        self._derived = not self._derived
        self.refresh()

    def _set_notation(self, key: str) -> None:
        self._notation = key
        settings().setValue("notation", key)
        self.refresh()

    def _set_digits(self, digits: int | None) -> None:
        self._digits = digits
        self.refresh()

    def _take_point(self) -> None:
        text = self._field.text().strip()
        try:
            point = typed_point(text, len(self._bench.document.data.outputs)) if text else None
        except InputError as error:
            self._problem.setText(str(error))
            self._problem.show()
            return
        self._problem.hide()
        self._bench.set_focus(probe=point, row=None)
        self._focus = self._bench.focus  # the field keeps the digits as they were typed
        self._field.selectAll()
        self.refresh()

    def refresh(self) -> None:
        bench = self._bench
        self._follow()
        document, page = bench.document, self.page
        self._switch[page].setChecked(True)
        self._entry.setVisible(page == "Point" and document.mixture is not None)
        self._draw.setVisible(page == "Sample" and document.mixture is not None)
        self._derive.setVisible(page == "M-step")
        self._derive.setText(_("Derivation ▾") if self._derived else _("Derivation ▸"))
        self._stage.setVisible(page == "Bound" and "bound" not in document.view.stage)
        model = (document.data, document.step, id(document.mixture), document.half, document.names)
        key = (model, bench.focus, self._digits, self._notation, self._derived, bench.streaming)
        if not bench.player.awaits_first_step(document):
            self._sheets[page].request(key, partial(_typeset_page, page, self._request()))
        wanted = (self._sheets[page].value or _WAITING, bench.theme, self._digits, self.font())
        if wanted != self._shown:
            self._shown = wanted
            self._show(*wanted[0])

    def _request(self) -> Request:
        document, focus = self._bench.document, self._bench.focus
        data, run, mixture = document.data, document.run, document.mixture
        return Request(
            data.observations,
            data.outputs,
            mixture,
            e_step_of(document),
            steps=run.steps if run else (),
            half=document.half,
            searched=run is not None and run.searched,
            row_weights=data.weights,
            transformed=data.transform is not None,
            names=tuple(map(document.name_of, range(mixture.k if mixture else 0))),
            classes=document.class_of,
            component=focus.component,
            row=focus.row,
            probe=focus.probe,
            samples=focus.samples_of(mixture),
            notation=NOTATIONS[self._notation],
            digits=self._digits or USUAL_DIGITS,
            derivation=self._derived,
            hurried=self._bench.streaming,
            cache=self._cache,
        )

    def _follow(self) -> None:
        """Turn to the half-step just taken or the points just drawn, and put the probed point in the field."""
        document, focus, before, was = self._bench.document, self._bench.focus, self._document, self._focus
        first = self._shown is None
        self._document, self._focus = document, focus
        same_run = document.run and before.run and document.run.identity is before.run.identity
        if self.page in ("E-step", "M-step") and same_run and document.half == before.half + 1:
            self.page = "M-step" if document.e_step_is_next else "E-step"
        if focus.samples is not None and focus.samples is not was.samples:
            self.page = "Sample"
        if first or document.data is not before.data:
            self._field.setPlaceholderText(", ".join(document.data.outputs))
        if first or focus.probe is not was.probe or focus.row != was.row:
            point = focus.point(document.data)
            digits = max(self._digits or 0, USUAL_DIGITS)
            self._field.setText("" if point is None else ", ".join(cell_text(cell, digits) for cell in point.tolist()))
            self._field.setCursorPosition(0)
            self._problem.hide()

    def _show(self, sheet: Sheet, formulas: dict[str, Formula]) -> None:
        derivation = [*sheet.derivation, *[("", ())] * (MOST_DERIVATION_PARTS - len(sheet.derivation))]
        texts = (sheet.heading, sheet.lead, sheet.verdict, sheet.subject * bool(sheet.worked), "\n\n".join(sheet.notes))
        labels = [*zip(self._texts.values(), texts, strict=True)]
        blocks = [(self._rule, sheet.rule), (self._worked, sheet.worked)]
        for (sentence, block), (text, lines) in zip(self._derivation, derivation, strict=True):
            labels.append((sentence, text))
            blocks.append((block, lines))
        for shown, text in labels:
            shown.setText(text)
            shown.setVisible(bool(text))
        for block, lines in blocks:
            block.show_formulas(tuple(formulas[latex] for latex in lines), self._bench.theme.ink)
        for at, view in enumerate(self._grids):
            view.show_grid(sheet.grids[at] if at < len(sheet.grids) else None, self._digits)
        self._options.setVisible(bool(sheet.rule))


def _choices(
    title: str, tip: str, items: dict[str, tuple[str, Any]], current: object, chosen: Callable[[Any], None]
) -> QWidget:
    """A button with a menu of exclusive choices. `items` has each one's text and value under its object name."""
    made = menu_button(title, tip)
    group = QActionGroup(menu := made.menu())
    for name, (text, value) in items.items():
        action = group.addAction(menu.addAction(text, partial(chosen, value)))
        action.setObjectName(name)
        action.setCheckable(True)
        action.setChecked(value == current)
    return made
