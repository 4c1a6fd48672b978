"""What the service takes while idle, and its memory and Chromium's after 500 scheduled runs against 50."""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

from browser_workbench.service.daemon.server import WARM_S
from tests.support.chat import ChatServer, call
from tests.support.chromium import loopback_launcher
from tests.support.cli import BROWSER
from tests.support.site import Site
from tests.support.waiting import eventually

IDLE_MB, IDLE_PERCENT, GROWTH = 120, 0.1, 1.2
SAMPLED_RUNS = 10
FORM = "<form method=post action=/post><input name=who aria-label=Name><button>Order</button></form>"
ORDER = """
steps:
  - navigate: {url}
  - type: textbox "Name"
    text: Ada
  - click: button "Order"
    expect: {{text: Ordered}}
"""


def browser(*words):
    return subprocess.run([BROWSER, *words], check=True, text=True, stdout=subprocess.PIPE).stdout


def started_service():
    browser("service", "start")
    return psutil.Process(json.loads(browser("service", "status", "--json"))["pid"])


def chromium_mb(service):
    """Proportional set size, so that what its processes share counts once."""
    total = 0
    for process in service.children(recursive=True):
        with suppress(psutil.Error):
            total += process.memory_full_info().pss
    return total / 1e6


def idle(label, service, seconds):
    time.sleep(3)  # for the last command's connection to close
    before = sum(service.cpu_times()[:2])
    time.sleep(seconds)
    percent, mb = 100 * (sum(service.cpu_times()[:2]) - before) / seconds, service.memory_info().rss / 1e6
    print(
        f"idle, {label}: {mb:.0f} MB   bar {IDLE_MB}   {percent:.2f}% of a core   bar {IDLE_PERCENT}",
        flush=True,
    )
    return mb < IDLE_MB and percent < IDLE_PERCENT and not service.children()


def measure_idle(site, chat, quick):
    service, seconds = started_service(), 5 if quick else 60
    browser("schedule", "add", "rare", "--every", "1d", "--routine", "order.yaml")
    is_met = idle("with a schedule", service, seconds)
    if not quick:
        chat.script(call("navigate", url=site.url), "Done.")
        browser("run", f"Open {site.url}", "--model", "compatible:scripted", "--base-url", chat.url)
        time.sleep(WARM_S + 15)
        is_met &= idle(f"{WARM_S} s after an agent's task", service, seconds)
    return is_met


def measure_growth(site, few, many):
    """Each run is measured while its post waits for the answer, so all are at the same point."""
    service, sizes = started_service(), []

    def ordered(_):
        is_sampled = any(end - SAMPLED_RUNS <= len(sizes) < end for end in (few, many))
        sizes.append((service.memory_info().rss / 1e6, chromium_mb(service)) if is_sampled else None)
        return "Ordered"

    site.routes["/post"] = ordered
    browser("schedule", "add", "often", "--every", "1s", "--routine", "order.yaml")
    eventually(lambda: len(sizes) >= many, 10 * many)
    browser("schedule", "remove", "often")
    is_met = True
    for column, label in enumerate(("the service", "Chromium")):
        early, late = (
            statistics.median(size[column] for size in sizes[end - SAMPLED_RUNS : end]) for end in (few, many)
        )
        print(
            f"{label}: {early:.0f} MB after {few} runs, {late:.0f} after {many}   {late / early:.2f}   bar {GROWTH}"
        )
        is_met &= late / early <= GROWTH
    return is_met


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="?", choices=("idle", "growth"), help="only this one")
    parser.add_argument("--quick", action="store_true", help="in short, which proves only that it works")
    flags, is_met = parser.parse_args(), True
    for name in [name for name in os.environ if name.startswith("BROWSER_WORKBENCH_")]:
        del os.environ[name]
    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder,
        Site() as site,
        ChatServer() as chat,
    ):
        os.chdir(folder)
        os.environ |= {
            "BROWSER_WORKBENCH_STATE_DIR": f"{folder}/state",
            "BROWSER_WORKBENCH_OUTPUT_DIR": f"{folder}/output",
            "BROWSER_WORKBENCH_CHROMIUM": loopback_launcher(Path(folder)),
            "DBUS_SESSION_BUS_ADDRESS": "disabled:",
        }
        Path("order.yaml").write_text(ORDER.format(url=site.page(FORM)))
        try:
            if flags.part != "growth":
                is_met &= measure_idle(site, chat, flags.quick)
            if flags.part != "idle":
                is_met &= measure_growth(site, *((10, 20) if flags.quick else (50, 500)))
        finally:
            browser("service", "stop")
    sys.exit(not is_met)


if __name__ == "__main__":
    main()
