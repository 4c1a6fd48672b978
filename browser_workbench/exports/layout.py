"""The names and limits of an export."""

from typing import Any

FORMAT, VERSION = "browser-workbench", 2
SESSION, EVENTS, ARTIFACTS, FILES, HELPERS = "session.json", "events.jsonl", "artifacts", "files", "helpers"

MAX_BYTES = 4 * 2**30
MAX_LOG_BYTES = 256 * 2**20
"""Of all the logs together, which are held in memory."""
MAX_EVENTS = 1_000_000
MAX_FILES = 200_000


def saved_paths(payload: dict[str, Any]) -> list[str]:
    """The files in the output folder that an event names."""
    listed = payload.get("files")
    named = [payload.get("result_file"), *(listed if isinstance(listed, list) else ())]
    return [path for path in named if isinstance(path, str)]
