"""With three or more columns: which of them the canvas shows."""

from functools import partial

from PySide6.QtWidgets import QSizePolicy, QWidget

from gmmviz.gui.layouts import holder, row
from gmmviz.gui.widgets import choice, label, put, refill
from gmmviz.language import _
from gmmviz.workbench.bench import Bench

VIEWS = ((_("Two columns"), "pair"), (_("Principal components"), "principal"), (_("Scatter matrix"), "matrix"))
WIDEST_PAIR = 640


class ProjectionBar(QWidget):
    def __init__(self, bench: Bench) -> None:
        super().__init__()
        self._bench = bench
        self._columns: tuple[str, ...] = ()
        self._kind = choice(_("View"), _("EM uses all the columns, whichever are shown"), VIEWS, self._choose_kind, 15)
        self._axes = [
            choice(_("Across"), _("The column on the horizontal axis"), (), partial(self._choose, 0)),
            choice(_("Up"), _("The column on the vertical axis"), (), partial(self._choose, 1)),
        ]
        self._pair = holder(row(label(_("Across"), "muted"), self._axes[0], label(_("Up"), "muted"), self._axes[1]))
        for axis in self._axes:
            axis.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self._pair.setMaximumWidth(WIDEST_PAIR)
        layout = row(self._kind, self._pair, None)
        layout.setStretchFactor(self._pair, 100)
        self.setLayout(layout)
        self.hide()

    def _choose_kind(self, kind: str) -> None:
        pair = None if kind == "principal" else self._bench.document.view.pair or (0, 1)
        self._bench.set_view(pair=pair, matrix=kind == "matrix", limits=None)

    def _choose(self, axis: int, column: int) -> None:
        pair = list(self._bench.document.view.pair or (0, 1))
        if pair[1 - axis] == column:
            pair.reverse()
        pair[axis] = column
        self._bench.set_view(pair=tuple(pair), limits=None)

    def refresh(self) -> None:
        columns, view = self._bench.document.data.outputs, self._bench.document.view
        self.setVisible(len(columns) > 2)
        if len(columns) <= 2:
            return
        for axis, shown in zip(self._axes, view.pair or (0, 1), strict=True):
            if columns != self._columns:
                refill(axis, ((name, place) for place, name in enumerate(columns)))
            put(axis, shown)
        self._columns = columns
        put(self._kind, "matrix" if view.matrix else "pair" if view.pair else "principal")
        self._pair.setVisible(view.pair is not None and (not view.matrix or len(columns) > 6))
