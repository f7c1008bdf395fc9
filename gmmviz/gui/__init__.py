"""The window. Qt and pyqtgraph are used here and nowhere else."""

import os

# pyqtgraph and qtawesome would otherwise prefer PyQt where both bindings are installed.
os.environ.setdefault("PYQTGRAPH_QT_LIB", "PySide6")
os.environ.setdefault("QT_API", "pyside6")
