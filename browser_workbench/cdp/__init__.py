"""One Chrome DevTools Protocol connection with deadlines, over a WebSocket or a pipe."""

from .connection import CdpError, CdpTimeout, Connection, Disconnected, Json, Session

__all__ = ["CdpError", "CdpTimeout", "Connection", "Disconnected", "Json", "Session"]
