"""`/memory`: the standing instructions, the facts and notes, and what agents propose."""

import re

from ...protocol.memory import LONGEST_INSTRUCTIONS, Contents, MemoryEntry, ProposedMemory
from ...protocol.sessions import SessionRecord
from ...util.errors import UsageError, WorkbenchError
from ...views.memory import kind_of, proposal_card, proposal_facts
from ...views.wording import counted
from ..app import Command, Prompt, Workbench
from ..editor import Editor
from ..facts import FactsPicker
from ..menu import Row
from ..surfaces import Action, Field, Form, Panel, Picker

_INSTRUCTIONS, _ADD, _PROBLEMS = "instructions", "add", "problems"
_ANSWERS = [
    Row("later", "Decide later", "it waits in /memory"),
    Row("accept", "Remember it"),
    Row("reject", "Reject it"),
]
"""A stray Enter must not accept what a page may have planted."""


async def memory(app: Workbench, argument: str) -> None:
    """`/memory TEXT` adds a fact at once. What reads as a command, such as `list` or `accept ID`, opens the list."""
    if not re.fullmatch(r"\S*|(accept|reject|remove) \w+", argument) or not argument.isascii():
        try:
            await app.client.memory.add(argument.removeprefix("add "), "", app.caller().environment)
        except WorkbenchError:
            app.main.composer.restore(f"/memory {argument}")
            raise
        app.notify("Every task is told that from now on.")
        return
    current = None
    while True:
        contents = await app.client.memory.contents(app.caller().environment)
        intro = "Every task is told your instructions and facts. A site's notes are told on reaching it."
        actions = [Action("ctrl+d", "delete")]
        picker = Picker(
            "Memory", _rows(contents), intro=intro, enter="open", actions=actions, current=current
        )
        if not (picked := await app.show(picker)):
            return
        current = picked.value
        try:
            await (_delete(app, current) if picked.action else _open(app, current, contents))
        except WorkbenchError as error:
            app.notify(str(error), severity="error", timeout=10)


def _rows(contents: Contents) -> list[Row]:
    rows = [Row(_INSTRUCTIONS, "Your instructions", note="edit" if contents.instructions else "none yet")]
    if contents.problems:
        label = f"{counted(len(contents.problems), 'problem')} in the files"
        rows.append(Row(_PROBLEMS, label, mark="!", tone="warning"))
    rows += [Row(each, each.text, note="proposed", mark="?", tone="warning") for each in contents.proposals]
    rows += [Row(each, each.text, note=each.site or "about you") for each in contents.entries]
    return [*rows, Row(_ADD, "Add a fact or a note...")]


async def _open(app: Workbench, chosen: object, contents: Contents) -> None:
    memory, environment = app.client.memory, app.caller().environment
    if isinstance(chosen, ProposedMemory):
        picked = await app.show(FactsPicker(_question(chosen), proposal_facts(chosen), _ANSWERS))
        await _settle(app, chosen, picked.value if picked else "later")
    elif isinstance(chosen, MemoryEntry):
        await app.show(Panel(f"A {kind_of(chosen)}", f"{chosen.text}\n\nIts file is in {contents.folder}"))
    elif chosen == _PROBLEMS:
        await app.show(Panel("What the agent is not given", "\n\n".join(contents.problems)))
    elif chosen == _ADD:
        fields = [
            Field("text", "One short sentence", placeholder="I prefer aisle seats."),
            Field("site", "The site that it is about, if any", placeholder="example.com", required=False),
        ]
        await app.show(
            Form(
                "Remember", fields, check=lambda given: memory.add(given["text"], given["site"], environment)
            )
        )
    elif chosen == _INSTRUCTIONS:
        await _edit_instructions(app)


async def _edit_instructions(app: Workbench) -> None:
    memory = app.client.memory
    known = await memory.written_instructions()

    async def save(text: str) -> None:
        nonlocal known
        before, known = known, await memory.written_instructions()
        if known != before:
            raise UsageError("The file was changed elsewhere meanwhile. Ctrl+S again replaces that change.")
        await memory.set_instructions(text, app.caller().environment)

    intro = "Every task begins with these. Keep passwords in /secrets."
    await app.show(Editor("Your instructions", known, intro=intro, limit=LONGEST_INSTRUCTIONS, save=save))


async def _delete(app: Workbench, chosen: object) -> None:
    memory, environment = app.client.memory, app.caller().environment
    if isinstance(chosen, ProposedMemory):
        await _settle(app, chosen, "reject")
    elif isinstance(chosen, MemoryEntry):
        if await app.confirm(f"Delete this {kind_of(chosen)}?", chosen.text, yes="Delete"):
            await memory.remove(chosen.id, environment)
    elif chosen == _INSTRUCTIONS and await app.confirm("Delete all your instructions?", "", yes="Delete"):
        await memory.set_instructions("", environment)


def _question(proposal: ProposedMemory) -> str:
    return f"Remember this {kind_of(proposal)}?"


async def _settle(app: Workbench, proposal: ProposedMemory, answer: str) -> None:
    if answer == "accept":
        await app.client.memory.accept(proposal, app.caller().environment)
        app.notify("Remembered. /memory lists and deletes it.")
    elif answer == "reject":
        await app.client.memory.reject(proposal, app.caller().environment)


async def _offer(app: Workbench, session: SessionRecord) -> None:
    """Once the task has ended, so that it never lies over a request."""
    for proposal in await app.client.memory.proposals():
        title, text = _question(proposal), proposal_card(proposal)
        if proposal.session_id != session.id or any(ask.text == text for ask in app.asker.open):
            continue
        match await app.asker.ask(session.id, title, text, _ANSWERS, "", offer=True):
            case Row(value=answer):
                await _settle(app, proposal, answer)
            case str(typed):
                app.withdraw_offers()
                return await app.send(typed)
            case None:
                return None
    return None


async def _tell_of_waiting(app: Workbench) -> None:
    if waiting := await app.client.memory.proposals():
        app.notify(
            "/memory shows what it is.", title=f"{counted(len(waiting), 'proposal')} to remember", timeout=10
        )


COMMANDS = [
    Command(
        "memory",
        "Your instructions, and what the agent remembers",
        memory,
        prompt=Prompt(lambda app: app.state.ending, _offer),
        on_start=_tell_of_waiting,
    )
]
