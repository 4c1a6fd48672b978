"""What the workbench needs from a cloud, and the HTTP that the clouds have in common."""

import builtins
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Literal
from urllib.parse import quote

from ...protocol.browsers import BackendInfo
from ...protocol.environment import Environment
from ...protocol.options import BrowserOptions
from ...util.errors import WorkbenchError
from ...util.text import one_line
from ...util.urls import is_web
from ..profiles import Profile

if TYPE_CHECKING:
    import httpx

MOST_PAGES = 50
_TIMEOUT_S = 60


class CloudError(WorkbenchError):
    def __init__(self, message: str, *, code: str = "cloud_error", status: int | None = None) -> None:
        super().__init__(message)
        self.code, self.status = code, status

    @property
    def turned_down(self) -> bool:
        """The cloud said no, so it did nothing. After any other failure it may have acted."""
        return self.status is not None and 400 <= self.status < 500


class QuotaReached(CloudError):
    """Too many browsers are running."""


class OutOfCredit(CloudError):
    """The account cannot pay for another browser."""


class ContextLocked(CloudError):
    """Another cloud browser is writing to the profile."""


@dataclass(frozen=True, slots=True)
class CloudSession:
    id: str
    status: Literal["starting", "active", "stopped"]
    cdp_url: str | None = field(default=None, repr=False)
    live_url: str | None = None
    tag: str | None = None
    """The name that we gave it, in a cloud that keeps one."""
    error: str = ""


@dataclass(frozen=True, slots=True)
class CloudFile:
    name: str
    size: int
    url: str = field(repr=False)


class Cloud(ABC):
    """One account's API."""

    base_variable: ClassVar[str]
    default_base: ClassVar[str]
    keeps_tags: ClassVar[bool] = False

    def __init__(self, info: BackendInfo, keys: Mapping[str, str], environment: Environment) -> None:
        self.kind, self.name, self.variables = info.name, info.label, info.keys
        self.keys, self.base, self._environment = keys, self.base_url(environment), environment
        self._client = self._client_for(self.base)

    @classmethod
    def base_url(cls, environment: Environment) -> str:
        return (environment.get(cls.base_variable) or cls.default_base).rstrip("/")

    @property
    @abstractmethod
    def headers(self) -> dict[str, str]: ...

    @abstractmethod
    async def start(self, options: BrowserOptions, profile_id: str | None, tag: str) -> str:
        """Ask for a browser, and return its id. It is billed from here until it stops."""

    @abstractmethod
    async def describe(self, browser_id: str) -> CloudSession: ...

    @abstractmethod
    async def list(self) -> builtins.list[CloudSession]:
        """The account's running browsers."""

    @abstractmethod
    async def stop(self, browser_id: str) -> None: ...

    @abstractmethod
    async def downloads(self, browser_id: str) -> builtins.list[CloudFile]:
        """Oldest first."""

    @abstractmethod
    async def profiles(self) -> builtins.list[Profile]: ...

    @abstractmethod
    async def create_profile(self, name: str) -> Profile: ...

    @abstractmethod
    async def delete_profile(self, profile_id: str) -> None: ...

    async def fetch(self, file: CloudFile, path: Path) -> None:
        # A signed link to a file store must not be sent the key.
        headers = self.headers if file.url.startswith(f"{self.base}/") else {}
        with self._reaching(), path.open("wb") as copy:
            async with (
                self._client_for(file.url) as client,
                client.stream("GET", file.url, headers=headers) as response,
            ):
                if not response.is_success:
                    await response.aread()
                    raise self._refusal(response)
                async for chunk in response.aiter_bytes():
                    copy.write(chunk)

    async def aclose(self) -> None:
        await self._client.aclose()

    @contextmanager
    def understanding(self) -> Iterator[None]:
        """Around the reading of an answer."""
        try:
            yield
        except (KeyError, TypeError, ValueError, AttributeError) as error:
            raise CloudError(
                f"{self.name}'s answer was not as expected ({type(error).__name__}). Check {self.base_variable}."
            ) from None

    async def call(self, method: str, path: str, body: object = None, **query: Any) -> Any:
        params = {name: value for name, value in query.items() if value is not None}
        with self._reaching():
            response = await self._client.request(
                method, self.base + path, json=body, params=params, headers=self.headers
            )
        if not response.is_success:
            raise self._refusal(response)
        with self.understanding():
            return response.json() if response.content else {}

    def scrubbed(self, said: object) -> str:
        """A cloud may echo the key."""
        return one_line(str(said).replace(self.keys[self.variables[0]], "***"), 300).rstrip(".")

    def _client_for(self, url: str) -> "httpx.AsyncClient":
        import httpx

        proxy = self._environment.proxy_for(url) if is_web(url) else None
        verify = self._environment.certificates()
        return httpx.AsyncClient(timeout=_TIMEOUT_S, trust_env=False, proxy=proxy, verify=verify)

    @contextmanager
    def _reaching(self) -> Iterator[None]:
        import httpx

        try:
            yield
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            why = self.scrubbed(str(error) or "no answer")
            unsent = isinstance(error, httpx.ConnectError | httpx.ConnectTimeout | httpx.UnsupportedProtocol)
            raise CloudError(
                f"Cannot reach {self.name}: {why}. Check the network, and try again.",
                code="unreachable" if unsent else "no_answer",
            ) from None

    def _refusal(self, response: "httpx.Response") -> CloudError:
        try:
            body = dict(response.json())
        except (ValueError, TypeError):
            body = {}
        status = response.status_code
        said = self.scrubbed(
            body.get("detail") or body.get("error") or body.get("message") or f"HTTP {status}"
        )
        running = f"`browser cloud list --browser {self.kind}`"
        if status == 402:
            message = f"{self.name} has no credit left ({said}). Add credit, or raise the spending cap."
            return OutOfCredit(message, code="out_of_credit", status=status)
        if status == 429:
            message = f"{self.name} allows no more browsers now ({said}). Stop one of those in {running}."
            return QuotaReached(message, code="browser_parallel_limit_reached", status=status)
        if status == 409 and body.get("code") == "context_locked":
            message = f"Another {self.name} browser is using that profile. Wait, or stop it: see {running}."
            return ContextLocked(message, code="context_locked", status=status)
        if status in (401, 403):
            hint = f"Correct {' and '.join(self.variables)}, or run `browser connect --browser {self.kind} --new-key`"
            return CloudError(
                f"{self.name} refused the key ({said}). {hint}.", code="unauthorized", status=status
            )
        return CloudError(f"{self.name} answered HTTP {status}: {said}.", status=status)


def segment(identifier: str) -> str:
    return quote(identifier, safe="")
