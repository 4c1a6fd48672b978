"""Hidden row actions, holds, drags and selections, saved as a routine and replayed."""

import pytest

from browser_workbench.protocol.events.session import SessionDone
from tests.support.flows import Flow

STYLE = "<style>li button { display: none } li:hover button { display: inline }</style>"
MAKES = """<script>onmouseover = ({target}) => { const row = target.closest('li');
    if (row && !row.querySelector('button'))
      row.innerHTML += `<button onclick="tell('${row.innerText}')">Archive</button>` }</script>"""
INBOXES = {
    "styled": STYLE
    + "".join(f"<li>{who} <button onclick=\"tell('{who}')\">Archive</button>" for who in ("Ann", "Bo", "Cy")),
    "scripted": "<li>Ann<li>Bo<li>Cy" + MAKES,
}


@pytest.mark.parametrize("kind", INBOXES)
async def test_a_hidden_action_is_replayed_in_another_row(routines, site, kind):
    steps = [("click", None, {"ref": 'button "Archive" in "Bo"'})]
    routine = (
        await routines.record(Flow(f"<h1>Inbox</h1><ul>{INBOXES[kind]}</ul>", steps), who="Bo")
    ).routine
    assert isinstance(await routines.replay(routine, {"who": "Cy"}), SessionDone)
    assert site.told == ["Cy"]


async def test_a_hold_a_selection_and_drags_are_replayed(routines, site):
    page = """<div contenteditable aria-label=Letter onmouseup="tell(String(getSelection()))">Dear Ann and Bo</div>
        <button onpointerdown="t = setTimeout(() => tell('held'), 100)" onpointerup="clearTimeout(t)">Erase</button>
        <canvas aria-label=Pad onmouseup="tell([event.x, event.y])" style="position:absolute;left:0;top:200px"></canvas>"""
    steps = [
        ("select_text", "Letter", {"text": "Ann"}),
        ("click", "Erase", {"hold": 0.5}),
        ("drag", None, {"path": "10,210 40,250"}),
        ("drag", "Erase", {"to": '"Pad"', "dx": 10}),
        ("drag", "Erase", {"path": "20,220"}),
    ]
    saved = await routines.record(Flow(page, steps), who="Ann")
    assert isinstance(await routines.replay(saved.routine, {"who": "Bo"}), SessionDone)
    assert [each for each in site.told[2:] if each != "held"] == [[40, 250], [160, 275], [20, 220]]
    assert site.told[:2] == ["Bo", "held"]
