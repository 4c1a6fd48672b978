"""Writing a session out. The target appears whole or not at all, and never replaces anything."""

import asyncio
import io
import json
import shutil
import tempfile
import zipfile
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from unicodedata import normalize

from ..protocol.events.browser import BrowserDownload
from ..protocol.events.session import SessionDone
from ..protocol.events.tool import ToolFinished
from ..store import Store
from ..store.copies import Opener, SessionCopy, copy_out, opener_of
from ..store.output import safe_name
from ..util.errors import UsageError
from ..util.files import expanded, publish
from . import layout
from .report import report


async def export_session(store: Store, session_id: str, target: Path, *, html: bool = False) -> Path:
    """A report for `html` or a name ending in .html, a zip for .zip, and otherwise a folder."""
    copies = await copy_out(store, session_id)
    target = expanded(target).absolute()
    try:
        await asyncio.to_thread(_write, copies, target, html or target.suffix.lower() in (".html", ".htm"))
    except OSError as error:
        raise UsageError(
            f"Cannot write {target}: {error.strerror or error}. Choose another place."
        ) from error
    return target


def _write(copies: Sequence[SessionCopy], target: Path, html: bool) -> None:
    as_folder = not html and target.suffix.lower() != ".zip"
    fills_folder = as_folder and target.is_dir() and not any(target.iterdir())
    if (target.exists() or target.is_symlink()) and not fills_folder:
        raise UsageError(f"{target} already exists, and an export replaces nothing. Choose another name.")
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(
        prefix=".export-", dir=target if fills_folder else target.parent
    ) as scratch:
        draft = Path(scratch, "draft")
        if html:
            draft.write_text(report(copies), encoding="utf-8")
        else:
            (_write_folder if as_folder else _write_zip)(copies, draft)
        if fills_folder:  # it may be the shell's working folder, which must not be swapped
            for each in list(draft.iterdir()):
                each.rename(target / each.name)
        else:
            publish(draft, lambda: [target])


def _write_folder(copies: Sequence[SessionCopy], folder: Path) -> None:
    for name, opener in _members(copies):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        with opener() as source, (folder / name).open("wb") as target:
            shutil.copyfileobj(source, target)


def _write_zip(copies: Sequence[SessionCopy], path: Path) -> None:
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, opener in _members(copies):
            with opener() as source, archive.open(name, "w", force_zip64=True) as target:
                shutil.copyfileobj(source, target)


def _members(copies: Sequence[SessionCopy]) -> Iterator[tuple[str, Opener]]:
    for copy in copies:
        folder = "" if copy is copies[0] else f"{layout.HELPERS}/{copy.session.id}/"
        saved = _saved_files(copy)
        about = {
            "format": layout.FORMAT,
            "version": layout.VERSION,
            **asdict(copy.session),
            "artifacts": {each.name: each.kind for each in copy.artifacts},
            "files": saved,
        }
        yield folder + layout.SESSION, _text(json.dumps(about, ensure_ascii=False, indent=2) + "\n")
        yield folder + layout.EVENTS, _text("".join(_lines(copy)))
        for each in copy.artifacts:
            yield f"{folder}{layout.ARTIFACTS}/{each.name}", each.open
        for path, name in saved.items():
            yield f"{folder}{layout.FILES}/{name}", opener_of(Path(path))


def _lines(copy: SessionCopy) -> Iterator[str]:
    for seq, entry in enumerate(copy.entries, 1):
        event = {"session_id": copy.session.id, "seq": seq, "ts_ms": entry.ts_ms, "type": entry.type}
        yield json.dumps(event | {"payload": json.loads(entry.payload)}, ensure_ascii=False) + "\n"


def _saved_files(copy: SessionCopy) -> dict[str, str]:
    """The results and downloads that are still there, each with its name in the export."""
    saving = (ToolFinished.type, BrowserDownload.type, SessionDone.type)
    savers = (entry for entry in copy.entries if entry.type in saving)
    paths = dict.fromkeys(path for entry in savers for path in layout.saved_paths(json.loads(entry.payload)))
    names: dict[str, str] = {}
    taken: set[str] = set()
    for number, path in enumerate(paths, 1):
        if Path(path).is_file() and not Path(path).is_symlink():
            name = safe_name(path)
            while normalize("NFC", name).casefold() in taken:
                name = f"{number}-{name}"
            names[path] = name
            taken.add(normalize("NFC", name).casefold())
    return names


def _text(text: str) -> Opener:
    return lambda: io.BytesIO(text.encode())
