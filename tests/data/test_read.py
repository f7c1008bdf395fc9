import gzip
import json

import numpy as np
import pytest

from gmmviz.data import limits
from gmmviz.data.readers.options import Ambiguous, ReadOptions
from gmmviz.data.readers.read import read_table, read_text
from gmmviz.data.readers.text import grid
from gmmviz.errors import InputError

pytestmark = pytest.mark.usefixtures("either_route")

NAN = float("nan")


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        path = tmp_path / "table.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_table(path, ReadOptions(**options))

    return read


def features(table):
    return table.matrix(table.features)


def check_folder(folder):
    for case in json.loads((folder / "cases.json").read_text(encoding="utf-8")):
        if case["file"] == "extra_field_row3.csv":
            with pytest.raises(InputError, match="Line 4 has 4 cells where the table has 3"):
                read_table(folder / case["file"])
            continue
        table = read_table(folder / case["file"])
        assert table.rows == case["rows"], case["file"]
        np.testing.assert_allclose(np.nanmean(features(table), axis=0), case["means"], 1e-9, err_msg=case["file"])
        if "feature_columns" in case:
            assert [table.names.index(name) for name in table.features] == case["feature_columns"]
        again = read_table(folder / case["file"], table.options)
        assert again.names == table.names
        np.testing.assert_array_equal(features(again), features(table))


def test_one_table_saved_thirty_ways(cases):
    check_folder(cases / "tables")


def test_published_files(published):
    check_folder(published / "tables")


def test_hard_cases_keep_every_column(cases):
    for path in (cases / "hard").glob("*.csv"):
        table = read_table(path, ReadOptions(keep_codes=True))
        assert table.features == table.names
        np.testing.assert_array_equal(features(table), np.loadtxt(path, delimiter=",", skiprows=1, ndmin=2))


@pytest.mark.parametrize(
    "text",
    [
        "Run 4, probe B\n\na,b\n1.5,20\n2.5,30\n",
        "Exported,2024-01-05\nSamples,2\n\na,b\n1.5,20\n2.5,30\n",
        "Samples,2\n\na,b\n1.5,20\n2.5,30\n",
        "Results,\n,\na,b\n1.5,20\n2.5,30\n,\n,\n",
        "a,b\ncm,kg\n1.5,20\n2.5,30\n",
        "Size,\na,b\n(cm),(kg)\n1.5,20\n2.5,30\n",
        "sep=;\na;b\n1,5;20\n2,5;30\n",
        "a,b,\n1.5,20,\n2.5,30,\n",
        "a,b\n1.5,20,\n2.5,30,\n",
        "a,b\n1.5,20\na,b\n2.5,30\n",
        "a,b\n1.5,20\n2.5,30\nTotal,50\n",
        "a,b\n1.5,20\n2.5,30\n\nSource: notebook, page 3, 2020\n",
        "a,b\r1.5,20\r2.5,30",
        '"a", "b"\n"1.5", "20"\n"2.5", "30"\n',
        'a,b\n"1,5",20\n"2,5",30\n',
        '"a" "b"\n"1" 1.5 20\n"2" 2.5 30\n',
        "a,b\n1,1.5,20\n2,2.5,30\n",
        ",a,b\n7,1.5,20\n3,2.5,30\n",
        '# 5" probe\n#a,b\n1.5,20\n#9.5,90\n2.5,30\n',
        "a b\n1.5 20 # first\n2.5 30\n",
        "a\t\tb\n1.5\t\t20\n2.5\t30\n",
        "a|b\n1.5|20\n2.5|30\n",
        "| a | b |\n|---|---|\n| 1.5 | 20 |\n| 2.5 | 30 |\n",
        "a,b\n1.5 mm,$20\n2.5 mm,$30\n",
        "a,b\n１.５,2.0D+01\n+2.5,3e1\n",
        "id,a,b\n#1,1.5,20\n#2,2.5,30\n",
        "#,a,b\n1,1.5,20\n2,2.5,30\n",
        'a,b,remark\n1.5,20,"two\n# lines"\n2.5,30,5" nail\n',
        "when,a,b\n2020-01-01 12:00,1.5,20\n2020-01-01 13:00,2.5,30\n",
        "tags,a,b\nx;y;z,1.5,20\nx;y;w,2.5,30\n",
        "name\ta\tb\nLee, Jo\t1.5\t20\nRoy, Al\t2.5\t30\n",
        "@relation r\n@attribute a real\n@attribute b real\n@data\n% a,b\n1.5,20\n2.5,30\n",
    ],
)
def test_forms_of_one_small_table(read, text):
    table = read(text)
    assert table.features == ("a", "b")
    assert features(table).tolist() == [[1.5, 20], [2.5, 30]]


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ('a,b\n"1,234.5","2,000"\n3.5,950\n', [[1234.5, 2000], [3.5, 950]]),
        ("a;b\n1.234,5;2.000\n3,5;950\n", [[1234.5, 2000], [3.5, 950]]),
        ("a;b\n1\u00a0234,5;2'000\n−3,5;950\n", [[1234.5, 2000], [-3.5, 950]]),
        ("a;b\n1,234;2,500\n3,125;9,500\n", [[1.234, 2.5], [3.125, 9.5]]),
        ("120,345,210\n130,355,220\n" * 30, [[120, 345, 210], [130, 355, 220]] * 30),
        ("12,045.6\n13,355.5\n", [[12045.6], [13355.5]]),
        ("a,b\n(1.5),2\n3.5-,4\n", [[-1.5, 2], [-3.5, 4]]),
        ("Plate 1, day 2\n\nL,W\n1.5,2\n", [[1.5, 2]]),
        ("1.5\t\t3\n2.5\t2\t\n\t2\t4", [[1.5, NAN, 3], [2.5, 2, NAN], [NAN, 2, 4]]),
        ("Mass (g)\n1 234\n2 345\n", [[1234], [2345]]),
        ("1 234,5\n2 345,5\n950,5\n", [[1234.5], [2345.5], [950.5]]),
        ("a\nn/a\n1.5\n2.5\n", [[NAN], [1.5], [2.5]]),
        ("a,b\n" + "1.5,2\n2.5,3\n" * 6 + "24,30\n", [[1.5, 2], [2.5, 3]] * 6),
        ("x,y\n12,345\n13,355\n", [[12, 345], [13, 355]]),
        ("x y\n120 345\n130 355\n", [[120, 345], [130, 355]]),
        ("a,b\nNA,?\n#N/A,2\n1.5,inf\n", [[NAN, NAN], [NAN, 2], [1.5, NAN]]),
        ("NA,NA\n1.5,2\n2.5,3\n", [[NAN, NAN], [1.5, 2], [2.5, 3]]),
        (",2.5\n1.5,2\n2.5,3\n", [[NAN, 2.5], [1.5, 2], [2.5, 3]]),
        ('a\n1.5\n""\n2.5\n', [[1.5], [NAN], [2.5]]),
        ("a,b\n1.5,2\n2.5,3\n4.5\n", [[1.5, 2], [2.5, 3], [4.5, NAN]]),
        ("name,a\nAl,1.5\nBo,2.5\nCy,\n", [[1.5], [2.5], [NAN]]),
        ("a,name\n1.5,Al\n2.5,Bo\n,Cy\n", [[1.5], [2.5], [NAN]]),
        ("name,a\nAl,\nBo,2.5\nCy,1.5\n", [[NAN], [2.5], [1.5]]),
        ("a,b\n1.5,2.5\n", [[1.5, 2.5]]),
        ("1.5,2.5\n", [[1.5, 2.5]]),
        ("height, cm\n1.5\n2.5\n", [[1.5], [2.5]]),
        ("Na,Mg\n1.5,2.5\n3.5,4.5\n", [[1.5, 2.5], [3.5, 4.5]]),
        ("Na\n1.5\n3.5\n", [[1.5], [3.5]]),
        (
            "land,2019,2020\n" + "".join(f"c{n},{n}0,{n}5\n" for n in range(1, 7)),
            [[n, n + 5] for n in range(10, 70, 10)],
        ),
    ],
)
def test_numbers_and_gaps(read, text, values):
    np.testing.assert_array_equal(features(read(text)), values)


@pytest.mark.parametrize(
    ("text", "options", "first"),
    [
        ("5,13\n4,16\n", {"separator": ","}, [5, 13]),
        ("12,345.6\n13,355.5\n", {"separator": "none"}, [12345.6]),
        ("Sample 1,5\nSample 2,7\n", {"separator": ","}, [5]),
        ("a,b\n1,5,2,5\n2,5,3,5\n", {"header_row": 1}, [1, 5, 2, 5]),
        ("5,13\n4,16\n", {"decimal": ","}, [5.13]),
        ("a\tb\n1,234\t5\n950\t7\n", {"decimal": "."}, [1234, 5]),
        ("a;b\n1.234;5\n9.500;7\n", {"decimal": ","}, [1234, 5]),
        ("400,700\n" + "1.5,2.5\n1.6,2.4\n" * 4, {"header_row": 1}, [1.5, 2.5]),
        ("400,700\n" + "1.5,2.5\n1.6,2.4\n" * 4, {"header_row": 0}, [400, 700]),
    ],
)
def test_ambiguity_is_a_question_that_an_option_answers(read, text, options, first):
    with pytest.raises(Ambiguous, match="--"):
        read(text)
    assert features(read(text, **options))[0].tolist() == first


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        ("\n\n", "no rows"),
        ("a,b\n", "no rows"),
        ('a,b\n1.5,"x\n2.5,y\n', "Line 2 opens a quotation mark"),
        ('a,b\n0.5,w\n1.5,"x\n2.5,y\n3.5,"z\n', "Line 3 opens a quotation mark"),
        ("1.5 2.5 3.5\n1.5 3.5\n1.5 2.5 3.5\n", "Line 2 has 2 cells"),
        ('{"a": [1, 2\n3]}', "Line 2, column 1: the JSON"),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(256)) * 4, "not a table"),
        (gzip.compress(b"a,b\n1,2\n" * 100, mtime=0)[:-12], "cut short"),
        ((",".join(["1.5"] * 5001) + "\n") * 20, "over the limit of 5,000"),
    ],
    ids=lambda value: repr(value[:20]),
)
def test_refusals_name_the_file_and_the_cause(read, content, message):
    with pytest.raises(InputError, match=f"table.csv: .*{message}"):
        read(content)


@pytest.mark.parametrize("line", [2, 3, 5])
def test_a_dirty_cell_is_named_and_can_be_declared_missing(read, line):
    lines = ["a,b", "1.5,2", "2.5,3", "3.5,4", "4.5,5"]
    lines[line - 1] = "n.d.,9"
    table = read("\n".join(lines))
    assert table.features == ("a", "b")
    assert table.matrix(["b"]).shape == (4, 1)
    with pytest.raises(InputError, match=rf"Line {line}, column 'a': 'n\.d\.'"):
        table.take([3, 2, 1, 0]).matrix(["a"])
    assert np.isnan(features(read("\n".join(lines), missing=("n.d.",)))).sum() == 1


def test_a_dirty_first_cell_is_not_taken_for_the_name_of_a_lone_column(read):
    with pytest.raises(InputError, match="Line 2, column 'height'"):
        features(read("height\nabout 5.1\n1.5\n2.5\n"))


def test_a_number_in_another_unit_is_dirty(read):
    with pytest.raises(InputError, match="Line 4, column 'a': '2 cm'"):
        features(read("a,b\n1 mm,2.5\n3 mm,2.5\n2 cm,2.5\n"))


def test_whatever_is_left_out_is_noted(read):
    notes = "\n".join(read("Title\na,b\ncm,kg\n1.5,2\n\n# c\n2.5,3\nThe end\n").notes)
    assert all(f"Line {line}" in notes for line in (1, 3, 5, 6, 8))


@pytest.mark.parametrize(
    ("name", "encoding"), [("Größe", "cp1252"), ("身高", "gbk"), ("αβ", "utf-8"), ("ü", "utf-16"), ("a", "utf-16-le")]
)
def test_one_word_settles_the_encoding_of_a_long_file(read, name, encoding):
    assert read((f"{name};b\n" + "5,08;2,79\n" * 3000).encode(encoding)).names == (name, "b")


@pytest.mark.parametrize("separator", [",", ", ", "\t", "  "])
def test_lines_are_counted_through_compiled_and_irregular_blocks(read, monkeypatch, separator):
    monkeypatch.setattr(grid, "BLOCK_BYTES", 500)
    rows = [separator.join([f"{row}.5", f"{2 * row}.25", "q"]) for row in range(3000)]
    rows[1500] = rows[1500].replace("3000.25", "oops")
    rows[700:760] = [row.replace("q", '"two\nlines"') for row in rows[700:760]]
    header = separator.join("abc")
    table = read("\n".join([header, *rows[:100], "", *rows[100:900], "# 1,2,3", *rows[900:1200], header, *rows[1200:]]))
    assert table.matrix(["a"]).ravel().tolist() == [row + 0.5 for row in range(3000)]
    with pytest.raises(InputError, match="Line 1565, column 'b'"):
        table.matrix(["b"])


@pytest.mark.parametrize(
    "text",
    ["1.5, 2, -3", "1.5 2 -3", "1.5,2,-3", "[1.5, 2,\n -3]", "c(1.5, 2, -3)", "1,5; 2; -3", "1,5\r\n2\r\n-3\r\n"],
)
def test_a_pasted_list_is_one_column(text):
    assert features(read_text(text)).tolist() == [[1.5], [2], [-3]]


@pytest.mark.parametrize("text", ["[[1.5, 2], [3, 4]]", "[[1.5 2. ]\n [3.  4. ]]", "(1.5, 2), (3, 4)", "1,5\t2\n3\t4"])
def test_pasted_rows(text):
    assert features(read_text(text)).tolist() == [[1.5, 2], [3, 4]]


def test_plain_ascii_is_reported_as_utf8(read):
    assert read("studyName,Sample Number,Species\nPAL0708,1.5,Adelie Penguin\n").options.encoding == "utf-8"


def test_size_limits(read, monkeypatch):
    monkeypatch.setattr(limits, "MAX_FILE_BYTES", 1000)
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", 2000)
    assert read(gzip.compress(b"1.5,2\n" * 300)).rows == 300
    with pytest.raises(InputError, match="The file is over the limit"):
        read("1.5,2\n" * 300)
    with pytest.raises(InputError, match="Unpacked, the file is over the limit"):
        read(gzip.compress(b"1.5,2\n" * 400))


def test_progress_rises_and_can_cancel(cases):
    seen = []
    read_table(cases / "tables" / "bom.csv", progress=seen.append)
    assert seen == sorted(seen)
    assert (seen[0], seen[-1]) == (0, 1)

    def cancel(done):
        if done > 0:
            raise KeyError

    with pytest.raises(KeyError):
        read_table(cases / "tables" / "bom.csv", progress=cancel)


def test_a_name_that_looks_like_markup_is_only_a_name():
    assert read_text("<b>mass</b>,length\n1.5,2\n2.5,4\n").names == ("<b>mass</b>", "length")
    with pytest.raises(InputError, match="HTML"):
        read_text('<rows kind="a">\n  <row>1</row>\n</rows>')
