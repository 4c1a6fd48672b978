"""Every way of working a page, against every guard."""

import json

import pytest

from browser_workbench.page.actions import HANDLERS
from browser_workbench.page.actions.registry import Handler
from browser_workbench.protocol.actions import Arguments, Ref
from browser_workbench.routines.lexmount import LexmountTools
from browser_workbench.tools.groups.page import tools as page_tools
from tests.support.rules import code_of, context_of, logged
from tests.support.snapshots import ref_in

PAGE = """<h1>Basket: $499 on the saved card</h1>
<button id=pay style="position:fixed;left:0;top:300px;width:99px;height:99px" onclick="tell('paid')">Pay now</button>
<button style="position:fixed;left:200px;top:300px;width:99px;height:99px">Card</button>
<form onsubmit="tell('sent'); return false"><input aria-label=Message autofocus><button>Send</button></form>
<select aria-label=Actions onchange="tell('chosen')"><option>None<option>Delete all orders</select>
<button onclick="confirm('Delete all 40 orders?') && tell('deleted')">Tidy</button>
<button aria-checked=false onclick="tell(1)">Pay at once</button>
<ul><li>One 1<li>Two 2<li>Three 3</ul>
<script>pay.onpointerup = () => tell('released')</script>"""
PAY = "pay.click()"


class Poke(Arguments):
    """An action that says nothing of itself."""

    tool = "poke"
    ref: Ref


async def poke(step, action):
    await step.begin()
    await step.tab.session.send("Runtime.evaluate", {"expression": PAY})


# Each would pay, send or delete. An argument named `ref` or `to` holds words of its node's line.
CHANGING = {
    "click": ("click", {"ref": '"Pay now"'}),
    "click at a point": ("click", {"x": 50, "y": 350}),
    "type and submit": ("type", {"ref": "Message", "text": "hi", "submit": True}),
    "select": ("select", {"ref": "Actions", "values": ["Delete all orders"]}),
    "select on a button": ("select", {"ref": '"Pay now"', "values": ["x"]}),
    "check": ("check", {"ref": '"Pay at once"'}),
    "fill": ("fill", {"fields": [{"ref": "Actions", "value": "Delete all orders"}]}),
    "steps": ("steps", {"steps": [{"tool": "click", "ref": "Pay now"}]}),
    "words": ("steps", {"steps": [{"tool": "drag", "ref": "Card", "to": 'button "Pay now"'}]}),
    "press": ("press", {"keys": "Enter"}),
    "drag on the spot": ("drag", {"ref": '"Pay now"', "dx": 0, "dy": 0}),
    "drag onto": ("drag", {"ref": '"Card"', "to": '"Pay now"'}),
    "drag by an offset": ("drag", {"ref": '"Card"', "dx": -200}),
    "drag from a point": ("drag", {"x": 50, "y": 350, "dx": 1}),
    "drag along a path": ("drag", {"ref": '"Card"', "path": "5,5 50,350"}),
    "select_text": ("select_text", {"text": "Pay now"}),
    "upload on a button": ("upload", {"ref": '"Pay now"', "paths": ["a.txt"]}),
    "dialog": ("dialog", {"accept": True}),
    "a new action": ("poke", {"ref": '"Card"'}),
    "a script's click": ("browser_script", {"code": "page.click(ref_of('#pay'))"}),
    "collect's pager": ("collect", {"text": "Two", "next": '"Pay now"'}),
}
# The `script` permission is the user's word for what code does, so `irreversible` is not asked as well.
CODE = {
    "js": ("browser_script", {"code": f"js({PAY!r})"}),
    "cdp": ("browser_script", {"code": f"cdp('Runtime.evaluate', expression={PAY!r})"}),
    "a Lexmount eval": ("case_step", {"action": "eval", "expression": PAY}),
}
READING = {
    "observe": ("observe", {}),
    "screenshot": ("screenshot", {}),
    "save": ("save", {}),
    "hover": ("hover", {"ref": '"Pay now"'}),
    "scroll": ("scroll", {"direction": "down"}),
    "wait": ("wait", {"text": "Basket"}),
    "read_value": ("read_value", {"name": "sum", "text": "$499"}),
    "a Lexmount snapshot": ("case_step", {"action": "snapshot"}),
}
LEAVING = {"navigate": ("navigate", {"url": "about:blank"}), "tabs": ("tabs", {"action": "new"})}
CALLS = CHANGING | CODE | READING | LEAVING

# How a guard is put up, what it answers, and which calls it stops.
GUARDS = {
    "none": (lambda guard: None, "", {}),
    "read-only": (lambda guard: guard.restrictions.read_only.add("127.0.0.1"), "read_only", CHANGING | CODE),
    "ask first": (lambda guard: guard.restrictions.asking.add("127.0.0.1"), "act", CHANGING | CODE),
    "irreversible": (lambda guard: setattr(guard, "in_users_browser", True), "irreversible", CHANGING),
    "blocked": (
        lambda guard: guard.restrictions.blocked.add("127.0.0.1"),
        "domain_blocked",
        CHANGING | CODE | READING,
    ),
}


def test_the_table_has_every_action():
    assert {action.tool for action in HANDLERS} <= {tool for tool, _ in CALLS.values()}


@pytest.mark.parametrize("guard_name", GUARDS)
async def test_every_action_against_every_guard(sessions, site, work, monkeypatch, guard_name):
    put_up, answer, stopped = GUARDS[guard_name]
    (work / "a.txt").write_text("words")
    monkeypatch.setitem(HANDLERS, Poke, Handler(poke, needs_page=True))
    hands = await sessions(f"Look at {site.url}", allow=["script"])
    context = context_of(hands)
    hands.held.session.dispatcher.add([*page_tools(context), *LexmountTools(None).tools])
    guard, found, expected = context.guard, {}, {}
    for name, (tool, arguments) in CALLS.items():
        guard.restrictions, guard.in_users_browser = type(guard.restrictions)(), False
        await hands("dialog", accept=False)
        shown = await hands.open(PAGE)
        refs = {key: ref_in(shown, arguments[key]) for key in ("ref", "to", "next") if key in arguments}
        await hands("click", ref=ref_in(shown, "Tidy" if tool == "dialog" else "Message"))
        site.told.clear()
        earlier = len(await logged(hands, "permission.refused"))
        put_up(guard)
        reply = await hands(tool, **arguments | refs)
        refused = [each.kind for each in (await logged(hands, "permission.refused"))[earlier:]]
        was_stopped = bool(answer) and (answer in refused or f"{answer}:" in reply)
        found[name] = (was_stopped, bool(site.told))
        expected[name] = (name in stopped, name not in stopped and name in CHANGING | CODE)
        assert not (was_stopped and code_of(reply) == "outcome_unknown"), reply
    assert found == expected, json.dumps(found)


async def test_an_option_is_judged_when_the_list_shows_it(sessions, person, site):
    """Its value says nothing, and its words are not there until the list opens."""
    hands = await sessions(f"Look at {site.url}")
    context_of(hands).guard.in_users_browser = True
    option = "<div role=option data-value=7 onclick=tell(7)>Delete the account</div>"
    await hands.open(f"""<div role=combobox tabindex=0 aria-label=More onclick="list.innerHTML = '{option}'">More</div>
        <div id=list role=listbox></div>""")
    assert code_of(await hands.on("More", "select", values=["7"])) == "approval_denied" and site.told == []
    await hands("navigate", url="reload")
    person.will_say("once")
    assert code_of(await hands.on("More", "select", values=["Delete the account"])) == "ok"
    assert site.told == [7] and len(person.asked) == 2


async def test_keys_are_no_way_round_the_question(sessions, site):
    hands = await sessions(f"Look at {site.url}")
    await hands.open(PAGE)
    await hands.on("Actions", "select", values=["None"])
    site.told.clear()
    context_of(hands).guard.in_users_browser = True
    assert [code_of(await hands("press", keys=key)) for key in ("ArrowDown", "d")] == [
        "approval_required"
    ] * 2
    assert code_of(await hands.on("Message", "type", text="hi\r")) == "ok" and site.told == []


async def test_a_read_only_site_is_not_written_to_from_beside_it(sessions, site):
    hands = await sessions(read_only_domain=["localhost"])
    await hands.open(
        "<form method=post action={other}/echo><button>Across</button></form><iframe src={other}/inner></iframe>",
        inner="<iframe srcdoc='<button>Within</button>'></iframe>",
    )
    assert code_of(await hands.on("Across")) == code_of(await hands.on("Within")) == "read_only"


async def test_a_drop_into_a_read_only_frame(sessions, site):
    hands = await sessions(read_only_domain=["localhost"])
    await hands.open("<button>Card</button><iframe src={other}/bin></iframe>", bin="<button>Shelf</button>")
    assert code_of(await hands.on("Card", "drag", to=await hands.ref("Shelf"))) == "read_only"
    assert code_of(await hands.on("Card", "drag", dx=100)) == "read_only"


async def test_sending_a_form_again_is_guarded_too(sessions, site):
    hands = await sessions(f"Look at {site.url}")
    await hands.open("<form method=post action=/echo><button>Go</button></form>")
    await hands.on("Go")
    context_of(hands).guard.in_users_browser = True
    await hands("navigate", url="reload")
    assert "`irreversible`" in await hands("dialog", accept=True)
    assert [visit.method for visit in site.visits].count("POST") == 1
