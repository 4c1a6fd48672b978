"""Recorded flows replayed on changed pages: how many finish, whether any acts wrongly, and how fast."""

import argparse
import asyncio
import os
import sys
import tempfile
import time
from pathlib import Path

from browser_workbench.protocol.events.session import SessionDone
from browser_workbench.service.caller import current_caller
from browser_workbench.session.runtime import Runtime
from tests.support.chat import ChatServer, call, tool_replies
from tests.support.chromium import loopback_launcher
from tests.support.flows import CHANGES, FLOWS, GONE, Flow, serve
from tests.support.routines import Routines
from tests.support.site import Site
from tests.support.snapshots import ref_in

TIMED = ("form", "select", "lookalike rows", "cards", "frame")


def _turns(flow: Flow, url: str) -> list[object]:
    def turn(tool: str, words: str | tuple[str, int], arguments: dict[str, object]) -> object:
        aim = (words,) if isinstance(words, str) else words
        return lambda request: call(tool, ref=ref_in(tool_replies(request)[0], *aim), **arguments)

    return [call("navigate", url=url), *(turn(*step) for step in flow.steps), call("done", result="Done")]


async def _speed(routines: Routines, rounds: int) -> float:
    """Replay's time over the loop's, each the best of several rounds."""
    runtime, totals = routines.runtime, [0.0, 0.0]
    with ChatServer() as chat:
        for name in TIMED:
            routine, times = (await routines.record(FLOWS[name])).routine, []
            for _ in range(rounds):
                chat.script(*_turns(FLOWS[name], routines.site.url + "/"))
                routines.site.told.clear()
                start = time.perf_counter()
                run = await runtime.start(
                    name, current_caller({"model": "compatible:instant", "base_url": chat.url})
                )
                assert isinstance(await run.wait(), SessionDone)
                await runtime.browsers.release(run.session_id)
                middle, heard = time.perf_counter(), [*routines.site.told]
                assert isinstance(await routines.replay(routine), SessionDone)
                times.append((time.perf_counter() - middle, middle - start))
                assert routines.site.told == heard, "the two did not do the same"
            totals = [total + min(each) for total, each in zip(totals, zip(*times, strict=True), strict=True)]
    print(f"replay {totals[0] * 1000:.0f} ms, loop with an instant model {totals[1] * 1000:.0f} ms")
    return totals[0] / totals[1]


async def measure(folder: Path, names: list[str], rounds: int) -> bool:
    finished = wrong = stopped = 0
    with Site() as site:
        async with Runtime.open(folder / "state") as runtime:
            routines = Routines(runtime, site)
            for name in names:
                site.told.clear()
                saved, right = await routines.record(FLOWS[name]), [*site.told]
                for change, script in (CHANGES | GONE).items():
                    serve(site, FLOWS[name], script)
                    for fetched in folder.glob("output/*/*.txt"):
                        fetched.unlink()
                    ending = await routines.replay(saved.routine, timeout=0.2 if change in GONE else 5)
                    is_done, is_wrong = isinstance(ending, SessionDone), site.told != right[: len(site.told)]
                    is_right = not is_done if change in GONE else is_done and site.told == right
                    wrong += is_wrong
                    stopped += is_right and change in GONE
                    finished += is_right and change not in GONE
                    if is_wrong or not is_right:
                        print(
                            f"{name}, {change}: {ending!r}; the site heard {site.told}\n{saved.routine.text}",
                            flush=True,
                        )
            replays, losses = len(names) * len(CHANGES), len(names) * len(GONE)
            print(f"{len(names)} flows, {len(CHANGES)} kinds of change")
            print(f"finished with no model: {finished} of {replays}, {finished / replays:.1%} (bar: 95%)")
            print(f"acted on a wrong element: {wrong} (bar: 0)")
            print(f"stopped when the target was gone: {stopped} of {losses} (bar: all)", flush=True)
            ratio = await _speed(routines, rounds) if rounds else 0
            print(f"replay over loop: {ratio:.2f} (bar: 1.00)" if rounds else "not timed")
    return finished >= 0.95 * replays and not wrong and stopped == losses and ratio <= 1


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true")
    parser.add_argument("--untimed", action="store_true", help="Only the counts, which load does not change.")
    parser.add_argument("flows", nargs="*", help="Only these.")
    chosen = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        os.environ["BROWSER_WORKBENCH_CHROMIUM"] = loopback_launcher(folder)
        os.environ["BROWSER_WORKBENCH_OUTPUT_DIR"] = str(folder / "output")
        os.environ["PYTHON_KEYRING_BACKEND"] = "keyring.backends.fail.Keyring"
        (folder / "work").mkdir()
        (folder / "work" / "receipt.txt").write_text("Paid")
        os.chdir(folder / "work")
        names = chosen.flows or [*FLOWS][:: 13 if chosen.quick else 1]
        sys.exit(not asyncio.run(measure(folder, names, 0 if chosen.untimed else 1 if chosen.quick else 4)))


if __name__ == "__main__":
    main()
