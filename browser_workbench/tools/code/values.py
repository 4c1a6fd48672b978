"""What passes between code and a step: arguments that a tool can take, and values that code may have."""

from collections.abc import Sequence
from datetime import date
from decimal import Decimal
from pathlib import PurePath
from typing import Any

import pydantic_monty as monty

from ...protocol.actions import Arguments, ref_fields
from ...protocol.target_words import written_within
from ...util.redaction import redact
from ...util.text import well_formed
from ..tool import AnyTool
from .sandbox import Raised

_MOST_CHARACTERS = 2_000_000
"""In one call's arguments, which go to the log before anything checks them."""
_DEEPEST = 200
_LISTS = ("values", "paths", "modifiers", "fields")
_POSITIONS = {"collect": ("text", "file"), "page.wait": ("text", "gone", "seconds")}


class NodeRef(str):
    """A node's ref, which means nothing as a text or an address."""


def from_code(name: str, args: Sequence[Any], keywords: dict[str, Any]) -> tuple[list[Any], dict[str, Any]]:
    """As JSON could hold them."""
    room = _MOST_CHARACTERS

    def plain(value: object, depth: int) -> Any:
        nonlocal room
        room -= 10 + (len(value) if isinstance(value, str) else 0)
        if room < 0 or depth > _DEEPEST:
            raise ValueError("these are too large")
        match value:
            case None | str() | bool() | float():
                return value
            case int():
                return int(str(value))  # raises for one that is too long to write
            case dict():
                return {key_of(key): plain(each, depth + 1) for key, each in value.items()}
            case list() | tuple() | set():
                return [plain(each, depth + 1) for each in value]
            case date():
                return value.isoformat()
            case Decimal() | PurePath():
                return plain(str(value), depth)
            case monty.MontyClassProxy(name="Node", attributes={"ref": str(ref)}) if ref:
                return NodeRef(plain(ref, depth))
            case monty.MontyClassProxy(name="Node", attributes={"role": role}):
                raise ValueError(f"this {role} has no ref; find a control in it")
        raise ValueError(f"a {getattr(value, 'name', type(value).__name__)} is none of those")

    def key_of(key: object) -> str:
        return text if isinstance(text := plain(key, _DEEPEST), str) else str(text)

    try:
        return plain(args, 0), plain(keywords, 0)
    except ValueError as error:
        raise Raised(TypeError(f"{name} takes texts, numbers, lists and nodes: {error}")) from None


def arguments_of(name: str, tool: AnyTool, args: list[Any], keywords: dict[str, Any]) -> dict[str, Any]:
    """By the tool's names for them."""
    within = keywords.pop("within", None)
    if name == "page.wait" and args and isinstance(args[-1], int | float) and "seconds" not in keywords:
        keywords["seconds"] = args.pop()
    names = _POSITIONS.get(name, tuple(tool.arguments.model_fields))
    if len(args) > len(names) or keywords.keys() & names[: len(args)]:
        raise Raised(TypeError(f"{name} takes, each once: {', '.join(names)}"))
    given = dict(zip(names, args, strict=False)) | keywords
    model: type[Arguments] = tool.arguments
    for key in given.keys() - {*ref_fields(model)}:
        check_no_node(key, given[key])
    if within is not None:
        if not given.get("ref"):
            raise Raised(TypeError("`within` goes with a target. `page.find` takes `row`"))
        given["ref"] = target_within(str(given["ref"]), within)
    return {
        key: [each] if key in _LISTS and isinstance(each, str | int) else each for key, each in given.items()
    }


def target_within(target: str, within: object) -> str:
    check_no_node("within", within)
    return target if within is None else written_within(target, str(within))


def check_no_node(what: str, value: object) -> None:
    if any(isinstance(each, NodeRef) for each in (value if isinstance(value, list) else [value])):
        raise Raised(TypeError(f"`{what}` takes no node. Give its .text, .name, .row or .url"))


def for_code(value: Any, depth: int = 0) -> Any:
    """Secrets go before code has it, since code could print one in a form that redaction does not know."""
    if depth > _DEEPEST:
        raise Raised(ValueError(f"the value is nested over {_DEEPEST} deep"))
    match value:
        case str():
            return well_formed(redact(value))
        case dict():
            return {for_code(key): for_code(each, depth + 1) for key, each in value.items()}
        case list() | tuple():
            return [for_code(each, depth + 1) for each in value]
        case int() | float() if (masked := redact(str(value))) != str(value):
            return masked
    return value
