"""A copy of what a task may need from its caller's process."""

import os
import shutil
from pathlib import Path

from pydantic import ConfigDict, Field

from .base import Record

_ENCLOSING = "BROWSER_WORKBENCH_ENCLOSING_SESSIONS"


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

    def get(self, name: str | None) -> str:
        """A variable's value without the space around it, or nothing."""
        return self.variables.get(name or "", "").strip()

    @property
    def enclosing_sessions(self) -> list[str]:
        """The ids of the sessions whose tools started this process, directly or not."""
        return self.get(_ENCLOSING).split()

    def inside(self, session_id: str) -> "Environment":
        """For a session's own use, so that whatever it starts can be told from its user."""
        marked = {_ENCLOSING: " ".join([*self.enclosing_sessions, session_id])}
        return self.model_copy(update={"variables": self.variables | marked})

    def path(self, written: str | os.PathLike[str]) -> Path:
        """The absolute path that the caller means."""
        path = Path(written)
        if path.parts[:1] == ("~",):
            return self.home.joinpath(*path.parts[1:])
        # Unlike `Path.expanduser`, this takes `~$draft.docx` for a file's name.
        return self.folder / os.path.expanduser(path)  # noqa: PTH111

    def which(self, program: str) -> str | None:
        """The executable that the caller's shell would run."""
        if os.path.dirname(program):  # noqa: PTH120
            return shutil.which(str(self.path(program)))
        folders = self.variables.get("PATH", os.defpath).split(os.pathsep)
        return shutil.which(program, path=os.pathsep.join(str(self.folder / each) for each in folders))
