"""The one way a file is written: whole or not at all, and never over the file it was made from."""

import errno
import os
import shutil
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from gmmviz.errors import InputError

Destination = str | os.PathLike[str]
Protected = Iterable[Destination | None]

_REASONS = {
    errno.ENOSPC: "the disk is full. Free some space, or save somewhere else",
    errno.EDQUOT: "your disk quota is used up. Free some space, or save somewhere else",
    errno.EACCES: "permission was denied. Close it if another program has it open, or save somewhere else",
    errno.EROFS: "the disk is read-only. Save somewhere else",
}


@contextmanager
def atomic_write(path: Destination, protect: Protected = ()) -> Iterator[BinaryIO]:
    """A binary file that takes the place of `path` only if the block ends well. Files in `protect` are refused."""
    path = Path(path)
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


def check_destination(path: Destination, protect: Protected = ()) -> None:
    """Refuse what is sure to fail. Call it before long work too, so that the work is not wasted."""
    path = Path(path)
    with _explained(path):
        if path.is_dir():
            raise InputError(f"Cannot write {path}: it is a folder. Give the name of a file.")
        if not path.parent.is_dir():
            raise InputError(f"Cannot write {path}: there is no folder {path.parent}. Create it, or choose another.")
        if not path.exists():
            if not os.access(path.parent, os.W_OK):
                raise InputError(f"Cannot write {path}: the folder is read-only. Save somewhere else.")
        elif path.is_file() and any(other and Path(other).exists() and path.samefile(other) for other in protect):
            raise InputError(f"Cannot write {path}: that would overwrite an input file. Choose another name.")
        elif not os.access(path, os.W_OK):
            raise InputError(f"Cannot write {path}: the file is read-only. Choose another name.")


def kind_of(path: Destination, kinds: Collection[str], what: str) -> str:
    """The file's extension, in lower case and without the dot, which must be one of `kinds`."""
    kind = Path(path).suffix.lower().removeprefix(".")
    if kind not in kinds:
        *others, last = (f".{kind}" for kind in kinds)
        endings = f"{', '.join(others)} or {last}" if others else last
        raise InputError(f"Cannot write {what} as {Path(path).name}. End the name with {endings}.")
    return kind


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        reason = _REASONS.get(error.errno or 0) or (error.strerror or str(error)).lower()
        raise InputError(f"Cannot write {path}: {reason}.") from error
