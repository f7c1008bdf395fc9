import csv
import json
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import gmmviz
from gmmviz.cli.main import main
from gmmviz.homework.class_set import load_class_set
from gmmviz.homework.exercise import Exercise, exercises, made_up, taken_from
from gmmviz.homework.hand_ins import read_names
from gmmviz.homework.replay import Task
from tests.homework.students import worked

NAMES = ["王小明", r"=1+1 ../$x$ \input{a}"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    top = tmp_path_factory.mktemp("class")
    (top / "names.txt").write_text("\n".join(NAMES), encoding="utf-8")
    assert main(["exercise", "-o", str(top / "set"), "--names", str(top / "names.txt")]) == 0
    return top / "set"


def typed(answer):
    return {part: " ".join(map(str, values.ravel())) for part, values in answer.items()}


@pytest.mark.parametrize("shape", [(1, 2, 5), (2, 2, 5), (1, 3, 8)])
def test_made_up_numbers_are_kind_different_and_repeatable(shape):
    tasks = [each.task for each in exercises(list("abcd"), made_up(*shape), 1)]
    assert len({(task.X.tobytes(), task.start) for task in tasks}) == 4
    assert exercises(["c"], made_up(*shape), 1)[0].task.start == tasks[2].start
    for task in tasks:
        numbers = np.concatenate([task.X, task.start.means, task.start.covariances, 10 * task.start.weights], axis=None)
        assert np.allclose(numbers, numbers.round()) and worked(task)["responsibilities"].min() >= 0.02


def test_numbers_from_a_table_are_rounded_and_every_point_is_shared():
    model = gmmviz.Mixture(
        [0.356, 0.644], [[2.0364, 54.48], [4.29, 79.97]], [np.diag([0.069, 33.7]), np.diag([0.17, 36])]
    )
    own = Exercise("", Task(model.sample(200)[0], model), ("a", "b"))
    for each in exercises(["a", "b"], taken_from(own)):
        assert each.task.X.shape == (5, 2) and np.array_equal(each.task.X, each.task.X.round(1))
        assert worked(each.task)["responsibilities"].min() >= 0.02
    assert exercises([""], taken_from(own, exact=True))[0].task.start == model


def test_names_stay_text(folder):
    assert sorted(path.name for path in (folder / "sheets").glob("*.pdf")) == ["01-王小明.pdf", "02-1-1-x-input-a.pdf"]
    assert r"\$x\$ \textbackslash{}input\{a\}" in (folder / "sheets/02-1-1-x-input-a.tex").read_text("utf-8")
    assert "'=1+1" in (folder / "answers.csv").read_text("utf-8-sig")


def test_the_key_has_the_answers(folder):
    task, key = load_class_set(folder).exercises[1].task, folder / "keys/02-1-1-x-input-a-key"
    texts = [key.with_suffix(".tex").read_text("utf-8")]
    if shutil.which("pdftotext"):
        texts.append(subprocess.run(["pdftotext", key.with_suffix(".pdf"), "-"], capture_output=True).stdout.decode())
        assert NAMES[1] in texts[1]
    for value in np.concatenate([*worked(task).values()], axis=None):
        assert all(f"{value:.4f}" in text for text in texts)


def test_a_folder_with_files_in_it_is_refused(folder, capsys):
    assert main(["exercise", "-o", str(folder)]) == 2 and "not an empty folder" in capsys.readouterr().err


def test_a_student_checks_their_sheet(folder, capsys):
    answer = typed(worked(load_class_set(folder).exercises[0].task, "old_means", digits=3))
    command = ["check", str(folder / "sheets/01-王小明.gmmviz"), "--covariances", answer["covariances"]]
    assert main(command) == 0 and "old means" in (out := capsys.readouterr().out) and "should be" not in out
    assert main([*command, "--reveal"]) == 0 and "should be" in capsys.readouterr().out
    assert main(["check", "--means", "-1", "2", str(folder / "sheets/01-王小明.pdf")]) == 0
    assert "The first wrong number is" in capsys.readouterr().out


def test_a_table_of_answers_is_marked(folder, tmp_path):
    first, second = (each.task for each in load_class_set(folder).exercises)
    rows = [
        {"Name": NAMES[1]} | typed(worked(second, "weights_left_out", digits=3)),
        {"Name": NAMES[0]} | typed(worked(first, digits=3)) | {"weights": "half", "responsibilities": ""},
        {"Name": "A stranger"},
    ]
    with (tmp_path / "in.csv").open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)
    assert main(["check", str(folder), "--answers", str(tmp_path / "in.csv"), "-o", str(tmp_path / "marks.csv")]) == 0
    marks = [*csv.DictReader((tmp_path / "marks.csv").read_text("utf-8-sig").splitlines())]
    assert [(each["sheet"], each["score"], each["weights"], each["cause"]) for each in marks] == [
        ("1", "2", "unreadable", ""),
        ("2", "3", "follows", "weights_left_out"),
        ("", "0", "missing", ""),
    ]


def test_a_folder_of_filled_in_forms_is_marked(folder, tmp_path, capsys):
    form = (folder / "sheets/01-王小明.txt").read_text("utf-8")
    numbers = np.concatenate([*worked(load_class_set(folder).exercises[0].task, digits=3).values()], axis=None)
    for value in numbers[:-1]:
        form = form.replace("?", str(value), 1)
    (tmp_path / "mine.txt").write_text(form, encoding="utf-8")
    assert main(["check", str(folder), "--answers", str(tmp_path), "--json"]) == 0
    first, second = json.loads(capsys.readouterr().out)["marks"]
    assert [*first["parts"].values()] == ["right", "right", "right", "incomplete", "missing"] and not second["score"]


def test_a_class_list_may_be_a_table(tmp_path):
    (tmp_path / "class.csv").write_text("id;First name;Last name\n1;Ana;de la Cruz\n2;Bo;Li\n")
    assert read_names(tmp_path / "class.csv") == ["Ana de la Cruz", "Bo Li"]


def test_exercises_of_version_1_open():
    stored = load_class_set(Path(__file__).parent.parent / "files" / "stored" / "exercises-v1.json")
    (exercise,) = stored.exercises
    assert exercise.columns == ("x",) and len(stored.asked) == 5
    assert exercise.task.start.weights.tolist() == [0.3, 0.7]


def test_a_class_list_may_be_a_workbook(tmp_path):
    pd.DataFrame({"id": [7, 8], "Name": ["Ana Smith", "王小明"]}).to_excel(tmp_path / "class.xlsx", index=False)
    assert read_names(tmp_path / "class.xlsx") == ["Ana Smith", "王小明"]
