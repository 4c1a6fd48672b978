"""The task's page, in a frame like a browser's window."""

import asyncio

from textual import work
from textual.app import ComposeResult
from textual.containers import Vertical
from textual.content import Content
from textual.widgets import Static

from ..protocol.events.browser import BrowserState
from ..util.background import in_background
from ..util.text import one_line
from ..views.wording import counted, without_scheme
from . import picture
from .interface import View
from .theme import MUTED, literal

_LIVE_EVERY_S = 1.0
_TABS_LISTED = 6


class PageView(Vertical):
    """Shows whatever it is given, as large as fits."""

    def __init__(self) -> None:
        super().__init__()
        self.frame, self.canvas = Vertical(classes="frame"), picture.canvas()
        self._address, self._absent = Static(classes="address"), Static("No picture", classes="absent")
        self._beneath = Static(classes="caption")
        self.canvas.display = False
        self.data: bytes | None = None
        self._captioned = Content()
        self._page: BrowserState | None = None

    def compose(self) -> ComposeResult:
        with self.frame:
            yield from (self._address, self.canvas, self._absent)
        yield self._beneath

    def label(self, page: BrowserState | None) -> None:
        if page and page != self._page:
            self.frame.border_title = literal(one_line(page.title or "Untitled"))
            self.frame.border_subtitle = counted(page.tabs, "tab") if page.tabs > 1 else ""
            site, slash, path = one_line(without_scheme(page.url), 300).partition("/")
            self._address.update(Content.assemble(site, (slash + path, MUTED)))
        self._page = page

    def show(self, data: bytes | None) -> None:
        if data != self.data:
            self.data = data
            self.on_resize()

    def say(self, caption: Content) -> None:
        if caption != self._captioned:
            self._captioned = caption
            self._beneath.update(caption)
            self._paint()

    def on_resize(self) -> None:
        self._paint()

    @work(group="paint", exclusive=True, exit_on_error=False)
    async def _paint(self) -> None:
        data, (width, height) = self.data, self.size
        height -= self._captioned.plain.count("\n")
        if data and width > 4 and height > 5:
            columns, rows = await asyncio.to_thread(
                picture.fitted, data, width - 2, height - 4, self.canvas.cell
            )
            await self.canvas.paint(data, columns, rows)
            self.canvas.styles.width, self.canvas.styles.height = columns, rows
            self.frame.styles.width = self._beneath.styles.width = columns + 2
        self.canvas.display, self._absent.display = bool(data), not data


class LivePage(PageView):
    """Follows the session on show. It takes no pictures while hidden."""

    def __init__(self, bench: View) -> None:
        super().__init__()
        self.bench = bench
        self._following: tuple[str | None, bool] = (None, False)

    def on_mount(self) -> None:
        self.update()

    def update(self) -> None:
        bench, state = self.bench, self.bench.state
        session_id = bench.session.id if bench.session and self.display and self.screen.is_active else None
        if session_id:
            self.label(state.page)
            self.say(self._caption())
        if (following := (session_id, state.status == "running")) != self._following:
            self._following = following
            self.workers.cancel_group(self, "follow")
            if session_id:
                following_page = in_background("Showing the page", self._follow(session_id))
                self.run_worker(following_page, group="follow", exit_on_error=False)

    def _caption(self) -> Content:
        """The task's tabs, if it has several, and the cloud's live link."""
        pages, link = self.bench.watching and self.bench.watching.pages, self.bench.state.live_url
        lines = [literal(f"Live: {one_line(link, 500)}", "$primary")] if link else []
        if pages and len(pages.tabs) > 1:
            for tab in pages.tabs[-_TABS_LISTED:]:
                mark, style = ("▸", "") if tab.is_current else (" ", MUTED)
                lines.append(literal(f"{mark} {one_line(tab.title or tab.url, 40)}", style))
        return Content("\n").join(lines)

    def offer(self, session_id: str, data: bytes) -> None:
        if session_id == self._following[0]:
            self.show(data)

    async def _follow(self, session_id: str) -> None:

        client = self.bench.client
        kept = await client.history.step_picture(session_id)
        self.show(kept[1] if kept else None)
        while True:
            if not self.bench.state.on_page and (data := await client.browsers.picture(session_id)):
                self.show(data)
            if not self._following[1]:
                return
            await asyncio.sleep(_LIVE_EVERY_S)
