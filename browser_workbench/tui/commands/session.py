"""Starting afresh, pausing, stopping, going on, and taking the result away."""

import asyncio
from pathlib import Path

from ...protocol.sessions import SessionRecord
from ...protocol.tasks import AgentTask, BatchResumeTask
from ...util.errors import UsageError
from ...util.files import expanded
from ...views.blocks import Progress
from ...views.wording import counted
from ...views.workbench import Phase
from ..app import Command, Prompt, Workbench
from ..asking import TAKE_OVER
from ..desktop import open_outside
from ..menu import Row
from ..surfaces import Picker
from .recording import save_recording

_FORMS = [
    Row(".html", "Report", "One HTML file with the steps and pictures"),
    Row(".zip", "Zip", "Everything, for `browser import`"),
    Row("", "Folder", "The same, unpacked"),
]


async def export(app: Workbench, argument: str) -> None:

    if (session := app.session) is None:
        raise UsageError("Open a session first: Tab shows the history.")
    if argument.strip():
        target = expanded(argument.strip().strip("\"'")).absolute()
    elif picked := await app.show(Picker("Export", _FORMS, enter="export")):
        target = await app.client.history.reserve_file(
            session.id, f"session-{session.id}{picked.value}", app.caller()
        )
        target.unlink()
    else:
        return
    app.notify(f"Exported to {await app.client.history.export(session.id, target)}")


async def pause(app: Workbench, argument: str) -> None:
    if not (session := app.session):
        return
    ask, client = app.ask_of(session.id), app.client
    if ask and TAKE_OVER in ask.choices:
        ask.reply.set_result(TAKE_OVER)
    elif app.state.status != "running":
        await client.browsers.hand_over(session.id, caller=app.caller())
        await app.asker.open_live_link(session.id)
    else:
        await _attend_pause(app, session, anew=True)


async def _attend_pause(app: Workbench, session: SessionRecord, *, anew: bool = False) -> None:
    if session.id not in app.paused:
        async with app.asker.taken_over(session.id, anew=anew) as typed:
            if typed:
                await app.client.tasks.follow_up(session.id, typed, app.caller())


def _is_left_paused(app: Workbench) -> object:
    """By an earlier workbench, or by another terminal."""
    return app.session and app.state.is_paused and app.session.id not in app.paused


def _has_a_browser(app: Workbench) -> object:
    if not app.session or app.session.kind in ("batch", "worker", "recording"):
        return False
    return app.state.status == "running" or (app.watching and app.watching.pages)


async def task(app: Workbench, argument: str) -> None:
    app.close_session()
    if argument:
        await app.sender.send(argument)


async def stop(app: Workbench, argument: str) -> None:
    if app.session:
        await app.client.tasks.cancel(app.session.id)


async def go_on(app: Workbench, argument: str) -> None:
    if app.session and app.session.kind == "demo":
        await app.run_command("demo")
    elif app.session and app.session.kind == "recording":
        await save_recording(app, app.session.id)
    elif app.session and app.session.kind == "batch":
        await _resume_batch(app, app.session.id)
    elif app.session and await app.sender.ensure_model(app.session):
        await app.submit(AgentTask(caller=app.caller(), resume=app.session.id))


async def _resume_batch(app: Workbench, batch_id: str) -> None:

    rows = next((block.rows for block in reversed(app.state.blocks) if isinstance(block, Progress)), None)
    rerun: tuple[str, ...] = ()
    if rows and rows.failed:
        choices = [Row((), "Only the rows that have not run")] if rows.pending else []
        choices.append(
            Row(("failed",), f"Run {counted(rows.failed, 'failed row')} again", "and any not yet run")
        )
        intro = "A row that failed half way may repeat what it had done."
        if not (picked := await app.show(Picker("Go on with the batch", choices, intro=intro))):
            return
        rerun = picked.value
    await app.submit(BatchResumeTask(caller=app.caller(), batch_id=batch_id, rerun=rerun))


async def copy(app: Workbench, argument: str) -> None:
    app.copy_to_clipboard(app.state.result)
    app.notify("Copied the result.")


async def files(app: Workbench, argument: str) -> None:
    paths = [Path(file) for file in app.state.files]
    rows = [Row(path, path.name, str(path.parent)) for path in paths]
    rows += [Row(folder, "Open the folder", str(folder)) for folder in {path.parent: None for path in paths}]
    if picked := await app.show(Picker("Files", rows, enter="open")):
        await asyncio.to_thread(open_outside, picked.value)


async def fold(app: Workbench, argument: str) -> None:
    app.main.transcript.toggle_all()


async def parent(app: Workbench, argument: str) -> None:
    if not app.session or not app.session.parent_id:
        raise UsageError("This session has no parent.")
    await app.open_entry(await app.client.history.find(app.session.parent_id))


async def leave(app: Workbench, argument: str) -> None:
    await app.leave()


def _stuck(app: Workbench) -> bool:
    return app.phase in (Phase.FAILED, Phase.CANCELLED)


COMMANDS = [
    Command("task", "Start a new task; a live one keeps going", task, "ctrl+n", rank=10),
    Command("continue", "Retry, or go on from where it stopped", go_on, "ctrl+r", _stuck, rank=5),
    Command("stop", "Stop this task", stop, applies=lambda app: app.state.status == "running", rank=15),
    Command("copy", "Copy the result", copy, "ctrl+y", lambda app: app.state.result, rank=20),
    Command("files", "Open a file that this task saved", files, applies=lambda app: app.state.files, rank=20),
    Command("fold", "Unfold or fold every step", fold, "ctrl+o", lambda app: app.session, rank=60),
    Command(
        "parent",
        "Back to the session that started this one",
        parent,
        "f6",
        lambda app: app.session and app.session.parent_id,
        5,
    ),
    Command("quit", "Leave the workbench", leave, "ctrl+q", rank=99),
    Command(
        "pause",
        "Use the browser yourself, for a login or a CAPTCHA",
        pause,
        None,
        _has_a_browser,
        14,
        Prompt(_is_left_paused, _attend_pause),
    ),
    Command(
        "export",
        "Write this session to a report, zip or folder",
        export,
        applies=lambda app: app.session,
        rank=40,
    ),
]
