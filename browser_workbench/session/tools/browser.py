"""`browser`: the model's side of the control plane. It has no argument that could choose a browser."""

from functools import partial
from typing import TYPE_CHECKING, Literal

from ...protocol.actions import Arguments, Tabs
from ...protocol.effects import Output
from ...protocol.refusals import Refusal
from ...protocol.replies import Reply
from ...tools.acting import act
from ...tools.tool import AnyTool, Tool, ToolContext
from ...util.errors import WorkbenchError
from ..browser_session import BrowserSession
from ..control import Control

if TYPE_CHECKING:
    from ..runtime import Runtime

_SAFE_ACTIONS = "With `tabs`: switch, release or close the task's; claim the user's, who is asked; leave other tasks' alone."


class Browser(Arguments):
    tool = "browser"
    action: Literal["status", "connect", "ownership", "logs", "recover"] = "status"


def tools(runtime: "Runtime", context: ToolContext) -> list[AnyTool]:
    return [Tool(Browser, partial(_control, runtime), group="browser")]


async def _control(runtime: "Runtime", context: ToolContext, wanted: Browser) -> Reply:
    pages = context.pages  # which are another session's while it has lent them
    control = Control(
        runtime, context.options, pages.journal.session_id if isinstance(pages, BrowserSession) else ""
    )
    told: list[str] = []
    match wanted.action:
        case "ownership":
            listed = await act(context, Tabs(action="list"))
            return Reply((Output(text=_SAFE_ACTIONS), *listed.effects))
        case "logs":
            return Reply.plain("\n".join(await control.logs()) or "Nothing yet.", "Read the browser's log")
        case "connect":
            await context.driver()
        case "recover":
            try:
                told = await control.recover()
            except WorkbenchError as error:
                raise Refusal((await control.status()).state, str(error)) from error
    status = await control.status()
    lines = [*told, f"browser: {status.label or status.browser}", f"state: {status.state}"]
    if status.next_step:
        lines.append(f"next: {status.next_step}")
    return Reply.plain("\n".join(lines), f"Checked the browser: {status.state.replace('_', ' ')}")
