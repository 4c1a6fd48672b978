"""What a request is for, as far as its method, its address and its body tell."""

import json
import re
import zlib
from contextlib import suppress
from typing import Any, Literal
from urllib.parse import parse_qsl, urlsplit

Purpose = Literal["write", "read", "report"]
_LARGEST_BODY = 100_000
_OPERATION_KEYS = ("action", "_action", "method", "operationName", "op", "cmd", "route")
_REPORTS = re.compile(r"\b(analytics|telemetry|beacon|heartbeat|keep ?alive|ping|metrics|track|rum)\b")
_READS = re.compile(
    r"^(get|list|load|read|fetch|find|query|search|filter|suggest|autocomplete|lookup|preview|validate|render)\b"
    r"|\b(search|query|suggestions|autocomplete|lookup|preview)$"
)
_WRITES = re.compile(r"\b(save|create|add|update|edit|set|delete|remove|send|submit)\b")
_TOKEN = re.compile(r"nonce|[cx]srf|token|sesskey", re.IGNORECASE)


def judge(method: str, url: str, body: str) -> tuple[Purpose, str]:
    """Its purpose, and a shape that it shares with requests that differ only in their values."""
    parts = urlsplit(url)
    fields = dict(parse_qsl(parts.query)) | _fields(body)
    operations = [str(fields[key])[:80] for key in _OPERATION_KEYS if key in fields]
    shape = [method, re.sub(r"\d+", "", parts.path), *operations, *sorted(fields)]
    names = [_words_of(each) for each in (parts.path, *operations)]
    purpose: Purpose = "write"
    if re.match(r"\s*(query\b[^{]*)?\{\s*\w", str(fields.get("query"))):
        purpose = "read"  # GraphQL says so itself
    elif method == "POST" and not any(map(_WRITES.search, names)):
        is_report = any(map(_REPORTS.search, names)) or "/analytics/" in parts.path
        purpose = "report" if is_report else "read" if any(map(_READS.search, names)) else "write"
    return purpose, f"{zlib.crc32(ascii(shape).encode()):08x}"


def has_token(url: str) -> bool:
    return any(_TOKEN.search(key) for key, _ in parse_qsl(urlsplit(url).query))


def _words_of(name: str) -> str:
    last = name.rstrip("/").rpartition("/")[2].removesuffix(".php").removesuffix(".json")
    return re.sub(r"[\W_]+|(?<=[a-z])(?=[A-Z])", " ", last).lower()


def _fields(body: str) -> dict[str, Any]:
    if len(body) > _LARGEST_BODY:
        return {}
    with suppress(ValueError, RecursionError):
        data = json.loads(body)
        data = data[0] if isinstance(data, list) and data else data
        return data if isinstance(data, dict) else {}
    return dict(parse_qsl(body))
