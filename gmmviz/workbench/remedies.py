"""Carry out the remedy that a finding offers."""

from dataclasses import replace

import numpy as np

from gmmviz.errors import InputError
from gmmviz.fitting.limits import checked_limits, declared
from gmmviz.fitting.screening import restored
from gmmviz.language import _
from gmmviz.model.diagnostics.messages import Remedy
from gmmviz.workbench import components
from gmmviz.workbench.document import Document
from gmmviz.workbench.edits import restarted, with_columns, with_method, without_results


def with_remedy(document: Document, remedy: Remedy) -> Document:
    """The document after the edit that `remedy` describes."""
    if remedy.kind == "reseed":
        return components.reseeded(document, remedy.component)
    if remedy.kind == "noise":
        return restarted(with_method(document, noise=True))
    if remedy.kind == "covariance":
        return with_method(document, covariance=remedy.covariance)
    if remedy.kind == "restore":
        return with_columns(document, restored(document.data))
    data, recipe = document.data, document.data.recipe
    if recipe.rotates or not set(remedy.columns) <= set(data.outputs):
        raise InputError(_("This remedy is for a column of the table. Turn off PCA under Data > Columns first."))
    names = tuple(data.columns[data.outputs.index(name)] for name in remedy.columns)
    if remedy.kind == "limit":
        ends = ([name for name, own in zip(names, remedy.sides, strict=True) if own == side] for side in "<>")
        limits = checked_limits((*data.limits, *declared(data.table, *ends)))
        return with_columns(document, replace(data, limits=limits))
    if remedy.kind == "mark_missing":
        table = data.table
        for name, code in zip(names, remedy.values, strict=True):
            column, coded = table.column(name), data.values[:, data.columns.index(name)] == code
            table = table.with_column(replace(column, numbers=np.where(coded, np.nan, column.checked_numbers())))
        data = replace(data, table=table, edited=True).transformed(recipe)
        return restarted(replace(without_results(document), data=data, run=None)).viewing(limits=None)
    recipe = recipe.without(names)
    if remedy.kind == "wrap":
        wrap = (*recipe.wrap, *zip(names, remedy.values, strict=True))
        return with_columns(document, data.transformed(replace(recipe, wrap=wrap)))
    if remedy.kind == "log":
        return with_columns(document, data.transformed(replace(recipe, log=recipe.log + names)))
    if remedy.kind == "arcsinh":
        cofactor = (*recipe.cofactor, *zip(names, remedy.values, strict=True))
        recipe = replace(recipe, arcsinh=recipe.arcsinh + names, cofactor=cofactor)
        return with_columns(document, data.transformed(recipe))
    columns, offered = (tuple(name for name in among if name not in names) for among in (data.columns, data.offered))
    return with_columns(document, replace(data, columns=columns, offered=offered).transformed(recipe))
