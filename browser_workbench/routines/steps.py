"""The steps of a routine, as its file spells them, and what makes one fail."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import BeforeValidator, ConfigDict, Field, model_validator

from ..protocol import effects as fx
from ..protocol.actions import LONGEST_WAIT_S, SavedFormat
from ..protocol.base import Record
from ..protocol.effects import Effects
from ..util.yaml_files import did_you_mean
from ..views.replies import describe_end, describe_mismatch, describe_stop

Texts = Annotated[
    tuple[str, ...], BeforeValidator(lambda value: [value] if isinstance(value, str) else value)
]
Name = Annotated[str, Field(pattern=r"^\w+$")]
_SHORT_LOCATOR = re.compile(r"""([A-Za-z]+)(?:\s+["'“‘](.*)["'”’])?""", re.DOTALL)

VERBS: dict[str, tuple[str, ...]] = {
    "navigate": (),
    "click": ("button", "count", "modifiers", "hold", "once"),
    "check": (),
    "uncheck": (),
    "type": ("text", "append", "submit"),
    "select": ("values",),
    "press": ("focus",),
    "hover": (),
    "drag": ("to", "dx", "dy", "modifiers", "hold"),
    "select_text": ("within", "nth"),
    "scroll": ("within", "pages", "modifiers"),
    "upload": ("paths",),
    "save": ("name", "format"),
    "dialog": ("text",),
    "tabs": ("tab", "url"),
    "wait": ("text", "gone"),
    "read": ("as",),
    "call": ("with", "targets"),
    "if": ("then", "else"),
    "for_each": ("do", "next", "pages"),
    "expect": (),
}
"""Each verb, and the keys that may stand beside it."""
_COMMON = ("expect", "timeout", "exact", "sends", "unverified", "tolerate", "optional")
_ROLES = (
    "alert alertdialog application article audio banner blockquote button canvas caption cell checkbox "
    "columnheader combobox complementary contentinfo dialog feed form generic grid gridcell group heading iframe "
    "img link list listbox listitem log main menu menubar menuitem menuitemcheckbox menuitemradio meter "
    "navigation option paragraph progressbar radio radiogroup region row rowheader search searchbox separator "
    "slider spinbutton status switch tab table tablist tabpanel textbox timer toolbar tooltip tree treegrid "
    "treeitem video"
)
_REQUIRED = {
    "type": "text",
    "select": "values",
    "upload": "paths",
    "read": "as",
    "if": "then",
    "for_each": "do",
}
_INEXACT = (
    "click_lost",
    "drag_had_no_effect",
    "selection_differs",
    "text_cut",
    "text_differs",
    "line_differs",
    "text_lost",
    "text_at_risk",
    "choice_changed",
    "choice_kept",
    "still_checked",
    "still_unchecked",
    "rows_not_printed",
    "unverified",
)


class FileModel(Record):
    """A part of a routine's file, which takes no key that it does not know."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True)

    def as_data(self) -> dict[str, Any]:
        return self.model_dump(mode="json", by_alias=True, exclude_unset=True, exclude_none=True)


class Clues(FileModel):
    """Descriptions of an element, of which each would do alone."""

    name: str | None = None
    label: str | None = None
    hint: str | None = None
    heading: str | None = None
    after: str | None = None
    test_id: str | None = None
    field: str | None = None
    id: str | None = None
    href: str | None = None

    @model_validator(mode="after")
    def _is_not_empty(self) -> Self:
        if not self.as_data():
            raise ValueError("this describes nothing. Give `id`, `test_id` or `label`, for example.")
        return self


class Locator(FileModel):
    """An element in words. Every part that is given must hold."""

    role: str | None = None
    name: str | None = None
    hint: str | None = None
    text: str | None = None
    css: str | None = None
    has: str | None = None
    label: str | None = None
    test_id: str | None = None
    field: str | None = None
    id: str | None = None
    href: str | None = None
    row: Texts = ()
    row_column: str | None = None
    column: str | None = None
    cell: int | None = Field(None, ge=1)
    section: str | None = None
    heading: str | None = None
    after: str | None = None
    frame: str | None = None
    opened: bool = False
    focused: bool = False
    any_of: Clues | None = None
    """At least one must hold, and none may hold of another element instead."""
    also: Clues | None = None
    """All may be gone, but none may hold of another element instead."""
    under: Texts = ()
    """Words that a heading over it must say."""
    beside: Texts = ()
    """Words that its row, its dialog or the page around it must say."""
    overlay: bool = False
    """It stands in a dialog, a menu or a bar that lies over the page."""
    nth: int | None = Field(None, ge=1)

    @model_validator(mode="before")
    @classmethod
    def _from_short_form(cls, value: Any) -> Any:
        if not isinstance(value, str):
            return value
        match = _SHORT_LOCATOR.fullmatch(value.strip())
        if not match or (match[2] is None and not match[1].islower()):
            raise ValueError(
                'a target is a role and a quoted name, such as: button "Save". Or use {css: ...}.'
            )
        return {"role": match[1].lower()} | ({} if match[2] is None else {"name": match[2]})

    @model_validator(mode="after")
    def _says_something(self) -> Self:
        if self.role and self.role not in (roles := _ROLES.split()):
            hint = did_you_mean(self.role, roles) or " Use one such as button, link, textbox or row."
            raise ValueError(f"`{self.role}` is not a role.{hint}")
        attributes = (self.css, self.test_id, self.field, self.id, self.href)
        if not any((self.role, self.name, self.hint, self.text, self.after, self.column, *attributes)):
            raise ValueError("a target needs `role`, `name`, `text`, `after`, `column` or `css`.")
        return self


class Expectation(FileModel):
    text: str | None = None
    no_text: str | None = None
    message: str | None = None
    shows: str | None = None
    url: str | None = None
    query: dict[str, str] | None = None
    request: str | None = Field(None, pattern=r"^[A-Z]+ \d{3}$")
    gone: Literal["control", "row"] | None = None
    title: str | None = None
    dialog: str | None = None
    download: bool = False
    changed: bool = False
    no_alert: bool = False
    target: Locator | None = None
    value: str | None = None
    count: int | None = Field(None, ge=0)
    checked: bool | None = None

    @model_validator(mode="after")
    def _can_fail(self) -> Self:
        if self.target is None and (self.value, self.count, self.checked) != (None, None, None):
            raise ValueError("`value`, `count` and `checked` need a `target` beside them.")
        if not any(self.as_data().values()):
            raise ValueError("this expects nothing. Give `text`, `url` or `target`, for example.")
        return self


class Tolerated(FileModel):
    """What a step may bring up without stopping the replay."""

    dialog: bool = False
    errors: Texts = ()


class Step(FileModel):
    navigate: str | None = None
    click: Locator | None = None
    check: Locator | None = None
    uncheck: Locator | None = None
    type: Locator | None = None
    select: Locator | None = None
    press: str | None = None
    hover: Locator | None = None
    drag: Locator | None = None
    select_text: str | None = None
    scroll: Literal["up", "down", "left", "right"] | None = None
    upload: Locator | None = None
    save: Annotated[Literal["page"] | Locator | None, Field(union_mode="left_to_right")] = None
    dialog: Literal["accept", "dismiss"] | None = None
    tabs: Literal["new", "switch", "close"] | None = None
    wait: float | None = Field(None, ge=0, le=LONGEST_WAIT_S)
    read: Locator | None = None
    call: str | None = None
    if_: Locator | None = Field(None, alias="if")
    for_each: Locator | None = None

    text: str | None = None
    gone: str | None = None
    append: bool | None = None
    submit: bool | None = None
    values: Texts | None = None
    button: Literal["left", "right", "middle"] | None = None
    count: int | None = Field(None, ge=1, le=3)
    modifiers: tuple[Literal["Alt", "Control", "Meta", "Shift"], ...] | None = None
    hold: float | None = Field(None, ge=0, le=30)
    nth: int | None = Field(None, ge=1)
    focus: Locator | None = None
    to: Locator | None = None
    dx: float | None = None
    dy: float | None = None
    within: Locator | None = None
    pages: float | None = Field(None, gt=0, le=1000)
    paths: Texts | None = None
    name: str | None = None
    format: SavedFormat | None = None
    tab: int | None = Field(None, ge=1)
    url: str | None = None
    as_: Name | None = Field(None, alias="as")
    with_: dict[str, Any] | None = Field(None, alias="with")
    targets: dict[str, Locator] | None = None
    then: "tuple[Step, ...] | None" = None
    else_: "tuple[Step, ...] | None" = Field(None, alias="else")
    do: "tuple[Step, ...] | None" = None
    next: Locator | None = None
    once: bool = False
    exact: bool = True
    sends: bool = False
    """It sent something to the site when it was recorded."""
    unverified: bool = False
    """Nothing shows whether the site accepted that."""
    tolerate: Tolerated | None = None
    optional: bool = False
    """It is skipped if its target does not come."""
    timeout: float | None = Field(None, gt=0, le=600)
    expect: Expectation | None = None

    @model_validator(mode="before")
    @classmethod
    def _has_one_verb(cls, value: Any) -> Any:
        if not isinstance(value, dict) or not value:
            raise ValueError('a step is a verb with its subject, such as: - click: button "Save"')
        verbs = [key for key in value if key in VERBS and key != "expect"]
        if len(verbs) > 1:
            raise ValueError(f"`{verbs[0]}` and `{verbs[1]}` are two steps. Put `- ` before each.")
        if not verbs and (first := next(iter(value))) not in _COMMON:
            hint = did_you_mean(first, [*VERBS]) or f" Use one of: {', '.join(VERBS)}."
            raise ValueError(f"`{first}` is not a step.{hint}")
        verb = verbs[0] if verbs else "expect"
        takes = [*VERBS[verb], *_COMMON]
        for key in value.keys() - {verb, *takes}:
            hint = did_you_mean(key, takes) or f" It takes: {', '.join(takes)}."
            raise ValueError(f"`{verb}` takes no `{key}`.{hint}")
        for key in (verb, _REQUIRED.get(verb, verb)):
            if value.get(key) is None:
                raise ValueError(f"`{key}` needs a value here. Quote text that is empty or starts with #.")
        if verb == "drag" and not value.keys() & {"to", "dx", "dy"}:
            raise ValueError("`drag` needs either `to`, or `dx` and `dy`.")
        return value

    @model_validator(mode="after")
    def _can_be_skipped(self) -> Self:
        if self.optional and (self.if_ or not self.awaited):
            raise ValueError(
                f"`optional` skips a step whose target does not come, and this `{self.verb}` waits for none. "
                "Put the step under `if`, or take `optional` out."
            )
        return self

    @property
    def awaited(self) -> Locator | None:
        """The element that must be there before the step can begin."""
        return self.locator or self.focus or self.within

    @property
    def verb(self) -> str:
        return next(verb for verb in VERBS if self.part(verb) is not None)

    @property
    def locator(self) -> Locator | None:
        subject = self.part(self.verb)
        return subject if isinstance(subject, Locator) else None

    def part(self, key: str) -> Any:
        return getattr(self, f"{key}_" if key in ("if", "else", "as", "with") else key)

    def blocks(self) -> Iterator[tuple[str, "tuple[Step, ...]"]]:
        return ((key, self.part(key)) for key in ("then", "else", "do") if self.part(key))

    def __str__(self) -> str:
        return f"{self.verb} {described(self.part(self.verb))}"


Position = tuple[str | int, ...]
"""The way to a step within the file, such as `("steps", 1, "then", 0)`."""


def walk(steps: tuple[Step, ...], within: Position = ("steps",)) -> Iterator[tuple[Position, Step]]:
    for index, step in enumerate(steps):
        yield (*within, index), step
        for key, block in step.blocks():
            yield from walk(block, (*within, index, key))


def number_of(position: Position) -> str:
    return ".".join(str(part + 1) for part in position if isinstance(part, int))


def described(subject: object) -> str:
    if not isinstance(subject, FileModel):
        return str(subject)
    parts = {key: each for key, each in subject.as_data().items() if key != "also"}
    lead = [parts.pop("role")] if "role" in parts else []
    lead += [json.dumps(parts.pop("name"), ensure_ascii=False)] if "name" in parts else []
    rest = ", ".join(f"{key} {json.dumps(value, ensure_ascii=False)}" for key, value in parts.items())
    return f"{' '.join(lead)} ({rest})" if lead and rest else " ".join(lead) or rest


def deviation(effects: Effects, url: str, tolerated: Iterable[str] = ()) -> str | None:
    """How the effect was not the one asked for, which fails an `exact` step. Other sites' errors are no matter."""
    for effect in effects:
        match effect:
            case fx.Mismatch(problem=problem) if problem in _INEXACT:
                return describe_mismatch(effect)
            case fx.Stopped():
                return describe_stop(effect).rstrip(".")
            case fx.Collected(end="unsure"):
                return describe_end(effect).rstrip(".")
            case fx.Fetched(status=status) if status >= 400:
                return f"the site answered {status}"
            case fx.HttpError() if f"{effect.method} {effect.status}" in tolerated:
                pass
            case fx.HttpError() if _is_the_sites(effect, url.partition("#")[0]):
                return f"the site answered {effect.status} for {effect.method} {effect.url}"
    return None


def _is_the_sites(error: fx.HttpError, page: str) -> bool:
    """The page itself failed to load, or its own server failed at a write."""
    is_the_page = page.startswith(error.url.rstrip("…")) if error.url.endswith("…") else error.url == page
    is_own_write = error.method != "GET" and urlsplit(error.url).netloc == urlsplit(page).netloc
    return is_the_page or (is_own_write and error.status >= 500)
