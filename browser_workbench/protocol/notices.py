"""What the service tells the user while no one is looking, and how that went."""

from typing import Literal

from pydantic import Field

from .base import Record

NoticeKind = Literal[
    "done",
    "unverified",
    "failed",
    "interrupted",
    "approval",
    "question",
    "sign_in",
    "login",
    "paused",
    "changed",
    "condition",
    "watch_broken",
    "channel_broken",
    "test",
]
Channel = Literal["desktop", "webhook", "command"]


class Notice(Record):
    """Give it whole texts, a page's too. The notifier takes secrets out, and only then cuts them short."""

    kind: NoticeKind
    title: str
    """What happened, on one line."""
    text: str = ""
    command: str = ""
    """What to type to act on it. It holds no words of a page or a model."""
    session_id: str | None = None
    schedule: str | None = None


class SentNotice(Record):
    id: str
    sent_ms: int
    notice: Notice
    problems: dict[Channel, str] = Field(default_factory=dict)
    """By each channel that was on, why it did not get there. Empty text if it did."""


class NoticeSettings(Record):
    """It holds no token, so it can be shown."""

    desktop: bool = True
    webhook: str | None = None
    """The server's origin. The whole address is a credential."""
    command: str | None = None
    folder: str = "/"
    """Where the user was when they set the command."""
    search_path: str = ""
    """Their `PATH` at that time."""

    @property
    def channels(self) -> list[Channel]:
        chosen: dict[Channel, object] = {
            "desktop": self.desktop,
            "webhook": self.webhook,
            "command": self.command,
        }
        return [channel for channel, setting in chosen.items() if setting]
