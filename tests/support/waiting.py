"""Waiting on a condition. Both give what the condition gave."""

import asyncio
import time


def eventually(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.02)
    return found


async def until(condition, seconds=120):
    """For a test whose event loop has work to do meanwhile. The condition may be a coroutine function."""
    async with asyncio.timeout(seconds):
        while True:
            found = condition()
            if found := await found if asyncio.iscoroutine(found) else found:
                return found
            await asyncio.sleep(0.02)
