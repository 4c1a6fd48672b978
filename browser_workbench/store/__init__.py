"""The only SQL: sessions and their events, in one SQLite file."""

from .store import Store

__all__ = ["Store"]
