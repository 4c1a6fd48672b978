"""What may be remembered: short lines that a person can read in full, with no password in them."""

import re
import unicodedata

from ...protocol.memory import LONGEST_ENTRY
from ...util.errors import UsageError
from ...util.passwords import LABEL, PLACEHOLDER, TYPED_NAME, logins_in
from ...util.redaction import redact
from ...util.text import one_line
from ...util.urls import domain_named, is_public_suffix

USE_A_SECRET = "Store it with `browser secrets set NAME --domain DOMAIN`, and write <secret>NAME</secret>."
_DRAWN_BLANK = (
    "[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\ufe00-\ufe0f\uffa0\U000e0100-\U000e01ef]"
)
"""Unicode counts these as letters, marks or symbols, but they show as nothing."""
_MOST_MARKS_IN_A_ROW = 4
_CREDENTIAL = rf"(?<![a-z])(?:{LABEL}|(?:api|secret|private)[ _-]?key|token|secret|recovery code)s?(?![a-z])"
_STATED = rf"{_CREDENTIAL}(?: (?:for|of|on|at)(?: \S+){{1,3}}?)?(?:\s*[:=：は]|\s+(?:is|ist|est|es)\b:?)\s*(\S+)(.*)"
_BESIDE = rf"{_CREDENTIAL}\s+(\S+)"
_PUNCTUATION = "\"'`“”‘’()[],;.!?*"


def checked_entry(written: str) -> str:
    """The one line that would be kept."""
    text = unicodedata.normalize("NFC", " ".join(written.split()))
    if not text:
        raise UsageError("There is nothing to remember. Give one short sentence.")
    if len(text) > LONGEST_ENTRY:
        raise UsageError(
            f"That has {len(text):,} characters, and at most {LONGEST_ENTRY} are kept. Shorten it."
        )
    if hidden := _hidden_in(text):
        raise UsageError(
            f"That holds a character that cannot be seen, U+{ord(hidden):04X}. Write it without."
        )
    if holds_password(text):
        raise UsageError(f"That seems to hold a password or a key, which is never remembered. {USE_A_SECRET}")
    return text


def checked_site(written: str) -> str:
    """In ASCII, so that it cannot pass for another."""
    try:
        site = domain_named(written)
    except ValueError:
        raise UsageError(f"{one_line(written, 80)!r} is not a site. Give one such as example.com.") from None
    if "." in site and is_public_suffix(site):
        raise UsageError(f"Anyone can have a site under {site}. Give one, such as example.{site}.")
    return site


def holds_password(line: str) -> bool:
    """One that is known, or one that the line calls a password. A stored secret's name is none."""
    if redact(line) != line or TYPED_NAME.search(line):
        return True
    if any(not PLACEHOLDER.search(login.password) for login in logins_in(line)):
        return True
    line = PLACEHOLDER.sub("a stored one", line)
    for found in re.finditer(f"(?={_STATED})", line, re.IGNORECASE):
        # A single word is the value, where "the password is in my safe" goes on.
        ends_here = not re.match(r"\s+\w", found[2]) or found[1][-1] in _PUNCTUATION
        if ends_here or _is_no_word(found[1]):
            return True
    return any(_is_no_word(word) for word in re.findall(f"(?={_BESIDE})", line, re.IGNORECASE))


def _is_no_word(written: str) -> bool:
    word = written.strip(_PUNCTUATION)
    return len(word) >= 4 and bool(re.search(r"[\d#$%&@^]", word))


def _hidden_in(text: str) -> str:
    marks = 0
    for character in text:
        marks = marks + 1 if unicodedata.category(character) in ("Mn", "Me") else 0
        if not character.isprintable() or re.match(_DRAWN_BLANK, character) or marks > _MOST_MARKS_IN_A_ROW:
            return character
    return ""
