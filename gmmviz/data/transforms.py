"""Changes made before fitting, in this order: cutting circles open, log or arcsinh, standardising, and PCA."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from gmmviz.arrays import Booleans, Floats
from gmmviz.data.projection import column_means, principal_variances
from gmmviz.data.wrapping import emptiest_cut, period_for
from gmmviz.errors import InputError
from gmmviz.language import _

# An axis with less than this share of the largest variance holds only rounding error, which whitening would blow up.
_NEGLIGIBLE = 1e-13


@dataclass(frozen=True)
class Recipe:
    log: tuple[str, ...] = ()
    arcsinh: tuple[str, ...] = ()
    standardise: bool = False
    pca: float | None = None  # the share of the variance to keep
    whiten: bool = False  # unit variance on every principal axis; without `pca`, all the axes are kept
    wrap: tuple[tuple[str, float], ...] = ()  # columns that wrap round, each with its period, or 0 to work it out
    cofactor: tuple[tuple[str, float], ...] = ()  # what some of the `arcsinh` columns are divided by first

    def __post_init__(self) -> None:
        if self.pca is not None and not 0 < self.pca <= 1:
            message = _("The share of variance for PCA to keep must be above 0 and at most 1, not {share}.")
            raise InputError(message.format(share=self.pca))
        if not all(0 < value < np.inf for _name, value in self.cofactor):
            raise InputError(_("A cofactor must be a number above zero, such as 5 or 150."))
        if both := [name for name in self.log if name in self.arcsinh]:
            raise InputError(_("Column '{name}' cannot have both log and arcsinh. Choose one.").format(name=both[0]))

    def without(self, names: Sequence[str]) -> "Recipe":
        """The recipe with nothing to do to these columns one by one."""
        log, arcsinh = (tuple(name for name in among if name not in names) for among in (self.log, self.arcsinh))
        wrap, cofactor = (tuple(one for one in among if one[0] not in names) for among in (self.wrap, self.cofactor))
        return replace(self, log=log, arcsinh=arcsinh, wrap=wrap, cofactor=cofactor)

    def __bool__(self) -> bool:
        return bool(self.log or self.arcsinh or self.standardise or self.rotates or self.wrap)

    @property
    def rotates(self) -> bool:
        return self.pca is not None or self.whiten


@dataclass(frozen=True, eq=False)
class Transform:
    """A recipe with what it learned from the data: output = ((warp(x) - centre) / scale) @ axes / spread."""

    recipe: Recipe
    columns: tuple[str, ...]
    centre: Floats  # (D,)
    scale: Floats  # (D,)
    axes: Floats | None = None  # (D, M), orthonormal
    spread: Floats | None = None  # (M,)
    # For each column that wraps, its place, cut and period. Its values are moved to lie from cut to cut + period.
    cuts: tuple[tuple[int, float, float], ...] = ()

    @classmethod
    def learn(
        cls, recipe: Recipe, values: Floats, columns: Sequence[str], weights: Floats | None = None
    ) -> "Transform":
        """A row of weight 2 counts as two rows."""
        if unknown := [name for name in (*recipe.log, *recipe.arcsinh, *dict(recipe.wrap)) if name not in columns]:
            message = _("Column '{name}' cannot be transformed: it is not one of {names}.")
            raise InputError(message.format(name=unknown[0], names=", ".join(columns)))
        transform = cls(recipe, tuple(columns), np.zeros(len(columns)), np.ones(len(columns)))
        for name, given in recipe.wrap:
            place = transform.columns.index(name)
            period = period_for(values[:, place], name, given)
            cut = (place, emptiest_cut(values[:, place], period, weights), period)
            transform = replace(transform, cuts=(*transform.cuts, cut))
        transform.require_usable(values)
        warped = transform._warped(values)
        if recipe.standardise or recipe.rotates:
            transform = replace(transform, centre=column_means(warped, weights))
        if recipe.standardise:
            deviation = np.sqrt(column_means((warped - transform.centre) ** 2, weights))
            is_constant = deviation <= 1e-14 * np.abs(transform.centre)
            transform = replace(transform, scale=np.where(is_constant, 1, deviation))
        if not recipe.rotates:
            return transform
        _centre, axes, variances = principal_variances(warped / transform.scale, weights)
        if not variances[0] > 0:
            raise InputError(_("PCA needs at least two different rows."))
        enough = np.searchsorted(np.cumsum(variances) / variances.sum(), recipe.pca or 1) + 1
        kept = min(int(enough), int((variances > _NEGLIGIBLE * variances[0]).sum()))
        spread = np.sqrt(variances[:kept]) if recipe.whiten else np.ones(kept)
        return replace(transform, axes=np.ascontiguousarray(axes[:, :kept]), spread=spread)

    @property
    def outputs(self) -> tuple[str, ...]:
        if self.axes is not None:
            return tuple(f"PC{place + 1}" for place in range(self.axes.shape[1]))
        names = {name: f"log({name})" for name in self.recipe.log}
        names |= {name: f"arcsinh({name})" for name in self.recipe.arcsinh}
        names |= {name: f"arcsinh({name}/{value:g})" for name, value in self.recipe.cofactor}
        suffix = " (standardised)" if self.recipe.standardise else ""
        return tuple(names.get(name, name) + suffix for name in self.columns)

    @property
    def cofactors(self) -> Floats:
        """Each column's, (D,), or 1."""
        given = dict(self.recipe.cofactor)
        return np.array([given.get(name, 1.0) for name in self.columns])

    def of_column(self, place: int) -> "Transform":
        """The transform of one column by itself, for a recipe that does not rotate."""
        others = [name for at, name in enumerate(self.columns) if at != place]
        cuts = tuple((0, cut, period) for at, cut, period in self.cuts if at == place)
        own = slice(place, place + 1)
        return Transform(self.recipe.without(others), self.columns[own], self.centre[own], self.scale[own], cuts=cuts)

    def refused(self, values: Floats) -> Booleans:
        """Which cells of raw rows (N, D) cannot be transformed: those at or below zero that need a log."""
        refused, logs = np.zeros(values.shape, dtype=bool), self._places(self.recipe.log)
        moved = (values + self._turns(values) if self.cuts else values)[:, logs]
        refused[:, logs] = (moved <= 0) & np.isfinite(moved)
        return refused

    def require_usable(self, values: Floats) -> None:
        if len(cells := np.argwhere(self.refused(values).T)):
            place, row = cells[0]
            message = _(
                "Column '{name}' has {value:g} in row {row}, and a log needs values above zero. "
                "Use arcsinh, which takes any value."
            )
            raise InputError(message.format(name=self.columns[place], value=values[row, place], row=row + 1))

    def apply(self, values: Floats) -> Floats:
        """(N, D) raw rows as (N, M) outputs, NaN for a refused cell. With PCA, a row that lacks one cell lacks all."""
        scaled = (self._warped(values) - self.centre) / self.scale
        return scaled if self.axes is None or self.spread is None else scaled @ (self.axes / self.spread)

    def apply_to_errors(self, values: Floats, errors: Floats) -> Floats:
        """The errors of raw rows (N, D) in the units of the outputs, to first order.

        They are variances (N, D) or covariances (N, D, D), and PCA makes covariances of either.
        """
        slopes = self._slopes(values)
        scaled = errors * slopes**2 if errors.ndim == 2 else errors * slopes[:, :, None] * slopes[:, None, :]
        if self.axes is None or self.spread is None:
            return scaled
        axes = self.axes / self.spread
        return (axes.T * scaled[:, None, :] if scaled.ndim == 2 else axes.T @ scaled) @ axes

    def log_jacobians(self, values: Floats) -> Floats | None:
        """For each raw cell (N, D), what it adds to a log-density of the outputs to make one of the raw columns.

        It is 0 for a missing cell. There is none if PCA has dropped an axis, or a row for lacking a cell.
        """
        present = np.isfinite(values)
        if self.recipe.rotates and (len(self.outputs) < len(self.columns) or not present.all()):
            return None
        return np.where(present, np.log(self._slopes(values) / (1.0 if self.spread is None else self.spread)), 0.0)

    def apply_to_ends(self, ends: Floats, values: Floats) -> Floats:
        """(N, D) raw bounds in the units of the outputs, which must not be principal components.

        An open end stays open, and under a log so does one at or below zero. Both ends of a range go round a
        circle with its value in the (N, D) `values`.
        """
        ends, logs = ends + self._turns(values), self._places(self.recipe.log)
        ends[:, logs] = np.where(ends[:, logs] <= 0, -np.inf, ends[:, logs])
        return np.where(np.isinf(ends), ends, replace(self, cuts=()).apply(ends))

    def invert(self, values: Floats) -> Floats:
        """(N, M) outputs in the original units. The axes that PCA dropped come back at their means."""
        values = np.asarray(values, dtype=float)
        scaled = values if self.axes is None or self.spread is None else (values * self.spread) @ self.axes.T
        raw = scaled * self.scale + self.centre
        with np.errstate(over="ignore"):
            for names, inverse in ((self.recipe.log, np.exp), (self.recipe.arcsinh, np.sinh)):
                raw[..., self._places(names)] = inverse(raw[..., self._places(names)])
        return raw * self.cofactors

    def _places(self, names: Sequence[str]) -> list[int]:
        return [place for place, name in enumerate(self.columns) if name in names]

    def _slopes(self, values: Floats) -> Floats:
        """How fast each of (N, D) raw cells moves its column before any rotation. It is finite even in a gap."""
        widths, logs, arcsinhs = np.ones(values.shape), self._places(self.recipe.log), self._places(self.recipe.arcsinh)
        widths[:, logs], widths[:, arcsinhs] = values[:, logs], np.hypot(self.cofactors[arcsinhs], values[:, arcsinhs])
        return 1 / (np.where((widths > 0) & (widths < np.inf), widths, 1) * self.scale)

    def _turns(self, values: Floats) -> Floats:
        """The (N, D) whole periods that move raw values to their side of each cut."""
        turns = np.zeros(values.shape)
        for place, cut, period in self.cuts:
            turns[:, place] = np.nan_to_num(-period * np.floor((values[:, place] - cut) / period))
        return turns

    def _warped(self, values: Floats) -> Floats:
        warped = np.array(values, dtype=float, order="C")
        warped[np.isinf(warped)] = np.nan
        if self.cuts:
            warped += self._turns(warped)
        for place in self._places(self.recipe.log):
            warped[:, place] = np.log(np.where(warped[:, place] > 0, warped[:, place], np.nan))
        for place in self._places(self.recipe.arcsinh):
            warped[:, place] = np.arcsinh(warped[:, place] / self.cofactors[place])
        return warped

    def to_json(self) -> dict[str, Any]:
        recipe = asdict(self.recipe) | {"log": list(self.recipe.log), "arcsinh": list(self.recipe.arcsinh)}
        arrays = {"centre": self.centre, "scale": self.scale, "axes": self.axes, "spread": self.spread}
        learned = {name: array.tolist() for name, array in arrays.items() if array is not None}
        del recipe["wrap"], recipe["cofactor"]
        if self.recipe.cofactor:
            recipe["cofactor"] = dict(self.recipe.cofactor)
        if self.cuts:
            learned["cuts"] = [
                {"column": self.columns[at], "cut": cut, "period": period} for at, cut, period in self.cuts
            ]
        return {"recipe": recipe, "columns": list(self.columns), **learned}

    @classmethod
    def from_json(cls, plain: Mapping[str, Any]) -> "Transform":
        try:
            given = dict(plain["recipe"])
            given["cofactor"] = tuple((name, float(value)) for name, value in dict(given.get("cofactor", ())).items())
            recipe = Recipe(**{**given, **{kind: tuple(given.get(kind, ())) for kind in ("log", "arcsinh")}})
            columns = tuple(map(str, plain["columns"]))
            cuts = tuple(
                (columns.index(one["column"]), float(one["cut"]), float(one["period"])) for one in plain.get("cuts", ())
            )
            recipe = replace(recipe, wrap=tuple((columns[place], period) for place, _cut, period in cuts))
            shapes: dict[str, tuple[int, ...]] = {"centre": (len(columns),), "scale": (len(columns),)}
            if recipe.rotates:
                shapes |= {"axes": (len(columns), len(plain["spread"])), "spread": (len(plain["spread"]),)}
            arrays = {name: np.array(plain[name], dtype=float) for name in shapes}
            if (
                all(array.shape == shapes[name] and np.isfinite(array).all() for name, array in arrays.items())
                and all((arrays[name] > 0).all() for name in ("scale", "spread") if name in arrays)
                and set(recipe.log + recipe.arcsinh) <= set(columns)
                and dict(recipe.cofactor).keys() <= set(recipe.arcsinh)
                and all(np.isfinite(cut + period) and period > 0 for _place, cut, period in cuts)
            ):
                return cls(recipe, columns, cuts=cuts, **arrays)
        except (KeyError, TypeError, ValueError, OverflowError):
            pass
        raise InputError(_("The stored transform is damaged or incomplete. Fit the model again."))
