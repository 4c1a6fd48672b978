"""A call's name and arguments as a model wrote them, made fit to store and to send back."""

import re
from typing import Any

from pydantic_core import from_json

from ..util.text import well_formed
from ..util.validation import is_storable


def call_arguments(text: str) -> dict[str, Any] | str:
    """The JSON object, or else the text as it came."""
    try:
        arguments = from_json(well_formed(text).strip() or "{}", allow_inf_nan=False)
    except ValueError:
        return text
    return arguments if isinstance(arguments, dict) and is_storable(arguments) else text


def call_name(written: str) -> str:
    """Providers reject a history that holds any other kind of name."""
    return re.sub(r"[^A-Za-z0-9_-]", "_", written.strip())[:64] or "unnamed"
