"""The tools that need nothing but a session's context, a module for each group."""

from ..dispatcher import Dispatcher
from ..tool import Toolset
from . import collect, core, fetch, page, sequences, workspace
from .mcp_client import McpServers
from .script import Scripts
from .shell import Shell


def built_in_toolsets(dispatcher: Dispatcher) -> list[Toolset]:
    """In the order in which the model is told of them."""
    context = dispatcher.context
    return [
        Toolset([*page.tools(context), *sequences.tools(dispatcher)]),
        Toolset([*core.tools(context), *collect.tools(), *fetch.tools()]),
        Scripts(dispatcher),
        McpServers(context, dispatcher),
        Shell(),
        Toolset(workspace.tools()),
    ]
