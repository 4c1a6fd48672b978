"""What an action can aim at. Each action declares its aims, and the guards read nothing else of it."""

from dataclasses import dataclass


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
