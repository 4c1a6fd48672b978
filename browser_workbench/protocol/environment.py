"""A copy of what a task may need from its caller's process."""

import os
import re
import shutil
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from pydantic import ConfigDict, Field

from ..util import files
from ..util.errors import UsageError
from ..util.urls import host_of, scheme_of
from .base import Record

if TYPE_CHECKING:
    from ssl import SSLContext

_ENCLOSING = "BROWSER_WORKBENCH_ENCLOSING_SESSIONS"
_SENSITIVE = re.compile(
    r"API_?KEY|ACCESS_KEY|PRIVATE_KEY|SECRET|TOKEN|PASSWORD|CREDENTIAL|^BROWSER_WORKBENCH_(CDP|PROXY$)"
    r"|^OP_|^BW_(SESSION|CLIENTID)$",
    re.I,
)
_KEY = re.compile(r"(API_?KEY|ACCESS_KEY|_TOKEN|_SECRET|^BW_SESSION|^OP_SESSION_.*)$", re.IGNORECASE)
_SHORTEST_KEY = 16
_SCREEN = ("DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY", "XDG_RUNTIME_DIR", "XDG_SESSION_TYPE")


def is_sensitive(variable: str) -> bool:
    return bool(_SENSITIVE.search(variable))


class Environment(Record):
    """Code below the front ends reads this, and never the variables or the folder of the process that it runs in.

    The variables hold keys. They are serialised, since a task may run in another process, but never shown or stored.
    """

    model_config = ConfigDict(hide_input_in_errors=True)

    folder: Path
    """The current folder."""
    home: Path
    state_folder: Path
    """Where the caller's saved keys and profiles are, even if its task keeps its log elsewhere."""
    downloads_folder: Path
    variables: dict[str, str] = Field(repr=False)
    umask: int = 0o022

    def get(self, name: str | None) -> str:
        """A variable's value without the space around it, or nothing."""
        return self.variables.get(name or "", "").strip()

    def api_keys(self) -> list[str]:
        """The values that are plainly keys, and must be masked wherever they turn up."""
        return [
            value
            for name, value in self.variables.items()
            if len(value) >= _SHORTEST_KEY and _KEY.search(name)
        ]

    def child_variables(self) -> dict[str, str]:
        """For a process that a task starts: all but those that may hold a secret."""
        return {name: value for name, value in self.variables.items() if not is_sensitive(name)}

    def without_keys(self) -> "Environment":
        """For something that outlasts its caller, and serves others."""
        return self.model_copy(update={"variables": self.child_variables()})

    @property
    def screen(self) -> dict[str, str]:
        """The variables by which a program's window opens before this caller."""
        return {name: self.variables[name] for name in _SCREEN if name in self.variables}

    def on_screen(self, screen: Mapping[str, str] | None) -> "Environment":
        """With another caller's `screen`, if one is given."""
        if screen is None:
            return self
        others = {name: value for name, value in self.variables.items() if name not in _SCREEN}
        return self.model_copy(update={"variables": others | dict(screen)})

    @property
    def enclosing_sessions(self) -> list[str]:
        """The ids of the sessions whose tools started this process, directly or not."""
        return self.get(_ENCLOSING).split()

    @property
    def is_users(self) -> bool:
        """Otherwise a task started the process, and it answers no request: tasks could answer for each other."""
        return not self.enclosing_sessions

    def require_users(self) -> None:
        if not self.is_users:
            raise UsageError(
                "A task cannot answer its own request, or another task's, and this command was started by "
                f"the task {self.enclosing_sessions[-1]}. Answer from a terminal of your own."
            )

    def inside(self, session_id: str) -> "Environment":
        """For a session's own use, so that whatever it starts can be told from its user."""
        marked = {_ENCLOSING: " ".join([*self.enclosing_sessions, session_id])}
        return self.model_copy(update={"variables": self.variables | marked})

    def path(self, written: str | os.PathLike[str]) -> Path:
        """The absolute path that the caller means."""
        return self.folder / self.expanded(written)

    def expanded(self, written: str | os.PathLike[str]) -> Path:
        """With `~` as the caller's home. A relative path stays so."""
        path = Path(written)
        if path.parts[:1] == ("~",):
            return self.home.joinpath(*path.parts[1:])
        return files.expanded(path)

    def which(self, program: str) -> str | None:
        """The executable that the caller's shell would run."""
        if os.path.dirname(program):  # noqa: PTH120
            return shutil.which(str(self.path(program)))  # noqa: TID251
        folders = self.variables.get("PATH", os.defpath).split(os.pathsep)
        search_path = os.pathsep.join(str(self.folder / each) for each in folders)
        return shutil.which(program, path=search_path)  # noqa: TID251

    def proxy_for(self, url: str) -> str | None:
        """As the `*_proxy` variables say or, with none of them, the system's own settings."""
        from urllib import request

        names = sorted(self.variables, key=str.islower)  # a name in lower case comes last, and wins
        proxies = {
            name[:-6].lower(): self.variables[name] for name in names if name.lower().endswith("_proxy")
        }
        host_and_port = url.split("/")[2].rpartition("@")[2]
        if not proxies and sys.platform != "linux" and not request.getproxies_environment():
            proxies = {} if request.proxy_bypass(host_of(url)) else request.getproxies()  # noqa: TID251
        elif request.proxy_bypass_environment(host_and_port, proxies):  # type: ignore[attr-defined]
            return None
        proxy = proxies.get(scheme_of(url)) or proxies.get("all")
        return (proxy if "://" in proxy else f"http://{proxy}") if proxy else None

    def certificates(self) -> "SSLContext | Literal[True]":
        """An HTTP client's `verify`: the authorities that the variables name, or else its usual ones."""
        import ssl

        if file := self.get("SSL_CERT_FILE"):
            return ssl.create_default_context(cafile=self.path(file))
        if folder := self.get("SSL_CERT_DIR"):
            return ssl.create_default_context(capath=self.path(folder))
        return True
