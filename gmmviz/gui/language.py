"""The language in the window: Qt's own words, fonts, and the setting."""

from PySide6.QtCore import QCoreApplication, QLibraryInfo, QLocale, QTranslator
from PySide6.QtGui import QFontDatabase, QFontMetrics, QGuiApplication

from gmmviz.errors import InputError
from gmmviz.files.atomic import write_bytes
from gmmviz.language import _, current_language, setting_file, use_language

# In English, because it is shown where the reader's own language cannot be.
NO_FONT = (
    "No installed font has the characters of {language}, so gmmviz is in English. Install Noto Sans CJK "
    "(on Debian or Ubuntu: sudo apt-get install fonts-noto-cjk), and start gmmviz again."
)
# Left to itself on a system in another language, Qt may draw Chinese characters in their Japanese forms.
FAMILIES = {"zh": ("Microsoft YaHei UI", "PingFang SC", "Noto Sans CJK SC", "Source Han Sans SC")}


def prepare_language(application: QCoreApplication) -> str:
    """Translate Qt's dialogs and choose fonts. Where no font will do, turn to English and return the reason."""
    code = current_language()
    if code == "en":
        return ""
    locale, font = QLocale(code), QGuiApplication.font()
    font.setFamilies([font.family(), *filter(QFontDatabase.hasFamily, FAMILIES.get(code, ()))])
    if not QFontMetrics(font).inFontUcs4(ord(locale.nativeLanguageName()[0])):
        use_language("en")
        return NO_FONT.format(language=QLocale.languageToString(locale.language()))
    QGuiApplication.setFont(font)
    QLocale.setDefault(locale)
    translator = QTranslator(application)
    translator.load(locale, "qtbase", "_", QLibraryInfo.path(QLibraryInfo.LibraryPath.TranslationsPath))
    application.installTranslator(translator)
    return ""


def file_dialog_labels() -> str:
    """Style rules for two labels of Qt's own file dialog, which its catalogues hold only without their access keys."""
    labels = {"lookInLabel": "Look in:", "fileTypeLabel": "Files of type:"}
    words = {name: QCoreApplication.translate("QFileDialog", text) for name, text in labels.items()}
    return "".join(f'#{name} {{ qproperty-text: "{text}"; }}' for name, text in words.items() if text != labels[name])


def language_name(code: str) -> str:
    """As its own readers write it. "" is the system's language."""
    return {"": _("As the system"), "en": "English"}.get(code) or QLocale(code).nativeLanguageName()


def save_language(code: str) -> None:
    path = setting_file()
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(_("Cannot save the language: {reason}.").format(reason=error.strerror)) from error
    write_bytes(path, code.encode())
