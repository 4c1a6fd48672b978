"""A handler for each page action of `protocol/actions.py`."""

from . import forms, keyboard, mouse, navigation, observe
from .registry import HANDLERS, perform

__all__ = ["HANDLERS", "forms", "keyboard", "mouse", "navigation", "observe", "perform"]
