"""A model's tool call, made safe to store and to send back."""

import math
import re
from typing import Any

from pydantic_core import from_json

from ..util.text import well_formed

_DEEPEST = 64


def arguments_in(text: str) -> dict[str, Any] | str:
    """The JSON object, or else the text as it came."""
    try:
        arguments = from_json(well_formed(text).strip() or "{}", allow_inf_nan=False)
    except ValueError:
        return text
    return arguments if isinstance(arguments, dict) and is_storable(arguments) else text


def tool_name(written: str) -> str:
    """Providers reject a history that holds any other kind of name."""
    return re.sub(r"[^A-Za-z0-9_-]", "_", written.strip())[:64] or "unnamed"


def is_storable(value: object, depth: int = 0) -> bool:
    """An event that nests too deeply, or holds an infinity, could be written but not read back."""
    if isinstance(value, dict | list):
        inner = value.values() if isinstance(value, dict) else value
        return depth < _DEEPEST and all(is_storable(each, depth + 1) for each in inner)
    return not isinstance(value, float) or math.isfinite(value)
