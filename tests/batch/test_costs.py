"""A batch's cost limit."""

import threading
from pathlib import Path

import pytest

from browser_workbench.batch.batches import resume_batch, start_batch
from browser_workbench.batch.planning import draft_routine, draft_tasks
from browser_workbench.batch.status import batch_status
from browser_workbench.evals.task_sets import jobs_for, start_evaluation
from browser_workbench.protocol.events.session import SessionDone
from browser_workbench.service.caller import current_caller
from tests.support.chat import call, costing, tool_replies
from tests.support.forms import fill_in_the_form, names_file, read_results, statuses, task_of


async def start(runtime, names, task="Do <{name}>", given=None, **plan):
    draft = draft_tasks(names_file(*names), task).changed(output=Path("out.csv"), **plan)
    return await start_batch(runtime, draft, current_caller(given))


def three_requests(dollars):
    def model(request):
        turn = len(tool_replies(request))
        return costing(dollars, "Done" if turn == 2 else call("wait", seconds=turn / 1000))(request)

    return model


async def cost(runtime, run):
    usage = await runtime.store.sessions.usage(run.session_id, through=10**6)
    total = (await batch_status(runtime.store, run.session_id)).rows.cost
    assert usage.cost == pytest.approx(total)
    return total


@pytest.mark.parametrize(("limit", "spent", "done"), [(1, 1, 0), (2.5, 3, 1), (10, 9, 3)])
async def test_the_total_holds_at_any_concurrency_and_leaves_no_row_half_done(
    shared_runtime, chat, limit, spent, done
):
    chat.next_turn = three_requests(1)
    run = await start(shared_runtime, "abcdef", concurrency=6, max_total_cost=limit)
    ending = await run.wait()
    assert ending.reason == "limit" and f"batch resume {run.session_id} --max-total-cost USD" in ending.error
    assert len(chat.requests) == await cost(shared_runtime, run) == spent
    assert list(statuses("out.csv").values()) == ["done"] * done + ["pending"] * (6 - done)


async def test_rows_that_turn_out_dear_take_turns_and_go_on_where_they_stopped(shared_runtime, chat):
    def model(request):
        return costing(0.01, "Done")(request) if "<a>" in task_of(request) else three_requests(1)(request)

    chat.next_turn = model
    run = await start(shared_runtime, "abcdefg", concurrency=6, max_total_cost=4)
    await run.wait()
    assert await cost(shared_runtime, run) == pytest.approx(4.01)
    begun = {row["Name"]: row["session"] for row in read_results("out.csv") if row["session"]}
    assert len(begun) > 1 and set(statuses("out.csv").values()) == {"done", "pending"}

    asked = len(chat.requests)
    assert (
        await (await resume_batch(shared_runtime, run.session_id, current_caller())).wait()
    ).reason == "limit"
    assert len(chat.requests) == asked
    ending = await (
        await resume_batch(shared_runtime, run.session_id, current_caller(), max_total_cost=500)
    ).wait()
    assert isinstance(ending, SessionDone)
    assert begun.items() <= {row["Name"]: row["session"] for row in read_results("out.csv")}.items()
    assert await cost(shared_runtime, run) == pytest.approx(len(chat.requests) - 0.99)
    assert len(chat.requests) <= 1 + 6 * 3 + 1  # the last answer may have come too late for a first step


async def test_a_row_that_had_sent_its_form_does_not_send_it_again(shared_runtime, forms, chat):
    chat.next_turn = lambda request: costing(1, fill_in_the_form(request))(request)
    run = await start(shared_runtime, "a", forms.task, max_total_cost=2)
    await run.wait()
    assert (forms.submitted, statuses("out.csv")) == (["a"], {"a": "pending"})

    unchanged = await resume_batch(
        shared_runtime, run.session_id, current_caller(), ["failed"], max_total_cost=2
    )
    assert (await unchanged.wait()).reason == "limit"
    await (
        await resume_batch(shared_runtime, run.session_id, current_caller(), ["failed"], max_total_cost=9)
    ).wait()
    assert (forms.submitted, statuses("out.csv"), await cost(shared_runtime, run)) == (
        ["a"],
        {"a": "done"},
        3,
    )


@pytest.mark.parametrize("limit", [None, 100])
async def test_rows_ask_together_while_there_is_room(shared_runtime, chat, limit):
    together = threading.Barrier(4)

    def model(request):
        if len(tool_replies(request)) == 1:
            together.wait(60)
        return three_requests(0.01)(request)

    chat.next_turn = model
    assert isinstance(await (await start(shared_runtime, "abcd", max_total_cost=limit)).wait(), SessionDone)
    assert not together.broken


async def test_the_default_total_stops_a_batch_and_each_resume_renews_it(shared_runtime, chat):
    chat.next_turn = lambda request: costing(5, "Done")(request)
    run = await start(shared_runtime, "abcdefgh")
    error = (await run.wait()).error
    assert (
        "default cost limit of $25" in error and f"`browser batch resume {run.session_id}` goes on" in error
    )
    assert await cost(shared_runtime, run) == 25
    assert isinstance(
        await (await resume_batch(shared_runtime, run.session_id, current_caller())).wait(), SessionDone
    )
    assert len(chat.requests) == 8


def test_a_total_of_the_users_stops_a_model_with_no_price(cli, chat):
    chat.next_turn = lambda request: "Done" if tool_replies(request) else call("wait", seconds=0)
    words = [str(names_file(*"abc")), "--task", "Do {name}", "--output", "out.csv"]
    stopped = cli("batch", "run", *words, "--max-total-cost", "5")
    assert (stopped.returncode, len(chat.requests)) == (
        1,
        1,
    ) and "`--max-total-cost default`" in stopped.stderr
    assert set(statuses("out.csv").values()) == {"pending"}
    assert cli("batch", "resume", "--max-total-cost", "default").returncode == 0


async def test_so_does_a_rows_own_limit_from_a_variable(shared_runtime, chat, monkeypatch):
    chat.next_turn = lambda request: "Done" if tool_replies(request) else call("wait", seconds=0)
    monkeypatch.setenv("BROWSER_WORKBENCH_MAX_COST", "10")
    run = await start(shared_runtime, "abc", concurrency=1)
    assert "`--max-cost default`" in (await run.wait()).error
    monkeypatch.delenv("BROWSER_WORKBENCH_MAX_COST")
    await (await resume_batch(shared_runtime, run.session_id, current_caller())).wait()
    assert len(chat.requests) == 2 and set(statuses("out.csv").values()) == {"pending"}
    ending = await (
        await resume_batch(shared_runtime, run.session_id, current_caller({"max_cost": "default"}))
    ).wait()
    assert isinstance(ending, SessionDone)


async def test_a_rows_helpers_spend_from_the_total(shared_runtime, chat):
    def model(request):
        turn = len(tool_replies(request))
        if task_of(request) == "Spend":
            return costing(1, call("wait", seconds=turn / 1000))(request)
        return costing(1, call("wait_agent") if turn else [call("spawn_agent", task="Spend")] * 4)(request)

    chat.next_turn = model
    run = await start(shared_runtime, "a", max_total_cost=4)
    await run.wait()
    assert len(chat.requests) == await cost(shared_runtime, run) == 4


async def test_healing_spends_from_the_total(shared_runtime, site, chat, tmp_path):
    steps = (
        f"  - navigate: {site.page('<p>Empty')}?${{name}}\n  - click: {{role: button}}\n    timeout: 0.1\n"
    )
    Path("r.yaml").write_text(f"parameters:\n  name:\nsteps:\n{steps}")
    chat.next_turn = three_requests(1)
    draft = draft_routine(names_file(*"ab"), tmp_path, "r.yaml").changed(heal=True, max_total_cost=2)
    run = await start_batch(shared_runtime, draft, current_caller())
    assert ((await run.wait()).reason, len(chat.requests)) == ("limit", 2)
    ending = await (
        await resume_batch(shared_runtime, run.session_id, current_caller(), max_total_cost=99)
    ).wait()
    assert isinstance(ending, SessionDone) and len(chat.requests) == 6


async def test_an_evaluation_does_not_hold_the_limit_against_a_model(shared_runtime, chat):
    chat.next_turn = three_requests(1)
    tasks = [{"task": "Say it", "expected": "Done", "match": "exact", "url": ""}]
    run = await start_evaluation(
        shared_runtime, "tasks.csv", tasks, (), 3, current_caller(), max_total_cost=2
    )
    await run.wait()
    assert (len(chat.requests), (await batch_status(shared_runtime.store, run.session_id)).scores) == (2, [])
    await (
        await resume_batch(shared_runtime, run.session_id, current_caller(), (), jobs_for, max_total_cost=99)
    ).wait()
    (score,) = (await batch_status(shared_runtime.store, run.session_id)).scores
    assert (score.passed, score.cost) == (3, 3)
