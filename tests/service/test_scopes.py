"""What one caller's task can get from another's, in the real service."""

import gc
import os
import re
import shutil
import stat
import weakref
from contextlib import asynccontextmanager
from datetime import datetime
from zoneinfo import ZoneInfo

import psutil
import pytest

from browser_workbench.policy import passwords
from browser_workbench.protocol.tasks import AgentTask, DemoTask, HeldBrowserTask
from browser_workbench.service.caller import current_caller
from browser_workbench.service.client import open_client
from browser_workbench.service.routing import ServiceUse
from browser_workbench.service.runners import TaskRunner
from browser_workbench.util import scopes
from browser_workbench.util.errors import UsageError
from browser_workbench.util.redaction import conceal, redact
from tests.support.chat import call, tool_replies
from tests.support.passwords import NAME

FORM = """<input type=password aria-label=Password oninput='tell(this.value); echo.textContent = this.value'>
<p id=echo></p><p>Order 4711 of Zx9-lantern-77</p>"""
TYPED = "Tr0ub4dor&3x"
ZONE = "<script>document.write(Intl.DateTimeFormat().resolvedOptions().timeZone)</script>"


@asynccontextmanager
async def two_clients():
    async with open_client(service=ServiceUse.ALWAYS) as first, open_client() as second:
        yield first, second


async def finish(client, text, caller, **spec):
    session_id = await client.tasks.submit(AgentTask(caller=caller, text=text, **spec))
    return session_id, await client.tasks.wait(session_id)


async def test_callers_share_no_password_mask_zone_or_umask(chat, site, monkeypatch, tmp_path):
    (starters := tmp_path / "t").mkdir()
    with monkeypatch.context() as starter:
        starter.setenv("TMPDIR", str(starters))
        starter.setenv("TZ", "Pacific/Pago_Pago")
        async with open_client(service=ServiceUse.ALWAYS, preload=True):
            pass
    shutil.rmtree(starters)
    with monkeypatch.context() as own:
        for name, value in {"PIN": "4711", "PIN_DOMAIN": "127.0.0.1"}.items():
            own.setenv(f"BROWSER_WORKBENCH_SECRET_{name}", value)
        own.setenv("TZ", "Pacific/Pago_Pago")
        ada = current_caller()
    monkeypatch.setenv("TZ", "Pacific/Kiritimati")
    usual = os.umask(0o077)
    bob = current_caller({"allow": "shell"})
    os.umask(usual)
    url = site.page(FORM + ZONE)

    async with two_clients() as (adas, bobs):
        chat.script(call("navigate", url=url), call("type", ref="e1", text=TYPED), "Order 4711")
        signed_in, ending = await finish(adas, "Sign in", ada)
        assert ending.result == "Order <secret>pin</secret>"
        (name,) = set(re.findall(NAME, str(chat.requests[-1])))

        with pytest.raises(UsageError, match="did not keep"):
            await finish(bobs, f"Sign in with {name}", bob)
        chat.script(
            call("navigate", url=url),
            call("type", ref="e1", text=name),
            call("write_file", path="order.txt", content="4711"),
            call("exec_command", cmd="umask"),
            call("read_file", path=str(tmp_path / "state/service/lock")),
            "Order 4711",
        )
        days = {f"{datetime.now(ZoneInfo('Pacific/Kiritimati')):%Y-%m-%d}"}
        session_id, ending = await finish(bobs, "Read order 4711", bob)
        days.add(f"{datetime.now(ZoneInfo('Pacific/Kiritimati')):%Y-%m-%d}")
        page, typing, _, umask, reading = tool_replies(chat.requests[-1])
        assert (ending.result, (await bobs.history.find(session_id)).task) == (
            "Order 4711",
            "Read order 4711",
        )
        assert "Order 4711" in page and "Pacific/Kiritimati" in page and "0077" in umask
        assert typing.startswith("refused: unknown_secret") and site.told.count(TYPED) == 1
        assert reading.startswith("refused:") and "approval_required" not in reading
        (written,) = tmp_path.glob("output/*/order.txt")
        assert stat.S_IMODE(written.stat().st_mode) == 0o600 and written.parent.name[:10] in days
        assert re.search(r"Today is \w+, ([\d-]+)", str(chat.requests[-1]))[1] in days

        # In the first task's own pages, whoever goes on with it is shown neither value.
        chat.script(call("observe"), call("type", ref="e1", text=name), "Done")
        await finish(bobs, f"It was {TYPED}", bob, resume=signed_in)
        *_, page, typing = tool_replies(chat.requests[-1])
        assert name in page and "Order <secret>pin</secret>" in page and typing.startswith("ok")
        assert TYPED not in str(await bobs.history.read(signed_in))

        # This works in the browser that the other caller started, and its own masks hold there.
        monkeypatch.setenv("BROWSER_WORKBENCH_SECRET_CODE", "Zx9-lantern-77")
        monkeypatch.setenv("BROWSER_WORKBENCH_SECRET_CODE_DOMAIN", "127.0.0.1")
        held = await adas.tasks.submit(
            HeldBrowserTask(caller=current_caller(), title="Look", session_kind="test")
        )
        page = (await adas.held.call(held, "navigate", {"url": url})).text
        assert "of <secret>code</secret>" in page

        for client, caller in ((adas, ada), (bobs, bob)):  # a profile has one browser for both
            spec = HeldBrowserTask(
                caller=caller.with_options({"profile": "work"}), title="Look", session_kind="test"
            )
            page = (await client.held.call(await client.tasks.submit(spec), "navigate", {"url": url})).text
            assert caller.environment.get("TZ") in page


def test_a_scope_goes_with_its_caller_and_work_outside_any_masks_for_all():
    ada = scopes.Scope()
    with scopes.within(scopes.Scoping(ada, ())):
        conceal("only-ada-knows")
        password = weakref.ref(passwords.add(TYPED, is_common=False))
    with scopes.within(scopes.Scoping(scopes.Scope(), ())):
        assert redact("only-ada-knows") == "only-ada-knows" and not passwords.with_value(TYPED)
    assert redact("only-ada-knows") == "***" and password()
    del ada
    gc.collect()
    assert redact("only-ada-knows") == "only-ada-knows" and not password()


async def test_the_demos_shop_closes_with_the_last_demos_pages(runtime):
    def ports():
        return {each.laddr for each in psutil.Process().net_connections() if each.status == "LISTEN"}

    before, runner = ports(), TaskRunner(runtime)
    demo = await runner.submit(DemoTask(caller=current_caller()))
    demo.cancel()
    await demo.wait()
    runner.close_unused()
    assert ports() - before
    await runtime.forget([demo.session_id])
    runner.close_unused()
    assert ports() == before
