"""The one way a file is written: whole or not at all, and never over the file it was made from."""

import errno
import os
import shutil
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from gmmviz.errors import InputError
from gmmviz.language import _

Destination = str | os.PathLike[str]
Protected = Iterable[Destination | None]

# Stands for the folder of a file of which only the name is known. Protecting it protects every file of that name.
UNKNOWN_FOLDER = Path("(unknown folder)")

_FAILURES = {
    errno.ENOSPC: _("Cannot write {path}: the disk is full. Free some space, or save somewhere else."),
    errno.EDQUOT: _("Cannot write {path}: your disk quota is used up. Free some space, or save somewhere else."),
    errno.EACCES: _(
        "Cannot write {path}: permission was denied. Close it if another program has it open, or save somewhere else."
    ),
    errno.EROFS: _("Cannot write {path}: the disk is read-only. Save somewhere else."),
}


def expanded(path: Destination) -> Path:
    """With the home folder for a leading ~, which Python and the Windows console leave as it is."""
    return Path(os.path.expanduser(path))  # noqa: PTH111 (Path.expanduser raises for a name such as ~draft.csv)


@contextmanager
def atomic_write(path: Destination, protect: Protected = ()) -> Iterator[BinaryIO]:
    """A binary file that takes the place of `path` only if the block ends well. Files in `protect` are refused."""
    path = expanded(path)
    check_destination(path, protect)
    with _explained(path):
        if path.exists() and not path.is_file():
            # A pipe or a device such as /dev/null must be written to, not replaced.
            with path.open("wb") as stream:
                yield stream
            return
        target = path.resolve()  # so that a symbolic link goes on pointing at the new contents
        draft = target.with_name(f".gmmviz-{os.urandom(6).hex()}.part")
        try:
            with draft.open("xb") as file:
                if target.exists():
                    with suppress(OSError):  # some disks, such as memory sticks, have no permissions to set
                        shutil.copymode(target, draft)
                yield file
                file.flush()
                os.fsync(file.fileno())
            draft.replace(target)
        finally:
            with suppress(OSError):
                draft.unlink()


def write_bytes(path: Destination, contents: bytes, protect: Protected = ()) -> None:
    with atomic_write(path, protect) as file:
        file.write(contents)


def write_text(path: Destination, text: str, protect: Protected = ()) -> None:
    """As UTF-8. Bytes of a file name that were not valid text become question marks."""
    write_bytes(path, text.encode(errors="replace"), protect)


def check_destination(path: Destination | None, protect: Protected = (), kinds: Collection[str] = ()) -> None:
    """Refuse what is sure to fail. Call it before long work too, so that the work is not wasted."""
    if path is None:
        return
    path = expanded(path)
    with _explained(path):
        if path.is_dir():
            message = _("Cannot write {path}: it is a folder. Give the name of a file.")
        elif not path.parent.is_dir():
            message = _("Cannot write {path}: there is no folder {folder}. Create it, or choose another.")
        elif not path.exists() and not os.access(path.parent, os.W_OK):
            message = _("Cannot write {path}: the folder is read-only. Save somewhere else.")
        elif path.is_file() and any(other and _is_same(path, Path(other)) for other in protect):
            message = _("Cannot write {path}: that would overwrite an input file. Choose another name.")
        elif path.exists() and not os.access(path, os.W_OK):
            message = _("Cannot write {path}: the file is read-only. Choose another name.")
        else:
            message = ""
    if message:
        raise InputError(message.format(path=path, folder=path.parent))
    if kinds:
        kind_of(path, kinds)


def _is_same(path: Path, other: Path) -> bool:
    if other.parent == UNKNOWN_FOLDER:
        return other.name.casefold() in (path.name.casefold(), path.resolve().name.casefold())
    return other.exists() and path.samefile(other)


def kind_of(path: Destination, kinds: Collection[str]) -> str:
    """The file's extension, in lower case and without the dot, which must be one of `kinds`."""
    kind = Path(path).suffix.lower().removeprefix(".")
    if kind not in kinds:
        message = _("Cannot write {name} in that format. End the name with one of: {endings}.")
        raise InputError(message.format(name=Path(path).name, endings=", ".join(f".{kind}" for kind in kinds)))
    return kind


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        message = _FAILURES.get(error.errno or 0) or _("Cannot write {path}: {reason}.")
        raise InputError(message.format(path=path, reason=(error.strerror or str(error)).lower())) from error
