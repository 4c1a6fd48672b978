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

from .decoding import decoded
from .errors import UsageError
from .text import one_line

MAX_BYTES = 1_000_000
MAX_DEPTH = 40
MAX_VALUES = 200_000
"""Counting what aliases repeat."""
_MOST_FINDINGS = 10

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
    from ruamel.yaml import YAML
    from ruamel.yaml.error import MarkedYAMLError
    from ruamel.yaml.reader import ReaderError

    if len(content) > MAX_BYTES:
        raise UsageError(f"{source} is over {MAX_BYTES:,} bytes. Split it into several files.")
    try:
        text = (content if isinstance(content, str) else decoded(content)).replace("\r\n", "\n")
        return _Builder(YamlFile(source, text), YAML(typ="safe", pure=True).parse(text)).document()
    except (UnicodeError, ReaderError):
        raise UsageError(f"{source} is not plain text. Save it again as UTF-8.") from None
    except MarkedYAMLError as error:
        marks = [mark.line + 1 for mark in (error.problem_mark, error.context_mark) if mark] or [1]
        begun = f" ({error.context} from line {marks[-1]})" if marks[-1] != marks[0] else ""
        hint = _hint(text, marks[0])
        raise UsageError(
            f"{source}, line {marks[0]}: {one_line(str(error.problem))}{begun}. {hint}"
        ) from None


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


class _Builder:
    def __init__(self, file: YamlFile, events: Iterator[Any]) -> None:
        self._lines = file.text.split("\n")
        self._file, self._events = file, events
        self._anchors: dict[str, tuple[Any, int]] = {}
        self._count = 0

    def document(self) -> YamlFile:
        for event in self._events:
            if _kind(event) == "DocumentStart" and (value := self._value(next(self._events), ())) is not None:
                if self._file.data is not None:
                    raise self._mistake(event, "a second document starts here. Keep one in each file.")
                self._file.data = value
        if self._file.data is None:
            raise UsageError(f"{self._file.source} is empty.")
        return self._file

    def _mistake(self, event: Any, message: str) -> UsageError:
        return UsageError(f"{self._file.source}, line {event.start_mark.line + 1}: {message}")

    def _value(self, event: Any, place: Place) -> Any:
        self._file.lines.setdefault(place, event.start_mark.line + 1)
        if len(place) > MAX_DEPTH:
            raise self._mistake(event, f"this is nested more than {MAX_DEPTH} deep. Flatten it.")
        if _kind(event) == "Alias":
            if event.anchor not in self._anchors:
                raise self._mistake(event, f"*{event.anchor} names no anchor. If it is text, quote it.")
            value, size = self._anchors[event.anchor]
            self._count += size
            if self._count > MAX_VALUES:
                raise self._mistake(event, f"aliases make over {MAX_VALUES:,} values. Use fewer.")
            return value
        before, self._count = self._count, self._count + 1
        if _kind(event) == "Scalar":
            value, end = _scalar(event), event.end_mark
            rest = "".join(self._lines[end.line : end.line + 1])[end.column :]
            if value and not event.style and re.match(r" #\d", rest):
                raise self._mistake(
                    event, "# starts a comment, which cuts this text short. Put it in quotes."
                )
        elif _kind(event) == "SequenceStart":
            value = [self._value(item, (*place, index)) for index, item in enumerate(self._items())]
        else:
            value = self._mapping(place)
        if event.anchor:
            self._anchors[event.anchor] = (value, self._count - before)
        return value

    def _items(self) -> Iterator[Any]:
        while not _kind(event := next(self._events)).endswith("End"):
            yield event

    def _mapping(self, place: Place) -> dict[str, Any]:
        mapping: dict[str, Any] = {}
        for event in self._items():
            if _kind(event) != "Scalar":
                raise self._mistake(event, "a key must be plain text. If this is a value, quote it.")
            if (key := event.value) in mapping:
                raise self._mistake(event, f"`{one_line(key)}` is given twice. Is a `- ` missing before it?")
            self._file.lines[(*place, key)] = event.start_mark.line + 1
            mapping[key] = self._value(next(self._events), (*place, key))
        if isinstance(merged := mapping.get("<<"), dict):
            del mapping["<<"]
            return merged | mapping
        return mapping


def _kind(event: Any) -> str:
    return type(event).__name__.removesuffix("Event")


def _scalar(event: Any) -> str | None:
    text: str = event.value
    if not event.style and text in ("", "~", "null", "Null", "NULL"):
        return None
    # JSON writes a character beyond the first plane as two escapes.
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _keys_in(schema: dict[str, Any]) -> Iterator[str]:
    for definition in (schema, *schema.get("$defs", {}).values()):
        yield from definition.get("properties", ())


def _worded(finding: Any, keys: list[str]) -> str:
    key = one_line(next((part for part in reversed(finding["loc"]) if isinstance(part, str)), ""), 60)
    subject = f"`{key}`" if key else "the file"
    match finding["type"]:
        case "missing":
            return f"{subject} is missing. Add it."
        case "extra_forbidden" if finding["input"] is None and not did_you_mean(key, keys):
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
