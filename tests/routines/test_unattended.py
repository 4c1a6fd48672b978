"""An invoice portal, recorded once and then visited from cron a month later."""

import json
import os
import subprocess
from datetime import date
from pathlib import Path

from tests.support.cli import BROWSER
from tests.support.flows import CHANGES, FLOWS, Flow, download, serve, table
from tests.support.routines import Routines


def portal(*invoices):
    rows = [[name, month, state, f"<a href='/file?n={name}'>PDF</a>"] for name, month, state in invoices]
    home = table(["Invoice", "Month", "State", "File"], rows)
    steps = [*FLOWS["login"].steps[:3], ("click", '"PDF"', {})]
    return Flow(FLOWS["login"].page, steps, {"/home": home, "/file": download}, secret="portal")


def from_cron(*words):
    kept = [f"{name}={value}" for name, value in os.environ.items() if name.startswith("BROWSER_WORKBENCH_")]
    command = [
        "env",
        "-i",
        f"HOME={Path.cwd()}",
        "PATH=/usr/bin:/bin",
        "PYTHONPROFILEIMPORTTIME=1",
        *kept,
        BROWSER,
        *words,
    ]
    return subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=180)


async def test_a_month_later(runtime, site):
    old = [("INV-7", "November 2020", "Unpaid"), ("INV-3", "October 2020", "Paid")]
    routine = (await Routines(runtime, site).record(portal(*old), month="November 2020")).routine
    now = ("INV-12", f"{date.today():%B %Y}", "Unpaid")
    serve(site, portal(now, *old), ";".join(CHANGES.values()))
    run = ("routine", "run", routine.name, "--json")

    missing = from_cron(*run)
    assert missing.returncode == 2 and "--set month='November 2020'" in missing.stderr

    first = from_cron(*run, "--set", "month=this month")
    (file,) = json.loads(first.stdout)["files"]
    assert (first.returncode, Path(file).read_text()) == (0, "INV-12")
    assert "browser_workbench.routines.replay.runner" in first.stderr and "pydantic_ai" not in first.stderr

    serve(site, portal((*now[:2], "Paid"), *old))
    again = json.loads(from_cron(*run, "--set", "month=this month").stdout)
    assert (again["result"], again["files"]) == (f"Already fetched {file}", [])
