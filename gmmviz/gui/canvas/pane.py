"""A view on the stage other than Data, and the header that every view has: its chooser, controls and close button."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QGridLayout, QLayout, QWidget

from gmmviz.data.tabular import display_width
from gmmviz.gui.canvas.frame_view import FrameView, pixel_of
from gmmviz.gui.canvas.gestures import CLICK_SLOP, GRAB_REACH
from gmmviz.gui.layouts import GAP, row
from gmmviz.gui.menus import Do
from gmmviz.gui.widgets import button, choice, label, menu_button, named, put, slider, tick_box
from gmmviz.language import _
from gmmviz.scene.stage import Button, Change, Control, Option, Pointer
from gmmviz.scene.views import VIEWS
from gmmviz.workbench.bench import Bench
from gmmviz.workbench.stage import with_view

Attempt = Callable[[Do], None]


class Pane(FrameView):
    """Shows one view's frames, and passes the pointer to the view in the frame's coordinates."""

    def __init__(self, bench: Bench, view: str, attempt: Attempt) -> None:
        super().__init__(caption=True)
        self._bench, self._view, self._attempt = bench, VIEWS[view], attempt
        self._press: Pointer | None = None
        self._dragged = False
        self.setObjectName(f"view_{view}")
        self.setAcceptDrops(False)  # so that drops reach the window
        self.setAccessibleName(self._view.title)

    def refresh(self) -> None:
        frame = self._bench.picture.frames.get(self._view.name) if self._bench.picture else None
        if (frame, self._bench.theme) != (self.frame, self.theme):
            self.show_frame(frame, self._bench.theme)

    def _picked(self, event: QMouseEvent) -> int | None:
        places = self.frame.places if self.frame else None
        return None if places is None else self.nearest(places, pixel_of(event), GRAB_REACH * self.zoom)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self.frame and event.button() == Qt.MouseButton.LeftButton and self.mapping.area.contains(event.position()):
            place = self.mapping.to_data(pixel_of(event))
            self._press, self._dragged = Pointer("press", place, place, self.frame, self._picked(event)), False
            self._pressed_mapping = self.mapping  # the range may follow the drag, and must not feed back into it
            self._bench.set_gesture(True)
            self._send("press", event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._press is None:
            shape = Qt.CursorShape.CrossCursor if hasattr(self._view.module, "respond") else Qt.CursorShape.ArrowCursor
            self.viewport().setCursor(shape if self._picked(event) is None else Qt.CursorShape.PointingHandCursor)
            return
        self._dragged |= np.hypot(*pixel_of(event) - self._pressed_mapping.to_pixels(self._press.origin)) >= CLICK_SLOP
        # As on the canvas, an edit waits until the last is drawn.
        if self._dragged and self._bench.caught_up:
            self._send("drag", event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self._press is not None:
            self._send("release" if self._dragged else "click", event)
            self._press = None
            self._bench.set_gesture(False)
        super().mouseReleaseEvent(event)

    def _send(self, phase: Any, event: QMouseEvent) -> None:
        press, picture, respond = self._press, self._bench.picture, getattr(self._view.module, "respond", None)
        if press is not None and picture is not None and respond is not None:
            place = self._pressed_mapping.to_data(pixel_of(event))
            pointer = Pointer(phase, place, press.origin, press.frame, press.picked)
            self._attempt(lambda: self._bench.apply(respond(picture.scene, pointer) or Change()))
            self.changed.emit()


class Header(QWidget):
    """It lies over the top of its view, where it shares a line with the caption unless it has controls."""

    def __init__(
        self, bench: Bench, view: str, over: FrameView, attempt: Attempt, fixed: QWidget | None = None
    ) -> None:
        """`fixed` holds controls that are always there, ahead of those that the view declares."""
        super().__init__(over)
        self._bench, self._view, self._over, self._attempt = bench, view, over, attempt
        self._declared: Sequence[Control] = ()
        self._inputs: dict[str, QWidget] = {}
        self._chooser = menu_button(VIEWS[view].title, _("Choose what to show here, or beside it"))
        self._chooser.setObjectName(f"chooser_{view}")
        self._chooser.menu().aboutToShow.connect(self._list_views)
        self._close = named(f"close_{view}", button("×", _("Close this view"), self._leave_stage, outlined=False))
        self._fixed, self._controls = fixed or QWidget(self, visible=False), QWidget(self, visible=False)
        self._grid = QGridLayout(self)
        self._grid.setSizeConstraint(QLayout.SizeConstraint.SetNoConstraint)
        self._grid.setContentsMargins(GAP // 2, 2, GAP // 2, 0)
        self._grid.setVerticalSpacing(2)
        self._grid.setColumnStretch(1, 1)
        for place, part in enumerate((self._chooser, self._fixed, self._close)):
            self._grid.addWidget(part, 0, place)
        self._grid.addWidget(self._controls, 2, 0, 1, 3)

    def _set_stage(self, stage: tuple[str, ...]) -> None:
        if stage:  # the last view's × stays for a moment after the other has closed
            self._attempt(lambda: self._bench.set_view(stage=stage))

    def _leave_stage(self) -> None:
        self._set_stage(tuple(view for view in self._bench.document.view.stage if view != self._view))

    def _list_views(self) -> None:
        menu, stage = self._chooser.menu(), self._bench.document.view.stage
        menu.clear()
        for name, view in VIEWS.items():
            action = menu.addAction(view.title, partial(self._set_stage, with_view(stage, self._view, name)))
            action.setToolTip(view.tip)
            action.setCheckable(True)
            action.setChecked(name == self._view)
        if len(stage) == 1:
            menu.addSeparator()
            beside = menu.addMenu(_("Show beside it"))
            for name in (name for name in VIEWS if name != self._view):
                beside.addAction(VIEWS[name].title, partial(self._set_stage, (self._view, name)))

    def refresh(self) -> None:
        picture, grid = self._bench.picture, self._grid
        if picture is not None and self._view in picture.controls:
            if (declared := list(picture.controls[self._view])) != list(self._declared):
                self._build(declared)
            self._declared = declared
            if picture.document.view.options == self._bench.document.view.options:
                for option in (each for each in declared if isinstance(each, Option)):
                    put(self._inputs[option.name], option.value(picture.scene))
        self._close.setVisible(len(self._bench.document.view.stage) > 1)
        width, controls = self._over.width(), [part for part in (self._fixed, self._controls) if not part.isHidden()]
        for place, part in enumerate(controls):
            wraps = part.sizeHint().width() > width - self._chooser.sizeHint().width() - 5 * GAP
            cell = (1 + place, 0, 1, 3) if place or wraps else (0, 1, 1, 1)
            if cell != grid.getItemPosition(grid.indexOf(part)):
                grid.removeWidget(part)
                grid.addWidget(part, *cell)
        self.setGeometry(0, 0, width, grid.sizeHint().height())
        beside = QPoint(self._chooser.sizeHint().width() + 2 * GAP, 0)
        self._over.leave_room(QPoint(0, self.height() - 4) if controls else beside)

    def _build(self, declared: Sequence[Control]) -> None:
        self._inputs = {each.name: named(each.name, self._input(each)) for each in declared}
        parts: list[QWidget] = []
        for each in declared:
            captioned = isinstance(each, Option) and (each.choices is not None or each.bounds is not None)
            parts += [*([label(each.label, "muted")] if captioned else []), self._inputs[each.name]]
        old, self._controls = self._controls, QWidget(self)
        self._controls.setLayout(row(*parts, None))
        self._grid.replaceWidget(old, self._controls)
        old.hide()
        old.deleteLater()
        self._controls.setVisible(bool(parts))

    def _input(self, declared: Control) -> QWidget:
        def press() -> None:
            latest = next(each for each in self._declared if each.name == declared.name)
            assert isinstance(latest, Button)
            self._bench.apply(latest.change)

        def chosen(value: Any) -> None:
            self._attempt(lambda: self._bench.apply(Change({declared.name: value})))

        if isinstance(declared, Button):
            return button(declared.label, declared.tip, partial(self._attempt, press))
        if declared.choices is not None:
            items = [(text, value) for value, text in declared.choices.items()]
            letters = min(max(map(display_width, declared.choices.values()), default=6), 18)
            return choice(declared.label, declared.tip, items, chosen, letters)
        if declared.bounds is None:
            return tick_box(declared.label, declared.tip, chosen)
        made = slider(declared.label, declared.tip, *declared.bounds, chosen)
        made.setMaximumWidth(160)
        return made
