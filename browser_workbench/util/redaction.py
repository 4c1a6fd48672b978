"""Values that must never be shown or stored. A concealed value is masked throughout its caller's scope."""

import base64
import json
import logging
import re
from collections.abc import Callable, Collection, Iterator
from functools import cached_property, partial
from html.entities import codepoint2name
from typing import Any, Literal, TypeVar, get_args, get_origin
from urllib.parse import quote, quote_plus, unquote

from . import scopes
from .passwords import as_password, is_plain

T = TypeVar("T")
Span = tuple[int, int, str]

MASK = "***"
_SHORT = 8
"""A shorter value counts only where it stands as a word of its own."""
_SHORTEST_FRAGMENT = 4
_SHORTEST_ENCODED = 6
"""Fewer characters of Base64 turn up by chance."""
_CLIP = "…"
_URL_TOKENS = re.compile(
    r"(?<=://)[^/?#]+(?=@)|(?<=[?&])[^=&#]+=(?P<value>[^&#]+)|(?<=/)[\w-]{20,}(?=[/?#]|$)"
)
# What the program itself must read back unchanged.
_STRUCTURAL = frozenset(
    {"id", "call_id", "parent_call_id", "request_id", "images", "signature", "prefix", "options", "verb"}
)
_LABELLED = ("text", "value")
"""Fields that are shown after their record's `name`, which may say that they hold a password."""


class _Concealed:
    def __init__(self, value: str, mask: str, *, is_word: bool = False) -> None:
        """One that `is_word` is masked only whole, and in its own case."""
        self.value, self.mask, self._is_word = value, mask, is_word
        self.encodings = [*_encodings(value)]
        self.anchor = max(re.findall("[A-Za-z0-9]+", value), key=len, default="").lower()
        """No encoding changes it, so a text without it needs no search."""
        self.forms = {value, quote(value, safe=""), quote_plus(value), json.dumps(value)[1:-1]}

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        spelled = "".join(f"{_spellings(' ')}+" if c.isspace() else _spellings(c) for c in self._characters)
        if self._is_word and self.value.isascii():
            spelled = f"(?-i:{spelled})"
        if len(self.value) < _SHORT or self._is_word:
            spelled = rf"(?:(?<![a-z0-9])|(?<=%[0-9a-f]{{2}})|(?<=\\[nt])){spelled}(?![a-z0-9])"
        return re.compile(spelled, re.IGNORECASE)

    @property
    def _characters(self) -> str:
        return " ".join(self.value.split())

    def spans(self, text: str, lowered: str, unwrapped: str) -> Iterator[Span]:
        for anchor, pattern in self.encodings:
            if anchor in unwrapped:
                yield from ((*found.span(), self.mask) for found in re.finditer(pattern, text))
        if self.anchor in lowered:
            yield from ((*found.span(), self.mask) for found in self.pattern.finditer(text))
        if _CLIP in text:
            for form in self.forms:
                yield from ((start, end, self.mask) for start, end in _clipped(text, form))
                for start, end in (
                    _clipped(text[::-1], form[::-1]) if form[-_SHORTEST_FRAGMENT:] in text else ()
                ):
                    yield len(text) - end, len(text) - start, self.mask


class _CommonPassword(_Concealed):
    """Such as `admin`, which is also a name, a word and part of an address."""

    def spans(self, text: str, lowered: str, unwrapped: str) -> Iterator[Span]:
        for form in {self.value, quote(self.value, safe="", errors="replace")}:
            yield from ((start, end, self.mask) for start, end in as_password(text, form))


def _encodings(value: str) -> Iterator[tuple[str, str]]:
    """An anchor and a pattern for the value in Base64, at each of the three places where it may begin."""
    octets = value.encode(errors="replace")
    signs = {"+": r"(?:[+-]|%2[Bb])", "/": r"(?:\\?/|_|%2[Ff])"}
    for before in range(3):
        encoded, bits = base64.b64encode(bytes(before) + octets).decode(), 8 * (before + len(octets))
        # The characters at either end also hold bits of what stands beside the value.
        own = encoded[(0, 2, 3)[before] : bits // 6]
        if len(own) >= _SHORTEST_ENCODED:
            shared = r"[\w+/-]?"
            spelled = r"(?:\r?\n)?".join(signs.get(each, each) for each in own)
            pattern = f"{shared * bool(before)}{spelled}{shared * bool(bits % 6)}(?:=|%3[Dd]){{0,2}}"
            yield max(re.split("[+/]", own), key=len), pattern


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


class _Table(dict[str, _Concealed]):
    """One scope's, by value."""


_concealed: dict[str, _Concealed] = {}
"""The process's own."""


def _table_of(scope: scopes.Scope) -> dict[str, _Concealed]:
    return _concealed if scope is scopes.PROCESS else scope.part(_Table)


def _own() -> dict[str, _Concealed]:
    return _table_of(scopes.current().own)


def _in_force() -> dict[str, _Concealed]:
    merged: dict[str, _Concealed] = {}
    for scope in scopes.current().visible():
        merged |= _table_of(scope)
    return merged


def conceal(value: str, mask: str = MASK) -> None:
    """Without a mask of its own, a short value is taken for a stand-in, such as the key `ollama`."""
    value = value.strip()
    if value and (mask != MASK or (len(value) >= _SHORT and value not in _own())):
        _own()[value] = _Concealed(value, mask)


def conceal_password(value: str, mask: str, *, is_common: bool) -> None:
    """For one that was typed. It may be an ordinary word, which the rest of the log must keep."""
    value = value.strip()
    if not (known := _own().get(value)) or known.mask != mask:
        _own()[value] = (_CommonPassword if is_common else _Concealed)(value, mask, is_word=is_plain(value))


def unconceal(value: str, mask: str) -> None:
    if (known := _own().get(value.strip())) and known.mask == mask:
        del _own()[value.strip()]


def mask_of(value: str) -> str | None:
    found = _in_force().get(value.strip())
    return found.mask if found else None


def masks_in_force() -> set[str]:
    return {each.mask for each in _in_force().values()}


def conceal_url(url: str) -> str:
    """Conceals the login and the tokens of a debugging or cloud address, and returns it fit to show."""

    def hide(found: re.Match[str]) -> str:
        token = found["value"] or found[0]
        conceal(unquote(token if found["value"] else token.rpartition(":")[2]))
        return found[0].removesuffix(token) + MASK

    return _URL_TOKENS.sub(hide, url)


def redact(text: str) -> str:
    return _redact(_in_force().values(), text)


def _redact(concealed: Collection[_Concealed], text: str) -> str:
    if not concealed:
        return text
    lowered, unwrapped = text.lower(), text.replace("\r", "").replace("\n", "")
    spans = [span for each in concealed for span in each.spans(text, lowered, unwrapped)]
    if not spans:
        return text
    masks = {each.mask for each in concealed}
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
    concealed = _in_force().values()
    return rewritten(value, partial(_redact, concealed)) if concealed else value


def rewritten(value: T, edit: Callable[[str], str]) -> T:
    """With every text in it edited, apart from what the program must read back."""
    edited: T = _rewritten(value, edit)
    return edited


def _rewritten(value: Any, edit: Callable[[str], str]) -> Any:
    if isinstance(value, str):
        return edit(value)
    if isinstance(value, dict):
        return {key: _rewritten(each, edit) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return type(value)([_rewritten(each, edit) for each in value])
    if hasattr(value, "model_copy"):
        given, changed = vars(value) | (value.model_extra or {}), {}
        for name, each in given.items():
            if each and name not in _STRUCTURAL:
                clean = _rewritten(each, edit)
                if name in _LABELLED and isinstance(clean, str) and given.get("name"):
                    label = edit(f"{given['name']}: ")
                    clean = edit(label + clean).removeprefix(label)
                if clean != each and not _is_literal(value, name):
                    changed[name] = clean
        return value.model_copy(update=changed) if changed else value
    return value


def _is_literal(record: Any, name: str) -> bool:
    field = type(record).model_fields.get(name)
    if field is None:
        return False
    kind = field.annotation
    return get_origin(get_args(kind)[0] if get_origin(kind) is tuple else kind) is Literal
