"""A connected browser, wherever it came from."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from ..cdp import CdpError, CdpSession, Connection, Disconnected, Json
from ..protocol.refusals import Refusal
from ..util.background import logged

VIEWPORT = (1280, 720)
PAGES_ONLY = {"discover": True, "filter": [{"type": "page"}]}


class Browser:
    is_personal = False
    """The user's own Chrome, where every tab carries their logins."""
    is_ours = False
    """We started it, so we may stop it and change its settings."""
    shares_profile = True
    """Tasks work side by side in one profile, and not each in a context of its own."""

    def __init__(self, connection: Connection, label: str, *, is_mac: bool, headless: bool) -> None:
        self.connection, self.root = connection, connection.browser
        self.label = label
        self.is_mac = is_mac
        """Editing shortcuts go by the browser's system, which may not be ours."""
        self.headless = headless
        self.endpoints: set[tuple[str, int]] = set()
        """The hosts and ports at which it is debugged, which no page may reach."""
        self.direct_url: str | None = None
        """Where another CDP client could connect. It may hold a token."""
        self.live_url: str | None = None
        self.remark = ""
        """For the user, from the first task that connects."""
        self.origins: set[str] = set()
        """Those that a lasting profile is known to have visited. Chromium cannot list the ones with storage."""
        self.window: Json = {}
        """What `Target.createTarget` is told of a new tab's window."""
        self.own_tabs: set[str] = set()
        """Tabs that serve the connection, and belong to no task or user."""

    @property
    def connected(self) -> bool:
        return not self.connection.closed.is_set()

    @property
    def is_unseen(self) -> bool:
        """No person can have made one of its tabs theirs."""
        return self.is_ours and self.headless and not self.live_url

    async def profile_context(self, profile: str) -> str:
        """The id of the context that holds the profile's cookies."""
        if known := (await self.root.send("Target.getBrowserContexts")).get("defaultBrowserContextId"):
            return str(known)
        probe = await self.root.send("Target.createTarget", {"url": "about:blank", "background": True})
        context_id = await self.context_of(probe["targetId"])
        await self.root.send("Target.closeTarget", probe)
        return context_id

    async def context_of(self, target_id: str) -> str:
        described = await self.root.send("Target.getTargetInfo", {"targetId": target_id})
        return str(described["targetInfo"]["browserContextId"])

    async def pages(self, context_id: str | None = None) -> list[Json]:
        """Asks the browser alone, so a discarded or hung tab costs nothing."""
        targets = (await self.root.send("Target.getTargets", {"filter": [{"type": "page"}]}))["targetInfos"]
        return [
            target
            for target in targets
            if context_id in (None, target.get("browserContextId"))
            and target["targetId"] not in self.own_tabs
            and not target.get("subtype")
        ]

    async def create_tab(self, context_id: str) -> str:
        """A blank tab, proven to be in the context. Beside a person's tabs it opens in the background."""
        params = {"url": "about:blank", "background": not self.is_ours, **self.window}
        try:
            made = await self.root.send("Target.createTarget", params | {"browserContextId": context_id})
            return str(made["targetId"])
        except Disconnected:
            raise
        except CdpError:
            target_id = await self._create_unnamed(context_id, params)
        if await self.context_of(target_id) != context_id:
            await self.root.send("Target.closeTarget", {"targetId": target_id})
            raise Refusal(
                "wrong_profile", "a new tab landed in another profile, and was closed. Tell the user."
            )
        return target_id

    async def _create_unnamed(self, context_id: str, params: Json) -> str:
        """Chrome accepts the id of the profile that last had focus at most."""
        return str((await self.root.send("Target.createTarget", params))["targetId"])

    @asynccontextmanager
    async def helper_tab(self, context_id: str) -> AsyncIterator[CdpSession]:
        target_id = await self.create_tab(context_id)
        self.own_tabs.add(target_id)
        try:
            yield await self.connection.attach(target_id)
        finally:
            with logged("Closing a tab", CdpError), suppress(Disconnected):
                await self.root.send("Target.closeTarget", {"targetId": target_id})
            self.own_tabs.discard(target_id)

    async def prepare_context(self, context_id: str, *, private: bool) -> None:
        """Ask for news of downloads. Where they land is a setting of the whole profile, and is left alone."""
        behavior = {"behavior": "default", "eventsEnabled": True}
        await self.root.send("Browser.setDownloadBehavior", behavior)

    async def downloaded_file(self, progress: Json, name: str) -> Path:
        """A local file that the caller may move, given a finished `Browser.downloadProgress`."""
        raise NotImplementedError

    async def reachable(self, paths: Sequence[str]) -> list[str]:
        """Where the browser can read these files of ours."""
        return list(paths)

    async def close(self) -> None:
        await self.connection.close()


async def evaluate(session: CdpSession, expression: str, *, deadline: float = 30) -> Json:
    """Run our own script in a helper tab, and return the remote object."""
    params = {"expression": expression, "awaitPromise": True, "returnByValue": True, "userGesture": True}
    answer = await session.send("Runtime.evaluate", params, deadline=deadline)
    if "exceptionDetails" in answer:
        raise CdpError(answer["result"].get("description", "the script failed").partition("\n")[0])
    return dict(answer["result"])
