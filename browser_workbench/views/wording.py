"""Steps, times and amounts in people's words."""

import re
from collections.abc import Iterable
from typing import Any

from ..protocol.effects import Effects, items_in
from ..protocol.nodes import Node
from ..protocol.target_words import parse_target, plain_ref
from ..util.text import one_line

_VERBS = {
    "navigate": ("Opening {}", "open {}"),
    "observe": ("Reading the page", "read the page"),
    "screenshot": ("Taking a picture", "take a picture"),
    "save": ("Saving a file", "save the file"),
    "click": ("Clicking {}", "click {}"),
    "type": ("Typing into {}", "type into {}"),
    "select": ("Choosing in {}", "choose in {}"),
    "check": ("Setting {}", "set {}"),
    "fill": ("Filling in a form", "fill in the form"),
    "steps": ("Doing several steps", "do the steps"),
    "press": ("Pressing {}", "press {}"),
    "hover": ("Pointing at {}", "point at {}"),
    "select_text": ("Selecting text", "select text"),
    "drag": ("Dragging {}", "drag {}"),
    "scroll": ("Scrolling", "scroll"),
    "upload": ("Attaching a file", "attach a file"),
    "dialog": ("Answering the dialog", "answer the dialog"),
    "tabs": ("Arranging tabs", "arrange the tabs"),
    "wait": ("Waiting", "wait any longer"),
    "done": ("Finishing", "finish"),
    "search": ("Searching the web", "search the web"),
    "ask_user": ("Asking you", "ask you"),
    "remember": ("Proposing something to remember", "propose that"),
    "run_code": ("Running code", "run the code"),
    "run_routine": ("Running a routine", "run the routine"),
    "browser_script": ("Running a script", "run the script"),
    "exec_command": ("Running {}", "run {}"),
    "write_stdin": ("Checking on a command", "reach the command"),
    "read_file": ("Reading {}", "read {}"),
    "view_image": ("Looking at {}", "look at {}"),
    "list_files": ("Listing files", "list the files"),
    "search_files": ("Searching files", "search the files"),
    "write_file": ("Writing {}", "write {}"),
    "apply_patch": ("Changing files", "change the files"),
    "connect_server": ("Connecting to {}", "connect to {}"),
    "wait_agent": ("Waiting for helpers", "wait for helpers"),
}


def step_words(name: str, arguments: dict[str, Any] | str, replies: Iterable[Effects]) -> tuple[str, str]:
    """What the step is doing, and what it is to do. `replies` are searched for what a ref is called."""
    given = arguments if isinstance(arguments, dict) else {}
    tool = one_line(name.replace("_", " "), 60)
    doing, do = _VERBS.get(name, (f"Using {tool}", f"use {tool}"))
    if "ref" in given:
        what = _called(str(given["ref"]), replies)
    else:
        named = filter(None, map(given.get, ("url", "keys", "cmd", "path", "server")))
        what = without_scheme(str(next(named, "the page")))
    return doing.replace("{}", one_line(what, 80)), do.replace("{}", one_line(what, 80))


def _called(ref: str, replies: Iterable[Effects]) -> str:
    if not plain_ref(ref):
        return parse_target(ref).element.get("name", "an element")
    items = (item for effects in replies for item in items_in(effects))
    return (
        next((item.name for item in items if isinstance(item, Node) and item.ref == ref), "") or "an element"
    )


def failure_words(goal: str, code: str) -> str:
    """`goal` is from `step_words`. A step whose outcome is unknown may well have worked."""
    return f"{'Tried to' if code == 'outcome_unknown' else 'Could not'} {goal}"


def why_refused(code: str, reason: str) -> str:
    """A refusal is written for the model, so its refs are left out."""
    if code == "stale_ref":
        return "The page had changed since it was read."
    why = re.sub(r" ?\[ref=\w+\]", "", reason)
    return why[:1].upper() + why[1:] if why.partition(" ")[0].isalpha() else why


def headline(text: str, limit: int = 200) -> str:
    """The first paragraph of a task or a result, on one line."""
    return one_line(text.strip()[: 4 * limit].partition("\n\n")[0].replace("**", ""), limit)


def without_scheme(url: str) -> str:
    return re.sub("^https?://", "", url).removesuffix("/")


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def duration(ms: int) -> str:
    minutes, seconds = divmod(max(0, ms) // 1000, 60)
    if minutes >= 60:
        return f"{minutes // 60}h {minutes % 60:02}m"
    return f"{minutes}m {seconds:02}s" if minutes else f"{seconds}s"


def ago(ms: int) -> str:
    for unit, length in (("y", 31_536_000), ("d", 86_400), ("h", 3600), ("m", 60)):
        if ms >= length * 1000:
            return f"{ms // (length * 1000)}{unit} ago"
    return "just now"


def tokens(count: int) -> str:
    if count >= 999_950:
        return f"{count / 1_000_000:.1f}M"
    return f"{count / 1000:.1f}k".replace(".0", "") if count >= 1000 else str(count)


def dollars(cost: float) -> str:
    return f"${cost:.3f}" if 0 < cost < 0.1 else f"${cost:.2f}"
