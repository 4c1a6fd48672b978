"""Tools' schemas in the shape that every provider takes. An MCP server may offer any JSON Schema."""

from typing import Any

from ..protocol.messages import ToolDefinition

Schema = dict[str, Any]
_NOT_AT_THE_TOP = ("$ref", "allOf", "anyOf", "oneOf", "not", "enum")
_BOUNDS = ("pattern", "minLength", "maxLength", "minItems", "maxItems")
_SUBSCHEMAS = ("items", "prefixItems", "additionalProperties", "allOf", "anyOf", "oneOf")
_NAMED_SUBSCHEMAS = ("properties", "$defs", "definitions")
_MOST_PARTS = 200
"""Ends the walk through a schema that refers to itself."""


def portable(tool: ToolDefinition) -> ToolDefinition:
    """One plain object. It allows more than the original did, but the tool still checks its own arguments."""
    schema = tool.parameters
    if (
        schema.get("type") == "object"
        and schema.keys().isdisjoint(_NOT_AT_THE_TOP)
        and not any(isinstance(each, bool) for each in _of(schema, "properties", dict).values())
    ):
        return tool
    merger = _Merger(schema := _with_lasting_references(schema))
    required = merger.take(schema)
    properties = {name: each[0] if len(each) == 1 else {"anyOf": each} for name, each in merger.found.items()}
    rest = {key: value for key, value in schema.items() if key not in _NOT_AT_THE_TOP}
    return ToolDefinition(
        name=tool.name,
        description="\n".join([tool.description, *merger.choices]),
        parameters=rest | {"type": "object", "properties": properties, "required": required},
    )


def _with_lasting_references(schema: Schema) -> Schema:
    """A reference into one of the top's alternatives would dangle once those are merged, so its target is copied."""
    names: dict[str, str] = {}

    def moved(node: Any) -> Any:
        if isinstance(node, list):
            return [*map(moved, node)]
        if not isinstance(node, dict):
            return node
        copy = {key: moved(each) for key, each in node.items()}
        if str(path := node.get("$ref")).startswith(("#/allOf/", "#/anyOf/", "#/oneOf/")):
            copy["$ref"] = "#/$defs/" + names.setdefault(str(path), f"shared_{len(names) + 1}")
        return copy

    result: Schema = moved(schema)
    copies = {name: _target(result, path) or {} for path, name in names.items()}
    return result | {"$defs": _of(result, "$defs", dict) | copies} if copies else schema


class _Merger:
    def __init__(self, root: Schema) -> None:
        self._root, self._parts = root, 0
        self.found: dict[str, list[Schema]] = {}
        """Each property's different schemas."""
        self.choices: list[str] = []
        """In words, what the merged schema can no longer say."""

    def take(self, schema: object) -> list[str]:
        """Gathers its properties, and returns those that it requires whichever alternative is chosen."""
        self._parts += 1
        if not isinstance(schema, dict) or self._parts > _MOST_PARTS:
            return []
        for name, each in _of(schema, "properties", dict).items():
            described = each if isinstance(each, dict) else {}  # Ollama cannot read `true` for a schema
            if each is not False and described not in self.found.setdefault(name, []):
                self.found[name].append(described)
        required = [name for name in _of(schema, "required", list) if isinstance(name, str)]
        for part in (_target(self._root, schema.get("$ref")), *_of(schema, "allOf", list)):
            required += self.take(part) if part else []
        for keyword in ("anyOf", "oneOf"):
            sets = [self.take(part) for part in _of(schema, keyword, list)]
            required += [name for each in sets[:1] for name in each if all(name in other for other in sets)]
            if all(sets) and len(listed := dict.fromkeys(", ".join(each) for each in sets)) > 1:
                self.choices.append(f"Give one of these sets of arguments: {'; '.join(listed)}.")
        return list(dict.fromkeys(required))


def unbounded(schema: Schema) -> Schema:
    """For llama.cpp, which compiles the tools into one grammar. Most patterns and large bounds break that."""

    def plain(node: object) -> Any:
        if isinstance(node, list):
            return [plain(each) for each in node]
        if not isinstance(node, dict):
            return {}
        kept = {key: value for key, value in node.items() if key not in _BOUNDS}
        if _target(schema, node.get("$ref")) is None:
            kept.pop("$ref", None)
        kept |= {key: plain(kept[key]) for key in _SUBSCHEMAS if key in kept and kept[key] is not False}
        return kept | {
            key: {name: plain(each) for name, each in _of(kept, key, dict).items()}
            for key in _NAMED_SUBSCHEMAS
            if key in kept
        }

    result: Schema = plain(schema)
    return result


def _target(root: Schema, reference: object) -> object:
    if not isinstance(reference, str) or not reference.startswith("#"):
        return None
    node: object = root
    for name in reference.split("/")[1:]:
        members = {str(at): each for at, each in enumerate(node)} if isinstance(node, list) else node
        node = members.get(name) if isinstance(members, dict) else None
    return node


def _of(schema: Schema, keyword: str, kind: type) -> Any:
    return value if isinstance(value := schema.get(keyword), kind) else kind()
