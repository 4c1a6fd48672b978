"""What a step costs beside the bare browser's own work, and how it grows with the page.

python -m benchmarks.steps [--quick]
"""

import asyncio
import os
import statistics
import sys
import tempfile
import time
from pathlib import Path

import psutil
from mcp import ClientSession, StdioServerParameters, stdio_client

from browser_workbench.browsers.managed import ManagedBrowser
from browser_workbench.protocol.replies import REPLY_LIMIT
from browser_workbench.service.caller import current_environment
from tests.support.chromium import loopback_launcher
from tests.support.cli import BROWSER
from tests.support.site import Site
from tests.support.snapshots import ref_in

FORM = """<div style="position:fixed;top:0;right:0"><input aria-label=Word>
  <button onclick="$('output').value = 'Count ' + ++count">Add</button><output></output></div><script>let count = 0</script>"""


def table(rows):
    return (
        FORM
        + "<table>"
        + "".join(f"<tr><td>Part {n}<td>{n * 7}<td><a href=#>Open</a>" for n in range(rows))
        + "</table>"
    )


async def median_ms(step, runs=15):
    times = []
    for number in range(runs):
        started = time.perf_counter()
        await step(number)
        times.append((time.perf_counter() - started) * 1000)
    return statistics.median(times)


async def accessibility_tree_ms(chromium, url):
    """The usual way to read a page, as the yardstick for `observe`."""
    browser = await ManagedBrowser.launch(chromium, current_environment(), headless=True)
    try:
        target = await browser.root.send("Target.createTarget", {"url": "about:blank"})
        session = await browser.attach(target["targetId"])
        loaded = asyncio.Event()
        session.on("Page.loadEventFired", lambda _: loaded.set())
        await session.send("Page.enable")
        await session.send("Page.navigate", {"url": url})
        await loaded.wait()
        return await median_ms(lambda _: session.send("Accessibility.getFullAXTree", deadline=120), 3)
    finally:
        await browser.close()


async def measure(client, site, sizes):
    async def call(tool, **arguments):
        text = (await client.call_tool(tool, arguments)).content[0].text
        assert text.startswith("ok") and len(text) <= REPLY_LIMIT, text[:300]
        return text

    async def costs(rows):
        page = await call("navigate", url=site.page(table(rows), f"/{rows}"))
        add, word = ref_in(page, "Add"), ref_in(page, "Word")
        found = {
            "click": await median_ms(lambda _: call("click", ref=add)),
            "type": await median_ms(lambda n: call("type", ref=word, text=f"word {n}")),
            "observe": await median_ms(lambda _: call("observe"), 5),
            "query": await median_ms(lambda _: call("observe", query=f"Part {rows - 1}"), 3),
        }
        (server,) = psutil.Process().children()
        return found | {"MB": server.memory_info().rss / 1e6, "characters": len(await call("click", ref=add))}

    return {rows: await costs(rows) for rows in sizes}


async def main(quick):
    small, large, huge = (5, 500, 5000) if quick else (5, 5000, 50_000)
    with tempfile.TemporaryDirectory() as folder, Site() as site:
        chromium = loopback_launcher(Path(folder))
        places = {"STATE_DIR": f"{folder}/state", "CHROMIUM": chromium, "BROWSER": "headless"}
        environment = os.environ | {f"BROWSER_WORKBENCH_{name}": value for name, value in places.items()}
        server = StdioServerParameters(command=BROWSER, args=["mcp"], env=environment)
        async with stdio_client(server) as streams, ClientSession(*streams) as client:
            await client.initialize()
            figures = await measure(client, site, (small, large, huge))
        tree = await accessibility_tree_ms(chromium, f"{site.url}/{large}")
    for rows, costs in figures.items():
        print(f"{rows:>6} rows: " + ", ".join(f"{name} {value:.0f}" for name, value in costs.items()))
    print(f"accessibility tree of {large} rows: {tree:.0f} ms")
    checks = [
        (f"observe / accessibility tree, {large} rows", figures[large]["observe"] / tree, 0.1),
        (f"observe, {huge} rows / {large} rows", figures[huge]["observe"] / figures[large]["observe"], 10),
        (f"observe of {huge} rows / one second", figures[huge]["observe"] / 1000, 1),
        (f"memory at {large} rows / 150 MB", figures[large]["MB"] / 150, 1),
    ]
    for label, ratio, bar in checks:
        print(f"{label}: {ratio:.3f} (bar {bar})")
    return all(ratio <= bar for _, ratio, bar in checks)


if __name__ == "__main__":
    sys.exit(not asyncio.run(main("--quick" in sys.argv)))
