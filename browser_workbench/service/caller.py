"""Where the front ends read their process's variables and folder. Nothing below them does."""

from functools import cache

from ..protocol.environment import Environment
from ..protocol.tasks import Caller, Given
from ..util.task_processes import sessions_around
from .process import default_state_folder as default_state_folder
from .process import environment_fields

_sessions_around = cache(sessions_around)


def current_environment() -> Environment:
    environment = Environment(**environment_fields())
    if environment.is_users:  # or it is a task's command that has only lost its variables
        for session_id in _sessions_around(environment.state_folder):
            environment = environment.inside(session_id)
    return environment


def current_caller(options: Given | None = None, *, can_ask: bool = False) -> Caller:
    return Caller(environment=current_environment(), options=dict(options or {}), can_ask=can_ask)
