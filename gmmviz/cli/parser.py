"""argparse in the reader's language, with its errors as InputErrors."""

import argparse
from typing import Any, NoReturn

from gmmviz.errors import InputError, likely_name
from gmmviz.language import _, english, languages, use_language, wrapped_lines


class Formatter(argparse.HelpFormatter):
    """Wraps by the terminal's cells, of which a Chinese character takes two, and keeps the lines of an epilogue."""

    def _split_lines(self, text: str, width: int) -> list[str]:
        from gmmviz.data.tabular import display_width

        return wrapped_lines(text, width, display_width)

    def _fill_text(self, text: str, width: int, indent: str) -> str:
        return text if "\n" in text else "\n".join(indent + line for line in self._split_lines(text, width))


class Parser(argparse.ArgumentParser):
    def __init__(self, prog: str, **more: Any) -> None:
        super().__init__(prog, formatter_class=Formatter, allow_abbrev=False, **more)
        self.add_argument("--language", choices=languages(), help=_("The language to speak. Default: the system's."))

    def format_help(self) -> str:
        # argparse counts on this word's length in English, so it is translated last.
        return super().format_help().replace("usage: ", _("usage: "), 1)

    def arguments_in(self, words: list[str]) -> argparse.Namespace:
        """With a hint where a word is not understood."""
        arguments, unknown = self.parse_known_intermixed_args(words)
        if not unknown:
            return arguments
        if not unknown[0].startswith("-"):
            message = _("The word {word!r} belongs to no option. Put commas in a list, and quotes round any spaces.")
            self.error(message.format(word=unknown[0]))
        flag = unknown[0].partition("=")[0]
        if meant := likely_name(flag, [flag for action in self._actions for flag in action.option_strings]):
            raise InputError(_("There is no option {given}. Did you mean {meant}?").format(given=flag, meant=meant))
        return self.error(_("There is no option {given}.").format(given=flag))

    def error(self, message: str) -> NoReturn:
        problem = message[0].upper() + message[1:].rstrip(".。")  # argparse's own messages are not sentences
        raise InputError(_("{problem}. See '{command} --help'.").format(problem=problem, command=self.prog))


def take_language(words: list[str]) -> list[str]:
    """Act on --language wherever it stands, and return the other words. This comes before any message is looked up."""
    first = argparse.ArgumentParser(add_help=False, allow_abbrev=False, exit_on_error=False)
    first.add_argument("--language", choices=languages())
    try:
        chosen, words = first.parse_known_args(words)
    except argparse.ArgumentError as error:
        raise InputError(_("--language must be one of {codes}.").format(codes=", ".join(languages()))) from error
    if chosen.language:
        use_language(chosen.language)
    _translate_argparse()
    return words


def _translate_argparse() -> None:
    """argparse looks its words up through its own `_`, and Python ships no catalogue for it."""
    messages = (
        _("positional arguments"),
        _("options"),
        _("show this help message and exit"),
        _("argument %(argument_name)s: %(message)s"),
        _("unrecognized arguments: %s"),
        _("the following arguments are required: %s"),
        _("one of the arguments %s is required"),
        _("not allowed with argument %s"),
        _("ignored explicit argument %r"),
        _("expected one argument"),
        _("expected at least one argument"),
        _("invalid choice: %(value)r (choose from %(choices)s)"),
        _("invalid %(type)s value: %(value)r"),
    )
    translations = {english(message): message for message in messages}
    vars(argparse)["_"] = lambda message: translations.get(message, message)
