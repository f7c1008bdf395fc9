"""`gmmviz`: open the window, or run one command. Only the command that is asked for is imported."""

import atexit
import errno
import gc
import importlib
import io
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from types import ModuleType

from gmmviz.cli.parser import Parser, take_language
from gmmviz.errors import InputError, likely_name
from gmmviz.language import _
from gmmviz.version import __version__

COMMANDS = (
    "inspect",
    "fit",
    "predict",
    "describe",
    "sample",
    "plot",
    "animate",
    "train",
    "classify",
    "exercise",
    "check",
)

BAD_INPUT, INTERRUPTED, PIPE_CLOSED = 2, 130, 141


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a column's name need not fit the terminal's encoding
    try:
        try:
            words = take_language(words)
            words = [*words[1:], "--help"] if words[:1] == ["help"] else words
            if words and words[0] in COMMANDS:
                if argv is None:  # this is the whole process, and not a call from another program
                    _collect_less()
                _run_command(words[0], words[1:])
            else:
                _open_window(words)
        finally:
            if sys.stdout is not None:
                sys.stdout.flush()
    except InputError as error:
        return _fail(str(error))
    except MemoryError:
        return _fail(_("There is not enough memory for this. Use fewer rows, columns or components."))
    except KeyboardInterrupt:
        return INTERRUPTED
    except OSError as error:
        # Errors in named files have become InputErrors by now, so one with no file name is standard output's.
        if error.filename is not None or error.errno is None or sys.stdout is None:
            raise
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python fails again as it exits
        if error.errno in (errno.EPIPE, errno.EINVAL):  # a reader such as `head` has stopped; Windows says EINVAL
            return PIPE_CLOSED
        return _fail(_("Cannot write to standard output: {reason}.").format(reason=error.strerror))
    return 0


def _collect_less() -> None:
    """Searching the libraries' own objects for garbage, as they load and at exit, takes a fifth of a short command."""
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)


def _fail(message: str) -> int:
    print(f"gmmviz: {message}", file=sys.stderr)
    return BAD_INPUT


def _command(name: str) -> ModuleType:
    return importlib.import_module(f"gmmviz.cli.{name}")


def _run_command(name: str, words: list[str]) -> None:
    command = _command(name)
    parser = Parser(prog=f"gmmviz {name}", description=command.HELP)
    command.add_arguments(parser)
    command.run(parser.arguments_in(getattr(command, "prepared", list)(words)))


def _open_window(words: list[str]) -> None:
    if words and not words[0].startswith("-"):
        _require_file(words[0])
    parser = Parser(
        prog="gmmviz",
        usage="gmmviz [FILE] [--example NAME] [-k K]\n       gmmviz COMMAND ...",
        description=_("Watch EM fit a Gaussian mixture. With no command, open the window."),
    )
    if {"-h", "--help"} & set(words):
        listing = "\n".join(f"  {name:<10}{_command(name).HELP}" for name in COMMANDS)
        more = _("'gmmviz COMMAND --help' lists a command's options.")
        parser.epilog = "\n".join([_("commands:"), listing, "", more])
    source = parser.add_mutually_exclusive_group()
    source.add_argument("file", nargs="?", metavar="FILE", help=_("A table, model, project or lesson to open."))
    source.add_argument("--example", metavar="NAME", help=_("Open a built-in example, such as faithful."))
    parser.add_argument("-k", type=int, metavar="K", help=_("The number of components to begin with."))
    parser.add_argument("--version", action="version", version=f"gmmviz {__version__}", help=_("Show the version."))
    arguments = parser.parse_args(words)
    if arguments.file is not None:
        _require_file(arguments.file)

    from gmmviz.gui.app import show

    show(path=arguments.file and Path(arguments.file), example=arguments.example, k=arguments.k)


def _require_file(word: str) -> None:
    if os.path.exists(word):  # noqa: PTH110 (Path.exists raises for a name that is too long)
        return
    if Path(word).suffix or Path(word).name != word:
        raise InputError(_("There is no file {path}. Check the name and the folder.").format(path=word))
    if meant := likely_name(word, COMMANDS):
        message = _("There is no command or file {word!r}. Did you mean 'gmmviz {command}'?")
        raise InputError(message.format(word=word, command=meant))
    message = _("There is no command or file {word!r}. The commands are {commands}.")
    raise InputError(message.format(word=word, commands=", ".join(COMMANDS)))
