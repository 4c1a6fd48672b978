"""What `browser action` and `browser mcp` add to a step, and the memory that the MCP server holds."""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

from browser_workbench.service import sockets
from tests.support.chromium import loopback_launcher
from tests.support.cli import BROWSER
from tests.support.examples import SHOP
from tests.support.processes import RpcProcess
from tests.support.site import Site
from tests.support.snapshots import ref_in

ACTION_BAR = 5
MEMORY_BAR_MB = 150


def medians_ms(runs, *steps):
    """The steps take turns, so that a change in the machine's load meets them all."""
    times = [[] for _ in steps]
    for _ in range(runs):
        for step, taken in zip(steps, times, strict=True):
            started = time.perf_counter()
            step()
            taken.append((time.perf_counter() - started) * 1000)
    return [statistics.median(taken) for taken in times]


def command(*words):
    return subprocess.run(words, check=True, capture_output=True).stdout


def action_times(url, runs):
    session = json.loads(command(BROWSER, "session", "create"))["session"]["session_id"]

    def ask(*words):
        return sockets.ask(session, "browser.command", words=words, cwd="/")["text"]

    try:
        search = ref_in(ask("navigate", url), "Search")
        return medians_ms(
            runs,
            lambda: command(sys.executable, "-c", "pass"),
            lambda: ask("click", search),
            lambda: command(BROWSER, "action", "click", search, "--session-id", session),
        )
    finally:
        sockets.ask(session, "browser.close")


def mcp_figures(url, runs):
    with RpcProcess("mcp") as server:

        def tool(name, **arguments):
            result = server("tools/call", name=name, arguments=arguments)
            assert not result["isError"], result
            return result["content"][0]["text"]

        server("initialize", protocolVersion="2025-11-25")
        server("tools/list")
        search = ref_in(tool("navigate", url=url), "Search")
        times = medians_ms(runs, lambda: server("ping"), lambda: tool("click", ref=search))
        tool("screenshot")
        memory = psutil.Process(server.process.pid).memory_info().rss / 1e6
        server.process.stdin.close()
        server.process.wait()
    return *times, memory


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="five runs, which proves only that it works")
    runs = 5 if parser.parse_args().quick else 100
    with tempfile.TemporaryDirectory() as folder, Site() as site:
        for name in [name for name in os.environ if name.startswith("BROWSER_WORKBENCH_")]:
            del os.environ[name]
        os.environ["BROWSER_WORKBENCH_STATE_DIR"] = f"{folder}/state"
        os.environ["BROWSER_WORKBENCH_OUTPUT_DIR"] = f"{folder}/output"
        os.environ["BROWSER_WORKBENCH_CHROMIUM"] = loopback_launcher(Path(folder))
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        python, click, action = action_times(site.page(SHOP), runs)
        ping, mcp_click, memory = mcp_figures(site.url, runs * 5)

    ratio = (action - click) / python
    print(f"python -c pass {python:.1f} ms, a click {click:.1f} ms, browser action click {action:.1f} ms")
    print(f"browser action, less the click, over python -c pass   ratio {ratio:.2f}   bar {ACTION_BAR}")
    print(f"over MCP: a ping {ping:.2f} ms, a click {mcp_click:.1f} ms")
    print(f"browser mcp after {runs * 5} clicks   {memory:.0f} MB   bar {MEMORY_BAR_MB}")
    sys.exit(ratio > ACTION_BAR or memory > MEMORY_BAR_MB)


if __name__ == "__main__":
    main()
