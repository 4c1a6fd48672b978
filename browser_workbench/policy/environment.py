"""The environment of the processes that we start."""

import os
import re

_SENSITIVE = re.compile(r"API_?KEY|SECRET|TOKEN|PASSWORD|CREDENTIAL|^BROWSER_WORKBENCH_CDP", re.IGNORECASE)


def child_environment() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if not _SENSITIVE.search(name)}
