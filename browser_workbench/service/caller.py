"""Where the front ends read their process's variables and folder. Nothing below them does."""

from ..protocol.environment import Environment
from ..protocol.tasks import Caller, Given
from .process import default_state_folder as default_state_folder
from .process import environment_fields


def current_environment() -> Environment:
    return Environment(**environment_fields())


def current_caller(options: Given | None = None, *, can_ask: bool = False) -> Caller:
    return Caller(environment=current_environment(), options=dict(options or {}), can_ask=can_ask)
