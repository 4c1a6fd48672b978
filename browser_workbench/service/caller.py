"""Where the front ends read their process's variables and folder. Nothing below them does."""

import os
from pathlib import Path

from platformdirs import user_data_path, user_downloads_path

from ..protocol.environment import Environment
from ..protocol.tasks import Caller, Given
from ..util.errors import UsageError
from ..util.files import expanded


def default_state_folder() -> Path:
    chosen = os.environ.get("BROWSER_WORKBENCH_STATE_DIR")
    return expanded(chosen).absolute() if chosen else user_data_path("browser-workbench", False)


def current_environment() -> Environment:
    try:
        folder = Path.cwd()
    except OSError as error:
        raise UsageError(f"Cannot use the working folder: {error.strerror}. Change to another.") from None
    return Environment(
        folder=folder,
        home=Path.home(),
        state_folder=default_state_folder(),
        downloads_folder=user_downloads_path(),
        variables=dict(os.environ),
    )


def current_caller(options: Given | None = None, *, can_ask: bool = False) -> Caller:
    return Caller(environment=current_environment(), options=dict(options or {}), can_ask=can_ask)
