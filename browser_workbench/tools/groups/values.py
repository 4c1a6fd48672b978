"""`read_value`, by which a routine learns where a value comes from."""

from pydantic import Field

from ...cdp import CdpError
from ...page.locator import find_value
from ...page.step import browser_fault, refusing
from ...protocol.actions import Arguments, Ref
from ...protocol.effects import ValueRead
from ...protocol.replies import Reply
from ..acting import check_shown
from ..tool import AnyTool, Tool, ToolContext


class ReadValue(Arguments):
    tool = "read_value"
    changes_site = False
    name: str = Field(pattern=r"^\w{1,40}$")
    text: str = Field(max_length=10_000)
    near: str | None = None
    ref: Ref | None = None


def tools(context: ToolContext) -> list[AnyTool]:
    return [Tool(ReadValue, _read_value)]


async def _read_value(context: ToolContext, read: ReadValue) -> Reply:
    try:
        driver = await context.driver()
        await check_shown(context, driver)
        tab = await driver.tab()
        async with refusing(tab):
            target = await find_value(tab, " ".join(read.text.split()), read.near, read.ref)
    except CdpError as error:
        raise browser_fault(error) from error
    return Reply((ValueRead(name=read.name, text=read.text),), targets=(target,))
