"""Sign in with ChatGPT: the library's flow, with the tokens kept like any other key."""

import asyncio
import json
import socket
import uuid
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

import httpx2
from filelock import AsyncFileLock
from pydantic_ai.providers.openai_chatgpt import (
    CredentialsRefreshError,
    OpenAIChatGPTCredentials,
    OpenAIChatGPTOAuthFlow,
    OpenAIChatGPTProvider,
)

from ..protocol.environment import Environment
from ..store.store import make_private
from ..util.errors import UsageError, WorkbenchError
from ..util.text import one_line
from .dialect import Body
from .http import ProviderClient, rewritten
from .keys import ProviderKey
from .model import ModelError
from .providers import PROVIDERS, Endpoint

_AGAIN = "Run `browser auth login chatgpt`."
_NAMESPACE = "workbench"


class SignedInClient(ProviderClient):
    """The library's source of tokens, and the client through which it sends and refreshes them.

    A refresh token works once. The library reads the saved one again before it refreshes, but locks only this
    process. So each reading takes a file lock, which is held until the request that needed the token leaves.
    """

    def __init__(self, endpoint: Endpoint) -> None:
        super().__init__(endpoint)
        self._key = ProviderKey(endpoint.provider, endpoint.environment)
        self._lock = AsyncFileLock(self._key.marker.with_suffix(".lock"), run_in_executor=False)
        self._unlocked = asyncio.Event()
        self._unlocked.set()
        self.event_hooks["request"].append(self._unlock)

    def provider(self) -> OpenAIChatGPTProvider:
        return OpenAIChatGPTProvider(credential_source=self, base_url=self.endpoint.url, http_client=self)

    async def load(self) -> OpenAIChatGPTCredentials:
        await self._lock.acquire()
        self._unlocked.clear()
        return await _saved_tokens(self._key)

    async def save(self, credentials: OpenAIChatGPTCredentials) -> None:
        await asyncio.to_thread(self._key.store, json.dumps(asdict(credentials)), renewal=True)

    async def send(self, request: httpx2.Request, **options: Any) -> httpx2.Response:
        if request.url.path.endswith("/responses"):
            request = rewritten(request, _group_tools)
        sending = asyncio.ensure_future(super().send(request, **options))
        try:
            return await asyncio.shield(sending)
        except asyncio.CancelledError:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._unlocked.wait(), 5)  # or a new token would be lost
            raise
        finally:
            sending.cancel()
            await self._unlock(request)

    async def _unlock(self, request: httpx2.Request) -> None:
        if request.url.netloc == httpx2.URL(self.endpoint.url).netloc:  # not for the refresh itself
            await self._lock.release(force=True)
            self._unlocked.set()


def _group_tools(body: Body) -> None:
    """A plan takes functions only inside a namespace, which each earlier call must then name."""
    if tools := body.get("tools"):
        about = "The tools of Browser Workbench."
        body["tools"] = [{"type": "namespace", "name": _NAMESPACE, "description": about, "tools": tools}]
    for item in body["input"]:
        if item.get("type") == "function_call":
            item["namespace"] = _NAMESPACE


async def plan_models(endpoint: Endpoint) -> list[dict[str, Any]]:
    """Those that the account is meant to choose from, in OpenAI's order."""
    async with SignedInClient(endpoint) as client:
        client.provider()  # it gives the client its tokens
        try:
            listing = await client.fetch(f"{endpoint.url}/models")
        except CredentialsRefreshError as error:
            raise ModelError(f"The sign-in to ChatGPT could not be renewed. {_AGAIN}") from error
    return [each for each in listing["models"] if each.get("visibility") == "list"]


async def sign_in(show_url: Callable[[str], object], base_url: str | None, environment: Environment) -> None:
    key = ProviderKey(PROVIDERS["chatgpt"], environment)
    try:
        client_id = (await _saved_tokens(key)).client_id
    except UsageError:
        client_id = None
    flow = OpenAIChatGPTOAuthFlow(
        app_name="Browser Workbench",
        host_id=_host_id(environment.state_folder),
        client_id=client_id,
        redirect_uri=f"http://127.0.0.1:{_free_port()}/auth/callback",
    )
    show_url(flow.authorization_url(extra_params={"prompt": "consent"} if client_id else None))
    try:
        credentials = await flow.exchange_code_from_callback()
    except Exception as error:
        raise WorkbenchError(
            f"The sign-in failed: {one_line(str(error)) or type(error).__name__}. {_AGAIN}"
        ) from error
    if not credentials.plan_usage_granted:
        raise WorkbenchError(f"The sign-in did not allow the use of your ChatGPT plan. {_AGAIN}")
    await asyncio.to_thread(key.store, json.dumps(asdict(credentials)), base_url)


async def _saved_tokens(key: ProviderKey) -> OpenAIChatGPTCredentials:
    saved = await asyncio.to_thread(key.stored)
    try:
        return OpenAIChatGPTCredentials(**json.loads(saved or ""))
    except (ValueError, TypeError):
        raise UsageError(f"You are not signed in to ChatGPT. {_AGAIN}") from None


def _host_id(state_folder: Path) -> str:
    """OpenAI asks for a lasting, meaningless name for this installation."""
    make_private(state_folder)
    path = state_folder / "installation-id"
    if not path.exists():
        path.write_text(uuid.uuid4().urn)
    return path.read_text().strip()


def _free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])
