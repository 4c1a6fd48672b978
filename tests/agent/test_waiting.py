"""An agent that watches a page is not one that is stuck."""

import pytest

from browser_workbench.agent import calls
from browser_workbench.protocol.events.session import SessionDone
from browser_workbench.protocol.events.tool import ToolStarted
from browser_workbench.util.bundled import prompt
from tests.support.chat import call, tool_replies

PAUSE = call("wait", seconds=0.2)
RELOAD = call("navigate", url="reload")
PRESS = call("click", ref='button "Check"')


@pytest.fixture
def opening(site):
    site.routes["/"] = "<p>Sold out</p><button onclick='void 0'>Check</button>"
    return call("navigate", url=site.url)


@pytest.mark.parametrize(
    "cycle",
    [
        [PAUSE],
        [call("wait", text="In stock", seconds=0.2)],
        [RELOAD, call("echo"), PAUSE],
        [call("steps", steps=[{"tool": "observe", "query": "Sold"}, {"tool": "wait", "seconds": 0.2}])],
    ],
    ids=["plain", "for text", "after a reload", "in steps"],
)
async def test_deliberate_waiting_goes_on(agents, chat, opening, cycle):
    chat.script(opening, *cycle * 9, "Still sold out.")
    assert await agents.finish() == SessionDone(result="Still sold out.")
    assert prompt("repeating") not in str(chat.requests[-1])


@pytest.mark.parametrize(
    "cycle",
    [
        [call("wait", seconds=0)],
        [call("echo"), call("wait", seconds=0.01)],
        [call("wait", text="Sold out", seconds=600)],
        [PRESS, PAUSE],
        [call("no_such_tool"), PAUSE],
    ],
    ids=["no length", "token", "text that is there", "pressing", "refused"],
)
async def test_a_loop_is_stopped_though_it_has_waits(agents, chat, opening, cycle):
    chat.script(opening, *cycle * 11, "Never reached.")
    assert "8 times to no effect" in (await agents.finish()).error


async def test_a_button_may_be_pressed_between_long_waits_up_to_the_limit(agents, chat, opening, monkeypatch):
    monkeypatch.setattr(calls, "_PAUSE_AFTER_ACTING_MS", 200)
    chat.script(opening, *[[PRESS, PAUSE]] * 12)
    assert "limit of 11 turns" in (await agents.finish(max_turns=11)).error


async def test_a_wait_of_hours_ends_at_its_text_or_at_a_pause(agents, chat, site):
    site.routes["/"] = (
        "<p>Sold out</p><script>setTimeout(() => document.body.innerText = 'In stock', 1500)</script>"
    )
    chat.script(
        call("navigate", url=site.url),
        call("wait", text="In stock", seconds=7000),
        call("wait", text="Cheaper", seconds=7000),
        "Looked again.",
    )
    run = await agents.start()
    await agents.until_logged(ToolStarted, 3)
    await agents.runtime.pause(run.session_id)
    await agents.runtime.unpause(run.session_id)
    assert await agents.ending() == SessionDone(result="Looked again.")
    _, found, paused = tool_replies(chat.requests[-1])
    assert found.startswith("ok") and "cut short" not in found and "cut short" in paused
