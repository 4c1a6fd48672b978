"""The Python SDK. Its public names are imported from `browser_workbench`."""

from ..protocol.refusals import Refusal
from ..protocol.sources import Source
from ..util.errors import BrowserBusy, UsageError, WorkbenchError
from . import events
from .agent import Agent
from .browser import Browser
from .results import PageReply, PartlyDone, Result, TaskFailed

__all__ = [
    "Agent",
    "Browser",
    "BrowserBusy",
    "PageReply",
    "PartlyDone",
    "Refusal",
    "Result",
    "Source",
    "TaskFailed",
    "UsageError",
    "WorkbenchError",
    "events",
]
