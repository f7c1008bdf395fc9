"""The Model tab: K, covariance and start, then the components and whatever there is to say about them."""

from collections.abc import Mapping
from functools import partial

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu, QWidget

from gmmviz.gui.components.groups import GroupsPanel
from gmmviz.gui.components.table import ComponentTable
from gmmviz.gui.layouts import GAP, column, form, holder, reveal, row
from gmmviz.gui.panels.advanced import Advanced
from gmmviz.gui.panels.covariance import CovarianceChoice
from gmmviz.gui.panels.findings import Findings
from gmmviz.gui.panels.results import Agreement, Optima
from gmmviz.gui.widgets import action_button, button, choice, label, named, put, tick_box, whole_number
from gmmviz.language import _
from gmmviz.model.mixture import MOST_COMPONENTS
from gmmviz.model.options import changed_options
from gmmviz.model.search.starts import STARTS
from gmmviz.workbench import edits
from gmmviz.workbench.bench import Bench
from gmmviz.workbench.document import GIVEN

START_NAMES = {"k-means++": "k-means++", "k-means": _("k-means"), "random points": _("random points")}
# With fewer points there is nothing to find, and the button would only distract from EM.
LEAST_ROWS_FOR_GROUPS = 30
BY_CLASS = _("These are the classes' components together. New fits one mixture to all the points instead.")


class ModelPanel(QWidget):
    def __init__(self, bench: Bench, actions: Mapping[str, QAction], component_menu: QMenu) -> None:
        super().__init__()
        self._bench, self._actions = bench, actions
        change_k = partial(bench.edit, _("Change K"), edits.with_k)
        self._k = named(
            "k", whole_number(_("Components"), _("K, the number of Gaussians"), 1, MOST_COMPONENTS, change_k)
        )
        self._covariance = CovarianceChoice(bench)
        self._start = choice(
            _("Start"),
            _("How the first guess is made"),
            ((START_NAMES[kind], kind) for kind in STARTS),
            lambda kind: bench.edit(_("Change start"), edits.with_start, start=kind),
        )
        self._starting = holder(row(self._start, action_button(actions["new_start"]), grow=self._start))
        self._find = action_button(actions["find_groups"])
        self._k_means = tick_box(_("k-means"), actions["k_means"].toolTip(), lambda _on: actions["k_means"].trigger())
        self._k_means.setObjectName("use_k_means")
        self._settings = form(
            (_("Components"), row(self._k, self._find, grow=self._k)),
            (_("Covariance"), self._covariance),
            (_("Method"), self._k_means),
            (_("Start"), self._starting),
        )
        use_errors = actions["use_errors"]
        self._errors = tick_box(
            use_errors.text(), _("Fit the true values that lie beneath the errors"), lambda _on: use_errors.trigger()
        )
        self._errors.setObjectName("errors")
        self._errors.hide()
        self._components = ComponentTable(bench, component_menu)
        self._parts = (GroupsPanel(bench), self._components, Findings(bench), Optima(bench), Agreement(bench))
        self._advanced: Advanced | None = None
        self._unfold = button(_("Advanced"), _("Variations of EM, and the bootstrap"), self.toggle_advanced, False)
        self._in_use = label(tone="muted", wrap=True)
        self._unfold.setObjectName("advanced")
        self._by_class = label(BY_CLASS, "muted", wrap=True)
        self._by_class.hide()
        advanced = row(self._unfold, self._in_use, grow=self._in_use)
        self._layout = column(self._settings, self._errors, self._by_class, *self._parts, advanced, None, margin=GAP)
        self.setLayout(self._layout)

    def toggle_advanced(self, show: bool = False) -> None:
        if self._advanced is None:
            self._advanced = Advanced(self._bench, self._actions)
            self._advanced.hide()
            self._layout.insertWidget(self._layout.count() - 1, self._advanced)
        self._advanced.setVisible(show or self._advanced.isHidden())
        self.refresh()
        if not self._advanced.isHidden():
            reveal(self._advanced)

    def refresh(self) -> None:
        document = self._bench.document
        method = document.method
        by_class = document.class_of is not None
        put(self._k, document.mixture.k if by_class and document.mixture else document.k)
        self._k.setEnabled(not by_class)
        self._find.setVisible(document.data.rows >= LEAST_ROWS_FOR_GROUPS and not by_class)
        self._by_class.setVisible(by_class)
        self._errors.setVisible(document.data.has_errors)
        put(self._errors, not document.data.ignore_errors)
        self._start.setPlaceholderText(_("by class") if by_class else _("your own"))
        put(self._start, None if document.run and document.run.kind == GIVEN else document.start)
        self._covariance.refresh()
        put(self._k_means, method.k_means)
        # One component has a single optimum and, in one column, a single family.
        for field, applies in (
            (self._covariance, self._covariance.count() > 1 and not method.k_means),
            (self._k_means, method.k_means),
            (self._starting, self._k.value() > 1),
        ):
            if field.isHidden() == applies:
                self._settings.setRowVisible(field, applies)
        for part in self._parts:
            part.refresh()
        if (viewport := self.parentWidget()) is not None:  # the line of findings under the table stays in view
            self._layout.activate()
            below = self._unfold.sizeHint().height() + 2 * GAP
            self._components.fit_into(viewport.height() - self._components.y() - below)
        unfolded = self._advanced is not None and not self._advanced.isHidden()
        self._unfold.setText(_("Advanced ▾") if unfolded else _("Advanced ▸"))
        self._in_use.setText("" if unfolded or method.k_means else ", ".join(changed_options(method)))
        if self._advanced is not None and unfolded:
            self._advanced.refresh()
