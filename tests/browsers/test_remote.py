"""A browser at a CDP address, over a wire that fails."""

import asyncio

import pytest

from browser_workbench.browsers import backend, remote
from browser_workbench.util.errors import UsageError
from tests.support.running import RunningChromium, Wire
from tests.support.site import Answer
from tests.support.waiting import until


async def drafting(task):
    await task.open("<label>Draft <input></label>")
    ref = await task.ref("Draft")
    await task("type", ref=ref, text="unsent")
    return ref, task.tab


async def test_a_dropped_socket_comes_back_to_the_same_tab_with_stale_refs_and_the_same_rules(
    start, wire, site
):
    site.routes["/hop"] = Answer(status=302, headers={"Location": f"{site.other}/echo"})
    task = await start(cdp=wire.http, block_domain=["localhost"])
    ref, tab = await drafting(task)
    wire.drop()
    await until(task.notices)
    assert await task.state() == "socket_dropped"
    assert (await task("click", ref=ref)).startswith("refused: stale_ref")
    assert ": unsent" in await task("observe") and task.tab == tab
    assert (await task("navigate", url=f"{site.url}/hop")).startswith("refused: domain_blocked")
    assert not [visit for visit in site.visits if visit.host.startswith("localhost")]
    assert len(await task.logged("browser.reconnected")) == 1 and len(wire.handshakes) == 2


async def test_a_silent_socket_is_given_up_and_recovered(start, wire, monkeypatch):
    monkeypatch.setattr(remote, "PULSE_S", 0.05)
    task = await start(cdp=wire.http)
    _, tab = await drafting(task)
    with monkeypatch.context() as hurried:
        hurried.setattr(remote, "SILENCE_S", 0.3)
        wire.fall_silent()
        assert (await task("observe")).startswith("refused")
        await until(task.notices)
    assert "state: socket_dropped\nnext: " in await task("browser", action="status")
    assert "state: connected" in await task("browser", action="recover")
    assert ": unsent" in await task("observe") and task.tab == tab
    assert "Lost the connection" in await task("browser", action="logs")


async def test_a_tab_that_closed_meanwhile_is_not_replaced_by_another(start, wire, person, site):
    await person.open(f"{site.url}/echo?text=theirs")
    task = await start(cdp=wire.http)
    _, tab = await drafting(task)
    wire.drop()
    await person.close(tab)
    assert (await task("observe")).startswith("refused: tab_closed")
    assert await task.state() == "target_gone"
    assert "Draft" in await task("navigate", url="reload")


async def test_another_browser_at_the_address_is_not_passed_off_as_the_first(
    start, chromium, tmp_path, wire, running
):
    with RunningChromium(chromium, tmp_path / "first") as first:
        wire.target = first.address
        task = await start(cdp=wire.http)
        await drafting(task)
    await until(task.notices)
    assert (await task("observe")).startswith("refused: browser_closed: Cannot reach")
    wire.target = running.address
    assert (await task("observe")).startswith("refused: browser_closed: the browser was restarted")
    assert "Draft" in await task("navigate", url="reload")


async def test_headers_and_tokens_reach_the_address_and_no_log(start, wire):
    address = f"ws://127.0.0.1:{wire.port}{wire.path}"
    for cdp in (f"{wire.http}/?token=sesame-0123456789", address):
        task = await start(cdp=cdp, cdp_header=["X-Team: red, blue-0123456789"])
        assert "[owner=task]" in await task("browser", action="ownership")
        log = str([event.as_json() for event in await task.runtime.store.events.read(task.id)])
        assert "0123456789" not in log and wire.path not in log
    assert len(wire.requests) == 3 and all("X-Team: red, blue-0123456789" in head for head in wire.requests)
    with pytest.raises(UsageError, match="Pass --cdp"):
        await task.go_on()


async def test_the_model_cannot_name_another_browser(start, running, person):
    task = await start(cdp=running.http)
    for wish in ({"browser": "local"}, {"profile": "work"}, {"cdp": "http://127.0.0.1:1"}):
        await task("browser", action="connect", **wish)
    assert len(task.runtime.browsers.backends) <= 1
    assert f"browser: the browser at {running.http}" in await task("browser", action="connect")


async def test_files_cross_to_and_from_a_browser_on_another_machine(start, wire, site, tmp_path):
    """Behind a wire the browser cannot be told from one that is far away."""
    data = bytes(range(256)) * 2500
    (tmp_path / "work/größe 1.bin").write_bytes(data)
    site.routes["/file"] = Answer(data, headers={"Content-Disposition": "attachment; filename=far.bin"})
    task = await start(cdp=wire.http)
    await task.open("""<a href=/file>Get</a><input type=file aria-label=Pick
        onchange="tell([files[0].name, files[0].size]); fetch('/sent', {method: 'POST', body: files[0]})">""")
    assert not await task.pages.connected.context.browser.shares_our_disk()
    assert (await task.on("Pick", "upload", paths=["größe 1.bin"])).startswith("ok")
    assert await until(lambda: [visit.body for visit in site.visits if visit.path == "/sent"]) == [data]
    assert site.told == [["größe 1.bin", len(data)]]
    await task.on("Get")
    assert task.last.reply.files[0].read_bytes() == data


async def test_a_folder_crosses_to_a_browser_on_another_machine(start, wire, site, tmp_path):
    (tmp_path / "work/scans/May").mkdir(parents=True)
    for name in ("one.txt", "May/two"):
        (tmp_path / "work/scans" / name).write_text(name)
    task = await start(cdp=wire.http)
    await task.open("""<input type=file webkitdirectory aria-label=Pick
        onchange="tell([...files].map((file) => [file.webkitRelativePath, file.size]).sort())">""")
    reply = await task.on("Pick", "upload", paths=["scans"])
    assert site.told == [[["scans/May/two", 7], ["scans/one.txt", 7]]], reply


async def test_what_is_not_a_browser_is_named(start, site, running):
    site.routes["/json/version"] = "<h1>A shop</h1>"
    with pytest.raises(UsageError, match="not a browser's debugging server"):
        await (await start(cdp=site.url))("observe")
    async with Wire(running.address) as guarded:
        guarded.declines = True
        with pytest.raises(UsageError, match="Check its token"):
            await (await start(cdp=guarded.http))("observe")


async def test_a_port_in_approval_mode_waits_for_the_users_answer(start, wire):
    wire.in_approval_mode = True
    wire.allowed.clear()
    task = await start(cdp=str(wire.port))
    opening = asyncio.create_task(task.open("<h1>Let in</h1>"))

    async def is_told():
        return "awaiting_approval" in await task.notices()

    await until(is_told)
    wire.allowed.set()
    assert "Let in" in await opening and len(wire.handshakes) == 1


async def test_a_declined_prompt_is_named(start, wire):
    wire.in_approval_mode = wire.declines = True
    with pytest.raises(UsageError, match="was declined"):
        await (await start(cdp=str(wire.port)))("observe")


@pytest.mark.parametrize("kind", ["remote", "headless"])
async def test_a_browser_that_is_too_old_is_refused(start, wire, monkeypatch, kind):
    monkeypatch.setattr(backend, "OLDEST_CHROME", 9999)
    with pytest.raises(
        UsageError, match=r"is Chrome \d+, and the oldest that is supported is 9999. Update it"
    ):
        await (await start(**({"cdp": wire.http} if kind == "remote" else {})))("observe")
