"""Which tabs the extension works in, and what the user can do about it in the browser."""

import pytest

from browser_workbench.cdp import CdpError
from browser_workbench.protocol.refusals import Refusal
from tests.support.users_chrome import EXTENSION, UsersChrome
from tests.support.waiting import until

BUTTON = "<h1>Ours</h1><button onclick='tell(1)'>Go</button>"


async def test_the_extension_refuses_a_tab_that_it_was_not_given(chrome, start, site):
    theirs = await chrome.person.open(site.page("<h1>Theirs</h1>", "/theirs"))
    task = await start("Compare the prices of three desk lamps")
    await task.open(BUTTON)
    assert await chrome.groups() == {"Compare the prices of t…": [f"{site.url}/"]}
    browser = task.pages.connected.context.browser
    with pytest.raises(Refusal, match="was not given it"):
        await browser.attach(theirs)
    for work in (browser.close_tab, browser.bring_to_front):
        with pytest.raises(CdpError, match="was not given it"):
            await work(theirs)
    assert not await browser.assign_tab(theirs, task.pages.connected.context, is_given=False)
    assert await chrome.person.run(theirs, "typeof chrome.runtime") == "undefined"


async def test_it_takes_no_message_from_another_extension(chromium, tmp_path):
    (other := tmp_path / "other").mkdir()
    (other / "manifest.json").write_text(
        '{"manifest_version": 3, "name": "Other", "version": "1", "background": {"service_worker": "other.js"}}'
    )
    (other / "other.js").write_text("setInterval(chrome.runtime.getPlatformInfo, 1000)")
    async with UsersChrome(chromium, others=[other]) as chrome:
        await chrome.start()
        asking = (
            f"chrome.runtime.sendMessage('{EXTENSION.split('/')[2]}', {{name: 'overview'}}).catch(String)"
        )
        assert "Receiving end does not exist" in await chrome.in_extension(asking, "/other.js")


@pytest.mark.parametrize(
    ("taking", "told"),
    [
        ("chrome.tabs.ungroup(TAB)", "dragging it out"),
        ("chrome.debugger.onDetach.dispatch({tabId: TAB}, 'canceled_by_user')", "Cancel on Chrome's bar"),
    ],
)
async def test_taking_a_tab_back_ends_its_lease_and_tells_the_agent(chrome, start, site, taking, told):
    task = await start()
    await task.open(BUTTON)
    tab = task.tab
    await chrome.in_extension(taking.replace("TAB", str((await chrome.tab_at(f"{site.url}/"))["id"])))
    await until(lambda: task.pages.connected.current.closed)
    for tool, arguments in (("navigate", {"url": f"{site.url}/echo"}), ("click", {"ref": '"Go"'})):
        reply = await task(tool, **arguments)
        assert reply.startswith("refused: lease_expired") and told in reply
    assert "[owner=task]" not in await task("tabs", action="list") and not site.told
    assert await chrome.groups() == {} and not await chrome.is_debugging(f"{site.url}/")
    assert told in (await task.logged("browser.notice"))[-1].text
    await chrome.person.run(tab, "void window.open('/echo?theirs', '', 'noopener')")
    await chrome.tab_at(f"{site.url}/echo?theirs")
    await task.held.close()
    await task.runtime.browsers.release(task.id)
    assert f"{site.url}/" in await chrome.person.urls()


async def test_the_toolbar_shows_a_task_gives_it_a_tab_and_stops_it(window, start, site):
    task = await start("Read <b>this</b>", allow="")
    await task("observe")
    await window.person.open(site.page("<h1>Theirs</h1>", "/theirs"))
    popup, run = await window.toolbar(), window.person.run
    assert "Read <b>this</b>" in await run(popup, "document.body.innerText")
    await run(popup, "document.querySelector('[name=give]').click()")
    await until(lambda: task.logged("context.note"))
    assert (await task("observe")).startswith("refused: skipped")
    assert 'heading "Theirs"' in await task("observe")
    assert f"{site.url}/theirs" in (await window.groups())["Read <b>this</b>"]
    await until(lambda: run(popup, "document.body.innerText.includes('Take this tab back')"))
    await run(popup, "document.querySelector('[name=stop]').click()")
    assert (await task.held.session.wait()).type == "session.cancelled"


async def test_this_page_is_the_tab_in_front_once_the_user_agrees(chrome, start, site):
    await chrome.person.open(site.page("<h1>Earlier</h1>", "/earlier"))
    await chrome.person.open(site.page("<h1>Looked at</h1>", "/front"))
    refused = await (await start())("tabs", action="claim", tab="front")
    assert refused.startswith("refused: approval_required")
    task = await start("Sum up this page", allow="claim")
    assert 'heading "Looked at"' in await task("tabs", action="claim", tab="front")
    await task("tabs", action="release")
    await until(
        lambda: chrome.in_extension(f"(await chrome.tabs.query({{url: '{site.url}/front'}}))[0].groupId < 0")
    )


async def test_two_profiles_are_kept_apart(chromium, screen, start, site, cli):
    site.routes["/who"] = lambda visit: f"<h1>{visit.headers.get('Cookie', 'nobody')}</h1>"
    async with UsersChrome(
        chromium, screen=screen, profiles={"Default": "Home", "Profile 1": "Work"}
    ) as chrome:
        await chrome.start()
        assert "Choose a profile" in cli("status", "--browser", "local").stdout
        tasks = {name: await start(name, profile=name) for name in ("Home", "Work")}
        for name, task in tasks.items():
            await task(
                "navigate", url=site.page(f"<script>document.cookie = '{name}=1'</script>", f"/{name}")
            )
            await task("tabs", action="new", url=f"{site.url}/who")
        for name, task in tasks.items():
            assert f'heading "{name}=1"' in await task("navigate", url="reload")
            listed = await task("tabs", action="list")
            assert (listed.count("[owner=task]"), listed.count("[tab=")) == (2, 3)
        home = tasks["Home"].pages.connected.context
        assert not await home.browser.assign_tab(tasks["Work"].tab, home, is_given=True)
