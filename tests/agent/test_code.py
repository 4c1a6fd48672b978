"""`run_code` in the agent's loop: steering it, and going on after its run has ended."""

import json

import pytest

from browser_workbench.protocol.events.tool import ToolFinished, ToolStarted
from browser_workbench.tools.code.kept import take_variables
from tests.support.chat import call, tool_replies
from tests.support.waiting import until

GONE = "variables of your earlier code are gone"
ENDLESS = "n = 0\nwhile True:\n  try:\n    page.click('Add')\n    n += 1\n  except Exception: pass"


def offered(request):
    return [tool["function"]["name"] for tool in request["tools"]]


async def has_stopped(agents):
    return "run_code" in [each.name for each in await agents.logged(ToolFinished)]


async def test_it_is_in_the_first_request_unless_the_run_is_bounded(agents, chat):
    chat.script("Hello.", call("run_code", code="print(1)"), "Hello.")
    await agents.finish()
    await agents.finish(mode="bounded")
    assert "run_code" in offered(chat.requests[0]) and "run_code" not in offered(chat.requests[1])
    assert tool_replies(chat.requests[-1])[-1].startswith("refused: unknown_tool")


async def test_a_follow_up_has_the_variables_or_is_told_that_they_are_gone(agents, chat):
    chat.script(
        call("run_code", code="total = 41"),
        "Kept.",
        call("run_code", code="print(total + 1)"),
        "Added.",
        *["Well."] * 3,
    )
    await agents.finish()
    await agents.go_on("Add one")
    assert tool_replies(chat.requests[-1])[-1] == "ok\n> 42" and GONE not in json.dumps(chat.requests)
    await agents.go_on("Thanks")
    assert take_variables(agents.run.session_id), "as when another process resumes it"
    for _ in range(2):
        await agents.go_on("And again")
        assert json.dumps(chat.requests[-1]).count(GONE) == 1


@pytest.mark.parametrize("how", ["steer", "pause"])
async def test_the_user_stops_it_between_two_steps(agents, chat, site, how):
    chat.script(
        call("navigate", url=site.page("<button onclick='tell(1)'>Add</button>")),
        call("run_code", code=ENDLESS),
        call("run_code", code="print(n)"),
        "Stopped.",
    )
    await agents.start()
    await site.until_told(2)
    if how == "steer":
        await agents.steer("Enough")
    else:
        await agents.runtime.pause(agents.run.session_id)
        await until(lambda: has_stopped(agents))
        await agents.runtime.unpause(agents.run.session_id)
    await agents.ending()
    clicks = [each.name for each in await agents.logged(ToolFinished)].count("click")
    *_, stopped, count = tool_replies(chat.requests[-1])
    assert "stopped partway" in stopped and "the user" in stopped and f"{clicks} actions" in stopped
    assert count == f"ok\n> {clicks}"


async def test_a_resume_is_told_how_far_the_code_had_come(agents, chat, site):
    chat.script(
        call("navigate", url=site.page("<button onclick='tell(1)'>Add</button>")),
        call("run_code", code="page.click('Add')\npage.click('Add')\npage.wait(300)"),
        "Well.",
    )
    await agents.start()
    await agents.until_logged(ToolStarted, 5)
    agents.run.cancel()
    await agents.ending()
    await agents.go_on()
    reply = tool_replies(chat.requests[-1])[-1]
    assert reply.startswith("refused: outcome_unknown") and "Clicked Add; Clicked Add" in reply
    assert GONE in json.dumps(chat.requests[-1])
