"""A fit's parameters in the form that the next program wants."""

from pathlib import Path

import numpy as np

from gmmviz.data.tabular import Cell, latex_number, latex_text, spreadsheet_bytes, table_text
from gmmviz.explain.summary import component_table, digits_for, transform_words
from gmmviz.files.atomic import Destination, Protected, kind_of, write_bytes, write_text
from gmmviz.files.json_file import json_text
from gmmviz.files.model_file import fit_to_json, save_model
from gmmviz.files.scripts import SCRIPTS, script
from gmmviz.fitting.fit import Fit
from gmmviz.language import _

ENDINGS = {"json": "json", "npz": "npz", "csv": "csv", "tex": "latex", "py": "python", "r": "r"}


def parameters_text(fit: Fit, kind: str, rows: bool = False) -> str:
    """`kind` is one of the values of ENDINGS, other than "npz". With `rows`, a script holds the fitted rows."""
    return script(fit, kind, rows) if kind in SCRIPTS else {"json": _json, "csv": _csv, "latex": _latex}[kind](fit)


def parameters_kind(path: Destination) -> str:
    """What the name's ending asks for. A name with none gets the model file."""
    return ENDINGS[kind_of(path, ENDINGS)] if Path(path).suffix else "json"


def save_parameters(fit: Fit, path: Destination, protect: Protected = (), *, rows: bool = False) -> None:
    kind = parameters_kind(path)
    if kind in ("json", "npz"):
        save_model(fit, path, protect)
    elif kind == "csv":
        write_bytes(path, spreadsheet_bytes(_csv(fit)), [*protect, *fit.protected])
    else:
        write_text(path, parameters_text(fit, kind, rows), [*protect, *fit.protected])


def _json(fit: Fit) -> str:
    return json_text(fit_to_json(fit))


def _csv(fit: Fit) -> str:
    """A row for each component, with every digit."""
    mixture, names = fit.mixture, fit.outputs
    columns: list[tuple[str, list[Cell]]] = [("component", list(fit.labels)), ("weight", mixture.priors.tolist())]
    columns += [(f"mean_{name}", mixture.means[:, d].tolist()) for d, name in enumerate(names)]
    columns += [(f"sd_{name}", mixture.standard_deviations[:, d].tolist()) for d, name in enumerate(names)]
    pairs, covariances = zip(*np.triu_indices(mixture.columns), strict=True), mixture.covariances
    columns += [(f"covariance_{names[a]}_{names[b]}", covariances[:, a, b].tolist()) for a, b in pairs]
    if (intervals := fit.intervals) is not None:
        ranges = [("weight", intervals.weights)]
        ranges += [(f"mean_{name}", intervals.means[:, d]) for d, name in enumerate(names)]
        ranges += [(f"sd_{name}", intervals.standard_deviations[:, d]) for d, name in enumerate(names)]
        for name, ends in ranges:
            for end, values in zip(("low", "high"), ends.T, strict=True):
                columns.append((f"{name}_{end}_{100 * intervals.level:g}%", values.tolist()))
    if (noise := mixture.noise) is not None:
        for end, limits in (("low", noise.low), ("high", noise.high)):
            for name, limit in zip(names, limits, strict=True):
                columns.append((f"noise_{end}_{name}", [*[None] * fit.k, limit]))
    if fit.notable_groups is not None:
        columns.append(("component_group", (fit.groups + 1).tolist()))
    rows = [[cells[term] if term < len(cells) else None for _name, cells in columns] for term in range(len(fit.labels))]
    return table_text([name for name, _cells in columns], rows, "csv")


def _latex(fit: Fit) -> str:
    """A fragment for a paper. It needs the amsmath package."""
    mixture, covariances, digits = fit.mixture, fit.mixture.covariances, digits_for(fit)

    def matrix(values: np.ndarray) -> str:
        if values.size == 1:
            return latex_number(values.item(), digits)
        body = r" \\ ".join(" & ".join(latex_number(value, digits) for value in row) for row in values.tolist())
        return rf"\left(\begin{{array}}{{{'r' * values.shape[1]}}} {body} \end{{array}}\right)"

    spread = r"\sigma^2" if mixture.columns == 1 else r"\Sigma"
    density = rf"p(x) = \sum_{{k=1}}^{{{fit.k}}} \pi_k \, \mathcal{{N}}(x \mid \mu_k, {spread}_k)"
    lines = [
        rf"\pi_{{{k + 1}}} &= {latex_number(mixture.weights[k], 4)}, & \mu_{{{k + 1}}} &= "
        rf"{matrix(mixture.means[k][:, None])}, & {spread}_{{{k + 1}}} &= {matrix(covariances[k])}"
        for k in range(fit.k)
    ]
    if mixture.noise is not None:
        density += r" + \pi_0 / V"
        volume = latex_number(-mixture.noise.log_density, digits)
        lines.append(rf"\pi_0 &= {latex_number(mixture.noise.weight, 4)}, & \log V &= {volume}")
    notes = [_("Here $x$ is ({columns}).").format(columns=latex_text(", ".join(fit.outputs)))]
    if fit.transform is not None:
        notes.append(latex_text(transform_words(fit.transform)))
    if any(fit.names):
        names = latex_text(", ".join(fit.labels[: fit.k]))
        notes.append(_("The components are, in order: {names}.").format(names=names))
    parts = [r"% Needs \usepackage{amsmath}", rf"\[ {density} \]", *notes, r"\begin{align*}", " \\\\\n".join(lines)]
    parts.append(r"\end{align*}")
    if fit.intervals is not None:
        parts.append(table_text(*component_table(fit), "latex", digits).rstrip())
    if any(letter.isalpha() and letter > "\u024f" for letter in "".join(parts)):  # beyond the Latin alphabets
        parts.insert(1, "% Some names need XeLaTeX or LuaLaTeX, with a font that has their script")
    return "\n".join(parts) + "\n"
