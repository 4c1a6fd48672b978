"""Tools that need the runtime or a layer above `tools/`. Each module has `tools(runtime, context)`."""

import importlib
import pkgutil
from typing import TYPE_CHECKING

from ...tools.tool import AnyTool, ToolContext

if TYPE_CHECKING:
    from ..runtime import Runtime


def runtime_tools(runtime: "Runtime", context: ToolContext) -> list[AnyTool]:
    modules = (importlib.import_module(f"{__name__}.{each.name}") for each in pkgutil.iter_modules(__path__))
    return [tool for module in modules for tool in module.tools(runtime, context)]
