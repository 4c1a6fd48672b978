"""The tools that are made of several page actions. Each part is a call of its own, under the same guards."""

import json
from typing import Annotated, Any

from pydantic import ConfigDict, Field, StrictBool, WithJsonSchema, field_validator
from pydantic.json_schema import SkipJsonSchema

from .actions import Arguments, Ref
from .base import Record

MOST_PARTS = 200
_TEXT = {"type": "string"}
# Some providers allow only the properties that are named.
_STEP = {
    "type": "object",
    "properties": dict.fromkeys(("tool", "ref", "text", "keys"), _TEXT)
    | {"values": {"type": "array", "items": _TEXT}},
    "required": ["tool"],
    "additionalProperties": True,
}


class FieldValue(Record):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)
    ref: Ref
    value: Annotated[StrictBool | str | tuple[str, ...], WithJsonSchema(_TEXT)]


class Fill(Arguments):
    tool = "fill"
    fields: tuple[FieldValue, ...] = Field(min_length=1, max_length=MOST_PARTS)
    folder: SkipJsonSchema[str | None] = None
    """Where a shell command ran. Only the page can tell which values are paths to take from there."""


class Steps(Arguments):
    tool = "steps"
    steps: tuple[Annotated[dict[str, Any], WithJsonSchema(_STEP)], ...] = Field(
        min_length=1, max_length=MOST_PARTS
    )
    quiet: bool = False
    outline: bool = False


class RunCode(Arguments):
    tool = "run_code"
    code: str = Field(min_length=1, max_length=200_000)
    timeout: float = Field(default=600, gt=0, le=3600)


class RunRoutine(Arguments):
    tool = "run_routine"
    name: str = Field(max_length=200)
    parameters: dict[str, str] = Field(default_factory=dict)

    @field_validator("parameters", mode="before")
    @classmethod
    def _takes_any_json(cls, given: Any) -> Any:
        given = json.loads(given or "{}") if isinstance(given, str) else given
        if not isinstance(given, dict):
            return given
        return {k: v if isinstance(v, str) else json.dumps(v) for k, v in given.items() if v is not None}


SEQUENCES = (Fill.tool, Steps.tool)
PARTS = {Fill.tool: "fields", Steps.tool: "steps"}
"""The argument that lists each one's parts."""


def part_id(call_id: str, index: int) -> str:
    """The id of the call that one of a sequence's steps or fields becomes."""
    return f"{call_id}.{index + 1}"
