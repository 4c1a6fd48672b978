"""A routine and its file: the model, reading it with every mistake found, and writing it for people."""

import difflib
import io
from collections.abc import Iterator, Mapping
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import AfterValidator, Field, PrivateAttr, model_validator

from ..page.keys import chords
from ..protocol.options import BrowserKind, permission_named
from ..protocol.refusals import Refusal
from ..util.bundled import bundled
from ..util.errors import UsageError
from ..util.passwords import logins_in
from ..util.scopes import local_time
from ..util.text import one_line
from ..util.yaml_files import YamlFile, did_you_mean, parse_yaml, read_yaml
from .dates import EXAMPLES, format_date
from .steps import FileModel, Name, Position, Step, Texts, walk
from .templates import names_in, secrets_in

if TYPE_CHECKING:
    from ruamel.yaml import YAML

_BLOCKS = ("steps", "then", "else", "do")
_NOT_TARGETS = ("parameters", "with", "targets")


def _without_blanks(value: Any) -> Any:
    return (
        {key: each for key, each in value.items() if each is not None} if isinstance(value, dict) else value
    )


class Parameter(FileModel):
    description: str = ""
    default: str | None = None
    example: str | None = None
    """The value when it was recorded. It is never used unasked."""
    date: str | None = None
    """A `strftime` format, which makes this a date."""

    @model_validator(mode="before")
    @classmethod
    def _from_its_default(cls, value: Any) -> Any:
        return _without_blanks(value) if isinstance(value, dict) else {"default": value}

    @property
    def required(self) -> bool:
        return self.default is None


class Routine(FileModel):
    description: str = ""
    browser: BrowserKind | None = None
    profile: str | None = None
    permissions: Annotated[Texts, AfterValidator(lambda kinds: tuple(map(permission_named, kinds)))] = ()
    """Those that it needs. Naming one does not grant it."""
    parameters: dict[Name, Parameter] = Field(default_factory=dict)
    timeout: float = Field(10, gt=0, le=600)
    strict: bool = False
    """A new error, invalid field or dialog stops it, unless its step tolerates that."""
    steps: tuple[Step, ...] = Field(min_length=1)
    result: str | None = None

    _name: str = PrivateAttr("")
    _text: str = PrivateAttr("")
    _file: YamlFile = PrivateAttr()

    @model_validator(mode="before")
    @classmethod
    def _leaves_out_blanks(cls, value: Any) -> Any:
        return _without_blanks(value)

    @classmethod
    def of(cls, file: YamlFile, name: str, text: str) -> "Routine":
        routine = file.checked(cls)
        routine._name, routine._text, routine._file = name, text, file
        return routine

    @property
    def name(self) -> str:
        return self._name

    @property
    def text(self) -> str:
        return self._text

    @property
    def file(self) -> YamlFile:
        return self._file

    @property
    def options(self) -> dict[str, Any]:
        """The run options that it asks for. A flag overrides them."""
        return self.model_dump(include={"browser", "profile"}, exclude_none=True)

    @property
    def secrets(self) -> list[str]:
        steps = [step for _, step in walk(self.steps)]
        urls = [
            str(url)
            for step in steps
            for url in (step.navigate, step.url, (step.with_ or {}).get("url"))
            if url
        ]
        texts = [
            *(text for step in steps for text in (step.text, step.press) if text),
            *(login.password for url in urls for login in logins_in(url)),
            *(
                str((step.with_ or {}).get("code"))
                for step in steps
                if step.call in ("browser_script", "run_code")
            ),
        ]
        return [*dict.fromkeys(name for text in texts for name in secrets_in(text))]

    def bind(
        self, given: Mapping[str, str], today: date | None = None, *, flag: str = "--set "
    ) -> dict[str, str]:
        """A value for every parameter. An example of a missing one is written after `flag`."""
        for name in given.keys() - self.parameters.keys():
            hint = (
                did_you_mean(name, [*self.parameters])
                or f" It takes: {', '.join(self.parameters) or 'none'}."
            )
            raise UsageError(f"The routine {self.name} has no parameter `{one_line(name)}`.{hint}")
        if missing := [name for name, each in self.parameters.items() if each.required and name not in given]:
            flags = " ".join(f"{flag}{name}={self.parameters[name].example or 'VALUE'!r}" for name in missing)
            raise UsageError(f"The routine {self.name} needs {', '.join(missing)}. For example: {flags}")
        values = {}
        for name, parameter in self.parameters.items():
            value = given.get(name, parameter.default or "")
            written = (
                format_date(value, parameter.date, today or local_time().date()) if parameter.date else value
            )
            if written is None:
                raise UsageError(
                    f"`{name}` is a date, and {one_line(value)!r} is none. Try one of: {EXAMPLES}."
                )
            values[name] = written
        return values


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
        for key, value in step.as_data().items():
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
        if len(value) == 1 and key in ("row", "values", "paths", "under", "beside"):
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


def routine_diff(routine: Routine, text: str) -> str:
    lines = [(each.rstrip("\n") + "\n").splitlines(keepends=True) for each in (routine.text, text)]
    return "".join(difflib.unified_diff(lines[0], lines[1], routine.name, f"{routine.name} (mended)"))
