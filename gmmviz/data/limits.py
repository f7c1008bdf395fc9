"""The largest tables that gmmviz opens. Anything beyond is refused before the work begins."""

from gmmviz.errors import InputError

MAX_FILE_BYTES = 2_000_000_000
MAX_UNPACKED_BYTES = 2_000_000_000
MAX_WORKBOOK_BYTES = 500_000_000  # unpacked
MAX_COLUMNS = 5_000
MAX_CELLS = 200_000_000
MAX_WORKBOOK_CELLS = 20_000_000  # empty ones included, as a sheet is held as one full rectangle


def check_size(size: int, limit: int, what: str) -> None:
    if size > limit:
        raise InputError(f"{what} is over the limit of {limit / 1e6:,.0f} MB. Save fewer rows or columns.")


def check_shape(rows: int, columns: int, max_cells: int = MAX_CELLS) -> None:
    if columns > MAX_COLUMNS:
        raise InputError(
            f"The table has {columns:,} columns, over the limit of {MAX_COLUMNS:,}. "
            "Keep fewer, and check that each observation is a row."
        )
    if rows * columns > max_cells:
        raise InputError(f"The table is over the limit of {max_cells:,} cells. Save fewer rows or columns.")
