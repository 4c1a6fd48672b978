"""A tool's arguments as JSON Schema, in as few tokens as say the same."""

from typing import Any

from pydantic import BaseModel

_UNSAID = {"title", "default", "minLength", "maxLength", "minItems", "additionalProperties", "$defs"}


def compact_schema(model: type[BaseModel]) -> dict[str, Any]:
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
