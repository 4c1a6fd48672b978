"""The desktop: freedesktop.org's notification service on Linux, and Notification Center on macOS."""

import asyncio
import html
import sys
from typing import Any

from ...protocol.environment import Environment
from ...protocol.notices import Notice
from ...util.session_bus import known_buses, session_buses
from ...util.text import one_line
from ...views.notices import body_of
from .command import run_program
from .errors import NotDelivered

_TIMEOUT_S = 10
_APP_NAME = "Browser Workbench"
_SERVICE = "org.freedesktop.Notifications"
_WAITING = ("approval", "question", "sign_in")
_UNTIL_DISMISSED, _USUAL_TIME = 0, -1
# The texts are arguments, never source. The first argument keeps one that starts with a dash from being an option.
_APPLESCRIPT = (
    *("-e", "on run argv"),
    *("-e", "display notification (item 3 of argv) with title (item 1 of argv) subtitle (item 2 of argv)"),
    *("-e", "end run"),
    _APP_NAME,
)


class Desktop:
    def __init__(self, environment: Environment) -> None:
        self._environment = environment

    async def show(self, notice: Notice) -> None:
        if sys.platform == "darwin":
            await self._through_applescript(notice)
        else:
            await self._through_dbus(notice)

    async def _through_applescript(self, notice: Notice) -> None:
        program = self._environment.which("osascript") or "/usr/bin/osascript"
        await run_program([program, *_APPLESCRIPT, notice.title, body_of(notice)], {}, "/", b"", _TIMEOUT_S)

    async def _through_dbus(self, notice: Notice) -> None:
        from jeepney import AuthenticationError, DBusErrorResponse
        from jeepney.io.common import RouterClosed

        problem = "No desktop session was found."
        # The service may have begun under cron, or at an earlier login.
        known = await asyncio.to_thread(known_buses, self._environment.state_folder)
        for bus in dict.fromkeys([*known, *session_buses(self._environment.variables)]):
            try:
                async with asyncio.timeout(_TIMEOUT_S):
                    return await _notify(bus, notice)
            except TimeoutError:
                problem = f"The desktop did not answer in {_TIMEOUT_S} seconds."
            except DBusErrorResponse as error:
                problem = f"No program on the desktop took the notice ({one_line(str(error.name))})."
            except (OSError, EOFError, ValueError, RuntimeError, AuthenticationError, RouterClosed):
                continue
        raise NotDelivered(problem)


async def _notify(bus: str, notice: Notice) -> None:
    from jeepney import DBusAddress, new_method_call
    from jeepney.io.asyncio import open_dbus_router
    from jeepney.wrappers import unwrap_msg

    address = DBusAddress("/org/freedesktop/Notifications", _SERVICE, _SERVICE)
    async with open_dbus_router(bus) as router:

        async def call(*method: object) -> Any:
            return unwrap_msg(await router.send_and_get_reply(new_method_call(address, *method)))[0]

        body = body_of(notice)
        if "body-markup" in await call("GetCapabilities"):  # a summary is never markup
            body = html.escape(body, quote=False)
        expiry = _UNTIL_DISMISSED if notice.kind in _WAITING else _USUAL_TIME
        await call(
            "Notify", "susssasa{sv}i", (_APP_NAME, 0, "web-browser", notice.title, body, [], {}, expiry)
        )
