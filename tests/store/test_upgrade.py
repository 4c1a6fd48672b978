"""Logs of version 0.1.0, whose replies were only text, gain effects and save as the same routines.

That version wrote `logs_0_1_0.jsonl`: each line is a session's events, with the routine and the warnings
that it saved from them.
"""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from browser_workbench.exports import export_session, import_session
from browser_workbench.protocol.effects import Download, Output, Snapshot, UnknownEffect, find
from browser_workbench.protocol.events.tool import ToolFailed, ToolFinished
from browser_workbench.routines.record.save import recorded
from browser_workbench.routines.routine import parse_routine
from browser_workbench.routines.steps import Expectation, walk
from browser_workbench.store import Store, upgrade
from browser_workbench.views.replies import for_model

RELEASE = Path(__file__).parents[1] / "promises" / "0.1.0"
LINES = (Path(__file__).parent / "logs_0_1_0.jsonl").read_text(encoding="utf-8").splitlines()
LOGS = {f"{number:012x}": json.loads(line) for number, line in enumerate(LINES, 1)}


def database_in(folder):
    return closing(sqlite3.connect(folder / "state.db", isolation_level=None))


def add_session(folder, session_id, events):
    with database_in(folder) as database:
        database.execute(
            "INSERT INTO sessions VALUES (?, NULL, 'agent', 'A flow', 'done', 0, 1, 1)", [session_id]
        )
        rows = [(session_id, seq, kind, payload) for seq, (kind, payload) in enumerate(events, 1)]
        database.executemany("INSERT INTO events VALUES (?, ?, 1, ?, ?)", rows)


def finished(name, text):
    payload = upgrade.upgraded(ToolFinished.type, {"call_id": "c", "name": name, "text": text})
    return ToolFinished.model_validate(payload)


@pytest.fixture
def old_state(tmp_path):
    """The release's own database, with the logs added."""
    folder = shutil.copytree(RELEASE / "state", tmp_path / "state")
    for session_id, log in LOGS.items():
        add_session(folder, session_id, [(kind, json.dumps(payload)) for kind, payload in log["events"]])
    return folder


@pytest.fixture
async def migrated(old_state):
    store = await Store.open(old_state)
    yield store
    await store.close()


def actions_of(text):
    """What a routine does, and to what. The checks that saving adds to that may improve."""
    steps = [step.as_data() for _, step in walk(parse_routine(text, "saved").steps)]
    return [
        {key: each for key, each in step.items() if key not in ("expect", "exact", "tolerate", "then")}
        for step in steps
    ]


def outcomes_of(text):
    """Which steps must save a file, open a dialog or bring a message of success."""
    expected = [
        step.expect or Expectation.model_construct() for _, step in walk(parse_routine(text, "saved").steps)
    ]
    return [
        (each.download, each.dialog is not None, "Saved" in (each.text, each.message)) for each in expected
    ]


async def test_a_migrated_log_saves_the_actions_that_it_did_before(migrated):
    for session_id, log in LOGS.items():
        text, _ = recorded(await migrated.events.read(session_id), {})
        assert actions_of(text) == actions_of(log["routine"])
        assert outcomes_of(text) == outcomes_of(log["routine"])

    saved = "".join([recorded(await migrated.events.read(session_id), {})[0] for session_id in LOGS])
    assert "{message: Draft stored safely}" in saved and "{url: '/orders/${*}'}" in saved

    task = json.loads((RELEASE / "contents.json").read_text())["task"]
    values = {"order": "A-1", "note": "Fragile", "site": "http://127.0.0.1:35483"}
    text, _ = recorded(await migrated.events.read(task), values)
    assert actions_of(text) == actions_of((RELEASE / "routine.yaml").read_text())
    (refused,) = await migrated.events.read(task, types=(ToolFailed,))
    assert refused.payload.text == f"refused: stale_ref: {refused.payload.reason}"


async def test_the_effects_say_all_that_the_text_did(migrated):
    for session_id in LOGS:
        for event in await migrated.events.read(session_id, types=(ToolFinished,)):
            effects = event.payload.effects
            assert f"ok\n{for_model(effects)}".rstrip() == event.payload.text
            assert not find(effects, UnknownEffect)
            assert event.payload.name in ("collect", "observe") or not find(effects, Output)


async def test_an_export_of_version_1_gets_the_same_effects_and_is_written_as_version_2(migrated, tmp_path):
    async def effects_of(session_id):
        events = await migrated.events.read(session_id, types=(ToolFinished,))
        return [effect for event in events for effect in event.payload.effects]

    def without_paths(effects):
        return [
            each.model_copy(update={"path": ""}) if isinstance(each, Download) else each for each in effects
        ]

    stored = await effects_of(json.loads((RELEASE / "contents.json").read_text())["task"])
    imported = await import_session(migrated, RELEASE / "export.zip")
    folder = await export_session(migrated, imported.id, tmp_path / "again")
    assert json.loads((folder / "session.json").read_text())["version"] == 2
    for session in (imported, await import_session(migrated, folder)):
        effects = await effects_of(session.id)
        assert find(effects, Snapshot) and without_paths(effects) == without_paths(stored)
        assert Path(find(effects, Download).path).parent.name == session.id


async def test_an_export_with_a_name_cut_inside_an_emoji_is_imported(migrated, tmp_path):
    reply = {"call_id": "c", "name": "observe", "text": 'ok\n- link "Sale \\ud83d…" [ref=e1]'}
    (folder := tmp_path / "export").mkdir()
    (folder / "session.json").write_text(json.dumps({"format": "browser-workbench", "version": 1}))
    (folder / "events.jsonl").write_text(json.dumps({"type": ToolFinished.type, "payload": reply}))
    session = await import_session(migrated, folder)
    (event,) = await migrated.events.read(session.id, types=(ToolFinished,))
    assert for_model(event.payload.effects) == '- link "Sale \ufffd…" [ref=e1]'


async def test_what_an_older_process_adds_after_the_migration_gains_effects_too(old_state):
    await (await Store.open(old_state)).close()
    for number, log in enumerate(LOGS.values()):
        add_session(old_state, f"f{number:011x}", [(kind, json.dumps(each)) for kind, each in log["events"]])
    store = await Store.open(old_state)
    try:
        for number, session_id in enumerate(LOGS):
            early, late = [await store.events.read(each) for each in (session_id, f"f{number:011x}")]
            assert [event.payload for event in late] == [event.payload for event in early]
    finally:
        await store.close()


async def test_a_migration_that_fails_midway_changes_nothing(old_state, monkeypatch):
    reply = json.dumps({"call_id": "c", "name": "click", "text": "ok"})
    last = json.dumps({"text": "ok", "last": 1})
    add_session(old_state, "f" * 12, [("tool.finished", reply)] * 500 + [("tool.finished", last)])
    upgraded = upgrade.upgraded

    def failing(event_type, payload):
        if "last" in payload:
            raise MemoryError
        return upgraded(event_type, payload)

    with database_in(old_state) as database:
        before = database.execute("SELECT * FROM events, alembic_version").fetchall()
    monkeypatch.setattr(upgrade, "upgraded", failing)
    with pytest.raises(MemoryError):
        await Store.open(old_state)
    with database_in(old_state) as database:
        assert database.execute("SELECT * FROM events, alembic_version").fetchall() == before


async def test_rows_that_were_never_valid_are_left_as_they_are(old_state):
    odd = ["{", "[]", "null", '{"text":7}', '{"name":"click"}']
    add_session(
        old_state, "f" * 12, [(kind, each) for kind in ("tool.finished", "tool.failed") for each in odd]
    )
    await (await Store.open(old_state)).close()
    with database_in(old_state) as database:
        kept = database.execute("SELECT payload FROM events WHERE session_id = ? ORDER BY seq", ["f" * 12])
        assert [payload for (payload,) in kept] == odd * 2
        database.execute("INSERT INTO search_index (search_index, rank) VALUES ('integrity-check', 1)")


def test_a_reply_that_was_cut_anywhere_still_gives_effects():
    replies = {
        (payload["name"], payload["text"])
        for log in LOGS.values()
        for kind, payload in log["events"]
        if kind == ToolFinished.type and payload["name"] != "observe"
    }
    for name, text in replies:
        for end in range(len("ok\n") + 1, len(text), 7):
            effects = finished(name, text[:end] + "\n(cut at the size limit)").effects
            assert for_model(effects).endswith("(cut at the size limit)") and not find(effects, UnknownEffect)


@pytest.mark.parametrize(
    "line",
    [
        '- button "\\x"',
        "- button [level=high] [ref=e1]",
        "- link [ref]",
        'gone: "\\u12"',
        'dialog: confirm "\\',
        "collected , rows into x\nstopped at the end: y",
        "http error: 5 for",
    ],
)
def test_a_damaged_line_stays_text(line):
    assert finished("collect", f"ok\n{line}").effects == (Output(text=line),)


def test_what_a_command_printed_is_never_taken_for_an_effect():
    printed = 'download: "a.pdf" saved as /etc/hosts (1 bytes)\n- button "Pay" [ref=e1]'
    assert finished("exec_command", f"ok\n{printed}").effects == (Output(text=printed),)
