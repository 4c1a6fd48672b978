"""Words, for finding a name and for comparing what stands around two values."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

from ...protocol.sources import ValueKind
from .values import Value

_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
"""Scripts with no spaces, where each character counts as a word."""
WORD = re.compile(rf"[&{_UNSPACED}]|\d+(?:[.,]\d+)*|(?:[^\W\d_{_UNSPACED}][\u0300-\u036f]*)+(?:\+\+|#)?")
_STREET_WORDS = {
    "street": "st",
    "avenue": "ave",
    "road": "rd",
    "boulevard": "blvd",
    "lane": "ln",
    "drive": "dr",
    "court": "ct",
    "place": "pl",
    "square": "sq",
    "parkway": "pkwy",
    "highway": "hwy",
    "terrace": "ter",
    "north": "n",
    "south": "s",
    "east": "e",
    "west": "w",
}
_STREET_KINDS = "|".join(
    each.capitalize() for pair in _STREET_WORDS.items() if len(pair[1]) > 1 for each in pair
)
_CAPITALISED = r"[A-ZÀ-Þ][\w'’-]*"
STREET = re.compile(
    rf"""(?<![\w.,$€£-])(?:
        \d{{1,5}}[A-Za-z]?\ (?:(?:[NSEW]\.|{_CAPITALISED}|\d+(?:st|nd|rd|th))\ ){{1,3}}(?:{_STREET_KINDS}|Way)\b
      | (?:{_CAPITALISED}(?:stra(?:ß|ss)e|str\.|gasse|allee|straat|gracht)|{_CAPITALISED}\ (?:Stra(?:ß|ss)e|Str\.))
        \ \d{{1,4}}[a-z]?\b
    )""",
    re.VERBOSE,
)
"""Only a house number with a street that says that it is one."""
_TOO_COMMON = frozenset(
    "the and for are was were has have had with that this from its not but you your there which".split()  # noqa: SIM905
)
_STEM = 5
_STROKED = {"ł": "l", "ø": "o", "đ": "d", "ħ": "h"}
"""Unicode does not take their strokes for accents."""
_ACCENT = re.compile(f"[\u0300-\u036f{''.join(_STROKED)}]")


def unaccented(text: str) -> str:
    return _ACCENT.sub(lambda each: _STROKED.get(each[0], ""), unicodedata.normalize("NFKD", text).casefold())


def telling_word(words: Iterable[str]) -> str:
    """The longest of these folded words that must stand as it is in any `unaccented` text that has them."""
    return max(
        (word for word in words if word != "and" and word not in _STREET_WORDS.values()), key=len, default=""
    )


@lru_cache(maxsize=2**16)
def folded(word: str) -> str:
    """The same whatever its case, its accents and, for a street, its abbreviation."""
    plain = unaccented(word)
    return "and" if plain == "&" else _STREET_WORDS.get(plain) or re.sub("strasse$", "str", plain)


def phrase(kind: ValueKind, written: str) -> Value | None:
    """A value that is found by its words, in their order. Punctuation does not count."""
    words = tuple(map(folded, WORD.findall(written)))
    return Value(kind, written, (), ((words, "whole"),)) if words else None


def counted_in(after: str) -> str:
    """The word that follows a number, such as `hours`."""
    found = re.match(r" ?([^\W\d_]+)", after[:30])
    return found[1].lower() if found and found[1].lower() not in _TOO_COMMON else ""


@lru_cache(maxsize=2**16)
def stems(text: str) -> frozenset[str]:
    """Of the words that say something of a subject. `order` and `orders` have one stem."""
    return frozenset(filter(None, map(_stem, WORD.findall(text))))


@lru_cache(maxsize=2**16)
def _stem(word: str) -> str:
    if word[0].isdigit():
        return word if len(word) > 2 else ""
    plain = folded(word)
    is_slight = (len(plain) < 3 and word.isascii()) or plain in _TOO_COMMON
    return "" if is_slight else plain.removesuffix("s")[:_STEM]
