"""Data from outside and its pydantic models: their schemas, and what was wrong with it."""

import math
from typing import Any

from pydantic import BaseModel, ValidationError

_UNSAID = {"title", "default", "minLength", "maxLength", "minItems", "additionalProperties", "$defs"}


def compact_schema(model: type[BaseModel]) -> dict[str, Any]:
    """A tool's arguments as JSON Schema, in as few tokens as say the same."""
    schema = model.model_json_schema()
    schema.pop("description", None)
    compact: dict[str, Any] = _compact(schema, schema.get("$defs", {}))
    return compact


def _compact(node: Any, definitions: dict[str, Any]) -> Any:
    if isinstance(node, list):
        return [_compact(each, definitions) for each in node]
    if not isinstance(node, dict):
        return node
    node = dict(node)
    if "$ref" in node:
        node |= definitions[node.pop("$ref").rpartition("/")[2]]
    choices = [choice for choice in node.get("anyOf", ()) if choice != {"type": "null"}]
    if len(choices) == 1:
        del node["anyOf"]
        return _compact(node | choices[0], definitions)
    return {
        key: {name: _compact(each, definitions) for name, each in value.items()}
        if key == "properties"
        else _compact(value, definitions)
        for key, value in node.items()
        if key not in _UNSAID or (key == "additionalProperties" and value is not False)
    }


_DEEPEST = 64


def explained(error: ValidationError) -> str:
    """Pydantic's findings as one readable line."""
    findings = []
    for finding in error.errors():
        place = ".".join(map(str, finding["loc"]))
        message = finding["msg"].removeprefix("Value error, ")
        findings.append(f"{place}: {message}" if place else message)
    return "; ".join(findings)


def is_storable(value: object, depth: int = 0) -> bool:
    """An event that nests too deeply, or holds an infinity, could be written but not read back."""
    if isinstance(value, dict | list):
        inner = value.values() if isinstance(value, dict) else value
        return depth < _DEEPEST and all(is_storable(each, depth + 1) for each in inner)
    return not isinstance(value, float) or math.isfinite(value)
