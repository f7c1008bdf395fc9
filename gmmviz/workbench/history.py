"""Undo and redo."""

from gmmviz.workbench.document import Document

MOST_ENTRIES = 500
# Each edit of a large table keeps a copy of it, so the oldest are forgotten past about a gigabyte.
MOST_CELLS = 50_000_000

Entry = tuple[str, Document]


class History:
    def __init__(self) -> None:
        self.past: list[Entry] = []
        self.future: list[Entry] = []

    def record(self, label: str, before: Document) -> None:
        self.past.append((label, before))
        self.future.clear()
        del self.past[:-MOST_ENTRIES]
        while len(self.past) > 2 and self._cells() > MOST_CELLS:
            del self.past[0]

    def _cells(self) -> int:
        return sum(data.rows * len(data.table.columns) for data in {document.data for _, document in self.past})


def swap(source: list[Entry], destination: list[Entry], present: Document) -> Document:
    """The last document of `source`, for which `present` goes to `destination`."""
    label, document = source.pop()
    destination.append((label, present))
    # Undoing an edit is no reason to move the view.
    if present.identity is document.identity and present.data.outputs == document.data.outputs:
        # Training colours the points by class, so those colours come and go with it.
        coloured = present if (present.classes is None) == (document.classes is None) else document
        return document.viewing(**vars(present.view) | {"colouring": coloured.view.colouring})
    return document
