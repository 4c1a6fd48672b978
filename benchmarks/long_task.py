"""A task of 2,000 steps must not slow down or grow.

The whole loop runs in this process: HTTP to a scripted model, a real click or a page of text in
Chromium, the store, and compaction. The model and the site run in another process, so that neither
their time under the interpreter lock nor their memory is counted.
"""

import argparse
import asyncio
import multiprocessing
import sys
import tempfile
import time
from pathlib import Path

import psutil

from browser_workbench.protocol.events.model import ContextCompacted, ModelMessage
from browser_workbench.protocol.events.session import SessionDone
from browser_workbench.service.caller import current_caller
from browser_workbench.session.runtime import Runtime
from tests.support.chat import ChatServer, call, tool_replies
from tests.support.chromium import loopback_launcher
from tests.support.site import Site
from tests.support.snapshots import ref_in

TIME_BAR = 1.3
MEMORY_BAR = 1.1
STEPS_A_PAGE = 10
ROWS = "".join(f"<p>Line {number} of a long report" for number in range(200))
PAGE = f"<button onclick='this.nextSibling.textContent++'>Count</button><p>0</p>{ROWS}"


class Clicker(ChatServer):
    """Opens a page, clicks on it nine times, and opens the next."""

    def __init__(self, site, steps):
        super().__init__()
        self.site, self.steps, self.step, self.ref = site, steps, 0, None
        self.rules = lambda request: None

    def next_turn(self, request):
        self.requests.clear()
        self.arrivals.get()
        step, self.step = self.step, self.step + 1
        if step and not (reply := tool_replies(request)[-1]).startswith("ok"):
            return call("done", result=reply, success=False)
        if step == self.steps:
            return call("done", result="Counted")
        if step % STEPS_A_PAGE == 0:
            return call("navigate", url=f"{self.site.page(PAGE)}?page={step}")
        if step % STEPS_A_PAGE == 1:
            self.ref = ref_in(reply, "Count")
        return call("click", ref=self.ref)


def serve(steps, pipe):
    with Site() as site, Clicker(site, steps) as model:
        pipe.send(model.url)
        pipe.recv()


async def measure(folder, url, steps, span):
    """The time at which each turn was recorded, and this process's memory after each span of steps."""
    given = {
        "model": "compatible:scripted",
        "base_url": url,
        "max_turns": steps + 1,
        "browser": "headless",
        "chromium": loopback_launcher(folder),
        "output_dir": folder,
    }
    times, memory, compactions = [], [], 0
    async with Runtime.open(folder / "state") as runtime:
        run = await runtime.start("Count", current_caller(given))
        record = run.context.journal.record

        async def record_and_sample(*payloads):
            nonlocal compactions
            compactions += any(isinstance(each, ContextCompacted) for each in payloads)
            if any(isinstance(each, ModelMessage) for each in payloads):
                if len(times) % span == 0:
                    memory.append(psutil.Process().memory_info().rss / 1e6)
                times.append(time.perf_counter())
            return await record(*payloads)

        run.context.journal.record = record_and_sample
        if (ending := await run.wait()) != SessionDone(result="Counted"):
            sys.exit(f"The task did not finish: {ending}")
    return times, memory, compactions


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="120 steps, which proves only that it runs")
    steps, span = (120, 20) if parser.parse_args().quick else (2000, 100)
    ours, theirs = multiprocessing.Pipe()
    server = multiprocessing.get_context("spawn").Process(target=serve, args=(steps, theirs), daemon=True)
    server.start()
    with tempfile.TemporaryDirectory() as folder:
        times, memory, compactions = asyncio.run(measure(Path(folder), ours.recv(), steps, span))
    ours.send("stop")
    server.join()

    early, late = ((times[start + span] - times[start]) / span * 1000 for start in (span, steps - span))
    # The context takes some hundred steps to fill for the first time.
    settled = len(memory) // 4
    print(f"{steps} steps, {compactions} compactions")
    rows = [
        (f"a step of the second {span} and of the last {span}, ms", early, late, TIME_BAR),
        (f"memory at step {settled * span} and at the end, MB", memory[settled], memory[-1], MEMORY_BAR),
    ]
    for label, before, after, bar in rows:
        print(f"{label:52}{before:8.1f}{after:8.1f}   ratio {after / before:.2f}   bar {bar}")
    sys.exit(any(after / before > bar for _, before, after, bar in rows))


if __name__ == "__main__":
    main()
