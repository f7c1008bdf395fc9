"""The component table, where parameters are read and typed."""

from PySide6.QtCore import QModelIndex, Qt
from PySide6.QtWidgets import QHeaderView, QMenu, QTableView, QWidget

from gmmviz.gui.components.cells import ComponentCells
from gmmviz.gui.components.table_model import LINK, MEAN, NAME, SPREAD, WEIGHT, ComponentModel
from gmmviz.gui.layouts import column, holder, row
from gmmviz.gui.spreadsheet import Spreadsheet
from gmmviz.gui.widgets import button, choice, fit_rows, label, menu_button, named, plain_table
from gmmviz.language import _
from gmmviz.workbench.bench import Bench

SPREADS = ((_("Standard deviation"), False), (_("Variance"), True))
LEAST_ROWS_SHOWN = 5


class ComponentTable(QWidget):
    def __init__(self, bench: Bench, menu: QMenu) -> None:
        super().__init__()
        self._bench = bench
        self._model = ComponentModel(bench)
        self._shown: object = None
        self._table = plain_table(
            Spreadsheet(self._model, ComponentCells(self._model), first_number=WEIGHT),
            _("Components"),
            _("Select a number and type to change it"),
        )
        self._table.setObjectName("components")
        self._table.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self._table.horizontalHeader().setSectionResizeMode(NAME, QHeaderView.ResizeMode.Stretch)
        self._table.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._table.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self._table.customContextMenuRequested.connect(lambda at: menu.popup(self._table.viewport().mapToGlobal(at)))
        self._table.selectionModel().currentChanged.connect(self._select)
        self._spreads = choice(
            _("Spread"),
            _("Standard deviations with correlations, or variances with covariances"),
            SPREADS,
            self._spread,
            14,
        )
        more = menu_button(_("Component"), _("Add, split, merge, delete or lock components"), menu)
        self._table.setFixedHeight(0)  # until `fit_into`
        self._problem = named("draft_problem", label(tone="warning", wrap=True))
        self._rescale = button(
            _("Rescale to 1"), _("Scale all the weights so that they sum to 1"), self._rescale_weights
        )
        discard = button(
            _("Discard"), _("Go back to the last valid numbers"), lambda: self._model.refresh(discard=True)
        )
        self._flag = holder(column(self._problem, row(self._rescale, discard, None)))
        self._model.dataChanged.connect(self._show_problem)
        self.setLayout(column(row(more, None, self._spreads), self._table, self._flag))

    def fit_into(self, height: int) -> None:
        """Show as many rows as fit, with all else of this widget, in `height` pixels. The others scroll."""
        table = self._table
        line, frame = table.verticalHeader().defaultSectionSize(), table.horizontalHeader().sizeHint().height() + 4
        others = self.sizeHint().height() - table.height()
        rows = min(len(self._model.rows), max((height - others - frame) // line, LEAST_ROWS_SHOWN))
        fit_rows(table, rows)

    def _select(self, index: QModelIndex) -> None:
        mixture = self._bench.document.mixture
        if index.isValid() and mixture is not None and (k := self._model.rows[index.row()].component) < mixture.k:
            self._bench.set_focus(component=k)

    def _spread(self, variances: bool) -> None:
        self._model.variances = variances
        self._model.headerDataChanged.emit(Qt.Orientation.Horizontal, 0, LINK)
        self._model.refresh()

    def _rescale_weights(self) -> None:
        if self._model.draft is not None:
            self._model.offer(self._model.draft.rescaled())

    def _show_problem(self) -> None:
        problem, draft = self._model.problem, self._model.draft
        self._flag.setVisible(bool(problem))
        self._problem.setText(" ".join((problem, _("The canvas shows the last valid model."))))
        self._rescale.setVisible(bool(problem) and draft is not None and draft.can_rescale)

    def refresh(self) -> None:
        bench, model, table = self._bench, self._model, self._table
        document = bench.document
        if table.state() == QTableView.State.EditingState and bench.player.running:
            bench.pause()  # the numbers must hold still under the editor
        fit = (id(document.mixture), document.step, document.run, document.names, document.replicates)
        wanted = (fit, document.grouping, document.view.pair, bench.theme, bench.focus.component, self.font())
        if wanted == self._shown:
            return
        self._shown = wanted
        model.refresh()
        self._show_problem()
        self.setVisible(bool(model.rows))
        if model.draft is None:
            return
        metrics, single = table.fontMetrics(), model.draft.means.shape[1] == 1
        table.verticalHeader().setDefaultSectionSize(metrics.height() + 5)
        k_means = document.method.k_means  # which has nothing but means
        self._spreads.setVisible(not k_means)
        table.setColumnHidden(SPREAD, k_means)
        table.setColumnHidden(LINK, single or k_means)
        table.setColumnHidden(WEIGHT, k_means or (len(model.draft.weights) == 1 and model.draft.noise is None))
        longest = max((model.index(at, MEAN).data() or "" for at in range(min(len(model.rows), 8))), key=len)
        least = {WEIGHT: "0.000", LINK: "0.0000" if model.variances else "-0.00"}
        for place in range(WEIGHT, LINK + 1):
            number = "-00.00000" if single else least.get(place, "0.00000")
            heading = model.headerData(place, Qt.Orientation.Horizontal)
            width = max(map(metrics.horizontalAdvance, (number, heading, longest * (place == MEAN))))
            table.setColumnWidth(place, width + 10 + 9 * bool(document.method.locks))
        selected, current = bench.focus.component, table.currentIndex()
        if selected is None:
            table.selectionModel().clear()
        elif not current.isValid() or model.rows[current.row()].component != selected:
            first = next((at for at, line in enumerate(model.rows) if line.component == selected), 0)
            table.setCurrentIndex(model.index(first, NAME))
