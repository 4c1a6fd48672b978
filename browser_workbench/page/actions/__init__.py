"""A handler for each page action of `protocol/actions.py`."""

from . import keyboard, mouse, navigation, observe, scroll, select, tabs, upload
from .registry import HANDLERS, perform

__all__ = [
    "HANDLERS",
    "keyboard",
    "mouse",
    "navigation",
    "observe",
    "perform",
    "scroll",
    "select",
    "tabs",
    "upload",
]
