import pytest

from gmmviz.data.readers.text import grid


@pytest.fixture(params=["in Python", "through pyarrow"])
def either_route(request, monkeypatch):
    """Small tables are read without pyarrow, and must come out the same as large ones."""
    if request.param == "through pyarrow":
        monkeypatch.setattr(grid, "SMALL_BYTES", 0)
        monkeypatch.setattr(grid, "SMALL_CELLS", 0)
