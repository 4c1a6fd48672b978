"""A row's log, packed to fit in a Temporal payload."""

import base64
import json
import zlib
from collections.abc import Sequence
from typing import Any

from ...protocol.effects import Collected, Download
from ...protocol.events import Event, parse_payload
from ...protocol.events.browser import BrowserDownload
from ...protocol.events.model import ModelDelta
from ...protocol.events.session import SessionDone
from ...protocol.events.tool import ToolFinished, ToolOutput
from ...util.text import shortened

MAX_PACKED_CHARACTERS = 400_000
"""Temporal refuses a payload of 2 MB, and warns at a quarter of that."""
_TEXT_LIMITS = (1_000_000, 4000, 500, 100)
_KEPT_AT_EACH_END = 100


def pack(events: Sequence[Event]) -> str:
    """Pictures stay behind. A log that is too large loses its nodes and the ends of long texts, then its middle."""
    kept = [_record(event) for event in events if not isinstance(event.payload, ModelDelta | ToolOutput)]
    for limit in _TEXT_LIMITS:
        if len(packed := _packed(_clipped(kept, limit))) <= MAX_PACKED_CHARACTERS:
            return packed
    middle = len(kept) > 2 * _KEPT_AT_EACH_END
    for few in (
        [*kept[:_KEPT_AT_EACH_END], *kept[-_KEPT_AT_EACH_END:]] if middle else kept,
        kept[:2] + kept[-1:],
    ):
        if len(packed := _packed(_clipped(few, _TEXT_LIMITS[-1]))) <= MAX_PACKED_CHARACTERS:
            break
    return packed


def unpack(packed: str, session_id: str) -> list[Event]:
    records = json.loads(zlib.decompress(base64.b64decode(packed)))
    return [
        Event(session_id, seq, ts_ms, kind, parse_payload(kind, json.dumps(payload)))
        for seq, (ts_ms, kind, payload) in enumerate(records, 1)
    ]


def _record(event: Event) -> list[Any]:
    payload = event.payload
    # A path on the worker must not pass for one here, where it could name another file.
    if isinstance(payload, ToolFinished):
        effects = tuple(
            each.model_copy(update={"path": ""}) if isinstance(each, Download | Collected) else each
            for each in payload.effects
        )
        payload = payload.model_copy(update={"images": (), "files": (), "effects": effects})
    elif isinstance(payload, BrowserDownload):
        payload = payload.model_copy(update={"files": ()})
    elif isinstance(payload, SessionDone):
        payload = payload.model_copy(update={"result_file": None})
    return [event.ts_ms, event.type, payload.model_dump(mode="json")]


def _clipped(value: Any, limit: int) -> Any:
    if isinstance(value, dict):
        is_whole = limit == _TEXT_LIMITS[0]
        return {
            key: _clipped(each, limit)
            for key, each in value.items()
            if is_whole or not (key == "nodes" and "kind" in value)
        }
    if isinstance(value, list):
        return [_clipped(each, limit) for each in value]
    return shortened(value, limit) if isinstance(value, str) else value


def _packed(records: list[Any]) -> str:
    return base64.b64encode(zlib.compress(json.dumps(records).encode())).decode()
