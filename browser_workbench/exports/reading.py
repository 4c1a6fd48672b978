"""The files of an exported folder or zip, and their JSON, checked. No name found here is ever written to."""

import functools
import json
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import Annotated, Any, NamedTuple, TypeVar

from pydantic import ConfigDict, Field, ValidationError

from ..protocol.base import Record
from ..protocol.events import Payload
from ..store.copies import Opener, opener_of
from ..util.errors import UsageError
from ..util.files import decoded
from ..util.text import one_line, well_formed
from ..util.validation import explained
from . import layout

Moment = Annotated[int, Field(ge=0, le=2**45)]
R = TypeVar("R", bound=Record)


class BadExport(UsageError):
    """What is wrong with an import."""


class Member(NamedTuple):
    size: int
    open: Opener


Members = dict[PurePosixPath, Member]


@contextmanager
def open_export(path: Path) -> Iterator[Members]:
    if path.name in (layout.EVENTS, layout.SESSION) and path.is_file():
        path = path.parent
    if not path.exists():
        raise BadExport("there is no such folder or file")
    try:
        if path.is_dir():
            yield _within_limits(dict(_in_folder(path, path)))
        elif path.is_file() and zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                yield _within_limits(_in_zip(archive))
        else:
            raise BadExport(
                "it is neither a folder nor a whole zip. Name one that `browser export` wrote; a report is only for reading"
            )
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError) as error:
        raise BadExport(f"the zip is damaged ({error}). Copy or export it again") from error
    except OSError as error:
        raise BadExport(f"it cannot be read ({error})") from error


def _in_folder(root: Path, folder: Path) -> Iterator[tuple[PurePosixPath, Member]]:
    paths = [folder / layout.SESSION, folder / layout.EVENTS]
    for path in (*paths, *_listed(folder / layout.ARTIFACTS), *_listed(folder / layout.FILES)):
        if _unlinked(path).is_file():
            member = Member(path.stat().st_size, opener_of(path))
            yield PurePosixPath(path.relative_to(root).as_posix()), member
    for helper in _listed(folder / layout.HELPERS) if folder == root else ():
        if _unlinked(helper).is_dir():
            yield from _in_folder(root, helper)


def _listed(folder: Path) -> list[Path]:
    return sorted(folder.iterdir()) if _unlinked(folder).is_dir() else []


def _unlinked(path: Path) -> Path:
    if path.is_symlink():
        raise BadExport(f"{path} is a link, which could lead out of the export. Put a copy in its place")
    return path


def _in_zip(archive: zipfile.ZipFile) -> Members:
    members: Members = {}
    for info in archive.infolist():
        name = PurePosixPath(info.filename.replace("\\", "/"))
        if name.is_absolute() or ".." in name.parts:
            raise BadExport(f"its entry {info.filename!r} leads out of the zip")
        if info.flag_bits & 1:
            raise BadExport("the zip has a password. Unpack it, and import the folder")
        if not info.filename.endswith(("/", "\\")):
            members[name] = Member(info.file_size, functools.partial(archive.open, info))
    # Zipping a folder in a file manager puts everything one level down.
    roots = sorted(
        (name.parent for name in members if name.name == layout.EVENTS), key=lambda p: len(p.parts)
    )
    if len(roots) > 1 and len(roots[0].parts) == len(roots[1].parts):
        raise BadExport("the zip holds several exports. Unpack it, and import each")
    root = roots[0] if roots else PurePosixPath()
    return {name.relative_to(root): each for name, each in members.items() if name.is_relative_to(root)}


def _within_limits(members: Members) -> Members:
    if PurePosixPath(layout.EVENTS) not in members:
        raise BadExport(f"it has no {layout.EVENTS}. Name what `browser export` wrote")
    if len(members) > layout.MAX_FILES:
        raise BadExport(f"it has over {layout.MAX_FILES:,} files, which is the limit")
    if sum(each.size for each in members.values()) > layout.MAX_BYTES:
        raise BadExport(f"it unpacks to over {layout.MAX_BYTES // 2**30} GiB, which is the limit")
    logs = (each for name, each in members.items() if name.name in (layout.EVENTS, layout.SESSION))
    if sum(each.size for each in logs) > layout.MAX_LOG_BYTES:
        raise BadExport(f"its logs are over {layout.MAX_LOG_BYTES // 2**20} MiB, which is the limit")
    return members


class About(Record):
    """`session.json`, ours or Browser Use Terminal's. The folders that it names are never read."""

    model_config = ConfigDict(coerce_numbers_to_str=True)
    format: str | None = None
    version: Any = None
    id: str | None = None
    parent_id: str | None = None
    kind: str = "agent"
    created_ms: Moment | None = None
    artifacts: dict[str, str] = Field(default_factory=dict)
    files: dict[str, str] = Field(default_factory=dict)


class Line(Record):
    type: str = Field(min_length=1, max_length=200)
    ts_ms: Moment | None = None
    seq: Any = None
    payload: Any = None

    @classmethod
    def of(cls, payload: Payload, ts_ms: int | None) -> "Line":
        return cls(type=payload.type, ts_ms=ts_ms, payload=payload.model_dump(mode="json"))

    @property
    def fields(self) -> dict[str, Any]:
        if isinstance(self.payload, dict):
            return self.payload
        return {} if self.payload is None else {"value": self.payload}


def read_about(member: Member | None, name: str) -> About:
    about = _parsed(About, _text(member, name), name) if member else About()
    if about.format == layout.FORMAT and str(about.version) not in map(str, range(1, layout.VERSION + 1)):
        raise BadExport("a newer version of Browser Workbench wrote it. Run `browser update`")
    return about


def read_lines(member: Member, name: str) -> list[Line]:
    text = _text(member, name)
    if text.count("\n") > layout.MAX_EVENTS:
        raise BadExport(f"{name} has over {layout.MAX_EVENTS:,} lines, which is the limit")
    numbered = enumerate(text.split("\n"), 1)
    lines = [_parsed(Line, line, f"line {number} of {name}") for number, line in numbered if line.strip()]
    if not lines:
        raise BadExport(f"{name} holds no events")
    return lines


def _text(member: Member, name: str) -> str:
    try:
        with member.open() as file:
            return re.sub(r"\r\n?", "\n", decoded(file.read()))
    except UnicodeError:
        raise BadExport(f"{name} is not text. Save it as UTF-8, or export it again") from None


def _parsed(kind: type[R], text: str, place: str) -> R:
    try:
        # Pydantic's parser sets the limit on nesting that the store has, but rejects a lone surrogate.
        return kind.model_validate_json(well_formed(json.dumps(json.loads(text), ensure_ascii=False)))
    except ValidationError as error:
        fault = one_line(explained(error))
    except RecursionError:
        fault = "it is nested too deeply"
    except ValueError as error:
        fault = f"it is not JSON ({getattr(error, 'msg', error)})"
    raise BadExport(f"{place} cannot be read: {fault}. Mend it, or export again")
