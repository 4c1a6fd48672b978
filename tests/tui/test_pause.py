"""The user takes the browser, and gives it back."""

import threading

import pytest

from browser_workbench.protocol.routines import Choices
from browser_workbench.util.bundled import prompt
from tests.support.chat import call, tool_replies
from tests.support.chromium import loopback_launcher
from tests.support.desk import Desk, with_debugging_port
from tests.support.site import Answer
from tests.support.snapshots import ref_in
from tests.support.workbench import workbench


@pytest.fixture
def windowless(monkeypatch, tmp_path):
    """A browser that is asked for a window starts as a second Chromium, which needs no display."""
    monkeypatch.setenv("BROWSER_WORKBENCH_CHROMIUM", loopback_launcher(tmp_path, "--headless"))


async def go_on(bench):
    await bench.until(lambda: bench.app.main.card.armed)
    await bench.press("enter")


async def test_a_pause_waits_for_the_step_keeps_the_cookies_and_drops_stale_calls(
    tmp_path, chat, site, windowless
):
    served = threading.Event()
    site.routes["/"] = lambda _: served.wait(60) and Answer("<h1>Hi</h1>", headers={"Set-Cookie": "who=ada"})
    async with workbench(tmp_path) as bench:
        chat.script(call("navigate", url=site.url))
        await bench.enter("Sign in")
        await bench.until(lambda: site.visits and bench.app.state.on_page)
        await bench.enter("/pause")
        await bench.sees("Pausing…")
        served.set()
        await bench.sees("the browser is yours", "with the same cookies")
        assert len(chat.requests) == 1
        assert site.visits[-1].headers["Cookie"] == "who=ada"

        await bench.enter("I have signed in")
        await bench.until(lambda: len(chat.requests) == 2)
        told = str(chat.requests[1]["messages"][-3:])
        assert prompt("handed-back") in told and "I have signed in" in told

        await bench.enter("/pause")
        await bench.sees("at the front")
        await go_on(bench)
        await bench.sees("Type to steer")
        chat.script(call("press", keys="Enter"), "In.")
        await bench.sees("Ask a follow-up")
        assert tool_replies(chat.requests[2])[-1].startswith("refused: skipped: the user paused")


async def test_a_question_offers_the_browser_and_a_stop_ends_a_pause(tmp_path, chat, site, windowless):
    async with workbench(tmp_path) as bench:
        chat.script(
            call("navigate", url=site.page("<button onclick='tell(1)'>Pay</button>")),
            call("ask_user", question="Please sign in."),
            call("observe"),
            lambda request: call("click", ref=ref_in(tool_replies(request)[-1], "Pay")),
        )
        await bench.enter("Pay the bill")
        await bench.sees("Please sign in.", "❯ Use the browser yourself")
        await go_on(bench)
        await bench.sees("the browser is yours", "Please sign in.")
        await go_on(bench)
        await bench.sees("Clicked Pay")
        assert site.told == [1] and prompt("handed-back") in str(chat.requests[2])

        await bench.enter("/pause")
        await bench.sees("the browser is yours")
        await bench.press("ctrl+c")
        await bench.sees("Stopped", "Ask a follow-up")
        assert not bench.app.asker.open


async def test_what_the_user_does_meanwhile_is_told_to_the_model_and_saved(tmp_path, monkeypatch, chat, site):
    page = """<label>Password <input type=password></label> <button onclick="this.after('Unlocked')">Unlock</button>
    <a href=/echo?text=Paid>Pay</a>"""
    launcher, address = with_debugging_port(loopback_launcher(tmp_path, "--headless"), tmp_path)
    monkeypatch.setenv("BROWSER_WORKBENCH_CHROMIUM", launcher)
    async with workbench(tmp_path, browser="headed") as bench:
        chat.script(
            call("navigate", url=site.page(page)),
            call("ask_user", question="Please unlock it."),
            call("click", ref='link "Pay"'),
            "Paid.",
        )
        await bench.enter("Settle the bill")
        await bench.sees("Please unlock it.", "❯ Use the browser yourself")
        await go_on(bench)
        await bench.sees("the browser is yours")
        desk = await Desk.at(address())
        await desk.look_at(site.url)
        await desk.fill("input", "tr0ub4dor-x")
        await desk.click("button")
        await desk.close()
        await go_on(bench)
        await bench.sees("Ask a follow-up")
        told = str(chat.requests[2]["messages"])
        assert "- Typed a password into Password\\n- Clicked Unlock" in told
        assert "tr0ub" not in str(chat.requests)
        draft = await bench.app.client.routines.draft(bench.app.session.id, Choices())
        steps = " ".join(step.words for step in draft.steps if step.treatment != "drop")
        assert [steps.count(name) for name in ("Unlock", "Pay")] == [1, 1]
        assert "secrets set password" in str(draft.warnings) and "not recorded" not in str(draft.warnings)
