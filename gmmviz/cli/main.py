"""`gmmviz`: open the window, or run one command. Only the command that is asked for is imported."""

import argparse
import difflib
import importlib
import io
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from types import ModuleType
from typing import NoReturn

from gmmviz.errors import InputError
from gmmviz.version import __version__

COMMANDS = ("inspect", "fit", "predict", "sample", "plot", "animate", "train", "classify")

BAD_INPUT, INTERRUPTED, PIPE_CLOSED = 2, 130, 141


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message[0].upper()}{message[1:].rstrip('.')}. See '{self.prog} --help'.")


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a column's name need not fit the terminal's encoding
    try:
        if words and words[0] in COMMANDS:
            _run_command(words[0], words[1:])
            sys.stdout.flush()
        else:
            _open_window(words)
    except InputError as error:
        print(f"gmmviz: {error}", file=sys.stderr)
        return BAD_INPUT
    except MemoryError:
        print("gmmviz: There is not enough memory for this. Use fewer rows, columns or components.", file=sys.stderr)
        return BAD_INPUT
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:
        # A reader such as `head` has had enough. Python would complain again as it flushes on the way out.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return PIPE_CLOSED
    return 0


def _command(name: str) -> ModuleType:
    return importlib.import_module(f"gmmviz.cli.{name}")


def _run_command(name: str, words: list[str]) -> None:
    command = _command(name)
    parser = Parser(prog=f"gmmviz {name}", description=command.HELP, allow_abbrev=False)
    command.add_arguments(parser)
    command.run(parser.parse_intermixed_args(words))


def _open_window(words: list[str]) -> None:
    if words and not words[0].startswith("-"):
        _require_file(words[0])
    parser = Parser(
        prog="gmmviz",
        usage="gmmviz [FILE] [--example NAME] [-k K]\n       gmmviz COMMAND ...",
        description="Watch EM fit a Gaussian mixture. With no command, open the window.",
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    if {"-h", "--help"} & set(words):
        listing = "\n".join(f"  {name:<10}{_command(name).HELP}" for name in COMMANDS)
        parser.epilog = f"commands:\n{listing}\n\n'gmmviz COMMAND --help' lists a command's options."
    source = parser.add_mutually_exclusive_group()
    source.add_argument("file", nargs="?", metavar="FILE", help="a table, a model or a project to open")
    source.add_argument("--example", metavar="NAME", help="open a built-in example, such as faithful")
    parser.add_argument("-k", type=int, metavar="K", help="the number of components to begin with")
    parser.add_argument("--version", action="version", version=f"gmmviz {__version__}")
    arguments = parser.parse_args(words)
    if arguments.file is not None:
        _require_file(arguments.file)

    from gmmviz.gui.app import show

    show(path=arguments.file and Path(arguments.file), example=arguments.example, k=arguments.k)


def _require_file(word: str) -> None:
    if os.path.exists(word):  # noqa: PTH110 (Path.exists raises for a name that is too long)
        return
    if Path(word).suffix or Path(word).name != word:
        raise InputError(f"There is no file {word}. Check the name and the folder.")
    close = difflib.get_close_matches(word.lower(), COMMANDS, n=1)
    advice = f"Did you mean 'gmmviz {close[0]}'?" if close else f"The commands are {', '.join(COMMANDS)}."
    raise InputError(f"There is no command or file {word!r}. {advice}")
