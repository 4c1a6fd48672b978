"""`fill` and `steps`: several actions, one reply, and the truth about how far they got."""

import json
import re

import pytest

from browser_workbench import Browser, PartlyDone
from browser_workbench.protocol.events.session import SessionDone
from browser_workbench.protocol.replies import REPLY_LIMIT
from browser_workbench.routines.record.save import save_routine
from browser_workbench.service.caller import current_caller
from tests.support.chat import call, tool_replies
from tests.support.routines import Routines
from tests.support.rules import code_of, context_of

FORM = """<form onsubmit="tell([...new FormData(this).values()].join()); $('p').textContent = 'Saved'; return false">
<label>Name <input name=a maxlength=9></label><label>Size <select name=b><option>S<option>L</select></label>
<label><input type=checkbox name=c value=gift>Gift</label><label><input type=checkbox name=d checked>News</label>
<label><input type=checkbox name=e value=terms checked>Terms</label><button>Save</button></form><p></p>"""
VALUES = {"Name": "Ada", "Size": "L", "Gift": True, "News": "off", "Terms": "true"}
MENU = """<button onclick="m.hidden = !m.hidden">Menu</button><div id=m hidden>
<button onclick="m.hidden = true; $('p').textContent = 'Count ' + ++n; tell(n)">Add</button></div><p></p>
<button onclick="s.textContent = s.textContent ? '' : 'Stock is low'">Check</button><div role=alert id=s></div>
<button onclick="confirm('Really?') && tell('sure')">Ask</button><a href=/next>Next</a><script>n = 0</script>"""


def fields(values):
    return [{"ref": ref, "value": value} for ref, value in values.items()]


def clicks(*targets):
    return [{"tool": "click", "ref": target} for target in targets]


async def test_a_form_is_filled_and_saved_as_ordinary_steps(sessions, shared_runtime, site):
    hands = await sessions()
    await hands.open(FORM)
    reply = await hands("steps", steps=[{"tool": "fill", "fields": fields(VALUES)}, *clicks("Save")])
    assert site.told == ["Ada,L,gift,terms"] and "Saved" in reply and "note:" not in reply
    saved = await save_routine(shared_runtime.store, hands.held.session.session_id, "filled", {"who": "Ada"})
    assert (
        " ".join(step.verb for step in saved.routine.steps)
        == "navigate type select check uncheck check click"
    )
    assert saved.routine.steps[-1].expect.message == "Saved"
    assert isinstance(await Routines(shared_runtime, site).replay(saved.routine, {"who": "Bo"}), SessionDone)
    assert site.told == ["Bo,L,gift,terms"]


async def test_the_reply_is_the_net_change_with_the_messages_on_the_way(sessions, site):
    hands = await sessions()
    await hands.open(MENU, next="<h1>Second</h1><button>Stay</button>")
    reply = await hands("steps", steps=clicks("Menu", "Add", "Check", "Menu", "Add", "Check"))
    assert "Count 2" in reply and 'came and went: "Stock is low"' in reply and '- button "Add"' not in reply
    reply = await hands("steps", steps=[*clicks("Check", "Ask"), {"tool": "dialog", "accept": True}])
    assert site.told == [1, 2, "sure"] and "Really?" in reply and "is open" not in reply and "low" in reply
    assert "is open" in await hands("steps", steps=clicks("Menu", "Ask"))
    assert '"Add"' in await hands("dialog", accept=False)
    assert await hands("steps", steps=clicks("Menu"), quiet=True) == "ok"
    assert '- heading "Second"' in await hands("steps", steps=clicks("Next", "Stay"))


async def test_a_dialog_on_the_way_is_no_message_but_one_left_open_is_shown_even_in_quiet(sessions):
    hands = await sessions()
    await hands.open(
        """<button onclick="d.showModal()">Remove</button><p>Left 3</p><script>n = 3</script><dialog id=d>
        <h2>Sure?</h2><button onclick="d.close(); $('p').textContent = 'Left ' + --n">Yes</button></dialog>"""
    )
    reply = await hands("steps", steps=clicks("Remove", "Yes") * 2)
    assert "Left 1" in reply and "came and went" not in reply
    assert "Sure?" in await hands("steps", steps=clicks("Remove"), quiet=True)
    reloaded = [{"tool": "navigate", "url": "reload"}, *clicks("Remove")]
    assert "Sure?" in await hands("steps", steps=reloaded, quiet=True)


async def test_a_refusal_stops_the_rest_and_only_the_first_is_safe_to_repeat(sessions, site):
    hands = await sessions()
    await hands.open(MENU)
    assert code_of(await hands("steps", steps=clicks("Add", "Menu"))) == "not_found"
    assert (
        code_of(await hands("steps", steps=[*clicks("Menu", "Add"), {"tool": "type"}])) == "invalid_arguments"
    )
    assert not site.told
    reply = await hands("steps", steps=clicks("Menu", "Add", "Add", "Menu"))
    assert reply.startswith("ok\nnote: stopped partway") and site.told == [1]
    assert (
        "steps 1 to 2 were done" in reply and "step 3, click Add: not_found" in reply and "Count 1" in reply
    )


async def test_a_field_that_differs_keeps_the_form_from_being_saved(sessions, site):
    hands = await sessions()
    await hands.open(FORM)
    filling = {"tool": "fill", "fields": fields(VALUES | {"Name": "Ada Lovelace"})}
    reply = await hands("steps", steps=[filling, *clicks("Save")])
    assert not site.told and "steps 1 to 5 were done" in reply and "step 1, fill Name:\nnote: " in reply


async def test_looks_are_kept_until_the_reply_is_full(sessions):
    hands = await sessions()
    await hands.open("<h1>Long</h1>" + "<p>Some words that fill the page.</p>" * 130)
    reply = await hands("steps", steps=[{"tool": "observe", "format": "text"}] * 4)
    assert reply.count("# Long") == 2 and "the reply is full" in reply and len(reply) < REPLY_LIMIT


@pytest.mark.parametrize("password", ["stoat", "Tr0ub4dor&fill"])
async def test_a_password_among_the_fields_is_taken_out_of_the_log(sessions, site, password):
    hands = await sessions()
    await hands.open("<input aria-label=User><input type=password aria-label=Key onchange='tell(value)'>")
    filling = {"tool": "fill", "fields": fields({"User": "ada", "Key": password})}
    await hands("steps", steps=[filling, {"tool": "press", "keys": "Tab"}])
    log = json.dumps([event.as_json() for event in await context_of(hands).journal.read()])
    assert site.told == [password] and password not in log and '"value": "ada"' in log


@pytest.mark.parametrize(
    ("password", "steps"),
    [
        ("weasel", [*clicks("Nothing"), {"tool": "type", "ref": "Key", "text": "weasel"}]),
        ("Qu1nce&a", [{"tool": "fill", "fields": fields({"User": "ada", "Age": "3", "Key": "Qu1nce&a"})}]),
        ("Qu1nce&b", [{"tool": "type", "ref": "Next page's field", "text": "Qu1nce&b"}]),
        ("Qu1nce&c", [{"tool": "clik"}, {"tool": "type", "ref": "e99", "text": "Qu1nce&c"}]),
        ("Qu1nce&d", [*clicks("Nothing"), {"tool": "dialog", "accept": True, "text": "ada:Qu1nce&d"}]),
        ("q 7 z k", [*clicks("Nothing"), {"tool": "press", "keys": "q 7 z k"}]),
    ],
)
async def test_a_password_that_was_not_reached_leaves_the_log(sessions, password, steps):
    hands = await sessions()
    await hands.open("<input aria-label=User><input type=password aria-label=Key>")
    await hands("steps", steps=[{"tool": "type", "ref": "User", "text": "grace"}])
    await hands("steps", steps=steps)
    log = json.dumps([event.as_json() for event in await context_of(hands).journal.read()])
    assert password not in log and log.count('"text": "grace"') == 2


@pytest.mark.parametrize("target", ["Key", "Your password"])
async def test_the_model_goes_on_with_the_name_of_a_password_that_was_not_reached(
    shared_runtime, chat, site, target
):
    password = f"Medl4r&{len(target)}"

    def again(request):
        return call("type", ref="Key", text=re.search(r"<secret>password-\w+</secret>", str(request))[0])

    page = site.page("<input aria-label=User><input type=password aria-label=Key oninput='tell(value)'>")
    stops = call("fill", fields=fields({"User": "ada", "Age": "3", target: password}))
    chat.script(call("navigate", url=page), stops, again, "Done.")
    session = await shared_runtime.start(f"Use {password} at {site.url}", current_caller())
    await session.wait()
    await shared_runtime.browsers.release(session.session_id)
    assert password not in str(chat.requests[2]) and site.told[-1] == password


async def test_a_password_in_a_list_of_one_leaves_the_log(sessions):
    hands = await sessions()
    await hands.open("<input type=password aria-label=Key>")
    assert code_of(await hands("fill", fields=fields({"Key": ["marten"]}))) == "ok"
    assert "marten" not in json.dumps([event.as_json() for event in await context_of(hands).journal.read()])


async def test_a_password_that_is_pressed_over_several_calls_is_one_secret(sessions):
    hands = await sessions()
    await hands.open(
        """<input type=password autofocus><p></p>
        <button onclick="$('p').textContent = 'Got ' + $('input').value">Show</button>"""
    )
    for keys in ("q 7 z", "k 4 w x 9"):
        await hands("steps", steps=[{"tool": "press", "keys": keys}])
    assert "Got <secret>password-" in await hands("click", ref="Show")


async def test_a_stop_skips_the_rest_of_the_models_turn(shared_runtime, chat, site):
    stops = call("fill", fields=fields({"Name": "Ada", "Age": "3"}))
    chat.script(call("navigate", url=site.page(FORM)), [stops, call("click", ref="Save")], "Stopped.")
    session = await shared_runtime.start(f"Fill in {site.url}", current_caller())
    await session.wait()
    await shared_runtime.browsers.release(session.session_id)
    assert code_of(tool_replies(chat.requests[-1])[-1]) == "skipped" and not site.told


async def test_the_sdk_raises_when_only_a_part_was_done(site):
    async with Browser() as browser:
        await browser.navigate(site.page(FORM))
        with pytest.raises(PartlyDone) as raised:
            await browser.fill({"Name": "Ada", "Gift": "maybe"})
        await browser.steps(*clicks("Save"))
    assert (raised.value.done, site.told) == (1, ["Ada,S,on,terms"])
