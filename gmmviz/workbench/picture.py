"""From a document to what the canvas shows, and the words that describe it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from gmmviz.arrays import Floats, Integers
from gmmviz.explain.responsibilities import EStep
from gmmviz.language import _, ngettext
from gmmviz.model.mixture import Mixture
from gmmviz.model.selection.criteria import information
from gmmviz.scene.frame import Frame
from gmmviz.scene.scene import Scene
from gmmviz.scene.stage import Control
from gmmviz.scene.theme import LIGHT, Theme
from gmmviz.workbench.dataset import Dataset
from gmmviz.workbench.document import Document


@dataclass(frozen=True, eq=False)
class Focus:
    """What the user is pointing at. It is neither saved nor undone."""

    component: int | None = None
    row: int | None = None
    probe: Floats | None = None  # (D,), as fitted
    highlighted: Integers | None = None  # the rows of a finding
    samples: tuple[Mixture, Floats, Integers] | None = None  # the mixture they came from, the points, their components

    def point(self, data: Dataset) -> Floats | None:
        """The selected row, or else the probe."""
        return self.probe if self.row is None else data.values[self.row]

    def samples_of(self, mixture: Mixture | None) -> tuple[Floats, Integers] | None:
        """The sampled points and their components, if they came from this mixture."""
        return self.samples[1:] if self.samples is not None and self.samples[0] is mixture else None


@dataclass(frozen=True, eq=False)
class Picture:
    """The stage's frames with the very document that they show, so that nothing on screen describes another."""

    document: Document
    scene: Scene
    frames: dict[str, Frame]  # by view
    controls: dict[str, Sequence[Control]]

    @property
    def frame(self) -> Frame | None:
        """That of the Data view."""
        return self.frames.get("data")

    @property
    def unfinished(self) -> bool:
        return any(frame.unfinished for frame in self.frames.values())


def e_step_of(document: Document) -> EStep:
    """The E-step of the run on show."""
    method = document.run.method if document.run else document.method
    return EStep(method, document.data.points if document.step else None)


def scene_of(
    document: Document, theme: Theme = LIGHT, focus: Focus | None = None, gliding: Mixture | None = None
) -> Scene:
    data, run, mixture, focus = document.data, document.run, document.mixture, focus or Focus()
    scene = Scene(
        data.values,
        data.outputs,
        mixture,
        document.colours_from if data.rows else mixture,
        document.view,
        theme,
        start=(run.origin or run.start) if run else None,
        e_step=e_step_of(document),
        names=document.names,
        class_of=document.class_of,
        grouping=document.grouping if document.grouping and document.grouping.informative else None,
        labels=data.labels if document.view.colouring == "label" else None,
        observations=data.observations,
        weights=data.weights,
        steps=run.steps if run else (),
        searched=run is not None and run.searched,
        ghosts=document.replicates.replicates if document.replicates else (),
        truth=data.truth,
        transform=data.transform,
        cut_off=document.cut_off,
        tables=data.samples if "samples" in document.view.stage else (),
        attempts=run.attempts if run else (),
        images=data.images if "images" in document.view.stage else None,
        samples=focus.samples_of(mixture),
        highlighted=focus.highlighted,
        selected=focus.component if mixture and data.drawable and not document.class_of else None,
        probe=focus.point(data),
    )
    scene = scene.at(document.half) if scene.steps else scene
    return replace(scene, mixture=gliding) if gliding else scene


def _size_of(data: Dataset) -> tuple[str, int]:
    """The size of the data in words, and how many rows have something to fit, which a histogram's empty bins do not."""
    table, counted = data.table, data.weight_column is not None and data.weight_column == data.table.count_column()
    if not counted or data.weights is None or any(table.column(name).bounds is None for name in data.columns):
        return ngettext("{count} point", "{count} points", data.rows).format(count=data.rows), data.rows
    words = _("{count:.0f} points in {bins} bins") if (data.weights % 1 == 0).all() else _("{bins} bins")
    return words.format(count=data.weights.sum(), bins=data.rows), int((data.weights > 0).sum())


def status_of(document: Document) -> str:
    data, step, run, method = document.data, document.step, document.run, document.method
    size, usable = _size_of(data)
    parts = [size]
    if step is None or run is None:
        return " · ".join(parts + [_("typed model")] * (document.mixture is not None and not data.rows))
    points = data.points
    if points.rows < usable:
        parts.append(_("{count:,} left out").format(count=usable - points.rows))
    score = (
        f"log L {step.log_likelihood:.3f}" if step.distortion is None else f"{_('k-means')} · J {step.distortion:.6g}"
    )
    parts += [_("Iteration {number}").format(number=step.iteration), score]
    if run.class_of is None and step.distortion is None:
        parameters = method.n_parameters(step.mixture.k, points.columns)
        bic = information(step.log_likelihood, parameters, points.total)[0]
        comparable = data.comparable(bic)
        words = "BIC {bic:.2f}" if comparable is None else _("BIC {bic:.2f} ({comparable:.2f} on the raw scale)")
        parts.append(words.format(bic=bic, comparable=comparable))
    if step.converged:
        parts.append(_("converged"))
    if document.collapsed:
        parts.append(_("{count} collapsed").format(count=len(document.collapsed)))
    return " · ".join(parts)
