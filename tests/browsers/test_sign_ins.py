"""A run that meets a sign-in page, and a sign-in by hand that is kept as a profile."""

import json
from dataclasses import replace

import pytest

from browser_workbench.browsers.logins import split_by_hosts
from browser_workbench.protocol.events.permission import SignInAnswered
from browser_workbench.protocol.logins import Logins
from browser_workbench.routines.routine import parse_routine
from browser_workbench.service.caller import current_caller, current_environment
from browser_workbench.session import login_offers
from browser_workbench.session.runners import start_routine
from browser_workbench.setup.logins import keep_login
from browser_workbench.util.errors import UsageError, WorkbenchError
from tests.support.chat import call, tool_replies
from tests.support.clouds import BrowserUse
from tests.support.members import Members
from tests.support.site import Answer
from tests.support.waiting import until

ORDER = (
    """<form method=post action=/order><label>Item <input name=item></label><button>Order</button></form>"""
)
ORDER_BY_SCRIPT = """<label>Item <input id=item></label><button onclick="send()">Order</button><script>
const send = async () => (await fetch("/order", {method: "POST", body: `item=${item.value}`})).ok
  ? document.body.append("Thanks") : location.assign("/login");</script>"""


@pytest.fixture
def members(site, monkeypatch):
    for name in ("DISPLAY", "WAYLAND_DISPLAY"):
        monkeypatch.delenv(name, raising=False)
    return Members(site)


def asking(**options):
    return current_caller(options).model_copy(update={"can_ask": True})


def at(screen):
    caller = current_caller()
    return caller.model_copy(update={"environment": caller.environment.on_screen({"DISPLAY": screen})})


async def replay(runtime, site, steps, **options):
    routine = parse_routine(f"timeout: 20\nsteps:\n{steps}".replace("{home}", site.url), "orders")
    return await start_routine(runtime, routine, {}, asking(**options))


async def request_of(runtime, run):
    async def waiting():
        assert not run.finished.done(), run.finished.result()
        return await runtime.store.requests.pending(run.session_id)

    return (await until(waiting))[0].payload


async def sign_in(runtime, run, members, screen):
    """As a person does: they open the window, sign in, and close it."""
    request, before = await request_of(runtime, run), members.sign_ins
    assert "open in a window" in await runtime.show_sign_in(run.session_id, at(screen))
    await until(lambda: members.sign_ins > before)
    await until(lambda: run._sign_ins._window.session_storage[1])
    (browser,) = (
        each.current for each in runtime.browsers.backends.values() if each.current and not each.headless
    )
    for page in await browser.pages():
        await browser.close_tab(page.id)

    async def is_answered():
        return request not in [each.payload for each in await runtime.store.requests.pending(run.session_id)]

    await until(is_answered)
    return request


async def test_a_routine_goes_on_after_each_sign_in_and_sends_nothing_twice(runtime, site, members, screen):
    def ordered(visit):
        if len(members.posted) == 1:
            members.sessions.clear()
        return "<h1>Thanks</h1><a href=/list>List</a>"

    def item(visit):
        if visit.query["n"] == "2" and members.sign_ins == 2:
            members.sessions.clear()
        return f"<h1>Item</h1><p id=price>{visit.query['n']}.00</p>"

    members.page("/form", ORDER)
    members.page("/order", ordered)
    members.page("/item", item)
    rows = "".join(f"<tr><td>Lamp {n}<td><a href=/item?n={n}>Open</a>" for n in (1, 2, 3))
    members.page("/list", f"<h1>Items</h1><table>{rows}</table><a href=/form>New</a>")
    steps = """
  - navigate: "{home}/form"
  - if: textbox "Item"
    then:
      - {type: textbox "Item", text: first}
      - {click: button "Order"}
  - navigate: "{home}/list"
  - for_each: link "Open"
    do:
      - click: {role: link, name: Open, row: "${row}"}
      - {read: {css: "#price"}, as: price}
      - navigate: back
  - click: link "New"
  - {type: textbox "Item", text: second}
  - click: button "Order"
"""
    run = await replay(runtime, site, steps, profile="shop")
    await request_of(runtime, run)
    with pytest.raises(WorkbenchError, match="no display here"):
        await runtime.show_sign_in(run.session_id, current_caller())
    requests = [await sign_in(runtime, run, members, screen) for _ in range(3)]
    ending = await run.wait()
    assert [line[-4:] for line in ending.result.splitlines()] == ["1.00", "2.00", "3.00"]
    assert members.posted == [{"item": "first"}, {"item": "second"}]
    assert {(each.site, each.profile) for each in requests} == {("127.0.0.1", "shop")}
    assert run.pages.connected.context.browser.headless and not runtime.browsers.offers

    await runtime.browsers.close()
    run = await replay(
        runtime, site, '  - navigate: "{home}/who"\n  - {read: {css: "#stored"}, as: it}', profile="shop"
    )
    assert (await run.wait()).result == "kept"


async def test_a_step_is_made_again_only_if_the_site_plainly_turned_it_away(runtime, site, members, screen):
    def form(html):
        def expiring(_):
            if expires.pop():
                members.sessions.clear()
            return html

        return expiring

    steps = """
  - navigate: "{home}/form"
  - {type: textbox "Item", text: lamp}
  - {click: button "Order", sends: true, timeout: 1, expect: {text: Thanks}}
"""
    expires = [False, True]
    members.page("/form", form(ORDER_BY_SCRIPT))
    members.page("/order", "", refusal=Answer(status=401))
    run = await replay(runtime, site, steps.replace("timeout: 1", "timeout: 20"))
    for _ in range(2):
        await sign_in(runtime, run, members, screen)
    assert (await run.wait()).type == "session.done" and members.posted == [{"item": "lamp"}]
    assert await (await run.pages.connected.tab()).session.send(
        "Runtime.evaluate", {"expression": "sessionStorage.tab"}
    ) == {"result": {"type": "string", "value": "kept"}}
    (offer,) = runtime.browsers.offers.all()
    assert (offer.session_id, offer.sites) == (run.session_id, ("127.0.0.1",))

    # A redirect to the sign-in page does not say whether the form was taken first.
    site.routes["/form"] = ORDER
    members.page("/order", "Thanks")
    run = await replay(runtime, site, steps)
    ending = await run.wait()
    assert ending.reason == "outcome_unknown" and "This is a sign-in page" in ending.error

    members.page("/form", ORDER)
    run = await replay(runtime, site, '  - navigate: "{home}/form"\n  - {read: {css: h1}, as: heading}')
    refusal = SignInAnswered(request_id=(await request_of(runtime, run)).request_id, is_done=False)
    assert await runtime.store.requests.answer(run.session_id, refusal, current_environment())
    assert "This is a sign-in page" in (await run.wait()).error and len(members.posted) == 1


async def test_the_agent_asks_for_a_sign_in_where_someone_can_be_asked(runtime, site, members, screen, chat):
    look, ask = (
        call("navigate", url=f"{site.url}/who"),
        call("ask_user", question="For the orders", sign_in=True),
    )
    chat.script(look, ask, call("done", result="No"), look, ask, look, call("done", result="Yes"))
    await (await runtime.start("Look", current_caller())).wait()
    assert tool_replies(chat.requests[-1])[-1].startswith("refused: no_one_to_ask")
    assert len(json.dumps(chat.requests[0])) < 20_000
    run = await runtime.start("Look", asking())
    assert (await sign_in(runtime, run, members, screen)).reason == "For the orders"
    await run.wait()
    assert 'heading "Member"' in tool_replies(chat.requests[-1])[-1]
    with pytest.raises(WorkbenchError, match="ended"):
        await runtime.show_sign_in(run.session_id, at(screen))


async def test_in_a_cloud_the_user_gets_the_live_link(
    runtime, site, members, chromium, tmp_path, monkeypatch
):
    with BrowserUse(chromium, tmp_path / "cloud") as cloud:
        for name, value in cloud.environment.items():
            monkeypatch.setenv(name, value)
        steps = '  - navigate: "{home}/who"\n  - {read: {css: h1}, as: heading}'
        run = await replay(runtime, site, steps, browser="cloud")
        await request_of(runtime, run)
        browser = run.pages.connected.context.browser
        assert browser.live_url in await runtime.show_sign_in(run.session_id, current_caller())
        tab = run.pages.connected.current
        await tab.session.send("Runtime.evaluate", {"expression": "document.forms[0].submit()"})
        await until(lambda: members.sign_ins and runtime.browsers.offers)
        await browser.close_tab(tab.target_id)
        assert (await run.wait()).result == "Member"
        await runtime.browsers.close()


async def test_a_sign_in_during_a_pause_is_kept_beside_a_profiles_other_logins(
    start, runtime, site, members, screen, tmp_path, monkeypatch
):
    site.routes["/set"] = lambda visit: Answer(headers={"Set-Cookie": f"other={visit.query['to']}"})
    site.routes["/other"] = lambda visit: f"<p>{visit.headers.get('Cookie')}</p>"
    earlier = await start(profile="shop")
    await earlier("navigate", url=f"{site.other}/set?to=member")

    members.signs_in, offers = False, runtime.browsers.offers
    task = await start()
    await task("navigate", url=f"{site.other}/set?to=visitor")
    await task("navigate", url=f"{site.url}/who")
    await runtime.pause(task.id, hand_over=True, caller=at(screen))
    await runtime.unpause(task.id)
    await task("observe")
    assert not offers, "looking at a sign-in page is no sign-in"

    await runtime.pause(task.id, hand_over=True, caller=at(screen))
    tab = task.pages.connected.current.session
    await tab.send("Runtime.evaluate", {"expression": "document.forms[0].password.focus()"})
    await tab.send("Input.insertText", {"text": "hunter-22"})
    await tab.send("Runtime.evaluate", {"expression": "document.forms[0].submit()"})
    await until(lambda: members.sign_ins and offers)
    await runtime.unpause(task.id)
    await task.held.close()
    await runtime.forget([task.id])
    assert offers.all()[0].expires_ms and not (tmp_path / "state/profiles/new").exists()
    held = await offers.find(task.id)

    options = await runtime.options(current_caller({"profile": "shop"}))
    assert "127.0.0.1 in the profile shop" in await keep_login(
        runtime.browsers, options, current_environment(), task.id
    )
    await earlier.held.close()
    await runtime.browsers.close()
    later = await start(profile="shop")
    assert "kept" in await later("navigate", url=f"{site.url}/who")
    assert "other=member" in await later("navigate", url=f"{site.other}/other")
    log = json.dumps([event.as_json() for event in await runtime.store.events.read(task.id)])
    assert "login.kept" in log and "cookie-value" not in log + repr(held) and "hunter-22" not in log
    with pytest.raises(UsageError, match="in the profile shop already"):
        await offers.find(task.id)

    monkeypatch.setattr(login_offers, "OFFERED_S", 0)
    offers.adopt([replace(held, expires_ms=None)])
    await offers.drop_expired()
    with pytest.raises(UsageError, match="its hour has passed"):
        await offers.find(task.id)


def test_a_sign_in_owns_its_sites_cookies_and_no_others():
    def cookies(**values):
        domains = {
            "sid": "app.shop.test",
            "wide": ".shop.test",
            "api": "api.shop.test",
            "wiki": "wiki.shop.test",
        }
        return Logins(
            [
                {"name": k, "value": v, "path": "/", "domain": domains.get(k, f"{k}.test")}
                for k, v in values.items()
            ]
        )

    before = cookies(sid="1", wide="1", wiki="1", seen="1")
    after = cookies(sid="1", wide="1", wiki="1", seen="1", api="2", idp="2")
    own, others = split_by_hosts(before, after, {"app.shop.test"})
    assert [[each["name"] for each in part.cookies] for part in (own, others)] == [
        ["sid", "wide", "api"],
        ["idp"],
    ]
