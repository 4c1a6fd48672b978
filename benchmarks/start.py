"""How soon `browser run` asks its model, and `session create` shows a page, with the service and without."""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import psutil

from tests.support.chat import ChatServer
from tests.support.chromium import loopback_launcher
from tests.support.cli import BROWSER
from tests.support.processes import RpcProcess
from tests.support.service import service_pid, stop_services
from tests.support.site import Site

WARM_BAR = 0.4
IDLE_BAR_MB = 120


def browser(*words):
    return subprocess.run([BROWSER, *words], check=True, capture_output=True, text=True).stdout


def to_first_request(chat):
    arrivals = []
    chat.script(lambda request: arrivals.append(time.perf_counter()) or "Done.")
    started = time.perf_counter()
    browser("run", "Say that it is done.")
    return arrivals[0] - started


def to_first_page(url):
    started = time.perf_counter()
    browser("session", "create")
    assert "Save" in browser("action", "navigate", url, "--session-id", "last")
    taken = time.perf_counter() - started
    browser("session", "close")
    return taken


def to_first_page_through_mcp(url):
    started = time.perf_counter()
    with RpcProcess("mcp") as server:
        server("initialize", protocolVersion="2025-11-25")
        assert "Save" in server("tools/call", name="navigate", arguments={"url": url})["content"][0]["text"]
        taken = time.perf_counter() - started
        server.process.stdin.close()
        server.process.wait()
    return taken


def one_round(folder, chat, url):
    """Cold and warm take turns, so that a change in the machine's load meets both."""
    yield "mcp", to_first_page_through_mcp(url)
    yield "run, cold", to_first_request(chat)
    yield "session create, cold", to_first_page(url)
    stop_services(folder)
    browser("service", "start")
    yield "idle", psutil.Process(service_pid()).memory_info().rss / 1e6
    yield "session create, first", to_first_page(url)
    yield "run, first", to_first_request(chat)
    yield "session create, warm", to_first_page(url)
    yield "run, warm", to_first_request(chat)
    stop_services(folder)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="one round, which proves only that it works")
    rounds = 1 if parser.parse_args().quick else 5
    figures = defaultdict(list)
    with tempfile.TemporaryDirectory() as name, Site() as site, ChatServer() as chat:
        for variable in [each for each in os.environ if each.startswith("BROWSER_WORKBENCH_")]:
            del os.environ[variable]
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        os.environ |= {
            "BROWSER_WORKBENCH_STATE_DIR": f"{name}/state",
            "BROWSER_WORKBENCH_OUTPUT_DIR": f"{name}/output",
            "BROWSER_WORKBENCH_CHROMIUM": loopback_launcher(Path(name)),
            "BROWSER_WORKBENCH_MODEL": "compatible:scripted",
            "BROWSER_WORKBENCH_BASE_URL": chat.url,
        }
        url = site.page("<button>Save</button>")
        try:
            for _ in range(rounds):
                for label, figure in one_round(Path(name), chat, url):
                    figures[label].append(figure)
        finally:
            stop_services(Path(name))

    median = {label: statistics.median(each) for label, each in figures.items()}
    ratios = []
    for command in ("run", "session create"):
        cold, first, warm = (median[f"{command}, {state}"] for state in ("cold", "first", "warm"))
        ratios.append(warm / cold)
        print(
            f"{command}: cold {cold * 1000:.0f} ms, warm {warm * 1000:.0f} ms   ratio {warm / cold:.2f}   bar {WARM_BAR}"
        )
        print(f"  the first after `service start` {first * 1000:.0f} ms   ratio {first / cold:.2f}")
    print(f"mcp, to its first page from cold {median['mcp'] * 1000:.0f} ms")
    print(f"an idle service {median['idle']:.0f} MB   bar {IDLE_BAR_MB}")
    sys.exit(max(ratios) > WARM_BAR or median["idle"] > IDLE_BAR_MB)


if __name__ == "__main__":
    main()
