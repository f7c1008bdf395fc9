"""A file in a format of its own, which may hold several tables."""

import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import islice
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING

from gmmviz.data.column import shortened
from gmmviz.data.limits import check_declared
from gmmviz.data.readers.formats.fields import Contents, Loaders, table_of
from gmmviz.data.readers.formats.kinds import Format
from gmmviz.data.readers.options import ReadOptions
from gmmviz.data.readers.parts import Part, chosen, named
from gmmviz.data.readers.source import Progress
from gmmviz.data.table import Table
from gmmviz.errors import InputError
from gmmviz.language import _

if TYPE_CHECKING:
    from gmmviz.data.readers.formats.workbook import Workbook


class Container:
    def __init__(self, raw: bytes, kind: Format, path: Path) -> None:
        self._kind, self._raw = kind, raw
        self._loaded: dict[int, Contents] = {}
        with self._refusing_damage():
            found = resolve_name(f"{__package__}.{kind.reader}")(raw, path)
        self.workbook: Workbook | None = None if isinstance(found, list) else found
        self._loaders: Loaders = found if isinstance(found, list) else []

    @property
    def parts(self) -> list[Part]:
        with self._refusing_damage():
            return self.workbook.parts if self.workbook else [part for part, _load in self._loaders]

    def table(self, options: ReadOptions, progress: Progress, rows: int | None = None) -> Table:
        """The table. Of a workbook, which is slow to read, the first `rows` can be asked for."""
        if self.workbook:
            sheet, notes = self._sheet(self.workbook, options)
            options = replace(options, sheet=sheet, table=None)
            return self.workbook.table(options, notes, progress, rows)
        at, notes = chosen(self.parts, options)
        part, load = self._loaders[at]
        if at not in self._loaded:
            check_declared(part.rows * part.columns, self._raw)
            with self._refusing_damage():
                self._loaded = {at: load()}
        progress(0.5)
        name = part.name if len(self._loaders) > 1 else None
        return table_of(self._loaded[at], replace(options, sheet=name, table=None), notes)

    def first_lines(self, options: ReadOptions, count: int) -> tuple[str, ...]:
        """The top of a sheet, for showing why it cannot be read."""
        if self.workbook is None:
            return ()
        sheet = self._sheet(self.workbook, options)[0]
        return tuple(record.text for record in islice(self.workbook.records(sheet), count))

    def _sheet(self, workbook: "Workbook", options: ReadOptions) -> tuple[str, list[str]]:
        """The other sheets are loaded only if one has to be chosen."""
        at, notes = named(workbook.sheets, options), list[str]()
        if at is None:
            at, notes = chosen(self.parts, options)
        with self._refusing_damage():
            workbook.height(workbook.sheets[at])  # loads it
        return workbook.sheets[at], notes

    @contextmanager
    def _refusing_damage(self) -> Iterator[None]:
        """Around the libraries, each of which has its own warnings, and its own errors for a damaged file."""
        try:
            with warnings.catch_warnings(action="ignore"):
                yield
        except InputError:
            raise
        except ModuleNotFoundError as error:
            if error.name == "h5py" and sys.version_info >= (3, 15):  # the extra leaves it out, for want of wheels
                message = _("HDF5 files need h5py. Use Python 3.14 or older, or run: pip install h5py")
                raise InputError(message) from None
            message = _(
                "{format} files need the extra 'formats', which is not installed. "
                'In the folder of gmmviz, run: pip install ".[formats]"'
            )
            raise InputError(message.format(format=self._kind.name)) from None
        except Exception as error:
            message = _(
                "The file begins as {format} files do, but is damaged or of a kind that cannot be read ({reason}). "
                "Copy it again, or save it as CSV."
            )
            raise InputError(message.format(format=self._kind.name, reason=shortened(str(error), 80))) from error
