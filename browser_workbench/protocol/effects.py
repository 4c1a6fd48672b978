"""What a tool call did and found, as data. `views/replies.py` renders it for the model and for people.

Whoever makes an effect cuts its texts to a fitting length, so that the log holds no more than the reply.
"""

from collections.abc import Iterable, Iterator
from typing import Annotated, Any, Literal, TypeVar

from pydantic import ConfigDict, Field, SerializerFunctionWrapHandler, model_serializer

from .base import Record
from .lists import SavedList
from .nodes import Flash, Item, Tree, walk

E = TypeVar("E", bound=Record)


class _Sparse(Record):
    """Stored without the fields that hold their default."""

    @model_serializer(mode="wrap")
    def _without_defaults(self, serialize: SerializerFunctionWrapHandler) -> dict[str, Any]:
        defaults = {name: field.default for name, field in type(self).model_fields.items() if name != "kind"}
        return {
            name: value
            for name, value in serialize(self).items()
            if name not in defaults or getattr(self, name) != defaults[name]
        }


# What was done. People are told of these; the model knows what it asked for.


class Performed(_Sparse):
    """A page action. The elements that it worked on are the reply's `targets`."""

    kind: Literal["performed"] = "performed"
    verb: str
    """The tool's name or a closer one, such as `double_click`."""
    value: str = ""
    """What was typed, chosen, opened or waited for. Never a password."""
    loosely: bool = False
    """For `wait`: the page's whole words alone would not have ended it. A label did, or a part of a word."""


class DialogAnswered(_Sparse):
    kind: Literal["dialog_answered"] = "dialog_answered"
    accepted: bool
    message: str = ""


class ValueRead(_Sparse):
    kind: Literal["value_read"] = "value_read"
    name: str
    text: str = ""


# Several actions in one call.


class Part(_Sparse):
    """The effects after it are those of this step or field."""

    kind: Literal["part"] = "part"
    number: int
    step: str = ""


class Stopped(_Sparse):
    """The first `done` steps took effect. `step` is the next, and neither it nor a later one did."""

    kind: Literal["stopped"] = "stopped"
    done: int
    steps: int
    """0 for code and for a routine, which have no count beforehand. Their `reason` says whether `step` acted."""
    step: str
    code: str = ""
    """That of its refusal, if it was tried."""
    reason: str
    actions: tuple[str, ...] = ()
    """Those that were done, in people's words. `…` stands for the middle of a long list."""

    @staticmethod
    def abridged(actions: list[str]) -> tuple[str, ...]:
        return tuple(actions if len(actions) <= 7 else [*actions[:2], "…", *actions[-4:]])


# What the page shows.


class Location(_Sparse):
    """The page that the effects after it are about."""

    kind: Literal["location"] = "location"
    url: str
    title: str = ""


class Navigated(_Sparse):
    """The tab is at a document or an address that the caller has not seen it at."""

    kind: Literal["navigated"] = "navigated"
    url: str
    title: str = ""


class _Nodes(_Sparse):
    nodes: Tree = ()
    cursor: str | None = None
    """Continues what did not fit."""


class Snapshot(_Nodes):
    """The whole page, or as much of it as fits."""

    kind: Literal["snapshot"] = "snapshot"


class Excerpt(_Nodes):
    """What a search found, one element, the page as Markdown, or what follows a cursor."""

    kind: Literal["excerpt"] = "excerpt"


class Changed(_Nodes):
    """What is different since the caller last saw the page."""

    kind: Literal["changed"] = "changed"


class Outline(_Nodes):
    """A snapshot, an excerpt or a change, for a reader that wants it in few characters."""

    kind: Literal["outline"] = "outline"
    whole: bool = False
    """Nothing may be left out of it."""


class Unchanged(_Sparse):
    """The page is as it was, and there is nothing else to tell."""

    kind: Literal["unchanged"] = "unchanged"


class Picture(_Sparse):
    kind: Literal["picture"] = "picture"
    width: int
    height: int


class Focused(_Sparse):
    """The keys moved the focus to this element."""

    kind: Literal["focused"] = "focused"
    role: str
    name: str


class Scrolled(_Sparse):
    kind: Literal["scrolled"] = "scrolled"
    position: str


class TextSelected(_Sparse):
    kind: Literal["text_selected"] = "text_selected"
    text: str


class Pending(_Sparse):
    """The page was still at work when the step stopped waiting."""

    kind: Literal["pending"] = "pending"
    work: str = ""
    unanswered_write: bool = False
    reloading: bool = False


# What happened around the page.

Problem = Literal[
    "text_cut",  # count: the characters kept; found: the field's value, unless it is secret
    "text_differs",  # found: the same
    "line_differs",  # count: the first line of a long text that differs; found: that line
    "text_reformatted",  # found: the field's value, which differs only in a mask's spacing
    "text_lost",  # found: the field's value after the page reloaded
    "text_at_risk",
    "text_invalid",  # found: the field's complaint
    "line_breaks_dropped",
    "secret_not_sent",
    "still_checked",  # subject: the role
    "still_unchecked",  # subject: the role
    "choice_changed",  # found: what the list holds
    "choice_not_shown",  # found: the option
    "choice_kept",  # found: the earlier choices that the list still holds
    "list_open",
    "no_page",
    "tab_replaced",  # subject: the new tab
    "picture_cut",  # count: its height
    "rows_not_printed",
    "scroll_at_end",  # subject: the edge
    "wheel_only",
    "wheel_taken",
    "click_lost",  # subject: the role
    "drag_had_no_effect",
    "selection_differs",  # found: what is selected
    "interrupted",
    "site_needs_approval",  # subject: the address
    "form_not_sent",  # subject: the host
    "rows_missing",  # count: the rows that the page declares
    "columns_missing",  # count
    "rows_in_doubt",  # count, found
    "twins_kept",  # count
    "cells_cut",  # count
    "fields_missing",
    "repeat_after_sign_in",
    "no_location",
    "clipboard_empty",
    "user_is_asked",
    "link_passed_on",
    "no_other_programs",
    "needs_person",
    "unverified",  # subject: the steps of a routine that sent something with no proof
    "answer_cut",  # count: its bytes; subject: the file that has them all
]


class Mismatch(_Sparse):
    """The effect differs from the request."""

    kind: Literal["mismatch"] = "mismatch"
    problem: Problem
    subject: str = ""
    found: str | None = None
    count: int = 0


class Blocked(_Sparse):
    """The domain rules stopped a request that the page made."""

    kind: Literal["blocked"] = "blocked"
    reason: str


class AnswerLost(_Sparse):
    """A request that could have changed the site got no answer from it."""

    kind: Literal["answer_lost"] = "answer_lost"
    method: str
    url: str
    reason: str = ""


class HttpError(_Sparse):
    """A request of the page's got a status of 400 or above."""

    kind: Literal["http_error"] = "http_error"
    status: int
    method: str
    url: str


class DialogShown(_Sparse):
    """A dialog is open, and waits for the `dialog` tool."""

    kind: Literal["dialog"] = "dialog"
    type: str
    """A page's `alert`, `confirm`, `prompt` or `beforeunload`, or else a prompt of the browser's own."""
    message: str

    @property
    def is_browsers(self) -> bool:
        return self.type not in ("alert", "confirm", "prompt", "beforeunload")


class Copied(_Sparse):
    """The page put this on the clipboard."""

    kind: Literal["copied"] = "copied"
    text: str = ""
    left_out: int = 0
    """How many more characters it has."""
    types: tuple[str, ...] = ()
    """Its media types, if it has no plain text."""


class FileChooser(_Sparse):
    """The control asked for a file. No chooser was shown."""

    kind: Literal["file_chooser"] = "file_chooser"


class Download(_Sparse):
    kind: Literal["download"] = "download"
    state: Literal["coming", "asking", "saved", "lost"]
    """`asking` means that the browser is asking its user where to save it."""
    name: str = ""
    path: str = ""
    size: int = 0
    reason: str = ""
    """Why it was lost."""


class Popup(_Sparse):
    kind: Literal["popup"] = "popup"
    state: Literal["opening", "loading", "loaded", "failed", "unopened"]
    """One that is `opening` or `unopened` has no address or name yet."""
    url: str = ""
    tab: str = ""


class ListedTab(_Sparse):
    tab: str
    url: str
    title: str = ""
    owner: str = "task"
    current: bool = False


class TabsListed(_Sparse):
    kind: Literal["tabs"] = "tabs"
    tabs: tuple[ListedTab, ...] = ()
    more: int = 0
    """How many were left out."""
    none_current: bool = False


class TabClosed(_Sparse):
    """The tab closed itself."""

    kind: Literal["tab_closed"] = "tab_closed"
    others: tuple[ListedTab, ...] = ()


# What other tools give.


class Collected(_Sparse):
    kind: Literal["collected"] = "collected"
    rows: int
    pages: int = 1
    path: str = ""
    end: Literal["complete", "limit", "unsure"]
    """`limit` means that the caller asked for no more."""
    reason: str
    saved_list: SavedList | None = None
    """How a routine finds the same list again."""


class Fetched(_Sparse):
    kind: Literal["fetched"] = "fetched"
    status: int
    media_type: str = ""
    url: str


class SearchResult(Record):
    title: str
    url: str
    snippet: str


class Searched(_Sparse):
    """What a search API found. The texts are the sites' own."""

    kind: Literal["searched"] = "searched"
    query: str
    results: tuple[SearchResult, ...] = ()
    left_out: int = 0
    """How many more the domain rules forbid."""


Origin = Literal["page", "web", "file", "computation", "tool"]
"""`page` is the tab's, or the one that was fetched. `web` is any others."""


class Cell(Record):
    name: str
    text: str


class Output(_Sparse):
    """What is text by nature, such as a file's lines or what a command printed. Programs only search it."""

    kind: Literal["output"] = "output"
    text: str = ""
    summary: str = ""
    """What its tool calls the step."""
    is_printed: bool = False
    """By `run_code`. It may be a page's words, so each line is shown as a quotation."""
    origin: Origin | None = None
    """What the tool passes the text on from. With none, all of it is the tool's own wording."""
    wording: tuple[str, ...] = ()
    """What the tool put into that text, such as line numbers. A line break at either end holds it to a line's edge.

    They are words and not places, since masking a secret moves every place after it.
    """
    is_table: bool = False
    """Its commas stand between fields."""
    rows: tuple[tuple[Cell, ...], ...] = ()
    """If there are any, they are all that the text passes on."""

    @property
    def passed_on(self) -> str:
        """The text, with a space in place of each piece of the tool's own wording."""
        if not self.origin or self.rows:
            return ""
        text = f"\n{self.text}\n"
        for each in self.wording:
            text = text.replace(each, "\n" * each.startswith("\n") + " " + "\n" * each.endswith("\n"))
        return text

    def reworded(self, text: str, *wording: str, summary: str = "") -> "Output":
        """With the text that the tool made of it by adding that wording."""
        added = {"text": text, "wording": (*self.wording, *wording), "summary": summary}
        return self.model_copy(update=added)


def whole_lines(*lines: str) -> tuple[str, ...]:
    """As `Output.wording` holds them."""
    return tuple(f"\n{line}\n" for line in lines)


class UnknownEffect(Record):
    """One that a later version wrote, kept whole."""

    model_config = ConfigDict(extra="allow")


_Known = Annotated[
    Performed
    | DialogAnswered
    | ValueRead
    | Part
    | Stopped
    | Location
    | Navigated
    | Snapshot
    | Excerpt
    | Changed
    | Outline
    | Unchanged
    | Picture
    | Focused
    | Scrolled
    | TextSelected
    | Pending
    | Mismatch
    | Blocked
    | AnswerLost
    | HttpError
    | DialogShown
    | Copied
    | FileChooser
    | Download
    | Popup
    | TabsListed
    | TabClosed
    | Collected
    | Fetched
    | Searched
    | Output,
    Field(discriminator="kind"),
]
Effect = Annotated[_Known | UnknownEffect, Field(union_mode="left_to_right")]
Effects = tuple[Effect, ...]
"""In the order in which a reply tells them."""


def find(effects: Iterable[Effect], kind: type[E]) -> E | None:
    """The first effect of that kind."""
    return next((effect for effect in effects if isinstance(effect, kind)), None)


def has(effects: Iterable[Effect], *kinds: type) -> bool:
    return any(isinstance(effect, kinds) for effect in effects)


def items_in(effects: Iterable[Effect]) -> Iterator[Item]:
    """All that the effects show of the page, in document order."""
    for effect in effects:
        if isinstance(effect, _Nodes):
            yield from walk(effect.nodes)


def printed_in(effects: Iterable[Effect]) -> str:
    """What `run_code` printed, as it is."""
    return "".join(each.text for each in effects if isinstance(each, Output) and each.is_printed)


def flashes_in(effects: Iterable[Effect]) -> list[str]:
    """The messages that came and went."""
    return [item.flash for item in items_in(effects) if isinstance(item, Flash)]
