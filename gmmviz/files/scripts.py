"""Scripts that rebuild a model in scikit-learn or mclust and work out its log-likelihood afresh.

A script holds the model and reads the table from a file. The rows go inside it only on request.
Users' names appear only as quoted strings, never in comments or code.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from gmmviz.arrays import Floats
from gmmviz.data.transforms import Transform
from gmmviz.errors import InputError
from gmmviz.files import script_bounds, script_errors
from gmmviz.files import script_templates as templates
from gmmviz.files.script_table import ScriptTable, script_table
from gmmviz.files.script_text import PYTHON, Language, R, r_string, r_strings
from gmmviz.fitting.fit import Fit
from gmmviz.language import _
from gmmviz.model.observations.bounded import Bounded
from gmmviz.model.observations.errors import WithErrors
from gmmviz.model.observations.points import Points
from gmmviz.version import __version__

MOST_CELLS = 10_000_000
DISCOUNTED = "Variational Bayes labels rows by these discounted weights. The density has the plain ones."


def python_script(fit: Fit, rows: bool = False) -> str:
    """A script for scikit-learn. With `rows` it holds the fitted rows too."""
    if fit.censored:
        script_bounds.check(fit)

    def array(values: ArrayLike) -> str:
        return f"np.array({np.asarray(values).tolist()!r})"

    lines = [
        f"# {_title(fit)}",
        "import io" if rows else "import sys\nfrom pathlib import Path",
        "",
        "import numpy as np",
        *[script_bounds.PYTHON_IMPORTS] * fit.censored,
        "from sklearn.mixture import GaussianMixture",
        "",
    ]
    lines += [f"columns = {list(fit.outputs)!r}", f"components = {list(fit.labels)!r}"]
    lines += [f"{name} = {value}" for name, value in _numbers(fit, array, fit.mixture.means, fit.mixture.covariances)]
    density, noise = script_bounds.PYTHON_DENSITY if fit.censored else templates.PYTHON_DENSITY, templates.PYTHON_NOISE
    if fit.deconvolved:
        density, noise = script_errors.PYTHON_DENSITY, script_errors.PYTHON_NOISE
    lines.append(templates.PYTHON_MODEL + density.format(noise=noise * (fit.mixture.noise is not None)))
    if (deciding := fit.posterior_mixture) is not fit.mixture:
        lines.append(f"# {DISCOUNTED}\nmodel.weights_ = {array(deciding.weights)}\n")
    if (transform := fit.transform) is not None:
        lines += [f"raw_columns = {list(fit.columns)!r}", "", "", "def transform(raw):"]
        lines += ['    """New raw rows as the model takes them."""', "    X = np.array(raw, dtype=float)"]
        lines += [
            f"    X[:, {at}] = {cut!r} + (X[:, {at}] - {cut!r}) % {period!r}" for at, cut, period in transform.cuts
        ]
        lines += [f"    X[:, {at}] = np.{name}(X[:, {at}]{divisor})" for at, name, divisor in _warps(transform)]
        lines.append(f"    X = (X - {array(transform.centre)}) / {array(transform.scale)}")
        rotation = "".join(f" @ {array(matrix)}" for matrix in _rotations(transform))
        lines += [f"    return X{rotation}", "", ""]
    if not rows:
        table, d = script_table(fit), len(fit.columns)
        weight = f"{_weight_scale(fit)}np.nan_to_num(rows[:, -1]) @ " if fit.weight_column else ""
        parts = vars(table) | _reading(fit, table, PYTHON, (f"rows[:, :{d}]", f"rows[:, {d} : {2 * d}]"), "transform")
        parts |= {
            "header": 0 if table.has_header else None,
            "columns": list(table.columns),
            "total": weight + _call(fit) if weight else f"{_call(fit)}.sum()",
        }
        parts["cells"] = (script_bounds.PYTHON_CELLS if fit.censored else templates.PYTHON_CELLS).format(**parts)
        lines += [script_bounds.PYTHON_TRANSFORM] * bool(fit.censored and fit.transform)
        lines += [_errors_of(fit, script_errors.PYTHON_READ, PYTHON, array)] if fit.deconvolved else []
        return "\n".join([*lines, templates.PYTHON_READ.format(**parts)])
    points = _points_of(fit)
    lines += [f"# {_rows_comment(fit)}", f'ROWS = """\\\n{_rows_text(points, fit.censored, "nan")}"""']
    lines += ["rows = np.loadtxt(io.StringIO(ROWS), ndmin=2)", "X = rows[:, : len(columns)]"]
    lines += [script_errors.PYTHON_ERRORS] * fit.deconvolved
    lines += ["upper = rows[:, len(columns) : 2 * len(columns)]"] * fit.censored
    total = f"{_call(fit)}.sum()" if points.weights is None else f"rows[:, -1] @ {_call(fit)}"
    return "\n".join([*lines, f"log_likelihood = {total}", 'print(f"log-likelihood: {log_likelihood:.8f}")\n'])


def r_script(fit: Fit, rows: bool = False) -> str:
    """A script for mclust. With `rows` it holds the fitted rows too."""
    if fit.censored:
        script_bounds.check(fit)

    def array(values: ArrayLike) -> str:
        given = np.asarray(values)
        listed = [", ".join(map(repr, row)) for row in given.T.reshape(-1, given.shape[0]).tolist()]
        if given.ndim == 1:
            return f"c({listed[0]})"
        return "array(c(\n  " + ",\n  ".join(listed) + f"\n), dim = c({', '.join(map(str, given.shape))}))"

    mixture = fit.mixture
    lines = [f"# {_title(fit)}", "suppressPackageStartupMessages(library(mclust))", ""]
    lines += [f"columns <- {r_strings(fit.outputs)}", f"components <- {r_strings(fit.labels)}"]
    lines += [f"{name} <- {value}" for name, value in _numbers(fit, array, mixture.means.T, mixture.covariances.T)]
    noise = "parameters$pro <- c(weights, noise_weight)\nparameters$Vinv <- 1 / prod(noise_widths)\n"
    noisy = mixture.noise is not None
    density = (
        script_errors.R_DENSITY if fit.deconvolved else script_bounds.R_DENSITY if fit.censored else templates.R_DENSITY
    )
    lines.append(templates.R_MODEL + noise * noisy + density.format(noise=templates.R_NOISE * noisy))
    if (deciding := fit.posterior_mixture) is not mixture:
        lines.append(f"# {DISCOUNTED}\nparameters$pro <- {array(deciding.priors)}\n")
    if (transform := fit.transform) is not None:
        lines += [f"raw_columns <- {r_strings(fit.columns)}", "", "# New raw rows as the model takes them."]
        lines += ["transform_rows <- function(raw) {", "  X <- as.matrix(raw)"]
        for at, cut, period in transform.cuts:
            lines.append(f"  X[, {at + 1}] <- {cut!r} + (X[, {at + 1}] - {cut!r}) %% {period!r}")
        lines += [
            f"  X[, {at + 1}] <- {name.replace('arc', 'a')}(X[, {at + 1}]{divisor})"
            for at, name, divisor in _warps(transform)
        ]
        lines.append(f"  X <- scale(X, {array(transform.centre)}, {array(transform.scale)})")
        lines += ["  X" + "".join(f" %*% {array(matrix)}" for matrix in _rotations(transform)), "}", ""]
    if not rows:
        table, raw = script_table(fit), f"rows[, 1:{len(fit.columns)}, drop = FALSE]"
        parts = vars(table) | _reading(fit, table, R, (raw, "rows[, d + 1:d, drop = FALSE]"), "transform_rows")
        parts |= {name: r_string(getattr(table, name)) for name in ("name", "separator", "decimal")}
        columns = (r_string(each) if isinstance(each, str) else str(each + 1) for each in table.columns)
        weight = f"{_weight_scale(fit)}pmax(rows[, ncol(rows)], 0, na.rm = TRUE) * " if fit.weight_column else ""
        parts |= {
            "header": str(table.has_header).upper(),
            "columns": f"c({', '.join(columns)})",
            "encoding": 'encoding = "UTF-8"'
            if table.encoding == "utf-8"
            else f"fileEncoding = {r_string(table.encoding)}",
            "total": f"sum({weight}{_call(fit)})",
            "cells": script_bounds.R_CELLS.format(**parts) if fit.censored else templates.R_CELLS,
        }
        lines += [script_bounds.R_TRANSFORM] * bool(fit.censored and fit.transform)
        lines += [_errors_of(fit, script_errors.R_READ, R, array)] if fit.deconvolved else []
        return "\n".join([*lines, templates.R_READ.format(**parts)])
    points = _points_of(fit)
    lines += [
        f"# {_rows_comment(fit)}",
        f'cells <- scan(quiet = TRUE, text = "\n{_rows_text(points, fit.censored, "NA")}")',
    ]
    lines += [f"rows <- matrix(cells, nrow = {points.rows}, byrow = TRUE)", "X <- rows[, 1:d, drop = FALSE]"]
    lines += [script_errors.R_ERRORS] * fit.deconvolved + ["upper <- rows[, d + 1:d, drop = FALSE]"] * fit.censored
    total = f"sum({_call(fit)})" if points.weights is None else f"sum(rows[, ncol(rows)] * {_call(fit)})"
    return "\n".join(
        [*lines, f"log_likelihood <- {total}", 'cat(sprintf("log-likelihood: %.8f\\n", log_likelihood))\n']
    )


def _reading(fit: Fit, table: ScriptTable, language: Language, raw: tuple[str, str], transform: str) -> dict[str, str]:
    """The parts of the code that reads the table. `raw` is the code for the values or lower ends, and the upper."""
    transform = "transform_ends" if fit.censored else transform
    values, upper = (f"{transform}({each})" if fit.transform else each for each in raw)
    made = [("X", values), *[("upper", upper)] * fit.censored, *[("errors", "errors_of(rows)")] * fit.deconvolved]
    parts = {"about": _table_comment(fit, table), "prepared": language.statements(made)}
    if fit.censored:
        parts["written"] = script_bounds.written_ends(fit, table, language)
        parts["changes"] = script_bounds.changes(fit, language)
    return parts


def _errors_of(fit: Fit, template: str, language: Language, array: Callable[[ArrayLike], str]) -> str:
    axes = np.eye(len(fit.columns))
    if fit.transform is not None:
        axes = next(iter(_rotations(fit.transform)), axes) / fit.transform.scale[:, None]
    return template.format(d=len(axes), statements=script_errors.statements(fit, language), axes=array(axes))


def _call(fit: Fit) -> str:
    return f"log_density(X{', errors' * fit.deconvolved}{', upper' * fit.censored})"


def _title(fit: Fit) -> str:
    return f"A Gaussian mixture with K = {fit.k} and {fit.covariance} covariance, written by gmmviz {__version__}."


def _numbers(
    fit: Fit, array: Callable[[ArrayLike], str], means: ArrayLike, covariances: ArrayLike
) -> list[tuple[str, str]]:
    numbers = [("weights", array(fit.mixture.weights)), ("means", array(means)), ("covariances", array(covariances))]
    if (noise := fit.mixture.noise) is not None:
        widths = np.subtract(noise.high, noise.low)
        numbers += [("noise_weight", repr(float(noise.weight))), ("noise_widths", array(widths))]
    return numbers


def _rotations(transform: Transform) -> list[Floats]:
    return [] if transform.axes is None or transform.spread is None else [transform.axes / transform.spread]


def _warps(transform: Transform) -> list[tuple[int, str, str]]:
    """Each column's place, its function, and the code that divides it by any cofactor."""
    recipe = transform.recipe
    divisors = {name: f" / {value!r}" for name, value in recipe.cofactor}
    functions = dict.fromkeys(recipe.log, "log") | dict.fromkeys(recipe.arcsinh, "arcsinh")
    return [
        (place, functions[name], divisors.get(name, ""))
        for place, name in enumerate(transform.columns)
        if name in functions
    ]


def _table_comment(fit: Fit, table: ScriptTable) -> str:
    lines = ["The script holds no rows. It reads this file, or the one named on the command line."]
    if table.exported:
        lines.append("Make the file with 'gmmviz predict MODEL.json FILE -o NAME', or File > Export > Labelled rows.")
    if fit.record and fit.record.total_weight is not None and not fit.weight_column:
        lines.append("The fit had row weights that are in no column, so the total below is not weighted.")
    if fit.record:
        lines.append(f"gmmviz found a log-likelihood of {fit.log_likelihood:.8f}.")
    return "\n# ".join(lines)


def _weight_scale(fit: Fit) -> str:
    """The factor, as code, by which the fit rescaled the column of weights, if it did."""
    if fit.problem is None or fit.problem.weights is None:
        return ""
    points = fit.problem.points
    scale = points.total / float(
        (fit.problem.weights if points.kept is None else fit.problem.weights[points.kept]).sum()
    )
    return "" if np.isclose(scale, 1, rtol=1e-12) else f"{scale!r} * "


def check_script_size(values: int) -> None:
    if values > MOST_CELLS:
        message = _("A script can hold at most {most:,} values, and this fit has {values:,}. Save it without the rows.")
        raise InputError(message.format(most=MOST_CELLS, values=values))


def _points_of(fit: Fit) -> Points:
    if fit.points is None:
        raise InputError(_("This model has no rows to put in a script. Save it without the rows."))
    check_script_size(fit.points.values.size)
    return fit.points


def _rows_comment(fit: Fit) -> str:
    transformed = ", after the transform" * (fit.transform is not None)
    weighted = " The last column is the weight." * (_points_of(fit).weights is not None)
    errors = " Each row's error covariance follows its values." * fit.deconvolved
    ends = " Each row has its cells' lower ends and then their upper ends." * fit.censored
    return f"The rows as fitted{transformed}.{errors}{ends}{weighted}"


def _rows_text(points: Points, as_ends: bool, gap: str) -> str:
    values, weights, known = points.values, points.weights, points.observations
    if as_ends:
        check_script_size(2 * values.size)
        values = np.hstack([known.lower, known.upper] if isinstance(known, Bounded) else [values, values])
    if isinstance(points.observations, WithErrors):
        check_script_size(values.size * (1 + points.columns))
        values = np.column_stack([values, points.observations.covariances.reshape(points.rows, -1)])
    rows = values if weights is None else np.column_stack([values, weights])
    line = " ".join(["%r"] * rows.shape[1]) + "\n"
    blocks = np.array_split(rows, rows.size // 100_000 + 1)
    return "".join(line * len(block) % tuple(block.ravel().tolist()) for block in blocks).replace("nan", gap)
