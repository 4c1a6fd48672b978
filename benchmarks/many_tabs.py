"""Connecting to the user's Chrome when it has 200 tabs, some discarded, against when it has one."""

import argparse
import asyncio
import os
import statistics
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from browser_workbench.cdp import CdpError
from browser_workbench.service.caller import current_caller
from browser_workbench.session.held import HeldSession
from browser_workbench.session.runtime import Runtime
from tests.support.chromium import loopback_launcher
from tests.support.running import Person, RunningChromium
from tests.support.site import Site
from tests.support.waiting import until

BAR = 2


async def crowd(running, site, count):
    """Returns how many of the tabs were discarded."""
    person = await Person.at(running)
    for number in range(count - 1):
        url = f"{site.url}/echo?text={'discard' if number % 4 == 0 else number}"
        await person.browser.root.send("Target.createTarget", {"url": url, "background": True}, deadline=120)
    await until(lambda: sum(visit.path == "/echo" for visit in site.visits) >= count - 1, 300)
    discarded = 0
    for _ in range(3):
        with suppress(CdpError):  # among so many, Chromium sometimes drops the page that does the discarding
            discarded = discarded or await person.discard("=discard")
    assert discarded and len(await person.tabs()) >= count
    await person.browser.close()
    return discarded


async def connecting_ms(config):
    """From no connection to the first reply, which lists the tabs."""
    os.environ["XDG_CONFIG_HOME"] = str(config)
    async with Runtime.open(config / "state") as runtime:
        session = await HeldSession.start(
            runtime, "Connect", current_caller({"browser": "local"}), kind="benchmark"
        )
        started = time.perf_counter()
        outcome = await session.call("tabs", {"action": "list"})
        taken = time.perf_counter() - started
        assert "[owner=user]" in outcome.text, outcome.text
    return taken * 1000


async def measure(folder, site, count, runs):
    executable = loopback_launcher(folder, "--renderer-process-limit=8")
    with (
        RunningChromium(executable, folder / "one/chromium") as alone,
        RunningChromium(executable, folder / "many/chromium") as crowded,
    ):
        assert alone.address
        discarded = await crowd(crowded, site, count)
        times = [[await connecting_ms(folder / name) for name in ("one", "many")] for _ in range(runs + 1)]
    return discarded, *map(statistics.median, zip(*times[1:], strict=True))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="three runs, which proves only that it works")
    count, runs = 200, 3 if parser.parse_args().quick else 15
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder, Site() as site:
        for name in [name for name in os.environ if name.startswith("BROWSER_WORKBENCH_")]:
            del os.environ[name]
        os.environ["HOME"] = folder  # so that no Chrome is found but those started here
        discarded, one, many = asyncio.run(measure(Path(folder), site, count, runs))
    print(f"connecting with one tab {one:.0f} ms, with {count} ({discarded} discarded) {many:.0f} ms")
    print(f"{count} tabs over one   ratio {many / one:.2f}   bar {BAR}")
    sys.exit(many / one > BAR)


if __name__ == "__main__":
    main()
