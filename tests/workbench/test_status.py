"""The words of the status line."""

import pytest

import gmmviz
from gmmviz.workbench.document import Document
from gmmviz.workbench.fits import showing
from gmmviz.workbench.picture import status_of


@pytest.mark.parametrize(
    ("counts", "size"), [([0, 5, 20, 9, 0, 1], "35 points in 6 bins"), ([0, 0.2, 0.5, 0.25, 0, 0.5], "6 bins")]
)
def test_a_histogram_has_bins_and_leaves_out_no_empty_one(counts, size):
    fit = gmmviz.fit({"length": [2, 4, 6, 8, 10, 12], "frequency": counts}, 1, counts="frequency", iterations=1)
    assert status_of(showing(Document(), fit)).startswith(f"{size} · Iteration")
