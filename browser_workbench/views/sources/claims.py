"""The values that a result states, each with the words around it. Its Markdown and JSON syntax states nothing."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import accumulate

from .values import Found, Value, values_in
from .words import STREET, counted_in, phrase, stems

_NEAR, _SENTENCE = 40, 300
_LONGEST_NAME, _MOST_NAME_WORDS = 300, 8
_SYNTAX = re.compile(
    r"""^[ \t>]*(?:[-*+]\ +)?(?:\#+\ +)?[*_]*(?:(?:Step\ )?\d{1,4}[.)]|Step\ \d+:|\(\d{1,2}\))(?=[*_]*\ +\S)
    | ^[ \t]*(?:```|~~~).*
    | (?<!\w)\[\^?\d{1,3}\](?![(]) | (?<=\w)\[\^\d+\] | \[\d{1,3}\](?=\()
    | &\#?\w+; | \x1b\[[0-?]*[\ -/]*[@-~] | \x1b\][^\x07\x1b\n]*
    | (?<![^\s(`"'*])(?:~?/|\.\.?/|[A-Za-z]:\\)[^\s`"'*]*[^\W\d][^\s`"'*]*
    | (?<![^\s(`"'*])(?<!://)[\w.-]+\.(?:csv|tsv|jsonl?|xlsx?|pdf|txt|md|png|jpe?g|zip|docx?)\b(?![/@]|\.\w)
    """,
    re.VERBOSE | re.MULTILINE,
)
"""List numbers, fences, footnotes, entities, escape codes, and the paths and names of files."""
_EMPHASIS = re.compile(r"[*`]|\\(?=\W)|(?<!\w)_+|_+(?!\w)")
_QUOTED = re.compile(
    r"""(?<![\w"])"([^"\n]+)"(?!\w)|“([^“”\n]+)”|„([^“”\n]+)[“”]|«([^«»\n]+)»|「([^「」\n]+)」
    |(?<![\w'’])['‘]((?:[^'‘’\n]|(?<=\w)['’](?=\w))+)(?<!\ )['’](?!\w)""",
    re.VERBOSE,
)
_FENCED = re.compile(r"^[ \t]*```([\w+#-]*) *\n(.*?)^[ \t]*```", re.MULTILINE | re.DOTALL)
_DATA_LANGUAGES = (
    "",
    "text",
    "txt",
    "plain",
    "plaintext",
    "markdown",
    "md",
    "csv",
    "tsv",
    "json",
    "jsonl",
    "yaml",
    "xml",
)
"""A block in any other language is a program, whose literals state nothing."""
_JSON_TOKEN = re.compile(r'"((?:[^"\\]|\\.)*)"(\s*:)?|-?\d[\d.eE+-]*|[{}\[\]]')
_JSON_CHARACTER = re.compile(r"\\u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w|\\u\w{4}|\\.|.", re.DOTALL)
_RULE = re.compile(r"\s*+\|?\s*+:?-+:?\s*+(\|\s*+:?-+:?\s*+)+\|?\s*+")
_NUMBERING = re.compile(r"\W*(no|nr|rank|row|index)?\W*", re.IGNORECASE)
_SENTENCE_END = re.compile(r"(?<=[^\W\d]{3}[.!?]) |(?<=\d[.!?]) (?=[A-Z])|[。;]")


@dataclass(frozen=True, slots=True)
class Claim:
    start: int
    end: int
    value: Value
    near: frozenset[str] = frozenset()
    """The stems of the words next to it, or of its column's or field's name."""
    around: frozenset[str] = frozenset()
    """Those of its sentence, row or object."""
    counts: str = ""
    """What follows it, such as `hours`."""
    parts: tuple["Claim", ...] = ()
    """The values inside a JSON string, which stand for it if it proves to be no name."""


def claims_in(result: str) -> list[Claim]:
    """In order. No two overlap."""
    if _is_json(result):
        return _in_json(result, 0)
    claims: list[Claim] = []
    for fenced in _FENCED.finditer(result):
        if is_json := _is_json(fenced[2]):
            claims += _in_json(fenced[2], fenced.start(2))
        if is_json or fenced[1].lower() not in _DATA_LANGUAGES:
            result = result[: fenced.start()] + " " * len(fenced[0]) + result[fenced.end() :]
    return sorted([*claims, *_in_prose(result)], key=lambda claim: claim.start)


def _in_prose(text: str) -> Iterator[Claim]:
    lines = _blanked(_SYNTAX, text).split("\n")
    offsets = accumulate((len(line) + 1 for line in lines), initial=0)
    headings: list[str] = []
    lead_in, row = "", 0
    for at, (line, offset) in enumerate(zip(lines, offsets, strict=False)):
        is_heading = "|" in line and at + 1 < len(lines) and bool(_RULE.fullmatch(lines[at + 1]))
        if is_heading or "|" not in line:
            headings, row = _cells(line) if is_heading else [], -1
        else:
            row += 1
        for start, end, value in _stated(line):
            before, after = line[max(0, start - _SENTENCE) : start], line[end : end + _SENTENCE]
            if row > 0 and headings:
                column = min(len(_cells(line[:start] + "x")), len(headings)) - 1
                if column == 0 and value.written == str(row) and _NUMBERING.fullmatch(headings[0]):
                    continue
                near = stems(headings[column])
            else:
                before, after = _SENTENCE_END.split(before)[-1], _SENTENCE_END.split(after)[0]
                near = stems(f"{before[-_NEAR:]} {after[: _NEAR // 2]}")
            around = stems(f"{before} {after}") or stems(lead_in)
            yield Claim(offset + start, offset + end, value, near, around, counted_in(after))
        if line.rstrip("* ").endswith(":") or line.startswith("#"):
            lead_in = line[-_SENTENCE:]


def _cells(row: str) -> list[str]:
    return row.strip().removeprefix("|").removesuffix("|").split("|")


def _stated(line: str) -> list[Found]:
    """Names and streets, and the values that are no part of one."""
    plain = _EMPHASIS.sub(lambda mark: " " * len(mark[0]), line)
    addresses = [each for each in values_in(line) if each[2].kind in ("url", "email")]
    for start, end, _ in addresses:  # an underscore in one is no emphasis
        plain = plain[:start] + line[start:end] + plain[end:]
    values = values_in(plain)
    whole = {(start, end) for start, end, _ in values}
    inside = {at for start, end, _ in values for at in range(start + 1, end)}
    phrases: list[Found] = []
    for quoted in _QUOTED.finditer(plain):
        words = quoted[quoted.lastindex or 0]
        start = quoted.start(quoted.lastindex or 0) + len(words) - len(words.lstrip())
        end = start + len(words.strip().rstrip(".,"))
        is_name = (start, end) not in whole and not {start, end} & inside and end - start <= _LONGEST_NAME
        if is_name and (name := phrase("name", re.sub(r"\]\(\S*\)", " ", plain[start:end]))):
            phrases.append((start, end, name))
    taken = {at for start, end, _ in phrases for at in range(start, end)}
    for each in STREET.finditer(plain):
        is_free = taken.isdisjoint(range(*each.span())) and not {*each.span()} & inside
        if is_free and (street := phrase("street", each[0])):
            phrases.append((*each.span(), street))
            taken.update(range(*each.span()))
    return sorted([*phrases, *(each for each in values if each[0] not in taken)], key=lambda each: each[0])


def _blanked(pattern: re.Pattern[str], text: str) -> str:
    return pattern.sub(lambda found: " " * len(found[0]), text)


def _is_json(text: str) -> bool:
    try:
        return isinstance(json.loads(text, parse_int=str), dict | list)
    except (ValueError, RecursionError):
        return False


@dataclass
class _Container:
    name: str
    """The key that it stands under."""
    key: str = ""
    words: set[str] = field(default_factory=set)
    claims: list[Claim] = field(default_factory=list)


def _in_json(text: str, offset: int) -> list[Claim]:
    """The text is read again token by token, since `json` tells no positions."""
    claims: list[Claim] = []
    open_ = [_Container("")]
    for token in _JSON_TOKEN.finditer(text):
        inner = open_[-1]
        name = inner.key or inner.name
        if token[0] in "{[":
            open_.append(_Container(name))
        elif token[0] in "}]":
            open_.pop()
            claims += [_among(claim, frozenset(inner.words | stems(inner.name))) for claim in inner.claims]
        elif token[2]:
            inner.key = re.sub("(?<=[a-z])(?=[A-Z])", " ", token[1])
        elif token[1] is None:
            # A third decimal in JSON is never a group of thousands.
            number = re.sub(r"(?<=\.\d{3})$", "0", token[0])
            start, end = (offset + at for at in token.span())
            inner.claims += [
                Claim(start, end, replace(value, written=token[0]), stems(name))
                for _, _, value in values_in(number)[:1]
            ]
            inner.words |= stems(token[0])
        else:
            inner.claims += _in_string(token[1], offset + token.start(1), stems(name))
            inner.words |= stems(token[1][:_SENTENCE])
    return sorted(claims, key=lambda claim: claim.start)


def _among(claim: Claim, around: frozenset[str]) -> Claim:
    others = claim.around | around - stems(claim.value.written)
    return replace(claim, around=others, parts=tuple(_among(part, around) for part in claim.parts))


def _in_string(written: str, offset: int, field_name: frozenset[str]) -> list[Claim]:
    """A short string that begins as a name does is taken for one. Any other is prose."""
    text = json.loads(f'"{written}"')
    places = [*accumulate(map(len, _JSON_CHARACTER.findall(written)), initial=offset)]
    parts = [
        replace(claim, start=places[claim.start], end=places[claim.end], near=claim.near | field_name)
        for claim in _in_prose(text)
    ]
    is_one_value = any(part.end - part.start == len(written) for part in parts)
    is_name = text[:1].isalpha() and not text[0].islower() and len(text.split()) <= _MOST_NAME_WORDS
    if is_name and not (is_one_value or _SYNTAX.search(text)) and (name := phrase("name", text)):
        return [Claim(offset, places[-1], name, field_name, parts=tuple(parts))]
    return parts
