import numpy as np
from scipy.spatial.distance import cdist

from gmmviz.data.examples import load_example
from gmmviz.data.images import GAP, image_side, nearest_rows, sheet
from gmmviz.data.table import Table


def side_of(values):
    table = Table.from_array(values)
    return image_side(table, table.names)


def test_images_are_known_by_their_names_or_their_values():
    digits, iris = load_example("digits"), load_example("iris")
    pixels = digits.matrix(digits.features)
    assert image_side(digits, digits.features) == side_of(pixels) == side_of(pixels[:60] / 16) == 8
    assert side_of(np.kron(pixels[:200].reshape(-1, 8, 8), np.ones((3, 3))).reshape(200, -1)) == 24
    assert image_side(iris, iris.features) is side_of(pixels[:, :63]) is None


def test_other_square_tables_are_not_images():
    noise = np.random.default_rng(0).normal(size=(300, 64))
    assert side_of(noise) is None
    assert side_of(noise.cumsum(axis=1)) is None
    assert side_of(noise[:, :16] + noise[:, -1:]) is None
    assert side_of(np.ones((30, 16))) is side_of(np.empty((0, 16))) is None


def test_a_sheet_tiles_in_reading_order_with_ink_for_high_values():
    rows = [[0, 10, 0, 0], [5, 99, -5, np.nan], [10, 10, 10, 0]]
    assert sheet(np.array(rows), 2, 2, 0, 10).tolist() == [
        [255, 0, GAP, 128, 0],
        [255, 255, GAP, 255, 255],
        [GAP] * 5,
        [0, 0, GAP, GAP, GAP],
        [0, 255, GAP, GAP, GAP],
    ]


def test_nearest_rows_agree_with_plain_distances_and_skip_incomplete_rows(monkeypatch):
    monkeypatch.setattr("gmmviz.data.images._CELLS_PER_BLOCK", 1000)
    random = np.random.default_rng(0)
    samples, values = random.normal(size=(20, 5)) + 1e9, random.normal(size=(300, 5)) + 1e9
    values[::3, 0] = np.nan
    assert (nearest_rows(samples, values) == np.nanargmin(cdist(samples, values), axis=1)).all()
