"""`/demo`."""

from typing import TYPE_CHECKING

from ...protocol.events.session import SessionDone
from ..app import Workbench
from ..command_table import Command
from ..menu import Row

if TYPE_CHECKING:
    from ...session.run import Run

PACE_S = 0.7


async def demo(app: Workbench, argument: str) -> None:
    from ...demo.start import open_shop, start_demo

    run = await start_demo(app.runtime, app.closers.enter_context(open_shop()), app.given, pace_s=PACE_S)
    await app.open_session(run.session_id)
    app.attempt(_offer_more(app, run))


async def _offer_more(app: Workbench, run: "Run", *, repeated: bool = False) -> None:
    from ...demo.start import repeat_as_routine

    if not isinstance(await run.wait(), SessionDone) or not app.session or app.session.id != run.session_id:
        return
    first = Row("setup", "Set up a model", "an API key, a ChatGPT plan, or Ollama")
    choices = [
        first if app.needs_setup else Row("task", "Start a task"),
        Row("replay", "Look back", "each step, as a model sees it"),
    ]
    if not repeated:
        choices.append(Row("routine", "Repeat it as a routine", "for another customer, with no model"))
    match await app.asker.ask(
        run.session_id, "Your turn", "", choices, "Or tell the browser what to do...", offer=True
    ):
        case str(task):
            await app.run_command("task", task)
        case Row(value="routine"):
            run = await repeat_as_routine(app.runtime, run.session_id, app.given)
            await app.open_session(run.session_id)
            await _offer_more(app, run, repeated=True)
        case Row(value=command):
            await app.run_command(command)
            if command == "replay":
                await _offer_more(app, run, repeated=repeated)
            elif not app.needs_setup:
                app.close_session()


COMMANDS = [Command("demo", "Watch a task on a bundled site, with no model", demo, rank=85)]
