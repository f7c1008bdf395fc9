"""A table together with the choice of what in it is fitted."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from gmmviz.arrays import Floats, Integers
from gmmviz.data.table import Column, Table
from gmmviz.data.transforms import Recipe, Transform
from gmmviz.errors import InputError
from gmmviz.model.points import Points, as_rows

MOST_CLASSES = 200


@dataclass(frozen=True, eq=False)
class Dataset:
    table: Table
    columns: tuple[str, ...]
    transform: Transform | None = None
    weight_column: str | None = None
    label_column: str | None = None
    edited: bool = False  # points were added, removed or changed since the table was read

    @classmethod
    def blank(cls, columns: tuple[str, ...] = ("x", "y")) -> "Dataset":
        return cls(Table.from_array(np.empty((0, len(columns))), columns), columns)

    @classmethod
    def of(cls, table: Table, recipe: Recipe | None = None) -> "Dataset":
        """All of the table's features, and its first label."""
        if not table.features:
            raise InputError(f"{table.name or 'The table'} has no column of measurements to fit.")
        return cls(table, table.features, label_column=next(iter(table.labels), None)).transformed(recipe or Recipe())

    def transformed(self, recipe: Recipe) -> "Dataset":
        """With `recipe` learned afresh from the rows."""
        learned = Transform.learn(recipe, self.table.matrix(self.columns), self.columns) if recipe else None
        return replace(self, transform=learned)

    def prepared(self) -> "Dataset":
        """Do the slow parts now, off the GUI thread, and raise whatever they would."""
        if self.rows:
            _ = self.points, self.labels
        return self

    @property
    def rows(self) -> int:
        return self.table.rows

    @property
    def recipe(self) -> Recipe:
        return Recipe() if self.transform is None else self.transform.recipe

    @property
    def outputs(self) -> tuple[str, ...]:
        """The names of the columns as fitted."""
        return self.columns if self.transform is None else self.transform.outputs

    @property
    def drawable(self) -> bool:
        """Whether a place on the canvas is a whole row."""
        return len(self.columns) == len(self.outputs) <= 2

    @cached_property
    def values(self) -> Floats:
        """(N, D) as fitted, with every row in its place."""
        raw = self.table.matrix(self.columns)
        return as_rows(raw if self.transform is None else self.transform.apply(raw))

    @cached_property
    def weights(self) -> Floats | None:
        return None if self.weight_column is None else self.table.matrix([self.weight_column])[:, 0]

    @cached_property
    def points(self) -> Points:
        if not self.rows:
            raise InputError("There are no points yet. Click on the canvas, open a file or pick an example.")
        return Points(self.values, self.weights)

    @cached_property
    def labels(self) -> tuple[tuple[str, ...], Integers] | None:
        classes = None if self.label_column is None else self.table.column(self.label_column).classes()
        return classes if classes and 0 < len(classes[0]) <= MOST_CLASSES else None

    def with_rows(self, values: Floats, label: int | None = None) -> "Dataset":
        """More rows, given as fitted, and all of class number `label` if there is one."""
        raw = values if self.transform is None else self.transform.invert(values)
        cells = dict(zip(self.columns, raw.T, strict=True))
        if self.weight_column is not None:
            cells[self.weight_column] = np.ones(len(raw))
        data = self
        if label is not None:
            name = self.label_column or "class"
            if name not in self.table.names:
                data = replace(self, table=self.table.with_column(Column(name, "label", np.full(self.rows, np.nan))))
            data, cells[name] = replace(data, label_column=name), np.full(len(raw), float(label))
        return replace(data, table=data.table.appended(cells), edited=True)

    def keeping(self, rows: np.ndarray) -> "Dataset":
        return replace(self, table=self.table.take(rows), edited=True)
