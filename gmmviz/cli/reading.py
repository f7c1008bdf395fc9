"""The options that say how a table is read, for every command that reads one."""

import argparse
from typing import cast

from gmmviz.data.readers.options import ROLES, SEPARATORS, ReadOptions, Role
from gmmviz.errors import InputError
from gmmviz.language import _


def add_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group(_("reading the table"), _("Each is worked out from the file unless it is given."))
    add, switch = group.add_argument, argparse.BooleanOptionalAction
    separators = _("One character, or {names} (one column).").format(names=", ".join(SEPARATORS))
    roles = _("One of {names}. It may be repeated.").format(names=", ".join(ROLES))
    errors = _("Each feature's column of errors, as in age=age_err,mass=e; add :2sigma or :%% to give its scale.")
    missing = _("A cell that means no value. It may be repeated.")
    codes = _("Read codes such as -999 as numbers, not as missing.")
    add("--encoding", metavar="NAME", help=_("Such as utf-8, utf-16, gb18030 or cp1252."))
    add("--separator", metavar="SEP", help=separators)
    add("--decimal", metavar="MARK", help=_("Either point or comma."))
    add("--header-row", type=int, metavar="LINE", help=_("The line that names the columns; 0 for none."))
    add("--sheet", metavar="NAME", help=_("Which sheet, array or table of the file to read, by name."))
    add("--table", type=int, metavar="N", help=_("The same by number, counting from 1."))
    add("--role", action="append", default=[], metavar="COLUMN=ROLE", help=roles)
    add("--errors", action="append", default=[], metavar="FEATURE=COLUMN,...", help=errors)
    add("--missing", action="append", default=[], metavar="TEXT", help=missing)
    add("--keep-codes", action="store_true", default=None, help=codes)
    add("--total", type=int, metavar="N", help=_("How many observations a histogram's percentages or shares are of."))
    add("--stack", action=switch, help=_("The columns are samples of one variable."))
    add("--transpose", action=switch, help=_("Each column is a point."))
    add("--size-line", action=switch, help=_("The first line gives the table's size."))


def options_from(arguments: argparse.Namespace) -> ReadOptions:
    roles, errors = {}, {}
    for given in arguments.role:
        name, equals, role = given.rpartition("=")
        if not equals:
            raise InputError(_("--role needs a column and a role, such as --role {name}=label.").format(name=given))
        roles[name] = cast(Role, role.strip().lower())
    for given in (pair for pairs in arguments.errors for pair in pairs.split(",")):
        name, equals, errors[name] = given.partition("=")
        if not equals:
            raise InputError(_("--errors needs a feature and its column of errors, such as --errors age=age_err."))
    same = ("encoding", "header_row", "sheet", "table", "keep_codes", "stack", "transpose", "size_line", "total")
    return ReadOptions(
        separator=(SEPARATORS | {"\\t": "\t"}).get(arguments.separator, arguments.separator),
        decimal={"point": ".", "comma": ","}.get(arguments.decimal, arguments.decimal),
        roles=roles,
        errors=errors,
        missing=tuple(arguments.missing),
        **{name: getattr(arguments, name) for name in same},
    )
