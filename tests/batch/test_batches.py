import asyncio
import gc
import itertools
import json
from pathlib import Path

import pytest
from openpyxl import load_workbook

from browser_workbench.batch.batches import resume_batch, start_batch, stop_batch
from browser_workbench.batch.engine import Gate
from browser_workbench.batch.planning import draft_routine, draft_tasks
from browser_workbench.batch.rate_limit import RateLimiter
from browser_workbench.batch.results import Results
from browser_workbench.batch.status import batch_status
from browser_workbench.cli.batches import time_left
from browser_workbench.protocol.events.fanout import BatchProgress, BatchStopping
from browser_workbench.protocol.events.session import SessionCancelled, SessionDone
from browser_workbench.protocol.events.tool import ToolStarted
from browser_workbench.protocol.rows import Row, RowOutcome
from browser_workbench.service.caller import current_caller, current_environment
from browser_workbench.service.client import open_client
from browser_workbench.service.routing import ServiceUse
from browser_workbench.session.held import HeldSession
from browser_workbench.session.session import Session
from browser_workbench.util.errors import UsageError
from tests.support.chat import call
from tests.support.drafts import print_jobs, warn_of_faults
from tests.support.forms import fill_in_the_form, names_file, read_results, statuses, task_of
from tests.support.hands import Hands, hold
from tests.support.site import Answer
from tests.support.waiting import eventually, until
from tests.support.wire_rules import openrouter_rules


async def start(runtime, forms, *names, given=None, **plan):
    draft = draft_tasks(names_file(*names), forms.task).changed(output=Path("out.csv"), **plan)
    return await start_batch(runtime, draft, current_caller(given))


async def test_each_row_has_its_own_session_and_context_and_a_bad_one_stops_nothing(shared_runtime, forms):
    cookies = []
    page = forms.site.routes["/form"]

    def form(visit):
        cookies.append(visit.headers.get("Cookie"))
        return Answer(page, headers={"Set-Cookie": "seen=1"})

    forms.site.routes["/form"] = form
    run = await start(shared_runtime, forms, "ann", "bad", "#N/A", "bo", "cy", concurrency=2)
    ending = await run.wait()

    assert "3 of 5 rows done, 2 failed" in ending.error
    assert sorted(forms.submitted) == ["ann", "bo", "cy"]
    assert cookies == [None] * 4
    rows = read_results("out.csv")
    assert [(row["Name"], row["Note"], row["status"], row["result"]) for row in rows] == [
        ("ann", "note", "done", "Sent ann"),
        ("bad", "note", "failed", ""),
        ("#N/A", "note", "invalid", ""),
        ("bo", "note", "done", "Sent bo"),
        ("cy", "note", "done", "Sent cy"),
    ]
    children = {each.id for each in await shared_runtime.store.sessions.newest(parent_id=run.session_id)}
    assert children == {row["session"] for row in rows} - {""} and len(children) == 4
    assert not any(shared_runtime.view(each) for each in children)
    gc.collect()
    assert not [each for each in gc.get_objects() if type(each) is Session and each.session_id in children]

    await (await resume_batch(shared_runtime, run.session_id, current_caller(), ["failed"])).wait()
    assert len(cookies) == 5 and len(forms.submitted) == 3


async def test_columns_are_a_routines_parameters(shared_runtime, forms, chat, tmp_path):
    Path("in.csv").write_text("Orders\n NAME ;Times;Note\n007;;x\nbo;3;y\n")
    draft = draft_routine(Path("in.csv"), tmp_path, forms.save_routine(tmp_path))
    ending = await (await start_batch(shared_runtime, draft, current_caller())).wait()
    assert [row["result"] for row in read_results(ending.result_file)] == ["Thanks, 007 x1", "Thanks, bo x3"]
    assert sorted(forms.submitted) == ["007", "bo"] and chat.requests == []


async def test_a_file_that_one_row_lacks_fails_that_row_alone(shared_runtime, site, tmp_path):
    url = site.page("<input type=file aria-label=Scan>")
    steps = f"  - navigate: {url}\n  - upload: {{name: Scan}}\n    paths: ${{name}}\n"
    Path("up.yaml").write_text(f"parameters:\n  name:\nsteps:\n{steps}")
    Path("there.txt").write_text("A scan")
    draft = draft_routine(names_file("gone.txt", "there.txt"), tmp_path, "up.yaml")
    await (
        await start_batch(
            shared_runtime, draft.changed(output=Path("out.csv"), concurrency=1), current_caller()
        )
    ).wait()
    assert statuses("out.csv") == {"gone.txt": "failed", "there.txt": "done"}


def test_a_killed_batch_submits_no_form_twice_and_loses_no_row(cli, forms, chat):
    names = ["a", "b", "held", "thinking", "c", "d"]
    forms.held, asked = {"held"}, []

    def model(request):
        if "<thinking>" in task_of(request):
            asked.append(request)
            forms.release.wait(120)
        return fill_in_the_form(request)

    chat.next_turn = model
    words = ["--task", forms.task, "--output", "out.csv", "--concurrency", "2"]
    process = cli.start("batch", "run", str(names_file(*names)), *words)
    eventually(lambda: "held" in forms.submitted and asked, 150)
    assert statuses("out.csv") == {"a": "done", "b": "done"}
    process.kill()
    process.wait()
    forms.release.set()

    rows = cli.json("batch", "status")["rows"]
    assert (rows["done"], rows["unknown"], rows["running"]) == (2, 1, 0)
    Path("names.csv").unlink()
    resumed = cli("batch", "resume")
    assert (
        resumed.returncode == 1 and "Row 3 unknown" in resumed.stdout and "--rerun unknown" in resumed.stderr
    )
    assert sorted(forms.submitted) == sorted(names)
    assert statuses("out.csv") == dict.fromkeys(names, "done") | {"held": "unknown"}

    assert resumed.stderr.splitlines()[-1].startswith("browser: `browser batch resume")
    assert cli("batch", "resume", "--rerun", "unknown").returncode == 0
    assert sorted(forms.submitted) == sorted([*names, "held"])


async def test_cancel_lets_rows_that_have_acted_finish(shared_runtime, forms, chat):
    forms.held, asked = {"a"}, []

    def model(request):
        if "<b>" in task_of(request):
            asked.append(request)
            forms.release.wait(120)
        return fill_in_the_form(request)

    chat.next_turn = model
    store, run = shared_runtime.store, await start(shared_runtime, forms, "a", "b", "c", concurrency=2)
    await until(lambda: forms.submitted and asked)
    await stop_batch(store, await store.sessions.find(run.session_id), current_environment(), now=False)
    assert await store.events.read(run.session_id, types=(BatchStopping,))
    forms.release.set()
    assert await run.wait() == SessionCancelled()
    assert statuses("out.csv") == {"a": "done", "b": "pending", "c": "pending"}

    assert isinstance(
        await (await resume_batch(shared_runtime, run.session_id, current_caller())).wait(), SessionDone
    )
    assert sorted(forms.submitted) == ["a", "b", "c"]


async def test_a_row_that_is_cut_off_is_unknown(shared_runtime, forms):
    forms.held = {"a"}
    store, run = shared_runtime.store, await start(shared_runtime, forms, "a", "b", concurrency=1)
    await until(lambda: forms.submitted)
    await stop_batch(store, await store.sessions.find(run.session_id), current_environment(), now=True)
    assert await run.wait() == SessionCancelled()
    assert statuses("out.csv") == {"a": "unknown", "b": "pending"}
    with pytest.raises(UsageError, match="browser batch resume"):
        await shared_runtime.resume(run.session_id, current_caller())


async def test_a_crashed_browser_costs_only_the_row_in_it(runtime, forms):
    forms.held = {"a"}
    run = await start(runtime, forms, "a", "b", "c", concurrency=1)
    await until(lambda: forms.submitted)
    (row,) = await runtime.store.sessions.newest(parent_id=run.session_id)
    crash = runtime.browsers.of(row.id).connected.context.browser.connection.browser.send("Browser.crash")
    await asyncio.gather(crash, return_exceptions=True)
    await run.wait()
    assert forms.submitted == ["a", "b", "c"]
    assert statuses("out.csv") == {"a": "unknown", "b": "done", "c": "done"}


async def test_a_rows_page_is_full_size_in_its_low_window(site):
    async with open_client(service=ServiceUse.NEVER, lean=True) as client:
        runtime = client.runtime()
        hands = Hands(await HeldSession.start(runtime, "A row", current_caller(), kind="test"), site)
        corner = "position: fixed; right: 0; bottom: 0"
        await hands.open(
            f"<button style='{corner}' onclick='tell([innerWidth, innerHeight, outerHeight])'>Go</button>"
        )
        assert "1280" in await hands("screenshot")
        await hands("click", x=1270, y=710)
    ((width, height, window),) = site.told
    assert (width, height) == (1280, 720) and window < 300


async def test_the_cost_limit_stops_new_rows_until_it_is_raised(shared_runtime, forms, monkeypatch, chat):
    chat.rules = openrouter_rules
    monkeypatch.setenv("OPENROUTER_API_KEY", "test-key")
    given = {"model": "openrouter:openai/gpt-4o", "base_url": forms.chat_url}
    run = await start(shared_runtime, forms, "a", "b", given=given, concurrency=1, max_total_cost=1e-6)
    ending = await run.wait()
    assert ending.reason == "limit" and statuses("out.csv") == {"a": "pending", "b": "pending"}
    spent = (await batch_status(shared_runtime.store, run.session_id)).rows.cost
    assert spent > 0 and forms.submitted == []

    await (await resume_batch(shared_runtime, run.session_id, current_caller(), max_total_cost=5)).wait()
    costs = [float(row["cost"]) for row in read_results("out.csv")]
    total = (await batch_status(shared_runtime.store, run.session_id)).rows.cost
    assert forms.submitted == ["a", "b"] and total == pytest.approx(spent + sum(costs), abs=1e-5)


async def test_rows_that_are_running_share_the_cost_limit(shared_runtime, forms, chat, monkeypatch):
    chat.rules = openrouter_rules
    monkeypatch.setenv("OPENROUTER_API_KEY", "test-key")
    given = {"model": "openrouter:openai/gpt-4o", "base_url": forms.chat_url}
    chat.next_turn = lambda request: "Nothing to do"
    probe = await shared_runtime.start("What does a request cost?", current_caller(given))
    await probe.wait()
    request = (await shared_runtime.store.sessions.usage(probe.session_id, through=1000)).cost

    turns = itertools.count()
    chat.next_turn = lambda request: call("navigate", url=f"{forms.url}?{next(turns)}")
    run = await start(shared_runtime, forms, "a", "b", given=given, max_total_cost=request * 4.5)
    assert "--max-total-cost" in (await run.wait()).error
    assert next(turns) <= 6  # each row alone could afford five
    assert "unknown" not in statuses("out.csv").values()


async def test_a_row_that_was_finished_by_itself_is_not_run_again(shared_runtime, forms, chat):
    run = await start(shared_runtime, forms, "bad", "#REF!")
    await run.wait()
    chat.next_turn = lambda request: "Sent after all"
    await (
        await shared_runtime.followup(read_results("out.csv")[0]["session"], "Try harder", current_caller())
    ).wait()
    assert (await batch_status(shared_runtime.store, run.session_id)).rows.done == 1

    asked = len(chat.requests)
    ending = await (await resume_batch(shared_runtime, run.session_id, current_caller(), ["failed"])).wait()
    assert len(chat.requests) == asked and read_results("out.csv")[0]["result"] == "Sent after all"
    assert "Mend the invalid lines" in ending.error


async def test_a_rejected_key_stops_the_batch(shared_runtime, forms, chat):
    chat.next_turn = lambda request: Answer(json.dumps({"error": {"message": "Bad key"}}), 401)
    ending = await (await start(shared_runtime, forms, *"abcdefg", concurrency=1)).wait()
    assert "5 rows in a row could not begin" in ending.error and "Bad key" in ending.error
    assert list(statuses("out.csv").values()) == ["failed"] * 5 + ["pending"] * 2


async def test_rows_wait_their_turn_at_a_site(shared_runtime, forms):
    run = await start(shared_runtime, forms, "a", "b", rate=0.01)
    await until(lambda: Path("out.csv").exists() and "done" in statuses("out.csv").values())
    store = shared_runtime.store
    await stop_batch(store, await store.sessions.find(run.session_id), current_environment(), now=False)
    await run.wait()
    assert sorted(statuses("out.csv").values()) == ["done", "pending"]
    rows = await store.sessions.newest(parent_id=run.session_id)
    assert sorted([len(await store.events.read(row.id, types=(ToolStarted,))) for row in rows]) == [0, 3]


async def test_a_site_reached_by_a_redirect_is_paced_too(runtime, site):
    site.routes["/away"] = Answer(status=302, headers={"Location": f"{site.other}/echo"})
    turns = []

    async def claim(session_id):
        return True

    async def delay(name):
        turns.append(name)
        return 0

    session = await hold(runtime, "A row", {}, gate=Gate(claim, asyncio.Event(), delay).admit)
    for tool, arguments in [
        ("navigate", {"url": f"{site.url}/away"}),
        ("observe", {}),
        ("navigate", {"url": "reload"}),
    ]:
        await session.call(tool, arguments)
    assert turns == ["127.0.0.1", "localhost"]


def test_each_site_has_its_own_pace():
    pace = RateLimiter(per_minute=30)
    turns = [("a", 0), ("a", 0), ("b", 0), ("a", 1), ("a", 60)]
    assert [pace.take_turn(*turn) for turn in turns] == [0, 2, 0, 3, 0]


def test_time_left_counts_only_this_run():
    assert (
        time_left(BatchProgress(total=100, done=50), BatchProgress(total=100, done=60), 20)
        == ", 0:01:20 left"
    )


@pytest.mark.parametrize("name", ["out.csv", "out.xlsx"])
async def test_results_hold_no_formula_and_hide_no_column(name):
    async def rows():
        yield Row(
            1, {"zip": "00501", "Status": "=1+1"}, "done", outcome=RowOutcome(state="done", result="=A1")
        )

    await Results(Path(name), ["zip", "Status"]).rewrite(rows())
    if name.endswith("csv"):
        (row,) = read_results(name)
        assert (row["zip"], row["Status"], row["batch_status"], row["batch_result"]) == (
            "00501",
            "'=1+1",
            "done",
            "'=A1",
        )
    else:
        cells = load_workbook(name).active[2][:4]
        assert [(c.value, c.data_type) for c in cells] == [
            (text, "s") for text in ("00501", "=1+1", "done", "=A1")
        ]


async def test_mistakes_are_found_before_anything_runs(runtime, forms):
    with pytest.raises(UsageError, match='no column "email"'):
        draft_tasks(names_file("a"), "Mail {email}")
    with pytest.raises(UsageError, match="names no column"):
        draft_tasks(names_file("a"), "Mail them")
    with pytest.raises(UsageError, match="concurrency"):
        await start(runtime, forms, "a", concurrency=0)
    Path("out.csv").write_text("precious")
    with pytest.raises(UsageError, match="never replace"):
        await start(runtime, forms, "a")
    assert await runtime.store.sessions.newest() == []


def test_a_routines_dry_run_shows_line_breaks_and_needs_a_row_that_can_run(tmp_path, capsys):
    steps = "steps:\n  - navigate: http://127.0.0.1/${name}\n"
    Path("r.yaml").write_text(f"parameters:\n  name:\n{steps}")
    print_jobs(draft_routine(names_file('"two\nlines"'), tmp_path, "r.yaml"))
    assert capsys.readouterr().out == '1: name="two\\nlines"\n'
    Path("r.yaml").write_text(f"parameters:\n  name: {{date: '%d/%m/%Y'}}\n{steps}")
    with pytest.raises(UsageError, match="no row can run"):
        draft_routine(names_file("soon"), tmp_path, "r.yaml")


def test_an_empty_cell_in_a_needed_column_is_pointed_out(capsys):
    Path("in.csv").write_text("name,town,note\nAda,,\nBo,Rome,\nCy,,\n")
    warn_of_faults(draft_tasks(Path("in.csv"), "Find {name} in {Town}"))
    assert capsys.readouterr().err == 'Will run with an empty "town": row 1, 3.\n'


def test_a_dry_run_prints_the_tasks(cli, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    done = cli("batch", "run", str(names_file("Zoë", "#REF!", "Bo")), "--task", "Greet {name}", "--dry-run")
    assert (done.returncode, done.stdout) == (0, "1: Greet Zoë\n3: Greet Bo\n")
    assert "Will not run: line 3" in done.stderr


def test_a_parameter_that_no_column_gives_is_pointed_out(forms, tmp_path, capsys):
    Path("in.csv").write_text("name,time\nAda,3\n")
    warn_of_faults(draft_routine(Path("in.csv"), tmp_path, forms.save_routine(tmp_path)))
    assert 'No column is named "times"' in capsys.readouterr().err


def test_a_column_may_hold_a_colon_and_a_lone_brace_is_refused(capsys):
    Path("in.csv").write_text("item,Price: EUR\nLamp,12\n")
    print_jobs(draft_tasks(Path("in.csv"), "Is {Price: EUR} right? Answer as {right: yes}"))
    assert capsys.readouterr().out == "1: Is 12 right? Answer as {right: yes}\n"
    assert draft_tasks(Path("in.csv"), 'Find {item}, as {"name": the item}').needed == ["item"]
    with pytest.raises(UsageError, match="only one brace around item"):
        draft_tasks(Path("in.csv"), "Is {Price: EUR} right for {item?")


@pytest.mark.parametrize("name", ["out.csv", "out.jsonl", "out.xlsx"])
async def test_resuming_never_replaces_what_someone_else_wrote(shared_runtime, forms, name):
    path = Path(name)
    draft = draft_tasks(names_file("ann"), forms.task).changed(output=path)
    run = await start_batch(shared_runtime, draft, current_caller())
    await run.wait()
    await (await resume_batch(shared_runtime, run.session_id, current_caller())).wait()
    if path.suffix == ".xlsx":
        book = load_workbook(path)
        book.active["B2"] = "checked by me"
        book.save(path)
    else:
        path.write_bytes(path.read_bytes().replace(b"note", b"checked by me"))
    edited = path.read_bytes()
    with pytest.raises(UsageError, match="has been changed since"):
        await resume_batch(shared_runtime, run.session_id, current_caller())
    assert path.read_bytes() == edited
