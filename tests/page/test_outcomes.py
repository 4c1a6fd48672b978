"""A refusal means that nothing happened, and a form is never sent twice unasked."""

import threading

import pytest

from tests.support.rules import code_of
from tests.support.site import Answer
from tests.support.waiting import until

FORM = """<form method=post action=/order><input aria-label=Item name=item value=lamp>
<select aria-label=Size onchange="form.submit()"><option>S<option>L</select>
<input type=file aria-label=Photo onchange="form.submit()"><button>Order</button></form>"""
POST = "fetch('/order', {method: 'POST'})"


def orders(site):
    return [visit.method for visit in site.visits if visit.path == "/order"]


def tab_of(hands):
    return hands.held.session.context.pages.connected.current


def assert_unknown(reply):
    assert code_of(reply) == "outcome_unknown" and "Look before repeating" in reply
    assert not any(
        advice in reply.lower() for advice in ("try later", "try again", "nothing was done", "load it")
    )


@pytest.fixture
def silent(site):
    """A route that answers only once the test is over."""
    return lambda visit: site.closing.wait() and "<h1>Ordered</h1>"


def hanging_up(visit):
    raise ConnectionError


@pytest.mark.parametrize(
    ("words", "tool", "arguments"),
    [
        ('"Order"', "click", {}),
        ("Item", "type", {"text": "desk", "submit": True}),
        ("Size", "select", {"values": ["L"]}),
        ("Photo", "upload", {"paths": ["photo.txt"]}),
    ],
)
async def test_a_form_that_a_slow_site_got(
    hands, site, silent, monkeypatch, tmp_path, words, tool, arguments
):
    monkeypatch.setattr("browser_workbench.page.settle.NAVIGATION_S", 1)
    (tmp_path / "work/photo.txt").write_text("a photo")
    await hands.open(FORM, order=silent)
    assert_unknown(await hands.on(words, tool, **arguments))
    await until(lambda: orders(site) == ["POST"])


@pytest.mark.parametrize("fault", ["crash", "hang-up", "gateway"])
async def test_a_form_whose_answer_is_lost(hands, site, silent, fault):
    await hands.open(
        FORM.replace("<form", f'<form onsubmit="{POST}; return false"') if fault == "crash" else FORM
    )
    session, loop = tab_of(hands).session, hands.held.session.finished.get_loop()

    def crashing(visit):
        loop.call_soon_threadsafe(session.send, "Page.crash")
        return silent(visit)

    site.routes["/order"] = {"crash": crashing, "hang-up": hanging_up, "gateway": Answer("Late", 504)}[fault]
    assert_unknown(await hands.on('"Order"'))


async def test_a_scripts_request_whose_answer_is_lost(hands, site):
    fails = "catch(() => document.body.append('Network error. Try again!'))"
    await hands.open(
        f"""<button onclick="{POST}.{fails}">Order</button>
        <button onclick="fetch('{{other}}/order', {{method: 'POST'}}).{fails}">Track</button>""",
        order=hanging_up,
    )
    assert_unknown(await hands.on('"Order"'))
    reply = await hands.on("Track")
    assert code_of(reply) == "ok" and "may have taken effect" in reply


async def test_a_request_that_the_page_gives_up_or_a_gateway_loses_gets_a_note(hands, site, silent):
    await hands.open(
        f"""<button onclick="fetch('/slow', {{method: 'POST', signal: AbortSignal.timeout(1100)}}).catch(() => 0)">Find</button>
        <button onclick="{POST}; this.after('Opened')">Menu</button>
        <button onclick="fetch('{{other}}/order', {{method: 'POST'}}).catch(() => 0)">Across</button>""",
        slow=silent,
        order=Answer(status=502),
    )
    for control in ("Find", "Menu", "Across"):
        reply = await hands.on(control)
        assert code_of(reply) == "ok" and "may have taken effect" in reply, control
        assert_unknown(await hands("wait", text="Thanks", seconds=0))


async def test_a_form_in_a_popup_that_has_not_loaded(hands, site, silent, monkeypatch):
    monkeypatch.setattr("browser_workbench.session.downloads.STALL_S", 0)  # it may turn out to be a download
    await hands.open(FORM.replace("<form", "<form target=_blank"), order=silent)
    assert "may have taken effect" in await hands.on('"Order"')
    assert_unknown(await hands("wait", text="Thanks", seconds=0))


async def test_a_wait_proves_nothing_while_the_request_is_unanswered(hands, site, monkeypatch):
    monkeypatch.setattr("browser_workbench.page.settle.ACTION_CAP_S", 0.3)
    answered = threading.Event()
    await hands.open(
        f"""<button onclick="{POST}.then(() => document.body.append('Thanks'))">Order</button>""",
        order=lambda visit: answered.wait() and "Done",
    )
    assert "do not repeat the action" in await hands.on("Order")
    await hands("press", keys="Tab")
    assert_unknown(await hands("wait", text="Thanks", seconds=0))
    answered.set()
    assert code_of(await hands("wait", text="Thanks", seconds=60)) == "ok"
    assert code_of(await hands("wait", text="Never", seconds=0)) == "timeout"


async def test_a_form_that_is_redirected_to_a_forbidden_site(open_hands, site):
    hands = await open_hands(block_domain=["localhost"])
    await hands.open(FORM, order=Answer(status=303, headers={"Location": site.other}))
    assert_unknown(await hands.on('"Order"'))
    assert orders(site) == ["POST"]


async def test_an_action_that_presses_what_it_took_for_something_else(hands, site, tmp_path):
    (tmp_path / "work/photo.txt").write_text("a photo")
    await hands.open("<button onclick='localStorage.items++'>Add</button>")
    assert_unknown(await hands.on("Add", "select", values=["Two"]))
    assert_unknown(await hands.on("Add", "upload", paths=["photo.txt"]))


async def test_opening_a_list_is_no_change_unless_a_request_left_or_a_choice_was_made(hands, site):
    await hands.open(f"""<div role=combobox tabindex=0 aria-label=Plain onclick="list.hidden = false">Choose</div>
        <div role=combobox tabindex=0 aria-label=Posting onclick="{POST}">Choose</div>
        <div id=list role=listbox hidden><div role=option onclick="list.hidden = true">Red</div></div>""")
    assert_unknown(await hands.on("Posting", "select", values=["Blue"]))
    assert_unknown(await hands.on("Plain", "select", values=["Red", "Blue"]))
    await hands("navigate", url="reload")
    assert code_of(await hands.on("Plain", "select", values=["Blue"])) == "no_such_option"


async def test_a_script_that_fails_after_it_acted(open_hands):
    hands = await open_hands(allow=["script"])
    await hands.open("<button>Order</button>")
    assert code_of(await hands("browser_script", code="page.observe(); 1 / 0")) == "script_error"
    assert_unknown(await hands("browser_script", code="page.click(ref_of('button')); 1 / 0"))


ANSWER = (
    "<h1>Ordered</h1><button onclick='location.reload()'>Refresh</button><a href=/echo?text=on>Onward</a>"
)


@pytest.mark.parametrize("way", ["reload", "the page's own reload", "back"])
async def test_a_form_is_sent_again_only_when_that_is_accepted(hands, site, way):
    await hands.open(FORM, order=ANSWER)
    await hands.on('"Order"')

    async def come_again():
        if way == "back":
            await hands("navigate", url=f"{site.url}/echo?text=on")
        return await (hands.on("Refresh") if "own" in way else hands("navigate", url=way))

    assert 'dialog: confirm "This page answers a form.' in await come_again()
    assert code_of(await hands("dialog", accept=False)) == "ok"
    await come_again()
    assert code_of(await hands("observe")) == "ok"
    assert code_of(await hands("dialog", accept=True)) == "no_dialog", "any other action dismisses it"
    await come_again()
    assert orders(site) == ["POST"]
    assert 'heading "Ordered"' in await hands("dialog", accept=True)
    assert orders(site) == ["POST"] * 2 and b"item=lamp" in [v.body for v in site.visits if v.body][-1]
    assert "dialog: confirm" in await hands("navigate", url="reload")


@pytest.mark.parametrize(
    "answer",
    [
        Answer(status=303, headers={"Location": "/echo?text=Ordered"}),
        "<script>history.replaceState(0, '', '')</script>",
    ],
    ids=["redirect", "rewritten history"],
)
async def test_a_reload_that_sends_no_form_is_not_asked_about(hands, site, answer):
    await hands.open(FORM, order=answer)
    await hands.on('"Order"')
    assert "dialog:" not in await hands("navigate", url="reload")
    assert orders(site).count("POST") == 1


@pytest.mark.parametrize("origin", ["{home}", "{other}"])
async def test_the_answer_in_a_frame(hands, site, origin):
    await hands.open(f"<iframe src={origin}/form width=600></iframe>", form=FORM, order=ANSWER)
    await hands.on('"Order"')
    assert "dialog: confirm" in await hands.on("Refresh") and orders(site) == ["POST"]
    await hands("dialog", accept=True)
    await until(lambda: len(orders(site)) == 2)
    assert "dialog: confirm" in await hands.on("Refresh") and orders(site) == ["POST"] * 2


async def test_the_answer_in_a_popup_and_behind_a_service_worker(hands, site):
    worker = "onactivate = () => clients.claim(); onfetch = (e) => e.respondWith(fetch(e.request))"
    await hands.open(FORM.replace("<form", "<form target=_blank"), order=ANSWER)
    await hands.on('"Order"')
    await hands("tabs", action="switch", tab="t2")
    assert "dialog: confirm" in await hands("navigate", url="reload")
    await hands.open(
        FORM
        + "<script>const w = navigator.serviceWorker; w.oncontrollerchange = () => tell(1); w.register('/sw')</script>",
        sw=Answer(worker, headers={"Content-Type": "text/javascript"}),
    )
    await until(lambda: site.told)
    await hands.on('"Order"')
    assert "dialog: confirm" in await hands("navigate", url="reload")
    assert orders(site) == ["POST"] * 2
