"""The offer of an arcsinh for skewed columns that a log cannot take."""

import numpy as np
import pytest

import gmmviz
from gmmviz.workbench.dataset import Dataset
from gmmviz.workbench.document import Document
from gmmviz.workbench.remedies import with_remedy

RANDOM = np.random.default_rng(0)
LONG = RANDOM.lognormal(3, 1.3, 600)


def offers(fit):
    return [each.remedy for each in fit.findings if each.code == "skewed_column"]


@pytest.mark.parametrize("values", [np.floor(LONG), LONG + RANDOM.normal(0, 5, 600)], ids=["zeros", "negatives"])
def test_a_skewed_column_that_has_no_log_is_offered_the_arcsinh(values):
    fit = gmmviz.fit({"x": values}, 1)
    (remedy,) = offers(fit)
    recipe = with_remedy(Document(Dataset.of(fit.problem.table)), remedy).data.recipe
    assert (recipe.arcsinh, recipe.cofactor) == (("x",), (("x", remedy.values[0]),))
    better = gmmviz.fit({"x": values}, 1, cofactor=dict(recipe.cofactor))
    assert better.record.comparable_bic < fit.bic - 500 and not offers(better)


def test_no_offer_for_a_small_far_group_or_a_transformed_column():
    assert not offers(gmmviz.fit(np.append(RANDOM.normal(0, 1, 550), RANDOM.normal(9, 1, 50)), 2))
    assert not offers(gmmviz.fit(LONG, 1, standardise=True))


def test_a_wide_table_is_offered_every_skewed_column():
    (remedy,) = offers(gmmviz.fit(RANDOM.lognormal(0, 1, (300, 40)), 1, "diag"))
    assert len(remedy.columns) == 40
