"""YAML and JSON files that people write: bounded, and with a line number for every mistake.

Every scalar is read as the text that was typed (or None), and the model that it is checked against
gives it a type. So `007`, `1.10`, `no` and `2026-01-31` stay as they are wherever text is wanted.
"""

import difflib
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from pydantic import TypeAdapter, ValidationError

from .errors import UsageError
from .files import decoded
from .text import one_line

MAX_BYTES = 1_000_000
MAX_DEPTH = 40
MAX_VALUES = 200_000
"""Counting what aliases repeat."""
_MOST_FINDINGS = 10
_NUMBER_SIGN = re.compile(r" #\d")
_TOO_DEEP = f"this is nested more than {MAX_DEPTH} deep. Flatten it."

T = TypeVar("T")
Place = tuple[str | int, ...]


@dataclass
class YamlFile:
    source: str
    """What messages call it."""
    text: str = ""
    data: Any = None
    lines: dict[Place, int] = field(default_factory=dict)

    def line_of(self, place: Sequence[str | int]) -> int:
        """Parts that are not in the file, such as a missing key, are passed over."""
        found: Place = ()
        for part in place:
            if (*found, part) in self.lines:
                found = (*found, part)
        return self.lines.get(found, 1)

    def mistake(self, place: Sequence[str | int], message: str) -> UsageError:
        return UsageError(f"{self.source}, line {self.line_of(place)}: {message}")

    def checked(self, kind: type[T]) -> T:
        """The data as a pydantic model, or as any type that pydantic knows."""
        adapter = TypeAdapter(kind)
        try:
            return adapter.validate_python(self.data)
        except ValidationError as error:
            keys = [*_keys_in(adapter.json_schema())]
            # A list whose only item is wrong is also reported as too short.
            found = [each for each in error.errors() if not (each["type"] == "too_short" and each["input"])]
            findings = sorted(found or error.errors(), key=lambda finding: self.line_of(finding["loc"]))
            told = dict.fromkeys(str(self.mistake(each["loc"], _worded(each, keys))) for each in findings)
            raise UsageError("\n".join([*told][:_MOST_FINDINGS])) from None


def read_yaml(path: Path, folder: Path = Path()) -> YamlFile:
    """A relative `path` is in `folder`, and messages show it as it was written."""
    try:
        with (folder / path).open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    return parse_yaml(content, str(path))


def parse_yaml(content: bytes | str, source: str) -> YamlFile:
    from ruamel.yaml.composer import MaxDepthExceededError
    from ruamel.yaml.error import MarkedYAMLError
    from ruamel.yaml.reader import ReaderError

    if len(content) > MAX_BYTES:
        raise UsageError(f"{source} is over {MAX_BYTES:,} bytes. Split it into several files.")
    try:
        text = (content if isinstance(content, str) else decoded(content)).replace("\r\n", "\n")
        return _read(YamlFile(source, text))
    except (UnicodeError, ReaderError):
        raise UsageError(f"{source} is not plain text. Save it again as UTF-8.") from None
    except MarkedYAMLError as error:
        marks = [mark.line + 1 for mark in (error.problem_mark, error.context_mark) if mark] or [1]
        where = f"{source}, line {marks[0]}"
        if isinstance(error, MaxDepthExceededError):
            raise UsageError(f"{where}: {_TOO_DEEP}") from None
        if alias := re.fullmatch(r"found undefined alias .(.*).", str(error.problem)):
            raise UsageError(f"{where}: *{alias[1]} names no anchor. If it is text, quote it.") from None
        begun = f" ({error.context} from line {marks[-1]})" if marks[-1] != marks[0] else ""
        raise UsageError(f"{where}: {one_line(str(error.problem))}{begun}. {_hint(text, marks[0])}") from None


def _hint(text: str, line: int) -> str:
    """The parser often stumbles a line after the cause."""
    near = [each.strip(" \t") for each in text.splitlines()[max(0, line - 2) : line]]
    if any(each.startswith("```") for each in near):
        return "Remove the ``` lines around the text."
    if any(each.startswith(("//", "/*")) for each in near):
        return "Remove the comment, or start it with #."
    if any("\N{NO-BREAK SPACE}" in each for each in near):
        return "There is a no-break space on or before this line: type it again as a plain space."
    return "Indent with spaces, and put quotes around text that holds any of : # { } [ ] ,"


def did_you_mean(word: str, known: Sequence[str], cutoff: float = 0.6) -> str:
    """A sentence that starts with a space, or nothing."""
    close = difflib.get_close_matches(word.lower(), known, n=1, cutoff=cutoff)
    return f" Did you mean `{close[0]}`?" if close and close[0] != word else ""


def _read(file: YamlFile) -> YamlFile:
    from ruamel.yaml import YAML

    yaml = YAML(typ="safe", pure=True)
    yaml.max_depth, yaml.composer.warn_double_anchors = MAX_DEPTH + 1, False
    values, second = _Values(file), None
    for node in yaml.compose_all(file.text):
        if (value := values.of(node, ())) is not None:
            if file.data is not None:
                raise values.mistake(second, "a second document starts here. Keep one in each file.")
            file.data = value
        second = yaml.parser.peek_event()
    if file.data is None:
        raise UsageError(f"{file.source} is empty.")
    return file


class _Values:
    """Plain values from the library's nodes. Its own constructor would keep no lines, and set no bound on aliases."""

    def __init__(self, file: YamlFile) -> None:
        self._file, self._lines = file, file.text.split("\n")
        self._anchored: dict[object, tuple[Any, int]] = {}
        """The value of each node that has an anchor, and how many values that holds."""
        self._count = 0

    def of(self, node: Any, place: Place) -> Any:
        self._file.lines.setdefault(place, node.start_mark.line + 1)
        if len(place) > MAX_DEPTH:  # an alias inside its own anchor
            raise self.mistake(node, _TOO_DEEP)
        if node in self._anchored:
            value, size = self._anchored[node]
            self._count += size
            if self._count > MAX_VALUES:
                raise self._file.mistake(place[:-1], f"aliases make over {MAX_VALUES:,} values. Use fewer.")
            return value
        before, self._count = self._count, self._count + 1
        if node.id == "scalar":
            value = self._scalar(node)
        elif node.id == "sequence":
            value = [self.of(item, (*place, index)) for index, item in enumerate(node.value)]
        else:
            value = self._mapping(node, place)
        if node.anchor:
            self._anchored[node] = (value, self._count - before)
        return value

    def mistake(self, node: Any, message: str) -> UsageError:
        return UsageError(f"{self._file.source}, line {node.start_mark.line + 1}: {message}")

    def _scalar(self, node: Any) -> str | None:
        text, end = str(node.value), node.end_mark
        if not node.style and text in ("", "~", "null", "Null", "NULL"):
            return None
        if not node.style and _NUMBER_SIGN.match("".join(self._lines[end.line : end.line + 1]), end.column):
            raise self.mistake(node, "# starts a comment, which cuts this text short. Put it in quotes.")
        # JSON writes a character beyond the first plane as two escapes.
        return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")

    def _mapping(self, node: Any, place: Place) -> dict[str, Any]:
        mapping: dict[str, Any] = {}
        for name, value in node.value:
            if name.id != "scalar":
                raise self.mistake(name, "a key must be plain text. If this is a value, quote it.")
            if (key := name.value) in mapping:
                raise self.mistake(name, f"`{one_line(key)}` is given twice. Is a `- ` missing before it?")
            self._file.lines[(*place, key)] = name.start_mark.line + 1
            mapping[key] = self.of(value, (*place, key))
        if isinstance(merged := mapping.get("<<"), dict):
            del mapping["<<"]
            return merged | mapping
        return mapping


def _keys_in(schema: dict[str, Any]) -> Iterator[str]:
    for definition in (schema, *schema.get("$defs", {}).values()):
        yield from definition.get("properties", ())


def _worded(finding: Any, keys: list[str]) -> str:
    key = one_line(next((part for part in reversed(finding["loc"]) if isinstance(part, str)), ""), 60)
    subject = f"`{key}`" if key else "the file"
    match finding["type"]:
        case "missing":
            return f"{subject} is missing. Add it."
        case "extra_forbidden" if finding["input"] is None and not did_you_mean(key, keys, cutoff=0.75):
            return f"{subject} means nothing here. If it belongs to the text before it, put all of that in quotes."
        case "extra_forbidden":
            return f"{subject} means nothing here.{did_you_mean(key, keys) or ' Remove it.'}"
        case "value_error":
            return str(finding["msg"].removeprefix("Value error, "))
        case "model_type" | "dict_type" | "model_attributes_type":
            return f"{subject} should hold `key: value` pairs."
        case "tuple_type" | "list_type":
            return f"{subject} should be a list, with `- ` before each item."
        case "too_short" | "string_too_short" if not finding["input"]:
            return f"{subject} is empty. Fill it in."
        case "string_type":
            return f"{subject} should be text. Put it in quotes."
    return f"{subject}: {finding['msg']}."
