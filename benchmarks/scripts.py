"""What an empty script costs beside a click, and what the rules add to a step.

python -m benchmarks.scripts [--quick]
"""

import asyncio
import statistics
import sys
import tempfile
import time
from pathlib import Path

from browser_workbench.service.caller import current_caller
from browser_workbench.session.held import HeldSession
from browser_workbench.session.runtime import Runtime
from tests.support.chromium import loopback_launcher
from tests.support.hands import Hands
from tests.support.site import Site

PAGE = """<button onclick="$('output').value = ++count">Add</button><output></output><script>let count = 0</script>"""
RULES = {"allow_domain": ["127.0.0.1"], "block_domain": [f"ads{number}.test" for number in range(100)]}
MODEL_TURN_S = 0.3
"""Shorter than any model's turn. The spare process starts in this time."""


async def timed_ms(hands, tool, **arguments):
    started = time.perf_counter()
    reply = await hands(tool, **arguments)
    assert reply.startswith("ok"), reply
    return (time.perf_counter() - started) * 1000


async def measure(free, ruled, runs):
    """The steps take turns, so that a change in the machine's load meets them all."""
    url, times = free.site.page(PAGE), {}
    for _ in range(runs + 1):
        found = {"load": await timed_ms(free, "navigate", url=url)}
        button = await free.ref("Add")
        await free("click", ref=button)
        await asyncio.sleep(MODEL_TURN_S)
        found["click"] = await timed_ms(free, "click", ref=button)
        await asyncio.sleep(MODEL_TURN_S)
        found["script"] = await timed_ms(free, "browser_script", code="")
        found["script straight after another"] = await timed_ms(free, "browser_script", code="")
        await asyncio.sleep(MODEL_TURN_S)
        found["load under rules"] = await timed_ms(ruled, "navigate", url=url)
        await asyncio.sleep(MODEL_TURN_S)
        for name, value in found.items():
            times.setdefault(name, []).append(value)
    return {name: statistics.median(values[1:]) for name, values in times.items()}


async def main(quick):
    with tempfile.TemporaryDirectory() as name, Site() as site:
        folder = Path(name)
        given = {
            "browser": "headless",
            "chromium": loopback_launcher(folder),
            "output_dir": folder / "output",
        }
        # Interception covers a whole browser, so each session has its own.
        async with Runtime.open(folder / "free") as one, Runtime.open(folder / "ruled") as other:
            free = await HeldSession.start(
                one, "Free", current_caller(given | {"allow": ["script"]}), kind="benchmark"
            )
            ruled = await HeldSession.start(other, "Ruled", current_caller(given | RULES), kind="benchmark")
            ms = await measure(Hands(free, site), Hands(ruled, site), 5 if quick else 30)
    print(", ".join(f"{name} {value:.1f} ms" for name, value in ms.items()))
    checks = [
        ("empty script / click", ms["script"] / ms["click"], 3),
        ("page load under 101 domain rules / under none", ms["load under rules"] / ms["load"], 1.5),
    ]
    for label, ratio, bar in checks:
        print(f"{label}: {ratio:.2f} (bar {bar})")
    return all(ratio <= bar for _, ratio, bar in checks)


if __name__ == "__main__":
    sys.exit(not asyncio.run(main("--quick" in sys.argv)))
