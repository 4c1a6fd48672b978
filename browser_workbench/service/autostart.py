"""Starting a state folder's service at login: a systemd user unit, or a launchd agent."""
# ruff: noqa: TID251 - it runs in a command's own process

import hashlib
import os
import subprocess
import sys
from abc import ABC, abstractmethod
from contextlib import suppress
from pathlib import Path

from ..util.errors import UsageError, WorkbenchError
from ..util.files import write_atomically
from ..util.text import one_line
from . import address, supervisor

_ANSWER_TIMEOUT_S = 30
_STOP_TIMEOUT_S = 90
_PROGRAM = "browser-workbench"
_WITHOUT_MANAGER = (
    "Run `browser service start` from ~/.profile, from an `@reboot` line of your crontab, or from the "
    "container's start command. An active schedule keeps the service running."
)
_UNIT = """\
# Written by `browser service install`. `browser service uninstall` removes it.
[Unit]
Description=Browser Workbench's background service

[Service]
ExecStart={command}
Restart=on-failure
RestartSec=5
# The service closes its own browsers, once it has recorded how its tasks ended.
KillMode=mixed
TimeoutStopSec={stop_s}
# A page that runs out of memory must not take the other tasks with it.
OOMPolicy=continue

[Install]
WantedBy=default.target
"""


class Autostart(ABC):
    """One state folder's entry with the system's service manager. Its methods block."""

    def __init__(self, state: Path) -> None:
        self.state = state.resolve()
        self.name = f"{_PROGRAM}-{hashlib.sha256(bytes(self.state)).hexdigest()[:8]}"

    @property
    @abstractmethod
    def path(self) -> Path: ...

    @property
    def is_installed(self) -> bool:
        return self.path.exists()

    @property
    def is_current(self) -> bool:
        """False for one that runs another copy of the program, or that was edited."""
        with suppress(OSError):
            return self.path.read_bytes() == self.definition().encode()
        return False

    def install(self) -> None:
        """And starts it. If that fails, no new file is left."""
        self._require_manager()
        is_new = not self.is_installed
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(self.path, self.definition())
            self.path.chmod(0o644)  # launchd refuses one that a group may write
        except OSError as error:
            raise UsageError(f"Cannot write {self.path}: {error.strerror}. Mend its permissions.") from error
        try:
            self._enable()
        except WorkbenchError:
            if is_new:
                self.uninstall()
            raise

    @abstractmethod
    def definition(self) -> str: ...

    @abstractmethod
    def start(self) -> None: ...

    @abstractmethod
    def uninstall(self) -> None:
        """It works without the manager too."""

    @abstractmethod
    def advice(self) -> str:
        """What happens when the user logs out."""

    @abstractmethod
    def _require_manager(self) -> None: ...

    @abstractmethod
    def _enable(self) -> None: ...


class SystemdUnit(Autostart):
    @property
    def path(self) -> Path:
        folder = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")
        return folder / "systemd/user" / f"{self.name}.service"

    def definition(self) -> str:
        # By way of the shell, since systemd refuses a program whose own path holds a quote or a backslash.
        words = ['exec "$0" "$@"', *supervisor.command_line(self.state)]
        return _UNIT.format(command=" ".join(["/bin/sh -c", *map(_quoted, words)]), stop_s=_STOP_TIMEOUT_S)

    def start(self) -> None:
        _run("systemctl", "--user", "start", self.path.name)

    def uninstall(self) -> None:
        with suppress(WorkbenchError):
            _run("systemctl", "--user", "disable", self.path.name)
        for path in (self.path.parent / "default.target.wants" / self.path.name, self.path):
            path.unlink(missing_ok=True)
        with suppress(WorkbenchError):
            _run("systemctl", "--user", "daemon-reload")

    def advice(self) -> str:
        if _lingers():
            return "It also runs while you are logged out, but the keyring is locked until you log in."
        return "It stops when you log out. `loginctl enable-linger` keeps it running, and starts it at boot."

    def _require_manager(self) -> None:
        try:
            _run("systemctl", "--user", "daemon-reload")
        except WorkbenchError as error:
            raise UsageError(
                f"There is no systemd user session here, so nothing was installed. {error} {_WITHOUT_MANAGER} "
                "In WSL, `systemd=true` under `[boot]` in /etc/wsl.conf turns systemd on."
            ) from None

    def _enable(self) -> None:
        _run("systemctl", "--user", "daemon-reload")
        _run("systemctl", "--user", "enable", str(self.path))
        self.start()


class LaunchdAgent(Autostart):
    @property
    def path(self) -> Path:
        return Path.home() / "Library/LaunchAgents" / f"{self.name}.plist"

    @property
    def _domain(self) -> str:
        return f"gui/{os.getuid()}"

    def definition(self) -> str:
        import plistlib

        agent = {
            "Label": self.name,
            "ProgramArguments": supervisor.command_line(self.state),
            "RunAtLoad": True,
            "KeepAlive": {"SuccessfulExit": False},
            "ExitTimeOut": _STOP_TIMEOUT_S,
            "ProcessType": "Interactive",  # or launchd would throttle its browsers
        }
        return plistlib.dumps(agent).decode()

    def start(self) -> None:
        _run("launchctl", "kickstart", f"{self._domain}/{self.name}")

    def uninstall(self) -> None:
        self.path.unlink(missing_ok=True)
        self._unload()

    def advice(self) -> str:
        return "It stops when you log out."

    def _require_manager(self) -> None:
        try:
            _run("launchctl", "print", self._domain)
        except WorkbenchError as error:
            raise UsageError(
                f"You are not logged in to this Mac's desktop, so nothing was installed. {error} {_WITHOUT_MANAGER}"
            ) from None

    def _enable(self) -> None:
        if not supervisor.running(self.state):  # one that runs keeps its tasks, and is loaded anew at login
            self._unload()
            _run("launchctl", "enable", f"{self._domain}/{self.name}")
            _run("launchctl", "bootstrap", self._domain, str(self.path))

    def _unload(self) -> None:
        with suppress(WorkbenchError):
            _run("launchctl", "bootout", f"{self._domain}/{self.name}")


def entry_for(state: Path) -> Autostart:
    return LaunchdAgent(state) if sys.platform == "darwin" else SystemdUnit(state)


def is_installed(state: Path) -> bool:
    return address.IS_SUPPORTED and entry_for(state).is_installed


def installed_states() -> list[Path]:
    """The state folders whose entries run this copy of the program."""
    found = []
    for path in entry_for(Path("/")).path.parent.glob(f"{_PROGRAM}-*"):
        with suppress(Exception):  # it may have been edited, and a plist fails to parse in many ways
            *program, state = _command_in(path)
            if program[-4:] == supervisor.command_line(Path())[:-1]:
                found.append(Path(state))
    return found


def leave_starters_unit() -> None:
    """Moves this process to a systemd scope of its own, since a terminal's or a timer's is killed as a whole.

    One that cron or SSH started stays where it is, unless the user's manager would outlast their logout.
    """
    with suppress(OSError, WorkbenchError):
        if os.environ.get("XDG_RUNTIME_DIR") and (
            f"/user@{os.getuid()}.service/" in _cgroups() or _lingers()
        ):
            pid, manager = str(os.getpid()), "org.freedesktop.systemd1"
            _run(
                *("busctl", "--user", "--timeout=2", "call", manager, "/org/freedesktop/systemd1"),
                *(f"{manager}.Manager", "StartTransientUnit", "ssa(sv)a(sa(sv))", f"{_PROGRAM}-{pid}.scope"),
                *("fail", "2", "PIDs", "au", "1", pid, "CollectMode", "s", "inactive-or-failed", "0"),
            )


def _cgroups() -> str:
    return Path("/proc/self/cgroup").read_text()


def _lingers() -> bool:
    import pwd

    with suppress(KeyError, OSError):
        return Path("/var/lib/systemd/linger", pwd.getpwuid(os.getuid()).pw_name).exists()
    return False


def _quoted(word: str) -> str:
    """As one argument of `ExecStart`, in which `%` and `$` would be expanded."""
    plain = (chr(b) if 32 <= b < 127 and b not in b'"\\' else f"\\x{b:02x}" for b in os.fsencode(word))
    return '"' + "".join(plain).replace("%", "%%").replace("$", "$$") + '"'


def _command_in(path: Path) -> list[str]:
    if path.suffix == ".plist":
        import plistlib

        return list(plistlib.loads(path.read_bytes())["ProgramArguments"])
    line = path.read_text().partition("\nExecStart=")[2].partition("\n")[0]
    words = (word.replace("%%", "%").replace("$$", "$") for word in line.split('"')[1::2])
    return [os.fsdecode(word.encode().decode("unicode_escape").encode("latin-1")) for word in words]


def _run(*command: str) -> None:
    try:
        done = subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            errors="replace",
            timeout=_ANSWER_TIMEOUT_S,
        )
    except FileNotFoundError:
        raise WorkbenchError(f"{command[0]} is not installed.") from None
    except (OSError, subprocess.TimeoutExpired) as error:
        raise WorkbenchError(f"{command[0]} did not answer: {error}.") from None
    if done.returncode:
        said = one_line(done.stderr or done.stdout, 300).rstrip(".") or f"status {done.returncode}"
        raise WorkbenchError(f"`{' '.join(command[:3])}` failed: {said}.")
