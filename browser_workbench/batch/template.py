"""A task with a row's cells in it."""

import re
from collections.abc import Mapping

from .tables import column_key

_PLACEHOLDER = re.compile(r'\{\{([^{}":\n]+)\}\}|\$?\{([^{}":\n]+)\}')


def placeholders(template: str) -> list[str]:
    return list(dict.fromkeys(name.strip() for _, name in _PLACEHOLDER.findall(template) if name))


def fill(template: str, cells: Mapping[str, str]) -> str:
    """In one pass, so that braces in a cell stay text. `{{name}}` gives `{name}` itself."""
    values = {column_key(name): value for name, value in cells.items()}
    return _PLACEHOLDER.sub(lambda at: values[column_key(at[2])] if at[2] else f"{{{at[1]}}}", template)
