import asyncio
import signal

import pytest

from browser_workbench.service.caller import current_caller
from browser_workbench.session.held import HeldSession
from browser_workbench.session.session import AgentWork, SessionConfig
from browser_workbench.util.errors import UsageError
from tests.support.chat import call


async def test_a_run_that_cannot_be_set_up_still_gets_its_ending(runtime, chat, monkeypatch):
    monkeypatch.setattr("browser_workbench.session.runtime.built_in_toolsets", lambda _: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        await runtime.start("Anything", current_caller())
    assert (await runtime.store.sessions.find("last")).status == "failed"


async def test_a_message_that_no_model_would_read_is_refused(runtime):
    held = await HeldSession.start(runtime, "Tools", current_caller(), kind="mcp")
    with pytest.raises(UsageError, match="No model reads"):
        await runtime.followup(held.session.session_id, "Hurry", current_caller())
    assert "cut short" not in (await held.call("wait", {"seconds": 0.01})).text


async def test_a_quick_followup_is_not_undone_by_the_earlier_runs_tidying(runtime, chat):
    ended, tidied = asyncio.Event(), asyncio.Event()

    class SlowToTidy(AgentWork):
        async def close(self):
            ended.set()
            await tidied.wait()
            await super().close()

    first = await runtime.start("One", current_caller(), SessionConfig(SlowToTidy()))
    chat.script("Done.")
    await ended.wait()
    following = asyncio.create_task(runtime.followup(first.session_id, "Two", current_caller()))
    async for batch in runtime.store.events.subscribe(first.session_id):
        if any(event.type == "session.followup" for event in batch):
            break
    for _ in range(20):  # the follow-up's own reads take turns with these
        await runtime.store.sessions.find("last")
    tidied.set()
    await first.wait()
    await following
    assert runtime.browsers.of(first.session_id).running


def test_closing_the_terminal_stops_the_task_in_good_order(cli, chat):
    chat.script(call("wait", seconds=300))
    running = cli.start("run", "Wait")
    chat.next_request()
    running.send_signal(signal.SIGHUP)
    assert running.wait(60) == 130
    assert cli.events()[-1]["type"] == "session.cancelled"


async def test_a_tilde_that_names_no_user_is_part_of_the_name(runtime, tmp_path):
    held = await HeldSession.start(
        runtime, "Tools", current_caller({"output_dir": "~nobody-at-all/x"}), kind="mcp"
    )
    assert held.session.context.output.path.parent == tmp_path / "work/~nobody-at-all/x"


async def test_a_proxys_password_and_a_headers_token_are_kept_out_of_replies(runtime):
    given = {"proxy": "me:proxy-pass-31@127.0.0.1:9", "cdp_header": ["Authorization: Bearer header-token-77"]}
    held = await HeldSession.start(runtime, "Tools", current_caller(given), kind="mcp")
    refusal = await held.call("proxy-pass-31 header-token-77", {})
    assert "there is no '*** ***'" in refusal.text
