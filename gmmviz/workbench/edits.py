"""Edits of the data and the settings, each a function from a document to a document."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from gmmviz.model.em import Step
from gmmviz.model.groups.grouping import Grouping
from gmmviz.model.method import Method
from gmmviz.model.mixture import Mixture
from gmmviz.model.observations.rows import require_columns
from gmmviz.scene.scene import View
from gmmviz.scene.viewport import BLANK
from gmmviz.workbench.dataset import Dataset
from gmmviz.workbench.document import GIVEN, Document, Run

MOST_BRANCHES = 8


def opened(document: Document, data: Dataset, k: int | None = None) -> Document:
    """A fresh document for other data. Only K and the choice of layers carry over, and never a lesson's."""
    document = document.before_lesson or document
    old, columns = document.view, len(data.outputs)
    view = View(
        pair=(0, 1) if columns <= 6 or data.recipe.rotates else None,
        limits=None if data.rows else BLANK,
        equal_scales=not data.rows or data.columns == ("x", "y"),
        stage=("data", "images") if data.images else ("data",),
        masses=old.masses,
        contours=old.contours,
        shading=old.shading,
        trails=old.trails,
        regions=old.regions,
    )
    fresh = Document(data, k or min(document.k, 9), view=view)
    return restarted(fresh) if data.rows else fresh


def with_run(document: Document, run: Run | None, half: int = 0) -> Document:
    """Show another run. The old one is kept as a branch if it went past its start."""
    if run and run.start:  # a document with a model of other columns could be neither drawn nor opened again
        require_columns(np.empty((0, len(document.data.outputs))), run.start.columns)
    old, branches, by_class = document.run, document.branches, document.class_of is not None
    if old is not None and (document.index or len(old.steps) > 2) and not by_class:
        branches = (*branches, old)
    # One optimum is one curve, however often it is picked.
    last = run.steps[-1] if run and run.steps else None
    branches = tuple(branch for branch in branches if branch.steps[-1] is not last)[-MOST_BRANCHES:]
    document = replace(document, run=run, half=half, branches=branches, names=() if by_class else document.names)
    # Groups stay for as long as the same components do.
    if (grouping := document.grouping) and not (run and run.start and run.start.k == grouping.k and not run.steps):
        document = replace(document, grouping=None)
    if run is None:
        return document
    if by_class and run.class_of is None and document.view.colouring == "label":
        document = document.viewing(colouring="blend")  # in the classes' colours, an E-step would seem to do nothing
    k = run.start.k if run.start is not None and run.class_of is None else document.k
    return replace(document, k=k, method=run.method, names=document.names[:k])


def restarted(document: Document) -> Document:
    """From a start of the chosen kind and seed, which the model thread makes. Names and locks go with the old one."""
    method = replace(document.method, locks=frozenset())
    return replace(with_run(document, Run(method, kind=document.start, seed=document.seed)), names=())


def with_new_start(document: Document) -> Document:
    document.data.points.require_room_for(document.k)
    return restarted(replace(document, seed=document.seed + (document.run is not None)))


def with_start(document: Document, **changes: Any) -> Document:
    """Another kind of start, or another seed."""
    document = replace(document, **changes)
    return restarted(document) if document.run is not None and document.data.rows else document


def reset(document: Document) -> Document:
    run = document.run
    if run is None or not run.first_iteration:
        return replace(document, half=0)
    return with_run(document, Run(run.method, run.origin or run.start, run.kind, run.seed))


def with_mixture(document: Document, mixture: Mixture, method: Method | None = None) -> Document:
    """EM goes on from parameters that the user has set."""
    run = Run(method or document.method, mixture, GIVEN, document.seed, document.iteration)
    return with_run(document, run, half=min(document.half, 1))


def with_start_and_method(document: Document, start: Mixture | None, method: Method | None) -> Document:
    """A new run from iteration 0. What is not given is the present run's."""
    run = document.run
    if start is None and run is not None:
        start = run.origin or run.start
    if method not in (None, document.method):
        document = replace(document, optima=())
    if start is None:
        return restarted(replace(document, method=method or document.method))
    return with_run(replace(document, grouping=None), Run(method or document.method, start, GIVEN, document.seed))


def with_steps(document: Document, steps: Sequence[Step], method: Method) -> Document:
    """The end of a run that a search has found."""
    run = Run(method, steps[0].mixture, document.start, document.seed, searched=True, steps=tuple(steps))
    # A locked component keeps its number, and so its name.
    names = tuple(name * (k in dict(method.locks)) for k, name in enumerate(document.names[: steps[0].mixture.k]))
    return replace(with_run(document, run, half=2 * len(steps) - 1), names=names if any(names) else ())


def with_branch(document: Document, branch: Run, index: int) -> Document:
    return with_run(document, branch).at(index)


def with_groups(document: Document, change: Callable[..., Grouping], *arguments: Any) -> Document:
    """`change` is a method of `Grouping`, such as `cut` or `joined`."""
    return document if document.grouping is None else replace(document, grouping=change(document.grouping, *arguments))


def with_data(document: Document, data: Dataset) -> Document:
    """Other rows in the same columns. EM goes on from the present parameters, on a new curve."""
    old, mixture = document.run, document.mixture
    run = None
    if old is not None and old.class_of is None and (data.rows or old.kind == GIVEN):
        run = Run(old.method, mixture, old.kind, old.seed, document.iteration, old.origin or old.start)
    kept = document if run else replace(document, names=(), grouping=None)
    return replace(without_results(kept), data=data, run=run, half=min(document.half, 1) if run else 0)


def with_columns(document: Document, data: Dataset) -> Document:
    """Other columns, transforms or roles of the same table. The fit starts again only if what is fitted has changed."""
    old = document.data
    if (data.columns, data.limits) != (old.columns, old.limits) or data.transform is not old.transform:
        method = replace(document.method, locks=frozenset())
        fresh = replace(
            opened(document, data, document.k),
            method=method,
            start=document.start,
            seed=document.seed,
            before_lesson=document.before_lesson,
            identity=document.identity,
        )
        return restarted(fresh) if data.rows else fresh
    if (data.weight_column, data.sampling_weights) != (old.weight_column, old.sampling_weights):
        return with_data(document, data)
    if document.class_of:
        document = with_run(document, None)
    return replace(document, data=data)


def with_k(document: Document, k: int) -> Document:
    mixture = document.mixture
    if document.run is None:
        return replace(document, k=k, optima=())
    if not document.data.rows and mixture is not None:
        return with_typed_model(replace(document, k=k, names=()))
    document.data.points.require_room_for(k)
    return restarted(replace(document, k=k, optima=()))


def with_method(document: Document, **changes: Any) -> Document:
    """A new covariance type starts again, unless the user made the start; other changes go on from here."""
    method, run, mixture = document.method.changed(**changes), document.run, document.mixture
    if method.noise:
        _ = document.data.points  # noise is spread over the rows, so there must be some
    document = replace(document, method=method, optima=(), ratio_test=None)
    if run is None:
        return document
    if mixture is None or run.class_of is not None or (run.kind != GIVEN and changes.keys() == {"covariance"}):
        return restarted(document)
    # Reset still goes to the first guess, so that two methods can be watched from one start.
    onward = Run(method, mixture, GIVEN, document.seed, document.iteration, run.origin or run.start)
    return with_run(document, onward, half=min(document.half, 1))


def with_typed_model(document: Document) -> Document:
    """Plain round components in a row, for the user to type over."""
    k, columns = document.k, len(document.data.outputs)
    means = np.outer(2.0 + 3 * np.arange(k), np.ones(columns))
    mixture = Mixture(np.full(k, 1 / k), means, np.tile(np.eye(columns), (k, 1, 1)))
    return with_mixture(document, mixture, Method(document.method.covariance)).viewing(limits=None)


def without_results(document: Document) -> Document:
    """Likelihoods on other rows cannot be compared with those to come."""
    return replace(document, branches=(), optima=(), sweep=None, bootstrap=None, ratio_test=None)
