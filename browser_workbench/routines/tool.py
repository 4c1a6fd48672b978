"""`run_routine`. The replay's modules load only for a user who has routines."""

from dataclasses import replace
from functools import partial

from ..protocol.replies import Reply
from ..protocol.sequences import RunRoutine
from ..tools.dispatcher import Dispatcher
from ..tools.tool import AnyTool, Tool, ToolContext


def routine_tool(dispatcher: Dispatcher) -> AnyTool:
    """Only the agent is told of the routines. A saved step may call one too."""
    context, tool = dispatcher.context, Tool(RunRoutine, partial(_run, dispatcher), group="routines")
    if not context.guard.scripted and (context.store.folder / "routines").is_dir():
        from .agent_runs import listing

        if listed := listing(context):
            return tool.described_further(f"\n{listed}")
    return replace(tool, is_offered=False)


async def _run(dispatcher: Dispatcher, context: ToolContext, wanted: RunRoutine) -> Reply:
    from .agent_runs import run

    return await run(dispatcher, context, wanted)
