"""Approvals, questions and pauses, from a process other than the one that runs the task."""

import asyncio
import shlex

import pytest

from browser_workbench.protocol.events.permission import (
    PermissionAnswered,
    PermissionRequested,
    QuestionAnswered,
    RequestWithdrawn,
)
from browser_workbench.protocol.events.session import SessionCancelled, SessionDone, SessionImported
from browser_workbench.protocol.events.tool import ToolFailed
from browser_workbench.service.caller import current_caller, current_environment
from browser_workbench.session.session import SessionConfig
from browser_workbench.util.errors import UsageError, WorkbenchError
from tests.support.chat import call, tool_replies
from tests.support.elsewhere import COMMAND, elsewhere
from tests.support.waiting import until

TOUCH = call("exec_command", cmd="touch ran")


@pytest.fixture
def ran(tmp_path):
    return tmp_path / "work" / "ran"


async def start(runtime, **options):
    return await runtime.start("Do the chores", current_caller(options, can_ask=True))


async def waiting(runtime, run):
    (event,) = await until(lambda: runtime.store.requests.pending(run.session_id))
    return event


async def answer(runtime, event, given, **changes):
    response = PermissionAnswered(request_id=event.payload.request_id, kind="shell", answer=given)
    return await runtime.store.requests.answer(
        event.session_id, response.model_copy(update=changes), current_environment()
    )


async def logged(runtime, run, *types):
    return [event.payload for event in await runtime.store.events.read(run.session_id, types=types)]


async def test_another_process_lists_and_answers(runtime, chat, ran):
    chat.script(TOUCH, call("ask_user", question="Which?"), "Done.")
    run = await start(runtime)
    await waiting(runtime, run)
    (seen,) = await elsewhere("pending", "")
    assert (seen["session_id"], seen["payload"]["kind"], ran.exists()) == (run.session_id, "shell", False)
    assert await elsewhere("answer", run.session_id, seen["payload"]["request_id"], "shell", "once") is True
    question = (await waiting(runtime, run)).payload
    assert await elsewhere("answer", run.session_id, question.request_id, "", "Blue") is True
    assert await run.wait() == SessionDone(result="Done.")
    assert ran.exists() and "The user answered: Blue" in tool_replies(chat.requests[-1])[1]
    assert [each.answer for each in await logged(runtime, run, PermissionAnswered, QuestionAnswered)] == [
        "once",
        "Blue",
    ]


async def test_the_first_answer_wins(runtime, chat, ran):
    chat.script(TOUCH, "Done.")
    event = await waiting(runtime, run := await start(runtime))
    assert await asyncio.gather(answer(runtime, event, "no"), answer(runtime, event, "always")) == [
        True,
        False,
    ]
    await run.wait()
    assert [each.answer for each in await logged(runtime, run, PermissionAnswered)] == ["no"]
    assert not ran.exists()


async def test_an_answer_must_fit_its_request(runtime, chat, ran):
    chat.script(TOUCH)
    event = await waiting(runtime, run := await start(runtime))
    as_question = QuestionAnswered(request_id=event.payload.request_id, answer="once")
    assert not await runtime.store.requests.answer(run.session_id, as_question, current_environment())
    assert not await answer(runtime, event, "once", kind="files")
    assert not await answer(runtime, event, "once", request_id="another")
    assert await waiting(runtime, run) == event and not ran.exists()


async def test_a_request_ends_with_its_run(runtime, chat, ran):
    chat.script(TOUCH, TOUCH, "Done.")
    stale = await waiting(runtime, run := await start(runtime))
    run.cancel()
    assert await run.wait() == SessionCancelled()
    assert await logged(runtime, run, RequestWithdrawn) == [
        RequestWithdrawn(request_id=stale.payload.request_id)
    ]
    assert not await answer(runtime, stale, "once")
    run = await runtime.resume(run.session_id, current_caller(can_ask=True))
    fresh = await waiting(runtime, run)
    assert fresh.seq > stale.seq and not await answer(runtime, stale, "once")
    assert await answer(runtime, fresh, "no")
    await run.wait()
    assert not ran.exists()


async def test_an_imported_request_waits_for_nothing_and_its_answer_grants_nothing(runtime, chat, ran):
    chat.script("Done.", TOUCH)
    await (run := await start(runtime)).wait()
    *_, unanswered, _ = await runtime.store.events.append(
        run.session_id,
        PermissionRequested(request_id="a", kind="shell", detail="touch ran"),
        PermissionAnswered(request_id="a", kind="shell", answer="session"),
        PermissionRequested(request_id="b", kind="shell", detail="touch ran"),
        SessionImported(source="theirs.zip", options={}),
    )
    assert not await runtime.store.requests.pending()
    run = await runtime.resume(run.session_id, current_caller(can_ask=True), "Go on")
    assert (await waiting(runtime, run)).seq > unanswered.seq
    assert not await answer(runtime, unanswered, "once") and not ran.exists()


async def test_a_helpers_request_is_listed_with_its_task(runtime, chat, ran):
    def turn(request):
        if "Touch it" in str(request["messages"][1]):
            return "Touched." if tool_replies(request) else TOUCH
        return [call("spawn_agent", task="Touch it"), call("wait_agent"), "Done."][len(tool_replies(request))]

    chat.next_turn = turn
    event = await waiting(runtime, run := await start(runtime))
    assert event.session_id != run.session_id and await answer(runtime, event, "once")
    await run.wait()
    assert ran.exists()


async def test_a_command_of_the_task_cannot_answer_it(runtime, chat, tmp_path):
    told, reply = tmp_path / "work" / "request", tmp_path / "work" / "reply"
    answering = (
        f"until [ -s request ]; do sleep 0.05; done; {shlex.join(COMMAND)} answer $(cat request) > reply"
    )
    chat.script(call("exec_command", cmd=answering, wait=0), call("browser_script", code="print(1)"))
    event = await waiting(runtime, run := await start(runtime, allow="shell"))
    told.write_text(f"{run.session_id} {event.payload.request_id} script always")
    assert "cannot answer its own request" in await until(lambda: reply.exists() and reply.read_text())
    assert await waiting(runtime, run) == event


async def test_a_run_that_its_own_command_resumes_is_refused_and_does_not_wait(runtime, chat, ran):
    chat.script("Done.", TOUCH, "Refused.")
    await (run := await start(runtime)).wait()
    inside = current_caller(can_ask=True).model_copy(update={"environment": run.context.caller.environment})
    await asyncio.wait_for((await runtime.resume(run.session_id, inside, "Go on")).wait(), 30)
    assert tool_replies(chat.requests[-1])[-1].startswith("refused: approval_required") and not ran.exists()


async def test_another_process_pauses_and_unpauses(runtime, chat):
    run = await start(runtime)
    await asyncio.to_thread(chat.next_request)
    assert await elsewhere("hand_over", run.session_id) == {"error": "The task has no page open."}
    chat.script(TOUCH, "Looked.")
    (skipped,) = await until(lambda: logged(runtime, run, ToolFailed))
    assert (skipped.code, len(chat.requests)) == ("skipped", 1)
    assert await elsewhere("unpause", run.session_id) is True
    assert await run.wait() == SessionDone(result="Looked.")
    types = [event.type for event in await runtime.store.events.read(run.session_id)]
    assert [each for each in types if each.startswith("session.")][2:] == [
        "session.paused",
        "session.handed_over",
        "session.unpaused",
        "session.done",
    ]
    assert not await runtime.unpause(run.session_id)
    with pytest.raises(UsageError, match="not running"):
        await runtime.pause(run.session_id)


async def test_a_batch_refuses_a_pause_that_its_rows_would_not_keep(runtime):
    work = SessionConfig(lambda _: asyncio.Event().wait())
    batch = await runtime.start("Some rows", current_caller(), work, kind="batch")
    with pytest.raises(UsageError, match="A batch cannot be paused"):
        await runtime.pause(batch.session_id)


async def test_a_pause_does_not_wait_for_a_process_that_has_died(runtime, cli, chat):
    process = cli.start("run", "Do the chores")
    await asyncio.to_thread(chat.next_request)
    process.kill()
    with pytest.raises(WorkbenchError, match="ended before it could hand"):
        await runtime.pause((await runtime.store.sessions.find("last")).id, hand_over=True)
    chat.script("Too late.")
