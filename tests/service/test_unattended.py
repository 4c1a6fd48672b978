"""A request that no one attends: what its task spends, how it gives up, and how it goes on."""

import asyncio
import json
import time

import pytest

from browser_workbench.batch.status import batch_status
from browser_workbench.protocol.events.permission import PermissionAnswered, QuestionAnswered
from browser_workbench.protocol.events.session import SessionDone
from browser_workbench.protocol.tasks import BatchResumeTask, BatchTask, RoutineCopy, RoutineTask
from browser_workbench.service.caller import current_caller
from browser_workbench.service.daemon import unattended
from browser_workbench.service.daemon.attachments import Attachments
from browser_workbench.service.local.inbox import LocalInbox
from browser_workbench.service.runners import TaskRunner
from browser_workbench.tools.processes import Output
from browser_workbench.util.attempts import Attempt, current_attempt, waiting_for_user
from tests.support.chat import call, tool_replies
from tests.support.clouds import BrowserUse
from tests.support.waiting import until

TOUCH = call("exec_command", cmd="touch ran")
HOUR_MS = 3_600_000


class Desk:
    """The service's part in a request, with a wall clock that the test moves."""

    def __init__(self, runtime):
        self.runtime, self.notices, self.skipped_ms = runtime, [], 0
        self.attachments, self.inbox = Attachments(runtime), LocalInbox(runtime.store)
        watcher = unattended.UnattendedRequests(runtime, self.attachments, self.notices.append)
        runtime.store.requests.supervise = watcher.supervise

    def now_ms(self):
        return round(time.time() * 1000) + self.skipped_ms

    async def start(self, **options):
        return await self.runtime.start("Do the chores", current_caller(options, can_ask=True))

    async def submit(self, kind, options, **fields):
        spec = kind(caller=current_caller(options, can_ask=True), **fields)
        return await TaskRunner(self.runtime).submit(spec)

    async def waiting(self, *, attended=False):
        async def found():
            return [each for each in await self.inbox.entries() if (each.gives_up_ms is None) == attended]

        return (await until(found))[0]

    async def approve(self):
        request = (entry := await self.waiting()).request
        reply = PermissionAnswered(request_id=request.request_id, kind=request.kind, answer="once")
        assert await self.inbox.answer(entry, reply, current_caller())

    async def sleep_through(self, run):
        await self.waiting()
        self.skipped_ms += 13 * HOUR_MS
        ending = await asyncio.wait_for(run.wait(), 60)
        assert ending.reason == "unanswered" and not await self.inbox.entries()
        return ending.error


@pytest.fixture
def desk(runtime, monkeypatch):
    monkeypatch.setattr(unattended, "LOOK_AT_CLOCK_S", 0.02)
    monkeypatch.setattr(unattended, "now_ms", (made := Desk(runtime)).now_ms)
    return made


async def test_it_notifies_once_gives_up_by_the_wall_clock_and_asks_again_on_resume(desk, chat, tmp_path):
    chat.script(TOUCH, TOUCH, "Touched.")
    run = await desk.start(max_wait="2h")
    desk.attachments.add(run.session_id, "workbench", can_ask=True)
    await desk.waiting(attended=True)
    assert desk.notices == []
    for _ in range(2):
        await desk.attachments.remove("workbench")
        entry = await desk.waiting()
        assert entry.gives_up_ms - desk.now_ms() == pytest.approx(2 * HOUR_MS, abs=60_000)
        desk.attachments.add(run.session_id, "workbench", can_ask=True)
        await desk.waiting(attended=True)
        desk.skipped_ms += 3 * HOUR_MS
    await desk.attachments.remove("workbench")
    error = await desk.sleep_through(run)
    (notice,) = desk.notices
    assert notice.kind == "approval" and all(
        each in notice.text for each in (entry.id, "2 hours", "touch ran")
    )
    assert all(each in error for each in ("2 hours", "touch ran", f"browser resume {run.session_id}"))
    assert len(chat.requests) == 1 and not (tmp_path / "work" / "ran").exists()

    run = await desk.runtime.resume(run.session_id, current_caller(can_ask=True))
    await desk.approve()
    assert await run.wait() == SessionDone(result="Touched.") and (tmp_path / "work" / "ran").exists()
    (told,) = tool_replies(chat.requests[1])
    assert told.startswith("refused: skipped") and "did not run" in told


async def test_a_helpers_request_holds_its_whole_task_and_ends_it(desk, chat):
    def turn(request):
        replies = len(tool_replies(request))
        if "Touch it" in str(request["messages"][1]):
            return TOUCH
        if replies == 0:
            return call("spawn_agent", task="Touch it", name="toucher")
        return "Went on." if "resumed" in str(request) else call("wait_agent", seconds=0.2 + replies / 100)

    chat.next_turn = turn
    run = await desk.start()
    entry = await desk.waiting()
    assert (entry.task_id, entry.part) == (run.session_id, "Touch it") and entry.session_id != run.session_id
    await until(lambda: run.pages._standbys == 2)  # its wait is over, and it stands before its next turn
    asked, left = len(chat.requests), await run.limits.seconds_left()
    await desk.waiting()
    assert await run.limits.seconds_left() == left
    assert "touch ran" in await desk.sleep_through(run) and len(chat.requests) == asked
    await until(lambda: not desk.runtime.live)
    await (await desk.runtime.resume(run.session_id, current_caller(can_ask=True))).wait()
    assert "toucher was waiting for approval" in json.dumps(chat.requests[-1])


async def test_an_approval_is_for_the_page_as_shown(desk, chat, site):
    shop = "<table><tr><td id=item>Lamp<td id=age>1 minute ago<td><button onclick='tell(item.innerText)'>Buy</table>"
    press = call("click", ref='button "Buy"')
    chat.script(call("navigate", url=site.page(shop)), press, press, press, "Bought.")
    run = await desk.start(ask_domain="127.0.0.1")

    async def meanwhile(code):
        await desk.waiting()
        await run.pages.connected.current.session.send("Runtime.evaluate", {"expression": code})
        await desk.approve()

    await meanwhile("item.innerText = 'Piano'")
    await meanwhile("history.pushState(null, '', '/elsewhere')")
    await meanwhile("age.innerText = '9 hours ago'")
    assert await run.wait() == SessionDone(result="Bought.")
    _, other_item, other_address, bought = replies(chat)
    assert "the page changed while this waited" in other_address and other_item.startswith(
        "refused: stale_ref"
    )
    assert bought.startswith("ok") and site.told == ["Piano"]


async def test_a_scripts_time_stands_still_while_a_call_of_its_waits(store):
    script, never = Attempt("session", "script"), asyncio.get_running_loop().create_future()
    output = Output(stream := asyncio.StreamReader(), store.journal("session"))
    current_attempt.set(script)
    limit = asyncio.create_task(output.stream_until(never, 0.01))
    current_attempt.set(Attempt("session", "click", script))
    with waiting_for_user():
        await asyncio.sleep(0.3)
        assert not limit.done()
    stream.feed_eof()
    await asyncio.wait_for(limit, 60)


def replies(chat):
    return tool_replies(chat.requests[-1])


async def test_a_billed_browser_is_let_go_and_its_approval_does_nothing(
    desk, chat, site, chromium, tmp_path, monkeypatch
):
    with BrowserUse(chromium, tmp_path / "cloud") as cloud:
        for name, value in cloud.environment.items():
            monkeypatch.setenv(name, value)
        page = site.page("<button onclick='tell(1)'>Buy</button>")
        chat.script(call("navigate", url=page), call("click", ref='button "Buy"'), "Stopped.")
        run = await desk.start(browser=cloud.kind, ask_domain="127.0.0.1", idle_timeout=0.3)
        await desk.waiting()
        assert cloud.browsers
        await until(lambda: not cloud.running)
        await desk.approve()
        await run.wait()
        assert replies(chat)[-1].startswith("refused: lease_expired") and site.told == cloud.running == []


async def test_a_routine_says_whether_to_run_it_again_and_a_model_goes_on_from_its_step(desk, chat, site):
    url = site.page("<form method=post action=/next><button>Next</button></form>")
    site.page("<button onclick='tell(1)'>Pay</button>", "/next")
    text = f'steps:\n  - navigate: {url}\n  - click: button "Next"\n  - click: button "Pay"\n'
    routine, options = RoutineCopy(name="pay", text=text), {"ask_domain": "127.0.0.1"}
    assert "run the routine again" in await desk.sleep_through(
        await desk.submit(RoutineTask, options, routine=routine)
    )

    run = await desk.submit(RoutineTask, options, routine=routine)
    await desk.approve()
    error = await desk.sleep_through(run)
    assert "do not run it again blindly" in error and f"browser resume {run.session_id}" in error
    chat.script("Looked.")
    await (await desk.runtime.resume(run.session_id, current_caller())).wait()
    told = str(chat.requests[0]["messages"][1:])
    assert "stopped at step 3" in told and '- click button "Next"' in told and site.told == []


async def test_a_batch_gives_up_once_for_all_its_rows_and_they_go_on(desk, chat, tmp_path):
    def turn(request):
        name, replies = request["messages"][1]["content"].split()[1], tool_replies(request)
        return (
            "Made."
            if replies and replies[-1].startswith("ok")
            else call("exec_command", cmd=f"echo >> {name}")
        )

    def all_wait():
        return sum(not each.goes_on.is_set() for each in desk.runtime.live.values()) == 4

    chat.next_turn = turn
    (tmp_path / "work" / "rows.csv").write_text("name\n" + "\n".join("abcdef"))
    run = await desk.submit(BatchTask, {}, file="rows.csv", template="Make {name} now")
    await until(all_wait)
    assert f"browser batch resume {run.session_id} --detach" in await desk.sleep_through(run)
    status = await batch_status(desk.runtime.store, run.session_id)
    assert (status.rows.pending, len(desk.notices), len(chat.requests)) == (6, 1, 4)

    run = await desk.submit(BatchResumeTask, {}, batch_id=run.session_id)
    await until(all_wait)
    run.cancel()  # as stopping the service does, with three rows in line behind the one that asks
    await run.wait()
    assert (await batch_status(desk.runtime.store, run.session_id)).rows.pending == 6

    run = await desk.submit(BatchResumeTask, {}, batch_id=run.session_id)
    request = (entry := await desk.waiting()).request
    reply = PermissionAnswered(request_id=request.request_id, kind="shell", answer="session")
    await desk.inbox.answer(entry, reply, current_caller())
    assert isinstance(await run.wait(), SessionDone)
    assert [(tmp_path / "work" / name).read_text() for name in "abcdef"] == ["\n"] * 6


async def test_a_login_in_an_answer_or_a_reason_is_not_kept(desk, chat):
    chat.script(call("ask_user", question="Where?"), TOUCH, "Done.")
    run = await desk.start()
    entry = await desk.waiting()
    reply = QuestionAnswered(request_id=entry.request.request_id, answer="https://ada:Zq81-kkw7@a.example")
    await desk.inbox.answer(entry, reply, current_caller())
    entry, reason = await desk.waiting(), "Use https://ada:Xv55-ppt3@b.example"
    reply = PermissionAnswered(request_id=entry.request.request_id, kind="shell", answer="no", reason=reason)
    await desk.inbox.answer(entry, reply, current_caller())
    await run.wait()
    kept = str([each.as_json() for each in await desk.runtime.store.events.read(run.session_id)]) + str(
        chat.requests
    )
    assert "a.example" in kept and "b.example" in kept and "Zq81" not in kept and "Xv55" not in kept
