"""A replay that ran a step with no proof never reads as plain `done`."""

import asyncio
import csv
import json
from pathlib import Path
from types import SimpleNamespace

from browser_workbench.protocol.events.session import SessionDone
from browser_workbench.protocol.evidence import Evidence
from browser_workbench.session.downloads import _failed
from browser_workbench.util.redaction import rewritten
from tests.support.logs import payloads, stored
from tests.support.site import Answer
from tests.support.workbench import workbench

ROUTINE = """parameters: {code: A}
steps:
  - navigate: {home}/?code=${code}
  - if: button "Send"
    then: [{click: button "Send", sends: true, unverified: true}]
    timeout: 0.2
"""


async def test_every_front_end_says_unverified(cli, site):
    send = "<button onclick=\"fetch('/orders', {method: 'POST'})\">Send</button>"
    site.routes |= {"/": lambda visit: send * (visit.query["code"] == "A") + "Orders", "/orders": Answer()}
    (cli.folder / "send.yaml").write_text(ROUTINE.replace("{home}", site.url))
    (cli.folder / "in.csv").write_text("code\nA\nB\n")

    async def run(*words):
        return await asyncio.to_thread(cli, *words)

    done = await run("routine", "run", "send.yaml", "--json")
    summary = json.loads(done.stdout)
    assert (done.returncode, summary["status"]) == (3, "unverified") and "step 2.1 (line 5)" in done.stderr
    (session,) = cli.json("history")
    assert (session["status"], session["unverified"]) == ("done", True)
    assert "unverified" in cli("show", "last").stdout.splitlines()[0]

    done = await run("case", "run", "--file", "send.yaml")
    report = json.loads(done.stdout)
    assert (done.returncode, report["ok"], report["steps"][1]["status"]) == (3, False, "unverified")
    assert 'errors="1"' in Path(report["junit_path"]).read_text()

    done = await run("batch", "run", "in.csv", "--routine", "send.yaml", "--output", "out.csv", "--json")
    assert (done.returncode, json.loads(done.stdout)["status"]) == (3, "unverified")
    site.visits.clear()
    done = await run("batch", "resume", "last", "--rerun", "failed,unknown")
    assert (done.returncode, site.visits) == (3, []) and "1 of 2 rows done, 1 unverified" in done.stdout
    with (cli.folder / "out.csv").open(encoding="utf-8-sig") as results:
        assert [row["status"] for row in csv.DictReader(results)] == ["unverified", "done"]


async def test_the_workbench_does_not_tick_an_unverified_row(tmp_path, store):
    batch = await stored(store, "result", task="Orders")
    row = await store.runs.begin_new("Order A", payloads("result")[1], kind="row", parent_id=batch)
    await store.runs.end(row, SessionDone(result="Ran send.", unverified="No proof."))
    async with workbench(tmp_path) as bench:
        await bench.app.open_session(batch)
        await bench.sees("? Order A")


def test_a_lost_download_does_not_hide_the_doubt():
    lost = [SimpleNamespace(name="receipt.pdf", reason="the server hung up")]
    ending = _failed(SessionDone(result="Ran pay.", unverified="Unverified: step 2."), lost)
    assert ending.reason == "outcome_unknown"
    assert "Unverified: step 2." in ending.error and "receipt.pdf" in ending.error


def test_taking_out_a_password_leaves_the_evidence_readable():
    evidence = Evidence(gone=("control", "row"))
    assert rewritten(evidence, lambda text: text.replace("control", "***")) == evidence
