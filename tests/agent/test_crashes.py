"""Killed processes, rival processes and a full disk."""

import json
import multiprocessing
import random
import signal
from pathlib import Path

from browser_workbench.protocol.events.tool import ToolFailed, ToolFinished, ToolStarted
from browser_workbench.protocol.replies import Reply
from browser_workbench.service.caller import current_caller
from browser_workbench.store import Store
from browser_workbench.util.errors import StoreError
from tests.support.agents import ENDINGS, Agents, tool
from tests.support.chat import call
from tests.support.doomed import work_until

KILLS = 50


async def test_fifty_kills_lose_no_event_and_repeat_no_action(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[2]))
    processes = multiprocessing.get_context("forkserver")
    processes.set_forkserver_preload(["tests.support.doomed"])
    chance = random.Random(4)
    for fatal_point in [*(chance.randrange(160) for _ in range(KILLS)), None]:
        process = processes.Process(target=work_until, args=(tmp_path, fatal_point))
        process.start()
        process.join(120)
        assert process.exitcode == (0 if fatal_point is None else -signal.SIGKILL)
        if chance.random() < 0.5:  # or else the next run is the first to find the dead one
            store = await Store.open(tmp_path / "state")
            assert {session.status for session in await store.sessions.newest()} <= {"failed", "done"}
            await store.close()

    store = await Store.open(tmp_path / "state")
    (session,) = await store.sessions.newest()
    events = await store.events.read(session.id)
    soundness = await store.database.read(lambda sql: sql.exec_driver_sql("PRAGMA integrity_check").scalar())
    await store.close()
    assert (session.status, soundness) == ("done", "ok")
    assert [event.seq for event in events] == list(range(1, len(events) + 1))
    for line in (tmp_path / "committed").read_text().splitlines():
        assert events[json.loads(line)["seq"] - 1].as_json() == json.loads(line)
    bounds = [event.type in ENDINGS for event in events if event.type in ("session.started", *ENDINGS)]
    assert bounds == [False, True] * (len(bounds) // 2)

    def calls(kind, code=None):
        return [
            e.payload.call_id
            for e in events
            if isinstance(e.payload, kind) and vars(e.payload).get("code") == code
        ]

    payments = (tmp_path / "payments").read_text().split()
    finished, unknown = calls(ToolFinished), calls(ToolFailed, "outcome_unknown")
    assert len(payments) == len(set(payments))
    assert sorted(calls(ToolStarted)) == sorted(finished + unknown)
    assert set(finished) <= set(payments) <= set(finished + unknown)
    assert set(unknown) & set(payments) and set(unknown) - set(payments), (
        "kills fell on both sides of a payment"
    )


async def test_a_second_process_cannot_run_a_live_session(runtime, cli, chat):
    run = await runtime.start("Wait for ever", current_caller())
    refused = cli("resume", run.session_id)
    assert refused.returncode == 2 and "is running" in refused.stderr


async def test_a_full_disk_stops_the_task_before_it_acts(runtime, chat):
    acted = []

    def allow(pages):
        return runtime.store.database.read(
            lambda sql: sql.exec_driver_sql(f"PRAGMA max_page_count={pages}").all()
        )

    async def act(context, words):
        acted.append(words.text[:2])
        await allow(1)  # SQLite takes that as its present size, and then fails as it does on a full disk
        return Reply()

    agents = Agents(runtime)
    agents.tools.append(tool("act", act))
    chat.script(call("act", text="1 "), call("act", text="2 " * 50_000))
    run = await agents.start()
    try:
        error = (await run.wait()).error
    except StoreError as unrecorded:
        error = str(unrecorded)
    assert "disk is full" in error and acted == ["1 "]

    await allow(10**6)
    chat.script("Room again.", "Room again.")
    assert (await agents.go_on()).result == "Room again."
