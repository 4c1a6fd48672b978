"""What an action sent, and how the page took it. No reply shows this: saving and replaying a routine go by it."""

from typing import Literal

from .base import Record


class Sent(Record):
    """A request or a socket message that an action caused. Its query and its body are never kept."""

    via: Literal["page", "frame", "script", "socket"]
    """`page` and `frame` ask for a document, as a form or a link does."""
    method: str = ""
    path: str = ""
    status: int | None = None
    """Its own, and not that of the page to which it was redirected."""
    purpose: Literal["write", "read", "report"] = "write"
    """What its method, address and body suggest. A `report` is for statistics."""
    is_foreign: bool = False
    """It went to another site than the page's."""
    has_token: bool = False
    """Its address has a token against forgery, as that of a GET that acts does."""
    shape: str = ""
    """The same for requests that differ only in their values."""

    @property
    def is_redirected(self) -> bool:
        return self.status in (301, 302, 303, 307, 308)


class Message(Record):
    """Something that the page says of an action."""

    kind: Literal["error", "invalid", "alert", "dialog", "success", "status", "text"]
    """An `alert` is a warning, or has no colour to say how things went. `text` has no marks at all."""
    text: str
    is_announced: bool = False
    """It has a role such as `alert`, and not only a colour."""
    is_fresh: bool = False
    """It was just put up by itself, and did not merely come with a larger part of the page."""
    replaces: bool = False
    """Other words stood in its place."""


class Evidence(Record):
    sent: tuple[Sent, ...] = ()
    messages: tuple[Message, ...] = ()
    """Those since the action began, including any that have gone again."""
    gone: tuple[Literal["control", "row"], ...] = ()
    """After something was sent: the control that was worked, and the last row that was worked in."""

    def followed_by(self, later: "Evidence") -> "Evidence":
        """With what a later look at the same action found."""
        return Evidence(
            sent=later.sent or self.sent,
            messages=tuple(dict.fromkeys((*self.messages, *later.messages))),
            gone=later.gone,
        )
