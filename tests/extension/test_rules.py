"""The rules hold through the extension as they do over the port, and leave the user's tabs alone."""

import asyncio

import pytest

from tests.support.site import Answer
from tests.support.waiting import until

POPUPS = {
    "link": '<a href="TO" target="_blank">Go</a>',
    "window": "<button onclick=\"window.open('TO', 'w', 'width=300')\">Go</button>",
    "form": '<form method="post" action="TO" target="_blank"><button>Go</button></form>',
    "redirect": '<a href="/away?to=TO" target="_blank">Go</a>',
    # These get past our script.
    "svg": '<svg><a href="TO" target="_blank"><text y="20">Go</text></a></svg>',
    "svg redirect": '<svg><a href="/away?to=TO" target="_blank"><text y="20">Go</text></a></svg>',
    "sandbox": """<iframe sandbox="allow-popups" srcdoc='<a href="TO" target="_blank">Go</a>'></iframe>""",
}


@pytest.fixture
def far(site):
    site.routes["/away"] = lambda visit: Answer(status=302, headers={"Location": visit.query["to"]})
    site.page("<h1>Far</h1>", "/far")
    return f"http://far.test:{site.server_port}/far"


def asked(site):
    return [visit for visit in site.visits if visit.host.startswith("far.test") and visit.path == "/far"]


@pytest.mark.parametrize(
    "rule",
    [{"block_domain": "far.test"}, {"allow_domain": "127.0.0.1"}, {"allow": "irreversible"}],
    ids=["blocked", "not allowed", "not approved"],
)
async def test_a_forbidden_site_gets_no_request_from_any_popup(chrome, start, site, far, rule):
    task = await start(f"Work at {site.url}", **rule)
    for count, (kind, body) in enumerate(POPUPS.items(), 1):
        await task.open(body.replace("TO", far))
        assert (await task("click", ref='"Go"')).startswith("ok"), kind

        async def was_stopped(count=count):
            await task("wait", seconds=0)
            return len(await task.logged("request.blocked")) >= count

        await until(was_stopped, 30)
        assert not asked(site), kind


async def test_an_allowed_site_gets_one_request_from_each(chrome, start, site, far):
    task = await start(block_domain="other.test")
    for count, (kind, body) in enumerate(POPUPS.items(), 1):
        await task.open(body.replace("TO", far))
        assert "popup:" in await task("click", ref='"Go"'), kind
        await until(lambda count=count: len(asked(site)) >= count, 30)
    assert len(asked(site)) == len(POPUPS)


async def test_the_users_own_tabs_reach_a_blocked_site_even_from_the_tasks_site(chrome, start, site, far):
    task = await start(block_domain="far.test")
    await task.open("<h1>Ours</h1>")
    await chrome.person.open(far)
    theirs = await chrome.person.open(site.page("<h1>Theirs</h1>", "/theirs"))
    await chrome.person.run(
        theirs, f"fetch('{far}', {{mode: 'no-cors'}}).then(() => void window.open('{far}'))"
    )
    await until(lambda: len(asked(site)) == 3, 30)
    assert await chrome.groups() == {"A test": [f"{site.url}/"]}


async def test_the_users_own_form_in_a_new_tab_is_sent(chrome, start, site, far):
    await (await start(block_domain="other.test")).open("<h1>Ours</h1>")
    theirs = await chrome.person.open(
        site.page(f'<form method="post" action="{far}" target="_blank"></form>', "/theirs")
    )

    async def spares_it():
        rules = await chrome.in_extension("chrome.declarativeNetRequest.getSessionRules()")
        return any("excludedInitiatorDomains" in rule["condition"] for rule in rules)

    await until(spares_it, 30)
    await chrome.person.run(theirs, "document.forms[0].submit()")
    assert [visit.method for visit in await until(lambda: asked(site), 30)] == ["POST"]


async def test_a_tab_that_a_finished_task_left_is_under_the_rules_of_the_next(chrome, start, site, far):
    earlier = await start()
    await earlier.open(f'<a href="{far}">Go</a>')
    for number in range(4):
        tab = earlier.tab
        await earlier.held.close()
        task = await start(block_domain="far.test" if number == 3 else "other.test")
        task.pages.assign_tab(tab)
        await task("observe")
        earlier = task
    assert "blocked far.test" in await task("click", ref='"Go"') and not asked(site)


@pytest.mark.parametrize("rule", [{"block_domain": "localhost"}, {"allow_domain": "127.0.0.1"}])
@pytest.mark.parametrize("way", ["extension", "port"])
async def test_a_forbidden_sites_own_service_worker_is_no_way_round(chrome, start, site, far, rule, way):
    passing_on = "onfetch = (event) => event.respondWith(fetch(event.request))"
    site.page(Answer(passing_on, headers={"Content-Type": "text/javascript"}), "/sw")
    site.page(
        "<script>navigator.serviceWorker.register('/sw'); navigator.serviceWorker.ready.then(tell)</script>",
        "/first",
    )
    await chrome.person.open(f"{site.other}/first")
    await site.until_told()
    task = await start(**rule, **({"browser": "remote", "cdp": chrome.address} if way == "port" else {}))
    await task.open('<a href="{other}/far">Go</a>')
    assert (await task("click", ref='"Go"')).startswith("refused: domain_blocked")
    assert not any(visit.path == "/far" for visit in site.visits)


async def test_workers_and_sockets_of_a_tasks_page_are_stopped_too(chrome, start, site, far):
    script = {"Content-Type": "text/javascript"}
    asking = f"fetch('{far}', {{mode: 'no-cors'}}).then(() => 'sent', () => 'stopped')"
    site.page(
        Answer(f"onmessage = async (event) => event.source.postMessage(await {asking})", headers=script),
        "/sw",
    )
    site.page(Answer(f"{asking}.then((said) => postMessage(said))", headers=script), "/worker")
    task = await start(block_domain="far.test")
    await task.open(
        f"""<button id="b">Go</button><script>navigator.serviceWorker.register('/sw');
        navigator.serviceWorker.onmessage = (event) => tell(event.data);
        b.onclick = async () => {{
          (await navigator.serviceWorker.ready).active.postMessage(1);
          new Worker('/worker').onmessage = (event) => tell(event.data);
          new WebSocket('{far.replace("http", "ws")}').onerror = () => tell('stopped');
        }}</script>"""
    )
    await task("click", ref='"Go"')
    await site.until_told(3)
    assert site.told == ["stopped"] * 3 and not asked(site)


async def test_a_finished_tasks_page_is_detached_from_and_still_held_to_its_rules(chrome, start, site, far):
    task = await start(block_domain="far.test")
    await task.open("<button onclick='this.textContent = 2'>1</button>")
    tab = task.tab
    await task.held.close()
    assert await chrome.in_extension("chrome.action.getBadgeText({})") == ""
    assert not await chrome.is_debugging(f"{site.url}/")
    assert (
        await chrome.person.run(
            tab, f"fetch('{far}', {{mode: 'no-cors'}}).then(() => 'sent', () => 'stopped')"
        )
        == "stopped"
    )

    await task.go_on(browser="local", allow="site,irreversible")
    assert 'button "2"' in await task("click", ref='"1"') and task.tab == tab
    assert await chrome.is_debugging(f"{site.url}/") and not asked(site)


async def test_secrets_and_irreversible_hold(chrome, start, site, cli):
    await asyncio.to_thread(cli, "secrets", "set", "pin", "--domain", "localhost", stdin="s3cret-4471")
    task = await start(allow="site")
    await task.open("<input type=password aria-label=PIN><button onclick='tell(1)'>Pay now</button>")
    assert (await task("type", ref='"PIN"', text="<secret>pin</secret>")).startswith("refused: secret_domain")
    assert (await task("click", ref='"Pay now"')).startswith("refused: approval_required") and not site.told
