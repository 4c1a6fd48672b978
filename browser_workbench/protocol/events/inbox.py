"""What is recorded while a request waits for the user."""

from .base import Payload


class RequestUnattended(Payload):
    type = "request.unattended"
    request_id: str
    gives_up_ms: int


class RequestAttended(Payload):
    """Someone has attached to the task, so it waits for as long as they stay."""

    type = "request.attended"
    request_id: str


class RequestQueued(Payload):
    """A call must ask the user, but another of its task is asking."""

    type = "request.queued"
    request_id: str
    call_id: str | None = None
    """The call that waits, if it has sent no input yet."""


class RequestDequeued(Payload):
    """Its turn has come. It now asks, unless the other's answer covers it."""

    type = "request.dequeued"
    request_id: str


class RoutineWaiting(Payload):
    """Where a replay stands as it asks, in case the run stops before the answer comes."""

    type = "routine.waiting"
    request_id: str
    note: str
    """For a model that goes on with it."""
    has_sent_input: bool
    """Whether an earlier step may have changed a site."""
