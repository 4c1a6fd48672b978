"""The MCP servers that the user has named, in the usual `mcpServers` JSON."""

import json
import re
from pathlib import Path
from typing import Self

from pydantic import ConfigDict, Field, ValidationError, model_validator

from ..protocol.base import Record
from ..protocol.environment import Environment, is_sensitive
from ..util.errors import UsageError
from ..util.files import decoded
from ..util.redaction import conceal, conceal_url
from ..util.validation import explained

LARGEST_FILE = 5_000_000
_VARIABLE = re.compile(r"\$\{(?:env:)?(\w+)(?::-([^}]*))?\}")
_EXAMPLE = '{"mcpServers": {"NAME": {"command": "PROGRAM", "args": []}}}'


class Server(Record):
    """Other programs keep keys of their own in the same file, and those are left alone."""

    model_config = ConfigDict(coerce_numbers_to_str=True)
    command: str | None = None
    args: tuple[str, ...] = ()
    env: dict[str, str] = Field(default_factory=dict)
    cwd: str | None = None
    url: str | None = None
    headers: dict[str, str] = Field(default_factory=dict)
    type: str = ""
    disabled: bool = False
    description: str = ""
    timeout_seconds: float = Field(default=120, gt=0)

    @model_validator(mode="before")
    @classmethod
    def _null_is_left_out(cls, entry: object) -> object:
        return (
            {key: each for key, each in entry.items() if each is not None}
            if isinstance(entry, dict)
            else entry
        )

    @model_validator(mode="after")
    def _is_reachable(self) -> Self:
        if bool(self.command) == bool(self.url):
            raise ValueError("give either command or url")
        return self

    def filled_in(self, environment: Environment) -> "Server":
        """With each `${VARIABLE}` replaced, and its keys concealed."""

        def value_of(found: re.Match[str]) -> str:
            if (value := environment.variables.get(found[1], found[2])) is None:
                raise UsageError(f"its entry needs the variable {found[1]}, which is not set")
            if is_sensitive(found[1]):
                conceal(value)
            return json.dumps(value)[1:-1] if found[1] in environment.variables else value

        server = Server.model_validate_json(_VARIABLE.sub(value_of, self.model_dump_json()))
        for name, value in (server.env | server.headers).items():
            if is_sensitive(name.replace("-", "_")) or name.lower() == "authorization":
                conceal(value.strip().rpartition(" ")[2])
        conceal_url(server.url or "")
        return server


def read_servers(chosen: Path | None, state_folder: Path) -> dict[str, Server]:
    """Never from the working folder unasked: a downloaded project must not be able to name a program."""
    path = chosen or state_folder / "mcp.json"
    if not chosen and not path.exists():
        return {}
    try:
        if path.stat().st_size > LARGEST_FILE:
            raise UsageError(f"{path} is over {LARGEST_FILE // 10**6} MB. Keep only its mcpServers.")
        document = json.loads(decoded(path.read_bytes()))
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}. Check --mcp-config.") from None
    except (ValueError, RecursionError) as error:
        raise UsageError(
            f"{path} is not plain JSON: {error}. Write it as {_EXAMPLE}, without comments."
        ) from None
    entries = document.get("mcpServers", document.get("servers")) if isinstance(document, dict) else None
    if not isinstance(entries, dict):
        raise UsageError(f"{path} has no mcpServers. Write it as {_EXAMPLE}.")
    servers = {}
    for name, entry in entries.items():
        try:
            servers[name] = Server.model_validate(entry)
        except ValidationError as error:
            raise UsageError(f"{path}, server {name!r}: {explained(error)}. Correct that entry.") from None
    return {name: server for name, server in servers.items() if not server.disabled}
