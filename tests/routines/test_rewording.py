"""No step of recording or replaying reads the words of a reply or a summary."""

from dataclasses import replace

import pytest

from browser_workbench.protocol.events.session import SessionDone, SessionFailed
from browser_workbench.protocol.events.tool import ToolFinished
from browser_workbench.tools import dispatcher
from browser_workbench.views import replies
from tests.support.flows import FLOWS, Flow, button, serve

FLASH = "const p = $('p'); p.textContent = 'Draft stored'; setTimeout(() => p.textContent = '', 100)"
FLOW = Flow(
    "<label>Code <input maxlength=3></label><label>Name <input id=name></label><p role=status></p><h2>Open</h2>"
    + """<button onclick="tell(confirm('Remove it?'))">Remove</button>"""
    + button("Store", "stored", extra=FLASH)
    + button("Close", "closed", extra="$('h2').textContent = 'Ticket closed'")
    + button("Idle", "idle")
    + "<a href='/file?n=A'>PDF</a>",
    [
        ("type", '"Code"', {"text": "ABC"}),
        ("type", '"Name"', {"text": "Ada Lovelace"}),
        ("click", '"Remove"', {}),
        ("dialog", None, {"accept": True}),
        ("click", '"Store"', {}),
        ("click", '"Close"', {}),
        ("click", '"Idle"', {}),
        ("click", '"PDF"', {}),
    ],
    FLOWS["download"].others,
)


@pytest.fixture
def reword(monkeypatch):
    """From then on, every reply and summary is in other words. The test still finds its refs."""

    def lines(effect):
        nodes = [line for line in written(effect) if "[ref=" in line]
        return [f"«{line.strip(' -')}»" for line in nodes] or ["Etwas ist geschehen."]

    def apply():
        monkeypatch.setattr(replies, "_lines", lines)
        monkeypatch.setattr(dispatcher, "for_people", lambda *_: "Erledigt")

    written = replies._lines
    return apply


async def test_a_session_in_other_words_saves_as_the_same_routine_and_replays(routines, site, reword):
    expected = (await routines.record(FLOW)).routine.text
    for part in (
        "dialog: accept",
        "Remove it?",
        "Draft stored",
        "Ticket closed",
        "download: true",
    ):
        assert part in expected
    told = [*site.told]

    reword()
    routine = (await routines.record(FLOW)).routine
    assert routine.text == expected
    assert isinstance(await routines.replay(routine), SessionDone) and site.told == told
    answers = await routines.logged(ToolFinished)
    assert {each.summary for each in answers} == {"Erledigt"}
    assert not any(word in each.text for each in answers for word in ("download", "dialog", "note", "- "))

    serve(site, replace(FLOW, page=FLOW.page.replace("id=name", "maxlength=3")))
    stopped = await routines.replay(routine)
    assert isinstance(stopped, SessionFailed) and "cut the text after 3 characters" in stopped.error
