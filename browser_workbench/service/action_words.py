"""A tool's arguments as the words of a command line."""

import argparse
import io
import json
import re
from pathlib import Path
from typing import Any, NoReturn

from ..protocol.actions import Arguments
from ..protocol.messages import ToolDefinition
from ..protocol.refusals import Refusal
from ..protocol.sequences import Fill, RunCode
from ..protocol.target_words import parse_target
from ..util.errors import UsageError

_ONE_MORE = {"drag": "to", "new": "url"} | dict.fromkeys(("switch", "close", "claim", "release"), "tab")
"""What a further word means, by the tool or by the action of `tabs`."""


class Quoted(str):
    """A word that stood in quotes within a step, and so is text even if it reads like a ref, a role or a number."""

    __slots__ = ()

    @property
    def as_target(self) -> str:
        target = parse_target(self)
        is_whole_target = target.within or ('"' in self and target.element != {"name": self.strip()})
        return str(self) if is_whole_target else json.dumps(self, ensure_ascii=False)


def _unmasked(value: Any) -> Any:
    if isinstance(value, list):
        return [*map(_unmasked, value)]
    return Quoted(value[1:]) if isinstance(value, str) and value[:1] == "\0" else value


def _json(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise argparse.ArgumentTypeError(f"it is not JSON ({error}); put it in single quotes") from None


class ActionParser(argparse.ArgumentParser):
    """Each argument is a flag. The required ones, or else the first, may also stand alone, in order."""

    def __init__(self, tool: ToolDefinition) -> None:
        super().__init__(
            f"browser action {tool.name}", description=tool.description, add_help=False, allow_abbrev=False
        )
        self._tool = tool.name
        self._properties: dict[str, Any] = tool.parameters.get("properties", {})
        required = [name for name in tool.parameters.get("required", ()) if self._type(name) != "boolean"]
        self._positional: list[str] = (
            required or [name for name in self._properties if self._type(name) == "string"][:1]
        )
        shown = " ".join(name.upper() if required else f"[{name.upper()}]" for name in self._positional)
        self.usage = f"%(prog)s --session-id ID [--plain] {shown} [options]"
        if tool.name == Fill.tool:
            self.usage, self._properties = (
                "%(prog)s --session-id ID [--plain] FIELD VALUE [FIELD VALUE]...",
                {},
            )
        self.add_argument("words", nargs="*", help=argparse.SUPPRESS)
        for name, schema in self._properties.items():
            flag = "--" + name.replace("_", "-")
            if self._type(name) == "boolean":
                self.add_argument(flag, action=argparse.BooleanOptionalAction)
            elif self._type(name) == "object":
                self.add_argument(flag, type=_json, metavar="JSON")
            else:
                choices = schema.get("items", schema).get("enum")
                action = "append" if self._type(name) == "array" else "store"
                self.add_argument(flag, action=action, metavar="|".join(choices) if choices else None)
        if tool.name == "screenshot":
            self.add_argument(
                "--output", metavar="FILE", help="A .jpg or .png. Default: a new JPEG in the output folder."
            )

    def arguments(self, words: list[str]) -> dict[str, Any]:
        # argparse would take quoted text that begins with a dash for a flag.
        masked = [f"\0{word}" if isinstance(word, Quoted) and word[:1] == "-" else word for word in words]
        cut = masked.index("--") if "--" in masked else len(words)
        given = {
            name: _unmasked(value)
            for name, value in vars(self.parse_intermixed_args(masked[:cut])).items()
            if value is not None
        }
        alone = [*given.pop("words", ()), *words[cut + 1 :]]
        is_bare = cut == len(words) and alone and not isinstance(alone[0], Quoted)
        if self._tool == "wait" and is_bare and re.fullmatch(r"\d*\.?\d+", alone[0]):
            given["text" if "seconds" in given else "seconds"] = alone.pop(0)
        for name in self._positional:
            if alone and name not in given:
                given[name], alone = (alone, []) if self._type(name) == "array" else (alone[0], alone[1:])
        if self._tool == "tabs":
            given.setdefault("action", "list")
        if alone and (more := _ONE_MORE.get(given.get("action", self._tool))) and more not in given:
            given[more], alone = alone[0], alone[1:]
        if alone:
            self.error(f"{alone[0]!r} is one word too many; put each target and each text in double quotes")
        return given

    def error(self, message: str) -> NoReturn:
        raise Refusal("invalid_arguments", f"{message}. See `{self.prog} --help`.")

    def _type(self, name: str) -> Any:
        return self._properties[name].get("type")


def page_models() -> dict[str, type[Arguments]]:
    """The arguments of the tools that a step can name."""
    from ..page.actions import HANDLERS
    from ..tools.groups.collect import Collect

    models: list[type[Arguments]] = [*HANDLERS, Fill, Collect]
    return {each.tool: each for each in models}


def page_tools() -> dict[str, ToolDefinition]:
    """For where there is no session to ask."""
    from ..util.bundled import prompt
    from ..util.validation import compact_schema

    models: list[type[Arguments]] = [*page_models().values(), RunCode]
    return {
        each.tool: ToolDefinition(
            name=each.tool, description=prompt(f"tools/{each.tool}"), parameters=compact_schema(each)
        )
        for each in models
    }


def save_picture(jpeg: bytes, path: Path) -> None:
    """Other programs go by the file's name."""
    try:
        if path.suffix.lower() == ".png":
            from PIL import Image

            Image.open(io.BytesIO(jpeg)).save(path)
        else:
            path.write_bytes(jpeg)
    except OSError as error:
        raise UsageError(
            f"Cannot write {error.filename}: {error.strerror}. Give another --output."
        ) from error
