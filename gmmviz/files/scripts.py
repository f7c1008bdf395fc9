"""Scripts that rebuild a model in scikit-learn or mclust and work out its log-likelihood afresh.

A script holds the model and reads the table from a file. The rows go inside it only on request. Its code is in
`resources/scripts/`, and users' names reach that only through the filter `code`, as quoted strings.
"""

from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np

from gmmviz.errors import InputError
from gmmviz.files.script_table import reading_of
from gmmviz.fitting.fit import Fit
from gmmviz.language import _
from gmmviz.model.observations.bounded import LEAST_NOISE_SHARE, Bounded
from gmmviz.model.observations.errors import WithErrors
from gmmviz.version import __version__

SCRIPTS = ("python", "r")
MOST_CELLS = 10_000_000


def script(fit: Fit, language: str, rows: bool = False) -> str:
    """In one of the languages in `SCRIPTS`. With `rows` it holds the fitted rows too."""
    transform, rotation = fit.transform, None
    axes = np.eye(len(fit.columns))
    if transform is not None:
        if transform.axes is not None and transform.spread is not None:
            axes = rotation = transform.axes / transform.spread
        axes = axes / transform.scale[:, None]
    source = {"rows": _rows_text(fit)} if rows else reading_of(fit)
    return _template(language).render(
        source,
        fit=fit,
        d=len(fit.columns),
        noise=fit.mixture.noise,
        least_noise_share=LEAST_NOISE_SHARE,
        transform=transform,
        rotation=rotation,
        error_axes=axes,
        title=f"A Gaussian mixture with K = {fit.k} and {fit.covariance} covariance, written by gmmviz {__version__}.",
        comments=_comments(fit, source),
        call=f"log_density(X{', errors' * fit.deconvolved}{', upper' * fit.censored})",
    )


def check_script_size(values: int) -> None:
    if values > MOST_CELLS:
        message = _("A script can hold at most {most:,} values, and this fit has {values:,}. Save it without the rows.")
        raise InputError(message.format(most=MOST_CELLS, values=values))


@cache
def _template(language: str) -> Any:
    from jinja2 import Environment

    environment = Environment(trim_blocks=True, keep_trailing_newline=True)
    environment.filters["code"] = _r_code if language == "r" else _python_code
    text = (files("gmmviz.resources") / "scripts" / f"{language}.jinja").read_text(encoding="utf-8")
    return environment.from_string(text, {"enumerate": enumerate})


def _python_code(value: Any) -> str:
    if isinstance(value, np.ndarray):
        return f"np.array({value.tolist()!r})"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_python_code, value))}]"
    return f"{value}".replace("inf", "np.inf").replace("nan", "np.nan") if isinstance(value, float) else repr(value)


def _r_code(value: Any) -> str:
    if isinstance(value, np.ndarray) and value.ndim > 1:
        columns = (", ".join(map(repr, column)) for column in value.T.reshape(-1, len(value)).tolist())
        return "array(c(\n  " + ",\n  ".join(columns) + f"\n), dim = {_r_code(value.shape)})"
    if isinstance(value, np.ndarray | list | tuple):
        return f"c({', '.join(map(_r_code, value))})"
    if isinstance(value, str):  # in plain ASCII, so that the script reads the same in any locale
        text = value.encode(errors="replace").decode().replace("\\", "\\\\").replace('"', '\\"')
        return '"' + "".join(each if " " <= each <= "~" else f"\\U{{{ord(each) or 0xFFFD:x}}}" for each in text) + '"'
    return f"{value}".replace("inf", "Inf").replace("nan", "NA_real_")


def _comments(fit: Fit, source: dict[str, Any]) -> list[str]:
    """What the script says of its rows."""
    record = fit.record
    if "rows" in source:
        lines = ["The rows as fitted, after the transform." if fit.transform else "The rows as fitted."]
        lines += ["Each row's error covariance follows its values."] * fit.deconvolved
        lines += ["Each row has its cells' lower ends and then their upper ends."] * fit.censored
        lines += ["The last column is the weight."] * (fit.points is not None and fit.points.weights is not None)
    elif (table := source.get("table")) is None:
        lines = ["The script cannot read this fit's errors, limits or bins from a table. For the log-likelihood,"]
        lines += ["save it with the rows inside: --with-rows, rows=True, or File > Export > Script with the data."]
    else:
        lines = ["The script holds no rows. It reads this file, or the one named on the command line."]
        if table.exported:
            lines += ["Make the file with 'gmmviz predict MODEL.json FILE -o NAME', or File > Export > Labelled rows."]
        if record and record.total_weight is not None and not fit.weight_column:
            lines += ["The fit had row weights that are in no column, so the total below is not weighted."]
    found = [f"gmmviz found a log-likelihood of {record.log_likelihood:.8f}."] if record else []
    if record and record.rows_approximated:
        found += ["It approximates rows with over two bounded cells in another way, so the totals differ a little."]
    return lines + found


def _rows_text(fit: Fit) -> str:
    if (points := fit.points) is None:
        raise InputError(_("This model has no rows to put in a script. Save it without the rows."))
    known = points.observations
    check_script_size(points.values.size * (1 + fit.censored + points.columns * fit.deconvolved))
    parts = [known.lower, known.upper] if isinstance(known, Bounded) else [points.values] * (1 + fit.censored)
    if isinstance(known, WithErrors):
        parts.append(known.covariances.reshape(points.rows, -1))
    rows = np.column_stack(parts if points.weights is None else [*parts, points.weights])
    line = " ".join(["%r"] * rows.shape[1]) + "\n"
    blocks = np.array_split(rows, rows.size // 100_000 + 1)
    return "".join(line * len(block) % tuple(block.ravel().tolist()) for block in blocks)
