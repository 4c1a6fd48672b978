"""Keys in our own environment: hidden from the processes that we start, and from whatever they print."""

import os
import re
from collections.abc import Mapping

from ..util.redaction import conceal

_SENSITIVE = re.compile(
    r"API_?KEY|ACCESS_KEY|PRIVATE_KEY|SECRET|TOKEN|PASSWORD|CREDENTIAL|^BROWSER_WORKBENCH_(CDP|PROXY$)", re.I
)
_KEY = re.compile(r"(API_?KEY|ACCESS_KEY|_TOKEN|_SECRET)$", re.IGNORECASE)
_SHORTEST_KEY = 16


def is_sensitive(variable: str) -> bool:
    return bool(_SENSITIVE.search(variable))


def child_environment() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if not is_sensitive(name)}


def conceal_environment(variables: Mapping[str, str] = os.environ) -> None:
    for name, value in variables.items():
        if len(value) >= _SHORTEST_KEY and _KEY.search(name):
            conceal(value)
