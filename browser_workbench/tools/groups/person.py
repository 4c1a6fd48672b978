"""`ask_user`."""

from pydantic import Field

from ...protocol.actions import Arguments
from ...protocol.refusals import Refusal
from ...protocol.replies import Reply
from ..tool import AnyTool, Tool, ToolContext


class AskUser(Arguments):
    tool = "ask_user"
    question: str = Field(min_length=1, max_length=4000)
    choices: tuple[str, ...] = Field((), max_length=12)


def tools(context: ToolContext) -> list[AnyTool]:
    return [Tool(AskUser, _ask)]


async def _ask(context: ToolContext, ask: AskUser) -> Reply:
    answer = await context.person.ask(ask.question, ask.choices)
    if answer is None:
        raise Refusal(
            "no_one_to_ask",
            "no one can be asked in this run. Go on if the task allows a safe choice, and say which you made. "
            "Otherwise call done with success=false, and say what you need.",
        )
    return Reply.plain(f"The user answered: {answer}", "Asked you a question")
