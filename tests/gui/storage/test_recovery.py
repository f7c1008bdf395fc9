import errno
import os
import subprocess
import sys

from gmmviz.files.project import load_project
from gmmviz.gui.storage import projects, recovery


def test_quitting_and_opening_other_data_leave_a_way_back(user, launch):
    user.draw(7).choose("example_faithful")
    assert user.press("Ctrl+Z").status == "7 points"
    user.press("Ctrl+Shift+Z").window.close()
    later = launch()
    assert "Unsaved work" in later.notice and later.accept_offer().status == "7 points"


def test_two_windows_keep_separate_copies(launch, monkeypatch, qtbot):
    monkeypatch.setattr(recovery, "SECONDS_BETWEEN_COPIES", 0.0)
    users = [launch().draw(count) for count in (3, 4)]
    qtbot.waitUntil(lambda: len(list(projects.data_folder().glob("*.gmmviz"))) == 2)
    assert recovery.recoverable() == [] and launch().notice == ""
    for user in users:
        user.window.close()
    assert sorted(load_project(copy).data.rows for copy in recovery.recoverable()) == [3, 4]


CRASH = """
import os, pathlib, sys, time
import gmmviz
from gmmviz.gui.storage import projects, recovery
projects.data_folder = lambda: pathlib.Path(sys.argv[1])
recovery.SECONDS_BETWEEN_COPIES = 0
window = gmmviz.show([[0, 1], [2, 5], [3, 3], [7, 1]], 1, block=False)
window.bench.step()
while not list(projects.data_folder().glob("*.gmmviz")):
    window.tick()
    time.sleep(0.01)
os._exit(9)
"""


def test_work_is_offered_back_after_a_crash(launch):
    assert subprocess.run([sys.executable, "-c", CRASH, projects.data_folder()], timeout=90).returncode == 9
    assert launch().accept_offer().status.startswith("4 points · Iteration 1")


def test_a_full_disk_is_reported_every_time_and_the_copy_is_made_once_there_is_room(user, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(recovery, "SECONDS_BETWEEN_COPIES", 0.0)
    for rows in (3, 6):
        with monkeypatch.context() as disk:
            disk.setattr(os, "fsync", full)
            user.draw(3).qtbot.waitUntil(lambda: "No recovery copy" in user.notice)
            assert not user.window.close() and "disk is full" in user.wait().notice
        user.qtbot.waitUntil(
            lambda rows=rows: (
                [load_project(copy).data.rows for copy in projects.data_folder().glob("*.gmmviz")] == [rows]
            )
        )
    monkeypatch.setattr(os, "fsync", full)
    assert not user.draw(1).window.close() and user.window.close()


def test_examples_take_no_slot_and_fits_never_displace_handmade_work(user, launch, tmp_path):
    user.draw(3).choose("example_faithful", "step").window.close()
    (drawn,) = recovery.recoverable()
    os.utime(drawn, (1e9, 1e9))
    for number in range(25):
        drawn.with_name(f"fit-{number}.table.offered.gmmviz").write_bytes(b"")
    (path := tmp_path / "table.csv").write_text("a,b\n1,2\n3,5\n4,4\n7,1\n")
    later = launch(path=path)
    assert later.status.startswith("4 points") and len(recovery.recoverable()) == 21
    assert later.accept_offer().status == "3 points"
    later.draw(1).window.close()
    assert load_project(recovery.recoverable()[0]).data.rows == 4 and len(recovery.recoverable()) == 21


def test_the_work_on_screen_at_closing_is_offered_first_and_half_written_copies_go(launch):
    user = launch().draw(3)
    first = user.document
    user.choose("new").draw(5).bench.open_document("", first)
    user.wait().window.close()
    (part := projects.data_folder() / ".gmmviz-0.part").touch()
    os.utime(part, (0, 0))
    assert launch().accept_offer().document.data.rows == 3 and not part.exists()


TERMINATED = """
import os, pathlib, signal, sys
from PySide6.QtCore import QSettings, QTimer
from PySide6.QtWidgets import QApplication
import gmmviz
from gmmviz.gui import app
from gmmviz.gui.storage import projects, recovery
projects.data_folder = lambda: pathlib.Path(sys.argv[1])
QSettings.setPath(QSettings.Format.NativeFormat, QSettings.Scope.UserScope, sys.argv[1])
recovery.SECONDS_BETWEEN_COPIES, app.warm_up = 1e9, lambda: None
application = QApplication([])

def use():
    window = next(each for each in application.topLevelWidgets() if hasattr(each, "bench"))
    window.commands.actions["type_model"].trigger()
    QTimer.singleShot(0, lambda: 1 / 0)
    QTimer.singleShot(0, lambda: signal.raise_signal(signal.SIGTERM))

QTimer.singleShot(0, use)
gmmviz.show(k=4)
"""


def test_sigterm_keeps_a_copy_and_faults_are_logged(private_folders):
    assert subprocess.run([sys.executable, "-c", TERMINATED, projects.data_folder()], timeout=90).returncode == 0
    assert [load_project(copy).mixture.k for copy in recovery.recoverable()] == [4]
    assert "ZeroDivisionError" in (projects.data_folder() / "gmmviz.log").read_text()
