"""The model-selection chart and the likelihood curve."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from gmmviz.errors import InputError
from gmmviz.figures.margins import Entry, add_caption, add_legend
from gmmviz.files.describe import CRITERION_NAMES
from gmmviz.model.covariance import FAMILIES
from gmmviz.model.em import Step
from gmmviz.model.selection import NEAR_TIE, Candidate, Sweep
from gmmviz.scene.theme import Theme

# Each family has a marker as well as a colour, so that the chart survives printing in grey.
MARKERS = "osD^v<>phP*Xd8"
MOST_MARKED_STEPS = 60


def draw_sweep(sweep: Sweep, ax: Axes, theme: Theme) -> None:
    scored = [candidate for candidate in sweep.candidates if np.isfinite(candidate.scores[sweep.criterion])]
    best, criterion = sweep.best, CRITERION_NAMES[sweep.criterion]
    if best is None or not scored:
        raise InputError("There are no models to chart yet. Compare some first.")

    def places(candidates: Sequence[Candidate]) -> tuple[list[int], list[float]]:
        return [each.k for each in candidates], [each.scores[sweep.criterion] for each in candidates]

    entries: list[Entry] = []
    for index, name in enumerate(FAMILIES):
        if family := sorted((each for each in scored if each.method.covariance == name), key=lambda each: each.k):
            ks, scores = places(family)
            flawed = np.array([each.flaw is not None for each in family])
            chosen = name == best.method.covariance
            look = {"marker": MARKERS[index % len(MARKERS)], "markersize": 3.5, "markeredgewidth": 0.6}
            sound = np.where(flawed, np.nan, scores)
            (line,) = ax.plot(ks, sound, color=theme.component(index), lw=0.7 + 0.9 * chosen, zorder=2 + chosen, **look)
            ax.plot(ks, np.where(flawed, scores, np.nan), ls="", color=theme.grey, fillstyle="none", zorder=1, **look)
            entries.append((line, name))
    ring = {"ls": "", "marker": "o", "fillstyle": "none", "zorder": 4}
    ax.plot(*places([best]), markersize=11, markeredgewidth=1.2, color=theme.ink, **ring)
    ax.plot(*places(sweep.near_ties), markersize=8, markeredgewidth=0.6, color=theme.muted, **ring)

    # A poor model can score thousands worse, which would flatten the differences that matter.
    scores = places([each for each in scored if each.flaw is None] or scored)[1]
    low = min(scores)
    reach = max(float(np.quantile(scores, 0.5 if len(entries) > 4 else 0.8, method="higher")) - low, 6 * NEAR_TIE)
    ax.set_ylim(low - 0.1 * reach, low + 1.15 * reach)
    ks = places(scored)[0]
    ax.set_xlim(min(ks) - 0.4, max(ks) + 0.4)
    _finish(ax, theme, "Number of components, K", f"{criterion[0].upper()}{criterion[1:]} (lower is better)")
    add_legend(ax, "Covariance", entries, handle=1.8)
    notes = [f"Ringed: K = {best.k}, {best.method.covariance}, {criterion} {best.scores[sweep.criterion]:.1f}"]
    notes += [f"small rings are within {NEAR_TIE:g} of it"] * bool(sweep.near_ties)
    notes += ["hollow grey marks are degenerate fits"] * any(each.flaw for each in scored)
    if beyond := sum(not low - 0.1 * reach <= score <= low + 1.15 * reach for score in places(scored)[1]):
        notes.append(f"{beyond} of {len(scored)} off the scale")
    add_caption(ax, " · ".join(notes))


def draw_likelihood(steps: Sequence[Step], ax: Axes, theme: Theme) -> None:
    if not steps:
        raise InputError("There is no run to chart yet. Take a step first.")
    iterations, last = [step.iteration for step in steps], steps[-1]
    look = {"marker": "o" * (len(steps) <= MOST_MARKED_STEPS), "markersize": 3, "lw": 1.3}
    (likelihood,) = ax.plot(iterations, [step.log_likelihood for step in steps], color=theme.accent, **look)
    _finish(ax, theme, "Iteration", "Log-likelihood")
    if any(step.objective != step.log_likelihood for step in steps):
        (objective,) = ax.plot(iterations, [step.objective for step in steps], color=theme.warning, ls="--", **look)
        add_legend(ax, "", [(likelihood, "Log-likelihood"), (objective, "Objective that the method raises")], handle=2)
    state = "Converged" if last.converged else "Not yet converged"
    add_caption(ax, f"{state} at iteration {last.iteration:,} · log L = {last.log_likelihood:.3f}".replace("-", "−"))


def _finish(ax: Axes, theme: Theme, across: str, up: str) -> None:
    ax.set(xlabel=across, ylabel=up, axisbelow=True)
    ax.xaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10], min_n_ticks=1))
    ax.ticklabel_format(axis="y", useOffset=False)
    ax.grid(axis="y", color=theme.border, linewidth=0.4)
    ax.spines[["top", "right"]].set_visible(False)
