"""A routine: its steps, its parameters, and what it needs in order to run."""

from collections.abc import Mapping
from datetime import date
from typing import Annotated, Any

from pydantic import AfterValidator, Field, PrivateAttr, model_validator

from ..protocol.options.browser import BrowserKind
from ..protocol.options.rules import permission_named
from ..util.errors import UsageError
from ..util.passwords import logins_in
from ..util.text import one_line
from ..util.yaml_files import YamlFile, did_you_mean
from .dates import EXAMPLES, written_date
from .steps import Name, Step, Texts, Written, walk
from .templates import secrets_in


def _without_blanks(value: Any) -> Any:
    return (
        {key: each for key, each in value.items() if each is not None} if isinstance(value, dict) else value
    )


class Parameter(Written):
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


class Routine(Written):
    description: str = ""
    browser: BrowserKind | None = None
    profile: str | None = None
    permissions: Annotated[Texts, AfterValidator(lambda kinds: tuple(map(permission_named, kinds)))] = ()
    """Those that it needs. Naming one does not grant it."""
    parameters: dict[Name, Parameter] = Field(default_factory=dict)
    timeout: float = Field(10, gt=0, le=600)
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
            *(str((step.with_ or {}).get("code")) for step in steps if step.call == "browser_script"),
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
            written = written_date(value, parameter.date, today or date.today()) if parameter.date else value
            if written is None:
                raise UsageError(
                    f"`{name}` is a date, and {one_line(value)!r} is none. Try one of: {EXAMPLES}."
                )
            values[name] = written
        return values
