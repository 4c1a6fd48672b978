"""Against a real Temporal server, with real worker processes."""

import asyncio
import os
import secrets
import shutil
import socket
import ssl
import subprocess
from collections import Counter
from contextlib import aclosing, closing, suppress
from pathlib import Path

import pytest
import trustme

from browser_workbench.agent.budget import CostLimit, Reservation
from browser_workbench.batch.batches import resume_batch, start_batch, stop_batch
from browser_workbench.batch.planning import draft_routine, draft_tasks
from browser_workbench.batch.temporal import budget, engine, workflows
from browser_workbench.batch.temporal.client import connect, is_served
from browser_workbench.batch.temporal.worker import RowWorker, take_turn
from browser_workbench.protocol.events.fanout import BatchStopping
from browser_workbench.protocol.events.session import SessionCancelled, SessionDone
from browser_workbench.protocol.events.tool import ToolFailed, ToolFinished
from browser_workbench.protocol.messages import Usage
from browser_workbench.protocol.tasks import Cluster, WorkerTask
from browser_workbench.service.caller import current_caller, current_environment
from browser_workbench.service.runners import TaskRunner
from browser_workbench.service.wire import decode, encode
from browser_workbench.util.errors import UsageError
from tests.support.chat import call, costing, tool_replies
from tests.support.forms import fill_in_the_form, names_file, read_results, statuses, task_of
from tests.support.waiting import eventually, until
from tests.support.wire_rules import openrouter_rules

pytestmark = pytest.mark.cluster


@pytest.fixture(scope="module")
def address():
    assert shutil.which("temporal"), "`scripts/test --cluster` installs Temporal"
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = str(free.getsockname()[1])
    start = ["temporal", "server", "start-dev", "--headless", "--ip", "127.0.0.1", "--port", port]
    start += ["--dynamic-config-value", "frontend.enableServerVersionCheck=false"]
    probe = ["temporal", "workflow", "count", "--address", f"127.0.0.1:{port}"]
    with subprocess.Popen(start, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
        try:
            eventually(lambda: subprocess.run(probe, capture_output=True).returncode == 0, 120)
            yield f"127.0.0.1:{port}"
        finally:
            server.kill()


@pytest.fixture
def cluster(address, monkeypatch, tmp_path):
    for name in [name for name in os.environ if name.startswith("TEMPORAL_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("TEMPORAL_CONFIG_FILE", str(tmp_path / "no-profiles.toml"))
    return Cluster(address=address, task_queue=secrets.token_hex(4))


@pytest.fixture
async def serve(shared_runtime, cluster):
    """Call it to start a worker in this process, on another state folder than the submitter's."""
    runs = []

    async def started(**given):
        runs.append(
            await RowWorker(shared_runtime, current_caller(given), lambda row: None).start(cluster, 4)
        )
        return runs[-1]

    yield started
    for run in runs:
        run.cancel()
        await run.wait()


async def submit(runtime, cluster, forms, *names, given=None, **plan):
    draft = draft_tasks(names_file(*names), forms.task).changed(
        output=Path("out.csv"), cluster=cluster, **plan
    )
    return await start_batch(runtime, draft, current_caller(given))


async def test_killing_one_of_two_workers_submits_no_form_twice_and_loses_no_row(
    runtime, cluster, forms, chat, cli, monkeypatch, tmp_path
):
    def worker(name):
        monkeypatch.setenv("BROWSER_WORKBENCH_STATE_DIR", str(tmp_path / name))
        where = ["--temporal-address", cluster.address, "--task-queue", cluster.task_queue]
        return cli.start("worker", "--concurrency", "2", *where)

    def model(request):
        if "<thinking>" in task_of(request) and not asked:
            asked.append(request)
            forms.release.wait(200)
        return fill_in_the_form(request)

    monkeypatch.setattr(engine, "HEARTBEAT_S", 10)
    names, asked = ["held", "thinking", "a", "b", "c"], []
    forms.held, chat.next_turn = {"held"}, model
    doomed = worker("doomed")
    run = await submit(runtime, cluster, forms, *names, concurrency=2)
    await until(lambda: "held" in forms.submitted and asked)
    survivor = worker("survivor")
    doomed.kill()
    await run.wait()

    assert sorted(forms.submitted) == sorted(names)
    assert statuses("out.csv") == dict.fromkeys(names, "done") | {"held": "unknown"}
    assert f"on {socket.gethostname()}" in read_results("out.csv")[0]["error"]
    survivor.terminate()
    assert await asyncio.to_thread(survivor.wait, 100) == 0


async def test_events_come_back_and_no_key_goes_out(runtime, cluster, forms, serve, monkeypatch, chat):
    chat.rules = openrouter_rules
    monkeypatch.setenv("OPENROUTER_API_KEY", key := "sk-or-never-in-a-payload")
    await serve(base_url=forms.chat_url)
    run = await submit(runtime, cluster, forms, "a", "b", given={"model": "openrouter:openai/gpt-4o"})
    assert isinstance(await run.wait(), SessionDone)

    client = await connect(cluster, current_environment())
    for row in read_results("out.csv"):
        session = await runtime.store.sessions.find(row["session"])
        assert (session.parent_id, session.status, row["result"]) == (
            run.session_id,
            "done",
            f"Sent {row['Name']}",
        )
        steps = await runtime.store.events.read(session.id, types=(ToolFinished,))
        assert [step.payload.name for step in steps] == ["navigate", "type", "done"] and float(
            row["cost"]
        ) > 0
        history = await client.get_workflow_handle(engine.workflow_id(session.id)).fetch_history()
        raw = b"".join(event.SerializeToString() for event in history.events)
        assert len(history.events) < 25 and b"gpt-4o" in raw
        assert key.encode() not in raw and forms.chat_url.encode() not in raw


async def test_a_routine_waits_for_a_worker_and_does_not_choose_its_browser(
    runtime, cluster, forms, serve, tmp_path
):
    path = Path(forms.save_routine(tmp_path))
    path.write_text(f"browser: lexmount\n{path.read_text()}")
    draft = draft_routine(names_file("a"), tmp_path, str(path)).changed(cluster=cluster)
    path.unlink()
    run = await start_batch(runtime, draft, current_caller())
    async with aclosing(runtime.store.events.subscribe(run.session_id, 0)) as batches:
        while not any(
            "No worker serves" in getattr(each.payload, "text", "") for each in await anext(batches)
        ):
            pass
    await serve()
    ending = await run.wait()
    assert read_results(ending.result_file)[0]["result"] == "Thanks, a x1"


async def test_a_row_that_holds_a_key_is_not_sent(runtime, cluster, forms, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", key := "sk-pasted-into-a-spreadsheet")
    await (await submit(runtime, cluster, forms, key)).wait()
    assert "holds a key" in read_results("out.csv")[0]["error"]
    assert (
        await (await connect(cluster, current_environment())).count_workflows(
            f"TaskQueue = '{cluster.task_queue}'"
        )
    ).count == 0


async def test_a_submitter_cannot_loosen_a_workers_rules(runtime, cluster, forms, chat, serve):
    with pytest.raises(UsageError, match="--allow to `browser worker`"):
        await submit(runtime, cluster, forms, "a", given={"allow": ["shell"]})
    await serve(allow_domain=["localhost"])
    await (await submit(runtime, cluster, forms, "a", given={"allow_domain": ["127.0.0.1"]})).wait()
    (row,) = read_results("out.csv")
    (refusal,) = await runtime.store.events.read(row["session"], types=(ToolFailed,))
    assert refusal.payload.code == "domain_blocked" and forms.site.visits == []


async def test_rows_are_cancelled_and_collected_later(runtime, shared_runtime, cluster, forms, serve):
    forms.held = {"a"}
    worker = await serve()
    run = await submit(runtime, cluster, forms, "a", "b", concurrency=1)
    await until(lambda: forms.submitted)
    await stop_batch(
        runtime.store, await runtime.store.sessions.find(run.session_id), current_environment(), now=True
    )
    assert await run.wait() == SessionCancelled()
    (row,) = await shared_runtime.store.sessions.newest(parent_id=worker.session_id)
    await until(lambda: row.id not in shared_runtime.live)
    assert (await shared_runtime.store.sessions.find(row.id)).status == "cancelled"

    await (await resume_batch(runtime, run.session_id, current_caller())).wait()
    assert statuses("out.csv") == {"a": "unknown", "b": "done"} and forms.submitted == ["a", "b"]


async def test_a_killed_submitter_collects_its_rows_on_resume(runtime, cluster, forms, serve, cli):
    forms.held = {"a"}
    await serve()
    where = [
        "--engine",
        "temporal",
        "--temporal-address",
        cluster.address,
        "--task-queue",
        cluster.task_queue,
    ]
    words = ["--task", forms.task, "--output", "out.csv", "--concurrency", "1", *where]
    submitter = cli.start("batch", "run", str(names_file("a", "b")), *words)
    await until(lambda: forms.submitted)
    submitter.kill()
    submitter.wait()
    forms.release.set()
    batch = await runtime.store.sessions.find("last")
    assert isinstance(await (await resume_batch(runtime, batch.id, current_caller())).wait(), SessionDone)
    assert forms.submitted == ["a", "b"]


async def test_a_row_that_the_cluster_has_forgotten_is_not_sent_again(
    runtime, cluster, forms, serve, monkeypatch
):
    forms.held = {"a"}
    await serve()
    run = await submit(runtime, cluster, forms, "a")
    await until(lambda: forms.submitted)
    run.cancel()
    await run.wait()
    monkeypatch.setattr(engine, "workflow_id", lambda session_id: f"after-a-restart-{session_id}")
    await (await resume_batch(runtime, run.session_id, current_caller())).wait()
    assert (statuses("out.csv"), forms.submitted) == ({"a": "unknown"}, ["a"])


async def test_a_worker_that_is_stopping_finishes_its_row(runtime, shared_runtime, cluster, forms):
    forms.held, worker = {"a"}, RowWorker(shared_runtime, current_caller(), lambda row: None)
    serving = await worker.start(cluster, 4)
    run = await submit(runtime, cluster, forms, "a")
    await until(lambda: forms.submitted)
    worker.stopping.set()
    forms.release.set()
    assert await serving.wait() == SessionDone(result="Served 1 rows.")
    run.cancel()


async def test_a_worker_from_a_spec_tells_of_its_rows_and_stops_at_an_event(
    runtime, shared_runtime, cluster, forms
):
    told, spec = [], decode(encode(WorkerTask(caller=current_caller(), cluster=cluster)))
    serving = await TaskRunner(shared_runtime).submit(spec, notify=told.append)
    await (await submit(runtime, cluster, forms, "a")).wait()
    await shared_runtime.store.events.append(serving.session_id, BatchStopping())
    assert await serving.wait() == SessionDone(result="Served 1 rows.")
    assert [line.split()[1] for line in told] == ["done"]


async def test_workers_share_one_cost_limit(runtime, cluster, forms, chat, serve):
    """The first row is cheap, so the others all start."""

    def model(request):
        if "<a>" in task_of(request):
            return costing(0.25, "Sent a")(request)
        return costing(1, call("wait", seconds=len(tool_replies(request)) / 1000))(request)

    chat.next_turn = model
    await serve()
    await serve()
    run = await submit(runtime, cluster, forms, *"abcdefghi", concurrency=8, max_total_cost=3)
    assert "Stopped at the cost limit of $3" in (await run.wait()).error
    assert len(chat.requests) == 4
    begun = {name for name, status in statuses("out.csv").items() if status == "unknown"}
    assert 1 <= len(begun) <= 2 and "failed" not in statuses("out.csv").values()

    chat.next_turn = lambda request: costing(1, "Sent")(request)
    await (await resume_batch(runtime, run.session_id, current_caller(), max_total_cost=50)).wait()
    assert {name for name, status in statuses("out.csv").items() if status != "done"} == begun


async def test_a_limit_of_the_users_stops_a_model_with_no_price(runtime, cluster, forms, chat, serve):
    await serve()
    run = await submit(runtime, cluster, forms, "a", "b", concurrency=1, given={"max_cost": 10})
    assert "`--max-cost default`" in (await run.wait()).error and len(chat.requests) == 1
    ending = await (
        await resume_batch(runtime, run.session_id, current_caller({"max_cost": "default"}))
    ).wait()
    assert isinstance(ending, SessionDone) and forms.submitted == ["a", "b"]


async def test_a_budget_outlives_its_histories_and_a_dead_workers_reservation(cluster, serve, monkeypatch):
    monkeypatch.setattr(budget, "UPDATES_IN_A_HISTORY", 10)
    await serve()
    terms = budget.BudgetTerms(limit=CostLimit(dollars=40, flag="", is_chosen=True), spent=5, lease_s=60)
    client = await connect(cluster, current_environment())
    workers = [budget.BudgetClient(client, cluster.task_queue, cluster.task_queue) for _ in range(4)]
    lost = Reservation(id="lost", model="m", input_tokens=100_000)
    brief = terms.model_copy(update={"lease_s": 0.5})
    assert await workers[0].call(budget.BudgetCall(kind="reserve", terms=brief, request=lost)) == "granted"

    async def ask(number):
        alive = budget.ClusterBudget(workers[number % 4], terms)
        request = Reservation(id=str(number), model="m", input_tokens=100_000)
        if (verdict := await alive.reserve(request)) == "granted":
            for _ in range(2):
                await alive.settle(request, Usage(cost=1))
        return verdict

    assert Counter(await asyncio.gather(*map(ask, range(60)))) == {"granted": 35, "spent": 25}


async def test_workers_share_one_pace(runtime, cluster, forms, serve):
    await serve()
    await serve()
    run = await submit(runtime, cluster, forms, "a", "b", "c", rate=0.01)
    await until(lambda: Path("out.csv").exists() and "done" in statuses("out.csv").values())
    await stop_batch(
        runtime.store, await runtime.store.sessions.find(run.session_id), current_environment(), now=False
    )
    await run.wait()
    assert (
        sorted(statuses("out.csv").values()) == ["done", "pending", "pending"] and len(forms.submitted) == 1
    )


async def test_a_sites_pace_outlives_its_short_histories(cluster, serve, monkeypatch):
    monkeypatch.setattr(workflows, "TURNS_IN_A_HISTORY", 2)
    await serve()
    client = await connect(cluster, current_environment())
    delays = [await take_turn(client, cluster.task_queue, cluster.task_queue, 0.01, "site") for _ in range(7)]
    assert [round(delay / 6000) for delay in delays] == list(range(7))
    described = await client.get_workflow_handle(f"browser-pace-{cluster.task_queue}-0.01-site").describe()
    assert described.history_length < 20


async def test_a_wrong_namespace_is_named(cluster):
    with pytest.raises(UsageError, match=r"nowhere.*--temporal-namespace"):
        await connect(cluster.model_copy(update={"namespace": "nowhere"}), current_environment())


async def test_the_address_and_tls_come_from_the_environment(cluster, monkeypatch):
    monkeypatch.setenv("TEMPORAL_ADDRESS", cluster.address)
    monkeypatch.setenv("TEMPORAL_API_KEY", "a-key")
    with pytest.raises(UsageError, match=cluster.address):  # a key turns TLS on, which this server lacks
        await connect(Cluster(), current_environment())
    monkeypatch.setenv("TEMPORAL_TLS", "false")
    assert (await connect(Cluster(), current_environment())).api_key == "a-key"


async def test_mutual_tls(cluster, monkeypatch):
    """The development server has no TLS, so a relay in front of it does."""

    async def pour(reader, writer):
        with suppress(OSError), closing(writer):
            while data := await reader.read(65536):
                writer.write(data)

    async def relay(reader, writer):
        answers, requests = await asyncio.open_connection(*cluster.address.split(":"))
        await asyncio.gather(pour(reader, requests), pour(answers, writer))

    authority, tls = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    authority.configure_trust(tls)
    tls.verify_mode = ssl.CERT_REQUIRED
    tls.set_alpn_protocols(["h2"])
    ours = authority.issue_cert("worker.example")
    with closing(await asyncio.start_server(relay, "127.0.0.1", 0, ssl=tls)) as server:
        secured = Cluster(address=f"127.0.0.1:{server.sockets[0].getsockname()[1]}")
        with pytest.raises(UsageError, match="TEMPORAL_TLS"):
            await connect(secured, current_environment())
        files = {
            "SERVER_CA_CERT": authority.cert_pem,
            "CLIENT_CERT": ours.cert_chain_pems[0],
            "CLIENT_KEY": ours.private_key_pem,
        }
        for name, pem in files.items():
            pem.write_to_path(name)
            monkeypatch.setenv(f"TEMPORAL_TLS_{name}_PATH", name)
        assert not await is_served(await connect(secured, current_environment()), cluster.task_queue)
