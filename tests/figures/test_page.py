import base64
import gzip
import json
import os
import re
import shutil
import subprocess
import time
from xml.etree import ElementTree

import numpy as np
import pytest
from scipy.stats import multivariate_normal

import gmmviz
from gmmviz import animate
from gmmviz.cli.main import main
from gmmviz.data.examples import load_example
from gmmviz.data.table import Table
from gmmviz.figures import page
from gmmviz.figures.svg import Markup

X = load_example("faithful").matrix(["eruptions", "waiting"])
MARKUP = "<img src=x>\t$a&"
START = gmmviz.Mixture([0.5, 0.5], [[2.5, 70], [4, 65]], [np.diag([1.0, 100])] * 2)
BROWSER = shutil.which("chromium") or shutil.which("google-chrome")
QUIET = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking"
QUIET += " --disable-component-update --disable-sync --remote-debugging-pipe"


@pytest.fixture(scope="module")
def fit():
    table = Table.from_array(np.column_stack((X, np.full(len(X), 987654))), ["eruptions", MARKUP, "secret"])
    return gmmviz.fit(table, columns=table.names[:2], start=START, names=["</script>", "long"], iterations=2)


@pytest.fixture(scope="module")
def html(fit):
    return animate(fit).html()


def run_in(html):
    return json.loads(gzip.decompress(base64.b64decode(re.search('<script id="run".*?>(.*?)<', html)[1])))


def drawing(run, look, at):
    parts = run["parts"]
    pieces = [(parts[shape], parts[paint]) for shape, paint in run[look][at]["stage"]]
    markup = (Markup(shape, tuple(paint.split("\t")) if paint else ()).filled() for shape, paint in pieces)
    return ElementTree.fromstring(f"<main>{''.join(markup)}</main>")


def test_it_holds_what_is_drawn_and_names_stay_text(html):
    run = run_in(html)
    assert not re.search(r"secret|987654|<img", json.dumps(run) + html)
    for look in ("wide light", "narrow dark"):
        assert {"<img src=x> $a&", "1  </script>"} <= set(drawing(run, look, 3).itertext())


def test_other_views_are_played_too():
    views = ("bound", "profiles")
    run = run_in(animate(gmmviz.fit(X[:40], start=START, iterations=1), view=views).html())
    for view in views:
        first, last = (drawing(run, "wide dark", at).find(f".//svg[@id='{view}']") for at in (0, 2))
        assert ElementTree.tostring(first) != ElementTree.tostring(last)


def test_a_row_can_be_pointed_at_in_every_cell_of_a_scatter_matrix():
    rows = np.random.default_rng(0).integers(100, size=(12, 3))
    run = run_in(animate(gmmviz.fit(rows, 1, iterations=0), matrix=True).html())
    assert sorted(list(map(int, re.findall(r" (\d+)", title))) for title in run["rows"]) == sorted(rows.tolist() * 6)


def test_a_limit_or_a_range_is_not_called_a_value():
    table = gmmviz.between([-np.inf, 2, 3, 4.5, 6], [1, 2, 4, 4.5, np.inf])
    titles = run_in(animate(gmmviz.fit(table, 1, iterations=0)).html())["rows"]
    assert [title.replace(table.names[0], "x") for title in titles] == [
        *("x &lt; 1", "x = 2", "3 &lt; x &lt; 4", "x = 4.5", "x &gt; 6")
    ]


def test_a_long_run_is_thinned_until_the_page_is_small_and_keeps_its_end(monkeypatch):
    monkeypatch.setattr(page, "MOST_BYTES", 70_000)
    html = animate(gmmviz.fit(X[:40], start=START, iterations=6, tolerance=0)).html()
    assert len(html.encode()) <= 70_000 and " of 6 iterations shown" in html
    assert run_in(html)["titles"][-1].startswith("Iteration 6 · M-step")


def test_many_rows_are_an_image_with_some_to_point_at():
    run = run_in(animate(gmmviz.fit(START.sample(20_000, 0)[0], start=START, iterations=0)).html())
    assert len(drawing(run, "wide light", 0).findall(".//image")) == 2 and 500 < len(run["rows"]) < 3000


@pytest.mark.parametrize("mistake", ["--pair a,b", "--set nothing=1", "--view galton", "--size 99x99"])
def test_a_mistake_in_the_view_is_refused_before_the_run(mistake, tmp_path, monkeypatch):
    asked, real = [], gmmviz.api.fit
    monkeypatch.setattr(gmmviz.api, "fit", lambda X, **given: asked.append(given.get("iterations")) or real(X, **given))
    assert main(["animate", "--example", "faithful", "-k", "2", "-o", str(tmp_path / "run.gif"), *mistake.split()])
    assert asked == [0] and not list(tmp_path.iterdir())


def test_a_notebook_shows_a_fit_with_its_table_and_a_run_as_the_player(fit, html, tmp_path):
    fit.save(tmp_path / "model.json")
    loaded = gmmviz.load(tmp_path / "model.json")
    for shown in (fit._repr_html_(), loaded._repr_html_()):
        assert shown.count("<img") == 1 and "&lt;/script&gt;" in shown and f"{fit.log_likelihood:.3f}" in shown
    assert ElementTree.fromstring(animate(fit)._repr_html_()).get("srcdoc").split() == html.split()
    with pytest.raises(gmmviz.InputError, match="has its run"):
        animate(loaded)


class Browser:
    """Chromium, driven through the DevTools protocol on a pair of pipes."""

    def __init__(self, process):
        self.process, self.events, self.session = process, [], {}
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **target)

    def receive(self):
        return json.loads(b"".join(iter(lambda: self.process.stdout.read(1) or b"\0", b"\0")))

    def call(self, method, **params):
        self.process.stdin.write(json.dumps({"id": 1, "method": method, "params": params, **self.session}).encode())
        self.process.stdin.write(b"\0")
        self.process.stdin.flush()
        while "id" not in (message := self.receive()):
            self.events.append(message)
        return message["result"]

    def open(self, path):
        for domain in ("Page", "Network", "Log", "Runtime"):
            self.call(f"{domain}.enable")
        self.call("Page.navigate", url=path.as_uri())
        self.until("document.querySelector('#timeline svg')")

    def value(self, expression):
        return self.call("Runtime.evaluate", expression=expression, returnByValue=True)["result"].get("value")

    def until(self, condition):
        deadline = time.monotonic() + 60
        while not self.value(f"Boolean({condition})"):
            assert time.monotonic() < deadline, condition
            time.sleep(0.05)

    def text(self, name):
        return self.value(f"document.getElementById('{name}').innerText")

    def press(self, *keys):
        for key in keys:
            self.call("Input.dispatchKeyEvent", type="keyDown", key=key)
        return self.text("status")

    def mouse(self, selector, *kinds):
        box = self.value(f"document.querySelector('{selector}').getBoundingClientRect().toJSON()")
        middle = {"x": box["x"] + box["width"] / 2, "y": box["y"] + box["height"] / 2}
        for kind in kinds:
            self.call("Input.dispatchMouseEvent", type=f"mouse{kind}", button="left", clickCount=1, **middle)


@pytest.fixture
def browser(tmp_path):
    if BROWSER is None or os.name != "posix":
        pytest.skip("this needs Chromium on the PATH, and a POSIX system")
    flags = [*QUIET.split(), f"--user-data-dir={tmp_path / 'profile'}", *["--no-sandbox"] * (os.geteuid() == 0)]
    command = ["sh", "-c", 'exec "$@" 3<&0 4>&1 >/dev/null 2>&1', "sh", BROWSER, *flags]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        try:
            yield Browser(process)
        finally:
            process.terminate()


def test_in_a_browser_it_steps_scrubs_plays_and_gives_responsibilities(browser, html, tmp_path):
    (path := tmp_path / "run.html").write_text(html, encoding="utf-8")
    browser.open(path)
    assert browser.text("status").startswith("Start")
    assert browser.press("ArrowRight").startswith("Iteration 0 · E-step")

    browser.mouse("#data circle", "Moved")  # the first row
    joint = [multivariate_normal(*each).pdf(X[0]) for each in zip(START.means, START.covariances, strict=True)]
    assert re.findall(r"0\.\d{3}", browser.text("tip")) == [f"{each / sum(joint):.3f}" for each in joint]
    assert "eruptions = 3.6" in browser.text("tip") and "</script>" in browser.text("tip")
    browser.press("Escape", "ArrowUp")
    assert f"eruptions = {X[:, 0].min()}" in browser.text("tip")

    browser.mouse("#track", "Pressed", "Released")
    assert browser.text("status").startswith("Iteration 1 · M-step")
    browser.press(" ")
    browser.until("document.getElementById('status').innerText.startsWith('Iteration 2 · M-step')")

    browser.call("Emulation.setDeviceMetricsOverride", width=360, height=640, deviceScaleFactor=1, mobile=True)
    browser.call("Emulation.setEmulatedMedia", features=[{"name": "prefers-color-scheme", "value": "dark"}])
    browser.until("document.querySelector('.narrow.dark')")
    assert browser.value("document.documentElement.scrollWidth") == 360

    methods = [event["method"] for event in browser.events]
    assert "Log.entryAdded" not in methods and "Runtime.exceptionThrown" not in methods
    requests = [each["params"] for each in browser.events if each["method"] == "Network.requestWillBeSent"]
    assert [each["request"]["url"] for each in requests] == [path.as_uri()]


def test_a_size_gives_the_stage_its_shape():
    scene = gmmviz.animate(gmmviz.fit([0.9, 1.0, 1.2, 3.1, 4.8, 5.0, 5.1], 2, iterations=1)).scene
    drawn = page.Drawings(scene, (5, 5), None).of(scene)["wide light"]["stage"]
    assert 'viewBox="0 0 600 600"' in "".join(each.filled() for each in drawn)
