"""The facts gathered about a control, and which controls each kind of action would set off."""

import pytest

from browser_workbench.page import impact
from browser_workbench.page.world import World
from browser_workbench.policy.consequences import consequence_of
from browser_workbench.protocol.elements import FormField
from tests.support.rules import context_of


@pytest.fixture
def set_off(hands):
    """Calls `triggered_by_HOW` on the first node whose line holds `words`."""

    async def found(how, words, *given):
        ref = words and await hands.ref(words)
        world = await World.of(await (await context_of(hands).driver()).tab())
        if how == "point":
            return await impact.triggered_at(world, *given)
        return await getattr(impact, f"triggered_by_{how}")(world, ref, *given)

    return found


def said(controls):
    return next(filter(None, map(consequence_of, controls)), None)


async def test_a_form_its_fields_and_the_prices_are_gathered_but_no_typed_value(hands, set_off, site):
    await hands.open("""<h1>Kassa</h1><p>Summa <b>€</b><b>48</b></p>
        <form method=post action="/pay?csrf=0a1b2c3d4e5f" onsubmit="tell('sent')">
        <input type=hidden name=action><input type=hidden name=method><input type=hidden name=attributes>
        <label>Kortnummer <input autocomplete=cc-number value=4242424242424242></label><input aria-label=Unseen hidden>
        <textarea aria-label=Not>private words</textarea><label><input type=checkbox checked> Spara</label>
        <button>Slutför</button></form>""")
    [control] = await set_off("press", "Slutför")
    assert (control.method, control.address, control.submits) == ("post", "/pay?csrf=…", True)
    assert control.fields == (
        FormField(type="text", label="Kortnummer", hint="cc number", filled=True),
        FormField(type="multiline", label="Not", filled=True),
    )
    assert (control.heading, control.ticked) == ("Kassa", ("Spara",)) and "€ 48" in control.prices[0]
    assert "4242" not in repr(control) and "private" not in repr(control)
    assert said([control]) == "may pay: “Slutför” with “Kortnummer”" and site.told == []


DIALOGS = {
    "native": "<dialog>{}</dialog><script>$('dialog').showModal()</script>",
    "by role": "<div role=alertdialog>{}</div>",
    "by class": "<div style='position:fixed;inset:0'><div class=my-modal>{}</div></div>",
    "by its question": "<div style='position:absolute;top:50px'>{}</div>",
}


@pytest.mark.parametrize("kind", DIALOGS)
async def test_a_plain_yes_is_judged_by_its_dialog(hands, set_off, kind):
    inside = "<p>Delete 3 photos?</p><button>OK</button><button>Cancel</button>"
    await hands.open("<p>Total $5</p>" + DIALOGS[kind].format(inside))
    [control] = await set_off("press", '"OK"')
    assert (control.dialog, control.prices) == ("Delete 3 photos?", ())
    assert said([control]) == "may delete: “OK” with “Delete 3 photos?”"
    assert said(await set_off("press", '"Cancel"')) is None


async def test_what_the_markup_declares(hands, set_off):
    await hands.open("""<a href=/shop>Buy now</a> <a href=/posts/1 data-turbo-method=delete>One</a>
        <button hx-delete=/posts/2>Two</button> <button data-confirm="Erase it all?">Three</button>
        <form method=post><input type=hidden name=_method value=DELETE><button>Four</button></form>
        <a href="/buy?id=1&token=0a1b2c3d4e5f">Buy it</a> <button title=Five><i class="fa fa-trash"></i></button>
        <button data-testid=sendButton style="width:30px;height:30px"></button>""")
    [link] = await set_off("press", "Buy now")
    assert link.is_link and said([link]) is None
    for name in ("One", "Two", "Three", "Four", "Five"):
        assert said(await set_off("press", name)).startswith(f"may delete: “{name}”")
    assert said(await set_off("press", "Buy it")) == "may pay: “Buy it”"
    assert said(await set_off("press", "send")).startswith("may send")


async def test_a_press_works_what_is_inside_and_around_the_element(hands, set_off):
    await hands.open("""<button style="position:fixed;left:0;top:0;width:200px;height:50px">Pay now
          <span role=img aria-label=Lock tabindex=0>L</span></button>
        <div style="margin-top:60px" role=region aria-label=Roomy><button>Delete all</button></div>
        <label for=hidden tabindex=0>Go ahead</label><button id=hidden aria-label="Place order" hidden></button>
        <iframe style="position:fixed;left:300px;top:0;height:50px" srcdoc=Hi></iframe>
        <div style="margin-top:3000px;display:grid" role=region aria-label=Filled><button>Send it</button></div>""")
    assert said(await set_off("press", "Filled")) == "may send: “Send it”"
    assert said(await set_off("press", "Go ahead")) == "may pay: “Place order”"
    assert said(await set_off("point", None, 100, 25)).startswith("may pay: “Pay now")
    assert "inside a frame" in said(await set_off("point", None, 350, 25))
    assert said(await set_off("point", None, 600, 400)) is None


async def test_a_bulk_action_is_triggered_by_its_button_or_else_by_the_choice(hands, set_off):
    options = "<option>Edit<option value=t>Move to Trash"
    await hands.open(f"""<form><div><select aria-label=Bulk>{options}</select><button>Apply</button></div></form>
        <p><select aria-label=Quick onchange="tell(1)">{options}</select></p>
        <button>Pay now</button>""")
    assert said(await set_off("press", "Apply")) is said(await set_off("choice", "Bulk", ["t"])) is None
    await hands.on("Bulk", "select", values=["t"])
    assert said(await set_off("press", "Apply")) == "may delete: “Apply” with “Move to Trash”"
    assert said(await set_off("choice", "Quick", ["t"])) == "may delete: “Move to Trash”"
    assert said(await set_off("choice", "Quick", ["Edit"])) is None
    assert said(await set_off("choice", "Pay now", ["x"])) == "may pay: “Pay now”"


async def test_keys(hands, set_off):
    await hands.open("""<form><input aria-label=Street><input type=checkbox aria-label=Gift>
          <button>Place order</button></form>
        <div><input aria-label=Find type=search><button>Delete</button><button>Send</button></div>
        <div><div contenteditable aria-label="Message Bo"></div></div>
        <div><input aria-label=Subject><textarea aria-label=Body></textarea><button>Send mail</button><button>More</button></div>
        <div role=listbox><div role=option tabindex=0>report.txt</div></div>""")
    harmless = [
        ("Street", " "),
        ("Street", "Backspace"),
        ("Street", "a"),
        ("Gift", " "),
        ("Find", "Enter"),
        ("Body", "Enter"),
    ]
    for words, key in [*harmless, ("report.txt", "Enter"), (None, "Enter")]:
        assert said(await set_off("key", words, key)) is None, (words, key)
    for words, key, effect in [
        ("Street", "Enter", "pay"),
        ("Gift", "Enter", "pay"),
        ("Place order", " ", "pay"),
        ("Message Bo", "Enter", "send"),
        ("Body", "Control+Enter", "send"),
        ("Body", "Meta+Enter", "send"),
        ("report.txt", "Delete", "delete"),
        (None, "Backspace", "delete"),
    ]:
        assert said(await set_off("key", words, key)).startswith(f"may {effect}"), (words, key)
    await hands.on("Street")
    assert said(await set_off("key", None, "Enter")) == "may pay: “Place order”"


async def test_the_trash_is_a_place_to_open_but_deletes_what_is_dropped_on_it(hands, set_off):
    await hands.open("<nav><a href=/trash>Trash</a> <a href=/work>Work</a></nav>")
    assert said(await set_off("press", "Trash")) is said(await set_off("drop", "Work")) is None
    assert said(await set_off("drop", "Trash")) == "may delete: “Trash”"


async def test_fields_inside_components_and_frames_count(hands, set_off):
    await hands.open("""<section><x-field><template shadowrootmode=open><input aria-label="Card number"></template></x-field>
        <button>Onwards</button></section>
        <section><iframe title="Secure card number input" srcdoc=x></iframe><button>Get it</button></section>""")
    assert said(await set_off("press", "Onwards")) == "may pay: “Onwards” with “Card number”"
    assert said(await set_off("press", "Get it")).startswith("may pay")


async def test_a_card_field_counts_at_the_end_of_a_long_form(hands, set_off):
    filler = "".join(f"<p>Line {n} <input name=line{n}></p>" for n in range(60))
    await hands.open(f"<form>{filler}<input name=cvv aria-label=Code><button>Onwards</button></form>")
    assert said(await set_off("press", "Onwards")) == "may pay: “Onwards” with “Code”"
