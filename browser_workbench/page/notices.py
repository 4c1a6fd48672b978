"""What the early script may tell. It runs among the page's own scripts, which can reword any notice."""

import json
import re

from ..cdp import Json
from ..util.urls import is_web

OTHER_SCHEME = re.compile(
    r"\s*(?!(?:https?|wss?|about|blob|data|file|filesystem|javascript|view-source|devtools|chrome(?:-[a-z]+)?):)"
    r"[a-z][a-z0-9+.-]*:",
    re.IGNORECASE,
)
"""Of a link to another program, as in `injected/appLinks.ts`."""
_POLICY = re.compile(r"[\w ,-]*", re.ASCII)
_NAMES = {
    "passkey": ("get", "create", "account"),
    "permission": ("camera", "microphone", "midi", "local-fonts", "window-management", "idle-detection"),
    "chooser": ("push", "screen", "device", "share", "payment", "colour", "floating"),
}


def _is_form(form: object) -> bool:
    match form:
        case {"settings": dict(settings), "fields": list()}:
            return settings.keys() == {"method", "enctype", "acceptCharset"}
    return form is None


def read_notice(payload: str) -> Json | None:
    """With only what its kind has. None for one that the script would never send."""
    notice = json.loads(payload)
    match notice:
        case {"kind": "location"}:
            fields = ["isGranted"]
        case {"kind": "notifications" | "clipboard" | "folder_picker" | "withdrawn" | "outdated"}:
            fields = []
        case {"kind": "popup" | "beforeunload"}:
            fields = []
        case {"kind": "new_tab", "url": str(url), "policy": str(policy), "form": form} if (
            is_web(url) and _POLICY.fullmatch(policy) and _is_form(form)
        ):
            fields = ["url", "policy", "form"]
        case {"kind": "save_picker", "title": str()}:
            fields = ["title"]
        case {"kind": "print", "title": str(), "html": str()}:
            fields = ["title", "html", "isFile", "isPassedUp"]
        case {"kind": "app_link", "url": str(url)} if OTHER_SCHEME.match(url):
            fields = ["url"]
        case {"kind": "copied", "clip": dict(clip)} if all(isinstance(each, str) for each in clip.values()):
            fields = ["clip"]
        case {"kind": str(kind), "names": [_, *_] as names} if all(n in _NAMES.get(kind, ()) for n in names):
            fields = ["names"]
        case _:
            return None
    return {name: notice.get(name) for name in ("kind", "id", *fields)}
