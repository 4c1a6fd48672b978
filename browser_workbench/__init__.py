"""Browser Workbench: an agent that does tasks in a real browser. docs/sdk.md describes these names."""

from .util.version import __version__ as __version__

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

TYPE_CHECKING = False  # every command loads this module, and `typing` takes longer than some of them
if TYPE_CHECKING:
    from .sdk import (
        Agent,
        Browser,
        BrowserBusy,
        PageReply,
        PartlyDone,
        Refusal,
        Result,
        Source,
        TaskFailed,
        UsageError,
        WorkbenchError,
        events,
    )
else:

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from importlib import import_module

        return getattr(import_module(f"{__name__}.sdk"), name)

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
