"""The tabs beside the canvas. A panel is built when it is first shown, and refreshed only while it is."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QTabWidget

from gmmviz.gui.layouts import column, holder, scrolling
from gmmviz.gui.widgets import control, key_name, tip_text
from gmmviz.language import _


@dataclass(frozen=True)
class Tab:
    name: str
    title: str
    tip: str
    build: Callable[[], Any]  # a widget with `refresh()`
    applies: Callable[[Any], bool] | None = None  # whether to show an occasional tab, given its panel if it is built


class SideTabs(QTabWidget):
    def __init__(self, tabs: list[Tab]) -> None:
        super().__init__()
        self.setObjectName("side")
        self._tabs = tabs
        self._panels: dict[int, Any] = {}
        # Occasional tabs share one place, which goes to the most recently shown of those that apply.
        self._occasional = [tab for tab in tabs if tab.applies is not None]
        tip = _("{key} shows the next tab").format(key=key_name("F6"))
        control(self.tabBar(), _("Side panel"), tip).setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.tabBar().setDrawBase(False)
        for tab in tabs:
            self.setTabToolTip(self.addTab(holder(column()), tab.title), tip_text(tab.tip))
        self.currentChanged.connect(lambda _unused: self.refresh())

    @property
    def panel(self) -> Any:
        at = self.currentIndex()
        if at not in self._panels:
            self._panels[at] = self._tabs[at].build()
            self.currentWidget().layout().addWidget(scrolling(self._panels[at]))  # type: ignore[union-attr]
        return self._panels[at]

    @property
    def current_name(self) -> str:
        return self._tabs[self.currentIndex()].name

    def show_tab(self, name: str) -> Any:
        at = [tab.name for tab in self._tabs].index(name)
        self.setTabVisible(at, True)
        self.setCurrentIndex(at)
        return self.panel

    def next_tab(self) -> None:
        shown = [at for at in range(self.count()) if self.isTabVisible(at)]
        self.setCurrentIndex(shown[(shown.index(self.currentIndex()) + 1) % len(shown)])

    def _applies(self, tab: Tab) -> bool:
        return tab.applies is not None and tab.applies(self._panels.get(self._tabs.index(tab)))

    def refresh(self) -> None:
        self._occasional.sort(key=lambda tab: tab.name != self.current_name)
        wanted = (tab for tab in self._occasional if tab.name == self.current_name or self._applies(tab))
        occasional = next(wanted, None)
        for at, tab in enumerate(self._tabs):
            if (visible := tab.applies is None or tab is occasional) != self.isTabVisible(at):
                self.setTabVisible(at, visible)
        self.panel.refresh()
