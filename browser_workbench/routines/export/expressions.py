"""A routine's texts and targets as Python expressions. Whatever a text holds, it stays inside a literal."""

import builtins
import keyword
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from ...util.passwords import PLACEHOLDER as SECRET
from ..steps import Locator
from ..templates import ROW, pattern, rewritten

_NAMED_BY_THEIR_WORDS = ("button", "link", "tab", "menuitem", "heading")
"""The roles to which Playwright gives the names that we do."""
_SHOWN_ON_HOVER = ("button", "link", "checkbox", "generic")
_WILDCARDS = ("*", "#")
_CONDITIONS = ("under", "beside")
_LISTS = ("row", *_CONDITIONS)


def literal(value: object) -> str:
    if not isinstance(value, str):
        return repr(value)
    written = repr(value)
    return written if '"' in value else f'"{written[1:-1]}"'


def call(function: str, *arguments: str | None, **keywords: str | None) -> str:
    """Arguments that are None are left out."""
    given = [*filter(None, arguments), *(f"{key}={value}" for key, value in keywords.items() if value)]
    return f"{function}({', '.join(given)})"


class Expressions:
    def __init__(self, reserved: Iterable[str]) -> None:
        self._taken = {*reserved, *keyword.kwlist, *dir(builtins), "page", "tmp_path", "request", "row"}
        self._variables = {"row": '" ".join(row)'}

    def variable(self, name: str) -> str:
        """For a parameter or a value that is read."""
        if name not in self._variables:
            variable = unicodedata.normalize("NFKC", name)
            variable = (
                variable if variable.isidentifier() else "value_" + re.sub(r"\W", "", variable, flags=re.A)
            )
            while variable in self._taken:
                variable += "_"
            self._taken.add(variable)
            self._variables[name] = variable
        return self._variables[name]

    def text(self, template: str, encoded: Callable[[str, bool], str] = lambda value, _: value) -> str:
        """`encoded` wraps each value, and is told whether that begins the text."""
        pieces: list[str] = []
        for part, is_name in _parts_of(template):
            if is_name:
                pieces.append(
                    literal(f"${{{part}}}")
                    if part in _WILDCARDS
                    else encoded(self.variable(part), not pieces)
                )
            else:
                pieces += (
                    encoded(code, not pieces) if is_secret else code for code, is_secret in _secrets(part)
                )
        return " + ".join(pieces) or '""'

    def address(self, template: str) -> str:
        safe = 'safe=""' if "?" in template or "<secret>" in template else None
        return self.text(template, lambda value, is_first: value if is_first else call("quote", value, safe))

    def pattern(self, template: str, kind: str = "whole", capture: str | None = None) -> str:
        def code(part: str, is_name: bool) -> str:
            if not is_name:
                return literal(part)
            if part in ("#", capture):
                return call("re.compile", literal(pattern(f"${{{part}}}", {}, capture)))
            return "..." if part == "*" else self.variable(part)

        return call(kind, *(code(*each) for each in _parts_of(template.strip())))

    def locator(self, target: Locator, *, capture: str | None = None, is_pressed: bool = False) -> str:
        """`also` is left out: it only speaks against an element, and would fill the line."""
        scope = call("frame", "page", self.pattern(target.frame)) if target.frame else "page"
        parts = {key: value for key, value in target.as_data().items() if key not in ("frame", "also")}
        if parts.keys() == {"role", "name"} and target.role in _NAMED_BY_THEIR_WORDS and target.name:
            return call(f"{scope}.get_by_role", literal(target.role), name=self.pattern(target.name))
        if parts.keys() == {"css"} and target.css:
            return call(f"{scope}.locator", self.text(target.css))
        role = parts.pop("role", None)
        name = self._part("name", parts.pop("name"), capture) if role and "name" in parts else None
        function = "in_row" if is_pressed and target.row and role in _SHOWN_ON_HOVER else "find"
        keywords = {key: self._part(key, value, capture) for key, value in parts.items()}
        return call(function, scope, role and literal(role), name, **keywords)

    def _part(self, key: str, value: Any, capture: str | None) -> str:
        if key in _LISTS:
            texts = ("*row" if each == ROW else self._text_part(key, each, capture) for each in value)
            return "row" if value == [ROW] else f"[{', '.join(texts)}]"
        if isinstance(value, dict):
            clues = (f"{literal(name)}: {self._part(name, each, capture)}" for name, each in value.items())
            return f"{{{', '.join(clues)}}}"
        return self._text_part(key, value, capture) if isinstance(value, str) else literal(value)

    def _text_part(self, key: str, value: str, capture: str | None) -> str:
        is_loose = any(is_name and part in (*_WILDCARDS, capture) for part, is_name in _parts_of(value))
        kind = "phrase" if key in _CONDITIONS else "whole"
        return self.pattern(value, kind, capture) if is_loose and key != "css" else self.text(value)


def _parts_of(template: str) -> list[tuple[str, bool]]:
    """Each stretch of text and each placeholder's name, with whether it is a name."""
    parts: list[tuple[str, bool]] = []

    def noted(part: str, is_name: bool) -> str:
        parts.extend([(part, is_name)] if part else [])
        return ""

    rewritten(template, lambda text: noted(text, False), lambda match: noted(match[1], match[1] != "$"))
    return parts


def _secrets(text: str) -> Iterator[tuple[str, bool]]:
    """The code for each piece of a text, and whether it is a secret."""
    for index, piece in enumerate(SECRET.split(text)):
        if index % 2:
            yield call("secret", literal(piece.lower())), True
        elif piece:
            yield literal(piece), False
