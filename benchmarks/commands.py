"""CPU seconds of the commands and functions that describe, apply, teach and export a fit, on a small table and a large.

python benchmarks/commands.py [ROWS ...]. Commands run in this process, each after a first use, so imports are left out.
"""

import io
import shlex
import sys
import tempfile
import time
from contextlib import chdir, redirect_stderr, redirect_stdout
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

import gmmviz
from gmmviz.cli.main import main as command

FIT = "fit scores.csv --start model.json --iterations 0"
COMMANDS = (
    "fit scores.csv --columns a,b,c,d -k 3 --iterations 30 -o model.json",
    "fit scores.csv --columns a,b,c,d -k 1-3 --covariance EEI --fit-table fits.csv",
    "fit scores.csv --columns a -k 2 --specificity 0.99",
    "fit scores.csv --columns a,b -k 2 --iterations 5 --within model.json --component 1",
    f"{FIT} -o model.py -o model.R",
    f"{FIT} -o model.py --with-rows",
    f"{FIT} --report report.html",
    "describe model.json scores.csv",
    "describe model.json scores.csv other.csv --report report.html",
    "predict model.json scores.csv other.csv -o labelled",
    "plot model.json scores.csv --view profiles -o figure.pdf",
    "plot model.json scores.csv --view samples --sample other.csv -o figure.png",
    "animate scores.csv --columns a,b -k 3 --iterations 5 -o run.pdf",
    "animate scores.csv --columns a,b -k 3 --iterations 5 -o run.gif",
    "animate scores.csv --columns a,b -k 3 --iterations 5 -o run.html",
    "animate scores.csv --columns a,b -k 3 --iterations 5 --view data,bound -o run.html",
    "exercise --count 3 --dimensions 2 -o week{rows}",
    "check week{rows} --answers week{rows}/answers.csv",
)


def survey(rows, seed):
    """Four scores of three overlapping classes, with a measurement and a category that differ among them."""
    random = np.random.default_rng(seed)
    classes = random.choice(3, rows, p=[0.5, 0.3, 0.2])
    scores = random.normal(size=(rows, 4)) + np.array([[0, 0, 0, 0], [4, 1, 2, 0], [5, 4, -1, 2]])[classes]
    table = pd.DataFrame((50 + 10 * scores).round(2), columns=list("abcd"))
    site = np.array(["north", "south", "east"])[(classes + (random.random(rows) < 0.4)) % 3]
    return table.assign(income=random.lognormal(10 + classes / 5).round(), site=site)


def functions(table):
    fit = gmmviz.fit(table, start="model.json", iterations=3)
    X, mixture = table[list("abcd")].to_numpy(), fit.mixture
    responsibilities = gmmviz.e_step(X, mixture)
    return {
        "e_step": lambda: gmmviz.e_step(X, mixture),
        "m_step": lambda: gmmviz.m_step(X, responsibilities),
        "lower_bound": lambda: gmmviz.lower_bound(X, responsibilities, mixture),
        "check, on up to 50,000 rows": lambda: gmmviz.check(X[:50_000], mixture, means=mixture.means + 1),
        "describe": lambda: gmmviz.describe(fit),
        "compare_samples": lambda: gmmviz.compare_samples(fit, [table]),
        "plot": lambda: gmmviz.plot(fit, ax=Figure().add_subplot()),
        "a fit in a notebook": fit._repr_html_,
        "an animation in a notebook": lambda: gmmviz.animate(fit)._repr_html_(),
    }


def run(line):
    with redirect_stdout(io.StringIO()), redirect_stderr(errors := io.StringIO()):
        assert command(shlex.split(line)) == 0, errors.getvalue()


def cpu_seconds(work):
    began = time.process_time()
    work()
    return time.process_time() - began


def measure(rows):
    (table := survey(rows, 1)).to_csv("scores.csv", index=False)
    survey(rows, 2).to_csv("other.csv", index=False)
    times = {line: cpu_seconds(partial(run, line.format(rows=rows))) for line in COMMANDS}
    return times | {name: cpu_seconds(work) for name, work in functions(table).items()}


if __name__ == "__main__":
    sizes = [*map(int, sys.argv[1:])] or [700, 1_000_000]
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        _first_use, *results = map(measure, [99, *sizes])
    print("".join(f"{rows:>11,}" for rows in sizes))
    for name in results[0]:
        print("".join(f"{times[name]:11.2f}" for times in results), "", name)
