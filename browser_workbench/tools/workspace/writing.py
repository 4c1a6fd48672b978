"""Changing files: all of them, or none."""

import shutil
from contextlib import ExitStack, suppress
from pathlib import Path

from ...policy.file_access import FileAccess
from ...util.files import draft_beside, sync
from ...util.paths import expanded
from ...util.text import quoted, well_formed
from .patches import Change, added, failure, patched
from .reading import bytes_of


def paths_meant(changes: list[Change], file_access: FileAccess) -> dict[str, Path]:
    """A patch has one base: the working folder if it touches a file there, and otherwise the output folder."""
    names = [name for change in changes for name in (change.path, change.moved_to) if name]
    if any("\0" in name for name in names):
        raise failure("a file's name holds a NUL")
    relative = [name for name in names if not expanded(name).is_absolute()]
    base = (
        file_access.working
        if any(file_access.means_working(name) for name in relative)
        else file_access.output
    )
    meant = {name: base / expanded(name) for name in names}
    for change in changes:
        if (change.action == "Delete" or change.moved_to) and meant[change.path].is_symlink():
            raise failure(f"{quoted(change.path)} is a link, so its target would go. Use a command")
    return meant


def plan(changes: list[Change], paths: dict[str, Path]) -> dict[Path, bytes | None]:
    """What each file will hold. None removes it."""
    contents: dict[Path, bytes | None] = {}

    def exists(path: Path) -> bool:
        return contents[path] is not None if path in contents else path.exists()

    for change in changes:
        path = paths[change.path]
        if exists(path) == (change.action == "Add"):
            raise failure(
                f"{quoted(str(path))} {'exists already' if change.action == 'Add' else 'does not exist'}"
            )
        if change.action == "Add":
            contents[path] = well_formed(added(change)).encode()
            continue
        before = (contents[path] or b"") if path in contents else bytes_of(path)
        contents[path] = None
        if change.action == "Update":
            destination = paths[change.moved_to or change.path]
            if exists(destination):
                raise failure(f"{quoted(str(destination))} exists already")
            try:
                contents[destination] = patched(before.decode(), change).encode() if change.hunks else before
            except UnicodeError:
                raise failure(f"{quoted(str(path))} is not UTF-8 text. Use `write_file`") from None
    return contents


def commit(contents: dict[Path, bytes | None], modes: dict[Path, Path] | None = None) -> None:
    """Everything is written beside its place first. `modes` names the file whose mode a moved one takes."""
    drafts = {path: draft_beside(path) for path in contents}
    originals = {path: draft_beside(path) for path in contents}
    with ExitStack() as undo:
        for path, data in contents.items():
            if data is not None:
                for folder in [each for each in path.parents if not each.exists()][::-1]:
                    folder.mkdir()
                    undo.callback(folder.rmdir)
                drafts[path].touch()
                undo.callback(drafts[path].unlink, missing_ok=True)
                with suppress(FileNotFoundError):
                    shutil.copymode((modes or {}).get(path, path), drafts[path])
                with drafts[path].open("wb") as file:
                    file.write(data)
                    sync(file)
        for path, data in contents.items():
            if path.exists():
                undo.callback(path.replace(originals[path]).replace, path)
            if data is not None:
                undo.callback(drafts[path].replace(path).unlink)
        undo.pop_all()
    for original in originals.values():
        original.unlink(missing_ok=True)
