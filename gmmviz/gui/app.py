"""Start Qt and open the window."""

import ctypes
import gc
import logging
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from logging.handlers import RotatingFileHandler
from numbers import Integral
from pathlib import Path
from typing import Any

from numpy.typing import ArrayLike

from gmmviz.data.examples import load_example
from gmmviz.data.table import Table
from gmmviz.errors import InputError
from gmmviz.fitting.fit import Fit
from gmmviz.fitting.matching import as_table
from gmmviz.language import _
from gmmviz.model.kernels import ESSENTIAL, load_or_interpret
from gmmviz.model.mixture import MOST_COMPONENTS, Mixture

# Debian's packages for the libraries that Qt needs: always, and on X11.
LIBRARIES = {
    "libegl1": "libEGL.so.1", "libgl1": "libGL.so.1", "libglib2.0-0": "libglib-2.0.so.0",
    "libdbus-1-3": "libdbus-1.so.3", "libfontconfig1": "libfontconfig.so.1", "libxkbcommon0": "libxkbcommon.so.0",
}  # fmt: skip
X11_LIBRARIES = {
    "libxcb-cursor0": "libxcb-cursor.so.0", "libxcb-icccm4": "libxcb-icccm.so.4", "libxcb-image0": "libxcb-image.so.0",
    "libxcb-keysyms1": "libxcb-keysyms.so.1", "libxcb-randr0": "libxcb-randr.so.0", "libx11-xcb1": "libX11-xcb.so.1",
    "libxcb-render-util0": "libxcb-render-util.so.0", "libxcb-shape0": "libxcb-shape.so.0",
    "libxcb-xkb1": "libxcb-xkb.so.1", "libxkbcommon-x11-0": "libxkbcommon-x11.so.0",
}  # fmt: skip
WARM_UP_MILLISECONDS = 250
LOG_BYTES = 1_000_000


def missing_packages(x11: bool) -> list[str]:
    missing = []
    for package, library in (LIBRARIES | X11_LIBRARIES if x11 else LIBRARIES).items():
        try:
            ctypes.CDLL(library)
        except OSError:
            missing.append(package)
    return missing


def _check_system() -> None:
    """Qt aborts the whole process for want of a display or a library, so look first."""
    if sys.platform != "linux":
        return
    platform = os.environ.get("QT_QPA_PLATFORM") or ("wayland" if "WAYLAND_DISPLAY" in os.environ else "xcb")
    if platform == "xcb" and not os.environ.get("DISPLAY"):
        raise InputError(_("There is no display to open a window on. 'gmmviz fit' and 'gmmviz plot' need none."))
    # Another distribution, or conda, may keep these libraries where only Qt finds them.
    if Path("/etc/debian_version").exists() and (missing := missing_packages(platform == "xcb")):
        message = _("Qt needs some system libraries. Install them with:\n  sudo apt-get install {packages}")
        raise InputError(message.format(packages=" ".join(missing)))


def _own_application() -> Any:
    """One that the taskbar or the Dock shows with gmmviz's icon, rather than Python's."""
    from PySide6.QtWidgets import QApplication

    from gmmviz.gui.style import application_icon

    if sys.platform == "win32":  # the taskbar groups windows by this name, which is otherwise that of python.exe
        ctypes.windll.shell32.SetCurrentProcessExplicitAppUserModelID("gmmviz.gmmviz")
    application = QApplication(["gmmviz"])
    application.setWindowIcon(application_icon())
    return application


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Imports make many objects and little garbage, so collections would only slow them and stall the window."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


def warm_up() -> None:
    """Load the compiled loops, or start compiling them, while the user is still placing points."""
    with _collector_paused():
        for name in ESSENTIAL:
            load_or_interpret(name, columns=2)

        # What is loaded by now is never freed. Leaving it out of later collections keeps them too short to notice.
        gc.freeze()


def show(
    X: Table | ArrayLike | Fit | Mixture | None = None,
    k: int | None = None,
    block: bool = True,
    *,
    path: Path | None = None,
    example: str | None = None,
) -> Any:
    """Open the window.

    Parameters
    ----------
    X : array-like of shape (N, D), data frame, table, Fit or Mixture, optional
        The rows to show, or a model. A fit comes with its rows and its run.
        Without it, `path` or `example`, the canvas is empty.
    k : int, optional
        The number of components.
    block : bool, default True
        Whether to wait until the window has closed. If not, the caller must run Qt's event loop.
    path : Path, optional
        A table, model or project to open.
    example : str, optional
        The name of an example to open.

    Returns
    -------
    QMainWindow
        The window.
    """
    given = X if X is None or isinstance(X, Fit | Mixture) else as_table(X)
    if k is not None and not (isinstance(k, Integral) and 1 <= int(k) <= MOST_COMPONENTS):
        raise InputError(
            _("K must be a whole number from 1 to {most}, not {k}.").format(most=MOST_COMPONENTS, k=repr(k))
        )
    if example is not None:
        load_example(example)
    if "PySide6.QtWidgets" not in sys.modules:
        _check_system()
    with _collector_paused():
        window = _window_on(given, path, example, k and int(k))
    if block:
        from PySide6.QtCore import QTimer

        gc.freeze()  # as in `warm_up`
        QTimer.singleShot(WARM_UP_MILLISECONDS, window, lambda: window.bench.executor.start(lambda _unused: warm_up()))
        run_until_closed(window)
    return window


def _window_on(given: object, path: Path | None, example: str | None, k: int | None) -> Any:
    from PySide6.QtWidgets import QApplication

    from gmmviz.gui.language import prepare_language

    no_font = prepare_language(QApplication.instance() or _own_application())
    from gmmviz.gui.commands import MENUS
    from gmmviz.gui.window import Window

    if QApplication.style().name() != "fusion":
        QApplication.setStyle("Fusion")
    window = Window(MENUS)
    window.begin(given, path, example, k)
    if no_font:
        window.bench.show_error(InputError(no_font))
    window.show()
    return window


def run_until_closed(window: Any) -> None:
    """Run the event loop, logging faults and keeping unsaved work if the process is told to end."""
    from PySide6.QtCore import QTimer
    from PySide6.QtWidgets import QApplication

    from gmmviz.gui.storage.projects import data_folder

    log, path = logging.getLogger("gmmviz"), data_folder() / "gmmviz.log"
    with suppress(OSError):
        path.parent.mkdir(0o700, parents=True, exist_ok=True)
    handlers: list[logging.Handler] = [
        logging.StreamHandler(),
        RotatingFileHandler(path, "a", LOG_BYTES, 1, "utf-8", delay=True),
    ]
    for handler in handlers:
        handler.setFormatter(logging.Formatter("%(asctime)s %(message)s"))
        log.addHandler(handler)

    def show_fault(kind: type[BaseException], error: BaseException, trace: Any) -> None:
        text = _("Something went wrong in gmmviz ({error}). Your work is as it was. The details are in {path}.")
        window.bench.show_error(InputError(text.format(error=repr(error), path=path)))
        log.error("A fault reached the window.", exc_info=(kind, error, trace))

    def end(number: int) -> None:
        window.closer.close_now()
        if number != signal.SIGINT:  # nobody is there to read why the window stayed open
            window.close()
            QApplication.exit()

    def on_signal(number: int, frame: object) -> None:
        # Python runs this between any two lines, so the closing itself is left to the event loop.
        QTimer.singleShot(0, window, lambda: end(number))

    numbers = [number for number in signal.Signals if number.name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")]
    heeded = [number for number in numbers if signal.getsignal(number) != signal.SIG_IGN]
    previous = {number: signal.signal(number, on_signal) for number in heeded}
    hook, sys.excepthook = sys.excepthook, show_fault
    try:
        QApplication.exec()
    finally:
        sys.excepthook = hook
        for number, old in previous.items():
            signal.signal(number, old)
        for handler in handlers:
            log.removeHandler(handler)
            handler.close()
