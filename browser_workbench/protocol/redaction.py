"""Values that must never be shown or stored. Once concealed, a value is masked for the life of the process."""

import json
import logging
import re
from collections.abc import Iterator
from functools import cached_property
from html.entities import codepoint2name
from typing import Any, Literal, TypeVar, get_origin
from urllib.parse import quote, quote_plus, unquote

T = TypeVar("T")
Span = tuple[int, int, str]

MASK = "***"
_SHORT = 8
"""A shorter value counts only where it stands as a word of its own."""
_SHORTEST_FRAGMENT = 4
_CLIP = "…"
_URL_TOKENS = re.compile(
    r"(?<=://)[^/?#]+(?=@)|(?<=[?&])[^=&#]+=(?P<value>[^&#]+)|(?<=/)[\w-]{20,}(?=[/?#]|$)"
)
# What the program itself must read back unchanged.
_STRUCTURAL = frozenset({"id", "call_id", "parent_call_id", "request_id", "images", "signature", "options"})


class _Concealed:
    def __init__(self, value: str, mask: str) -> None:
        self.value, self.mask = value, mask
        self.anchor = max(re.findall("[A-Za-z0-9]+", value), key=len, default="").lower()
        """No encoding changes it, so a text without it needs no search."""
        self.forms = {value, quote(value, safe=""), quote_plus(value), json.dumps(value)[1:-1]}

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        spelled = "".join(f"{_spellings(' ')}+" if c.isspace() else _spellings(c) for c in self._characters)
        if len(self.value) < _SHORT:
            spelled = rf"(?:(?<![a-z0-9])|(?<=%[0-9a-f]{{2}})|(?<=\\[nt])){spelled}(?![a-z0-9])"
        return re.compile(spelled, re.IGNORECASE)

    @property
    def _characters(self) -> str:
        return " ".join(self.value.split())

    def spans(self, text: str, lowered: str) -> Iterator[Span]:
        if self.anchor in lowered:
            yield from ((*found.span(), self.mask) for found in self.pattern.finditer(text))
        if _CLIP in text:
            for form in self.forms:
                yield from ((start, end, self.mask) for start, end in _clipped(text, form))
                for start, end in (
                    _clipped(text[::-1], form[::-1]) if form[-_SHORTEST_FRAGMENT:] in text else ()
                ):
                    yield len(text) - end, len(text) - start, self.mask


def _spellings(character: str) -> str:
    """A pattern for one character as URLs, JSON, Python and HTML write it."""
    if character.isascii() and character.isalnum():
        return character
    code, units = ord(character), character.encode("utf-16-be", "replace").hex(" ", 2).split()
    octets = character.encode(errors="replace")
    ways = [
        "".join(f"%(?:25)?{octet:02x}" for octet in octets),
        "".join(rf"\\{{1,4}}u{unit}" for unit in units),
        "".join(rf"\\x{octet:02x}" for octet in octets),
        f"&(?:#0*{code}|#x0*{code:x}|{codepoint2name.get(code, 'apos')});",
        r"[\s+]" if character == " " else rf"\\{{0,3}}{re.escape(character)}",
    ]
    return f"(?:{'|'.join(ways)})"


def _clipped(text: str, form: str) -> Iterator[tuple[int, int]]:
    """Where a text was cut in the middle of `form`."""
    head, start = form[:_SHORTEST_FRAGMENT], -1
    while (start := text.find(head, start + 1)) >= 0:
        end = text.find(_CLIP, start + len(head), start + len(form))
        if end > 0 and form.startswith(text[start:end]):
            yield start, end


_concealed: dict[str, _Concealed] = {}


def conceal(value: str, mask: str = MASK) -> None:
    """Without a mask of its own, a short value is taken for a stand-in, such as the key `ollama`."""
    value = value.strip()
    if value and (mask != MASK or (len(value) >= _SHORT and value not in _concealed)):
        _concealed[value] = _Concealed(value, mask)


def conceal_url(url: str) -> str:
    """Conceals the login and the tokens of a debugging or cloud address, and returns it fit to show."""

    def hide(found: re.Match[str]) -> str:
        token = found["value"] or found[0]
        conceal(unquote(token if found["value"] else token.rpartition(":")[2]))
        return found[0].removesuffix(token) + MASK

    return _URL_TOKENS.sub(hide, url)


def redact(text: str) -> str:
    if not _concealed:
        return text
    lowered = text.lower()
    spans = [span for each in tuple(_concealed.values()) for span in each.spans(text, lowered)]
    if not spans:
        return text
    masks = {each.mask for each in tuple(_concealed.values())}
    masked = [found.span() for found in re.finditer("|".join(map(re.escape, masks)), text)]
    parts, done = [], 0
    for start, end, mask in sorted(spans, key=lambda span: (span[0], -span[1])):
        if start >= done and not any(left <= start and end <= right for left, right in masked):
            parts += [text[done:start], mask]
            done = end
        elif start < done:
            done = max(done, end)
    return "".join([*parts, text[done:]])


class RedactingFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return redact(super().format(record))


def redact_piece(text: str, *, cut_before: bool = False, cut_after: bool = False) -> str:
    """For a part of a stream, whose edge may fall inside a value."""
    before, after = _CLIP * cut_before, _CLIP * cut_after
    return redact(before + text + after).removeprefix(before).removesuffix(after)


def redacted(value: T) -> T:
    """A record or plain data, with every text in it redacted."""
    clean: T = _redacted(value) if _concealed else value
    return clean


def _redacted(value: Any) -> Any:
    if isinstance(value, str):
        return redact(value)
    if isinstance(value, dict):
        return {key: _redacted(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(map(_redacted, value))
    if hasattr(value, "model_copy"):
        fields = type(value).model_fields
        changed = {
            name: clean
            for name, each in value
            if name not in _STRUCTURAL
            and (clean := _redacted(each)) != each
            and not (name in fields and get_origin(fields[name].annotation) is Literal)
        }
        return value.model_copy(update=changed) if changed else value
    return value
