"""The tables that a paper reports: the fit table, and the description of the components."""

from dataclasses import replace
from typing import Any

from PySide6.QtWidgets import QWidget

from gmmviz.explain.description import TitledTable, description_tables
from gmmviz.explain.fit_table import fit_table
from gmmviz.fitting.description import describe, other_columns
from gmmviz.fitting.fit import Fit
from gmmviz.fitting.fit_table import complete, families_of, fit_rows
from gmmviz.gui.dialogs.tables import TablesDialog
from gmmviz.gui.widgets import button, choice, label, put, tick_box
from gmmviz.language import _
from gmmviz.model.selection.sweep import Sweep
from gmmviz.workbench.analyses import comparison
from gmmviz.workbench.bench import Bench
from gmmviz.workbench.jobs import Report
from gmmviz.workbench.picture import e_step_of

REPLICATES = 99
# Without a comparison, the fit table makes one up to this K, or to one more than the K on show.
USUAL_K = 6


class FitTableDialog(TablesDialog):
    def __init__(self, parent: QWidget, bench: Bench) -> None:
        super().__init__(parent, bench, _("Fit table"), "-fit-table.csv")
        sweep, present = bench.document.sweep, bench.document.method.covariance
        self._sweep = sweep if sweep is not None and sweep.done == 1 else None
        names = families_of(self._sweep) if self._sweep else [present]
        items = [(name, name) for name in names] + [(_("every type"), "all")] * (len(names) > 1)
        self._family = choice(
            _("Covariance"), _("Which covariance type to list"), items, lambda _name: self._refresh(), 12
        )
        put(self._family, present if present in names else names[0])
        tip = _("Test each K against K − 1 with {count} simulated tables. This can take minutes.").format(
            count=REPLICATES
        )
        tests = button(_("Add ratio tests"), tip, lambda: self._refresh(REPLICATES))
        self.add_controls(label(_("Covariance")), self._family, tests)
        self._refresh()

    def _refresh(self, replicates: int = 0) -> None:
        document, compared, chosen = self.bench.document, self._sweep, self._family.currentData()

        def work(report: Report) -> tuple[Sweep, list[dict[str, Any]]]:
            sweep, points = compared, document.data.points
            if sweep is None:
                ks = range(1, max(USUAL_K, document.k + 1) + 1)
                for sweep in comparison(document, ks, [chosen]):
                    report(sweep.done)
            assert sweep is not None
            families = families_of(sweep) if chosen == "all" else [chosen]
            for latest in complete(points, sweep, families, replicates, document.seed):
                report(latest.done)
            return latest, fit_rows(points, latest, families)

        self.work_out(work, self._keep)

    def _keep(self, result: tuple[Sweep, list[dict[str, Any]]]) -> list[TitledTable]:
        """The finished models and the tests stay in the document, for the report and the project."""
        before, (self._sweep, rows) = self._sweep, result
        if before is None or before.candidates != self._sweep.candidates:
            self.bench.edit(_("Fit table"), replace, sweep=self._sweep)
        return [fit_table(rows)]


class DescriptionDialog(TablesDialog):
    def __init__(self, parent: QWidget, bench: Bench) -> None:
        super().__init__(parent, bench, _("Describe components"), "-classes.csv")
        others, grouping = other_columns(bench.document.data), bench.document.grouping
        items = [(_("every other column"), None), *((name, name) for name in others)]
        self._by = choice(_("By"), _("A column that was not fitted"), items, lambda _name: self._refresh(), 18)
        self._groups = tick_box(
            _("Groups"), _("Describe the groups rather than their components"), lambda _on: self._refresh()
        )
        hint = label(_("To describe the components by a column, leave it out of the fit in Data > Columns."), "muted")
        shown = [label(_("By")), self._by] if others else [hint]
        self.add_controls(*shown + [self._groups] * (grouping is not None and 1 < grouping.count < grouping.k))
        self._refresh()

    def _refresh(self) -> None:
        document, by = self.bench.document, self._by.currentData()
        grouping, mixture = document.grouping if self._groups.isChecked() else None, document.mixture
        assert mixture is not None
        labels = Fit.typed(mixture, names=document.names).labels
        self.work_out(
            lambda _report: describe(document.data, e_step_of(document).weighted(mixture), labels, by, grouping),
            lambda description: list(description_tables(description)),
        )
