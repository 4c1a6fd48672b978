"""The page actions, and what each can aim at.

Every front end takes its arguments from these models. The guards read nothing of an action but its aims and
`changes_site`.
"""

import re
from dataclasses import dataclass
from functools import cache
from pathlib import PurePath
from typing import Annotated, ClassVar, Literal, Self, get_args

from pydantic import ConfigDict, Field, field_validator, model_validator

from ..util.urls import HISTORY_MOVES, full_url
from .base import Record


@dataclass(frozen=True, slots=True)
class AtElement:
    """A press of the mouse on it."""

    ref: str


@dataclass(frozen=True, slots=True)
class AtPoint:
    """A press of the mouse, in the last screenshot's pixels."""

    x: float
    y: float


@dataclass(frozen=True, slots=True)
class AtKeys:
    """Keys, sent to an element or else to the focused one."""

    keys: str
    ref: str | None = None


@dataclass(frozen=True, slots=True)
class AtOptions:
    ref: str
    values: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class AtDropZone:
    """The element itself or, with an offset, whatever lies that far from it."""

    ref: str
    offset: tuple[float, float] | None = None


@dataclass(frozen=True, slots=True)
class AtDialog:
    """Accepting the open dialog."""


@dataclass(frozen=True, slots=True)
class AtScript:
    """Code that the user has approved, which may work any site in the tab."""


@dataclass(frozen=True, slots=True)
class AtPage:
    """Anything in the tab. It is the aim of an action that does not say."""


@dataclass(frozen=True, slots=True)
class AtAddress:
    url: str


@dataclass(frozen=True, slots=True)
class AtClipboard:
    pass


PageAim = AtElement | AtPoint | AtKeys | AtOptions | AtDropZone | AtDialog | AtScript | AtPage
Aim = PageAim | AtAddress | AtClipboard


Ref = Annotated[str, Field(min_length=1, max_length=1000), "ref"]
"""A ref, or a target in words. The dispatcher turns words into a ref before the tool runs."""
Use = Literal["press", "text", "field", "box", "area"]
Modifier = Literal["Alt", "Control", "Meta", "Shift"]
Modifiers = tuple[Modifier, ...]
Hold = Annotated[float, Field(ge=0, le=30)]
"""Seconds for which a button stays down."""
_MOST_POINTS = 200


class Arguments(Record):
    """The arguments of the tool named `tool`, which `prompts/tools/<tool>.md` describes."""

    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, allow_inf_nan=False)
    tool: ClassVar[str]
    changes_site: ClassVar[bool] = True
    """Whether working the page with it could. If so, it needs consent, and may fail as `outcome_unknown`."""
    target_use: ClassVar[Use] = "press"
    """Which kind of element is meant, where several kinds have the words of a target."""

    @property
    def aims(self) -> tuple[Aim, ...]:
        return (AtPage(),)


@cache
def ref_fields(model: type[Arguments]) -> tuple[str, ...]:
    """The arguments that are typed `Ref`."""
    return tuple(
        name
        for name, field in model.model_fields.items()
        if "ref" in field.metadata or Ref in get_args(field.annotation)
    )


class Navigate(Arguments):
    tool = "navigate"
    changes_site = False
    url: str = Field(min_length=1)

    @property
    def aims(self) -> tuple[Aim, ...]:
        return () if full_url(self.url) in HISTORY_MOVES else (AtAddress(self.url),)


class Observe(Arguments):
    tool = "observe"
    target_use = "area"
    changes_site = False
    query: str | None = None
    scope: Ref | None = None
    cursor: str | None = None
    format: Literal["tree", "text", "network", "console"] = "tree"


class Screenshot(Arguments):
    tool = "screenshot"
    target_use = "area"
    changes_site = False
    ref: Ref | None = None
    full_page: bool = False
    marks: bool = False


SavedFormat = Literal["pdf", "png", "md", "html", "mhtml"]
SAVED_ENDINGS: dict[str, SavedFormat] = {
    **{f".{each}": each for each in get_args(SavedFormat)},
    ".htm": "html",
    ".mht": "mhtml",
}


class Save(Arguments):
    tool = "save"
    changes_site = False
    name: str | None = Field(default=None, min_length=1, max_length=200)
    format: SavedFormat | None = None
    ref: Ref | None = None

    @model_validator(mode="after")
    def _names_no_folder(self) -> Self:
        if re.match(r"[/\\]|(~|\.\.?|[A-Za-z]:)[/\\]", self.name or ""):
            raise ValueError("name takes no folder: the file goes to the output folder")
        return self

    @property
    def chosen_format(self) -> SavedFormat | None:
        return self.format or SAVED_ENDINGS.get(PurePath(self.name or "").suffix.lower())


class Click(Arguments):
    tool = "click"
    ref: Ref | None = None
    x: float | None = None
    y: float | None = None
    button: Literal["left", "right", "middle"] = "left"
    count: int = Field(default=1, ge=1, le=3)
    modifiers: Modifiers = ()
    hold: Hold = 0

    @model_validator(mode="after")
    def _has_one_target(self) -> Self:
        given = (self.ref is not None, self.x is not None, self.y is not None)
        if given not in ((True, False, False), (False, True, True)):
            raise ValueError("give either ref, or both x and y")
        return self

    @property
    def aims(self) -> tuple[Aim, ...]:
        pressed = AtElement(self.ref) if self.ref else AtPoint(self.x or 0, self.y or 0)
        # On Linux the middle button pastes the selection.
        return (pressed, AtClipboard()) if self.button == "middle" else (pressed,)


class Type(Arguments):
    tool = "type"
    target_use = "text"
    ref: Ref
    text: str = Field(max_length=1_000_000)
    append: bool = False
    submit: bool = False

    @property
    def aims(self) -> tuple[Aim, ...]:
        return (AtElement(self.ref), AtKeys("Enter", self.ref)) if self.submit else (AtElement(self.ref),)


class Select(Arguments):
    tool = "select"
    target_use = "field"
    ref: Ref
    values: tuple[str, ...]

    @property
    def aims(self) -> tuple[Aim, ...]:
        return (AtElement(self.ref), AtOptions(self.ref, self.values))


class Check(Arguments):
    tool = "check"
    target_use = "box"
    ref: Ref
    checked: bool = True

    @property
    def aims(self) -> tuple[Aim, ...]:
        return (AtElement(self.ref),)


class Press(Arguments):
    tool = "press"
    keys: str = Field(min_length=1, max_length=500)

    @property
    def aims(self) -> tuple[Aim, ...]:
        return (AtKeys(self.keys),)


class Hover(Arguments):
    tool = "hover"
    changes_site = False
    ref: Ref


class Drag(Arguments):
    tool = "drag"
    ref: Ref | None = None
    x: float | None = None
    y: float | None = None
    to: Ref | None = None
    dx: float | None = None
    dy: float | None = None
    path: str | None = None
    modifiers: Modifiers = ()
    hold: Hold = 0

    @field_validator("path", mode="before")
    @classmethod
    def _takes_pairs_too(cls, path: object) -> object:
        return str(path) if isinstance(path, list | tuple) else path

    @model_validator(mode="after")
    def _has_a_start_and_an_end(self) -> Self:
        if (self.x is None) != (self.y is None) or (self.ref and self.x is not None):
            raise ValueError("start from ref, or from both x and y")
        if self.path and self.has_offset and not self.to:
            raise ValueError("give path, or dx and dy, but not both")
        if not (self.ref or self.points):
            raise ValueError("start from ref, or from both x and y")
        if not (self.to or self.has_offset or len(self.points) > (not self.ref)):
            raise ValueError("give to, or dx and dy, or path")
        return self

    @property
    def has_offset(self) -> bool:
        return self.dx is not None or self.dy is not None

    @property
    def points(self) -> list[tuple[float, float]]:
        """Those that it passes, in the last screenshot's pixels. Without a ref, the first is the start."""
        numbers = re.findall(r"[^\s,;()\[\]]+", self.path or "")
        if len(numbers) % 2 or not all(re.fullmatch(r"-?\d+(\.\d+)?", each) for each in numbers):
            raise ValueError("path is pairs of x and y, such as `40,60 200,60`")
        if len(numbers) > 2 * _MOST_POINTS:
            raise ValueError(f"path takes at most {_MOST_POINTS} points")
        points = [(float(x), float(y)) for x, y in zip(numbers[::2], numbers[1::2], strict=True)]
        if self.x is None or self.y is None:
            return points
        ends = [(self.x + (self.dx or 0), self.y + (self.dy or 0))] if self.has_offset and not self.to else []
        return [(self.x, self.y), *points, *ends]

    @property
    def aims(self) -> tuple[Aim, ...]:
        start = AtElement(self.ref) if self.ref else AtPoint(*self.points[0])
        offset = (self.dx or 0, self.dy or 0) if self.has_offset else None
        if self.to or (self.ref and offset):
            return (start, AtDropZone(self.to or self.ref or "", offset))
        return (start, AtPoint(*self.points[-1]))


class SelectText(Arguments):
    tool = "select_text"
    target_use = "text"
    text: str = Field(pattern=r"\S", max_length=5000)
    ref: Ref | None = None
    nth: int | None = Field(default=None, ge=1)

    @property
    def aims(self) -> tuple[Aim, ...]:
        """What holds the text is checked once it has been found."""
        return (AtElement(self.ref),) if self.ref else ()


class Scroll(Arguments):
    tool = "scroll"
    changes_site = False
    direction: Literal["up", "down", "left", "right"]
    ref: Ref | None = None
    pages: float = Field(default=1, gt=0, le=1000)
    x: float | None = None
    y: float | None = None
    modifiers: Modifiers = ()

    @model_validator(mode="after")
    def _has_at_most_one_place(self) -> Self:
        if (self.x is None) != (self.y is None) or (self.ref and self.x is not None):
            raise ValueError("give ref, or both x and y, or neither")
        return self


class Upload(Arguments):
    tool = "upload"
    target_use = "field"
    ref: Ref
    paths: tuple[str, ...] = Field(min_length=1)

    @property
    def aims(self) -> tuple[Aim, ...]:
        return (AtElement(self.ref),)


class Dialog(Arguments):
    tool = "dialog"
    accept: bool
    text: str | None = None

    @property
    def aims(self) -> tuple[Aim, ...]:
        return (AtDialog(),) if self.accept else ()


FRONT_TAB = "front"
"""Stands for the tab that the user is looking at."""


class Tabs(Arguments):
    tool = "tabs"
    changes_site = False
    action: Literal["list", "new", "switch", "close", "claim", "release"]
    tab: str | None = None
    url: str | None = None

    @model_validator(mode="after")
    def _names_its_tab(self) -> Self:
        if self.action in ("switch", "claim") and self.tab is None:
            raise ValueError(f"{self.action} needs tab; `tabs list` shows them")
        return self

    @property
    def aims(self) -> tuple[Aim, ...]:
        return (AtAddress(self.url),) if self.action == "new" and self.url else ()


LONGEST_WAIT_S = 86_400


class Wait(Arguments):
    tool = "wait"
    changes_site = False
    text: str | None = Field(default=None, min_length=1)
    gone: str | None = Field(default=None, min_length=1)
    seconds: float | None = Field(default=None, ge=0, le=LONGEST_WAIT_S)

    @property
    def length_s(self) -> float:
        return 10.0 if self.seconds is None else self.seconds

    @model_validator(mode="after")
    def _waits_for_something(self) -> Self:
        if self.text is None and self.gone is None and self.seconds is None:
            raise ValueError("give text, gone or seconds")
        return self
