"""What `import gmmviz` offers. The command line calls these functions too."""

import os
import reprlib
import textwrap
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import fields
from inspect import signature
from itertools import islice
from numbers import Integral
from pathlib import Path
from typing import Any

from numpy.typing import ArrayLike

from gmmviz.data.readers.options import ReadOptions, Role
from gmmviz.data.table import Table
from gmmviz.errors import InputError, refuse_keywords
from gmmviz.files.atomic import Destination, expanded
from gmmviz.files.model_file import load_model
from gmmviz.fitting.fit import Fit
from gmmviz.fitting.limits import GivenLimits, declared
from gmmviz.fitting.matching import Names, aligned, as_table, has_columns, listed
from gmmviz.fitting.problem import Errors, Problem, recipe_for, with_error_columns
from gmmviz.fitting.screening import screened
from gmmviz.fitting.settings import Settings
from gmmviz.fitting.solve import Follow, intervals_of, quietly, ratio_test_of, solve
from gmmviz.language import _
from gmmviz.model import em
from gmmviz.model.method import Method
from gmmviz.model.mixture import MOST_COMPONENTS, Mixture
from gmmviz.model.observations.points import Points
from gmmviz.model.options import options_of
from gmmviz.model.search.starts import STARTS
from gmmviz.model.selection.bootstrap import Intervals, RatioTest

VARIATIONS = (*options_of(Method), "locks")


def fit(
    X: Table | ArrayLike,
    k: int | Iterable[int] | None = None,
    covariance: str | Iterable[str] | None = None,
    seed: int = 0,
    *,
    columns: Names = (),
    weights: str | ArrayLike | None = None,
    counts: str | ArrayLike | None = None,
    sampling_weights: str | ArrayLike | None = None,
    errors: Errors = None,
    lower_limit: GivenLimits = (),
    upper_limit: GivenLimits = (),
    criterion: str = "bic",
    start: Mixture | Fit | Destination | None = None,
    log: Names | bool = (),
    arcsinh: Names | bool = (),
    cofactor: float | Mapping[str, float] | None = None,
    wrap: Names | Mapping[str, float] = (),
    standardise: bool = False,
    pca: float | None = None,
    whiten: bool = False,
    names: Sequence[str] = (),
    follow: Follow = quietly,
    **options: Any,
) -> Fit:
    """Fit a Gaussian mixture by EM.

    By default this searches from many starts, and compares models if `k` or `covariance` leaves a choice. With `start`,
    `iterations` or `tolerance` it is one run of plain EM instead.

    Parameters
    ----------
    X : array-like of shape (N, D) or (N,), data frame, dict of columns, or a table from `read`
        The rows, with NaN for a missing value. Columns of text and of row ids are not fitted.
    k : int or iterable of int, optional
        The number of components, or several to compare. The default is 1 to 9, and on to 36 while the largest wins.
    covariance : str or iterable of str, optional
        "full", "tied", "diag", "spherical", an mclust code such as "VEV", several of these, or "all".
        The default is "full" with one `k`, and "all" otherwise.
    seed : int, default 0
        The same seed gives the same fit.
    columns : str or list of str, optional
        The columns to fit, in order. The default is every column of measurements, except that without `k` those
        with only one or two values, or a pile of one value, are set aside.
    weights, counts, sampling_weights : str or array-like of shape (N,), optional
        One of these may give a column's name, or a number for each row. A count says how many times its row was
        observed. Sampling weights say how much of a population each row represents, at any scale. `weights` may be
        either, if the values show which. A pandas Series is matched to a data frame by its index.
    errors : array-like of shape (N, D) or (N, D, D), dict or False, optional
        Each row's measurement errors in the raw units, as standard deviations or covariances, or columns of them as in
        {"age": "age_err"}. The mixture is then that of the true values. The default is the table's own; False is none.
    lower_limit, upper_limit : str, list of str, or dict, optional
        Columns whose least or greatest value is a detection limit, or each column's limit, as in {"igg": 0.5}.
        Cells such as "<0.5", and a histogram's bins, are used without this. For arrays of bounds, see `between`.
    criterion : {"bic", "aic", "icl", "held-out"}, default "bic"
        How models are compared. Lower is better in each.
    start : Mixture, Fit, path of a model file, or {"k-means++", "k-means", "random points"}, optional
        Where plain EM starts. A model brings its columns, covariance type, transform, noise, weights, names and locks.
    log, arcsinh : str, list of str, or True, optional
        The columns to transform before fitting; True means all of them.
    cofactor : float or dict, optional
        Take arcsinh(x / cofactor), as in cytometry. A dict gives each column's own.
    wrap : str, list of str, or dict, optional
        Columns of hours or angles, each to be cut where its circle is emptiest. A dict gives their periods.
    standardise : bool, default False
        Scale each column to mean 0 and standard deviation 1.
    pca : float, optional
        Keep the principal components that hold this share of the variance, such as 0.95.
    whiten : bool, default False
        Fit principal components scaled to variance 1.
    names : list of str, optional
        Names for the components, in order.
    follow : callable, optional
        Called with an iterable of snapshots and a description for each long stage. It must return the last snapshot.
        Each has `done`, from 0 to 1, for a progress bar.
    **options
        Those under Other Parameters, and `locks`, which the search keeps fixed: a dict such as {(0, "mean"): 1.5,
        (1, "weight"): 0.3, (1, "covariance"): 4} in the fitted units, or a list of such pairs to hold `start`'s values.

    Returns
    -------
    Fit
        Its `mixture` has `weights` (K,), `means` (K, D) and `covariances` (K, D, D), in the transformed units.

    Other Parameters
    ----------------
    {options}

    Raises
    ------
    InputError
        If the rows or the options cannot be used. It is a ValueError.

    Examples
    --------
    >>> fit = gmmviz.fit([0.9, 1.0, 1.2, 4.8, 5.0, 5.1], k=2)
    >>> fit.predict_proba([1.1, 4.9]).shape
    (2, 2)
    """
    refuse_keywords("fit", options, [*signature(fit).parameters, *options_of(Settings), *VARIATIONS])
    if isinstance(names, str):
        raise InputError(_("Give the names as a list, one for each component."))
    settings = Settings(
        criterion, seed, **{name: options.pop(name) for name in options_of(Settings) if name in options}
    )
    ks, given, recipe = _ks(k), _start(start), recipe_for(log, arcsinh, standardise, pca, whiten, wrap, cofactor)
    weights, sampling = _row_weights(X, weights, counts, sampling_weights)
    aside: dict[str, Role] = {weights: "count" if sampling is False else "id"} if isinstance(weights, str) else {}
    table, model = with_error_columns(as_table(X, aside), errors), given if isinstance(given, Fit) else None
    limits = declared(table, lower_limit, upper_limit)
    problem = Problem.of(table, recipe, columns, weights, model, sampling, limits).with_errors(aligned(errors, X))
    if ks is None and given is None and not listed(columns):
        problem = screened(problem)
    return solve(problem, ks, covariance, options, settings, given, listed(names), follow)


def steps(
    X: Table | ArrayLike,
    mixture: Mixture,
    covariance: str = "full",
    *,
    tolerance: float = em.TOLERANCE,
    weights: ArrayLike | None = None,
    counts: ArrayLike | None = None,
    sampling_weights: ArrayLike | None = None,
    errors: Errors = None,
    **variations: Any,
) -> Iterator[em.Step]:
    """Run plain EM one iteration at a time.

    Parameters
    ----------
    X : array-like of shape (N, D), data frame or table
        The rows, with NaN for a missing value.
    mixture : Mixture
        The start, with K components in D columns.
    covariance : str, default "full"
        The covariance type, as for `fit`.
    tolerance : float, default 1e-6
        The gain per row that counts as convergence. With 0 the run goes on until the caller stops.
    weights, counts, sampling_weights : array-like of shape (N,), optional
        As for `fit`, except that `weights` multiply the rows just as they are given, like counts.
    errors : array-like of shape (N, D) or (N, D, D), dict or False, optional
        As for `fit`.
    **variations
        Those under Other Parameters, and `locks`: pairs of a component and "weight", "mean" or "covariance".

    Yields
    ------
    Step
        The start and then each iteration, with its `iteration`, `mixture`, `log_likelihood` and `converged`.

    Other Parameters
    ----------------
    {options}
    """
    if not isinstance(mixture, Mixture):
        raise InputError(_("The start must be a gmmviz.Mixture. A fit has one as its .mixture."))
    refuse_keywords("steps", variations, [*signature(steps).parameters, *VARIATIONS])
    given, sampling = _row_weights(X, weights, counts, sampling_weights)
    if given is None and has_columns(X):
        given = as_table(X).counts()
    points = Points(Fit.typed(mixture).observations(X, errors), given, sampling=bool(sampling))
    method = Method(covariance, **{"noise": mixture.noise is not None, **variations})
    return em.steps(points, mixture, method, tolerance=options_of(Settings)["tolerance"].checked(tolerance))


def read(path: Destination | ArrayLike, *, sheet: str | int | None = None, missing: Any = (), **options: Any) -> Table:
    """Read a table from a file, as the commands do.

    Parameters
    ----------
    path : str, path or data frame
        A text table, a workbook, or a file of numpy, Parquet, JSON, ARFF or MATLAB. With the extra "formats", also
        one of SPSS, Stata, SAS, R, HDF5, FITS, VOTable, ECSV or FCS, or a journal's machine-readable table.
        A data frame needs this only for the options.
    sheet : str or int, optional
        Which sheet, array or table of the file to read, by name or by number from 1.
    missing : str, number or list of them, optional
        Further cells that mean "no value", such as "n.d.".
    **options
        Whatever should not be detected: `encoding`; the characters `separator` and `decimal`; `header_row`, the line
        that names the columns, or 0 for none; `table`, a number from 1; `roles`, a dict such as {"year": "label"};
        `errors`, such as {"age": "err:2sigma"}; and True or False for `stack` (the columns are samples of one
        variable), `transpose` (each column is a point), `size_line` and `keep_codes` (-999 is a number); and
        `total`, the number of observations in a histogram of percentages.

    Returns
    -------
    Table
        For use as `X`. It has `names`, `rows`, and `notes` that say what was left out or assumed.
    """
    from gmmviz.data.readers.read import read_table

    refuse_keywords("read", options, [each.name for each in fields(ReadOptions)])
    sheet = None if sheet is None else str(sheet)
    absent = listed(missing if isinstance(missing, Iterable) else [missing])
    chosen = ReadOptions(sheet=sheet, missing=absent, **options)
    return read_table(expanded(path), chosen) if isinstance(path, str | os.PathLike) else as_table(path, None, chosen)


def load(path: Destination) -> Fit:
    """Read a saved model.

    Parameters
    ----------
    path : str or path
        A .json or .npz model file.

    Returns
    -------
    Fit
        The model, without the rows that it was fitted to.
    """
    return load_model(path)


def bootstrap(fit: Fit, replicates: int = 200, *, level: float = 0.95, seed: int = 0) -> Intervals:
    """Confidence intervals for the parameters, from refitting resampled rows.

    Parameters
    ----------
    fit : Fit
        A converged fit with its rows. For a saved model, use ``fit(X, start=model)`` first.
    replicates : int, default 200
    level : float, default 0.95
    seed : int, default 0

    Returns
    -------
    Intervals
        `weights` (K, 2), `means` (K, D, 2) and `standard_deviations` (K, D, 2), low and high along the last axis.
    """
    return intervals_of(fit, replicates, level, seed)


def ratio_test(fit: Fit, replicates: int = 99, *, seed: int = 0) -> RatioTest:
    """The bootstrap likelihood-ratio test of the fit's K against K + 1.

    Parameters
    ----------
    fit : Fit
        A fit with its rows.
    replicates : int, default 99
        How many tables to simulate. The least possible p-value is 1 / (replicates + 1).
    seed : int, default 0

    Returns
    -------
    RatioTest
        `statistic`, the `simulated` statistics, and `p_value`. A small p-value favours K + 1.
    """
    return ratio_test_of(fit, replicates, seed)


def _row_weights(X: Any, weights: Any, counts: Any, sampling_weights: Any) -> tuple[Any, bool | None]:
    """The weights that were given, and whether they are sampling weights, if that was said."""
    kinds = ((weights, None), (counts, False), (sampling_weights, True))
    given = [(aligned(values, X), sampling) for values, sampling in kinds if values is not None]
    if len(given) > 1:
        raise InputError(_("Give only one of weights, counts and sampling_weights."))
    return given[0] if given else (None, None)


def _ks(k: Any) -> list[int] | None:
    if k is None:
        return None
    ks = list(islice(k, MOST_COMPONENTS + 1)) if isinstance(k, Iterable) else [k]
    if not ks or not all(isinstance(each, Integral) for each in ks):
        message = _("K must be a whole number, or several such as range(1, 10), not {k}.")
        raise InputError(message.format(k=reprlib.repr(k if isinstance(k, str) or len(ks) < 2 else ks)))
    return sorted(set(map(int, ks)))


def _start(start: Mixture | Fit | Destination | None) -> Fit | str | None:
    if isinstance(start, Mixture):
        return Fit.typed(start)
    if start is None or isinstance(start, Fit) or (isinstance(start, str) and start in STARTS):
        return start
    # Path.exists raises for a name that is too long.
    if isinstance(start, str | os.PathLike) and (Path(start).suffix or os.path.exists(start)):  # noqa: PTH110
        return load_model(start)
    message = _("There is no start or file {start!r}. Give a model, or one of {kinds}.")
    raise InputError(message.format(start=textwrap.shorten(str(start), 200), kinds=", ".join(STARTS)))


def _document_options(function: Any, *owners: type) -> None:
    """Write the declared options into a docstring, in place of "{options}"."""
    docstring = function.__doc__ or ""
    indent = docstring.partition("{options}")[0].rpartition("\n")[2]
    entries = (
        f"{name} : {each.kind.__name__}, default {each.default}\n{indent}    {each.help}"
        for owner in owners
        for name, each in options_of(owner).items()
        if name != "seed"
    )
    function.__doc__ = docstring.replace("{options}", f"\n{indent}".join(entries))


_document_options(fit, Settings, Method)
_document_options(steps, Method)
