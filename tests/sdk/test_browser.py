import asyncio
import inspect
import socket
import threading

import pytest

from browser_workbench import Browser, PageReply, Refusal, UsageError, WorkbenchError
from browser_workbench.page.actions import HANDLERS
from browser_workbench.protocol.effects import Snapshot
from browser_workbench.protocol.nodes import Node
from browser_workbench.session.pool import BrowserPool
from tests.support.chromium import loopback_launcher
from tests.support.examples import SHOP
from tests.support.processes import browsers_started_by
from tests.support.waiting import eventually, until


def test_each_page_action_is_a_method_with_its_arguments():
    for action in HANDLERS:
        parameters = inspect.signature(getattr(Browser, action.tool)).parameters
        assert set(parameters) - {"self"} == set(action.model_fields), action.tool


async def test_two_first_uses_start_one_runtime_and_one_browser(site, store, tmp_path):
    browser = Browser(chromium=loopback_launcher(tmp_path), state_dir=store.folder)
    _, page = await asyncio.gather(browser.navigate(site.page(SHOP)), browser.observe())
    assert page.ref("Search")
    assert (len(browsers_started_by(tmp_path)), len(await store.sessions.newest())) == (1, 1)
    with pytest.raises(Refusal) as raised:
        await browser.click("e999")
    assert raised.value.code == "stale_ref"
    assert (await browser.run_code("print(page.find('button')[0].name)")).printed == "Search"
    await asyncio.gather(browser.close(), browser.close())
    assert not browsers_started_by(tmp_path)
    with pytest.raises(UsageError, match="is closed"):
        await browser.observe()


async def test_a_profile_lasts_though_the_log_does_not(site, tmp_path):
    url = site.page("""<script>tell(document.cookie); document.cookie = "who=ada; max-age=999"</script>""")
    for _ in "ab":
        async with Browser(profile="work") as browser:
            await browser.navigate(url)
    assert site.told == ["", "who=ada"]
    assert [path.name for path in (tmp_path / "state").iterdir()] == ["profiles"]


async def test_a_close_that_fails_can_be_tried_again(tmp_path, monkeypatch):
    async def refuse(pool):
        raise WorkbenchError("The browser would not stop.")

    browser = Browser(chromium=loopback_launcher(tmp_path))
    await browser.tabs()
    with monkeypatch.context() as patch:
        patch.setattr(BrowserPool, "close", refuse)
        with pytest.raises(WorkbenchError, match="would not stop"):
            await browser.close()
    assert browsers_started_by(tmp_path)
    await browser.close()
    assert not browsers_started_by(tmp_path)


async def test_a_pending_call_ends_when_the_browser_dies_or_is_closed(site, tmp_path):
    async def pending(browser):
        await browser.navigate(site.page(SHOP))
        seen = len(site.visits)
        call = asyncio.create_task(browser.navigate(f"{site.url}/echo?delay=200000"))
        await asyncio.to_thread(eventually, lambda: any(v.path == "/echo" for v in site.visits[seen:]))
        return call

    async with Browser(chromium=loopback_launcher(tmp_path)) as browser:
        call = await pending(browser)
        browsers_started_by(tmp_path)[0].kill()
        with pytest.raises(Refusal, match="browser"):
            await asyncio.wait_for(call, 20)
        call = await pending(browser)
    with pytest.raises(WorkbenchError, match="stopped during the call"):
        await call


@pytest.mark.parametrize("seconds", [0, 0.02, None])
async def test_a_connect_that_times_out_leaves_no_task_or_thread(seconds):
    def threads():  # the event loop keeps its own pool of workers
        return {each for each in threading.enumerate() if not each.name.startswith("asyncio_")}

    async def connect(limit):
        async with limit, Browser(cdp=f"ws://127.0.0.1:{silent.getsockname()[1]}/devtools/browser/1"):
            pass

    tasks_before, threads_before = asyncio.all_tasks(), threads()
    with socket.create_server(("127.0.0.1", 0)) as silent:
        silent.setblocking(False)
        connecting = asyncio.create_task(connect(limit := asyncio.timeout(seconds)))
        if seconds is None:
            unanswered, _ = await asyncio.get_running_loop().sock_accept(silent)
            limit.reschedule(0)
        with pytest.raises(TimeoutError):
            await connecting
        if seconds is None:
            unanswered.close()
    await asyncio.to_thread(eventually, lambda: threads() <= threads_before)
    await until(lambda: asyncio.all_tasks() <= tasks_before)  # other tests' stores poll now and then


def test_a_ref_is_found_exactly_or_not_at_all():
    button = Node(role="button", name="Save", states={"disabled": True}, ref="e2", depth=1)
    nodes = (
        Node(role="link", name="Save", ref="e1", children=(button,)),
        Node(role="textbox", name='Say "hi"', ref="e3", value="hello"),
        Node(role="generic", ref="e4", text="Show more"),
        Node(role="text", text='button "Pay" [ref=e5]'),
    )
    reply = PageReply("", effects=(Snapshot(nodes=nodes),))
    assert [reply.ref("Save", role="button"), reply.ref('Say "hi"'), reply.ref("Show more")] == [
        "e2",
        "e3",
        "e4",
    ]
    with pytest.raises(WorkbenchError, match=r"Several elements.*link 'Save' \(e1\), button"):
        reply.ref("Save")
    with pytest.raises(WorkbenchError, match="No element in this reply is named 'Pay'"):
        reply.ref("Pay")
