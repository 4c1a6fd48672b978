"""One Chrome DevTools Protocol connection with deadlines, over a WebSocket or a pipe."""

from .connection import CdpError, CdpSession, CdpTimeout, Connection, Disconnected, Interrupted, Json

__all__ = ["CdpError", "CdpSession", "CdpTimeout", "Connection", "Disconnected", "Interrupted", "Json"]
