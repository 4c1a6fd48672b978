"""Short notes on tricky interactions, each shown the first time that a reply calls for it."""

import re
from collections.abc import Container

from ..protocol.events.model import ContextNote
from ..util.bundled import prompt

_SIGNS = {
    "frames": re.compile(r"\n *- iframe\b|\n\(in the frame "),
    "dialogs": re.compile(r"\ndialog: |\Arefused: dialog_open"),
    "downloads": re.compile(r"\ndownload\w*:"),
    "logins": re.compile(
        r'\n *- textbox (?:"[^"\n]*(?:[Pp]assword|[Pp]asscode)|[^\n:]*\[(?:type=)?password\])'
    ),
    "popups": re.compile(r"\npopup: "),
    "overlays": re.compile(r"\Arefused: covered|\n\(in front; "),
}


def skills_for(replies: list[str], shown: Container[str]) -> list[ContextNote]:
    return [
        ContextNote(text=prompt(f"interaction-skills/{name}"), topic=f"skill:{name}")
        for name, sign in _SIGNS.items()
        if f"skill:{name}" not in shown and any(map(sign.search, replies))
    ]
