"""`/pause`."""

from ...util.errors import UsageError
from ..app import Workbench
from ..command_table import Command
from ..taking_over import TAKE_OVER, hand_over, take_over


async def pause(app: Workbench, argument: str) -> None:
    if not (session := app.session):
        return
    ask, run = app.asker.of(session.id), app.runtime.live.get(session.id)
    if ask and TAKE_OVER in ask.choices:
        ask.reply.set_result(TAKE_OVER)
    elif run is None:
        if app.state.status == "running":
            raise UsageError("Another process runs this task, so its browser cannot be handed over here.")
        await hand_over(app, session.id)
    elif run.unpaused.is_set():
        try:
            if words := await take_over(app, run):
                await app.runtime.followup(session.id, words, app.given)
        finally:
            run.unpaused.set()
            app.redraw()


def _has_a_browser(app: Workbench) -> object:
    if not app.session or app.session.kind in ("batch", "worker"):
        return False
    return app.state.status == "running" or app.runtime.browsers.driver_of(app.session.id)


COMMANDS = [
    Command("pause", "Use the browser yourself, for a login or a CAPTCHA", pause, None, _has_a_browser, 14)
]
