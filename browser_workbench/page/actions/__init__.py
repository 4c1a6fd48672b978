"""A handler for each page action of `protocol/actions.py`."""

from . import choosing, files, looking, navigation, pointing, scrolling, tabs, typing
from .registry import HANDLERS, perform

__all__ = [
    "HANDLERS",
    "choosing",
    "files",
    "looking",
    "navigation",
    "perform",
    "pointing",
    "scrolling",
    "tabs",
    "typing",
]
