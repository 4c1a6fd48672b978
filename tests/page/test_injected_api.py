"""The Python face and the in-page modules agree, by the TypeScript compiler's judgement."""

import inspect
import json
import subprocess
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter
from pydantic.alias_generators import to_camel

from browser_workbench.page import injected
from browser_workbench.page.injected.api import Api

MODULES = Path(injected.__file__).parent
TSC = Path(__file__).parents[2] / "node_modules/@typescript/native/bin/tsc"
PRIMITIVES = {
    "integer": "number",
    "number": "number",
    "string": "string",
    "boolean": "boolean",
    "null": "null",
}


def typescript_type(schema: dict[str, Any], named: dict[str, str]) -> str:
    """Adds the types that it refers to by name to `named`."""
    for name, definition in schema.get("$defs", {}).items():
        named[name] = typescript_type(definition, named)
    if "$ref" in schema:
        return str(schema["$ref"].rpartition("/")[2])
    if "const" in schema or "enum" in schema:
        return " | ".join(map(json.dumps, schema.get("enum") or [schema["const"]]))
    if "anyOf" in schema:
        return " | ".join(typescript_type(each, named) for each in schema["anyOf"])
    if "prefixItems" in schema:
        return f"readonly [{', '.join(typescript_type(each, named) for each in schema['prefixItems'])}]"
    if "items" in schema:
        return f"({typescript_type(schema['items'], named)})[]"
    if "properties" in schema:
        fields = (
            f"{name}{'' if name in schema.get('required', ()) else '?'}: {typescript_type(each, named)}"
            for name, each in schema["properties"].items()
        )
        return f"{{ {'; '.join(fields)} }}"
    return PRIMITIVES.get(schema["type"], "any")  # JSON that Python only passes on


def complaints(face: type, folder: Path) -> str:
    named: dict[str, str] = {}

    def type_of(annotation: object) -> str:
        return typescript_type(TypeAdapter(annotation).json_schema(), named)

    names, checks = [], []
    for python_name, method in inspect.getmembers(face, inspect.iscoroutinefunction):
        name, signature = to_camel(python_name), inspect.signature(method)
        arguments = [
            f"given<{type_of(each.annotation)}>()" for each in list(signature.parameters.values())[1:]
        ]
        result = "void" if signature.return_annotation is None else type_of(signature.return_annotation)
        names.append(name)
        checks.append(f"const {name}Result: {result} = await api.{name}({', '.join(arguments)});")
    source = [
        f"import * as api from {json.dumps(str(MODULES / 'api.ts'))};",
        "declare function given<T>(): T;",
        *(f"type {name} = {definition};" for name, definition in named.items()),
        *checks,
        f"const unused: never = given<Exclude<keyof typeof api, {' | '.join(map(json.dumps, names))}>>();",
    ]
    (folder / "face.ts").write_text("\n".join(source), encoding="utf-8")
    options = {"noUnusedLocals": False}
    project = {"extends": str(MODULES / "tsconfig.json"), "compilerOptions": options, "include": ["face.ts"]}
    (folder / "tsconfig.json").write_text(json.dumps(project), encoding="utf-8")
    checked = subprocess.run([TSC, "--project", folder], capture_output=True, text=True, check=False)
    assert bool(checked.returncode) == bool(checked.stdout), checked.stderr
    return checked.stdout


def test_every_function_has_a_method_with_its_arguments_and_its_result(tmp_path: Path) -> None:
    assert complaints(Api, tmp_path) == ""


def test_a_face_that_disagrees_is_caught(tmp_path: Path) -> None:
    class Wrong:
        async def invented(self) -> None: ...
        async def paint(self, frames: str) -> None: ...
        async def has_loaded(self) -> str | None: ...

    found = complaints(Wrong, tmp_path)
    assert "'invented' does not exist" in found
    assert "'string' is not assignable to parameter of type 'number'" in found
    assert "'boolean' is not assignable to type 'string" in found
    assert "is not assignable to type 'never'" in found
