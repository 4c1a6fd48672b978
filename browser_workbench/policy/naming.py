"""The sites and files that the user's own words name."""

import re
from contextlib import suppress
from pathlib import Path

from ..protocol.hosts import domain_named, host_and_port, scheme_of
from .restrictions import site_of

# A mail address names a person, not a site, and a host inside another address's path names nothing.
_ADDRESS = re.compile(
    r"(?<![\w@./=-])(?:https?://[^\s<>\"'`,;)]+"
    r"|(?:(?:[\w-]+\.)+[\w-]+|localhost|\[[\da-f:]+\])(?![\w.-]*@)(?::\d{1,5}\b)?)",
    re.I,
)
_BEFORE, _AFTER = r"(?<![^\s\"'`“‘(<\[:=,@])", r"[/\\]?(?=[.,;:!?]*(?:[\s\"'`”’)>\],]|$))"
_FOLDER_WORD = "(?:folder|directory|file)"


def addresses_named(words: str) -> set[tuple[str, int | None]]:
    """Hosts, each with its port unless the words leave that open."""
    found: set[tuple[str, int | None]] = set()
    for written in _ADDRESS.findall(words):
        written = written.rstrip(".:!?")
        with suppress(ValueError):
            url = written if scheme_of(written) in ("http", "https") else f"http://{written}"
            has_port = re.match(r"[^/]*//[^/?#]*:\d+(?:[/?#]|$)", url)
            found.add((domain_named(written), host_and_port(url)[1] if has_port else None))
    return found


def sites_named(words: str) -> set[str]:
    return {site_of(host) for host, _ in addresses_named(words)}


def names_path(words: str, path: Path, working: Path) -> bool:
    """In full, from `~` or from the working folder, also with spaces escaped as a terminal does on a drop."""
    spellings = {str(path)}
    if path.is_relative_to(home := Path.home().resolve()):
        spellings.add(str("~" / path.relative_to(home)))
    if path == working:
        spellings.add("./")
    elif path.is_relative_to(working):
        relative = path.relative_to(working).as_posix()
        spellings.add(f"./{relative}")
        if "/" in relative or (path.suffix and not path.is_dir()):
            spellings.add(relative)
        elif _names_plain_word(words, relative):
            return True
    spellings |= {each.replace(" ", "\\ ") for each in spellings}
    return any(re.search(_BEFORE + re.escape(each) + _AFTER, words) for each in spellings if each in words)


def _names_plain_word(words: str, name: str) -> bool:
    """A folder called `data` is not named by every sentence with that word in it."""
    name = re.escape(name)
    ways = (f'@"?{name}', f"{name}/", f"`{name}(?=`)", rf"{name}[\"'”’]? {_FOLDER_WORD}")
    return bool(re.search(rf"{_BEFORE}(?:{'|'.join(ways)}|{_FOLDER_WORD} [\"'“‘]?{name}){_AFTER}", words))
