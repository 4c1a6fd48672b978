import asyncio
import stat
from contextlib import aclosing

import pytest

from browser_workbench.protocol.events.model import ModelDelta
from browser_workbench.protocol.events.session import (
    SessionCancelled,
    SessionDone,
    SessionFailed,
    SessionStarted,
)
from browser_workbench.store import Store
from browser_workbench.store.output import OutputFolder, safe_name
from browser_workbench.store.runs import SessionBusy
from browser_workbench.util.errors import UsageError

STARTED = SessionStarted(options={})


@pytest.fixture
async def other(store):
    """A second connection, as another process has."""
    opened = await Store.open(store.folder)
    yield opened
    await opened.close()


async def test_status_follows_the_log_and_an_ending_is_recorded_once(store):
    session_id = await store.runs.begin_new("Count", STARTED)
    assert (await store.sessions.find("last")).status == "running"
    await store.runs.end(session_id, SessionCancelled())
    await store.runs.end(session_id, SessionFailed(error="late"))
    assert (await store.sessions.find(session_id[:5])).status == "cancelled"
    types = [event.type for event in await store.events.read(session_id)]
    assert types == ["session.input", "session.started", "session.cancelled"]


async def test_two_writers_keep_one_gapless_order_and_a_subscriber_hears_both(store, other):
    session_id = await store.runs.begin_new("Count", STARTED)
    writes = asyncio.gather(
        *(each.events.append(session_id, ModelDelta(text="x")) for each in [store, other] * 20)
    )
    heard = []
    async with aclosing(store.events.subscribe(session_id)) as batches:
        async for batch in batches:
            heard += [event.seq for event in batch]
            if len(heard) == 42:
                await other.events.append(session_id, ModelDelta(text="only the other"))
            if len(heard) == 43:
                break
    await writes
    assert heard == list(range(1, 44))


async def test_a_live_session_is_neither_reaped_nor_run_twice(store, other):
    session_id = await store.runs.begin_new("Count", STARTED)
    await other.runs.reap()
    with pytest.raises(SessionBusy):
        await other.runs.begin(session_id, STARTED)
    assert (await other.sessions.find(session_id)).status == "running"


async def test_a_steer_is_never_lost_to_an_ending(store):
    session_id = await store.runs.begin_new("Count", STARTED)
    assert await store.mailbox.post(session_id, "steer", "In French")
    assert not await store.runs.end(session_id, SessionDone(), unless_steered=True)
    assert [event.payload.text for event in await store.mailbox.deliver(session_id)] == ["In French"]
    assert await store.runs.end(session_id, SessionDone(), unless_steered=True)
    assert not await store.mailbox.post(session_id, "steer", "Too late")


async def test_broken_text_is_stored_and_read_back(store):
    session_id = await store.runs.begin_new("Half \ud83d of an emoji \0", STARTED)
    assert (await store.events.read(session_id))[0].payload.text == "Half \ufffd of an emoji \0"


@pytest.mark.parametrize("reference", ["", "%", "_", "last-but-one"])
async def test_a_reference_is_never_a_pattern(store, reference):
    await store.runs.begin_new("Count", STARTED)
    with pytest.raises(UsageError, match="No session matches"):
        await store.sessions.find(reference)


async def test_the_state_is_private(store):
    modes = [stat.S_IMODE(path.stat().st_mode) for path in (store.folder, store.folder / "state.db")]
    assert modes == [0o700, 0o600]


@pytest.mark.parametrize(
    ("suggested", "name"),
    [
        ("../../.bashrc", "bashrc"),
        ("C:\\x\\a?.txt", "a_.txt"),
        ("NUL.txt", "_NUL.txt"),
        ("..", "file"),
        ("a\u202egpj.exe", "agpj.exe"),
    ],
)
def test_file_names_are_made_safe(suggested, name):
    assert safe_name(suggested) == name


def test_an_output_file_is_never_overwritten(tmp_path):
    folder = OutputFolder(tmp_path / "out")
    assert [folder.reserve("é" * 300 + ".csv").name[-9:] for _ in range(2)] == ["ééééé.csv", "é (2).csv"]
