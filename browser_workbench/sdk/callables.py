"""The user's own functions: as tools, and as the one who approves."""

import asyncio
import inspect
import re
from collections.abc import Awaitable, Callable, Iterable
from typing import Any, get_type_hints

from pydantic import Field, PydanticUserError, create_model
from pydantic_core import to_json

from ..protocol.actions import Arguments
from ..protocol.events.permission import PermissionRequested, QuestionAsked
from ..protocol.messages import ToolDefinition
from ..protocol.sessions import CallerTool, Decision
from ..util.bundled import bundled
from ..util.errors import UsageError
from ..util.validation import compact_schema

Approve = Callable[[PermissionRequested], bool | Awaitable[bool]]


class CallbackAsker:
    def __init__(self, approve: Approve) -> None:
        self._approve = approve

    async def permission(self, session_id: str, request: PermissionRequested) -> Decision:
        return Decision("once" if await _call(self._approve, request) is True else "no")

    async def question(self, session_id: str, question: QuestionAsked) -> str | None:
        return None


def function_tools(functions: Iterable[Callable[..., Any]]) -> list[CallerTool]:
    taken = {path.stem for path in (bundled("prompts") / "tools").glob("*.md")}
    if callable(functions):
        raise UsageError("`tools` is a list of functions. Write tools=[function].")
    tools = [_tool(function) for function in functions]
    for tool in tools:
        if tool.definition.name in taken:
            raise UsageError(f"There is already a tool named {tool.definition.name}. Rename the function.")
        taken.add(tool.definition.name)
    return tools


def _tool(function: Callable[..., Any]) -> CallerTool:
    name = getattr(function, "__name__", "")
    if not re.fullmatch(r"[A-Za-z_]\w{0,63}", name, re.ASCII):
        raise UsageError(f"{function!r} cannot be a tool: the model needs its name. Define it with `def`.")
    parameters = list(inspect.signature(function).parameters.values())
    if any(each.kind not in (each.POSITIONAL_OR_KEYWORD, each.KEYWORD_ONLY) for each in parameters):
        raise UsageError(f"{name} cannot be a tool: each of its parameters must be one that takes a keyword.")
    try:
        hints = get_type_hints(function, include_extras=True)
        # Aliases, because a parameter may be called `json`, `copy` or anything else that a model has.
        fields: dict[str, Any] = {
            f"argument_{each.name}": (
                hints.get(each.name, Any),
                Field(... if each.default is each.empty else each.default, alias=each.name),
            )
            for each in parameters
        }
        arguments = create_model(name, __base__=Arguments, **fields)
        schema = compact_schema(arguments)
    except (NameError, PydanticUserError, RecursionError) as error:
        cause = str(error).partition("\n")[0]
        raise UsageError(
            f"{name} cannot be a tool: give its parameters types that JSON can hold. {cause}"
        ) from error

    async def call(given: Arguments) -> str:
        value = await _call(function, **{key.removeprefix("argument_"): each for key, each in given})
        if value is None or isinstance(value, str):
            return value or ""
        return to_json(value, fallback=str).decode()

    described = ToolDefinition(name=name, description=inspect.getdoc(function) or name, parameters=schema)
    return CallerTool(described, arguments, call)


async def _call(function: Callable[..., Any], /, *arguments: Any, **keywords: Any) -> Any:
    """A plain function gets a thread, so that the browser is still served while it blocks."""
    if inspect.iscoroutinefunction(function):
        return await function(*arguments, **keywords)
    value = await asyncio.to_thread(function, *arguments, **keywords)
    return await value if inspect.isawaitable(value) else value
