"""The extension's files: unpacked in the state folder for "Load unpacked", or zipped for the Chrome Web Store."""

import base64
import hashlib
import json
import zipfile
from functools import cache
from pathlib import Path

from ...cdp import Json
from ...util.bundled import bundled
from ...util.files import replacing
from ...util.version import __version__

PROTOCOL = 1
"""As in `extension/link.js`."""
_SHIPPED = (".js", ".html", ".css", ".png")
_MANIFEST = "manifest.json"


@cache
def _sources() -> dict[str, bytes]:
    folder = bundled("extension")
    paths = sorted(each for each in folder.rglob("*") if each.suffix in _SHIPPED or each.name == _MANIFEST)
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def build() -> str:
    """The version, with a mark of the files: an update from git leaves the version as it was."""
    return f"{__version__}+{hashlib.sha256(b''.join(_sources().values())).hexdigest()[:8]}"


def _manifest() -> Json:
    return dict(json.loads(_sources()[_MANIFEST])) | {"version": __version__}


def extension_id() -> str:
    """That of an unpacked copy, which Chrome derives from the manifest's key."""
    digest = hashlib.sha256(base64.b64decode(_manifest()["key"])).hexdigest()[:32]
    return digest.translate(str.maketrans("0123456789abcdef", "abcdefghijklmnop"))


def unpacked_folder(state: Path) -> Path:
    return state / "extension"


def unpacked_build(state: Path) -> str | None:
    try:
        return str(json.loads((unpacked_folder(state) / _MANIFEST).read_bytes())["version_name"])
    except (OSError, ValueError, KeyError, TypeError):
        return None


def unpack(state: Path) -> Path:
    """In place, since Chrome drops an extension whose folder is missing. The manifest comes last."""
    folder, files = unpacked_folder(state), _files(_manifest() | {"version_name": build()})
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        with replacing(folder / name) as draft:
            draft.write_bytes(content)
    for path in folder.rglob("*"):
        if path.suffix in _SHIPPED and path.relative_to(folder).as_posix() not in files:
            path.unlink()
    return folder


def write_zip(path: Path) -> None:
    """The store gives an extension its id, and refuses a manifest with a key."""
    files = _files({name: value for name, value in _manifest().items() if name != "key"})
    with replacing(path) as draft, zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)


def _files(manifest: Json) -> dict[str, bytes]:
    others = {name: content for name, content in _sources().items() if name != _MANIFEST}
    return others | {_MANIFEST: json.dumps(manifest, indent=2).encode()}
