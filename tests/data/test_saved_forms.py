"""Random tables, saved in random ways, come back exactly; random bytes never crash the reader."""

import contextlib
import gzip

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gmmviz.data.readers.options import Ambiguous
from gmmviz.data.readers.read import read_table, read_text
from gmmviz.errors import InputError

pytestmark = pytest.mark.usefixtures("either_route")


def saved(random):
    """The bytes of a table and its true values."""

    def pick(*choices):
        return choices[random.integers(len(choices))]

    rows, columns = pick(8, 30, 90), pick(1, 2, 3, 6)
    separator, mark = pick((",", "."), (", ", "."), (";", ","), (";", "."), ("\t", "."), ("\t", ","), ("  ", "."))
    form = pick(".1f", ".2f", ".3f", ".6g", ".4e")
    numbers = (random.normal(size=(rows, columns)) + pick(0, 5)) * 10.0 ** random.integers(0, 4, columns)
    cells = [[format(number, form) for number in row] for row in numbers]
    values = np.array(cells, dtype=float)
    if pick(True, False):
        row, column = random.integers(rows), random.integers(columns)
        can_be_empty = columns > 1 and separator != "  "
        cells[row][column], values[row, column] = pick("NA", "?", "#N/A", "" if can_be_empty else "nan"), np.nan
    cells = [[cell.replace(".", mark) for cell in row] for row in cells]
    names = [f"{pick('length', 'Größe', 'mass_kg')}{place}" for place in range(columns)]
    if pick(True, False):
        cells, names = [[*row, pick("red", "blue")] for row in cells], [*names, "colour"]
    if pick(True, False, False):
        cells, names = [[str(place + 1), *row] for place, row in enumerate(cells)], ["id", *names]
    quote = pick("", "", '"')
    has_header = pick(True, True, False)
    lines = [separator.join(quote + cell + quote for cell in row) for row in [names] * has_header + cells]
    lines.insert(random.integers(1, rows), pick("", "# checked, twice"))
    top = pick([], ["# run 4"], ["Trial results", ""] if has_header else [""])
    text = pick("\n", "\r\n").join([*top, *lines, *pick([], [""], ["", "Source: notebook"])])
    return pick(bytes, gzip.compress)(text.encode(pick("utf-8", "utf-8-sig", "utf-16", "cp1252"))), values


def test_a_saved_table_reads_back_exactly_or_asks(tmp_path):
    path, asked = tmp_path / "table.txt", 0
    for seed in range(250):
        raw, values = saved(np.random.default_rng(seed))
        path.write_bytes(raw)
        try:
            table = read_table(path)
        except Ambiguous:
            asked += 1
        else:
            np.testing.assert_array_equal(table.matrix(table.features), values, err_msg=f"seed {seed}")
    assert asked < 12


PIECES = [*'\n\n\n,,;\t "#.-e%[]|', "1", "0", "2.5", "3,5", "1,000", "a", "NA", "é", "1e999", "Total", "²", "٣", "inf"]


@settings(max_examples=400)
@given(st.lists(st.sampled_from(PIECES), max_size=40))
def test_any_text_gives_a_table_or_a_plain_message(pieces):
    with contextlib.suppress(InputError):
        table = read_text("".join(pieces))
        assert table.rows > 0
        assert all(len(column.text()) == table.rows for column in table.columns)
        assert not np.isinf(table.matrix(table.features)).any()
