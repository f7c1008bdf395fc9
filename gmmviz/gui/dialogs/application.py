"""Setting the cut-off, and applying the model to other samples."""

from dataclasses import replace

from PySide6.QtWidgets import QLineEdit, QWidget

from gmmviz.data.readers.text import numerals
from gmmviz.explain.application import cut_off_tables, sample_table, sample_warnings
from gmmviz.explain.description import TitledTable
from gmmviz.gui.dialogs.paths import ask_for_several
from gmmviz.gui.dialogs.tables import TablesDialog
from gmmviz.gui.widgets import button, choice, described, label, put, tick_box
from gmmviz.language import _, half_width, joined
from gmmviz.workbench import application
from gmmviz.workbench.bench import Bench
from gmmviz.workbench.dataset import Dataset
from gmmviz.workbench.fits import fit_of
from gmmviz.workbench.jobs import Report

USUAL_SPECIFICITY = 0.99
NO_CUT_OFF = _("One class is the most probable for every row, so there is no crossing. Set the cut-off another way.")


class CutOffDialog(TablesDialog):
    def __init__(self, parent: QWidget, bench: Bench) -> None:
        super().__init__(parent, bench, _("Cut-off"), "-cut-off.csv")
        kinds = (
            (_("where the classes cross"), "crossing"),
            (_("for a specificity of"), "specificity"),
            (_("at the value"), "value"),
        )
        self._kind = choice(_("Cut-off"), _("How the cut-off is set. It can also be dragged."), kinds, self._choose, 22)
        self._kind.setObjectName("cut_off_rule")
        self._number = described(QLineEdit(), _("Value"), _("A value in the column's units, or a percentage"))
        self._number.setObjectName("cut_off_number")
        self._number.setMaximumWidth(110)
        self._number.editingFinished.connect(self._typed)
        self._percent = label("%")
        self.add_controls(label(_("Cut-off")), self._kind, self._number, self._percent)
        self.resize(self.width() * 4 // 5, 340)
        self._refresh()

    def _choose(self, kind: str) -> None:
        """A value starts from where the cut-off is."""
        if kind == "value":
            fit = fit_of(self.bench.document)
            self._set(value=fit.cut_offs[0].value if fit.cut_offs else float(fit.sample(1)[0][0, 0]))
        else:
            self._set(specificity=USUAL_SPECIFICITY if kind == "specificity" else None)

    def _typed(self) -> None:
        if self._number.isModified():
            number = numerals.value(half_width(self._number.text()).strip(" %").replace(",", "."), ".")
            number = float("nan") if number is None else number
            self._set(*((number, None) if self._kind.currentData() == "value" else (None, number / 100)))

    def _set(self, value: float | None = None, specificity: float | None = None) -> None:
        self._number.setModified(False)
        if self.bench.edit(_("Set cut-off"), application.with_cut_off, value, specificity):
            self._refresh()

    def _refresh(self) -> None:
        document, rule = self.bench.document, self.bench.document.cut_off
        put(self._kind, rule.kind)
        self._number.setText(f"{rule.target * (100 if rule.kind == 'specificity' else 1):.8g}")
        self._number.setVisible(rule.kind != "crossing")
        self._percent.setVisible(rule.kind == "specificity")
        none = [TitledTable(_("No cut-off"), [], [], NO_CUT_OFF)]
        self.work_out(lambda _report: cut_off_tables(fit_of(document)) or none, list)


class SamplesDialog(TablesDialog):
    def __init__(self, parent: QWidget, bench: Bench) -> None:
        super().__init__(parent, bench, _("Shares by sample"), "-shares.csv")
        self._groups = tick_box(_("Groups"), _("Give the groups' shares rather than the components'"), self._refresh)
        self._remove = button(_("Remove the other samples"), _("Keep only the table that was fitted"), self._clear)
        grouping = bench.document.grouping
        self.add_controls(*[self._groups] * (grouping is not None and grouping.informative) + [self._remove])
        self.resize(self.width(), 380)
        self._refresh()

    def _clear(self) -> None:
        data = replace(self.bench.document.data, others=())
        self.bench.edit(_("Remove samples"), application.showing_samples, data)
        self._refresh()

    def _refresh(self, groups: bool | None = None) -> None:
        document, grouped = self.bench.document, self._groups.isChecked()
        self._remove.setEnabled(bool(document.data.others))

        def work(report: Report) -> list[TitledTable]:
            fit = fit_of(document)
            samples = application.samples_of(document, fit, grouped)
            table = sample_table(fit, samples, grouped)
            return [table._replace(note=joined([table.note, *sample_warnings(samples)]))]

        self.work_out(work, list)


def ask_for_samples(parent: QWidget, bench: Bench) -> None:
    title, data = _("Apply to other samples"), bench.document.data
    paths = ask_for_several(parent, title)

    def work(report: Report) -> Dataset:
        from gmmviz.data.readers.read import read_table

        return application.with_other_tables(data, [read_table(path, None, report) for path in paths])

    if paths:
        bench.pause()
        bench.start_task(title, work, on_result=lambda more: bench.edit(title, application.showing_samples, more))


def fit_within(bench: Bench, group: bool) -> None:
    bench.pause()
    document, component = bench.document, bench.focus.component
    assert component is not None
    bench.start_opening(_("Fit within"), lambda _report: application.within_class(document, component, group))
