"""Text with `${name}` in it. `${*}` stands for any text, `${#}` for a count or none, and `${$}` for a dollar sign."""

import re
from collections.abc import Callable, Mapping
from typing import Any
from urllib.parse import quote, quote_plus

from ..util.passwords import PLACEHOLDER as SECRET

ANY = "${*}"
COUNT = "${#}"
ROW = "${row}"
"""Inside `for_each`, the current row."""
_PLACEHOLDER = re.compile(r"\$\{([^{}]*)\}")
_NUMBER = re.compile(r"\d+(?:[.,:/-]\d+)*")
_HOST = re.compile(r"(?:[a-z][a-z0-9+.-]*://)?(?:<secret>[^<>]+</secret>|[^/?#])*", re.IGNORECASE)
Values = Mapping[str, str]


def names_in(template: str) -> list[str]:
    return [match[1] for match in _PLACEHOLDER.finditer(template) if match[1] not in ("$", "*", "#")]


def secrets_in(text: str) -> list[str]:
    return [name.lower() for name in SECRET.findall(text)]


def rewritten(
    template: str, literal: Callable[[str], str], placeholder: Callable[[re.Match[str]], str]
) -> str:
    parts, end = [], 0
    for match in _PLACEHOLDER.finditer(template):
        parts += [literal(template[end : match.start()]), placeholder(match)]
        end = match.end()
    return "".join([*parts, literal(template[end:])])


def filled(template: str, values: Values) -> str:
    """A name with no value stays as it is written."""
    return rewritten(template, str, lambda match: "$" if match[1] == "$" else values.get(match[1], match[0]))


def filled_data(value: Any, values: Values) -> Any:
    """Fills each text in nested lists and mappings."""
    if isinstance(value, dict):
        return {key: filled_data(each, values) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [filled_data(each, values) for each in value]
    return filled(value, values) if isinstance(value, str) else value


def filled_url(template: str, values: Values) -> str:
    """A value stays one part of the address, unless the address begins with it."""

    def encoded(match: re.Match[str]) -> str:
        value, before = filled(match[0], values), template[: match.start()]
        if not before or match[1] == "$":
            return value
        return quote(value, safe="" if "?" in before or ".." in value.split("/") else "/")

    return rewritten(template, str, encoded)


def pattern(template: str, values: Values, capture: str | None = None) -> str:
    """A regular expression that Python and JavaScript read alike. Its one group, if any, is `capture`."""

    def literal(text: str) -> str:
        return re.sub(r"\s+", r"\\s+", re.sub(r"[\\^$.*+?()[\]{}|]", r"\\\g<0>", text))

    def placeholder(match: re.Match[str]) -> str:
        if match[1] == "*":
            return ".*?"
        if match[1] == "#":
            return r"(?:\s*[(\[]?\d[\d.,]*[k+]?[)\]]?\s*)?"
        return "(.+?)" if capture and match[1] == capture else literal(filled(match[0], values).strip())

    return rewritten(template.strip(), literal, placeholder)


def matches(template: str, values: Values, text: str) -> bool:
    return bool(re.fullmatch(pattern(template, values), text.strip(), re.IGNORECASE | re.DOTALL))


def templated(text: str, values: Values, *, any_case: bool = False) -> str:
    """Each value that stands as a whole word in the text becomes its placeholder."""
    return _replaced(text, {value: name for name, value in values.items()}, any_case)


def templated_url(url: str, values: Values) -> str:
    for name, value in values.items():
        if ("." in value or "://" in value) and re.match(re.escape(value) + r"($|[/?#])", url):
            return f"${{{name}}}" + templated_url("x/" + url[len(value) :], values)[2:]
    host = match.end() if (match := _HOST.match(url)) else 0
    spellings = (str, quote, quote_plus, lambda value: quote(value, safe=""))
    return url[:host] + _replaced(
        url[host:], {spell(v): n for n, v in values.items() for spell in spellings}, False
    )


def without_numbers(template: str) -> str:
    return rewritten(template, lambda text: _NUMBER.sub(ANY, text), lambda match: match[0])


def _replaced(text: str, names: dict[str, str], any_case: bool) -> str:
    spelt = [value for value in sorted(names, key=len, reverse=True) if value.strip()]
    # 12 is not a word of 12.50, nor of INV-12.
    words = [
        (r"(?<![^\W_])" if value[0].isalnum() else "")
        + (r"(?<!\w[.,-])" if value[0].isdigit() else "")
        + f"({re.escape(value)})"
        + (r"(?![^\W_])(?![.,-]\d)" if value[-1].isalnum() else "")
        for value in spelt
    ]

    def placeholder(match: re.Match[str]) -> str:
        if match.lastindex:
            return f"${{{names[spelt[match.lastindex - 1]]}}}"
        return "${$}{" if match[0] == "${" else match[0]

    choices = [r"<secret>[^<>]+</secret>", *words, r"\$\{"]
    return re.sub("|".join(choices), placeholder, text, flags=re.IGNORECASE if any_case else 0)
