import pytest

from browser_workbench.protocol.errors import UsageError
from browser_workbench.runtime.hosted import HostedSession


async def test_a_run_that_cannot_be_set_up_still_gets_its_ending(runtime, chat, monkeypatch):
    monkeypatch.setattr("browser_workbench.runtime.runtime.built_in_tools", lambda _: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        await runtime.start("Anything", {})
    assert (await runtime.store.sessions.find("last")).status == "failed"


async def test_a_message_that_no_model_would_read_is_refused(runtime):
    session = await HostedSession.start(runtime, "Tools", {}, kind="mcp")
    with pytest.raises(UsageError, match="No model reads"):
        await runtime.followup(session.run.session_id, "Hurry", {})
    assert "cut short" not in (await session.call("wait", {"seconds": 0.01})).text
