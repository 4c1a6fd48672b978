"""Each kind of spec, sent as JSON to a process whose own folder is another."""

import asyncio
import json
from pathlib import Path

import pytest

from browser_workbench.protocol import tasks
from browser_workbench.protocol.events.session import SessionDone
from browser_workbench.service.caller import current_caller
from browser_workbench.service.runners import TaskRunner, preview
from browser_workbench.service.wire import decode, encode
from browser_workbench.util.errors import UsageError
from tests.support.chat import call, tool_replies

ROUTINE = "parameters: {{name: Ada}}\nsteps:\n  - navigate: {url}\nresult: Hello ${{name}}\n"


@pytest.fixture
async def runner(shared_runtime):
    opened = TaskRunner(shared_runtime)
    yield opened
    await opened.close()


@pytest.fixture
def work(tmp_path, site):
    (tmp_path / "work" / "greet.yaml").write_text(ROUTINE.format(url=site.page("<h1>Lamps</h1>")))
    return tmp_path / "work"


@pytest.fixture
def sent(monkeypatch, tmp_path):
    def spec(kind, **fields):
        monkeypatch.chdir(tmp_path / "work")
        text = encode(kind(caller=current_caller(), **fields))
        monkeypatch.chdir("/")
        return decode(text)

    return spec


@pytest.fixture
def finish(runner, shared_runtime):
    async def finished(spec, **beside):
        run = await runner.submit(spec, **beside)
        ending = await asyncio.wait_for(run.wait(), 120)
        await shared_runtime.browsers.release(run.session_id)
        assert isinstance(ending, SessionDone), ending
        return run.session_id, ending.result

    return finished


async def test_an_agent_starts_and_goes_on(sent, finish, chat):
    chat.script("One.", "Two.")
    session_id, result = await finish(sent(tasks.AgentTask, text="Count"))
    assert result == "One."
    assert await finish(sent(tasks.AgentTask, text="Again", resume=session_id)) == (session_id, "Two.")


async def test_an_agent_works_in_a_held_browser(sent, finish, runner, chat, site):
    run = await runner.submit(sent(tasks.HeldBrowserTask, title="Held", session_kind="test"))
    await runner.held[run.session_id].call("navigate", {"url": site.page("<h1>Lamps</h1>")})
    chat.script(call("observe"), "Seen.")
    await finish(sent(tasks.AgentTask, text="Look", held_session=run.session_id))
    assert "Lamps" in tool_replies(chat.requests[-1])[0]
    await runner.held[run.session_id].close()
    with pytest.raises(UsageError, match="has ended"):
        await runner.submit(sent(tasks.AgentTask, text="Look", held_session=run.session_id))


async def test_a_held_browsers_own_paths_stay_in_its_folder(runner, chat, tmp_path, monkeypatch):
    caller = current_caller({"output_dir": "results"})
    held = await runner.submit(tasks.HeldBrowserTask(caller=caller, title="Held", session_kind="test"))
    monkeypatch.chdir(tmp_path)
    chat.script("Seen.")
    run = await runner.submit(
        tasks.AgentTask(caller=current_caller(), text="Look", held_session=held.session_id)
    )
    await run.wait()
    await runner.held[held.session_id].close()
    assert run.context.output.path.parent == tmp_path / "work" / "results"


async def lent(runner, held, **options):
    """Runs a task in the held browser, closes both, and gives the task's surroundings."""
    spec = tasks.AgentTask(caller=current_caller(options), text="Look", held_session=held.session_id)
    run = await runner.submit(spec)
    await run.wait()
    await runner.held[held.session_id].close()
    return run.context


async def test_a_held_browsers_variables_bind_a_task_from_another_shell(runner, chat, monkeypatch):
    with monkeypatch.context() as creator:
        creator.setenv("BROWSER_WORKBENCH_MODE", "bounded")
        creator.setenv("BROWSER_WORKBENCH_MAX_TURNS", "7")
        spec = tasks.HeldBrowserTask(caller=current_caller(), title="Held", session_kind="test")
    monkeypatch.setenv("BROWSER_WORKBENCH_LOCALE", "de-DE")
    chat.script(call("exec_command", cmd="true"), "Seen.")
    options = (await lent(runner, await runner.submit(spec), allow="shell")).options
    assert tool_replies(chat.requests[-1])[0].startswith("refused: unknown_tool")
    assert (options.max_turns, options.locale) == (7, None)


async def test_a_tasks_domain_rules_add_to_those_of_its_held_browser(runner, chat, site):
    caller = current_caller({"read_only_domain": "127.0.0.1"})
    held = await runner.submit(tasks.HeldBrowserTask(caller=caller, title="Held", session_kind="test"))
    await runner.held[held.session_id].call("navigate", {"url": site.page("<input autofocus>")})
    chat.script(call("press", keys="a"), "Seen.")
    await lent(runner, held, read_only_domain="bank.example")
    assert tool_replies(chat.requests[-1])[0].startswith("refused: read_only")


async def test_a_routine_is_a_file_of_the_callers_or_a_copy(sent, finish, work):
    assert (await finish(sent(tasks.RoutineTask, routine="greet.yaml")))[1] == "Hello Ada"
    copy = tasks.RoutineCopy(name="greet", text=(work / "greet.yaml").read_text())
    assert (await finish(sent(tasks.RoutineTask, routine=copy, values={"name": "Bo"})))[1] == "Hello Bo"


async def test_a_case_writes_its_reports_in_the_callers_folder(sent, finish, runner, work):
    session_id, _ = await finish(sent(tasks.CaseTask, file="greet.yaml", artifacts_dir="out", run_id="r1"))
    report = json.loads(await runner.case_report(session_id))
    assert (report["ok"], report["file"], report["run_id"]) == (True, "greet.yaml", "r1")
    assert json.loads((work / "out" / "summary.json").read_text()) == report


async def test_research(sent, finish, site):
    request = tasks.Research(query="lamps", sites=(site.page("<h1>Lamps</h1><p>All about lamps."),))
    assert "1 of 1 sources answered" in (await finish(sent(tasks.ResearchTask, request=request)))[1]


async def test_a_batch_warns_runs_and_resumes(sent, finish, work, tmp_path):
    (work / "in.csv").write_text("name,town\nBo,Rome\n")
    (work / "greet.yaml").write_text((work / "greet.yaml").read_text().replace("Ada", "Ada, age: 3"))
    settings, told = tasks.BatchSettings(output=Path("out.csv")), []
    spec = sent(tasks.BatchTask, file="in.csv", routine="greet.yaml", settings=settings)
    assert list(preview(spec, tmp_path)) == ['1: name="Bo"']
    batch_id, _ = await finish(spec, notify=told.append)
    assert told == ['No column is named "age", so every row will run with its default.']
    settings = tasks.BatchSettings(output=Path("again.csv"))
    await finish(sent(tasks.BatchResumeTask, batch_id=batch_id, settings=settings))
    assert all("Hello Bo" in (work / name).read_text() for name in ("out.csv", "again.csv"))


async def test_an_evaluation(sent, finish, work, chat, tmp_path):
    (work / "tasks.csv").write_text("task,expected\nAdd 2 and 2,4\n")
    spec = sent(tasks.EvaluationTask, source="tasks.csv")
    assert preview(spec, tmp_path) == ["Add 2 and 2"]
    chat.script("4")
    assert (await finish(spec))[1] == "1 of 1 rows done."


async def test_the_demo_and_its_replay_share_a_shop(sent, finish):
    session_id, _ = await finish(sent(tasks.DemoTask))
    assert (await finish(sent(tasks.DemoTask, replay=session_id)))[0] != session_id
