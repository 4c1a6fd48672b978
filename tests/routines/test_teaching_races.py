"""Orders of events that a busy machine brings about during a recording."""

import asyncio
import json
from unittest.mock import MagicMock

from browser_workbench.page.tab import Frame, RefSeries, Tab
from browser_workbench.page.teaching.documents import Documents
from browser_workbench.page.teaching.gestures import Gesture
from browser_workbench.page.teaching.notices import Action
from browser_workbench.page.teaching.watcher import Watcher
from browser_workbench.protocol.replies import Reply


def blank_tab():
    return Tab("tab", MagicMock(), RefSeries(0), is_mac=False)


async def test_a_recording_ends_though_its_last_click_goes_on_after_the_stop(monkeypatch):
    tab, written = blank_tab(), []

    async def tell(gesture, _):
        if not gesture.action.is_open:  # the second press of a double click comes just now
            gesture.amend(is_open=True)
        return Reply()

    async def write(gesture, _):
        written.append(gesture.action.tool)

    monkeypatch.setattr(Gesture, "tell", tell)
    watcher = Watcher(MagicMock(tabs={}, current=tab), write, has_bar=False)
    watcher._add(Gesture(Action(tool="click", arguments={}), tab))
    await asyncio.wait_for(watcher.stop(), 30)
    assert written == ["click"]


async def test_a_frame_is_still_heard_after_a_late_answer_from_the_process_that_it_left():
    tab, own, heard = blank_tab(), MagicMock(), []
    tab.frames["card"] = Frame("card", own)
    documents = Documents(lambda document, _: heard.append(document), has_bar=False)
    document = documents._note(tab, own, "card", 1)
    documents._note(tab, tab.session, "card", 7)
    notice = json.dumps({"kind": "entered", "isTop": False})
    documents._noticed(tab, own, {"name": "tellRecorder", "payload": notice, "executionContextId": 1})
    assert heard == [document] == [documents.of_frame("card")]
