import errno
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from gmmviz.errors import InputError
from gmmviz.files.atomic import atomic_write, write_bytes

posix = pytest.mark.skipif(os.name != "posix", reason="needs links, permissions and signals")


@pytest.fixture
def earlier(tmp_path):
    path = tmp_path / "model.json"
    path.write_bytes(b"earlier")
    return path


def is_untouched(path):
    return path.read_bytes() == b"earlier" and list(path.parent.iterdir()) == [path]


def fail_with(code):
    def fail(*arguments, **options):
        raise OSError(code, os.strerror(code))

    return fail


@posix
def test_a_kill_in_mid_save_leaves_the_earlier_file_whole(earlier):
    program = (
        "import os, signal, sys\nfrom gmmviz.files.atomic import atomic_write\n"
        "with atomic_write(sys.argv[1]) as file:\n"
        "    file.write(b'half' * 100000); file.flush(); os.kill(os.getpid(), signal.SIGKILL)"
    )
    assert subprocess.run([sys.executable, "-c", program, earlier]).returncode == -signal.SIGKILL
    assert earlier.read_bytes() == b"earlier"


def test_a_full_disk_says_so_and_loses_nothing(earlier, monkeypatch):
    monkeypatch.setattr(os, "fsync", fail_with(errno.ENOSPC))
    with pytest.raises(InputError, match="disk is full"):
        write_bytes(earlier, b"new")
    assert is_untouched(earlier)


def test_an_unwritable_folder_says_so_and_loses_nothing(earlier, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(Path, "open", fail_with(errno.EACCES))
        with pytest.raises(InputError, match="permission was denied"):
            write_bytes(earlier, b"new")
        patch.setattr(os, "access", lambda *_: False)
        with pytest.raises(InputError, match="file is read-only"):
            write_bytes(earlier, b"new")
        with pytest.raises(InputError, match="folder is read-only"):
            write_bytes(earlier.with_name("other"), b"new")
    assert is_untouched(earlier)


def test_a_cancelled_write_leaves_nothing_behind(earlier):
    with pytest.raises(KeyboardInterrupt), atomic_write(earlier) as file:
        file.write(b"half")
        raise KeyboardInterrupt
    assert is_untouched(earlier)


@posix
@pytest.mark.parametrize("link", [os.symlink, os.link])
def test_an_input_is_protected_under_any_name(earlier, link):
    other = earlier.with_name("other.json")
    link(earlier, other)
    for target, protected in ((other, earlier), (earlier, other), (earlier, earlier)):
        with pytest.raises(InputError, match="overwrite an input"):
            write_bytes(target, b"new", [None, earlier.with_name("gone"), protected])
    assert earlier.read_bytes() == b"earlier"


@posix
def test_permissions_and_symbolic_links_survive(earlier):
    usual = earlier.stat().st_mode
    earlier.chmod(0o640)
    link = earlier.with_name("link")
    link.symlink_to(earlier)
    write_bytes(link, b"new")
    assert link.is_symlink() and earlier.read_bytes() == b"new" and earlier.stat().st_mode & 0o777 == 0o640
    write_bytes(earlier.with_name("fresh"), b"new")
    assert earlier.with_name("fresh").stat().st_mode == usual


@posix
def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    reader = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
    write_bytes(pipe, b"through")
    assert os.read(reader, 99) == b"through" and pipe.is_fifo()
    os.close(reader)


@pytest.mark.parametrize(("name", "cause"), [("", "is a folder"), ("no/such.json", "no folder"), ("x" * 999, "long")])
def test_an_impossible_place_is_named(tmp_path, name, cause):
    with pytest.raises(InputError, match=cause):
        write_bytes(tmp_path / name, b"new")
