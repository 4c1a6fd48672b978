"""Where the front ends read their process's variables and folder. Nothing below them does."""

import os
from pathlib import Path

from platformdirs import user_downloads_path

from ..protocol.environment import Environment
from ..protocol.tasks import Caller, Given
from ..store.folder import default_state_folder


def current_environment() -> Environment:
    return Environment(
        folder=Path.cwd(),
        home=Path.home(),
        state_folder=default_state_folder(),
        downloads_folder=user_downloads_path(),
        variables=dict(os.environ),
    )


def current_caller(options: Given | None = None, *, can_ask: bool = False) -> Caller:
    return Caller(environment=current_environment(), options=dict(options or {}), can_ask=can_ask)
