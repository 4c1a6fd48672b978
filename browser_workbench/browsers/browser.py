"""A connected browser, wherever it came from."""

from pathlib import Path

from ..cdp import Connection


class Browser:
    def __init__(self, connection: Connection, label: str, *, downloads: Path, is_mac: bool) -> None:
        self.connection = connection
        self.label = label
        self.downloads = downloads
        """Where it leaves our downloads until they move to an output folder."""
        self.is_mac = is_mac
        """Editing shortcuts go by the browser's system, which may not be ours."""

    @property
    def connected(self) -> bool:
        return not self.connection.closed.is_set()

    async def close(self) -> None:
        await self.connection.close()
