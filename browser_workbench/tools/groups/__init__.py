"""The tools. Each module here has a function `tools(context)` that gives those of its group."""

import importlib
import pkgutil

from ..tool import AnyTool, ToolContext


def built_in_tools(context: ToolContext) -> list[AnyTool]:
    modules = (importlib.import_module(f"{__name__}.{each.name}") for each in pkgutil.iter_modules(__path__))
    return [tool for module in modules for tool in module.tools(context)]
