"""The page actions. Every door takes its arguments from these models."""

from typing import Annotated, ClassVar, Literal, Self

from pydantic import ConfigDict, Field, model_validator

from .base import Record
from .places import Place

Ref = Annotated[str, Field(min_length=1, max_length=40)]


class Arguments(Record):
    """The arguments of the tool named `tool`, which `prompts/tools/<tool>.md` describes."""

    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, allow_inf_nan=False)
    tool: ClassVar[str]


class Navigate(Arguments):
    tool = "navigate"
    url: str = Field(min_length=1)


class Observe(Arguments):
    tool = "observe"
    query: str | None = None
    scope: Ref | None = None
    cursor: str | None = None
    format: Literal["tree", "text", "network", "console"] = "tree"


class Screenshot(Arguments):
    tool = "screenshot"
    ref: Ref | None = None
    full_page: bool = False
    marks: bool = False


class Click(Arguments):
    tool = "click"
    ref: Ref | None = None
    x: float | None = None
    y: float | None = None
    button: Literal["left", "right", "middle"] = "left"
    count: int = Field(default=1, ge=1, le=3)
    modifiers: tuple[Literal["Alt", "Control", "Meta", "Shift"], ...] = ()

    @model_validator(mode="after")
    def _has_one_target(self) -> Self:
        given = (self.ref is not None, self.x is not None, self.y is not None)
        if given not in ((True, False, False), (False, True, True)):
            raise ValueError("give either ref, or both x and y")
        return self


class Type(Arguments):
    tool = "type"
    ref: Ref
    text: str = Field(max_length=1_000_000)
    append: bool = False
    submit: bool = False


class Select(Arguments):
    tool = "select"
    ref: Ref
    values: tuple[str, ...]


class Press(Arguments):
    tool = "press"
    keys: str = Field(min_length=1, max_length=500)


class Hover(Arguments):
    tool = "hover"
    ref: Ref


class Drag(Arguments):
    tool = "drag"
    ref: Ref
    to: Ref | None = None
    dx: float | None = None
    dy: float | None = None

    @model_validator(mode="after")
    def _has_one_destination(self) -> Self:
        if (self.to is None) == (self.dx is None and self.dy is None):
            raise ValueError("give either to, or dx and dy")
        return self


class Scroll(Arguments):
    tool = "scroll"
    direction: Literal["up", "down", "left", "right"]
    ref: Ref | None = None
    pages: float = Field(default=1, gt=0, le=1000)


class Upload(Arguments):
    tool = "upload"
    ref: Ref
    paths: tuple[str, ...] = Field(min_length=1)


class Dialog(Arguments):
    tool = "dialog"
    accept: bool
    text: str | None = None


class Tabs(Arguments):
    tool = "tabs"
    action: Literal["list", "new", "switch", "close", "claim", "release"]
    tab: str | None = None
    url: str | None = None

    @model_validator(mode="after")
    def _names_its_tab(self) -> Self:
        if self.action in ("switch", "claim") and self.tab is None:
            raise ValueError(f"{self.action} needs tab; `tabs list` shows them")
        return self


class Wait(Arguments):
    tool = "wait"
    text: str | None = Field(default=None, min_length=1)
    gone: str | None = Field(default=None, min_length=1)
    seconds: float | None = Field(default=None, ge=0, le=600)

    @model_validator(mode="after")
    def _waits_for_something(self) -> Self:
        if self.text is None and self.gone is None and self.seconds is None:
            raise ValueError("give text, gone or seconds")
        return self


class Target(Record):
    """An element as a person would describe it: no ref, id or class."""

    role: str
    name: str = ""
    """The accessible name or, lacking one, the element's text."""
    hint: str = ""
    row: tuple[str, ...] = ()
    """The texts of the table row, list item or card that it stands in."""
    section: str = ""
    """The name of the dialog, form or region around it."""
    frames: tuple[str, ...] = ()
    """The names of the frames around it, outermost first."""
    url: str = ""
    """The address of its own document."""
    place: Place | None = None
