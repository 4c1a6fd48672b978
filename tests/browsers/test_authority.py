"""Whose tab is whose, in a browser that the task shares with its owner and with other tasks."""

import re

import pytest

from browser_workbench.service.caller import current_caller
from browser_workbench.session.runtime import Runtime
from browser_workbench.store.leases import Leases
from tests.support.chat import call
from tests.support.running import Person, RunningChromium
from tests.support.site import Answer
from tests.support.waiting import until


@pytest.fixture
def join(start, running, person):
    return lambda **given: start(cdp=running.http, **given)


async def tab_of(task, owner, site):
    listed = await task("tabs", action="list")
    return re.search(rf"http://localhost\S* \[tab=(\w+)\] \[owner={owner}\]", listed)[1]


async def test_a_users_tab_is_seen_but_had_only_by_an_approved_claim(join, person, site):
    site.page("<title>Private inbox</title><h1>Letters</h1>", "/mail")
    await person.open(f"{site.other}/mail")
    task = await join()
    theirs = await tab_of(task, "user", site)
    assert "inbox" not in task.last.text and "/mail" not in task.last.text
    for action in ("switch", "close", "release"):
        assert (await task("tabs", action=action, tab=theirs)).startswith("refused: not_owned")
    assert (await task("tabs", action="claim", tab=theirs)).startswith("refused: approval_required")

    trusted = await join(allow=["claim"])
    assert "Letters" in await trusted("tabs", action="claim", tab=await tab_of(trusted, "user", site))
    await trusted.runtime.browsers.release(trusted.id)
    assert await person.urls() == [f"{site.other}/mail"]


async def test_a_tab_that_the_user_picks_needs_no_approval_and_catches_no_stray_key(join, person, site):
    site.page("<h1>Letters</h1><body onkeydown='tell(event.key)'>", "/mail")
    theirs = await person.open(f"{site.other}/mail")
    task = await join()
    await task.open("<h1>Ours</h1>")
    (picked,) = (tab for tab in await task.control.tabs() if tab.id == theirs)
    await task.control.give(picked)
    assert (await task("press", keys="Enter")).startswith("refused: skipped")
    assert "Letters" in await task("observe")
    await task.control.release(picked)
    assert (await task("press", keys="Enter")).startswith("refused")
    assert site.told == []


async def test_a_discarded_tab_that_the_user_picks_is_loaded_again(join, person, site):
    await person.open(site.page("<h1>Letters</h1>", "/mail"))
    assert await person.discard("/mail") == 1
    task = await join()
    (picked,) = (tab for tab in await task.control.tabs() if tab.url.endswith("/mail"))
    await task.control.give(picked)
    assert "Letters" in await task("observe")


async def test_two_processes_on_one_browser_keep_out_of_each_others_tabs(join, running, site, cli, chat):
    chat.script(call("navigate", url=f"{site.other}/echo?text=first"))
    other = cli.start("run", "Wait", "--cdp", running.http)
    await until(lambda: len(chat.requests) == 2)
    task = await join(allow=["claim"])
    taken = await tab_of(task, "other", site)
    for action in ("claim", "switch", "close"):
        assert (await task("tabs", action=action, tab=taken)).startswith("refused: not_owned")
    other.terminate()
    await until(lambda: other.poll() is not None)
    assert "first" in await task("tabs", action="claim", tab=taken)


async def test_the_end_closes_only_untouched_tabs_that_we_opened_and_leaves_the_page(join, person, site):
    task = await join()
    await task("navigate", url=f"{site.url}/echo?text=spare")
    await task("tabs", action="new", url=f"{site.url}/echo?text=taken")
    taken = task.tab
    await task("tabs", action="new", url=f"{site.url}/echo?text=result")
    await person.go(taken, f"{site.url}/echo?text=theirs")
    await task("observe")
    await task.held.close()
    await task.runtime.browsers.close()
    expected = [f"{site.url}/echo?text=result", f"{site.url}/echo?text=theirs"]

    async def settled():
        return await person.urls() == expected

    await until(settled)


async def test_a_followup_in_another_process_retakes_the_page_unless_the_user_has(
    join, person, site, tmp_path
):
    task = await join()
    await task.open("<label>Draft <input></label>")
    ref = await task.ref("Draft")
    await task("type", ref=ref, text="unsent")
    tab = task.tab
    await task.held.close()
    await task.runtime.browsers.close()
    async with Runtime.open(tmp_path / "state") as later:
        await task.go_on(later)
        assert (await task("click", ref=ref)).startswith("refused: stale_ref")
        assert ": unsent" in await task("observe") and task.tab == tab
        await task.held.close()
        await person.go(tab, f"{site.other}/echo?text=bank")
        await task.go_on()
        assert (await task("observe")).startswith("refused: tab_closed")
        await task("navigate", url=site.url)
        assert task.tab != tab and (await person.tabs())[tab].endswith("bank")


async def test_an_idle_lease_expires_and_the_page_can_be_taken_back(join, site):
    task = await join(idle_timeout=0.5)
    await task.open("<h1>Kept</h1>")
    tab = task.tab
    await until(lambda: task.pages.backend is None)
    assert await task.state() == "lease_expired"
    assert not any(lease.in_force for lease in await Leases(task.runtime.store.database).all())
    assert (await task("press", keys="a")).startswith("refused: lease_expired")
    assert "Kept" in await task("observe") and task.tab == tab


async def test_waiting_for_the_model_is_not_idleness(runtime, running, person, site, chat):
    chat.script(call("navigate", url=site.page("<h1>Kept</h1>")))
    run = await runtime.start("Look", current_caller({"cdp": running.http, "idle_timeout": 0.3}))
    await until(lambda: len(chat.requests) == 2)
    leases = Leases(runtime.store.database)
    (first,) = await leases.all()

    async def renewed_for_three_terms():
        return (await leases.all())[0].expires_ms > first.expires_ms + 900

    await until(renewed_for_three_terms)
    chat.script(call("observe"), call("done", result="ok"))
    await run.wait()
    assert not [e for e in await runtime.store.events.read(run.session_id) if e.type == "tool.failed"]


async def test_recover_closes_what_a_dead_task_left(join, running, person, site, cli, chat):
    opening = [call("tabs", action="new", url=f"{site.url}/echo?text={text}") for text in ("spare", "last")]
    chat.script(*opening)
    doomed = cli.start("run", "Wait", "--cdp", running.http, "--idle-timeout", "1")
    task = await join()
    leases = Leases(task.runtime.store.database)

    async def all_are(condition):
        return len(chat.requests) == 3 and all(map(condition, await leases.all()))

    await until(lambda: all_are(lambda lease: lease.place.startswith("http")))
    doomed.kill()
    await until(lambda: all_are(lambda lease: lease.expired))
    assert "Closed 1 tab" in " ".join(await task.control.recover())
    assert f"{site.url}/echo?text=last" in await person.urls()


async def test_steps_on_a_site_do_not_touch_the_leases(join, site, monkeypatch):
    task = await join()
    await task.open("<button>Go</button>")
    leases = Leases(task.runtime.store.database)

    async def noted():
        return (await leases.all())[0].shown

    await until(noted)
    monkeypatch.setattr(task.pages.connected.context, "_leases", None)
    await task.on("Go")
    assert (await task("navigate", url=f"{site.url}/echo?text=on")).startswith("ok")
    assert not task.pages.connected.context._renewing.done()


async def test_our_download_is_moved_and_the_users_stays_where_it_always_lands(join, running, person, site):
    site.routes["/file"] = lambda visit: Answer(
        visit.query["of"], headers={"Content-Disposition": f"attachment; filename={visit.query['of']}.txt"}
    )
    theirs = await person.open(site.page("<a href='/file?of=theirs'>Get</a>", "/theirs"))
    task = await join()
    await task.open("<a href='/file?of=ours'>Get</a>")
    await person.run(theirs, "document.querySelector('a').click()")
    await until((running.downloads / "theirs.txt").exists)
    await task.on("Get")
    assert [(path.name, path.read_text()) for path in task.last.reply.files] == [("ours.txt", "ours")]
    assert [path.name for path in running.downloads.iterdir()] == ["theirs.txt"]


async def test_what_the_user_does_in_a_finished_tasks_tab_stays_theirs(join, running, person, site):
    site.routes["/file"] = Answer(
        "sums", headers={"Content-Disposition": "attachment; filename=statement.txt"}
    )
    site.page("<a href=/file>Get</a>", "/bank")
    task = await join()
    await task.open("<h1>Ours</h1>")
    tab = task.tab
    await task.held.close()
    await person.go(tab, f"{site.other}/bank")
    await person.run(tab, "document.querySelector('a').click()")
    await until((statement := running.downloads / "statement.txt").exists)
    await task.go_on()
    await task("browser", action="logs")  # a call that touches no page
    await task.go_on()
    assert (await task("observe")).startswith("refused: tab_closed")
    assert "statement" not in await task("navigate", url=site.url)
    assert "bank" not in str(await task.logged("browser.state")) and statement.read_text() == "sums"
    statement.unlink()


async def test_a_tab_that_the_user_opens_while_they_have_the_page_is_never_closed(join, person, site):
    task = await join()
    await task.open("<h1>Ours</h1>")
    driver = task.pages.connected
    driver.context.browser.headless = False
    await task.pages.hand_over()
    await person.run(task.tab, "void window.open('/echo?text=mine')")
    await until(lambda: any(tab.main.url.endswith("mine") for tab in driver.tabs.values()))
    await task("observe")
    await task.runtime.browsers.release(task.id)
    assert f"{site.url}/echo?text=mine" in await person.urls()


async def test_closing_the_last_tab_leaves_the_browser_one(start, chromium, tmp_path):
    with RunningChromium(chromium, tmp_path / "theirs") as alone:
        owner = await Person.at(alone)
        (theirs,) = await until(owner.tabs)
        task = await start(cdp=alone.http)
        await task("observe")
        await owner.close(theirs)
        ours = task.tab
        await task("tabs", action="close")
        assert (await owner.tabs()).keys() - {ours}
        await owner.browser.close()
