"""The sites and files that the user's own words name."""

import re
from contextlib import suppress
from pathlib import Path

from ..protocol.hosts import domain_named
from .restrictions import site_of

# A mail address names a person, not a site, and a host inside another address's path names nothing.
_ADDRESS = re.compile(
    r"(?<![\w@./=-])(?:https?://[^\s<>\"'`,;)]+|(?:(?:[\w-]+\.)+[\w-]+|localhost)(?![\w.-]*@))", re.I
)
_BEFORE, _AFTER = r"(?<![^\s\"'`“‘(<\[:=,@])", r"[/\\]?(?=[.,;:!?]*(?:[\s\"'`”’)>\],]|$))"


def sites_named(words: str) -> set[str]:
    sites = set()
    for written in _ADDRESS.findall(words):
        with suppress(ValueError):
            sites.add(site_of(domain_named(written)))
    return sites


def names_path(words: str, path: Path) -> bool:
    """In full, from `~`, or with its spaces escaped as a terminal does when a file is dropped on it."""
    spellings = {str(path)}
    if path.is_relative_to(home := Path.home().resolve()):
        spellings.add(str("~" / path.relative_to(home)))
    spellings |= {each.replace(" ", "\\ ") for each in spellings}
    return any(re.search(_BEFORE + re.escape(each) + _AFTER, words) for each in spellings if each in words)
