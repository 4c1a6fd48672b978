# TRANSITION

import os
from collections.abc import Mapping

from ..protocol.environment import _KEY, is_sensitive
from ..util.redaction import conceal


def child_environment() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if not is_sensitive(name)}


def conceal_environment(variables: Mapping[str, str] = os.environ) -> None:
    for name, value in variables.items():
        if len(value) >= 16 and _KEY.search(name):
            conceal(value)
