import pytest

from browser_workbench.protocol.events.browser import BrowserState
from browser_workbench.protocol.events.session import SessionDone, SessionFailed, SessionStarted
from browser_workbench.util.errors import UsageError


async def recorded(store, task, *payloads, ending=None, parent_id=None):
    session_id = await store.runs.begin_new(
        task, SessionStarted(options={}), kind="agent", parent_id=parent_id
    )
    if payloads:
        await store.events.append(session_id, *payloads)
    await store.runs.end(session_id, ending or SessionDone())
    return session_id


async def test_search_covers_tasks_results_and_sites(store):
    visit = BrowserState(url="https://shop.example/hidden-path")
    lamp = await recorded(store, "Order a Lamp", visit, ending=SessionDone(result='Paid 100% by "card"'))
    hotel = await recorded(store, "東京のホテルを予約 order", ending=SessionFailed(error="No"))
    child = await recorded(store, "order a part", parent_id=lamp)
    expected = {
        "": [hotel, lamp],
        "ORDER": [hotel, lamp],
        "lam paid shop.example": [lamp],
        '"card"': [lamp],
        "%": [lamp],
        "東京": [hotel],
        "ホテル": [hotel],
        "hidden-path": [],
        'lamp OR NEAR( * "\0': [],
    }
    for words, ids in expected.items():
        assert [session.id for session in await store.sessions.search(words)] == ids, words
    assert [session.id for session in await store.sessions.search("order", status="failed")] == [hotel]
    assert [session.id for session in await store.sessions.search("order", parent_id=lamp)] == [child]


async def test_deleting_takes_descendants_and_their_words_but_never_a_live_session(store):
    parent = await recorded(store, "private errand")
    child = await store.runs.begin_new("part", SessionStarted(options={}), kind="helper", parent_id=parent)
    with pytest.raises(UsageError, match="Stop it first"):
        await store.sessions.delete(parent)
    await store.runs.end(child, SessionDone())
    assert await store.sessions.delete(parent) == [parent, child]
    await recorded(store, "another")
    assert await store.sessions.search("private") == []
    assert await store.events.read(child) == []


async def test_the_oldest_replay_pictures_are_pruned_and_nothing_else(store, cli):
    session_id = await recorded(store, "look")
    shown_to_model = await store.artifacts.keep(session_id, b"x" * 50, ".jpg", "image")
    for seq in (2, 9, 10):
        await store.artifacts.keep_step_picture(session_id, seq, bytes([seq]) * 10)
    assert await store.artifacts.step_picture(session_id, 8) == (2, b"\x02" * 10)
    assert await store.artifacts.prune_step_pictures(25) == (1, 10)
    assert await store.artifacts.step_picture(session_id, 8) is None
    assert "Removed 2 replay pictures" in cli("prune").stdout
    assert [path.name for path in (store.artifacts.folder / session_id).iterdir()] == [shown_to_model]


async def test_last_is_the_last_to_be_added_whatever_its_date(store, monkeypatch):
    await store.runs.begin_new("Today's", SessionStarted(options={}))
    monkeypatch.setattr("browser_workbench.store.sessions.now_ms", lambda: 1000)
    old = await store.runs.begin_new("Imported", SessionStarted(options={}))
    assert (await store.sessions.find("last")).id == old != (await store.sessions.newest())[0].id
