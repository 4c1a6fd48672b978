"""A tab's frames, and how far each has come in navigating."""

import asyncio
import time
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ..cdp import CdpSession, Json

if TYPE_CHECKING:
    from .world import World

REQUEST_GRACE_S = 0.25
"""A page can ask for a navigation that never starts, such as a `mailto:` link."""


@dataclass(eq=False)
class Frame:
    id: str
    session: CdpSession
    url: str = "about:blank"
    parent_id: str | None = None
    went_public: bool = False
    """It has asked a public host for a document, which may have redirected it since."""
    documents: int = 0
    """How many documents it has committed."""
    world: "World | None" = None
    owner: "tuple[World, str] | None" = None
    """The world and the ref of its iframe element, once a snapshot has met it."""
    loader: str | None = None
    """The navigation in flight."""
    requested_at: float = 0
    unreachable: str | None = None
    """The address that its error page stands for."""

    probe: "asyncio.Future[Json] | None" = None
    """Sent when it missed a deadline. Until this is answered, nothing waits for the frame again."""

    @property
    def navigating(self) -> bool:
        return self.loader is not None or time.monotonic() - self.requested_at < REQUEST_GRACE_S

    @property
    def has_loaded(self) -> bool:
        return self.url not in ("", ":", "about:blank") and not self.unreachable

    def stop_navigating(self) -> None:
        self.loader, self.requested_at = None, 0

    def commit(self, session: CdpSession, url: str, unreachable: str | None) -> None:
        self.session, self.url, self.unreachable = session, unreachable or url, unreachable
        self.documents += 1
        self.world = self.probe = None
        self.stop_navigating()
