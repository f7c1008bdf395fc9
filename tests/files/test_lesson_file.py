import base64
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from gmmviz.data.readers.read import read_text
from gmmviz.data.transforms import Recipe
from gmmviz.errors import InputError
from gmmviz.files import lesson_file
from gmmviz.files.lesson_file import load_lesson, packed_rows, save_lesson
from gmmviz.model.groups.grouping import Grouping
from gmmviz.model.method import Method
from gmmviz.model.mixture import Mixture
from gmmviz.workbench import edits
from gmmviz.workbench.dataset import Dataset
from gmmviz.workbench.document import Document
from gmmviz.workbench.lessons.recording import rows_shown, setup_of
from gmmviz.workbench.picture import Focus

HEAD = 'format = "gmmviz.lesson"\nversion = 1\n[setup]\npoints = [1, 2, 3, 7, 8, 9]\nk = 2\n[[page]]\n'
MODEL = "model = { weights = [1], means = [[0, 0]], covariances = [[[1, 0], [0, 1]]] }"


def opened(tmp_path, text):
    (path := tmp_path / "a.gmmlesson").write_text(text, encoding="utf-8")
    return load_lesson(path)[0]


def test_version_1_opens_whole():
    lesson = load_lesson(Path(__file__).parent / "stored" / "lesson-v1.gmmlesson")[0]
    first, second = lesson.pages
    assert (lesson.title, first.choices, first.answer, first.press) == ("Two clouds", ["Yes", "No"], 1, ["run"])
    document = first.setup.document(first.setup.dataset())
    assert document.data.values.sum(axis=0).tolist() == [30, 36] and document.mixture.k == 2 and document.view.trails
    assert (second.setup.view["stage"], second.reveal.view["regions"]) == (["data", "landscape"], True)


@pytest.mark.parametrize(
    ("text", "recipe"),
    [
        ("who,x,x_err\n" + "".join(f"p{at},{at * at / 7},0.{at + 1}\n" for at in range(9)), None),
        ("x\n<1.5\n<1.5\n2.1\n3.7\n4.4\n8.2\n9.9\n", None),
        ("x,count\n1,4\n2,9\n3,12\n4,7\n5,2\n", None),
        ("x\n1.5\n2.25\n3\n70\n810\n9000\n", Recipe(log=("x",))),
    ],
)
def test_a_recorded_page_comes_back_as_it_was(tmp_path, text, recipe):
    data, mixture = Dataset.of(read_text(text), recipe), Mixture([0.3, 0.7], [2, 5], [1, 4])
    document = edits.with_mixture(edits.opened(Document(), data), mixture, Method(prior=1, locks={(0, "mean")}))
    document = replace(document, names=("low", "high"), grouping=Grouping.of([0, 0]).renamed(0, "all"))
    name, packed = packed_rows(rows_shown(document))
    page = {"setup": {"data": name} | setup_of(document, Focus())}
    save_lesson({"page": [page], "data": {name: packed}}, tmp_path / "a.gmmlesson")
    setup = load_lesson(tmp_path / "a.gmmlesson")[0].pages[0].setup
    again = setup.document(setup.dataset())
    for part in ("mixture", "method", "names", "view"):
        assert getattr(again, part) == getattr(document, part)
    assert again.grouping.names == ("all",) and "who" not in again.data.table.names
    assert again.data.points.total == data.points.total
    np.testing.assert_array_equal(again.data.points.log_density(mixture), data.points.log_density(mixture))


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        ("colour = 3", "no key “colour”"),
        ("text = 3", "“text” cannot be 3"),
        (f'text = "{"a" * 601}"', "limit of 600"),
        ('text = "unclosed', "not valid TOML"),
        ('press = ["save"]', "“press” cannot be"),
        ('press = ["train"]', "tab"),
        ('question = "?"\nchoices = ["a"]\nanswer = 2', "“answer”"),
        ('setup = { example = "../examples/iris" }', "“example” cannot be"),
        ('setup = { file = "data.csv" }', "no key “file”"),
        ('setup = { data = "x" }', "no data named"),
        ("setup = { points = [[1, 2], [3]] }", "faulty"),
        ("setup = { k = 50 }", "50"),
        ("setup = { sample = 1000000000 }", "“sample” cannot be"),
        (f"setup = {{ {MODEL} }}", "model has 2 columns"),
        ("setup = { model = { weights = [2], means = [0], covariances = [1] } }", "weights"),
        ('setup = { method = { locks = [[5, "mean"]] } }', "lock"),
        ("setup = { view = { limits = [0, nan, 0, 1] } }", "“limits” cannot be"),
        ('reveal = { view = { stage = ["os"] } }', "Choose one view"),
    ],
)
def test_a_fault_is_refused_with_its_page(tmp_path, fault, reason):
    with pytest.raises(InputError, match=f"a.gmmlesson.*Page 2.*{reason}"):
        opened(tmp_path, f"{HEAD}[[page]]\n{fault}\n")


def test_other_files_and_limits(tmp_path, monkeypatch):
    for text, reason in (
        ("a = 1", "must begin"),
        (HEAD.replace("= 1\n", "= 2\n"), "newer"),
        (HEAD + "[[page]]\n" * 100, "1 to 100 pages"),
        ("a = " + "[" * 5000, "damaged"),
        (HEAD + 'setup = { data = "x" }\n[data.x]\ntable = "AAAA"\n', "Page 1: Its data is damaged"),
    ):
        with pytest.raises(InputError, match=reason):
            opened(tmp_path, text)
    monkeypatch.setattr(lesson_file, "MOST_BYTES", 50)
    with pytest.raises(InputError, match="MB at most"):
        opened(tmp_path, HEAD)


def test_a_lesson_runs_nothing_and_leads_to_no_file(tmp_path):
    other, mark = tmp_path / "other.csv", tmp_path / "ran"
    table = base64.b64encode(replace(read_text("x\n1\n2\n4\n8.5\n"), source=other).to_bytes()).decode()
    page = f"""claims = ['open("{mark.as_posix()}", "w")']\nsetup = {{ data = "x" }}\n"""
    lesson = opened(tmp_path, f"""{HEAD}{page}[data.x]\ntable = "{table}"\nvariables = '{{"columns": ["x"]}}'\n""")
    assert lesson.pages[0].setup.data.table.source is None and not mark.exists()
