"""Reading a session in. Everything is checked before anything is stored, and nothing is trusted."""

import asyncio
import re
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from unicodedata import normalize

from ..protocol.events import UnknownPayload, parse_payload
from ..protocol.events.base import payload_types
from ..protocol.events.fanout import BatchPlanned
from ..protocol.events.model import EffortChosen, ModelChosen
from ..protocol.events.routine import RoutineMended
from ..protocol.events.schedule import SCHEDULE_KIND
from ..protocol.events.session import (
    STATUS_AFTER,
    SessionDone,
    SessionFailed,
    SessionImported,
    SessionInput,
    SessionStarted,
)
from ..protocol.events.tool import ToolFinished
from ..protocol.sessions import SessionRecord
from ..store import Store
from ..store.copies import Attachment, Entry, SessionCopy, copy_in, unused_ids
from ..store.database import now_ms
from ..store.events import as_text
from ..store.output import safe_name
from ..store.sessions import new_session_id
from ..store.upgrade import upgraded
from ..util.files import expanded
from ..util.text import one_line
from . import layout
from .reading import About, BadExport, Line, Member, Members, open_export, read_about, read_lines
from .terminal import translated

_SESSION_ID = re.compile(r"\b[0-9a-f]{12}\b")
_RESUMABLE_KINDS = ("agent", "helper")
_INERT = (UnknownPayload, BatchPlanned, ModelChosen, EffortChosen, RoutineMended)
"""Kept under another type: payloads that are not ours, and those that a later command would act on."""
_NOT_SCHEDULED = SessionDone(result="These are the runs of a schedule. An import does not add the schedule.")
_UNFINISHED = SessionFailed(
    error="The session had not ended when it was exported. `browser resume` goes on with it.",
    reason="interrupted",
)


@dataclass
class _Found:
    about: About
    lines: list[Line]
    artifacts: dict[str, Member]
    files: dict[str, Member]
    id: str = field(default_factory=new_session_id)
    parent_id: str | None = None


async def import_session(store: Store, source: Path) -> SessionRecord:
    """The session keeps its id unless that is taken."""
    source = expanded(source).absolute()
    try:
        with open_export(source) as members:
            family = await asyncio.to_thread(_family, members)
            renamed = await _give_ids(store, family)
            copies = await asyncio.to_thread(lambda: [_copy(store, f, renamed, source.name) for f in family])
            await copy_in(store, copies)
    except BadExport as fault:
        raise BadExport(f"Cannot import {source}: {fault}. Nothing was changed.") from fault
    return copies[0].session


def _family(members: Members) -> list[_Found]:
    """Parents first."""
    folders: dict[PurePosixPath, dict[str, Member]] = defaultdict(dict)
    for name, member in members.items():
        folders[name.parent][normalize("NFC", name.name)] = member  # macOS unpacks "é" as two characters

    def found(folder: PurePosixPath) -> _Found:
        about = read_about(folders[folder].get(layout.SESSION), str(folder / layout.SESSION))
        lines = read_lines(folders[folder][layout.EVENTS], str(folder / layout.EVENTS))
        if about.format != layout.FORMAT and not any(
            line.type == SessionStarted.type and line.seq for line in lines
        ):
            lines = list(translated(lines))
        if (about.format, str(about.version)) != (layout.FORMAT, str(layout.VERSION)):
            lines = [line.model_copy(update={"payload": upgraded(line.type, line.fields)}) for line in lines]
        return _Found(about, lines, folders[folder / layout.ARTIFACTS], folders[folder / layout.FILES])

    family = [found(PurePosixPath())]
    children: dict[str | None, list[_Found]] = defaultdict(list)
    for name in members:
        if name.name == layout.EVENTS and name.parent.parent == PurePosixPath(layout.HELPERS):
            helper = found(name.parent)
            children[helper.about.parent_id].append(helper)
    for parent in family:
        family += children.pop(parent.about.id, [])
    if children:
        raise BadExport(
            f"it holds helpers of a session that is not in it ({one_line(str(next(iter(children))))})"
        )
    return family


async def _give_ids(store: Store, family: list[_Found]) -> dict[str, str]:
    """Returns the ids that had to change."""
    free = await unused_ids(
        store, [f.about.id for f in family if f.about.id and _SESSION_ID.fullmatch(f.about.id)]
    )
    ids: dict[str | None, str] = {}
    for each in family:
        if each.about.id in free:
            free.remove(each.about.id)
            each.id = each.about.id
        each.parent_id = ids.get(each.about.parent_id)
        ids.setdefault(each.about.id, each.id)
    return {old: new for old, new in ids.items() if old and old != new}


def _copy(store: Store, found: _Found, renamed: dict[str, str], source: str) -> SessionCopy:
    attachments, files = _attachments(found)
    paths = {old: str(store.artifacts.path(found.id, name)) for old, name in files.items()}
    missing = tuple(safe_name(name) for path, name in found.about.files.items() if path not in files)
    now = now_ms()
    first_ms = next((line.ts_ms for line in found.lines if line.ts_ms), now)
    created_ms = moment = min(found.about.created_ms or first_ms, now)
    entries: list[Entry] = []
    task = ""
    for line in found.lines:
        moment = line.ts_ms or moment
        entries.append(entry := _entry(line, moment, renamed, paths, attachments))
        if entry.type == SessionInput.type:
            task = task or line.fields["text"]
    turns = (*STATUS_AFTER, "session.input", "session.followup")
    last = next((entry.type for entry in reversed(entries) if entry.type in turns), "")
    status = STATUS_AFTER.get(last, "running")
    if status == "running":
        ending = _NOT_SCHEDULED if found.about.kind == SCHEDULE_KIND else _UNFINISHED
        entries.append(Entry(moment, ending.type, ending.model_dump_json()))
        status = STATUS_AFTER[ending.type]
    marker = SessionImported(source=one_line(source), options={}, missing=missing)
    entries.append(Entry(now, marker.type, marker.model_dump_json()))
    session = SessionRecord(
        id=found.id,
        parent_id=found.parent_id,
        kind=found.about.kind if found.about.kind in _RESUMABLE_KINDS else "imported",
        task=task or f"Imported from {marker.source}",
        status=status,
        last_seq=len(entries),
        created_ms=created_ms,
        updated_ms=min(moment, now),
    )
    return SessionCopy(session, entries, list(attachments.values()))


def _attachments(found: _Found) -> tuple[dict[str, Attachment], dict[str, str]]:
    """Results and downloads become artifacts too. Also gives the name of each by its former path."""
    attachments = {
        name: Attachment(name, one_line(kind, 20), found.artifacts[name].open)
        for name, kind in found.about.artifacts.items()
        if name in found.artifacts and name == safe_name(name)
    }
    files: dict[str, str] = {}
    for path, exported in found.about.files.items():
        if member := found.files.pop(normalize("NFC", exported), None):
            name = files[path] = safe_name(exported)
            attachments.setdefault(name, Attachment(name, "file", member.open))
    return attachments, files


def _entry(
    line: Line, ts_ms: int, renamed: dict[str, str], paths: dict[str, str], attachments: dict[str, Attachment]
) -> Entry:
    if line.type not in payload_types():
        return Entry(ts_ms, line.type, as_text(line.fields))
    if isinstance(parse_payload(line.type, as_text(line.fields)), _INERT):
        return Entry(ts_ms, f"foreign.{line.type}", as_text(line.fields))
    fields = {
        name: renamed.get(value, value) if name.endswith("_id") and isinstance(value, str) else value
        for name, value in line.fields.items()
    }
    if isinstance(files := fields.get("files"), list):
        fields["files"] = [paths[path] for path in files if isinstance(path, str) and path in paths]
    if isinstance(images := fields.get("images"), list):
        fields["images"] = [name for name in images if isinstance(name, str) and name in attachments]
    if line.type == ToolFinished.type and isinstance(effects := fields.get("effects"), list):
        fields["effects"] = [
            each | {"path": paths.get(str(each["path"]), "")} if "path" in each else each for each in effects
        ]
    if line.type == SessionDone.type and (file := fields.get("result_file")):
        fields["result_file"] = paths.get(file)
        if file not in paths:
            note = f"(The result file {safe_name(file)} was not in the export.)"
            fields["result"] = f"{fields.get('result', '')}\n\n{note}".lstrip()
    return Entry(ts_ms, line.type, as_text(fields))
