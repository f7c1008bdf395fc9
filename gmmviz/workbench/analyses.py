"""The long computations: best fit, choosing K, groups and the bootstrap. Each shows its progress in the document."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from gmmviz.fitting.choice import FIRST_KS, compare, families_named
from gmmviz.fitting.locked import compare_locked, possible_ks
from gmmviz.fitting.screening import screened
from gmmviz.language import _
from gmmviz.model.groups.grouping import Grouping
from gmmviz.model.groups.joining import find_groups
from gmmviz.model.observations.points import Points
from gmmviz.model.search import best_fit as search
from gmmviz.model.selection import bootstrap
from gmmviz.model.selection import sweep as selection
from gmmviz.model.selection.ranking import Candidate
from gmmviz.workbench import edits
from gmmviz.workbench.bench import Bench
from gmmviz.workbench.document import Document
from gmmviz.workbench.jobs import Report

REPLICATES = 200
SAMPLES = 100
HELD_OUT_KS = (1, 3, 10)


def follow(
    bench: Bench, title: str, snapshots: Callable[[Points], Iterator[Any]], apply: Callable[[Document, Any], Document]
) -> None:
    """Put each snapshot into the document with `apply`. All of them together are one undo entry."""
    data, recorded = bench.document.data, False

    def work(report: Report) -> None:
        for snapshot in snapshots(data.points):
            report(snapshot)

    def on_report(snapshot: Any) -> None:
        nonlocal recorded
        if (changed := apply(bench.document, snapshot)) is not bench.document:
            if not recorded:
                bench.history.record(title, bench.document)
            recorded = True
            bench.show(changed)

    bench.pause()
    bench.start_task(title, work, on_report=on_report)


def best_fit(bench: Bench) -> None:
    before = bench.document

    def apply(document: Document, found: search.Search) -> Document:
        if not found.optima or (document.optima and document.optima[0] is found.optima[0] and found.done < 1):
            return document
        # Built on the document as it was, so that each interim best fit does not become a branch.
        shown = edits.with_steps(before, found.optima[0].steps, before.method)
        return replace(shown, view=document.view, optima=found.optima)

    held = before.mixture if before.method.locks else None
    follow(
        bench, _("Best fit"), lambda points: search.search(points, before.k, before.method, before.seed, held), apply
    )


def with_candidate(document: Document, candidate: Candidate) -> Document:
    return replace(edits.with_steps(document, candidate.optimum.steps, candidate.method), optima=())


def comparison(
    document: Document, ks: Sequence[int] | None, covariances: Sequence[str], criterion: str = "bic"
) -> Iterator[selection.Sweep]:
    """As `gmmviz.fit` makes it. Every model keeps the locked values of the mixture on show."""
    data, method, held = document.data, document.method, document.mixture
    if not method.locks or method.k_means or held is None:
        return compare(data, method, ks, covariances, criterion, document.seed)
    families = families_named(covariances, held.columns, method.variational)
    ks = possible_ks(ks or FIRST_KS, held, method)
    return compare_locked(data.points, ks, families, method, held, criterion, document.seed)


@dataclass(frozen=True)
class _Choice:
    done: float
    sweep: selection.Sweep
    grouping: Grouping | None = None


def choose_k(
    bench: Bench,
    ks: Sequence[int] | None = None,
    covariances: Sequence[str] = ("all",),
    criterion: str = "bic",
    title: str = "",
) -> None:
    """Compare models, load the best, and find its groups. The defaults are the automatic choice of `gmmviz.fit`."""
    data = bench.document.data
    if ks is None and not bench.document.method.locks and (narrower := screened(data)) is not data:
        if not bench.edit(_("Set columns aside"), edits.with_columns, narrower):
            return
        bench.notify(_("Set aside {columns}. The findings say why.").format(columns=", ".join(narrower.set_aside)))
    before = bench.document

    def snapshots(points: Points) -> Iterator[_Choice]:
        for sweep in comparison(before, ks, covariances, criterion):
            best = sweep.best if sweep.done == 1 else None
            grouping = None if best is None else find_groups(points, best.optimum.step.mixture, best.method).grouping
            yield _Choice(sweep.done, sweep, grouping)

    def apply(document: Document, choice: _Choice) -> Document:
        document, best, grouping = replace(document, sweep=choice.sweep), choice.sweep.best, choice.grouping
        if best is None or grouping is None:
            return document
        return replace(with_candidate(document, best), grouping=grouping if grouping.informative else None)

    follow(bench, title or _("Choose K"), snapshots, apply)


def held_out(bench: Bench) -> None:
    """Compare the present K with a spread of smaller ones, on rows that are left out of the fit."""
    k, method = bench.document.k, bench.document.method
    choose_k(bench, [*(smaller for smaller in HELD_OUT_KS if smaller < k), k], [method.covariance], "held-out")


def group_components(bench: Bench) -> None:
    """Find the groups of the mixture on show."""
    bench.pause()
    data, mixture, method = bench.document.data, bench.document.mixture, bench.document.method
    assert mixture is not None

    def show(grouping: Grouping) -> None:
        if (present := bench.document.mixture) is not None and present.k == grouping.k:
            bench.edit(_("Group components"), replace, grouping=grouping)

    bench.start_task(
        _("Group components"), lambda report: find_groups(data.points, mixture, method, report).grouping, on_result=show
    )


def load_candidate(bench: Bench, candidate: Candidate) -> None:
    """Show one model of the comparison, after finishing it if need be."""
    compared, seed = bench.document.sweep, bench.document.seed
    if candidate.final or compared is None or candidate not in compared.candidates:
        bench.pause()
        bench.edit(_("Load model"), with_candidate, candidate)
        return
    place = compared.candidates.index(candidate)

    def apply(document: Document, sweep: selection.Sweep) -> Document:
        if not sweep.candidates[place].final:
            return document
        return with_candidate(replace(document, sweep=replace(sweep, done=compared.done)), sweep.candidates[place])

    follow(bench, _("Load model"), lambda points: selection.finish_models(points, compared, seed, [candidate]), apply)


def finish_comparison(bench: Bench, then: Callable[[selection.Sweep], object]) -> None:
    """Make every score of the comparison final, and pass it to `then`."""
    compared, seed = bench.document.sweep, bench.document.seed
    assert compared is not None

    def apply(document: Document, sweep: selection.Sweep) -> Document:
        if not sweep.unfinished:
            then(sweep)
        return replace(document, sweep=replace(sweep, done=compared.done)) if compared.unfinished else document

    follow(bench, _("Finish models"), lambda points: selection.finish_models(points, compared, seed), apply)


def intervals(bench: Bench) -> None:
    bench.pause()
    step, method, seed = bench.document.step, bench.document.method, bench.document.seed
    assert step is not None
    follow(
        bench,
        _("Bootstrap"),
        lambda points: bootstrap.bootstrap(points, step.mixture, method, REPLICATES, seed),
        lambda document, replicates: replace(document, bootstrap=(step, replicates)),
    )


def ratio_test(bench: Bench) -> None:
    k, method, seed = bench.document.k, bench.document.method, bench.document.seed
    follow(
        bench,
        _("Test {k} against {next}").format(k=k, next=k + 1),
        lambda points: bootstrap.ratio_test(points, k, method, seed=seed),
        lambda document, test: replace(document, ratio_test=test if test.done == 1 else None),
    )


def sample(bench: Bench, count: int = SAMPLES) -> None:
    """Draw more points from the mixture on show, beside any already drawn from it."""
    bench.pause()
    mixture = bench.document.mixture
    assert mixture is not None
    kept = bench.focus.samples_of(mixture)
    points, components = mixture.sample(count, seed=bench.document.seed + (len(kept[0]) if kept else 0))
    if kept is not None:
        points, components = np.concatenate((kept[0], points)), np.concatenate((kept[1], components))
    bench.set_focus(samples=(mixture, points, components))
