"""The JSON of an export, checked."""

import json
import re
from typing import Annotated, Any, TypeVar

from pydantic import ConfigDict, Field, ValidationError

from ..protocol.base import Record
from ..protocol.events import Payload
from ..util.decoding import decoded
from ..util.text import one_line, well_formed
from ..util.validation import explained
from . import layout
from .sources import BadExport, Member

Moment = Annotated[int, Field(ge=0, le=2**45)]
R = TypeVar("R", bound=Record)


class About(Record):
    """`session.json`, ours or Browser Use Terminal's. The folders that it names are never read."""

    model_config = ConfigDict(coerce_numbers_to_str=True)
    format: str | None = None
    version: Any = None
    id: str | None = None
    parent_id: str | None = None
    kind: str = "agent"
    created_ms: Moment | None = None
    artifacts: dict[str, str] = Field(default_factory=dict)
    files: dict[str, str] = Field(default_factory=dict)


class Line(Record):
    type: str = Field(min_length=1, max_length=200)
    ts_ms: Moment | None = None
    seq: Any = None
    payload: Any = None

    @classmethod
    def of(cls, payload: Payload, ts_ms: int | None) -> "Line":
        return cls(type=payload.type, ts_ms=ts_ms, payload=payload.model_dump(mode="json"))

    @property
    def fields(self) -> dict[str, Any]:
        if isinstance(self.payload, dict):
            return self.payload
        return {} if self.payload is None else {"value": self.payload}


def read_about(member: Member | None, name: str) -> About:
    about = _parsed(About, _text(member, name), name) if member else About()
    if about.format == layout.FORMAT and str(about.version) not in map(str, range(1, layout.VERSION + 1)):
        raise BadExport("a newer version of Browser Workbench wrote it. Run `browser update`")
    return about


def read_lines(member: Member, name: str) -> list[Line]:
    text = _text(member, name)
    if text.count("\n") > layout.MAX_EVENTS:
        raise BadExport(f"{name} has over {layout.MAX_EVENTS:,} lines, which is the limit")
    numbered = enumerate(text.split("\n"), 1)
    lines = [_parsed(Line, line, f"line {number} of {name}") for number, line in numbered if line.strip()]
    if not lines:
        raise BadExport(f"{name} holds no events")
    return lines


def _text(member: Member, name: str) -> str:
    try:
        with member.open() as file:
            return re.sub(r"\r\n?", "\n", decoded(file.read()))
    except UnicodeError:
        raise BadExport(f"{name} is not text. Save it as UTF-8, or export it again") from None


def _parsed(kind: type[R], text: str, place: str) -> R:
    try:
        # Pydantic's parser sets the limit on nesting that the store has, but rejects a lone surrogate.
        return kind.model_validate_json(well_formed(json.dumps(json.loads(text), ensure_ascii=False)))
    except ValidationError as error:
        fault = one_line(explained(error))
    except RecursionError:
        fault = "it is nested too deeply"
    except ValueError as error:
        fault = f"it is not JSON ({getattr(error, 'msg', error)})"
    raise BadExport(f"{place} cannot be read: {fault}. Mend it, or export again")
