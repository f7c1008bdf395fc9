import base64
import io
import re
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import pairwise
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

import gmmviz
from gmmviz.data.examples import load_example
from gmmviz.data.readers.read import read_table
from gmmviz.data.table import Table
from gmmviz.figures.animation import save_animation
from gmmviz.figures.figure import blank_figure, draw_frame, figure_bytes, lay_out
from gmmviz.figures.gif import write_gif
from gmmviz.figures.half_steps import pages_of, thinned
from gmmviz.figures.pdf import write_pdf
from gmmviz.figures.report import save_report
from gmmviz.figures.scenes import scene_of
from gmmviz.figures.slide import Slide
from gmmviz.figures.style import house_style, plain
from gmmviz.scene import frame as shapes
from gmmviz.scene.theme import DARK

X = load_example("faithful").matrix(["eruptions", "waiting"])
SMALL = {"size_inches": (4, 3), "dpi": 40}


@pytest.fixture(scope="module")
def fit():
    return gmmviz.fit(Table.from_array(X, ["$x^$", "<b>密度\x01"]), 2, names=["_a$b^$", "=1+1"], iterations=3)


def texts(svg):
    return ["".join(node.itertext()) for node in ElementTree.fromstring(svg).iterfind(".//{*}text")]


def test_svg_has_editable_labels_and_names_stay_text(fit):
    with matplotlib.rc_context({"text.usetex": True, "svg.fonttype": "path"}):
        found = texts(figure_bytes(scene_of(fit), "svg"))
        assert matplotlib.rcParams["text.usetex"]
    assert {"$x^$", "<b>密度 ", "1  _a$b^$", "2  =1+1", "Negative log-likelihood"} <= set(found)
    assert any("50%, 95% ellipses" in text for text in found)


def test_png_and_pdf_have_the_size_asked_for(fit):
    assert Image.open(io.BytesIO(figure_bytes(scene_of(fit), "png", (3, 2.5), 100))).size == (300, 250)
    pdf = figure_bytes(scene_of(fit), "pdf", (5, 4))
    assert b"/MediaBox [ 0 0 360 288 ]" in pdf and b"/Type3" not in pdf


def test_chinese_gets_a_font_that_has_it():
    if "fontfamily" not in (properties := plain("密度")):
        pytest.skip("no installed font has Chinese characters")
    canvas = FigureCanvasAgg(Figure((1, 1)))
    canvas.figure.text(0.2, 0.5, "密度 x", **properties)
    canvas.draw()  # a missing glyph would warn, and warnings are errors
    assert np.asarray(canvas.buffer_rgba()).min() < 100


@pytest.mark.skipif(
    not shutil.which("gs") or "fontfamily" not in plain("密度"), reason="needs Ghostscript and a CJK font"
)
def test_ghostscript_draws_chinese_text(tmp_path):
    text = shapes.Text(0, 0, "密度 x", (0, 0, 0, 255), size=4)
    frame = shapes.Frame(shapes.Limits(-1, 1, -1, 1), "", "", (text,), x_ticks=(), y_ticks=(), axis_lines=False)
    (tmp_path / "a.pdf").write_bytes(figure_bytes(frame, "pdf", (2, 2)))
    png = subprocess.check_output(["gs", "-q", "-sDEVICE=pnggray", "-r100", "-o", "-", tmp_path / "a.pdf"])
    theirs, ours = (
        Image.open(io.BytesIO(data)).convert("L") for data in (png, figure_bytes(frame, "png", (2, 2), 100))
    )
    assert (np.asarray(theirs) < 128).sum() == pytest.approx((np.asarray(ours) < 128).sum(), rel=0.35)


def test_an_export_leaves_other_threads_their_own_settings():
    with matplotlib.rc_context({"font.size": 31}), ThreadPoolExecutor(1) as other:
        before = dict(matplotlib.rcParams.find_all("^(?!backend)"))
        with house_style(DARK, 6.5):
            assert matplotlib.rcParams["font.size"] == 9
            assert other.submit(lambda: {name: matplotlib.rcParams[name] for name in before}).result() == before
        assert matplotlib.rcParams["font.size"] == 31


def test_shapes_land_where_the_frame_says_and_in_its_order():
    red, green, blue, black = (255, 0, 0, 255), (0, 255, 0, 255), (0, 0, 255, 255), (0, 0, 0, 255)
    limits = shapes.Limits(0, 4, 10, 14)
    drawn = (
        shapes.Dots(np.array([[1.0, 13]]), np.array([black], "u1"), 20),
        shapes.Image(np.array([[red], [green]], "u1"), limits),
        shapes.Line(np.array([[2.0, 10], [4, 10], [4, 14], [2, 14]]), blue, 0, blue),
        shapes.Dots(np.array([[3.0, 13]]), np.array([black], "u1"), 20),
    )
    canvas = FigureCanvasAgg(Figure((3, 3)))
    draw_frame(shapes.Frame(limits, "x", "y", drawn), ax := canvas.figure.add_subplot())
    canvas.draw()
    x, y = ax.transData.transform([[1, 13], [1, 11], [3, 11], [3, 13]]).astype(int).T
    assert list(map(tuple, np.asarray(canvas.buffer_rgba())[::-1][y, x])) == [red, green, blue, black]


def test_many_points_become_one_image(fit):
    svg = figure_bytes(scene_of(fit, fit.sample(200_000)[0]), "svg")
    assert svg.count(b"<image") == 1 and svg.count(b"<use") < 100 and len(svg) < 2_500_000


@pytest.mark.parametrize(
    ("columns", "view", "said"),
    [
        ("petal_length", {}, "Density"),
        ((), {"matrix": True}, "sepal_width"),
        ((), {"principal": True, "colouring": "label", "shading": True, "theme": "dark"}, "virginica"),
        ((), {"pair": ["Petal_Width", 0], "equal_scales": True}, "petal_width"),
    ],
)
def test_every_view(columns, view, said):
    iris = load_example("iris")
    scene = scene_of(gmmviz.fit(iris, 3, columns=columns, iterations=2), iris, **view)
    assert said in texts(figure_bytes(scene, "svg"))


def test_long_tick_labels_do_not_collide():
    ax = FigureCanvasAgg(Figure((4, 3), layout="constrained")).figure.add_subplot()
    gmmviz.plot(gmmviz.fit(X + 51_200, 2, iterations=1), ax=ax).figure.draw_without_rendering()
    boxes = [label.get_window_extent() for label in ax.get_xticklabels()]
    assert len(boxes) > 2 and not any(left.overlaps(right) for left, right in pairwise(boxes))


def test_plot_draws_on_the_axes_given(fit):
    ax = Figure().add_subplot()
    assert gmmviz.plot(fit, X, ax=ax) is ax and ax.get_xlabel() == "$x^$" and ax.get_legend()
    assert (ax.collections[0].get_offsets() == X).all()


def test_an_e_step_only_recolours_and_an_m_step_only_moves(fit):
    pages, mixtures = pages_of(scene_of(fit), 99), [step.mixture for step in fit.steps]
    assert [mixtures.index(page.scene.mixture) for page in pages] == [0, 0, 1, 1, 2, 2, 3]
    assert [page.scene.colours_from for page in pages] == [None, *(mixtures[at] for at in (0, 0, 1, 1, 2, 2))]
    assert (
        pages_of(scene_of(fit), 2)[-1].title
        == f"Iteration 3 · M-step · 2 of 3 iterations shown · log L = −{-fit.log_likelihood:.2f}"
    )


@pytest.mark.parametrize("iterations", [41, 50, 10_000])
def test_thinning_keeps_the_first_steps_and_the_last(iterations):
    shown = thinned(iterations, 40)
    assert shown == sorted(set(shown)) and (len(shown), shown[:3], shown[-1]) == (40, [1, 2, 3], iterations)


def test_slides_have_a_page_for_each_half_step_and_a_gif_holds_still(fit, tmp_path):
    save_animation(replace(scene_of(fit), steps=fit.steps[:2]), tmp_path / "run.pdf", **SMALL)
    assert len(re.findall(rb"/Type /Page\b", (tmp_path / "run.pdf").read_bytes())) == 3
    save_animation(replace(scene_of(fit), steps=fit.steps[:2]), tmp_path / "run.gif", **SMALL)
    with Image.open(tmp_path / "run.gif") as gif:
        first = np.asarray(gif.convert("RGB"))
        gif.seek(2)
        changed = (np.asarray(gif.convert("RGB")) != first).any(axis=2)
    assert changed.any() and not changed[-18:].any() and not changed[:, :12].any()


def test_a_cancelled_animation_leaves_no_file(fit, tmp_path):
    def cancel(done):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        save_animation(scene_of(fit), tmp_path / "run.pdf", progress=cancel, **SMALL)
    assert not list(tmp_path.iterdir())


def test_the_report_holds_everything_and_runs_nothing(tmp_path):
    np.savetxt(tmp_path / "a&b.csv", X, delimiter=",", header="waiting,<script>", comments="")
    table = read_table(tmp_path / "a&b.csv")
    fit = gmmviz.fit(table, [1, 2], "full", seed=7, bootstrap=3, names=["<b>"])
    fit = replace(fit, findings=gmmviz.fit(table, 2, iterations=1).findings)
    save_report(fit, table, scene_of(fit), tmp_path / "report.html")
    html = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert not re.search("<script|<b>|https?:|a&b", html)
    wanted = ["&lt;script&gt;", table.checksum, gmmviz.__version__, "seed 7", "97.5%", "-1130.26", "by BIC", "<li>"]
    assert [words for words in wanted if words not in html] == []
    picture, chart, curve = (texts(base64.b64decode(data)) for data in re.findall('base64,([^"]+)', html))
    assert "<script>" in picture and "K = 2, full, BIC 2322.2" in " ".join(chart) and "Log-likelihood" in curve


def test_a_searchs_leap_is_not_called_an_m_step(fit):
    first, second, _, fourth = fit.steps
    pages = pages_of(replace(scene_of(fit), steps=[first, second, fourth], searched=True), 10)
    assert ["leap" in page.title for page in pages] == [False, False, False, False, True]


def test_a_gif_keeps_flat_colours_exactly():
    figure = Figure((2, 1), 50)
    FigureCanvasAgg(figure)
    figure.add_subplot().imshow(np.linspace(0.7, 1, 12)[None], cmap="bone", vmin=0, aspect="auto")
    write_gif(iter([Slide(figure, 50)]), [100], file := io.BytesIO())
    drawn = np.asarray(figure.canvas.buffer_rgba())[:, :, :3]
    assert (np.asarray(Image.open(file).convert("RGB")) == drawn).all(axis=2).mean() > 0.95


def test_a_typed_model_takes_the_tables_names(fit):
    assert scene_of(gmmviz.Fit.typed(fit.mixture), {"a": X[:, 0], "b": X[:, 1]}).columns == ("a", "b")


def _pages(path):
    subprocess.run(["pdftoppm", "-r", "60", "-png", path, path.with_suffix("")], check=True)
    return [np.asarray(Image.open(page), dtype=int) for page in sorted(path.parent.glob(f"{path.stem}-*.png"))]


@pytest.mark.skipif(not shutil.which("pdftoppm"), reason="needs pdftoppm")
def test_our_markers_in_a_pdf_look_like_matplotlibs(tmp_path):
    random = np.random.default_rng(0)
    looks = [{}, {"hollow": True}, {"rim": (0, 0, 0, 200), "symbol": "square"}, {"sectors": random.random(40)}]
    dots = [
        shapes.Dots(random.uniform(-0.1, 1, (40, 2)), random.integers(256, size=(40, 4), dtype="u1"), size, **look)
        for look, size in zip(looks, (12, 15, random.uniform(5, 25, 40), 25), strict=True)
    ]
    draw_frame(shapes.Frame(shapes.Limits(0, 1, 0, 1), "x", "y", tuple(dots)), (figure := Figure()).add_subplot())
    figure.savefig(tmp_path / "theirs.pdf")
    with (tmp_path / "ours.pdf").open("wb") as file:
        write_pdf([Slide(figure, 100)], file)
    (ours,), (theirs,) = _pages(tmp_path / "ours.pdf"), _pages(tmp_path / "theirs.pdf")
    assert (np.abs(ours - theirs).max(axis=2) > 60).mean() < 0.001 < (ours < 200).mean()


@pytest.mark.skipif(not shutil.which("pdftoppm"), reason="needs pdftoppm")
def test_slides_reuse_their_margins_only_while_the_axes_hold_still(tmp_path):
    scene = scene_of(gmmviz.fit(X, 2, iterations=1))
    figure = blank_figure((4, 3), 72)
    (panel,) = lay_out(scene, figure)
    zoomed = replace(scene, view=replace(scene.view, limits=shapes.Limits(1000, 2000, 1000, 2000)))
    changes = (panel.show(each) for each in (scene, scene, zoomed))
    with (tmp_path / "run.pdf").open("wb") as file:
        write_pdf((Slide(figure, 72, panel.moving, changed) for changed in changes), file)
    first, second, third = _pages(tmp_path / "run.pdf")
    assert (first == second).all() and (first[-30:] != third[-30:]).any()


def test_a_slides_legend_gives_its_own_weights():
    scene = scene_of(gmmviz.fit(X, start=gmmviz.Mixture([0.5, 0.5], X[:2], [np.eye(2)] * 2)), view="profiles")
    (panel,) = lay_out(scene, figure := blank_figure((4, 3), 72))
    assert panel.show(scene.at(0)) and "1 (50%)" in [text.get_text() for text in figure.axes[0].get_legend().texts]
