"""Telling each browser where the native host is."""

import json
import shlex
import shutil
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from ...cdp import Json
from ...protocol.environment import Environment
from ...util.files import replacing, write_atomically
from ...util.installation import lasting_python
from ..discovery import Installation, data_folders
from .links import links_folder
from .package import extension_id, unpacked_folder

HOST_NAME = "dev.browser_workbench.host"
"""As in `extension/link.js`."""


def host_script(state: Path) -> Path:
    return links_folder(state) / "host"


def write_host_script(environment: Environment) -> None:
    """Chrome starts it with its own variables, so all that it needs is in the file. It stays right after an update."""
    script = host_script(environment.state_folder)
    script.parent.mkdir(mode=0o700, exist_ok=True)
    start = shlex.join([str(lasting_python()), "-EP", "-m", f"{__package__}.host", str(script.parent)])
    folders = shlex.join(f"{prefix}={folder}" for prefix, folder in data_folders(environment).items())
    with replacing(script) as draft:
        draft.write_text(f'#!/bin/sh\nexec {start} "$1" {folders}\n', encoding="utf-8")
        draft.chmod(0o700)


def manifests_of(installation: Installation, platform: str = sys.platform) -> list[Path]:
    folders = [installation.folder]
    if platform == "darwin" and installation.product.name == "Brave":  # it reads Chrome's
        folders.append(installation.folder.parent.parent / "Google/Chrome")
    return [folder / "NativeMessagingHosts" / f"{HOST_NAME}.json" for folder in folders]


def read_manifest(path: Path) -> Json:
    with suppress(OSError, ValueError, TypeError):
        return dict(json.loads(path.read_bytes()))
    return {}


def register(installation: Installation, state: Path, other_ids: Iterable[str] = ()) -> None:
    """Ids that were allowed before stay so."""
    for path in manifests_of(installation):
        origins = {f"chrome-extension://{each}/" for each in (extension_id(), *other_ids)}
        manifest = {
            "name": HOST_NAME,
            "description": "Links the Browser Workbench extension to the workbench.",
            "path": str(host_script(state)),
            "type": "stdio",
            "allowed_origins": sorted(origins | set(read_manifest(path).get("allowed_origins", ()))),
        }
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, json.dumps(manifest, indent=2))


def unregister(environment: Environment) -> bool:
    """Leaves a browser that is registered for another state folder. False if there was nothing to remove."""
    state = environment.state_folder
    was_installed = links_folder(state).exists() or unpacked_folder(state).exists()
    for folder in data_folders(environment).values():
        path = folder / "NativeMessagingHosts" / f"{HOST_NAME}.json"
        if read_manifest(path).get("path") == str(host_script(state)):
            path.unlink()
            was_installed = True
    for folder in (links_folder(state), unpacked_folder(state)):
        shutil.rmtree(folder, ignore_errors=True)
    return was_installed
