"""Lexmount's cloud, which calls a browser a session and a profile a context."""

import builtins
from dataclasses import replace
from typing import Any
from urllib.parse import urlencode

from ...protocol.options import BrowserOptions
from ...util.urls import login_of, origin_of
from ..profiles import Profile
from .api import MOST_PAGES, Cloud, CloudFile, CloudSession, segment
from .backend import CloudBackend

_CONTEXTS = "/instance/v1/contexts"
_MOST_CONTEXTS = 100


class Lexmount(Cloud):
    base_variable = "LEXMOUNT_BASE_URL"
    default_base = "https://api.lexmount.com"

    @property
    def headers(self) -> dict[str, str]:
        return {"x-api-key": self.keys["LEXMOUNT_API_KEY"], "x-project-id": self.keys["LEXMOUNT_PROJECT_ID"]}

    @property
    def _account(self) -> dict[str, Any]:
        """The routes of contexts want these in the body too."""
        return {"api_key": self.keys["LEXMOUNT_API_KEY"], "project_id": self.keys["LEXMOUNT_PROJECT_ID"]}

    @property
    def shared_url(self) -> str:
        """The CDP address of the project's shared browser. It holds the key."""
        return f"{self.base.replace('http', 'ws', 1)}/connection?{urlencode(self._account)}"

    async def start(self, options: BrowserOptions, profile_id: str | None, tag: str) -> str:
        body: dict[str, Any] = {"browser_mode": "normal", "downloads": {"enabled": True}}
        if profile_id:
            body["context"] = {"id": profile_id, "mode": "read_write"}
        if options.proxy:
            body["proxy"] = {"type": "external", "server": origin_of(options.proxy)} | login_of(options.proxy)
        with self.understanding():
            return str((await self.call("POST", "/instance/v2", body))["session_id"])

    async def describe(self, browser_id: str) -> CloudSession:
        with self.understanding():
            told = await self.call("POST", "/instance/session", {"session_id": browser_id})
            session = self._session({"session_id": browser_id} | told)
            if session.status != "active":
                return session
            version = await self.call("GET", "/json/version", session_id=browser_id)
            url = version.get("webSocketDebuggerUrlTransformed") or version["webSocketDebuggerUrl"]
            return replace(session, cdp_url=url)

    async def list(self) -> builtins.list[CloudSession]:
        found: dict[str, CloudSession] = {}
        with self.understanding():
            for number in range(1, MOST_PAGES + 1):
                page = await self.call("POST", "/instance/v2/sessions", {"status": "active", "page": number})
                known = len(found)
                found |= {each.id: each for each in map(self._session, page["sessions"])}
                if len(found) == known or number >= page.get("pagination", {}).get("totalPages", 1):
                    break
        return [each for each in found.values() if each.status != "stopped"]

    async def stop(self, browser_id: str) -> None:
        await self.call("DELETE", "/instance", {"session_id": browser_id})

    async def downloads(self, browser_id: str) -> builtins.list[CloudFile]:
        path = f"/instance/v1/sessions/{segment(browser_id)}/downloads"
        with self.understanding():
            files = (await self.call("POST", f"{path}/list", {}))["downloads"]
            return [
                CloudFile(file["filename"], file.get("size", 0), f"{self.base}{path}/{segment(file['id'])}")
                for file in sorted(files, key=lambda file: file.get("created_at", ""))
            ]

    async def profiles(self) -> builtins.list[Profile]:
        with self.understanding():
            told = await self.call(
                "POST", f"{_CONTEXTS}/list-contexts", self._account | {"limit": _MOST_CONTEXTS}
            )
            return [
                Profile(
                    each["context_id"], each.get("description") or "", each.get("locked") in ("locked", True)
                )
                for each in told["contexts"]
            ]

    async def create_profile(self, name: str) -> Profile:
        with self.understanding():
            told = await self.call(
                "POST", f"{_CONTEXTS}/create-context", self._account | {"description": name}
            )
            return Profile(told["context_id"], name)

    async def delete_profile(self, profile_id: str) -> None:
        await self.call("DELETE", f"{_CONTEXTS}/{segment(profile_id)}", self._account)

    def _session(self, told: dict[str, Any]) -> CloudSession:
        browser_id = told.get("session_id") or told["id"]
        if told["status"] in ("closed", "create_failed"):
            return CloudSession(browser_id, "stopped", error=self.scrubbed(told.get("create_error") or ""))
        link = (told.get("inspect_url") or "").replace(self.keys["LEXMOUNT_API_KEY"], "***")
        return CloudSession(
            browser_id, "active" if told["status"] == "active" else "starting", None, link or None
        )


class LexmountBackend(CloudBackend):
    api = Lexmount
