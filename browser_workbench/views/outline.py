"""A tree of nodes in far fewer characters than a snapshot: several to a line, and long lists shortened.

Page text stands only inside quotes, so it cannot pass for a node, a ref or a refusal.
"""

import itertools
import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ..protocol.nodes import SEPARATOR, Item, Node, Passage, Remark, Tree, walk
from ..util.text import defused, shortened
from .snapshot import render_line

_SHORT = 2500
"""A longer outline is shortened, unless it was asked for whole."""
LONGEST_SHORTENED = 5000
_SHORTENED = "(shortened; `find`, `read` or `snapshot` gives the rest)"
_LINE, _PHRASE = 240, 60
_FULL_ROWS, _SHORTEST_LIST = 2, 4
_UNSAID_ROLES = ("generic", "text", "paragraph", "cell", "gridcell", "listitem", "row")
_UNSAID_STATES = ("level", "scrolls", "colspan", "rowspan")
_LOOKS = ("hint", "color", "draggable", "collapsed", "more_on_hover", *_UNSAID_STATES)
_WORD = re.compile(r"\w+")
_Kind = tuple[str, frozenset[str]]
_ARROWS = frozenset("▾▼▿▽⌄▴▲")
_ABOUT_THE_VIEW = ("too_large", "below_view", "above_view")


@dataclass(frozen=True, slots=True)
class _Detail:
    text: int | None = None
    """The most characters of one text."""
    options: int | None = None
    repeats_controls: bool = True
    """Whether a list's later rows show the controls that its first rows have too."""
    row: int | None = None
    """The most characters of such a row's words."""
    rows: int | None = None


_DETAILS = (
    _Detail(),
    _Detail(text=120, options=12, repeats_controls=False),
    _Detail(text=60, options=8, repeats_controls=False, row=90),
    _Detail(text=50, options=5, repeats_controls=False, row=60, rows=12),
    _Detail(text=40, options=3, repeats_controls=False, row=50, rows=5),
)


def outline(tree: Tree, *, whole: bool, goes_on: bool) -> list[str]:
    """With `goes_on`, the tree is only the start of what there is."""
    tree = _merged(
        [each for each in tree if not (isinstance(each, Remark) and each.remark in _ABOUT_THE_VIEW)]
    )
    complete = lines = [*_lines(tree, _DETAILS[0], 0)]
    for detail in () if whole else _DETAILS[1:]:
        if sum(map(len, lines)) > _SHORT:
            lines = [*_lines(tree, detail, 0)]
    if not whole:
        sizes = itertools.accumulate(map(len, lines))
        lines = [line for line, size in zip(lines, sizes, strict=True) if size <= LONGEST_SHORTENED]
    return lines if whole or (lines == complete and not goes_on) else [*lines, _SHORTENED]


def _merged(items: Sequence[Item]) -> Tree:
    """A large page names a container once for what is in view, and again for the rest."""
    merged: list[Item] = []
    places: dict[tuple[str, str, str], int] = {}
    for item in items:
        if (
            isinstance(item, Node)
            and item.children
            and not item.text
            and (item.ref or item.role not in _UNSAID_ROLES)
        ):
            place = places.setdefault((item.role, item.name, item.ref), len(merged))
            is_sole = item.ref or item.role in ("main", "banner", "contentinfo")
            if is_sole and place < len(merged) and isinstance(first := merged[place], Node):
                merged[place] = first.model_copy(
                    update={"children": _merged([*first.children, *item.children])}
                )
                continue
        merged.append(item)
    return tuple(merged)


def _lines(items: Sequence[Item], detail: _Detail, depth: int) -> Iterator[str]:
    start, phrases = "  " * depth + "- ", list[str]()

    def gathered() -> Iterator[str]:
        if phrases:
            yield start + ", ".join(phrases)
        phrases.clear()

    # A list whose rows have no element of their own is known by the button that ends each.
    buttons = Counter(each.name for each in items if isinstance(each, Node) and each.role == "button")
    was_ended = False
    for item in _shortened_lists(_telling(items), detail):
        if not isinstance(item, Node):
            yield from gathered()
            yield "  " * depth + (item if isinstance(item, str) else render_line(item).lstrip())
            continue
        phrase = _phrase(item, detail)
        stands_alone = _is_record(item)
        begins_line = stands_alone or item.role == "heading" or (was_ended and item.role != "button")
        was_ended = item.role == "button" and buttons[item.name] > 1
        if phrase is None or begins_line or len(", ".join([*phrases, phrase])) > _LINE:
            yield from gathered()
        if phrase is None:
            yield start + (_head(item, detail) or item.role)
            yield from _lines(item.children, detail, depth + 1)
        elif phrase:
            phrases.append(phrase)
        if stands_alone:
            yield from gathered()
    yield from gathered()


def _telling(items: Sequence[Item]) -> list[Item]:
    """Without blank lines, the arrows of lists, and the captions that the next control has for its name."""

    def is_idle(item: Item, following: Item | None) -> bool:
        if not (isinstance(item, Node) and item.role == "text") or item.states:
            return isinstance(item, Passage) and not item.passage.strip()
        is_caption = isinstance(following, Node) and following.name == item.text.rstrip(" *:")
        return is_caption or item.text in _ARROWS

    return [
        item
        for item, following in itertools.pairwise([*items, None])
        if item and not is_idle(item, following)
    ]


def _phrase(node: Node, detail: _Detail) -> str | None:
    """The node with all that it holds, or None if that takes several lines."""
    head = _head(node, detail)
    if not node.children:
        return head
    if node.role in ("combobox", "listbox") and all(map(_is_native_option, node.children)):
        options = [each for each in node.children if isinstance(each, Node)]
        labels = [
            label for each in options for label in ([each.name] if each.name else each.text.split(SEPARATOR))
        ]
        names = [_quoted("" if label == '""' else label, detail.text) for label in labels]
        has_more = len(names[: detail.options]) < len(names) or len(options) < len(node.children)
        return f"{head} (options: {', '.join(names[: detail.options])}{', …' * has_more})"
    parts, cells = [], node.text.split(SEPARATOR)
    for child in _telling(node.children):
        if not isinstance(child, Node) or _is_record(child) or (part := _phrase(child, detail)) is None:
            return None
        # Its row has said these words, and they are enough to name it.
        if (
            child.role in _UNSAID_ROLES
            and not child.states
            and cells.count(child.name or child.text or "\0") == 1
        ):
            continue
        is_swatch = "color" in child.states and sum("color" in each.states for each in _nodes_in(node)) == 1
        parts += [part] if part and (detail.repeats_controls or not is_swatch) else []
    inner = ", ".join(parts)
    if len(inner) > _LINE and (node.role not in _UNSAID_ROLES or len(inner) > 2 * _LINE):
        return None
    return f"{head} ({inner})" if head and inner else head or inner


def _head(node: Node, detail: _Detail) -> str:
    content = node.value or ("" if node.name and node.text in _ARROWS else node.text)
    content = content.replace("\\n", "\n")  # a snapshot's mark for a line break, which quoting writes again
    is_label = not (node.name or node.value)
    words = [
        "" if node.role in _UNSAID_ROLES else node.role,
        _quoted(node.name or content, detail.text) if node.name or (content and is_label) else "",
        *(
            f"[{state.replace('_', '-')}{'' if value is True else f'={value}'}]"
            for state, value in node.states.items()
            if state not in _UNSAID_STATES and not (state == "hint" and any(map(str.isalpha, node.name)))
        ),
        f"[url={node.url}]" if node.url and not node.name else "",
        node.ref,
    ]
    head = " ".join(filter(None, words))
    return f"{head}: {_quoted(content, detail.text)}" if content and not is_label else head


def _quoted(text: str, limit: int | None) -> str:
    cells = (
        shortened(cell, limit) if limit else cell for cell in text.split(SEPARATOR) if cell not in _ARROWS
    )
    return json.dumps(defused(SEPARATOR.join(cells)), ensure_ascii=False)


def _is_native_option(item: Item) -> bool:
    return not isinstance(item, Node) or (item.role == "option" and not item.ref)


def _nodes_in(node: Node) -> list[Node]:
    return [each for each in walk([node]) if isinstance(each, Node)]


def _is_record(item: Item) -> bool:
    """A row or a card, as against an item of a menu."""
    if not isinstance(item, Node) or item.role not in (
        "row",
        "listitem",
        "article",
        "generic",
        "link",
        "option",
    ):
        return False
    size = sum(len(each.name + each.text) + 12 * bool(each.ref) for each in _nodes_in(item))
    return item.role == "row" or (size > _PHRASE and bool(item.children or item.ref))


def _shortened_lists(items: Sequence[Item], detail: _Detail) -> Iterator[Item | str]:
    for role, group in itertools.groupby(
        items, lambda each: isinstance(each, Node) and _is_record(each) and each.role
    ):
        run = [*group]
        rows = [each for each in run if isinstance(each, Node)]
        known = {_kind(node, row) for row in rows[:_FULL_ROWS] for node in _nodes_in(row)[1:] if node.ref}
        is_form = (
            sum(any(_is_own(node, row, known) for node in _nodes_in(row)[1:]) for row in rows) > len(rows) / 2
        )
        if not role or detail.repeats_controls or len(rows) < _SHORTEST_LIST or is_form:
            yield from run
            continue
        yield from rows[:_FULL_ROWS]
        *earlier, last = rows  # what was just added often stands last
        yield from (_bare_row(row, known, detail) for row in earlier[_FULL_ROWS : detail.rows])
        if left := len(earlier) - len(earlier[: detail.rows]):
            yield f"({left} more like these)"
        yield _bare_row(last, known, detail)


def _kind(control: Node, row: Node) -> _Kind:
    """A control that is named after its row is the same one in every row."""
    own, rows = (
        frozenset(_WORD.findall(text)) for text in (control.name or control.text, f"{row.name} {row.text}")
    )
    return control.role, own - rows


def _is_own(control: Node, row: Node, known: set[_Kind]) -> bool:
    """A control that the first rows lack, and that is more than some of the row's words."""
    is_words = control.role == "link" or (
        control.role in _UNSAID_ROLES and not (control.name and control.text)
    )
    is_icon = not any(map(str.isalnum, control.name + control.text))
    return bool(control.ref) and not (is_words or is_icon) and _kind(control, row) not in known


def _bare_row(row: Node, known: set[_Kind], detail: _Detail) -> Node:
    """Its words, and only those controls that are its own or that hold something."""
    texts, controls = [], []
    for node in _nodes_in(row)[1:]:
        holds_something = node.value or node.states.keys() - _LOOKS
        if (node.ref and holds_something) or _is_own(node, row, known):
            controls.append(node.model_copy(update={"children": ()}))
        elif not (node.ref and _kind(node, row) in known) and not _is_native_option(node):
            texts += [each for each in (node.name, node.text) if each not in row.text]
    text = SEPARATOR.join(filter(None, [*texts, row.text]))
    states = {state: value for state, value in row.states.items() if state != "more_on_hover"}
    return row.model_copy(
        update={
            "states": states,
            "text": shortened(text, detail.row or len(text)),
            "children": tuple(controls),
        }
    )
