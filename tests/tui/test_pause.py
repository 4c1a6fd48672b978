"""The user takes the browser, and gives it back."""

import threading

import pytest

from browser_workbench.util.bundled import prompt
from tests.support.chat import call, tool_replies
from tests.support.chromium import loopback_launcher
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
