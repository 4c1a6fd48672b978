"""A tree of nodes as the lines that a model reads.

Page text stands only inside quotes or after a colon, so it cannot pass for a node, a ref or a refusal.
"""

import json
import re
from collections.abc import Iterable

from ..protocol.nodes import Flash, Gone, Item, Node, Passage, Remark, RemarkKind, walk
from ..util.text import defused, shortened

REMARKS: dict[RemarkKind, str] = {
    "in_front": "(in front; the page behind cannot be used until this is dealt with)",
    "too_large": "(too large to show whole; in view: {})",
    "below_view": "(below the view)",
    "above_view": "(above the view)",
    "out_of_view": "(out of view)",
    "reordered": "(the order has changed)",
    "renumbered": "({} controls that look alike were redrawn; `observe` gives their new refs)",
    "left_out": "({} more lines out of view)",
    "too_deep": "(nested too deeply to show; `observe` with `query` still finds it)",
    "more_options": "({} more options; `observe` with this list's ref as scope shows all)",
    "in_frame": "(in the frame {})",
    "more_of_frame": "(more of the frame {})",
    "frame_unavailable": "(this frame is loading or does not answer)",
    "no_match": "(nothing visible matches)",
    "pdf": "(a PDF from {}; `save` with this frame's ref keeps it)",
    "more_of_pdf": "(`observe` with this frame's ref as scope reads all of the PDF)",
    "pdf_page": "(PDF page {})",
    "pdf_page_without_text": "(PDF page {} holds no text; try `screenshot`)",
}
_BRACKETED = re.compile(r" \[[^\]]*\]")
_json = json.JSONEncoder(ensure_ascii=False).encode


def render(tree: Iterable[Item]) -> list[str]:
    return [render_line(item) for item in walk(tree)]


def render_line(item: Item) -> str:
    """The item's own line, without its children."""
    match item:
        case Node():
            return f"{'  ' * item.depth}- {_label(item)}{_marks(item)}{_content(item)}"
        case Remark():
            return "  " * item.depth + REMARKS[item.remark].format(item.detail)
        case Passage():
            return f"> {defused(item.passage)}".rstrip()
        case Flash():
            return f"came and went: {_quoted(item.flash)}"
        case Gone():
            rest = f" and {item.more} more" if item.more else ""
            return f"gone: {', '.join(map(_mention, item.gone))}{rest}"


def _quoted(text: str) -> str:
    return _json(defused(text))


def _label(node: Node) -> str:
    # A blank one can be chosen by its empty name.
    is_list_option = node.role == "option" and not node.ref and not node.text
    return f"{node.role} {_quoted(node.name)}" if node.name or is_list_option else node.role


def _marks(node: Node) -> str:
    marks = ""
    for state, value in node.states.items():
        marks += f" [{state.replace('_', '-')}]" if value is True else f" [{state.replace('_', '-')}={value}]"
    if node.ref:
        marks += f" [ref={node.ref}]"
    return f"{marks} [url={node.url}]" if node.url else marks


def _content(node: Node) -> str:
    content = node.value or node.text
    return content and f": {defused(content)}"


def _mention(node: Node) -> str:
    return _quoted(shortened(_BRACKETED.sub("", _label(node) + _content(node)).replace('"', "'"), 70))
