"""Routines as text: reading with every mistake found, and writing for people."""

import io
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..page.keys import chords
from ..protocol.refusals import Refusal
from ..util.bundled import bundled
from ..util.yaml_files import YamlFile, did_you_mean, parse_yaml, read_yaml
from .routine import Routine
from .steps import Position, Step
from .templates import names_in

if TYPE_CHECKING:
    from ruamel.yaml import YAML

_BLOCKS = ("steps", "then", "else", "do")
_NOT_TARGETS = ("parameters", "with", "targets")


def read_routine(path: Path) -> Routine:
    return routine_in(read_yaml(path), path)


def routine_in(file: YamlFile, path: Path) -> Routine:
    return _checked(Routine.of(file, path.stem, file.text))


def parse_routine(text: str, name: str) -> Routine:
    return _checked(Routine.of(parse_yaml(text, name), name, text))


def _checked(routine: Routine) -> Routine:
    known = [*routine.parameters]
    _check_block(routine.file, routine.steps, ("steps",), known)
    _check_names(routine.file, routine.result, ("result",), known)
    return routine


def _check_block(file: YamlFile, steps: tuple[Step, ...], within: Position, known: list[str]) -> None:
    for index, step in enumerate(steps):
        _check_spelling(file, step, (*within, index))
        known += [step.as_] if step.as_ else []
        for key, value in step.written().items():
            if key not in _BLOCKS:
                _check_names(file, value, (*within, index, key), known)
        known += ["row"] * bool(step.for_each)
        for key, block in step.blocks():
            _check_block(file, block, (*within, index, key), known)
        if step.for_each:
            known.remove("row")


def _check_spelling(file: YamlFile, step: Step, position: Position) -> None:
    """A slip found only by the run would stop it with its earlier steps already taken."""
    if step.press and not names_in(step.press):
        try:
            chords(step.press, is_mac=False)
        except Refusal as refusal:
            raise file.mistake((*position, "press"), refusal.message) from None
    if step.call and "__" not in step.call:  # another server's tools are known only once it runs
        ours = [path.stem for path in (bundled("prompts") / "tools").glob("*.md")]
        if hint := did_you_mean(step.call, ours, cutoff=0.8):
            raise file.mistake((*position, "call"), f"`{step.call}` is not a tool.{hint}")


def _check_names(file: YamlFile, value: object, position: Position, known: list[str]) -> None:
    for name in (name for text in _texts(value) for name in names_in(text) if name not in known):
        hint = did_you_mean(name, known) or " List it under `parameters`, or `read` it in an earlier step."
        raise file.mistake(position, f"${{{name}}} has no value here.{hint}")


def _texts(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    for inner in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from _texts(inner)


def yaml_writer() -> "YAML":
    from ruamel.yaml import YAML

    yaml = YAML(pure=True)
    yaml.indent(mapping=2, sequence=4, offset=2)
    yaml.width, yaml.preserve_quotes = 4096, True
    return yaml


def dumped(data: object) -> str:
    text = io.StringIO()
    yaml_writer().dump(data, text)
    return text.getvalue()


def styled(value: Any, key: str = "steps") -> Any:
    """One line for each target and expectation, and the short form of a target that has one."""
    from ruamel.yaml.comments import CommentedMap, CommentedSeq

    if key == "with":
        return value
    styled_value: CommentedMap | CommentedSeq
    if isinstance(value, list):
        if len(value) == 1 and key in ("row", "values", "paths"):
            return value[0]
        styled_value = CommentedSeq(styled(each, key) for each in value)
    elif isinstance(value, dict):
        if value.keys() == {"role", "name"} and key not in _NOT_TARGETS:
            return f'{value["role"]} "{value["name"]}"'
        styled_value = CommentedMap((name, styled(each, name)) for name, each in value.items())
    else:
        return int(value) if isinstance(value, float) and value.is_integer() else value
    if key not in (*_BLOCKS, *_NOT_TARGETS):
        styled_value.fa.set_flow_style()
    return styled_value
