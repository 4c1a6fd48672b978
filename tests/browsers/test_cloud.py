"""What we start in a cloud, we stop."""

import asyncio
import socket

import pytest

from browser_workbench.browsers.backend import open_profiles
from browser_workbench.browsers.cloud import Cloud, open_cloud
from browser_workbench.browsers.cloud.api import CloudError, ContextLocked, OutOfCredit, QuotaReached
from browser_workbench.browsers.cloud.backend import MissingKey
from browser_workbench.service.caller import current_environment
from browser_workbench.session.runtime import Runtime
from browser_workbench.store.rentals import Rentals
from browser_workbench.util.errors import WorkbenchError
from tests.support.chat import call
from tests.support.clouds import KEY, BrowserUse, Lexmount
from tests.support.site import Answer
from tests.support.waiting import until


@pytest.fixture(params=[BrowserUse, Lexmount])
def cloud(request, chromium, tmp_path, monkeypatch):
    with request.param(chromium, tmp_path / "cloud") as server:
        for name, value in server.environment.items():
            monkeypatch.setenv(name, value)
        yield server


async def owed(runtime):
    return [rental.browser_id for rental in await Rentals(runtime.store.database).all()]


async def test_a_task_in_a_profile_with_files_both_ways_and_a_visible_stop(
    cloud, start, runtime, site, tmp_path
):
    profiles = open_profiles(cloud.kind, current_environment())
    await profiles.create("other")
    await profiles.create("Shop")
    (tmp_path / "work/cv.txt").write_text("my life")
    site.routes["/file"] = Answer(
        "figures", headers={"Content-Disposition": "attachment; filename=report.txt"}
    )
    task = await start(browser=cloud.kind, profile="shop", idle_timeout=0.3, busy=True)
    assert await task.state() == "not_connected" and not cloud.browsers
    await task.open(
        "<a href=/file>Get</a><input type=file aria-label=Pick onchange='files[0].text().then(tell)'>"
    )
    assert "'p2'" in str(cloud.browsers["b1"].asked)
    await task.on("Pick", "upload", paths=["cv.txt"])
    assert await until(lambda: site.told) == ["my life"]
    await task.on("Get")
    assert task.last.reply.files[0].read_text() == "figures"
    assert f"{cloud.url}/live/b1" in await task.pages.hand_over()
    async with open_cloud(cloud.kind, current_environment()) as account:
        assert [each.id for each in await account.list()] == ["b1"]

    await task.pages.connected.context.browser.connection.close()
    assert "Pick" in await task("observe") and list(cloud.browsers) == ["b1"]
    await task.held.close()
    await until(lambda: task.pages.backend is None)
    assert (cloud.running, await owed(runtime), await task.state()) == ([], [], "stopped")
    assert (await task.notices())[-1] == "stopped"
    assert KEY not in str([event.as_json() for event in await runtime.store.events.read(task.id)])
    await profiles.delete("other")
    assert [each.name for each in await profiles.list()] == ["Shop"]


async def test_refusals_have_names_and_hide_the_key(cloud, start, runtime):
    named = {402: OutOfCredit, 429: QuotaReached} | ({409: ContextLocked} if cloud.kind == "lexmount" else {})
    for status, kind in named.items():
        cloud.faults["start"] = status
        with pytest.raises(kind) as raised:
            await (await start(browser=cloud.kind))("observe")
        assert KEY not in raised.value.args[0]
    assert await owed(runtime) == []


async def test_a_missing_key_starts_no_other_browser(cloud, start, runtime, monkeypatch):
    monkeypatch.delenv(next(name for name in cloud.environment if name.endswith("KEY")))
    with pytest.raises(MissingKey, match=f"browser connect --browser {cloud.kind}"):
        await start(browser=cloud.kind)
    assert not runtime.browsers.backends and not await runtime.store.sessions.newest()


async def test_a_key_is_neither_lent_to_another_caller_nor_kept(cloud, start, runtime, monkeypatch):
    await open_profiles(cloud.kind, current_environment()).create("shop")
    await start(browser="headless")
    task = await start(browser=cloud.kind, profile="shop")
    await task("observe")

    monkeypatch.setenv(next(name for name in cloud.environment if name.endswith("KEY")), "another-callers")
    with pytest.raises(CloudError, match="refused the key"):
        await (await start(browser=cloud.kind, profile="shop"))("observe")
    assert cloud.running == ["b1"]
    await task.go_on()
    with pytest.raises(CloudError, match="refused the key"):
        await task("observe")
    assert (list(cloud.browsers), cloud.running) == (["b1"], [])
    kept = [backend.environment.variables.values() for backend in runtime.browsers.backends.values()]
    assert len(kept) == 2 and not any(KEY in values for values in kept)


@pytest.mark.parametrize("fault", ["describe", "boot", "socket"])
async def test_a_start_that_fails_half_way_leaves_none_running(cloud, start, runtime, fault):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        cloud.faults[fault], cloud.cdp_url = 500, f"ws://127.0.0.1:{deaf.getsockname()[1]}/"
        with pytest.raises(WorkbenchError):
            await (await start(browser=cloud.kind))("observe")
    assert (len(cloud.browsers), cloud.running, await owed(runtime)) == (1, [], [])


async def test_a_start_whose_answer_is_lost_is_found_again_or_owned_up_to(cloud, start):
    cloud.faults["start"] = "hang up"
    with pytest.raises(CloudError) as raised:
        await (await start(browser=cloud.kind))("observe")
    if cloud.kind == "cloud":
        assert (len(cloud.browsers), cloud.running) == (1, [])
    else:  # Lexmount keeps no name of ours, so the browser cannot be told from someone else's
        assert "browser cloud list --browser lexmount" in str(raised.value)


@pytest.mark.parametrize("quits", [True, False])
async def test_a_task_stopped_before_the_cloud_has_answered_leaves_none_running(cloud, start, runtime, quits):
    cloud.may_answer.clear()
    task = await start(browser=cloud.kind, idle_timeout=300 if quits else 0.5, busy=True)
    step = asyncio.create_task(task("observe"))
    await until(lambda: cloud.running)
    await runtime.cancel(task.id)
    await asyncio.gather(step, return_exceptions=True)
    closing = asyncio.create_task(
        runtime.browsers.close() if quits else until(lambda: not task.pages.backend)
    )
    await until(lambda: not runtime.browsers.backends)
    cloud.may_answer.set()
    await closing
    assert (cloud.running, await owed(runtime)) == ([], [])


async def test_a_failed_stop_keeps_its_id_and_the_next_start_tries_again(cloud, start, runtime, tmp_path):
    cloud.faults = {"describe": 500, "stop": 500}
    with pytest.raises(CloudError, match="b1 could not be stopped, and may still be billed"):
        async with Runtime.open(tmp_path / "state") as first:
            with pytest.raises(CloudError, match="HTTP 500"):
                await (await start(on=first, browser=cloud.kind))("observe")
    assert cloud.running == await owed(runtime) == ["b1"]
    cloud.faults = {}
    await start(browser=cloud.kind)
    await runtime.browsers.close()
    assert cloud.running == await owed(runtime) == []


async def test_the_browser_of_a_killed_process_is_stopped_but_not_a_living_ones(cloud, runtime, cli, chat):
    chat.script(call("observe"))
    doomed = cli.start("run", "Wait", "--browser", cloud.kind)
    await until(lambda: len(chat.requests) == 2)
    await runtime.browsers.sweep(current_environment())
    assert cloud.running == ["b1"]
    doomed.kill()
    doomed.wait()
    assert "left running" in " ".join(await runtime.browsers.sweep(current_environment()))
    assert cloud.running == await owed(runtime) == []


async def test_a_failed_stop_is_tried_again_by_the_same_process(cloud, start, runtime):
    cloud.faults = {"describe": 500, "stop": 500}
    with pytest.raises(CloudError, match="HTTP 500"):
        await (await start(browser=cloud.kind))("observe")
    await runtime.browsers._sweeping
    cloud.faults = {}
    await start(browser=cloud.kind)
    await until(lambda: not cloud.running)


async def test_a_file_that_the_cloud_hands_over_in_part_is_not_saved(
    start, cloud, site, monkeypatch, tmp_path
):
    async def cut_short(self, file, path, fetch=Cloud.fetch):
        await fetch(self, file, path)
        path.write_bytes(path.read_bytes()[:3])

    monkeypatch.setattr(Cloud, "fetch", cut_short)
    site.routes["/file"] = Answer(
        "figures", headers={"Content-Disposition": "attachment; filename=report.txt"}
    )
    task = await start(browser=cloud.kind)
    await task.open("<a href=/file>Get</a>")
    await task.on("Get")
    (lost,) = await until(lambda: task.logged("browser.download"))
    assert (lost.name, lost.state) == ("report.txt", "lost") and "has 3 bytes" in lost.reason
    assert not list((tmp_path / "output").glob("*/*"))
    await task.runtime.browsers.close()
