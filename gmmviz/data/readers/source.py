"""From a file to its bytes, and from bytes to UTF-8."""

import bz2
import codecs
import gzip
import io
import itertools
import lzma
import re
import stat
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

from gmmviz.data import limits
from gmmviz.errors import InputError
from gmmviz.language import _

Progress = Callable[[float], None]

ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "gb18030", "cp1252")
_PACKED: dict[bytes, Any] = {rb"\x1f\x8b": gzip.open, rb"BZh\d1AY&SY": bz2.open, rb"\xfd7zXZ\0": lzma.open}
_KEPT_UNMEASURED = 1 << 27
_CONTROL = re.compile(rb"[\x01-\x08\x0e-\x19\x1c-\x1e]")
_PIECE = 1 << 22


def file_bytes(path: Path, count: int | None = None) -> bytes:
    """The whole file, or its first `count` bytes."""
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode) and not stat.S_ISFIFO(status.st_mode):
            raise InputError(_("This is a folder or a device, not a file. Choose a table."))
        limits.check_file(status.st_size)
        with path.open("rb") as file:
            raw = file.read(limits.MAX_FILE_BYTES + 1 if count is None and stat.S_ISFIFO(status.st_mode) else count)
    except FileNotFoundError:
        raise InputError(_("There is no such file. Check the name and the folder.")) from None
    except OSError as error:
        raise InputError(_("The file cannot be opened: {reason}.").format(reason=error.strerror)) from None
    limits.check_file(len(raw))
    return raw


def no_progress(done: float) -> None:
    """For callers that do not follow the work."""


def share_of(progress: Progress, start: float, end: float) -> Progress:
    """The progress of a stage that takes the whole work from `start` to `end`."""
    return lambda done: progress(start + (end - start) * done)


def unzipped(raw: bytes, progress: Progress, count: int | None = None) -> bytes:
    """The bytes with any gzip, bzip2 or xz undone; with `count`, only the first of them."""
    opener = next((opener for start, opener in _PACKED.items() if re.match(start, raw)), None)
    if opener is None:
        return raw
    packed, plain = io.BytesIO(raw), io.BytesIO()
    try:
        with opener(packed) as file:
            if count is not None:
                return file.read(count)
            # A large file is measured before it is kept, so that a small one which unpacks hugely costs no memory.
            while piece := file.read(_PIECE):
                limits.check_unpacked(file.tell())
                progress(packed.tell() / len(raw))
                if file.tell() <= _KEPT_UNMEASURED:
                    plain.write(piece)
            if file.tell() > plain.tell():
                file.seek(plain.tell())
                while plain.write(file.read(_PIECE)):
                    progress(1)
    except (OSError, EOFError, zlib.error, lzma.LZMAError):
        raise InputError(_("The compressed file is damaged or cut short. Copy or download it again.")) from None
    return plain.getvalue()


def _is_binary(raw: bytes) -> bool:
    head = raw[:4096]
    if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return False
    return head.startswith((b"%PDF", b"\x80")) or len(_CONTROL.findall(head)) > 1 + len(head) / 200


def _non_ascii_lines(raw: bytes) -> bytes:
    """The sample for detecting the encoding, without the rows of digits that would outweigh a header such as Größe."""
    if raw.isascii():
        return b""
    if raw.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return raw[:1024]
    return b"".join(itertools.islice((line for line in io.BytesIO(raw) if not line.isascii()), 2000))


def as_utf8(raw: bytes, encoding: str | None, *, whole: bool = True) -> tuple[bytes, str]:
    """The text in UTF-8 with plain line ends, and the encoding that it was in."""
    if not raw:
        raise InputError(_("The file is empty."))
    no_table = _("This is not a table in any format that gmmviz reads. Save the data as CSV.")
    if encoding is None and _is_binary(raw):
        raise InputError(no_table)
    if encoding is None and not (sample := _non_ascii_lines(raw if whole else raw[: raw.rfind(b"\n") + 1])):
        encoding = "utf-8"  # plain ASCII
    elif encoding is None:
        import chardet

        encoding = chardet.detect(sample, include_encodings=ENCODINGS, max_bytes=len(sample))["encoding"]
    if encoding is None:
        raise InputError(no_table)
    if encoding == "utf-8" and raw.isascii() and not any(odd in raw for odd in (b"\r", b"\0", b"\x1a")):
        return raw, encoding
    decoder, text = codecs.getincrementaldecoder(encoding)(), io.BytesIO()
    lines = io.IncrementalNewlineDecoder(decoder, translate=True)
    try:
        for start in range(0, len(raw), _PIECE):
            piece = lines.decode(raw[start : start + _PIECE], final=whole and start + _PIECE >= len(raw))
            # Marks turn up inside joined files, NULs pad fixed-width exports, and Ctrl-Z ends files from DOS.
            text.write(piece.replace("\ufeff", "").replace("\0", "").replace("\x1a", "").encode())
    except UnicodeError:
        if b"\0\0" in raw[:4096]:
            raise InputError(no_table) from None
        message = _("The text is not valid {encoding}. Choose its encoding (--encoding).")
        raise InputError(message.format(encoding=encoding)) from None
    return text.getvalue(), encoding.lower()
