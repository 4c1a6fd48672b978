"""Where in a session something was shown."""

from dataclasses import dataclass, field
from typing import NamedTuple

from ...protocol.events import Event
from .matcher import Hit
from .shown import Shown


@dataclass(eq=False)
class Visit:
    """A stay on one page, so that a picture from any step of it shows that page."""

    url: str = ""
    title: str = ""
    steps: list[int] = field(default_factory=list)


class Place(NamedTuple):
    event: Event
    step: str
    call_id: str | None = None
    visit: Visit | None = None
    images: tuple[str, ...] = ()


class Sighting(NamedTuple):
    hit: Hit
    shown: Shown
    place: Place
    link: str = ""
    """The address that holds the value. Then the hit's line is that of the link's words."""
