"""Chromium's memory after sixty finished tasks in one process, against that after the first."""

import argparse
import asyncio
import os
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import psutil

from browser_workbench.service.caller import current_caller
from browser_workbench.session.runtime import Runtime
from tests.support.chat import ChatServer, call, tool_replies
from tests.support.chromium import loopback_launcher
from tests.support.site import Answer, Site
from tests.support.snapshots import ref_in

BAR = 2
ORDERS = "<button onclick='localStorage.seen = this.textContent = `Done`'>Go</button>" + "<p>An order" * 200


def chromium_mb():
    """Proportional set size, so that what its processes share counts once."""
    total = 0
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            total += process.memory_full_info().pss
    return total / 2**20


async def measure(folder, site, chat, count, **chosen):
    given = {"model": "compatible:scripted", "base_url": chat.url, "output_dir": folder / "output"}
    given |= {"chromium": loopback_launcher(folder), **chosen}
    runs, sizes = [], []
    async with Runtime.open(folder / "state") as runtime:
        for number in range(count):
            chat.script(
                call("navigate", url=f"{site.url}/?task={number}"),
                lambda request: call("click", ref=ref_in(tool_replies(request)[-1], "Go")),
                "Done.",
            )
            runs.append(await runtime.start(f"Press Go at {site.url}", current_caller(given)))
            assert (await runs[-1].wait()).type == "session.done"
            sizes.append(await asyncio.to_thread(chromium_mb))
        site.visits.clear()
        chat.script(call("observe"), "It is still there.")
        await (await runtime.followup(runs[0].session_id, "Look again", current_caller(given))).wait()
    assert (site.visits[0].query, site.visits[0].headers["Cookie"]) == ({"task": "0"}, "who=ada")
    return sizes[0], sizes[-1]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="six tasks, which proves only that it works")
    count, ratios = 6 if parser.parse_args().quick else 60, []
    for name in [name for name in os.environ if name.startswith("BROWSER_WORKBENCH_")]:
        del os.environ[name]
    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder,
        Site() as site,
        ChatServer() as chat,
    ):
        site.page(Answer(ORDERS, headers={"Set-Cookie": "who=ada"}))
        for label, chosen in (("signed out", {}), ("in a profile", {"profile": "work"})):
            first, last = asyncio.run(measure(Path(folder), site, chat, count, **chosen))
            ratios.append(last / first)
            print(
                f"{label}: after one task {first:.0f} MB, after {count} {last:.0f} MB   ratio {ratios[-1]:.2f}   bar {BAR}"
            )
    sys.exit(max(ratios) > BAR)


if __name__ == "__main__":
    main()
