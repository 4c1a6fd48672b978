"""How a `collect` step says which list it reads."""

from collections.abc import Mapping
from typing import Any

from ...protocol.effects import Collected
from ..templates import templated
from .calls import Call


def list_arguments(call: Call) -> dict[str, Any]:
    """An older log has only a heading or a title to go by."""
    for effect in call.answer.effects:
        if isinstance(effect, Collected) and effect.saved_list:
            return {"list": effect.saved_list.as_data()}
    return {"text": call.target.name} if call.target and call.target.name else {}


def templated_list(saved: dict[str, Any], values: Mapping[str, str]) -> dict[str, Any]:
    """A title may hold a parameter's value. In a heading or a selector, the same word is there by chance."""

    def written(value: Any, given: Mapping[str, str]) -> Any:
        if isinstance(value, dict):
            return {key: written(each, given) for key, each in value.items()}
        return (
            [written(each, given) for each in value] if isinstance(value, list) else templated(value, given)
        )

    return {key: written(value, values if key == "title" else {}) for key, value in saved.items()}
