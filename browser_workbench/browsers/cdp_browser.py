"""A browser that is worked through its own CDP session, which managed, local, remote and cloud ones all have."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine, Iterable
from contextlib import asynccontextmanager, suppress
from typing import Any

from ..cdp import CdpError, CdpSession, CdpTimeout, Connection, Disconnected, Json
from ..protocol.refusals import Refusal
from ..util.background import gather_logged, in_background
from ..util.urls import is_web, origin_of
from .browser import Browser, RequestFilter, RequestPattern, TargetInfo
from .cdp_events import download_progress, download_start, fetch_patterns, paused_request

_FOCUS_FRESH_S = 5
"""After this long, the user may have changed tabs themselves."""

log = logging.getLogger(__name__)


class CdpBrowser(Browser):
    def __init__(self, connection: Connection, label: str, version: Json) -> None:
        """`version` is the answer to `Browser.getVersion`."""
        super().__init__(label, product=version.get("product", ""), user_agent=version.get("userAgent", ""))
        self.connection, self.root = connection, connection.browser
        self.window: Json = {}
        """What `Target.createTarget` is told of a new tab's window."""
        self._patterns: set[RequestPattern] = set()
        self._intercepting: asyncio.Future[Json] | None = None
        self._judging: set[asyncio.Task[None]] = set()
        on = self.root.on
        on("Target.targetCreated", lambda event: self.tab_opened.emit(_target(event["targetInfo"])))
        on("Target.targetInfoChanged", lambda event: self.tab_changed.emit(_target(event["targetInfo"])))
        on("Target.targetDestroyed", lambda event: self.tab_closed.emit(event["targetId"]))
        on("Browser.downloadWillBegin", lambda event: self.download_began.emit(download_start(event)))
        on("Browser.downloadProgress", lambda event: self.download_progressed.emit(download_progress(event)))
        on("Fetch.requestPaused", self._request_paused)

    # Liveness

    @property
    def connected(self) -> bool:
        return not self.connection.closed.is_set()

    async def wait_closed(self) -> None:
        await self.connection.closed.wait()

    async def ping(self, deadline: float) -> None:
        with suppress(CdpError):
            try:
                await self.root.send("Browser.getVersion", deadline=deadline)
            except CdpTimeout:
                await self.connection.close()

    async def close(self) -> None:
        await self.connection.close()

    # Contexts

    async def profile_context(self, profile: str) -> str:
        if known := (await self.root.send("Target.getBrowserContexts")).get("defaultBrowserContextId"):
            return str(known)
        probe = await self._create_target({"url": "about:blank", "background": True})
        context_id = (await self._describe(probe)).context_id
        await self.close_tab(probe)
        return context_id

    async def prepare_context(self, context_id: str, *, isolated: bool) -> None:
        self._watch_tabs()
        behavior = self._download_behavior(context_id if isolated else None)
        await self.root.send("Browser.setDownloadBehavior", behavior | {"eventsEnabled": True})

    async def create_context(self) -> str:
        made = await self.root.send("Target.createBrowserContext", {"disposeOnDetach": True})
        return str(made["browserContextId"])

    async def dispose_context(self, context_id: str) -> None:
        await self.root.send("Target.disposeBrowserContext", {"browserContextId": context_id})

    async def grant_permission(self, context_id: str, origin: str, name: str) -> None:
        granted = {"permission": {"name": name}, "setting": "granted", "origin": origin}
        await self.root.send("Browser.setPermission", granted | {"browserContextId": context_id})

    # Tabs

    async def pages(self, context_id: str | None = None) -> list[TargetInfo]:
        tabs = (_target(each) for each in await self._targets("page") if not each.get("subtype"))
        return [tab for tab in tabs if context_id in (None, tab.context_id) and tab.id not in self.own_tabs]

    async def front_tabs(self, context_id: str) -> set[str]:
        """CDP knows a tab and its page by different ids, so they are matched by what they show."""
        tabs = await self._targets("tab")
        shown = {(tab["url"], tab["title"]) for tab in tabs if tab["targetId"] in _in_front(tabs)}
        return {page.id for page in await self.pages(context_id) if (page.url, page.title) in shown}

    async def create_tab(self, context_id: str) -> str:
        params = {"url": "about:blank", "background": not self.capabilities.owned, **self.window}
        try:
            return await self._create_target(params | {"browserContextId": context_id})
        except Disconnected:
            raise
        except CdpError:
            target_id = await self._create_tab_indirectly(context_id, params)
        if (await self._describe(target_id)).context_id != context_id:
            await self.close_tab(target_id)
            raise Refusal(
                "wrong_profile", "a new tab landed in another profile, and was closed. Tell the user."
            )
        return target_id

    async def open_for_user(self, url: str) -> str:
        return await self._create_target({"url": url})

    async def close_tab(self, target_id: str) -> None:
        await self.root.send("Target.closeTarget", {"targetId": target_id})

    async def attach(self, target_id: str) -> CdpSession:
        attached = await self.root.send("Target.attachToTarget", {"targetId": target_id, "flatten": True})
        return self.root.child(attached["sessionId"])

    def detach(self, session: CdpSession) -> Awaitable[object]:
        return self.root.send("Target.detachFromTarget", {"sessionId": session.id})

    def detached_session(self) -> CdpSession:
        return CdpSession(self.connection, "gone")

    async def bring_to_front(self, target_id: str) -> None:
        await self.root.send("Target.activateTarget", {"targetId": target_id})

    async def resize_window(self, target_id: str, size: tuple[int, int]) -> None:
        with suppress(CdpError):  # an older browser cannot, and neither can a maximised window
            window = await self.root.send("Browser.getWindowForTarget", {"targetId": target_id})
            wanted = {"windowId": window["windowId"], "width": size[0], "height": size[1]}
            await self.root.send("Browser.setContentsSize", wanted)

    @asynccontextmanager
    async def opening_popup(self, target_id: str) -> AsyncIterator[None]:
        before = self.root.send("Browser.getWindowForTarget", {"targetId": target_id})
        yield
        with suppress(CdpError):
            if (await before)["bounds"].get("windowState") == "minimized":
                await self.minimise(target_id)

    async def minimise(self, target_id: str) -> None:
        with suppress(CdpError):  # not every desktop can
            window = (await self.root.send("Browser.getWindowForTarget", {"targetId": target_id}))["windowId"]
            await self.root.send(
                "Browser.setWindowBounds", {"windowId": window, "bounds": {"windowState": "minimized"}}
            )

    def save_focus(self, *, expires: bool = True) -> Callable[[], Coroutine[Any, Any, None]]:
        """Chrome brings a popup to the front, even from a background tab."""
        # The action need not wait for this, since the browser takes calls in order.
        before = self.root.send("Target.getTargets", {"filter": [{"type": "tab"}]})
        saved_at = time.monotonic()

        async def restore() -> None:
            if not expires or time.monotonic() - saved_at < _FOCUS_FRESH_S:
                with suppress(CdpError):
                    now = await self._targets("tab")
                    for target_id in _in_front((await before)["targetInfos"]) - _in_front(now):
                        await self.bring_to_front(target_id)

        return restore

    async def stop_orphaned_workers(self, context_id: str) -> None:
        found = map(_target, await self._targets("page", "iframe", "service_worker", "shared_worker"))
        targets = [each for each in found if each.context_id == context_id]
        shown = {origin_of(each.url) for each in targets if not each.is_worker}
        for each in targets:
            if each.is_worker and is_web(each.url) and origin_of(each.url) not in shown:
                await self.close_tab(each.id)

    def _watch_tabs(self) -> None:
        self.root.send("Target.setDiscoverTargets", {"discover": True, "filter": [{"type": "page"}]})

    async def _targets(self, *kinds: str) -> list[Json]:
        found = await self.root.send("Target.getTargets", {"filter": [{"type": kind} for kind in kinds]})
        return list(found["targetInfos"])

    async def _describe(self, target_id: str) -> TargetInfo:
        return _target((await self.root.send("Target.getTargetInfo", {"targetId": target_id}))["targetInfo"])

    async def _create_target(self, params: Json) -> str:
        return str((await self.root.send("Target.createTarget", params))["targetId"])

    async def _create_tab_indirectly(self, context_id: str, params: Json) -> str:
        """For a context whose id Chrome refuses. It takes that of the profile that last had focus, at most."""
        return await self._create_target(params)

    # Request interception

    def apply_filters(self) -> asyncio.Future[Json] | None:
        """A connection has one set of patterns, which all its tasks share. Sends nothing if that is unchanged."""
        patterns = {pattern for each in self.filters for pattern in each.patterns()}
        has_failed = self._intercepting and self._intercepting.done() and self._intercepting.exception()
        if patterns != self._patterns or has_failed:
            self._patterns = patterns
            wanted, send = fetch_patterns(patterns), self.root.send
            self._intercepting = (
                send("Fetch.enable", {"patterns": wanted}) if wanted else send("Fetch.disable")
            )
        return self._intercepting

    def _request_paused(self, event: Json) -> None:
        self._judging.add(judging := in_background("Judging a request", self._judge(event)))
        judging.add_done_callback(self._judging.discard)

    async def _judge(self, event: Json) -> None:
        paused, error = {"requestId": event["requestId"]}, None
        try:
            request = paused_request(event)
            for each in await self._filters_over(request.frame_id):
                error = error or await each.judge(request)
        except Exception:
            log.exception("A request could not be judged")
            error = "Failed"  # a request that cannot be judged does not leave
        if error:
            self.root.send("Fetch.failRequest", paused | {"errorReason": error})
        else:
            self.root.send("Fetch.continueRequest", paused)

    async def _filters_over(self, frame_id: str) -> list[RequestFilter]:
        """A lent page has two."""
        if found := [each for each in self.filters if each.covers(frame_id, None)]:
            return found
        target = None
        with suppress(CdpError):  # a filter may still have heard of the frame meanwhile
            target = await self._describe(frame_id)
        return [each for each in self.filters if each.covers(frame_id, target)]

    # Cookies

    async def read_cookies(self, context_id: str) -> list[Json]:
        return list((await self.root.send("Storage.getCookies", await self._naming(context_id)))["cookies"])

    async def write_cookies(self, context_id: str, cookies: Iterable[Json]) -> None:
        calls, where = [], await self._naming(context_id)
        for cookie in map(dict, cookies):
            if cookie["session"]:
                del cookie["expires"]
            if cookie["secure"]:  # a page on loopback may set one over HTTP, and we may not
                cookie["sourceScheme"] = "Secure"
            calls.append(self.root.send("Storage.setCookies", where | {"cookies": [cookie]}))
        await gather_logged("Restoring a cookie", calls)

    async def _naming(self, context_id: str) -> Json:
        """The Storage domain refuses the id of the default context."""
        contexts = await self.root.send("Target.getBrowserContexts")
        is_default = context_id not in contexts[
            "browserContextIds"
        ] and context_id == await self.profile_context("")
        return {} if is_default else {"browserContextId": context_id}

    # Files

    def cancel_download(self, download_id: str, context_id: str | None) -> None:
        where = {"browserContextId": context_id} if context_id else {}
        self.root.send("Browser.cancelDownload", {"guid": download_id} | where)

    def _download_behavior(self, context_id: str | None) -> Json:
        """Where downloads land is a setting of the whole profile, and is left alone."""
        return {"behavior": "default"}


def _target(info: Json) -> TargetInfo:
    links = (info.get(name, "") for name in ("title", "browserContextId", "openerId", "parentFrameId"))
    return TargetInfo(info["targetId"], info["type"], info["url"], *links)


def _in_front(tabs: list[Json]) -> set[str]:
    return {tab["targetId"] for tab in tabs if tab.get("embedderData", {}).get("tabActive")}
