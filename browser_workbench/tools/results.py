"""A task's result, and the JSON Schema that it may have to match."""

import json
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..protocol.refusals import Refusal
from ..util.errors import UsageError
from ..util.files import decoded, expanded
from ..util.text import one_line
from ..util.validation import is_storable

if TYPE_CHECKING:
    from jsonschema.protocols import Validator

Schema = dict[str, Any]
MOST_SCHEMA_BYTES = 200_000
_FENCED = re.compile(r"```\w*\s*(.*?)\s*```", re.DOTALL)
_MOST_FINDINGS = 8


def load_schema(given: Schema | str | Path, folder: Path = Path()) -> Schema:
    """A schema, or the file that holds one, once it is known to be usable."""
    from jsonschema import SchemaError

    name = "The schema" if isinstance(given, dict) else f"The schema {given}"
    try:
        schema = given if isinstance(given, dict) else _read(folder / expanded(given))
        if not isinstance(schema, dict):
            raise ValueError("it must be a JSON object")
        if len(json.dumps(schema, allow_nan=False)) > MOST_SCHEMA_BYTES:
            raise ValueError(f"it is over {MOST_SCHEMA_BYTES:,} bytes")
        if not is_storable(schema):
            raise RecursionError
        validator = _validator(schema)
        validator.check_schema(schema)
        if schema and not schema.keys() & type(validator).VALIDATORS.keys():
            raise ValueError("it asks for nothing, and looks like an example of a result, not a JSON Schema")
        if outside := next((ref for ref in _references(schema) if not _resolves(schema, ref)), None):
            raise ValueError(f"its $ref {outside!r} leads nowhere inside it, and other files are not fetched")
    except OSError as error:
        raise UsageError(
            f"{name} cannot be read: {error.strerror}. Give the path of a JSON Schema file."
        ) from None
    except SchemaError as error:
        raise UsageError(
            f"{name} is wrong at {error.json_path}: {one_line(error.message)}. Mend it."
        ) from None
    except RecursionError:
        raise UsageError(f"{name} is nested too deeply. Flatten it.") from None
    except (ValueError, TypeError) as error:
        raise UsageError(f"{name} cannot be used: {one_line(str(error))}. Mend it.") from None
    return schema


def checked_result(result: Any, schema: Schema | None) -> str:
    """The result as text. Under a schema that is JSON, or a refusal that says what to mend."""
    if schema is None:
        return result if isinstance(result, str) else json.dumps(result, ensure_ascii=False)
    validator = _validator(schema)
    try:
        value = _parsed(result, validator) if isinstance(result, str) else result
        text = json.dumps(value, ensure_ascii=False, allow_nan=False)
        findings = [
            f"{error.json_path}: {one_line(error.message)}"
            for error in islice(validator.iter_errors(value), _MOST_FINDINGS)
        ]
    except (ValueError, RecursionError) as error:
        findings = [f"it is not JSON ({one_line(str(error))})"]
    if findings:
        raise Refusal(
            "invalid_arguments",
            f"the result must match the schema: {'; '.join(findings)}. Mend it, and call `done`.",
        )
    return text


def _parsed(text: str, validator: "Validator") -> Any:
    fenced = _FENCED.fullmatch(text.strip())
    try:
        value = json.loads(fenced[1] if fenced else text)
    except ValueError:
        if validator.is_valid(text):  # the schema asks for a plain string
            return text
        raise
    return text if not validator.is_valid(value) and validator.is_valid(text) else value


def _read(path: Path) -> Any:
    with path.open("rb") as file:
        data = file.read(MOST_SCHEMA_BYTES * 10 + 1)  # indentation and UTF-16 take room
    if len(data) > MOST_SCHEMA_BYTES * 10:
        raise ValueError(f"it is over {MOST_SCHEMA_BYTES:,} bytes")
    try:
        return json.loads(decoded(data))
    except json.JSONDecodeError as error:
        raise ValueError(f"it is not JSON ({error})") from None


def _validator(schema: Schema) -> "Validator":
    from jsonschema import Draft202012Validator, validators
    from referencing import Registry

    # With a registry of its own, the validator fetches nothing.
    kind = validators.validator_for(schema, default=Draft202012Validator)
    return kind(schema, registry=Registry(), format_checker=kind.FORMAT_CHECKER)


def _references(node: object) -> Iterator[str]:
    if isinstance(node, dict) and isinstance(node.get("$ref"), str):
        yield node["$ref"]
    for inner in node.values() if isinstance(node, dict) else node if isinstance(node, list) else ():
        yield from _references(inner)


def _resolves(schema: Schema, reference: str) -> bool:
    from referencing import Registry
    from referencing.exceptions import Unresolvable
    from referencing.jsonschema import DRAFT202012

    try:
        Registry().resolver_with_root(DRAFT202012.create_resource(schema)).lookup(reference)
    except Unresolvable:
        return False
    return True
