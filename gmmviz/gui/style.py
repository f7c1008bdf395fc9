"""The theme as Qt's palette, a style sheet and icons."""

from functools import cache
from importlib.resources import files

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QIcon, QPainter, QPalette, QPixmap
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import QApplication, QWidget

from gmmviz.gui.language import file_dialog_labels
from gmmviz.scene.theme import Theme

# In device pixels: enough for a sharp icon at 100%, 150% and 200%, and when presenting.
_ICON_SIZES = (16, 24, 32, 64)

_SHEET = """
QMenuBar, QToolBar {{ background: {surface}; border: none; }}
QToolBar {{ padding: 0 8px; spacing: 2px; border-bottom: 1px solid {border}; }}
QToolBar::separator {{ background: {border}; width: 1px; margin: 6px 8px; }}
QFrame#foot {{ border-top: 1px solid {border}; }}
QWidget#stage {{ background: {border}; }}
QSplitter::handle {{ background: {border}; }}
QToolButton {{ border: 1px solid transparent; border-radius: 5px; padding: 3px 4px; color: {ink}; }}
QToolButton[outlined="true"] {{ border-color: {border}; background: {canvas}; }}
QToolButton:hover, QToolButton:checked {{ background: {border}; }}
QToolButton[accent="true"] {{ background: {accent}; border-color: {accent}; color: white; font-weight: 600; }}
QToolButton[link="true"] {{ color: {accent}; }}
QToolButton:disabled {{ color: {grey}; background: transparent; }}
QToolButton[accent="true"]:disabled {{ border-color: {border}; }}
QFrame#lesson {{ border-bottom: 1px solid {border}; }}
QToolButton[choice="true"] {{ border-color: {grey}; background: {canvas}; border-radius: 10px; padding: 2px 8px; }}
QToolButton[choice="true"]:hover, QToolButton[state="chosen"] {{ border-color: {accent}; color: {accent}; }}
QToolButton[choice="true"]:disabled {{ border-color: {border}; }}
QToolButton[state="right"]:disabled {{ background: {accent}; border-color: {accent}; color: white; }}
QToolButton[state="wrong"]:disabled {{ border-color: {warning}; color: {warning}; }}
QToolButton:focus {{ border-color: {ink}; }}
QToolButton::menu-indicator {{ image: none; }}
QTabWidget::pane {{ border: none; border-top: 1px solid {border}; top: -1px; }}
QTabBar::tab {{ padding: 8px 10px; border: none; border-bottom: 2px solid transparent; color: {muted}; }}
QTabBar::tab:selected {{ color: {ink}; border-bottom-color: {ink}; }}
QTabBar::tab:focus {{ text-decoration: underline; }}
QLineEdit[field="true"] {{ border: 1px solid {grey}; border-radius: 3px; padding: 2px; }}
QTableView, QListView {{ border: 1px solid {border}; border-radius: 4px; }}
QTableView {{ selection-background-color: {border}; selection-color: {ink}; }}
QHeaderView::section {{
    background: {canvas}; color: {muted}; border: none; border-bottom: 1px solid {border}; padding: 3px 4px;
}}
QSlider::groove:horizontal {{ height: 4px; background: {border}; border-radius: 2px; }}
QSlider::handle:horizontal {{ background: {muted}; width: 14px; margin: -5px 0; border-radius: 7px; }}
QSlider::handle:horizontal:focus {{ background: {accent}; }}
QProgressBar {{ border: none; background: {border}; border-radius: 3px; max-height: 6px; }}
QProgressBar::chunk {{ background: {accent}; border-radius: 3px; }}
QLabel[tone="muted"] {{ color: {muted}; }}
QLabel[tone="warning"] {{ color: {warning}; }}
QLabel[tone="heading"] {{ font-weight: 600; }}
QFrame[card="true"] {{ background: {canvas}; border: 1px solid {border}; border-radius: 6px; }}
QFrame[card="warning"] {{ background: {canvas}; border: 1px solid {warning}; border-radius: 6px; }}
QCheckBox::indicator:unchecked, QTableView::indicator:unchecked {{
    width: 12px; height: 12px; border: 1px solid {grey}; border-radius: 2px; background: {canvas};
}}
QFileDialog QToolButton {{ background: #d8dce2; }}
QDialogButtonBox {{ dialogbuttonbox-buttons-have-icons: 0; }}
QToolTip {{ background: {canvas}; color: {ink}; border: 1px solid {border}; padding: 4px; }}
"""


def apply_theme(window: QWidget, theme: Theme, pixel_size: int | None = None) -> None:
    """`pixel_size` overrides the size of all text in the window."""
    role, palette = QPalette.ColorRole, QPalette(QColor(theme.canvas), QColor(theme.surface))
    for code, roles in (
        (theme.canvas, (role.Base, role.Button, role.ToolTipBase)),
        (theme.surface, (role.Window, role.AlternateBase)),
        (theme.ink, (role.WindowText, role.Text, role.ButtonText, role.ToolTipText)),
        (theme.muted, (role.PlaceholderText,)),
        (theme.accent, (role.Highlight, role.Link, role.Accent)),
        ("#ffffff", (role.HighlightedText,)),
    ):
        for each in roles:
            palette.setColor(each, QColor(code))
    for each in (role.WindowText, role.Text, role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, each, QColor(theme.grey))
    QApplication.setPalette(palette)
    sheet = _SHEET.format(**vars(theme)) + file_dialog_labels()
    if pixel_size:
        sheet += f"* {{ font-size: {pixel_size}px; }} #status {{ font-size: {pixel_size - 4}px; }}"
    else:
        sheet += f"#lesson QLabel {{ font-size: {1.2 * QApplication.font().pointSizeF():.1f}pt; }}"
    window.setStyleSheet(sheet)


@cache
def icon(name: str, colour: str, disabled: str) -> QIcon:
    """A drawing from resources/icons, in one colour when enabled and another when disabled."""
    drawing, made = (files("gmmviz.resources") / "icons" / f"{name}.svg").read_bytes(), QIcon()
    for mode, code in ((QIcon.Mode.Normal, colour), (QIcon.Mode.Disabled, disabled)):
        renderer = QSvgRenderer(drawing.replace(b"currentColor", QColor(code).name().encode()))
        for size in _ICON_SIZES:
            pixmap = QPixmap(size, size)
            pixmap.fill(Qt.GlobalColor.transparent)
            with QPainter(pixmap) as painter:
                renderer.render(painter)
            made.addPixmap(pixmap, mode)
    return made


def themed_icon(name: str, theme: Theme) -> QIcon:
    return icon(name, theme.ink, theme.grey)


def application_icon() -> QIcon:
    return QIcon(str(files("gmmviz.resources") / "icons" / "gmmviz.svg"))


@cache
def swatch(code: str) -> QIcon:
    return icon("circle-fill", code, code)
