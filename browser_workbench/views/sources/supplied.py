"""What a model put into a call. If the same comes back later, that is an echo and no source."""

import ast
import re
import warnings
from collections.abc import Iterator
from typing import Any

from ...protocol.events.tool import ToolStarted

COMPUTATIONS = ("run_code", "browser_script", "exec_command", "write_stdin", "python")
_STAY_WITH_US = (
    *("done", "update_plan", "ask_user", "load_tools", "connect_server", "browser", "remember", "view_image"),
    *(
        "spawn_agent",
        "wait_agent",
        "list_agents",
        "close_agent",
        "followup_task",
        "send_input",
        "send_message",
    ),
)
"""Their arguments reach no page or file."""
_ONLY_CHOOSE = (
    *("observe", "screenshot", "wait", "click", "hover", "scroll", "drag", "check", "select", "select_text"),
    *("read_value", "collect", "read_file", "list_files", "search_files", "search", "fill", "steps"),
)
"""These pick among what is there, or leave the work to calls of their own. Their arguments never come back."""
_SETTINGS = ("ref", "url", "tab", "id", "timeout", "wait", "seconds", "limit", "count")
"""No text of the model's. An address is dealt with apart."""
_PYTHON = ("run_code", "browser_script", "python")
_NEVER_PRINTED = ("round", "sleep", "split", "rsplit", "startswith", "endswith", "ljust", "rjust")
"""Functions whose last argument is no part of what they return."""


def supplied_in(call: ToolStarted) -> list[str]:
    if call.name in _STAY_WITH_US or call.name in _ONLY_CHOOSE:
        return []
    if isinstance(call.arguments, str):
        return [call.arguments]
    if call.name in _PYTHON and isinstance(code := call.arguments.get("code"), str):
        return _literals(code)
    return texts_in({name: value for name, value in call.arguments.items() if name not in _SETTINGS})


def address_in(call: ToolStarted) -> str:
    url = call.arguments.get("url") if isinstance(call.arguments, dict) else None
    return url if isinstance(url, str) else ""


def keys_in(call: ToolStarted) -> tuple[str, bool] | None:
    """The characters that it types, and whether they follow those before."""
    match call.name, call.arguments:
        case "type", {"text": str(text), **others}:
            return text, bool(others.get("append"))
        case "press", {"keys": str(keys)}:
            return re.sub(r"\s|[A-Z]\w+", "", keys), True  # without named keys, such as `Enter`
    return None


def texts_in(arguments: Any) -> list[str]:
    texts, waiting = [], [arguments]
    while waiting:
        match waiting.pop():
            case dict(fields):
                waiting += [*fields, *fields.values()]
            case list(items):
                waiting += items
            case str(value) | int(value) | float(value) if not isinstance(value, bool):
                texts.append(str(value))
    return texts


def _literals(code: str) -> list[str]:
    """Those that could reach the output. An index, a format and what is only compared cannot."""
    try:
        with warnings.catch_warnings(action="ignore"):
            waiting: list[ast.AST] = [ast.parse(code)]
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return [code]
    texts = []
    while waiting:
        node = waiting.pop()
        if isinstance(node, ast.Constant):
            texts += texts_in(node.value)
        elif isinstance(node, ast.UnaryOp) and isinstance(node.operand, ast.Constant):
            texts.append(ast.unparse(node))
        waiting += _flowing_into(node)
    return texts


def _flowing_into(node: ast.AST) -> Iterator[ast.AST]:
    match node:
        case ast.Subscript(value=value) | ast.FormattedValue(value=value):
            yield value
        case ast.Compare():
            yield from (each for each in ast.iter_child_nodes(node) if not isinstance(each, ast.Constant))
        case ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name), args=[*others, ast.Constant()]) if (
            name in _NEVER_PRINTED and (others or name != "round")
        ):
            yield from (node.func, *others)
        case _:
            yield from ast.iter_child_nodes(node)
