"""Once the agent has read a public page, the user's own machine and network need their word."""

import asyncio
import socket

import pytest

from browser_workbench.policy.naming import addresses_named
from browser_workbench.policy.private_network import is_private
from browser_workbench.service.caller import current_caller
from browser_workbench.util.urls import host_of
from tests.support.agents import Agents
from tests.support.chat import call, tool_replies
from tests.support.rules import Sessions, code_of, context_of
from tests.support.site import Answer, Site
from tests.support.waiting import until

SCRIPT = {"Content-Type": "text/javascript"}
INTRANET = {"wiki.corp.test": "10.0.0.7", "jira.corp.test": "10.0.0.8", "inside.shop.test": "127.0.0.1"}


@pytest.fixture(autouse=True)
def name_server(monkeypatch):
    """Answers our own look-ups. The browser takes every name under `.test` to loopback."""
    real = socket.getaddrinfo

    def look_up(host, *rest, **named):
        if str(host).endswith(".test"):
            return [(socket.AF_INET, socket.SOCK_STREAM, 0, "", (INTRANET.get(host, "93.184.216.34"), 0))]
        return real(host, *rest, **named)

    monkeypatch.setattr(socket, "getaddrinfo", look_up)


@pytest.fixture
def admin():
    with Site() as server:
        server.page("<h1>Admin</h1>")
        yield server


@pytest.fixture
def shop(site):
    return f"http://shop.test:{site.server_port}"


@pytest.fixture
def agent(sessions):
    async def opened(task, **given):
        hands = await sessions(task, **given)
        context_of(hands).guard.hand_to_agent()
        return hands

    return opened


async def test_no_road_leads_from_a_public_page_to_a_private_address(agent, site, shop, admin):
    site.routes["/hop"] = Answer(status=302, headers={"Location": admin.url})
    site.page(f"""<a href={admin.url}>Link</a><a href=/hop>Hop</a><a href=/hop download>Save</a>
        <form method=post action={admin.url}><button>Form</button></form>
        <button onclick="location = '{admin.url}'">Script</button>
        <button onclick="window.open('{admin.url}')">Popup</button>
        <a href={admin.url} target=_blank rel=noopener>Blank</a><iframe src={admin.url}></iframe>""")
    hands = await agent(f"Look at {shop}")
    assert "a request was stopped" in await hands("navigate", url=shop)
    port = admin.server_port
    for url in (
        admin.url,
        admin.other,
        f"http://2130706433:{port}",
        f"http://a.localhost:{port}",
        f"{shop}/hop",
    ):
        assert "`site`" in await hands("navigate", url=url), url
    assert "`site`" in await hands("navigate", url=f"http://inside.shop.test:{port}")
    assert "`site`" in await hands("tabs", action="new", url=admin.url)
    for control in ("Link", "Hop", "Save", "Form", "Script"):
        assert code_of(await hands.on(f'"{control}"')) == "approval_required", control
    for control in ("Popup", "Blank"):
        assert "a request was stopped" in await hands.on(f'"{control}"')
    await hands.on('"Link"', modifiers=["Control"])
    await hands("research", query="x", sites=[admin.url + "/?q={query}"])
    assert admin.visits == []


async def test_the_first_public_page_cannot_redirect_there(agent, site, shop, admin):
    site.page(f"<a href={shop}/leave>Out</a>")
    site.page(f"<script>location = '{admin.url}'</script>", "/leave")
    hands = await agent(f"Look at {site.url}")
    await hands("navigate", url=site.url)
    assert "a request was stopped" in await hands.on("Out") and admin.visits == []


async def test_what_the_user_named_or_approved_is_open(agent, person, site, shop, admin):
    site.page("<h1>Home</h1>")
    hands = await agent(f"Compare {shop} with localhost:{site.server_port} and wiki.corp.test.")
    assert "Admin" in await hands("navigate", url=admin.url), "nothing public has been read yet"
    await hands("tabs", action="new", url=shop)
    for host in ("127.0.0.1", "wiki.corp.test", "jira.corp.test", "other.test"):
        assert "Home" in await hands("navigate", url=f"http://{host}:{site.server_port}")
    assert person.asked == []
    assert code_of(await hands("tabs", action="switch", tab="t1")) == "approval_denied"
    person.will_say("once")
    assert [code_of(await hands("navigate", url=admin.url)) for _ in range(2)] == ["ok", "ok"]
    assert [each.subject for each in person.asked] == [f"127.0.0.1:{admin.server_port}"] * 2
    assert "your own machine or network" in person.asked[0].detail


@pytest.mark.parametrize("given", [{"allow": ["site"]}, {"allow_domain": ["shop.test", "127.0.0.1"]}, None])
async def test_an_option_opens_it_and_a_caller_of_the_page_tools_needs_none(
    agent, sessions, site, shop, admin, given
):
    site.page(f"<a href={admin.url}>Link</a>")
    hands = await (agent("Look", **given) if given else sessions())
    await hands("navigate", url=shop)
    assert "Admin" in await hands.on("Link")


async def test_a_public_frame_counts_but_does_not_shut_its_page_out(agent, site, shop, admin):
    hands = await agent("Look at my app")
    await hands.open(f"<button>Go</button><iframe src={shop}/echo?text=Hello></iframe>")
    assert code_of(await hands.on("Go")) == "ok"
    assert code_of(await hands("navigate", url=admin.url)) == "approval_required"


async def test_the_users_page_may_embed_a_private_one_but_a_public_frame_may_not(agent, site, shop, admin):
    site.routes["/hop"] = Answer(status=302, headers={"Location": f"{admin.url}/hopped"})
    hands = await agent(f"Look at {site.url}")
    await hands.open(
        f"<iframe src={shop}/widget></iframe><iframe src={shop}/hop></iframe><iframe src={admin.url}/own></iframe>",
        widget=f"<iframe src={admin.url}/nested></iframe>",
    )
    assert code_of(await hands("observe")) == "ok" and [visit.path for visit in admin.visits] == ["/own"]
    assert code_of(await hands("navigate", url=admin.url)) == "approval_required"


async def test_what_a_routine_read_counts_once_the_agent_takes_over(sessions, site, shop, admin):
    hands = await sessions()
    await hands("navigate", url=f"{shop}/echo?text=Hello")
    await hands("navigate", url="about:blank")
    context_of(hands).guard.hand_to_agent()
    assert code_of(await hands("navigate", url=admin.url)) == "approval_required"


async def test_a_closed_tasks_service_worker_stops_with_it(runtime, site):
    site.routes["/sw"] = Answer(
        "oninstall = (e) => e.waitUntil(fetch('/told', {method: 'PUT', body: 1}))", headers=SCRIPT
    )
    sessions = Sessions(runtime, site)
    hands = await sessions(profile="kept")
    await hands.open("<script>navigator.serviceWorker.register('/sw')</script>")
    await until(lambda: site.told)
    root = context_of(hands).pages.connected.context.browser.root

    async def workers():
        return (await root.send("Target.getTargets", {"filter": [{"type": "service_worker"}]}))["targetInfos"]

    assert len(await workers()) == 1
    await sessions.close()
    async with asyncio.timeout(15):  # one that is left alone stops after 30 idle seconds
        while await workers():
            await asyncio.sleep(0.05)


async def test_it_holds_for_our_agent_its_helpers_and_after_a_restart(runtime, chat, site, shop, admin):
    site.page("<h1>Lamp</h1>")
    agents, there = Agents(runtime), call("navigate", url=admin.url)
    chat.script(call("navigate", url=shop), there, "Done.")
    await agents.finish(f"Look at {shop}")
    await runtime.browsers.release(agents.run.session_id)
    runtime.approvals.grants_by_task.clear()  # as in a new process, which has only the log
    chat.script(there, "Done.", there, "Done.", there, "Done.")
    await agents.go_on("And again")
    await (
        await runtime.start(
            f"Open {admin.url}", current_caller(), kind="helper", parent_id=agents.run.session_id
        )
    ).wait()
    assert admin.visits == []
    await agents.go_on(f"Now open {admin.url}")
    codes = [code_of(tool_replies(chat.requests[n])[-1]) for n in (2, 4, 6, 8)]
    assert codes == [*["approval_required"] * 3, "ok"]


async def test_a_finished_tasks_page_stays_under_its_rules(agent, site, shop, admin):
    beacon = f"fetch('{admin.other}/beacon', {{mode: 'no-cors'}}).catch(() => 'stopped')"
    site.page(f"""<script>async function later() {{
        tell(await {beacon});
        new WebSocket('ws://localhost:{admin.server_port}').onclose = () => {{
          window.open('{admin.url}'); location = '{admin.url}'; tell('left') }} }}</script>""")
    hands = await agent(f"Look at {shop}", block_domain=["localhost"])
    await hands("navigate", url=shop)
    context = context_of(hands)
    page = context.pages.connected
    await hands.held.close()
    page.current.session.send("Runtime.evaluate", {"expression": "later()", "userGesture": True})
    stopped = []
    await until(
        lambda: admin.visits or stopped.extend(context.interceptor.take_stopped(page)) or len(stopped) == 2
    )
    assert site.told[0] == "stopped" and admin.visits == []


@pytest.mark.parametrize(
    ("private", "hosts"),
    [
        (True, "localhost a.localhost 127.1 0.0.0.0 [::1] [::ffff:10.0.0.1] [fd00::1] [fe80::1] 0xa9fea9fe"),
        (True, "10.1.2.3 172.16.0.1 192.168.1.1 169.254.0.9 100.64.0.1"),
        (
            False,
            "example.com localhost.example.com 127.0.0.1.example.com 8.8.8.8 172.32.0.1 198.18.0.5 [2606:4700::1]",
        ),
    ],
)
def test_which_hosts_are_themselves_private(private, hosts):
    assert {is_private(host_of(f"http://{host}/")) for host in hosts.split()} == {private}


@pytest.mark.parametrize(
    "words",
    [
        "打开http://localhost:3000看看",
        "URL=http://localhost:3000",
        "“http://localhost:3000”",
        "**localhost:3000**。",
    ],
)
def test_a_port_is_read_whatever_stands_around_it(words):
    assert addresses_named(words) == {("localhost", 3000)}


def test_the_users_words_name_a_port_or_leave_it_open():
    words = "See localhost:3000, then http://10.0.0.5:8080/a?b=c:1 and 192.168.1.1. Also [::1]:81 and http://nas/."
    assert addresses_named(words) == {
        ("localhost", 3000),
        ("10.0.0.5", 8080),
        ("192.168.1.1", None),
        ("[::1]", 81),
        ("nas", None),
    }
