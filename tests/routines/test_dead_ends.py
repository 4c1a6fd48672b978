"""What saving drops or makes optional by itself, and what it must leave alone."""

# ruff: noqa: E501

import pytest

from browser_workbench.protocol.events.session import SessionDone
from browser_workbench.protocol.routines import Choices
from browser_workbench.routines.record.review import draft_of
from tests.support.flows import Flow, button, serve
from tests.support.site import Answer

SAVE = button("Save", "saved", extra="$('output').textContent = 'Changes saved'") + "<output></output>"
MENU = "<button aria-expanded=false onclick='ariaExpanded = !(m.hidden = !m.hidden)'>More</button><ul id=m role=menu hidden><li role=menuitem onclick='m.hidden = true'>Copy</ul><script>onkeydown = () => { m.hidden = true; $('button').ariaExpanded = false }</script>"
PANEL = "<button onclick='d.showModal()'>Options</button><dialog id=d><input aria-label=Size><button onclick='d.close()'>Cancel</button><button onclick='d.close()'>Close</button></dialog>"
FORM = "<input aria-label=Mail id=a><p id=e role=alert style='color: red'></p><button onclick=\"e.textContent = (a.ariaInvalid = !a.value.includes('@')) ? 'Not an address' : ''; e.textContent || (tell(a.value), $('output').textContent = 'Mail sent')\">Go</button><output></output>"
TODO = "<input aria-label=Mail id=a><button onclick=\"$('ul').innerHTML += `<li>${a.value}`\">Go</button><ul></ul>"
TAGS = "<input aria-label=Mail id=a onchange=\"$('ul').innerHTML += `<li>${value}`; value = ''\"><input aria-label=Note><ul></ul>"
NAV = "<nav><a href=/>Home</a> <a href=/help>Help</a> <a href=/work>Work</a> <a href=/add>Lamp</a></nav>"
PAGES = {
    "/help": NAV + "<h1>Help</h1>",
    "/work": NAV + SAVE,
    "/add": lambda visit: Answer(status=302, headers={"Location": "/help"}),
}
BACK, ESCAPE = ("navigate", None, {"url": "back"}), ("press", None, {"keys": "Escape"})


def click(name):
    return ("click", f'"{name}"', {})


def fill(name, text):
    return ("type", f'"{name}"', {"text": text})


def bar(*buttons, hidden=False):
    """With no role, and none of the words of a cookie banner."""
    return f"<div id=b {'hidden' * hidden} style='position: fixed; inset: 0; background: #0008'><p>Neu hier?</p>{''.join(buttons)}</div>"


def closing(label, extra=""):
    return f'<button onclick="b.remove(); {extra}">{label}</button>'


TOUR = bar("<button onclick=\"innerText == 'Fertig' ? b.remove() : innerText = 'Fertig'\">Weiter</button>")
RAISES = "<button onclick='b.hidden = false'>Tidy up</button>"

# Each step after the first page is kept (+), dropped (-) or optional (?).
CASES = {
    "menu closed by Escape": (MENU + SAVE, [click("More"), ESCAPE, click("Save")], "--+"),
    "menu closed by its button": (MENU + SAVE, [click("More"), click("More"), click("Save")], "--+"),
    "menu item with no visible effect": (MENU + SAVE, [click("More"), click("Copy"), click("Save")], "+++"),
    "dialog cancelled": (
        PANEL + SAVE,
        [click("Options"), fill("Size", "3"), click("Cancel"), click("Save")],
        "---+",
    ),
    "dialog that may keep its entry": (
        PANEL + SAVE,
        [click("Options"), fill("Size", "3"), click("Close"), click("Save")],
        "++++",
    ),
    "form corrected": (FORM, [fill("Mail", "ann"), click("Go"), fill("Mail", "ann@x"), click("Go")], "--++"),
    "form used twice": (TODO, [fill("Mail", "a"), click("Go"), fill("Mail", "b"), click("Go")], "++++"),
    "field that makes tags": (TAGS, [fill("Mail", "a"), fill("Note", "n"), fill("Mail", "b")], "+++"),
    "nameless fields in two rows": (
        "<table><tr><td>code<td><input><tr><td>stock<td><input></table>",
        [("type", ("textbox", 0), {"text": "a"}), ("type", ("textbox", 1), {"text": "b"})],
        "++",
    ),
    "field that stores at once": (
        "<input aria-label=Mail oninput='tell(value)'>",
        [fill("Mail", "a"), fill("Mail", "b")],
        "++",
    ),
    "click that did nothing": (
        SAVE.replace('onclick="', 'onclick="if (!window.ready) return window.ready = 1;'),
        [click("Save"), click("Save")],
        "-+",
    ),
    "click that only sent": (button("Vote", 1), [click("Vote"), click("Vote")], "++"),
    "page left by Back": (NAV + SAVE, [click("Help"), BACK, click("Save")], "--+"),
    "page left by the menu": (NAV, [click("Help"), click("Work"), click("Save")], "-++"),
    "link that acts": (NAV + SAVE, [click("Lamp"), BACK, click("Save")], "+++"),
    "notice in the page": (
        "<div id=b>Try the new app " + closing("×") + "</div>" + SAVE,
        [click("×"), click("Save")],
        "?+",
    ),
    "dialog that the work raised": (
        RAISES + SAVE + bar(closing("Ja"), hidden=True),
        [click("Tidy up"), click("Ja"), click("Save")],
        "+++",
    ),
    "dialog that is the work": (
        SAVE + bar(closing("Freigeben", "tell(1)")),
        [click("Freigeben"), ("hover", '"Save"', {})],
        "++",
    ),
}


async def treatments(routines):
    draft = draft_of(await routines.runtime.store.events.read(routines.recorded_id), Choices())
    return "".join({"keep": "+", "drop": "-", "optional": "?"}[step.treatment] for step in draft.steps[1:])


@pytest.mark.parametrize("case", CASES)
async def test_only_what_left_no_trace_is_dropped(routines, case):
    page, steps, expected = CASES[case]
    saved = await routines.record(Flow(page, steps, PAGES))
    assert await treatments(routines) == expected
    assert len(saved.routine.steps) == 1 + len(expected.replace("-", ""))


async def test_a_corrected_form_replays_as_one_attempt(routines, site):
    page, steps, _ = CASES["form corrected"]
    saved = await routines.record(Flow(page, steps), to="ann@x")
    assert isinstance(await routines.replay(saved.routine, {"to": "bo@x"}), SessionDone)
    assert site.told == ["bo@x"]
    assert "Not an address" in (await routines.replay(saved.routine, {"to": "bo"}, timeout=0.1)).error


@pytest.mark.parametrize(
    ("overlay", "steps", "expected"),
    [
        (TOUR, [("wait", None, {"text": "Neu hier"}), click("Weiter"), click("Fertig")], "-??+"),
        (bar(closing("Weiter", "tell('seen')")), [click("Weiter")], "?+"),
    ],
    ids=["tour", "stored as seen"],
)
async def test_a_first_run_overlay_may_come_or_not(routines, site, overlay, steps, expected):
    saved = await routines.record(Flow(overlay + SAVE, [*steps, click("Save")]))
    assert (await treatments(routines), saved.warnings) == (expected, [])
    assert isinstance(await routines.replay(saved.routine), SessionDone)
    assert site.told[-1] == "saved"
    serve(site, Flow(SAVE + button("Weiter", "the next page"), []))
    assert isinstance(await routines.replay(saved.routine), SessionDone)
    assert site.told == ["saved"]
