"""A replay that ran a step with no proof never reads as plain `done`."""

import asyncio
import csv
import json
from pathlib import Path

from tests.support.site import Answer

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
