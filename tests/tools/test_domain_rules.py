"""Domain rules in a real browser: a forbidden host gets no request, by any road."""

import json

import pytest

from tests.support.rules import code_of, context_of, logged
from tests.support.site import Answer, Site
from tests.support.waiting import until


def reached(site):
    return [visit.path for visit in site.visits if visit.host.startswith("localhost")]


@pytest.fixture(
    params=[{"allow_domain": ["127.0.0.1"]}, {"block_domain": ["HTTP://Localhost.:1/x"]}],
    ids=["allow", "block"],
)
async def fenced(request, open_hands, site):
    site.routes["/hop"] = Answer(status=302, headers={"Location": f"{site.other}/echo"})
    return await open_hands(**request.param)


async def test_no_road_leads_to_a_forbidden_host(fenced, site):
    await fenced.open("""<label>Draft <input></label><a href="{other}/echo">Link</a>
        <form method=post action="{other}/echo"><button>Post</button></form>
        <button onclick="location = '{other}/echo'">Script</button>
        <button onclick="window.open('{other}/echo')">Popup</button>
        <a href="/hop" target=_blank>Blank</a><iframe src="{other}/echo"></iframe>""")
    await fenced.on("Draft", "type", text="kept")
    for url in (f"{site.other}/echo", f"{site.url}/hop"):
        assert (await fenced("navigate", url=url)).startswith("refused: domain_blocked")
    assert (await fenced("tabs", action="new", url=site.other)).startswith("refused: domain_blocked")
    for control in ("Link", "Post", "Script"):
        assert (await fenced.on(f'"{control}"')).startswith("refused: domain_blocked")
    for control in ("Popup", "Blank"):
        reply = await fenced.on(f'"{control}"')
        assert "a request was stopped" in reply and "goes there" not in reply
    await fenced.on('"Link"', modifiers=["Control"])
    assert ": kept" in await fenced("observe")
    assert f"{site.other}/echo" in {each.url for each in await logged(fenced, "request.blocked")}
    assert reached(site) == []


async def test_a_block_covers_what_a_page_loads_and_spares_other_tasks(open_hands, site):
    reach = f'fetch("{site.other}/data", {{mode: "no-cors"}}).finally(() => fetch("/told", {{method: "PUT", body: 1}}))'
    site.routes["/worker"] = Answer(reach, headers={"Content-Type": "text/javascript"})
    workers = (
        """new Worker("/worker"); new SharedWorker("/worker"); navigator.serviceWorker.register("/worker")"""
    )
    page = f"""<img src="{site.other}/picture"><script>{reach}; {workers}</script>"""
    blocked, free = await open_hands(block_domain=["localhost"]), await open_hands()
    await blocked.open(page)
    await until(lambda: len(site.told) == 4)
    assert reached(site) == []
    assert "hello" in await free("navigate", url=f"{site.other}/echo?text=hello")


async def test_a_block_covers_a_subdomain_with_odd_characters(open_hands, site):
    hosts = [f"a{odd}b.blocked.test" for odd in "*!$&+=~_"]
    hands = await open_hands(block_domain=["blocked.test"])
    await hands.open(f"""<script>for (const host of {json.dumps(hosts)})
        fetch(`http://${{host}}:{site.server_port}/out`, {{mode: "no-cors"}}).catch(() => 0).then(() => tell(1))</script>""")
    await until(lambda: len(site.told) == len(hosts))
    assert [visit.headers["Host"] for visit in site.visits if visit.path == "/out"] == []


@pytest.mark.parametrize(
    ("blocked", "host"),
    [("localhost", "localhost"), ("localhost", "deep.in.LOCALHOST"), ("127.0.0.1", "127.0.0.1")],
)
async def test_a_block_covers_websockets_in_frames_and_workers(open_hands, site, blocked, host):
    home = site.url if blocked == "localhost" else site.other
    framed = site.url if blocked == "localhost" else site.other.replace("localhost", "frame.localhost")
    dial = f"""for (const url of ["ws://{host}:{site.server_port}/out", `ws://${{location.host}}/in`])
        new WebSocket(url).onclose = () => fetch("/told", {{method: "PUT", body: 1}});"""
    script = {"Content-Type": "text/javascript"}
    site.routes["/inner"] = Answer(dial, headers=script)
    site.routes["/worker"] = Answer(f'{dial} new Worker("/inner")', headers=script)
    site.page(f"<script>{dial}</script>", "/frame")
    site.page(f'<iframe src="{framed}/frame"></iframe><script>{dial} new Worker("/worker")</script>')
    hands = await open_hands(block_domain=[blocked])
    await hands("navigate", url=home)
    await until(lambda: len(site.told) == 8)
    assert [visit.path for visit in site.visits if "Upgrade" in visit.headers] == ["/in"] * 4


async def test_a_managed_browser_fetches_nothing_ahead(fenced, site):
    rules = {kind: [{"urls": [f"{site.other}/{kind}"]}] for kind in ("prefetch", "prerender")}
    await fenced.open("")
    session, outcomes = (await context_of(fenced).driver()).current.session, {}
    for event in ("Preload.prefetchStatusUpdated", "Preload.prerenderStatusUpdated"):
        session.on(event, lambda told: outcomes.update({told["key"]["url"]: told["status"]}))
    await session.send("Preload.enable")
    await fenced.open(f"<script type=speculationrules>{json.dumps(rules)}</script>")
    await until(lambda: reached(site) or list(outcomes.values()) == ["Failure"] * 2)
    assert reached(site) == []


async def test_a_download_is_not_redirected_to_a_forbidden_host(sessions, site, monkeypatch):
    monkeypatch.setattr("browser_workbench.page.effects._DOWNLOAD_TIMEOUT_S", 10**6)
    hands = await sessions(allow_domain=["127.0.0.1"])
    await hands.open(
        "<a href=/hop download>Save</a>", hop=Answer(status=302, headers={"Location": site.other})
    )
    assert code_of(await hands.on("Save")) == "domain_blocked" and reached(site) == []


async def test_other_schemes_are_no_way_round(hands, site, tmp_path):
    for url in (
        "javascript:alert(1)",
        " JavaScript:void(0)",
        "chrome://settings",
        f"view-source:{site.url}",
        "about:version",
    ):
        assert (await hands("navigate", url=url)).startswith("refused: domain_blocked"), url
    for url in ("data:text/html,hi", (tmp_path / "work/page.html").as_uri()):
        assert (await hands("navigate", url=url)).startswith("refused: approval_required"), url


async def test_a_local_page_cannot_lead_into_the_state_folder(open_hands, shared_runtime, tmp_path):
    kept = shared_runtime.store.folder / "kept.txt"
    kept.write_text("private words")
    page = tmp_path / "page.html"
    page.write_text(f'<a href="{kept.as_uri()}">On</a><iframe src="{kept.as_uri()}"></iframe>')
    hands = await open_hands(allow=["files"])
    assert (await hands("navigate", url=kept.as_uri())).startswith("refused: protected")
    shown = await hands("navigate", url=page.as_uri())
    assert 'link "On"' in shown and "private words" not in shown
    assert (await hands.on('"On"')).startswith("refused: domain_blocked")


async def test_no_permission_opens_the_debugging_address(sessions, site):
    hands = await sessions(dangerously_unrestricted=True, allow_domain=["127.0.0.1", "localhost"])
    with Site() as stand_in:
        context_of(hands).guard.add_endpoint(stand_in.url)
        listing = f"{stand_in.other}/json/list"
        await hands.open(f'<img src="{listing}" onerror="tell(1)"><a href="{listing}">Tabs</a>')
        await until(lambda: site.told)
        replies = [await hands(tool, url=listing) for tool in ("navigate", "fetch")] + [
            await hands.on("Tabs")
        ]
        assert [code_of(reply) for reply in replies] == ["domain_blocked"] * 3 and stand_in.visits == []


async def test_a_stored_block_adds_to_the_options_and_closes_a_page_that_is_open(
    sessions, shared_runtime, site
):
    hands = await sessions(block_domain=["ads.test"])
    await hands.open("<h1>Open</h1>")
    await shared_runtime.store.settings.set("block_domain", "127.0.0.1")
    await shared_runtime.refresh_rules()
    assert code_of(await hands("observe")) == code_of(await hands("screenshot")) == "domain_blocked"
    assert (
        code_of(await (await sessions(block_domain=["ads.test"]))("navigate", url=site.url))
        == "domain_blocked"
    )
