"""A row that may have changed the site is `unknown`, and runs again only if the user says so."""

import asyncio
import json
import re
from pathlib import Path

import psutil
import pytest

from browser_workbench.batch.batches import resume_batch, start_batch
from browser_workbench.batch.outcomes import outcome_of
from browser_workbench.batch.planning import draft_routine, draft_tasks
from browser_workbench.batch.status import batch_status
from browser_workbench.protocol.events.session import SessionDone, SessionFailed, SessionStarted
from browser_workbench.protocol.events.tool import ToolFailed, ToolFinished, ToolStarted
from browser_workbench.service.caller import current_caller
from tests.support.chat import call, tool_replies
from tests.support.forms import names_file, read_results, statuses
from tests.support.waiting import until

STARTED = ToolStarted(call_id="c", name="click", arguments={})
FINISHED = ToolFinished(call_id="c", name="click", text="ok")
GAVE_UP = SessionFailed(error="No luck.", reason="gave_up")


def refused(code):
    return ToolFailed(call_id="c", name="click", code=code, text="")


async def session_with(store, calls, ending, parent_id=None):
    session_id = await store.runs.begin_new(
        "A row", SessionStarted(options={}), kind="row", parent_id=parent_id
    )
    await store.events.append(session_id, *calls)
    await store.runs.end(session_id, ending)
    return session_id


@pytest.mark.parametrize(
    ("calls", "ending", "state"),
    [
        ([STARTED, refused("covered")], GAVE_UP, "failed"),
        ([STARTED, refused("outcome_unknown")], GAVE_UP, "unknown"),
        ([STARTED, refused("outcome_unknown"), STARTED, FINISHED], GAVE_UP, "unknown"),
        ([STARTED, refused("outcome_unknown")], SessionFailed(error="No key.", reason="setup"), "unknown"),
        ([STARTED, refused("outcome_unknown")], SessionDone(result="It had arrived."), "done"),
        ([STARTED, FINISHED], SessionFailed(error="No answer.", reason="outcome_unknown"), "unknown"),
        ([STARTED, FINISHED], SessionFailed(error="Out of time.", reason="limit"), "failed"),
        ([STARTED], SessionFailed(error="Out of time.", reason="limit"), "unknown"),
    ],
)
async def test_what_a_rows_log_says(runtime, calls, ending, state):
    outcome = await outcome_of(runtime.store, await session_with(runtime.store, calls, ending))
    assert outcome.state == state and getattr(ending, "error", "") in outcome.error


async def test_a_helpers_step_counts_as_the_rows(runtime):
    row = await session_with(runtime.store, [STARTED, FINISHED], GAVE_UP)
    await session_with(runtime.store, [STARTED, refused("outcome_unknown")], GAVE_UP, row)
    assert (await outcome_of(runtime.store, row)).state == "unknown"


@pytest.mark.parametrize("work", ["task", "routine"])
async def test_a_tab_that_crashes_after_sending(runtime, forms, cli, tmp_path, work):
    forms.held, file = {"a"}, names_file("a", "b")
    draft = draft_tasks(file, forms.task)
    if work == "routine":
        draft = draft_routine(file, tmp_path, forms.save_routine(tmp_path))
    run = await start_batch(runtime, draft.changed(output=Path("out.csv"), concurrency=1), current_caller())
    await until(lambda: forms.submitted)
    (row,) = await runtime.store.sessions.newest(parent_id=run.session_id)
    browser = runtime.browsers.of(row.id).connected.context.browser
    for process in (await browser.root.send("SystemInfo.getProcessInfo"))["processInfo"]:
        if process["type"] == "renderer":
            psutil.Process(process["id"]).kill()
    assert "Check the site first" in (await run.wait()).error

    resumed = await asyncio.to_thread(cli, "batch", "resume", "--rerun", "failed", "--json")
    status = json.loads(resumed.stdout)
    assert (resumed.returncode, status["rows"]["unknown"], status["problems"][0]["status"]) == (
        1,
        1,
        "unknown",
    )
    assert (statuses("out.csv"), forms.submitted) == ({"a": "unknown", "b": "done"}, ["a", "b"])


async def test_a_failed_row_becomes_unknown_in_its_own_session(shared_runtime, forms, chat):
    draft = draft_tasks(names_file("bad"), forms.task).changed(output=Path("out.csv"))
    run = await start_batch(shared_runtime, draft, current_caller())
    await run.wait()
    turns = [
        lambda request: call(
            "type", ref=re.search(r"ref=(\w+)", tool_replies(request)[-1])[1], text="bad", submit=True
        ),
        lambda request: call("navigate", url=forms.url),
    ]
    forms.held, chat.next_turn = {"bad"}, lambda request: turns.pop()(request)
    again = await shared_runtime.followup(
        read_results("out.csv")[0]["session"], "Try harder", current_caller()
    )
    await until(lambda: forms.submitted)
    again.cancel()
    await again.wait()
    assert (await batch_status(shared_runtime.store, run.session_id)).rows.unknown == 1
    await (await resume_batch(shared_runtime, run.session_id, current_caller(), ["failed"])).wait()
    assert (statuses("out.csv"), forms.submitted) == ({"bad": "unknown"}, ["bad"])
