import sys

from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from gmmviz.gui.lessons.card import STRAYED
from gmmviz.workbench.lessons import library
from gmmviz.workbench.lessons.library import lesson_named

PAGES = lesson_named("e-and-m").pages


def marks(reader):
    return [reader.part(f"choice_{number}").text()[0] for number in (1, 2, 3)]


def test_every_lesson_is_numbered_and_begins_by_asking_for_a_prediction():
    for number, name in enumerate(library.titles(), 1):
        lesson = lesson_named(name)
        assert lesson.number == number and any(page.answer for page in lesson.pages[:2])


def test_a_prediction_comes_before_the_answer_and_is_marked(reader):
    user = reader.learn("e-and-m")
    assert (reader.words, marks(reader), user.document.half) == (PAGES[0].text, ["C", "C", "T"], 0)
    reader.push("choice_1")
    assert (reader.words, marks(reader), user.document.half) == (PAGES[0].result, ["✗", "C", "✓"], 1)
    user.press("PgUp")
    assert (reader.words, marks(reader), user.document.half) == (PAGES[0].text, ["C", "C", "T"], 0)
    user.press("Shift+Right")  # the window's own keys count too
    assert (reader.words, marks(reader)) == (PAGES[0].result, ["C", "C", "✓"])
    user.press("Space")
    assert (reader.words, reader.part("question").text()) == (STRAYED, "")
    assert (user.press("PgDown").document.half, reader.words) == (1, PAGES[1].text)


def test_a_page_looks_the_same_from_either_side_and_the_last_leads_on(reader):
    user, seen = reader.learn("e-and-m"), []
    for _page in PAGES:
        seen.append((user.document.mixture, user.document.half, user.status, reader.words))
        reader.push("do")
        reader.push("next")
    assert reader.part("count").text() == "Lesson 3 · 1/4"
    reader.learn("e-and-m")
    for _page in PAGES[1:]:
        reader.push("next")
    for earlier in reversed(seen[:-1]):
        user.press("PgUp")
        assert (user.document.mixture, user.document.half, user.status, reader.words) == earlier


def test_a_lessons_settings_end_with_the_lesson(reader):
    user = reader.user.click(1, 1).click(2, 3).wait().choose("trails")
    own, speed, undos = user.document, user.bench.player.speed, len(user.bench.history.past)
    reader.learn("k-means", full_speed=False).press("PgDown", wait=False)
    assert reader.part("do").text() == "Skip" and user.bench.player.speed != speed and user.window.side.isHidden()
    assert "converged" in user.press("PgDown").status
    reader.push("close")
    assert (user.document.data, user.document.view, user.document.method) == (own.data, own.view, own.method)
    assert (user.bench.player.speed, len(user.bench.history.past)) == (speed, undos) and user.window.side.isVisible()

    reader.learn("k-means", full_speed=False).choose("example_blobs")
    view = user.document.view
    assert view.contours and view.trails and not user.document.method.k_means and user.bench.player.speed == speed
    assert user.window.lesson.isHidden() and user.press("PgDown", "PgDown", "PgDown").iteration == 1


def test_the_users_work_is_one_undo_away(reader):
    work = reader.user.click(1, 1).click(2, 3).wait().document.data
    reader.learn("new-point").press("PgDown", "PgDown")
    user = reader.learn("e-and-m").press(*["PgDown"] * 3).press("Ctrl+Z")
    assert user.document.data is work and user.window.lesson.isHidden()


def test_a_changed_page_withdraws_its_numbers_and_keeps_the_change(reader):
    user = reader.learn("covariance").choose("point").click(5, 2).wait()
    assert (reader.words, reader.part("do").text()) == (STRAYED, "Restore")
    assert reader.push("do").document.data.rows == 80 and reader.words != STRAYED
    assert user.press("Ctrl+Z").document.data.rows == 81
    assert reader.push("close").document.data.rows == 0 and user.press("Ctrl+Z").document.data.rows == 81


def test_the_side_panel_and_the_card_by_keyboard(reader):
    user = reader.learn("covariance")
    for name, shown in (("panel", True), ("panel", False), ("close", True)):
        reader.part(name).setFocus(Qt.FocusReason.TabFocusReason)
        QTest.keyClick(QApplication.focusWidget(), Qt.Key.Key_Space)
        assert user.wait().window.side.isVisible() == shown
    assert reader.learn("covariance").press("F6").window.side.isVisible()


def test_presentation_mode_shows_all_of_the_text_and_leaves_the_rest_to_the_stage(reader):
    user, text = reader.learn("e-and-m"), reader.part("text")
    user.window.resize(1280, 720)
    usual = text.fontInfo().pixelSize()
    user.press("F5").qtbot.waitUntil(lambda: user.window.stage.height() >= 0.85 * 720)
    assert text.fontInfo().pixelSize() > usual and text.heightForWidth(text.width()) <= text.height()
    assert reader.push("close").window.timeline.isVisible()


def test_a_translation_changes_the_text_and_nothing_else(tmp_path, monkeypatch):
    (tmp_path / "xx").mkdir()
    pages = '[[page]]\ntitle = "第一页"\nclaims = ["False"]\n' * len(PAGES)
    (tmp_path / "xx" / "02-e-and-m.toml").write_text(f'title = "E步与M步"\n{pages}', encoding="utf-8")
    monkeypatch.setattr(library, "FOLDER", tmp_path)
    monkeypatch.setattr(library, "current_language", lambda: "xx")
    first = lesson_named("e-and-m").pages[0]
    assert (library.titles()["e-and-m"], first.title) == ("E步与M步", "第一页")
    assert (first.setup, first.claims) == (PAGES[0].setup, PAGES[0].claims)


def test_without_the_audio_extra_the_speaker_lesson_says_how_to_install_it(reader, monkeypatch):
    monkeypatch.setitem(sys.modules, "kaldi_native_fbank", None)
    reader.user.click(1, 1).wait()
    user = reader.learn("speakers")
    assert "audio" in user.notice and "install" in user.notice and user.document.data.rows == 1
