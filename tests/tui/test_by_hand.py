"""What the user does in a window of the service's: a sign-in, and a recording that outlasts its workbench."""

from contextlib import AsyncExitStack

import pytest

from browser_workbench.browsers.profiles import ManagedProfiles
from tests.support.chat import call
from tests.support.chromium import loopback_launcher
from tests.support.desk import Desk, with_debugging_port
from tests.support.site import Answer
from tests.support.waiting import until
from tests.support.workbench import workbench

FORM = "<form method=post action=/in><label>Password <input type=password name=key></label><button>Enter</button></form>"


@pytest.fixture
def sign_in(tmp_path, site, monkeypatch):
    launcher, address = with_debugging_port(loopback_launcher(tmp_path, "--headless"), tmp_path)
    monkeypatch.setenv("BROWSER_WORKBENCH_CHROMIUM", launcher)
    monkeypatch.setenv("DISPLAY", ":none")
    site.page(FORM)
    site.routes["/in"] = lambda _: Answer("<h1>Welcome</h1>", headers={"Set-Cookie": "who=ada; HttpOnly"})

    async def by_hand():
        desk = await Desk.at(await until(address))
        await desk.look_at(site.url)
        await desk.fill("input", "tr0ub4dor-x")
        await desk.click("button")
        await until(lambda: any(visit.path == "/in" for visit in site.visits))
        return desk

    return by_hand


async def test_a_sign_in_is_asked_for_and_kept_as_a_profile(tmp_path, chat, site, sign_in, store):
    chat.script(call("navigate", url=site.url), call("ask_user", question="The bills need it.", sign_in=True))
    async with workbench(tmp_path, uses_service=True, browser="headed") as bench:
        await bench.enter("Fetch the bill")
        await bench.sees("Sign in to 127.0.0.1", "The bills need it.")
        await bench.enter("tr0ub4dor-x")
        await bench.told("That was not sent")
        assert bench.app.main.composer.past == ["Fetch the bill"]
        await bench.sees("❯ Show me the page")
        await bench.confirm()
        await bench.sees("❯ I have signed in")
        await (await sign_in()).close()
        await bench.confirm()
        await bench.sees("You signed in to 127.0.0.1", "Type to steer the agent...")
        await bench.enter("Only this month's")  # the offer takes no steer for its answer
        await bench.sees("pending", "❯ Keep it in a profile")
        await bench.confirm()
        await bench.sees("Keep the sign-in")
        await bench.enter("bills")
        await bench.told("F2 chooses the profile")
        assert not bench.app.asker.open
    assert [each.id for each in await ManagedProfiles(store.folder).list()] == ["bills"]
    assert "tr0ub" not in str(chat.requests)


@pytest.mark.parametrize("is_left", [False, True])
async def test_a_recording_is_saved_with_its_password_by_its_own_workbench_or_the_next(
    tmp_path, site, sign_in, is_left
):
    async with AsyncExitStack() as opened:
        bench = await opened.enter_async_context(workbench(tmp_path, uses_service=True))
        await bench.enter(f"/record enter {site.url}")
        await bench.sees("Do the task in the browser")
        if is_left:
            await bench.press("ctrl+q")
            await bench.sees("(records until you finish)")
            await bench.press("enter")
            await opened.aclose()
        await (await sign_in()).close()
        if is_left:
            bench = await opened.enter_async_context(workbench(tmp_path, uses_service=True))
            await bench.sees("Recording of enter", "❯ ○ Choose a model")
            await bench.press("down", "enter")
        await bench.sees("Clicked Enter", "❯ Finish")
        await bench.confirm()
        await bench.sees("Review the routine")
        await bench.press("enter")
        await bench.sees("Save as a routine")
        await bench.press("enter")
        await bench.sees("Saved")
        await bench.press("escape")
        await bench.sees("Store the password that you typed?")
        await bench.press("enter")
        if is_left:
            await bench.sees("Type it once more")
            await bench.enter("tr0ub4dor-x")
        await bench.told("Stored as the secret")
        assert "tr0ub" not in (await bench.app.client.routines.get("enter", bench.app.caller())).text
    assert "tr0ub4dor-x" in "".join(each.read_text() for each in (tmp_path / "state").glob("*credentials*"))
