"""What a run found, from its log and its files. A file's folder and name differ at each run, so its content counts."""

import asyncio
import hashlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from ...batch.tables import read_table
from ...protocol.effects import ValueRead
from ...protocol.events.model import ModelUsage
from ...protocol.events.routine import RoutineStep
from ...protocol.events.session import SessionDone
from ...protocol.events.tool import ToolFinished
from ...protocol.sessions import SessionRecord
from ...store import Store
from ...store.ledger import Ledger
from ...util.errors import UsageError
from ...util.files import decoded
from ...util.redaction import redact
from ...util.text import shortened
from ...views.notices import without_url_tokens
from ...views.summary import SUMMARISED, summarise
from .items import Findings, Item, items_in, tidy

MOST_ITEMS = 100_000
LARGEST_TEXT_BYTES = 20_000_000
_LONGEST_RESULT = 8000
_TABLES = (".csv", ".tsv", ".jsonl", ".ndjson", ".xlsx")
_TEXTS = (*_TABLES, ".txt", ".md", ".json", ".html", ".xml", ".ics")
_FETCHED = "already fetched as "
_TOO_LARGE = (
    f"A watch compares up to {MOST_ITEMS:,} rows or lines, and {LARGEST_TEXT_BYTES // 1_000_000} MB in a file. "
    "Collect fewer rows or columns."
)


async def findings_of(store: Store, session_id: str) -> Findings:
    record = await store.sessions.find(session_id)
    try:
        found = await (_of_batch if record.kind == "batch" else _of_task)(store, record)
    except OSError as error:
        return Findings(
            (), problem=f"Cannot read the run's file: {error.strerror}. Look at its output folder."
        )
    return Findings((), problem=_TOO_LARGE) if len(found.items) > MOST_ITEMS else found


async def _of_batch(store: Store, record: SessionRecord) -> Findings:
    """Its results file also holds times and ids, so each row's own findings count, under the words of its input."""
    items: list[Item] = []
    parts: list[Findings] = []
    async for row in Ledger(store.database, record.id).rows():
        if row.session_id and len(items) <= MOST_ITEMS:
            parts.append(await _of_task(store, await store.sessions.find(row.session_id)))
            words = tidy(" ".join(row.cells.values()))
            items += [item._replace(subject=f"{words} {item.subject}".strip()) for item in parts[-1].items]
    return Findings(
        items,
        is_worded=any(each.is_worded for each in parts),
        has_table=any(each.has_table for each in parts),
        has_gaps=any(each.has_gaps for each in parts),
        results={task: result for each in parts for task, result in each.results.items()},
        problem=next((each.problem for each in parts if each.problem), ""),
    )


async def _of_task(store: Store, record: SessionRecord) -> Findings:
    events = await store.events.read(record.id, types=SUMMARISED)
    payloads, summary = [event.payload for event in events], summarise(record.id, events)
    is_worded = any(isinstance(each, ModelUsage) for each in payloads)
    text, files = summary.result or "", summary.files
    effects = (effect for each in payloads if isinstance(each, ToolFinished) for effect in each.effects)
    reads = [effect for effect in effects if isinstance(effect, ValueRead) and not is_worded]
    if is_worded:  # it may have saved pictures and drafts on its way
        chosen = [each.result_file for each in payloads if isinstance(each, SessionDone) and each.result_file]
        files = chosen or [file for file in files if Path(file).suffix.lower() in _TABLES]
    else:
        skips = (each.message for each in payloads if isinstance(each, RoutineStep))
        files = [*files, *(each.removeprefix(_FETCHED) for each in skips if each.startswith(_FETCHED))]
    if len(reads) == 1 and text == reads[0].text:
        items = [Item("", {reads[0].name: tidy(text)})]
    else:
        text = _without_files(text, [*summary.files, *files])
        is_silent = not is_worded and not reads and text.startswith("Ran ") and "\n" not in text
        items = [] if is_silent else items_in(text, {each.name for each in reads}, is_worded=is_worded)
    paths = [*map(Path, dict.fromkeys(files))]
    if any(path.suffix.lower() in _TEXTS and path.stat().st_size > LARGEST_TEXT_BYTES for path in paths):
        return Findings((), problem=_TOO_LARGE)
    return Findings(
        items + await asyncio.to_thread(lambda: [item for path in paths for item in _in_file(path)]),
        is_worded=is_worded,
        has_table=any(path.suffix.lower() in _TABLES for path in paths),
        has_gaps=any(isinstance(each, RoutineStep) and each.status == "skipped" for each in payloads),
        results={record.task: shortened(text, _LONGEST_RESULT)},
    )


def _without_files(text: str, files: Iterable[str]) -> str:
    """A line that names a file says only that it was saved."""
    files = [*files]
    return "\n".join(line for line in text.splitlines() if not any(file in line for file in files))


def _in_file(path: Path) -> Iterator[Item]:
    suffix = path.suffix.lower()
    if suffix in _TABLES:
        with suppress(UsageError):  # it is compared line by line
            table = read_table(path, ())
            for row in table.rows:
                yield Item("", {name: _cell(name, row.cells.get(name, "")) for name in table.columns})
            return
    if suffix in _TEXTS:
        with suppress(UnicodeError):
            data = path.read_bytes()
            lines = items_in(redact(decoded(data))) if data else []
            yield from lines[suffix in (".csv", ".tsv") :]  # a list with no rows still has its header
            return
    with path.open("rb") as file:
        yield Item("", {"file": hashlib.file_digest(file, "sha256").hexdigest()}, path.name)


def _cell(name: str, cell: str) -> str:
    """A link that is signed afresh at each visit is no change."""
    cell = tidy(redact(cell))
    return without_url_tokens(cell) if name.endswith("_url") else cell
