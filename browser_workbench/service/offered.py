"""The tools that an outside client may call. It has its own files, shell and way to finish."""

from typing import Any

from ..protocol.refusals import Refusal
from ..session.hosted import HostedSession
from ..tools.dispatcher import Outcome
from ..tools.tool import AnyTool
from ..util.text import one_line

GROUPS = ("page", "collect")


def offered(session: HostedSession) -> dict[str, AnyTool]:
    tools = session.run.dispatcher.tools.values()
    return {tool.name: tool for group in GROUPS for tool in tools if tool.group == group}


async def call_offered(session: HostedSession, name: str, arguments: dict[str, Any]) -> Outcome:
    if name in (tools := offered(session)):
        return await session.call(name, arguments)
    refusal = Refusal("unknown_tool", f"there is no {one_line(name)!r}. Use one of: {', '.join(tools)}.")
    return Outcome(str(refusal), refusal=refusal)
