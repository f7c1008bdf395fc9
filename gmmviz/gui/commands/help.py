"""The Help menu."""

from gmmviz.gui.dialogs.reference import show_glossary, show_keys
from gmmviz.gui.language import language_name, save_language
from gmmviz.gui.menus import Command, Menu
from gmmviz.gui.window import Window
from gmmviz.language import _, languages, saved_language
from gmmviz.version import __version__
from gmmviz.workbench.bench import Notice


# fmt: off
def menu(window: Window) -> Menu:
    chosen = saved_language()

    def about() -> None:
        text = _("gmmviz {version}: watch EM fit a Gaussian mixture. MIT licence.")
        window.bench.notice = Notice(text.format(version=__version__))

    def speak(code: str) -> Command:
        def choose() -> None:
            nonlocal chosen
            save_language(code)
            chosen = code
            window.bench.notice = Notice(_("The language will change when gmmviz next starts."))

        return Command(f"language_{code or 'system'}", language_name(code), _("Takes effect at the next start"),
                       choose, checked=lambda: chosen == code)

    return Menu("help", _("&Help"), [
        Command("keys", _("Keys"), _("List every key"), lambda: show_keys(window, window.commands.declared), ("?",)),
        Command("glossary", _("Glossary"), _("The terms that gmmviz uses"), lambda: show_glossary(window)),
        Menu("language", _("Language"), [speak(code) for code in ("", *languages())]),
        Command("about", _("About gmmviz"), _("The version and licence"), about),
    ])
