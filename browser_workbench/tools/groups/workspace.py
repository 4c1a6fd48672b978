"""The file tools."""

import asyncio
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from pydantic import Field

from ...protocol.actions import Arguments
from ...protocol.effects import Output
from ...protocol.refusals import Refusal
from ...protocol.replies import Reply
from ...util.text import one_line, well_formed
from ..processes import bounded
from ..tool import AnyTool, Tool, ToolContext
from ..workspace import editing, reading, search
from ..workspace.excerpts import Extent

T = TypeVar("T")
_LONGEST_TEXT = 5_000_000


class ReadFile(Arguments):
    tool = "read_file"
    path: str
    offset: int = Field(default=1, ge=0)
    limit: int = Field(default=2000, ge=1)
    column: int = Field(default=0, ge=0)
    page: int | None = Field(default=None, ge=1)
    sheet: str | None = None


class ListFiles(Arguments):
    tool = "list_files"
    path: str = "."
    glob: str | None = None


class SearchFiles(Arguments):
    tool = "search_files"
    pattern: str = Field(min_length=1, max_length=2000)
    path: str = "."
    glob: str | None = None


class ViewImage(Arguments):
    tool = "view_image"
    path: str
    page: int = Field(default=1, ge=1)


class WriteFile(Arguments):
    tool = "write_file"
    path: str = Field(min_length=1)
    content: str = Field(max_length=_LONGEST_TEXT)
    append: bool = False
    overwrite: bool = False


class ApplyPatch(Arguments):
    tool = "apply_patch"
    patch: str = Field(max_length=_LONGEST_TEXT)


def tools() -> list[AnyTool]:
    return [
        Tool(ReadFile, read_file, group="workspace", read_only=True),
        Tool(ListFiles, _list, group="workspace", read_only=True),
        Tool(SearchFiles, _search, group="workspace", read_only=True),
        Tool(ViewImage, _view, group="workspace", read_only=True, needs_vision=True),
        Tool(WriteFile, _write, group="workspace"),
        Tool(ApplyPatch, _patch, group="workspace"),
    ]


async def read_file(context: ToolContext, wanted: ReadFile) -> Reply:
    path = await context.guard.check_path(wanted.path)
    extent = Extent(max(1, wanted.offset), wanted.column, wanted.page, wanted.sheet or None, wanted.limit)
    excerpt = await reading.excerpt_of(path, extent, context.caller.environment)
    read = Output(
        text=excerpt.text,
        summary=f"Read {one_line(path.name, 60)}",
        origin="file",
        wording=excerpt.wording,
        is_table=excerpt.is_table,
    )
    return Reply((read,), excerpt.images)


async def _list(context: ToolContext, wanted: ListFiles) -> Reply:
    root = await context.guard.check_path(wanted.path)
    found = await search.find(context.caller.environment, context.guard.file_access, root, wanted.glob)
    return await _found(context, root, *found, f"Listed the files in {one_line(root.name, 60)}")


async def _search(context: ToolContext, wanted: SearchFiles) -> Reply:
    root = await context.guard.check_path(wanted.path)
    found = await search.find(
        context.caller.environment, context.guard.file_access, root, wanted.glob, wanted.pattern
    )
    return await _found(context, root, *found, f"Searched the files for “{one_line(wanted.pattern, 60)}”")


async def _found(
    context: ToolContext, root: Path, lines: list[str], wording: list[str], summary: str
) -> Reply:
    listing = await bounded(context.journal, "\n".join(lines), "file")
    opening = f"in {one_line(str(root), 400)}:\n{'' if listing.text else '(nothing)'}"
    shown = (each for each in wording if each in listing.text)
    return Reply((listing.reworded(opening + listing.text, opening, *shown, summary=summary),))


async def _view(context: ToolContext, wanted: ViewImage) -> Reply:
    path = await context.guard.check_path(wanted.path)
    picture = await reading.picture_of(path, wanted.page, context.caller.environment)
    return Reply.plain(picture.text, f"Looked at {one_line(path.name, 60)}", picture.images)


async def _write(context: ToolContext, wanted: WriteFile) -> Reply:
    how = "adding" if wanted.append else "replacing all of it with" if wanted.overwrite else "a new file of"
    path = await context.guard.check_path(wanted.path, write=True, detail=f"{how}:\n{wanted.content}")
    if path.exists() and not (path.is_file() and (wanted.append or wanted.overwrite)):
        raise Refusal(
            "exists", f"{one_line(str(path), 400)} exists. Choose another name, or set overwrite or append."
        )
    before = await _on_disk(reading.bytes_of, path) if wanted.append and path.exists() else b""
    data = before + well_formed(wanted.content).encode()
    await _on_disk(editing.commit, {path: data})
    return Reply.plain(
        f"saved: {path} ({len(data):,} bytes)",
        f"Wrote {one_line(path.name, 60)}",
        files=_results(context, [path]),
    )


async def _patch(context: ToolContext, wanted: ApplyPatch) -> Reply:
    changes = editing.parse_patch(wanted.patch)
    meant = await _on_disk(editing.paths_meant, changes, context.guard.file_access)
    real = await context.guard.check_paths(meant.values(), write=True, detail=wanted.patch)
    paths = dict(zip(meant, real, strict=True))
    contents = await _on_disk(editing.plan, changes, paths)
    await _on_disk(
        editing.commit, contents, {paths[c.moved_to]: paths[c.path] for c in changes if c.moved_to}
    )
    lines = [f"{'removed' if data is None else 'saved'}: {path}" for path, data in contents.items()]
    summary = f"Changed {one_line(', '.join(path.name for path in contents), 60)}"
    return Reply.plain("\n".join(lines), summary, files=_results(context, list(contents)))


def _results(context: ToolContext, paths: list[Path]) -> tuple[Path, ...]:
    return tuple(
        path for path in paths if path.is_relative_to(context.guard.file_access.output) and path.exists()
    )


async def _on_disk(work: Callable[..., T], *args: Any) -> T:
    try:
        return await asyncio.to_thread(work, *args)
    except OSError as error:
        raise Refusal("file_error", f"{one_line(str(error), 400)}. No file was changed.") from error
