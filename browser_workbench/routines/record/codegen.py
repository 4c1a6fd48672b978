"""A recorded effect, in a routine's words."""

import re
from typing import Any
from urllib.parse import unquote, urlsplit

from ...protocol import effects as fx
from ...protocol.effects import find, flashes_in, has, items_in
from ...protocol.nodes import SEPARATOR, Node
from ...util.text import one_line
from ...util.urls import is_web
from ..templates import ANY, Values, rewritten, templated, templated_url, without_numbers
from .calls import Call

Data = dict[str, Any]
_MAY_BE_A_MESSAGE = ("text", "paragraph", "listitem", "status", "alert", "heading")
_IN_PROGRESS = re.compile(r"(…|\.\.\.|ing)$|please wait", re.IGNORECASE)
_SUCCESS = re.compile(
    r"\b(success\w*|thank(s| you))\b"
    r"|\b(was|were|been) (saved|sent|added|created|updated|changed|deleted|removed|submitted|received)\b",
    re.IGNORECASE,
)
_WORD = re.compile(r"[^\W\d]{2,}")
_LONGEST_MESSAGE = 80


def effect_of(call: Call, values: Values, later_values: list[str], shown_before: str) -> Data:
    """What to check next time. `later_values` were read from pages afterwards, and so will differ."""
    effects = call.answer.effects
    # The browser may not ask again, as when a profile is signed in by then.
    if (dialog := find(effects, fx.DialogShown)) and dialog.type != "beforeunload" and not dialog.is_browsers:
        return {"dialog": without_numbers(templated(dialog.message, values)).replace("…", ANY)}
    if call.downloads:
        return {"download": True}
    is_typing = call.name == "type" and not call.arguments.get("submit")
    if is_typing or call.name not in ("click", "type", "press", "select", "drag", "dialog"):
        return {}
    # A server often turns a form down at the very address at which it would accept it.
    submits = call.name in ("type", "press") or bool(call.target and call.target.role == "button")
    nodes = [item for item in items_in(effects) if isinstance(item, Node)]
    has_alert = any(node.role == "alert" for node in nodes)
    calm = {"no_alert": True} if submits and call.answer.new_document and not has_alert else {}
    if call.after.url != call.before.url and is_web(call.after.url):
        return {"url": path_of(call.after.url, values), **calm}
    if call.name == "select" or has(effects, fx.Unchanged, fx.Popup):
        return {}
    announced = _messages(nodes, shown_before, is_new_document=call.answer.new_document)
    for message in (*announced, *map(_unmarked, reversed(flashes_in(effects)))):
        text = _lasting_part(without_numbers(templated(message, values)))
        is_data = any(value in message for value in later_values) or not _WORD.search(
            rewritten(text, str, lambda _: "")
        )
        if len(text) <= _LONGEST_MESSAGE and not is_data and not _IN_PROGRESS.search(message):
            return {"text": text}
    if call.answer.new_document:
        title = without_numbers(templated(call.after.title, values))
        return {"title": title, **calm} if title and call.after.title != call.before.title else calm
    has_news = not all(isinstance(effect, fx.Performed | fx.DialogAnswered) for effect in effects)
    return {"changed": True} if call.name != "press" and has_news else {}


def _messages(nodes: list[Node], shown_before: str, *, is_new_document: bool) -> list[str]:
    """What the page announced. Among many nodes, plain text is more likely data than a message."""
    messages = []
    for node in nodes:
        if node.role not in _MAY_BE_A_MESSAGE or "hidden" in node.states:
            continue
        texts = _unmarked(node.value or node.text or node.name).split(SEPARATOR)
        # A line of several texts is told whole when one of them changes.
        if is_new_document or len(texts) > 1:
            texts = [text for text in texts if text not in shown_before]
        # A new heading gives the controls under it new refs, so they come with it.
        is_alone = all(each is node or (node.role == "heading" and each.ref) for each in nodes)
        is_announced = node.role in ("status", "alert") or (len(texts) == 1 and is_alone)
        messages += [text.replace("\\|", "|") for text in texts if is_announced or _SUCCESS.search(text)]
    return messages


def _unmarked(text: str) -> str:
    """The page's own text has no marks around struck-out words, nor for line breaks."""
    return one_line(re.sub(r"\\[nt]", " ", text.replace("~~", "")))


def _lasting_part(template: str) -> str:
    """What follows a number changes with it: `Successfully deleted 1 user` may next be `2 users`."""
    start = template.partition(ANY)[0]
    return start.rstrip(" #:$(") if len(_WORD.findall(start)) > 1 else template


def path_of(url: str, values: Values) -> str:
    """An address without its site, its query or anything that looks like an id."""
    parts = urlsplit(url)
    if parts.scheme == "about":
        return url
    route = parts.path + (
        f"#{parts.fragment.partition('?')[0]}" if parts.fragment.startswith(("/", "!")) else ""
    )
    segments = templated_url("x" + route, values)[1:].split("/")
    # A site may spell a value its own way in an address, as it does in a slug.
    slugs = {re.sub(r"[\W_]", "", value).lower() for value in values.values()} - {""}

    def varies(segment: str) -> bool:
        plain = re.sub(r"[\W_]", "", unquote(re.sub(r"\$\{.*?\}", "", segment))).lower()
        return plain in slugs or bool(re.search(r"\d", plain))

    return "/".join(ANY if varies(each) else each for each in segments) or "/"
