"""Browser Use's cloud, by version 3 of its API."""

import builtins
from typing import Any
from urllib.parse import urlsplit

from ...protocol.options import BrowserOptions
from ...util.urls import endpoint_of, login_of
from ..profiles import Profile
from .api import MOST_PAGES, Cloud, CloudFile, CloudSession, segment
from .backend import CloudBackend

_TAG = "browser-workbench"
_LONGEST_MINUTES = 240


class BrowserUse(Cloud):
    base_variable = "BROWSER_USE_BASE_URL"
    default_base = "https://api.browser-use.com/api/v3"
    keeps_tags = True

    @property
    def headers(self) -> dict[str, str]:
        return {"X-Browser-Use-API-Key": self.keys["BROWSER_USE_API_KEY"]}

    async def start(self, options: BrowserOptions, profile_id: str | None, tag: str) -> str:
        body: dict[str, Any] = {"metadata": {_TAG: tag}, "timeout": _LONGEST_MINUTES}
        if profile_id:
            body["profileId"] = profile_id
        if country := (options.proxy_country or "").lower():
            body["proxyCountryCode"] = None if country == "none" else country
        if options.proxy:
            address = {"host": urlsplit(options.proxy).hostname, "port": endpoint_of(options.proxy)[1]}
            body["customProxy"] = address | login_of(options.proxy)
        with self.understanding():
            return str((await self.call("POST", "/browsers", body))["id"])

    async def describe(self, browser_id: str) -> CloudSession:
        with self.understanding():
            return _session(await self.call("GET", f"/browsers/{segment(browser_id)}"))

    async def list(self) -> builtins.list[CloudSession]:
        with self.understanding():
            found = map(_session, await self._paged("/browsers", filterBy="active"))
            return [each for each in found if each.status != "stopped"]

    async def stop(self, browser_id: str) -> None:
        await self.call("PATCH", f"/browsers/{segment(browser_id)}", {"action": "stop"})

    async def downloads(self, browser_id: str) -> builtins.list[CloudFile]:
        files, cursor = [], None
        with self.understanding():
            for _ in range(MOST_PAGES):
                path = f"/browsers/{segment(browser_id)}/downloads"
                page = await self.call("GET", path, includeUrls=True, cursor=cursor)
                files += page["files"]
                if not (page.get("hasMore") and (cursor := page.get("nextCursor"))):
                    break
            files.sort(key=lambda file: file["lastModified"])
            return [
                CloudFile(f["path"].rpartition("/")[2], f["size"], f["url"]) for f in files if f.get("url")
            ]

    async def profiles(self) -> builtins.list[Profile]:
        with self.understanding():
            return [Profile(each["id"], each.get("name") or "") for each in await self._paged("/profiles")]

    async def create_profile(self, name: str) -> Profile:
        with self.understanding():
            return Profile((await self.call("POST", "/profiles", {"name": name}))["id"], name)

    async def delete_profile(self, profile_id: str) -> None:
        await self.call("DELETE", f"/profiles/{segment(profile_id)}")

    async def _paged(self, path: str, **query: str) -> builtins.list[Any]:
        items: builtins.list[Any] = []
        for number in range(1, MOST_PAGES + 1):
            page = await self.call("GET", path, pageNumber=number, pageSize=100, **query)
            items += page["items"]
            if not page["items"] or len(items) >= page["totalItems"]:
                break
        return items


class BrowserUseBackend(CloudBackend):
    api = BrowserUse


def _session(told: dict[str, Any]) -> CloudSession:
    tag = (told.get("metadata") or {}).get(_TAG)
    if told["status"] == "stopped":
        return CloudSession(told["id"], "stopped", tag=tag)
    cdp_url = told.get("cdpUrl")
    return CloudSession(told["id"], "active" if cdp_url else "starting", cdp_url, told.get("liveUrl"), tag)
