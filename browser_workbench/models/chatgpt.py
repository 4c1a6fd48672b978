"""Sign in with ChatGPT: the library's flow, with the tokens kept like any other key."""

import asyncio
import json
import socket
import uuid
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict
from typing import Any

import httpx2
from filelock import AsyncFileLock
from pydantic_ai.providers.openai_chatgpt import (
    OpenAIChatGPTCredentials,
    OpenAIChatGPTOAuthFlow,
    OpenAIChatGPTProvider,
)

from ..store.folder import default_state_folder, make_private
from ..util.errors import UsageError, WorkbenchError
from ..util.text import one_line
from .http import ProviderClient
from .keys import marker, save_credential, saved_credential
from .providers import Endpoint

_AGAIN = "Run `browser auth login chatgpt`."


class _SavedTokens:
    async def load(self) -> OpenAIChatGPTCredentials:
        saved = await asyncio.to_thread(saved_credential, "chatgpt")
        try:
            return OpenAIChatGPTCredentials(**json.loads(saved or ""))
        except (ValueError, TypeError):
            raise UsageError(f"You are not signed in to ChatGPT. {_AGAIN}") from None

    async def save(self, credentials: OpenAIChatGPTCredentials) -> None:
        await asyncio.to_thread(save_credential, "chatgpt", json.dumps(asdict(credentials)), renewal=True)


class SignedInClient(ProviderClient):
    """The library's source of tokens, and the client through which it sends and refreshes them.

    A refresh token works once. The library reads the saved one again before it refreshes, but locks only this
    process. So each reading takes a file lock, which is held until the request that needed the token leaves.
    """

    def __init__(self, endpoint: Endpoint) -> None:
        super().__init__(endpoint)
        self._saved = _SavedTokens()
        self._lock = AsyncFileLock(marker("chatgpt").with_suffix(".lock"), run_in_executor=False)
        self._unlocked = asyncio.Event()
        self._unlocked.set()
        self.event_hooks["request"].append(self._unlock)

    def provider(self) -> OpenAIChatGPTProvider:
        return OpenAIChatGPTProvider(credential_source=self, base_url=self.endpoint.url, http_client=self)

    async def load(self) -> OpenAIChatGPTCredentials:
        await self._lock.acquire()
        self._unlocked.clear()
        return await self._saved.load()

    async def save(self, credentials: OpenAIChatGPTCredentials) -> None:
        await self._saved.save(credentials)

    async def send(self, request: httpx2.Request, **options: Any) -> httpx2.Response:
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


async def sign_in(show_url: Callable[[str], object], base_url: str | None) -> None:
    try:
        client_id = (await _SavedTokens().load()).client_id
    except UsageError:
        client_id = None
    flow = OpenAIChatGPTOAuthFlow(
        app_name="Browser Workbench",
        host_id=_host_id(),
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
    await asyncio.to_thread(save_credential, "chatgpt", json.dumps(asdict(credentials)), base_url)


def _host_id() -> str:
    """OpenAI asks for a lasting, meaningless name for this installation."""
    make_private(default_state_folder())
    path = default_state_folder() / "installation-id"
    if not path.exists():
        path.write_text(uuid.uuid4().urn)
    return path.read_text().strip()


def _free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])
