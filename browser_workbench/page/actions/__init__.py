"""A handler for each page action. Every module here is loaded, so that a new one needs no listing."""

import importlib
import pkgutil

from .registry import HANDLERS, perform

__all__ = ["HANDLERS", "perform"]

for module in pkgutil.iter_modules(__path__):
    importlib.import_module(f"{__name__}.{module.name}")
