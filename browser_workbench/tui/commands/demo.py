"""`/demo`."""

from ...protocol.events.session import SessionDone
from ...protocol.tasks import DemoTask
from ..app import Command, Workbench
from ..menu import Row

PACE_S = 0.7


async def demo(app: Workbench, argument: str) -> None:

    app.attempt(_offer_more(app, await app.submit(DemoTask(caller=app.caller(), pace_s=PACE_S))))


async def _offer_more(app: Workbench, session_id: str, *, repeated: bool = False) -> None:
    ending = await app.client.tasks.wait(session_id)
    if not isinstance(ending, SessionDone) or not app.session or app.session.id != session_id:
        return
    first = Row("setup", "Set up a model", "an API key, a ChatGPT plan, or Ollama")
    choices = [
        first if app.needs_setup else Row("task", "Start a task"),
        Row("replay", "Look back", "each step, as a model sees it"),
    ]
    if app.needs_setup:
        choices.insert(1, Row("record", "Record a task of your own", "on any site, with no model"))
    if not repeated:
        choices.append(Row("routine", "Repeat it as a routine", "for another customer, with no model"))
    match await app.asker.ask(
        session_id, "Your turn", "", choices, "Or tell the browser what to do...", offer=True
    ):
        case str(task):
            await app.run_command("task", task)
        case Row(value="routine"):
            replay_id = await app.submit(DemoTask(caller=app.caller(), replay=session_id))
            await _offer_more(app, replay_id, repeated=True)
        case Row(value=command):
            await app.run_command(command)
            if command == "replay":
                await _offer_more(app, session_id, repeated=repeated)
            elif command != "record" and not app.needs_setup:
                app.close_session()


COMMANDS = [Command("demo", "Watch a task on a bundled site, with no model", demo, rank=85)]
