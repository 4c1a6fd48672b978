"""The functions of `api.ts` as Python methods. Each is documented where it is defined.

`tests/page/test_injected_api.py` has the TypeScript compiler check these signatures against the real ones.
"""
# mypy: disable-error-code="empty-body"

import inspect
from collections.abc import Awaitable, Callable, Sequence
from functools import cache, wraps
from typing import Annotated, Any, Literal, TypeVar

from pydantic import ConfigDict, Field, TypeAdapter
from pydantic.alias_generators import to_camel
from typing_extensions import TypedDict

from ...cdp import Json
from ...protocol.actions import Use
from ...protocol.base import Record
from ...protocol.elements import Control, Target
from ...protocol.nodes import Node, Remark
from ...protocol.target_words import Description
from ..pagination import Survey

Purpose = Literal["click", "type", "append", "choose", "hover", "drag", "drop"]
Verdict = Literal["hit", "missed", "slipped", "lost"]
Direction = Literal["up", "down", "left", "right"]
ReadingForm = Literal["tree", "article", "data"]
KeyGesture = Literal["press", "enter", "control_enter", "delete_key"]
ListKind = Literal["native", "suggested", "searchable", "scripted"]
Transport = Callable[[str, list[object]], Awaitable[object]]
"""Runs the function of that name in a document."""
C = TypeVar("C", bound=type)


class _Result(Record):
    model_config = ConfigDict(alias_generator=to_camel)


class Point(TypedDict):
    x: float
    y: float


class View(_Result):
    """The viewport's place on its page."""

    x: float
    y: float
    width: int
    height: int
    full_height: int


class ChosenPanel(_Result):
    corners: list[Point] | None
    frame: str | None


class PrintLayout(_Result):
    height: int
    is_partial: bool


class Html(_Result):
    html: str


class Chunk(_Result):
    """A stretch of a document's tree in document order, so that no node has its children yet."""

    items: list[Annotated[Node | Remark | Html, Field(union_mode="left_to_right")]]
    title: str
    suspects: bool
    """There may be closed shadow roots that it left out."""
    rest: int | None = None
    """For `read_more`."""


class Changes(Chunk):
    later: list[Annotated[Node | Remark, Field(union_mode="left_to_right")]]
    """What matters less, in a change that is too large to tell at once."""
    flashes: list[str]
    gone: tuple[Node, ...]
    more_gone: int


class TextField(_Result):
    """How a field takes text."""

    kind: Literal["plain", "number", "picked", "slider", "prose", "code", "terminal"]
    """A `picked` one is set by the browser's picker, as for a date."""
    origin: str
    identity: str
    """Finds it again after a reload."""
    password: bool
    multiline: bool
    editable: bool
    """It is `contenteditable`."""
    one_block: bool
    """It is one paragraph of an editor that may have a field for each."""
    segmented: bool
    """It is one part of a date."""
    format_hints: list[str]
    max_length: int | None
    boxes: int
    """How many short boxes stand in a row from this one on."""
    value: str
    selected: bool
    hears_keys: bool
    """The page could tell single keys from one insertion."""


class TypedValue(_Result):
    value: str
    across: str
    """The text of its whole row of boxes."""
    concealed: bool
    problem: str
    rebuilt: bool
    spread: bool
    """The text is no longer in one field, so it cannot be written again."""


class SliderState(_Result):
    now: float | None
    label: str
    low: float
    high: float
    bounded: bool
    native: bool
    vertical: bool
    handle: Point | None
    numbers: list[float] | None
    """Those shown around a slider that does not state its value."""


class CalendarStep(_Result):
    months_away: int
    press: str | None


class DateSegment(_Result):
    part: Literal["year", "month", "day", "hour", "minute", "second", "period"]
    text: str


class PageMessage(_Result):
    """As `Message` in `protocol/evidence.py`."""

    kind: Literal["error", "invalid", "alert", "dialog", "success", "status", "text"]
    text: str
    is_announced: bool
    is_fresh: bool
    replaces: bool


class Reaction(_Result):
    """What a document has done since the action began."""

    messages: list[PageMessage]
    has_sent: bool
    written: list[str]
    has_messaged: bool
    """Over a socket, or to a worker."""
    is_control_kept: bool


class Settled(_Result):
    unfinished: str
    expects_download: bool
    is_blank: bool
    typed: TypedValue | None
    changes: Changes | None
    reaction: Reaction | None


class Spot(_Result):
    """Where real input reaches an element."""

    x: float
    y: float
    scrolled: bool


class ElementSpot(Spot):
    target: Target
    checked: str | None
    field: TextField | None
    needs_press: bool
    is_undrawn: bool
    """It is kept for screen readers, and has no room for a pointer."""


class FrameSpot(Spot):
    name: str


class DropSpot(_Result):
    x: float
    y: float
    approach: float
    """How far down the last move should go. Some lists go by its direction."""


class FoundText(_Result):
    count: int
    contexts: list[str]
    holder: str | None
    """The ref of the field or element that holds the place that was chosen."""
    is_field: bool


class Scroller(_Result):
    found: bool
    frame: str | None
    """The ref of a frame that must choose for itself."""


class NativeChoice(TypedDict):
    labels: list[str]
    face: list[str]


class NativeList(_Result):
    holds: str | None
    deaf: str | None
    """The ref of a widget that stands for the list and took no notice of the choice."""


class Option(_Result):
    """What a scripted list offers for a value."""

    ref: str | None
    label: str
    chosen: bool | None
    doubtful: bool
    """It may be only highlighted."""
    several: bool
    others: list[str]
    """The other options that are chosen."""
    is_open: bool
    complaint: str
    """The refusal's text, should it stay missing."""


class HeldChoice(_Result):
    chosen: bool | None
    shown: bool


class Chip(_Result):
    """A choice that stands beside its list."""

    label: str
    kind: str
    remover: str


class OpenPopup(_Result):
    declared: bool
    """The list says that it is open."""
    commit: str | None
    """The ref of a button in it, such as Apply."""
    toggle: str | None


class Pattern(TypedDict):
    """A regular expression for a whole text. Case does not count."""

    pattern: str


class Clues(TypedDict, total=False):
    """Descriptions of which each would do alone."""

    name: Pattern | str | None
    label: Pattern | None
    hint: Pattern | None
    heading: Pattern | None
    after: Pattern | None
    test_id: Pattern | None
    field: Pattern | None
    id: Pattern | None
    href: Pattern | None


class Query(Clues, total=False):
    """What an element is and where it stands. Every part that is given must hold."""

    css: str | None
    role: str | None
    text: Pattern | None
    has: Pattern | None
    row: list[Pattern | str]
    rowColumn: Pattern | None
    section: Pattern | None
    column: Pattern | None
    cell: int | None
    opened: bool
    focused: bool
    anyOf: Clues | None
    also: Clues | None
    under: list[Pattern]
    beside: list[Pattern]
    nth: int | None
    hidden: bool
    asList: bool
    overlay: bool


class Found(_Result):
    ref: str
    row: list[str]
    value: str
    checked: bool | None
    disabled: bool
    focused: bool


class Objection(_Result):
    """The part of a query that rules out what the rest of it matches."""

    key: str
    index: int
    instead: list[str]


class Located(_Result):
    count: int
    found: list[Found]
    lookalikes: list[str]
    """The surroundings of a few that matched too, or that would have matched elsewhere."""
    objection: Objection | None = None


class Candidate(_Result):
    node: Node
    place: str
    """The words of its row, or the heading above it."""


class TargetMatches(_Result):
    count: int
    rank: int
    listed: list[Candidate]
    """The first few matches or, if there are none, the nearest misses."""
    rows_to_hover: list[str]
    """The pointer on one of these may bring another match."""
    more_rows: int
    frames_behind: list[str]


class ValuePlace(_Result):
    said: str
    context: str
    target: Target | None


class FrameElement(_Result):
    ref: str
    name: str


class LearnedList(_Result):
    pattern: Json
    """Only the page reads it. It is kept here so that it outlives the document. Empty if the list has no rows."""
    saved: Json | None
    """A `SavedList`."""
    name: str


class ListRow(_Result):
    cells: list[tuple[str, str, str]]
    """Each with its column's key, its column's name and its value."""
    identity: str
    key: str
    """The page's own name for the record, if it has one."""
    place: Literal["new", "old", "unknown"]
    """Whether it stands where the list has been read before."""


class Stray(_Result):
    text: str
    is_doubtful: bool


class RowBatch(_Result):
    rows: list[ListRow]
    pattern: Json | None
    """Set if reading has added to it."""
    strays: list[Stray]
    undrawn: int
    cut: int
    more: bool
    present: bool
    title: str


class ListTop(_Result):
    text: str
    drawn: int


class LoopRow(_Result):
    texts: list[str]
    matches: bool


class LoopRows(_Result):
    rows: list[LoopRow]
    elsewhere: list[list[str]]
    headings: list[str]
    is_there: bool
    """The page shows the list, if only as an empty one."""
    title: str
    scroll_top: int
    room: Literal["kept", "some", "none"]
    """How far it can be scrolled on."""


class DocumentPlace(_Result):
    address: str
    said: list[str]
    settings: list[str]


class PageInfo(TypedDict):
    url: str
    title: str
    w: int
    h: int
    sx: int | float
    sy: int | float
    pw: int
    ph: int


class PageSource(_Result):
    title: str
    html: str
    text: str


class PageLink(TypedDict):
    text: str
    href: str


class PageSummary(TypedDict):
    title: str
    text: str
    headings: list[str]
    links: list[PageLink]


def _remote(stub: Callable[..., Any]) -> Callable[..., Any]:
    name, signature = to_camel(stub.__name__), inspect.signature(stub)
    result_type = cache(lambda: TypeAdapter(signature.return_annotation))

    @wraps(stub)
    async def call(*args: Any, **kwargs: Any) -> Any:
        api, *arguments = signature.bind(*args, **kwargs).args
        return result_type().validate_python(await api._transport(name, arguments))

    return call


def _implemented_in_page(cls: C) -> C:
    """Makes each async method call its namesake in the page, and validate the answer."""
    for name, stub in inspect.getmembers(cls, inspect.iscoroutinefunction):
        setattr(cls, name, _remote(stub))
    return cls


@_implemented_in_page
class Api:
    def __init__(self, transport: Transport) -> None:
        self._transport = transport

    # Snapshots
    async def read(self, scope: str | None, query: str | None, form: ReadingForm) -> Chunk: ...
    async def read_more(self, rest: int) -> Chunk: ...
    async def changes(self) -> Changes: ...
    async def pin_baseline(self) -> None: ...
    async def restore_baseline(self) -> None: ...
    async def has_text(self, query: str) -> bool | None: ...

    # Settling
    async def begin_action(self) -> None: ...
    async def settle(self, cap_ms: float, is_new_document: bool, with_changes: bool) -> Settled: ...
    async def breathe(self) -> None: ...
    async def paint(self, frames: int) -> None: ...

    # Actionability
    async def aim(self, ref: str, purpose: Purpose, begins: bool, may_hover: bool) -> ElementSpot: ...
    async def aim_through_frame(self, ref: str, inner: Point) -> FrameSpot: ...
    async def out_of_frame(self, ref: str, points: list[Point]) -> list[Point]: ...
    async def arm_against_all(self) -> None: ...
    async def press_verdict(self) -> Verdict: ...
    async def activate(self, ref: str) -> None: ...
    async def checked(self, ref: str) -> str | None: ...
    async def focused_frame(self) -> str | None: ...

    # Hovering, dragging, the wheel and selecting text
    async def hover_host(self, ref: str) -> str | None: ...
    async def rows_to_hover(self, name: str | None, texts: Sequence[str]) -> list[str]: ...
    async def dwell(self, cap_ms: float, awaited: str | None) -> None: ...
    async def drop_point(self, ref: str, from_middle: bool) -> DropSpot: ...
    async def note_layout(self, x: float, y: float) -> None: ...
    async def is_layout_unchanged(self, may_scroll: bool) -> bool: ...
    async def may_take_wheel(self, ref: str) -> bool: ...
    async def watch_wheel(self, x: float, y: float) -> None: ...
    async def took_wheel(self) -> bool: ...
    async def find_text(self, ref: str | None, wanted: str, nth: int | None) -> FoundText: ...
    async def text_edge(self, is_end: bool) -> Spot: ...
    async def fix_selection(self) -> None: ...
    async def selected_text(self) -> str | None: ...

    # Typing and uploading
    async def focus_field(self, ref: str, replaces: bool) -> TextField: ...
    async def focused_field(self) -> TextField | None: ...
    async def regain_focus(self) -> None: ...
    async def focus_box(self, index: int) -> int | None: ...
    async def typed_value(self) -> TypedValue | None: ...
    async def reloaded_value(self, identity: str) -> TypedValue | None: ...
    async def is_typed_field_concealed(self) -> bool: ...
    async def leave_field(self) -> None: ...
    async def paste(self, text: str, as_paragraphs: bool) -> None: ...
    async def copied_text(self) -> str | None: ...
    async def slider_state(self) -> SliderState: ...
    async def approach_value(self, value: float) -> str: ...
    async def date_segments(self) -> list[DateSegment]: ...
    async def focus_segment(self, index: int) -> None: ...
    async def may_open_calendar(self, ref: str) -> bool: ...
    async def calendar_step(self, ref: str, year: int, month: int, day: int) -> CalendarStep | None: ...
    async def shown_date(self, ref: str) -> str: ...
    async def pick(self, text: str) -> None: ...
    async def conceal_field(self) -> None: ...
    async def insert_secret(self, text: str, append: bool, across_boxes: bool) -> None: ...
    async def filled_passwords(self) -> list[tuple[str, str]]: ...
    async def file_input_kind(self, ref: str) -> Literal["single", "multiple"] | None: ...
    async def expect_chooser(self, expected: bool) -> None: ...
    async def takes_drops(self, ref: str) -> bool: ...

    # Lists of choices
    async def list_kind(self, ref: str) -> ListKind: ...
    async def choose(self, ref: str, wanted: Sequence[str]) -> NativeChoice: ...
    async def after_choosing(self, ref: str, choice: NativeChoice) -> NativeList: ...
    async def find_option(self, value: str) -> Option: ...
    async def choices_held(self, labels: Sequence[str]) -> list[HeldChoice]: ...
    async def chips(self) -> list[Chip]: ...
    async def open_popup(self) -> OpenPopup | None: ...
    async def focus_list(self) -> None: ...
    async def fresh_ref(self) -> str: ...
    async def search_box(self) -> str | None: ...
    async def scroll_options(self, to_top: bool) -> bool: ...

    # Scrolling and screenshots
    async def choose_scroller(self, ref: str | None, direction: Direction) -> Scroller: ...
    async def scroll(self, direction: Direction, pages: float) -> float: ...
    async def scroll_position(self, direction: Direction) -> str: ...
    async def view(self) -> View: ...
    async def bring_into_view(self, x: float, y: float) -> View: ...
    async def reveal(self, ref: str) -> None: ...
    async def corners(self, ref: str) -> list[Point]: ...
    async def marks(self, whole_page: bool) -> list[tuple[str, list[Point]]]: ...
    async def secret_boxes(self) -> list[list[Point]]: ...
    async def choose_panel(self, ref: str | None, is_top: bool) -> ChosenPanel: ...
    async def scroll_panel(self, x: float, y: float) -> None: ...
    async def tile(self, keeps_floating: bool) -> list[Point]: ...
    async def release_panel(self) -> None: ...

    # Saving
    async def prepare_print(self, only: str | None, frames: list[tuple[str, int]]) -> PrintLayout: ...
    async def finish_print(self) -> None: ...
    async def static_html(self) -> str: ...
    async def file_text(self) -> str | None: ...
    async def picture_address(self, ref: str) -> str | None: ...
    async def main_frame(self, least_share: float) -> str | None: ...
    async def as_frame(self, ref: str) -> str | None: ...

    # The controls that an input would work
    async def controls_pressed(self, ref: str) -> list[Control]: ...
    async def controls_at(self, x: float, y: float) -> list[Control]: ...
    async def controls_keyed(self, ref: str | None, gesture: KeyGesture) -> list[Control]: ...
    async def controls_chosen(self, ref: str, values: Sequence[str]) -> list[Control]: ...
    async def controls_stepped_to(self) -> list[Control]: ...
    async def controls_dropped_on(self, ref: str) -> list[Control]: ...

    # Describing elements, and finding them again
    async def describe(self, ref: str) -> Target: ...
    async def describe_at(self, x: float, y: float) -> Target: ...
    async def describe_aimed_at(self, x: float, y: float) -> Target: ...
    async def describe_focused(self) -> Target: ...
    async def locate(self, query: Query, limit: int) -> Located: ...
    async def find_target(
        self, wanted: Description, places: Sequence[Description], use: Use
    ) -> TargetMatches: ...
    async def field_kind(self, ref: str) -> Literal["text", "box", "list", "file"]: ...
    async def find_value(self, value: str, near: str | None, ref: str | None) -> list[ValuePlace]: ...
    async def frame_elements(self) -> list[FrameElement]: ...
    async def says_text(self, pattern: str, bare: str) -> bool: ...
    async def error_messages(self) -> list[str]: ...
    async def times_said(self, pattern: str) -> int: ...
    async def messages(self, is_whole: bool) -> list[PageMessage]: ...
    async def reaction(self) -> Reaction: ...
    async def shown_lines(self) -> list[str]: ...

    # Collecting a list's rows
    async def learn_list(
        self, ref: str | None, text: str | None, saved: Json | None, picked: list[str]
    ) -> LearnedList | None: ...
    async def shows_list(self, pattern: Json) -> bool: ...
    async def take_rows(self, pattern: Json, turn: int) -> RowBatch: ...

    # Going through a list
    async def rewind_list(self, which: Json, unless_read: bool) -> bool: ...
    async def scroll_list(self, which: Json, past: bool) -> bool: ...
    async def list_top(self, which: Json) -> ListTop: ...
    async def list_loading(self, which: Json, at_top: bool) -> Literal["shown", "possible", "no"]: ...
    async def survey_list(
        self, which: Json, scrolled_past: int, page: int, signature: str | None, is_only_hint: bool
    ) -> Survey: ...
    async def next_control_signature(self, ref: str) -> str: ...
    async def read_loop_rows(self, target: Query, most: int) -> LoopRows: ...
    async def document_place(self, ref: str) -> DocumentPlace: ...
    async def sign_in_state(self) -> Literal["form", "expired"] | None: ...

    # The document as a whole
    async def has_loaded(self) -> bool: ...
    async def page_info(self) -> PageInfo: ...
    async def page_title(self) -> str: ...
    async def gets_input(self) -> bool: ...
    async def objects_to_leaving(self) -> bool: ...
    async def allow_leaving(self) -> None: ...
    async def source(self) -> PageSource: ...
    async def evidence(self) -> PageSummary: ...
    async def refs_matching(self, selector: str) -> list[str]: ...
    async def reload(self) -> None: ...
