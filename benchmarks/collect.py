"""Whether `collect` gets every row of long lists exactly once, in memory that does not grow with them.

python -m benchmarks.collect [--quick]
"""

import asyncio
import gc
import sys
import tempfile
import time
import tracemalloc
from collections import deque
from pathlib import Path

from browser_workbench.service.caller import current_caller
from browser_workbench.session.held import HeldSession
from browser_workbench.session.runtime import Runtime
from tests.support.chromium import loopback_launcher
from tests.support.lists import order, paged_orders, read_csv, virtual_orders
from tests.support.site import Site

PAGE_ROWS = 100
MOST_GROWTH = 1.5


async def collected(session, url, count):
    """Whether the file holds exactly the list, and the peak of Python's memory meanwhile."""
    await session.call("navigate", {"url": url})
    gc.collect()
    tracemalloc.start()
    started = time.perf_counter()
    outcome = await session.call("collect", {"text": "A-1"})
    seconds, peak = time.perf_counter() - started, tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    rows = read_csv(outcome.reply.files[0]) if outcome.reply.files else []
    exact = rows == [order(number) for number in range(count)]
    print(
        f"  {len(rows):,} of {count:,} rows, {'exact' if exact else 'NOT EXACT'} (bar: exact); "
        f"{seconds:.1f} s, peak {peak / 1024:,.0f} KiB, reply of {len(outcome.text)} characters"
    )
    return exact, peak


async def main(quick):
    pages, virtual = (10, 200) if quick else (100, 2000)
    met = []
    with tempfile.TemporaryDirectory() as scratch, Site() as site:
        site.visits = deque(maxlen=0)  # the server is in this process, and its log would count as ours
        folder = Path(scratch)
        given = {
            "browser": "headless",
            "chromium": loopback_launcher(folder),
            "output_dir": folder / "output",
        }
        async with Runtime.open(folder / "state") as runtime:
            session = await HeldSession.start(runtime, "Collect", current_caller(given), kind="benchmark")
            await session.call("navigate", {"url": site.page(paged_orders(2, 3))})
            await session.call("collect", {})  # loads the code that the measured runs use
            kinds = {
                "pages of 100 rows": (
                    pages * PAGE_ROWS,
                    lambda count: paged_orders(count // PAGE_ROWS, PAGE_ROWS),
                ),
                "a virtualised list": (virtual, virtual_orders),
            }
            for kind, (count, page_for) in kinds.items():
                print(kind)
                runs = [await collected(session, site.page(page_for(n)), n) for n in (count // 5, count)]
                growth = runs[1][1] / runs[0][1]
                print(f"  peak memory for 5 times the rows: {growth:.2f} times (bar: at most {MOST_GROWTH})")
                met += [runs[0][0], runs[1][0], growth <= MOST_GROWTH]
            await session.close()
    return all(met)


if __name__ == "__main__":
    sys.exit(0 if asyncio.run(main("--quick" in sys.argv)) else 1)
