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
from ..util.errors import UsageError

ALIASES = {"open-url": "navigate", "snapshot": "observe"}
_ONE_MORE = {"drag": "to", "new": "url"} | dict.fromkeys(("switch", "close", "claim", "release"), "tab")
"""What a further word means, by the tool or by the action of `tabs`."""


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
        cut = words.index("--") if "--" in words else len(words)
        given = {
            name: value
            for name, value in vars(self.parse_intermixed_args(words[:cut])).items()
            if value is not None
        }
        alone = [*given.pop("words", ()), *words[cut + 1 :]]
        if self._tool == "wait" and cut == len(words) and alone and re.fullmatch(r"\d*\.?\d+", alone[0]):
            given["text" if "seconds" in given else "seconds"] = alone.pop(0)
        for name in self._positional:
            if alone and name not in given:
                given[name], alone = (alone, []) if self._type(name) == "array" else (alone[0], alone[1:])
        if self._tool == "tabs":
            given.setdefault("action", "list")
        if alone and (more := _ONE_MORE.get(given.get("action", self._tool))) and more not in given:
            given[more], alone = alone[0], alone[1:]
        if alone:
            self.error(f"{alone[0]!r} is one word too many; quote text that has spaces")
        return given

    def error(self, message: str) -> NoReturn:
        raise Refusal("invalid_arguments", f"{message}. See `{self.prog} --help`.")

    def _type(self, name: str) -> Any:
        return self._properties[name].get("type")


def page_tools() -> dict[str, ToolDefinition]:
    """Those that an outside client is offered, for where there is no session to ask."""
    from ..page.actions import HANDLERS
    from ..tools.groups.collect import Collect
    from ..util.bundled import prompt
    from ..util.validation import compact_schema

    models: list[type[Arguments]] = [*HANDLERS, Collect]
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
