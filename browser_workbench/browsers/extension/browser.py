"""One profile of the user's browser, worked through the extension's own methods and a CDP session for each tab."""

import asyncio
import logging
import re
from collections.abc import AsyncIterator, Awaitable, Iterable, Sequence
from contextlib import asynccontextmanager, suppress
from functools import partial
from pathlib import Path
from weakref import WeakValueDictionary

from ...cdp import CdpError, CdpSession, CdpTimeout, Connection, Disconnected, Json
from ...protocol.refusals import Refusal
from ...util.background import in_background
from ...util.text import one_line
from ..browser import Browser, DownloadProgress, GivenTab, TabHolder, TargetInfo, Uncover, Withdrawal
from ..cdp_events import download_progress, download_start, fetch_patterns, paused_request
from .sessions import ExtensionSession

_PULSE_S = 5.0
_SILENCE_S = 20.0

log = logging.getLogger(__name__)


class ExtensionBrowser(Browser):
    def __init__(self, connection: Connection, label: str, about: Json) -> None:
        """`about` is the answer to `Extension.describe`."""
        version = re.search(r"Chrome/[\d.]+", about["userAgent"])
        super().__init__(label, product=version[0] if version else "", user_agent=about["userAgent"])
        self._connection, self._root, self._context_id = connection, connection.browser, about["runId"]
        self._sessions: set[ExtensionSession] = set()
        self._attaching: set[asyncio.Task[None]] = set()
        self._told: tuple[list[Json], list[Json]] = [], []
        """The tasks and the request patterns, as last sent."""
        self._telling: asyncio.Future[Json] | None = None
        self._assigned: WeakValueDictionary[str, TabHolder] = WeakValueDictionary()
        self._selected: list[str] = []
        on = self._root.on
        on("Tabs.selected", lambda event: setattr(self, "_selected", event["targetIds"]))
        on("Tabs.opened", lambda event: self.tab_opened.emit(self._tab(event)))
        on("Tabs.closed", lambda event: self.tab_closed.emit(event["targetId"]))
        on("Tabs.withdrawn", lambda e: self.tab_withdrawn.emit(Withdrawal(e["targetId"], e["how"])))
        on("Tabs.given", lambda event: self.tab_given.emit(GivenTab(event["taskId"], self._tab(event))))
        on("Tasks.stop", lambda event: self.stop_asked.emit(event["taskId"]))
        on("Downloads.began", lambda event: self.download_began.emit(download_start(event)))
        on("Downloads.progressed", lambda event: self.download_progressed.emit(download_progress(event)))
        self._pulse = in_background("Watching the extension", self._watch_for_silence())

    # Liveness

    @property
    def connected(self) -> bool:
        return not self._connection.closed.is_set()

    async def wait_closed(self) -> None:
        await self._connection.closed.wait()

    async def ping(self, deadline: float) -> None:
        with suppress(CdpError):
            try:
                await self._root.send("Extension.describe", deadline=deadline)
            except CdpTimeout:
                await self._connection.close()

    async def close(self) -> None:
        self._pulse.cancel()
        await self._connection.close()

    async def _watch_for_silence(self) -> None:
        while self.connected:
            await asyncio.sleep(_PULSE_S)
            if self.holders:
                await self.ping(_SILENCE_S)

    # Contexts

    async def profile_context(self, profile: str) -> str:
        return str(self._context_id)

    async def prepare_context(self, context_id: str, *, isolated: bool) -> None:
        """The extension tells of its own tabs from the start."""

    # Tabs

    def _tab(self, told: Json) -> TargetInfo:
        return TargetInfo(
            told["targetId"],
            "page",
            told["url"],
            told.get("title", ""),
            self._context_id,
            told.get("openerId", ""),
        )

    async def pages(self, context_id: str | None = None) -> list[TargetInfo]:
        tabs = map(self._tab, (await self._root.send("Tabs.list"))["tabs"])
        return [tab for tab in tabs if context_id in (None, tab.context_id) and tab.id not in self.own_tabs]

    async def front_tabs(self, context_id: str) -> set[str]:
        return {tab["targetId"] for tab in (await self._root.send("Tabs.list"))["tabs"] if tab["isInFront"]}

    async def create_tab(self, context_id: str) -> str:
        return str((await self._root.send("Tabs.create"))["targetId"])

    async def assign_tab(self, target_id: str, holder: TabHolder, *, is_given: bool) -> bool:
        self._assigned[target_id] = holder
        self.apply_filters()
        wanted = {"targetId": target_id, "taskId": holder.session_id, "isGiven": is_given}
        return bool((await self._root.send("Tabs.assign", wanted))["isAssigned"])

    def set_farewell(self, target_id: str, event: tuple[str, str]) -> None:
        self._root.send("Tabs.setFarewell", {"targetId": target_id, "farewell": event})

    def release_tab(self, target_id: str) -> None:
        self._root.send("Tabs.release", {"targetId": target_id})

    async def open_for_user(self, url: str) -> str:
        return str((await self._root.send("Tabs.openForUser", {"url": url}))["targetId"])

    async def close_tab(self, target_id: str) -> None:
        await self._root.send("Tabs.close", {"targetId": target_id})

    async def attach(self, target_id: str) -> CdpSession:
        session = self._root.child((await self._attach(target_id))["sessionId"])
        assert isinstance(session, ExtensionSession)
        session.target_id, session.judge = target_id, partial(self._judge, target_id)
        session.rule_patterns = lambda: self._told[1]
        self._track(session)
        session.on("Tabs.interrupted", lambda _: self._note_interrupted(session))
        await self._let_load(session)
        return session

    async def _attach(self, target_id: str) -> Json:
        try:
            return await self._root.send("Tabs.attach", {"targetId": target_id})
        except (CdpTimeout, Disconnected):
            raise
        except CdpError as error:
            raise Refusal(
                "browser_error",
                f"Chrome does not let an extension work in that tab ({one_line(str(error), 200)}).",
                "Its own pages, its store and sites that a company policy names are closed to it. Tell the user.",
            ) from None

    async def _let_load(self, session: ExtensionSession) -> None:
        await session.intercept()
        await self._root.send("Tabs.letLoad", {"targetId": session.target_id})

    def _track(self, session: ExtensionSession) -> None:
        def track_child(event: Json) -> None:
            self._track(session.child(event["sessionId"]))

        self._sessions.add(session)
        session.on("detached", lambda _: self._sessions.discard(session))
        session.on("Target.attachedToTarget", track_child)

    def detach(self, session: CdpSession) -> Awaitable[object]:
        return self._root.send("Tabs.detach", {"sessionId": session.id})

    def detached_session(self) -> CdpSession:
        return CdpSession(self._connection, "gone")

    async def bring_to_front(self, target_id: str) -> None:
        await self._root.send("Tabs.bringToFront", {"targetId": target_id})

    async def cover(self, target_id: str) -> Uncover | None:
        if target_id not in self._selected:
            return None
        await self._root.send("Tabs.cover", {"targetId": target_id})
        return partial(self._root.send, "Tabs.uncover", {"targetId": target_id})

    @asynccontextmanager
    async def opening_popup(self, target_id: str) -> AsyncIterator[None]:
        try:
            with suppress(CdpError):
                await self._root.send("Tabs.setAside", {"targetId": target_id})
            yield
        finally:
            self._root.send("Tabs.bringBack", {"targetId": target_id})

    async def stop_orphaned_workers(self, context_id: str) -> None:
        """They are the user's as well."""

    def _holder_of(self, target_id: str) -> TabHolder | None:
        """A finished task may still count among its own a tab that another has since been given."""
        holding = (each for each in self.holders if each.holds(target_id))
        return self._assigned.get(target_id) or next(holding, None)

    def _note_interrupted(self, session: ExtensionSession) -> None:
        """Chrome turns down every call to a tab that shows another extension's frame, or a warning of its own."""
        session.suspend()
        self._attaching.add(attaching := in_background("Attaching again", self._attach_again(session)))
        attaching.add_done_callback(self._attaching.discard)

    async def _attach_again(self, session: ExtensionSession) -> None:
        try:
            attached = await self._attach(session.target_id)
        except (CdpError, Refusal):  # it has closed, or gone to one of Chrome's own pages
            self.detach(session)
            return
        with suppress(CdpError):
            session.go_on(is_new=attached["isNew"])
            for child in self._sessions:
                if child.target_id == session.target_id and child is not session:
                    child.go_on(is_new=False)
            await self._let_load(session)

    # Request interception

    def apply_filters(self) -> asyncio.Future[Json] | None:
        """It also tells the extension of the tasks, for their tab groups and the toolbar."""
        tasks = [_task(holder) for holder in sorted(self.holders, key=lambda each: each.session_id)]
        patterns = fetch_patterns({pattern for each in self.filters for pattern in each.patterns()})
        has_failed = self._telling and self._telling.done() and self._telling.exception()
        if (tasks, patterns) != self._told or has_failed:
            has_new_patterns, self._told = patterns != self._told[1], (tasks, patterns)
            for session in self._sessions if has_new_patterns else ():
                session.update_patterns()
            self._telling = self._root.send("Tasks.set", {"tasks": tasks})
        return self._telling

    async def _judge(self, target_id: str, event: Json) -> str | None:
        try:
            holder = self._holder_of(target_id)
            for each in tuple(holder.filters) if holder else ():
                if error := await each.judge(paused_request(event)):
                    return error
        except Exception:
            log.exception("A request could not be judged")
            return "Failed"  # a request that cannot be judged does not leave
        return None

    # Cookies. Only a browser of ours has its logins copied.

    async def read_cookies(self, context_id: str) -> list[Json]:
        raise CdpError("the extension does not read a profile's cookies")

    async def write_cookies(self, context_id: str, cookies: Iterable[Json]) -> None:
        raise CdpError("the extension does not write a profile's cookies")

    # Files

    def cancel_download(self, download_id: str, context_id: str | None) -> None:
        """Only a browser of ours is told to."""

    async def downloaded_file(self, progress: DownloadProgress, name: str) -> Path:
        return Path(progress.path)

    async def reachable(self, paths: Sequence[str]) -> list[str]:
        return list(paths)


def _task(holder: TabHolder) -> Json:
    forbidden = [
        {
            "domains": sorted(each.domains),
            "allowLists": sorted(map(sorted, each.allow_lists)),
            "ports": sorted(each.ports),
            "writes": each.writes,
        }
        for each in {each.forbidden() for each in holder.filters}
    ]
    return {
        "id": holder.session_id,
        "title": holder.title,
        "activity": holder.activity,
        "forbidden": sorted(forbidden, key=str),
    }
