"""What to put in an exported figure, and at what size."""

from typing import Any

from PySide6.QtWidgets import QDialog, QDoubleSpinBox, QWidget

from gmmviz.gui.layouts import GAP, column, form, row
from gmmviz.gui.widgets import choice, control, dialog_buttons, label, refill, tick_box, whole_number
from gmmviz.language import _


class FigureDialog(QDialog):
    """It lasts as long as the window, and so remembers the size."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle(_("Export figure"))
        self.subject = choice(_("Figure of"), _("What the figure shows"), ())
        self._views = 1
        self._sides = [
            control(QDoubleSpinBox(), _("Width"), _("The figure's width")),
            control(QDoubleSpinBox(), _("Height"), _("The figure's height")),
        ]
        for side, inches in zip(self._sides, (6.5, 4.5), strict=True):
            side.setRange(1.5, 60)
            side.setSingleStep(0.5)
            side.setSuffix(_(" in"))
            side.setValue(inches)
        self.dpi = whole_number(_("Resolution"), _("Dots per inch, for PNG and for clouds of many points"), 30, 1200)
        self.dpi.setSuffix(_(" dpi"))
        self.dpi.setValue(300)
        self.on_white = tick_box(_("White background"), _("Use the light theme, whichever the window has"))
        self.on_white.setChecked(True)
        self.caption = tick_box(_("Caption"), _("Add a line that explains the picture, as for teaching"))
        size, boxes = row(self._sides[0], label("×"), self._sides[1]), column(self.on_white, self.caption)
        fields = form((_("Figure of"), self.subject), (_("Size"), size), (_("Resolution"), self.dpi), ("", boxes))
        self.setLayout(column(fields, dialog_buttons(self, "Save"), margin=2 * GAP))

    def offer(self, subjects: dict[str, Any], views: int) -> None:
        """The width goes with the number of views on the stage."""
        self._sides[0].setValue(self._sides[0].value() * views / self._views)
        self._views = views
        refill(self.subject, subjects.items())
        self.open()

    @property
    def inches(self) -> tuple[float, float]:
        return self._sides[0].value(), self._sides[1].value()
