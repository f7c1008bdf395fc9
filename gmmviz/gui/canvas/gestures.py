"""What a press and drag does. Each gesture is a generator that is sent the pointer until the button is let go."""

import time
from collections.abc import Generator
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from gmmviz.arrays import Floats
from gmmviz.gui.canvas.frame_view import within
from gmmviz.gui.canvas.items import Mapping
from gmmviz.language import _
from gmmviz.scene.frame import Frame, Limits
from gmmviz.scene.layers import ellipses
from gmmviz.scene.layers.histogram import MARKS
from gmmviz.scene.viewport import Viewport, number_text
from gmmviz.workbench import components, edits
from gmmviz.workbench.bench import Bench
from gmmviz.workbench.document import Document
from gmmviz.workbench.rows import without_rows

CLICK_SLOP = 6.0
PAN_SLOP = 3.0
GRAB_REACH = 12.0
SPRAY_PER_SECOND = 70
SPRAY_PER_PIXEL = 0.55
SPRAY_AT_PRESS = 8
HESITATION_SECONDS = 1.0


@dataclass(frozen=True, eq=False)
class Pointer:
    pixel: Floats
    down: bool


Gesture = Generator[None, Pointer, None]


class Canvas(Protocol):
    """What gestures use of the view that they act on."""

    bench: Bench
    brush: int | None
    frame: Frame | None
    limits: Limits
    radius: float
    zoom: float

    @property
    def mapping(self) -> Mapping: ...
    @property
    def places(self) -> Floats: ...
    @property
    def plot_size(self) -> Viewport: ...
    @property
    def tool(self) -> str: ...
    def look_at(self, limits: Limits) -> None: ...
    def nearest(self, places: Floats, pixel: Floats, reach: float) -> int | None: ...


def add_points(canvas: Canvas, pixels: Floats, label: str) -> None:
    def add(document: Document) -> Document:
        values = canvas.mapping.to_data(pixels)[:, : len(document.data.outputs)]
        added = edits.with_data(document, document.data.with_rows(values, canvas.brush))
        return added if canvas.brush is None else added.viewing(colouring="label")

    canvas.bench.edit(label, add)


def _remove(canvas: Canvas, rows: np.ndarray, label: str) -> None:
    if len(rows):
        canvas.bench.edit(label, without_rows, rows)


def _places(canvas: Canvas, pixel: Floats) -> Floats:
    """Where the present rows are. With one column they are all taken to be level with the pointer."""
    values = canvas.bench.document.data.values
    if values.shape[1] == 1:
        return np.column_stack((values, np.full(len(values), canvas.mapping.to_data(pixel)[1])))
    return values if values.shape[1] == 2 else canvas.places


def remove_nearest(canvas: Canvas, pixel: Floats) -> None:
    places = _places(canvas, pixel)
    for reach in (GRAB_REACH, 1e5):
        if (row := canvas.nearest(places, pixel, reach)) is not None:
            return _remove(canvas, np.array([row]), _("Remove point"))
    return None


def spray(canvas: Canvas, pixel: Floats) -> Gesture:
    """A stroke is even, however the hand slows or hesitates. A pointer that is held still makes a heap."""
    rested_at, flows_from = pixel, 0.0
    random, owed, then, pointer = np.random.default_rng(canvas.bench.document.data.rows), 0.0, 0.0, Pointer(pixel, True)
    while True:
        now = time.monotonic()
        if np.hypot(*pointer.pixel - rested_at) > CLICK_SLOP:
            rested_at, flows_from = pointer.pixel, now + HESITATION_SECONDS
        by_time = SPRAY_PER_SECOND * min(now - then, 0.2) * (now > flows_from) if then else SPRAY_AT_PRESS
        owed += by_time + SPRAY_PER_PIXEL * np.hypot(*pointer.pixel - pixel)
        if (count := int(owed)) >= 2:
            along = pixel + random.random((count, 1)) * (pointer.pixel - pixel)
            # A Gaussian spray, with 95% of it inside the circle that is shown.
            scatter = random.normal(0, canvas.radius / ellipses.radius_holding(0.95), (count, 2))
            add_points(canvas, along + scatter, _("Spray"))
            owed -= count
        if not pointer.down:
            return
        pixel, then = pointer.pixel, now
        pointer = yield


def erase(canvas: Canvas, pixel: Floats) -> Gesture:
    pointer, first = Pointer(pixel, True), True
    while True:
        if first or (pointer.pixel != pixel).any():
            places = _places(canvas, pointer.pixel)
            _remove(canvas, within(places, canvas.mapping, pixel, pointer.pixel, canvas.radius), _("Erase"))
        if not pointer.down:
            return
        pixel, first = pointer.pixel, False
        pointer = yield


def pan(canvas: Canvas, pixel: Floats) -> Gesture:
    """Move the view. A press that does not move selects the row under the pointer, or clears the selection."""
    mapping, pointer = canvas.mapping, (yield)
    while np.hypot(*pointer.pixel - pixel) < PAN_SLOP:
        if not pointer.down:
            return canvas.bench.set_focus(row=canvas.nearest(_places(canvas, pixel), pixel, CLICK_SLOP), component=None)
        pointer = yield
    while True:
        across, up = ((pixel - pointer.pixel) / mapping.scale).tolist()
        left, right, bottom, top = mapping.limits
        canvas.look_at(Limits(left + across, right + across, bottom + up, top + up))
        if not pointer.down:
            return None
        pointer = yield


def grab(canvas: Canvas, pixel: Floats) -> tuple[int, int | None] | None:
    """The component under the pointer, with the number of its handle or None for its mean."""
    document, selected = canvas.bench.document, canvas.bench.focus.component
    mixture, pair = document.mixture, document.view.pair
    if mixture is None or document.class_of or document.view.matrix or not pair:
        return None
    if mixture.columns == 1:
        means = np.column_stack((mixture.means, np.full(mixture.k, MARKS)))
    else:
        means = mixture.means[:, pair]
    if selected is not None and document.data.drawable:
        reach = _handles(canvas, selected)
        handle = canvas.nearest(means[selected] + np.concatenate((reach, -reach)), pixel, GRAB_REACH * canvas.zoom)
        if handle is not None:
            return selected, handle % len(reach)
    badges = canvas.frame.badges if canvas.frame else None
    if badges is None or len(badges) != mixture.k:
        return None
    found = canvas.nearest(np.vstack((means, badges)), pixel, GRAB_REACH * canvas.zoom)
    return None if found is None else (found % mixture.k, None)


def on_cut_off(canvas: Canvas, pixel: Floats) -> bool:
    """Whether the pointer is on a cut-off that can be dragged."""
    document, frame = canvas.bench.document, canvas.frame
    if frame is None or len(document.data.columns) > 1 or document.method.k_means or document.classes:
        return False
    across = canvas.mapping.to_data(pixel)[0]
    return any(abs(place - across) * abs(canvas.mapping.scale[0]) < CLICK_SLOP for place in frame.cut_offs)


def drag_cut_off(canvas: Canvas, pixel: Floats) -> Gesture:
    """A press that does not move does nothing."""
    from gmmviz.workbench.application import with_cut_off

    pointer = yield
    while abs(pointer.pixel[0] - pixel[0]) < PAN_SLOP:
        if not pointer.down:
            return
        pointer = yield
    while True:
        if pointer.pixel[0] != pixel[0]:
            pixel, transform = pointer.pixel, canvas.bench.document.data.transform
            places = canvas.mapping.to_data(np.array([pixel, pixel + 1]))[:, :1]
            value, beside = (places if transform is None else transform.invert(places))[:, 0].tolist()
            # With no more digits than one pixel can tell apart.
            canvas.bench.edit(_("Move cut-off"), with_cut_off, float(number_text(value, abs(beside - value) or 1e-300)))
        if not pointer.down:
            return
        pointer = yield


def _handles(canvas: Canvas, component: int) -> Floats:
    mixture = canvas.bench.document.mixture
    assert mixture is not None
    if mixture.columns == 1:
        return np.array([[mixture.standard_deviations[component, 0], 0]])
    return ellipses.handles(mixture, component, canvas.limits, canvas.plot_size)


def drag_component(canvas: Canvas, pixel: Floats, component: int, handle: int | None) -> Gesture:
    """Move a mean, or stretch and turn an ellipse. A press that does not move is a click of the tool."""
    bench, pointer = canvas.bench, Pointer(pixel, True)
    while np.hypot(*pointer.pixel - pixel) < CLICK_SLOP:
        if not pointer.down:
            if canvas.tool == "point":
                return add_points(canvas, pixel[None], _("Add point"))
            return bench.set_focus(component=component)
        pointer = yield
    was_running = bench.player.running
    bench.pause()
    mixture, last = bench.document.mixture, pixel
    if mixture is None or component >= mixture.k:
        return None
    bench.set_focus(component=component)
    columns, scale = list(bench.document.view.pair or ())[: mixture.columns], canvas.mapping.scale
    axes = None if handle is None else _handles(canvas, component) * scale
    while (now := bench.document.mixture) is not None and now.means.shape == mixture.means.shape:
        if (pointer.pixel != last).any():
            last, mean = pointer.pixel, mixture.means[component].copy()
            if axes is None or handle is None:
                mean[columns] += ((last - pixel) / scale)[: len(columns)]
                bench.edit(_("Move mean"), components.moved, component, mean)
            else:
                reach = last - canvas.mapping.to_pixels(np.resize(mean, 2))
                bench.edit(_("Reshape"), components.reshaped, component, _root(axes, handle, reach, scale))
        if not pointer.down:
            break
        pointer = yield
    return bench.run() if was_running else None


def _root(axes: Floats, handle: int, reach: Floats, scale: Floats) -> Floats:
    """The covariance root whose dragged axis ends `reach` pixels from the mean. The other keeps its length."""
    if len(axes) == 1:
        return np.array([[max(abs(reach[0]), 2.0) / scale[0]]])
    length = np.hypot(*reach)
    along = reach / length if length else np.array([1.0, 0.0])
    other = np.array([-along[1], along[0]]) * max(np.hypot(*axes[1 - handle]), 2.0)
    return np.array([along * max(length, 2.0), other]) / scale / ellipses.radius_holding(ellipses.HANDLE_MASS)


def probe(canvas: Canvas, pixel: Floats, snap: bool) -> None:
    """Probe the place under the pointer or, with `snap` or in a projection, the row there."""
    data = canvas.bench.document.data
    columns = len(data.outputs)
    row = None
    if snap or columns > 2:
        row = canvas.nearest(_places(canvas, pixel), pixel, CLICK_SLOP if columns <= 2 else 3 * GRAB_REACH)
    place = canvas.mapping.to_data(pixel)[:columns] if row is None and columns <= 2 else None
    if row != canvas.bench.focus.row or place is not None:
        canvas.bench.set_focus(row=row, probe=place)
