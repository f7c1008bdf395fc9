"""Measurement errors through the real window."""

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QCheckBox, QSlider, QSpinBox

from gmmviz.model.missing import expected_values
from gmmviz.scene.frame import Line


def tick(user, name):
    box = user.window.findChild(QCheckBox, name)
    assert box.isVisible()
    QTest.keyClick(box, Qt.Key.Key_Space)
    return user.wait()


def test_a_table_with_errors_is_deconvolved_until_the_box_is_unticked(user, cases, tmp_path):
    assert not user.window.findChild(QCheckBox, "errors").isVisible()
    user.open(cases / "measurements" / "ages.csv")
    user.window.findChild(QSpinBox, "k").setValue(2)
    user.wait().choose("best_fit")
    assert "log L -2203.19" in user.status.replace("−", "-")

    frame = user.canvas.frame
    (observed,) = (
        shape for shape in frame.shapes if isinstance(shape, Line) and shape.dashed and len(shape.points) > 9
    )
    x, heights = observed.points.T
    heights = heights - heights.min()
    assert np.sqrt(np.cov(x, aweights=heights)) == pytest.approx(user.document.data.values.std(), rel=0.03)

    tick(user, "errors").run()
    assert user.document.step.log_likelihood < -2210
    assert "Bars" not in user.canvas.frame.caption
    user.will_pick(tmp_path / "ages.gmmviz").choose("save").choose("undo")
    user.open(tmp_path / "ages.gmmviz")
    assert not user.window.findChild(QCheckBox, "errors").isChecked()
    assert "log L -2203.19" in tick(user, "errors").run().status.replace("−", "-")


def test_points_slide_to_their_true_values_and_keep_their_errors_through_edits(user):
    user.choose("example_star-cluster", "best_fit")
    data, mixture = user.document.data, user.document.mixture
    assert mixture.standard_deviations[0] == pytest.approx(0.25, abs=0.06)
    assert "Bars are ±1σ" in user.canvas.frame.caption
    assert "Bars" not in tick(user, "data_error_bars").canvas.frame.caption
    QTest.keyClick(user.window.findChild(QSlider, "data_slide"), Qt.Key.Key_End)
    assert user.wait().canvas.frame.places == pytest.approx(expected_values(data.observations, mixture))

    errors = data.observations.errors
    user.choose("point").click(4, 4).wait()
    assert np.sqrt(user.document.data.observations.errors[-1]) == pytest.approx(np.median(np.sqrt(errors), axis=0))
    user.choose("erase").click(*mixture.means[0]).wait()
    left = user.document.data
    kept = np.isin(data.values[:, 0], left.values[:, 0])
    assert 0 < kept.sum() < 290
    assert (left.observations.errors[:-1] == errors[kept]).all()
    assert "converged" in user.run().status


def test_points_slide_along_a_number_line_too(user, cases):
    user.open(cases / "measurements" / "ages.csv").choose("step")
    before = user.canvas.frame.places
    QTest.keyClick(user.window.findChild(QSlider, "data_slide"), Qt.Key.Key_End)
    after, document = user.wait().canvas.frame.places, user.document
    assert after[:, :1] == pytest.approx(expected_values(document.data.observations, document.colours_from))
    assert (after[:, 1] == before[:, 1]).all() and (after[:, 0] != before[:, 0]).any()
