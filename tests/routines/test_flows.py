"""Recorded flows, replayed with their target gone and with every harmless change at once.

These are one of each kind. `benchmarks/replay.py` goes through them all.
"""

from pathlib import Path

import pytest

from browser_workbench.protocol.events.session import SessionDone, SessionFailed
from tests.support.flows import CHANGES, FLOWS, GONE, serve

EVERY_CHANGE = ";".join(CHANGES[name] for name in ("additions", "order", "wrappers", "classes", "ids"))


@pytest.mark.parametrize(
    "name",
    [
        "unlabelled fields",
        "lookalike columns",
        "rows made of boxes",
        "twin frames of another site",
        "login",
        "upload",
        "download",
        "confirm dialog",
        "popup",
    ],
)
async def test_a_replay_survives_a_redesign_and_stops_when_its_target_is_gone(routines, site, name):
    Path("receipt.txt").write_text("Paid")
    routine = (await routines.record(FLOWS[name])).routine
    right = [*site.told]
    assert right and "hunter" not in routine.text and "nth" not in routine.text, routine.text

    serve(site, FLOWS[name], GONE["row gone"])
    assert isinstance(await routines.replay(routine, timeout=0.1), SessionFailed), routine.text
    assert site.told == right[: len(site.told)] != right, routine.text

    serve(site, FLOWS[name], EVERY_CHANGE)
    ending = await routines.replay(routine, timeout=15)
    assert isinstance(ending, SessionDone) and site.told == right, f"{ending}\n{routine.text}"
