"""The steps of `browser do` and `browser action`, from a command line's words to the calls that they mean."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise, takewhile
from typing import Any

from ..protocol.actions import ref_fields
from ..protocol.messages import ToolDefinition
from ..protocol.refusals import Refusal
from ..protocol.target_words import ORDINAL, QUOTED, ROLES, parse_target, plain_ref, unquoted
from ..util.text import one_line
from .action_words import ActionParser, Quoted, page_models

SHORTHANDS = {
    "open": "navigate",
    "open-url": "navigate",
    "back": "navigate back",
    "forward": "navigate forward",
    "reload": "navigate reload",
    "snapshot": "observe",
    "find": "observe",
    "read": "observe --format text",
    "uncheck": "check --no-checked",
}
_TAKE_SEVERAL = ("click", "check")
_PICTURE = re.compile(r".+\.(jpe?g|png)", re.IGNORECASE)
_TOKEN = re.compile(
    rf"""[^\S\n]*(?:(?P<end>[;\n]|\Z)|(?P<flag>--[\w-]+)=(?=["'])|(?P<quoted>{QUOTED})|(?P<bare>[^\s;"'][^\s;]*))""",
    re.DOTALL,
)

Step = dict[str, Any]
"""A tool's arguments, with its name under `tool`."""


def split_steps(arguments: Sequence[str], names: Sequence[str]) -> list[list[str]]:
    """Each argument holds one step or several. Or the shell has already split a single step into its words."""
    known = {*names, *SHORTHANDS}
    if len(arguments) > 1 and arguments[0] in known and arguments[1].partition(" ")[0] not in known:
        return [[*arguments]]
    return [_with_targets(words) for text in arguments for words in _tokenized(text) if words]


def _tokenized(text: str) -> Iterator[list[str]]:
    words: list[str] = []
    position = 0
    while position < len(text):
        if not (found := _TOKEN.match(text, position)):
            unclosed = one_line(text[position:], 40)
            raise Refusal("invalid_arguments", f"the quote at {unclosed} is not closed. Nothing was done.")
        if found["end"] is not None:
            yield words
            words = []
        else:
            words.append(
                Quoted(unquoted(found["quoted"])) if found["quoted"] else found[found.lastgroup or 0]
            )
        position = found.end()
    yield words


def _with_targets(words: list[str]) -> list[str]:
    """`button "Delete" in "Invoice 17"` becomes one word."""

    def is_bare(index: int, among: frozenset[str] | set[str]) -> bool:
        return index + 1 < len(words) and not isinstance(words[index], Quoted) and words[index] in among

    def description(start: int) -> tuple[str, int]:
        word = words[start]
        if is_bare(start, ROLES) and (isinstance(name := words[start + 1], Quoted) or name[0].isupper()):
            return f"{word} {Quoted(name).as_target}", start + 2
        is_name = isinstance(word, Quoted) or not (word in ROLES or plain_ref(word))
        return Quoted(word).as_target if is_name else plain_ref(word) or word, start + 1

    joined, index = words[:1], 1
    while index < len(words):
        target, end = description(index)
        while is_bare(end, {"in"}):
            place, end = description(end + 1)
            target += f" in {place}"
        if end < len(words) and not isinstance(words[end], Quoted) and ORDINAL.fullmatch(words[end]):
            target, end = f"{target} {words[end]}", end + 1
        joined.append(words[index] if end == index + 1 else Quoted(target))
        index = end
    return joined


def steps_of(words: Sequence[str], tools: Mapping[str, ToolDefinition]) -> list[Step]:
    """One step of a command line. It is several if it names several targets."""
    name, *implied = SHORTHANDS.get(words[0], words[0]).split() or [""]
    given = [*words[1:]]
    if name not in tools:
        offered = ", ".join(sorted({*tools, *SHORTHANDS}))
        raise Refusal("unknown_tool", f"there is no {one_line(name)!r}. Use one of: {offered}.")
    if name == "fill":
        return [{"tool": name, "fields": _fields([word for word in given if word != "--"])}]
    first = given[0] if given else ""
    if words[0] == "read" and first and not first.startswith("--"):
        given.insert(0, "--scope")
    elif name == "screenshot" and _PICTURE.fullmatch(first):
        given.insert(0, "--output")
    elif name == "dialog" and first in ("accept", "dismiss"):
        given[0] = "--accept" if first == "accept" else "--no-accept"
    elif name == "press" and not any(word.startswith("--") for word in given):
        given = [Quoted(" ".join(given))] if given else []
    targets = _leading_targets(given) if name in _TAKE_SEVERAL else []
    lines = [[target, *given[len(targets) :]] for target in targets] or [given]
    parser, refs = ActionParser(tools[name]), ref_fields(page_models()[name])
    return [
        {"tool": name}
        | {key: _plain(value, key in refs) for key, value in parser.arguments([*implied, *line]).items()}
        for line in lines
    ]


def _leading_targets(words: list[str]) -> list[str]:
    """None if two bare words meet, as they are more likely one name that lacks its quotes."""
    targets = [*takewhile(lambda word: isinstance(word, Quoted) or not word.startswith("--"), words)]
    is_clear = all(any(map(_is_plainly_a_target, pair)) for pair in pairwise(targets))
    return targets if is_clear else []


def _is_plainly_a_target(word: str) -> bool:
    return isinstance(word, Quoted) or bool(plain_ref(word)) or parse_target(word).element != {"name": word}


def _fields(words: list[str]) -> list[dict[str, str]]:
    if not words or len(words) % 2:
        raise Refusal(
            "invalid_arguments",
            '`fill` takes a field and its value, then the next: fill "Name" "Ada" "Gift wrap" on. '
            "Quote text that has spaces.",
        )
    pairs = zip(words[::2], words[1::2], strict=True)
    return [{"ref": _plain(field, is_target=True), "value": str(value)} for field, value in pairs]


def _plain(value: Any, is_target: bool) -> Any:
    if isinstance(value, Quoted):
        return value.as_target if is_target else str(value)
    return [_plain(each, is_target) for each in value] if isinstance(value, list) else value
