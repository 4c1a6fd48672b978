"""The only SQL: sessions and their events, in one SQLite file."""

from typing import TYPE_CHECKING

__all__ = ["Store"]

if TYPE_CHECKING:
    from .store import Store
else:

    def __getattr__(name: str) -> object:
        """On demand, so that `early_settings` is read before SQLAlchemy has loaded."""
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from .store import Store

        return Store
