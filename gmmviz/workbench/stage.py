"""The stage without a window: which views are on it, and the background drawing of their frames."""

import time
from collections import defaultdict

from gmmviz.errors import InputError
from gmmviz.model.mixture import Mixture
from gmmviz.scene.compose import compose
from gmmviz.scene.frame import Frame, Limits, Text
from gmmviz.scene.labels import LINE_PIXELS, wrapped
from gmmviz.scene.scene import Scene
from gmmviz.scene.theme import Theme, rgba
from gmmviz.scene.viewport import Cache, Viewport
from gmmviz.scene.views import VIEWS
from gmmviz.workbench.document import Document
from gmmviz.workbench.jobs import BackgroundValue, Executor
from gmmviz.workbench.picture import Focus, Picture, scene_of

# An unfinished frame is drawn again no more often than a screen can show it.
REDRAW_SECONDS = 1 / 60


def stage_for(view: str) -> tuple[str, ...]:
    """The views that choosing `view` from the menu puts on the stage."""
    beside = VIEWS[view].beside
    return (view,) if beside is None else (beside, view)


def with_view(stage: tuple[str, ...], old: str, new: str) -> tuple[str, ...]:
    """`stage` with `new` in the place of `old`. If both are on it, they change places."""
    return tuple({old: new, new: old}.get(view, view) for view in stage)


class Painter:
    """Composes the frames of the views on the stage together, so that they always show one moment."""

    def __init__(self, executor: Executor) -> None:
        self.viewports: dict[str, Viewport] = defaultdict(lambda: Viewport(800, 600, live=True))
        self.picture: Picture | None = None
        self._value: BackgroundValue[Picture] = BackgroundValue(executor)
        self._caches: dict[str, Cache] = {}
        self._state: object = None
        self._rested_from = 0.0

    @property
    def busy(self) -> bool:
        return self._value.busy

    def poll(self) -> bool:
        """Whether a new picture has arrived."""
        if arrived := self._value.poll():
            old, self.picture = self.picture, self._value.value
            if old is not None and self.picture is not None and old.frames != self.picture.frames:
                self._rested_from = time.monotonic()  # the window paints first, or the two would share Python's lock
        return arrived

    def request(self, document: Document, theme: Theme, focus: Focus, gliding: Mixture | None) -> None:
        """Draw these if they are not yet drawn, or else go on with any frame that is unfinished."""
        viewports, now = {view: self.viewports[view] for view in document.view.stage}, time.monotonic()
        run = (document.step or document.run, document.run_identity, document.half, document.at_end, document.method)
        state = (
            document.data,
            run,
            document.view,
            document.names,
            document.grouping,
            document.cut_off,
            document.replicates,
            theme,
            focus,
            viewports,
            gliding,
        )
        last = self.picture if state == self._state else None
        if state == self._state and not (last and last.unfinished and now - self._rested_from > REDRAW_SECONDS):
            return
        self._state, self._rested_from = state, now
        caches = self._caches = {view: self._caches.get(view) or Cache() for view in viewports}

        def draw() -> Picture:
            scene = last.scene if last else scene_of(document, theme, focus, gliding)
            frames = {view: frame for view, frame in last.frames.items() if not frame.unfinished} if last else {}
            for view in viewports.keys() - frames.keys():
                try:
                    frames[view] = compose(scene, viewports[view], caches[view], view)
                except InputError as error:
                    frames[view] = _message(str(error), scene, viewports[view])
            return Picture(document, scene, frames, {view: VIEWS[view].controls(scene) for view in viewports})

        self._value.request(object(), draw)


def _message(words: str, scene: Scene, viewport: Viewport) -> Frame:
    """Why a view has nothing to draw."""
    lines = wrapped(words, min(viewport.width / 1.4, 470))
    texts = tuple(
        Text(0, 0, line, rgba(scene.theme.muted), size=1.15, shift=(0, 1.3 * LINE_PIXELS * (len(lines) / 2 - at)))
        for at, line in enumerate(lines)
    )
    return Frame(Limits(-1, 1, -1, 1), "", "", texts, x_ticks=(), y_ticks=(), axis_lines=False)
