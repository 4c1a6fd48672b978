"""Where each value in a result came from."""

from typing import Literal

from .base import Record

ValueKind = Literal["number", "code", "date", "time", "name", "url", "email", "street"]
"""A `code` is a number that is no quantity, such as `A-1042`, `3.11.2` or a telephone number."""
Origin = Literal["page", "file", "computation", "tool", "user", "clock", "routine"]
Match = Literal["whole", "rounded", "partial"]
"""`partial` is a link whose end was cut off, or a date that was shown without its year."""
Doubt = Literal["not_shown", "own_words", "unrelated", "sign", "picture"]


class Source(Record):
    """One value. It has an `origin` or a `doubt`, and the fields after those tell of the step behind either."""

    value: str
    kind: ValueKind
    start: int
    end: int
    """`result[start:end]` is the value as written."""
    origin: Origin | None = None
    match: Match | None = None
    doubt: Doubt | None = None
    session_id: str | None = None
    """A helper's, if a helper saw it."""
    seq: int | None = None
    """The event that showed it."""
    call_id: str | None = None
    step: str = ""
    """In people's words, such as `Clicked Next`."""
    url: str = ""
    title: str = ""
    excerpt: str = ""
    picture: str | None = None
    """The path of a picture of that page, if one was kept."""
    picture_seq: int | None = None
    """The event that the picture was taken after."""
