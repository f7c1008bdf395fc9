"""The guided lessons: their files, the canvas that each page sets up, and how far a reader has got."""

import tomllib
from dataclasses import dataclass, field, replace
from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np

from gmmviz.data.examples import EXAMPLES
from gmmviz.data.table import Table
from gmmviz.model.method import Method
from gmmviz.model.mixture import Mixture
from gmmviz.model.starts import STARTS
from gmmviz.workbench import edits
from gmmviz.workbench.bench import Bench
from gmmviz.workbench.dataset import Dataset
from gmmviz.workbench.document import Document, Run
from gmmviz.workbench.history import Entry
from gmmviz.workbench.picture import Focus
from gmmviz.workbench.player import MOST_ITERATIONS

END = 2 * MOST_ITERATIONS  # a half-step beyond any lesson's last
COLUMNS = ("x", "y")


@dataclass(frozen=True)
class Setup:
    """A page's whole canvas. It owes nothing to the page before, so pages can be visited in any order."""

    example: str = ""
    points: list[Any] = field(default_factory=list)
    k: int = 0
    method: dict[str, Any] = field(default_factory=dict)
    start: str = STARTS[0]
    seed: int = 0
    model: dict[str, Any] = field(default_factory=dict)  # a typed start: weights, means and covariances
    half_steps: int | str = 0  # already taken, or "all"
    probe: list[float] = field(default_factory=list)
    view: dict[str, Any] = field(default_factory=dict)
    tab: str = "Model"

    @property
    def half(self) -> int:
        return END if self.half_steps == "all" else int(self.half_steps)

    @property
    def source(self) -> object:
        """Equal for setups with the same rows."""
        return self.example, self.points, np.shape(self.model.get("means"))[1:] * (not self.example)

    @property
    def fit(self) -> object:
        """Equal for setups with the same run of EM."""
        return self.source, self.k, self.method, self.start, self.seed, self.model

    def dataset(self) -> Dataset:
        if self.example:
            return Dataset.of(EXAMPLES[self.example].load(), EXAMPLES[self.example].recipe)
        if not self.points:
            return Dataset.blank(COLUMNS[: len(self.model["means"][0])])
        values = np.array(self.points, dtype=float).reshape(len(self.points), -1)
        return Dataset.of(Table.from_array(values, COLUMNS[: values.shape[1]]))

    def document(self, data: Dataset) -> Document:
        method = Method(**self.method)
        typed = (
            Mixture(**{name: np.array(part, dtype=float) for name, part in self.model.items()}) if self.model else None
        )
        run = Run(method, typed) if typed else Run(method, kind=self.start, seed=self.seed)
        opened = edits.opened(Document(), data, typed.k if typed else self.k or EXAMPLES[self.example].k)
        view = {name: _tuples(value) for name, value in self.view.items()}
        return replace(opened, method=method, start=self.start, seed=self.seed, run=run).viewing(
            **{"limits": None} | view
        )


@dataclass(frozen=True)
class Page:
    title: str
    setup: Setup
    text: str
    claims: list[str] = field(default_factory=list)  # what `text` says, for the tests to check
    press: list[str] = field(default_factory=list)
    result: str = ""  # takes the place of `text` once everything has been pressed
    result_claims: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Lesson:
    name: str
    title: str
    pages: tuple[Page, ...]


def _tuples(value: Any) -> Any:
    return tuple(map(_tuples, value)) if isinstance(value, list) else value


def _lesson(name: str, written: dict[str, Any]) -> Lesson:
    shared = written.get("setup", {})
    pages = (Page(**page | {"setup": Setup(**shared | page.get("setup", {}))}) for page in written["page"])
    return Lesson(name, written["title"], tuple(pages))


@cache
def lessons() -> tuple[Lesson, ...]:
    """In teaching order, which is that of the numbers in NN-name.toml."""
    found = [file for file in (files("gmmviz") / "resources" / "lessons").iterdir() if file.name.endswith(".toml")]
    return tuple(
        _lesson(file.name.partition("-")[2].removesuffix(".toml"), tomllib.loads(file.read_text(encoding="utf-8")))
        for file in sorted(found, key=lambda file: file.name)
    )


class Course:
    """A reader's place. Progress is read off the bench, so it is right however a thing was pressed or undone."""

    def __init__(self, bench: Bench) -> None:
        self._bench = bench
        self.lesson = lessons()[0]
        self.number = 0
        self._staged: Document | None = None
        self._entry: Entry | None = None  # the undo entry that holds the user's own work

    @property
    def page(self) -> Page:
        return self.lesson.pages[self.number]

    @property
    def on_stage(self) -> bool:
        """False once other data has been opened, or the lesson undone."""
        return self._staged is not None and self._bench.document.identity is self._staged.identity

    @property
    def _same_run(self) -> bool:
        run, staged = self._bench.document.run, self._staged and self._staged.run
        return run is not None and staged is not None and run.identity is staged.identity

    @property
    def strayed(self) -> bool:
        """Whether the user has changed the points or the model, so that the page's numbers no longer hold."""
        if self._staged is None or self._bench.document.data is not self._staged.data:
            return True
        return not (self._same_run or any(map(self._has_result, self.page.press)))

    def _has_result(self, press: str) -> bool:
        document = self._bench.document
        return {
            "new_start": document.seed == self.page.setup.seed + 1,
            "best_fit": bool(document.optima),
            "choose_k": document.sweep is not None and document.sweep.done == 1,
            "sample": self._bench.focus.samples is not None,
        }.get(press, False)

    @property
    def to_press(self) -> list[str]:
        document, target, half = self._bench.document, self._bench.player.target, self.page.setup.half
        for at, press in enumerate(self.page.press):
            if press in ("half_step", "step", "run"):
                half = {"half_step": half + 1, "step": 2 * (half // 2) + 3, "run": END}[press]
                done = document.at_end or (target or document.half) >= half
            else:
                half, done = 0, self._has_result(press)
            if not done:
                return self.page.press[at:]
        return []

    def turn_to(self, lesson: Lesson, number: int) -> None:
        bench, setup, old = self._bench, lesson.pages[number].setup, self.page.setup
        staged = self._staged if self.on_stage else None
        untouched = staged is not None and not self.strayed
        document = setup.document(staged.data if staged and setup.source == old.source else setup.dataset())
        if staged is not None and lesson is self.lesson:
            document = replace(document, identity=staged.identity)
        if setup.fit == old.fit and self._same_run and (run := bench.document.run) and run.steps:
            document = replace(document, run=run, half=min(setup.half, 2 * len(run.steps) - 1))
        bench.player.pause()
        bench.edit("Lesson", lambda _: document)
        # Pages that the user has not changed need no undo entries, which keeps their own work one Undo away.
        past = bench.history.past
        if untouched and self._entry in past:
            del past[past.index(self._entry) + 1 :]
        self._entry, self._staged, self.lesson, self.number = past[-1], document, lesson, number
        bench.focus = Focus(probe=np.array(setup.probe, dtype=float) if setup.probe else None)
        if setup.half > document.half and not document.at_end:
            bench.player.target = setup.half
