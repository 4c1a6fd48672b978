"""Only the latest finished tasks keep their pages. A follow-up to an older one goes on where it was."""

import asyncio
from dataclasses import replace

import pytest

from browser_workbench.session import pool
from browser_workbench.tools.interceptor import RequestInterceptor
from tests.support.site import Answer
from tests.support.waiting import until

DATABASE = """const database = () => new Promise((resolve) => {
  const opening = indexedDB.open("auth", 3);
  opening.onupgradeneeded = () => opening.result.createObjectStore("users", {keyPath: "id"}).createIndex("by", "name");
  opening.onsuccess = () => resolve(opening.result.transaction("users", "readwrite").objectStore("users"));
});"""
SIGN_IN = f"""<script>{DATABASE}
localStorage.token = "local"; sessionStorage.token = "session";
database().then((users) => {{
  users.put({{id: 1, name: "ada", since: new Date(5), key: new Uint8Array([7, 200]), roles: new Map([["a", [NaN]]])}});
  users.transaction.oncomplete = () => tell("stored");
}});</script>"""
ACCOUNT = f"""<h1>Account</h1><script>{DATABASE}
database().then((users) => users.index("by").get("ada").onsuccess = ({{target: {{result: user}}}}) =>
  tell([localStorage.token, sessionStorage.token, user?.since.getTime(), user?.key[1], `${{user?.roles.get("a")}}`]));
</script>"""
LAST_WORDS = """<h1>Open</h1><script>
onpagehide = document.onvisibilitychange = () => navigator.sendBeacon("/beacon");
window.fetchLater?.("/beacon");
</script>"""


@pytest.fixture
def push_out(start):
    async def pushed_out(task, **given):
        """Ends the task, and then enough others that it is the oldest."""
        await task.held.close()
        others = []
        for _ in range(pool.KEPT):
            others.append(await start(**given))
            await others[-1]("observe")
            await others[-1].held.close()
        await asyncio.gather(*task.runtime.browsers._parking)
        assert all(other.pages.connected for other in others)

    return pushed_out


def asked(site):
    return [(visit.method, visit.path) for visit in site.visits if visit.path != "/favicon.ico"]


@pytest.mark.parametrize("profile", ["", "shop"])
async def test_a_follow_up_to_a_parked_task_is_signed_in_on_the_same_page(start, push_out, site, profile):
    site.routes |= {
        "/in": SIGN_IN,
        "/account": ACCOUNT,
        "/cookie": Answer("ok", headers={"Set-Cookie": "who=ada; HttpOnly"}),
    }
    task = await start(profile=profile)
    await task("navigate", url=f"{site.other}/in")
    await until(lambda: site.told)
    for path in ("/cookie", "/in", "/account?tab=2#orders"):
        await task("navigate", url=site.url + path)
        await until(lambda path=path: path != "/in" or len(site.told) == 2)
    await until(lambda: len(site.told) == 3)
    browser = task.pages.connected.context.browser
    for _ in range(2):
        site.visits.clear(), site.told.clear()
        await push_out(task, profile=profile)
        assert task.pages.connected is None and asked(site) == []
        assert len(await browser.pages()) == pool.KEPT
        await task.go_on()
        assert f"{site.url}/account?tab=2#orders" in await task("observe")
        assert await until(lambda: site.told) == [["local", "session", 5, 200, "NaN"]]
        assert asked(site) == [("GET", "/account")] and site.visits[0].headers["Cookie"] == "who=ada"
    await task("navigate", url=f"{site.other}/account")
    assert (await until(lambda: site.told[1:]))[0][::2] == ["local", 5, "NaN"]


async def test_the_answer_to_a_form_comes_back_without_a_request(start, push_out, site):
    site.routes["/order"] = """<meta http-equiv=Refresh content="600; /again"><h1>Order 17 is placed</h1>
        <img src=/counted><a href=/echo?text=Orders>All</a><script>fetch("/counted")</script>"""
    task = await start()
    await task.open("<form method=post action=/order><button>Send</button></form>")
    await task.on("Send")
    await until(lambda: asked(site).count(("GET", "/counted")) == 2)
    site.visits.clear()
    for _ in range(2):
        await push_out(task)
        await task.go_on()
        page = await task("observe")
        assert "Order 17 is placed" in page and page.count("saved copy") == 1 and asked(site) == []
    assert "Orders" in await task.on("All")


@pytest.mark.parametrize("profile", ["", "shop"])
@pytest.mark.parametrize("how", ["parked", "released", "quit"])
async def test_a_page_that_is_closed_sends_nothing(start, push_out, site, runtime, profile, how):
    task = await start(profile=profile)
    await task.open(LAST_WORDS)
    await (push_out(task, profile=profile) if how == "parked" else task.held.close())
    if how == "released":
        await runtime.browsers.release(task.id)
    if how != "quit":  # which gives a beacon the time to arrive
        await (await start(profile=profile))("navigate", url=f"{site.url}/echo?delay=200")
    await runtime.browsers.close()
    assert ("POST", "/beacon") not in asked(site) and ("GET", "/beacon") not in asked(site)


async def test_cookies_of_every_kind_come_back_as_they_were(start, push_out, site):
    async def cookies():
        context = task.pages.connected.context
        found = await context.browser.read_cookies(context.context_id)
        return {
            each["name"]: each | {"expires": round(each["expires"]), "sourceScheme": ""} for each in found
        }

    kinds = [
        "nameless",
        "a=1; Max-Age=999; SameSite=Strict",
        "b=é; Path=/x",
        "__Host-c=3; Secure; Path=/; Partitioned",
    ]
    task = await start()
    await task(
        "navigate", url=site.page(f"<script>for (const each of {kinds}) document.cookie = each</script>")
    )
    site.page("<h1>Later</h1>")
    before = await cookies()
    await push_out(task)
    await task.go_on()
    assert "Later" in await task("observe") and await cookies() == before and len(before) == len(kinds)


async def test_a_page_with_a_dialog_is_parked_with_its_cookies(start, push_out, site):
    task = await start()
    await task.open("""<button onclick="document.cookie = 'a=1'; alert('Hello')">Greet</button>""")
    await task.on("Greet")
    await push_out(task)
    assert task.pages.connected is None
    await task.go_on()
    assert "Greet" in await task("observe") and site.visits[-1].headers["Cookie"] == "a=1"


async def test_a_follow_up_that_comes_during_parking_keeps_its_page(start, site):
    task = await start()
    await task.open("<input aria-label=Name>")
    await task.on("Name", "type", text="Ada")
    await task.held.close()
    parking = asyncio.create_task(task.pages.park())
    await until(task.pages._lock.locked)
    task.pages.begin_run(replace(task.pages.run, rules=RequestInterceptor(task.pages.run.rules.guard)))
    await parking
    await task.go_on()
    assert "Ada" in await task("observe")


async def test_a_page_that_a_person_was_handed_stays(start, push_out, site, screen, monkeypatch):
    monkeypatch.setenv("DISPLAY", screen)
    task = await start(browser="headed")
    await task.open("<h1>Sign in</h1>")
    await task.pages.hand_over()
    await push_out(task, browser="headed")
    assert not task.pages.connected.current.closed


async def test_tabs_in_a_browser_that_is_not_ours_stay(start, push_out, running, person, site):
    task = await start(cdp=running.http)
    await task.open("<h1>Mine</h1>")
    await push_out(task, cdp=running.http)
    assert f"{site.url}/" in await person.urls()
