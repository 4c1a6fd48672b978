"""What `injected/teaching/` tells of a person's doings."""

from typing import Annotated, Any, Literal

from pydantic import ConfigDict, Field, TypeAdapter
from pydantic.alias_generators import to_camel

from ...cdp import Json
from ...protocol.base import Record
from ...protocol.elements import Target

Mode = Literal["record", "read", "collect", "busy", "off"]
"""In `read` and `collect`, a click marks something. While `busy`, the input is the workbench's own."""


class _Told(Record):
    model_config = ConfigDict(alias_generator=to_camel, populate_by_name=True, hide_input_in_errors=True)


class SecretField(_Told):
    kind: Literal["password", "code"]
    origin: str


class Action(_Told):
    """The call that would do the same."""

    tool: str
    arguments: dict[str, Any] = Field(repr=False)
    targets: tuple[Target, ...] = ()
    is_open: bool = False
    """More of it is to come: the button is still down, or the text is not finished."""
    needs_effect: bool = False
    """It is a step only if something comes of it, as with a click beside every control."""
    is_void: bool = False
    """It was for the browser and not for the page, as the keys that go to the address bar are."""
    secret: SecretField | None = None
    """Its text must reach no log."""


class _Notice(_Told):
    is_top: bool


class Began(_Notice):
    kind: Literal["began"]
    id: int
    action: Action
    lead_ins: tuple[Action, ...]
    """The steps that brought its element within reach."""
    was_busy: bool = False
    seen: Json = Field(repr=False)
    """What the functions of `api.ts` answered just before, by their names. It ends the previous step."""


class Amended(_Notice):
    kind: Literal["amended"]
    id: int
    action: Action


class ModeChosen(_Notice):
    kind: Literal["mode"]
    mode: Mode


class Signal(_Notice):
    """The pointer has `entered` a frame, the page is `traversing` its history by itself, or Finish was pressed."""

    kind: Literal["entered", "traversing", "finish"]


Notice = Annotated[Began | Amended | ModeChosen | Signal, Field(discriminator="kind")]
NOTICES: TypeAdapter[Notice] = TypeAdapter(Notice)
