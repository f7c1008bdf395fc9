import csv
import io
import json
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image

from gmmviz.cli.main import COMMANDS, main
from gmmviz.data.examples import load_example


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Runs a command line in a folder that holds old.csv and typed.json, and gives what it printed."""
    monkeypatch.chdir(tmp_path)
    rows = load_example("faithful").matrix(["eruptions", "waiting"]).tolist()
    lines = [f"{n},{a},{b},{'long' if a > 3 else 'short'}\n" for n, (a, b) in enumerate(rows, start=1)]
    Path("old.csv").write_text("rownames,eruptions,waiting,kind\n" + "".join(lines))
    typed = {"weights": [0.5, 0.5], "means": [[2, 55], [4, 80]], "covariances": [[[1, 0], [0, 30]]] * 2}
    Path("typed.json").write_text(json.dumps(typed))

    def run(line, status=0):
        assert main(line.split()) == status, capsys.readouterr()
        return capsys.readouterr()

    return run


def read(name):
    return json.loads(Path(name).read_bytes())


def test_fit_predict_and_sample(run):
    out, err = run("fit old.csv -k 2 -o m.json")
    assert err == "" and all(
        words in out for words in ("eruptions, waiting", "-1130.264", "Rand index 1.000 with kind")
    )
    model = read("m.json")
    assert (model["format"], model["version"], model["covariance"]) == ("gmmviz.model", 1, "full")
    assert (model["columns"], model["findings"], np.shape(model["covariances"])) == (
        ["eruptions", "waiting"],
        [],
        (2,) * 3,
    )
    assert {"rows": 272, "n_parameters": 11, "converged": True, "seed": 0}.items() <= model["fit"].items()

    rows = list(csv.DictReader(io.StringIO(run("predict m.json old.csv").out)))
    assert [row["rownames"] for row in rows] == [str(n) for n in range(1, 273)]
    assert sum(float(row["log_density"]) for row in rows) == pytest.approx(model["fit"]["log_likelihood"])

    run("sample m.json -n 40 --seed 3 -o new.csv")
    assert Path("new.csv").read_text() == run("sample m.json -n 40 --seed 3").out != run("sample m.json -n 40").out
    assert len(Path("new.csv").read_text().splitlines()) == 41


def test_one_step_from_a_typed_start_is_the_textbook_step(run, textbook):
    case = textbook["one_step_1d"]
    Path("start.json").write_text(json.dumps(case["start"]))
    Path("x.txt").write_text("\n".join(map(str, case["data"])))
    run("fit x.txt --start start.json --iterations 1 -o m.json")
    model = read("m.json")
    assert model["fit"]["history"] == pytest.approx([case["log_likelihood_before"], case["log_likelihood_after"]])
    assert np.ravel(model["means"]) == pytest.approx(case["means"])


def test_a_start_keeps_its_locks(run):
    Path("locked.json").write_text(json.dumps(read("typed.json") | {"method": {"locks": [[0, "mean"]]}}))
    run("fit old.csv --start locked.json -o m.json")
    model = read("m.json")
    assert model["means"][0] == [2, 55] and model["means"][1] != [4, 80]
    assert (model["method"]["locks"], model["fit"]["n_parameters"]) == ([[0, "mean"]], 9)


def test_rows_go_into_a_script_only_on_request(run):
    run("fit old.csv -k 1 -o without.py")
    run("fit old.csv -k 1 -o with.py --with-rows")
    assert "4.533 74.0" in Path("with.py").read_text() and "4.533" not in Path("without.py").read_text()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--bootstrap 100001", "100,000"),
        ("--ratio-test 100001", "100,000"),
        ("--ratio-test 9 --variational", "variational Bayes"),
        ("--bootstrap 9 --level 95", "between 0 and 1"),
        ("--seed -1", "seed"),
        ("--prior 1e7", "1,000,000"),
        ("--with-rows -o m.json", "for scripts"),
    ],
)
def test_limits_are_refused_before_the_search(run, monkeypatch, options, cause):
    monkeypatch.setattr("gmmviz.cli.fit.follow", lambda *work: pytest.fail("the search began"))
    assert cause in run(f"fit old.csv -k 2 {options}", status=2).err


def test_options_reach_the_model(run):
    out = run(
        "fit old.csv -k 1-2 --covariance tied,VVI --criterion AIC --columns waiting,eruptions --counts rownames "
        "--log all --standardise --noise --prior 1 --names short,long --bootstrap 2 --level 0.9 -o m.json -o m.tex"
    ).out
    model = read("m.json")
    assert model["columns"] == model["transform"]["recipe"]["log"] == ["waiting", "eruptions"]
    assert (model["selection"]["criterion"], len(model["selection"]["models"])) == ("aic", 4)
    assert (model["method"]["prior"], model["intervals"]["level"], model["fit"]["total_weight"]) == (1, 0.9, 37128)
    assert "short" in out and "noise" in out and Path("m.tex").exists()
    assert "posterior_long" in run("predict m.json --example faithful").out


def test_named_columns_are_kept_and_a_label_is_not_fitted(run):
    run("fit old.csv -k 1 --columns rownames -o m.json")
    assert read("m.json")["means"] == [[pytest.approx(136.5)]]
    run("fit old.csv -k 1 --label waiting -o m.json")
    assert read("m.json")["columns"] == ["eruptions"]


def test_animate_and_report(run):
    run("animate old.csv -k 2 --iterations 1 --size 4x3 --dpi 40 -o run.gif")
    with Image.open("run.gif") as image:
        assert (image.n_frames, image.size) == (3, (160, 120))
    run("fit --example galaxies -k 2 --report report.html")
    assert "2 components" in Path("report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("fti old.csv", "Did you mean 'gmmviz fit'?"),
        ("gone.csv", "no file gone.csv"),
        ("--wrong", "--wrong"),
        ("fit", "FILE or --example"),
        ("fit gone.csv -o out.json", "gone.csv"),
        ("fit --example nothing -o out.json", "faithful"),
        ("fit old.csv -k 9-1 -o out.json", "1-9"),
        ("fit old.csv -k 300 -o out.json", "fewer rows"),
        ("fit old.csv -k 2 --columns depth -o out.json", "'waiting'"),
        ("fit old.csv -k 2 -o old.csv", "overwrite an input"),
        ("fit old.csv --start typed.json -o typed.json", "overwrite an input"),
        ("fit old.csv -k 2 -o out.json --report no/out.html", "no folder"),
        ("fit old.csv -k 2 -o out.docx", ".json"),
        ("fit old.csv -k 2 --bootstrap -1 -o out.json", "replicates"),
        ("predict old.csv typed.json -o out.csv", "not a model file"),
        ("predict typed.json old.csv -o ./old.csv", "overwrite an input"),
        ("predict typed.json --example iris -o out.csv", "--columns"),
        ("sample typed.json -n -1 -o out.csv", "number of points"),
        ("sample typed.json -n 5 -o typed.json", "typed.json"),
        ("plot typed.json old.csv -o out.bmp", ".svg"),
        ("plot typed.json old.csv -o out.png --dpi 99999", "resolution"),
        ("plot typed.json old.csv -o out.png --pair x1,x1", "two different"),
        ("plot typed.json old.csv -o out.png --masses 95", "between 0 and 1"),
        ("animate old.csv -o out.gif", "-k"),
        ("animate old.csv -k 2 -o out.mp4", ".gif"),
    ],
)
def test_bad_input_gets_one_message_and_changes_no_file(run, line, cause):
    before = {path: path.read_bytes() for path in Path().iterdir()}
    out, err = run(line, status=2)
    assert out == "" and cause in err and err.count("\n") == 1
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_without_a_command_the_window_opens(run, monkeypatch):
    calls = []
    monkeypatch.setitem(sys.modules, "gmmviz.gui.app", SimpleNamespace(show=lambda **given: calls.append(given)))
    for line in ("", "old.csv -k 2", "--example iris"):
        run(line)
    assert [tuple(call.values()) for call in calls] == [(None,) * 3, (Path("old.csv"), None, 2), (None, "iris", None)]


@pytest.mark.parametrize("command", ["", *COMMANDS])
def test_help(command, capsys):
    with pytest.raises(SystemExit, match="0"):
        main(f"{command} --help".split())
    assert capsys.readouterr().out.startswith(f"usage: gmmviz {command}")


def test_a_real_process_plots_without_qt_or_pyplot(run):
    line = [sys.executable, "-X", "importtime", "-m", "gmmviz", "plot", "typed.json", "old.csv", "-o", "out.pdf"]
    done = subprocess.run(line, capture_output=True, text=True)
    assert done.returncode == 0 and Path("out.pdf").read_bytes().startswith(b"%PDF")
    assert "matplotlib" in done.stderr and "PySide6" not in done.stderr and "pyplot" not in done.stderr


def test_a_histograms_values_are_not_row_numbers(run):
    Path("counts.csv").write_text("value,count\n" + "".join(f"{n},{40 - (n - 6) ** 2}\n" for n in range(13)))
    assert "6.000" in run("fit counts.csv --weights count -k 1").out
    assert "not a feature" not in run("fit counts.csv --columns value -k 1").out


def test_reading_options_are_not_ignored_for_an_example(run):
    assert "waiting" not in run("fit --example faithful -k 1 --role waiting=text").out
    assert "only --role" in run("fit --example faithful -k 1 --missing 79", 2).err


@pytest.mark.parametrize(
    ("line", "advice"),
    [
        ("fit faithful", "--example faithful"),
        ("fit old.csv -K 2", "Did you mean -k?"),
        ("fit old.csv --max-iter=2", "Did you mean --iterations?"),
        ("fit old.csv --columns eruptions waiting", "commas"),
        ("predict old.csv typed.json", "Give the model first"),
    ],
)
def test_a_usual_mistake_gets_advice(run, line, advice):
    assert advice in run(line, 2).err


def test_inspect_takes_an_example_in_any_case(run):
    assert "150 rows" in run("inspect --example Iris").out
