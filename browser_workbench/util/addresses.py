"""Addresses as people and models write them."""

import re

HISTORY_MOVES = ("back", "forward", "reload")

_HAS_SCHEME = re.compile(r"[a-z][a-z0-9+.-]*:(?!\d+(?:[/?#]|$))", re.IGNORECASE)
_LOCAL = re.compile(r"(localhost|127(\.\d+){3}|\[::1\])([:/?#]|$)", re.IGNORECASE)


def full_url(written: str) -> str:
    """`example.com` gains a scheme. A move in history stays a word."""
    url = written.strip()
    if url.lower() in HISTORY_MOVES:
        return url.lower()
    if _HAS_SCHEME.match(url):
        return url
    return f"{'http' if _LOCAL.match(url) else 'https'}://{url.removeprefix('//')}"
