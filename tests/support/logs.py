"""The golden event logs of tests/views/logs."""

import json
from pathlib import Path

from browser_workbench.protocol.events import parse_payload
from browser_workbench.protocol.events.session import Ending

LOGS = Path(__file__).parents[1] / "views" / "logs"


def payloads(name):
    lines = map(json.loads, (LOGS / f"{name}.jsonl").read_text(encoding="utf-8").splitlines())
    return [parse_payload(line["type"], json.dumps(line["payload"])) for line in lines]


async def stored(store, name, *, task=None, kind="agent", parent_id=None, meanwhile=lambda: None):
    """A session with that log. Without an ending it stays live, as if in another process."""
    said, started, *rest = payloads(name)
    session_id = await store.runs.begin_new(task or said.text, started, kind=kind, parent_id=parent_id)
    meanwhile()
    for payload in rest:
        await (store.runs.end if isinstance(payload, Ending) else store.events.append)(session_id, payload)
    return session_id
