"""The sites and files that the user's own words name."""

import re
from contextlib import suppress
from functools import cache
from pathlib import Path

from ..util.urls import domain_named, site_of

# Chinese, Japanese and Korean set no space around a name, so their characters end one.
_LETTER = r"[^\W\u2e80-\ud7ff\uf900-\uffff]"
_BEFORE = rf"(?<!{_LETTER})(?<![./\\~+-])"
_AFTER = rf"[/\\]?(?!{_LETTER}|[/\\]|[.+-]{_LETTER})"
_FOLDER_WORD = "(?:folder|directory)"


@cache
def _address_pattern(letter: str) -> re.Pattern[str]:
    """A mail address names a person, not a site, and a host inside another address's path names nothing."""
    label = f"(?:{letter}|-)+"
    host = rf"(?:{label}\.)+{label}|localhost(?!{letter})|\[[\da-f:]+\]"
    return re.compile(
        rf"(?:https?://(?:[^\s/@]+@)?(?P<linked>{host}|{label})"
        rf"|(?<!{letter})(?<![@./=-])(?P<bare>{host}|[a-z]{label}(?=:\d\d))(?!(?:{letter}|[.-])*@))"
        rf"\.?(?::(?P<port>\d{{1,5}}))?(?:[/?#](?:{letter}|[!#$%&*+./:=?@~-])*)?",
        re.IGNORECASE,
    )


def addresses_named(words: str) -> set[tuple[str, int | None]]:
    """Hosts, each with its port unless the words leave that open."""
    named: set[tuple[str, int | None]] = set()
    # The first takes longer to compile than a page takes to open, and differs only from U+2E80 on.
    letters = (_LETTER, r"\w") if max(words, default="") >= "\u2e80" else (r"\w",)
    for found in (each for letter in letters for each in _address_pattern(letter).finditer(words)):
        with suppress(ValueError):
            named.add(
                (
                    domain_named(found["linked"] or found["bare"]),
                    int(found["port"]) if found["port"] else None,
                )
            )
    return named


def sites_named(words: str) -> set[str]:
    return {site_of(host) for host, _ in addresses_named(words)}


def names_path(words: str, path: Path, working: Path, home: Path) -> bool:
    """In full, from `~` or from the working folder, also with spaces escaped as a terminal does on a drop."""
    spellings, plain = {str(path)}, []
    if path.is_relative_to(home):
        spellings.add(str("~" / path.relative_to(home)))
    if path == working:
        spellings.add("./")
    elif path.is_relative_to(working):
        relative = path.relative_to(working).as_posix()
        spellings.add(f"./{relative}")
        if relative in words:
            words = _without_longer_names(words, path)
        if "/" in relative or (path.suffix and not path.is_dir()):
            spellings.add(relative)
        else:
            plain = _ways_to_name(re.escape(relative), is_folder=path.is_dir())
    spellings |= {each.replace(" ", "\\ ") for each in spellings}
    ways = [*(re.escape(each) for each in spellings if each in words), *plain]
    return any(re.search(_BEFORE + way + _AFTER, words) for way in ways)


def _ways_to_name(name: str, *, is_folder: bool) -> list[str]:
    """A folder called `data` is not named by every sentence with that word in it."""
    quoted = rf"[\"'“‘`]{name}(?=[\"'”’`])"
    if is_folder:
        return [f"{name}/", rf"{name}[\"'”’`]? {_FOLDER_WORD}", rf"{_FOLDER_WORD} [\"'“‘`]?{name}"]
    return [f'@"?{name}', f"`{name}(?=`)", f"file {quoted}"]


def _without_longer_names(words: str, path: Path) -> str:
    """Where `old cv.pdf` exists, those words do not name `cv.pdf` too."""
    with suppress(OSError):
        for other in path.parent.iterdir():
            if other.name != path.name and path.name in other.name:
                words = words.replace(other.name, "\n").replace(other.name.replace(" ", "\\ "), "\n")
    return words
