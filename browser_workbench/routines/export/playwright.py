"""A routine as a pytest file that needs Playwright and nothing of ours."""

import ast
import re
from dataclasses import dataclass
from pathlib import Path
from textwrap import indent

from ...page.injected import selector_engine
from ...protocol.browsers import BACKENDS
from ...util.errors import UsageError
from ...util.files import write_atomically
from ...util.text import one_line
from ..routine import Routine
from ..templates import Values
from .expressions import Expressions, literal
from .statements import Statements

_ENGINE_FILE = "routine_targets.js"


@dataclass(frozen=True, slots=True)
class Exported:
    files: list[Path]
    warnings: list[str]


class _Helpers:
    """The parts of `helpers.py`, by name."""

    def __init__(self) -> None:
        source = Path(__file__).with_name("helpers.py").read_text(encoding="utf-8")
        lines, body = source.splitlines(), ast.parse(source).body
        self._imports = [node for node in body if isinstance(node, ast.Import | ast.ImportFrom)]
        self._functions = {
            node.name: "\n".join(lines[node.lineno - len(node.decorator_list) - 1 : node.end_lineno])
            for node in body
            if isinstance(node, ast.FunctionDef)
        }
        self.names = {
            *self._functions,
            *(each.name for node in self._imports for each in node.names),
            "TIMEOUT_MS",
        }

    def used_by(self, code: str) -> list[str]:
        """With those that they use in turn."""
        names: set[str] = set()
        waiting = _names_in(code)
        while waiting := waiting & self._functions.keys() - names:
            names |= waiting
            waiting = _names_in("\n".join(self._functions[name] for name in waiting))
            waiting |= {"register_engine"} if "find" in names else set()
        return [source for name, source in self._functions.items() if name in names]

    def imports_of(self, code: str) -> str:
        used, lines = _names_in(code), []
        for node in self._imports:
            if names := ", ".join(each.name for each in node.names if each.name in used):
                line = (
                    f"from {node.module} import {names}"
                    if isinstance(node, ast.ImportFrom)
                    else f"import {names}"
                )
                lines.append(f"\n{line}" if names == "pytest" else line)
        return "\n".join(lines).strip()


def _names_in(code: str) -> set[str]:
    return {node.id for node in ast.walk(ast.parse(code)) if isinstance(node, ast.Name)}


def _values(routine: Routine, given: Values) -> Values:
    examples = {
        name: each.example
        for name, each in routine.parameters.items()
        if each.required and each.example is not None
    }
    return routine.bind({**examples, **given})


def _function_name(routine: Routine) -> str:
    return "test_" + re.sub(r"\W", "_", routine.name, flags=re.ASCII)


def _source(routine: Routine, given: Values) -> tuple[str, list[str]]:
    helpers = _Helpers()
    code = Expressions({*helpers.names, "browser", "context", "playwright"})
    values = {code.variable(name): value for name, value in _values(routine, given).items()}
    statements = Statements(routine, code)
    body = "\n".join(["page.context.set_default_timeout(TIMEOUT_MS)", *statements.block(routine.steps)])
    arguments = [
        "page: Page",
        *["tmp_path: Path"] * ("tmp_path" in _names_in(body)),
        *(f"{name}: str" for name in values),
    ]
    test = "\n".join(
        [
            *(
                f"@pytest.mark.parametrize({literal(name)}, [{literal(value)}])"
                for name, value in values.items()
            ),
            f"def {_function_name(routine)}({', '.join(arguments)}) -> None:",
            indent(body, "    "),
        ]
    )
    used = helpers.used_by(test)
    definitions = "\n\n\n".join([test, *(["# Helpers", *used] if used else [])])
    summary = (
        one_line(routine.description or f"The routine {routine.name}", 200)
        .replace("\\", "\\\\")
        .replace('"', "'")
    )
    head = f'"""{summary}\n\nRun it with pytest, after `pip install pytest-playwright` and `playwright install chromium`.\n"""'
    imports = helpers.imports_of(definitions)
    timeout = f"TIMEOUT_MS = {round(routine.timeout * 1000)}"
    return f"{head}\n\n{imports}\n\n{timeout}\n\n\n{definitions}\n", statements.warnings


def export_test(routine: Routine, given: Values, path: Path, *, replace: bool) -> Exported:
    """`path` is the test's file, or a folder for `test_NAME.py`."""
    path = path / f"{_function_name(routine)}.py" if path.is_dir() or path.suffix != ".py" else path
    if path.exists() and not replace:
        raise UsageError(f"{path} exists. Choose another place with --output, or pass --replace.")
    source, warnings = _source(routine, given)
    if routine.profile or (routine.browser and BACKENDS[routine.browser].capabilities.has_user_logins):
        warnings.append(
            "The test starts signed out. Give Playwright a storage state, or add the steps that sign in."
        )
    files = {path: source}
    if "register_engine" in {
        node.name for node in ast.parse(source).body if isinstance(node, ast.FunctionDef)
    }:
        files[path.with_name(_ENGINE_FILE)] = selector_engine()
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        for each, text in files.items():
            write_atomically(each, text)
    except OSError as error:
        raise UsageError(
            f"Cannot write {path}: {error.strerror}. Choose another place with --output."
        ) from None
    return Exported([*files], warnings)
