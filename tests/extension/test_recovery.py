"""What a task comes through: a stopped worker, a killed service, a new browser, a stuck page, and a password manager."""

import asyncio
import json
import ssl

import psutil
import pytest
import trustme

from browser_workbench.browsers.extension import package
from browser_workbench.util.errors import UsageError
from tests.support.chat import call, tool_replies
from tests.support.service import kill_service
from tests.support.site import Site
from tests.support.users_chrome import UsersChrome
from tests.support.waiting import until

ORDER = "<button onclick=\"fetch('/order?delay=' + location.hash.slice(1), {method: 'POST'})\">Go</button>"
ROUTINE = """\
steps:
  - navigate: "HOME/"
  - click: button "Go"
"""


def orders(site):
    return sum(visit.path == "/order" for visit in site.visits)


async def test_a_killed_worker_costs_a_task_only_its_refs(chrome, start, site):
    site.page("", "/order")
    task = await start()
    await task("navigate", url=site.page(ORDER) + "#4000")
    tab, ref = task.tab, await task.ref("Go")
    clicking = asyncio.create_task(task("click", ref=ref))
    await until(lambda: orders(site))
    await chrome.person.browser.close_tab(await chrome.worker())
    assert (await clicking).startswith("refused: outcome_unknown")
    assert (await task("click", ref=ref)).startswith("refused: stale_ref")
    assert 'button "Go"' in await task("observe") and task.tab == tab
    assert orders(site) == 1 and len(await chrome.groups()) == 1


async def test_a_killed_host_is_started_again(chrome, start):
    task = await start()
    await task.open("<h1>Still here</h1>")
    (host,) = (
        each
        for each in psutil.Process(chrome.process.pid).children(recursive=True)
        if "-EP" in each.cmdline()
    )
    host.kill()
    await until(lambda: not task.pages.connected)
    assert "Still here" in await task("observe")


async def test_a_killed_service_leaves_no_debugger_and_its_task_resumes_in_the_same_tab(
    chrome, cli, chat, site
):
    site.page("", "/order")
    chat.script(call("navigate", url=site.page(ORDER) + "#4000"), call("click", ref='"Go"'))
    given = ("--browser", "local", "--allow", "site,irreversible")
    started = await asyncio.to_thread(cli.json, "run", "Order one", "--detach", *given)
    await until(lambda: orders(site))
    await asyncio.to_thread(kill_service)

    async def is_detached():
        return not await chrome.is_debugging(f"{site.url}/#4000")

    await until(is_detached)
    chat.script(call("observe"), call("done", result="Ordered"))
    assert (await asyncio.to_thread(cli.json, "resume", started["session_id"], *given))["status"] == "done"
    *_, clicked, seen = tool_replies(chat.requests[-1])
    assert clicked.startswith("refused: outcome_unknown") and 'button "Go"' in seen
    assert orders(site) == 1 and sum(visit.path == "/" for visit in site.visits) == 1


async def test_a_restarted_browser_is_told_of_and_then_used(chrome, start):
    task = await start()
    await task.open("<h1>One</h1>")
    await chrome.stop()
    await until(lambda: not task.pages.connected)
    assert "is not running" in await task("observe")
    await chrome.start()
    assert "was restarted" in await task("observe")
    assert "Two" in await task.open("<h1>Two</h1>")


async def test_several_tasks_and_processes_work_at_once(chrome, start, site, cli, chat):
    site.page("<button onclick='tell(location.search)'>Go</button>")
    chat.script(call("navigate", url=f"{site.url}/?service"), call("click", ref='"Go"'), "Done")

    async def work(name):
        task = await start(name)
        await task("navigate", url=f"{site.url}/?{name}")
        await task("click", ref='"Go"')

    elsewhere = asyncio.to_thread(cli, "run", "service", "--browser", "local", "--allow", "site")
    await asyncio.gather(elsewhere, work("one"), work("two"))
    assert sorted(site.told) == ["?one", "?service", "?two"]
    assert await chrome.groups() == {name: [f"{site.url}/?{name}"] for name in ("one", "two", "service")}


async def test_a_scheduled_routine_runs_with_no_port_and_no_prompt(chromium, screen, cli, site, tmp_path):
    site.page("", "/order")
    site.page(ORDER.replace("' + location.hash.slice(1)", "0'"))
    async with UsersChrome(chromium, screen=screen, has_port=False) as chrome:
        await chrome.start()
        (tmp_path / "state/routines").mkdir()
        (tmp_path / "state/routines/order.yaml").write_text(ROUTINE.replace("HOME", site.url))
        words = ("order", "--every", "2s", "--routine", "order", "--browser", "local", "--allow", "site")
        added = await asyncio.to_thread(cli, "schedule", "add", *words)
        assert added.returncode == 0, added.stderr
        await until(lambda: orders(site) >= 3)
        await asyncio.to_thread(cli, "schedule", "pause", "order")
        assert cli.json("inbox") == [] and "failed" not in cli("schedule", "show", "order").stdout

        async def tabs_left():
            return len(await asyncio.to_thread(cli.json, "tabs", "--browser", "local")) == 1

        await until(tabs_left)


PASSWORD_MANAGER = """addEventListener("focusin", () => setTimeout(() => {
  const holder = document.createElement("div");
  holder.attachShadow({ mode: "closed" }).innerHTML = `<iframe src="${chrome.runtime.getURL("menu.html")}"></iframe>`;
  document.body.append(holder);
}, Number(location.hash.slice(1))));"""


async def test_a_password_managers_frame_does_not_end_the_task(chromium, start, site, tmp_path):
    (other := tmp_path / "manager").mkdir()
    everywhere = {"matches": ["<all_urls>"]}
    manifest = {
        "content_scripts": [everywhere | {"js": ["fill.js"], "run_at": "document_start"}],
        "web_accessible_resources": [everywhere | {"resources": ["menu.html"]}],
    }
    (other / "manifest.json").write_text(
        json.dumps({"manifest_version": 3, "name": "Keys", "version": "1"} | manifest)
    )
    (other / "fill.js").write_text(PASSWORD_MANAGER)
    (other / "menu.html").write_text("Saved logins")
    far = f"http://far.test:{site.server_port}/far"
    site.page(
        f"""<input aria-label="Name"><input aria-label="Town">
        <button onclick="tell([...document.querySelectorAll('input')].map((each) => each.value))">Go</button>
        <a href="{far}">Away</a>"""
    )
    async with UsersChrome(chromium, others=[other]) as chrome:
        await chrome.start()
        task = await start(block_domain="far.test")
        for delay in (0, 5, 15, 60):
            await task("navigate", url=f"{site.url}/?{delay}#{delay}")
            refs = [await task.ref(name) for name in ("Name", "Town", "Go")]
            for ref, text in zip(refs, ("Ada", "Leeds"), strict=False):
                assert (await task("type", ref=ref, text=text)).startswith("ok"), task.last.text
            assert (await task("click", ref=refs[2])).startswith("ok"), task.last.text
            assert site.told.pop() == ["Ada", "Leeds"] and not site.told
        assert "far.test" in await task("click", ref='"Away"')
        assert not any(visit.path == "/far" for visit in site.visits)


async def test_a_tab_that_chrome_detaches_from_is_set_up_again_with_its_refs_and_rules(chrome, start, site):
    far = f"http://far.test:{site.server_port}/far"
    task = await start(block_domain="far.test")
    await task.open(f"<button onclick='tell(confirm(1))'>Go</button><a href='{far}'>Away</a>")
    ref, debuggee = await task.ref("Go"), f"{{tabId: {(await chrome.tab_at(f'{site.url}/'))['id']}}}"
    await chrome.in_extension(
        f"chrome.debugger.detach({debuggee}).then(() => void chrome.debugger.onDetach.dispatch({debuggee}, 'target_closed'))"
    )
    assert "dialog: confirm" in await task("click", ref=ref)
    await task("dialog", accept=True)
    assert "the user has blocked" in await task("click", ref='"Away"') and site.told == [True]


async def test_a_bad_certificate_is_named_and_the_tab_goes_on(chrome, start):
    secure, context = Site(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    trustme.CA().issue_cert("127.0.0.1").configure_cert(context)
    secure.socket = context.wrap_socket(secure.socket, server_side=True)
    task = await start()
    with secure:
        assert "certificate_error" in await task("navigate", url=secure.url.replace("http", "https"))
    tab = task.tab
    assert "Alive" in await task.open("<h1>Alive</h1>") and task.tab == tab


async def test_an_outdated_extension_is_updated_before_a_task_and_a_newer_one_is_named(
    chrome, start, cli, monkeypatch
):
    sources = package._sources() | {"popup.css": b"/* new */"}
    monkeypatch.setattr(package, "_sources", lambda: sources)
    task = await start()
    assert "Fresh" in await task.open("<h1>Fresh</h1>")
    assert await chrome.in_extension("chrome.runtime.getManifest().version_name") == package.build()
    await task.held.close()
    await task.runtime.browsers.close()
    monkeypatch.setattr(package, "PROTOCOL", 0)
    assert "newer than this workbench" in (await chrome.setup.examine())[-1].text
    with pytest.raises(UsageError, match="browser update"):
        await (await start())("observe")


async def test_a_stuck_page_is_left_and_its_tab_closed(chrome, start, site):
    task = await start()
    await task.open('<button onclick="for (;;);">Hang</button>', next="<h1>Alive</h1>")
    reply = await task.on("Hang")
    assert "page_unresponsive" in reply and "was stopped" not in reply
    assert 'heading "Alive"' in await task("navigate", url=f"{site.url}/next")
    urls = await chrome.person.run(
        await chrome.worker(), "chrome.tabs.query({}).then((all) => all.map((tab) => tab.url))"
    )
    assert [url for url in urls if url.startswith(site.url)] == [f"{site.url}/next"]
