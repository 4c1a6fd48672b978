"""The files of a folder or a zip, by name. No name found here ever becomes a path to write to."""

import functools
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from ..store.copies import Opener, opener_of
from ..util.errors import UsageError
from . import layout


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
