"""The largest tables that gmmviz opens. Anything beyond is refused before the work begins."""

from gmmviz.errors import InputError
from gmmviz.language import _

MAX_FILE_BYTES = 2_000_000_000
MAX_UNPACKED_BYTES = 2_000_000_000
MAX_WORKBOOK_BYTES = 500_000_000  # unpacked
MAX_COLUMNS = 5_000
MAX_CELLS = 200_000_000
MAX_WORKBOOK_CELLS = 20_000_000  # empty ones included, as a sheet is held as one full rectangle
MAX_UNBACKED_CELLS = 10_000_000  # however small the file
MOST_DEFLATED = 1032  # the greatest ratio that zlib can reach


def check_file(size: int) -> None:
    """Refuse a file of too many bytes."""
    if size > MAX_FILE_BYTES:
        message = _("The file is over the limit of {limit:,.0f} MB. Save fewer rows or columns.")
        raise InputError(message.format(limit=MAX_FILE_BYTES / 1e6))


def check_unpacked(size: int, limit: int | None = None) -> None:
    """Refuse a file whose contents take too many bytes."""
    if size > (limit := limit or MAX_UNPACKED_BYTES):
        message = _("Unpacked, the file is over the limit of {limit:,.0f} MB. Save fewer rows or columns.")
        raise InputError(message.format(limit=limit / 1e6))


def check_declared(cells: float, raw: bytes) -> None:
    """Refuse a small file that declares more cells than even zlib could pack into it, before room is made for them."""
    if cells > max(MAX_UNBACKED_CELLS, MOST_DEFLATED * len(raw)):
        message = _("The file declares far more data than it holds, so it is damaged or all but empty. Copy it again.")
        raise InputError(message)


def check_shape(rows: int, columns: int, max_cells: int | None = None) -> None:
    """Refuse a table of too many columns or cells."""
    if columns > MAX_COLUMNS:
        message = _(
            "The table has {columns:,} columns, over the limit of {limit:,}. "
            "Keep fewer, and check that each observation is a row."
        )
        raise InputError(message.format(columns=columns, limit=MAX_COLUMNS))
    if rows * columns > (max_cells := max_cells or MAX_CELLS):
        message = _("The table is over the limit of {limit:,} cells. Save fewer rows or columns.")
        raise InputError(message.format(limit=max_cells))
