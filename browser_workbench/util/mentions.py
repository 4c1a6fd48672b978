"""`@file` in the user's words."""

import re
import shlex
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from urllib.parse import unquote

# Chinese, Japanese and Korean set no space around a name, so their characters end one.
_LETTER = r"[^\W\u2e80-\ud7ff\uf900-\uffff]"
_WORD_START = rf"(?<!{_LETTER})(?<![!-')*+\-./=>?@\\\]^`|}}~”’])[\"'`*]{{0,3}}"
"""After a space, a bracket or quote that opens, or one of `,;:`. Any other `@` is inside an address or a password."""
_SIGN_OR_URL = rf"://[!-+\--~]*|{_WORD_START}(?P<sign>@)(?=[^\s@])"
_END = rf"(?<=\S)(?!{_LETTER}|[/\\@{{]|[.+-]{_LETTER})"
_QUOTED = re.compile(r'"([^"\n]+)"|"([^"\n]+?/)(?!\S)|“([^”\n]+)”|\'([^\'\n]+)\'|`([^`\n]+)`')
_WORDS = re.compile(r"(?:\\ |\S)+(?: +[^\s@]\S*){0,8}")
_FIRST_WORD = re.compile(r"(?:\\ |\S)+")
_HANDLE = re.compile(r"[\w-]+")
"""Even where a file has that name. Quotes or `./` say that the file is meant."""
_SUFFIX = re.compile(r"(?:\.[a-zA-Z\d]+|/)$")
_PLAINLY_A_FILE = re.compile(
    r"^(?:~|\.\.?)?/\S|^[^@]+\.(?:txt|md|csv|tsv|jsonl?|xml|html|ya?ml|log|pdf|xls[xm]?|docx?|png|jpe?g|gif|webp|heic|tiff?)$",
    re.IGNORECASE,
)
"""Only for telling of a file that is not there. One that is there may have any name."""
_LONGEST_PATH = 1024
_MOST_SIGNS, _MOST_READINGS = 5000, 8
_PUNCTUATION = ".,;:!?)]}\"'”’`"


@dataclass(frozen=True, slots=True)
class Mention:
    start: int
    end: int
    written: str
    """The path, without its quotes and escapes."""
    exists: bool


def mention_of(path: str) -> str:
    """How to write it so that it is read back whole."""
    if re.fullmatch(r"[\w./~+-]*[\w/]", path) and not _HANDLE.fullmatch(path):
        return f"@{path}"
    return f"@“{path}”" if '"' in path else f'@"{path}"'


def mentions_in(words: str, locate: Callable[[str], Path]) -> list[Mention]:
    """An address, or a handle such as `@ada`, is none. `locate` says where a written path leads."""
    found: list[Mention] = []
    matches = re.finditer(_SIGN_OR_URL, words) if "@" in words else ()
    for start, end in islice((each.span("sign") for each in matches if each["sign"]), _MOST_SIGNS):
        if found and start < found[-1].end:
            continue
        rest = words[end : end + _LONGEST_PATH]
        there = next((each for each in _readings(rest) if _is_there(each[1], locate)), None)
        if reading := there or _missing(rest):
            found.append(Mention(start, end + reading[0], reading[1], exists=bool(there)))
    return found


def with_full_paths(words: str, locate: Callable[[str], Path]) -> str:
    """For words that will be read in another folder."""
    for each in reversed(mentions_in(words, locate)):
        if each.exists and not each.written.startswith(("/", "~/")):
            words = words[: each.start] + mention_of(str(locate(each.written))) + words[each.end :]
    return words


def dropped_files(pasted: str) -> list[str]:
    """A terminal pastes the full paths of files that are dropped on it: bare, quoted for a shell, or as URLs."""
    if len(pasted) > 20 * _LONGEST_PATH:
        return []
    readings = [pasted.strip().splitlines()]
    with suppress(ValueError):
        readings.append(shlex.split(pasted))
    for words in readings:
        paths = [unquote(each[7:]) if each.startswith("file:///") else each for each in words]
        with suppress(OSError):
            if all(Path(each).is_absolute() and Path(each).is_file() for each in paths):
                return paths
    return []


def _readings(rest: str) -> Iterator[tuple[int, str]]:
    """What may be the path, longest first, each with its length as written."""
    if quoted := _QUOTED.match(rest):
        yield quoted.end(), quoted[quoted.lastindex or 0]
    elif words := _WORDS.match(rest):
        first = len(_FIRST_WORD.findall(words[0])[0].rstrip(_PUNCTUATION))
        ends = (each.end() for each in re.finditer(_END, words[0]))
        # Without quotes, only a suffix shows that a name goes on past a space or a comma.
        likely = (
            end for n, end in enumerate(ends) if not n or end == first or _SUFFIX.search(rest, end - 12, end)
        )
        for end in reversed([*islice(likely, _MOST_READINGS)]):
            if not _HANDLE.fullmatch(written := rest[:end]):
                yield from ((end, each) for each in dict.fromkeys((written, _unescaped(written))))


def _unescaped(written: str) -> str:
    return re.sub(r"\\(\W)", r"\1", written)


def _is_there(written: str, locate: Callable[[str], Path]) -> bool:
    """A folder needs a slash, since many a handle is also a folder's name."""
    with suppress(OSError, ValueError, RuntimeError):
        path = locate(written)
        return path.is_file() or ("/" in written and written.strip("/") != "" and path.is_dir())
    return False


def _missing(rest: str) -> tuple[int, str] | None:
    if quoted := _QUOTED.match(rest):
        length, written = quoted.end(), quoted[quoted.lastindex or 0]
    else:
        word = _FIRST_WORD.findall(rest)[0].rstrip(_PUNCTUATION)
        length, written = len(word), _unescaped(word)
    return (length, written) if _PLAINLY_A_FILE.search(written) else None
