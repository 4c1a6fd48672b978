"""The workbench in a pseudo-terminal: first paint, long sessions, long history, typing under load, and rest.

python -m benchmarks.workbench [--quick]
"""

import asyncio
import os
import statistics
import sys
import tempfile
from pathlib import Path

import psutil

from browser_workbench.protocol.events.model import ModelDelta, ModelUsage
from browser_workbench.protocol.events.session import SessionDone, SessionStarted
from browser_workbench.protocol.events.tool import ToolFinished, ToolStarted
from browser_workbench.protocol.messages import Usage
from browser_workbench.store import Store
from browser_workbench.store.events import append_in
from browser_workbench.store.sessions import create_in
from tests.support.cli import BROWSER
from tests.support.pseudo_terminal import pseudo_terminal

QUICK = "--quick" in sys.argv
ROUNDS = 2 if QUICK else 7
EMPTY_APP = """
from textual.app import App
from textual.widgets import Static
class Empty(App):
    def compose(self):
        yield Static("painted")
Empty().run()
"""
LETTERS = "абвгдежзиклмнопрстуфхцчшщэюя"


async def filled(folder, *, sessions=0, events=0):
    """A state folder whose newest session has that many events."""

    def step(n):
        return (
            ModelDelta(text="Next."),
            ModelUsage(usage=Usage(input_tokens=900)),
            ToolStarted(call_id=f"c{n}", name="click", arguments={"ref": "e1"}),
            ToolFinished(
                call_id=f"c{n}", name="click", text="ok\n" + "- text: a line\n" * 40, summary=f"Clicked {n}"
            ),
        )

    def fill(sql):
        for n in range(sessions):
            create_in(sql, f"{n:012x}", f"Order lamp number {n}", "agent", None)
        create_in(sql, "f" * 12, "Newest", "agent", None)
        steps = [each for n in range(events // 4) for each in step(n)]
        append_in(sql, "f" * 12, [SessionStarted(options={}), *steps, SessionDone(result="Finale")])

    store = await Store.open(folder)
    await store.database.write(fill)
    await store.close()
    return folder


async def first_paint(state, text, *command):
    async with pseudo_terminal(state, *command) as screen:
        return await screen.shows(text)


async def history_and_session(state):
    """Seconds to list history, and to open its newest session."""
    times = []
    async with pseudo_terminal(state, BROWSER) as screen:
        await screen.shows("compatible:none")
        await asyncio.sleep(1.5)  # for what loads behind the first paint
        for _ in range(ROUNDS):
            listed = await screen.shows("Newest", "\t")
            await asyncio.sleep(0.3)
            opened = await screen.shows("Finale", "\r")
            await asyncio.sleep(0.3)
            await screen.shows("ell the browser", "\x0e")
            times.append((listed, opened))
            await asyncio.sleep(0.3)
    return [statistics.median(column) for column in zip(*times, strict=True)]


async def typing(screen):
    times = []
    for _ in range(1 if QUICK else 8):
        for letter in LETTERS:
            times.append(await screen.shows(letter, letter))
            await asyncio.sleep(0.037)
        os.write(screen.fd, b"\x15")
        await asyncio.sleep(0.3)
    return statistics.quantiles(times, n=20)[-1]


async def at_work(state):
    """CPU share at rest, the 95th percentile of key to paint at rest and while a reply streams, and megabytes."""
    store = await Store.open(state)

    async def stream():
        sentence = "The **Heron** lamp is in stock at `$39`, and it ships within two days. "
        while True:
            for end in ("", "", "", "\n\n"):
                await store.events.append("f" * 12, ModelDelta(text=sentence + end))
                await asyncio.sleep(0.1)

    async with pseudo_terminal(state, BROWSER, "--resume", "last") as screen:
        await screen.shows("Finale")
        await asyncio.sleep(3)
        process = psutil.Process(screen.process.pid)
        process.cpu_percent()
        await asyncio.sleep(3 if QUICK else 15)
        cpu, resting = process.cpu_percent(), await typing(screen)
        await store.runs.begin("f" * 12, SessionStarted(options={}), None)
        streaming = asyncio.create_task(stream())
        await screen.shows("Heron")
        busy = await typing(screen)
        streaming.cancel()
        megabytes = process.memory_info().rss / 1e6
    await store.runs.end("f" * 12, SessionDone())
    await store.close()
    return cpu, resting, busy, megabytes


def within(what, figure, bar, detail=""):
    print(f"{'ok  ' if figure <= bar else 'MISS'} {what}: {figure:.2f} (at most {bar}) {detail}", flush=True)
    return figure <= bar


def compared(what, seconds, baseline, bar):
    return within(what, seconds / baseline, bar, f"{seconds * 1000:.1f} ms against {baseline * 1000:.1f} ms")


async def main(folder):
    events, sessions = (5000, 1000) if QUICK else (50_000, 10_000)
    small = await filled(folder / "small", sessions=100, events=500)
    large = await filled(folder / "large", sessions=sessions, events=events)
    paints = [
        (
            await first_paint(small, "ell the browser", BROWSER),
            await first_paint(small, "painted", sys.executable, "-c", EMPTY_APP),
        )
        for _ in range(ROUNDS)
    ]
    met = [
        compared("first paint, to an empty app's", *map(statistics.median, zip(*paints, strict=True)), 2.5)
    ]
    (few, short), (many, long) = await history_and_session(small), await history_and_session(large)
    met.append(compared(f"opening {events:,} events, to 500", long, short, 2))
    met.append(compared(f"history of {sessions:,} sessions, to 100", many, few, 2))
    cpu, resting, busy, megabytes = await at_work(large)
    met.append(compared("key to paint while streaming, to idle, p95", busy, resting, 2))
    return all([*met, within("idle CPU, %", cpu, 1), within("memory, MB", megabytes, 300)])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(0 if asyncio.run(main(Path(scratch))) else 1)
