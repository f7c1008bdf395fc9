"""Read, check and lay out the JSON that model, classes and project files share."""

import json
import sys
import tokenize
import zipfile
import zlib
from pathlib import Path
from typing import Any

import numpy as np

from gmmviz.errors import InputError
from gmmviz.files.atomic import Destination, expanded
from gmmviz.language import _, english

Json = dict[str, Any]

LARGEST_FILE = 1 << 30
# The entries that a numpy archive holds as arrays. All others are JSON text in its member "details".
ARRAYS = ("weights", "means", "covariances", "columns")
# What reading a damaged file can raise. numpy tokenizes an array's header that it cannot parse.
DAMAGE = (
    ValueError, LookupError, TypeError, AttributeError, RuntimeError, EOFError,
    zipfile.BadZipFile, zlib.error, tokenize.TokenError,
)  # fmt: skip

_WRONG_KIND = {
    dict: _('"{name}" must be an object.'),
    list: _('"{name}" must be a list.'),
    str: _('"{name}" must be text.'),
    bool: _('"{name}" must be true or false.'),
    int: _('"{name}" must be a whole number.'),
    float: _('"{name}" must be a number.'),
}


def read_json(path: Destination) -> Any:
    """The contents of a JSON file, or of the numpy archive that stands for one."""
    path = expanded(path)
    try:
        _check_size(path, path.stat().st_size)
        return _read_archive(path) if path.suffix.lower() == ".npz" else json.loads(path.read_bytes())
    except InputError:
        raise
    except OSError as error:
        raise unreadable(path, error) from error
    except json.JSONDecodeError as error:
        if not error.doc.lstrip().startswith("{"):
            message = _("{path} is not a model file. Give the model first; 'gmmviz fit FILE -o MODEL.json' makes one.")
            raise InputError(message.format(path=path)) from error
        message = _("{path} is not a model file: it is not valid JSON at line {line}, column {column} ({reason}).")
        raise InputError(message.format(path=path, line=error.lineno, column=error.colno, reason=error.msg)) from error
    except DAMAGE as error:
        raise InputError(_("{path} is damaged, or is not a model file.").format(path=path)) from error


def unreadable(path: Path, error: OSError) -> InputError:
    return InputError(
        _("Cannot read {path}: {reason}.").format(path=path, reason=(error.strerror or str(error)).lower())
    )


def check_version(contents: Json, newest: int) -> None:
    version = entry(contents, "version", int, newest)
    if version > newest:
        message = _("It is version {version}, from a newer gmmviz; this one reads up to version {newest}. Upgrade.")
        raise InputError(message.format(version=version, newest=newest))
    if version < 1:
        raise InputError(_("There is no version {version} of this kind of file.").format(version=version))


def entry(contents: Json, name: str, kind: type, default: Any) -> Any:
    """One entry, which must be of this kind unless it is absent or null."""
    value = contents.get(name)
    if value is None:
        return default
    if type(value) is not kind and (type(value), kind) != (int, float):
        raise InputError(_WRONG_KIND[kind].format(name=name))
    if type(value) is int and abs(value) > sys.float_info.max:
        raise InputError(_('"{name}" is too large.').format(name=name))
    return value


def texts(contents: Json, name: str) -> tuple[str, ...]:
    values = entry(contents, name, list, [])
    if not all(isinstance(value, str) for value in values):
        raise InputError(_('"{name}" must be a list of names in quotes.').format(name=name))
    return tuple(values)


def with_tuples(value: Any) -> Any:
    return tuple(map(with_tuples, value)) if isinstance(value, list) else value


def json_text(contents: Any) -> str:
    """Indented, with each list of plain values on one line so that a matrix looks like one."""
    return _indented(english(contents), "") + "\n"


def _indented(value: Any, indent: str) -> str:
    inner = indent + "  "
    if isinstance(value, dict) and value:
        lines = (f"{inner}{_indented(name, '')}: {_indented(item, inner)}" for name, item in value.items())
        return "{\n" + ",\n".join(lines) + f"\n{indent}}}"
    if isinstance(value, list | tuple) and value and isinstance(value[0], dict | list | tuple):
        return "[\n" + ",\n".join(inner + _indented(item, inner) for item in value) + f"\n{indent}]"
    return json.dumps(value, ensure_ascii=False, default=np.generic.item)


def _read_archive(path: Path) -> Json:
    with zipfile.ZipFile(path) as packed:
        _check_size(path, sum(member.file_size for member in packed.infolist()))
    with np.load(path, allow_pickle=False) as archive:
        contents = {name: np.asarray(archive[name]).tolist() for name in ARRAYS if name in archive}
        details = json.loads(str(archive["details"])) if "details" in archive else {}
    if not isinstance(details, dict):
        raise ValueError("the details are not an object")
    return details | contents


def _check_size(path: Path, size: int) -> None:
    if size > LARGEST_FILE:
        message = _("{path} holds {size:.1f} GB; a model file may hold {most} GB at most.")
        raise InputError(message.format(path=path, size=size / 2**30, most=LARGEST_FILE >> 30))
