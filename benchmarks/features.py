"""Each feature through the API, the command line and the window, on a small table and a large one.

Times are seconds, and for the large table also multiples of one scikit-learn iteration on it, from the same run.
"""

import subprocess
import sys
import tempfile
import time
from itertools import islice
from pathlib import Path

import numpy as np
from driving import LEFT, mouse, open_window, settle, trigger
from PySide6.QtWidgets import QFileDialog
from timing import peer_iteration, seconds

import gmmviz
from gmmviz.data.readers.read import read_table

K = 5


def table(rows):
    """Unlike the tuning data: uneven weights, mixed units, a large offset and two decimals."""
    random = np.random.default_rng(rows)
    groups = random.choice(K, rows, p=[0.4, 0.3, 0.17, 0.1, 0.03])
    angles = 2 * np.pi * groups / K
    X = random.normal(size=(rows, 2)) * (0.5 + groups[:, None] / 6) + 4 * np.column_stack(
        (np.cos(angles), np.sin(angles))
    )
    return (X * (3, 250) + (40, 90_000)).round(2)


def api_times(path):
    X = read_table(path)
    fit, values = gmmviz.fit(X, k=K), X.matrix(X.features)
    return {
        "open": lambda: read_table(path),
        "10 steps": lambda: list(islice(gmmviz.steps(values, fit.mixture, tolerance=0), 11)),
        "best fit": lambda: gmmviz.fit(X, k=K),
        "choose K": lambda: gmmviz.fit(X),
        "labelled rows": lambda: fit.predict_proba(X),
        "sample": lambda: fit.sample(X.rows),
    }


def command_lines(path, rows):
    return {
        "open": f"inspect {path}",
        "best fit": f"fit {path} -k {K} -o model.json",
        "10 steps": f"fit {path} --start model.json --iterations 10",
        "choose K": f"fit {path}",
        "labelled rows": f"predict model.json {path} -o rows.csv",
        "sample": f"sample model.json -n {rows} -o sample.csv",
        "figure": f"plot model.json {path} -o figure.pdf",
        "report": f"fit {path} --start model.json --report report.html",
        "slides": f"animate {path} -k {K} --iterations 5 -o slides.pdf",
    }


def window_actions(window, path):
    def export(name, file):
        QFileDialog.getSaveFileName = lambda *_: (str(path.with_name(file)), "")
        trigger(window, name)

    def figure():
        export("export_figure", "figure.pdf")
        window.exporter._figure_dialog.accept()

    def click(tool):
        trigger(window, tool)
        mouse(window.canvas, "press", LEFT, 0.75, 0.5)
        mouse(window.canvas, "release", LEFT, 0.75, 0.5)

    def working(view):
        window.side.show_tab("working").show_page(view)

    return {
        "open": lambda: window.opener.path(path, K),
        "10 steps": lambda: trigger(window, *["step"] * 10),
        "slides": lambda: export("export_animation", "slides.pdf"),
        "add a point": lambda: click("point"),
        "erase": lambda: click("erase"),
        "undo": lambda: trigger(window, "undo"),
        "probe": lambda: click("probe"),
        "E-step table": lambda: working("E-step"),
        "M-step sums": lambda: working("M-step"),
        "bound": lambda: working("Bound"),
        "choose K": lambda: trigger(window, "choose_k"),
        "best fit": lambda: (window.side.show_tab("model"), trigger(window, "best_fit")),
        "bootstrap": lambda: trigger(window, "bootstrap"),
        "sample": lambda: trigger(window, "sample"),
        "labelled rows": lambda: export("export_rows", "rows.csv"),
        "figure": figure,
        "report": lambda: export("export_report", "report.html"),
        "save project": lambda: export("save_as", "work.gmmviz"),
        "open project": lambda: window.opener.path(path.with_name("work.gmmviz")),
        "dark theme": lambda: trigger(window, "dark"),
    }


def measure(rows, folder):
    path, X = folder / f"table{rows}.csv", table(rows)
    np.savetxt(path, X, "%.2f", ",", header="length,mass", comments="")
    api = {name: seconds(work, 1) for name, work in api_times(path).items()}
    command = {}
    for name, line in command_lines(path, rows).items():
        words = [sys.executable, "-m", "gmmviz", *line.split()]
        command[name] = seconds(lambda w=words: subprocess.run(w, cwd=folder, check=True, capture_output=True), 1)
    window = open_window()
    print(f"\n{rows:,} x 2, K = {K}; one scikit-learn iteration takes {(unit := peer_iteration(X, K)):.4f} s")
    print(f"{'':<16}{'API':>8}{'command':>9}{'window':>8}{'iterations':>12}{'longest stall, ms':>19}")
    for name, act in window_actions(window, path).items():
        began = time.perf_counter()
        act()
        stall = max(1e3 * (time.perf_counter() - began), settle(window).max())
        taken = time.perf_counter() - began
        assert window.bench.notice is None or not window.bench.notice.problem, window.bench.notice.text
        others = "".join(f"{times[name]:9.2f}" if name in times else f"{'-':>9}" for times in (api, command))
        print(f"{name:<15}{others}{taken:8.2f}{taken / unit:12.1f}{stall:19.0f}", flush=True)
    window.close()


def main():
    with tempfile.TemporaryDirectory() as folder:
        for rows in map(int, sys.argv[1:] or (700, 1_000_000)):
            measure(rows, Path(folder))


if __name__ == "__main__":
    main()
