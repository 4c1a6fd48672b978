"""The events that programs can rely on. `Agent.stream` gives others too."""

from ..protocol.events import Event
from ..protocol.events.browser import BrowserLiveUrl, BrowserState
from ..protocol.events.model import ModelDelta, ModelUsage
from ..protocol.events.permission import PermissionRequested
from ..protocol.events.session import SessionCancelled, SessionDone, SessionFailed
from ..protocol.events.tool import ToolFailed, ToolFinished, ToolStarted

__all__ = [
    "BrowserLiveUrl",
    "BrowserState",
    "Event",
    "ModelDelta",
    "ModelUsage",
    "PermissionRequested",
    "SessionCancelled",
    "SessionDone",
    "SessionFailed",
    "ToolFailed",
    "ToolFinished",
    "ToolStarted",
]
