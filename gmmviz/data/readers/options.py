"""What a user can say about how a table is read."""

import codecs
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from numbers import Real
from typing import Any, Literal

from gmmviz.errors import InputError
from gmmviz.language import _

Role = Literal["feature", "error", "count", "id", "label", "text"]
ROLES: tuple[Role, ...] = ("feature", "error", "count", "id", "label", "text")
NUMERIC_ROLES: tuple[Role, ...] = ("feature", "error", "count")

# The separator of a file that has one value on each line.
ONE_COLUMN = "none"
SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t", "space": " ", "bar": "|", "none": ONE_COLUMN}


class Ambiguous(InputError):
    """The file can be read in two ways that give different numbers. The message names the choice."""

    def __init__(self, message: str, switch: str = "") -> None:
        super().__init__(message)
        self.switch = switch  # the field of ReadOptions that settles it, if the answer is yes or no


@dataclass(frozen=True)
class ReadOptions:
    """Whatever is None or empty is worked out from the file."""

    encoding: str | None = None
    separator: str | None = None  # one character or ONE_COLUMN; a space means any run of spaces and tabs
    decimal: str | None = None  # "." or ","
    header_row: int | None = None  # the line that names the columns, counting from 1; 0 if there is none
    sheet: str | None = None  # the sheet, array or table of a file that holds several, by name or number
    roles: Mapping[str, Role] = field(default_factory=dict)
    missing: tuple[str, ...] = ()  # cells that stand for no value, besides the usual ones
    table: int | None = None  # as `sheet`, but always by number, counting from 1
    errors: Mapping[str, str] = field(default_factory=dict)  # by feature, its column of errors: see Table.with_errors
    stack: bool | None = None  # the columns are samples of one variable
    transpose: bool | None = None  # each column is a point
    size_line: bool | None = None  # the first line gives the table's size
    keep_codes: bool | None = None  # a code such as -999 is a number, not a missing value
    total: int | None = None  # how many observations a histogram's shares are of

    def __post_init__(self) -> None:
        if self.encoding is not None:
            try:
                codecs.lookup(self.encoding)
                "".encode(self.encoding)  # refuses codecs such as hex, which are not for text
            except (LookupError, ValueError):
                message = _("'{name}' is not an encoding. Try utf-8, gb18030 or cp1252.")
                raise InputError(message.format(name=self.encoding)) from None
        if self.separator not in (None, ONE_COLUMN) and (len(self.separator or "") != 1 or self.separator in '"\r\n\0'):
            message = _("The separator must be one character or one of {names}.")
            raise InputError(message.format(names=", ".join(SEPARATORS)))
        if self.decimal not in (None, ".", ","):
            raise InputError(_("The decimal mark must be a point or a comma."))
        if self.header_row is not None and self.header_row < 0:
            raise InputError(_("The header row is a line number, counting from 1, or 0 if there is no header."))
        if self.total is not None and not (isinstance(self.total, Real) and 2 <= self.total <= 1e15):
            raise InputError(_("The total is the number of observations in the histogram, such as 500."))
        for name, role in self.roles.items():
            check_role(name, role)

    def in_words(self) -> str:
        """Whatever is settled, such as "utf-8, separated by commas, decimal point, names on line 1"."""
        separators = {
            ",": _("separated by commas"),
            ";": _("separated by semicolons"),
            "\t": _("separated by tabs"),
            " ": _("separated by spaces"),
            "|": _("separated by bars"),
            ONE_COLUMN: _("one column"),
        }
        parts = [
            self.sheet and _("table '{name}'").format(name=self.sheet),
            self.encoding,
            self.separator and separators.get(self.separator, _("separated by '{mark}'").format(mark=self.separator)),
            self.decimal and (_("decimal point") if self.decimal == "." else _("decimal comma")),
            self.header_row == 0 and _("no header"),
            self.header_row and _("names on line {line}").format(line=self.header_row),
            self.transpose and _("transposed"),
            self.stack and _("stacked"),
        ]
        return ", ".join(part for part in parts if isinstance(part, str) and part)

    def to_json(self) -> dict[str, Any]:
        plain = {item.name: getattr(self, item.name) for item in fields(self)}
        if self.total is None:
            del plain["total"]  # which older versions do not know
        return plain | {"roles": dict(self.roles), "missing": list(self.missing), "errors": dict(self.errors)}

    @classmethod
    def from_json(cls, plain: Mapping[str, Any]) -> "ReadOptions":
        return cls(**{**plain, "missing": tuple(plain.get("missing", ()))})


def check_role(name: str, role: str) -> None:
    if role not in ROLES:
        message = _("Column '{name}' cannot have the role '{role}'. The roles are {roles}.")
        raise InputError(message.format(name=name, role=role, roles=", ".join(ROLES)))
