import json

from gmmviz.cli.main import main


def test_json_lists_every_column_under_the_options_given(tmp_path, capsys):
    path = tmp_path / "t.txt"
    path.write_text("title\nid;a;kind\n1;1,5;x\n2;-999;y\n3;2,5;x\n")
    options = ["--separator", "semicolon", "--decimal", "comma", "--header-row", "2", "--role", "kind=label"]
    assert main(["inspect", str(path), "--json", "--missing=-999", *options]) == 0
    printed = json.loads(capsys.readouterr().out)
    assert printed["rows"] == 3
    assert printed["columns"] == [
        {"name": "id", "role": "id", "missing": 0, "mean": 2},
        {"name": "a", "role": "feature", "missing": 1, "mean": 2},
        {"name": "kind", "role": "label", "missing": 0, "mean": None},
    ]


def test_the_report_says_what_was_left_out(cases, capsys):
    assert main(["inspect", str(cases / "tables" / "footer.csv")]) == 0
    report = capsys.readouterr().out
    assert "40 rows, 3 columns, 3 features" in report
    assert "Line 42 was left out as a footer" in report


def test_bad_input_gets_one_message(cases, capsys):
    good = str(cases / "tables" / "bom.csv")
    for words in (["nowhere.csv"], [str(cases)], [good, "--encoding", "hex"], [good, "--role", "a"]):
        assert main(["inspect", *words]) == 2
        printed = capsys.readouterr()
        assert (printed.out, printed.err.count("\n")) == ("", 1)
