"""A step through the extension, beside the same step over a managed Chromium's pipe, and over the same browser's port.

Each is driven by `browser mcp`.

python -m benchmarks.extension [--quick]
"""

import asyncio
import os
import statistics
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

from tests.support.chromium import loopback_launcher
from tests.support.processes import RpcProcess
from tests.support.service import stop_services
from tests.support.site import Site
from tests.support.snapshots import ref_in
from tests.support.users_chrome import UsersChrome

CLICK_BAR = 1.5
FORM = "<input aria-label=Word><button onclick=\"$('output').value = 'Count ' + ++count\">Add</button><output></output>"
FORM += "<script>let count = 0</script>"


def call(server, tool, **arguments):
    text = server("tools/call", name=tool, arguments=arguments)["content"][0]["text"]
    assert text.startswith("ok"), text
    return text


def measure(servers, url, rounds):
    """They take turns, so that a slow spell falls on both."""
    times = defaultdict(list)

    def timed(name, tool, **arguments):
        started = time.perf_counter()
        text = call(servers[name], tool, **arguments)
        times[tool, name].append((time.perf_counter() - started) * 1000)
        return text

    for _ in range(rounds):
        for name in servers:
            page = timed(name, "navigate", url=url)
            for count in range(1, 11):
                assert f"Count {count}" in timed(name, "click", ref=ref_in(page, "Add"))
            for count in range(5):
                timed(name, "type", ref=ref_in(page, "Word"), text=f"word {count}")
    return {key: statistics.median(each) for key, each in times.items()}


async def main(folder):
    chromium = loopback_launcher(folder)
    os.environ.update(
        HOME=str(folder),
        XDG_CONFIG_HOME=str(folder / ".config"),
        BROWSER_WORKBENCH_STATE_DIR=str(folder / "state"),
        BROWSER_WORKBENCH_CHROMIUM=chromium,
    )
    async with UsersChrome(chromium) as chrome:
        await chrome.start()
        with (
            Site() as site,
            RpcProcess("mcp", "--browser", "headless") as pipe,
            RpcProcess("mcp", "--cdp", chrome.address) as port,
            RpcProcess("mcp", "--browser", "local", "--allow", "site,irreversible") as extension,
        ):
            servers, rounds = (
                {"pipe": pipe, "port": port, "extension": extension},
                2 if "--quick" in sys.argv else 15,
            )
            medians = await asyncio.to_thread(measure, servers, site.page(FORM), rounds)
    for tool in ("click", "type", "navigate"):
        pipe_ms, port_ms, own_ms = (medians[tool, name] for name in servers)
        print(
            f"{tool}: extension {own_ms:.1f} ms   to the port's {port_ms:.1f} ms {own_ms / port_ms:.2f}",
            end="",
        )
        print(
            f"   to the pipe's {pipe_ms:.1f} ms {own_ms / pipe_ms:.2f}"
            + f"   bar {CLICK_BAR}" * (tool == "click")
        )
    return medians["click", "extension"] <= CLICK_BAR * medians["click", "pipe"]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name:
        try:
            sys.exit(not asyncio.run(main(Path(name))))
        finally:
            stop_services(Path(name))
