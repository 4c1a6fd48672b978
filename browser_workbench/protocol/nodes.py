"""What a page shows, as a tree of typed nodes. `views/snapshot.py` renders it as text."""

from collections.abc import Iterable, Iterator
from operator import not_
from typing import Annotated, Literal

from pydantic import Field
from typing_extensions import TypedDict

from .base import Record

MAX_DEPTH = 16
"""Whatever is nested deeper stands side by side at this depth."""

SEPARATOR = " | "
"""Stands between the cells of a row, and between other texts that share a line."""

# A snapshot has hundreds of nodes, and most of their fields are empty.
_SPARSE = Field(exclude_if=not_)


class States(TypedDict, total=False):
    """Only the states that hold are present. They are rendered in this order."""

    level: int
    type: str
    range: str
    checked: Literal[True, "mixed"]
    pressed: Literal[True, "mixed"]
    expanded: Literal[True]
    collapsed: Literal[True]
    selected: Literal[True]
    current: Literal[True]
    ascending: Literal[True]
    descending: Literal[True]
    disabled: Literal[True]
    readonly: Literal[True]
    required: Literal[True]
    invalid: Literal[True]
    multiple: Literal[True]
    editable: Literal[True]
    colspan: int
    rowspan: int
    busy: Literal[True]
    modal: Literal[True]
    draggable: Literal[True]
    more_on_hover: Literal[True] | str
    """The pointer on it shows further controls. The first such row of a list names them."""
    scrolls: Literal["up", "down", "both", "sideways"]
    hint: str
    """Words from the class, id or icon of a control that has no name."""
    color: str
    active: Literal[True]
    """Its class or its looks say that it is the chosen one."""
    bold: Literal[True]
    """Its words are bold where those of the rows beside it are not, as an unread message's are."""
    hidden: Literal[True]
    """It is in the page, but a person cannot see it at present."""


class Node(Record):
    """An element with its ARIA role, or a run of text with the role `text`."""

    role: str
    name: Annotated[str, _SPARSE] = ""
    states: Annotated[States, _SPARSE] = Field(default_factory=States)
    ref: Annotated[str, _SPARSE] = ""
    url: Annotated[str, _SPARSE] = ""
    """Where a link leads; only the path, if it stays on the site. A long one ends in `…`."""
    value: Annotated[str, _SPARSE] = ""
    """What a field holds. A password is masked."""
    text: Annotated[str, _SPARSE] = ""
    """Its words, unless they are its name, its value or its children's."""
    row: Annotated[str, _SPARSE] = ""
    """The words of the row or card that a control stands in. Only code is given them."""
    depth: Annotated[int, _SPARSE] = 0
    """Its depth in the page's tree. A reply that continues another may begin below the top."""
    children: Annotated[tuple["Item", ...], _SPARSE] = ()


RemarkKind = Literal[
    "in_front",
    "too_large",  # detail: the part that is in view
    "below_view",
    "above_view",
    "out_of_view",
    "reordered",
    "renumbered",  # detail: how many
    "left_out",  # detail: how many lines
    "too_deep",
    "more_options",  # detail: how many
    "in_frame",  # detail: the frame's ref
    "more_of_frame",  # detail: the frame's ref
    "frame_unavailable",
    "no_match",
    "pdf",  # detail: where it came from
    "more_of_pdf",
    "pdf_page",  # detail: "2 of 9"
    "pdf_page_without_text",  # detail: "2 of 9"
]


class Remark(Record):
    """What we say about the nodes that follow, or about some that were left out."""

    remark: RemarkKind
    detail: Annotated[str, _SPARSE] = ""
    depth: Annotated[int, _SPARSE] = 0


class Passage(Record):
    """One line of a page read as Markdown, or of a PDF."""

    passage: str


class Flash(Record):
    """A message that came and went during an action."""

    flash: str


class Gone(Record):
    """The first few nodes that an action removed, and how many more there were."""

    gone: tuple[Node, ...]
    more: int = 0


Item = Annotated[Node | Remark | Passage | Flash | Gone, Field(union_mode="left_to_right")]
Tree = tuple[Item, ...]
"""A snapshot, a part of one, or what changed, across all frames."""


def nest(items: Iterable[Item]) -> Tree:
    """The tree of childless items that are given in document order, each with its depth."""
    later: list[Item] = []
    for item in reversed(list(items)):
        if isinstance(item, Node):
            children = []
            while later and depth_of(later[-1]) > item.depth:
                children.append(later.pop())
            later.append(item.model_copy(update={"children": tuple(children)}) if children else item)
        else:
            later.append(item)
    return tuple(reversed(later))


def walk(tree: Iterable[Item]) -> Iterator[Item]:
    """Every item in document order."""
    for item in tree:
        yield item
        if isinstance(item, Node) and item.children:
            yield from walk(item.children)


def depth_of(item: Item) -> int:
    return item.depth if isinstance(item, Node | Remark) else 0
