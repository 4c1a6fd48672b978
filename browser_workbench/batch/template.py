"""A task with a row's cells in it."""

import re
from collections.abc import Iterable, Mapping

from ..util.errors import UsageError
from .tables import column_key

_PLACEHOLDER = re.compile(r'\{\{([^{}"\n]+)\}\}|\$?\{([^{}"\n]+)\}')


def _names(template: str) -> list[str]:
    return list(dict.fromkeys(name.strip() for _, name in _PLACEHOLDER.findall(template) if name))


def placeholders(template: str) -> list[str]:
    return [name for name in _names(template) if ":" not in name]


def doubtful_placeholders(template: str) -> list[str]:
    """`{Price: EUR}` is a column if there is one of that name, and else the shape of an answer."""
    return [name for name in _names(template) if ":" in name]


def check_braces(template: str, columns: Iterable[str]) -> None:
    rest, pairs = template, 1
    while pairs:
        rest, pairs = re.subn(r"\{[^{}]*\}", " ", rest)
    for name in columns:
        if re.search(rf"\{{{re.escape(name)}(?![\w:])|(?<!\S){re.escape(name)}\}}", rest, re.IGNORECASE):
            raise UsageError(f"The task has only one brace around {name}. Write {{{name}}}.")


def fill(template: str, cells: Mapping[str, str]) -> str:
    """In one pass, so that braces in a cell stay text. `{{name}}` gives `{name}` itself."""
    values = {column_key(name): value for name, value in cells.items()}
    return _PLACEHOLDER.sub(
        lambda at: values.get(column_key(at[2]), at[0]) if at[2] else f"{{{at[1]}}}", template
    )
