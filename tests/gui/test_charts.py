from PySide6.QtWidgets import QSpinBox

from gmmviz.gui.canvas.items import TextItem
from gmmviz.gui.panels.choose_k import SweepChart


def test_titles_are_centred_the_curve_has_a_scale_and_a_key_hides_no_model(user):
    user.choose("example_faithful", "best_fit")
    assert len(user.window.timeline.axes[1]._tickLevels[0]) >= 2
    for side, axis in zip(("bottom", "left"), user.canvas.axes, strict=True):
        offset = axis.label.sceneBoundingRect().center() - user.canvas.mapping.area.center()
        assert abs(offset.x() if side == "bottom" else offset.y()) < 3
    panel = user.window.side.show_tab("choose_k")
    next(box for box in panel.findChildren(QSpinBox) if box.accessibleName() == "Most K").setValue(2)
    chart = user.choose("choose_k").window.findChild(SweepChart)
    names = [item for item in chart.items() if isinstance(item, TextItem) and item.text.text in dict(chart.frame.key)]
    assert len(names) >= 4 and not any(name.sceneBoundingRect().intersects(chart.mapping.area) for name in names)


def test_the_timelines_caption_keeps_off_its_curves(user):
    timeline, shown = user.choose("example_galaxies").window.timeline, 0
    for commands in (("speed_max", "run"), ("new_start", "run"), ("back", "back", "back"), ("new_start", "step")):
        user.choose(*commands)
        curves = [timeline.mapping.to_pixels(shape.points) for shape in timeline.frame.shapes if hasattr(shape, "fill")]
        for item in (item for item in timeline.items() if isinstance(item, TextItem) and item.isVisible()):
            box, shown = item.sceneBoundingRect().adjusted(0, 2, 0, -2), shown + 1
            assert not any(box.contains(*point) for curve in curves for point in curve)
    assert shown
