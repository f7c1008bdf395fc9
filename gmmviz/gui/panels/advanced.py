"""The variations of EM, folded away until they are wanted. Each control is made from its option's declaration."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QDoubleSpinBox, QSpinBox, QWidget

from gmmviz.fitting.settings import Settings
from gmmviz.gui.layouts import column, row
from gmmviz.gui.widgets import action_button, control, label, put, tick_box
from gmmviz.language import _
from gmmviz.model.method import Method
from gmmviz.model.options import Option, options_of
from gmmviz.workbench import edits
from gmmviz.workbench.bench import Bench

LARGEST_IN_A_BOX = 2**31 - 1


def control_for(option: Option, changed: Callable[[Any], object]) -> Any:
    box: Any
    if option.kind is bool:
        box = tick_box(option.label, option.help, changed)
    else:
        box = control(QSpinBox() if option.kind is int else QDoubleSpinBox(), option.label, option.help)
        box.setRange(option.low, min(option.high, LARGEST_IN_A_BOX))
        box.setKeyboardTracking(False)
        box.valueChanged.connect(changed)
    box.setObjectName(f"option_{option.name}")
    return box


class Advanced(QWidget):
    def __init__(self, bench: Bench, actions: Mapping[str, QAction]) -> None:
        super().__init__()
        self._bench = bench
        seed = options_of(Settings)["seed"]
        variations = [option for name, option in options_of(Method).items() if name != "k_means"]  # that is a command
        variations.sort(key=lambda option: option.kind is not bool)
        self._variations = {each.name: control_for(each, partial(self._change, each.name)) for each in variations}
        self._seed = control_for(seed, lambda value: bench.edit(_("Change seed"), edits.with_start, seed=value))
        self._test = label(wrap=True)
        controls = zip((*variations, seed), (*self._variations.values(), self._seed), strict=True)
        self.setLayout(
            column(
                *(box if option.kind is bool else row(label(option.label), None, box) for option, box in controls),
                row(action_button(actions["bootstrap"]), action_button(actions["ratio_test"]), None),
                self._test,
            )
        )

    def _change(self, name: str, value: object) -> None:
        self._bench.edit(_("Change method"), edits.with_method, **{name: value})

    def refresh(self) -> None:
        document = self._bench.document
        for name, box in self._variations.items():
            put(box, getattr(document.method, name))
        put(self._seed, document.seed)
        self._test.setVisible(document.ratio_test is not None)
        if (test := document.ratio_test) is not None:
            figures = _("K = {k} against {more}: statistic {statistic:.2f}, p = {p:.2f} from {count} simulated tables.")
            supported, unneeded = _("The extra component is supported."), _("There is no clear need for another.")
            text = figures.format(
                k=test.k, more=test.k + 1, statistic=test.statistic, p=test.p_value, count=len(test.simulated)
            )
            self._test.setText(f"{text} {supported if test.p_value <= 0.05 else unneeded}")
