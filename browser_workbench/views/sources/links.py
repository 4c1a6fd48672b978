"""Web and e-mail addresses in text, and what two spellings of one have in common."""

import re
from functools import cache, lru_cache
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import parse_qsl, unquote, urlsplit

from ...util.urls import host_and_port

if TYPE_CHECKING:
    from linkify_it import LinkifyIt

# Where an address could stand. The library, which is slower, finds its ends.
_CANDIDATE = re.compile(r"""(?<![^\s"<>`|])(?=[^\s"<>`|]*?(?:://|\w\.[^\W\d]{2}))[^\s"<>`|]+""")
_HINT = re.compile(r"://|\.[^\W\d]{2}")
_FILE_NAME = re.compile(r"(?!www\.)[^/@]*\.(md|py|sh|rs|so|ps|cc)", re.IGNORECASE)
"""These endings are countries' too."""
_LONGEST = 4000
_TRACKING = re.compile(r"utm_\w+|gclid|fbclid")


class Link(NamedTuple):
    """Without what people drop or add when they copy one: the scheme, `www.`, a last slash and tracking."""

    site: str
    path: str
    query: tuple[tuple[str, str], ...]
    fragment: str


def addresses_in(text: str, *, only_with_digits: bool = False) -> list[tuple[int, int]]:
    if not _HINT.search(text):
        return []
    return [
        (found.start() + start, found.start() + end)
        for found in _CANDIDATE.finditer(text)
        if not only_with_digits or re.search(r"\d", found[0])
        for start, end in _spans(found[0][:_LONGEST])
    ]


def is_email(address: str) -> bool:
    return "@" in address and "/" not in address


@lru_cache(maxsize=2**14)
def link_of(address: str) -> Link | None:
    url = _with_scheme(address)
    try:
        parts = urlsplit(url)
    except ValueError:
        return None
    host, port = host_and_port(url)
    site = host.removeprefix("www.") + ("" if port in (80, 443) else f":{port}")
    query = sorted(each for each in parse_qsl(parts.query, True) if not _TRACKING.fullmatch(each[0]))
    return (
        Link(site, unquote(parts.path).rstrip("/"), tuple(query), unquote(parts.fragment)) if host else None
    )


def spelled_out(address: str) -> str:
    """For comparing with the start of one that was cut short."""
    return unquote(_with_scheme(address).partition("://")[2]).removeprefix("www.")


def _with_scheme(address: str) -> str:
    return address if re.match(r"\w+://", address) else f"https://{address.removeprefix('//')}"


@lru_cache(maxsize=2**14)
def _spans(word: str) -> tuple[tuple[int, int], ...]:
    return tuple(
        (each.index, each.index + len(each.raw.rstrip("*")))
        for each in _finder().match(word) or ()
        if not _FILE_NAME.fullmatch(each.raw)
    )


@cache
def _finder() -> "LinkifyIt":
    from linkify_it import LinkifyIt
    from linkify_it.tlds import TLDS

    # Of the newer endings, most are also words that follow a dot in code, such as `name` and `open`.
    newer = ("app", "dev", "xyz", "cloud", "example", "online", "store", "tech", "blog", "site", "wiki")
    return LinkifyIt().tlds([*newer, *(each for each in TLDS if not each.isascii())], True)
