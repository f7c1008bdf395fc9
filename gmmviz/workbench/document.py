"""All of a user's work as one immutable value, so that undo is a stack of documents that share their arrays."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING

from gmmviz.data.audio.mfcc import Recording
from gmmviz.model.diagnostics.misfit import Baseline
from gmmviz.model.em import Step
from gmmviz.model.groups.grouping import Grouping
from gmmviz.model.membership.cut_offs import CROSSING, Rule
from gmmviz.model.method import Method
from gmmviz.model.mixture import Mixture
from gmmviz.model.search.best_fit import Optimum
from gmmviz.model.search.starts import STARTS
from gmmviz.model.selection.bootstrap import Bootstrap, RatioTest
from gmmviz.model.selection.sweep import Sweep
from gmmviz.scene.scene import View, collapsed_components
from gmmviz.scene.viewport import BLANK
from gmmviz.workbench.dataset import Dataset

if TYPE_CHECKING:  # the launch does not need the classifier
    from gmmviz.fitting.classes import Classes

GIVEN = "given"


@dataclass(frozen=True, eq=False)
class Run:
    """One unbroken sequence of EM steps, on one set of rows, by one method."""

    method: Method
    start: Mixture | None = None  # None until the model thread has made it
    kind: str = GIVEN  # how the start was made: one of STARTS, or GIVEN
    seed: int = 0
    first_iteration: int = 0  # above 0 where the run takes over from another, after an edit
    origin: Mixture | None = None  # where Reset goes, if not to `start`
    searched: bool = False
    steps: tuple[Step, ...] = ()  # those computed so far
    class_of: tuple[int, ...] | None = None  # each component's class; such a run is complete as it stands
    classes: "Classes | None" = None  # with `class_of`: the classifier that the run ends in, with its held-out figures
    attempts: tuple[Mixture, ...] = ()  # what a student's own function makes of each step, drawn beside it
    fitted_to: Baseline | None = None  # how `start` fared on its own rows, if it is a saved model
    identity: object = field(default_factory=object)  # the same as the run grows

    @property
    def finished(self) -> bool:
        return bool(self.steps) and (self.steps[-1].converged or self.class_of is not None)


@dataclass(frozen=True, eq=False)
class Document:
    data: Dataset = field(default_factory=Dataset.blank)
    k: int = 3
    method: Method = field(default_factory=Method)
    start: str = STARTS[0]
    seed: int = 0
    names: tuple[str, ...] = ()
    view: View = field(default_factory=lambda: View(limits=BLANK, equal_scales=True))
    run: Run | None = None
    # The playhead, in half-steps: 2i shows step i's parameters before their E-step, and 2i + 1 after it.
    half: int = 0
    branches: tuple[Run, ...] = ()  # earlier runs on the same rows
    optima: tuple[Optimum, ...] = ()
    sweep: Sweep | None = None
    bootstrap: tuple[Step, Bootstrap] | None = None  # with the step that it was made for
    ratio_test: RatioTest | None = None
    unknown: tuple[str, Recording] | None = None  # a recording whose speaker is asked for, and what to call it
    grouping: Grouping | None = None  # of the components on show
    cut_off: Rule = CROSSING
    before_lesson: "Document | None" = None  # on a lesson's page: the user's own work, which the lesson replaced
    identity: object = field(default_factory=object)  # the same through every edit, until other data is opened

    @property
    def from_lesson(self) -> bool:
        return self.before_lesson is not None

    @property
    def run_identity(self) -> object:
        """The same for as long as one run is on stage, however it grows; None when there is no run."""
        return self.run.identity if self.run else None

    @property
    def index(self) -> int:
        return self.half // 2

    @property
    def step(self) -> Step | None:
        """The step on show. A typed model with no points has none."""
        return self.run.steps[self.index] if self.run is not None and self.run.steps else None

    @property
    def mixture(self) -> Mixture | None:
        return self.step.mixture if self.step else self.run.start if self.run else None

    @property
    def classes(self) -> "Classes | None":
        return self.run.classes if self.run else None

    @property
    def class_of(self) -> tuple[int, ...] | None:
        """Each component's class, where there is one mixture per class."""
        return self.run.class_of if self.run else None

    @cached_property
    def collapsed(self) -> tuple[int, ...]:
        """Among classes a floor is there to smooth, so resting on it is no fault."""
        if self.step is None or self.run is None or self.class_of:
            return ()
        return collapsed_components(self.data.points, self.step, self.run.method)

    @property
    def e_step_is_next(self) -> bool:
        return self.half % 2 == 0

    @property
    def colours_from(self) -> Mixture | None:
        """The mixture of the last E-step."""
        if self.run is None or not self.half:
            return None
        return self.run.steps[(self.half - 1) // 2].mixture if self.run.steps else self.run.start

    @property
    def iteration(self) -> int:
        return self.step.iteration if self.step else self.run.first_iteration if self.run else 0

    @property
    def at_end(self) -> bool:
        """Whether there is nothing left to step to."""
        return self.run is not None and self.run.finished and self.half == 2 * len(self.run.steps) - 1

    @property
    def replicates(self) -> Bootstrap | None:
        """The bootstrap of the step on show."""
        if self.bootstrap is None or self.bootstrap[0] is not self.step or not self.bootstrap[1].replicates:
            return None
        return self.bootstrap[1]

    def at(self, index: int) -> "Document":
        """With the playhead on a whole step. A start is shown before its E-step, as it first was."""
        assert self.run is not None
        index = max(min(index, len(self.run.steps) - 1), 0)
        return replace(self, half=2 * index + bool(index or self.run.first_iteration))

    def name_of(self, component: int) -> str:
        place = self.class_of[component] if self.class_of else component
        return self.names[place] if place < len(self.names) else ""

    def viewing(self, **changes: object) -> "Document":
        return replace(self, view=replace(self.view, **changes))  # type: ignore[arg-type]
