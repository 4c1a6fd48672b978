"""Which values a model has supplied so far, and whether a sighting of one could be that value coming back."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple
from urllib.parse import unquote_plus

from ...protocol.events.tool import ToolStarted
from ...protocol.sources import Origin
from ...util.urls import full_url, is_web, scheme_of
from .links import Link, link_of
from .matcher import Matcher
from .places import Place, Sighting
from .supplied import COMPUTATIONS, address_in, keys_in, supplied_in, texts_in
from .values import Value
from .words import stems

OFF_THE_PAGE: tuple[Origin, ...] = ("computation", "file", "tool")
_ANYWHERE: tuple[Origin, ...] = ("page", *OFF_THE_PAGE)
_BESIDE = 40


class _Reach(NamedTuple):
    """Where a value could come back."""

    origins: tuple[Origin, ...]
    only_at: Link | None = None
    """The one page, of all pages."""
    beside: frozenset[str] = frozenset()
    """An echo has one of these stems on its line."""


class Supplies:
    """A short number turns up everywhere, so its reach is kept narrower than that of other values."""

    def __init__(self, matcher: Matcher) -> None:
        self.given: set[str] = set()
        """Addresses that a page or the user gave, as they gave them. To open one supplies nothing."""
        self.picture_before: dict[Value, Place | None] = {}
        """For each supplied value, the latest picture that a model had seen when it first gave it."""
        self._matcher = matcher
        self._reaches: dict[Value, set[_Reach]] = defaultdict(set)
        self._typed: dict[str, str] = {}
        """What each session's keys have put into the latest field."""
        self._led_to: set[tuple[Link | None, Link | None]] = set()
        self._has_uploaded = False

    def note(self, session_id: str, call: ToolStarted, parent: str, picture: Place | None) -> None:
        """`parent` is the tool that made the call, if the model did not."""
        self._has_uploaded |= call.name == "upload"
        if parent == "run_routine":  # the user's steps, with parameters that count already
            return
        texts = supplied_in(call)
        if keys := keys_in(call):
            text, goes_on = keys
            self._typed[session_id] = (self._typed.get(session_id, "")[-200:] if goes_on else "") + text
            texts.append(self._typed[session_id])
        # What code passes to a page is a literal of the code's, which counts already, or was read or computed.
        origins = ("page",) if parent in COMPUTATIONS and call.name != "write_file" else _ANYWHERE
        if call.name in COMPUTATIONS:  # only the sandbox cannot write into a page
            reach = _Reach(OFF_THE_PAGE if call.name == "run_code" else _ANYWHERE)
            self._add(texts, picture, reach, lambda _: _Reach(OFF_THE_PAGE))
        else:
            self._add(texts, picture, _Reach(origins), lambda near: _Reach(origins, beside=stems(near)))
        if (url := address_in(call)) and not self._was_given(url):
            self._add_address(full_url(url), picture, _Reach(origins))

    def note_quoted(self, call: ToolStarted, picture: Place | None) -> None:
        """An error may quote any part of the code that failed."""
        self._add(texts_in(call.arguments), picture, _Reach(("computation",)))

    def note_arrival(self, asked_for: str, url: str) -> None:
        self._led_to.add((link_of(full_url(asked_for)), link_of(url)))

    def is_echo(self, sighting: Sighting) -> bool:
        return any(self._reaches_to(each, sighting) for each in self._reaches.get(sighting.hit.wanted, ()))

    def _was_given(self, url: str) -> bool:
        rest = re.sub(r"^\w+://", "", url)
        return not self.given.isdisjoint((url, rest, "/" + rest.partition("/")[2]))

    def _add_address(self, url: str, picture: Place | None, reach: _Reach) -> None:
        """A page may repeat the query or the path that it was asked for, whatever they are."""
        self._add([url], picture, _Reach(_ANYWHERE))
        if is_web(url):
            path, query = re.split("[?#]|$", url, maxsplit=1)
            there = reach._replace(only_at=link_of(url))
            self._add(re.split("[&=]", unquote_plus(query)), picture, reach, lambda _: there)
            self._add(unquote_plus(path).split("/")[3:], picture, there)
        elif scheme_of(url) != "file":  # it holds its own page
            self._add([unquote_plus(url).replace(",", " ", 1)], picture, reach)

    def _add(
        self,
        texts: Sequence[str],
        picture: Place | None,
        reach: _Reach,
        if_short: Callable[[str], _Reach] | None = None,
    ) -> None:
        """`if_short` gives a short number's reach, from the text around it."""
        lines = [line for text in texts for line in text.split("\n")]
        for hit in (*self._matcher.hits(lines), *self._matcher.hits(lines, is_data=True, is_table=True)):
            near = lines[hit.line][max(0, hit.start - _BESIDE) : hit.end + _BESIDE]
            self._reaches[hit.wanted].add(if_short(near) if if_short and hit.wanted.is_short else reach)
            self.picture_before.setdefault(hit.wanted, picture)

    def _reaches_to(self, reach: _Reach, sighting: Sighting) -> bool:
        url, origin = sighting.place.visit.url if sighting.place.visit else "", sighting.shown.origin
        could_show_files = origin == "page" and (self._has_uploaded or url.startswith("file:"))
        if origin not in reach.origins and not (could_show_files and "file" in reach.origins):
            return False
        if reach.only_at and origin == "page":
            return (reach.only_at, link_of(url)) in self._led_to or reach.only_at == link_of(url)
        if reach.beside and not sighting.link:
            return not reach.beside.isdisjoint(stems(sighting.shown.lines[sighting.hit.line]))
        return True
